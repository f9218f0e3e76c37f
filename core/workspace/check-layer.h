/* The layer on which checks run. It starts from the real tree, and gets from the view only what a
 * plan lists, so nothing else of the agent's can sway a check. */
#pragma once
#include "core/workspace/laid-files.h"
#include "core/workspace/private.h"

typedef struct CheckPlan CheckPlan;

/* What an accept and the install would give, with the user's versions of `restore` (or NULL). It
 * reads the view, so use it before anything else runs there. */
CheckPlan *check_plan_accepted(Workspace *ws, const GPtrArray *sites, const GPtrArray *restore);
/* All that the view has. */
CheckPlan *check_plan_view(Workspace *ws);
/* Nothing of the agent's: the real tree as it is, or the session's branch while the user is away.
 */
CheckPlan *check_plan_start(Workspace *ws);
void check_plan_free(CheckPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckPlan, check_plan_free)

/* Each WithheldThing: what the view has and the plan leaves out, caches aside. */
const GPtrArray *check_plan_withheld(const CheckPlan *plan);

/* Makes `layers` hold the plan; ws->check_layers are opened on first use. With `*warm`, the build
 * output of earlier checks may stay; it is left TRUE only if some did. */
gboolean check_layer_fill(Workspace *ws, ViewLayer **layers, const CheckPlan *plan, gboolean *warm,
                          GError **error);
/* After that, on the project's layer. Each file is newer than any build output. */
gboolean check_layer_lay(Workspace *ws, ViewLayer *layer, LaidFiles *files, GError **error);
/* Takes out what was laid and built. If that fails, the next cold fill does it. */
void check_layer_clear(Workspace *ws, ViewLayer **layers);

/* The command as a check runs it. */
Command check_command(const Command *command);
/* Call it before a check. Jobs run beside it, unless it is to be `alone`, or on another machine,
 * where nothing keeps a job out of the check's files. They are then stopped until the next step. */
void check_layer_settle_jobs(Workspace *ws, gboolean alone);
/* `view` lacks only its layers. With `over_view`, overlays lie on top of the agent's. */
CommandResult *check_layer_run(Workspace *ws, ViewLayer *const *uppers, gboolean over_view,
                               SandboxView view, const Command *command, Cancel *cancel,
                               GError **error);

/* The file that says what the build output in ws->check_layers comes from, and what warm starts
 * have saved. It is only a cache: without it, the next check starts cold. */
char *check_layer_history_path(const Workspace *ws);
void check_layer_forget_history(const Workspace *ws);
