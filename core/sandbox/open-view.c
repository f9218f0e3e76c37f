/* Opens a view for belay's own reading and writing. */
#include <fcntl.h>

#include "core/base/error.h"
#include "core/sandbox/local-private.h"

int local_sandbox_open_view(LocalSandbox *sandbox, MountedView *view, GError **error)
{
    const MountedLayer *root = mounted_view_root(view);

    if (root->work &&
        !(local_sandbox_start(sandbox, ACCESS_VIEW, error) &&
          overlays_make_mount_points(view, error) && overlays_mount(sandbox, view, error)))
        return -1;
    int fd = root->work
                 ? runner_call(sandbox->mounter, wire_message(WIRE_OPEN, 0), STRINGS(root->place))
                 : open(root->place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot open the view of %s", root->target);
    return fd;
}

gboolean local_sandbox_use_view(gpointer place, const SandboxView *view,
                                gboolean (*use)(int root, gpointer data, GError **error),
                                gpointer data, GError **error)
{
    LocalSandbox *sandbox = place;
    g_autoptr(MountedView) own = view ? mounted_view_new(sandbox, view, "check") : NULL;
    int root = local_sandbox_open_view(sandbox, own ? own : sandbox->view, error);
    gboolean done = root >= 0 && use(root, data, error);

    fd_clear(&root);
    if (own)
        runner_await(overlays_unmount(sandbox, own));
    return done;
}
