/* Recall by meaning. Any thread: it opens its own files, and waits for the embedding server. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/base/settings.h"

typedef struct {
    const Project *project;
    const Settings *settings;
    const char *session; /* The one that asks; or NULL. */
    const char *query;
    Cancel *cancel;
} Question;

typedef struct {
    GArray *places; /* For recall_search(). NULL when nothing could be searched by meaning. */
    char *note;     /* Sentences on what was searched only by words, and why; or NULL. */
} Nearest;

void nearest_clear(Nearest *nearest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Nearest, nearest_clear)

/* Embeds only the query, which the caller has masked. It cannot fail, since words are searched
 * whatever happens here. Without [model] embedding it does nothing. */
Nearest meaning_find(const Question *question);

/* A person's search, by words and by meaning: {"hits": as from recall_search(), "note"}. It masks
 * the query, and first spends up to two seconds on what is not embedded yet. */
cJSON *meaning_search(const Question *question, GError **error);
