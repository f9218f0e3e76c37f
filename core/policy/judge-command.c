/* Judges a command by its text, before it runs. */
#include "core/base/error.h"
#include "core/base/string-list.h"
#include "core/policy/host-gates.h"
#include "core/policy/judge-findings.h"
#include "core/policy/pattern.h"
#include "core/policy/policy.h"
#include "core/policy/shell.h"
#include "core/policy/ssh-rules.h"
#include "core/workspace/branch.h"
#include "core/workspace/commits.h"

static gboolean names_any(const Policy *policy, const Rule *rule, const ShellScript *script,
                          const Findings *findings)
{
    if (g_str_equal(rule->pattern[0], "*") && !rule->pattern[1])
        return TRUE;
    for (guint i = 0; i < script->commands->len; i++)
        if (catalog_matches(policy->catalog, rule->pattern, script->commands->pdata[i]))
            return TRUE;
    /* Of the commands in files, only the dangerous ones count. Otherwise a rule against `rm -rf`
     * would refuse every `make test` that cleans up after itself. */
    for (guint i = 0; i < findings->list->len; i++)
        if (catalog_matches(policy->catalog, rule->pattern,
                            ((const Finding *)findings->list->pdata[i])->found))
            return TRUE;
    return FALSE;
}

/* The first ask or deny rule that the command meets. */
static const Rule *find_restriction(const Judgement *judgement, const Findings *findings,
                                    Ruling ruling)
{
    const Policy *policy = judgement->policy;

    for (guint i = 0; i < policy->rules->len; i++) {
        const Rule *rule = policy->rules->pdata[i];

        if (rule->ruling == ruling &&
            (rule->target == TARGET_COMMAND ||
             (rule->target == TARGET_HOST && judgement->access == ACCESS_HOST) ||
             (rule->target == TARGET_NETWORK &&
              (judgement->access != ACCESS_VIEW || judgement->hosts->len ||
               ssh_rules_apply(policy, judgement->access)))) &&
            names_any(policy, rule, judgement->script, findings))
            return rule;
    }
    return NULL;
}

/* On the host the whole command has the user's powers, so a rule must cover each part of it. */
static void judge_host(Judgement *judgement)
{
    Policy *policy = judgement->policy;
    gboolean deploys = (judgement->kinds & 1U << GATE_DEPLOY) != 0;

    judgement_add_cause(judgement, GATE_HOST,
                        judgement->kinds ? NULL : "It asks to leave the sandbox.");
    if (!judgement_allows_all(judgement, TARGET_HOST, TRUE) || judgement->unwaivable ||
        policy->mode == MODE_PLAN)
        return;
    if (deploys &&
        (workspace_has_pending(policy->workspace) || workspace_has_commits(policy->workspace) ||
         workspace_branch_left(policy->workspace)))
        judgement_add_cause(judgement, GATE_DEPLOY,
                            "A rule allows it, but it would ship the old code.");
    else
        judgement->kinds = 0;
}

static gboolean is_network_granted(Judgement *judgement)
{
    const GPtrArray *rules = judgement->policy->rules;

    if (policy_requires(judgement->policy, GATE_NETWORK))
        return FALSE;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];

        if (rule->ruling == RULING_ALLOW && rule->target == TARGET_NETWORK &&
            g_str_equal(rule->pattern[0], "*") && !rule->pattern[1])
            return TRUE;
    }
    return judgement_allows_all(judgement, TARGET_NETWORK, FALSE);
}

static void add_unwaivable_cause(gpointer judgement, GateKind kind, const char *reason)
{
    judgement_add_cause(judgement, kind, reason);
    ((Judgement *)judgement)->unwaivable = TRUE;
}

static void judge_access(Judgement *judgement)
{
    Policy *policy = judgement->policy;

    if (judgement->access == ACCESS_HOST) {
        judge_host(judgement);
        return;
    }
    if (judgement->access == ACCESS_NETWORK && !judgement->has_network) {
        judgement_add_cause(judgement, GATE_NETWORK,
                            "It asks for the network, local services included.");
        string_list_add_once(judgement->wanted, "network: *");
    }
    if (judgement->hosts->len && !is_network_granted(judgement)) {
        g_autofree char *reason = host_gates_reason(judgement->policy, judgement->hosts);
        /* However many reasons there are already, the person must see which hosts. */
        judgement_add_cause(judgement, GATE_NETWORK, NULL);
        g_ptr_array_add(judgement->reasons, g_steal_pointer(&reason));
    }
    if (policy->mode == MODE_STRICT && !judgement_allows_all(judgement, TARGET_COMMAND, TRUE))
        judgement_add_cause(judgement, GATE_TOOL, "In strict mode every command asks.");
    if (ssh_rules_apply(policy, judgement->access))
        ssh_rules_judge(policy, judgement->script, add_unwaivable_cause, judgement);
    else if (!workspace_confines(policy->workspace))
        add_unwaivable_cause(judgement, GATE_HOST,
                             "Nothing can confine a command here; see belay doctor.");
}

