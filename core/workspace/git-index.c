#include "core/workspace/git-index.h"

#include "core/base/checkout.h"
#include "core/base/child.h"
#include "core/base/error.h"
#include "core/workspace/tree.h"

#define ATTRIBUTES ".gitattributes"

/* Without one of these filters, git would store a secret in clear, or a large file whole. */
#define ESSENTIAL_FILTERS "crypt|secret|sops|vault|agebox|strongbox|^lfs$"

GString *git_index_run(const GitIndex *index, const char *const *args, const GString *input,
                       GString *messages, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) environment = checkout_environment();

    g_strv_builder_add(builder, "git");
    g_strv_builder_addv(builder, (const char **)args);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (index->file)
        environment = g_environ_setenv(environment, "GIT_INDEX_FILE", index->file, TRUE);
    ChildSpec spec = { .argv = (const char *const *)argv,
                       .folder = index->root,
                       .environment = (const char *const *)environment };
    ChildRun run = { .input = input ? input->str : NULL, .input_length = input ? input->len : 0 };
    g_autoptr(ChildResult) result = child_run(&spec, &run, error);
    if (!result)
        return NULL;
    if (messages)
        g_string_append(messages, result->err->str);
    if (result->code == 0)
        return g_string_new_len(result->out->str, (gssize)result->out->len);
    g_autofree char *both = g_strconcat(result->out->str, result->err->str, NULL);
    g_autofree char *said = g_utf8_make_valid(g_strstrip(both), -1);
    error_set(error, BELAY_ERROR_FAILED, "git %s: %s",
              g_str_equal(*args, "commit") ? "did not commit" : "failed", said);
    return NULL;
}

gboolean git_index_runs(const GitIndex *index, const char *const *args, const GString *input,
                        GError **error)
{
    g_autoptr(GString) output = git_index_run(index, args, input, NULL, error);

    return output != NULL;
}

GPtrArray *git_index_list(const GitIndex *index, const char *const *args, const GString *input,
                          GError **error)
{
    g_autoptr(GString) output = git_index_run(index, args, input, NULL, error);
    GPtrArray *parts = output ? g_ptr_array_new_with_free_func(g_free) : NULL;

    for (gsize at = 0; output && at < output->len; at += strlen(output->str + at) + 1)
        g_ptr_array_add(parts, g_strdup(output->str + at));
    return parts;
}

static void append_path(GString *list, const char *path)
{
    g_string_append_len(list, path, (gssize)strlen(path) + 1);
}

static GHashTable *set_of(const GPtrArray *paths)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(set, paths->pdata[i]);
    return set;
}

gboolean git_index_export(const GitIndex *index, const GPtrArray *paths, const char *folder,
                          GError **error)
{
    g_autoptr(GPtrArray) tracked = git_index_list(index, CHILD_ARGV("ls-files", "-z"), NULL, error);
    g_autoptr(GHashTable) wanted = set_of(paths);
    g_autoptr(GString) list = g_string_new(NULL);
    g_autofree char *prefix = g_strdup_printf("--prefix=%s/", folder);

    for (guint i = 0; tracked && i < tracked->len; i++)
        if (g_hash_table_remove(wanted, tracked->pdata[i]))
            append_path(list, tracked->pdata[i]);
    return tracked && git_index_runs(index, CHILD_ARGV("checkout-index", prefix, "-z", "--stdin"),
                                     list, error);
}

static gboolean has_setting(const GitIndex *index, const char *filter, const char *name)
{
    g_autofree char *key = g_strdup_printf("filter.%s.%s", filter, name);
    g_autoptr(GString) value = git_index_run(index, CHILD_ARGV("config", key), NULL, NULL, NULL);

    return value && *g_strstrip(value->str);
}

/* A filter runs at the real root, where its script or its key may be, and must succeed: git would
 * otherwise store the unfiltered bytes. Adds the entry to `entries`, for --index-info. */
