/* What a session's events add up to, apart from the conversation itself. */
#pragma once
#include "core/journal/family.h"
#include "core/journal/journal.h"
#include "core/plan/card.h"

typedef struct {
    char *text;
    gint64 seq;
    gboolean opens;         /* No earlier one was unfinished, so this is a goal and no steering. */
    gboolean finished;      /* A later turn ended well. */
    gboolean changed_files; /* The work on this goal did. Never set for steering. */
} UserRequest;

typedef struct {
    gint64 input, cached, output;
    double cost;
    gboolean unpriced; /* Some of it had no known price. */
} Spending;

/* Read the fields freely; only state_fold() writes them. */
typedef struct {
    char *id, *parent, *branch, *model, *mode;
    gint64 seq, updated_ms;
    gint64 window; /* Of the lead's last model; or 0. */
    gboolean window_is_guessed;
    gint64 step;       /* The last; workers' steps count too. */
    gint64 turn_steps; /* Since the user's last message. */
    gint64 attempt, attempt_steps;
    Spending spent;
    cJSON *place;          /* That of the "session" event; NULL for this machine. */
    cJSON *limits;         /* The last "limits" event; or NULL. */
    cJSON *end;            /* How the last turn ended; NULL while one runs, and after a kill. */
    cJSON *gate;           /* The "approval" or "question" that has no answer; or NULL. */
    cJSON *last_answer;    /* The newest "answer" event; or NULL. */
    cJSON *inbox;          /* The "received" events of messages that the model has not been sent. */
    cJSON *commit_answers; /* The "review" events of answers on commits that still stand. */
    gint64 last_review;    /* The seq of the newest accept, reject or take-back; or 0. */
    gint64 last_change;    /* The seq of the newest result that changed a file; or 0. */
    gint64 last_command;   /* The seq of the newest result of a command; or 0. */
    gint64 last_plan;      /* The seq of the newest "plan" event; or 0. */
    cJSON *contract;       /* The last "card" event; or NULL. */
    Card *card;
    cJSON *graph, *evidence;
    gboolean by_task;    /* belay hands the plan's tasks to sessions of their own. */
    cJSON *assignment;   /* In such a session, its last "assignment" event; else NULL. */
    GPtrArray *requests; /* UserRequest */
    char *answer;        /* The model's last words to the user. */
    char *summary;       /* Of the lead's steps that a compaction dropped; or NULL. */
    cJSON *failures;     /* The output of each check whose last run failed, by its command. */
    cJSON *failed_call;  /* The last "result" that went badly since the user's message; or NULL. */

    /* Strings, oldest first. */
    GPtrArray *rules;             /* From "always" answers. */
    GPtrArray *decisions, *risks; /* Sentences for the handoff. */
    GPtrArray *refused;           /* What gates asked, with nobody there to answer. */
    GPtrArray *changed, *read;    /* Paths; only the newest are kept. */
    GHashTable *accepted;         /* Paths. */
    GHashTable *workers;          /* Name to task, of those that have not ended. */
    GHashTable *call_ids;
    guint workers_started;
    Family family;
} State;

State *state_new(void);
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

void state_fold(State *state, const cJSON *event);
/* Replays a session. `on_event` (may be NULL) sees the events that no rewind took back. */
State *state_load(Db *db, const char *session, EventFunc on_event, gpointer data, GError **error);

/* The request that began the latest piece of work, else the card's goal; or NULL. */
const char *state_goal(const State *state);
gint64 state_goal_seq(const State *state);  /* Of that request; or 0. */
char *state_whole_goal(const State *state); /* With the messages that followed it. */
/* As state_goal(), but it passes over goals that changed no file, such as questions. */
const char *state_goal_of_change(const State *state);
/* Adds to the "session" event of a successor what it takes over besides the plan and the card. */
void state_bequeath(const State *state, cJSON *event);
/* FALSE, with BELAY_ERROR_USAGE, for a step that it has not reached. */
gboolean state_has_step(const State *state, gint64 step, GError **error);
gboolean state_has_open_request(const State *state);
/* The last turn's status; one without an end was "interrupted", or is "waiting". After tries
 * it is "ranked", since the status in the "end" is the best try's. */
const char *state_status(const State *state);
/* For a session with nothing pending: "accepted" if the user took any of its change or commits,
 * "rejected" if none, or NULL if they have not reviewed since the last change. */
const char *state_review_outcome(const State *state);
/* For the same: that outcome in place of "stale", since nothing depends on the old pass now. */
const char *state_status_once_reviewed(const State *state, const char *status);
/* Whether the user has reviewed since the last turn ended, and so knows how it did. */
gboolean state_is_reviewed_since_end(const State *state);
