#include "core/proof/rival-tests.h"

#include "core/proof/extra-runs.h"
#include "core/proof/old-content.h"
#include "core/proof/probe-set.h"

enum {
    /* After a failure, up to so many files are each tried alone. More are counted together. */
    MAX_SINGLE_RUNS = 6,
    MAX_FILE_BYTES = 32 << 20,
};

/* A script that runs the checks decides what they are, so a rival's version of it is no test. */
static gboolean is_new_test(const Agent *agent, const ChangeFile *file)
{
    return file->after && file_role(agent->ws, file->path) == ROLE_OF_TEST &&
           !workspace_runs_a_check(agent->ws, file->path);
}

static gboolean view_has(Agent *agent, const ChangeFile *file)
{
    g_autofree char *path = g_build_filename(agent->project->root, file->path, NULL);
    g_autoptr(GBytes) own = workspace_read(agent->ws, path, MAX_FILE_BYTES, NULL);

    return own && g_bytes_equal(own, file->after);
}

static RunResult run_with(Agent *agent, ChangeFile *const *files, guint count)
{
    g_auto(GStrv) commands = card_open_commands(agent->state->card);
    g_autoptr(LaidFiles) laid = laid_files_new();

    for (guint i = 0; i < count; i++)
        laid_files_set(laid, files[i]->path, files[i]->after, files[i]->new_mode);
    g_autoptr(SideOutcome) outcome = extra_run(
        agent, commands, (SideRun){ .stops_at_failure = TRUE, .laid = laid }, agent->cancel, NULL);
    if (!outcome || outcome->moved || !outcome->results->len)
        return RUN_UNKNOWN;
    return run_result_of(outcome->results->pdata[outcome->results->len - 1]);
}

/* How many tests in `files` do not pass, given that the checks fail with them. One fails if it
 * begins and does not reach its end. If none begins, as after an import error, none passes. Where
 * probes cannot tell, the files count as one failure. */
static guint count_failures(Agent *agent, ChangeFile *const *files, guint count)
{
    g_auto(GStrv) commands = card_open_commands(agent->state->card);

    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    g_autoptr(ProbeSet) set = probe_set_for_tests(agent->ws, files, count);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    g_autoptr(SideOutcome) outcome =
        set->tests->len > 1
            ? extra_run(agent, commands, (SideRun){ .laid = set->files }, agent->cancel, NULL)
            : NULL;

    if (!outcome || outcome->moved || !probe_set_read(set, agent->ws, FALSE, NULL))
        return 1;
    guint begun = probes_count_ran(set->tests);
    if (!begun)
        return set->tests->len;
    if (!probe_set_read(set, agent->ws, TRUE, NULL))
        return 1;
    guint ended = probes_count_ran(set->tests);
    return begun > ended ? begun - ended : 1;
}

gboolean rival_tests_run(Agent *agent, const Change *rival, RivalTests *result, GError **error)
{
    g_autoptr(GPtrArray) unlike = g_ptr_array_new(); /* The checks have passed with the rest. */

    *result = (RivalTests){ 0 };
    for (guint i = 0; i < rival->files->len; i++) {
        ChangeFile *file = rival->files->pdata[i];

        if (!is_new_test(agent, file))
            continue;
        result->files++;
        if (!view_has(agent, file))
            g_ptr_array_add(unlike, file);
    }
    ChangeFile **files = (ChangeFile **)unlike->pdata;
    RunResult together = !unlike->len             ? RUN_PASSED
                         : extra_runs_risk(agent) ? RUN_UNKNOWN
                                                  : run_with(agent, files, unlike->len);

    result->is_unknown = together == RUN_UNKNOWN;
    if (together == RUN_FAILED && unlike->len > 1 && unlike->len <= MAX_SINGLE_RUNS)
        for (guint i = 0; i < unlike->len && agent_may_go_on(agent, NULL); i++)
            if (run_with(agent, &files[i], 1) == RUN_FAILED)
                result->failed += count_failures(agent, &files[i], 1);
    if (together == RUN_FAILED && !result->failed)
        result->failed = count_failures(agent, files, unlike->len);
    return agent_may_go_on(agent, error);
}
