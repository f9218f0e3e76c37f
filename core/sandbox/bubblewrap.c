/* Starts a box: bubblewrap, with a runner as its pid 1. Uses no option newer than 0.8. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/birth.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-private.h"

static const char *const confinement[] = {
    "--unshare-user-try",
    "--unshare-pid",
    "--unshare-ipc",
    "--unshare-uts",
    "--unshare-cgroup-try",
    "--as-pid-1",
    "--new-session",
    "--cap-drop",
    "ALL",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    NULL,
};

/* The kernel lets user id 0 write to these without any capability, core_pattern among them. */
static const char *const kernel_settings[] = { "/proc/sys",          "/proc/sysrq-trigger",
                                               "/proc/mtrr",         "/proc/acpi",
                                               "/proc/scsi",         "/proc/fs",
                                               "/proc/dynamic_debug" };

typedef struct {
    const char *option;
    char *source, *target; /* No source for a tmpfs. */
    gboolean scratch;      /* Commands write to it, and other mount points may be inside it. */
    gboolean is_view;      /* It shows a layer of the view. */
} Bind;

static void bind_clear(gpointer data)
{
    Bind *bind = data;

    g_free(bind->source);
    g_free(bind->target);
}

static void add_bind(GArray *binds, const char *option, const char *source, const char *target)
{
    Bind bind = { .option = option, .source = g_strdup(source), .target = g_strdup(target) };

    g_array_append_val(binds, bind);
}

/* On disk, where a tmpfs would take memory without limit. */
static void add_scratch(GArray *binds, const LocalSandbox *sandbox, gboolean fresh,
                        const char *name, const char *target)
{
    Bind bind = { .option = "--bind",
                  .source = scratch_folder(sandbox, fresh, name),
                  .target = g_strdup(target),
                  .scratch = TRUE };

    g_array_append_val(binds, bind);
}

/* Covers what is hidden in `real`, of which commands see `source` (it, or a copy) at `path`. */
static void add_masks(GArray *binds, const Allowlist *allowlist, const char *real,
                      const char *source, const char *path)
{
    g_autofree char *base = realpath(source, NULL);

    for (guint i = 0; base && i < allowlist->hidden->len; i++) {
        const char *rest = path_below(allowlist->hidden->pdata[i], real);
        if (!rest || !*rest)
            continue;
        g_autofree char *secret = g_strconcat(base, rest, NULL);
        g_autofree char *found = realpath(secret, NULL);
        g_autofree char *target = g_strconcat(path, rest, NULL);
        if (g_strcmp0(found, secret) != 0)
            continue;
        if (g_file_test(secret, G_FILE_TEST_IS_DIR))
            add_bind(binds, "--tmpfs", NULL, target);
        else
            add_bind(binds, "--ro-bind", "/dev/null", target);
    }
}

static void add_read_only(GArray *binds, const Allowlist *allowlist, const AllowedPath *allowed)
{
    add_bind(binds, "--ro-bind-try", allowed->real, allowed->path);
    add_masks(binds, allowlist, allowed->real, allowed->real, allowed->path);
}

static void add_toolchain(GArray *binds, const LocalSandbox *sandbox, gboolean fresh,
                          const AllowedPath *allowed)
{
    const char *slot = g_hash_table_lookup(sandbox->toolchain_mounts[fresh], allowed->real);

    if (slot) {
        add_bind(binds, "--bind", slot, allowed->path);
    } else if (!path_below(allowed->path, sandbox->allowlist->home)) {
        add_read_only(binds, sandbox->allowlist, allowed);
    } else {
        g_autoptr(GPtrArray) parts = tool_parts(sandbox, allowed);
        for (guint i = 0; i < parts->len; i++) {
            g_autofree char *target =
                g_strconcat(allowed->path, path_below(parts->pdata[i], allowed->real), NULL);
            add_bind(binds, "--ro-bind-try", parts->pdata[i], target);
        }
    }
}

static void add_allowed(GArray *binds, const LocalSandbox *sandbox, gboolean fresh,
                        const AllowedPath *allowed)
{
    if (allowed->kind == ALLOWED_TOOLCHAIN) {
        add_toolchain(binds, sandbox, fresh, allowed);
    } else if (allowed->kind == ALLOWED_SYSTEM && path_below(allowed->real, "/usr") &&
               !g_str_equal(allowed->real, allowed->path)) {
        add_bind(binds, "--symlink", allowed->real, allowed->path);
    } else {
        add_read_only(binds, sandbox->allowlist, allowed);
    }
}

