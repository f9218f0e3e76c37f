/* What a session is held to: its card, its checks, and the folders that they run in. */
#pragma once
#include "core/agent/actor.h"

/* When a session opens. Options replace what it had; the settings' checks fill in where there is no
 * other. `given` and `checks` may be NULL. */
void contract_settle(Agent *agent, const Card *given, char *const *checks);
/* Replaces the checks that are not the card's. Like those of the settings, they run in the root. */
void contract_set_checks(Agent *agent, char *const *checks);
/* Before contract_settle(), for a session that starts from a handoff. */
void contract_inherit(Agent *agent, const State *parent);

/* Where a check of the contract runs; NULL for any other command. */
char *contract_folder(const Agent *agent, const char *command);
/* Where any command runs as a check, from the root, for its evidence. */
char *contract_folder_name(const Agent *agent, const char *command);
gint64 contract_check_ms(const Agent *agent); /* How long any check may take. */
