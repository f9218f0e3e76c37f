/* A wire format: how a request is written, and how the events of its reply are read. */
#pragma once
#include "core/model/partial-reply.h"
#include "core/model/preset.h"

typedef struct WireFormat WireFormat;

typedef enum {
    CACHE_AS_NEEDED, /* An hour for a request that may pause, else five minutes. */
    CACHE_OFF,
    CACHE_FIVE_MINUTES,
    CACHE_HOUR,
} CacheLife;

/* Whom a request is written for. */
typedef struct {
    const WireFormat *format;
    const char *model;
    const char *author; /* Marks the echoes that may go back to it. */
    guint quirks;       /* Quirk */
    guint stamp;        /* From wire_new_stamp(), anew whenever a field above changes. */
    const char *effort; /* Or NULL. */
    double temperature; /* Below 0: the server's own. */
    gint64 max_output;  /* Tokens; 0 when unknown. */
    gboolean is_claude; /* Behind any server, it caches only when asked, and binds its thinking. */
    CacheLife cache_life;
    const cJSON *extra_body; /* The user's members for every request; or NULL. */
} WireTarget;

struct WireFormat {
    const char *name;
    const char *path;         /* Under the base URL. */
    const char *models_path;  /* Likewise. */
    const char *key_header;   /* Up to the key. */
    const char *extra_header; /* Or NULL. */
    guint quirks;             /* Those that its servers start with. */

    /* Appends what stands for the message to `items`, and to `after` what must wait for the last
     * result of the step. `echo` is NULL unless it is this target's. */
    void (*write_message)(const WireTarget *target, const Message *message, const cJSON *echo,
                          cJSON *items, cJSON *after);
    /* Sets every member but the conversation. */
    void (*write_head)(const WireTarget *target, const ModelRequest *request, cJSON *head);
    /* Appends the conversation's values, from the messages' encodings, inside its array. */
    void (*join)(const WireTarget *target, const ModelRequest *request, GString *body);
    const char *conversation_key;

    /* Takes one event, or a whole reply that was not streamed. */
    void (*read)(PartialReply *partial, const cJSON *event);
};

extern const WireFormat wire_chat, wire_anthropic, wire_responses;

const WireFormat *wire_find(const char *name); /* NULL for none. */
guint wire_new_stamp(void);

/* For the formats. Strings are the caller's to g_free(). */

/* Appends JSON values to an open array or object, with a comma if one is needed. */
void wire_append(GString *body, const GString *values);
void wire_append_take(GString *body, cJSON *value);
char *wire_call_id(const WireTarget *target, const char *id); /* The same, if the server allows. */
char *wire_call_name(const ToolCall *call);
/* Always an object: one broken call in the history would make servers refuse every request. */
cJSON *wire_call_arguments(const ToolCall *call);
void wire_set_call_arguments(cJSON *object, const ToolCall *call); /* As a string. */
char *wire_text(const WireTarget *target, const Message *message); /* With word of lost images. */
guint wire_image_count(const WireTarget *target, const Message *message);
char *wire_image_url(const Image *image);
gint64 wire_output_limit(const WireTarget *target, const ModelRequest *request); /* 0: none. */
/* Sets `key` to the schema, and "strict" when the target has that and the schema can be. */
void wire_set_schema_take(const WireTarget *target, cJSON *object, const char *key, cJSON *schema);
gboolean wire_requires_call(const WireTarget *target, const ModelRequest *request);
gint64 wire_count(const cJSON *usage, const char *key, gint64 fallback); /* Never below 0. */
