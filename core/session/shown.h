/* The changes that clients were lately shown, so that an accept can name one and get only that.
 * Needs the session's lock. */
#pragma once
#include "core/agent/agent.h"

/* The names of the change that `belay diff` last printed, and of the one whose groups it last
 * listed. They outlast the server. */
#define SHOWN_PRINTED "printed"
#define SHOWN_GROUPED "grouped"

typedef struct Shown Shown;

Shown *shown_new(void);
void shown_free(Shown *shown);

void shown_add(Shown *shown, const Change *change);
void shown_keep_as(const char *name, const Agent *agent, const Change *change);

/* For the change of that name, a table as Selection.shown takes it; unref it. `id` gets the
 * change's id. NULL, with BELAY_ERROR_CONFLICT, for one that was not shown or is long gone. */
GHashTable *shown_find(const Shown *shown, const Agent *agent, const char *name, char **id,
                       GError **error);
