/* An open session: the inside of the agent, shared by its parts and by the tools that act on the
 * plan and the memory.
 *
 * Whoever runs holds `lock`, and lets go of it only to wait: for a model, for a person, or for
 * workers. So workers think side by side, and nothing else here needs a lock of its own. */
#pragma once
#include "core/agent/actor.h"
#include "core/agent/agent.h"
#include "core/base/error.h"
#include "core/base/mailbox.h"
#include "core/journal/state.h"
#include "core/syntax/syntax.h"

/* The agent's end of the two queues. */
typedef struct {
    Mailbox *requests; /* cJSON */
    Mailbox *events;   /* Event */
    Cancel *cancel;
    int quitting; /* Atomic. */
} Link;

typedef struct Inbox Inbox;

struct Session {
    const AgentOptions *options;
    const Project *project;
    Settings *settings;
    Link *link;
    Cancel *cancel;
    GMutex lock;
    GCond stirred; /* A gate was answered or given up, or the turn was interrupted. */

    char *id, *folder;
    int lock_fd, partial_fd;
    Db *db;
    GError *broken; /* The journal could not be written, so nothing more may happen. */
    Sandbox *sandbox;
    Workspace *ws;
    Policy *policy;
    ToolEnv env;
    Inbox *inbox;

    State *state;
    Actor *lead;
    char *chosen_model; /* By the person, half way; or NULL. */
    Actor *asking;      /* Whose gate waits; or NULL. */
    gboolean used;      /* It is listed, and no longer removed on closing. */

    /* Found before the first request. */
    GPtrArray *tools, *source_states;
    GString *instructions;
    MapWarmer *warmer; /* Reads the project while the person types. */
    char *map;
    gsize map_limit;

    cJSON *facts;     /* As last compared with their sources. */
    cJSON *queue;     /* "user" events that wait for the next step. */
    char *revision;   /* As last found; NULL once the view may have moved. */
    char *pending_id; /* Of the change that was pending then. */
    gboolean notes_due;

    gboolean in_turn, wants_turn, wants_compaction;
    char *turn_revision; /* Before the oldest unfinished turn; NULL: check whatever happens. */
    gint64 turn_started_us;
};

Session *session_open(const AgentOptions *options, Link *link, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)
/* Folds the state and the lead's conversation from the journal again, after a rewind. */
gboolean session_reload(Session *session, GError **error);
/* Sends "ready". */
void session_announce(Session *session);
void session_set_mode(Session *session, Mode mode);

/* Events (log.c) */

/* Journals an event, folds it, and sends it out. `whole`: see journal_append(). If the journal
 * cannot be written, the session is cancelled for good: call session_may_go_on() before an effect.
 */
void actor_log_take(Actor *actor, cJSON *event, const char *whole);
void session_log_take(Session *session, cJSON *event);
gboolean session_may_go_on(const Session *session, GError **error);
/* The ref that the next journalled event will have. */
char *session_next_ref(const Session *session);

void link_send_take(Link *link, cJSON *json, Change *change); /* Takes both. */
void actor_send_take(Actor *actor, cJSON *event);             /* A live event. */
void actor_status(Actor *actor, const char *status, const char *detail);
void session_send_status(Session *session); /* As it was before a request changed it. */
/* To the model, and to the person. */
void actor_note(Actor *actor, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
void session_notice(Session *session, const char *level, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void session_log_plan_take(Session *session, cJSON *graph);

/* Merges the user's edits into the view, and passes on what the workspace has to say. */
gboolean session_refresh(Session *session, GError **error);
void session_pass_notices(Session *session);
