#include "core/policy/policy.h"

#include "core/base/error.h"
#include "core/policy/host-gates.h"
#include "core/policy/policy-private.h"

const SettingSpec policy_settings[] = {
    { "gates", "mode", SETTING_CHOICE, "normal|strict|plan" },
    { "gates", "ask_unknown", SETTING_SWITCH, NULL },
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
    Mode mode = MODE_NORMAL;
    mode_from_name(settings_text(settings, "gates", "mode", NULL), &mode);
    policy->mode = mode;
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

void policy_require(Policy *policy, guint kinds)
{
    policy->required = kinds;
    allowed_hosts_suspend_answers(workspace_hosts(policy->workspace),
                                  policy_requires(policy, GATE_NETWORK));
}

gboolean policy_allow(Policy *policy, const char *rule, gboolean save, GError **error)
{
    if (host_gates_is_rule(rule))
        return !save || host_gates_allow(policy, rule, error);
    return rules_allow(policy->rules, policy->project, rule, save, error);
}

char *policy_describe(const Policy *policy)
{
    GString *out = g_string_new(NULL);
    g_autofree char *rules = rules_describe(policy->rules, policy->project);
    g_auto(GStrv) hooks = settings_names(policy->settings, "hook");

    g_string_append_printf(out, "# Permissions\n\nMode: **%s**. %s\n\n", mode_name(policy->mode),
                           mode_meaning(policy->mode));
    for (GateKind kind = GATE_DELETE; kind <= GATE_SERVICE; kind++)
        if (policy_requires(policy, kind))
            g_string_append_printf(out, "The card makes every **%s** gate ask.\n\n",
                                   gate_kind_name(kind));
    g_autoptr(GArray) hosts = allowed_hosts_list(workspace_hosts(policy->workspace));
    g_autofree char *names = host_list_join(hosts, "`, `");
    if (hosts->len)
        g_string_append_printf(out, "Commands reach `%s`; see /hosts.\n\n", names);
    g_string_append_printf(out, "## Rules\n\n%s%s", rules, *hooks ? "\n## Hooks\n\n" : "");
    for (char **name = hooks; *name; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);

        g_string_append_printf(out, "- %s, %s: `` %s ``\n", *name,
                               settings_text(policy->settings, group, "when", ""),
                               settings_text(policy->settings, group, "run", "off"));
    }
    return g_string_free(out, FALSE);
}

gboolean policy_run_hooks(Policy *policy, HookPoint point, const cJSON *payload, Cancel *cancel,
                          GError **error)
{
    Hooks hooks = { policy->project, policy->settings, policy->workspace, policy->secrets };

    return hooks_run(&hooks, point, payload, cancel, error);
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
