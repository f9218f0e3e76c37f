#include "core/session/appraisal.h"

#include "core/agent/view.h"
#include "core/proof/extra-runs.h"
#include "core/proof/rival-tests.h"
#include "core/session/landing.h"
#include "core/session/sessions.h"

/* With no gate open, "waiting" is a finished change whose user is on another branch. */
gboolean appraisal_counts_as_done(const char *status)
{
    static const char *const statuses[] = { "verified", "finished", "needs_review", "waiting",
                                            NULL };

    return g_strv_contains(statuses, status);
}

cJSON *appraisal_describe(Agent *agent, const Change *change, const char *status,
                          const char *reason)
{
    g_autoptr(Commits) commits = agent_view_commits(agent, NULL);
    const State *state = agent->state;
    const char *revision = agent_view_known_revision(agent->view), *words = NULL;
    const GPtrArray *checks = state->card->checks;
    cJSON *appraisal = cJSON_CreateObject();
    guint passed = 0, source_lines = 0;

    for (guint i = 0; i < checks->len; i++)
        passed += evidence_judge_check(state->evidence, checks->pdata[i], revision, change,
                                       &words) == VERDICT_PASSED;
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (!workspace_is_test(agent->ws, file->path))
            source_lines += file->added + file->removed;
    }
    json_set_string(appraisal, "status", status);
    json_set_string(appraisal, "reason", reason);
    json_set_number(appraisal, "checks", checks->len);
    json_set_number(appraisal, "passed", passed);
    json_set_copy(appraisal, "proof", evidence_proof(state->evidence, state->card, revision));
    json_set_number(appraisal, "files", change->files->len);
    json_set_number(appraisal, "added", change->added);
    json_set_number(appraisal, "removed", change->removed);
    json_set_number(appraisal, "source_lines", source_lines);
    json_set_copy(appraisal, "commits",
                  json_get(commits ? commits_listing(commits) : NULL, "summary"));
    return appraisal;
}

static gboolean meet_rival(Agent *agent, const char *id, cJSON *appraisal, GError **error)
{
    g_autoptr(Change) rival = sessions_peek(agent->project, agent->settings, id, NULL);
    RivalTests tests = { .files = 1, .is_unknown = TRUE };

    if (rival && !rival_tests_run(agent, rival, &tests, error))
        return FALSE;
    if (!tests.files)
        return TRUE;
    cJSON *row = json_append_object(json_get(appraisal, "rivals"));
    json_set_string(row, "session", id);
    json_set_number(row, "failed", tests.failed);
    json_set_bool(row, "unknown", tests.is_unknown);
    json_set_string(appraisal, "not_compared", tests.is_unknown ? extra_runs_risk(agent) : NULL);
    return TRUE;
}

cJSON *appraisal_make(Agent *agent, char *const *rivals, GError **error)
{
    g_autofree char *ended = g_strdup(state_status(agent->state));
    g_autofree char *reason = g_strdup(json_string(agent->state->end, "reason", NULL));
    gboolean is_done = appraisal_counts_as_done(ended);
    g_auto(GStrv) commands = card_open_commands(agent->state->card);
    g_auto(Standing) standing = { 0 };

    if (is_done && !landing_judge(agent, FALSE, &standing, error))
        return NULL;
    g_autoptr(Change) change = agent_view_change(agent, error);
    if (!change ||
        (cJSON_GetArraySize(agent->state->evidence) && !agent_view_revision(agent, error)))
        return NULL;
    gboolean is_worse = standing.verdict == VERDICT_FAILED ||
                        (standing.verdict > VERDICT_PASSED && g_str_equal(ended, "verified"));
    const char *status = is_worse ? verdict_status(standing.verdict) : ended;
    g_autoptr(cJSON) appraisal =
        appraisal_describe(agent, change, status, is_worse ? standing.why : reason);

    cJSON_AddArrayToObject(appraisal, "rivals");
    for (; *rivals && *commands && appraisal_counts_as_done(status); rivals++)
        if (!meet_rival(agent, *rivals, appraisal, error))
            return NULL;
    return g_steal_pointer(&appraisal);
}
