/* The layer as a whole copy. After one walk of each side, a watch says which paths to look at, so
 * a step costs the same in a tree of any size. */
#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/paths.h"
#include "core/workspace/layer.h"

enum {
    MAX_DEPTH = 256,
    /* Following a few edits is allowed on any disk, or a full one would stop review too. */
    SMALL_COPY_BYTES = 16 << 20,
    OWN_MARKS = COPY_OWN_TOUCHED | COPY_OWN_RELIST,
    REAL_MARKS = COPY_REAL_TOUCHED | COPY_REAL_RELIST,
};

CopyNode *copy_root(ViewLayer *layer)
{
    if (!layer->copied) {
        g_autofree char *file = g_build_filename(layer->home_path, "copied", NULL);
        layer->copied = copy_table_load(file);
    }
    if (!layer->own_watch) {
        layer->own_watch = watch_new(layer->watcher, layer->own_path, NULL, NULL);
        layer->real_watch = watch_new(layer->watcher, layer->real_path, NULL, NULL);
    }
    return copy_table_find(layer->copied, "");
}

/* What is in a folder speaks for itself. */
static gboolean unchanged(const FileStamp *stamp, const struct stat *st)
{
    return S_ISDIR(st->st_mode) ? S_ISDIR(stamp->mode) : stamp_matches(stamp, st);
}

static int copy_locate(ViewLayer *layer, const char *path, struct stat *st)
{
    return tree_stat(layer->own, path, st) ? layer->own : -1;
}

/* Marking what may have changed */

static void mark_own(const char *path, gboolean whole, gpointer table)
{
    copy_node_mark(copy_table_make(table, path), whole ? OWN_MARKS : COPY_OWN_TOUCHED);
}

static void mark_real(const char *path, gboolean whole, gpointer table)
{
    copy_node_mark(copy_table_make(table, path), whole ? REAL_MARKS : COPY_REAL_TOUCHED);
}

/* A watch hears only of the name through which a file was written. These are the inodes of changed
 * files that have other names. */
static GHashTable *linked_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void linked_add(GHashTable *linked, const struct stat *st)
{
    if (S_ISREG(st->st_mode) && st->st_nlink > 1)
        g_hash_table_add(linked, g_memdup2(&(guint64){ st->st_ino }, sizeof(guint64)));
}

static void mark_linked(CopyNode *node, GHashTable *linked, CopyMark touched)
{
    const FileStamp *stamp = touched == COPY_OWN_TOUCHED ? &node->own : &node->real;
    GHashTableIter iter;
    CopyNode *child;

    if (g_hash_table_contains(linked, &stamp->inode))
        copy_node_mark(node, touched);
    if (!node->children)
        return;
    g_hash_table_iter_init(&iter, node->children);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&child))
        mark_linked(child, linked, touched);
}

/* Scanning */

static void compare_own(ViewLayer *layer, CopyNode *node, int parent, guint depth,
                        GHashTable *linked)
{
    TreeNode found = { .name = *node->name ? node->name : ".", .parent = parent };

    if (tree_stat(parent, found.name, &found.st))
        tree_unlock(&found);
    gboolean is_folder = S_ISDIR(found.st.st_mode);
    g_auto(Fd) folder = is_folder && depth < MAX_DEPTH ? tree_folder(parent, found.name) : -1;
    guint marks = !node->parent || unchanged(&node->own, &found.st) ? 0 : COPY_DIFFERS;
    if (marks)
        linked_add(linked, &found.st);
    if (!is_folder || (node->marks & COPY_OWN_RELIST)) {
        g_autofree char *path = is_folder ? copy_node_path(node) : NULL;
        marks |= path && !watch_add(layer->own_watch, path) ? OWN_MARKS : 0;
        copy_node_list(node, folder, OWN_MARKS);
    }
    g_autoptr(GPtrArray) children = copy_node_children(node, COPY_OWN_TOUCHED);
    for (guint i = 0; i < children->len; i++)
        compare_own(layer, children->pdata[i], folder, depth + 1, linked);
    marks |= copy_node_gather(node) & (COPY_DIFFERS | COPY_OWN_TOUCHED);
    node->marks = (node->marks & REAL_MARKS) | marks;
}

