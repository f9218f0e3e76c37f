/* One message of a conversation, in no server's format. All text is valid UTF-8. */
#pragma once
#include "core/base/json.h"

typedef enum {
    MESSAGE_USER,
    MESSAGE_ASSISTANT,
    MESSAGE_TOOL,
} MessageRole;

typedef struct {
    char *id; /* Never empty, and unique within its message. */
    char *name;
    char *arguments; /* As the model wrote them. */
    char *fault;     /* Why the call must not run (cut off, say), for the model; or NULL. */
} ToolCall;

typedef struct {
    char *media_type;
    char *base64;
} Image;

/* How a wire format last wrote a message. Private to core/model. */
typedef struct {
    guint stamp;    /* Of the target that it was written for; 0 before. */
    GString *items; /* JSON values with commas between them. */
    GString *after; /* The same, to follow the last result of the step; or NULL. */
    guint quirks;   /* That hold for this message alone: a server refused its echo, say. */
    guint64 digest; /* Of `items` and `after`, for a model that binds its thinking to them. */
    gboolean is_echo_stale; /* What came before the message has changed since it was written. */
} MessageEncoding;

/* Fill it in, then leave it alone: a wire format may keep its encoding with it. */
typedef struct {
    MessageRole role;
    char *text;        /* Never NULL. */
    GPtrArray *images; /* Image; never NULL. */

    /* MESSAGE_ASSISTANT */
    GPtrArray *calls; /* ToolCall; never NULL. */
    char *reasoning;
    char *model; /* Who wrote it. */
    cJSON *echo; /* What that model's server wants back: signatures, encrypted reasoning. */

    /* MESSAGE_TOOL */
    char *call_id;
    gboolean failed;

    MessageEncoding encoding;
} Message;

Message *message_new(MessageRole role, const char *text);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Both copy their arguments. */
ToolCall *message_add_call(Message *message, const char *id, const char *name,
                           const char *arguments);
void message_add_image(Message *message, const char *media_type, const char *base64);
/* Call it after changing a message that a request has held. */
void message_forget_encoding(Message *message);

/* As events hold it: text, images [{media_type, base64}], reasoning, model, echo, and
 * calls [{id, name, arguments, fault}]; for a tool's result also id and ok. */
Message *message_from_json(MessageRole role, const cJSON *object);
void message_to_json(const Message *message, cJSON *object);

/* The media type of PNG, JPEG, GIF or WebP bytes; else NULL. */
const char *image_media_type(GBytes *bytes);
