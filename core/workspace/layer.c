#include "core/workspace/layer.h"

#include <errno.h>
#include <stdio.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

ViewLayer *layer_open(const LayerOps *ops, const char *real_path, const char *home_path,
                      GError **error)
{
    g_autofree char *direct = g_build_filename(home_path, "files", NULL);
    /* A copy that is there already stays, as what was built in it may hold its path. */
    gboolean nested = ops == &copy_ops && !g_file_test(direct, G_FILE_TEST_EXISTS);
    g_autofree char *own_path =
        nested ? g_build_filename(home_path, "3/2/1/files", NULL) : g_strdup(direct);
    g_auto(Fd) real = tree_root(real_path);
    struct stat st;

    if (real < 0 || fstat(real, &st) < 0) {
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot read %s", real_path);
        return NULL;
    }
    if (!paths_make_folder(own_path, error))
        return NULL;
    chmod(own_path, (st.st_mode & ACCESSPERMS) | S_IRWXU); /* The view's root has this mode. */

    ViewLayer *layer = g_new0(ViewLayer, 1);
    layer->ops = ops;
    layer->real_path = g_strdup(real_path);
    layer->home_path = g_strdup(home_path);
    layer->own_path = g_steal_pointer(&own_path);
    layer->spare_parents = nested ? 3 : 0;
    layer->real = g_steal_fd(&real);
    layer->home = tree_root(home_path);
    layer->own = tree_root(layer->own_path);
    return layer;
}

void layer_free(ViewLayer *layer)
{
    g_clear_pointer(&layer->beneath, layer_free);
    close(layer->real);
    close(layer->own);
    close(layer->home);
    g_clear_pointer(&layer->copied, copy_table_free);
    g_clear_pointer(&layer->own_watch, watch_free);
    g_clear_pointer(&layer->real_watch, watch_free);
    g_free(layer->real_path);
    g_free(layer->own_path);
    g_free(layer->home_path);
    g_free(layer);
}

gboolean layer_place(ViewLayer *layer, const char *path)
{
    g_autofree char *folder = path_parent(path);
    g_auto(Fd) parent = layer->ops->open_folder(layer, folder);
    const char *name = path_name(path);

    if (parent < 0)
        return FALSE;
    return renameat(layer->home, LAYER_STAGED, parent, name) == 0 ||
           (errno == EISDIR && paths_remove_at(parent, name) &&
            renameat(layer->home, LAYER_STAGED, parent, name) == 0);
}

GPtrArray *layer_list(ViewLayer *layer, const char *folder)
{
    g_auto(Fd) own = tree_folder(layer->own, folder);
    g_auto(Fd) real = tree_folder(layer->real, folder);
    g_autoptr(GPtrArray) candidates = tree_list(own, real);
    g_auto(Fd) between = layer->beneath ? tree_folder(layer->beneath->own, folder) : -1;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    struct stat st;

    if (between >= 0) {
        g_ptr_array_extend_and_steal(candidates, tree_list(between, -1));
        g_ptr_array_sort(candidates, text_compare);
    }
    for (guint i = 0; i < candidates->len; i++) {
        const char *name = candidates->pdata[i];
        if (i && g_str_equal(name, candidates->pdata[i - 1]))
            continue;
        g_autofree char *path = path_join(folder, name);
        if (layer->ops->locate(layer, path, &st) >= 0)
            g_ptr_array_add(names, g_strconcat(name, S_ISDIR(st.st_mode) ? "/" : "", NULL));
    }
    return names;
}
