/* A request to a model and its reply, in no server's format. */
#pragma once
#include "core/model/message.h"

typedef struct {
    const char *name, *description;
    const char *schema; /* JSON Schema of the arguments, as text. */
} ToolSpec;

typedef struct {
    const char *system;
    const GPtrArray *messages; /* Message. Each call has its result directly after it. */
    const ToolSpec *tools;
    guint tool_count;
    gint64 max_output;     /* The room that the window leaves for the reply; 0: no limit. */
    const char *cache_key; /* The same for all requests of a conversation; or NULL. */
    const char *schema;    /* JSON Schema for the reply's text, where the server can; or NULL. */
    gboolean needs_call;   /* The reply must call a tool, where the server can see to that. */
    const char *const *choices; /* The tools that such a call is among; NULL: all. */
    gboolean may_pause; /* The conversation waits on a person, so a cache should last longer. */
    /* It would be put otherwise to llama.cpp, so the reply is dropped at the first sign of that. */
    gboolean is_tentative;
} ModelRequest;

typedef struct {
    gint64 input; /* Cached tokens included. 0 when the server did not count. */
    gint64 cached, cache_written, output;
    gint64 cache_written_for_hour; /* The part of `cache_written` that is kept for an hour. */
    gboolean priced;
    double cost; /* US dollars. */
} Usage;

/* How a reply ended. Only a whole one can be the model's last word. */
typedef enum {
    REPLY_WHOLE,
    REPLY_CUT_OFF,     /* It hit the output limit. */
    REPLY_UNEXPLAINED, /* The server gave a reason that belay does not know. */
    REPLY_MALFORMED,   /* The server could not read the model's call. None of its calls may run. */
    REPLY_REFUSED,     /* By the model or by a filter. It has no calls. */
} ReplyEnd;

typedef struct {
    Message *message;
    Usage usage;
    ReplyEnd end;
    char *stop_reason;      /* The server's word for an end that is not whole; or NULL. */
    gboolean is_from_llama; /* It bears llama.cpp's build number or timings. */
    gboolean is_dropped;    /* It is to a tentative request, and was not read. */
    double parameters;      /* In billions, by the name that llama.cpp gave; or 0. */
} ModelReply;

void model_reply_free(ModelReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelReply, model_reply_free)
