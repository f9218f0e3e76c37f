/* What a gate on the network offers in terms of hosts, and what such an answer does. */
#pragma once
#include "core/policy/gate.h"
#include "core/policy/policy-private.h"

/* Why a command that asks for `hosts` must be approved. */
char *host_gates_reason(const Policy *policy, const GArray *hosts);
void host_gates_offer_rule(const Policy *policy, Gate *gate, const GArray *hosts);
/* Offers them if they could serve the command. `hosts` is what it asks for, and is empty if that is
 * the whole network. */
void host_gates_offer_registries(const Policy *policy, Gate *gate, const GArray *hosts);

gboolean host_gates_is_rule(const char *rule); /* It is an "always" that was offered here. */
gboolean host_gates_allow(const Policy *policy, const char *rule, GError **error);
