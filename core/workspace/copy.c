/* The layer as a whole copy. It remembers how both sides of each path looked when it was copied,
 * which tells the user's changes from those of commands. */
#include <errno.h>

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/text.h"
#include "core/workspace/layer.h"

typedef struct {
    FileStamp real, own;
    gint64 pass; /* The last walk that met it. */
} CopiedFile;

static const struct stat nothing;

static char *table_path(const ViewLayer *layer)
{
    return g_build_filename(layer->home_path, "copied", NULL);
}

static GHashTable *table_of(ViewLayer *layer)
{
    if (!layer->copied) {
        g_autofree char *file = table_path(layer);
        layer->copied = tree_table_load(file, sizeof(CopiedFile));
    }
    return layer->copied;
}

/* What is in a folder speaks for itself. */
static gboolean unchanged(const FileStamp *stamp, const struct stat *st)
{
    return S_ISDIR(st->st_mode) ? S_ISDIR(stamp->mode) : stamp_matches(stamp, st);
}

static gint64 new_pass(void)
{
    return (gint64)g_random_int() << 31 | g_random_int();
}

static int copy_locate(ViewLayer *layer, const char *path, struct stat *st)
{
    return tree_stat(layer->own, path, st) ? layer->own : -1;
}

/* Scanning */

typedef struct {
    GHashTable *copied, *changed;
    gint64 pass;
} CopyScan;

static void note_changed(CopyScan *scan, const char *path)
{
    if (*path && g_hash_table_add(scan->changed, g_strdup(path))) {
        g_autofree char *parent = path_parent(path);
        note_changed(scan, parent);
    }
}

static gboolean compare_own(TreeNode *node, gpointer data)
{
    CopyScan *scan = data;
    CopiedFile *copied = g_hash_table_lookup(scan->copied, node->path);

    tree_unlock(node);
    if (copied)
        copied->pass = scan->pass;
    if (!copied || !unchanged(&copied->own, &node->st))
        note_changed(scan, node->path);
    return TRUE;
}

static void note_if_missing(gpointer path, gpointer copied, gpointer scan)
{
    if (((CopiedFile *)copied)->pass != ((CopyScan *)scan)->pass)
        note_changed(scan, path);
}

static void copy_scan(ViewLayer *layer, LayerVisit visit, gpointer data)
{
    g_autoptr(GHashTable) changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) entered = g_hash_table_new(g_str_hash, g_str_equal);
    CopyScan scan = { .copied = table_of(layer), .changed = changed, .pass = new_pass() };
    guint count = 0;

    tree_walk(layer->own, "", compare_own, &scan);
    g_hash_table_foreach(scan.copied, note_if_missing, &scan);
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(changed, &count);
    qsort(paths, count, sizeof *paths, text_compare);
    for (guint i = 0; i < count; i++) {
        g_autofree char *parent = path_parent(paths[i]);
        struct stat st;
        if (*parent && !g_hash_table_contains(entered, parent))
            continue;
        tree_stat(layer->own, paths[i], &st);
        if (visit(layer, paths[i], &st, FALSE, data))
            g_hash_table_add(entered, paths[i]);
    }
}

static gboolean copy_raced(ViewLayer *layer, const char *path, const struct stat *real,
                           gint64 fence_ns G_GNUC_UNUSED, gboolean existed G_GNUC_UNUSED)
{
    const CopiedFile *copied = g_hash_table_lookup(table_of(layer), path);

    return copied ? !unchanged(&copied->real, real) : real->st_mode != 0;
}

/* Writing */

static int copy_open_folder(ViewLayer *layer, const char *path)
{
    int folder = tree_folder(layer->own, path);

    if (folder >= 0 || !*path)
        return folder;
    g_autofree char *above = path_parent(path);
    g_auto(Fd) parent = copy_open_folder(layer, above);
    if (parent < 0)
        return -1;
    unlinkat(parent, path_name(path), 0);
    return tree_make_folder(parent, path_name(path));
}

static gboolean copy_hide(ViewLayer *layer, const char *path)
{
    g_auto(Fd) parent = tree_parent(layer->own, path);

    return parent < 0 || tree_erase(parent, path_name(path));
}

static gboolean copy_drop(ViewLayer *layer G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                          gboolean whole G_GNUC_UNUSED)
{
    return TRUE; /* A reset copies again whatever differs and is no longer kept. */
}

/* Following the real tree */

typedef struct {
    ViewLayer *layer;
    LayerKeep keep;
    gpointer data;
    gint64 fence_ns, pass;
    gboolean changed;
    GError **error;
} CopyReset;

/* One path on both sides. */
typedef struct {
    const char *path;
    struct stat real, own;
    gboolean gentle; /* Only the user's changes are followed; those of commands stay. */
} CopySides;

static gboolean follow_folder(CopyReset *follow, const char *folder, gboolean gentle);

static gboolean cannot_copy(CopyReset *follow, const char *path)
{
    return error_set_errno(follow->error, BELAY_ERROR_STORAGE, "Cannot copy %s to the state folder",
                           path);
}

static void remember(CopyReset *follow, const CopySides *sides)
{
    CopiedFile copied = { .real = stamp_exact(&sides->real), .pass = follow->pass };
    struct stat own;

    if (!S_ISDIR(sides->real.st_mode) && tree_changed_since(&sides->real, follow->fence_ns))
        copied.real = STAMP_UNKNOWN;
    tree_stat(follow->layer->own, sides->path, &own);
    copied.own = stamp_exact(&own);
    g_hash_table_insert(follow->layer->copied, g_strdup(sides->path),
                        g_memdup2(&copied, sizeof copied));
    follow->changed = TRUE;
}