static void add_caches(GArray *binds, const LocalSandbox *sandbox)
{
    g_autofree char *own = tool_own_caches(sandbox);

    add_bind(binds, "--bind", seal_stand_in(sandbox, own), BOX_OWN_CACHES);
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        const char *slot = tool_cache_mount(sandbox, cache);
        if (slot) {
            add_bind(binds, "--bind", seal_stand_in(sandbox, slot), cache->path);
        } else if (cache->real) {
            g_autofree char *original = tool_cache_original(sandbox, cache);
            add_read_only(binds, sandbox->allowlist,
                          &(AllowedPath){ .path = original, .real = cache->real });
        }
    }
}

/* `binds` is sorted. Inside a folder of the host's, the user's own link is there already. */
static void add_alias(GArray *binds, const AllowedPath *alias)
{
    for (guint i = binds->len; i-- > 0;) {
        const Bind *outer = &g_array_index(binds, Bind, i);
        const char *rest = path_below(alias->path, outer->target);
        if (rest && *rest && outer->scratch)
            home_link(outer->source, rest, alias->real);
        if (rest || path_below(outer->target, alias->path))
            return;
    }
    add_bind(binds, "--symlink", alias->real, alias->path);
}

/* A folder must be mounted before what is inside it. The sort is stable. */
static int by_depth(gconstpointer one, gconstpointer other)
{
    return (int)strlen(((const Bind *)one)->target) - (int)strlen(((const Bind *)other)->target);
}

static void add_this_machine(GArray *binds, const LocalSandbox *sandbox, gboolean fresh,
                             gboolean online)
{
    add_scratch(binds, sandbox, fresh, "home", sandbox->allowlist->home);
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (online || allowed->kind != ALLOWED_ONLINE)
            add_allowed(binds, sandbox, fresh, allowed);
    }
    add_caches(binds, sandbox);
}

/* An image gets of this machine only what the user has named, and what a network needs. */
static void add_beside_image(GArray *binds, const Allowlist *allowlist, gboolean online)
{
    static const char *const for_network[] = { "/etc/resolv.conf", "/etc/hosts" };

    add_bind(binds, "--ro-bind-try", "/sys/devices/system", "/sys/devices/system");
    for (guint i = 0; i < allowlist->paths->len; i++) {
        const AllowedPath *allowed = allowlist->paths->pdata[i];
        if (allowed->kind == ALLOWED_SOCKET ||
            (allowed->kind == ALLOWED_FOLDER && !allowlist_is_added(allowlist, allowed->path)))
            add_read_only(binds, allowlist, allowed);
    }
    for (char **folder = allowlist->added; *folder; folder++)
        if (!path_below(*folder, allowlist->project->root))
            add_read_only(binds, allowlist, &(AllowedPath){ .path = *folder, .real = *folder });
    for (const char *const *name = certificate_variables; *name; name++) {
        g_autofree char *real = environment_certificates(allowlist, *name);
        g_autofree char *target = g_build_filename(IMAGE_CERTIFICATES, *name, NULL);
        if (real)
            add_read_only(binds, allowlist, &(AllowedPath){ .path = target, .real = real });
    }
    for (gsize i = 0; online && i < G_N_ELEMENTS(for_network); i++)
        add_bind(binds, "--ro-bind-try", for_network[i], for_network[i]);
}

static void add_layer(GArray *binds, const MountedLayer *layer, const char *target)
{
    add_bind(binds, "--bind", layer->place, target);
    g_array_index(binds, Bind, binds->len - 1).is_view = TRUE;
}

static void add_view(GArray *binds, const LocalSandbox *sandbox, const MountedView *view)
{
    if (view->outbox)
        add_bind(binds, "--bind", view->outbox, BOX_OUTBOX);
    for (guint i = 0; i < view->layers->len; i++) {
        const MountedLayer *layer = view->layers->pdata[i];
        if (!layer->inner)
            add_layer(binds, layer, layer->target);
        if (!layer->work)
            add_masks(binds, sandbox->allowlist, layer->target, layer->place, layer->target);
    }
    if (sandbox->project->alias)
        add_layer(binds, mounted_view_root(view), sandbox->project->alias);
}