static void notice_secrets(Policy *policy, const SimpleCommand *simple)
{
    for (guint i = 1; i < simple->words->len; i++) {
        g_autofree char *glob =
            shell_resolve(simple->folder, ((Word *)simple->words->pdata[i])->glob);
        g_autofree char *path = glob ? glob_unescape(glob) : NULL;

        if (path)
            secrets_notice(policy->secrets, path);
    }
}

/* A deploy needs the user's credentials, so it runs on the host whatever the call asked for. */
static Access access_needed(const Judgement *judgement)
{
    const GPtrArray *commands = judgement->script->commands;

    for (guint i = 0; i < commands->len; i++) {
        const Danger *danger =
            catalog_find(judgement->policy->catalog, commands->pdata[i], NULL, NULL);

        if (danger && danger_needs_host(danger))
            return ACCESS_HOST;
    }
    return judgement->access;
}

/* Planning mode throws away what a command does to files, but cannot take back what it does to a
 * service. So with one in reach, it runs only the programs that are known to change nothing. */
static void judge_planning(Judgement *judgement, const Reach *reach)
{
    const GPtrArray *commands = judgement->script->commands;

    for (guint i = 0; reach->kinds && i < commands->len; i++) {
        const SimpleCommand *simple = commands->pdata[i];

        if (catalog_program_kind(judgement->policy->catalog, simple) == PROGRAM_ONLY_READS &&
            !choice_matches("[!/]*/*", words_text(simple->words, simple_program(simple))))
            continue;
        g_autofree char *typed = judgement_quote(judgement->policy, simple);
        g_autofree char *places = reach_describe(reach);
        g_autofree char *reason =
            g_strdup_printf("\"%s\" could change what is behind %s. Programs that only read, such "
                            "as grep, git or a SELECT, do run.",
                            typed, places);
        judgement_add_cause(judgement, GATE_SERVICE, reason);
    }
}

/* Finds the causes to ask, and the access that the command runs with. FALSE if a rule denies it. */
static gboolean find_causes(Judgement *judgement, GError **error)
{
    Policy *policy = judgement->policy;
    const GPtrArray *commands = judgement->script->commands;

    for (guint i = 0; i < commands->len; i++)
        notice_secrets(policy, commands->pdata[i]);
    judgement->access = access_needed(judgement);
    judgement->has_network = judgement->access == ACCESS_NETWORK && is_network_granted(judgement);

    g_autoptr(GArray) hosts = allowed_hosts_list(workspace_hosts(policy->workspace));
    host_list_extend(hosts, judgement->hosts);
    g_autoptr(Reach) reach = reach_new(policy->settings, hosts, judgement->access,
                                       workspace_confines(policy->workspace));
    g_autoptr(ScriptFiles) files =
        script_files_new(policy->project, policy->workspace, judgement->access == ACCESS_HOST);
    g_autoptr(Findings) findings =
        findings_collect(policy->catalog, judgement->script, reach, files);
    const Rule *rule = find_restriction(judgement, findings, RULING_DENY);

    if (rule)
        return policy_refuse_by_rule(rule, error);
    judge_findings(judgement, findings, reach);
    if ((rule = find_restriction(judgement, findings, RULING_ASK))) {
        g_autofree char *reason = g_strdup_printf("Your rule \"%s\" asks.", rule->text);

        judgement_add_cause(judgement, GATE_TOOL, reason);
        judgement->unwaivable = TRUE;
    }
    judge_access(judgement);
    if (policy->mode == MODE_PLAN)
        judge_planning(judgement, reach);
    return TRUE;
}

gboolean policy_judge_command(Policy *policy, const char *command, Access *access, Gate **gate,
                              GError **error)
{
    return policy_judge_command_with_hosts(policy, command, NULL, access, gate, error);
}

gboolean policy_judge_command_with_hosts(Policy *policy, const char *command, const GArray *hosts,
                                         Access *access, Gate **gate, GError **error)
{
    g_autoptr(GArray) lacking = allowed_hosts_lacking(workspace_hosts(policy->workspace),
                                                      *access == ACCESS_VIEW ? hosts : NULL);
    g_autoptr(ShellScript) script = policy_read_command(policy, command, error);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    Judgement judgement = { .policy = policy,
                            .script = script,
                            .access = *access,
                            .reasons = reasons,
                            .files = files,
                            .wanted = wanted,
                            .hosts = lacking };

    *gate = NULL;
    if (!script)
        return FALSE;
    if (script->too_large)
        return error_set(error, BELAY_ERROR_REFUSED,
                         "This command is too large to be read: the limits are %zu KiB, %d simple "
                         "commands and %d levels of nesting. Write a script with write_file.",
                         SHELL_MAX_BYTES >> 10, SHELL_MAX_COMMANDS, SHELL_MAX_DEPTH);
    last_command_reset(&policy->last, command);
    if (!find_causes(&judgement, error))
        return FALSE;
    if (judgement.kinds && policy->mode == MODE_PLAN)
        return policy_refuse_in_plan(reasons->pdata[0], error);
    *access = judgement.access;
    *gate = judgement.kinds ? judgement_gate(&judgement, command) : NULL;
    policy->last.asked = *gate != NULL;
    return TRUE;
}
