/* Makes the user's toolchains and caches writable for commands, without changing them. Each gets an
 * overlay. Where none can be mounted, HOME gets links to a toolchain's parts, which are read-only,
 * and a cache gets a mirror. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/paths.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-private.h"

/* Each entry of a mirror takes some 0.1 ms and up to a block of disk, at every session's start. */
#define MAX_MIRRORED 5000
#define MAX_MIRRORED_UNUSED 500 /* For a cache that the project does not seem to use. */

/* Paths from HOME that a tool must be able to write to, and that get no link. */
static const char unlinked[] = "^/(\\.cargo/\\.[a-z-]*cache|\\.gradle/(?!init\\.))";

char *tool_layer_path(const LocalSandbox *sandbox, gboolean fresh, const char *real,
                      const char *name)
{
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, real, -1);
    g_autofree char *caches = scratch_folder(sandbox, fresh, "caches");

    return g_build_filename(caches, id, name, NULL);
}

static gboolean is_boxed(const LocalSandbox *sandbox)
{
    return sandbox->probe->confinement == CONFINE_BUBBLEWRAP;
}

/* The session's own folder for a cache without an overlay, as commands or as belay name it. */
static char *own_cache(const LocalSandbox *sandbox, const Cache *cache, gboolean for_commands)
{
    g_autofree char *parent =
        for_commands && is_boxed(sandbox) ? g_strdup(BOX_OWN_CACHES) : tool_own_caches(sandbox);

    return g_build_filename(parent, cache->kind->name, NULL);
}

char *tool_own_caches(const LocalSandbox *sandbox)
{
    /* The links in a mirror lead to other paths under bubblewrap than without it. */
    return local_sandbox_path(sandbox, is_boxed(sandbox) ? "caches/own" : "caches/own-unboxed");
}

char *tool_cache_original(const LocalSandbox *sandbox, const Cache *cache)
{
    return is_boxed(sandbox) ? g_build_filename(BOX_USER_CACHES, cache->kind->name, NULL)
                             : g_strdup(cache->real);
}

const char *tool_cache_mount(const LocalSandbox *sandbox, const Cache *cache)
{
    return cache->real ? g_hash_table_lookup(sandbox->cache_mounts, cache->real) : NULL;
}

/* Overlays */

/* A lower layer, out of any command's reach, with a whiteout for each hidden file. Unlike a mount
 * over the file, that still hides it after the user has saved a new file in its place. */
static gboolean write_mask(const Allowlist *allowlist, const char *real, const char *mask)
{
    if (!paths_remove_tree(mask, NULL))
        return FALSE;
    for (guint i = 0; i < allowlist->hidden->len; i++) {
        const char *rest = path_below(allowlist->hidden->pdata[i], real);
        if (!rest)
            continue;
        g_autofree char *path = g_strconcat(mask, rest, NULL);
        g_autofree char *parent = g_path_get_dirname(path);
        if (!paths_make_folder(parent, NULL) || (mknod(path, S_IFCHR, 0) != 0 && errno != EEXIST))
            return FALSE;
    }
    return TRUE;
}

/* The mask also leads from a toolchain to the session's own caches, where the user has none. */
static void link_missing_caches(const LocalSandbox *sandbox, const char *path, const char *mask)
{
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        const char *rest = path_below(cache->path, path);
        g_autofree char *own = own_cache(sandbox, cache, TRUE);
        if (!cache->real && rest && *rest)
            home_link(mask, rest, own);
    }
}

