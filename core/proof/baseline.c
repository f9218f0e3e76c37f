#include "core/proof/baseline.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/proof/extra-runs.h"

#define FAILED_BEFORE "failed before your change too"

enum {
    MAX_TRIES = 2, /* On one starting content, while they give no answer. */
};

typedef struct {
    Agent *agent;
    char *revision, *start;
    char **commands;
    SideOutcome *outcome; /* NULL if they were not run now. */
    char *obstacle;       /* Why not, if that leaves the answer unknown. */
} Baseline;

static void baseline_clear(Baseline *baseline)
{
    g_free(baseline->revision);
    g_free(baseline->start);
    g_strfreev(baseline->commands);
    g_clear_pointer(&baseline->outcome, side_outcome_free);
    g_free(baseline->obstacle);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baseline, baseline_clear)

/* A failure with "lacked" does not count, since its cause is known: the check passes in the view,
 * thanks to something that an accept does not give. */
static gboolean fails(const Baseline *baseline, const char *command)
{
    const cJSON *result =
        evidence_find(baseline->agent->state->evidence, command, baseline->revision, FALSE);

    return result && !json_true(result, "ok") && !json_get(result, "lacked");
}

static const cJSON *find_settled(const Baseline *baseline, const char *command)
{
    const cJSON *row, *known = NULL;
    int tries = 0;

    cJSON_ArrayForEach (row, baseline->agent->state->evidence)
        if (json_is(row, "type", "baseline") && json_is(row, "command", command) &&
            json_is(row, "start", baseline->start) && json_get(row, "ms") &&
            (!json_is(row, "result", "unknown") || ++tries == MAX_TRIES))
            known = row;
    return known;
}

/* A check may use what those before it built, so they run too. */
static void run_if_needed(Baseline *baseline)
{
    Agent *agent = baseline->agent;
    g_autoptr(GError) error = NULL;
    guint count = 0;

    for (guint i = 0; baseline->commands[i]; i++)
        if (fails(baseline, baseline->commands[i]) &&
            !find_settled(baseline, baseline->commands[i]))
            count = i + 1;
    if (!count || (baseline->obstacle = g_strdup(extra_runs_risk(agent))))
        return;
    g_autofree char **needed = g_memdup2(baseline->commands, (count + 1) * sizeof(char *));
    g_autofree char *detail = g_strconcat(needed[count - 1], " (without the change)", NULL);

    needed[count] = NULL;
    actor_status(agent->lead, "checking", detail);
    baseline->outcome =
        extra_run(agent, needed, (SideRun){ .from_start = TRUE }, agent->cancel, &error);
    if (!baseline->outcome) {
        baseline->obstacle = g_strdup(error->message);
    } else if (baseline->outcome->moved) {
        baseline->obstacle = g_strdup_printf("%s changed meanwhile.", baseline->outcome->moved);
        g_clear_pointer(&baseline->outcome, side_outcome_free);
    }
}

static void set_from_run(const Baseline *baseline, const CommandResult *result, cJSON *event)
{
    RunResult ended = run_result_of(result);
    const char *blind_spot = extra_runs_blind_spot(baseline->agent);
    g_autofree char *output =
        ended == RUN_FAILED ? extra_run_output(baseline->agent, result) : NULL;
    g_autofree char *end = ended == RUN_UNKNOWN ? extra_run_describe_end(result) : NULL;

    json_set_number(event, "ms", (double)result->elapsed_ms);
    if (end) {
        json_set_printf(event, "why", "It %s.", end);
    } else if (output && blind_spot) {
        json_set_string(event, "why", blind_spot);
    } else {
        json_set_string(event, "result", run_result_name(ended));
        json_set_string(event, "output", output);
    }
}

static cJSON *describe(const Baseline *baseline, guint index)
{
    const char *command = baseline->commands[index];
    const GPtrArray *results = baseline->outcome ? baseline->outcome->results : NULL;
    const cJSON *known = find_settled(baseline, command);
    cJSON *event = json_typed("baseline");

    json_set_string(event, "command", command);
    json_set_string(event, "revision", baseline->revision);
    json_set_string(event, "start", baseline->start);
    json_set_string(event, "result", json_string(known, "result", "unknown"));
    if (known)
        json_set_string(event, "why", json_string(known, "why", NULL));
    else if (results && index < results->len)
        set_from_run(baseline, results->pdata[index], event);
    else
        json_set_string(event, "why",
                        results ? "An earlier check did not end." : baseline->obstacle);
    return event;
}

static void tell_model(const cJSON *event, GString *feedback)
{
    const char *command = json_string(event, "command", "");
    const char *output = json_string(event, "output", NULL);

    if (json_is(event, "result", "passed"))
        g_string_append_printf(feedback, "`%s` passes without your change, so that broke it.\n",
                               command);
    if (!json_is(event, "result", "failed"))
        return;
    g_string_append_printf(feedback,
                           "`%s` " FAILED_BEFORE ". If mending that is no part of the "
                           "task, say so, and do not work around it.\n",
                           command);
    if (output)
        g_string_append_printf(feedback, "Its output before your change:\n%s\n", output);
}

gboolean baseline_take(Agent *agent, GString *feedback, GError **error)
{
    g_auto(Baseline) baseline = { .agent = agent,
                                  .revision = g_strdup(agent_view_revision(agent, error)),
                                  .commands = card_open_commands(agent->state->card) };

    if (!baseline.revision)
        return FALSE;
    baseline.start = workspace_start_revision(agent->ws);
    /* With nothing pending, the check itself ran on the starting content. */
    gboolean is_start = g_str_equal(baseline.start, baseline.revision);
    if (is_start && g_hash_table_size(agent->state->accepted))
        return TRUE; /* That may hold the agent's work by now. */
    if (!is_start)
        run_if_needed(&baseline);
    if (!agent_may_go_on(agent, error))
        return FALSE;
    for (guint i = 0; baseline.commands[i]; i++) {
        if (!fails(&baseline, baseline.commands[i]))
            continue;
        cJSON *event = describe(&baseline, i);

        if (is_start)
            json_set_string(event, "result", "failed");
        else
            tell_model(event, feedback);
        agent_log_take(agent, event);
    }
    return agent_may_go_on(agent, error);
}

gboolean baseline_excuses(const char *feedback)
{
    return strstr(feedback, "` " FAILED_BEFORE ". ") != NULL;
}
