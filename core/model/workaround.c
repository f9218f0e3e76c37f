#include "core/model/workaround.h"

#include "core/model/error-wording.h"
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
    { "\\bttl\\b", .set = QUIRK_NO_LONG_CACHE,
      .notice = "The server has no one-hour cache, so its usual one is used." },
    { "cache_control", .set = QUIRK_CACHE_ON_BLOCKS },
    { "cache_control|content.*(must be|expected|valid).*string", .clear = QUIRK_CACHE_CONTROL,
      .notice = "The server has no prompt cache to ask for." },
    { "tool.choice", .set = QUIRK_NO_TOOL_CHOICE },
    { "length of 9", .set = QUIRK_NINE_ID },
    { "role .?user.? after role .?tool", .set = QUIRK_NO_USER_AFTER_TOOL },
    { "temperature", .set = QUIRK_NO_TEMPERATURE,
      .notice = "The model takes no temperature, so none is sent." },
    { "tools.*reasoning_effort|reasoning_effort.*tools", .set = QUIRK_EFFORT_NONE,
      .notice = "Here the model can use tools only without reasoning. For both, use --provider "
                "openai." },
    { "effort|not support (thinking|reasoning)|thinking.*disabled|disabl.*thinking",
      .set = QUIRK_NO_EFFORT, .notice = "The model takes no effort, so none is sent." },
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
    { "image|invalid_base64", .set = QUIRK_NO_IMAGES, .for_these_messages = TRUE,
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

    if (!is_refusal || (failure->kind != FAILURE_FINAL && failure->kind != FAILURE_PASSING))
        return FALSE;
    g_autofree char *said = g_strjoin(" ", failure->code, failure->words, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(workarounds); i++) {
        const Workaround *workaround = &workarounds[i];
        WireTarget changed = *target;
        if (*tried & 1U << i || !wording_matches(workaround->pattern, said))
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

static gsize image_bytes(const Message *message)
{
    gsize bytes = 0;

    for (guint i = 0; i < message->images->len && !(message->encoding.quirks & QUIRK_NO_IMAGES);
         i++)
        bytes += strlen(((const Image *)message->images->pdata[i])->base64);
    return bytes;
}

gboolean workaround_drop_old_images(const WireTarget *target, const ModelRequest *request,
                                    const ModelListener *listener)
{
    Message *const *messages = (Message *const *)request->messages->pdata;
    gsize all = 0, dropped = 0;

    for (guint i = 0; i < request->messages->len; i++)
        all += image_bytes(messages[i]);
    if (!all || target->quirks & QUIRK_NO_IMAGES)
        return FALSE;
    for (guint i = 0; i < request->messages->len && dropped * 2 < all; i++) {
        gsize bytes = image_bytes(messages[i]);
        /* The newest image is the one that the model wants, so it goes only when it is alone. */
        if (!bytes || (dropped && dropped + bytes == all))
            continue;
        dropped += bytes;
        messages[i]->encoding.quirks |= QUIRK_NO_IMAGES;
        message_forget_encoding(messages[i]);
    }
    listener_notice(
        listener,
        "The request has more bytes than the server takes, so the oldest images are left out.");
    return TRUE;
}
