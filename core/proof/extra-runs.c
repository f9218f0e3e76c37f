#include "core/proof/extra-runs.h"

#include "core/agent/contract.h"
#include "core/agent/view.h"
#include "core/base/excerpt.h"
#include "core/proof/check-slot.h"
#include "core/protocol/figures.h"

enum {
    /* An extra run starts cold and builds the tests again, so it may take much longer. */
    GRACE_MS = 15000,
    TIMES_AS_LONG = 5,
    OUTPUT_BYTES = 1500,
};

const SettingSpec proof_settings[] = {
    { "proof", "mode", SETTING_CHOICE, "auto|always|never" },
    { "proof", "max_seconds", SETTING_COUNT, NULL },
    { 0 },
};

const char *run_result_name(RunResult result)
{
    static const char *const names[] = {
        [RUN_PASSED] = "passed", [RUN_FAILED] = "failed", [RUN_UNKNOWN] = "unknown"
    };

    return names[result];
}

RunResult run_result_of(const CommandResult *result)
{
    if (!result || result->end != COMMAND_EXITED)
        return RUN_UNKNOWN;
    return command_result_passed(result) ? RUN_PASSED : RUN_FAILED;
}

const char *extra_runs_risk(Agent *agent)
{
    const Settings *settings = agent->settings;

    if (settings_is(settings, "proof", "mode", "always"))
        return NULL;
    if (settings_text(settings, "sandbox", "ports", NULL) ||
        settings_text(settings, "sandbox", "sockets", NULL))
        return "A check can reach the services in [sandbox] ports or sockets, so belay makes no "
               "extra run unasked.";
    return workspace_confines(agent->ws) || workspace_place(agent->ws)->kind == PLACE_REMOTE
               ? NULL
               : "Nothing confines a check here, so belay makes no extra run unasked.";
}

const char *extra_runs_blind_spot(Agent *agent)
{
    g_autoptr(cJSON) jobs = jobs_list(workspace_jobs(agent->ws));
    const cJSON *job;

    if (workspace_place(agent->ws)->kind == PLACE_REMOTE) /* No job runs beside a check there. */
        return NULL;
    cJSON_ArrayForEach (job, jobs)
        if (json_true(job, "running") && cJSON_GetArraySize(json_get(job, "ports")))
            return "A background job serves a port. If the check uses it, that part ran the new "
                   "code, and without probes.";
    return NULL;
}

static gint64 limit_ms(const Agent *agent, const char *command)
{
    gint64 longest = 0;
    const cJSON *result;

    cJSON_ArrayForEach (result, agent->state->evidence)
        if (json_is(result, "type", "check") && json_is(result, "command", command))
            longest = MAX(longest, json_int(result, "ms", 0));
    gint64 chosen = 1000 * settings_count(agent->settings, "proof", "max_seconds", 0);
    return chosen ? chosen : MIN(GRACE_MS + TIMES_AS_LONG * longest, contract_check_ms(agent));
}

SideOutcome *extra_run(Agent *agent, char *const *commands, SideRun run, Cancel *cancel,
                       GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    guint count = g_strv_length((char **)commands);
    g_autofree Command *list = g_new(Command, count);

    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(folders, contract_folder(agent, commands[i]));
        list[i] = (Command){ .text = commands[i],
                             .folder = folders->pdata[i],
                             .timeout_ms = limit_ms(agent, commands[i]) };
    }
    run.commands = list;
    run.count = count;
    Slot *slot = check_slot_take(agent->lead, FALSE, cancel, error);
    if (!slot)
        return NULL;
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    SideOutcome *outcome = workspace_side_run(agent->ws, &run, cancel, error);
    slot_free(slot);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    agent_view_pass_notices(agent);
    return outcome;
}

char *extra_run_describe_end(const CommandResult *result)
{
    if (result->end == COMMAND_TIMED_OUT)
        return g_strdup_printf("did not end within %s; [proof] max_seconds gives it longer",
                               figure_duration(result->elapsed_ms).text);
    return g_strdup(result->end == COMMAND_OVER_LIMIT ? "went over a limit of the sandbox"
                                                      : "was stopped");
}

char *extra_run_output(Agent *agent, const CommandResult *result)
{
    g_autofree char *output = command_result_text(result);
    g_autofree char *masked = policy_mask(agent->policy, output);

    return excerpt_output(masked, OUTPUT_BYTES, "");
}
