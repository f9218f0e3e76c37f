/* Making a session from this one's state, with a layer of its own. Both need the view, and stop the
 * session's background jobs. The new session is not open: children.h runs it. */
#pragma once
#include "core/agent/actor.h"

/* A copy that the person goes on in, and that becomes the latest session. Returns its id. */
char *fork_copy(Agent *agent, GError **error);

typedef struct {
    const char *name;  /* For the person: "try 2", "task a". */
    const char *task;  /* The id of the plan's task that it works on; or NULL. */
    const char *title; /* That task's, which lists show as its goal. */
    const char *model; /* NULL for the one that this session would use. */
    /* With it the child has the conversation, the plan and the evidence. Without it the child has
     * only the view, the mode and the contract. */
    gboolean with_conversation;
    /* With the conversation: both it and the files are as they were just after `step`. */
    gboolean goes_back;
    gint64 step;
    const cJSON *contract; /* A "card" event in place of this session's; or NULL. */
    const char *message;   /* The child's next message from the user; or NULL. */
} ForkSpec;

/* A child's layer starts with all that is pending here, and its steps go on from this session's.
 * Its journal gets a "forked" event, and this one's a "child" event, after which State.family lists
 * it. A kill in between leaves at most an idle session. Returns its id. */
char *fork_child(Agent *agent, const ForkSpec *spec, GError **error);
