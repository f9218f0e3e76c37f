/* What the files of core/workspace share.
 *
 * The ledger is the truth about the view, and the layer on disk follows it. What commands did is
 * absorbed from the layer into entries. All else (a merge, an undo, a reject) changes entries,
 * commits them, and only then writes the layer, so a kill at any moment leaves work to finish and
 * nothing to guess. */
#pragma once
#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/json.h"
#include "core/sandbox/sandbox.h"
#include "core/workspace/git-index.h"
#include "core/workspace/ignore.h"
#include "core/workspace/layer.h"
#include "core/workspace/ledger.h"
#include "core/workspace/merge.h"
#include "core/workspace/next-use.h"
#include "core/workspace/repository.h"
#include "core/workspace/watch.h"
#include "core/workspace/workspace.h"

/* A linked worktree's git folder is outside the project, in a second layer. Its entries' paths
 * start with this. */
#define OUTER_GIT "../.git"
enum {
    MAX_LAYERS = 2,
};

/* In the workspace's folder. */
#define FILE_CLOCK "clock"             /* Its mtime is the fence. */
#define FILE_BUSY "busy"               /* There while the layer may be behind the ledger. */
#define FOLDER_QUARANTINE "quarantine" /* See quarantine.h. */

/* Stands in an edit for the content of a build folder. */
#define VERSION_BULK ((Version){ .mode = S_IFDIR, .id = "*" })

/* The `real_stamp` of an entry whose real side is not the real file: see branch-private.h. */
#define STAMP_PINNED ((FileStamp){ .ctime_ns = -2 })

typedef struct SessionBranch SessionBranch;
typedef struct ReadAhead ReadAhead;

struct Workspace {
    const Project *project;
    const Settings *settings;
    char *folder;
    int home;     /* `folder`, open. */
    int origin;   /* Keeps the project's state folder in its place; or -1. */
    char *hidden; /* belay's state folder, where it is inside the project. */
    Store store;
    Ledger *ledger;
    GHashTable *entries;
    GHashTable *dormant; /* What dormant.c has read from the ledger; NULL has it read again. */
    GHashTable *named;   /* What named.c has read since the fence; or NULL. */
    Repository *repository;
    SessionBranch *branch;
    Ignore *real_rules, *view_rules;
    GHashTable *products; /* ProductKind, by folder, until the rules may have changed. */
    GPtrArray *notices;

    /* None of these in a workspace that was opened only to peek. */
    Sandbox *sandbox; /* Borrowed, like `probe`, which is its own. */
    const SandboxProbe *probe;
    ViewLayer *layers[MAX_LAYERS], *check_layers[MAX_LAYERS];
    guint layer_count;

    gint64 fence_ns;    /* The view shows the real tree as it was then. */
    gint64 absorbed_ns; /* The entries hold all that commands did before then. */
    char *head;         /* repository_head() at the fence. */
    gboolean fresh;     /* There has been a refresh since it was opened, and since any failure. */
    gboolean busy;      /* FILE_BUSY is there. */
    gboolean touched;   /* Something may have written to the view since it was absorbed. */
    gboolean refold;    /* A real folder changed, and may hold files that the layer hides. */
    guint scans;
    gboolean last_record_empty;

    NextUse next_use;
    gboolean thin;       /* A copy holds only what differs, until something needs the view. */
    gint64 output_bytes; /* Of large ignored files, stored since old ones were last dropped. */

    Watcher *watcher, *copy_watcher; /* Each made on first use. */
    Watch *watch;                    /* Of the real tree's source. */
    guint quiet_epoch; /* The real tree was found unchanged since the fence at this epoch. */
    guint apart_epoch; /* At this one it had changed, but in no lock file or ignore file. */
    Revisions *revisions;
    ReadAhead *ahead; /* Until the first revision takes what it has read. */
    gboolean has_read_ahead;
    Change *change; /* The last one built, and a digest of what from. */
    char *change_key;
    GPtrArray *runners; /* Or NULL. */
    cJSON *commit_rows; /* The last that commits-rows.c made, with a digest of what from. */
    /* Path to LedgerEdit, whose `before` is the real file when git refused a commit; or NULL. */
    GHashTable *refused_files;
    char *refused_at; /* How HEAD, the stash and the project's accepts stood then. */
};

