#include "core/remote/replica-files.h"

#include "core/base/child.h"

static int compare_paths(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static GHashTable *path_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Replica *replica_new(const char *slot)
{
    Replica *replica = g_new(Replica, 1);

    *replica = (Replica){ .slot = g_strdup(slot),
                          .files = g_tree_new_full(compare_paths, NULL, g_free, g_free),
                          .built = path_table_new(),
                          .built_here = path_table_new(),
                          .doubted = path_table_new() };
    return replica;
}

void replica_free(Replica *replica)
{
    g_free(replica->slot);
    g_tree_unref(replica->files);
    g_hash_table_unref(replica->built);
    g_hash_table_unref(replica->built_here);
    g_hash_table_unref(replica->doubted);
    g_clear_pointer(&replica->watch, view_watch_free);
    g_free(replica);
}

const char *replica_slot(const Replica *replica)
{
    return replica->slot;
}

void replica_stop_watching(Replica *replica)
{
    g_clear_pointer(&replica->watch, view_watch_free);
}

gboolean replica_take_dropped_packs(Replica *replica)
{
    gboolean dropped = replica->dropped_packs;

    replica->dropped_packs = FALSE;
    return dropped;
}

void replica_doubt_history(Replica *replica)
{
    replica->has_history = FALSE;
}

ReplicaFile *replica_add(Replica *replica, const char *path, mode_t mode)
{
    ReplicaFile *file = g_new(ReplicaFile, 1);

    *file = (ReplicaFile){ .mode = mode, .stamp = STAMP_UNKNOWN, .seen = replica->sends };
    g_tree_insert(replica->files, g_strdup(path), file);
    return file;
}

GPtrArray *replica_paths_within(const Replica *replica, const char *path)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *prefix = path_join(path, "");

    if (g_tree_lookup(replica->files, path))
        g_ptr_array_add(paths, g_strdup(path));
    for (GTreeNode *node = g_tree_lower_bound(replica->files, prefix);
         node && g_str_has_prefix(g_tree_node_key(node), prefix); node = g_tree_node_next(node))
        g_ptr_array_add(paths, g_strdup(g_tree_node_key(node)));
    return paths;
}

void replica_drop(Replica *replica, const char *path)
{
    g_autoptr(GPtrArray) paths = replica_paths_within(replica, path);

    for (guint i = 0; i < paths->len; i++)
        g_tree_remove(replica->files, paths->pdata[i]);
}

void replica_note_built(Replica *replica, const char *path)
{
    g_autofree char *top = g_strdup(path);

    for (char *end = strchr(top, '/'); end; end = strchr(end + 1, '/')) {
        *end = '\0';
        if (g_hash_table_contains(replica->built, top))
            break;
        *end = '/';
    }
    guint changes = GPOINTER_TO_UINT(g_hash_table_lookup(replica->built, top)) + 1;
    if (changes == 1)
        replica_drop(replica, top);
    g_hash_table_insert(replica->built, g_steal_pointer(&top), GUINT_TO_POINTER(changes));
}

GBytes *replica_path_list(const GPtrArray *paths)
{
    GString *list = g_string_new(NULL);

    for (guint i = 0; i < paths->len; i++)
        g_string_append_printf(list, "./%s%c", (char *)paths->pdata[i], '\0');
    return g_string_free_to_bytes(list);
}

GString *replica_ask(const Replica *replica, const Trip *trip, const char *function,
                     const GPtrArray *paths, GError **error)
{
    g_autoptr(GBytes) list = replica_path_list(paths);
    LinkRequest request = trip_request(trip, CHILD_ARGV(function, replica->slot));

    request.input = list;
    return paths->len ? link_read(trip->link, request, error) : g_string_new(NULL);
}

gboolean replica_hash(int root, const char *path, mode_t mode, char hash[65])
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *target = S_ISLNK(mode) ? tree_read_link(root, path) : NULL;
    g_auto(Fd) fd = S_ISREG(mode) ? tree_open(root, path) : -1;
    guchar bytes[65536];
    gssize length = target || fd >= 0 ? 0 : -1;

    if (target)
        g_checksum_update(sum, (guchar *)target, -1);
    while (fd >= 0 && (length = read(fd, bytes, sizeof bytes)) > 0)
        g_checksum_update(sum, bytes, length);
    g_strlcpy(hash, g_checksum_get_string(sum), 65);
    return length == 0;
}

/* The server lets the owner into every folder. */
gboolean replica_modes_agree(mode_t one, mode_t other)
{
    mode_t compared = S_IFMT | (S_ISDIR(one) ? S_IRWXG | S_IRWXO : ACCESSPERMS);

    return (one & compared) == (other & compared);
}
