#include "core/sandbox/local.h"

#include "core/sandbox/local-private.h"
#include "core/sandbox/probe.h"

static gboolean serves(const Place *place)
{
    return place->kind == PLACE_HERE;
}

static gpointer open_place(const SandboxSpec *spec, AllowedHosts *hosts, const char *folder,
                           GError **error)
{
    g_autoptr(SandboxProbe) probe = sandbox_probe(spec->project, spec->settings);
    LocalSandbox *sandbox = local_sandbox_new(spec->project, spec->settings, probe, folder, error);

    if (sandbox)
        sandbox->hosts = hosts;
    return sandbox;
}

static gboolean serves_image(const Place *place)
{
    return place->kind == PLACE_IMAGE;
}

static gpointer open_image(const SandboxSpec *spec, AllowedHosts *hosts, const char *folder,
                           GError **error)
{
    LocalSandbox *sandbox = open_place(spec, hosts, folder, error);

    if (!sandbox)
        return NULL;
    sandbox->image = local_image_new(spec);
    g_ptr_array_set_size(sandbox->caches, 0); /* Those are for this machine's toolchains. */
    return sandbox;
}

static void close_place(gpointer place)
{
    local_sandbox_free(place);
}

static const SandboxProbe *confinement(gconstpointer place)
{
    return ((const LocalSandbox *)place)->probe;
}

static const char *tmp_folder(gconstpointer place)
{
    return ((const LocalSandbox *)place)->tmp_folder;
}

static gboolean is_added(gconstpointer place, const char *path)
{
    return allowlist_is_added(((const LocalSandbox *)place)->allowlist, path);
}

static gboolean hides(gconstpointer place, const char *path)
{
    return allowlist_hides(((const LocalSandbox *)place)->allowlist, path);
}

static void set_view(gpointer place, const SandboxView *view)
{
    local_sandbox_set_view(place, view);
}

static void prepare(gpointer place)
{
    LocalSandbox *sandbox = place;

    if (!jobs_hold_view(sandbox->jobs))
        local_sandbox_begin_unmount(sandbox);
    if (!sandbox->box)
        local_sandbox_start(sandbox, ACCESS_VIEW, NULL); /* Its first use reports a failure. */
}

static gboolean is_outdated(gconstpointer place)
{
    return local_sandbox_box_is_outdated(place);
}

static void release(gpointer place)
{
    local_sandbox_release(place);
}

static void trim(gpointer place)
{
    local_sandbox_trim(place);
}

static int view_fd(gpointer place, GError **error)
{
    LocalSandbox *sandbox = place;

    if (sandbox->view_fd < 0)
        sandbox->view_fd = local_sandbox_open_view(sandbox, sandbox->view, error);
    return sandbox->view_fd;
}

static CommandResult *run_in(LocalSandbox *sandbox, MountedView *view, const Command *command,
                             Cancel *cancel, GError **error)
{
    g_autoptr(Process) process = local_sandbox_launch(sandbox, view, command, 0, -1, error);

    return process ? process_wait(process, command, cancel, error) : NULL;
}

static CommandResult *run_fresh(LocalSandbox *sandbox, const SandboxView *view,
                                const Command *command, Cancel *cancel, GError **error)
{
    if (!local_sandbox_start(sandbox, ACCESS_VIEW, error))
        return NULL;
    g_autoptr(MountedView) own = spare_box_take(sandbox, view, command);
    gboolean ready = own || (local_sandbox_begin_fresh(sandbox, error) &&
                             (!view->sealed || seal_begin(sandbox, error)));
    own = own ? own : mounted_view_new(sandbox, view, sandbox->fresh.name);
    Process *process = ready ? local_sandbox_launch(sandbox, own, command, 0, -1, error) : NULL;
    CommandResult *result = NULL;

    if (process) {
        spare_box_start(sandbox, view, command);
        result = process_wait(process, command, cancel, error);
    }
    /* The box's end and the unmount each wait for the kernel, and can do so together. */
    int unmounting = overlays_unmount(sandbox, own);
    g_clear_pointer(&process, process_free);
    runner_await(unmounting);
    seal_end(sandbox);
    local_sandbox_end_fresh(sandbox);
    return result;
}

static CommandResult *run(gpointer place, const SandboxView *view, const Command *command,
                          Cancel *cancel, GError **error)
{
    LocalSandbox *sandbox = place;

    if (local_sandbox_needs_image(sandbox, command) && !local_image_start(place, cancel, error))
        return NULL;
    if (!view)
        return run_in(sandbox, sandbox->view, command, cancel, error);
    local_image_before_check(sandbox);
    if (view->fresh && command->access != ACCESS_HOST)
        return run_fresh(sandbox, view, command, cancel, error);
    g_autoptr(MountedView) own = mounted_view_new(sandbox, view, "check");
    CommandResult *result = run_in(sandbox, own, command, cancel, error);
    runner_await(overlays_unmount(sandbox, own));
    return result;
}

static const char *outbox(gconstpointer place, const char *folder)
{
    return confinement(place)->confinement == CONFINE_BUBBLEWRAP ? BOX_OUTBOX : folder;
}

static GPtrArray *leftovers(gpointer place, guint max)
{
    return scratch_leftovers(place, max);
}

static gboolean shell(gpointer place, int terminal, const char *term, Cancel *cancel,
                      GError **error)
{
    return local_image_start(place, cancel, error) &&
           local_sandbox_shell(place, terminal, term, cancel, error);
}

static Jobs *jobs(gpointer place)
{
    return ((LocalSandbox *)place)->jobs;
}

#define SHARED_OPS                                                                                 \
    .close = close_place, .confinement = confinement, .tmp_folder = tmp_folder,                    \
    .is_added = is_added, .hides = hides, .set_view = set_view, .prepare = prepare,                \
    .is_outdated = is_outdated, .release = release, .trim = trim, .view_fd = view_fd, .run = run,  \
    .outbox = outbox, .leftovers = leftovers, .shell = shell, .jobs = jobs

const SandboxOps local_sandbox_ops = { .serves = serves, .open = open_place, SHARED_OPS };

const SandboxOps image_sandbox_ops = {
    .serves = serves_image,
    .open = open_image,
    .start = local_image_start,
    .title = local_image_title,
    .label = local_image_label,
    .briefing = local_image_briefing,
    .setup = local_image_setup,
    .finish_setup = local_image_finish_setup,
    .bequeath = local_image_bequeath,
    .examine = local_image_examine,
    SHARED_OPS,
};