/* Brings COPY_DIFFERS up to date. */
static CopyNode *find_differences(ViewLayer *layer)
{
    g_autoptr(GHashTable) linked = linked_new();
    CopyNode *root = copy_root(layer);

    watch_take(layer->own_watch, mark_own, layer->copied);
    if (root->marks & COPY_OWN_TOUCHED)
        compare_own(layer, root, layer->own, 0, linked);
    if (g_hash_table_size(linked)) {
        mark_linked(root, linked, COPY_OWN_TOUCHED);
        compare_own(layer, root, layer->own, 0, linked);
    }
    return root;
}

static void visit_differences(ViewLayer *layer, const CopyNode *node, const char *folder,
                              LayerVisit visit, gpointer data)
{
    g_autoptr(GPtrArray) children = copy_node_children(node, COPY_DIFFERS);
    g_auto(Fd) own = children->len ? tree_folder(layer->own, folder) : -1;

    for (guint i = 0; i < children->len; i++) {
        const CopyNode *child = children->pdata[i];
        g_autofree char *path = path_join(folder, child->name);
        struct stat st;
        tree_stat(own, child->name, &st);
        if (visit(layer, path, &st, FALSE, data))
            visit_differences(layer, child, path, visit, data);
    }
}

static void copy_scan(ViewLayer *layer, LayerVisit visit, gpointer data)
{
    visit_differences(layer, find_differences(layer), "", visit, data);
}

void copy_doubt(ViewLayer *layer)
{
    copy_node_mark(copy_root(layer), OWN_MARKS);
}

void copy_mark_changed(ViewLayer *layer, const char *path)
{
    copy_root(layer);
    CopyNode *node = copy_table_make(layer->copied, path);
    FileStamp other = { .mode = S_IFREG, .ctime_ns = STAMP_UNKNOWN.ctime_ns };

    copy_table_set(layer->copied, node, STAMP_UNKNOWN, other);
    copy_node_mark(node, COPY_OWN_TOUCHED | COPY_REAL_TOUCHED);
}

static gboolean copy_raced(ViewLayer *layer, const char *path, const struct stat *real,
                           gint64 fence_ns G_GNUC_UNUSED, gboolean existed G_GNUC_UNUSED)
{
    copy_root(layer);
    const CopyNode *node = copy_table_find(layer->copied, path);
    return node ? !unchanged(&node->real, real) : real->st_mode != 0;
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

    return parent < 0 || paths_remove_at(parent, path_name(path));
}

/* A reset copies again whatever differs and is no longer kept. A pin does not differ, so it has to
 * be pointed out. */
static gboolean copy_drop(ViewLayer *layer, const char *path, gboolean whole G_GNUC_UNUSED)
{
    copy_root(layer);
    copy_node_mark(copy_table_make(layer->copied, path), COPY_REAL_TOUCHED);
    return TRUE;
}

/* Following the real tree */

typedef struct {
    ViewLayer *layer;
    LayerKeep keep;
    gpointer data;
    gint64 fence_ns, copied_bytes;
    gboolean changed;
    GHashTable *linked;
    GError **error;
} CopyFollow;

/* One path on both sides. */
typedef struct {
    CopyNode *node;
    const char *path;
    int real_parent;
    struct stat real, own;
    gboolean gentle; /* Only the user's changes are followed; those of commands stay. */
} CopySides;

static gboolean follow_folder(CopyFollow *follow, CopyNode *node, const char *folder,
                              gboolean gentle);

static gboolean cannot_copy(CopyFollow *follow, const char *path)
{
    return error_set_errno(follow->error, BELAY_ERROR_STORAGE, "Cannot copy %s to the state folder",
                           path);
}

