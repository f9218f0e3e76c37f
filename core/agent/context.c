#include "core/agent/context.h"

#include "core/agent/budget.h"
#include "core/agent/tool-list.h"
#include "core/journal/journal.h"

enum {
    UNKNOWN_WINDOW = 128000, /* The first overflow corrects it. */
    AMPLE_REPLY_ROOM = 20000,
    MIN_REPLY_ROOM = 256,
    MIN_OUTPUT_BYTES = 1200,
    MIN_SHARE_BYTES = 400,
    MAX_OUTPUT_BYTES = 30000,
};

/* Tokens for a byte. Code runs near 0.28; text that no server has counted is taken as denser. */
#define UNCOUNTED_RATE 0.33
#define LOWEST_RATE 0.15
#define HIGHEST_RATE 1.0

/* The session's note of its last request: the pinned bytes, and the tokens for a hundred bytes. */
#define MEASURE_NOTE "context-measure"

/* A server is asked for its window only before the first request. Until then the journal knows. */
static gboolean has_logged_window(const Actor *actor)
{
    return !actor->model ||
           (!actor->model_ready && g_strcmp0(actor->known.name, actor->agent->state->model) == 0);
}

typedef struct {
    gint64 tokens;
    gboolean is_guessed;
} ModelWindow;

static ModelWindow find_window(const Actor *actor)
{
    const State *state = actor->agent->state;
    ModelWindow window = { actor->known.window, FALSE };

    if (window.tokens == 0)
        window.tokens = settings_count(actor->agent->settings, "model", "context_window", 0);
    if (window.tokens == 0 && has_logged_window(actor))
        window = (ModelWindow){ state->window, state->window_is_guessed };
    if (window.tokens == 0)
        window = (ModelWindow){ UNKNOWN_WINDOW, TRUE };
    if (actor->count.window_cap && actor->count.window_cap < window.tokens)
        window = (ModelWindow){ actor->count.window_cap, TRUE };
    return window;
}

gint64 context_model_window(const Actor *actor)
{
    return find_window(actor).tokens;
}

gboolean context_window_is_guessed(const Actor *actor)
{
    return find_window(actor).is_guessed;
}

void context_set_window(const Actor *actor, cJSON *event)
{
    json_set_number(event, "window", (double)context_model_window(actor));
    if (context_window_is_guessed(actor))
        json_set_bool(event, "window_guessed", TRUE);
}

static double rate(const Actor *actor)
{
    return actor->count.tokens_per_byte > 0 ? actor->count.tokens_per_byte : UNCOUNTED_RATE;
}

gint64 context_window(const Actor *actor)
{
    gint64 bytes = actor->known.max_request_bytes;
    gint64 window = context_model_window(actor);

    return bytes ? MIN(window, context_tokens(actor, (gsize)bytes)) : window;
}

/* What compaction keeps free for the reply: a fifth of a small window, and less of a large one. */
static gint64 reserve(gint64 window)
{
    return MIN(window / 5, MAX(window / 16, AMPLE_REPLY_ROOM));
}

gint64 context_limit(const Actor *actor)
{
    return context_window(actor) - reserve(context_window(actor));
}

gint64 context_reply_room(const Actor *actor)
{
    gint64 window = context_model_window(actor), used = context_used(actor);
    /* `used` is an estimate. The margin for its error must never take the whole reserve. */
    gint64 margin = MIN(used / 10, reserve(window) / 2);

    return MAX(window - used - margin, MIN_REPLY_ROOM);
}

gint64 context_used(const Actor *actor)
{
    gsize bytes = actor->pinned_bytes + actor->conversation->bytes;
    gsize counted = MIN(bytes, actor->count.counted_bytes);

    return (gint64)((double)counted * rate(actor) +
                    (double)(bytes - counted) * MAX(rate(actor), UNCOUNTED_RATE));
}

gint64 context_tokens(const Actor *actor, gsize bytes)
{
    return (gint64)((double)bytes * rate(actor));
}

gsize context_bytes(const Actor *actor, gint64 tokens)
{
    return (gsize)((double)tokens / rate(actor));
}

gsize context_room(const Actor *actor)
{
    return (gsize)CLAMP(context_window(actor) / 2, MIN_OUTPUT_BYTES, MAX_OUTPUT_BYTES);
}

gsize context_space(const Actor *actor)
{
    const ConversationEntry *recap = actor->conversation->recap;
    gsize limit = context_bytes(actor, context_limit(actor));
    gsize fixed =
        actor->pinned_bytes + MAX(recap ? recap->bytes : 0, (gsize)context_window(actor) / 4);

    return limit > fixed ? limit - fixed : 0;
}

