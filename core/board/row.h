/* One session as the board shows it. Immutable and counted, so any thread may hold it. */
#pragma once
#include "core/plan/evidence.h"
#include "core/protocol/footprint.h"

/* In the order in which they are listed. */
typedef enum {
    URGENCY_GATE,     /* Its agent waits for an answer. */
    URGENCY_DECISION, /* It has ended, and left a change or some trouble. */
    URGENCY_WORKING,
    URGENCY_LEFT, /* As URGENCY_DECISION, but days ago. */
    URGENCY_DONE,
    URGENCY_GONE, /* It has been removed, and only `key` is set. */
} Urgency;

typedef struct {
    char *key; /* Unique among all projects' sessions. */
    char *id, *root, *project;
    char *task, *branch;
    char *first_task;    /* What it began with, once a later message has set `task`; else NULL. */
    char *address;       /* Where the user reaches a server that its jobs run; or NULL. */
    char *parent, *name; /* Of a try or a task's session, as in "try 2"; else NULL. */
    GStrv ranking;       /* The ids of its tries, the best first, once they are ranked; or NULL. */
    gboolean is_task;    /* Its change reaches the user's files through its parent. */
    Urgency urgency;
    char *state;  /* One word, as "checking", "verified" or "accepted". */
    char *detail; /* What it does now, or why it is in that state. May be empty. */
    char *answer; /* The model's last words; or NULL. */
    char *recent; /* Its last calls and words, one a line. */
    gboolean in_turn, can_continue;
    gboolean listens;   /* It has a server that takes clients. */
    gboolean is_silent; /* That server hangs or is suspended, so the rest may be out of date. */
    gint64 began_ms, updated_ms, step;
    gint64 worked_ms; /* Its last turn or review. A check by itself is neither. */
    double cost;      /* -1 where it is not known. */

    Change *change; /* What is pending; never NULL. */
    Footprint *footprint;
    Verdict verdict;
    /* Each may be NULL: two events, the last "review" event, and the listing of its commits. */
    cJSON *gate, *proof, *review, *commits;
} BoardRow;

BoardRow *board_row_new(const char *key);
BoardRow *board_row_ref(BoardRow *row);
void board_row_unref(BoardRow *row);

gboolean board_row_has_commits(const BoardRow *row);
/* Whether a person can still choose to land both: they are for one branch, and are not two tries at
 * one task. Only then does it matter what they share. */
gboolean board_rows_compete(const BoardRow *a, const BoardRow *b);
