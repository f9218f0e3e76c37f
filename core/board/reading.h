/* Reads a session into a row, from outside and without a lock. It keeps what it has folded of a
 * running one, and then reads only the new events. One thread at a time. */
#pragma once
#include "core/board/row.h"
#include "core/journal/db.h"
#include "core/workspace/tree-watch.h"

/* A project, with what the readings of its sessions share. */
typedef struct {
    Project *project;
    const Settings *settings;
    Db *db;           /* NULL until the project has a journal. */
    Revisions *tree;  /* Free it when `watch` reports a change. */
    TreeWatch *watch; /* NULL until a row depends on the user's files. */
} BoardProject;

typedef struct Reading Reading;

Reading *reading_new(BoardProject *source, const char *session);
void reading_free(Reading *reading);

/* `has_server` FALSE: it is known to have none. Returns a row of URGENCY_GONE for a session that
 * has no task, or is not there. */
BoardRow *reading_take(Reading *reading, gboolean has_server);
/* The user's files have changed. Returns whether its row may have too. */
gboolean reading_outdate(Reading *reading, const BoardProject *source);
