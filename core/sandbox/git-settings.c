#include "core/sandbox/git-settings.h"

#include <stdlib.h>

#include "core/base/checkout.h"
#include "core/base/child.h"

#define GIT_TIMEOUT_MS 60000

/* As git lists them: in lower case, but for the middle part. Signing, credential helpers, HTTP
 * headers and aliases are left out on purpose. */
static const char *const carried_keys[] = {
    "user.name",        "user.email",        "user.useconfigonly",
    "author.*",         "committer.*",       "init.defaultbranch",
    "core.autocrlf",    "core.eol",          "core.safecrlf",
    "core.filemode",    "core.symlinks",     "core.ignorecase",
    "core.whitespace",  "core.quotepath",    "core.checkroundtripencoding",
    "filter.*.clean",   "filter.*.smudge",   "filter.*.process",
    "diff.*.textconv",  "diff.*.binary",     "diff.*.xfuncname",
    "merge.*.driver",   "merge.*.recursive", "merge.renormalize",
    "pull.rebase",      "pull.ff",           "lfs.fetchinclude",
    "lfs.fetchexclude", "submodule.recurse", "protocol.*allow",
    "url.*.insteadof",
};

/* Settings that name a file, and that file's place when they are not set. */
static const struct {
    const char *key, *name;
} named_files[] = { { "core.excludesfile", "ignore" }, { "core.attributesfile", "attributes" } };

/* An address with a password or a token in it, or a command that is given one. */
static gboolean may_hold_secret(const char *text)
{
    return g_regex_match_simple("https?://[^/\\s]*@|://[^/\\s]*:[^/\\s]*@|\\s-k\\s+\\S|"
                                "(pass(word|phrase|wd)?|token|secret|key)[=:]\\S|"
                                "-(pass(word|phrase)?|token|secret|api-key)\\s+\\S",
                                text, G_REGEX_CASELESS, 0);
}

static void append_quoted(GString *text, const char *start, const char *end)
{
    g_string_append_c(text, '"');
    for (const char *at = start; at < end; at++) {
        if (strchr("\"\\\n", *at))
            g_string_append_c(text, '\\');
        g_string_append_c(text, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(text, '"');
}

static void append_setting(GString *text, const char *key, const char *value)
{
    const char *first = strchr(key, '.'), *last = strrchr(key, '.');

    g_string_append_printf(text, "[%.*s", (int)(first - key), key);
    if (first != last) {
        g_string_append_c(text, ' ');
        append_quoted(text, first + 1, last);
    }
    g_string_append_printf(text, "]\n\t%s = ", last + 1);
    append_quoted(text, value, value + strlen(value));
    g_string_append_c(text, '\n');
}

static gboolean is_carried(const char *key)
{
    for (gsize i = 0; i < G_N_ELEMENTS(carried_keys); i++)
        if (g_pattern_match_simple(carried_keys[i], key))
            return !may_hold_secret(key);
    return FALSE;
}

/* When a filter fails, git normally goes on with the unfiltered bytes, which would then pass for
 * the agent's change. In the sandbox a filter may well lack its program or its key, so each is made
 * `required`. git then also wants a command for both directions. */
static void require_filter(GString *text, GHashTable *values, const char *key)
{
    g_autofree char *stem = g_strndup(key, strrchr(key, '.') - key + 1);
    g_autofree char *required = g_strconcat(stem, "required", NULL);
    g_autofree char *process = g_strconcat(stem, "process", NULL);

    append_setting(text, required, "true");
    for (const char *const *way = CHILD_ARGV("clean", "smudge"); *way; way++) {
        g_autofree char *other = g_strconcat(stem, *way, NULL);
        if (!g_hash_table_contains(values, other) && !g_hash_table_contains(values, process))
            append_setting(text, other, "cat");
    }
}

/* One setting of git's listing. Each part ends in NUL. */
typedef struct {
    const char *scope, *origin, *key, *value;
} GitSetting;

static GArray *parse_listing(GString *listing)
{
    GArray *settings = g_array_new(FALSE, FALSE, sizeof(GitSetting));
    char *fields[3];
    guint count = 0;

    for (char *at = listing->str; at < listing->str + listing->len;) {
        fields[count++] = at;
        at += strlen(at) + 1;
        if (count < G_N_ELEMENTS(fields))
            continue;
        char *newline = strchr(fields[2], '\n');
        GitSetting setting = { fields[0], fields[1], fields[2], newline ? newline + 1 : "true" };
        if (newline)
            *newline = '\0';
        g_array_append_val(settings, setting);
        count = 0;
    }
    return settings;
}

/* git in the sandbox reads the repository's own file too, but not one that it includes from
 * elsewhere, nor a system file outside the system folders. Repeating a setting does no harm. */
static gboolean is_repository_file(const GitSetting *setting)
{
    return (g_str_equal(setting->scope, "local") && g_str_has_suffix(setting->origin, "/config")) ||
           g_str_has_suffix(setting->origin, "/config.worktree");
}

static char *write_settings(const GArray *settings, GHashTable *values)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        gboolean is_filter = g_str_has_prefix(setting->key, "filter.");
        gboolean secret = may_hold_secret(setting->value);
        if (!is_carried(setting->key))
            continue;
        if (!is_repository_file(setting) && (is_filter || !secret))
            append_setting(text, setting->key, secret ? "false" : setting->value);
        if (is_filter && *setting->value)
            require_filter(text, values, setting->key);
    }
    return g_string_free(text, FALSE);
}

