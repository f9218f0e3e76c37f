#include "core/session/ready.h"

#include "core/agent/models.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/plan/propose.h"
#include "core/session/kept-place.h"

struct Ready {
    Agent *agent;
    char *branch, *session_branch; /* As last sent. */
    guint hosts;                   /* Likewise. */
    gboolean proposes;
};

Ready *ready_new(Agent *agent, const SessionOptions *options)
{
    Ready *ready = g_new0(Ready, 1);

    ready->agent = agent;
    ready->proposes =
        options->converses && settings_switch(agent->settings, "agent", "propose_check", TRUE);
    return ready;
}

void ready_free(Ready *ready)
{
    g_free(ready->branch);
    g_free(ready->session_branch);
    g_free(ready);
}

void ready_stop_proposing(Ready *ready)
{
    ready->proposes = FALSE;
}

static const char *model_name(const Agent *agent)
{
    if (models_chosen(agent->models))
        return models_chosen(agent->models);
    return agent->lead->model
               ? agent->lead->known.name
               : settings_text(agent->settings, "model", "name", agent->state->model);
}

void ready_send(Ready *ready)
{
    const Agent *agent = ready->agent;
    const State *state = agent->state;
    const GPtrArray *checks = state->card->checks;
    g_autofree char *branch = project_branch(agent->project);
    g_autofree char *proposal =
        ready->proposes && checks->len == 0 ? propose_check(agent->project) : NULL;
    cJSON *event = json_typed("ready");
    cJSON *commands = cJSON_AddArrayToObject(event, "checks");

    json_set_string(event, "session", agent->id);
    json_set_string(event, "project", agent->project->root);
    json_set_string(event, "branch", branch);
    json_set_string(event, "session_branch", agent_view_branch_left(agent->view));
    json_set_string(event, "mode", mode_name(policy_mode(agent->policy)));
    json_set_string(event, "model", model_name(agent));
    json_set_bool(event, "can_continue",
                  state_has_open_request(state) || state->inbox->child ||
                      (!state->requests->len && state->card->goal));
    for (guint i = 0; i < checks->len; i++)
        json_append_string(commands, ((const Check *)checks->pdata[i])->text);
    json_set_string(event, "proposed_check", proposal);
    if (kept_place_needs_consent(agent))
        json_set_string(event, "upload_to", workspace_place(agent->ws)->name);
    g_autoptr(GArray) hosts = allowed_hosts_list(workspace_hosts(agent->ws));
    g_autofree char *workspace = workspace_summary(agent->ws, hosts->len);
    json_set_string(event, "workspace", workspace);
    json_set_string(event, "place", workspace_place(agent->ws)->name);
    ready->hosts = hosts->len;
    agent_send_take(agent, event);
    g_free(ready->branch);
    ready->branch = g_steal_pointer(&branch);
    text_assign(&ready->session_branch, agent_view_branch_left(agent->view));
}

void ready_send_if_branch_moved(Ready *ready)
{
    g_autofree char *branch = project_branch(ready->agent->project);

    if (g_strcmp0(branch, ready->branch) != 0 ||
        g_strcmp0(agent_view_branch_left(ready->agent->view), ready->session_branch) != 0)
        ready_send(ready);
}

void ready_send_if_hosts_changed(Ready *ready)
{
    g_autoptr(GArray) hosts = allowed_hosts_list(workspace_hosts(ready->agent->ws));

    if (hosts->len != ready->hosts)
        ready_send(ready);
}
