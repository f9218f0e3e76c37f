/* Ranked tries from outside, for the person who chooses among them. Any thread. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"
#include "core/base/settings.h"

/* The ranking that `session` made or has a place in: the rows of its "tries" event. Each gains
 * "dropped", and "moved_on" if it has had a message since. BELAY_ERROR_NOT_FOUND if there is none.
 */
cJSON *try_choice_list(const Project *project, const char *session, GError **error);

/* Makes `kept` the latest session, and drops the others as the request "drop" does. One that has
 * moved on stays. Returns sentences on what was done. */
char *try_choice_keep(const Project *project, const Settings *settings, const cJSON *ranking,
                      const char *kept, GError **error);
/* For a caller that sends those requests itself. Marks the try `session` as kept, and returns the
 * ids of the others to drop. `remarks` gains a sentence on each that stays. */
GStrv try_choice_mark_kept(const Project *project, const char *session, GString *remarks,
                           GError **error);