gsize context_call_room(const Actor *actor)
{
    const Conversation *conversation = actor->conversation;
    guint step = conversation_last_step(conversation), open = conversation->open->len;
    /* A compaction keeps four fifths, and output is often denser in tokens than other text. */
    gsize left = context_space(actor) * 3 / 5;

    if (open == 0 || (open == 1 && step + 1 == conversation->entries->len))
        return context_room(actor);
    for (guint i = step; i < conversation->entries->len; i++)
        left -= MIN(left, ((const ConversationEntry *)conversation->entries->pdata[i])->bytes);
    /* A result may overrun its room by an eighth, and grows as JSON. */
    return CLAMP(left / open * 3 / 4, MIN_SHARE_BYTES, context_room(actor));
}

/* The figures are coarse, so that few steps write. If writing fails, only the meter loses by it. */
static void note_measure(const Actor *actor)
{
    const Agent *agent = actor->agent;
    g_autofree char *noted = journal_noted(agent->db, agent->id, MEASURE_NOTE);
    g_autofree char *measure = g_strdup_printf("%zu %.0f", actor->pinned_bytes, rate(actor) * 100);

    if (g_strcmp0(noted, measure) != 0)
        journal_note(agent->db, agent->id, MEASURE_NOTE, measure, NULL);
}

/* A resumed session builds its pinned part only for its next request. Until then it is measured as
 * its last request was. Returns a shallow copy, for measuring only. */
static Actor as_last_measured(const Actor *actor)
{
    const Agent *agent = actor->agent;
    g_autofree char *noted =
        actor->pinned_bytes ? NULL : journal_noted(agent->db, agent->id, MEASURE_NOTE);
    Actor copy = *actor;
    char *rest;

    if (!noted)
        return copy;
    copy.pinned_bytes = g_ascii_strtoull(noted, &rest, 10);
    copy.count.tokens_per_byte = g_ascii_strtod(rest, NULL) / 100;
    copy.count.counted_bytes = copy.pinned_bytes + copy.conversation->bytes;
    return copy;
}

void context_count(Actor *actor, gsize sent_bytes, const Usage *usage)
{
    if (usage->input <= 0)
        return;
    actor->count.tokens_per_byte =
        CLAMP((double)usage->input / (double)sent_bytes, LOWEST_RATE, HIGHEST_RATE);
    actor->count.counted_bytes = sent_bytes;
    actor->count.cached_share = (double)usage->cached / (double)usage->input;
    if (actor->role == ACTOR_LEAD)
        note_measure(actor);
}

void context_learn_overflow(Actor *actor)
{
    gint64 used = context_used(actor), window = context_window(actor);

    if (used > context_limit(actor))
        return; /* The server named its window, and that explains the refusal. */
    if (used > window / 2)
        actor->count.tokens_per_byte = rate(actor) * 1.1 * (double)window / (double)used;
    else
        actor->count.window_cap = used * 9 / 10;
}

void context_send_meter(Actor *actor)
{
    if (actor->role != ACTOR_LEAD)
        return;
    const Agent *agent = actor->agent;
    const ConversationEntry *recap = actor->conversation->recap;
    Limits budget = budget_limits(agent);
    Actor measured = as_last_measured(actor);
    gint64 used = context_used(&measured);
    gint64 pinned = context_tokens(&measured, measured.pinned_bytes);
    gint64 summary = recap ? context_tokens(&measured, recap->bytes) : 0;
    cJSON *event = json_typed("context");
    context_set_window(actor, event);
    json_set_number(event, "used", (double)used);
    json_set_number(event, "pinned", (double)pinned);
    json_set_number(event, "summary", (double)summary);
    json_set_number(event, "recent", (double)MAX(used - pinned - summary, 0));
    json_set_number(event, "compact_at", (double)context_limit(actor));
    json_set_number(event, "cached", actor->count.cached_share);
    json_set_number(event, "step", (double)agent->state->step);
    json_set_number(event, "max_steps", (double)budget.steps);
    if (!agent->state->spent.unpriced && (agent->state->step > 0 || agent->state->spent.cost > 0))
        json_set_number(event, "cost", agent->state->spent.cost);
    if (budget.cost >= 0)
        json_set_number(event, "max_cost", budget.cost);
    if (budget.minutes > 0)
        json_set_number(event, "max_minutes", budget.minutes);
    actor_send_take(actor, event);
}

char *context_describe(const Actor *actor)
{
    g_autoptr(GPtrArray) messages = conversation_messages(actor->conversation);
    G_GNUC_UNUSED g_autoptr(Message) opening = actor_add_map(actor, messages);
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "── system\n%s\n── tools\n", actor->system);
    g_autoptr(GArray) specs = tool_list_specs(actor);
    for (guint i = 0; i < specs->len; i++) {
        const ToolSpec *spec = &g_array_index(specs, ToolSpec, i);
        g_string_append_printf(out, "%s: %s\n  %s\n", spec->name, spec->description, spec->schema);
    }
    for (guint i = 0; i < messages->len; i++)
        message_append_text(out, messages->pdata[i]);
    return g_string_free(out, FALSE);
}
