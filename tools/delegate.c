/* delegate: hands parts of the work to workers, each with a fresh context. */
#include "core/agent/workers.h"
#include "core/base/text.h"
#include "core/proof/checks.h"

static gboolean delegate_run(Call *call, GError **error)
{
    const cJSON *workers = json_get(call->args, "workers"), *worker;
    Assignment assignments[MAX_WORKERS];
    guint count = 0;
    gboolean sound;

    cJSON_ArrayForEach (worker, workers) {
        const char *task = json_string(worker, "task", NULL);
        const char *check = json_string(worker, "check", NULL);
        gboolean writes = json_true(worker, "writes");

        if (count == MAX_WORKERS || text_is_blank(task))
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "Give 1 to %d workers, each an object with a task.", MAX_WORKERS);
        if (writes && policy_mode(call->env->policy) == MODE_PLAN)
            return error_set(error, BELAY_ERROR_REFUSED, "In planning mode no worker may write.");
        if (writes && !text_is_blank(check) && !checks_permit(call, check, error))
            return FALSE;
        assignments[count++] = (Assignment){ writes ? ACTOR_WRITER : ACTOR_RESEARCHER, task,
                                             writes && !text_is_blank(check) ? check : NULL };
    }
    if (count == 0)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Give at least one worker.");
    gboolean ok =
        workers_run(call, assignments, count, checks_run_later, call->text, &sound, error);
    call->failed = !sound;
    json_set_printf(call->result, "summary", "%u %s%s", count, count == 1 ? "worker" : "workers",
                    sound ? "" : ", with doubts");
    return ok;
}

const Tool tool_delegate = {
    .name = "delegate",
    .description = "For large work: start workers who see only their task. They only read, side "
                   "by side, unless writes is set.",
    .schema = "{\"type\":\"object\",\"required\":[\"workers\"],\"properties\":{\"workers\":{"
              "\"type\":\"array\",\"items\":{\"type\":\"object\",\"required\":[\"task\"],"
              "\"properties\":{\"task\":{\"type\":\"string\"},\"writes\":{\"type\":\"boolean\"},"
              "\"check\":{\"type\":\"string\"}}}}}}",
    .effect = TOOL_READS,
    .rank = TOOL_EXTRA,
    .lead_only = TRUE,
    .run = delegate_run,
};