static void remember(CopyFollow *follow, const CopySides *sides, int own_parent, const char *name)
{
    FileStamp real = stamp_exact(&sides->real);
    struct stat own;

    /* Another change could share its ctime, so it is copied once more. */
    if (!S_ISDIR(sides->real.st_mode) && tree_changed_since(&sides->real, follow->fence_ns)) {
        real = STAMP_UNKNOWN;
        sides->node->marks |= COPY_REAL_TOUCHED;
    }
    tree_stat(own_parent, name, &own);
    copy_table_set(follow->layer->copied, sides->node, real, stamp_exact(&own));
    copy_node_mark(sides->node, COPY_OWN_TOUCHED);
    follow->changed = TRUE;
}

/* A reflink shares the real file's blocks, and so needs no room. */
static gboolean can_reflink(const ViewLayer *layer, const CopySides *sides)
{
    g_auto(Fd) from = tree_open(sides->real_parent, sides->node->name);
    g_auto(Fd) to = openat(layer->home, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

    return ioctl(to, FICLONE, from) == 0;
}

static gboolean has_room(CopyFollow *follow, const CopySides *sides)
{
    const ViewLayer *layer = follow->layer;
    struct statvfs disk;

    follow->copied_bytes += MAX(sides->real.st_size, sides->real.st_blksize);
    if (follow->copied_bytes <= SMALL_COPY_BYTES || fstatvfs(layer->home, &disk) < 0 ||
        (gint64)(disk.f_bavail * disk.f_frsize) - sides->real.st_size >= layer->reserve_bytes ||
        S_ISLNK(sides->real.st_mode) || can_reflink(layer, sides))
        return TRUE;
    return error_set(follow->error, BELAY_ERROR_STORAGE,
                     "A copy of the project would leave less than %" G_GINT64_FORMAT
                     " MiB free on the disk of the state folder. Free some space, run `belay "
                     "sessions --prune`, or lower [sandbox] min_free_disk_mib.",
                     layer->reserve_bytes >> 20);
}

/* A lock of the user's git is gone in a moment, but its copy would block git for a whole step. */
static gboolean is_copied(const CopySides *sides)
{
    if (g_str_has_suffix(sides->path, ".lock") && g_str_has_prefix(sides->path, ".git/"))
        return FALSE;
    return S_ISREG(sides->real.st_mode) || S_ISLNK(sides->real.st_mode);
}

/* A checkout can replace or remove a file at any point of its copying. The watch reports that. */
static gboolean may_skip(const CopySides *sides, int cause)
{
    struct stat now;

    tree_stat(sides->real_parent, sides->node->name, &now);
    FileStamp before = stamp_exact(&sides->real);
    errno = cause;
    return cause == EACCES || cause == ENOENT || !stamp_matches(&before, &now);
}

/* Puts the real file, or its absence, in the copy. */
static gboolean follow_file(CopyFollow *follow, const CopySides *sides)
{
    ViewLayer *layer = follow->layer;
    CopyNode *node = sides->node;

    if (!follow->changed && !fault_allows("the copy", follow->error))
        return FALSE;
    follow->changed = TRUE;
    copy_table_clear(layer->copied, node);
    copy_table_set(layer->copied, node, (FileStamp){ 0 }, (FileStamp){ 0 });
    copy_node_mark(node, COPY_OWN_TOUCHED);
    if (sides->own.st_mode && !copy_hide(layer, sides->path))
        return cannot_copy(follow, sides->path);
    if (!is_copied(sides))
        return TRUE;
    linked_add(follow->linked, &sides->real);
    if (!has_room(follow, sides))
        return FALSE;
    g_autofree char *above = path_parent(sides->path);
    g_auto(Fd) parent = copy_open_folder(layer, above);
    if (parent < 0)
        return cannot_copy(follow, sides->path);
    if (tree_copy_file(sides->real_parent, node->name, parent, node->name)) {
        remember(follow, sides, parent, node->name);
        return TRUE;
    }
    int cause = errno;
    unlinkat(parent, node->name, 0);
    return may_skip(sides, cause) || cannot_copy(follow, sides->path);
}

/* The copy has no folder here, so what the real one holds is looked at when that changes. */
static gboolean pass_over(CopyFollow *follow, const CopySides *sides)
{
    copy_table_clear(follow->layer->copied, sides->node);
    copy_node_mark(sides->node, S_ISDIR(sides->real.st_mode) ? REAL_MARKS : 0);
    return TRUE;
}

static gboolean follow_path(CopyFollow *follow, const CopySides *sides)
{
    CopyNode *node = sides->node;
    gboolean stays = unchanged(&node->real, &sides->real) &&
                     (sides->gentle || unchanged(&node->own, &sides->own));

    if (S_ISDIR(sides->real.st_mode)) {
        if (stays && !S_ISDIR(sides->own.st_mode))
            return pass_over(follow, sides);
        g_auto(Fd) folder = stays ? -1 : copy_open_folder(follow->layer, sides->path);
        if (!stays && folder < 0)
            return cannot_copy(follow, sides->path);
        if (!stays) {
            remember(follow, sides, folder, "");
            node->marks |= COPY_REAL_RELIST;
        }
        return follow_folder(follow, node, sides->path, sides->gentle);
    }
    node->marks &= ~REAL_MARKS;
    if (stays)
        return TRUE;
    if (S_ISDIR(sides->own.st_mode)) {
        g_auto(Fd) parent = tree_parent(follow->layer->own, sides->path);
        if (!follow_folder(follow, node, sides->path, sides->gentle))
            return FALSE;
        if (unlinkat(parent, node->name, AT_REMOVEDIR) < 0) {
            node->marks |= COPY_REAL_TOUCHED; /* It holds something that is kept, for now. */
            return TRUE;
        }
        node->marks &= ~REAL_MARKS;
    }
    return follow_file(follow, sides);
}

/* It stays marked, so that it is followed once it is no longer kept. */
static gboolean follow_kept(CopyFollow *follow, const CopySides *sides)
{
    gboolean may_enter =
        S_ISDIR(sides->own.st_mode) || (!sides->own.st_mode && sides->real.st_mode);
    gboolean ok = may_enter ? follow_folder(follow, sides->node, sides->path, FALSE)
                            : pass_over(follow, sides);

    sides->node->marks |= COPY_REAL_TOUCHED;
    return ok;
}

/* The copy's version is remembered as its own, and the real one as unknown. */
static gboolean follow_pin(CopyFollow *follow, const CopySides *sides)
{
    ViewLayer *layer = follow->layer;
    CopyNode *node = sides->node;
    struct stat own;

    if (S_ISDIR(sides->own.st_mode) || (!sides->own.st_mode && S_ISDIR(sides->real.st_mode))) {
        if (!follow_folder(follow, node, sides->path, FALSE))
            return FALSE;
    } else {
        copy_table_clear(layer->copied, node);
        node->marks &= ~REAL_MARKS;
    }
    /* The watch of the folder above tells when a real folder comes here. */
    if (!S_ISDIR(sides->real.st_mode))
        node->marks &= ~REAL_MARKS;
    tree_stat(layer->own, sides->path, &own);
    if (!unchanged(&node->own, &own) || node->real.mode) {
        copy_table_set(layer->copied, node, STAMP_UNKNOWN, stamp_exact(&own));
        copy_node_mark(node, COPY_OWN_TOUCHED);
        follow->changed = TRUE;
    }
    return TRUE;
}

static gboolean follow_folder(CopyFollow *follow, CopyNode *node, const char *folder,
                              gboolean gentle)
{
    ViewLayer *layer = follow->layer;
    gboolean relist = node->marks & COPY_REAL_RELIST;
    guint marks = relist && !watch_add(layer->real_watch, folder) ? REAL_MARKS : 0;
    g_auto(Fd) real = tree_folder(layer->real, folder);
    g_auto(Fd) own = tree_folder(layer->own, folder);

    if (relist || real < 0)
        copy_node_list(node, real, REAL_MARKS);
    g_autoptr(GPtrArray) children =
        copy_node_children(node, COPY_REAL_TOUCHED | (gentle ? 0 : COPY_DIFFERS));
    for (guint i = 0; i < children->len; i++) {
        CopyNode *child = children->pdata[i];
        g_autofree char *path = path_join(folder, child->name);
        CopySides sides = { .node = child, .path = path, .real_parent = real };
        tree_stat(own, child->name, &sides.own);
        KeepAmount keep = gentle ? KEEP_TREE : follow->keep(layer, path, &sides.own, follow->data);
        if (keep == KEEP_OUT) {
            child->marks |= REAL_MARKS;
            continue;
        }
        sides.gentle = keep == KEEP_TREE;
        tree_stat(real, child->name, &sides.real);
        if (!(keep == KEEP_PIN    ? follow_pin(follow, &sides)
              : keep == KEEP_PATH ? follow_kept(follow, &sides)
                                  : follow_path(follow, &sides)))
            return FALSE;
    }
    marks |= copy_node_gather(node) & COPY_REAL_TOUCHED;
    node->marks = (node->marks & ~REAL_MARKS) | marks;
    return TRUE;
}

static gboolean follow_root(CopyFollow *follow)
{
    ViewLayer *layer = follow->layer;
    CopyNode *root = find_differences(layer);

    watch_take(layer->real_watch, mark_real, layer->copied);
    if (!follow_folder(follow, root, "", FALSE))
        return FALSE;
    if (!g_hash_table_size(follow->linked))
        return TRUE;
    mark_linked(root, follow->linked, COPY_REAL_TOUCHED);
    return follow_folder(follow, root, "", FALSE);
}

static gboolean copy_reset(ViewLayer *layer, gint64 fence_ns, LayerKeep keep, gpointer data,
                           GError **error)
{
    g_autoptr(GHashTable) linked = linked_new();
    CopyFollow follow = { .layer = layer,
                          .keep = keep,
                          .data = data,
                          .fence_ns = fence_ns,
                          .linked = linked,
                          .error = error };

    /* After the fence, a command's write cannot share a ctime with one of ours. */
    if (follow_root(&follow) && copy_table_save(layer->copied, error) &&
        (!follow.changed || tree_fence(layer->home, "clock") >= 0 || cannot_copy(&follow, ".")))
        return TRUE;
    g_clear_pointer(&layer->copied, copy_table_free);
    return FALSE;
}

/* Thinning */

/* Forgets the children of `node` that a reset would copy again, and adds their paths to `spare`.
 * Returns whether any other is left. */
static gboolean forget_spare(CopyFollow *follow, CopyNode *node, gboolean gentle, GPtrArray *spare)
{
    g_autoptr(GPtrArray) children = copy_node_children(node, 0);
    CopyTable *table = follow->layer->copied;
    gboolean any_kept = FALSE;

    for (guint i = 0; i < children->len; i++) {
        CopyNode *child = children->pdata[i];
        g_autofree char *path = copy_node_path(child);
        const struct stat st = { .st_mode = child->own.mode };
        KeepAmount keep =
            gentle ? KEEP_NOTHING : follow->keep(follow->layer, path, &st, follow->data);
        guint before = spare->len;
        gboolean holds = forget_spare(follow, child, gentle || keep == KEEP_TREE, spare);
        if (holds || keep != KEEP_NOTHING || (gentle && (child->marks & COPY_DIFFERS))) {
            any_kept = TRUE;
            continue;
        }
        copy_table_set(table, child, (FileStamp){ 0 }, (FileStamp){ 0 });
        child->marks = 0;
        g_ptr_array_set_size(spare, (int)before);
        g_ptr_array_add(spare, g_steal_pointer(&path));
    }
    copy_node_gather(node);
    return any_kept;
}

/* Files are forgotten before they go, so that a kill cannot make them look deleted. */
gboolean copy_thin(ViewLayer *layer, LayerKeep keep, gpointer data, GError **error)
{
    g_autoptr(GPtrArray) spare = g_ptr_array_new_with_free_func(g_free);
    CopyFollow follow = { .layer = layer, .keep = keep, .data = data };
    CopyNode *root = find_differences(layer);

    forget_spare(&follow, root, FALSE, spare);
    gboolean ok = copy_table_save(layer->copied, error);
    for (guint i = 0; ok && i < spare->len; i++)
        ok = copy_hide(layer, spare->pdata[i]) ||
             error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot clear %s", layer->own_path);
    g_clear_pointer(&layer->copied, copy_table_free);
    return ok;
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
