/* Judges a command: before it runs by its text, and afterwards by its effect. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/policy/findings.h"
#include "core/policy/host-gates.h"
#include "core/policy/pattern.h"
#include "core/policy/policy-private.h"
#include "core/policy/policy.h"
#include "core/policy/removal.h"
#include "core/policy/shell.h"
#include "core/policy/ssh-rules.h"
#include "core/workspace/branch.h"
#include "core/workspace/commits.h"

#define MAX_FILES_SHOWN 200
#define MAX_REASONS 4
#define MAX_RULES_OFFERED 8
#define QUOTE_CHARACTERS 60

/* A call raises one gate, of the first of these kinds that it has cause for. */
static const GateKind most_telling[] = { GATE_DEPLOY, GATE_CREDENTIALS, GATE_DELETE, GATE_SERVICE,
                                         GATE_HOST,   GATE_NETWORK,     GATE_TOOL };

typedef struct {
    Policy *policy;
    const ShellScript *script;
    Access access;
    guint kinds; /* What it has cause to ask, as a mask. */
    GPtrArray *reasons, *files;
    GPtrArray *wanted; /* The rules that would let it through. */
    gboolean unwaivable;
    gboolean has_network; /* It asks for the network, and a rule grants that. */
    const GArray *hosts;  /* Those that it asks for and that are not allowed yet. */
    gboolean is_edited;   /* As in Gate. */
} Judgement;

static void add_once(GPtrArray *strings, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(strings, text, g_str_equal, NULL))
        g_ptr_array_add(strings, g_strdup(text));
}

static void add_cause(Judgement *judgement, GateKind kind, const char *reason)
{
    judgement->kinds |= 1U << kind;
    judgement->unwaivable |= policy_requires(judgement->policy, kind);
    if (reason && judgement->reasons->len < MAX_REASONS)
        add_once(judgement->reasons, reason);
}

/* What cannot be read, or depends on a value, or acts elsewhere, never matches an allow rule. */
static gboolean is_allowable(const Judgement *judgement, const SimpleCommand *simple)
{
    for (guint i = 0; i < simple->words->len; i++)
        if (!((const Word *)simple->words->pdata[i])->plain)
            return FALSE;
    /* A rule that names psql says nothing of the statements that are fed to it. */
    return !judgement->script->unreadable && !simple->remote && !simple->input &&
           is_in_project(judgement->policy->project, simple->folder);
}

static gboolean is_allowed(const Judgement *judgement, RuleTarget target,
                           const SimpleCommand *simple)
{
    const GPtrArray *rules = judgement->policy->rules;

    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];

        /* In the sandbox a wrapper gives a command no more power; on the host it could. */
        if (rule->ruling == RULING_ALLOW && rule->target == target &&
            is_allowable(judgement, simple) &&
            (pattern_covers(rule->pattern, simple, 0) ||
             (judgement->access != ACCESS_HOST &&
              pattern_covers(rule->pattern, simple, simple_program(simple)))))
            return TRUE;
    }
    return FALSE;
}

/* Commands that need no rule of their own beside one that is allowed, as in `cd app && git push |
 * tail -5`: they read no file and change none. */
static gboolean is_inert(const Judgement *judgement, const SimpleCommand *simple)
{
    const char *program = words_text(simple->words, 0);
    gboolean reads_pipe = choice_matches("head|tail|cat", program);

    for (guint i = 0; i < simple->words->len; i++) {
        const Word *word = simple->words->pdata[i];
        gboolean is_count = g_str_equal(words_text(simple->words, i - 1), "-n");

        if (strpbrk(word->text, "*?[") || (i > 0 && reads_pipe && !is_count &&
                                           !choice_matches("-n|-[0-9]*|-n[0-9]*", word->text)))
            return FALSE;
    }
    return is_allowable(judgement, simple) &&
           choice_matches("cd|true|:|echo|pwd|exit|head|tail|cat", program);
}

static void want_rule(Judgement *judgement, RuleTarget target, const SimpleCommand *simple)
{
    guint fixed = catalog_lookup_words(judgement->policy->catalog, simple);
    g_autofree char *rule = !is_allowable(judgement, simple) ? NULL
                            : fixed ? rule_for_prefix(target, simple, fixed)
                                    : rule_for_command(target, simple);

    if (rule && judgement->wanted->len < MAX_RULES_OFFERED)
        add_once(judgement->wanted, rule);
    else
        judgement->unwaivable = TRUE;
}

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