static gboolean store_filtered(const GitIndex *index, const char *folder, const char *path,
                               const char *filter, GString *entries, GError **error)
{
    gboolean set_up = has_setting(index, filter, "clean") || has_setting(index, filter, "process");
    g_autofree char *required = g_strdup_printf("filter.%s.required=%d", filter, set_up);
    g_autofree char *as_path = g_strconcat("--path=", path, NULL);
    g_autofree char *file = g_build_filename(folder, path, NULL);
    struct stat st;

    if (!set_up && g_regex_match_simple(ESSENTIAL_FILTERS, filter, G_REGEX_CASELESS, 0))
        return error_set(error, BELAY_ERROR_USAGE,
                         "Nothing was committed: %s is to go through git's filter \"%s\", which is "
                         "not set up here, so it would be stored as it is. Set the filter up "
                         "(git-crypt unlock, or git lfs install, say), and commit again.",
                         path, filter);
    g_autoptr(GString) id =
        git_index_run(index, CHILD_ARGV("-c", required, "hash-object", "-w", as_path, "--", file),
                      NULL, NULL, error);
    if (id)
        g_string_append_printf(entries, "%s %s\t%s%c",
                               lstat(file, &st) == 0 && st.st_mode & S_IXUSR ? "100755" : "100644",
                               g_strstrip(id->str), path, '\0');
    return id != NULL;
}

/* The user's working tree may have rules for line ends that are not committed yet. */
static void copy_attributes(int real, int tree, const char *path, GHashTable *staged)
{
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        g_autofree char *above = g_strndup(path, end - path);
        g_autofree char *file = path_join(above, ATTRIBUTES);
        g_auto(Fd) from = tree_folder(real, above);
        g_auto(Fd) to = tree_folder(tree, above);
        struct stat st;
        if (!g_hash_table_contains(staged, file) && !tree_stat(to, ATTRIBUTES, &st) &&
            tree_stat(from, ATTRIBUTES, &st))
            tree_copy_file(from, ATTRIBUTES, to, ATTRIBUTES);
    }
}

gboolean git_index_import(const GitIndex *index, const GPtrArray *paths, const char *folder,
                          GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL), removed = g_string_new(NULL);
    g_autoptr(GString) plain = g_string_new(NULL), filtered = g_string_new(NULL);
    g_autoptr(GHashTable) staged = set_of(paths);
    g_autofree char *work_tree = g_strdup_printf("--work-tree=%s", folder);
    g_auto(Fd) real = tree_root(index->root);
    g_auto(Fd) tree = tree_root(folder);

    for (guint i = 0; i < paths->len; i++)
        append_path(all, paths->pdata[i]);
    /* Three parts for each path: the path, the attribute's name and its value. */
    g_autoptr(GPtrArray) answers =
        git_index_list(index, CHILD_ARGV("check-attr", "-z", "--stdin", "filter"), all, error);
    for (guint i = 0; answers && i + 2 < answers->len; i += 3) {
        const char *path = answers->pdata[i], *filter = answers->pdata[i + 2];
        struct stat st;
        if (!tree_stat(tree, path, &st) || S_ISDIR(st.st_mode)) {
            append_path(removed, path);
        } else if (!S_ISREG(st.st_mode) ||
                   g_strv_contains(CHILD_ARGV("unspecified", "unset", "set", ""), filter)) {
            copy_attributes(real, tree, path, staged);
            append_path(plain, path);
        } else if (!store_filtered(index, folder, path, filter, filtered, error)) {
            return FALSE;
        }
    }
    /* Removals go first, since a folder may have become a file or a link. */
    return answers &&
           git_index_runs(index, CHILD_ARGV("update-index", "--force-remove", "-z", "--stdin"),
                          removed, error) &&
           git_index_runs(
               index, CHILD_ARGV(work_tree, "update-index", "--add", "--replace", "-z", "--stdin"),
               plain, error) &&
           git_index_runs(index, CHILD_ARGV("update-index", "-z", "--index-info"), filtered, error);
}
