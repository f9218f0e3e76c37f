/* Finds and reads past text. A ref names an event: "e12" in the asking session, and
 * "SESSION/e12" in another. */
#pragma once
#include "core/journal/db.h"

char *recall_ref(gint64 seq);
/* The whole text of an event. */
char *recall_read(Db *db, const char *session, const char *ref, GError **error);
/* The best lines of the best events of all sessions, each under its ref; "" for none. */
char *recall_search(Db *db, const char *session, const char *query, GError **error);
/* The same in one event, which gives more of its lines. */
char *recall_search_ref(Db *db, const char *session, const char *ref, const char *query,
                        GError **error);

/* `tool` is what made the text: a tool's name, "attached" for the files of a message, or "check".
 * `subject` is the call's, or the check's command; or "". Return TRUE to stop. */
typedef gboolean (*RecallTest)(const char *tool, const char *subject, const char *text,
                               gconstpointer data);
/* The seq of the session's newest output that passes `test`; or 0. Failures are left out. */
gint64 recall_find_output(Db *db, const char *session, RecallTest test, gconstpointer data);

/* Call it in the transaction that removes the session's events. */
gboolean recall_forget(Db *db, const char *session, GError **error);
