/* The Diff pane's state, and its cursor. */
#pragma once
#include "tui/panes/diff/code.h"
#include "tui/panes/diff/decisions.h"

typedef enum {
    SIDES_BY_WIDTH,
    SIDES_ONE,
    SIDES_TWO,
} Sides;

/* The place that an open prompt or editor is about. */
typedef struct {
    char *path, *file_id, *quote, *copy;
    char *doubt; /* Why the decision needs confirming. */
    int line;
    Decision *decision;
} Subject;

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
    Decisions *decisions;
    Subject subject;
    Bookmark *pending_cursor; /* Where to come back to from a step. */

    cJSON *evidence; /* The last "change" event. */
    gboolean checking;

    CodeStyle style;
    Sides sides;
    int sidebar_width; /* 0 while the files are listed above the hunks. */
    int sidebar_top;
    gboolean placed; /* The person has been here, so that the cursor is theirs. */
    gboolean focused;
    gint64 surprise_us;   /* When the cursor last came to a hunk that the user did not expect. */
    const char *surprise; /* Says why a key that soon does nothing. */
    /* While a burst of keys may yet be a sentence: where it began, and the box that it opens. */
    Bookmark *burst_start;
    void (*open_box)(DiffPane *pane);
};

const DiffListing *diff_listing(const DiffPane *pane);
/* The item under the cursor; -1 when there is none. */
int diff_current(DiffPane *pane);
void diff_note_surprise(DiffPane *pane, const char *why);
void diff_go_to_piece(DiffPane *pane, guint index);
void diff_go_to_file(DiffPane *pane, guint section);
/* Lists the pending change again, and keeps the cursor on what it was on. */
void diff_relist(DiffPane *pane, Change *change);
void diff_request_step(DiffPane *pane, gint64 step);
void diff_show_pending(DiffPane *pane);
void subject_clear(Subject *subject);
