#include "core/workspace/side-run.h"

#include "core/base/paths.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/check-layer.h"
#include "core/workspace/dependencies.h"

void side_outcome_free(SideOutcome *outcome)
{
    g_ptr_array_unref(outcome->results);
    g_free(outcome->revision);
    g_free(outcome->moved);
    g_free(outcome);
}

char *workspace_outbox(const Workspace *ws)
{
    return g_build_filename(ws->folder, "check", "outbox", NULL);
}

char *workspace_outbox_for_commands(const Workspace *ws)
{
    g_autofree char *folder = workspace_outbox(ws);

    return g_strdup(sandbox_outbox(ws->sandbox, folder));
}

GBytes *workspace_read_start(const Workspace *ws, const char *path, gsize max_bytes, guint *mode)
{
    g_auto(Fd) file = tree_open(pins_real_root(ws, path), path);
    struct stat st;

    if (file < 0 || fstat(file, &st) < 0 || !S_ISREG(st.st_mode))
        return NULL;
    *mode = version_git_mode(&(Version){ .mode = st.st_mode });
    return tree_read(file, max_bytes);
}

static CheckPlan *plan_run(Workspace *ws, const SideRun *run, GError **error)
{
    if (run->from_start)
        return check_plan_start(ws);
    g_autoptr(GPtrArray) sites = dependencies_sites(ws, error);
    return sites ? check_plan_accepted(ws, sites, NULL) : NULL;
}

static gboolean run_commands(Workspace *ws, ViewLayer **layers, const SideRun *run,
                             GPtrArray *results, Cancel *cancel, GError **error)
{
    g_autofree char *outbox = workspace_outbox(ws);
    SandboxView view = { .fresh = TRUE, .sealed = TRUE, .outbox = outbox };

    if (!paths_remove_tree(outbox, error) || !paths_make_folder(outbox, error))
        return FALSE;
    check_layer_settle_jobs(ws, FALSE);
    for (guint i = 0; i < run->count; i++) {
        Command command = check_command(&run->commands[i]);
        view.continues = i > 0;
        CommandResult *result = check_layer_run(ws, layers, FALSE, view, &command, cancel, error);

        if (!result)
            return FALSE;
        g_ptr_array_add(results, result);
        if (result->end != COMMAND_EXITED || (run->stops_at_failure && result->exit_code))
            break;
    }
    return TRUE;
}

static gboolean run_on_layers(Workspace *ws, ViewLayer **layers, const SideRun *run,
                              SideOutcome *outcome, Cancel *cancel, GError **error)
{
    outcome->revision = workspace_revision(ws, error);
    g_autoptr(CheckPlan) plan = outcome->revision ? plan_run(ws, run, error) : NULL;
    gboolean warm = FALSE;

    if (!plan)
        return FALSE;
    gboolean ran = check_layer_fill(ws, layers, plan, &warm, error) &&
                   (!run->laid || check_layer_lay(ws, layers[0], run->laid, error)) &&
                   run_commands(ws, layers, run, outcome->results, cancel, error);
    check_layer_clear(ws, layers);
    return ran;
}

/* An overlay costs nothing, so the checks keep theirs and what is built in it. A copy has no room
 * for a third tree. */
SideOutcome *workspace_side_run(Workspace *ws, const SideRun *run, Cancel *cancel, GError **error)
{
    g_autoptr(SideOutcome) outcome = g_new0(SideOutcome, 1);
    gboolean borrows = ws->layers[0]->ops == &copy_ops;
    ViewLayer *own[MAX_LAYERS] = { 0 };

    outcome->results = g_ptr_array_new_with_free_func((GDestroyNotify)command_result_free);
    if (!workspace_refresh(ws, error) || !revision_start_guard(ws, error))
        return NULL;
    if (borrows)
        check_layer_forget_history(ws);
    gboolean ran = (borrows || ws_open_layers(ws, &overlay_ops, "check/side", own, error)) &&
                   run_on_layers(ws, borrows ? ws->check_layers : own, run, outcome, cancel, error);
    outcome->moved = revision_end_guard(ws);
    for (guint i = 0; i < MAX_LAYERS; i++)
        g_clear_pointer(&own[i], layer_free);
    return ran ? g_steal_pointer(&outcome) : NULL;
}
