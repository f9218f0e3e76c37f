/* Starting a box is most of what a check costs beyond its command. So while one check runs, the box
 * for the next is started, on a second set of fresh folders. It runs nothing until then, and serves
 * that one check only. Its view is mounted when it is taken, and arrives as the agent's does. */
#include "core/sandbox/local-private.h"

static void swap_folders(LocalSandbox *sandbox)
{
    SpareBox *spare = &sandbox->spare;
    SpareBox was = *spare;

    spare->folders = sandbox->fresh;
    spare->toolchain_mounts = sandbox->toolchain_mounts[TRUE];
    sandbox->fresh = was.folders;
    sandbox->toolchain_mounts[TRUE] = was.toolchain_mounts;
}

/* A seal and an image's root lie over folders that the agent goes on writing to, so they cannot be
 * mounted ahead. A network of its own needs bridges, which a box cannot be given before it runs. */
static gboolean is_plain_check(const LocalSandbox *sandbox, const SandboxView *view,
                               const Command *command)
{
    return view->fresh && !view->sealed && command->access == ACCESS_VIEW && !sandbox->image &&
           sandbox->network >= 0;
}

/* Call it while the spare's folders are swapped in. */
static void discard(LocalSandbox *sandbox)
{
    g_clear_pointer(&sandbox->spare.box, runner_free);
    g_clear_pointer(&sandbox->spare.stamp, g_free);
    local_sandbox_end_fresh(sandbox);
}

static gboolean start(LocalSandbox *sandbox, const SandboxView *source)
{
    g_autoptr(MountedView) view = mounted_view_new(sandbox, source, sandbox->fresh.name);
    SpareBox *spare = &sandbox->spare;

    if (!local_sandbox_begin_fresh(sandbox, NULL) || !overlays_make_mount_points(view, NULL))
        return FALSE;
    spare->stamp = bubblewrap_stamp(sandbox, view);
    spare->box = spare->stamp ? bubblewrap_start(sandbox, view, BOX_AHEAD, NULL) : NULL;
    return spare->box != NULL;
}

void spare_box_start(LocalSandbox *sandbox, const SandboxView *view, const Command *command)
{
    /* A session that checks only once pays for no second box. */
    if (!is_plain_check(sandbox, view, command) || sandbox->spare.checks++ == 0)
        return;
    swap_folders(sandbox);
    if (!start(sandbox, view))
        discard(sandbox);
    swap_folders(sandbox);
}

MountedView *spare_box_take(LocalSandbox *sandbox, const SandboxView *source,
                            const Command *command)
{
    SpareBox *spare = &sandbox->spare;

    if (!spare->box || !is_plain_check(sandbox, source, command))
        return NULL;
    swap_folders(sandbox);
    g_autoptr(MountedView) view = mounted_view_new(sandbox, source, sandbox->fresh.name);
    g_autofree char *stamp = runner_answers(spare->box) ? bubblewrap_stamp(sandbox, view) : NULL;
    if (g_strcmp0(stamp, spare->stamp) != 0) {
        discard(sandbox);
        return NULL;
    }
    g_clear_pointer(&spare->stamp, g_free);
    view->box = g_steal_pointer(&spare->box);
    return g_steal_pointer(&view);
}

void spare_box_stop(LocalSandbox *sandbox)
{
    swap_folders(sandbox);
    if (sandbox->spare.box)
        discard(sandbox);
    else if (sandbox->fresh.is_bare)
        scratch_clear_fresh(sandbox);
    swap_folders(sandbox);
}
