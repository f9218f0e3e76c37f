/* A difference between two trees, for review. Immutable and counted, so any thread may hold it. */
#pragma once
#include <glib.h>

typedef struct {
    char origin;            /* ' ', '+' or '-' */
    int old_line, new_line; /* From 1; 0 on the side that lacks the line. */
    const char *text;       /* Raw bytes in the file's `before` or `after`, line end included. */
    gsize length;
} ChangeLine;

typedef struct {
    guint number; /* From 1, through the whole change, in the order of the patch. */
    int old_start, old_count, new_start, new_count;
    GArray *lines;         /* ChangeLine */
    gboolean reverts_user; /* It takes back work that the user has not committed. */
    gboolean touches_tests;
} ChangeHunk;

typedef enum {
    FILE_ADDED,
    FILE_MODIFIED,
    FILE_DELETED,
    FILE_RENAMED,
} FileStatus;

typedef struct {
    char *path, *old_path; /* From the project's root; equal unless renamed. */
    FileStatus status;
    guint old_mode, new_mode; /* As git has them; 0 on the side that lacks the file. */
    GBytes *before, *after;   /* NULL on that side, and for a file too large to show. */
    char *id;                 /* Changes whenever either side does. */
    gboolean binary;
    gboolean conflict;      /* The user's edit overlaps the agent's. */
    gboolean touches_tests; /* An existing test, or a file that runs tests. */
    /* A source file whose own tests changed, as in Rust. It is marked as `touches_tests` too, but
     * there is no version of the user's to run the checks with. */
    gboolean inline_tests;
    gboolean reverts_user; /* One of its hunks does; or, where it has none, the file as a whole. */
    guint added, removed;
    GPtrArray *hunks; /* ChangeHunk; none for a binary, a pure rename or a change of mode. */
} ChangeFile;

/* One ignored file, or a folder of many. Build output and caches are not listed. */
typedef struct {
    char *folder;
    guint files;
    guint deleted, overwritten; /* How many of `files` are the user's, and gone or changed. */
    gboolean holds_packages;    /* It is, or is in, a folder that an install fills. */
} IgnoredFolder;

typedef struct {
    GPtrArray *files;   /* ChangeFile, by path. */
    GPtrArray *ignored; /* IgnoredFolder: changed, but not pending. */
    guint added, removed;
} Change;

/* Building: add each file, then finish, which pairs renames, sorts, and numbers the hunks. The
 * contents are borrowed. Finishing frees the deleted half of each rename. */
Change *change_new(void);
ChangeFile *change_add(Change *change, const char *path, GBytes *before, guint old_mode,
                       GBytes *after, guint new_mode);
IgnoredFolder *change_add_ignored(Change *change, const char *folder, guint files);
void change_finish(Change *change);

/* For a change that was compared elsewhere. The first adds a file with no field set, and the second
 * a hunk with no lines. Once a file has its sides and its hunks their starts, the third makes their
 * lines from `origins`: for each hunk, the ChangeLine.origin of each line. */
ChangeFile *change_add_blank(Change *change);
ChangeHunk *change_add_blank_hunk(ChangeFile *file);
void change_fill_lines(ChangeFile *file, char *const *origins);

Change *change_ref(Change *change);
void change_unref(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_unref)

const ChangeFile *change_find_file(const Change *change, const char *path); /* Or NULL. */
/* For many look-ups. The table borrows from `change`, which may be NULL. */
GHashTable *change_files_by_path(const Change *change);

/* Names the whole change: each file's content, and which ignored files changed. g_free() it. */
char *change_id(const Change *change);
gboolean change_has_same_files(const Change *a, const Change *b);
/* The paths in conflict, as "a, b" cut to a length that fits a sentence; NULL if there is none. */
char *change_name_conflicts(const Change *change);

/* Whether it adds the markers of a conflict that is not with the user's edit, as git leaves them.
 */
gboolean change_adds_markers(const ChangeFile *file);

/* Whether a side of it is past what is read into memory. */
gboolean change_is_too_large(const ChangeFile *file);

/* A patch that `git apply` takes, without the files that are too large. */
GBytes *change_patch(const Change *change);
/* Appends one file's part of that patch: all of it, or only the hunk `only`. */
void change_print_file(GString *patch, const ChangeFile *file, const ChangeHunk *only);

/* As git judges it: by a NUL near the start. NULL is not binary. */
gboolean change_is_binary(GBytes *content);
