/* Makes and frees this machine's sandbox, and starts the runners that it needs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-parts.h"
#include "core/sandbox/local-private.h"

#define LOCK_TRIES 2000
#define LOCK_PAUSE_US 5000

char *local_sandbox_path(const LocalSandbox *sandbox, const char *name)
{
    return g_build_filename(sandbox->folder, name, NULL);
}

char *local_sandbox_find_program(const LocalSandbox *sandbox, const char *name)
{
    const char *all = g_environ_getenv(sandbox->allowlist->offline_environment, "PATH");
    g_auto(GStrv) folders = g_strsplit(all, ":", -1);

    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        g_autofree char *real = g_path_is_absolute(path) ? realpath(path, NULL) : NULL;
        if (real && !path_below(real, sandbox->project->root) && access(real, X_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void read_limits(gint64 *limits, const Settings *settings)
{
    gint64 memory_mib = (gint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20;

    limits[LIMIT_OUTPUT] =
        settings_count(settings, "sandbox", "max_output_mib", DEFAULT_MAX_OUTPUT_MIB);
    limits[LIMIT_PROCESSES] = settings_count(settings, "sandbox", "max_processes", 1024);
    limits[LIMIT_MEMORY] = settings_count(settings, "sandbox", "max_memory_mib", memory_mib / 2);
    limits[LIMIT_DISK] = settings_count(settings, "sandbox", "max_disk_mib", DEFAULT_MAX_DISK_MIB);
    limits[LIMIT_RESERVE] = settings_count(settings, "sandbox", "min_free_disk_mib", 512);
}

/* Runners share the lock, so it is free only once a killed belay's commands have ended too. */
static gboolean take_lock(LocalSandbox *sandbox, GError **error)
{
    g_autofree char *path = local_sandbox_path(sandbox, "lock");

    sandbox->lock = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (sandbox->lock < 0)
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make %s", path);
    for (int tries = 0; flock(sandbox->lock, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK)
            return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot lock %s", path);
        if (tries == LOCK_TRIES)
            return error_set(error, BELAY_ERROR_BUSY,
                             "Commands of an earlier belay still hold %s. Try again when they "
                             "have ended.",
                             path);
        g_usleep(LOCK_PAUSE_US);
    }
    return TRUE;
}

