/* A run's folder. Each task has files of its own, written whole, so that a run can be killed at any
 * moment, and shards on several machines can share the folder. Any thread.
 *
 *   run.json   results/ID.json   traces/ID.jsonl   traces/ID.log   patches/ID.diff
 *   the suite's submissions */
#pragma once
#include "core/base/json.h"

#define RESULTS_VERSION 1

/* The folders that hold what was made from hidden tests, NULL-terminated. */
extern const char *const results_folders[];

/* What stands in run.json: "suite", "submissions", and whatever else must be equal for two results
 * to belong to one run. NULL with BELAY_ERROR_NOT_FOUND for a folder that holds no run. */
cJSON *results_terms(const char *folder, GError **error);
/* Makes the folder a run on these terms; an error if it is one on other terms. */
gboolean results_begin(const char *folder, const cJSON *terms, GError **error);

/* `trace` and `patch` may be NULL. */
gboolean results_save(const char *folder, const cJSON *result, const cJSON *trace, GBytes *patch,
                      GError **error);
/* What the hidden tests printed, as traces/ID.log. */
gboolean results_save_log(const char *folder, const char *id, const GString *log, GError **error);
cJSON *results_find(const char *folder, const char *id); /* NULL when it has none. */
/* All, in the suite's order. */
cJSON *results_load(const char *folder, GError **error);

/* Writes the file of submissions, where the suite has one, from all results. */
gboolean results_collect(const char *folder, GError **error);
/* Copies the results that `to` lacks, or has only as errors. */
gboolean results_merge(const char *from, const char *to, GError **error);
/* Takes the verdicts from a report of the official SWE-bench harness. */
gboolean results_import(const char *folder, const char *report, GError **error);
