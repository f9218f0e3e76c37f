#include "core/workspace/install-news.h"

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/protocol/lock-files.h"

enum {
    MAX_NAMED = 40,
    SAMPLE = 8, /* Of a longer list, which nobody reads, so that what follows it stays in sight. */
    MAX_ITEM_CHARACTERS = 120,
};

typedef enum {
    NEWS_ADDED,
    NEWS_CHANGED,
    NEWS_REMOVED,
    NEWS_HOSTS,
    NEWS_SCRIPTS,
    NEWS_KINDS,
} NewsKind;

static const char *const headings[NEWS_KINDS] = {
    [NEWS_ADDED] = "New",
    [NEWS_CHANGED] = "Changed",
    [NEWS_REMOVED] = "Removed",
    [NEWS_HOSTS] = "Hosts that are new in the lock file",
    [NEWS_SCRIPTS] = "Changed scripts that an install runs",
};

/* For the manifests that manifest_read() does not know. In each `section`, or in the whole file,
 * `item` finds a package's name and then its version, if it has one. */
static const struct {
    const char *file, *section, *item;
} manifests[] = {
    { "Cargo.toml", "^\\[[^]\\n]*dependencies\\](?:\\r?\\n[^[\\r\\n].*|\\r?\\n)*",
      "^([\\w-]+)(?:\\.workspace)?\\s*=\\s*(?:(?:\\{.*?version\\s*=\\s*)?\"([^\"]*))?" },
    { "Cargo.toml", NULL, "^\\[[^]\\n]*dependencies\\.([\\w-]+)\\]" },
    { "go.mod", NULL, "^(?:require)?[ \\t]+(\\S+)[ \\t]+(v\\d\\S*)[ \\t\\r]*(?://.*)?$" },
    { "Gemfile", NULL, "^\\s*gem[ (]+['\"]([^'\"]+)['\"](?:,\\s*['\"]([^'\"]+))?" },
    { "composer.json", "\"require(?:-dev)?\"\\s*:\\s*\\{[^}]*", "\"([^\"]+)\"\\s*:\\s*\"([^\"]*)" },
};

struct InstallNews {
    GPtrArray *items[NEWS_KINDS];
    GHashTable *named;  /* A package's item, by its name. */
    GHashTable *direct; /* The items that a manifest asks for. */
};

InstallNews *install_news_new(void)
{
    InstallNews *news = g_new(InstallNews, 1);

    for (NewsKind kind = 0; kind < NEWS_KINDS; kind++)
        news->items[kind] = g_ptr_array_new_with_free_func(g_free);
    news->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    news->direct = g_hash_table_new(NULL, NULL);
    return news;
}

void install_news_free(InstallNews *news)
{
    for (NewsKind kind = 0; kind < NEWS_KINDS; kind++)
        g_ptr_array_unref(news->items[kind]);
    g_hash_table_unref(news->named);
    g_hash_table_unref(news->direct);
    g_free(news);
}

/* The agent wrote these names, so each is kept to one short line. */
static char *add_item(InstallNews *news, NewsKind kind, const char *text)
{
    g_autofree char *valid = g_strdelimit(g_utf8_make_valid(text, -1), "\t\r\n`", ' ');
    g_autofree char *printable = text_printable(g_strstrip(valid));
    char *item = text_headline(printable, MAX_ITEM_CHARACTERS);

    g_ptr_array_add(news->items[kind], item);
    return item;
}

/* A version is NULL on the side that lacks the package. */
static void add_package(InstallNews *news, const char *name, const char *was, const char *is)
{
    g_autofree char *key = requirement_python_name(name);

    if (g_strcmp0(was, is) == 0 || g_hash_table_contains(news->named, key))
        return;
    g_autofree char *text =
        was && is ? g_strdup_printf("%s %s → %s", name, *was ? was : "any", *is ? is : "any")
                  : g_strjoin(" ", name, is, NULL);
    char *item = add_item(news, !was ? NEWS_ADDED : is ? NEWS_CHANGED : NEWS_REMOVED, text);
    g_hash_table_insert(news->named, g_steal_pointer(&key), item);
}

/* Both have versions by name. */
static void compare(InstallNews *news, GHashTable *before, GHashTable *after)
{
    GHashTableIter iter;
    gpointer name, version;

    g_hash_table_iter_init(&iter, after);
    while (g_hash_table_iter_next(&iter, &name, &version))
        add_package(news, name, g_hash_table_lookup(before, name), version);
    g_hash_table_iter_init(&iter, before);
    while (g_hash_table_iter_next(&iter, &name, &version))
        if (!g_hash_table_contains(after, name))
            add_package(news, name, version, NULL);
}

/* Lock files and folders */

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new_static(text, text ? strlen(text) : 0);
}

void install_news_add_lock(InstallNews *news, const char *path, const char *before,
                           const char *after)
{
    if (!lock_file_is(path))
        return;
    g_autoptr(GBytes) old = bytes_of(before), new = bytes_of(after);
    g_autoptr(GHashTable) old_packages = lock_file_packages(path, old);
    g_autoptr(GHashTable) new_packages = lock_file_packages(path, new);
    g_autoptr(GPtrArray) hosts = lock_file_new_hosts(old, new);

    compare(news, old_packages, new_packages);
    for (guint i = 0; i < hosts->len; i++)
        add_item(news, NEWS_HOSTS, hosts->pdata[i]);
}

