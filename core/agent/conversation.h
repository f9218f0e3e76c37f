/* What a model is sent after its instructions, folded from one actor's events. Whatever the order
 * of the events, each call has its result directly after it. */
#pragma once
#include "core/model/message.h"

typedef struct {
    Message *message;
    gint64 seq;
    gsize bytes;        /* About what it adds to a request. */
    gsize hidden_bytes; /* The same once its output is hidden. */
    gboolean lasting;
    gboolean is_aside;  /* It calls for no reply. */
    gboolean is_hidden; /* Its text is a stub, and the journal has the output. */
    char *about;        /* Of a note that may be unsaid; else NULL. */
} ConversationEntry;

typedef enum {
    CALL_NEW,
    CALL_STARTED, /* Its effect may have begun, so it must never run again. */
    CALL_GATED,   /* It stands at a gate, before its effect. */
    CALL_HELD,    /* It has run, and a gate asks whether to keep what it did. */
} CallStage;

typedef struct {
    const ToolCall *call;
    gint64 step;
    CallStage stage;
    cJSON *asked;   /* Its last "approval" or "question". */
    cJSON *answers; /* "answer" events, by what was asked. */
} OpenCall;

/* Read the fields freely; only conversation_fold() writes them. */
typedef struct {
    ConversationEntry *recap; /* Stands for all that was dropped; or NULL. */
    GPtrArray *entries;       /* ConversationEntry */
    GPtrArray *held;    /* The same: said while calls were open, so it follows their results. */
    GPtrArray *open;    /* OpenCall: those of the last reply that have no result. */
    GPtrArray *lasting; /* The texts of lasting results that were dropped. */
    char *summary;
    gint64 epoch; /* The seq of the last compaction. */
    gint64 dropped_before;
    gsize bytes; /* Of the recap and the entries. */
} Conversation;

Conversation *conversation_new(void);
void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)

void conversation_fold(Conversation *conversation, const cJSON *event);
/* Borrowed messages, in order. */
GPtrArray *conversation_messages(const Conversation *conversation);
/* The model has had the last word, or nothing was said. */
gboolean conversation_is_answered(const Conversation *conversation);
/* The index of the last reply, whose results the model has not yet seen; 0 for none. */
guint conversation_last_step(const Conversation *conversation);
/* The seq of the last note that is `about` this, if it came after the event `sent`, and the model
 * has neither replied nor had a result since; else 0. An event that `unsays` it takes it out. */
gint64 conversation_unheard_note(const Conversation *conversation, const char *about, gint64 sent);
OpenCall *conversation_next_call(const Conversation *conversation);

/* The answer that this call was given to such an "approval" or "question"; or NULL. */
const cJSON *open_call_answer(const OpenCall *open, const cJSON *asked);

/* The size of text as a JSON string. */
gsize wire_bytes(const char *text);
/* The message as plain text: its role, its text and its calls. */
void message_append_text(GString *out, const Message *message);
