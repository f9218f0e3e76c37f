/* Checks run on layers of their own, over the view: a second overlay, or a copy of the copy. */
#include "core/workspace/private.h"

static KeepAmount keep_builds(ViewLayer *layer, const char *path, const struct stat *st,
                              gpointer data)
{
    Workspace *ws = data;
    gboolean keep = ws->check_builds_good && layer == ws->check_layers[0] && S_ISDIR(st->st_mode) &&
                    classify_is_bulk(ws, layer, path);

    return keep ? KEEP_TREE : KEEP_NOTHING;
}

static gboolean clear_layers(Workspace *ws, GError **error)
{
    const LayerOps *ops = ws->layers[0]->ops;

    if (!ws->check_layers[ws->layer_count - 1] &&
        !ws_open_layers(ws, ops, "check", ops == &copy_ops ? ws->layers : NULL, ws->check_layers,
                        error))
        return FALSE;
    gint64 fence_ns = tree_fence(ws->check_layers[0]->home, FILE_CLOCK);
    for (guint i = 0; i < ws->layer_count; i++)
        if (!ops->reset(ws->check_layers[i], fence_ns, keep_builds, ws, error))
            return FALSE;
    return TRUE;
}

static gboolean restore_file(Workspace *ws, const char *path, GError **error)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    ViewLayer *layer = ws->check_layers[0];
    gboolean done = TRUE;

    if (entry && !version_is_file(&entry->real))
        done = layer->ops->hide(layer, path);
    else if (entry)
        done = tree_erase(layer->home, LAYER_STAGED) &&
               sync_extract(ws, path, &entry->real, layer->home, LAYER_STAGED) &&
               sync_place(ws, layer, path);
    return done ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot restore %s for a check", path);
}

CommandResult *workspace_run_check(Workspace *ws, const Command *command, const GPtrArray *restore,
                                   Cancel *cancel, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    SandboxLayer layers[MAX_LAYERS];

    if (!workspace_refresh(ws, error) || !clear_layers(ws, error))
        return NULL;
    workspace_resume_jobs(ws);
    /* What is built from the user's tests would pass for newer than the agent's. */
    ws->check_builds_good = !restore || !restore->len;
    for (guint i = 0; restore && i < restore->len; i++)
        if (!restore_file(ws, restore->pdata[i], error))
            return NULL;
    for (guint i = 0; i < ws->layer_count; i++) {
        const ViewLayer *check = ws->check_layers[i];
        layers[i] = (SandboxLayer){ .target = ws->layers[i]->real_path,
                                    .upper = check->own_path,
                                    .spare_parents = check->spare_parents };
        if (check->ops == &overlay_ops) {
            g_ptr_array_add(paths, g_build_filename(check->home_path, "work", NULL));
            layers[i].work = paths->pdata[i];
            layers[i].below = ws->layers[i]->own_path;
        }
    }
    return sandbox_run_in(ws->sandbox, &(SandboxView){ .layers = layers, .count = ws->layer_count },
                          command, cancel, error);
}
