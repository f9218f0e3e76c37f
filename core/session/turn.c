#include "core/session/turn.h"

#include <unistd.h>

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/loop.h"
#include "core/agent/prompt.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/proof/baseline.h"
#include "core/proof/checks.h"
#include "core/protocol/events.h"
#include "core/session/assignment.h"
#include "core/session/auto-accept.h"
#include "core/session/branch.h"
#include "core/session/ending.h"
#include "core/session/kept-place.h"
#include "core/session/messages.h"
#include "core/session/others.h"
#include "core/session/sessions.h"
#include "core/session/task-walk.h"

enum {
    MAX_PROOF_ROUNDS = 2, /* Of checking and proving, while the user's edits move the content. */
};

struct Turn {
    Agent *agent;
    const SessionOptions *options;
    Ready *ready;
    Proving *proving;
    Tries *tries;
    gboolean running, wanted, has_delivered, has_lost_parent;
    char *revision; /* Before the oldest unfinished turn; NULL: check whatever happens. */
    int mark_fd;    /* Tells other processes that a turn is under way; or -1. */
};

Turn *turn_new(Agent *agent, const SessionOptions *options, Ready *ready)
{
    Turn *turn = g_new(Turn, 1);

    *turn = (Turn){ .agent = agent, .options = options, .ready = ready, .mark_fd = -1 };
    turn->proving = proving_new(agent);
    turn->tries = tries_new(agent, options);
    return turn;
}

void turn_free(Turn *turn)
{
    if (turn->mark_fd >= 0)
        close(turn->mark_fd);
    proving_free(turn->proving);
    tries_free(turn->tries);
    g_free(turn->revision);
    g_free(turn);
}

void turn_note_lost_parent(Turn *turn)
{
    turn->has_lost_parent = turn->running;
}

void turn_set_wanted(Turn *turn, gboolean wanted)
{
    turn->wanted = wanted;
    if (turn_is_under_way(turn) && turn->mark_fd < 0) {
        turn->mark_fd = sessions_mark_running(turn->agent->project, turn->agent->id);
    } else if (!turn_is_under_way(turn) && turn->mark_fd >= 0) {
        close(turn->mark_fd);
        turn->mark_fd = -1;
    }
}

gboolean turn_is_wanted(const Turn *turn)
{
    return turn->wanted;
}

gboolean turn_is_running(const Turn *turn)
{
    return turn->running;
}

gboolean turn_is_under_way(const Turn *turn)
{
    return turn->running || turn->wanted;
}

Proving *turn_proving(Turn *turn)
{
    return turn->proving;
}

Tries *turn_tries(Turn *turn)
{
    return turn->tries;
}

/* An exit code or an accept goes by the status, which the proof can change. */
static gboolean needs_its_proof(const Turn *turn)
{
    return !turn->options->converses || turn->options->accept;
}

gboolean turn_only_proves(const Turn *turn)
{
    return turn->running && proving_status(turn->proving) && !needs_its_proof(turn);
}

/* In a conversation the message is for the next turn, so this one must still accept its change. */
static gboolean proof_outranks_messages(const Turn *turn)
{
    return turn->running && turn->options->converses && turn->options->accept;
}

static gboolean take(Turn *turn, const char *text, gboolean review, GError **error)
{
    gboolean steers = turn->running && !turn_only_proves(turn);

    if (!messages_receive(turn->agent, text, steers, review, error))
        return FALSE;
    /* A turn that is being interrupted takes no more messages, so this one needs the next. */
    if (!steers || cancel_is_raised(turn->agent->cancel))
        turn_set_wanted(turn, TRUE);
    if (!proof_outranks_messages(turn))
        proving_give_up(turn->proving);
    return TRUE;
}

gboolean turn_take_message(Turn *turn, const char *text, GError **error)
{
    return take(turn, text, FALSE, error);
}

gboolean turn_take_review(Turn *turn, const char *text, GError **error)
{
    return take(turn, text, TRUE, error);
}

void turn_send_status(Turn *turn)
{
    const char *working = gates_asker(turn->agent->gates) ? "waiting" : "thinking";
    const char *proven = proving_status(turn->proving);

    actor_status(turn->agent->lead, proven ? "proving" : turn->running ? working : "idle", proven);
}

static void age_plan(Agent *agent)
{
    const char *revision = agent_view_known_revision(agent->view);
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);

    if (revision && graph_age(graph, revision))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
}

void turn_publish(Turn *turn)
{
    agent_view_publish(turn->agent, TRUE);
    if (!turn->running)
        age_plan(turn->agent);
}

