/* A project's sessions, from outside. Reading takes no lock, and works beside a running belay. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/journal/db.h"
#include "core/protocol/change.h"

/* Newest first: [{"id", "goal", "status", "updated" (ms since 1970), "steps", "pending" (files),
 * "open" (a belay holds it)}] */
cJSON *sessions_list(const Project *project, const Settings *settings, GError **error);
/* The full id for an id, the start of one, or "latest". */
char *sessions_find(const Project *project, const char *wanted, GError **error);
/* Calls `on_event` for each journalled event, in order. */
gboolean sessions_replay(const Project *project, const char *session,
                         void (*on_event)(const cJSON *event, gpointer data), gpointer data,
                         GError **error);
/* What a session had pending at its last step. */
Change *sessions_peek(const Project *project, const Settings *settings, const char *session,
                      GError **error);
/* Removes sessions last used before `before_ms` that are not open and have nothing pending.
 * Returns their ids. */
GPtrArray *sessions_prune(const Project *project, const Settings *settings, gint64 before_ms,
                          GError **error);

/* The keys under [model] that a session was given as options, and keeps. Ends with NULL. */
extern const char *const sessions_model_keys[];
/* Their values, as settings; none for a session that was given none. */
Settings *sessions_kept_model(const Project *project, const char *session, GError **error);

/* For the agent. */

/* `chosen` is the model that the person changed to; or NULL. */
gboolean sessions_keep_model(const Project *project, const char *session, const Settings *settings,
                             const char *chosen, GError **error);

char *sessions_new_id(const Project *project);
char *sessions_layer(const Project *project, const char *session); /* The workspace's folder. */
/* A descriptor that holds the session until it is closed; -1 with BELAY_ERROR_BUSY. */
int sessions_lock(const Project *project, const char *session, GError **error);
gboolean sessions_remove(Db *db, const Project *project, const char *session, GError **error);
/* Finishes or takes back each accept that a kill cut short, in the sessions that are not open. */
void sessions_mend(const Project *project, const Settings *settings);
