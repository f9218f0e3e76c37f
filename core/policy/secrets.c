#include "core/policy/secrets.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "core/base/glob.h"
#include "core/base/path-text.h"
#include "core/base/products.h"
#include "core/base/text.h"
#include "core/policy/choice.h"

#define DEFAULT_FILES                                                                              \
    ".env; .env.*; *.env; .envrc; .dev.vars; .netrc; .npmrc; .pypirc; .pgpass; .git-credentials;"  \
    "*.pem; *.key; *.p12; *.pfx; *.jks; id_rsa; id_dsa; id_ecdsa; id_ed25519; credentials;"        \
    "credentials.json; service-account*.json; secrets.json; secrets.yaml; secrets.yml;"            \
    "secrets.toml; !*example*; !*sample*; !*.template; !*.dist"

/* The search and what is watched are bounded, so that a step costs the same in any project. */
#define SEARCH_DEPTH 3
#define SEARCH_ENTRIES 2000
#define MAX_WATCHED 64
#define MAX_FILE_BYTES (256 << 10)
#define MAX_VALUES 1000

#define URL_FLAGS (G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED)

#define SECRET_NAMES "*pass|*passw*|*passphrase*|*pwd|*secret*|*token|*key|*auth|*credential*|*salt"
#define TRIVIAL_VALUES "true|false|yes|no|on|off|null|none|nil|$*"
#define COMMON_VALUES                                                                              \
    "postgres|password|secret|changeme|example|default|development|production|testing|localhost"
#define PLACES "/*|./*|../*|~/*|sqlite:*|file:*"

typedef struct {
    char *text, *mask;
    gboolean shown; /* The mask has stood in for it. */
} SecretValue;

struct Secrets {
    const Project *project;
    char **patterns;
    GMutex lock;         /* Guards what follows. */
    GHashTable *watched; /* The absolute path of a file or a folder, to its stamp when last read. */
    gboolean searched;
    GArray *values; /* Longest first. One that has left its file stays a secret. */
};

static void value_clear(gpointer data)
{
    SecretValue *value = data;

    g_free(value->text);
    g_free(value->mask);
}

Secrets *secrets_new(const Project *project, const Settings *settings)
{
    Secrets *secrets = g_new(Secrets, 1);
    g_autofree char *added =
        g_strjoinv(";", (char **)settings_lines(settings, "gates", "secret_files"));
    g_autofree char *all = g_strconcat(DEFAULT_FILES ";", added, NULL);

    *secrets = (Secrets){
        .project = project,
        .patterns = g_strsplit(all, ";", -1),
        .watched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .values = g_array_new(FALSE, FALSE, sizeof(SecretValue)),
    };
    for (char **pattern = secrets->patterns; *pattern; pattern++)
        g_strstrip(*pattern);
    g_mutex_init(&secrets->lock);
    g_array_set_clear_func(secrets->values, value_clear);
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    g_strfreev(secrets->patterns);
    g_hash_table_unref(secrets->watched);
    g_array_unref(secrets->values);
    g_mutex_clear(&secrets->lock);
    g_free(secrets);
}

/* As in .gitignore, the last pattern that matches decides. */
gboolean secrets_is_file(const Secrets *secrets, const char *path)
{
    const char *name = path_name(path);
    gboolean is_secret = FALSE;

    for (char **pattern = secrets->patterns; *pattern; pattern++) {
        gboolean excepts = **pattern == '!';
        const char *glob = *pattern + excepts;

        if (is_secret == excepts &&
            (strchr(glob, '/') ? glob_matches_path(glob, path) : fnmatch(glob, name, 0) == 0))
            is_secret = !excepts;
    }
    return is_secret;
}

static void add_value(Secrets *secrets, const char *text, const char *mask)
{
    guint place = 0;

    for (; place < secrets->values->len; place++) {
        const char *other = g_array_index(secrets->values, SecretValue, place).text;

        if (g_str_equal(other, text))
            return;
        if (strlen(other) < strlen(text))
            break;
    }
    if (secrets->values->len < MAX_VALUES && g_utf8_validate(text, -1, NULL)) {
        SecretValue value = { g_strdup(text), g_utf8_make_valid(mask, -1), FALSE };
        g_array_insert_val(secrets->values, place, value);
    }
}

