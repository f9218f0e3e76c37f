/* The model servers that belay knows, as data. Any thread. */
#pragma once
#include "core/base/settings.h"

/* Ways in which a server departs from the plainest request. A preset starts with some, and a
 * refusal that names a field teaches more. */
typedef enum {
    QUIRK_COMPLETION_TOKENS = 1 << 0, /* The limit is called max_completion_tokens. */
    QUIRK_NO_LIMIT = 1 << 1,          /* Send no output limit, or a low one where it is needed. */
    QUIRK_NO_STREAM_OPTIONS = 1 << 2,
    QUIRK_NINE_ID = 1 << 3,            /* Call ids are exactly nine letters and digits. */
    QUIRK_NO_USER_AFTER_TOOL = 1 << 4, /* The assistant must speak between them. */
    QUIRK_ALWAYS_REASONING = 1 << 5,   /* Each reply goes back with reasoning_content. */
    QUIRK_NO_ECHO = 1 << 6,            /* Send no reasoning back. */
    QUIRK_SIGNED_CALLS = 1 << 7,       /* Each step's first call needs a thought signature. */
    QUIRK_CACHE_KEY = 1 << 8,
    QUIRK_CACHE_CONTROL = 1 << 9,
    QUIRK_STRICT = 1 << 10,
    QUIRK_NO_SCHEMA = 1 << 11,   /* No structured output. */
    QUIRK_EFFORT_NONE = 1 << 12, /* Tools need reasoning_effort "none". */
    QUIRK_NO_EFFORT = 1 << 13,
    QUIRK_SHOW_REASONING = 1 << 14, /* Ask for thinking, or for summaries of it. */
    QUIRK_ENCRYPTED_REASONING = 1 << 15,
    QUIRK_NO_TEMPERATURE = 1 << 16,
    QUIRK_NO_IMAGES = 1 << 17,
    QUIRK_EMPTY_IS_OVERFLOW = 1 << 18,
    QUIRK_TRUNCATES = 1 << 19,     /* Drops old messages that do not fit, without a word. */
    QUIRK_GEMINI_MODELS = 1 << 20, /* Windows are in the native list, one folder up. */
    QUIRK_TEXT_TOOLS = 1 << 21,    /* It cannot pass tools on, so they go in the system prompt. */
    QUIRK_NO_TOOL_CHOICE = 1 << 22,
    QUIRK_CACHE_ON_BLOCKS = 1 << 23, /* Cache marks go on messages, and not on the request. */
    QUIRK_NO_LONG_CACHE = 1 << 24,
    QUIRK_PROSE_BEFORE_CALL = 1 << 25, /* A required call may follow any amount of text. */
} Quirk;

typedef struct {
    const char *name, *title;
    const char *base_url, *other_url;              /* NULL for "local", which belay starts. */
    const char *key_variable, *other_key_variable; /* Either may be NULL. */
    const char *token_variable;   /* Holds a key that goes as "Authorization: Bearer"; or NULL. */
    const char *headers_variable; /* Or NULL. */
    /* The base URL that the maker's own variable names; NULL when it is unset. Or NULL. */
    char *(*url_from_environment)(void);
    const char *format;         /* Of a WireFormat. */
    const char *catalogue_name; /* In the public catalogue; or NULL. */
    gboolean local;             /* Runs on this machine, and needs no key. */
    guint quirks;
} Preset;

extern const Preset presets[]; /* Ends with a zeroed row. */

const Preset *preset_find(const char *name); /* NULL for none. Case and punctuation are free. */
const Preset *preset_at(const char *url);    /* The hosted one on that URL's host; or NULL. */
