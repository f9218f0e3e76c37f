/* Workers: a fresh context and a share of the budget for one part of the work. */
#pragma once
#include "core/agent/actor.h"

enum {
    MAX_WORKERS = 6
};

typedef struct {
    ActorRole role;
    const char *task;
    const char *check; /* A writer's; or NULL. */
} Assignment;

/* Runs a writer's check, and returns its evidence. A failure's output is added to `feedback`. */
typedef const cJSON *(*RunCheck)(Actor *actor, const char *command, const char *task,
                                 GString *feedback, GError **error);

/* Runs the researchers side by side, then the writers in turn. `report` gets what each said,
 * and beside it what belay itself found. `sound` is FALSE if the two disagree for any of them. */
gboolean workers_run(Call *call, const Assignment *assignments, guint count, RunCheck run_check,
                     GString *report, gboolean *sound, GError **error);
