#include "core/workspace/gitquery.h"

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/workspace/tree.h"

struct GitQuery {
    const Checkout *checkout;
    const CheckoutHead *stand_in;

    GHashTable *tracked; /* The files of the index, and the folders above them. */
    FileStamp index_stamp;
    GError *index_failure;

    gboolean head_is_current;
    char *commit;          /* The one that `committed` lists. */
    GHashTable *committed; /* CommittedFile, by path. */
    GError *head_failure;

    gboolean asked_excludes;
    char *excludes_file;
};

GitQuery *gitquery_new(const Checkout *checkout, const CheckoutHead *stand_in)
{
    GitQuery *query = g_new0(GitQuery, 1);

    query->checkout = checkout;
    query->stand_in = stand_in;
    query->tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    query->committed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    query->index_stamp = STAMP_UNKNOWN;
    return query;
}

void gitquery_free(GitQuery *query)
{
    gitquery_forget(query);
    g_hash_table_unref(query->tracked);
    g_hash_table_unref(query->committed);
    g_free(query->commit);
    g_free(query->excludes_file);
    g_free(query);
}

void gitquery_forget(GitQuery *query)
{
    if (query->index_failure)
        query->index_stamp = STAMP_UNKNOWN;
    query->head_is_current = FALSE;
    g_clear_error(&query->index_failure);
    g_clear_error(&query->head_failure);
}

static gboolean has_failed(const GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return failure != NULL;
}

/* The index */

static void list_index(GitQuery *query)
{
    g_clear_error(&query->index_failure);
    g_autoptr(GString) names =
        checkout_ask(query->checkout, CHILD_ARGV("ls-files", "-z"), &query->index_failure);

    g_hash_table_remove_all(query->tracked);
    for (gsize at = 0; names && at < names->len; at += strlen(names->str + at) + 1) {
        char *path = g_strdup(names->str + at);
        while (g_hash_table_add(query->tracked, path) && strchr(path, '/'))
            path = path_parent(path);
    }
}

gboolean gitquery_tracks(GitQuery *query, const char *path, GError **error)
{
    g_autofree char *index = g_build_filename(query->checkout->git_dir, "index", NULL);
    struct stat st;

    if (stat(index, &st) < 0)
        st = (struct stat){ 0 };
    if (!stamp_matches(&query->index_stamp, &st)) {
        query->index_stamp = stamp_exact(&st);
        list_index(query);
    }
    return !has_failed(query->index_failure, error) && g_hash_table_contains(query->tracked, path);
}

/* HEAD */

/* A line is the mode, the type and the id, then a tab and the path. */
static void add_committed(GitQuery *query, const char *line)
{
    const char *blob = " blob ", *tab = strchr(line, '\t');
    char *type = NULL;
    CommittedFile file = { .mode = g_ascii_strtoull(line, &type, 8) };

    if (!tab || !g_str_has_prefix(type, blob))
        return;
    const char *id = type + strlen(blob);
    g_strlcpy(file.id, id, MIN(sizeof file.id, (gsize)(tab - id) + 1));
    g_hash_table_insert(query->committed, g_strdup(tab + 1), g_memdup2(&file, sizeof file));
}

static void list_head(GitQuery *query)
{
    g_auto(CheckoutHead) head = checkout_head_or(query->checkout, query->stand_in);

    query->head_is_current = TRUE;
    if (head.commit && g_strcmp0(head.commit, query->commit) == 0)
        return;
    g_clear_pointer(&query->commit, g_free);
    g_hash_table_remove_all(query->committed);
    /* `symbolic-ref` fails for a branch that is broken, but not for one that has no commit yet. */
    g_autoptr(GString) lines =
        checkout_ask(query->checkout,
                     head.commit ? CHILD_ARGV("ls-tree", "-r", "-z", head.commit)
                                 : CHILD_ARGV("symbolic-ref", "HEAD"),
                     &query->head_failure);
    if (!lines || !head.commit)
        return;
    for (gsize at = 0; at < lines->len; at += strlen(lines->str + at) + 1)
        add_committed(query, lines->str + at);
    query->commit = g_steal_pointer(&head.commit);
}

gboolean gitquery_committed(GitQuery *query, const char *path, CommittedFile *file, GError **error)
{
    if (!query->head_is_current)
        list_head(query);
    const CommittedFile *found = g_hash_table_lookup(query->committed, path);
    *file = found ? *found : (CommittedFile){ 0 };
    return !has_failed(query->head_failure, error) && query->commit;
}

GBytes *gitquery_load(GitQuery *query, const CommittedFile *file, GError **error)
{
    GString *content =
        checkout_ask(query->checkout, CHILD_ARGV("cat-file", "blob", file->id), error);

    return content ? g_string_free_to_bytes(content) : NULL;
}

/* Single questions */

gboolean gitquery_filters(GitQuery *query, const char *path, GError **error)
{
    g_autoptr(GString) line =
        checkout_ask(query->checkout, CHILD_ARGV("check-attr", "filter", "--", path), error);

    return line && !g_str_has_suffix(line->str, ": unspecified\n") &&
           !g_str_has_suffix(line->str, ": unset\n") && !g_str_has_suffix(line->str, ": set\n");
}

gboolean gitquery_looks_clean(GitQuery *query, const char *path)
{
    g_autoptr(GString) flags =
        checkout_ask(query->checkout, CHILD_ARGV("ls-files", "-v", "--", path), NULL);

    /* Any other letter means that git was told not to look at the file. */
    if (!flags || flags->str[0] != 'H')
        return FALSE;
    g_autoptr(GString) same = checkout_ask(
        query->checkout, CHILD_ARGV("diff-index", "--quiet", "HEAD", "--", path), NULL);
    return same != NULL;
}

const char *gitquery_excludes_file(GitQuery *query)
{
    if (!query->asked_excludes) {
        GString *line = checkout_ask(
            query->checkout, CHILD_ARGV("config", "--path", "--get", "core.excludesFile"), NULL);
        query->excludes_file = line ? g_strchomp(g_string_free(line, FALSE)) : NULL;
        query->asked_excludes = TRUE;
    }
    return query->excludes_file;
}
