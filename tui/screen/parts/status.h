/* What the frame around the panes knows of the session, folded from events. */
#pragma once
#include "core/base/json.h"

/* A point that the session can go back to. */
typedef struct {
    gint64 step; /* Going there keeps the steps up to this one. */
    char *text;
    gboolean is_message; /* It lies just before the user said `text`. */
} RewindPoint;

typedef struct {
    GHashTable *latest; /* The newest event of each type that status_latest() serves. */
    GArray *points;     /* RewindPoint, oldest first. */
    char *outcome;      /* How the last turn or check ended; NULL during one. */
    char *last_reply;
    gboolean just_attached; /* The last event was the first "ready". */
    gboolean has_spoken;    /* The user has sent a message since this screen opened. */
    gint64 step;
    gint64 retry_time; /* When a failed request is sent again, by the journal's clock; or 0. */
    gint64 turn_began_ms, turn_ms; /* The first by the monotonic clock. */
    gint64 first_time;             /* The turn's start by the journal's clock. */
} Status;

Status *status_new(void);
void status_free(Status *status);
void status_fold(Status *status, const cJSON *event, gint64 now_ms);

/* The newest ready, status, context, change, queue, jobs, plan, review or end; or NULL. */
const cJSON *status_latest(const Status *status, const char *type);
const char *status_text(const Status *status, const char *type, const char *key); /* Or "". */
gint64 status_number(const Status *status, const char *type, const char *key);

gboolean status_is_ready(const Status *status);
gboolean status_is_busy(const Status *status);     /* A turn is under way, at a gate too. */
gboolean status_is_proving(const Status *status);  /* That does not count as busy. */
gboolean status_has_work(const Status *status);    /* That, or a message waits for one. */
gint64 status_retry_left_ms(const Status *status); /* 0 when no retry is awaited. */
const char *status_word(const Status *status);
const cJSON *status_commits(const Status *status); /* Their listing; or NULL. */
/* "2 files wait for review", or the same of commits, to g_free(); NULL when none does. */
char *status_pending(const Status *status);
