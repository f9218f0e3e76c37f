#include "core/workspace/tree.h"

#include <dirent.h>
#include <errno.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include "core/base/fault.h"
#include "core/base/text.h"

#define TEMPORARY_PREFIX ".belay-"
#define SECOND_NS G_GINT64_CONSTANT(1000000000)
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define TABLE_FORMAT "belay table 1"

enum {
    MAX_DEPTH = 256,
    CHUNK_BYTES = 65536,
    FENCE_TRIES = 100,
    FENCE_PAUSE_US = 200,
};

gint64 time_ns(struct timespec time)
{
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

FileStamp stamp_exact(const struct stat *st)
{
    return (FileStamp){ st->st_ino, st->st_mode, st->st_size, time_ns(st->st_ctim) };
}

FileStamp stamp_settled(const struct stat *st)
{
    struct timespec tick;

    clock_gettime(CLOCK_REALTIME_COARSE, &tick);
    return tree_changed_since(st, time_ns(tick)) ? STAMP_UNKNOWN : stamp_exact(st);
}

gboolean stamp_matches(const FileStamp *stamp, const struct stat *st)
{
    return stamp->ctime_ns == time_ns(st->st_ctim) && stamp->inode == st->st_ino &&
           stamp->size == st->st_size && stamp->mode == st->st_mode;
}

/* Files get their times from a clock that moves every few milliseconds, so reading a clock would
 * not do. Touching a file until its time moves does: at once from Linux 6.13, which gives a finer
 * time to a file whose last one was looked at, and within a tick before that. */
gint64 tree_fence(int folder, const char *name)
{
    g_auto(Fd) fd = openat(folder, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat first, st;

    if (fd < 0 || futimens(fd, NULL) < 0 || fstat(fd, &first) < 0)
        return -1;
    for (int try = 0; try < FENCE_TRIES; try++) {
        if (futimens(fd, NULL) < 0 || fstat(fd, &st) < 0)
            return -1;
        if (time_ns(st.st_mtim) != time_ns(first.st_mtim))
            break;
        g_usleep(FENCE_PAUSE_US);
    }
    return time_ns(st.st_mtim);
}

gboolean tree_changed_since(const struct stat *st, gint64 fence_ns)
{
    /* Some file systems count whole seconds. */
    return time_ns(st->st_ctim) >=
           (st->st_ctim.tv_nsec ? fence_ns : fence_ns / SECOND_NS * SECOND_NS);
}

int tree_root(const char *absolute)
{
    return open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int descend(int root, const char *path, gboolean make)
{
    g_auto(GStrv) names = g_strsplit(*path ? path : ".", "/", -1);
    int folder = root;

    for (char **name = names; *name && folder >= 0; name++) {
        g_auto(Fd) above = name == names ? -1 : folder;
        if (make && mkdirat(folder, *name, 0777) < 0 && errno != EEXIST)
            return -1;
        folder = openat(folder, *name, FOLDER_FLAGS);
    }
    return folder;
}

int tree_folder(int root, const char *path)
{
    return descend(root, path, FALSE);
}

int tree_make_folder(int root, const char *path)
{
    return descend(root, path, TRUE);
}

int tree_parent(int root, const char *path)
{
    g_autofree char *parent = path_parent(path);

    return tree_folder(root, parent);
}

gboolean tree_stat(int root, const char *path, struct stat *st)
{
    g_auto(Fd) parent = strchr(path, '/') ? tree_parent(root, path) : -1;

    if (fstatat(strchr(path, '/') ? parent : root, *path ? path_name(path) : ".", st,
                AT_SYMLINK_NOFOLLOW) == 0)
        return TRUE;
    *st = (struct stat){ 0 };
    return FALSE;
}

int tree_open(int root, const char *path)
{
    gboolean is_deeper = strchr(path, '/') != NULL;
    g_auto(Fd) parent = is_deeper ? tree_parent(root, path) : -1;

    if (is_deeper && parent < 0)
        return -1;
    return openat(is_deeper ? parent : root, path_name(path),
                  O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

char *tree_read_link(int root, const char *path)
{
    g_auto(Fd) parent = tree_parent(root, path);
    char target[PATH_MAX];
    gssize length = readlinkat(parent, path_name(path), target, sizeof target);

    return length < 0 ? NULL : g_strndup(target, length);
}

GBytes *tree_read(int fd, gsize max_bytes)
{
    g_autoptr(GByteArray) content = g_byte_array_new();
    guint8 chunk[CHUNK_BYTES];
    gssize got;

    while ((got = read(fd, chunk, sizeof chunk)) > 0) {
        if (content->len + (gsize)got > MIN(max_bytes, G_MAXINT)) {
            errno = EFBIG;
            return NULL;
        }
        g_byte_array_append(content, chunk, got);
    }
    if (got < 0)
        return NULL;
    /* A NUL after the end lets callers read it as a string, and gives an empty file an address. */
    gsize size = content->len;
    g_byte_array_append(content, (const guint8 *)"", 1);
    return g_bytes_new_take(g_byte_array_free(g_steal_pointer(&content), FALSE), size);
}

char *tree_temporary_name(void)
{
    g_autofree char *token = g_uuid_string_random();

    return g_strconcat(TEMPORARY_PREFIX, token, NULL);
}

gboolean tree_name_is_temporary(const char *name)
{
    return g_str_has_prefix(name, TEMPORARY_PREFIX) &&
           g_uuid_string_is_valid(name + strlen(TEMPORARY_PREFIX));
}

gboolean tree_write(int fd, const void *data, gsize size)
{
    for (gsize done = 0; done < size;) {
        gssize wrote = write(fd, (const char *)data + done, size - done);
        if (wrote < 0)
            return FALSE;
        done += wrote;
    }
    return TRUE;
}

gboolean tree_copy_data(int from, int to)
{
    gssize sent = 0;

    if (ioctl(to, FICLONE, from) < 0)
        while ((sent = sendfile(to, from, NULL, G_MAXINT / 2)) > 0)
            continue;
    return sent == 0;
}

gboolean tree_same_data(int root, int other_root, const char *path)
{
    g_auto(Fd) one = tree_open(root, path);
    g_auto(Fd) other = tree_open(other_root, path);
    char ours[CHUNK_BYTES], theirs[CHUNK_BYTES];
    gssize got;

    do {
        got = read(one, ours, sizeof ours);
        if (got < 0 || read(other, theirs, sizeof theirs) != got || memcmp(ours, theirs, got) != 0)
            return FALSE;
    } while (got > 0);
    return TRUE;
}

static gboolean copy_regular(int root, const char *path, mode_t mode, int folder, const char *name)
{
    g_auto(Fd) from = tree_open(root, path);
    g_auto(Fd) to =
        from < 0 ? -1 : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return to >= 0 && tree_copy_data(from, to) && fchmod(to, mode & ACCESSPERMS) == 0;
}

gboolean tree_copy_file(int root, const char *path, int folder, const char *name)
{
    struct stat st;
    gboolean made;

    if (!tree_stat(root, path, &st))
        return FALSE;
    if (S_ISREG(st.st_mode)) {
        made = copy_regular(root, path, st.st_mode, folder, name);
    } else if (S_ISLNK(st.st_mode)) {
        g_autofree char *target = tree_read_link(root, path);
        made = target && symlinkat(target, folder, name) == 0;
    } else {
        made = mknodat(folder, name, st.st_mode, 0) == 0;
    }
    const struct timespec times[] = { st.st_atim, st.st_mtim };
    return made && utimensat(folder, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}

void tree_prune(int root, const char *path, const char *stop)
{
    if (path_within(stop, path))
        return;
    g_auto(Fd) parent = tree_parent(root, path);
    g_autofree char *above = path_parent(path);
    if (parent < 0 || unlinkat(parent, path_name(path), AT_REMOVEDIR) == 0 || errno == ENOENT)
        tree_prune(root, above, stop);
}

static const char *next_name(DIR *listing, gboolean only_folders)
{
    for (const struct dirent *item; listing && (item = readdir(listing));)
        if (!g_str_equal(item->d_name, ".") && !g_str_equal(item->d_name, "..") &&
            (!only_folders || item->d_type == DT_DIR || item->d_type == DT_UNKNOWN))
            return item->d_name;
    return NULL;
}

/* Takes the descriptor. */
static void walk(int folder, GString *path, guint depth, gboolean only_folders, TreeVisit visit,
                 gpointer data)
{
    DIR *listing = folder < 0 ? NULL : fdopendir(folder);
    gsize length = path->len;

    for (TreeNode node = { .parent = folder }; (node.name = next_name(listing, only_folders));) {
        if (fstatat(folder, node.name, &node.st, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        g_string_append(g_string_append(path, length ? "/" : ""), node.name);
        node.path = path->str;
        if (visit(&node, data) && S_ISDIR(node.st.st_mode) && depth < MAX_DEPTH)
            walk(openat(folder, node.name, FOLDER_FLAGS), path, depth + 1, only_folders, visit,
                 data);
        g_string_truncate(path, length);
    }
    if (listing)
        closedir(listing);
}

void tree_walk(int root, const char *folder, TreeVisit visit, gpointer data)
{
    g_autoptr(GString) path = g_string_new(folder);

    walk(tree_folder(root, folder), path, 0, FALSE, visit, data);
}

void tree_walk_folders(int root, const char *folder, TreeVisit visit, gpointer data)
{
    g_autoptr(GString) path = g_string_new(folder);

    walk(tree_folder(root, folder), path, 0, TRUE, visit, data);
}

static void add_names(GPtrArray *names, int folder)
{
    int own = folder < 0 ? -1 : openat(folder, ".", FOLDER_FLAGS);
    DIR *listing = own < 0 ? NULL : fdopendir(own);

    for (const char *name; (name = next_name(listing, FALSE));)
        g_ptr_array_add(names, g_strdup(name));
    if (listing)
        closedir(listing);
}

GPtrArray *tree_list(int folder, int other)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    add_names(all, folder);
    add_names(all, other);
    g_ptr_array_sort(all, text_compare);
    for (guint i = 0; i < all->len; i++)
        if (i + 1 == all->len || !g_str_equal(all->pdata[i], all->pdata[i + 1]))
            g_ptr_array_add(names, g_steal_pointer(&all->pdata[i]));
    return names;
}

void tree_unlock(TreeNode *node)
{
    mode_t mode = node->st.st_mode;
    mode_t needed = S_ISDIR(mode) ? S_IRWXU : S_ISREG(mode) ? S_IRUSR : 0;

    if ((mode & needed) != needed &&
        fchmodat(node->parent, node->name, mode | needed, AT_SYMLINK_NOFOLLOW) == 0)
        fstatat(node->parent, node->name, &node->st, AT_SYMLINK_NOFOLLOW);
}

GHashTable *tree_table_load(const char *file, gsize row_size)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *text = NULL;
    gsize size = 0;

    if (!g_file_get_contents(file, &text, &size, NULL) || !g_str_equal(text, TABLE_FORMAT))
        return table;
    for (gsize at = sizeof TABLE_FORMAT; at < size;) {
        gsize row = at + strlen(text + at) + 1;
        if (row + row_size <= size)
            g_hash_table_insert(table, g_strdup(text + at), g_memdup2(text + row, row_size));
        at = row + row_size;
    }
    return table;
}

gboolean tree_table_save(GHashTable *table, const char *file, gsize row_size, GError **error)
{
    g_autoptr(GString) text = g_string_new_len(TABLE_FORMAT, sizeof TABLE_FORMAT);
    GHashTableIter iter;
    gpointer path, row;

    g_hash_table_iter_init(&iter, table);
    while (g_hash_table_iter_next(&iter, &path, &row)) {
        g_string_append_len(text, path, (gssize)strlen(path) + 1);
        g_string_append_len(text, row, (gssize)row_size);
    }
    return fault_allows("a list of files", error) &&
           g_file_set_contents_full(
               file, text->str, (gssize)text->len,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}
