/* What a pane is, what it may use, and which of them has the keys.
 *
 * A pane folds the agent's events into its own state, so resuming is replaying. Keep `on_event`
 * cheap, since a resume replays thousands at once. */
#pragma once
#include "tui/panes/requests.h"
#include "tui/widgets/ui.h"

/* In the order of Tab. */
typedef enum {
    PANE_TASKS,
    PANE_TRACE,
    PANE_DIFF,
    PANE_NOTES,
    PANE_CONTEXT,
    PANE_COUNT,
    FOCUS_COMPOSER = PANE_COUNT,
} PaneId;

typedef struct Panes Panes;

/* All that a pane may use of the workstation. It outlives the panes. */
typedef struct {
    Ui *ui;
    Requests *requests;
    Panes *panes;
    void (*run_command)(gpointer data, const char *line); /* See host_command(). */
    gpointer data;
} Host;

/* Runs a slash command, such as "/commit", "/shell", "/plan edit" or "/rewind 12". */
void host_command(const Host *host, const char *line);

typedef enum {
    CARE_DEFERRED, /* It is not run until its key is known to be meant. */
    /* These run at once, but while `Ui.holds_keys` do nothing final before `PaneOps.settle`. */
    CARE_ANSWER,
    CARE_WIDE_ANSWER,
    CARE_ASKS_REASON,
    CARE_TAKE_BACK,
} CareKind;

/* An action that would do harm if its key were only a letter of a sentence. */
typedef struct {
    const char *action;
    const char *request; /* For requests_about_shown(), if it must be about what showed; or NULL. */
    CareKind kind;
    gboolean opens_prompt; /* At once, so that its text may be typed ahead. */
} KeyCare;

/* Every function but `create` may be NULL. */
typedef struct {
    ViewOps view;
    gpointer (*create)(const Host *host);
    /* Every event, replayed or live, "done" included. Borrowed. */
    void (*on_event)(gpointer self, const Event *event);
    /* Context only: the one-row meter that is always on screen, after its title. */
    void (*draw_strip)(gpointer self, Canvas *canvas);
    /* Rows that would show it all, so that the layout wastes none; 0 when it is empty. */
    int (*wanted_rows)(gpointer self);
    const KeyCare *risky; /* Ends with a zeroed row; or NULL. */
    /* Whether it holds any answers. settle() carries them out, or drops them if not `meant`. */
    gboolean (*holds)(gpointer self);
    void (*settle)(gpointer self, gboolean meant);
    /* Keys that only change what shows run at once. So the look is saved before the first of a run,
     * and restored if the run turns out to be a sentence. */
    void (*save_look)(gpointer self);
    void (*restore_look)(gpointer self);
    /* Why an action does not apply now, if the user would expect it to; else NULL. */
    const char *(*why_not)(gpointer self, const Action *action);
    /* Esc. TRUE if the pane keeps the keys; else they go to the composer. */
    gboolean (*escape)(gpointer self);
} PaneOps;

struct Panes {
    const PaneOps *const *ops; /* By PaneId, as are the windows. */
    Window windows[PANE_COUNT];
    PaneId focus;
    PaneId front;      /* The one that shows when only one does. */
    guint visits;      /* Counts the moves of the focus. */
    gboolean zoomed;   /* Only one does, whatever the room. */
    gboolean expanded; /* Long outputs and reasoning are unfolded everywhere. */
};

/* Creates a pane from each of `ops`, and sets `host->panes`. Both are borrowed. */
Panes *panes_new(const PaneOps *const *ops, Host *host);
void panes_free(Panes *panes);

void panes_on_event(Panes *panes, const Event *event);
/* Shows a pane and gives it the keys; or gives them to the composer. */
void panes_focus(Panes *panes, PaneId focus);
/* The state of a pane, for that pane's own functions. */
gpointer panes_state(const Panes *panes, PaneId id);
/* The focused pane, else the one that scrolls from the composer. */
Window *panes_active(Panes *panes);
