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
} ModelRequest;

typedef struct {
    gint64 input; /* Cached tokens included. 0 when the server did not count. */
    gint64 cached, cache_written, output;
    gboolean priced;
    double cost; /* US dollars. */
} Usage;

typedef struct {
    Message *message;
    Usage usage;
    gboolean cut_off; /* The reply hit the output limit. */
} ModelReply;

void model_reply_free(ModelReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelReply, model_reply_free)
