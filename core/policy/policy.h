/* Decides what must be asked. The sandbox enforces; this only finds the good question.
 * One thread at a time, except that any thread may at any time call policy_mode(),
 * policy_set_mode() and the three functions for secrets. policy_run_hooks() uses only those and the
 * workspace. */
#pragma once
#include "core/policy/gate.h"
#include "core/policy/hooks.h"
#include "core/policy/mode.h"
#include "core/workspace/workspace.h"

/* [gates] mode (normal, strict, plan), secret_files; [rules]; [hook NAME]. */
extern const SettingSpec policy_settings[];

typedef enum {
    TOOL_READS,   /* Leaves the view as it was. */
    TOOL_EDITS,   /* Changes files in the view. */
    TOOL_RUNS,    /* Runs a command. */
    TOOL_FETCHES, /* Reads from a web host. */
    TOOL_OUTSIDE, /* Acts outside the sandbox, as an MCP server does. */
} ToolEffect;

typedef struct Policy Policy;

/* The arguments must outlive it. */
Policy *policy_new(const Project *project, const Settings *settings, Workspace *ws, GError **error);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

Mode policy_mode(const Policy *policy);
void policy_set_mode(Policy *policy, Mode mode);
/* A mask of 1 << GateKind that asks whatever the rules say. */
void policy_require(Policy *policy, guint kinds);

/* Both return FALSE, with BELAY_ERROR_REFUSED, for what a rule or the mode denies. Otherwise
 * `gate` is what to ask, or NULL. `access` is raised to what the command runs with once allowed.
 * `object` is a tool's resolved path, a web host, or NULL. */
gboolean policy_judge_command(Policy *policy, const char *command, Access *access, Gate **gate,
                              GError **error);
gboolean policy_judge_tool(Policy *policy, const char *tool, ToolEffect effect, const char *object,
                           Gate **gate, GError **error);
/* The first of those, for a command that asks to reach `hosts` (of NetHost; or NULL). */
gboolean policy_judge_command_with_hosts(Policy *policy, const char *command, const GArray *hosts,
                                         Access *access, Gate **gate, GError **error);
/* The gate for deletions that the command's text did not announce; or NULL. */
Gate *policy_judge_effect(Policy *policy, const char *command, const Effect *effect);

/* Applies an "always" answer, given the gate's rule. With `save`, a rule that outlasts the
 * session is also stored; without, as when a journal is replayed, nothing is written. */
gboolean policy_allow(Policy *policy, const char *rule, gboolean save, GError **error);
/* The mode and the rules in force beyond belay's own, as Markdown. */
char *policy_describe(const Policy *policy);

/* Adds a value for policy_mask(), beside those that it finds in the project's secrets files. */
void policy_add_secret(Policy *policy, const char *value);
char *policy_mask(Policy *policy, const char *text);
/* FALSE, with BELAY_ERROR_ARGUMENT, if text that the model writes into a file has a mask in it:
 * that would put the mask where the secret was. */
gboolean policy_check_unmasked(const Policy *policy, const char *text, GError **error);

/* Runs the hooks of that point with `payload` ({"tool", "arguments", "result", "changed"}) on
 * stdin. FALSE, with BELAY_ERROR_REFUSED and the hook's words, when one blocks. */
gboolean policy_run_hooks(Policy *policy, HookPoint point, const cJSON *payload, Cancel *cancel,
                          GError **error);
