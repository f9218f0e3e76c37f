/* Judges a call of any tool but the one that runs commands. */
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/choice.h"
#include "core/policy/policy-private.h"
#include "core/policy/policy.h"

/* What a tool call is about, in the terms of rules. */
typedef struct {
    const char *tool;
    RuleTarget target; /* TARGET_COMMAND: only rules on the tool itself apply. */
    const char *name;  /* A path, a web host, or the tool again. */
} ToolUse;

static gboolean glob_names_path(const Project *project, const Rule *rule, const char *glob,
                                const char *path)
{
    g_autofree char *expanded = paths_expand_home(glob);
    g_autofree char *whole = g_canonicalize_filename(path, project->root);
    g_autofree char *inside =
        g_strconcat(strchr(expanded, '/') ? "" : "**/", expanded, "/**", NULL);

    if (glob_matches_path(expanded, path) ||
        (*expanded == '/' && glob_matches_path(expanded, whole)))
        return TRUE;
    /* A restriction also covers what is in a folder, and takes /NAME as .gitignore does. */
    if (rule->ruling == RULING_ALLOW)
        return FALSE;
    g_autofree char *from_root = g_strconcat("/", path, NULL);
    return glob_matches_path(inside, path) ||
           (*inside == '/' &&
            (glob_matches_path(inside, whole) || glob_matches_path(inside, from_root)));
}

static gboolean names_path(const Project *project, const Rule *rule, const char *path)
{
    g_auto(GStrv) globs = g_regex_split_simple("(?<!\\\\)\\|", rule->pattern[0], G_REGEX_RAW, 0);

    for (char **glob = globs; *glob; glob++)
        if (glob_names_path(project, rule, *glob, path))
            return TRUE;
    return FALSE;
}

static gboolean rule_names(const Project *project, const Rule *rule, const ToolUse *use)
{
    const char *glob = rule->pattern[0];

    if (rule->target == TARGET_TOOL)
        return choice_matches(glob, use->tool);
    if (rule->target != use->target || use->target == TARGET_COMMAND)
        return FALSE;
    if (use->target != TARGET_WEB)
        return names_path(project, rule, use->name);
    g_autofree char *lower_glob = g_ascii_strdown(glob, -1);
    g_autofree char *lower_host = g_ascii_strdown(use->name, -1);
    g_autofree char *portless = g_strndup(lower_host, strcspn(lower_host, ":"));

    /* Another port is another service, so only a restriction covers them all. */
    return choice_matches(lower_glob, lower_host) ||
           (rule->ruling != RULING_ALLOW && choice_matches(lower_glob, portless));
}

static const Rule *find_rule(const Policy *policy, Ruling ruling, const ToolUse *use)
{
    for (guint i = 0; i < policy->rules->len; i++) {
        const Rule *rule = policy->rules->pdata[i];

        /* To allow a tool is not to allow every secrets file or host that it may be given. */
        if (ruling == RULING_ALLOW && rule->target != use->target && use->target != TARGET_EDIT)
            continue;
        if (rule->ruling == ruling && rule_names(policy->project, rule, use))
            return rule;
    }
    return NULL;
}

static gboolean is_users_secret(Policy *policy, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, policy->project->root);

    secrets_notice(policy->secrets, whole);
    return secrets_is_file(policy->secrets, path) && g_file_test(whole, G_FILE_TEST_IS_REGULAR);
}

/* What belay's own rules ask; or NULL. */
static Gate *usual_gate(Policy *policy, const ToolUse *use, const char *subject)
{
    gboolean is_file = use->target == TARGET_READ || use->target == TARGET_EDIT;
    /* A bare name would match at any depth. */
    g_autofree char *name =
        g_strconcat(is_file && !strchr(use->name, '/') ? "./" : "", use->name, NULL);
    g_autofree char *rule = rule_for_name(use->target, name);
    gboolean is_secret = is_file && is_users_secret(policy, use->name);
    Gate *gate = NULL;

    if (use->target == TARGET_READ && is_secret)
        gate = gate_new(GATE_CREDENTIALS, subject,
                        "It reads a secrets file. The values that belay finds in it stay masked.");
    else if (use->target == TARGET_EDIT && policy->mode == MODE_STRICT)
        gate = gate_new(GATE_TOOL, subject, "In strict mode every edit asks.");
    else if (use->target == TARGET_WEB)
        gate = gate_new(GATE_NETWORK, subject,
                        "It sends a request to this web host, which sees the whole address.");
    else if (use->target == TARGET_TOOL)
        gate = gate_new(GATE_TOOL, subject,
                        "This tool acts outside the sandbox, where undo cannot help.");
    if (gate && is_file)
        g_ptr_array_add(gate->files, g_strdup(use->name));
    if (gate && !policy_requires(policy, gate->kind))
        policy_offer(policy, gate, rule);
    return gate;
}

gboolean policy_judge_tool(Policy *policy, const char *tool, ToolEffect effect, const char *object,
                           Gate **gate, GError **error)
{
    static const RuleTarget targets[] = {
        [TOOL_READS] = TARGET_READ,  [TOOL_EDITS] = TARGET_EDIT,   [TOOL_RUNS] = TARGET_COMMAND,
        [TOOL_FETCHES] = TARGET_WEB, [TOOL_OUTSIDE] = TARGET_TOOL,
    };
    ToolUse use = { tool, targets[effect], effect == TOOL_OUTSIDE || !object ? tool : object };
    g_autofree char *subject = g_strjoin(" ", tool, object, NULL);

    *gate = NULL;
    /* A tool that fetches from no named host uses a server that the user set up. */
    if (!object && (effect == TOOL_READS ||
                    (effect == TOOL_FETCHES && !policy_requires(policy, GATE_NETWORK))))
        use.target = TARGET_COMMAND;
    const Rule *rule = find_rule(policy, RULING_DENY, &use);
    if (rule)
        return policy_refuse_by_rule(rule, error);
    if (policy->mode == MODE_PLAN && (effect == TOOL_EDITS || effect == TOOL_OUTSIDE))
        return policy_refuse_in_plan("It would change something.", error);

    g_autoptr(Gate) asked = usual_gate(policy, &use, subject);
    if ((rule = find_rule(policy, RULING_ASK, &use))) {
        g_autofree char *reason = g_strdup_printf("Your rule \"%s\" asks.", rule->text);
        GateKind kind = asked ? asked->kind : GATE_TOOL;

        gate_free(asked);
        asked = gate_new(kind, subject, reason);
    } else if (asked && asked->rule && find_rule(policy, RULING_ALLOW, &use)) {
        return TRUE;
    }
    if (asked && policy->mode == MODE_PLAN)
        return policy_refuse_in_plan(asked->reason, error);
    *gate = g_steal_pointer(&asked);
    return TRUE;
}
