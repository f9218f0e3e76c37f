/* The layer as an overlay's upper folder, read and written without mounting it. A whiteout, which
 * is a device 0:0, hides the real path. An opaque folder hides all of the real one. */
#include <errno.h>
#include <sys/xattr.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/layer.h"

static const struct stat nothing;

static gboolean is_whiteout(const struct stat *st)
{
    return S_ISCHR(st->st_mode) && st->st_rdev == 0;
}

static gboolean is_opaque(int folder)
{
    char value = 0;

    return fgetxattr(folder, LAYER_OPAQUE, &value, 1) == 1 && value == 'y';
}

static int overlay_locate(ViewLayer *layer, const char *path, struct stat *st);

/* What the view would have without this layer. */

static int locate_lower(ViewLayer *layer, const char *path, struct stat *st)
{
    if (layer->beneath)
        return overlay_locate(layer->beneath, path, st);
    return tree_stat(layer->real, path, st) ? layer->real : -1;
}

static GPtrArray *list_lower(ViewLayer *layer, const char *folder)
{
    g_auto(Fd) real = layer->beneath ? -1 : tree_folder(layer->real, folder);
    GPtrArray *names = layer->beneath ? layer_list(layer->beneath, folder) : tree_list(real, -1);

    for (guint i = 0; i < names->len; i++)
        *strchrnul(names->pdata[i], '/') = '\0';
    return names;
}

static int overlay_locate(ViewLayer *layer, const char *path, struct stat *st)
{
    g_auto(GStrv) names = g_strsplit(*path ? path : ".", "/", -1);
    g_auto(Fd) folder = tree_folder(layer->own, "");
    gboolean hidden = FALSE;

    for (char **name = names; tree_stat(folder, *name, st); name++) {
        if (!name[1] && !is_whiteout(st))
            return layer->own;
        if (!S_ISDIR(st->st_mode)) {
            *st = nothing;
            return -1;
        }
        g_auto(Fd) above = folder;
        folder = tree_folder(above, *name);
        hidden = hidden || is_opaque(folder);
    }
    return hidden ? -1 : locate_lower(layer, path, st);
}

/* Scanning */

typedef struct {
    ViewLayer *layer;
    LayerVisit visit;
    gpointer data;
    char *opaque; /* The outermost opaque folder seen last. */
} OverlayScan;

static gboolean visit_covered(TreeNode *real, gpointer data)
{
    const OverlayScan *scan = data;
    struct stat st;

    return !tree_stat(scan->layer->own, real->path, &st) &&
           scan->visit(scan->layer, real->path, &nothing, TRUE, scan->data);
}

static void walk_covered(OverlayScan *scan, const char *folder)
{
    struct stat st;

    if (!scan->layer->beneath || !tree_stat(scan->layer->beneath->own, folder, &st)) {
        if (locate_lower(scan->layer, folder, &st) >= 0)
            tree_walk(scan->layer->real, folder, visit_covered, scan);
        return;
    }
    g_autoptr(GPtrArray) names = list_lower(scan->layer, folder);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = path_join(folder, names->pdata[i]);
        if (visit_covered(&(TreeNode){ .path = path }, scan))
            walk_covered(scan, path);
    }
}

static gboolean hides_real_folder(OverlayScan *scan, const TreeNode *node)
{
    if (!S_ISDIR(node->st.st_mode) || (scan->opaque && path_within(node->path, scan->opaque)))
        return TRUE;
    g_auto(Fd) folder = tree_folder(node->parent, node->name);
    if (!is_opaque(folder))
        return FALSE;
    text_assign(&scan->opaque, node->path);
    return TRUE;
}

static gboolean visit_own(TreeNode *node, gpointer data)
{
    OverlayScan *scan = data;

    tree_unlock(node);
    if (!scan->visit(scan->layer, node->path, is_whiteout(&node->st) ? &nothing : &node->st, FALSE,
                     scan->data))
        return FALSE;
    if (hides_real_folder(scan, node))
        walk_covered(scan, node->path);
    return TRUE;
}

static void overlay_scan(ViewLayer *layer, LayerVisit visit, gpointer data)
{
    OverlayScan scan = { .layer = layer, .visit = visit, .data = data };

    tree_walk(layer->own, "", visit_own, &scan);
    g_free(scan.opaque);
}

/* The kernel marks a file that it copied from below. */
static gboolean was_copied_up(ViewLayer *layer, const char *path)
{
    g_auto(Fd) file = tree_open(layer->own, path);

    return fgetxattr(file, "user.overlay.origin", NULL, 0) >= 0;
}

/* A move changes the ctime of a folder, but neither its mtime nor anything inside it. */
static gboolean folder_moved(ViewLayer *layer, const char *path, gint64 fence_ns)
{
    g_autofree char *folder = path_parent(path);
    struct stat st;

    if (!*folder || !tree_stat(layer->real, folder, &st))
        return FALSE;
    return (tree_changed_since(&st, fence_ns) && time_ns(st.st_mtim) < fence_ns) ||
           folder_moved(layer, folder, fence_ns);
}

