#include "core/model/stop-reason.h"

#include "core/base/text.h"
#include "core/model/raw-text.h"

enum {
    MAX_REASON_CHARACTERS = 80,
};

/* Routers pass on the words of the server behind them, so one table serves every format. A word
 * counts if the reason ends in it: Gemini puts "function_call_filter: " before its own. */
static const struct {
    ReplyEnd end;
    const char *words;
} ends[] = {
    { REPLY_WHOLE, "stop end end_turn stop_sequence eos eos_token complete completed tool_calls "
                   "tool_call tool_use function_call" },
    { REPLY_CUT_OFF, "length model_length max_tokens max_output_tokens" },
    { REPLY_MALFORMED, "malformed_function_call malformed_tool_use malformed_model_output "
                       "unexpected_tool_call schema_enforcement_failed" },
    { REPLY_REFUSED, "refusal content_filter content_filtered guardrail_intervened safety "
                     "image_safety recitation blocklist prohibited_content spii sensitive" },
};

/* These report a failure of the server's, after which the reply is thrown away. */
static const char failures[] =
    "error network_error abort insufficient_system_resource model_context_window_exceeded";

static gboolean is_among(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    return g_strv_contains((const char *const *)list, word);
}

void stop_reason_read(PartialReply *partial, const char *reason)
{
    if (!*reason)
        return;
    g_autofree char *valid = raw_text_to_utf8(reason, strlen(reason), NULL);
    g_autofree char *shown = text_headline(valid, MAX_REASON_CHARACTERS);
    g_autofree char *word =
        g_ascii_strdown(strrchr(valid, ' ') ? strrchr(valid, ' ') + 1 : valid, -1);
    ReplyEnd end = REPLY_UNEXPLAINED;

    partial->finished = TRUE;
    if (is_among(word, failures)) {
        g_autofree char *message = g_strdup_printf("The reply ended with \"%s\".", shown);
        partial_reply_fail_with(partial, message);
        return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(ends); i++)
        if (is_among(word, ends[i].words))
            end = ends[i].end;
    if (end <= partial->end)
        return;
    partial->end = end;
    g_free(partial->stop_reason);
    partial->stop_reason = g_steal_pointer(&shown);
}