static GHashTable *new_mounts(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

LocalSandbox *local_sandbox_new(const Project *project, const Settings *settings,
                                const SandboxProbe *probe, const char *folder, GError **error)
{
    g_autoptr(LocalSandbox) sandbox = g_new(LocalSandbox, 1);

    *sandbox = (LocalSandbox){ .project = project,
                               .probe = sandbox_probe_copy(probe),
                               .folder = g_strdup(folder),
                               .toolchain_mounts = { new_mounts(), new_mounts() },
                               .fresh = { .name = "fresh" },
                               .spare = { .folders = { .name = "fresh2" },
                                          .toolchain_mounts = new_mounts() },
                               .cache_mounts = new_mounts(),
                               .lock = -1,
                               .network = -1,
                               .view_fd = -1,
                               .unmounting = -1 };
    sandbox->jobs = jobs_new(&local_sandbox_job_ops, sandbox);
    sandbox->tmp_folder = scratch_folder(sandbox, FALSE, "tmp");
    sandbox->trash = trash_new(folder);
    read_limits(sandbox->limits, settings);
    if (!paths_make_folder(folder, error) || !take_lock(sandbox, error))
        return NULL;
    sandbox->allowlist = allowlist_new(project, settings, error);
    if (!sandbox->allowlist)
        return NULL;
    home_allow_certificates(sandbox->allowlist);
    sandbox->caches = caches_find(sandbox->allowlist);
    return g_steal_pointer(&sandbox);
}

static void stop_mounter(LocalSandbox *sandbox)
{
    local_sandbox_release(sandbox);
    spare_box_stop(sandbox);
    fd_clear(&sandbox->network);
    g_clear_pointer(&sandbox->box, runner_free);
    g_clear_pointer(&sandbox->covered, g_free);
    box_root_unmount(sandbox, FALSE);
    g_clear_pointer(&sandbox->mounter, runner_free);
    g_clear_pointer(&sandbox->isolation_problem, g_free);
    g_hash_table_remove_all(sandbox->toolchain_mounts[FALSE]);
    g_hash_table_remove_all(sandbox->toolchain_mounts[TRUE]);
    g_hash_table_remove_all(sandbox->cache_mounts);
}

void local_sandbox_trim(LocalSandbox *sandbox)
{
    stop_mounter(sandbox);
    tool_layers_trim(sandbox);
}

void local_sandbox_free(LocalSandbox *sandbox)
{
    stop_mounter(sandbox);
    jobs_free(sandbox->jobs);
    g_clear_pointer(&sandbox->root, box_root_free);
    g_clear_pointer(&sandbox->image, local_image_free);
    if (sandbox->host)
        scratch_remove_short_names(sandbox);
    g_clear_pointer(&sandbox->host, runner_free);
    g_clear_pointer(&sandbox->caches, g_ptr_array_unref);
    g_clear_pointer(&sandbox->settings_files, g_hash_table_unref);
    g_clear_pointer(&sandbox->allowlist, allowlist_free);
    g_hash_table_unref(sandbox->toolchain_mounts[FALSE]);
    g_hash_table_unref(sandbox->toolchain_mounts[TRUE]);
    g_hash_table_unref(sandbox->spare.toolchain_mounts);
    g_hash_table_unref(sandbox->cache_mounts);
    g_clear_pointer(&sandbox->view, mounted_view_free);
    sandbox_probe_free(sandbox->probe);
    if (sandbox->fresh.is_bare)
        scratch_clear_fresh(sandbox);
    trash_free(sandbox->trash);
    fd_clear(&sandbox->lock);
    g_free(sandbox->tmp_folder);
    g_free(sandbox->folder);
    g_free(sandbox);
}

static gboolean start_mounter(LocalSandbox *sandbox, GError **error)
{
    g_autofree char *slots = local_sandbox_path(sandbox, "slots");

    if (!paths_make_folder(slots, error))
        return FALSE;
    sandbox->mounter = runner_spawn(sandbox->lock, error);
    if (!sandbox->mounter)
        return FALSE;
    if (runner_call(sandbox->mounter, wire_message(WIRE_ISOLATE, 0), STRINGS(slots)) == 0)
        return TRUE;
    sandbox->isolation_problem =
        g_strdup_printf("belay may not mount in a user namespace: %s.", g_strerror(errno));
    /* It may have entered a namespace without mapping its ids. A new one can still start
     * bubblewrap. */
    runner_free(sandbox->mounter);
    sandbox->mounter = runner_spawn(sandbox->lock, error);
    return sandbox->mounter != NULL;
}

/* An image takes the place of the user's toolchains. */
static gboolean mount_programs(LocalSandbox *sandbox, gboolean fresh, GError **error)
{
    if (!sandbox->image)
        tool_layers_mount(sandbox, fresh);
    tool_layers_link(sandbox, fresh);
    return box_root_mount(sandbox, fresh, error);
}

/* The box must bind the mount points while they are empty. A mount that is there when it starts
 * would stay in it for good. */
static gboolean start_box(LocalSandbox *sandbox, GError **error)
{
    if (sandbox->box && runner_is_alive(sandbox->box) && runner_is_alive(sandbox->mounter))
        return TRUE;
    stop_mounter(sandbox);
    if (!scratch_prepare(sandbox, FALSE, error) ||
        !overlays_make_mount_points(sandbox->view, error) || !start_mounter(sandbox, error))
        return FALSE;
    if (!mount_programs(sandbox, FALSE, error))
        return FALSE;
    sandbox->covered = bubblewrap_covered(sandbox);
    sandbox->box = bubblewrap_start(sandbox, sandbox->view, 0, error);
    if (sandbox->box && !sandbox->isolation_problem)
        sandbox->network =
            runner_call(sandbox->box, wire_message(WIRE_OPEN, 0), STRINGS("/proc/self/ns/net"));
    return sandbox->box != NULL;
}

/* A box covers what is there at its start, and the kernel lifts the cover of a file that goes. */
gboolean local_sandbox_box_is_outdated(const LocalSandbox *sandbox)
{
    g_autofree char *covered = sandbox->box ? bubblewrap_covered(sandbox) : NULL;

    return covered && !g_str_equal(covered, sandbox->covered);
}

void local_sandbox_end_outdated_box(LocalSandbox *sandbox)
{
    if (local_sandbox_box_is_outdated(sandbox))
        stop_mounter(sandbox);
}

static gboolean start_host(LocalSandbox *sandbox, GError **error)
{
    if (sandbox->host && runner_is_alive(sandbox->host))
        return TRUE;
    g_clear_pointer(&sandbox->host, runner_free);
    if (sandbox->probe->confinement != CONFINE_BUBBLEWRAP) {
        if (!scratch_prepare(sandbox, FALSE, error))
            return FALSE;
        tool_layers_link(sandbox, FALSE);
    }
    sandbox->host = runner_spawn(sandbox->lock, error);
    return sandbox->host != NULL;
}

static void finish_unmount(LocalSandbox *sandbox)
{
    runner_await(sandbox->unmounting);
    sandbox->unmounting = -1;
}

gboolean local_sandbox_start(LocalSandbox *sandbox, Access access, GError **error)
{
    if (access == ACCESS_HOST || sandbox->probe->confinement != CONFINE_BUBBLEWRAP)
        return start_host(sandbox, error);
    finish_unmount(sandbox);
    return start_box(sandbox, error);
}

gboolean local_sandbox_begin_fresh(LocalSandbox *sandbox, GError **error)
{
    return scratch_prepare(sandbox, TRUE, error) && mount_programs(sandbox, TRUE, error);
}

void local_sandbox_end_fresh(LocalSandbox *sandbox)
{
    tool_layers_unmount_fresh(sandbox);
    box_root_unmount(sandbox, TRUE);
    scratch_clear_fresh(sandbox);
}

void local_sandbox_begin_unmount(LocalSandbox *sandbox)
{
    fd_clear(&sandbox->view_fd);
    if (sandbox->view && sandbox->view->mounted)
        sandbox->unmounting = overlays_unmount(sandbox, sandbox->view);
}

void local_sandbox_release(LocalSandbox *sandbox)
{
    jobs_suspend(sandbox->jobs);
    local_sandbox_begin_unmount(sandbox);
    finish_unmount(sandbox);
}

/* The box has the old view's mount points bound, so it must start again. */
void local_sandbox_set_view(LocalSandbox *sandbox, const SandboxView *view)
{
    stop_mounter(sandbox);
    g_clear_pointer(&sandbox->view, mounted_view_free);
    sandbox->view = mounted_view_new(sandbox, view, "view");
}

void local_sandbox_set_root_take(LocalSandbox *sandbox, BoxRoot *root)
{
    stop_mounter(sandbox);
    g_clear_pointer(&sandbox->root, box_root_free);
    sandbox->root = root;
}
