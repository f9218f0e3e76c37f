#include "core/session/proving.h"

#include "core/agent/view.h"
#include "core/proof/proof.h"

enum {
    /* Answers to hunks come in a row, and each would stop a run that had just begun. */
    SETTLE_MS = 400,
    /* An editor that keeps touching the tree must not hold the proof up for good. */
    MAX_PAUSES_FOR_CHORES = 5,
};

struct Proving {
    Agent *agent;
    Cancel *cancel;
    Waiter waiter;
    /* The rest is of the proof that is under way. */
    Proof *proof;
    const char *status;
    guint pauses_for_chores;
    gboolean has_paused, is_given_up;
};

Proving *proving_new(Agent *agent)
{
    Proving *proving = g_new(Proving, 1);

    *proving = (Proving){ .agent = agent, .cancel = cancel_new() };
    return proving;
}

void proving_free(Proving *proving)
{
    g_clear_pointer(&proving->proof, proof_free);
    cancel_free(proving->cancel);
    g_free(proving);
}

static gboolean is_off(const Proving *proving)
{
    return settings_is(proving->agent->settings, "proof", "mode", "never");
}

/* Whoever follows this turn gets its proof, though the runs were made for an earlier one. */
static void repeat(Agent *agent, const cJSON *earlier)
{
    cJSON *event = cJSON_Duplicate(earlier, TRUE);

    cJSON_DeleteItemFromObjectCaseSensitive(event, "seq");
    cJSON_DeleteItemFromObjectCaseSensitive(event, "time");
    agent_log_take(agent, event);
}

static gboolean needs_runs(const Proving *proving, const Proof *proof, ProveWhen when)
{
    const cJSON *earlier = proof_find_earlier(proof);
    const char *reason = proof_reason_to_wait(proof);

    if (when == PROVE_IF_CUT_SHORT)
        return !reason && json_is(earlier, "partial", "cut_short");
    if (when == PROVE_ON_DEMAND)
        return TRUE;
    if (earlier && !json_get(earlier, "partial"))
        repeat(proving->agent, earlier);
    else if (reason)
        agent_log_take(proving->agent, proof_event(proof, "not_asked", reason));
    else
        return TRUE;
    return FALSE;
}

gboolean proving_begin(Proving *proving, ProveWhen when, const char *status)
{
    Agent *agent = proving->agent;
    g_autoptr(Proof) proof = when == PROVE_ON_DEMAND || !is_off(proving) ? proof_new(agent) : NULL;

    if (!proof || !needs_runs(proving, proof, when))
        return FALSE;
    agent_view_publish(agent, TRUE);
    g_clear_pointer(&proving->proof, proof_free);
    *proving = (Proving){ .agent = agent,
                          .cancel = proving->cancel,
                          .waiter = proving->waiter,
                          .proof = g_steal_pointer(&proof),
                          .status = g_intern_string(status),
                          .is_given_up = cancel_is_raised(agent->cancel) };
    return TRUE;
}

void proving_skip(Proving *proving)
{
    g_autoptr(Proof) proof = is_off(proving) ? NULL : proof_new(proving->agent);

    if (proof)
        agent_log_take(proving->agent, proof_event(proof, "cut_short",
                                                   "Your files kept changing during its runs."));
}

static void settle(Proving *proving)
{
    GPollFD raised = { .fd = cancel_fd(proving->cancel), .events = G_IO_IN };

    proving->has_paused = FALSE;
    locks_begin_wait(proving->agent->locks, WAIT_FOR_COMMAND);
    g_poll(&raised, 1, SETTLE_MS);
    locks_end_wait(proving->agent->locks, WAIT_FOR_COMMAND);
}

static ProvingEnd end_take(Proving *proving, ProvingEnd end, cJSON *event)
{
    g_clear_pointer(&proving->proof, proof_free);
    proving->is_given_up = FALSE;
    if (event)
        agent_log_take(proving->agent, event);
    return end;
}

ProvingEnd proving_go_on(Proving *proving)
{
    ProofState state = PROOF_GOES_ON;

    if (!proving->proof)
        return PROVING_DONE; /* Two requests were waiting for the same. */
    actor_status(proving->agent->lead, "proving", proving->status);
    while (state == PROOF_GOES_ON && !proving->is_given_up) {
        if (proving_makes_way(proving)) {
            proving->pauses_for_chores += proving->waiter == WAITER_CHORE;
            proving->has_paused = TRUE;
            return PROVING_MAKES_WAY;
        }
        cancel_reset(proving->cancel);
        if (proving->has_paused)
            settle(proving);
        else
            state = proof_advance(proving->proof, proving->cancel);
    }
    if (state == PROOF_IS_MOOT)
        return end_take(proving, PROVING_MOOT, NULL);
    if (state == PROOF_IS_DONE)
        return end_take(proving, PROVING_DONE, proof_event(proving->proof, NULL, NULL));
    return end_take(proving, PROVING_GIVEN_UP,
                    proof_event(proving->proof, "cut_short", "It was cut short."));
}

const char *proving_status(const Proving *proving)
{
    return proving->proof ? proving->status : NULL;
}

void proving_give_up(Proving *proving)
{
    if (!proving->proof)
        return;
    proving->is_given_up = TRUE;
    cancel_raise(proving->cancel);
    locks_wake_all(proving->agent->locks);
}

void proving_set_waiter(Proving *proving, Waiter waiter)
{
    gboolean made_way = proving_makes_way(proving);

    proving->waiter = waiter;
    if (proving_makes_way(proving))
        cancel_raise(proving->cancel);
    else if (made_way)
        locks_wake_all(proving->agent->locks);
}

gboolean proving_makes_way(const Proving *proving)
{
    return proving->proof && (proving->waiter == WAITER_REQUEST ||
                              (proving->waiter == WAITER_CHORE &&
                               proving->pauses_for_chores < MAX_PAUSES_FOR_CHORES));
}

gboolean proving_is_given_up(const Proving *proving)
{
    return proving->is_given_up;
}
