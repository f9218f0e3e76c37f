/* The view: the real tree with the agent's layer on top. One thread at a time.
 * A path from the model is absolute, or relative to the folder where belay was started; a path
 * that comes out is relative to the project's root. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/protocol/change.h"
#include "core/sandbox/sandbox.h"

/* [workspace] mode, test_files, ... */
extern const SettingSpec workspace_settings[];

typedef struct Workspace Workspace;

/* Keeps the layer under `folder`, which the caller has locked, and finishes or takes back an
 * accept that was cut short. Commands run in `sandbox`, which is made with the same `folder` and
 * serves this workspace alone. It, `project` and `settings` must outlive the workspace. */
Workspace *workspace_open(const Project *project, const char *folder, const Settings *settings,
                          Sandbox *sandbox, GError **error);
void workspace_free(Workspace *ws);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Whether an accept is half done: it is under way, or a kill has left it so. Takes no lock. */
gboolean workspace_has_unfinished_accept(const char *folder);

/* Copies the pending change, with what undo and review can take back, into the new folder
 * `folder`, which then opens as a workspace of its own. Stops background jobs. */
gboolean workspace_copy(Workspace *ws, const char *folder, GError **error);

/* As sandbox_summary(): "overlay, no network", say. */
char *workspace_summary(Workspace *ws, guint hosts);
/* As sandbox_place(), sandbox_label() and so on. */
const Place *workspace_place(Workspace *ws);
const char *workspace_place_label(Workspace *ws);
const char *workspace_place_briefing(Workspace *ws);
const char *workspace_place_setup(Workspace *ws);
gboolean workspace_finish_place_setup(Workspace *ws, GError **error);
gboolean workspace_start_place(Workspace *ws, Cancel *cancel, GError **error);
/* FALSE where nothing can confine a command. On this machine each must then be approved first. */
gboolean workspace_confines(Workspace *ws);
/* Whether its commands have a loopback of their own, so that no other session's server clashes. */
gboolean workspace_has_own_ports(Workspace *ws);
AllowedHosts *workspace_hosts(Workspace *ws); /* Any thread, at any time. */

/* The paths of the scripts that the user's checks run, which are marked as tests are. */
void workspace_set_runners_take(Workspace *ws, GPtrArray *paths);

/* Steps */

/* Gets the next step's sandbox ready in the background; call it while the model thinks. */
void workspace_prepare(Workspace *ws);
/* Merges the user's edits into the layer, so that what follows sees a fresh view. Cheap. */
gboolean workspace_refresh(Workspace *ws, GError **error);
/* Readable after the user touched the real tree, until the next workspace_refresh(); or -1. */
int workspace_watch_fd(Workspace *ws);

typedef struct {
    char *text;
    gboolean for_model, for_user;
} WorkspaceNotice;

/* What happened since the last call and needs saying: a conflict, a restarted job, a step past
 * the cap of undo. Each is a WorkspaceNotice. */
GPtrArray *workspace_take_notices(Workspace *ws);

typedef struct {
    GPtrArray *changed;   /* Paths, ignored ones too; a build folder counts as one. */
    GPtrArray *deleted;   /* The user's non-ignored files that went; not by a rename or checkout. */
    guint added, removed; /* Lines, where they are cheap to count. */
    gboolean counted_in_part;
    gint64 record; /* Names this record, also after a restart; 0 if it stored nothing. */
} Effect;

void effect_free(Effect *effect);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Effect, effect_free)

/* Stores what changed since the last record as part of `step`. Call it after each tool call. */
Effect *workspace_record(Workspace *ws, gint64 step, GError **error);
/* Takes back that one record; -1 means the last. What was recorded, accepted or rejected since
 * stays, and has the last word where it overlaps. A record that is gone already is no error. */
gboolean workspace_undo_one(Workspace *ws, gint64 record, GError **error);
/* The last record that stored something and was not taken back; 0 for none. */
gint64 workspace_last_record(Workspace *ws);
/* The last step whose changes are still in the view; 0 for none. */
gint64 workspace_last_step(Workspace *ws);
/* Takes back all steps after `step`. The real tree, and so what was accepted, stays. */
gboolean workspace_undo_to(Workspace *ws, gint64 step, GError **error);

/* Files in the view. Links are followed, but never out of the project or an added folder. */

/* The path from the root that `path` leads to, whether or not a file is there: "." for the root,
 * and an absolute path inside an added folder. */
char *workspace_resolve(Workspace *ws, const char *path, GError **error);
/* For reading; the caller closes it before the next command. -1 with BELAY_ERROR_NOT_FOUND,
 * or another error for what is no regular file. */
int workspace_open_file(Workspace *ws, const char *path, GError **error);
/* The whole file; an error if it is larger than `max_bytes`. */
GBytes *workspace_read(Workspace *ws, const char *path, gsize max_bytes, GError **error);
/* Makes missing folders, and keeps an existing file's mode. */
gboolean workspace_write(Workspace *ws, const char *path, GBytes *content, GError **error);
/* Sorted names, those of folders ending in a slash. */
GPtrArray *workspace_list(Workspace *ws, const char *path, GError **error);
/* Up to `max` of the user's files, ignored ones too, that removing `pattern` (a path or a shell
 * glob) would take out of the view. What the agent made is not the user's. */
