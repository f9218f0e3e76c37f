#include "core/agent/conversation.h"

#include "core/base/text.h"
#include "core/journal/recall.h"

enum {
    MESSAGE_BYTES = 60, /* Role, id and punctuation. */
    CALL_BYTES = 90,
    IMAGE_BYTES = 5000, /* As many tokens as a screenshot takes. */
    STUB_BYTES = 150,
};

gsize wire_bytes(const char *text)
{
    gsize bytes = 0;

    for (const guchar *at = (const guchar *)text; at && *at; at++)
        bytes += *at == '"' || *at == '\\' || *at == '\n' || *at == '\t' ? 2 : *at < ' ' ? 6 : 1;
    return bytes;
}

static void measure(ConversationEntry *entry)
{
    const Message *message = entry->message;

    entry->bytes = MESSAGE_BYTES + wire_bytes(message->text) + wire_bytes(message->reasoning) +
                   IMAGE_BYTES * message->images->len;
    for (guint i = 0; i < message->calls->len; i++)
        entry->bytes +=
            CALL_BYTES + wire_bytes(((const ToolCall *)message->calls->pdata[i])->arguments);
    gboolean hides = message->role == MESSAGE_TOOL && !entry->lasting;
    entry->hidden_bytes = hides ? MIN(entry->bytes, MESSAGE_BYTES + STUB_BYTES) : entry->bytes;
}

static ConversationEntry *entry_new_take(Message *message, const cJSON *event)
{
    ConversationEntry *entry = g_new0(ConversationEntry, 1);

    entry->message = message;
    entry->seq = json_int(event, "seq", 0);
    entry->lasting = json_true(event, "lasting");
    entry->about = g_strdup(json_string(event, "about", NULL));
    entry->is_aside = json_true(event, "aside");
    measure(entry);
    return entry;
}

static void entry_free(gpointer data)
{
    ConversationEntry *entry = data;

    message_free(entry->message);
    g_free(entry->about);
    g_free(entry);
}

static void open_call_free(gpointer data)
{
    OpenCall *open = data;

    cJSON_Delete(open->asked);
    cJSON_Delete(open->answers);
    g_free(open);
}

Conversation *conversation_new(void)
{
    Conversation *conversation = g_new0(Conversation, 1);

    conversation->entries = g_ptr_array_new_with_free_func(entry_free);
    conversation->held = g_ptr_array_new_with_free_func(entry_free);
    conversation->open = g_ptr_array_new_with_free_func(open_call_free);
    conversation->lasting = g_ptr_array_new_with_free_func(g_free);
    return conversation;
}

void conversation_free(Conversation *conversation)
{
    g_clear_pointer(&conversation->recap, entry_free);
    g_ptr_array_unref(conversation->open);
    g_ptr_array_unref(conversation->entries);
    g_ptr_array_unref(conversation->held);
    g_ptr_array_unref(conversation->lasting);
    g_free(conversation->summary);
    g_free(conversation);
}

static void append(Conversation *conversation, ConversationEntry *entry)
{
    conversation->bytes += entry->bytes;
    g_ptr_array_add(conversation->entries, entry);
}

static void release_held(Conversation *conversation)
{
    while (conversation->open->len == 0 && conversation->held->len)
        append(conversation, g_ptr_array_steal_index(conversation->held, 0));
}

static void say_take(Conversation *conversation, const cJSON *event, char *text)
{
    Message *message = message_from_json(MESSAGE_USER, event);

    g_free(message->text);
    message->text = text;
    g_ptr_array_add(conversation->held, entry_new_take(message, event));
    release_held(conversation);
}

static void fold_user(Conversation *conversation, const cJSON *event)
{
    say_take(conversation, event,
             g_strconcat(json_string(event, "text", ""), json_string(event, "attached", ""), NULL));
}

static void fold_note(Conversation *conversation, const cJSON *event)
{
    say_take(conversation, event, g_strconcat("[belay] ", json_string(event, "text", ""), NULL));
}

