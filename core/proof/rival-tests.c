#include "core/proof/rival-tests.h"

#include "core/proof/extra-runs.h"
#include "core/proof/old-content.h"

enum {
    /* After a failure, up to so many files are each tried alone. More count as one failure. */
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
            result->failed += run_with(agent, &files[i], 1) == RUN_FAILED;
    if (together == RUN_FAILED && !result->failed)
        result->failed = 1;
    return agent_may_go_on(agent, error);
}