/* open.c */

typedef enum {
    TELL_MODEL = 1,
    TELL_USER = 2,
    TELL_BOTH = 3,
} NoticeAudience;

void ws_notice(Workspace *ws, NoticeAudience audience, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The layer that holds an entry's path, which is moved on to the path within that layer. */
ViewLayer *ws_layer(const Workspace *ws, const char **path);
char *ws_path(const Workspace *ws, const ViewLayer *layer, const char *path); /* The reverse. */
GPtrArray *ws_sorted_entries(const Workspace *ws);
/* Opens a layer of this kind for each real folder, under `name` in the workspace's folder. */
gboolean ws_open_layers(Workspace *ws, const LayerOps *ops, const char *name, ViewLayer **layers,
                        GError **error);

void ws_describe_view(Workspace *ws); /* To the sandbox, whose jobs and mounts this ends. */

/* Read-only, and without layers. NULL if there is no ledger that can be read. */
Workspace *ws_open_to_peek(const Project *project, const char *folder, const Settings *settings);
Watch *ws_watch(Workspace *ws); /* Starts it on first use. */

/* classify.c */

/* The five kinds of content in a project. What git tracks is source, wherever it is. */
typedef enum {
    PATH_SOURCE,     /* Tracked, or not ignored. */
    PATH_IGNORED,    /* Ignored, and neither of the next two: nothing could make it again. */
    PATH_DEPENDENCY, /* Ignored, and in a folder such as node_modules, or that folder itself. */
    PATH_BUILD,      /* Ignored build output, or a cache. */
    PATH_GIT,        /* In a .git; also belay's state folder, where that is inside the project. */
} PathKind;

void classify_start(Workspace *ws);
void classify_forget(Workspace *ws); /* The rules may have changed. */
/* The one place that decides what a path is. Where git cannot say what it tracks, all is source. */
PathKind classify(Workspace *ws, const char *path, gboolean is_folder);
gboolean kind_is_ignored(PathKind kind); /* Neither source nor git's. */
gboolean classify_is_git(const char *path);
/* The outermost ignored build or dependency folder that is `path` or holds it; or NULL. */
char *classify_product_folder(Workspace *ws, const char *path, gboolean is_folder);
/* A large build or dependency folder, all of it ignored. `layer` is where a marker file may be. */
gboolean classify_is_bulk(Workspace *ws, const ViewLayer *layer, const char *path);
/* A TreeVisit, for the real folders whose changes matter. `data` is the workspace. */
gboolean classify_is_watched(TreeNode *node, gpointer data);

/* absorb.c: from the layer into entries. Nothing is committed. */

typedef enum {
    ABSORB_WORK,  /* Commands' doing, which undo can take back. */
    ABSORB_TIDY,  /* Side effects of our own writes, such as parent folders. */
    ABSORB_EXPAND /* The content of build folders that are no longer `bulk`. */
} AbsorbKind;

gboolean absorb(Workspace *ws, AbsorbKind what, GError **error);
/* Reads the real side of an entry again if it changed. */
gboolean absorb_real(Workspace *ws, LedgerEntry *entry, gboolean *changed, GError **error);

/* sync.c: from entries into the layer. */

gboolean entry_in_conflict(const LedgerEntry *entry);
gboolean entry_is_pinned(const LedgerEntry *entry);
/* The entry of a path, made from the real file if there is none. */
LedgerEntry *sync_entry(Workspace *ws, const char *path, GError **error);
/* Merges `real` into `work` and works out what is due. Call it after changing a version. */
gboolean sync_settle(Workspace *ws, LedgerEntry *entry, GError **error);
gboolean sync_set_work(Workspace *ws, LedgerEntry *entry, const EditSide *state, GError **error);
/* Says that the user's edit of an ignored file has replaced the agent's. */
void sync_tell_overlap(Workspace *ws, const char *path);
/* Whether the view's file at `path` is older than the last reject or undo of any source. */
gboolean sync_predates_revert(Workspace *ws, const char *path);
void sync_drop(Workspace *ws, LedgerEntry *entry);
/* Whether the bytes of `version` can still be had, and a file made from them. */
gboolean sync_has(Workspace *ws, const char *path, const Version *version);
gboolean sync_extract(Workspace *ws, const char *path, const Version *version, int folder,
                      const char *name);
/* Does what is due for `entry` at `path` of `layer`. Sets errno. */
gboolean sync_write(Workspace *ws, ViewLayer *layer, const char *path, const LedgerEntry *entry);
/* Places LAYER_STAGED so that build tools see a new file. */
gboolean sync_place(Workspace *ws, ViewLayer *layer, const char *path);

gboolean sync_absorb(Workspace *ws, GError **error); /* And commit, if anything ran. */
/* Brings the entries up to date with the real tree. A running job keeps its older mount unless the
 * user's edits bear on the entries. The second also gives commands a view with all those edits. */
gboolean sync_refresh(Workspace *ws, GError **error);
gboolean sync_refresh_view(Workspace *ws, GError **error);
gboolean sync_ready(Workspace *ws, GError **error); /* Refreshes only if it never has. */
/* To change entries: begin, which stops jobs and refreshes; then end, which commits if `ok` and
 * else forgets the changes. Once committed they stand, even if the layer cannot be written yet. */
gboolean sync_begin(Workspace *ws, GError **error);
gboolean sync_end(Workspace *ws, gboolean ok, GError **error);
gboolean sync_abort(Workspace *ws); /* Returns FALSE. */
gboolean sync_mark_busy(Workspace *ws, GError **error);
/* Makes a copy thin; and has the next refresh fill a thin one. */
void sync_thin(Workspace *ws);
void sync_want_view(Workspace *ws);

/* dormant.c: pending work that a passing state of the real tree already holds. */

typedef struct {
    guint count;
    char first[256];
} PathTally;

typedef struct {
    PathTally slept, woke;
} DormantNews;

/* Moves the entry onto its new `real`, unless the two are in conflict. Settle it afterwards. */
gboolean dormant_merge(Workspace *ws, LedgerEntry *entry, DormantNews *news, GError **error);
/* The paths with dormant edits and no entry whose real file changed since the last call. */
GPtrArray *dormant_changed_paths(Workspace *ws);
/* In sync.c: merges, settles and tells of a conflict, for an entry whose `real` has changed. */
gboolean sync_follow(Workspace *ws, LedgerEntry *entry, gboolean was_in_conflict, DormantNews *news,
                     GError **error);
void dormant_tell(Workspace *ws, const DormantNews *news);
/* Call it before the entry's conflict is taken as resolved. */
gboolean dormant_save_from_conflict(Workspace *ws, const LedgerEntry *entry, GError **error);
/* An accept has changed `real`. What that would wake is what the accepted change overruled. */
gboolean dormant_follow_accept(Workspace *ws, const LedgerEntry *entry, GError **error);
gboolean dormant_undo(Workspace *ws, const LedgerEdit *undone, GError **error);
void dormant_reject(Workspace *ws, gboolean (*is_chosen)(const char *path, gconstpointer data),
                    gconstpointer data, gint64 batch);
void dormant_take_back_reject(Workspace *ws, gint64 batch);

/* named.c */

void named_read(Workspace *ws, const Command *command);
void named_read_file(Workspace *ws, const char *path);
gboolean named_has(const Workspace *ws, const char *path);
/* The real file as it was at the fence, if it has been named since. */
gboolean named_find(Workspace *ws, const char *path, Version *version);

/* gitlayer.c */

void gitlayer_merge(Workspace *ws, LedgerEntry *entry); /* For an entry whose real side changed. */
gboolean gitlayer_follow_head(Workspace *ws, GError **error);
/* HEAD has moved by belay's own doing, so nothing is to be set aside. */
void gitlayer_expect_head(Workspace *ws);
/* An entry's path within the git folder, or NULL for one that is elsewhere. */
const char *gitlayer_within(const char *path);
/* Whether a file at that inner path says where HEAD, a branch or a tag is. */
gboolean gitlayer_stores_refs(const char *inner);
/* Whether git keeps it for a rebase, a merge or the like that is not finished. */
gboolean gitlayer_is_of_operation(const char *inner);

/* history.c */

/* The view's version of `entry` with `edit` taken out and all that came later left in. */
gboolean history_revert(Workspace *ws, const LedgerEntry *entry, const LedgerEdit *edit,
                        MergeOverlap overlap, MergeResult *merged, GError **error);

/* Takes `edit` out of both sides of `later`, an edit of the same path, in memory. */
gboolean history_take_out(Workspace *ws, const LedgerEdit *edit, LedgerEdit *later, GError **error);

/* review.c */

Outcome *outcome_new(void);
/* Counts `path` among the conflicts, and no longer among what was applied. */
void outcome_add_conflict(Outcome *outcome, const char *path);
/* Takes the real files from the `after` of each edit back to its `before`, as apply_edits() does.
 */
gboolean review_reverse(Workspace *ws, const GPtrArray *accepted,
                        gboolean (*decide)(Workspace *ws, gpointer data, GError **error),
                        gpointer data, GError **error);

/* pending.c */

gboolean entry_is_pending(const LedgerEntry *entry); /* Whatever its kind. */
ChangeFile *pending_add(Workspace *ws, Change *change, const char *path, const Version *before,
                        const Version *after);
Change *pending_change(Workspace *ws); /* As the entries are, without a refresh. */

/* commit.c */

/* Stages in `index` what `edits`, which are still pending, do to its files. `folder` is scratch. */
gboolean commit_stage_edits(Workspace *ws, const GitIndex *index, const char *folder,
                            GPtrArray *edits, GError **error);

/* Call it before `edits` go to the real files, so that no session takes them for the user's answer
 * to a refused commit. */
gboolean commit_note_apply(Workspace *ws, const GPtrArray *edits, GError **error);

/* marks.c */

void marks_set(Workspace *ws, ChangeFile *file);

/* apply.c */

/* Takes each path of the real tree from `before.work` to `after.work`, all or none, and commits
 * along with what `decide` then writes to the ledger. Call it after sync_begin(); it ends. */
gboolean apply_edits(Workspace *ws, GPtrArray *edits,
                     gboolean (*decide)(Workspace *ws, gpointer data, GError **error),
                     gpointer data, GError **error);
gboolean apply_recover(Workspace *ws, GError **error);

/* revision.c */

/* Between the two, notes any change to the real tree's source, even one that is taken back. The
 * second returns one such path, or NULL. */
gboolean revision_start_guard(Workspace *ws, GError **error);
char *revision_end_guard(Workspace *ws);
char *revision_cache_path(const Workspace *ws); /* The hashes that the project's sessions share. */
/* Hashes the real tree's source on the calling thread, whose priority it lowers for good if there
 * is much to read, until another sets `*stop`. Returns a table like that cache. */
GHashTable *revision_read_files(Workspace *ws, const int *stop);

/* read-ahead.c */

/* Stops the reading, and returns what revision_read_files() did; NULL if there was none. */
GHashTable *read_ahead_end(Workspace *ws);

/* dependencies.c. Both are for use between sync_begin() and sync_end(), or inside the first. */

/* Drops each of the agent's folders whose real one has changed. `thorough` looks at every file;
 * without it, only after a package came or went. Call it before the fence moves on. */
void dependencies_follow_user(Workspace *ws, gboolean thorough);
/* Drops what was installed from the manifest at `path`, if that now asks for other things. */
void dependencies_follow_reject(Workspace *ws, const char *path, const Version *before,
                                const Version *after);

/* restored.c */

/* Call it once the layers are open, before anything is absorbed from them. */
gboolean restored_take_over(Workspace *ws, GError **error);

/* reclaim.c */

void reclaim_after_record(Workspace *ws, const GPtrArray *edits);
void reclaim_at_close(Workspace *ws);
