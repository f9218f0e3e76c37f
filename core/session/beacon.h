/* How a session's server tells any board that something has happened, without being asked. It keeps
 * a small file in one folder that all projects share, and writes it again after each event. A board
 * watches that folder, and so also sees the file close when the server is killed. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"

typedef struct Beacon Beacon;

/* For the holder of the session. NULL if it cannot be written: a board then only lags. */
Beacon *beacon_new(const Project *project, const char *session);
void beacon_free(Beacon *beacon); /* While the session is still held. */
/* For a holder that is no server, and has changed the session: boards read it again. */
void beacon_flash(const Project *project, const char *session);

/* Needs the session's lock. From now on, a client that gets no answer may take that for a fault. */
void beacon_set_listening(Beacon *beacon);
gboolean beacon_heeds(const cJSON *event); /* Any thread. */
/* Needs the session's lock. With `event` NULL it writes only if `in_turn` is news. */
void beacon_signal(Beacon *beacon, const cJSON *event, gboolean in_turn);

/* For those who watch. */

char *beacon_folder(void);
/* The name of its file: that of the project's state folder, a dot, and the id. */
char *beacon_name(const Project *project, const char *session);
/* {"in_turn", and perhaps "listens", "status", "detail", "last" (the last call), "address" (the
 * first that a job serves at)}. NULL if no server holds it. */
cJSON *beacon_read(const Project *project, const char *session);
