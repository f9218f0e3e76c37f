/* The requests by which a person steers the agent. */

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/compact.h"
#include "core/agent/context.h"
#include "core/agent/contract.h"
#include "core/agent/models.h"
#include "core/agent/prompt.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/memory/facts.h"
#include "core/plan/graph.h"
#include "core/session/messages.h"
#include "core/session/request.h"
#include "core/session/task-walk.h"

static const char plan_approved[] = "The plan is approved. Carry it out.";

/* With no model to be had, the message is refused rather than left in a dead session. */
static gboolean check_message(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const cJSON *message;

    cJSON_ArrayForEach (message, agent->state->inbox)
        if (json_int(message, "seq", 0) == request->received)
            break;
    g_autofree char *text = g_strdup(json_string(message, "text", NULL));
    if (!text || messages_can_be_sent(agent, text, error))
        return TRUE;
    g_free(messages_withdraw(agent, request->received, request->received));
    turn_set_wanted(session_turn(request->session), messages_open_new_work(agent));
    return FALSE;
}

static gboolean take_message(Request *request, const char *text, GError **error)
{
    Turn *turn = session_turn(request->session);

    if (!turn_take_message(turn, text, error))
        return FALSE;
    request->received = request->agent->state->seq;
    if (!turn_is_running(turn) && request->view_is_far)
        json_set_string(request->done, "text",
                        "The agent gets it once the running command, check or shell has ended.");
    if (turn_is_running(turn) || request->view_is_far)
        return TRUE;
    if (request->has_view)
        return check_message(request, error);
    request->then = check_message;
    return TRUE;
}

/* When the session works by task, the tasks' own sessions carry the plan out, and the lead is only
 * told of the approval. */
static gboolean start_on_plan(Request *request, GError **error)
{
    Turn *turn = session_turn(request->session);

    if (!task_walk_has_work(request->agent))
        return take_message(request, plan_approved, error);
    actor_aside(request->agent->lead, "plan", "The user approved the plan.");
    if (!turn_is_running(turn))
        turn_set_wanted(turn, TRUE);
    return TRUE;
}

static gboolean has_comments(Request *request)
{
    return comments_count(rounds_comments(session_rounds(request->session)), FALSE) > 0;
}

gboolean serve_message(Request *request, GError **error)
{
    const State *state = request->agent->state;
    const char *text = json_string(request->args, "text", "");
    gboolean adds_to_card = !session_options(request->session)->converses && state->card->goal &&
                            !state->requests->len && !messages_open_new_work(request->agent) &&
                            !g_str_equal(state->card->goal, text);
    g_autofree char *both =
        adds_to_card ? g_strconcat(state->card->goal, "\n\n", text, NULL) : NULL;

    if (!take_message(request, both ? both : text, error))
        return FALSE;
    /* A script's next turn takes the comments along. On a screen they wait for their own key. */
    if (!session_options(request->session)->converses &&
        !turn_is_running(session_turn(request->session)) && has_comments(request))
        request->then = serve_send_comments;
    return TRUE;
}

gboolean serve_withdraw(Request *request, GError **error G_GNUC_UNUSED)
{
    Turn *turn = session_turn(request->session);
    g_autofree char *text =
        messages_withdraw(request->agent, 0, json_int(request->args, "through", 0));

    if (*text && !request->agent->state->inbox->child)
        turn_set_wanted(turn, FALSE);
    json_set_string(request->done, "text", text);
    return TRUE;
}

gboolean serve_continue(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const State *state = agent->state;
    gboolean is_new = state->requests->len == 0 && !messages_open_new_work(agent);

    if (has_comments(request))
        return serve_send_comments(request, error);
    if (is_new && state->card->goal)
        return take_message(request, state->card->goal, error);
    if (is_new)
        return error_set(error, BELAY_ERROR_USAGE,
                         "There is no task. Give one: belay run \"TASK\", or a card with a goal.");
    /* Only planning mode finishes a turn and leaves the request open. */
    if (state_has_open_request(state) && json_is(state->end, "status", "finished") &&
        policy_mode(agent->policy) != MODE_PLAN)
        return start_on_plan(request, error);
    if (!models_choose(agent->lead, error))
        return FALSE;
    turn_set_wanted(session_turn(request->session), TRUE);
    return TRUE;
}

static gboolean settle_call(Request *request, GError **error G_GNUC_UNUSED)
{
    calls_settle(request->agent->lead);
    request->moved_view = TRUE;
    return TRUE;
}

static gboolean give_answer(Agent *agent, const cJSON *args, GError **error)
{
    gint64 gate = json_int(args, "gate", 0);

    if (json_is(args, "decision", "registries"))
        return gates_answer_with_registries(agent, gate, error);
    return gates_answer(agent, gate, json_string(args, "decision", ""),
                        json_string(args, "text", NULL), error);
}