GPtrArray *workspace_user_files(Workspace *ws, const char *pattern, guint max);

/* Commands. A timeout, a limit and a cancel are results; errors mean that it did not run. */

CommandResult *workspace_run(Workspace *ws, const Command *command, Cancel *cancel, GError **error);
/* On all that the view has, but its writes are thrown away. For a check, see check.h. */
CommandResult *workspace_run_thrown_away(Workspace *ws, const Command *command, Cancel *cancel,
                                         GError **error);
Jobs *workspace_jobs(Workspace *ws);
/* Starts the jobs that review or undo stopped. The next step or command does so by itself; call
 * this when the user has paused in a review and no step is coming. */
void workspace_resume_jobs(Workspace *ws);
/* An interactive shell in the view; see sandbox_shell(). */
gboolean workspace_shell(Workspace *ws, int terminal, const char *term, Cancel *cancel,
                         GError **error);

/* Review. Each of these refreshes first. */

/* An id of the content of the view's non-ignored files. Accepting leaves it as it is. */
char *workspace_revision(Workspace *ws, GError **error);
/* What is pending. */
Change *workspace_change(Workspace *ws, GError **error);
Change *workspace_step_change(Workspace *ws, gint64 step, GError **error);
/* All that was accepted, and not taken back. */
Change *workspace_accepted(Workspace *ws);
Change *workspace_uncommitted(Workspace *ws); /* The part of that which is in no commit. */
gboolean workspace_has_pending(Workspace *ws);
/* Whether removing the workspace would lose something that no build or install makes again: what is
 * pending or dormant, the agent's ignored files, or its commits and stashes. TRUE on failure. */
gboolean workspace_holds_work(Workspace *ws);
/* Whether the real tree or the view has anything at this path from the root. No refresh. */
gboolean workspace_knows(Workspace *ws, const char *path);
/* Whether git ignores the file at this path from the root; and whether, beyond that, a build or an
 * install makes it again. Both are FALSE where git cannot say what it tracks. */
gboolean workspace_is_ignored(Workspace *ws, const char *path);
gboolean workspace_is_product(Workspace *ws, const char *path);
/* What the session in `folder` had pending at its last record, with the ids that
 * workspace_change() gives. Writes nothing and needs no lock: any thread, even during a command. */
Change *workspace_peek(const Project *project, const char *folder, const Settings *settings,
                       GError **error);

/* What is known of the real tree's files. */
typedef struct Revisions Revisions;
void revisions_free(Revisions *revisions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Revisions, revisions_free)
/* The revision that the session in `folder` would have if it were opened now, likewise without a
 * lock. NULL where that takes a merge, or cannot be read. Calls that pass the same `*shared`, which
 * starts as NULL, look at the real tree only once. */
char *workspace_peek_revision(const Project *project, const char *folder, const Settings *settings,
                              Revisions **shared);

/* Everything pending, narrowed by whichever fields are set. */
typedef struct {
    char *const *paths;  /* Files or folders, from the root. */
    const char *file_id; /* Refuse unless the one file in `paths` still has this id. */
    guint hunk;          /* ChangeHunk.number. */
    const GArray *hunks; /* Or several of those numbers, as guint, in any files. */
    /* Within `hunk`, only lines[first_line] and those after, `line_count` in all. */
    guint first_line, line_count;
    gboolean ignored;      /* Changed ignored files too. */
    gboolean skip_reverts; /* Leave hunks that revert the user's work pending. */
    /* While the user is away (branch.h), an accept without this is BELAY_ERROR_WAITING. */
    gboolean brings_here;
    /* ChangeFile.id by ChangeFile.path, of what the person saw; NULL for no limit. Other pending
     * files stay pending. A chosen file that now has another id is BELAY_ERROR_CONFLICT. */
    GHashTable *shown;
} Selection;

typedef struct {
    GPtrArray *paths;       /* What was applied, or taken out. */
    GPtrArray *conflicts;   /* Paths that stay pending for a conflict. */
    GPtrArray *skipped;     /* Paths that stay pending for `skip_reverts`. */
    GPtrArray *unseen;      /* Paths that stay pending since they are not in `shown`. */
    GPtrArray *ignored;     /* The agent's ignored files that were not applied, products aside. */
    GPtrArray *left_behind; /* Changed dependency folders that were not applied. */
    char *patch;            /* The same as valid UTF-8 diff text, for quoting. */
    char *brought_from;     /* The branch that the session left for this accept; or NULL. */
} Outcome;

void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

Outcome *workspace_accept(Workspace *ws, const Selection *selection, GError **error);
Outcome *workspace_reject(Workspace *ws, const Selection *selection, GError **error);
/* Takes back the last accept or reject, whose hunks are then pending again. */
Outcome *workspace_take_back(Workspace *ws, gboolean *was_accept, GError **error);
/* Commits what was accepted and is not yet committed, and nothing else, with the user's own git.
 * Returns what git said. */
char *workspace_commit(Workspace *ws, const char *message, GError **error);
/* Fails as that would for any message, short of running hooks. Nothing is committed. */
gboolean workspace_rehearse_commit(Workspace *ws, GError **error);
