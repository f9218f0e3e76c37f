/* The append-only events of a project's sessions. */
#pragma once
#include "core/base/json.h"
#include "core/journal/db.h"

typedef void (*EventFunc)(const cJSON *event, gpointer data);

/* `event` has its "seq". `whole` is the output of which its text shows only a part; or NULL. */
gboolean journal_append(Db *db, const char *session, const cJSON *event, const char *whole,
                        GError **error);
/* In order. `type` NULL gives all. */
gboolean journal_replay(Db *db, const char *session, const char *type, EventFunc on_event,
                        gpointer data, GError **error);

/* Appends the events from `from_seq` on as they are stored, one a line. */
gboolean journal_append_lines(Db *db, const char *session, gint64 from_seq, GString *lines,
                              GError **error);

/* A session counts, and becomes the latest, each time that it is marked as used. */
gboolean journal_mark_used(Db *db, const char *session, GError **error);
/* Makes it count without that, just below `other`. */
gboolean journal_list_below(Db *db, const char *session, const char *other, GError **error);
/* The latest first: [{"id", "goal", "status" (unless a turn is unfinished), "updated", "steps",
 * "branch", and for a child "forked_from" and "name"}]. With `noted`, only those that have a note
 * with that key. */
cJSON *journal_sessions(Db *db, const char *noted, GError **error);
GPtrArray *journal_ids(Db *db); /* Only their ids, in that order. */
/* Whether the session's last gate or question has no answer. */
gboolean journal_is_at_gate(Db *db, const char *session);
/* The full id for an id, the start of one, or "latest". */
char *journal_find(Db *db, const char *wanted, GError **error);
/* Leaves out what `from` has journalled of its children. */
gboolean journal_copy(Db *db, const char *from, const char *to, GError **error);
/* The same, but the copy is not listed. */
gboolean journal_copy_for_child(Db *db, const char *from, const char *to, GError **error);
gboolean journal_remove(Db *db, const char *session, GError **error);

/* What tools note for a session; NULL when there is no such key. */
char *journal_noted(Db *db, const char *session, const char *key);
gboolean journal_note(Db *db, const char *session, const char *key, const char *value,
                      GError **error);
/* Adds to a note that is a number, which several processes may do at once. If that would take it
 * past `most`, it stays as it is: BELAY_ERROR_BUDGET. */
gboolean journal_add_to_note(Db *db, const char *session, const char *key, double amount,
                             double most, GError **error);