/* A plan whose tasks are all met, and whose change has been answered, is not that of the next task.
 */
static void retire_plan(Agent *agent)
{
    const State *state = agent->state;
    const cJSON *task;

    if (!cJSON_GetArraySize(state->graph) || state_has_open_request(state) ||
        !state->requests->len || json_true(state->inbox->child, "review"))
        return;
    cJSON_ArrayForEach (task, state->graph)
        if (!task_is_met(task))
            return;
    if (!workspace_has_pending(agent->ws))
        agent_log_plan_take(agent, cJSON_CreateArray());
}

static void join_messages(Agent *agent)
{
    retire_plan(agent);
    prompt_review_facts(agent);
    messages_join(agent);
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    if (graph_renew_tries(graph))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
    loop_detector_reset(agent->lead->loops);
    budget_start_clock(agent->budget);
}

static gboolean between_steps(gpointer data, GError **error)
{
    Turn *turn = data;
    Agent *agent = turn->agent;

    if (agent->state->inbox->child)
        join_messages(agent);
    else if (!agent_view_known_revision(agent->view) && event_log_notes_are_due(agent->log) &&
             cJSON_GetArraySize(prompt_facts(agent->prompt)))
        prompt_review_facts(agent);
    gboolean goes_on = branch_follow_user(agent, error);
    ready_send_if_branch_moved(turn->ready);
    if (!goes_on)
        return FALSE;
    if (!conversation_is_answered(agent->lead->conversation))
        pages_write(agent, LOOK_AT_FACTS);
    return TRUE;
}

/* In a conversation a question starts no test run. */
static gboolean changed_nothing(Turn *turn)
{
    Agent *agent = turn->agent;

    if (!turn->revision || agent->state->attempt > 1)
        return FALSE;
    return g_strcmp0(agent_view_revision(agent, NULL), turn->revision) == 0;
}

/* Judges the attempt. `feedback` is left empty unless another could help. */
static gboolean judge(Turn *turn, Ending *ending, GString *feedback, GError **error)
{
    Agent *agent = turn->agent;
    Verdict verdict;

    g_clear_pointer(&ending->reason, g_free);
    if (policy_mode(agent->policy) == MODE_PLAN || changed_nothing(turn)) {
        *ending = (Ending){ .status = "finished", .unchecked = TRUE };
        if (policy_mode(agent->policy) == MODE_PLAN && !turn->options->converses)
            ending->reason = g_strdup("`belay run --continue --mode normal` carries out the plan.");
        ending_weigh_loose_ends(agent, turn->options->converses, ending);
        return TRUE;
    }
    if (!checks_run_hooks(agent, feedback, error) ||
        (!feedback->len && !assignment_judge(agent, feedback, &ending->reason, error)))
        return FALSE;
    if (feedback->len) {
        *ending = (Ending){ .status = "failed",
                            .reason = ending->reason ? ending->reason
                                                     : g_strdup(g_strchomp(feedback->str)) };
        return TRUE;
    }
    if (!checks_verify(agent, &verdict, &ending->reason, feedback, error))
        return FALSE;
    ending->status = verdict_status(verdict);
    ending_weigh_tasks(agent->state->graph, ending, feedback);
    ending_weigh_loose_ends(agent, turn->options->converses, ending);
    return TRUE;
}

static gboolean tries_again(Agent *agent, const Ending *ending, const GString *feedback)
{
    return (g_str_equal(ending->status, "failed") || g_str_equal(ending->status, "needs_review")) &&
           feedback->len && agent->state->attempt < budget_limits(agent).attempts &&
           !task_walk_is_stuck(agent->state);
}

static ProvingEnd prove(Turn *turn, const Ending *ending)
{
    Agent *agent = turn->agent;
    ProvingEnd end;

    if (!proving_begin(turn->proving, ending->unchecked ? PROVE_IF_CUT_SHORT : PROVE_BY_MODE,
                       ending->status))
        return PROVING_DONE;
    if (agent->state->inbox->child && !proof_outranks_messages(turn))
        proving_give_up(turn->proving);
    while ((end = proving_go_on(turn->proving)) == PROVING_MAKES_WAY)
        while (proving_makes_way(turn->proving) && !proving_is_given_up(turn->proving))
            locks_sleep_outside(agent->locks);
    return end;
}

