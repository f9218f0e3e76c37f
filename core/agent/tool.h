/* What the model may call. A tool runs on the thread of the actor that called it, with the
 * session's lock and the view. So it waits only through the call_ functions, which let go of them.
 */
#pragma once
#include "core/journal/recall.h"
#include "core/journal/state.h"
#include "core/policy/policy.h"

typedef struct Tool Tool;
typedef struct Actor Actor;

/* What tools may use; it lasts as long as the session is open. */
typedef struct {
    const Project *project;
    const Settings *settings;
    Workspace *workspace;
    Policy *policy;
    Cancel *cancel;
    const cJSON *mcp_servers; /* An editor's, in the form of "mcpServers"; or NULL. */
    gboolean can_ask;         /* A person is there to answer a question. */
} ToolEnv;

typedef struct {
    const Tool *tool;
    const ToolEnv *env;
    Actor *actor;
    const char *id;
    /* An object with the schema's required keys, and its top-level types and enums. */
    const cJSON *args;
    const char *written; /* The same as the model wrote them, with every digit of a number. */
    gsize room;          /* Bytes of `text` that the model will see uncut. */
    gboolean can_see;    /* The model may take images. */
    gint64 epoch;        /* Changes whenever earlier results may have left the model's context. */
    GString *text;       /* Out: for the model. What is past `room` is left to `recall`. */
    cJSON *result;       /* Out: more fields of the "result" event: summary, exit_code, images. */
    gboolean failed;     /* Out: it ran and went badly, like a command that exits 1. */
} Call;

/* A weak model or a small window is told of the first ranks only, though it may call any tool. */
typedef enum {
    TOOL_ESSENTIAL,
    TOOL_FOR_PLANS,
    TOOL_EXTRA,
} ToolRank;

struct Tool {
    const char *name, *description, *schema;
    /* In place of `description`, where nothing confines commands; or NULL. */
    const char *unconfined_description;
    /* More arguments that it takes, which no request names: {"NAME": "TYPE"}; or NULL. */
    const char *unadvertised;
    ToolEffect effect;
    ToolRank rank;
    const char *subject; /* The argument that the trace shows. */
    gboolean lead_only;  /* Not offered to workers. */
    gboolean lasting;    /* Its result is instructions, which a compaction keeps. */
    /* Whether to offer it; NULL means always. Asked once, before the first request. */
    gboolean (*usable)(const ToolEnv *env);
    /* Calls call_permit() or call_ask() before any effect. An error becomes the call's result. */
    gboolean (*run)(Call *call, GError **error);
    gpointer data;
};

/* Tools and instructions that exist only once something is set up: MCP servers, skills. */
typedef struct {
    /* Before the first request. Adds Tool pointers that stay valid until close(), text for the
     * system prompt, and warnings for the user. Returns its own state, or NULL for none. */
    gpointer (*open)(const ToolEnv *env, GPtrArray *tools, GString *prompt, GPtrArray *warnings);
    void (*close)(gpointer state);
    /* For tools that can change; else NULL. The first is asked before each request of the lead's,
     * without the lock or the view, and may wait. After a TRUE, the second adds all of them again.
     */
    gboolean (*has_changed)(gpointer state);
    void (*offer)(gpointer state, GPtrArray *tools, GPtrArray *warnings);
} ToolSource;

/* Both arrays end with NULL. */
typedef struct {
    const Tool *const *tools;
    const ToolSource *const *sources;
    /* Rewrites a call in another harness's form, and returns the name of the tool that is meant. */
    const char *(*translate)(const char *name, cJSON *args, GString *remarks);
} Toolbox;

/* Puts the gate to a person. FALSE with BELAY_ERROR_REFUSED, BELAY_ERROR_CANCELLED or
 * BELAY_ERROR_WAITING: pass the error on. After the last, the call is run again from its start
 * once there is an answer, and gates already answered do not ask again. */
gboolean call_ask(Call *call, const Gate *gate, GError **error);
/* After call_ask(): whether the person gave the gate's `registries`, and not what it asked for. */
gboolean call_got_only_registries(const Call *call);
/* Whether call_ask() is sure to end with BELAY_ERROR_WAITING at a gate that is new. */
gboolean call_stops_at_gates(const Call *call);
/* policy_judge_tool() for this call, then call_ask() if there is something to ask. */
gboolean call_permit(Call *call, const char *object, GError **error);
/* The before_tool hooks for a call of `tool` with `args`, which this call stands for. */
gboolean call_pass_hooks(Call *call, const char *tool, const cJSON *args, GError **error);
/* Asks the person a question, and returns their "answer" event. Fails as call_ask() does. With
 * `literal`, a typed number is the answer itself, and picks no choice. `server` names the MCP
 * server that asks, and is NULL for the model. */
const cJSON *call_question(Call *call, const char *server, const char *text, char *const *choices,
                           gboolean literal, GError **error);

typedef enum {
    RUN_QUIETLY = 0,
    RUN_SHOWN = 1 << 0,       /* Its output shows live, and its exit code is the call's. */
    RUN_THROWN_AWAY = 1 << 1, /* On a layer that is thrown away. */
} RunFlags;

/* workspace_run() and jobs_start(), while the session goes on listening. */
CommandResult *call_run(Call *call, const Command *command, RunFlags flags, GError **error);
int call_start_job(Call *call, const Command *command, GError **error);
/* Runs `work` while other workers and the user's review go on. It must not touch the workspace,
 * the policy or any call_ function. For waiting on the network. */
void call_wait(Call *call, void (*work)(gpointer data), gpointer data);

/* Small notes that tools keep for the session, across restarts: which content of a file the model
 * has read, say. The value is borrowed until the next call_note(); NULL when there is none. */
const char *call_noted(const Call *call, const char *key);
void call_note(Call *call, const char *key, const char *value);
/* Whether a message or a result that the model can still see holds all of `text`, as whole lines.
 */
gboolean call_was_shown(const Call *call, const char *text);
/* What the user wrote in this session, without attached files. */
char *call_user_words(const Call *call);

/* For the tools that act on the plan and the memory. */

gboolean call_is_the_leads(const Call *call);
const State *call_state(const Call *call);
/* The view's revision, borrowed until the next call_ function. */
const char *call_revision(Call *call, GError **error);
void call_set_plan_take(Call *call, cJSON *graph);
/* Journals a "fact" event, and keeps the fact for the project. */
gboolean call_remember(Call *call, const cJSON *fact, GError **error);
/* See recall_read(), recall_find_output() and recall_search_ref(). */
char *call_recall_ref(const Call *call, const char *ref, GError **error);
gint64 call_find_output(const Call *call, RecallTest test, gconstpointer data);
char *call_recall_in_ref(const Call *call, const char *ref, const char *query, GError **error);
/* recall_search(), with what meaning_find() adds. `note` gets its note, to g_free(). */
cJSON *call_recall(Call *call, const char *query, char **note, GError **error);
