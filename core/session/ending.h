/* How a turn ends: its status and the reason, as the plan and the proof change them. */
#pragma once
#include "core/agent/actor.h"

typedef struct {
    const char *status;
    char *reason;       /* The holder's to free. May be NULL. */
    gboolean unchecked; /* The turn changed nothing, so what is pending was not checked. */
    gboolean by_plan;   /* Its loose ends call for review, whatever the checks say. */
    const char *best;   /* After tries: the session whose ending this is. Else NULL. */
} Ending;

Ending ending_after(const GError *error); /* Of a turn that `error` cut short. */
/* Whether the "status" of `object` is that of a turn which did its work and failed no check. */
gboolean ending_went_well(const cJSON *object);

/* A task that fails a check of the user's fails the turn. One that fails the model's own, or needs
 * a person, counts only where the user has no check to say otherwise. `feedback` gets what another
 * attempt could mend. */
void ending_weigh_tasks(const cJSON *graph, Ending *ending, GString *feedback);
/* The reason, if a task fails a check of the user's; else NULL. */
char *ending_name_failed_task(const cJSON *graph);
void ending_weigh_loose_ends(Agent *agent, gboolean converses, Ending *ending);
/* Only a proof that was journalled after `since_seq` counts. */
void ending_weigh_proof(Agent *agent, Ending *ending, gint64 since_seq);
/* Makes it needs_review, with `why` among its reasons. */
void ending_doubt(Ending *ending, const char *why);

void ending_log(Agent *agent, const Ending *ending);
/* Between turns: logs a new "end" if the last one no longer holds. */
void ending_reconsider(Agent *agent, gboolean converses);
