/* One model with its own conversation: the session's lead, or a worker. */
#pragma once
#include "core/agent/agent.h"
#include "core/agent/conversation.h"
#include "core/agent/loop-detector.h"
#include "core/model/model.h"

typedef enum {
    ACTOR_LEAD,
    ACTOR_WRITER,
    ACTOR_RESEARCHER, /* Changes nothing, and runs on a thread of its own. */
} ActorRole;

/* What the server's own count has taught about the size of a request. */
typedef struct {
    double tokens_per_byte;
    gsize counted_bytes; /* The rate is known to hold for this much. */
    gint64 window_cap;   /* From an overflow that named no window; or 0. */
    double cached_share;
} TokenCount;

struct Actor {
    Agent *agent;
    ActorRole role;
    char *name, *task; /* A worker's. */
    Conversation *conversation;
    LoopDetector *loops;

    Model *model;
    char *model_key; /* What was asked for when `model` was opened. */
    char *model_why;
    gboolean model_ready;
    /* A model learns about itself while it is asked, outside the session's lock. These copies are
     * made under it, for those who read meanwhile. */
    struct {
        char *name;
        gint64 window, max_request_bytes;
    } known;
    gint64 logged_window;

    GPtrArray *tools;      /* Tool */
    GArray *specs;         /* ToolSpec */
    char *system;          /* NULL: build it before the next request. */
    char *map;             /* The project map that goes with `system`; or NULL. */
    ToolRank listed_tools; /* The last rank that goes with `system`. */
    gsize pinned_bytes;
    TokenCount count;
    gint64 sent_seq;           /* The conversation up to this event has been lent to a request. */
    gboolean wants_compaction; /* The person has asked for one before the next request. */

    char *noted;              /* What call_noted() last lent. */
    guint broken_replies;     /* In a row. */
    gint64 corrected_request; /* The seq of the user's message that `corrections` are for. */
    guint corrections;        /* A bit for each kind that has been made. */
    gboolean expects_call;    /* In the next reply. */
    const char *const *expected_tools; /* Static; NULL: any. */
    guint drafts;                      /* That the model has been asked for. */
    /* A worker's share of the budget. */
    gint64 steps_left;
    double cost_left;
};

Actor *actor_new(Agent *agent, ActorRole role);
void actor_free(Actor *actor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Actor, actor_free)

/* Journals an event, folds it into the conversation, and sends it out. `whole`: see
 * journal_append(). If the journal cannot be written, the session is cancelled for good. */
void actor_log_take(Actor *actor, cJSON *event, const char *whole);
void actor_send_take(Actor *actor, cJSON *event); /* A live event. Any thread. */
void actor_status(Actor *actor, const char *status, const char *detail);
/* Tells the model something. */
void actor_note(Actor *actor, const char *kind, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The same for a note that conversation_unheard_note() can find by `about`. */
void actor_note_about(Actor *actor, const char *kind, const char *about, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* A note that goes with the next request, and does not call for one. */
void actor_aside(Actor *actor, const char *kind, const char *text);
/* Puts the project map at the start of a request's messages. Returns the message that holds it,
 * which must outlive the request; NULL with no map. */
Message *actor_add_map(const Actor *actor, GPtrArray *messages);
/* The pinned part of its requests is built again before the next one. */
void actor_outdate_prompt(Actor *actor);

/* Events of the session as a whole, which count as the lead's. */

void agent_log_take(Agent *agent, cJSON *event);
void agent_log_plan_take(Agent *agent, cJSON *graph);
void agent_set_mode(Agent *agent, Mode mode);
/* Tells the person something. */
void agent_notice(Agent *agent, const char *level, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Folds the state and the lead's conversation from the journal, on opening and after a rewind. */
gboolean agent_reload(Agent *agent, GError **error);
