#include "core/policy/host-gates.h"

#include "core/policy/registries.h"

/* No rule for a command starts with a word that ends in a colon. */
#define RULE_PREFIX "hosts: "

char *host_gates_reason(const Policy *policy, const GArray *hosts)
{
    g_autofree char *names = allowed_hosts_describe(workspace_hosts(policy->workspace), hosts);

    return g_strdup_printf("It asks to reach %s, and could send there whatever it can read.",
                           names);
}

void host_gates_offer_registries(const Policy *policy, Gate *gate, const GArray *hosts)
{
    g_autoptr(GArray) commands = registries_of_command(policy->project, gate->subject);
    g_autoptr(GArray) all = registries_of_project(policy->project);

    host_list_extend(all, commands);
    for (guint i = 0; i < hosts->len; i++)
        if (!host_list_covers(all, &g_array_index(hosts, NetHost, i)))
            return;
    if (hosts->len || commands->len)
        gate->registries = host_list_texts(all);
}

void host_gates_offer_rule(const Policy *policy, Gate *gate, const GArray *hosts)
{
    g_autofree char *names = host_list_join(hosts, " ");

    gate->rule = g_strconcat(RULE_PREFIX, names, NULL);
    gate->scope = g_strdup_printf("in the project %s, from now on", policy->project->name);
}

gboolean host_gates_is_rule(const char *rule)
{
    return g_str_has_prefix(rule, RULE_PREFIX);
}

gboolean host_gates_allow(const Policy *policy, const char *rule, GError **error)
{
    g_auto(GStrv) names = g_strsplit(rule + strlen(RULE_PREFIX), " ", -1);
    g_autoptr(GArray) hosts = host_list_parse(names, error);

    return hosts &&
           allowed_hosts_add(workspace_hosts(policy->workspace), HOSTS_FOR_PROJECT, hosts, error);
}
