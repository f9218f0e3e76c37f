/* A reply while it arrives, in no server's format. A wire format fills it in. Its text is raw
 * (see raw-text.h) until reply_finish(). */
#pragma once
#include "core/model/listener.h"
#include "core/model/request.h"

enum {
    REPLY_MAX_CALLS = 256,
    REPLY_MAX_PARTS = 4096,
};

typedef struct {
    GString *id, *name, *arguments;
    gint64 index;        /* Where the stream put it; -1 when it did not say. */
    cJSON *extra;        /* What the server wants back with it; or NULL. */
    const char *fault;   /* Static; or NULL. */
    gboolean named_anew; /* Its name came again after its arguments were whole. */
} PartialCall;

/* Text that the listener hears as it grows. */
typedef struct {
    GString *text;
    gsize heard;
} StreamedText;

typedef enum {
    THINK_MAYBE, /* The content so far could begin a <think> tag. */
    THINK_INSIDE,
    THINK_OVER,
} ThinkState;

typedef struct {
    const ModelRequest *request;
    const ModelListener *listener;
    StreamedText text, reasoning;
    GPtrArray *calls; /* PartialCall */
    Usage usage;
    gboolean is_from_llama, is_dropped;
    double parameters;

    gsize item_start; /* For a format whose text comes in items: where the last one ended. */

    cJSON *echo;  /* An object. The message keeps it, unless it is empty. */
    cJSON *parts; /* Blocks in the server's own format, in order; see partial_reply_keep_parts(). */

    gboolean finished; /* The server said why it stopped. */
    gboolean ended;    /* Nothing follows. */
    ReplyEnd end;
    char *stop_reason; /* The server's word for `end`; or NULL. */
    cJSON *error;      /* The first event that reported a failure; or NULL. */

    /* Private. */
    ThinkState think;
    GString *held; /* Content that may be part of a think tag. */
    cJSON *last_part;
    guint part_count;
    const char *growing_key; /* The member of the last part that `growing` holds. */
    GString *growing;
} PartialReply;

PartialReply *partial_reply_new(const ModelRequest *request,
                                const ModelListener *listener); /* Borrows both. */
void partial_reply_free(PartialReply *partial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PartialReply, partial_reply_free)

/* These take NULL for no text. Content that begins with <think> is reasoning until </think>. */
void partial_reply_add_text(PartialReply *partial, const char *text);
void partial_reply_add_reasoning(PartialReply *partial, const char *text);

PartialCall *partial_reply_open_call(PartialReply *partial, gint64 index, const char *id,
                                     const char *name);
PartialCall *partial_reply_call_at(const PartialReply *partial,
                                   gint64 index); /* The latest there; -1: anywhere. */
/* A string as it is; another value, but null, as JSON. */
void partial_reply_append_arguments(PartialCall *call, const cJSON *value);

void partial_reply_add_part(PartialReply *partial, const cJSON *part);
/* Appends to a string member of the last part. `key` must be static. */
void partial_reply_extend_part(PartialReply *partial, const char *key, const char *text);
void partial_reply_keep_parts(PartialReply *partial); /* The parts are to be the echo's "parts". */

void partial_reply_fail(PartialReply *partial, const cJSON *event);
void partial_reply_fail_with(PartialReply *partial, const char *message);
gboolean partial_reply_is_empty(const PartialReply *partial);

/* Nothing more will come: moves what was held back into the text and the parts. */
void partial_reply_flush(PartialReply *partial);
