#include "core/session/landing.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/proof/checks.h"
#include "core/protocol/proof-words.h"
#include "core/session/accept-lock.h"
#include "core/session/ending.h"
#include "core/session/review.h"

enum {
    MAX_ROUNDS = 3, /* Of checking, while the user's files move between a pass and its accept. */
};

void standing_clear(Standing *standing)
{
    g_free(standing->why);
    if (standing->feedback)
        g_string_free(standing->feedback, TRUE);
    *standing = (Standing){ 0 };
}

gboolean standing_allows_accept(const Standing *standing)
{
    return standing->verdict == VERDICT_PASSED || standing->verdict == VERDICT_NONE;
}

static gboolean fails_by_conflict(const Change *change, Standing *standing)
{
    g_autofree char *paths = change_name_conflicts(change);

    if (!paths)
        return FALSE;
    standing->verdict = VERDICT_FAILED;
    g_free(standing->why);
    standing->why = g_strdup_printf("it is in conflict with your files in %s", paths);
    g_string_printf(standing->feedback,
                    "It is in conflict in %s. Read each of those again. Where both versions stand "
                    "between <<<<<<< and >>>>>>> lines, edit them into one that keeps what each "
                    "meant.\n",
                    paths);
    return TRUE;
}

/* A proof is of one revision, but a test that the agent's change lost stays lost after a merge. */
static void weigh_earlier_proof(const State *state, Standing *standing)
{
    const cJSON *row, *proof = NULL;

    cJSON_ArrayForEach (row, state->evidence)
        if (json_is(row, "type", "proof") && json_get(row, "tests") &&
            json_int(row, "seq", 0) > MAX(state->last_change, state->last_review))
            proof = row;
    char *lost = proof_words_name_lost(proof, PROOF_NAMES_IN_A_REASON);
    if (!lost)
        return;
    g_free(standing->why);
    standing->why = lost;
    standing->verdict = VERDICT_NEEDS_REVIEW;
}

static gboolean run_checks(Agent *agent, Standing *standing, GError **error)
{
    GString *feedback = standing->feedback;

    standing->ran = TRUE;
    if (!checks_run_hooks(agent, feedback, error))
        return FALSE;
    if (feedback->len) {
        g_free(standing->why);
        standing->why = g_strchomp(g_strdup(feedback->str));
        standing->verdict = VERDICT_FAILED;
        return TRUE;
    }
    if (!checks_verify(agent, &standing->verdict, &standing->why, feedback, error))
        return FALSE;
    Ending ending = { .status = verdict_status(standing->verdict),
                      .reason = g_strdup(standing->why) };
    ending_weigh_tasks(agent->state->graph, &ending, feedback);
    if (standing_allows_accept(standing) && g_str_equal(ending.status, "failed")) {
        g_free(standing->why);
        standing->why = g_steal_pointer(&ending.reason);
        standing->verdict = VERDICT_FAILED;
    }
    g_free(ending.reason);
    return TRUE;
}

/* A task may have a check of the user's where the card has none. */
static gboolean has_outdated_task(const Agent *agent)
{
    const char *revision = agent_view_known_revision(agent->view);
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    const cJSON *task;

    if (revision)
        graph_age(graph, revision);
    cJSON_ArrayForEach (task, graph)
        if (json_is(task, "check_by", "user") &&
            (json_is(task, "status", "stale") || json_is(task, "status", "failed")))
            return TRUE;
    return FALSE;
}

gboolean landing_judge(Agent *agent, gboolean again, Standing *standing, GError **error)
{
    /* A check on a tree that is half written would blame the change. */
    g_autoptr(Change) change =
        accept_lock_mend(agent, error) ? agent_view_change(agent, error) : NULL;

    standing_clear(standing);
    standing->feedback = g_string_new(NULL);
    if (!change)
        return FALSE;
    standing->verdict = agent_view_verdict(agent, change, &standing->why);
    if (fails_by_conflict(change, standing))
        return TRUE;
    if ((again || !standing_allows_accept(standing) || has_outdated_task(agent)) &&
        !run_checks(agent, standing, error))
        return FALSE;
    if (standing->verdict == VERDICT_PASSED)
        weigh_earlier_proof(agent->state, standing);
    return TRUE;
}

static gboolean is_wanted(Agent *agent, const Landing *landing, const Change *change,
                          GError **error)
{
    g_autofree char *conflicts = change_name_conflicts(change);

    /* Nobody was shown the markers, and the judgement says more than a refusal here would. */
    return agent_may_go_on(agent, error) &&
           (conflicts || !landing->is_wanted || landing->is_wanted(landing->data, change, error));
}

static gboolean apply(Agent *agent, const Landing *landing, const Change *change, GError **error)
{
    g_autoptr(GHashTable) judged = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        g_hash_table_insert(judged, file->path, file->id);
    }
    return review_apply(agent, &(Selection){ .shown = judged }, landing->said, landing->done,
                        error);
}

/* Sets `is_over` unless the tree has moved since `standing` was found. */
static gboolean apply_if_unmoved(Agent *agent, const Landing *landing, Standing *standing,
                                 gboolean *is_over, GError **error)
{
    g_autoptr(AcceptLock) writing = accept_lock_take(agent, ACCEPT_WRITING, error);
    g_autoptr(Change) change = writing ? agent_view_change(agent, error) : NULL;
    g_autofree char *why = NULL;

    if (!change || !is_wanted(agent, landing, change, error))
        return FALSE;
    *is_over = fails_by_conflict(change, standing);
    if (*is_over || agent_view_verdict(agent, change, &why) != standing->verdict ||
        has_outdated_task(agent))
        return TRUE;
    *is_over = TRUE;
    return apply(agent, landing, change, error);
}

gboolean landing_accept(Agent *agent, const Landing *landing, Standing *standing, GError **error)
{
    gboolean has_checks = agent->state->card->checks->len > 0, is_over = FALSE;
    g_autoptr(AcceptLock) queue = has_checks ? accept_lock_take(agent, ACCEPT_QUEUE, error) : NULL;
    g_autoptr(Change) change = queue || !has_checks ? agent_view_change(agent, error) : NULL;

    if (!change || !is_wanted(agent, landing, change, error))
        return FALSE;
    for (int round = 0; round < MAX_ROUNDS && !is_over; round++) {
        if (!landing_judge(agent, landing->again && round == 0, standing, error))
            return FALSE;
        if (!standing_allows_accept(standing))
            return TRUE;
        if (!apply_if_unmoved(agent, landing, standing, &is_over, error))
            return FALSE;
    }
    if (!is_over) {
        text_assign(&standing->why, "your files kept changing after its checks");
        standing->verdict = VERDICT_NEEDS_REVIEW;
    }
    return TRUE;
}
