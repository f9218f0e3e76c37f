/* Words for a listing of the agent's commits, which docs/git.md describes. */
#pragma once
#include "core/base/json.h"

/* The fields of a listing that each hold sentences for the person. Ends with NULL. */
extern const char *const commit_notes[];

/* What became of a row's commit, such as "differs from 1a2b3c4"; NULL for a plain new one. */
char *commit_row_remark(const cJSON *row);
/* A line for each of the first `max_rows` rows, without a newline after the last. */
char *commit_rows_text(const cJSON *listing, int max_rows);

/* The name by which an answer says that it is for this listing, which may be NULL. */
const char *commits_listing_id(const cJSON *listing);