gboolean serve_answer(Request *request, GError **error)
{
    Turn *turn = session_turn(request->session);
    const cJSON *gate = request->agent->state->gate;
    const char *decision = json_string(request->args, "decision", "");
    gboolean refused = g_str_equal(decision, "no");
    g_autofree char *said = json_is(gate, "type", "question")
                                ? g_strdup(refused ? "You declined to answer." : "Answered.")
                                : g_strdup_printf("%s: %s", refused ? "Refused" : "Approved",
                                                  json_string(gate, "subject", ""));

    if (!give_answer(request->agent, request->args, error))
        return FALSE;
    ready_send_if_hosts_changed(session_ready(request->session));
    json_set_string(request->done, "text", said);
    if (turn_is_running(turn))
        return TRUE;
    request->then = settle_call;
    if (session_options(request->session)->on_gate == ON_GATE_ASK)
        turn_set_wanted(turn, TRUE);
    return TRUE;
}

gboolean serve_set_check(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const Project *project = agent->project;
    g_autofree char *path = project_answers_path(project);
    g_autofree char *command = g_strstrip(g_strdup(json_string(request->args, "command", "")));
    char *checks[] = { *command ? command : NULL, NULL };

    if (json_true(request->args, "remember") &&
        !(settings_save(path, "checks", "remembered", command, error) &&
          settings_save(path, "agent", "propose_check", "false", error)))
        return FALSE;
    ready_stop_proposing(session_ready(request->session));
    request->moved_view = TRUE;
    contract_set_checks(agent, checks);
    agent_view_read_ahead(agent);
    actor_outdate_prompt(agent->lead);
    ready_send(session_ready(request->session));
    json_set_printf(request->done, "text", *command ? "The check is `%s`%s." : "No check is set.",
                    command,
                    g_str_equal(project->start, project->root) ? "" : ", in the project's root");
    return TRUE;
}

gboolean serve_set_model(Request *request, GError **error)
{
    const char *name = json_string(request->args, "model", "");
    g_autoptr(Model) model = model_open(request->agent->settings, name, error);

    if (!model || !models_set_chosen(request->agent, name, error))
        return FALSE;
    ready_send(session_ready(request->session));
    json_set_printf(request->done, "text", "The next step goes to %s.", model_info(model)->name);
    return TRUE;
}

gboolean serve_set_mode(Request *request, GError **error)
{
    Agent *agent = request->agent;
    Mode mode;

    if (!mode_from_name(json_string(request->args, "mode", ""), &mode))
        return error_set(error, BELAY_ERROR_USAGE, "The modes are normal, strict and plan.");
    agent_set_mode(agent, mode);
    ready_send(session_ready(request->session));
    json_set_printf(request->done, "text", "Mode: %s.", mode_name(mode));
    return TRUE;
}

gboolean serve_retry_now(Request *request, GError **error G_GNUC_UNUSED)
{
    models_retry_now(request->agent->models);
    return TRUE;
}

gboolean serve_set_limits(Request *request, GError **error G_GNUC_UNUSED)
{
    budget_raise(request->agent, request->args);
    context_send_meter(request->agent->lead);
    json_set_string(request->done, "text", "The budget is changed.");
    return TRUE;
}

gboolean serve_set_plan(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *source = json_string(request->args, "text", NULL);
    gboolean approves = json_get(request->args, "approve") != NULL;

    if (approves && json_int(request->args, "approve", 0) != agent->state->last_plan)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The plan has changed since it was shown. Look at it again.");

    if (source) {
        cJSON *graph = graph_edit(agent->state->graph, source, error);
        g_autoptr(GString) plan = g_string_new(NULL);
        if (!graph)
            return FALSE;
        graph_describe(graph, plan);
        agent_log_plan_take(agent, graph);
        actor_note(agent->lead, "plan", "The user edited the plan. It is now:\n%s", plan->str);
        json_set_string(request->done, "text", "The plan is changed.");
    }
    if (!approves) {
        turn_reconsider(session_turn(request->session));
        return TRUE;
    }
    if (policy_mode(agent->policy) == MODE_PLAN)
        agent_set_mode(agent, MODE_NORMAL);
    ready_send(session_ready(request->session));
    json_set_string(request->done, "text", "The plan is approved.");
    return start_on_plan(request, error);
}

gboolean serve_fact(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *action = json_string(request->args, "action", "");
    gint64 number = json_int(request->args, "number", 0);

    if (!facts_edit(agent->db, number, action, json_string(request->args, "text", NULL), error))
        return FALSE;
    prompt_review_facts(agent);
    actor_outdate_prompt(agent->lead);
    json_set_printf(request->done, "text", "Fact %" G_GINT64_FORMAT ": %s.", number, action);
    return TRUE;
}

static gboolean compact_now(Request *request, GError **error)
{
    Actor *lead = request->agent->lead;

    actor_equip(lead);
    gboolean ok = models_prepare(lead, error) && compact_to_fit(lead, error);
    actor_status(lead, "idle", NULL);
    context_send_meter(lead);
    json_set_string(request->done, "text", ok ? "Compacted." : NULL);
    return ok;
}

gboolean serve_compact(Request *request, GError **error)
{
    Actor *lead = request->agent->lead;

    if (lead->conversation->entries->len == 0)
        return error_set(error, BELAY_ERROR_USAGE, "There is nothing to compact yet.");
    lead->wants_compaction = TRUE;
    if (turn_is_under_way(session_turn(request->session)) ||
        conversation_next_call(lead->conversation))
        json_set_string(request->done, "text", "The context is compacted before the next request.");
    else
        request->then = compact_now;
    return TRUE;
}
