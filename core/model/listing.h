/* A model as a server or a catalogue describes it. */
#pragma once
#include "core/base/json.h"
#include "core/model/info.h"
#include "core/model/preset.h"

enum {
    STRONG_FROM_BILLIONS = 12, /* Of parameters. */
};

typedef struct {
    ModelInfo info;       /* First, so that a Listing is a ModelInfo. */
    gint64 loaded_window; /* What the server holds for the model now; 0 when it does not say. */
    guint quirks;         /* That its description shows. */
    gboolean is_claude;   /* By its name, or by that of the model which a proxy has behind it. */
    double parameters;    /* Of the model's weights, in billions; 0 when unknown. */
} Listing;

Listing *listing_new(const char *provider, const char *name);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Takes from a model's description, in any server's format, what the listing lacks. */
void listing_read(Listing *listing, const cJSON *description);

/* The billions in a name such as "qwen3:8b"; else 0. The "a3b" of "30b-a3b" counts only the weights
 * that one token uses. */
double listing_parameters_in_name(const char *name);
