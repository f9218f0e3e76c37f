/* What is known of one model. */
#pragma once
#include <glib.h>

typedef enum {
    SUPPORT_UNKNOWN,
    SUPPORT_NO,
    SUPPORT_YES,
} Support;

typedef struct {
    char *provider, *name;
    gint64 window;     /* Tokens; 0 when unknown. */
    gint64 max_output; /* Tokens; 0 when unknown. */
    gboolean priced;   /* The prices below are known. US dollars for a million tokens. */
    double input_price, output_price, cached_price, cache_write_price;
    Support tools, vision;
} ModelInfo;
