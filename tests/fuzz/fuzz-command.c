/* Reads the input as a shell command and as a list of rules, and matches each against the other.
 * The rule that "always" offers for a command must be one rule, and must cover that command. */
#include "core/policy/catalog.h"
#include "core/policy/pattern.h"
#include "core/policy/rules.h"
#include "core/policy/shell.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static void check_offered_rule(const SimpleCommand *simple, RuleTarget target)
{
    g_autofree char *text = rule_for_command(target, simple);
    g_autoptr(GPtrArray) rules = rules_new();

    if (!text)
        return;
    g_assert_true(rules_parse(rules, RULING_ALLOW, text, "", NULL));
    g_assert_cmpuint(rules->len, ==, 1);
    const Rule *rule = rules->pdata[0];
    g_assert_cmpint(rule->target, ==, target);
    g_assert_true(pattern_covers(rule->pattern, simple, 0));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static Catalog *catalog;
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(ShellScript) script = shell_read(text, "/project", "/home", NULL);
    g_autoptr(GPtrArray) rules = rules_new();

    if (!catalog)
        catalog = catalog_load(NULL);
    g_assert_true(catalog && script);
    rules_parse(rules, RULING_ASK, text, "", NULL);
    for (guint i = 0; i < MIN(script->commands->len, 50); i++) {
        const SimpleCommand *simple = script->commands->pdata[i];

        catalog_find(catalog, simple, NULL, NULL);
        check_offered_rule(simple, TARGET_COMMAND);
        check_offered_rule(simple, TARGET_HOST);
        for (guint n = 0; n < MIN(rules->len, 8); n++) {
            const Rule *rule = rules->pdata[n];

            catalog_matches(catalog, rule->pattern, simple);
            pattern_covers(rule->pattern, simple, 0);
        }
    }
    return 0;
}
