#include "core/policy/policy-private.h"

#include "core/base/error.h"
#include "core/policy/shell.h"

gboolean policy_requires(const Policy *policy, GateKind kind)
{
    /* A change to a service may delete data, for all that belay can tell. */
    guint kinds = 1U << kind | (kind == GATE_SERVICE ? 1U << GATE_DELETE : 0);

    return (policy->required & kinds) != 0;
}

void policy_offer(const Policy *policy, Gate *gate, const char *rule)
{
    gate->rule = g_strdup(rule);
    gate->scope = rule ? rules_scope(policy->project, rule) : NULL;
}

gboolean policy_refuse_by_rule(const Rule *rule, GError **error)
{
    return error_set(error, BELAY_ERROR_REFUSED,
                     "The user's rule \"%s\" denies this. Do not work around it: go on without it, "
                     "or tell the user why it is needed.",
                     rule->text);
}

gboolean policy_refuse_in_plan(const char *what, GError **error)
{
    return error_set(error, BELAY_ERROR_REFUSED,
                     "Planning mode is read-only, so this was refused. %s Put it in the plan; the "
                     "work starts once the user approves that.",
                     what);
}

ShellScript *policy_read_command(Policy *policy, const char *command, GError **error)
{
    if (!policy->catalog)
        policy->catalog = catalog_load(error);
    return policy->catalog ? shell_read(command, policy->project->start, g_get_home_dir(), error)
                           : NULL;
}

void last_command_reset(LastCommand *last, const char *command)
{
    g_free(last->command);
    g_hash_table_remove_all(last->files);
    *last = (LastCommand){ .command = g_strdup(command), .files = last->files };
}
