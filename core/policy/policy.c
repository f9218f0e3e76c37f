/* A Policy's life, its mode, and its judgement of tools. command.c judges commands. */
#include "core/base/error.h"
#include "core/base/glob.h"
#include "core/base/text.h"
#include "core/policy/pattern.h"
#include "core/policy/state.h"

const SettingSpec policy_settings[] = {
    { "gates", "mode", SETTING_CHOICE, "normal|strict|plan" },
    { "gates", "secret_files", SETTING_LIST, NULL },
    { "rules", "allow", SETTING_LIST, NULL },
    { "rules", "allow *", SETTING_LIST, NULL },
    { "rules", "ask", SETTING_LIST, NULL },
    { "rules", "ask *", SETTING_LIST, NULL },
    { "rules", "deny", SETTING_LIST, NULL },
    { "rules", "deny *", SETTING_LIST, NULL },
    { "hook *", "when", SETTING_CHOICE, "before_tool|after_tool|before_finish" },
    { "hook *", "run", SETTING_TEXT, NULL },
    { "hook *", "tools", SETTING_LIST, NULL },
    { "hook *", "timeout", SETTING_COUNT, NULL },
    { 0 },
};

static const struct {
    const char *name, *meaning;
} modes[] = {
    [MODE_NORMAL] = { "normal", "Deleting, deploying, credentials and leaving the sandbox ask." },
    [MODE_STRICT] = { "strict", "Every edit and every command asks." },
    [MODE_PLAN] = { "plan", "Nothing may change: edits, and whatever would ask, are refused." },
};

Policy *policy_new(const Project *project, const Settings *settings, Workspace *ws, GError **error)
{
    GPtrArray *rules =
        hooks_validate(settings, error) ? rules_load(project, settings, error) : NULL;

    if (!rules)
        return NULL;
    Policy *policy = g_new(Policy, 1);
    *policy = (Policy){
        .project = project,
        .settings = settings,
        .workspace = ws,
        .rules = rules,
        .secrets = secrets_new(project, settings),
        .last.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    mode_from_name(settings_text(settings, "gates", "mode", "normal"), &policy->mode);
    return policy;
}

void policy_free(Policy *policy)
{
    if (!policy)
        return;
    g_ptr_array_unref(policy->rules);
    secrets_free(policy->secrets);
    g_clear_pointer(&policy->catalog, catalog_free);
    g_free(policy->last.command);
    g_hash_table_unref(policy->last.files);
    g_free(policy);
}

Mode policy_mode(const Policy *policy)
{
    return policy->mode;
}

void policy_set_mode(Policy *policy, Mode mode)
{
    policy->mode = mode;
}

const char *mode_name(Mode mode)
{
    return modes[mode].name;
}

gboolean mode_from_name(const char *name, Mode *mode)
{
    for (Mode each = MODE_NORMAL; name && each <= MODE_PLAN; each++)
        if (g_ascii_strcasecmp(name, modes[each].name) == 0) {
            *mode = each;
            return TRUE;
        }
    return FALSE;
}

void policy_require(Policy *policy, guint kinds)
{
    policy->required = kinds;
}

gboolean policy_requires(const Policy *policy, GateKind kind)
{
    return (policy->required >> kind & 1) != 0;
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

/* What a tool call is about, in the terms of rules. */
typedef struct {
    const char *tool;
    Target target;    /* TARGET_COMMAND: only rules on the tool itself apply. */
    const char *name; /* A path, a web host, or the tool again. */
} Use;

static gboolean rule_names(const Rule *rule, const Use *use)
{
    const char *glob = rule->pattern[0];

    if (rule->target == TARGET_TOOL)
        return choice_matches(glob, use->tool);
    if (rule->target != use->target || use->target == TARGET_COMMAND)
        return FALSE;
    if (use->target != TARGET_WEB)
        return glob_matches_path(glob, use->name);
    g_autofree char *lower_glob = g_ascii_strdown(glob, -1);
    g_autofree char *lower_host = g_ascii_strdown(use->name, -1);
    g_autofree char *portless = g_strndup(lower_host, strcspn(lower_host, ":"));

    /* Another port is another service, so only a restriction covers them all. */
    return choice_matches(lower_glob, lower_host) ||
           (rule->ruling != RULING_ALLOW && choice_matches(lower_glob, portless));
}

static const Rule *find_rule(const Policy *policy, Ruling ruling, const Use *use)
{
    for (guint i = 0; i < policy->rules->len; i++) {
        const Rule *rule = policy->rules->pdata[i];

        /* To allow a tool is not to allow every secrets file or host that it may be given. */
        if (ruling == RULING_ALLOW && rule->target != use->target && use->target != TARGET_EDIT)
            continue;
        if (rule->ruling == ruling && rule_names(rule, use))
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
static Gate *usual_gate(Policy *policy, const Use *use, const char *subject)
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
    static const Target targets[] = {
        [TOOL_READS] = TARGET_READ,  [TOOL_EDITS] = TARGET_EDIT,   [TOOL_RUNS] = TARGET_COMMAND,
        [TOOL_FETCHES] = TARGET_WEB, [TOOL_OUTSIDE] = TARGET_TOOL,
    };
    Use use = { tool, targets[effect], effect == TOOL_OUTSIDE || !object ? tool : object };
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

gboolean policy_allow(Policy *policy, const char *rule, gboolean save, GError **error)
{
    return rules_allow(policy->rules, policy->project, rule, save, error);
}

char *policy_describe(const Policy *policy)
{
    GString *out = g_string_new(NULL);
    g_autofree char *rules = rules_describe(policy->rules, policy->project);
    g_auto(GStrv) hooks = settings_names(policy->settings, "hook");

    g_string_append_printf(out, "# Permissions\n\nMode: **%s**. %s\n\n", modes[policy->mode].name,
                           modes[policy->mode].meaning);
    for (GateKind kind = GATE_DELETE; kind <= GATE_TOOL; kind++)
        if (policy_requires(policy, kind))
            g_string_append_printf(out, "The card makes every **%s** gate ask.\n\n",
                                   gate_kind_name(kind));
    g_string_append_printf(out, "## Rules\n\n%s%s", rules, *hooks ? "\n## Hooks\n\n" : "");
    for (char **name = hooks; *name; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);

        g_string_append_printf(out, "- %s, %s: `` %s ``\n", *name,
                               settings_text(policy->settings, group, "when", ""),
                               settings_text(policy->settings, group, "run", "off"));
    }
    return g_string_free(out, FALSE);
}

void policy_add_secret(Policy *policy, const char *value)
{
    secrets_add(policy->secrets, value);
}

char *policy_mask(Policy *policy, const char *text)
{
    return secrets_mask(policy->secrets, text);
}

gboolean policy_check_unmasked(const Policy *policy, const char *text, GError **error)
{
    const char *mask = secrets_find_mask(policy->secrets, text);

    return !mask || error_set(error, BELAY_ERROR_ARGUMENT,
                              "%s is not the file's text: it hides a secret from you. Edit around "
                              "it, or have a command copy the value.",
                              mask);
}
