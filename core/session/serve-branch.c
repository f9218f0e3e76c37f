/* The request that moves a session to the branch that the user has checked out. */
#include "core/agent/view.h"
#include "core/session/request.h"
#include "core/workspace/branch.h"

gboolean serve_bring_here(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autofree char *here = project_branch(agent->project);

    request->moved_view = TRUE;
    if (!json_is(request->args, "branch", here ? here : ""))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "You have switched branch again, so the session stays where it is.");
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean ok = workspace_bring_here(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    agent_view_pass_notices(agent);
    if (ok)
        json_set_printf(request->done, "text",
                        "The session is now on %s, and what is pending is a change to your files.",
                        here);
    return ok;
}
