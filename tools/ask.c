/* ask_user: a question that only the person can answer. */
#include "core/agent/tool.h"

static gboolean ask_run(Call *call, GError **error)
{

    g_auto(GStrv) choices = json_strv(call->args, "choices");

    const cJSON *answer =
        call_question(call, NULL, json_string(call->args, "question", ""), choices, FALSE, error);
    if (!answer)
        return FALSE;
    g_string_assign(call->text, json_string(answer, "text",
                                            "The user gave no answer. Choose yourself, and say "
                                            "what you assumed."));
    return TRUE;
}

static gboolean ask_usable(const ToolEnv *env)
{
    return env->can_ask;
}

const Tool tool_ask = {
    .name = "ask_user",
    .description = "Ask what only the user can know.",
    .schema = "{\"type\":\"object\",\"required\":[\"question\"],\"properties\":{"
              "\"question\":{\"type\":\"string\"},"
              "\"choices\":{\"type\":\"array\",\"items\":{\"type\":\"string\"}}}}",
    .effect = TOOL_READS,
    .subject = "question",
    .lead_only = TRUE,
    .usable = ask_usable,
    .run = ask_run,
};
