#include "core/sandbox/mirror.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/fd.h"
#include "core/base/glob.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

#define MAX_DEPTH 16
#define WATCHED_DEPTH 2 /* A new crate or Go module changes a folder this far down. */
#define MAX_COPIED_BYTES (1 << 20)

typedef struct {
    char *path;
    struct timespec changed;
} WatchedFolder;

struct Mirror {
    char *source, *seen_as, *target;
    const MirrorRules *rules;
    const GPtrArray *hidden;
    guint max_entries;
    GArray *watched; /* WatchedFolder */
};

/* One pass over the source, which counts its entries or mirrors them. */
typedef struct {
    Mirror *mirror;
    guint max_depth; /* Folders at this depth are linked whole. */
    guint entries;
    gboolean cut; /* There was such a folder. */
} MirrorPass;

static gboolean matches(const char *pattern, const char *path)
{
    return pattern && glob_matches_path(pattern, path);
}

static gboolean is_left_out(const Mirror *mirror, const char *path)
{
    g_autofree char *whole = g_build_filename(mirror->source, path, NULL);

    return g_str_has_suffix(path, ".lock") || g_str_has_suffix(path, ".lck") ||
           g_str_has_suffix(path, "/lock") || string_list_has(mirror->hidden, whole);
}

/* Commands own the target, so no link in it is ever followed. */
static int open_folder(int parent, const char *name)
{
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void copy_file(int from, int to, const char *name)
{
    g_auto(Fd) source = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    g_auto(Fd) target =
        source < 0 ? -1 : openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (target >= 0) {
        gssize sent = sendfile(target, source, NULL, MAX_COPIED_BYTES);
        if (sent < 0 || sent == MAX_COPIED_BYTES)
            unlinkat(to, name, 0);
    }
}

static gboolean is_folder(int parent, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

static void watch_folder(Mirror *mirror, int folder, const char *path)
{
    struct stat status;

    if (fstat(folder, &status) == 0) {
        WatchedFolder watched = { g_build_filename(mirror->source, path, NULL), status.st_mtim };
        g_array_append_val(mirror->watched, watched);
    }
}

static void visit_folder(MirrorPass *pass, int from, int to, const char *path, guint depth);

static void visit_entry(MirrorPass *pass, int from, int to, const struct dirent *entry,
                        const char *path, guint depth)
{
    const Mirror *mirror = pass->mirror;
    gboolean folder = is_folder(from, entry);
    gboolean opens = folder && !matches(mirror->rules->linked, path);

    pass->entries++;
    pass->cut |= opens && depth == pass->max_depth;
    if (opens && depth < pass->max_depth) {
        if (to >= 0)
            mkdirat(to, entry->d_name, 0700);
        int inner = to < 0 ? -1 : open_folder(to, entry->d_name);
        if (to < 0 || inner >= 0)
            visit_folder(pass, open_folder(from, entry->d_name), inner, path, depth);
    } else if (to >= 0 && !folder && matches(mirror->rules->copied, path)) {
        copy_file(from, to, entry->d_name);
    } else if (to >= 0) {
        g_autofree char *original = g_build_filename(mirror->seen_as, path, NULL);
        if (symlinkat(original, to, entry->d_name) != 0)
            return; /* It is there already. */
    }
}

/* Closes both descriptors. With `to` -1 it only counts, up to the limit. */
static void visit_folder(MirrorPass *pass, int from, int to, const char *path, guint depth)
{
    Mirror *mirror = pass->mirror;
    DIR *names = from < 0 ? NULL : fdopendir(from);

    if (names && to >= 0 && depth <= WATCHED_DEPTH && !mirror->rules->all_or_nothing)
        watch_folder(mirror, from, path);
    for (const struct dirent *entry; names && (entry = readdir(names));) {
        if (to < 0 && pass->entries > mirror->max_entries)
            break;
        g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
            !is_left_out(mirror, inner))
            visit_entry(pass, from, to, entry, inner, depth + 1);
    }
    if (names)
        closedir(names);
    if (to >= 0)
        close(to);
}

/* The depth down to which the source fits the limit; 0 if nothing is to be mirrored. */
static guint choose_depth(Mirror *mirror)
{
    gboolean whole = mirror->rules->all_or_nothing;

    for (guint depth = whole ? MAX_DEPTH : 2; depth <= MAX_DEPTH; depth++) {
        MirrorPass count = { .mirror = mirror, .max_depth = depth };
        visit_folder(&count, open_folder(AT_FDCWD, mirror->source), -1, "", 0);
        if (count.entries > mirror->max_entries)
            return whole ? 0 : depth - 1;
        if (!count.cut)
            break;
    }
    return MAX_DEPTH;
}

static void fill(Mirror *mirror)
{
    MirrorPass pass = { .mirror = mirror, .max_depth = choose_depth(mirror) };
    int target = pass.max_depth ? open_folder(AT_FDCWD, mirror->target) : -1;

    g_array_set_size(mirror->watched, 0);
    if (target >= 0)
        visit_folder(&pass, open_folder(AT_FDCWD, mirror->source), target, "", 0);
}

static void watched_folder_clear(gpointer watched)
{
    g_free(((WatchedFolder *)watched)->path);
}

Mirror *mirror_new(const char *source, const char *seen_as, const char *target,
                   const MirrorRules *rules, const GPtrArray *hidden, guint max_entries)
{
    Mirror *mirror = g_new(Mirror, 1);

    *mirror = (Mirror){ .source = g_strdup(source),
                        .seen_as = g_strdup(seen_as),
                        .target = g_strdup(target),
                        .rules = rules,
                        .hidden = hidden,
                        .max_entries = max_entries,
                        .watched = g_array_new(FALSE, FALSE, sizeof(WatchedFolder)) };
    g_array_set_clear_func(mirror->watched, watched_folder_clear);
    fill(mirror);
    return mirror;
}

void mirror_free(Mirror *mirror)
{
    g_free(mirror->source);
    g_free(mirror->seen_as);
    g_free(mirror->target);
    g_array_unref(mirror->watched);
    g_free(mirror);
}

void mirror_update(Mirror *mirror)
{
    for (guint i = 0; i < mirror->watched->len; i++) {
        const WatchedFolder *watched = &g_array_index(mirror->watched, WatchedFolder, i);
        struct stat status;
        if (stat(watched->path, &status) == 0 &&
            memcmp(&status.st_mtim, &watched->changed, sizeof status.st_mtim) != 0) {
            fill(mirror);
            return;
        }
    }
}

void mirror_remove_links(const char *target, const char *seen_as)
{
    FTS *walk = fts_open((char *[]){ (char *)target, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        g_autofree char *link =
            entry->fts_info == FTS_SL ? g_file_read_link(entry->fts_path, NULL) : NULL;
        if (link && g_str_has_prefix(link, seen_as))
            unlink(entry->fts_path);
        else if (entry->fts_info == FTS_DP)
            rmdir(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
}
