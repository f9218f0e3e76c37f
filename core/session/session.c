#include "core/session/session.h"

#include <unistd.h>

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/contract.h"
#include "core/agent/kept-model.h"
#include "core/agent/live-output.h"
#include "core/agent/models.h"
#include "core/agent/prompt.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/policy/trust.h"
#include "core/proof/hidden.h"
#include "core/remote/remote.h"
#include "core/session/accept-lock.h"
#include "core/session/handoff.h"
#include "core/session/kept-folders.h"
#include "core/session/kept-place.h"
#include "core/session/messages.h"
#include "core/session/sessions.h"
#include "core/session/task-walk.h"
#include "core/workspace/branch.h"
#include "core/workspace/next-use.h"

struct Session {
    SessionOptions options;
    Settings *settings; /* Those of the options, and what the session has kept. */
    char *id, *folder;
    int lock_fd;
    Place *place;
    Sandbox *sandbox;
    Agent agent;
    Ready *ready;
    Shown *shown;
    Rounds *rounds;
    CommitDraft *draft;
    Turn *turn;
};

const SessionOptions *session_options(const Session *session)
{
    return &session->options;
}

void session_become_conversation(Session *session)
{
    if (session->options.converses || session->options.payer || turn_is_under_way(session->turn))
        return;
    session->options.converses = TRUE;
    budget_advise_for_screen(session->agent.budget);
    toolset_allow_questions(session->agent.tools);
}

Agent *session_agent(Session *session)
{
    return &session->agent;
}

Place *session_place(Session *session)
{
    return session->place;
}

Ready *session_ready(Session *session)
{
    return session->ready;
}

Rounds *session_rounds(Session *session)
{
    return session->rounds;
}

CommitDraft *session_commit_draft(Session *session)
{
    return session->draft;
}

Shown *session_shown(Session *session)
{
    return session->shown;
}

Turn *session_turn(Session *session)
{
    return session->turn;
}

static gboolean take_lock(Session *session, GError **error)
{
    const SessionOptions *options = &session->options;
    Agent *agent = &session->agent;

    agent->db = db_open(agent->project, error);
    if (!agent->db)
        return FALSE;
    agent->id = session->id = options->session ? journal_find(agent->db, options->session, error)
                                               : sessions_new_id(agent->project);
    if (!session->id)
        return FALSE;
    agent->folder = session->folder = project_session_dir(agent->project, session->id);
    agent->log = event_log_new(agent->db, session->id, !options->session);
    event_log_set_payer(agent->log, options->payer);
    agent->state = event_log_state(agent->log);
    session->lock_fd = sessions_lock(agent->project, session->id, error);
    return session->lock_fd >= 0;
}

Session *session_claim(const SessionOptions *options, const Audience *audience, GError **error)
{
    Session *session = g_new0(Session, 1);

    session->options = *options;
    session->lock_fd = -1;
    session->shown = shown_new();
    session->rounds = rounds_new(&session->agent);
    session->draft = commit_draft_new(&session->agent);
    session->agent = (Agent){
        .project = options->project,
        .settings = options->settings,
        .audience = *audience,
        .cancel = cancel_new(),
        .locks = locks_new(),
        .budget = budget_new(options->converses),
        .gates = gates_new(options->on_gate),
        .models = models_new(options->script),
        .view = agent_view_new(),
        .prompt = prompt_new(),
        .lead = actor_new(&session->agent, ACTOR_LEAD),
    };
    prompt_borrow_map(session->agent.prompt, options->lent_map);
    if (!take_lock(session, error))
        g_clear_pointer(&session, session_free);
    return session;
}

