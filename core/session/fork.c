#include "core/session/fork.h"

#include <unistd.h>

#include "core/agent/kept-model.h"
#include "core/agent/models.h"
#include "core/session/kept-folders.h"
#include "core/session/rewind.h"
#include "core/session/sessions.h"

/* All that a session keeps outside the journal. */
static gboolean copy_files(Agent *agent, const char *id, const ForkSpec *spec, GError **error)
{
    g_autofree char *layer = sessions_layer(agent->project, id);
    const char *model = spec ? spec->model : NULL;

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean ok = workspace_copy(agent->ws, layer, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return ok &&
           kept_model_save(agent->project, id, agent->settings,
                           model ? model : models_chosen(agent->models), error) &&
           kept_folders_save(agent, agent->id, id, NULL, error) &&
           (!spec || !spec->task || kept_folders_hide(agent, id, error));
}

static gboolean undo_files(Agent *agent, const char *id, gint64 step, GError **error)
{
    g_autofree char *layer = sessions_layer(agent->project, id);

    if (step >= workspace_last_step(agent->ws))
        return TRUE;
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Sandbox *sandbox = sandbox_new(agent->project, agent->settings, layer, error);
    Workspace *ws =
        sandbox ? workspace_open(agent->project, layer, agent->settings, sandbox, error) : NULL;
    gboolean ok = ws && workspace_undo_to(ws, step, error);

    g_clear_pointer(&ws, workspace_free);
    g_clear_pointer(&sandbox, sandbox_free);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return ok;
}

/* A failure breaks the log, where it is found after the last of these. */
static void append_take(EventLog *log, cJSON *event)
{
    if (event)
        event_log_append(log, event, NULL);
    cJSON_Delete(event);
}

static void begin_afresh(const Agent *agent, EventLog *log, const char *id)
{
    const State *state = agent->state;
    g_autofree char *commit = project_commit(agent->project);
    cJSON *event = json_typed("session");

    json_set_string(event, "session", id);
    json_set_string(event, "project", agent->project->root);
    json_set_string(event, "branch", state->branch);
    json_set_string(event, "commit", commit);
    json_set_copy(event, "place", state->place);
    json_set_number(event, "step", (double)state->step);
    append_take(log, event);
    if (!state->mode)
        return;
    event = json_typed("mode");
    json_set_string(event, "mode", state->mode);
    append_take(log, event);
}

static gboolean take_conversation(Agent *agent, EventLog *log, const char *id, const ForkSpec *spec,
                                  GError **error)
{
    g_autofree char *message = NULL;

    if (!journal_copy_for_child(agent->db, agent->id, id, error) ||
        !event_log_load(log, NULL, NULL, error))
        return FALSE;
    if (!spec->goes_back)
        return TRUE;
    cJSON *undo = rewind_event(agent, spec->step, TRUE, TRUE, &message, error);
    if (!undo)
        return FALSE;
    append_take(log, undo);
    if (!event_log_load(log, NULL, NULL, error))
        return FALSE;
    cJSON *plan = json_typed("plan");
    json_set_copy(plan, "tasks", event_log_state(log)->graph);
    append_take(log, plan);
    return TRUE;
}

static void describe(cJSON *event, const ForkSpec *spec)
{
    json_set_string(event, "name", spec->name);
    json_set_string(event, "task", spec->task);
    json_set_string(event, "model", spec->model);
}

static void append_orders(const Agent *agent, EventLog *log, const ForkSpec *spec)
{
    cJSON *event = json_typed("forked");

    json_set_string(event, "parent", agent->id);
    json_set_string(event, "title", spec->title);
    json_set_number(event, "step", (double)(spec->goes_back ? spec->step : agent->state->step));
    describe(event, spec);
    append_take(log, event);
    if (spec->contract || !spec->with_conversation)
        append_take(
            log, cJSON_Duplicate(spec->contract ? spec->contract : agent->state->contract, TRUE));
    if (!spec->message)
        return;
    g_autofree char *masked = policy_mask(agent->policy, spec->message);
    event = json_typed("received");
    json_set_string(event, "text", masked);
    json_set_bool(event, "steering", FALSE);
    append_take(log, event);
}

static gboolean write_journals(Agent *agent, const char *id, const ForkSpec *spec, GError **error)
{
    EventLog *log = event_log_new(agent->db, id, FALSE);

    event_log_set_payer(log, agent->id);
    if (!spec->with_conversation)
        begin_afresh(agent, log, id);
    gboolean ok = !spec->with_conversation || take_conversation(agent, log, id, spec, error);
    if (ok)
        append_orders(agent, log, spec);
    if (ok && event_log_error(log))
        ok = error_set(error, BELAY_ERROR_STORAGE, "%s", event_log_error(log)->message);
    /* A parent must never name a child that cannot be found, whenever a kill comes. */
    ok = ok && journal_list_below(agent->db, id, agent->id, error);
    if (ok) {
        cJSON *event = json_typed("child");

        json_set_string(event, "child", id);
        json_set_string(event, "action", "fork");
        json_set_number(event, "saw", (double)event_log_state(log)->seq);
        describe(event, spec);
        agent_log_take(agent, event);
    }
    event_log_free(log);
    return ok && (!event_log_error(agent->log) || agent_may_go_on(agent, error));
}

/* `spec` is NULL for a copy. */
static char *fork_session(Agent *agent, const ForkSpec *spec, GError **error)
{
    g_autofree char *id = sessions_new_id(agent->project);
    int lock = sessions_lock(agent->project, id, error);

    if (lock < 0)
        return NULL;
    gboolean ok = copy_files(agent, id, spec, error);
    if (ok && spec)
        ok = (!spec->goes_back || undo_files(agent, id, spec->step, error)) &&
             event_log_keep(agent->log, error) && write_journals(agent, id, spec, error) &&
             journal_list_below(agent->db, id, agent->id, error);
    else if (ok)
        ok = journal_copy(agent->db, agent->id, id, error);
    ok = ok && sessions_clear_marks(agent->db, id, error);
    if (!ok)
        sessions_remove(agent->db, agent->project, id, NULL);
    close(lock);
    return ok ? g_steal_pointer(&id) : NULL;
}

char *fork_copy(Agent *agent, GError **error)
{
    return fork_session(agent, NULL, error);
}

char *fork_child(Agent *agent, const ForkSpec *spec, GError **error)
{
    return fork_session(agent, spec, error);
}
