/* What is known of one model. */
#pragma once
#include <glib.h>

typedef enum {
    SUPPORT_UNKNOWN,
    SUPPORT_NO,
    SUPPORT_YES,
} Support;

enum {
    MAX_PRICE_TIERS = 4,
};

/* US dollars for a million tokens. */
typedef struct {
    gint64 above; /* They hold for the whole of a request with more input tokens than this. */
    double input, output, cached, cache_write;
} PriceTier;

typedef struct {
    char *provider, *name;
    gint64 window;     /* Tokens; 0 when unknown. */
    gint64 max_output; /* Tokens; 0 when unknown. */
    gboolean priced;   /* The prices below are known. US dollars for a million tokens. */
    double input_price, output_price, cached_price, cache_write_price;
    PriceTier tiers[MAX_PRICE_TIERS]; /* For long requests. Those in use have `above` set. */
    Support tools, vision;
    gint64 max_request_bytes; /* Set once the server has refused a request for its size. */
    gboolean
        is_weak; /* It has few parameters, or takes tools only as text, or the settings say so. */
    gboolean may_be_weak; /* It runs nearby, and nothing says how large it is. */
    gboolean is_guided;   /* It is weak, or may be and has answered from llama.cpp. */
    gboolean drafts;      /* It is guided on llama.cpp, so it works a change out without tools. */
} ModelInfo;
