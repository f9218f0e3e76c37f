/* The request by which a person sees and changes the hosts that commands may reach. */
#include "core/session/hosts-report.h"
#include "core/session/request.h"

gboolean serve_hosts(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_auto(GStrv) allowed = json_strv(request->args, "allow");
    g_auto(GStrv) forgotten = json_strv(request->args, "forget");
    g_autofree char *names = g_strjoinv(", ", *allowed ? allowed : forgotten);

    if (!hosts_report(workspace_hosts(agent->ws), agent->project, request->args, request->done,
                      error))
        return FALSE;
    if (!*names)
        return TRUE;
    json_set_printf(request->done, "text", "Commands can %s reach %s.",
                    *allowed ? "now" : "no longer", names);
    actor_note(agent->lead, "workspace", "%s", json_string(request->done, "text", ""));
    ready_send(session_ready(request->session));
    return TRUE;
}
