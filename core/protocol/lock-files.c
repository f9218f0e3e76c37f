#include "core/protocol/lock-files.h"

#include "core/base/text.h"

enum {
    NAMED_PACKAGES = 12
};

#define TOML_PACKAGE "^name = \"([^\"]+)\"\\r?\\nversion = \"([^\"]+)\""
#define NPM_PACKAGE "^ +\"(?:[^\"]*node_modules/)?([^\"]+)\": \\{[^{}]*?\"version\": \"=*([^\"]+)\""

/* Each pattern finds a package's name, and then its version. */
static const struct {
    const char *name, *pattern;
} formats[] = {
    { "Cargo.lock", TOML_PACKAGE },
    { "poetry.lock", TOML_PACKAGE },
    { "uv.lock", TOML_PACKAGE },
    { "pdm.lock", TOML_PACKAGE },
    { "pylock.toml", TOML_PACKAGE },
    { "package-lock.json", NPM_PACKAGE },
    { "npm-shrinkwrap.json", NPM_PACKAGE },
    { "Pipfile.lock", NPM_PACKAGE },
    { "yarn.lock", "^\"?(@?[^@\\s\"]+)@.*:\\r?\\n  version:? \"?([^\"\\s]+)" },
    { "pnpm-lock.yaml", "^  '?/?(@?[^@\\s']+)@(\\d[^(:'\\s]*)" },
    { "bun.lock", "^ +\"[^\"]+\": \\[\"(@?[^@\"]+)@([^\"]+)\"" },
    { "composer.lock", "\"name\": \"([^\"]+)\",\\s+\"version\": \"([^\"]+)\"" },
    { "Gemfile.lock", "^    (\\S+) \\(([^)]+)\\)" },
    { "go.sum", "^(\\S+) (v[^/\\s]+)" },
    { "mix.lock", "^  \"([^\"]+)\": \\{:hex, :\\w+, \"([^\"]+)\"" },
    { "gradle.lockfile", "^([\\w.-]+:[\\w.-]+):([^=\\s]+)=" },
};

static const char *pattern_of(const char *path)
{
    const char *slash = strrchr(path, '/');

    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(slash ? slash + 1 : path, formats[i].name))
            return formats[i].pattern;
    return NULL;
}

gboolean lock_file_is(const char *path)
{
    return pattern_of(path) != NULL;
}

/* The pattern's first group, to all that its second has matched beside that, between spaces. */
static GHashTable *scan(GBytes *content, const char *pattern)
{
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    gsize size = 0;
    const char *text = content ? g_bytes_get_data(content, &size) : NULL;

    if (size == 0)
        return found;
    for (g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, NULL);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char *name = g_match_info_fetch(match, 1);
        g_autofree char *version = g_match_info_fetch(match, 2);
        const char *known = g_hash_table_lookup(found, name);
        g_auto(GStrv) versions = g_strsplit(known ? known : "", " ", -1);

        if (g_strv_contains((const char *const *)versions, version))
            g_free(name);
        else
            g_hash_table_insert(found, name,
                                known ? g_strconcat(known, " ", version, NULL) : g_strdup(version));
    }
    return found;
}

static GPtrArray *sorted_keys(GHashTable *table)
{
    GPtrArray *keys = g_ptr_array_new();
    GHashTableIter iter;

    g_hash_table_iter_init(&iter, table);
    for (gpointer key; g_hash_table_iter_next(&iter, &key, NULL);)
        g_ptr_array_add(keys, key);
    g_ptr_array_sort(keys, text_compare);
    return keys;
}

GHashTable *lock_file_packages(const char *path, GBytes *content)
{
    return scan(content, pattern_of(path));
}

static GPtrArray *list_packages(const ChangeFile *file)
{
    g_autoptr(GHashTable) old = lock_file_packages(file->path, file->before);
    g_autoptr(GHashTable) new = lock_file_packages(file->path, file->after);
    g_autoptr(GPtrArray) old_names = sorted_keys(old), new_names = sorted_keys(new);
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    int added = 0;

    for (guint i = 0; i < new_names->len; i++) {
        const char *name = new_names->pdata[i];
        const char *was = g_hash_table_lookup(old, name), *is = g_hash_table_lookup(new, name);

        if (!was)
            g_ptr_array_insert(changes, added++, g_strdup_printf("+%s %s", name, is));
        else if (!g_str_equal(was, is))
            g_ptr_array_add(changes, g_strdup_printf("%s %s → %s", name, was, is));
    }
    for (guint i = 0; i < old_names->len; i++)
        if (!g_hash_table_contains(new, old_names->pdata[i]))
            g_ptr_array_add(changes, g_strconcat("−", old_names->pdata[i], NULL));
    return changes;
}

/* A package can come from elsewhere with no change to its version. */
GPtrArray *lock_file_new_hosts(GBytes *before, GBytes *after)
{
    const char *pattern =
        "(?:resolved|tarball|source|registry|remote|url)\\W{1,12}[\\w+]+://([^/\\s\"']+)(/?)";
    g_autoptr(GHashTable) old = scan(before, pattern), new = scan(after, pattern);
    g_autoptr(GPtrArray) hosts = sorted_keys(new);
    GPtrArray *added = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < hosts->len; i++)
        if (!g_hash_table_contains(old, hosts->pdata[i]))
            g_ptr_array_add(added, g_strdup(hosts->pdata[i]));
    return added;
}

char *lock_file_summary(const ChangeFile *file)
{
    g_autoptr(GPtrArray) changes = list_packages(file);
    g_autoptr(GString) summary = g_string_new(
        changes->len ? "" : "lines changed, but belay finds no other package or version");

    for (guint i = 0; i < MIN(changes->len, NAMED_PACKAGES); i++)
        g_string_append_printf(summary, "%s%s", i ? ", " : "", (char *)changes->pdata[i]);
    if (changes->len > NAMED_PACKAGES)
        g_string_append_printf(summary, " and %u more", changes->len - NAMED_PACKAGES);
    g_autoptr(GPtrArray) hosts = lock_file_new_hosts(file->before, file->after);
    for (guint i = 0; i < hosts->len; i++)
        g_string_append_printf(summary, "%s%s", i ? ", " : "; new host: ", (char *)hosts->pdata[i]);
    return g_utf8_make_valid(summary->str, -1);
}