static GArray *list_binds(const LocalSandbox *sandbox, const MountedView *view, gboolean online,
                          gboolean in_image)
{
    GArray *binds = g_array_new(FALSE, FALSE, sizeof(Bind));
    g_autofree char *runner = paths_libexec("belay-runner");
    g_autofree char *preload = paths_libexec("belay-rename.so");

    g_array_set_clear_func(binds, bind_clear);
    add_scratch(binds, sandbox, view->fresh, "tmp", "/tmp");
    add_scratch(binds, sandbox, view->fresh, "var-tmp", "/var/tmp");
    add_scratch(binds, sandbox, view->fresh, "shm", "/dev/shm");
    for (gsize i = 0; geteuid() == 0 && i < G_N_ELEMENTS(kernel_settings); i++)
        add_bind(binds, "--ro-bind-try", kernel_settings[i], kernel_settings[i]);
    add_bind(binds, "--ro-bind", runner, BOX_RUNNER);
    add_bind(binds, "--ro-bind", preload, BOX_PRELOAD);
    if (in_image)
        add_beside_image(binds, sandbox->allowlist, online);
    else
        add_this_machine(binds, sandbox, view->fresh, online);
    add_view(binds, sandbox, view);
    g_array_sort(binds, by_depth);
    for (guint i = 0; !in_image && i < sandbox->allowlist->aliases->len; i++)
        add_alias(binds, sandbox->allowlist->aliases->pdata[i]);
    return binds;
}

/* Commands and belay change what is in a scratch folder or a layer, so only its inode counts. */
static void stamp_file(GString *stamp, const Bind *bind, const char *path)
{
    struct stat status;

    g_string_append_printf(stamp, " %zu:%s", strlen(path), path);
    if (stat(path, &status) != 0)
        return;
    g_string_append_printf(stamp, " %ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (!bind->scratch && !bind->is_view)
        g_string_append_printf(stamp, " %jd.%ld", (intmax_t)status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec);
}

/* The target counts too. It is the user's own toolchain behind an overlay; or a hidden file, whose
 * cover the kernel takes away when the user saves another in its place. */
char *bubblewrap_stamp(const LocalSandbox *sandbox, const MountedView *view)
{
    g_autoptr(GArray) binds = list_binds(sandbox, view, FALSE, FALSE);
    const Bind *first = (const Bind *)(gpointer)binds->data, *end = first + binds->len;
    g_autoptr(GString) stamp = g_string_new(NULL);

    for (const Bind *bind = first; bind < end; bind++) {
        for (const Bind *outer = first; outer < bind; outer++)
            if (outer->is_view && path_below(bind->target, outer->target))
                return NULL;
        g_string_append(stamp, bind->option);
        if (bind->source)
            stamp_file(stamp, bind, bind->source);
        stamp_file(stamp, bind, bind->target);
    }
    return g_string_free(g_steal_pointer(&stamp), FALSE);
}

/* A write leaves a cover in place, so the ctime serves only where files have no time of birth. A
 * folder's never does, as it moves with all that comes and goes in it. */
static void name_file(GString *names, const char *path)
{
    struct stat status = { 0 };

    lstat(path, &status);
    gint64 birth_ns = birth_time_ns(AT_FDCWD, path);
    g_string_append_printf(names, "%ju %" G_GINT64_FORMAT " ", (uintmax_t)status.st_ino, birth_ns);
    if (!birth_ns && !S_ISDIR(status.st_mode))
        g_string_append_printf(names, "%jd.%ld ", (intmax_t)status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec);
}

/* Whether a box binds a folder of the host's that holds `hidden`. An overlay over a toolchain or a
 * cache has a whiteout for it, which holds whatever comes there. */
static gboolean is_in_bound_folder(const LocalSandbox *sandbox, const char *hidden)
{
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (path_below(hidden, allowed->real) &&
            !(allowed->kind == ALLOWED_TOOLCHAIN &&
              g_hash_table_contains(sandbox->toolchain_mounts[FALSE], allowed->real)))
            return TRUE;
    }
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        if (cache->real && path_below(hidden, cache->real) && !tool_cache_mount(sandbox, cache))
            return TRUE;
    }
    return allowlist_is_added(sandbox->allowlist, hidden);
}

