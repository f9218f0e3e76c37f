/* What a session is opened with. */
#pragma once
#include "core/agent/gates.h"
#include "core/session/hello.h"

typedef struct SessionOptions SessionOptions;

typedef enum {
    /* It serves its first client alone, and ends with it. Others wait for the session meanwhile. */
    SERVER_PRIVATE,
    SERVER_OWNED, /* Others may attach, but it ends with its first client. */
    /* It ends when it has no work, no job, no waiting gate and no client. */
    SERVER_STANDALONE,
} ServerKind;

/* server_run_take(). It is handed in, since a session is itself a client of its children. */
typedef void RunServer(const SessionOptions *options, ServerKind kind, int socket,
                       const Hello *hello, Cancel *stop);

/* Hands on the report of a turn that no client waits for. `page` is the answer to a "show" of
 * it. It runs without the session's lock. */
typedef gboolean (*DeliverReport)(gpointer data, const cJSON *page, const Change *change,
                                  GError **error);

/* For a client that works with one session, and so could not take up the best of several. */
#define TRIES_NOT_HERE (-1)

/* All that it points to is borrowed, and must outlive the session. */
struct SessionOptions {
    const Project *project;
    const Settings *settings;
    const Toolbox *toolbox;
    RunServer *run_server;
    const char *session;  /* An id or the start of one, "latest", or NULL for a new session. */
    const char *handoff;  /* Begin a new session from this one's handoff, and take its layer. */
    const char *card;     /* The path of a task card. */
    char *const *checks;  /* Commands from --check. */
    char *const *folders; /* From --add-dir, to be kept. `settings` has them too. */
    /* Set while the first client is the session's parent: the session whose budget it shares. See
     * children.h. */
    const char *payer;
    gboolean in_one_process; /* Its children are threads, since `project` is made by hand. */
    OnGate on_gate;
    /* The session is a conversation, as on a screen or in an editor, and not one task. The model
     * may then ask questions, and only a turn that changed something is checked. */
    gboolean converses;
    int tries; /* For the first turn, in place of the card's; 0 for none, or TRIES_NOT_HERE. */
    gboolean accept;          /* Apply the change when it ends verified or finished. */
    const cJSON *mcp_servers; /* See ToolEnv. */
    const cJSON *lent_map;    /* See prompt_lend_map(); or NULL. */
    const cJSON *script;      /* See model_open_script(). */
    DeliverReport deliver;    /* For the first turn; or NULL. */
    gpointer deliver_data;
};
