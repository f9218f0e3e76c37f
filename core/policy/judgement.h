/* The causes to ask about one command, as they are collected, and the gate that they make. For
 * core/policy alone. */
#pragma once
#include "core/policy/policy-private.h"
#include "core/policy/shell-script.h"

#define JUDGEMENT_MAX_FILES 200 /* That a gate lists. */

typedef struct {
    Policy *policy;
    const ShellScript *script;
    Access access;
    guint kinds; /* What it has cause to ask, as a mask. */
    GPtrArray *reasons, *files;
    GPtrArray *wanted;    /* The rules that would let it through. */
    gboolean unwaivable;  /* No rule would, so the gate offers no "always". */
    gboolean has_network; /* It asks for the network, and a rule grants that. */
    const GArray *hosts;  /* Those that it asks for and that are not allowed yet. */
    gboolean is_edited;   /* As in Gate. */
} Judgement;

/* `reason` may be NULL. */
void judgement_add_cause(Judgement *judgement, GateKind kind, const char *reason);
/* Whether an allow rule for `target` covers that part of the command. */
gboolean judgement_allows(const Judgement *judgement, RuleTarget target,
                          const SimpleCommand *simple);
/* Notes the rule that would, or that there can be none. */
void judgement_want_rule(Judgement *judgement, RuleTarget target, const SimpleCommand *simple);
/* Whether every part is harmless or allowed for `target`. With `want`, notes the rules that would
 * make it so. */
gboolean judgement_allows_all(Judgement *judgement, RuleTarget target, gboolean want);
/* The start of a part, for a reason. Secrets are masked, since a command from a makefile may have a
 * value from a secrets file in it. The caller frees it. */
char *judgement_quote(const Policy *policy, const SimpleCommand *simple);
/* Needs a cause. */
Gate *judgement_gate(const Judgement *judgement, const char *command);