static gboolean overlay_raced(ViewLayer *layer, const char *path, const struct stat *real,
                              gint64 fence_ns, gboolean existed)
{
    if (real->st_mode)
        return tree_changed_since(real, fence_ns) || folder_moved(layer, path, fence_ns);
    /* Any save beside a new file changes their folder, so that alone is no reason to doubt. */
    if (!existed && !was_copied_up(layer, path))
        return FALSE;
    g_autofree char *folder = path_parent(path);
    struct stat st;
    while (!tree_stat(layer->real, folder, &st) && *folder) {
        g_autofree char *child = folder;
        folder = path_parent(child);
    }
    return tree_changed_since(&st, fence_ns);
}

/* Writing */

static gboolean make_whiteout(int folder, const char *name)
{
    return mknodat(folder, name, S_IFCHR, 0) == 0;
}

/* Hides each real child on its own, so that the folder need not. */
static gboolean cover_children(ViewLayer *layer, const char *path, int own)
{
    g_autoptr(GPtrArray) names = list_lower(layer, path);

    for (guint i = 0; i < names->len; i++) {
        if (make_whiteout(own, names->pdata[i]))
            continue;
        if (errno != EEXIST)
            return FALSE;
        g_auto(Fd) child = tree_folder(own, names->pdata[i]);
        if (child >= 0 && fsetxattr(child, LAYER_OPAQUE, "y", 1, 0) < 0)
            return FALSE;
    }
    return !is_opaque(own) || fremovexattr(own, LAYER_OPAQUE) == 0;
}

static int overlay_open_folder(ViewLayer *layer, const char *path)
{
    if (!*path)
        return tree_folder(layer->own, "");
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent = overlay_open_folder(layer, above);
    const char *name = path_name(path);
    struct stat st;

    if (parent < 0)
        return -1;
    gboolean replaces = tree_stat(parent, name, &st) && !S_ISDIR(st.st_mode);
    if (!S_ISDIR(st.st_mode)) {
        mode_t mode = locate_lower(layer, path, &st) >= 0 && S_ISDIR(st.st_mode)
                          ? st.st_mode | S_IRWXU
                          : ACCESSPERMS;
        if (!paths_remove_at(parent, name) || mkdirat(parent, name, mode) < 0)
            return -1;
    }
    g_auto(Fd) folder = tree_folder(parent, name);
    if (folder < 0 || ((replaces || is_opaque(folder)) && !cover_children(layer, path, folder)))
        return -1;
    return g_steal_fd(&folder);
}

static gboolean overlay_hide(ViewLayer *layer, const char *path)
{
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent = overlay_open_folder(layer, above);

    return parent >= 0 && paths_remove_at(parent, path_name(path)) &&
           make_whiteout(parent, path_name(path));
}

static gboolean is_under_file(ViewLayer *layer, const char *path)
{
    g_autofree char *above = path_parent(path);
    struct stat st;

    if (!*above)
        return FALSE;
    if (!tree_stat(layer->own, above, &st))
        return is_under_file(layer, above);
    return !S_ISDIR(st.st_mode) && !is_whiteout(&st);
}

static gboolean overlay_drop(ViewLayer *layer, const char *path, gboolean whole)
{
    g_autofree char *above = path_parent(path);
    const char *name = path_name(path);
    struct stat real, own;
    gboolean must_show = locate_lower(layer, path, &real) >= 0 && !is_under_file(layer, path);
    g_auto(Fd) parent =
        must_show ? overlay_open_folder(layer, above) : tree_folder(layer->own, above);

    if (parent < 0)
        return !must_show;
    if (!tree_stat(parent, name, &own))
        return TRUE;
    if (whole || (!S_ISDIR(own.st_mode) && !S_ISDIR(real.st_mode)))
        return paths_remove_at(parent, name);
    /* A folder stays while anything in it differs. */
    g_auto(Fd) folder = overlay_open_folder(layer, path);
    return folder >= 0 && (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY);
}

static gboolean sweep(ViewLayer *layer, int folder, const char *path, LayerKeep keep, gpointer data)
{
    g_autoptr(GPtrArray) names = tree_list(folder, -1);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *child = path_join(path, names->pdata[i]);
        TreeNode node = { .path = child, .name = names->pdata[i], .parent = folder };
        tree_stat(folder, node.name, &node.st);
        tree_unlock(&node);
        if (keep(layer, child, &node.st, data) == KEEP_TREE)
            continue;
        g_auto(Fd) inside = tree_folder(folder, node.name);
        if (inside >= 0 && !is_opaque(inside)) {
            if (!sweep(layer, inside, child, keep, data))
                return FALSE;
            unlinkat(folder, node.name, AT_REMOVEDIR);
        } else if (!paths_remove_at(folder, node.name)) {
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean overlay_reset(ViewLayer *layer, gint64 fence_ns G_GNUC_UNUSED, LayerKeep keep,
                              gpointer data, GError **error)
{
    return sweep(layer, layer->own, "", keep, data) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot clear %s", layer->own_path);
}

const LayerOps overlay_ops = {
    .name = "overlay",
    .locate = overlay_locate,
    .scan = overlay_scan,
    .raced = overlay_raced,
    .open_folder = overlay_open_folder,
    .hide = overlay_hide,
    .drop = overlay_drop,
    .reset = overlay_reset,
};