/* Returns its size; 0 if it is not there. */
static gsize remove_entry(GPtrArray *entries, gint64 seq)
{
    for (guint i = entries->len; i-- > 0;) {
        const ConversationEntry *entry = entries->pdata[i];
        gsize bytes = entry->bytes;

        if (entry->seq == seq) {
            g_ptr_array_remove_index(entries, i);
            return bytes;
        }
    }
    return 0;
}

static void fold_review(Conversation *conversation, const cJSON *event)
{
    gint64 seq = json_int(event, "unsays", 0);

    if (seq && !remove_entry(conversation->held, seq))
        conversation->bytes -= remove_entry(conversation->entries, seq);
}

gint64 conversation_unheard_note(const Conversation *conversation, const char *about, gint64 sent)
{
    const GPtrArray *entries = conversation->entries, *held = conversation->held;
    gint64 found = 0;

    for (guint i = conversation_last_step(conversation); i < entries->len + held->len; i++) {
        const ConversationEntry *entry =
            i < entries->len ? entries->pdata[i] : held->pdata[i - entries->len];

        if (entry->message->role == MESSAGE_TOOL)
            sent = MAX(sent, entry->seq);
        else if (g_strcmp0(entry->about, about) == 0)
            found = entry->seq;
    }
    return found > sent ? found : 0;
}

static void fold_reply(Conversation *conversation, const cJSON *event)
{
    GPtrArray *entries = conversation->entries;
    Message *message = message_from_json(MESSAGE_ASSISTANT, event);

    /* What was said while the model thought, it has not seen yet. */
    while (entries->len && ((ConversationEntry *)entries->pdata[entries->len - 1])->seq >
                               json_int(event, "saw", G_MAXINT32)) {
        ConversationEntry *unseen = g_ptr_array_steal_index(entries, entries->len - 1);
        conversation->bytes -= unseen->bytes;
        g_ptr_array_insert(conversation->held, 0, unseen);
    }
    append(conversation, entry_new_take(message, event));
    for (guint i = 0; i < message->calls->len; i++) {
        OpenCall *open = g_new0(OpenCall, 1);
        open->call = message->calls->pdata[i];
        open->step = json_int(event, "step", 0);
        open->answers = cJSON_CreateObject();
        g_ptr_array_add(conversation->open, open);
    }
    release_held(conversation);
}

guint conversation_last_step(const Conversation *conversation)
{
    const GPtrArray *entries = conversation->entries;
    guint first = entries->len;

    while (first > 0 &&
           ((const ConversationEntry *)entries->pdata[--first])->message->role != MESSAGE_ASSISTANT)
        continue;
    return first;
}

OpenCall *conversation_next_call(const Conversation *conversation)
{
    return conversation->open->len ? conversation->open->pdata[0] : NULL;
}

static char *answer_key(const cJSON *asked)
{
    return g_strconcat(json_string(asked, "kind", ""), " ",
                       json_string(asked, "subject", json_string(asked, "text", "")), NULL);
}

const cJSON *open_call_answer(const OpenCall *open, const cJSON *asked)
{
    g_autofree char *key = answer_key(asked);

    return json_get(open->answers, key);
}

/* Calls run in order, so an event about one is about the first that is open. */
static void fold_call_event(Conversation *conversation, const cJSON *event)
{
    OpenCall *open = conversation_next_call(conversation);

    if (!open || !json_is(event, "id", open->call->id))
        return;
    if (json_is(event, "type", "result")) {
        g_ptr_array_remove_index(conversation->open, 0);
        append(conversation, entry_new_take(message_from_json(MESSAGE_TOOL, event), event));
        release_held(conversation);
    } else if (json_is(event, "type", "answer")) {
        g_autofree char *key = answer_key(open->asked);
        json_set_copy(open->answers, key, event);
    } else if (json_is(event, "type", "approval") || json_is(event, "type", "question")) {
        open->stage = json_true(event, "after") ? CALL_HELD : CALL_GATED;
        cJSON_Delete(open->asked);
        open->asked = cJSON_Duplicate(event, TRUE);
    } else {
        open->stage = CALL_STARTED;
    }
}

