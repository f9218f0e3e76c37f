/* The overlays that the mounter mounts. */
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/local-private.h"

static void layer_free(gpointer data)
{
    MountedLayer *layer = data;

    g_free(layer->target);
    g_free(layer->upper);
    g_free(layer->work);
    g_free(layer->below);
    g_free(layer->lowest);
    g_free(layer->place);
    g_free(layer);
}

static void place_layer(const LocalSandbox *sandbox, const MountedView *view, MountedLayer *layer,
                        const char *name)
{
    for (guint i = 0; layer->work && i < view->layers->len && !layer->inner; i++) {
        const MountedLayer *outer = view->layers->pdata[i];
        const char *rest = path_below(layer->target, outer->target);
        layer->inner = rest != NULL;
        if (rest)
            layer->place = g_strconcat(outer->place, rest, NULL);
    }
    if (!layer->work)
        layer->place = g_strdup(layer->upper);
    else if (!layer->inner)
        layer->place = g_strdup_printf("%s/slots/%s-%u", sandbox->folder, name, view->layers->len);
}

MountedView *mounted_view_new(const LocalSandbox *sandbox, const SandboxView *source,
                              const char *name)
{
    MountedView *view = g_new0(MountedView, 1);

    view->fresh = source->fresh;
    view->outbox = g_strdup(source->outbox);
    view->layers = g_ptr_array_new_with_free_func(layer_free);
    for (const SandboxLayer *given = source->layers; given < source->layers + source->count;
         given++) {
        MountedLayer *layer = g_new(MountedLayer, 1);
        *layer = (MountedLayer){ .target = g_strdup(given->target),
                                 .upper = g_strdup(given->upper),
                                 .work = g_strdup(given->work),
                                 .below = g_strdup(given->below),
                                 .lowest = g_strdup(given->lowest),
                                 .spare_parents = given->spare_parents };
        place_layer(sandbox, view, layer, name);
        g_ptr_array_add(view->layers, layer);
    }
    return view;
}

void mounted_view_free(MountedView *view)
{
    g_ptr_array_unref(view->layers);
    g_clear_pointer(&view->box, runner_free);
    g_free(view->outbox);
    g_free(view);
}

const MountedLayer *mounted_view_root(const MountedView *view)
{
    return view->layers->pdata[0];
}

gboolean overlays_make_mount_points(const MountedView *view, GError **error)
{
    for (guint i = 0; i < view->layers->len; i++) {
        const MountedLayer *layer = view->layers->pdata[i];
        if (!layer->inner && !paths_make_folder(layer->place, error))
            return FALSE;
    }
    return TRUE;
}

gboolean overlays_mount_layer(const LocalSandbox *sandbox, const MountedLayer *layer,
                              GError **error)
{
    /* A volatile mount leaves this mark, and the kernel refuses the next mount until it is gone.
     * It warns that a power cut may have lost writes. That is harmless here, since the workspace's
     * store keeps the changes, and the layer is written from it.
     */
    g_autofree char *mark = g_build_filename(layer->work, "work", NULL);
    const char *folders[] = { layer->place,  layer->upper, layer->work, layer->below,
                              layer->lowest, NULL,         NULL };

    folders[g_strv_length((char **)folders)] = layer->target;
    if (sandbox->isolation_problem)
        return error_set(error, BELAY_ERROR_SANDBOX, "%s", sandbox->isolation_problem);
    if (!paths_make_folder(layer->upper, error) || !paths_make_folder(layer->work, error) ||
        (layer->below && !paths_make_folder(layer->below, error)) ||
        !trash_take(sandbox->trash, mark, error))
        return FALSE;
    return runner_call(sandbox->mounter, wire_message(WIRE_OVERLAY, 0), folders) == 0 ||
           error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot mount an overlay over %s",
                           layer->target);
}

/* The kernel refuses a lower folder inside another, as `below` is when the state folder lies in the
 * project. So the project is then given as an overlay of its own, to which nothing is written. */
static gboolean mount_view_layer(const LocalSandbox *sandbox, const MountedLayer *layer,
                                 GError **error)
{
    if (!layer->below || !path_below(layer->below, layer->target))
        return overlays_mount_layer(sandbox, layer, error);
    g_autofree char *upper = local_sandbox_path(sandbox, "base/upper");
    g_autofree char *work = local_sandbox_path(sandbox, "base/work");
    g_autofree char *place = local_sandbox_path(sandbox, "slots/base");
    MountedLayer base = { .target = layer->target, .upper = upper, .work = work, .place = place };
    MountedLayer top = *layer;

    top.target = place;
    if (!paths_make_folder(place, error) || !overlays_mount_layer(sandbox, &base, error))
        return FALSE;
    gboolean mounted = overlays_mount_layer(sandbox, &top, error);
    runner_call(sandbox->mounter, wire_message(WIRE_UNMOUNT, 0), STRINGS(place));
    return mounted;
}

/* The project may be HOME, with belay's state and the user's keys in it. */
static gboolean hide_in_layer(const LocalSandbox *sandbox, const MountedLayer *layer,
                              GError **error)
{
    const GPtrArray *hidden = sandbox->allowlist->hidden;

    for (guint i = 0; i < hidden->len; i++) {
        const char *rest = path_below(hidden->pdata[i], layer->target);
        g_autofree char *path = rest && *rest ? g_strconcat(layer->place, rest, NULL) : NULL;
        if (path && runner_call(sandbox->mounter, wire_message(WIRE_HIDE, 0), STRINGS(path)) < 0)
            return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot hide %s from commands",
                                   (char *)hidden->pdata[i]);
    }
    return TRUE;
}

gboolean overlays_mount(const LocalSandbox *sandbox, MountedView *view, GError **error)
{
    if (view->mounted || !mounted_view_root(view)->work)
        return TRUE;
    view->mounted = TRUE;
    for (guint i = 0; i < view->layers->len; i++) {
        const MountedLayer *layer = view->layers->pdata[i];
        if (!mount_view_layer(sandbox, layer, error) || !hide_in_layer(sandbox, layer, error)) {
            runner_await(overlays_unmount(sandbox, view));
            return FALSE;
        }
    }
    return TRUE;
}

int overlays_unmount(const LocalSandbox *sandbox, MountedView *view)
{
    g_autoptr(GPtrArray) slots = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    if (!view->mounted)
        return -1;
    view->mounted = FALSE;
    for (guint i = 0; i < view->layers->len; i++) {
        const MountedLayer *layer = view->layers->pdata[i];
        if (!layer->inner)
            g_ptr_array_add(slots, layer->place);
    }
    return runner_send(sandbox->mounter, wire_message(WIRE_UNMOUNT, 0),
                       (const char *const *)slots->pdata);
}