/* Adds its mount point to `mounts`, unless it cannot be mounted. */
static void mount_folder(const LocalSandbox *sandbox, gboolean fresh, const char *path, char *real,
                         GHashTable *mounts)
{
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, real, -1);
    g_autofree char *upper = tool_layer_path(sandbox, fresh, real, "upper");
    g_autofree char *work = tool_layer_path(sandbox, fresh, real, "work");
    g_autofree char *mask = tool_layer_path(sandbox, FALSE, real, "mask");
    g_autofree char *slot = g_strdup_printf("%s/slots/%s-%s", sandbox->folder,
                                            fresh ? sandbox->fresh.name : "tool", id);
    MountedLayer layer = {
        .target = real, .upper = upper, .work = work, .below = mask, .place = slot
    };

    if (sandbox->isolation_problem || g_hash_table_contains(mounts, real) ||
        !paths_make_folder(slot, NULL) || (!fresh && !write_mask(sandbox->allowlist, real, mask)))
        return;
    if (!fresh)
        link_missing_caches(sandbox, path, mask);
    if (overlays_mount_layer(sandbox, &layer, NULL))
        g_hash_table_insert(mounts, real, g_steal_pointer(&slot));
}

void tool_layers_mount(LocalSandbox *sandbox, gboolean fresh)
{
    for (guint i = 0; !fresh && i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        if (cache->real)
            mount_folder(sandbox, FALSE, cache->path, cache->real, sandbox->cache_mounts);
    }
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (allowed->kind != ALLOWED_TOOLCHAIN ||
            g_hash_table_contains(sandbox->cache_mounts, allowed->real))
            continue;
        if (!fresh || g_hash_table_contains(sandbox->toolchain_mounts[FALSE], allowed->real))
            mount_folder(sandbox, fresh, allowed->path, allowed->real,
                         sandbox->toolchain_mounts[fresh]);
    }
}

void tool_layers_unmount_fresh(LocalSandbox *sandbox)
{
    GHashTable *mounts = sandbox->toolchain_mounts[TRUE];
    g_autoptr(GPtrArray) slots = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, mounts);
    for (gpointer slot; g_hash_table_iter_next(&iterator, NULL, &slot);)
        g_ptr_array_add(slots, slot);
    if (slots->len)
        runner_call(sandbox->mounter, wire_message(WIRE_UNMOUNT, 0),
                    (const char *const *)slots->pdata);
    g_hash_table_remove_all(mounts);
}

/* Links and mirrors */

/* Whether the cache lies in a toolchain that has an overlay. */
static gboolean is_in_overlay(const LocalSandbox *sandbox, const Cache *cache)
{
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (path_below(cache->path, allowed->path) &&
            g_hash_table_contains(sandbox->toolchain_mounts[FALSE], allowed->real))
            return TRUE;
    }
    return FALSE;
}

/* Whether commands find it through a link at its default place in HOME. */
static gboolean is_linked(const LocalSandbox *sandbox, const Cache *cache)
{
    return !tool_cache_mount(sandbox, cache) && !is_in_overlay(sandbox, cache);
}

/* The path from HOME of a toolchain that a variable moved, such as CARGO_HOME; else NULL. */
static char *default_place(const LocalSandbox *sandbox, const AllowedPath *toolchain)
{
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        const char *rest = path_below(cache->path, toolchain->path);
        if (cache->moved && rest && g_strcmp0(rest, cache->kind->suffix) == 0) {
            g_autofree char *value = cache_default_value(cache);
            return g_strconcat("/", value, NULL);
        }
    }
    return NULL;
}

GPtrArray *tool_parts(const LocalSandbox *sandbox, const AllowedPath *toolchain)
{
    g_autoptr(GPtrArray) left_out = g_ptr_array_new();
    g_autofree char *moved = default_place(sandbox, toolchain);
    const char *place = moved ? moved : path_below(toolchain->path, sandbox->allowlist->home);

    g_ptr_array_extend(left_out, sandbox->allowlist->hidden, NULL, NULL);
    for (guint i = 0; i < sandbox->caches->len; i++)
        if (((const Cache *)sandbox->caches->pdata[i])->real)
            g_ptr_array_add(left_out, ((const Cache *)sandbox->caches->pdata[i])->real);
    GPtrArray *parts = path_split_around(toolchain->real, left_out);
    for (guint i = parts->len; place && i-- > 0;) {
        g_autofree char *path =
            g_strconcat(place, path_below(parts->pdata[i], toolchain->real), NULL);
        if (g_regex_match_simple(unlinked, path, 0, 0))
            g_ptr_array_remove_index(parts, i);
    }
    return parts;
}

