#include "core/agent/view.h"

#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/workspace/branch.h"
#include "core/workspace/check.h"

enum {
    LISTED_PATHS = 200
};

struct AgentView {
    char *revision;    /* As last found; NULL once the view may have moved. */
    Change *published; /* What the screens were last told; or NULL. */
    cJSON *commits;    /* Likewise, their listing. */
    gint64 record;     /* The workspace's last record when the view last moved. */
    char *branch_left;
};

AgentView *agent_view_new(void)
{
    return g_new0(AgentView, 1);
}

void agent_view_free(AgentView *view)
{
    g_free(view->revision);
    g_free(view->branch_left);
    g_clear_pointer(&view->published, change_unref);
    cJSON_Delete(view->commits);
    g_free(view);
}

static void note_branch(Agent *agent)
{
    const char *branch = workspace_branch(agent->ws);

    text_assign(&agent->view->branch_left, workspace_branch_left(agent->ws));
    if (!branch || g_strcmp0(branch, agent->state->branch) == 0)
        return;
    if (agent->state->branch && agent->state->step)
        actor_note(agent->lead, "workspace", "The user changed the branch from %s to %s.",
                   agent->state->branch, branch);
    cJSON *event = json_typed("branch");
    json_set_string(event, "branch", branch);
    agent_log_take(agent, event);
}

const char *agent_view_branch_left(const AgentView *view)
{
    return view->branch_left;
}

void agent_view_pass_refusals(Agent *agent)
{
    g_autoptr(GArray) refused = allowed_hosts_take_news(workspace_hosts(agent->ws));
    g_autofree char *names = allowed_hosts_describe(workspace_hosts(agent->ws), refused);
    g_autofree char *masked = refused->len ? policy_mask(agent->policy, names) : NULL;

    if (masked)
        agent_notice(agent, "warning", "A command was refused %s. %s allows a host.", masked,
                     agent->audience.has_screen(agent->audience.data)
                         ? "/hosts"
                         : "`belay hosts --allow HOST`");
}

void agent_view_pass_notices(Agent *agent)
{
    g_autoptr(GPtrArray) notices = workspace_take_notices(agent->ws);

    note_branch(agent);
    agent_view_pass_refusals(agent);
    for (guint i = 0; notices && i < notices->len; i++) {
        const WorkspaceNotice *notice = notices->pdata[i];
        if (notice->for_model)
            actor_note(agent->lead, notice->for_user ? "notice" : "workspace", "%s", notice->text);
        if (notice->for_user)
            agent_notice(agent, "warning", "%s", notice->text);
    }
}

gboolean agent_view_refresh(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean ok = workspace_refresh(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    agent_view_pass_notices(agent);
    return ok;
}

Change *agent_view_change(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Change *change = workspace_change(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return change;
}

Commits *agent_view_commits(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Commits *commits = workspace_commits(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return commits;
}

const cJSON *agent_view_list_commits(Agent *agent)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Commits) commits = agent_view_commits(agent, &error);
    cJSON *listing =
        commits ? cJSON_Duplicate(commits_listing(commits), TRUE) : cJSON_CreateObject();

    if (!commits)
        json_set_printf(listing, "obstacle", "Cannot list the agent's commits. %s", error->message);
    cJSON_Delete(agent->view->commits);
    agent->view->commits = listing;
    return listing;
}

const char *agent_view_revision(Agent *agent, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    char *revision = workspace_revision(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    g_free(agent->view->revision);
    agent->view->revision = revision;
    agent_view_pass_notices(agent);
    return revision;
}

void agent_view_read_ahead(Agent *agent)
{
    if (agent->state->card->checks->len)
        workspace_read_ahead(agent->ws);
}

const char *agent_view_known_revision(const AgentView *view)
{
    return view->revision;
}

gint64 agent_view_known_record(const AgentView *view)
{
    return view->record;
}

static gboolean has_evidence(const State *state)
{
    return cJSON_GetArraySize(state->evidence) > 0 || graph_has_proof(state->graph);
}

Verdict agent_view_verdict(Agent *agent, const Change *change, char **why)
{
    const State *state = agent->state;
    const char *revision = has_evidence(state) ? agent_view_revision(agent, NULL) : NULL;

    return evidence_judge(state->evidence, state->card, revision, change, why);
}

static void set_paths(cJSON *result, const char *key, const GPtrArray *paths)
{
    cJSON *list = paths->len ? cJSON_AddArrayToObject(result, key) : NULL;

    for (guint i = 0; i < MIN(paths->len, LISTED_PATHS); i++)
        json_append_string(list, paths->pdata[i]);
}

Effect *agent_view_record(Agent *agent, gint64 step, cJSON *result, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Effect *effect = workspace_record(agent->ws, step, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    if (effect && effect->changed->len && result) {
        set_paths(result, "changed", effect->changed);
        set_paths(result, "deleted", effect->deleted);
        json_set_number(result, "added", effect->added);
        json_set_number(result, "removed", effect->removed);
        if (effect->counted_in_part)
            json_set_bool(result, "counted_in_part", TRUE);
    }
    return effect;
}

void agent_view_announce_take(Agent *agent, Change *change)
{
    g_autofree char *why = NULL, *id = change_id(change);
    g_autofree char *conflicts = change_name_conflicts(change);

    Verdict verdict = evidence_judge(agent->state->evidence, agent->state->card,
                                     agent->view->revision, change, &why);
    cJSON *event = json_typed("change");

    json_set_string(event, "id", id);
    json_set_number(event, "record", (double)agent->view->record);
    json_set_number(event, "files", change->files->len);
    json_set_number(event, "added", change->added);
    json_set_number(event, "removed", change->removed);
    json_set_string(event, "evidence", evidence_verdict_name(verdict));
    json_set_string(event, "evidence_text", why);
    json_set_string(event, "conflicts", conflicts);
    json_set_copy(event, "commits", agent->view->commits);
    if (!change->files->len && !json_get(agent->view->commits, "summary"))
        json_set_string(event, "reviewed", state_review_outcome(agent->state));
    const cJSON *proof =
        evidence_proof(agent->state->evidence, agent->state->card, agent->view->revision);
    if ((verdict == VERDICT_PASSED || verdict == VERDICT_NEEDS_REVIEW) &&
        evidence_proof_covers(proof, change))
        json_set_copy(event, "proof", proof);
    agent->audience.send_take(agent->audience.data, event, change);
}

void agent_view_publish(Agent *agent, gboolean exact)
{
    AgentView *view = agent->view;
    g_autofree char *before = g_steal_pointer(&view->revision);
    g_autoptr(Change) earlier = g_steal_pointer(&view->published);
    g_autoptr(GError) error = NULL;

    if (exact && has_evidence(agent->state))
        agent_view_revision(agent, NULL);
    if (event_log_is_worth_keeping(agent->log))
        event_log_set_notes_due(agent->log, TRUE);
    view->record = workspace_last_record(agent->ws);
    if (!agent->audience.has_screen(agent->audience.data))
        return;
    Change *change = agent_view_change(agent, &error);
    if (!change) {
        agent_notice(agent, "error", "Cannot show the change. %s", error->message);
        return;
    }
    agent_view_list_commits(agent);
    view->published = change_ref(change);
    note_branch(agent);

    if (!exact && earlier && change_has_same_files(change, earlier))
        view->revision = g_steal_pointer(&before);
    agent_view_announce_take(agent, change);
}
