/* The layer on which checks run. It starts from the real tree, and gets from the view only what a
 * plan lists, so nothing else of the agent's can sway a check. */
#pragma once
#include "core/workspace/private.h"

typedef struct CheckPlan CheckPlan;

/* What an accept and the install would give, with the user's versions of `restore` (or NULL). It
 * reads the view, so use it before anything else runs there. */
CheckPlan *check_plan_accepted(Workspace *ws, const GPtrArray *sites, const GPtrArray *restore);
/* All that the view has. */
CheckPlan *check_plan_view(Workspace *ws);
void check_plan_free(CheckPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckPlan, check_plan_free)

/* Each WithheldThing: what the view has and the plan leaves out, caches aside. */
const GPtrArray *check_plan_withheld(const CheckPlan *plan);

/* Makes ws->check_layers hold the plan. With `*warm`, the build output of earlier checks may stay;
 * it is left TRUE only if some did. */
gboolean check_layer_fill(Workspace *ws, const CheckPlan *plan, gboolean *warm, GError **error);