static void link_toolchain(const LocalSandbox *sandbox, const AllowedPath *toolchain,
                           const char *home)
{
    g_autofree char *moved = default_place(sandbox, toolchain);
    const char *in_home = path_below(toolchain->path, sandbox->allowlist->home);
    const char *place = moved ? moved : in_home;

    /* bubblewrap mounts the parts at their own paths. */
    if (!place || (is_boxed(sandbox) && g_strcmp0(place, in_home) == 0))
        return;
    g_autoptr(GPtrArray) parts = tool_parts(sandbox, toolchain);
    for (guint i = 0; i < parts->len; i++) {
        const char *rest = path_below(parts->pdata[i], toolchain->real);
        g_autofree char *path = g_strconcat(place, rest, NULL);
        g_autofree char *target = g_strconcat(toolchain->path, rest, NULL);
        home_link(home, path, target);
    }
}

static void link_cache(const LocalSandbox *sandbox, Cache *cache, const char *home)
{
    g_autofree char *own = own_cache(sandbox, cache, FALSE);
    g_autofree char *seen_as = own_cache(sandbox, cache, TRUE);
    g_autofree char *path = g_strconcat("/", cache->kind->path, NULL);

    if (!tool_cache_mount(sandbox, cache))
        mkdir(own, 0700);
    if (!is_linked(sandbox, cache))
        return;
    home_link(home, path, seen_as);
    if (cache->real && !cache->mirror && !cache->kind->read_only_variable) {
        g_autofree char *original = tool_cache_original(sandbox, cache);
        cache->mirror =
            mirror_new(cache->real, original, own, &cache->kind->rules, sandbox->allowlist->hidden,
                       cache_is_used(cache, sandbox->project) ? MAX_MIRRORED : MAX_MIRRORED_UNUSED);
    }
}

void tool_layers_link(LocalSandbox *sandbox, gboolean fresh)
{
    g_autofree char *home = scratch_folder(sandbox, fresh, "home");
    g_autofree char *own = tool_own_caches(sandbox);

    paths_make_folder(own, NULL);
    chmod(own, 0700);
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (allowed->kind == ALLOWED_TOOLCHAIN &&
            !g_hash_table_contains(sandbox->toolchain_mounts[fresh], allowed->real))
            link_toolchain(sandbox, allowed, home);
    }
    for (guint i = 0; i < sandbox->caches->len; i++)
        link_cache(sandbox, sandbox->caches->pdata[i], home);
}

void tool_layers_update(const LocalSandbox *sandbox)
{
    for (guint i = 0; i < sandbox->caches->len; i++)
        if (((const Cache *)sandbox->caches->pdata[i])->mirror)
            mirror_update(((const Cache *)sandbox->caches->pdata[i])->mirror);
}

void tool_layers_trim(const LocalSandbox *sandbox)
{
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        g_autofree char *own = own_cache(sandbox, cache, FALSE);
        g_autofree char *layer =
            cache->real ? tool_layer_path(sandbox, FALSE, cache->real, NULL) : NULL;
        g_autofree char *original = cache->real ? tool_cache_original(sandbox, cache) : NULL;
        if (cache->kind->is_built)
            paths_remove_tree(own, NULL);
        if (cache->kind->is_built && layer)
            paths_remove_tree(layer, NULL);
        if (original)
            mirror_remove_links(own, original);
    }
}

char **tool_layers_redirect(const LocalSandbox *sandbox, char **environment)
{
    g_autofree char *home = g_strdup(g_environ_getenv(environment, "HOME"));

    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        const CacheKind *kind = cache->kind;
        if (!is_linked(sandbox, cache))
            continue;
        g_autofree char *place = cache_default_value(cache);
        g_autofree char *value = g_build_filename(home, place, NULL);
        if (cache->moved)
            environment = g_environ_setenv(environment, kind->variable, value, TRUE);
        if (cache->real && kind->read_only_variable) {
            g_autofree char *original = tool_cache_original(sandbox, cache);
            environment = g_environ_setenv(environment, kind->read_only_variable, original, FALSE);
        }
    }
    return environment;
}
