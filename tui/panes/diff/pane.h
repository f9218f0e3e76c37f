/* The Diff pane's state, and its cursor. */
#pragma once
#include "tui/panes/diff/code.h"
#include "tui/panes/diff/comment-rows.h"
#include "tui/panes/diff/decisions.h"
#include "tui/panes/diff/folds.h"
#include "tui/panes/diff/ticks.h"

typedef enum {
    SIDES_BY_WIDTH,
    SIDES_ONE,
    SIDES_TWO,
} Sides;

/* As a step: what changed since the user looked. */
#define STEP_UNSEEN (-1)
/* This and the steps below it: the rows of commit-list.h. */
#define STEP_FIRST_COMMIT_ROW (-2)

/* What an open prompt or editor is about. */
typedef struct {
    cJSON *request;   /* That it completes. */
    char *copy;       /* The file that the editor saved. */
    char *doubt;      /* Why the decision needs confirming. */
    gboolean is_held; /* The box that asks so opens when the keys are known to be meant. */
    Decision *decision;
} Subject;

/* What a sentence's letters can change by themselves; see PaneOps.save_look. */
typedef struct {
    gint64 step;
    guint cuts;
    gboolean wraps, has_range;
} DiffLook;

typedef struct DiffPane DiffPane;

struct DiffPane {
    const Host *host;
    Scroller *scroller;
    DiffListing *pending;
    DiffListing *of_step; /* Shown in its place, unless NULL. */
    gint64 step, wanted_step;
    GQueue asked_steps;
    GArray *steps; /* gint64: those that changed files. */
    GPtrArray *cuts;
    Folds *folds;
    Decisions *decisions;
    CommentRows *comments;
    GQueue written; /* The texts of comments that the session has not yet answered for. */
    Ticks *ticks;
    Subject subject;
    DiffLook saved_look;
    Bookmark *pending_cursor; /* Where to come back to from a step. */
    Bookmark *range_start;    /* Of the lines for a comment; NULL while none are marked. */

    cJSON *evidence;      /* The last "change" event. */
    GHashTable *untested; /* From its proof; see CodeStyle. */
    GPtrArray *checks;    /* The commands that have run as checks. */
    gboolean checking, proving;
    gboolean has_accepted; /* Files, since the last commit that was made or taken. */
    /* The newest event, and the newest when this round began: when the user came to Diff, or sent
     * comments. What they have seen since then still counts as new to them. */
    gint64 last_seq, round_seq;
    guint visit; /* Panes.visits at that time. */

    /* The list of commits: its first row on screen, how many are, and its height with its notes. */
    int list_top, list_rows, list_height;
    gint64 commits_changed_us;

    CodeStyle style;
    Sides sides;
    int sidebar_width; /* 0 while the files are listed above the hunks. */
    int sidebar_top;
    gboolean placed; /* The person has been here, so that the cursor is theirs. */
    gboolean focused;
    gint64 surprise_us;   /* When the cursor last came to a hunk that the user did not expect. */
    const char *surprise; /* Says why a key that soon does nothing. */
    GBytes *own_edit;     /* What the user saved in their editor, until the session answers. */
};

DiffListing *diff_listing(const DiffPane *pane);
gboolean diff_shows_unseen(const DiffPane *pane);
/* That of the pending file of this name. */
Tick diff_tick(const DiffPane *pane, const ChangeFile *file);
/* What is under the cursor; -1 or NULL when there is none. */
int diff_current(DiffPane *pane);
const Item *diff_current_item(DiffPane *pane);
const Piece *diff_current_piece(DiffPane *pane);
/* The file under the cursor as it is pending, if it is with the content that shows; else NULL. */
const ChangeFile *diff_pending_file(DiffPane *pane);
/* The first and the last item of the marked range; FALSE while there is none. */
gboolean diff_range(DiffPane *pane, guint *first, guint *last);

void diff_note_surprise(DiffPane *pane, const char *why);
/* Puts the cursor on an item, and shows as much of its hunk as fits. */
void diff_go_to_item(DiffPane *pane, guint item);
void diff_go_to_file(DiffPane *pane, guint index); /* Of its section. */
/* Call it when the folds or the comments have changed. */
void diff_refold(DiffPane *pane);
/* Lists the pending change again, and keeps the cursor on what it was on. */
void diff_relist(DiffPane *pane, Change *change);
/* Begins a round if the user has come from another pane since the last call. */
void diff_note_visit(DiffPane *pane);
void diff_request_step(DiffPane *pane, gint64 step);
/* Shows the change that the request returns as that step. */
void diff_request_as_step_take(DiffPane *pane, gint64 step, cJSON *request);
void diff_show_pending(DiffPane *pane);
void subject_clear(Subject *subject);
