/* The user's own rules: those in the settings, and their "always" answers. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/policy/simple-command.h"

typedef enum {
    RULING_ALLOW,
    RULING_ASK,
    RULING_DENY,
} Ruling;

/* What a rule is about. All but the first are written before it, as in "web: example.org". */
typedef enum {
    TARGET_COMMAND,
    TARGET_HOST,    /* A command that runs on the host. */
    TARGET_NETWORK, /* A command that asks for the network. */
    TARGET_WEB,
    TARGET_TOOL,
    TARGET_READ,
    TARGET_EDIT,
} RuleTarget;

typedef struct {
    Ruling ruling;
    RuleTarget target;
    char **pattern; /* See pattern.h. */
    char *text;     /* As a person writes it. */
    const char *origin;
} Rule;

GPtrArray *rules_new(void); /* Of Rule. */
/* A rule that cannot be read is BELAY_ERROR_USAGE. */
GPtrArray *rules_load(const Project *project, const Settings *settings, GError **error);
/* Adds the rules in `text`, which has semicolons between them. `origin` must outlive them. */
gboolean rules_parse(GPtrArray *rules, Ruling ruling, const char *text, const char *origin,
                     GError **error);
/* Adds an "always" answer, and with `save` stores what of it outlasts the session. */
gboolean rules_allow(GPtrArray *rules, const Project *project, const char *text, gboolean save,
                     GError **error);
/* Where and how long rules_allow() would make `text` hold. */
char *rules_scope(const Project *project, const char *text);
char *rules_describe(const GPtrArray *rules, const Project *project); /* As Markdown. */

/* The rule that allows exactly this. NULL for a command that no rule can name. */
char *rule_for_command(RuleTarget target, const SimpleCommand *simple);
/* The rule for its first `count` words, followed by any others. */
char *rule_for_prefix(RuleTarget target, const SimpleCommand *simple, guint count);
char *rule_for_name(RuleTarget target, const char *name);
