#include "core/session/handoff.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/agent/contract.h"
#include "core/session/kept-place.h"
#include "core/session/messages.h"
#include "core/session/pages.h"
#include "core/session/sessions.h"
#include "core/session/task-walk.h"

State *handoff_load_parent(Agent *agent, const char *wanted, GError **error)
{
    g_autofree char *id = journal_find(agent->db, wanted, error);
    int lock = id ? sessions_lock(agent->project, id, error) : -1;

    if (lock < 0)
        return NULL;
    close(lock);
    /* A layer that this belay cannot read, such as a newer one's, must stay with its session. */
    g_autoptr(Change) change = sessions_peek(agent->project, agent->settings, id, error);
    return change ? state_load(agent->db, id, NULL, NULL, error) : NULL;
}

gboolean handoff_take_layer(Agent *agent, GError **error)
{
    const char *parent = agent->state->parent;
    g_autofree char *own = sessions_layer(agent->project, agent->id);

    if (!parent || g_file_test(own, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autofree char *theirs = sessions_layer(agent->project, parent);
    /* From here on the session holds work, and must not be removed as an empty one. */
    if (!event_log_keep(agent->log, error))
        return FALSE;

    int lock = sessions_lock(agent->project, parent, error);
    if (lock < 0)
        return FALSE;
    kept_place_vacate(agent, parent);
    gboolean ok = rename(theirs, own) == 0 || errno == ENOENT ||
                  error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot take over %s", theirs);
    close(lock);
    return ok;
}

gboolean handoff_inherit(Agent *agent, const State *parent, GError **error)
{
    g_autofree char *handoff = pages_handoff(agent, parent, error);
    const cJSON *message;

    if (!handoff)
        return FALSE;
    if (parent->limits)
        agent_log_take(agent, cJSON_Duplicate(parent->limits, TRUE));
    if (parent->mode) {
        cJSON *mode = json_typed("mode");
        json_set_string(mode, "mode", parent->mode);
        agent_log_take(agent, mode);
    }
    task_walk_choose(agent, parent->by_task);
    contract_inherit(agent, parent);
    if (cJSON_GetArraySize(parent->graph))
        agent_log_plan_take(agent, cJSON_Duplicate(parent->graph, TRUE));
    actor_note(agent->lead, "handoff",
               "You take over from an earlier session, whose changes are already in the view. "
               "Check what its handoff marks as stale or without evidence before you rely on "
               "it.\n\n%s",
               handoff);
    cJSON_ArrayForEach (message, parent->inbox)
        if (!messages_receive(agent, json_string(message, "text", ""), TRUE,
                              json_true(message, "review"), error))
            return FALSE;
    return TRUE;
}