/* What is removed in a container or on a server cannot be looked up, so only /tmp is let pass. */
static gboolean removes_remote_files(const SimpleCommand *simple, RemovalKind files)
{
    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++)
        if (!choice_matches("-*|/tmp/*|…", words_text(simple->words, i)))
            return TRUE;
    return files != REMOVES_OPERANDS || simple->feeder;
}

/* A command from a makefile may have a value from a secrets file in it. */
static char *quote(const Policy *policy, const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    g_autofree char *whole = words_join(simple->words, program);
    g_autofree char *masked = secrets_mask(policy->secrets, whole);

    return text_headline(masked, QUOTE_CHARACTERS);
}

static char *explain(const Policy *policy, const Finding *finding, guint files)
{
    g_autofree char *typed = quote(policy, finding->typed);
    g_autofree char *found = quote(policy, finding->found);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "\"%s\"", typed);
    if (finding->found != finding->typed)
        g_string_append_printf(text, " runs \"%s\"%s%s, which", found,
                               finding->file ? " from " : "", finding->file ? finding->file : "");
    g_string_append_printf(text, " %s", finding->danger->does);
    if (files)
        g_string_append_printf(text, ": %u of yours %s at stake", files, files == 1 ? "is" : "are");
    g_string_append(text,
                    finding->is_edited ? ". The agent has changed a file that decides this." : ".");
    return g_string_free(text, FALSE);
}

/* A rule for `npm run reset` is about the script as the user has it, not as the agent rewrote it.
 */
static gboolean defeats_rules(const Finding *finding)
{
    return finding->is_edited && !finding->outlasts_edits;
}

static gboolean is_waived(const Judgement *judgement, const Finding *finding)
{
    const Policy *policy = judgement->policy;

    return judgement->access != ACCESS_HOST && policy->mode != MODE_PLAN &&
           !policy_requires(policy, finding->danger->kind) && !defeats_rules(finding) &&
           (is_allowed(judgement, TARGET_COMMAND, finding->typed) ||
            is_allowed(judgement, TARGET_COMMAND, finding->found));
}

/* Whether a command that removes files puts any of the user's at stake. Adds those to `files`. */
static gboolean removes_users_files(Judgement *judgement, const Finding *finding, GPtrArray *files)
{
    Policy *policy = judgement->policy;
    Removal removal = { .project = policy->project,
                        .workspace = policy->workspace,
                        .on_host = judgement->access == ACCESS_HOST,
                        .over_ssh = ssh_rules_apply(policy, judgement->access),
                        .files = files };

    if (finding->found->remote)
        return removes_remote_files(finding->found, finding->danger->files);
    removal_find_files(&removal, finding->found, finding->danger->files);
    policy->last.has_unnamed_files |= removal.has_unnamed_files;
    /* Which unnamed files went is asked afterwards, from the effect. That cannot be done for a
     * command that asks beforehand, as a call has only one gate. */
    gboolean asks_anyway = judgement->access != ACCESS_VIEW && !judgement->has_network;
    return files->len || (removal.has_unnamed_files && asks_anyway);
}

/* Adds a cause unless a rule waives the finding. Returns whether it did. */
static gboolean judge_finding(Judgement *judgement, const Finding *finding)
{
    Policy *policy = judgement->policy;
    gboolean on_host = judgement->access == ACCESS_HOST;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);

    /* On the host, every command asks as it is. */
    if ((on_host && finding->is_guess && finding->danger->kind == GATE_SERVICE) ||
        (finding->danger->files != REMOVES_NO_FILES &&
         !removes_users_files(judgement, finding, files)))
        return FALSE;
    if (is_waived(judgement, finding)) {
        for (guint i = 0; i < files->len; i++)
            g_hash_table_add(policy->last.files, g_strdup(files->pdata[i]));
        return FALSE;
    }
    g_autofree char *reason = explain(policy, finding, files->len);
    add_cause(judgement, finding->danger->kind, reason);
    for (guint i = 0; i < files->len && judgement->files->len < MAX_FILES_SHOWN; i++)
        add_once(judgement->files, files->pdata[i]);
    judgement->unwaivable |= defeats_rules(finding);
    judgement->is_edited |= finding->is_edited;
    if (!on_host)
        want_rule(judgement, TARGET_COMMAND, finding->typed);
    return TRUE;
}

static void judge_findings(Judgement *judgement, const Findings *findings, const Reach *reach)
{
    gboolean is_outside = FALSE;

    for (guint i = 0; i < findings->list->len; i++) {
        const Finding *finding = findings->list->pdata[i];

        is_outside |=
            judge_finding(judgement, finding) && finding->danger->files == REMOVES_NO_FILES;
    }
    if (is_outside && reach->kinds && judgement->access != ACCESS_HOST) {
        g_autofree char *places = reach_describe(reach);
        g_ptr_array_add(judgement->reasons,
                        g_strdup_printf("It can reach %s, where undo cannot help.", places));
    }
}