static void log_beginning(Agent *agent, const State *parent, const Place *place)
{
    g_autofree char *branch = project_branch(agent->project);
    g_autofree char *commit = project_commit(agent->project);
    cJSON *event = json_typed("session");

    json_set_string(event, "session", agent->id);
    json_set_string(event, "project", agent->project->root);
    json_set_string(event, "branch", parent ? parent->branch : branch);
    json_set_string(event, "commit", commit);
    json_set_take(event, "place", place_to_json(place));
    if (parent) {
        json_set_string(event, "parent", parent->id);
        json_set_number(event, "step", (double)parent->step);
        state_bequeath(parent, event);
    }
    agent_log_take(agent, event);
}

static gboolean open_view(Session *session, GError **error)
{
    const SessionOptions *options = &session->options;
    Agent *agent = &session->agent;
    g_autofree char *folder = sessions_layer(agent->project, agent->id);
    g_autoptr(GPtrArray) keys = model_keys(agent->settings);

    agent->output = live_output_new(agent->folder);
    session->sandbox = sandbox_open(&(SandboxSpec){ .project = agent->project,
                                                    .settings = agent->settings,
                                                    .place = session->place,
                                                    .more_ops = &remote_sandbox_ops,
                                                    .on_progress = kept_place_tell_progress,
                                                    .data = agent,
                                                    .is_trusted = trust_covers_image },
                                    folder, error);
    if (!session->sandbox)
        return FALSE;
    agent->ws = workspace_open(agent->project, folder, agent->settings, session->sandbox, error);
    /* A session belongs to a branch from its first step on. An older belay did not store that
     * branch, so it is set here. */
    if (!agent->ws || (agent->state->step && !workspace_keep_to_branch(agent->ws, error)))
        return FALSE;
    agent->policy = policy_new(agent->project, agent->settings, agent->ws, error);
    if (!agent->policy)
        return FALSE;
    for (guint i = 0; i < keys->len; i++)
        policy_add_secret(agent->policy, keys->pdata[i]);
    for (const char *const *name = remote_key_variables; *name; name++)
        policy_add_secret(agent->policy, g_getenv(*name));
    agent->tools = toolset_new(options->toolbox, &(ToolEnv){ .project = agent->project,
                                                             .settings = agent->settings,
                                                             .workspace = agent->ws,
                                                             .policy = agent->policy,
                                                             .cancel = agent->cancel,
                                                             .mcp_servers = options->mcp_servers,
                                                             .can_ask = options->converses });
    session->ready = ready_new(agent, options);
    session->turn = turn_new(agent, options, session->ready);
    return TRUE;
}

static void restore_policy(Agent *agent)
{
    const State *state = agent->state;
    Mode mode = policy_mode(agent->policy);

    policy_require(agent->policy, state->card->gate_kinds);
    for (guint i = 0; i < state->rules->len; i++)
        policy_allow(agent->policy, state->rules->pdata[i], FALSE, NULL);
    if (state->mode && settings_origin(agent->settings, "gates", "mode") != ORIGIN_OPTION)
        mode_from_name(state->mode, &mode);
    agent_set_mode(agent, mode);
}

/* A task keeps what its parent's card hid at the fork. The parent may have had a new card since. */
static gboolean conceal_for_task(Session *session, GError **error)
{
    Agent *agent = &session->agent;
    const cJSON *forked = agent->state->family.forked;

    if (!json_get(forked, "task") || session->options.payer)
        return TRUE;
    g_autoptr(State) parent =
        state_load(agent->db, json_string(forked, "parent", ""), NULL, NULL, error);
    return parent && hidden_conceal(parent->card, agent->project, session->settings, error);
}

