#include "core/policy/judgement.h"

#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/policy/host-gates.h"
#include "core/policy/pattern.h"
#include "core/policy/removal.h"

#define MAX_REASONS 4
#define MAX_RULES_OFFERED 8
#define QUOTE_CHARACTERS 60

/* A call raises one gate, of the first of these kinds that it has cause for. */
static const GateKind most_telling[] = { GATE_DEPLOY, GATE_CREDENTIALS, GATE_DELETE, GATE_SERVICE,
                                         GATE_HOST,   GATE_NETWORK,     GATE_TOOL };

void judgement_add_cause(Judgement *judgement, GateKind kind, const char *reason)
{
    judgement->kinds |= 1U << kind;
    judgement->unwaivable |= policy_requires(judgement->policy, kind);
    if (reason && judgement->reasons->len < MAX_REASONS)
        string_list_add_once(judgement->reasons, reason);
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

gboolean judgement_allows(const Judgement *judgement, RuleTarget target,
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

void judgement_want_rule(Judgement *judgement, RuleTarget target, const SimpleCommand *simple)
{
    guint fixed = catalog_lookup_words(judgement->policy->catalog, simple);
    g_autofree char *rule = !is_allowable(judgement, simple) ? NULL
                            : fixed ? rule_for_prefix(target, simple, fixed)
                                    : rule_for_command(target, simple);

    if (rule && judgement->wanted->len < MAX_RULES_OFFERED)
        string_list_add_once(judgement->wanted, rule);
    else
        judgement->unwaivable = TRUE;
}

gboolean judgement_allows_all(Judgement *judgement, RuleTarget target, gboolean want)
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

        if ((!only_inert && is_inert(judgement, simple)) ||
            judgement_allows(judgement, own, simple) || judgement_allows(judgement, target, simple))
            continue;
        all = FALSE;
        if (want)
            judgement_want_rule(judgement, own, simple);
    }
    return all;
}

char *judgement_quote(const Policy *policy, const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    g_autofree char *whole = words_join(simple->words, program);
    g_autofree char *masked = secrets_mask(policy->secrets, whole);

    return text_headline(masked, QUOTE_CHARACTERS);
}

Gate *judgement_gate(const Judgement *judgement, const char *command)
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
    /* To allow only the registries is a yes with less reach than the gate asks for, so it is
     * offered whatever else the gate is about. */
    if (judgement->kinds & 1U << GATE_NETWORK && !policy_requires(judgement->policy, GATE_NETWORK))
        host_gates_offer_registries(judgement->policy, gate, judgement->hosts);
    return gate;
}
