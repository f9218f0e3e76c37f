/* A project's sessions, from outside. Reading takes no lock, and works beside a running belay. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/journal/state.h"
#include "core/workspace/commits.h"

/* Newest first: [{"id", "goal", "status", "updated" (ms since 1970), "steps", "branch",
 * "pending" (files), "open" (a belay holds it)}] */
cJSON *sessions_list(const Project *project, const Settings *settings, GError **error);
/* Those rows, without "pending", for the sessions besides this one that a belay holds. A parent
 * that runs children stands for them. */
cJSON *sessions_open_beside(const Project *project, const char *session);
/* A session has news when it has ended or come to a gate with nobody there, until a person is told.
 * The second returns the rows of those sessions, and counts that as telling. */
void sessions_set_news(Db *db, const char *session, gboolean has_news);
cJSON *sessions_take_news(const Project *project);
/* The seq of the gate that a subcommand last printed, until it is answered from there; or 0. */
gint64 sessions_printed_gate(const Project *project, const char *session);
void sessions_set_printed_gate(const Project *project, const char *session, gint64 seq);
/* The person wants nothing more of the session. That holds until its next message or review. */
void sessions_set_dropped(Db *db, const State *state);
gboolean sessions_is_dropped(Db *db, const State *state);
/* The person has chosen this try over the others. */
gboolean sessions_set_kept(Db *db, const char *session, GError **error);
gboolean sessions_is_kept(Db *db, const char *session);
/* This task's change has joined its lead's view. */
void sessions_set_joined(Db *db, const char *session);
gboolean sessions_has_joined(Db *db, const char *session);
/* For a copy, which has not been shown, dropped or kept. */
gboolean sessions_clear_marks(Db *db, const char *session, GError **error);
gboolean sessions_is_open(const Project *project, const char *session);
gboolean sessions_is_in_turn(const Project *project, const char *session);
/* What its events add up to. */
State *sessions_state(const Project *project, const char *session, GError **error);
/* The full id for an id, the start of one, or "latest". */
char *sessions_find(const Project *project, const char *wanted, GError **error);
/* Calls `on_event` for each journalled event, in order. */
gboolean sessions_replay(const Project *project, const char *session,
                         void (*on_event)(const cJSON *event, gpointer data), gpointer data,
                         GError **error);
/* What a session had pending at its last step. */
Change *sessions_peek(const Project *project, const Settings *settings, const char *session,
                      GError **error);
/* Likewise its commits; NULL if it has none, or they cannot be read. */
Commits *sessions_peek_commits(const Project *project, const Settings *settings,
                               const char *session);
/* Its revision now, as workspace_peek_revision() finds it; NULL if no check has run. */
char *sessions_peek_revision(const Project *project, const Settings *settings, const State *state,
                             Revisions **shared);
/* Removes sessions last used before `before_ms` that are not open and have nothing pending.
 * Returns their ids. */
GPtrArray *sessions_prune(const Project *project, const Settings *settings, gint64 before_ms,
                          GError **error);

/* For a session that opens. */

char *sessions_new_id(const Project *project);
char *sessions_layer(const Project *project, const char *session); /* The workspace's folder. */
/* A descriptor that holds the session until it is closed; -1 with BELAY_ERROR_BUSY. */
int sessions_lock(const Project *project, const char *session, GError **error);
/* A descriptor that marks the session as in a turn until it is closed, or belay dies; or -1. */
int sessions_mark_running(const Project *project, const char *session);
gboolean sessions_remove(Db *db, const Project *project, const char *session, GError **error);
/* Removes the unpacked images that were last used before then, and that no session of any project
 * keeps to. Returns how many. */
guint sessions_prune_images(gint64 before_ms);