/* Whether every simple command is inert or allowed for `target`. With `want`, notes the rules that
 * would make it so. */
static gboolean is_all_allowed(Judgement *judgement, RuleTarget target, gboolean want)
{
    const ShellScript *script = judgement->script;
    gboolean all = !script->unreadable && !script->has_side_effects && script->commands->len > 0;
    gboolean only_inert = TRUE;

    for (guint i = 0; i < script->commands->len; i++)
        only_inert &= is_inert(judgement, script->commands->pdata[i]);
    judgement->unwaivable |= want && !all;
    for (guint i = 0; i < script->commands->len; i++) {
        const SimpleCommand *simple = script->commands->pdata[i];
        const Danger *danger = target == TARGET_HOST
                                   ? catalog_find(judgement->policy->catalog, simple, NULL, NULL)
                                   : NULL;
        /* To allow a deploy is to let it run on the host. */
        RuleTarget own = danger && danger_needs_host(danger) ? TARGET_COMMAND : target;

        if ((!only_inert && is_inert(judgement, simple)) || is_allowed(judgement, own, simple) ||
            is_allowed(judgement, target, simple))
            continue;
        all = FALSE;
        if (want)
            want_rule(judgement, own, simple);
    }
    return all;
}

/* On the host the whole command has the user's powers, so a rule must cover each part of it. */
static void judge_host(Judgement *judgement)
{
    Policy *policy = judgement->policy;
    gboolean deploys = (judgement->kinds & 1U << GATE_DEPLOY) != 0;

    add_cause(judgement, GATE_HOST, judgement->kinds ? NULL : "It asks to leave the sandbox.");
    if (!is_all_allowed(judgement, TARGET_HOST, TRUE) || judgement->unwaivable ||
        policy->mode == MODE_PLAN)
        return;
    if (deploys &&
        (workspace_has_pending(policy->workspace) || workspace_has_commits(policy->workspace) ||
         workspace_branch_left(policy->workspace)))
        add_cause(judgement, GATE_DEPLOY, "A rule allows it, but it would ship the old code.");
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
    return is_all_allowed(judgement, TARGET_NETWORK, FALSE);
}

static void add_unwaivable_cause(gpointer judgement, GateKind kind, const char *reason)
{
    add_cause(judgement, kind, reason);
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
        add_cause(judgement, GATE_NETWORK, "It asks for the network, local services included.");
        add_once(judgement->wanted, "network: *");
    }
    if (judgement->hosts->len && !is_network_granted(judgement)) {
        g_autofree char *reason = host_gates_reason(judgement->policy, judgement->hosts);
        /* However many reasons there are already, the person must see which hosts. */
        add_cause(judgement, GATE_NETWORK, NULL);
        g_ptr_array_add(judgement->reasons, g_steal_pointer(&reason));
    }
    if (policy->mode == MODE_STRICT && !is_all_allowed(judgement, TARGET_COMMAND, TRUE))
        add_cause(judgement, GATE_TOOL, "In strict mode every command asks.");
    if (ssh_rules_apply(policy, judgement->access))
        ssh_rules_judge(policy, judgement->script, add_unwaivable_cause, judgement);
    else if (!workspace_confines(policy->workspace))
        add_unwaivable_cause(judgement, GATE_HOST,
                             "Nothing can confine a command here; see belay doctor.");
}

static Gate *make_gate(const Judgement *judgement, const char *command)
{
    g_autofree char *reason = text_join(judgement->reasons, " ");
    g_autofree char *rule = text_join(judgement->wanted, "; ");
    const GateKind *kind = most_telling;

    while (!(judgement->kinds & 1U << *kind))
        kind++;
    Gate *gate = gate_new(*kind, command, reason);
    gate->is_edited = judgement->is_edited;
    gate->host = judgement->access == ACCESS_HOST;
    for (guint i = 0; i < judgement->files->len; i++)
        g_ptr_array_add(gate->files, g_strdup(judgement->files->pdata[i]));
    gboolean asks_for_hosts = judgement->hosts && judgement->hosts->len;
    policy_offer(judgement->policy, gate,
                 *rule && !judgement->unwaivable && !asks_for_hosts ? rule : NULL);
    if (asks_for_hosts && judgement->kinds == 1U << GATE_NETWORK && !judgement->unwaivable)
        host_gates_offer_rule(judgement->policy, gate, judgement->hosts);
    /* This is a yes with less reach, so it fits whatever else the gate asks about. */
    if (judgement->kinds & 1U << GATE_NETWORK && !policy_requires(judgement->policy, GATE_NETWORK))
        host_gates_offer_registries(judgement->policy, gate, judgement->hosts);
    return gate;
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
        g_autofree char *typed = quote(judgement->policy, simple);
        g_autofree char *places = reach_describe(reach);
        g_autofree char *reason =
            g_strdup_printf("\"%s\" could change what is behind %s. Programs that only read, such "
                            "as grep, git or a SELECT, do run.",
                            typed, places);
        add_cause(judgement, GATE_SERVICE, reason);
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

        add_cause(judgement, GATE_TOOL, reason);
        judgement->unwaivable = TRUE;
    }
    judge_access(judgement);
    if (policy->mode == MODE_PLAN)
        judge_planning(judgement, reach);
    return TRUE;
}

