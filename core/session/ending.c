#include "core/session/ending.h"

#include "core/agent/view.h"
#include "core/plan/graph.h"
#include "core/protocol/proof-words.h"
#include "core/session/loose-ends.h"

static const char *status_after(const GError *error)
{
    if (error_is(error, BELAY_ERROR_CANCELLED))
        return "interrupted";
    if (error_is(error, BELAY_ERROR_WAITING))
        return "waiting";
    return error_is(error, BELAY_ERROR_BUDGET) ? "budget" : "error";
}

gboolean ending_went_well(const cJSON *object)
{
    return json_is(object, "status", "verified") || json_is(object, "status", "finished") ||
           json_is(object, "status", "needs_review");
}

Ending ending_after(const GError *error)
{
    return (Ending){ .status = status_after(error), .reason = g_strdup(error->message) };
}

void ending_weigh_tasks(const cJSON *graph, Ending *ending, GString *feedback)
{
    const cJSON *task;

    cJSON_ArrayForEach (task, graph) {
        gboolean fails = json_is(task, "status", "failed") || task_is_out_of_tries(task);
        gboolean is_the_users = fails && json_is(task, "check_by", "user");

        if (is_the_users ? g_str_equal(ending->status, "failed")
                         : !g_str_equal(ending->status, "finished") ||
                               !(fails || json_is(task, "status", "blocked")))
            continue;
        g_free(ending->reason);
        ending->status = is_the_users ? "failed" : "needs_review";
        ending->reason = g_strdup_printf("task %s %s", json_string(task, "id", ""),
                                         fails ? "fails its check" : "needs a person");
        if (is_the_users && !task_is_out_of_tries(task))
            g_string_append_printf(feedback, "The %s, which the user wrote: `%s`.\n",
                                   ending->reason, json_string(task, "check", ""));
    }
}

char *ending_name_failed_task(const cJSON *graph)
{
    g_autoptr(GString) feedback = g_string_new(NULL);
    Ending ending = { .status = "verified" }; /* Which only such a task changes. */

    ending_weigh_tasks(graph, &ending, feedback);
    return ending.reason;
}

void ending_weigh_loose_ends(Agent *agent, gboolean converses, Ending *ending)
{
    ending->status =
        loose_ends_weigh(agent, ending->status, converses, &ending->reason, &ending->by_plan);
}

void ending_doubt(Ending *ending, const char *why)
{
    g_autofree char *earlier = ending->reason;
    gboolean has_other = g_str_equal(ending->status, "needs_review") && earlier;

    ending->reason = !has_other             ? g_strdup(why)
                     : strstr(earlier, why) ? g_strdup(earlier)
                                            : g_strconcat(earlier, "; ", why, NULL);
    ending->status = "needs_review";
}

void ending_weigh_proof(Agent *agent, Ending *ending, gint64 since_seq)
{
    const State *state = agent->state;
    const cJSON *proof =
        evidence_proof(state->evidence, state->card, agent_view_known_revision(agent->view));
    g_autofree char *lost = proof_words_name_lost(proof, PROOF_NAMES_IN_A_REASON);

    if (lost && json_int(proof, "seq", 0) > since_seq)
        ending_doubt(ending, lost);
}

void ending_log(Agent *agent, const Ending *ending)
{
    g_autoptr(cJSON) event = json_typed("end");

    json_set_string(event, "session", ending->best ? ending->best : agent->id);
    if (ending->best)
        json_set_bool(event, "ranked", TRUE);
    json_set_string(event, "status", ending->status);
    json_set_string(event, "reason", ending->reason);
    if (ending->by_plan && g_str_equal(ending->status, "needs_review"))
        json_set_bool(event, "by_plan", TRUE);
    actor_status(agent->lead, "idle", NULL);
    agent_log_take(agent, cJSON_Duplicate(event, TRUE));
    if (!event_log_error(agent->log))
        return;
    /* The journal cannot hold it, but clients wait for an end. */
    json_set_string(event, "status", "error");
    json_set_string(event, "reason", event_log_error(agent->log)->message);
    actor_send_take(agent->lead, g_steal_pointer(&event));
}

void ending_reconsider(Agent *agent, gboolean converses)
{
    const cJSON *end = agent->state->end;

    if (policy_mode(agent->policy) == MODE_PLAN || json_true(end, "ranked") ||
        !(json_is(end, "status", "needs_review") || json_is(end, "status", "verified")))
        return;
    g_autoptr(Change) change = agent_view_change(agent, NULL);
    if (!change)
        return;
    g_autofree char *why = NULL;
    Verdict verdict = agent_view_verdict(agent, change, &why);
    gboolean is_idle = verdict == VERDICT_UNCHECKED && change->files->len == 0;
    if (!is_idle && verdict != VERDICT_NONE && verdict != VERDICT_PASSED &&
        verdict != VERDICT_NEEDS_REVIEW)
        return;

    g_autoptr(GString) feedback = g_string_new(NULL);
    Ending ending = { .status = is_idle ? "finished" : verdict_status(verdict),
                      .reason = g_steal_pointer(&why) };
    ending_weigh_tasks(agent->state->graph, &ending, feedback);
    ending_weigh_loose_ends(agent, converses, &ending);
    if (!json_is(agent->state->end, "status", ending.status) ||
        g_strcmp0(json_string(agent->state->end, "reason", NULL), ending.reason) != 0)
        ending_log(agent, &ending);
    g_free(ending.reason);
}
