/* Keeps what a command in a sealed view writes out of the session's caches. Each cache gets one
 * more overlay, which goes with the command. Where none can be mounted, a build cache gets a mirror
 * in the fresh HOME, and the caches of downloads stay shared. */
#include <unistd.h>

#include "core/base/paths.h"
#include "core/sandbox/local-private.h"

#define MAX_MIRRORED 20000 /* A larger build cache starts empty. */

/* Returns whether commands will see an overlay of `folder` in its place. */
static gboolean cover(LocalSandbox *sandbox, const char *folder)
{
    g_autofree char *name = g_strdup_printf("sealed-%u", g_hash_table_size(sandbox->seals));
    g_autofree char *home = scratch_folder(sandbox, TRUE, name);
    g_autofree char *upper = g_build_filename(home, "upper", NULL);
    g_autofree char *work = g_build_filename(home, "work", NULL);
    g_autofree char *slot = g_build_filename(sandbox->folder, "slots", name, NULL);
    MountedLayer layer = { .target = (char *)folder, .upper = upper, .work = work, .place = slot };

    if (sandbox->probe->confinement != CONFINE_BUBBLEWRAP || !paths_make_folder(slot, NULL) ||
        !overlays_mount_layer(sandbox, &layer, NULL))
        return FALSE;
    g_hash_table_insert(sandbox->seals, g_strdup(folder), g_steal_pointer(&slot));
    return TRUE;
}

/* The kernel stacks overlays only two deep, and the user's cache may be on one already. */
static gboolean cover_mounted(LocalSandbox *sandbox, const Cache *cache, GError **error)
{
    const char *mount = tool_cache_mount(sandbox, cache);
    g_autofree char *empty = scratch_folder(sandbox, TRUE, cache->kind->name);

    if (g_hash_table_contains(sandbox->seals, mount) || cover(sandbox, mount) ||
        !cache->kind->is_built)
        return TRUE;
    g_hash_table_insert(sandbox->seals, g_strdup(mount), g_strdup(empty));
    return paths_make_folder(empty, error);
}

/* HOME has a link to the session's own folder for the cache, which a mirror of that replaces. */
static gboolean mirror_linked(const LocalSandbox *sandbox, const Cache *cache, GError **error)
{
    g_autofree char *home = scratch_folder(sandbox, TRUE, "home");
    g_autofree char *place = g_build_filename(home, cache->kind->path, NULL);
    g_autofree char *caches = tool_own_caches(sandbox);
    g_autofree char *own = g_build_filename(caches, cache->kind->name, NULL);
    g_autofree char *seen_as = g_file_read_link(place, NULL);

    if (!seen_as)
        return TRUE;
    unlink(place);
    if (!paths_make_folder(place, error))
        return FALSE;
    mirror_free(mirror_new(own, seen_as, place, &cache->kind->rules, sandbox->allowlist->hidden,
                           cache_is_used(cache, sandbox->project) ? MAX_MIRRORED : 0));
    return TRUE;
}

gboolean seal_begin(LocalSandbox *sandbox, GError **error)
{
    g_autofree char *own = tool_own_caches(sandbox);
    gboolean ok = TRUE;

    tool_layers_update(sandbox); /* An overlay would not follow that. */
    sandbox->seals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    gboolean is_covered = cover(sandbox, own);
    for (guint i = 0; ok && i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];

        if (tool_cache_mount(sandbox, cache))
            ok = cover_mounted(sandbox, cache, error);
        else if (cache->kind->is_built && !is_covered)
            ok = mirror_linked(sandbox, cache, error);
    }
    return ok;
}

const char *seal_stand_in(const LocalSandbox *sandbox, const char *folder)
{
    const char *other = sandbox->seals ? g_hash_table_lookup(sandbox->seals, folder) : NULL;

    return other ? other : folder;
}

void seal_end(LocalSandbox *sandbox)
{
    g_autoptr(GHashTable) seals = g_steal_pointer(&sandbox->seals);
    g_autoptr(GPtrArray) mounted = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_autofree char *slots = local_sandbox_path(sandbox, "slots");
    GHashTableIter iter;

    if (!seals)
        return;
    g_hash_table_iter_init(&iter, seals);
    for (gpointer place; g_hash_table_iter_next(&iter, NULL, &place);)
        if (path_below(place, slots))
            g_ptr_array_add(mounted, place);
    if (mounted->len && sandbox->mounter)
        runner_call(sandbox->mounter, wire_message(WIRE_UNMOUNT, 0),
                    (const char *const *)mounted->pdata);
}
