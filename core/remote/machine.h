/* A session's share of another machine: the link to it, and the copies there. It connects when it
 * is first needed, and again after any failure. Same thread as the workspace. */
#pragma once
#include "core/remote/replica.h"

typedef struct {
    Trip trip; /* Its `link` is NULL while there is none. */
    char *folder, *base;
    char *root; /* Where commands find the project's root; NULL until it has connected. */
    char *session, *key, *name; /* server.bash's SESSION, KEY and NAME. */
    ViewJudge judge;
    SandboxLayer layer; /* The project's root in the session's view. It owns the strings. */
    Replica *view;      /* NULL without a link. */
    GHashTable *others; /* The Replica of each other view, by its upper folder. */
    char *undo_mark; /* When the build output there was last removed; NULL if nothing is there. */
} Machine;

/* Takes `way`. Keeps its files in `folder`. */
Machine *machine_new(const SandboxSpec *spec, const Transport *transport, gpointer way,
                     gpointer local, const char *folder);
void machine_free(Machine *machine);
void machine_set_view(Machine *machine, const SandboxView *view);

gboolean machine_connect(Machine *machine, Cancel *cancel, GError **error);
void machine_disconnect(Machine *machine);
/* Connects, and makes a copy there equal to `view`, or to the session's for NULL. */
Replica *machine_prepare(Machine *machine, const SandboxView *view, Cancel *cancel, GError **error);
gboolean machine_remove_copy(Machine *machine, const SandboxView *view, GError **error);
/* Removes the session's folder there, if the machine answers within ten seconds. */
void machine_vacate(Machine *machine);
/* One more link, to the same folder. */
Link *machine_open_job_link(Machine *machine, GError **error);
/* Where commands find something under .belay. Only once it has connected. */
char *machine_own_path(const Machine *machine, const char *name);
