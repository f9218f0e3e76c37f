/* Keeps pins that the agent has not touched out of a step's way, so that a step costs the same
 * however far the two branches differ.
 *
 * An overlay gets a layer beneath the agent's, which holds the `real` side of each pinned entry. A
 * copy takes such files as its own starting point. Either way no scan meets them. */
#include <sys/xattr.h>

#include "core/base/paths.h"
#include "core/workspace/branch-private.h"

#define FOLDER "pins"

static gboolean is_in_pin_layer(const LedgerEntry *entry)
{
    return entry_is_pinned(entry) && !classify_is_git(entry->path);
}

gboolean pin_layer_shows(const LedgerEntry *entry)
{
    return is_in_pin_layer(entry) && version_equal(&entry->shown, &entry->real) &&
           version_equal(&entry->work, &entry->real);
}

gboolean pin_layer_open(Workspace *ws, GError **error)
{
    ViewLayer *view = ws->layers[0];
    g_autofree char *home = NULL;

    if (view->ops != &overlay_ops || ws->branch->away == (view->beneath != NULL))
        return TRUE;
    home = g_build_filename(view->home_path, FOLDER, NULL);
    g_clear_pointer(&view->beneath, layer_free);
    if (ws->branch->away &&
        !(view->beneath = layer_open(&overlay_ops, view->real_path, home, error)))
        return FALSE;
    ws_describe_view(ws);
    return TRUE;
}

/* The kernel lists a whiteout as a file in a folder that it takes for unmerged, as this one would
 * be if the user removed theirs. The attribute says that it may hold some. */
static void mark_as_merged(const ViewLayer *pins, const char *path)
{
    g_auto(Fd) parent = tree_parent(pins->own, path);

    fsetxattr(parent, "user.overlay.origin", "", 0, 0);
}

static gboolean write_pin(Workspace *ws, const LedgerEntry *entry, gboolean removals)
{
    ViewLayer *pins = ws->layers[0]->beneath;
    LedgerEntry pin = { .path = entry->path, .shown = entry->real, .due = DUE_WRITE };

    if (entry->due == DUE_NOTHING || !is_in_pin_layer(entry) || removals != !pin.shown.mode)
        return TRUE;
    if (!sync_write(ws, pins, entry->path, &pin))
        return FALSE;
    if (removals)
        mark_as_merged(pins, entry->path);
    return TRUE;
}

gboolean pin_layer_write(Workspace *ws, const GPtrArray *entries, GError **error)
{
    ViewLayer *view = ws->layers[0];

    if (!pin_layer_open(ws, error))
        return FALSE;
    if (view->ops == &overlay_ops && !view->beneath)
        paths_remove_at(view->home, FOLDER);
    /* Removals go from the leaves up, and then the rest from the root down. */
    for (guint n = 0, count = entries->len; ws->branch->away && n < 2 * count; n++) {
        const LedgerEntry *entry = entries->pdata[n < count ? count - 1 - n : n - count];
        if (view->beneath && !write_pin(ws, entry, n < count))
            return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s in the view",
                                   entry->path);
        if (!view->beneath && n < count && entry->due && is_in_pin_layer(entry))
            copy_mark_changed(view, entry->path);
    }
    return TRUE;
}

gboolean pin_layer_uncover(Workspace *ws, const char *path)
{
    ViewLayer *view = ws->layers[0];
    struct stat st;
    gboolean is_hidden =
        view->ops->locate(view, path, &st) < 0 && view->ops->locate(view->beneath, path, &st) >= 0;

    /* A drop would make the folders above it in the agent's layer, for each scan to look at. */
    return (!is_hidden && !tree_stat(view->own, path, &st)) || view->ops->drop(view, path, FALSE);
}