/* Puts the real file, or its absence, in the copy. */
static gboolean follow_file(CopyReset *follow, const CopySides *sides)
{
    ViewLayer *layer = follow->layer;

    if (!follow->changed && !fault_allows("the copy", follow->error))
        return FALSE;
    follow->changed = TRUE;
    g_hash_table_remove(layer->copied, sides->path);
    if (!copy_hide(layer, sides->path))
        return cannot_copy(follow, sides->path);
    if (!S_ISREG(sides->real.st_mode) && !S_ISLNK(sides->real.st_mode))
        return TRUE;
    g_autofree char *above = path_parent(sides->path);
    g_auto(Fd) parent = copy_open_folder(layer, above);
    if (parent < 0 || !tree_copy_file(layer->real, sides->path, parent, path_name(sides->path)))
        return errno == EACCES || errno == ENOENT || cannot_copy(follow, sides->path);
    remember(follow, sides);
    return TRUE;
}

static gboolean follow_path(CopyReset *follow, const CopySides *sides, const CopiedFile *copied)
{
    gboolean real_same = copied ? unchanged(&copied->real, &sides->real) : !sides->real.st_mode;
    gboolean own_same = copied ? unchanged(&copied->own, &sides->own) : !sides->own.st_mode;
    gboolean stays = real_same && (own_same || sides->gentle);

    if (S_ISDIR(sides->real.st_mode)) {
        if (stays)
            return !S_ISDIR(sides->own.st_mode) ||
                   follow_folder(follow, sides->path, sides->gentle);
        g_auto(Fd) folder = copy_open_folder(follow->layer, sides->path);
        if (folder < 0)
            return cannot_copy(follow, sides->path);
        remember(follow, sides);
        return follow_folder(follow, sides->path, sides->gentle);
    }
    if (stays)
        return TRUE;
    if (S_ISDIR(sides->own.st_mode)) {
        g_auto(Fd) parent = tree_parent(follow->layer->own, sides->path);
        if (!follow_folder(follow, sides->path, sides->gentle))
            return FALSE;
        if (unlinkat(parent, path_name(sides->path), AT_REMOVEDIR) < 0)
            return TRUE; /* It holds something that is kept. */
    }
    return follow_file(follow, sides);
}

static gboolean follow_kept(CopyReset *follow, const CopySides *sides)
{
    gboolean may_enter =
        S_ISDIR(sides->own.st_mode) || (!sides->own.st_mode && sides->real.st_mode);

    return !may_enter || follow_folder(follow, sides->path, FALSE);
}

static gboolean follow_folder(CopyReset *follow, const char *folder, gboolean gentle)
{
    ViewLayer *layer = follow->layer;
    g_auto(Fd) real = tree_folder(layer->real, folder);
    g_auto(Fd) own = tree_folder(layer->own, folder);
    g_autoptr(GPtrArray) names = tree_list(real, own);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = path_join(folder, names->pdata[i]);
        CopiedFile *copied = g_hash_table_lookup(layer->copied, path);
        TreeNode node = { .path = path, .name = names->pdata[i], .parent = own, .st = nothing };
        if (tree_stat(own, node.name, &node.st))
            tree_unlock(&node);
        KeepAmount keep = gentle ? KEEP_TREE : follow->keep(layer, path, &node.st, follow->data);
        CopySides sides = { .path = path, .own = node.st, .gentle = keep == KEEP_TREE };
        if (keep == KEEP_OUT)
            continue;
        tree_stat(real, node.name, &sides.real);
        if (copied)
            copied->pass = follow->pass;
        if (keep == KEEP_PATH ? !follow_kept(follow, &sides) : !follow_path(follow, &sides, copied))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_gone(gpointer path G_GNUC_UNUSED, gpointer copied, gpointer follow)
{
    return ((CopiedFile *)copied)->pass != ((CopyReset *)follow)->pass;
}

static gboolean copy_reset(ViewLayer *layer, gint64 fence_ns, LayerKeep keep, gpointer data,
                           GError **error)
{
    CopyReset follow = { .layer = layer,
                         .keep = keep,
                         .data = data,
                         .fence_ns = fence_ns,
                         .pass = new_pass(),
                         .error = error };
    g_autofree char *file = table_path(layer);
    GHashTable *table = table_of(layer);

    if (follow_folder(&follow, "", FALSE)) {
        follow.changed |= g_hash_table_foreach_remove(table, is_gone, &follow) > 0;
        /* After the fence, a command's write cannot share a ctime with one of ours. */
        if (!follow.changed ||
            (tree_table_save(table, file, sizeof(CopiedFile), error) &&
             (tree_fence(layer->home, "clock") >= 0 || cannot_copy(&follow, "."))))
            return TRUE;
    }
    g_clear_pointer(&layer->copied, g_hash_table_unref);
    return FALSE;
}

const LayerOps copy_ops = {
    .name = "copy",
    .locate = copy_locate,
    .scan = copy_scan,
    .raced = copy_raced,
    .open_folder = copy_open_folder,
    .hide = copy_hide,
    .drop = copy_drop,
    .reset = copy_reset,
};
