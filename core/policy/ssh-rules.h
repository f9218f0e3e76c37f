/* What else asks over ssh, where nothing keeps a command in the view or off the network. To name
 * the machine is to agree that commands run there unconfined, so that alone does not ask. */
#pragma once
#include "core/policy/policy.h"
#include "core/policy/shell.h"

/* Whether a command with this access runs there, and so has the network and an account's files. */
gboolean ssh_rules_apply(const Policy *policy, Access access);

typedef void (*SshCause)(gpointer data, GateKind kind, const char *reason);

/* Calls `add` for each cause to ask. No rule can waive one. */
void ssh_rules_judge(const Policy *policy, const ShellScript *script, SshCause add, gpointer data);