char *bubblewrap_covered(const LocalSandbox *sandbox)
{
    GString *names = g_string_new(NULL);

    for (guint i = 0; i < sandbox->allowlist->hidden->len; i++) {
        const char *hidden = sandbox->allowlist->hidden->pdata[i];
        if (is_in_bound_folder(sandbox, hidden))
            name_file(names, hidden);
        for (guint j = 0; j < sandbox->view->layers->len; j++) {
            const MountedLayer *layer = sandbox->view->layers->pdata[j];
            const char *rest = path_below(hidden, layer->target);
            g_autofree char *shown =
                rest ? g_strconcat(layer->work ? layer->target : layer->place, rest, NULL) : NULL;
            if (shown)
                name_file(names, shown);
        }
    }
    return g_string_free(names, FALSE);
}

static void add_arguments(GPtrArray *arguments, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(arguments, g_strdup(*more));
}

static void add_bind_arguments(GPtrArray *arguments, const GArray *binds)
{
    const Bind *first = (const Bind *)(gpointer)binds->data, *end = first + binds->len;

    for (const Bind *bind = first; bind < end; bind++) {
        /* bubblewrap makes mount points with the user's rights, through any link left for it. */
        for (const Bind *outer = first; outer < bind; outer++)
            if (outer->scratch && path_below(bind->target, outer->target))
                home_remove_links(outer->source, path_below(bind->target, outer->target));
        add_arguments(arguments, bind->source ? STRINGS(bind->option, bind->source, bind->target)
                                              : STRINGS(bind->option, bind->target));
    }
    for (const Bind *bind = first; bind < end; bind++)
        if (!bind->source)
            add_arguments(arguments, STRINGS("--remount-ro", bind->target));
    add_arguments(arguments, STRINGS("--remount-ro", "/dev"));
}

/* Package managers insist on user id 0, which has no more rights here than any other. */
static void add_root_arguments(GPtrArray *arguments, const LocalSandbox *sandbox, gboolean fresh,
                               const GArray *binds)
{
    g_autofree char *slot = box_root_slot(sandbox, fresh);

    box_root_clear_way(sandbox, fresh, "/proc");
    for (guint i = 0; i < binds->len; i++)
        box_root_clear_way(sandbox, fresh, g_array_index(binds, Bind, i).target);
    add_arguments(arguments,
                  STRINGS("--unshare-user", "--uid", "0", "--gid", "0", "--bind", slot, "/"));
}

static gboolean bridge_services(const LocalSandbox *sandbox, Runner *box, GError **error)
{
    for (guint i = 0; i < sandbox->allowlist->ports->len; i++) {
        int port = g_array_index(sandbox->allowlist->ports, int, i);
        if (!runner_bridge(box, sandbox->mounter, port, box->relays))
            return error_set_errno(error, BELAY_ERROR_SANDBOX,
                                   "Cannot bring port %d of [sandbox] ports into the sandbox",
                                   port);
    }
    return TRUE;
}

Runner *bubblewrap_start(const LocalSandbox *sandbox, const MountedView *view, BoxFlags flags,
                         GError **error)
{
    gboolean online = flags & BOX_ONLINE, in_image = sandbox->root && !(flags & BOX_NO_IMAGE);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *program = local_sandbox_find_program(sandbox, "bwrap");
    WireMessage request = wire_message(WIRE_RUN, 0);
    gboolean own_network = !online && sandbox->network < 0;

    if (!program) {
        error_set(error, BELAY_ERROR_NOT_FOUND, "bubblewrap is not installed.");
        return NULL;
    }
    g_autoptr(GArray) binds = list_binds(sandbox, view, online, in_image);
    add_arguments(arguments, STRINGS(program, own_network ? "--unshare-net" : NULL));
    if (in_image)
        add_root_arguments(arguments, sandbox, view->fresh, binds);
    add_arguments(arguments, confinement);
    add_bind_arguments(arguments, binds);
    if (!in_image)
        add_arguments(arguments, STRINGS("--remount-ro", "/"));
    add_arguments(arguments, STRINGS("--", BOX_RUNNER));
    request.fds[FD_NETWORK] = online ? -1 : sandbox->network;
    if (flags & BOX_AHEAD)
        return runner_spawn_ahead(sandbox->mounter, request, arguments, error);

    g_autoptr(Runner) box = runner_spawn_through(sandbox->mounter, request, arguments, error);
    if (!box || (own_network && !bridge_services(sandbox, box, error)))
        return NULL;
    return g_steal_pointer(&box);
}
