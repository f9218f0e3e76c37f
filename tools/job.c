/* Looks after what run_command started in the background. */
#include "core/agent/tool.h"
#include "core/base/error.h"

static void describe(GString *text, const cJSON *job)
{
    const cJSON *item;

    g_string_append_printf(text, "Job %d: %s\n", (int)json_int(job, "id", 0),
                           json_string(job, "command", ""));
    if (json_true(job, "running"))
        g_string_append(text, "  running");
    else
        g_string_append_printf(text, "  ended, exit code %d", (int)json_int(job, "exit_code", 0));
    cJSON_ArrayForEach (item, json_get(job, "ports"))
        g_string_append_printf(text, "; port %d", item->valueint);
    cJSON_ArrayForEach (item, json_get(job, "urls"))
        g_string_append_printf(text, "; the user opens %s", item->valuestring);
    g_string_append_c(text, '\n');
}

/* The newest output matters most, so it is the start that gives way. */
static void append_end(Call *call, const char *output)
{
    gsize length = strlen(output), room = MAX(call->room / 2, 1);

    if (length > room) {
        const char *end = g_utf8_find_next_char(output + length - room, NULL);
        g_string_append_printf(call->text, "[%td earlier bytes left out]\n", end - output);
        output = end;
    }
    g_string_append(call->text, *output ? output : "[no output]");
}

static gboolean job_run(Call *call, GError **error)
{
    int id = (int)CLAMP(json_int(call->args, "id", 0), 0, G_MAXINT);
    gboolean stop = json_true(call->args, "stop");
    const cJSON *job;

    if (stop && !id)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Give the \"id\" of the job to stop.");
    if (!call_permit(call, NULL, error))
        return FALSE;
    Jobs *jobs = workspace_jobs(call->env->workspace);
    if (stop && !jobs_stop(jobs, id, error))
        return FALSE;
    g_autofree char *output = id ? jobs_output(jobs, id, error) : NULL;
    if (id && !output)
        return FALSE;
    g_autoptr(cJSON) list = jobs_list(jobs);
    cJSON_ArrayForEach (job, list)
        if (!id || json_int(job, "id", 0) == id)
            describe(call->text, job);
    if (output)
        append_end(call, output);
    else if (!list->child)
        g_string_append(call->text, "No jobs. run_command starts one with \"background\": true.");
    return TRUE;
}

const Tool tool_job = {
    .name = "job",
    .description = "List background jobs; with id, read one's output or stop it.",
    .schema = "{\"type\":\"object\",\"properties\":{\"id\":{\"type\":\"integer\"},"
              "\"stop\":{\"type\":\"boolean\"}}}",
    .effect = TOOL_READS,
    .rank = TOOL_EXTRA,
    .run = job_run,
};
