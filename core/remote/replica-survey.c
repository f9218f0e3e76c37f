/* Finds out what a copy holds, and clears what should not be there. */
#include "core/base/child.h"
#include "core/remote/replica-files.h"

gboolean replica_seed(Replica *replica, const Replica *source, const Trip *trip, GError **error)
{
    g_autoptr(GPtrArray) paths = replica_paths_within(source, "");
    g_autoptr(GBytes) list = replica_path_list(paths);
    LinkRequest request = trip_request(trip, CHILD_ARGV("seed", replica->slot));

    request.input = list;
    return link_call(trip->link, &request, error);
}

/* Adds the path to `unhashed` if its content is to be compared. */
static void survey_file(Replica *replica, const Trip *trip, const ListedFile *file,
                        GPtrArray *unhashed)
{
    Fate fate =
        file->mode ? travel_fate(trip->travel, file->path, S_ISDIR(file->mode)) : FATE_APART;

    g_tree_remove(replica->files, file->path);
    if (fate == FATE_BUILT)
        replica_note_built(replica, file->path);
    else if (fate != FATE_APART)
        replica_add(replica, file->path, file->mode);
    if (S_ISREG(file->mode) && (fate == FATE_TRAVELS || fate == FATE_SECRET))
        g_ptr_array_add(unhashed, (gpointer)file->path);
}

gboolean replica_survey(Replica *replica, const Trip *trip, GError **error)
{
    g_autoptr(GString) text =
        link_read(trip->link, trip_request(trip, CHILD_ARGV("changes", replica->slot)), error);
    g_autoptr(GArray) files = text ? reply_listing(text, FALSE, error) : NULL;
    g_autoptr(GPtrArray) unhashed = g_ptr_array_new();

    if (!files)
        return FALSE;
    for (guint i = 0; i < files->len; i++)
        survey_file(replica, trip, &g_array_index(files, ListedFile, i), unhashed);
    g_autoptr(GString) answer = replica_ask(replica, trip, "hashes", unhashed, error);
    if (!answer)
        return FALSE;
    g_autoptr(GHashTable) hashes = reply_hashes(answer);
    for (guint i = 0; i < unhashed->len; i++) {
        ReplicaFile *file = g_tree_lookup(replica->files, unhashed->pdata[i]);
        const char *hash = g_hash_table_lookup(hashes, unhashed->pdata[i]);

        if (!file || !hash)
            continue;
        g_strlcpy(file->hash, hash, sizeof file->hash);
        if (travel_fate(trip->travel, unhashed->pdata[i], FALSE) == FATE_SECRET)
            travel_note_returned(trip->travel, hash);
    }
    replica_stop_watching(replica);
    return TRUE;
}

static void add_key(gpointer path, gpointer unused G_GNUC_UNUSED, gpointer paths)
{
    g_ptr_array_add(paths, path);
}

gboolean replica_remove_builds(Replica *replica, const Trip *trip, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    g_hash_table_foreach(replica->built, add_key, paths);
    g_autoptr(GString) answer = replica_ask(replica, trip, "remove", paths, error);
    g_hash_table_remove_all(replica->built);
    return answer != NULL;
}