void secrets_add(Secrets *secrets, const char *value)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->lock);

    /* Local servers are given keys such as "none" and "ollama". */
    if (value && strlen(value) >= 8)
        add_value(secrets, value, "[masked]");
}

/* A plain address is all over a project's code, but one may carry a token, as a webhook's does. */
static gboolean holds_token(GUri *url)
{
    return g_uri_get_userinfo(url) || g_uri_get_query(url) ||
           g_regex_match_simple("[^/]{16}|(?=[^/]*\\d)[^/]{8}", g_uri_get_path(url), G_REGEX_RAW,
                                0);
}

/* Whether `value` is rare enough to be masked wherever it shows, without garbling other text. */
static gboolean is_distinctive(const char *value, gboolean has_secret_name)
{
    gsize length = strlen(value);

    if (choice_matches(COMMON_VALUES, value))
        return FALSE;
    if (!value[strspn(value, G_CSET_DIGITS ".:")])
        return has_secret_name && length >= 8;
    if (has_secret_name)
        return length >= 6;
    if (choice_matches(PLACES, value) || strchr(value, ' '))
        return FALSE;
    return length >= 16 || (length >= 8 && strpbrk(value, G_CSET_DIGITS));
}

/* `line` is the whole setting up to the end of `value`. */
static void add_setting(Secrets *secrets, const char *name, const char *value, const char *line)
{
    g_autofree char *lower_name = g_ascii_strdown(name, -1);
    g_autofree char *lower_value = g_ascii_strdown(value, -1);
    g_autofree char *mask = g_strdup_printf("[masked %s]", name);
    gboolean has_secret_name = choice_matches(SECRET_NAMES, lower_name);
    g_autoptr(GUri) url = strstr(value, "://") ? g_uri_parse(value, URL_FLAGS, NULL) : NULL;
    const char *password = url ? g_uri_get_password(url) : NULL;

    if (!*value || choice_matches(TRIVIAL_VALUES, lower_value) ||
        (url && !has_secret_name && !holds_token(url)))
        return;
    if (password && is_distinctive(password, TRUE))
        add_value(secrets, password, mask);
    if (url || is_distinctive(value, has_secret_name)) {
        add_value(secrets, value, mask);
    } else if (has_secret_name && strlen(value) >= 4) {
        /* A password such as "postgres" is masked only after its name. */
        g_autofree char *masked =
            g_strdup_printf("%.*s%s", (int)(strlen(line) - strlen(value)), line, mask);
        add_value(secrets, line, masked);
    }
}

/* Reads NAME=VALUE as dotenv, INI, YAML and JSON write it, and lines that are a key or part of one.
 */
static void read_values(Secrets *secrets, const char *text)
{
    static const char pattern[] =
        /* Certificates are public, and a bundle of them would crowd out the rest. */
        "-----BEGIN CERTIFICATE-----[^-]*(*SKIP)(*F)|"
        "^[ \\t]*(?<bare>[A-Za-z0-9+/_-]{20,}={0,2})[\"']?[ \\t]*$|^(?<url>\\w+://\\S+)$|"
        "(?<line>(?<name>[A-Za-z_][\\w.-]*+)(?:[\"']?[ \\t]*[=:](?!//)|(?<=password) )[ \\t]*"
        "(?|\"(?<value>(?:[^\"\\\\\\r\\n]|\\\\.)*+)|'(?<value>[^'\\r\\n]*)|"
        "(?<value>[^\\s{\\[#](?:[^\\s]|[ \\t]+(?=[^\\s#]))*+)))";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *bare = g_match_info_fetch_named(match, "bare");
        g_autofree char *url = g_match_info_fetch_named(match, "url");
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        g_autofree char *value = g_match_info_fetch_named(match, "value");
        g_autofree char *line = g_match_info_fetch_named(match, "line");

        if (!text_is_blank(url))
            add_setting(secrets, "URL", url, url);
        else if (!text_is_blank(name))
            add_setting(secrets, name, value, line);
        /* An empty SOME_LONG_NAME= looks like the end of a key. */
        else if (!(strchr(bare, '_') && strchr(bare, '=')))
            add_value(secrets, bare, "[masked key]");
    }
}

