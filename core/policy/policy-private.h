/* The inside of a Policy, for core/policy alone. */
#pragma once
#include "core/policy/catalog.h"
#include "core/policy/mode.h"
#include "core/policy/rules.h"
#include "core/policy/secrets.h"
#include "core/policy/shell-script.h"
#include "core/workspace/workspace.h"

typedef struct Policy Policy;

/* What was made of the last command, for judging its effect. */
typedef struct {
    char *command;
    gboolean asked;             /* It raised a gate, and a call raises one at most. */
    gboolean has_unnamed_files; /* It removes files that its text does not name. */
    GHashTable *files;          /* Those that a rule let it remove. */
} LastCommand;

struct Policy {
    const Project *project;
    const Settings *settings;
    Workspace *workspace;
    _Atomic Mode mode;
    guint required;
    GPtrArray *rules;
    Secrets *secrets;
    Catalog *catalog; /* Loaded for the first command. */
    LastCommand last;
};

gboolean policy_requires(const Policy *policy, GateKind kind);
/* Offers `rule` as the gate's "always", unless it is NULL. */
void policy_offer(const Policy *policy, Gate *gate, const char *rule);
/* Both return FALSE, with the refusal that the model reads. */
gboolean policy_refuse_by_rule(const Rule *rule, GError **error);
gboolean policy_refuse_in_plan(const char *what, GError **error);
/* Parses a command, and loads the catalog if it is the first. */
ShellScript *policy_read_command(Policy *policy, const char *command, GError **error);
/* Forgets what was made of the command before. */
void last_command_reset(LastCommand *last, const char *command);
