/* The only code that moves the user's refs for a take, and their index with them: all or none,
 * together with the files that apply.c writes. The steps are JSON:
 *
 *     refs   A list of { ref, before, after }, each side an id, or missing.
 *     index  A list of { path, before, after, sparse }, each side "MODE ID", or missing.
 *
 * They are journalled first. Until the ledger's next commit after take_steps_run(), a failure or a
 * restart takes back each that was made. */
#pragma once
#include "core/workspace/private.h"

cJSON *take_steps_new(void);
void take_steps_add_ref(cJSON *steps, const char *ref, const char *before, const char *after);
void take_steps_add_entry(cJSON *steps, const char *path, const char *before, const char *after,
                          gboolean sparse);
/* The steps that take back those of `steps` that stand. */
cJSON *take_steps_reverse(const Checkout *checkout, const cJSON *steps, GError **error);

/* Call the first before apply_edits(), and the second from its `decide`. */
void take_steps_journal(Workspace *ws, const cJSON *steps);
gboolean take_steps_are_journalled(Ledger *ledger); /* And neither made nor taken back. */
gboolean take_steps_run(Workspace *ws, const Checkout *checkout, const cJSON *steps,
                        GError **error);
gboolean take_steps_recover(Workspace *ws, GError **error);

typedef struct {
    char *value;     /* "MODE ID" */
    gboolean sparse; /* A sparse checkout leaves the file out. */
} IndexEntry;

/* IndexEntry, by path. An index with a conflict in it is an error. */
GHashTable *take_steps_read_index(const Checkout *checkout, GError **error);