/* Judges the attempt, and then finds how much a pass proves. */
static gboolean judge_and_prove(Turn *turn, Ending *ending, GString *feedback, GError **error)
{
    Agent *agent = turn->agent;

    for (int round = 0; round <= MAX_PROOF_ROUNDS; round++) {
        g_string_truncate(feedback, 0);
        if (!judge(turn, ending, feedback, error))
            return FALSE;
        if (g_str_equal(ending->status, "failed") || tries_again(agent, ending, feedback) ||
            (ending->unchecked && needs_its_proof(turn)))
            return TRUE;
        if (round == MAX_PROOF_ROUNDS)
            break;
        gint64 seq = agent->state->seq;
        ProvingEnd end = prove(turn, ending);
        ending_weigh_proof(agent, ending, seq);
        if (end == PROVING_MOOT && !needs_its_proof(turn) && ending->reason) {
            g_autofree char *then = ending->reason;
            ending->reason =
                g_strconcat(then, ". The content or the checks changed afterwards.", NULL);
        }
        if (end == PROVING_DONE || !needs_its_proof(turn))
            return TRUE;
        if (!agent_may_go_on(agent, error))
            return FALSE;
        if (!turn->options->converses && agent->state->inbox->child)
            return TRUE; /* The work goes on with it. */
    }
    proving_skip(turn->proving);
    if (turn->options->accept)
        ending_doubt(ending, "your files kept changing during the proof");
    return TRUE;
}

static void log_attempt(Agent *agent, const char *feedback)
{
    cJSON *event = json_typed("attempt");
    gint64 attempt = agent->state->attempt + 1, most = budget_limits(agent).attempts;

    json_set_number(event, "attempt", (double)attempt);
    json_set_number(event, "max_attempts", (double)most);
    agent_log_take(agent, event);
    actor_note(agent->lead, "check",
               "%s\nThe work is not done. This is attempt %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
               ": find the cause%s.",
               feedback, attempt, most,
               baseline_excuses(feedback) ? ", and fix it if it is your change's or the task's"
                                          : " and fix it");
}

/* The lead, and then the agents of its plan's tasks, until neither has anything left to do. */
static gboolean run_agents(Turn *turn, GError **error)
{
    Agent *agent = turn->agent;

    do {
        if (!actor_run(agent->lead, between_steps, turn, error))
            return FALSE;
        if (!conversation_is_answered(agent->lead->conversation) || !task_walk_has_work(agent))
            return TRUE;
        if (!task_walk(agent, turn->options, join_messages, error))
            return FALSE;
    } while (!conversation_is_answered(agent->lead->conversation));
    return TRUE;
}

static gboolean work(Turn *turn, Ending *ending, GError **error)
{
    Agent *agent = turn->agent;

    for (;;) {
        g_autoptr(GString) feedback = g_string_new(NULL);

        if (!run_agents(turn, error) || !judge_and_prove(turn, ending, feedback, error))
            return FALSE;
        const State *state = agent->state;
        gboolean ran_out = !conversation_is_answered(agent->lead->conversation) &&
                           state->card->max_rounds &&
                           state->attempt_steps >= state->card->max_rounds;
        gboolean failed = g_str_equal(ending->status, "failed");

        if (tries_again(agent, ending, feedback)) {
            log_attempt(agent, feedback->str);
            agent_view_publish(agent, TRUE); /* Or the screen would say "not checked yet". */
        } else if (ran_out && (failed || g_str_equal(ending->status, "finished"))) {
            return error_set(error, BELAY_ERROR_BUDGET,
                             "The card's %" G_GINT64_FORMAT " tool rounds are used up (%s). A new "
                             "message gives as many again.",
                             state->card->max_rounds,
                             ending->reason ? ending->reason : "unchecked");
        } else if (turn->options->converses || !state->inbox->child) {
            /* Otherwise a message came during the checks, and the task is not over without it. */
            g_string_truncate(feedback, 0);
            if (turn->options->accept &&
                !auto_accept(agent, turn->options->converses, ending, feedback, error))
                return FALSE;
            if (!tries_again(agent, ending, feedback))
                return TRUE;
            log_attempt(agent, feedback->str);
        }
    }
}

/* The change may wait for the user to come back to its branch. A screen says so by itself, and
 * keeps the verdict in sight. */
static void wait_for_branch(Turn *turn, Ending *ending)
{
    g_autofree char *why = branch_why_waiting(turn->agent), *earlier = NULL;

    ready_send_if_branch_moved(turn->ready);
    if (!why || turn->options->converses || turn->agent->state->assignment)
        return;
    earlier = ending->reason;
    ending->reason = g_strdup_printf("%s On its branch it is %s%s%s", why, ending->status,
                                     earlier ? ": " : ".", earlier ? earlier : "");
    ending->status = "waiting";
}

