#include "core/workspace/upstream.h"

#include "core/base/child.h"
#include "core/workspace/commits-private.h"

static const char *tip_of_agent(const Commits *commits)
{
    const char *head = json_string(commits->record, "head", commits->own);
    const cJSON *move;

    cJSON_ArrayForEach (move, commits->moves)
        if (json_is(move, "ref", head))
            return json_string(move, "to", NULL);
    return NULL;
}

/* The newest commit after `from` and up to `to` that the agent did not make; or NULL. */
static char *newest_of_others(const Commits *commits, const char *from, const char *to)
{
    g_autoptr(GString) range = g_string_new(NULL);
    g_autoptr(GHashTable) own_ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(CommitLog) all = { 0 };
    g_auto(CommitLog) own = { 0 };

    g_string_printf(range, "%s\n^%s\n", to, from);
    if (!commits_log(commits, range, LOG_ALL, &all, NULL) ||
        !commits_log(commits, range, LOG_OWN, &own, NULL))
        return NULL;
    for (guint i = 0; i < own.commits->len; i++)
        g_hash_table_add(own_ids, (char *)g_array_index(own.commits, LoggedCommit, i).id);
    for (guint i = all.commits->len; i-- > 0;) {
        const char *id = g_array_index(all.commits, LoggedCommit, i).id;

        if (!g_hash_table_contains(own_ids, id))
            return g_strdup(id);
    }
    return NULL;
}

Change *upstream_change(const Commits *commits)
{
    const char *to = commits ? tip_of_agent(commits) : NULL;
    const char *from = to ? ref_moves_id(commits->refs, commits->own) : NULL;
    g_autofree char *tip = from ? newest_of_others(commits, from, to) : NULL;
    g_autofree char *base =
        tip ? quarantine_line(commits->quarantine, CHILD_ARGV("merge-base", from, tip)) : NULL;

    return base ? commits_compare(commits->quarantine, "", base, tip, NULL) : NULL;
}

const ChangeFile *upstream_file(const Change *upstream, const char *path)
{
    for (guint i = 0; upstream && i < upstream->files->len; i++) {
        const ChangeFile *file = upstream->files->pdata[i];

        if (g_str_equal(file->path, path))
            return file;
    }
    return NULL;
}

static gboolean is_same_side(GBytes *a, GBytes *b)
{
    return a && b ? g_bytes_equal(a, b) : a == b;
}

gboolean upstream_explains(const Change *upstream, const ChangeFile *file)
{
    const ChangeFile *theirs = upstream_file(upstream, file->path);

    return theirs && !change_is_too_large(file) && g_str_equal(theirs->old_path, file->old_path) &&
           theirs->new_mode == file->new_mode && is_same_side(theirs->before, file->before) &&
           is_same_side(theirs->after, file->after);
}
