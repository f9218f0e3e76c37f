/* Finds and reads past text. A ref names an event: "e12" in the asking session, and
 * "SESSION/e12" in another. "f3" is the project's fact number 3. `session` is NULL when none asks.
 */
#pragma once
#include "core/base/json.h"
#include "core/journal/db.h"

char *recall_ref(gint64 seq);
/* The whole text of an event. */
char *recall_read(Db *db, const char *session, const char *ref, GError **error);
/* The best texts of all sessions, the best first: [{"ref", "session" (unless it is a fact of the
 * project's), "time", "kind", "stale" (for a fact), "by": "words" or "meaning", "lines": [{"line",
 * "text"}], "more_lines"}]. `nearest`, from vectors_nearest() or NULL, only adds to what the words
 * find. */
cJSON *recall_search(Db *db, const char *session, const char *query, const GArray *nearest,
                     GError **error);
void recall_print_lines(const cJSON *hit, GString *out);
/* The best lines of one text, as printed; "" for none. */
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
