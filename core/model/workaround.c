#include "core/model/workaround.h"

#include "core/model/request-body.h"

typedef struct {
    const char *pattern; /* In the server's message. */
    guint set, clear;
    gboolean for_these_messages; /* Later messages are sent as usual. */
    const char *notice;          /* Where the user loses something by it. */
} Workaround;

static const Workaround workarounds[] = {
    { "use .?max_completion_tokens", .set = QUIRK_COMPLETION_TOKENS },
    { "max_completion_tokens", .clear = QUIRK_COMPLETION_TOKENS },
    { "max_(completion_|output_)?tokens", .set = QUIRK_NO_LIMIT },
    { "stream_options|include_usage", .set = QUIRK_NO_STREAM_OPTIONS },
    { "prompt_cache_key", .clear = QUIRK_CACHE_KEY },
    { "cache_control", .clear = QUIRK_CACHE_CONTROL,
      .notice = "The server has no prompt cache to ask for." },
    { "length of 9", .set = QUIRK_NINE_ID },
    { "role .?user.? after role .?tool", .set = QUIRK_NO_USER_AFTER_TOOL },
    { "temperature", .set = QUIRK_NO_TEMPERATURE,
      .notice = "The model takes no temperature, so none is sent." },
    { "tools.*reasoning_effort|reasoning_effort.*tools", .set = QUIRK_EFFORT_NONE,
      .notice = "Here the model can use tools only without reasoning. For both, use --provider "
                "openai." },
    { "effort", .set = QUIRK_NO_EFFORT, .notice = "The model takes no effort, so none is sent." },
    { "reasoning_content.*(passed back|missing|required)|missing.*reasoning_content",
      .set = QUIRK_ALWAYS_REASONING },
    { "missing.*thought.signature", .set = QUIRK_SIGNED_CALLS },
    { "encrypted content is not supported|\\binclude\\b", .clear = QUIRK_ENCRYPTED_REASONING },
    { "reasoning.summar|parameter: .?reasoning|adaptive|thinking.(type|display)",
      .clear = QUIRK_SHOW_REASONING },
    { "signature|thinking.? block|block.*thinking|encrypted.content|rs_\\w+", .set = QUIRK_NO_ECHO,
      .for_these_messages = TRUE,
      .notice = "The server refused the model's earlier reasoning, so it is left out." },
    { "reasoning|extra_content", .set = QUIRK_NO_ECHO, .clear = QUIRK_ALWAYS_REASONING },
    { "response_format|json_schema|output_config|text\\.format", .set = QUIRK_NO_SCHEMA },
    { "strict|schema|grammar", .clear = QUIRK_STRICT },
    { "support.*(image|vision)|(image|vision).*not supported|image_url.*only supported"
      "|variant .?image_url|not a multi.?modal",
      .set = QUIRK_NO_IMAGES,
      .notice = "This model cannot see images, so they are left out. Choose one that can." },
    { "image", .set = QUIRK_NO_IMAGES, .for_these_messages = TRUE,
      .notice = "The server refused an image, so the images so far are left out." },
};
G_STATIC_ASSERT(G_N_ELEMENTS(workarounds) <= 32);

static void apply(const Workaround *workaround, WireTarget *target, const ModelRequest *request)
{
    for (guint i = 0; workaround->for_these_messages && i < request->messages->len; i++)
        ((Message *)request->messages->pdata[i])->encoding.quirks |= workaround->set;
    if (!workaround->for_these_messages)
        target->quirks = (target->quirks | workaround->set) & ~workaround->clear;
    target->stamp = wire_new_stamp();
}

gboolean workaround_apply(WireTarget *target, const ModelRequest *request, const GString *body,
                          const Failure *failure, guint *tried, const ModelListener *listener)
{
    int status = failure->status;
    /* llama-server refuses images with a 500, and OpenRouter with a 404. */
    gboolean is_refusal = status == 400 || status == 404 || status == 422 ||
                          (status == 500 && strstr(failure->words, "not supported"));

    if (!is_refusal || failure->kind == FAILURE_OVERFLOW || failure->kind == FAILURE_BAD_CALL)
        return FALSE;
    for (guint i = 0; i < G_N_ELEMENTS(workarounds); i++) {
        const Workaround *workaround = &workarounds[i];
        WireTarget changed = *target;
        if (*tried & 1U << i ||
            !g_regex_match_simple(workaround->pattern, failure->words, G_REGEX_CASELESS, 0))
            continue;
        *tried |= 1U << i;
        apply(workaround, &changed, request);
        g_autoptr(GString) changed_body = request_body_write(&changed, request);
        if (g_string_equal(changed_body, body))
            continue;
        *target = changed;
        if (workaround->notice)
            listener_notice(listener, "%s", workaround->notice);
        return TRUE;
    }
    return FALSE;
}