static void hide(ConversationEntry *entry)
{
    Message *message = entry->message;
    g_autofree char *start = text_headline(message->text, 50);
    g_autofree char *ref = recall_ref(entry->seq);

    g_free(message->text);
    message->text =
        g_strdup_printf("%s\n[Old output is hidden; recall ref %s reads it.]", start, ref);
    g_ptr_array_set_size(message->images, 0);
    message_forget_encoding(message);
    measure(entry);
    entry->hidden_bytes = entry->bytes;
    entry->is_hidden = TRUE;
}

static void fold_compaction(Conversation *conversation, const cJSON *event)
{
    GPtrArray *entries = conversation->entries;
    guint dropped = (guint)MIN(json_int(event, "dropped", 0), entries->len);
    guint hidden = (guint)MIN(dropped + json_int(event, "hidden", 0), entries->len);

    conversation->epoch = json_int(event, "seq", 0);
    for (guint i = 0; i < hidden; i++) {
        ConversationEntry *entry = entries->pdata[i];
        if (i < dropped)
            conversation->dropped_before = MAX(conversation->dropped_before, entry->seq + 1);
        if (i < dropped && entry->lasting)
            g_ptr_array_add(conversation->lasting, g_strdup(entry->message->text));
        if (i >= dropped && entry->hidden_bytes < entry->bytes)
            hide(entry);
    }
    g_ptr_array_remove_range(entries, 0, dropped);
    if (json_get(event, "recap")) {
        g_clear_pointer(&conversation->recap, entry_free);
        conversation->recap =
            entry_new_take(message_new(MESSAGE_USER, json_string(event, "recap", "")), event);
        text_assign(&conversation->summary, json_string(event, "summary", ""));
    }
    conversation->bytes = conversation->recap ? conversation->recap->bytes : 0;
    for (guint i = 0; i < entries->len; i++)
        conversation->bytes += ((const ConversationEntry *)entries->pdata[i])->bytes;
}

void conversation_fold(Conversation *conversation, const cJSON *event)
{
    static const struct {
        const char *type;
        void (*fold)(Conversation *conversation, const cJSON *event);
    } folds[] = {
        { "reply", fold_reply },         { "call", fold_call_event },
        { "result", fold_call_event },   { "approval", fold_call_event },
        { "question", fold_call_event }, { "answer", fold_call_event },
        { "proceed", fold_call_event },  { "user", fold_user },
        { "note", fold_note },           { "compaction", fold_compaction },
        { "review", fold_review },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(folds); i++)
        if (json_is(event, "type", folds[i].type))
            folds[i].fold(conversation, event);
}

GPtrArray *conversation_messages(const Conversation *conversation)
{
    GPtrArray *messages = g_ptr_array_sized_new(conversation->entries->len + 1);

    if (conversation->recap)
        g_ptr_array_add(messages, conversation->recap->message);
    for (guint i = 0; i < conversation->entries->len; i++)
        g_ptr_array_add(messages, ((ConversationEntry *)conversation->entries->pdata[i])->message);
    return messages;
}

gboolean conversation_is_answered(const Conversation *conversation)
{
    const GPtrArray *entries = conversation->entries;
    guint end = entries->len;

    while (end > 0 && ((const ConversationEntry *)entries->pdata[end - 1])->is_aside)
        end--;
    if (end == 0)
        return conversation->recap == NULL;
    return conversation->open->len == 0 &&
           ((const ConversationEntry *)entries->pdata[end - 1])->message->role == MESSAGE_ASSISTANT;
}

void message_append_text(GString *out, const Message *message)
{
    static const char *const roles[] = {
        [MESSAGE_USER] = "user", [MESSAGE_ASSISTANT] = "assistant", [MESSAGE_TOOL] = "tool result"
    };

    g_string_append_printf(out, "── %s\n%s%s", roles[message->role], message->text,
                           *message->text ? "\n" : "");
    for (guint i = 0; i < message->images->len; i++)
        g_string_append(out, "[an image]\n");
    for (guint i = 0; i < message->calls->len; i++) {
        const ToolCall *call = message->calls->pdata[i];
        g_string_append_printf(out, "%s %s\n", call->name, call->arguments);
    }
}
