#include "core/model/scripted-model.h"

#include "core/model/pause.h"
#include "core/model/reply-finish.h"

enum {
    WORD_MS = 18,
};

static gboolean say(PartialReply *partial, const char *text,
                    void (*add)(PartialReply *, const char *), Cancel *cancel, GError **error)
{
    while (*text) {
        gsize length = strcspn(text, " ");
        g_autofree char *word = g_strndup(text, length + (text[length] == ' '));
        add(partial, word);
        text += strlen(word);
        if (!pause_for(WORD_MS, NULL, cancel, error))
            return FALSE;
    }
    return TRUE;
}

ModelReply *scripted_model_play(const cJSON *step, const ModelRequest *request,
                                const ModelListener *listener, Cancel *cancel, GError **error)
{
    g_autoptr(PartialReply) partial = partial_reply_new(request, listener);
    const char *text = json_string(step, "text", step ? "" : "The script has nothing more to say.");
    const cJSON *calls = json_get(step, "calls"), *call;

    if (!pause_for(json_int(step, "pause_ms", 0), NULL, cancel, error) ||
        !say(partial, json_string(step, "reasoning", ""), partial_reply_add_reasoning, cancel,
             error) ||
        !say(partial, text, partial_reply_add_text, cancel, error))
        return NULL;
    cJSON_ArrayForEach (call, calls)
        partial_reply_append_arguments(
            partial_reply_open_call(partial, -1, NULL, json_string(call, "name", NULL)),
            json_get(call, "arguments"));
    partial->usage.priced = TRUE;
    return reply_finish(partial);
}