static gboolean open_parts(Session *session, GError **error)
{
    const SessionOptions *options = &session->options;
    Agent *agent = &session->agent;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Card) card = options->card ? card_load(options->card, warnings, error) : NULL;
    g_autoptr(State) parent = NULL;

    if ((options->card && !card) || !agent_reload(agent, error))
        return FALSE;
    if (options->handoff && !(parent = handoff_load_parent(agent, options->handoff, error)))
        return FALSE;
    session->place = kept_place_choose(agent, parent, warnings, error);
    if (!session->place)
        return FALSE;
    if (!agent->state->id)
        log_beginning(agent, parent, session->place);
    const char *source = parent ? parent->id : agent->id;
    if (!(session->settings = kept_folders_apply(agent, source, warnings, error)))
        return FALSE;
    agent->settings = session->settings;
    if (!hidden_conceal((parent ? parent : agent->state)->card, agent->project, session->settings,
                        error) ||
        (card && !hidden_conceal(card, agent->project, session->settings, error)) ||
        !conceal_for_task(session, error))
        return FALSE;
    if (!accept_lock_mend(agent, error) || !handoff_take_layer(agent, error) ||
        !open_view(session, error) ||
        !kept_folders_save(agent, source, agent->id, options->folders, error))
        return FALSE;
    if (parent && !(handoff_inherit(agent, parent, error) &&
                    kept_model_save(agent->project, agent->id, agent->settings, NULL, error)))
        return FALSE;
    for (guint i = 0; i < warnings->len; i++)
        agent_notice(agent, "warning", "%s", (const char *)warnings->pdata[i]);
    budget_keep_cost(agent);
    /* A task answers for its own check, whatever the screen that opens it was started with. */
    contract_settle(agent, card, agent->state->assignment ? NULL : options->checks);
    restore_policy(agent);
    task_walk_settle(agent);
    calls_recover(agent->lead);
    /* A kill may have come between the answer to a gate and the undo that it called for. */
    calls_settle(agent->lead);
    agent_view_pass_notices(agent);
    return !event_log_error(agent->log) || agent_may_go_on(agent, error);
}

static void announce(Session *session)
{
    Agent *agent = &session->agent;

    ready_send(session->ready);
    turn_publish(session->turn);
    if (agent->state->inbox->child)
        messages_announce(agent);
    if (session->options.converses && event_log_is_worth_keeping(agent->log))
        context_send_meter(agent->lead);
    if (session->options.converses) {
        prompt_warm(agent);
        agent_view_read_ahead(agent);
    }
}

gboolean session_open(Session *session, GError **error)
{
    Locks *locks = session->agent.locks;

    locks_enter(locks);
    locks_take_view(locks);
    gboolean ok = open_parts(session, error);
    if (ok)
        announce(session);
    locks_give_view(locks);
    locks_leave(locks);
    return ok;
}

void session_free(Session *session)
{
    Agent *agent = &session->agent;

    commit_draft_free(session->draft);
    g_clear_pointer(&session->turn, turn_free);
    g_clear_pointer(&session->ready, ready_free);
    shown_free(session->shown);
    rounds_free(session->rounds);
    prompt_free(agent->prompt);
    g_clear_pointer(&agent->tools, toolset_free);
    actor_free(agent->lead);
    agent_view_free(agent->view);
    models_free(agent->models);
    g_clear_pointer(&agent->output, live_output_free);
    gates_free(agent->gates);
    budget_free(agent->budget);
    g_clear_pointer(&agent->policy, policy_free);
    if (agent->ws && agent->state && agent->state->gate)
        workspace_expect(agent->ws, NEXT_USE_SOON);
    g_clear_pointer(&agent->ws, workspace_free);
    g_clear_pointer(&session->sandbox, sandbox_free);
    g_clear_pointer(&session->place, place_free);
    if (session->lock_fd >= 0 && !event_log_is_worth_keeping(agent->log))
        sessions_remove(agent->db, agent->project, agent->id, NULL);
    g_clear_pointer(&agent->log, event_log_free);
    g_clear_pointer(&agent->db, db_free);
    if (session->lock_fd >= 0)
        close(session->lock_fd);
    locks_free(agent->locks);
    cancel_free(agent->cancel);
    g_free(session->folder);
    g_free(session->id);
    g_clear_pointer(&session->settings, settings_free);
    g_free(session);
}