void install_news_add_folder(InstallNews *news, const Site *site, ViewLayer *view)
{
    PackageFormat format = site->ecosystem->format;
    GHashTableIter iter;
    const Package *package;

    if (!g_hash_table_size(site->given) || format == PACKAGES_UNREAD)
        return;
    g_autoptr(Packages) ours = packages_read((LayerSide){ view, FALSE }, site->target, format);
    g_autoptr(Packages) users = packages_read((LayerSide){ view, TRUE }, site->target, format);
    g_hash_table_iter_init(&iter, ours->by_name);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&package)) {
        const Package *had = g_hash_table_lookup(users->by_name, package->name);
        if (!package->is_elsewhere && g_hash_table_contains(site->given, package->receipt))
            add_package(news, package->name, had ? had->version : NULL, package->version);
    }
}

/* Manifests */

static GMatchInfo *search(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    GMatchInfo *match = NULL;

    g_regex_match(regex, text, 0, &match);
    return match;
}

static void scan_items(GHashTable *found, const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = search(pattern, text);

    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char *version = g_match_info_fetch(match, 2);
        g_hash_table_insert(found, g_match_info_fetch(match, 1), version ? version : g_strdup(""));
    }
}

static void scan_sections(GHashTable *found, const char *section, const char *item,
                          const char *text)
{
    g_autoptr(GMatchInfo) match = search(section, text);

    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *inside = g_match_info_fetch(match, 0);
        scan_items(found, item, inside);
    }
}

static GHashTable *asked_for(const char *path, const char *text)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) requirements = g_ptr_array_new_with_free_func(requirement_free);

    /* Any string in these passes for a requirement, which is too loose to show. */
    if (!g_str_has_prefix(path_name(path), "setup."))
        manifest_read(path, text, requirements);
    for (guint i = 0; i < requirements->len; i++) {
        const Requirement *each = requirements->pdata[i];
        g_hash_table_insert(found, g_strdup(each->name), g_strdup(each->range));
    }
    for (gsize i = 0; text && i < G_N_ELEMENTS(manifests); i++) {
        if (!g_str_equal(path_name(path), manifests[i].file))
            continue;
        if (manifests[i].section)
            scan_sections(found, manifests[i].section, manifests[i].item, text);
        else
            scan_items(found, manifests[i].item, text);
    }
    /* A line of pip's that is an option, a path or an address. */
    if (text && g_str_has_suffix(path, ".txt"))
        scan_items(found, "^[ \\t]*((?:[-./]|[\\w+]+://).*?)[ \\t\\r\\\\]*$", text);
    return found;
}

static gboolean is_hash_option(gpointer name, gpointer version G_GNUC_UNUSED,
                               gpointer unused G_GNUC_UNUSED)
{
    return g_str_has_prefix(name, "--hash");
}

static void compare_scripts(InstallNews *news, const char *path, const char *before,
                            const char *after)
{
    g_autoptr(cJSON) old = before ? json_parse(before, -1, NULL) : NULL;
    g_autoptr(cJSON) new = after ? json_parse(after, -1, NULL) : NULL;

    if (g_str_equal(path_name(path), "setup.py"))
        add_item(news, NEWS_SCRIPTS, path);
    for (const char *const *name = manifest_install_scripts; *name; name++) {
        const cJSON *script = json_get(json_get(new, "scripts"), *name);
        g_autofree char *text = g_strdup_printf("%s in %s", *name, path);
        if (script && !cJSON_Compare(script, json_get(json_get(old, "scripts"), *name), TRUE))
            add_item(news, NEWS_SCRIPTS, text);
    }
}

static void mark_direct(InstallNews *news, GHashTable *before, GHashTable *after)
{
    GHashTableIter iter;
    gpointer name, range;

    g_hash_table_iter_init(&iter, after);
    while (g_hash_table_iter_next(&iter, &name, &range)) {
        g_autofree char *key = requirement_python_name(name);
        char *item = g_hash_table_lookup(news->named, key);

        if (item && g_strcmp0(range, g_hash_table_lookup(before, name)) != 0)
            g_hash_table_add(news->direct, item);
    }
}

void install_news_add_manifest(InstallNews *news, const char *path, const char *before,
                               const char *after)
{
    if (lock_file_is(path))
        return;
    g_autoptr(GHashTable) old = asked_for(path, before), new = asked_for(path, after);

    g_hash_table_foreach_remove(old, is_hash_option, NULL);
    g_hash_table_foreach_remove(new, is_hash_option, NULL);
    compare(news, old, new);
    mark_direct(news, old, new);
    compare_scripts(news, path, before, after);
}

static int direct_first(gconstpointer a, gconstpointer b, gpointer direct)
{
    int order = g_hash_table_contains(direct, *(char *const *)b) -
                g_hash_table_contains(direct, *(char *const *)a);

    return order ? order : text_compare(a, b);
}

static guint count_to_name(const InstallNews *news, NewsKind kind)
{
    const GPtrArray *items = news->items[kind];
    guint count = SAMPLE;

    if (items->len <= MAX_NAMED || kind == NEWS_HOSTS || kind == NEWS_SCRIPTS)
        return MIN(items->len, MAX_NAMED);
    while (count < MAX_NAMED && g_hash_table_contains(news->direct, items->pdata[count]))
        count++;
    return count;
}

char *install_news_text(const InstallNews *news)
{
    GString *text = g_string_new(NULL);

    if (!news->items[NEWS_ADDED]->len)
        g_string_append(text, "belay finds no new package.");
    for (NewsKind kind = 0; kind < NEWS_KINDS; kind++) {
        GPtrArray *items = news->items[kind];
        if (!items->len)
            continue;
        g_ptr_array_sort_with_data(items, direct_first, news->direct);
        guint count = count_to_name(news, kind);
        g_string_append_printf(text, "%s%s: ", text->len ? " " : "", headings[kind]);
        for (guint i = 0; i < count; i++)
            g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)items->pdata[i]);
        if (items->len > count)
            g_string_append_printf(text, " and %u more", items->len - count);
        g_string_append_c(text, '.');
    }
    return g_string_free(text, FALSE);
}