/* The file goes to its default place, and also to its own, which the repository may name. */
static void add_named_file(GHashTable *files, const Allowlist *allowlist, const char *value,
                           const char *name)
{
    const char *tilde = value ? path_below(value, "~") : NULL;
    g_autofree char *path = tilde   ? g_strconcat(allowlist->home, tilde, NULL)
                            : value ? g_strdup(value)
                                    : g_build_filename(g_get_user_config_dir(), "git", name, NULL);
    g_autofree char *clean = g_canonicalize_filename(path, allowlist->project->root);
    g_autofree char *real = realpath(clean, NULL);
    const char *in_home = path_below(clean, allowlist->home);
    char *text = NULL;

    if (!real || allowlist_hides(allowlist, real) || !g_file_test(real, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(real, &text, NULL, NULL))
        return;
    if (value && in_home && !path_below(real, allowlist->project->root))
        g_hash_table_insert(files, g_strdup(in_home), g_strdup(text));
    g_hash_table_insert(files, g_strconcat("/.config/git/", name, NULL), text);
}

static ChildResult *list_settings(const char *git, const char *folder)
{
    g_auto(GStrv) environment = checkout_environment();
    ChildSpec spec = { .argv = CHILD_ARGV(git, "config", "--list", "--null", "--show-scope",
                                          "--show-origin"),
                       .folder = folder,
                       .environment = (const char *const *)environment };
    g_autoptr(ChildResult) result =
        child_run(&spec, &(ChildRun){ .timeout_ms = GIT_TIMEOUT_MS }, NULL);

    return result && result->code == 0 ? g_steal_pointer(&result) : NULL;
}

/* The sandbox has no key, so a repository that asks for signatures could get no commit there. The
 * user's git signs the commits that they take. */
static void turn_off_signing(const GArray *settings, Allowlist *allowlist)
{
    static const char *const variables[][2] = {
        { "GIT_CONFIG_COUNT", "2" },       { "GIT_CONFIG_KEY_0", "commit.gpgSign" },
        { "GIT_CONFIG_VALUE_0", "false" }, { "GIT_CONFIG_KEY_1", "tag.gpgSign" },
        { "GIT_CONFIG_VALUE_1", "false" },
    };
    gboolean signs = FALSE;

    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        signs |= !g_str_equal(setting->scope, "global") && !g_str_equal(setting->value, "false") &&
                 g_strv_contains(CHILD_ARGV("commit.gpgsign", "tag.gpgsign"), setting->key);
    }
    for (gsize i = 0; signs && i < G_N_ELEMENTS(variables); i++)
        allowlist_set_variable(allowlist, variables[i][0], variables[i][1]);
}

void git_settings_add_files(GHashTable *files, const char *git, Allowlist *allowlist)
{
    g_autoptr(ChildResult) result = list_settings(git, allowlist->project->root);

    if (!result) /* The project's own repository may be what is broken. */
        result = list_settings(git, "/");
    if (!result) {
        /* Without its filters, git could spoil files. This line makes it refuse to run. */
        g_hash_table_insert(files, g_strdup("/.gitconfig"),
                            g_strdup("The user's git settings are unreadable: `git config --list` "
                                     "fails on the host.\n"));
        return;
    }
    g_autoptr(GArray) settings = parse_listing(result->out);
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < settings->len; i++) {
        const GitSetting *setting = &g_array_index(settings, GitSetting, i);
        g_hash_table_insert(values, (char *)setting->key, (char *)setting->value);
    }
    g_hash_table_insert(files, g_strdup("/.gitconfig"), write_settings(settings, values));
    turn_off_signing(settings, allowlist);
    for (gsize i = 0; i < G_N_ELEMENTS(named_files); i++)
        add_named_file(files, allowlist, g_hash_table_lookup(values, named_files[i].key),
                       named_files[i].name);
}