static void watch(Secrets *secrets, const char *path)
{
    if (g_hash_table_size(secrets->watched) < MAX_WATCHED &&
        !g_hash_table_contains(secrets->watched, path))
        g_hash_table_insert(secrets->watched, g_strdup(path), NULL);
}

static void notice(Secrets *secrets, const char *path)
{
    gsize skip = strlen(secrets->project->root);

    if (strncmp(path, secrets->project->root, skip) == 0 && path[skip] == '/' &&
        secrets_is_file(secrets, path + skip + 1) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        watch(secrets, path);
}

void secrets_notice(Secrets *secrets, const char *path)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->lock);

    notice(secrets, path);
}

/* Breadth first, so that the limit cuts off the least likely places. */
static void search(Secrets *secrets, const char *top, guint max_depth)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    guint entries = 0, depth = 0, level_end = 1;

    g_ptr_array_add(folders, g_strdup(top));
    for (guint i = 0; i < folders->len && entries < SEARCH_ENTRIES; i++) {
        if (i == level_end) {
            depth++;
            level_end = folders->len;
        }
        DIR *folder = opendir(folders->pdata[i]);
        for (struct dirent *entry;
             folder && (entry = readdir(folder)) && (entries++ < SEARCH_ENTRIES || depth == 0);) {
            g_autofree char *path = g_build_filename(folders->pdata[i], entry->d_name, NULL);

            if (entry->d_type != DT_DIR)
                notice(secrets, path);
            else if (depth < max_depth && !choice_matches(".|..|.git", entry->d_name) &&
                     !product_has_name(entry->d_name))
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
        if (folder)
            closedir(folder);
    }
}

/* Reads again what has changed. TRUE when that was a folder, which may have had new files. */
static gboolean refresh(Secrets *secrets)
{
    g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(secrets->watched, NULL);
    gboolean searched = FALSE;
    struct stat info;

    for (char **path = paths; *path; path++) {
        if (stat(*path, &info) != 0)
            continue;
        gpointer stamp = GSIZE_TO_POINTER((gsize)info.st_ctim.tv_sec * 1000000000 +
                                          info.st_ctim.tv_nsec + info.st_size);
        g_autofree char *text = NULL;

        if (g_hash_table_lookup(secrets->watched, *path) == stamp)
            continue;
        g_hash_table_insert(secrets->watched, g_strdup(*path), stamp);
        if (S_ISDIR(info.st_mode)) {
            search(secrets, *path, secrets->searched ? 0 : SEARCH_DEPTH);
            searched = TRUE;
        } else if (S_ISREG(info.st_mode) && info.st_size <= MAX_FILE_BYTES &&
                   g_file_get_contents(*path, &text, NULL, NULL)) {
            read_values(secrets, text_skip_bom(text));
        }
    }
    return searched;
}

char *secrets_mask(Secrets *secrets, const char *text)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->lock);

    if (!text)
        return NULL;
    watch(secrets, secrets->project->root);
    watch(secrets, secrets->project->start);
    if (refresh(secrets)) {
        secrets->searched = TRUE;
        refresh(secrets);
    }
    char *masked = g_strdup(text);
    for (guint i = 0; i < secrets->values->len; i++) {
        SecretValue *value = &g_array_index(secrets->values, SecretValue, i);

        if (!strstr(masked, value->text))
            continue;
        value->shown = TRUE;
        g_auto(GStrv) parts = g_strsplit(masked, value->text, -1);
        g_free(masked);
        masked = g_strjoinv(value->mask, parts);
    }
    return masked;
}

const char *secrets_find_mask(Secrets *secrets, const char *text)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&secrets->lock);

    for (guint i = 0; i < secrets->values->len && strstr(text, "[masked"); i++) {
        const SecretValue *value = &g_array_index(secrets->values, SecretValue, i);

        if (value->shown && strstr(text, value->mask))
            return value->mask;
    }
    return NULL;
}
