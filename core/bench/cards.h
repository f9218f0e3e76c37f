/* Cards as a suite: each is NAME.json or NAME/card.json, with its files under NAME/. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/json.h"
#include "core/base/project.h"

#define CARDS_EXTRAS "bench.json" /* In NAME/: where the task starts, and its hidden check. */
#define CARDS_VERSION 2           /* Of that file. 2 added needs_change. */

/* Writes a session, given as its events, as a card in `suite`, a folder that need not exist.
 * Returns the card's path, and adds to `warnings` what it could not keep. */
char *cards_capture(const Project *project, const cJSON *trace, const char *suite,
                    GPtrArray *warnings, GError **error);