static void begin(Turn *turn)
{
    Agent *agent = turn->agent;
    const OpenCall *open = conversation_next_call(agent->lead->conversation);
    const State *state = agent->state;
    gboolean has_checks = state->card->checks->len || graph_has_proof(state->graph);
    gboolean has_message = state->inbox->child != NULL;

    turn->running = TRUE;
    turn->wanted = turn->has_lost_parent = FALSE;
    others_note_turn(agent, turn->options->on_gate == ON_GATE_ASK);
    budget_start_clock(agent->budget);
    ready_send_if_hosts_changed(turn->ready);
    loop_detector_reset(agent->lead->loops);
    actor_status(agent->lead, "thinking", NULL);
    if (messages_open_new_work(agent) && open &&
        !(open->asked && open_call_answer(open, open->asked)))
        calls_abandon(agent->lead, "The user sent a new message instead.");
    if (!has_message || !state_has_open_request(state))
        g_clear_pointer(&turn->revision, g_free);
    if (turn->options->converses && has_checks && has_message && !state_has_open_request(state))
        turn->revision = g_strdup(agent_view_revision(agent, NULL));
}

void turn_reconsider(Turn *turn)
{
    if (!turn_is_under_way(turn))
        ending_reconsider(turn->agent, turn->options->converses);
}

gboolean turn_show_report(Turn *turn, Look look, cJSON *answer, Change **change, GError **error)
{
    static const char *const fields[] = { "text",  "session", "status",  "goal",
                                          "tasks", "facts",   "accepted" };
    const Event *best = tries_report(turn->tries);

    if (!best)
        return pages_show(turn->agent, "report", look, answer, change, error);
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        json_set_copy(answer, fields[i], json_get(best->json, fields[i]));
    *change = best->change ? change_ref(best->change) : NULL;
    return TRUE;
}

static void deliver_report(Turn *turn)
{
    Agent *agent = turn->agent;
    g_autoptr(cJSON) page = cJSON_CreateObject();
    g_autoptr(Change) change = NULL;
    g_autoptr(GError) error = NULL;

    turn->has_delivered = TRUE;
    if (turn_show_report(turn, LOOK_AT_VIEW, page, &change, &error)) {
        locks_begin_wait(agent->locks, WAIT_OUTSIDE);
        turn->options->deliver(turn->options->deliver_data, page, change, &error);
        locks_end_wait(agent->locks, WAIT_OUTSIDE);
    }
    if (error)
        agent_notice(agent, "error", "%s", error->message);
}

void turn_run(Turn *turn)
{
    Agent *agent = turn->agent;
    g_autoptr(GError) error = NULL;
    Ending ending = { .status = "finished" };

    begin(turn);
    if (turn->options->converses && kept_place_needs_consent(agent)) {
        ending = (Ending){ .status = "waiting",
                           .reason = g_strdup("Nothing runs until you agree to the upload, on "
                                              "belay's screen or with --remote.") };
    } else if (tries_are_due(turn->tries)) {
        if (!tries_run(turn->tries, between_steps, turn, &ending, &error))
            ending = ending_after(error);
    } else if (kept_place_prepare(agent, &error) && work(turn, &ending, &error)) {
        wait_for_branch(turn, &ending);
    } else {
        g_free(ending.reason);
        ending = ending_after(error);
    }
    if (turn->has_lost_parent && g_str_equal(ending.status, "interrupted"))
        text_assign(&ending.reason, "The belay that ran it ended.");
    /* A check may have stopped them, and the person may want to try what they serve. */
    if (turn->options->converses && !cancel_is_raised(agent->cancel))
        workspace_resume_jobs(agent->ws);
    tries_rank_single(turn->tries, &ending);
    /* This lets go of the lock, so the turn counts as running until it is over. */
    agent_view_publish(agent, TRUE);
    turn->running = FALSE;
    age_plan(agent);
    if (!event_log_error(agent->log))
        cancel_reset(agent->cancel);
    context_send_meter(agent->lead);
    /* What the user typed too late for this turn starts the next, unless they then interrupted. */
    const cJSON *message = agent->state->inbox->child;
    gboolean goes_on = message && !agent->state->gate &&
                       (turn->wanted || (json_true(message, "steering") &&
                                         !g_str_equal(ending.status, "interrupted")));

    ending_log(agent, &ending);
    turn_set_wanted(turn, goes_on);
    g_free(ending.reason);
    if (turn->options->deliver && !turn->has_delivered)
        deliver_report(turn);
}
