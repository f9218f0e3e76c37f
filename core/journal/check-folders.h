/* Where the contract's checks run. The same command in another folder is another check, so a
 * state keeps no evidence from there. */
#pragma once
#include "core/journal/state.h"

/* From the root, as "." or "./sub"; NULL for a command that is not the contract's. */
const char *check_folder(const State *state, const char *command);
gboolean check_ran_elsewhere(const State *state, const cJSON *result);
/* For the fold of a new contract: drops all evidence of each check that has moved. */
void check_folders_forget_moved(State *state);
