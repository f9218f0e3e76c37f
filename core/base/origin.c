#include "core/base/origin.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/paths.h"

#define FILE_NAME "origin"
#define FORMAT_NAME "belay origin "
#define FORMAT FORMAT_NAME "1"

/* The file holds FORMAT and then these, a line each. A mark is empty where it cannot be had. */
typedef struct {
    char *folder_mark; /* Survives a rename within one file system. */
    char *git_mark;    /* Survives a copy that keeps times, which is how mv crosses file systems. */
    char *root;
    gboolean is_newer; /* Its format is, so nothing was read and it is left as it is. */
} ProjectOrigin;

static void origin_clear(ProjectOrigin *origin)
{
    g_free(origin->folder_mark);
    g_free(origin->git_mark);
    g_free(origin->root);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProjectOrigin, origin_clear)

/* An inode's number alone proves nothing: the next new folder may be given it. */
static char *folder_mark(const char *root)
{
    struct statx st;

    if (statx(AT_FDCWD, root, 0, STATX_INO | STATX_BTIME, &st) < 0 || !(st.stx_mask & STATX_BTIME))
        return g_strdup("");
    return g_strdup_printf("%llu %lld.%u", st.stx_ino, st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
}

/* Whole seconds are no mark: archives and image builds give them to many files. */
static char *git_mark(const char *root)
{
    static const char *const seldom_written[] = { ".git/description", ".git/config", ".git" };
    struct stat st;

    for (gsize i = 0; i < G_N_ELEMENTS(seldom_written); i++) {
        g_autofree char *file = g_build_filename(root, seldom_written[i], NULL);
        if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && st.st_mtim.tv_nsec)
            return g_strdup_printf("%lld.%ld", (long long)st.st_mtime, (long)st.st_mtim.tv_nsec);
    }
    return g_strdup("");
}

static ProjectOrigin origin_of(const char *root)
{
    return (ProjectOrigin){ folder_mark(root), git_mark(root), g_strdup(root), FALSE };
}

/* All NULL if there is none. */
static ProjectOrigin origin_load(const char *state_dir)
{
    g_autofree char *file = g_build_filename(state_dir, FILE_NAME, NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) lines =
        g_file_get_contents(file, &text, NULL, NULL) ? g_strsplit(text, "\n", 4) : NULL;

    if (!lines || !*lines || !g_str_has_prefix(lines[0], FORMAT_NAME))
        return (ProjectOrigin){ 0 };
    if (!g_str_equal(lines[0], FORMAT))
        return (ProjectOrigin){ .is_newer = TRUE };
    if (g_strv_length(lines) != 4)
        return (ProjectOrigin){ 0 };
    return (ProjectOrigin){ g_strdup(lines[1]), g_strdup(lines[2]), g_strdup(lines[3]), FALSE };
}

char *origin_root(const char *state_dir)
{
    g_auto(ProjectOrigin) stored = origin_load(state_dir);

    return g_steal_pointer(&stored.root);
}

static gboolean origin_equal(const ProjectOrigin *stored, const ProjectOrigin *now)
{
    return stored->root && g_str_equal(stored->root, now->root) &&
           g_str_equal(stored->folder_mark, now->folder_mark) &&
           g_str_equal(stored->git_mark, now->git_mark);
}

int origin_hold(const char *state_dir, const char *root)
{
    int folder = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0)
        return -1;
    flock(folder, LOCK_SH);
    g_auto(ProjectOrigin) stored = origin_load(state_dir);
    g_auto(ProjectOrigin) now = origin_of(root);
    if (!stored.is_newer && !origin_equal(&stored, &now)) {
        g_autofree char *file = g_build_filename(state_dir, FILE_NAME, NULL);
        g_autofree char *text = g_strjoin("\n", FORMAT, now.folder_mark, now.git_mark, root, NULL);
        /* If this fails, the next session tries again. */
        g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
    }
    return folder;
}

typedef enum {
    LIKENESS_NONE,
    LIKENESS_NAME, /* It is gone from its place, and was called the same. */
    LIKENESS_SAME,
} Likeness;

static Likeness compare(const ProjectOrigin *stored, const ProjectOrigin *now)
{
    char real[PATH_MAX];

    if (!stored->root || g_str_equal(stored->root, now->root))
        return LIKENESS_NONE;
    gboolean is_gone = !realpath(stored->root, real) || !g_str_equal(real, stored->root);
    if (*stored->folder_mark && g_str_equal(stored->folder_mark, now->folder_mark)) {
        /* A bind mount shows one folder in two places, and has moved nothing. */
        g_autofree char *there = folder_mark(stored->root);
        return is_gone || !g_str_equal(there, now->folder_mark) ? LIKENESS_SAME : LIKENESS_NONE;
    }
    if (!is_gone)
        return LIKENESS_NONE;
    if (*stored->git_mark && g_str_equal(stored->git_mark, now->git_mark))
        return LIKENESS_SAME;
    return g_str_has_suffix(stored->root, strrchr(now->root, '/')) ? LIKENESS_NAME : LIKENESS_NONE;
}

/* Merely looking for sessions makes a state folder, which then holds nothing to keep. */
static gboolean has_sessions(const char *state_dir)
{
    g_autofree char *sessions = g_build_filename(state_dir, "sessions", NULL);

    return g_file_test(sessions, G_FILE_TEST_EXISTS);
}

static char *move_state(const char *from, const char *to, const ProjectOrigin *stored,
                        const char *root)
{
    int folder = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    gboolean is_free = folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0;
    gboolean moved =
        is_free && !has_sessions(to) && paths_remove_tree(to, NULL) && rename(from, to) == 0;

    if (folder >= 0)
        close(folder);
    if (moved) {
        folder = origin_hold(to, root);
        if (folder >= 0)
            close(folder);
        return g_strdup_printf("This project was at %s. Its sessions have followed it here.",
                               stored->root);
    }
    return g_strdup_printf("This project was at %s, and has sessions from there. %s", stored->root,
                           is_free
                               ? "To reach them, move it back."
                               : "They will follow once the belay that has one open has ended.");
}

char *origin_follow(const char *state_dir, const char *root)
{
    g_auto(ProjectOrigin) own = origin_load(state_dir);
    g_auto(ProjectOrigin) now = origin_of(root);
    g_autofree char *all = g_path_get_dirname(state_dir);
    g_autofree char *hint = NULL;

    if (own.root ? g_str_equal(own.folder_mark, now.folder_mark) : has_sessions(state_dir))
        return NULL;
    g_autoptr(GDir) listing = g_dir_open(all, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *other = g_build_filename(all, name, NULL);
        g_auto(ProjectOrigin) stored = origin_load(other);
        Likeness likeness = compare(&stored, &now);
        if (likeness == LIKENESS_SAME)
            return move_state(other, state_dir, &stored, root);
        if (likeness == LIKENESS_NAME && !hint)
            hint = g_strdup_printf("A project of this name had sessions at %s, which is gone. If "
                                   "this is that project, move it back to reach them.",
                                   stored.root);
    }
    return g_steal_pointer(&hint);
}
