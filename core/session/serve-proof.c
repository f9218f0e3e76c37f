/* The requests that run the checks between turns, and those about what a pass proves. */
#include "core/agent/view.h"
#include "core/proof/checks.h"
#include "core/protocol/proof-words.h"
#include "core/session/ending.h"
#include "core/session/loose-ends.h"
#include "core/session/request.h"

enum {
    /* In a message to the model. */
    NAMED_LINES = 200,
    NAMED_TESTS = 20,
};

static const cJSON *present_proof(const Agent *agent)
{
    return evidence_proof(agent->state->evidence, agent->state->card,
                          agent_view_known_revision(agent->view));
}

static void answer(Request *request, Verdict verdict, const char *why)
{
    const char *status = verdict_status(verdict);
    g_autofree char *reason = g_strdup(why);
    g_autofree char *failed_task = verdict <= VERDICT_NEEDS_REVIEW
                                       ? ending_name_failed_task(request->agent->state->graph)
                                       : NULL;
    gboolean by_plan = FALSE;

    if (failed_task) {
        status = "failed";
        g_free(reason);
        reason = g_steal_pointer(&failed_task);
    } else if (verdict != VERDICT_NONE) {
        status = loose_ends_weigh(request->agent, status, FALSE, &reason, &by_plan);
    }
    json_set_bool(request->done, "by_plan", by_plan);
    json_set_string(request->done, "status", status);
    json_set_printf(request->done, "text", "%s: %s", status,
                    reason ? reason : "no check is set. Give one with --check");
}

/* The proof may have changed the verdict, and so may what the user did meanwhile. */
static gboolean answer_with_proof(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(Change) change = agent_view_change(agent, error);
    g_autofree char *why = NULL;

    request->moved_view = TRUE;
    turn_send_status(session_turn(request->session));
    if (!change)
        return FALSE;
    Verdict verdict = agent_view_verdict(agent, change, &why);
    if (verdict == VERDICT_STALE || verdict == VERDICT_UNCHECKED)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The content has changed since the checks ran. Verify it again.");
    answer(request, verdict, why);
    json_set_copy(request->done, "proof", present_proof(agent));
    return TRUE;
}

static gboolean go_on_proving(Request *request, GError **error)
{
    Turn *turn = session_turn(request->session);

    if (turn_is_wanted(turn))
        proving_give_up(turn_proving(turn));
    if (proving_go_on(turn_proving(turn)) == PROVING_MAKES_WAY) {
        request->then = go_on_proving;
        request->makes_way = TRUE;
        return TRUE;
    }
    return answer_with_proof(request, error) && agent_may_go_on(request->agent, error);
}

static gboolean is_pass(Verdict verdict)
{
    return verdict == VERDICT_PASSED || verdict == VERDICT_NEEDS_REVIEW;
}

/* Whether the checks have passed on the content as it is. Only then is `why` set. */
static gboolean find_pass(Agent *agent, Verdict *verdict, char **why)
{
    g_autoptr(Change) change = agent_view_change(agent, NULL);
    g_autofree char *reason = NULL;

    *verdict = change ? agent_view_verdict(agent, change, &reason) : VERDICT_UNCHECKED;
    if (is_pass(*verdict))
        *why = g_steal_pointer(&reason);
    return is_pass(*verdict);
}

/* The hooks run even where a pass is kept, since nothing records what they last said. */
static gboolean run_checks(Request *request, gboolean keeps_pass, Verdict *verdict, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(GString) feedback = g_string_new(NULL);
    g_autofree char *why = NULL;
    gboolean ok = checks_run_hooks(agent, feedback, error);

    request->moved_view = TRUE;
    *verdict = VERDICT_FAILED;
    if (ok && feedback->len)
        why = g_strdup(g_strchomp(feedback->str));
    else
        ok = ok && checks_retry_tasks(agent, error) &&
             ((keeps_pass && find_pass(agent, verdict, &why)) ||
              checks_verify(agent, verdict, &why, feedback, error));
    if (ok)
        answer(request, *verdict, why);
    return ok;
}

static gboolean begin_proof(Request *request, Verdict verdict, ProveWhen when)
{
    Turn *turn = session_turn(request->session);

    /* A turn that is under way will make its own proof when it ends. */
    if (!is_pass(verdict) || turn_is_under_way(turn) ||
        !proving_begin(turn_proving(turn), when, json_string(request->done, "status", "")))
        return FALSE;
    request->then = go_on_proving;
    return TRUE;
}

gboolean request_prove_pass(Request *request, Verdict verdict)
{
    return begin_proof(request, verdict, PROVE_BY_MODE);
}

static gboolean verify(Request *request, ProveWhen when, gboolean keeps_pass, GError **error)
{
    Verdict verdict;
    gboolean ok = run_checks(request, keeps_pass, &verdict, error);

    if (!ok || !begin_proof(request, verdict, when))
        turn_send_status(session_turn(request->session));
    if (ok)
        json_set_copy(request->done, "proof", present_proof(request->agent));
    return ok;
}

gboolean serve_verify(Request *request, GError **error)
{
    return verify(request, PROVE_BY_MODE, FALSE, error);
}

gboolean serve_prove(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(Change) change = agent_view_change(agent, error);

    if (!change)
        return FALSE;
    if (!change->files->len)
        agent_notice(agent, "info", "Nothing is pending, so there is no change to prove.");
    return verify(request, PROVE_ON_DEMAND, !json_true(request->args, "verify"), error);
}

static char *ask_for_tests(const cJSON *proof)
{
    g_autofree char *not_run = proof_words_not_run(proof, NAMED_LINES);
    g_autofree char *lost = proof_words_name_lost(proof, NAMED_TESTS);
    GString *text = g_string_new(NULL);

    if (lost)
        g_string_append_printf(text,
                               "With your change, %s. Make them run again, or tell me why "
                               "they should not.\n\n",
                               lost);
    if (not_run)
        g_string_append_printf(text,
                               "The checks never run these changed lines: %s. Add tests that run "
                               "them and assert on what they do. If a line is not needed, remove "
                               "it.\n\n",
                               not_run);
    if (json_is(proof, "before", "passed"))
        g_string_append(text, "The checks pass without your change to the source too. If it "
                              "changes what the code does, add a test that fails without it.");
    return g_strchomp(g_string_free(text, FALSE));
}

gboolean serve_ask_for_tests(Request *request, GError **error)
{
    const cJSON *proof = present_proof(request->agent);

    if (json_int(proof, "seq", -1) != json_int(request->args, "proof", 0))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "That proof is not of the change as it is now. Verify it again.");
    g_autofree char *text = ask_for_tests(proof);
    if (!*text)
        return error_set(error, BELAY_ERROR_USAGE, "The proof shows nothing that lacks a test.");
    json_set_string(request->done, "text", "The agent is asked for tests.");
    return turn_take_review(session_turn(request->session), text, error);
}