static ShellScript *read_command(Policy *policy, const char *command, GError **error)
{
    if (!policy->catalog)
        policy->catalog = catalog_load(error);
    return policy->catalog ? shell_read(command, policy->project->start, g_get_home_dir(), error)
                           : NULL;
}

static void start_judging(LastCommand *last, const char *command)
{
    g_free(last->command);
    g_hash_table_remove_all(last->files);
    *last = (LastCommand){ .command = g_strdup(command), .files = last->files };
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
    g_autoptr(ShellScript) script = read_command(policy, command, error);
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
    start_judging(&policy->last, command);
    if (!find_causes(&judgement, error))
        return FALSE;
    if (judgement.kinds && policy->mode == MODE_PLAN)
        return policy_refuse_in_plan(reasons->pdata[0], error);
    *access = judgement.access;
    *gate = judgement.kinds ? make_gate(&judgement, command) : NULL;
    policy->last.asked = *gate != NULL;
    return TRUE;
}

/* Whether a changed path is a file of the user's that is no longer in the view. */
static gboolean is_gone(const Policy *policy, const char *path)
{
    g_autofree char *whole = g_build_filename(policy->project->root, path, NULL);
    g_autoptr(GError) error = NULL;
    struct stat info;

    if (lstat(whole, &info) != 0 || !S_ISREG(info.st_mode) ||
        is_build_product(policy->workspace, path))
        return FALSE;
    int fd = workspace_open_file(policy->workspace, whole, &error);
    if (fd >= 0)
        close(fd);
    return error_is(error, BELAY_ERROR_NOT_FOUND);
}

/* The user's files that went without a question or a rule. Ignored files count only where the text
 * meant to delete, since builds and tests remove their own all the time. */
static GPtrArray *find_losses(const Policy *policy, const Effect *effect)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *lost = g_ptr_array_new();

    for (guint i = 0; i < effect->deleted->len; i++) {
        char *path = effect->deleted->pdata[i];

        if (g_hash_table_add(seen, path) && !g_hash_table_contains(policy->last.files, path))
            g_ptr_array_add(lost, path);
    }
    for (guint i = 0; policy->last.has_unnamed_files && i < effect->changed->len; i++) {
        char *path = effect->changed->pdata[i];

        if (!g_hash_table_contains(seen, path) &&
            !g_hash_table_contains(policy->last.files, path) && is_gone(policy, path))
            g_ptr_array_add(lost, path);
    }
    return lost;
}

Gate *policy_judge_effect(Policy *policy, const char *command, const Effect *effect)
{
    if (g_strcmp0(command, policy->last.command) != 0)
        start_judging(&policy->last, command);
    g_autoptr(GPtrArray) lost = policy->last.asked ? NULL : find_losses(policy, effect);
    if (!lost || !lost->len)
        return NULL;

    g_autoptr(ShellScript) script = read_command(policy, command, NULL);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *reason = g_strdup_printf("It deleted %u of your files, which its text did not "
                                              "name. Keep that, or undo the command?",
                                              lost->len);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    Judgement judgement = { .policy = policy,
                            .script = script,
                            .access = ACCESS_VIEW,
                            .reasons = reasons,
                            .files = lost,
                            .wanted = wanted,
                            .unwaivable = !script };

    add_cause(&judgement, GATE_DELETE, reason);
    if (!judgement.unwaivable && is_all_allowed(&judgement, TARGET_COMMAND, TRUE))
        return NULL;
    g_ptr_array_set_size(lost, MIN(lost->len, MAX_FILES_SHOWN));
    Gate *gate = make_gate(&judgement, command);
    gate->after = TRUE;
    return gate;
}
