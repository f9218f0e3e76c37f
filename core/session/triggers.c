#include "core/session/triggers.h"

#include <glib-unix.h>

#include "core/agent/context.h"
#include "core/agent/view.h"
#include "core/session/sessions.h"

enum {
    SETTLE_MS = 200, /* A save or a build is many changes in a row, which are looked at together. */
    PAUSE_MS = 2000,
};

/* A source that fires once, and then hands its chore to the scheduler. */
typedef struct {
    Triggers *triggers;
    Handler *chore;
    GSource *source; /* NULL while it does not listen. */
} Trigger;

struct Triggers {
    Session *session;
    GMainContext *context;
    Scheduler *scheduler;
    int tree_fd, jobs_fd; /* -1 until they are found. */
    gboolean has_jobs, had_jobs;
    Trigger tree, jobs, pause;
};

/* Publishing merges them as far as the change needs. Jobs restart on them only at the next step. */
static gboolean merge_edits(Request *request, GError **error G_GNUC_UNUSED)
{
    request->moved_view = TRUE;
    return TRUE;
}

static gboolean announce_jobs(Request *request, GError **error G_GNUC_UNUSED)
{
    cJSON *event = json_typed("jobs");

    json_set_take(event, "jobs", jobs_describe(workspace_jobs(request->agent->ws)));
    agent_send_take(request->agent, event);
    agent_view_pass_refusals(request->agent);
    return TRUE;
}

static gboolean resume_jobs(Request *request, GError **error G_GNUC_UNUSED)
{
    workspace_resume_jobs(request->agent->ws);
    return TRUE;
}

/* During a command a screen gets what was pending after the last step. */
static gboolean greet_screen(Request *request, GError **error G_GNUC_UNUSED)
{
    Agent *agent = request->agent;
    Change *change =
        request->has_view ? NULL : sessions_peek(agent->project, agent->settings, agent->id, NULL);

    if (change)
        agent_view_announce_take(agent, change);
    context_send_meter(agent->lead);
    request->then = merge_edits;
    return TRUE;
}

Triggers *triggers_new(Session *session, GMainContext *context)
{
    Triggers *triggers = g_new(Triggers, 1);

    *triggers = (Triggers){ .session = session,
                            .context = context,
                            .tree_fd = -1,
                            .jobs_fd = -1,
                            .tree = { triggers, merge_edits, NULL },
                            .jobs = { triggers, announce_jobs, NULL },
                            .pause = { triggers, resume_jobs, NULL } };
    return triggers;
}

static void disarm(Trigger *trigger)
{
    if (trigger->source)
        g_source_destroy(trigger->source);
    g_clear_pointer(&trigger->source, g_source_unref);
}

void triggers_free(Triggers *triggers)
{
    disarm(&triggers->tree);
    disarm(&triggers->jobs);
    disarm(&triggers->pause);
    g_free(triggers);
}

static void arm_take(Trigger *trigger, GSource *source, GSourceFunc callback)
{
    disarm(trigger);
    trigger->source = source;
    g_source_set_callback(source, callback, trigger, NULL);
    g_source_attach(source, trigger->triggers->context);
}

static gboolean fire(gpointer data)
{
    Trigger *trigger = data;
    Locks *locks = session_agent(trigger->triggers->session)->locks;

    locks_enter(locks);
    disarm(trigger);
    scheduler_add_chore(trigger->triggers->scheduler, trigger->chore, NEEDS_VIEW);
    locks_leave(locks);
    return G_SOURCE_REMOVE;
}

static gboolean on_jobs(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                        gpointer trigger)
{
    return fire(trigger);
}

static gboolean on_edit(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                        gpointer trigger)
{
    arm_take(trigger, g_timeout_source_new(SETTLE_MS), fire);
    return G_SOURCE_REMOVE;
}

static gboolean has_screen(const Triggers *triggers)
{
    const Audience *audience = &session_agent(triggers->session)->audience;

    return audience->has_screen(audience->data);
}

void triggers_look(Triggers *triggers)
{
    Agent *agent = session_agent(triggers->session);

    /* An empty session has nothing that an edit could outdate, and must start fast in a large tree.
     */
    if (!event_log_is_worth_keeping(agent->log))
        return;
    if (has_screen(triggers))
        triggers->tree_fd = workspace_watch_fd(agent->ws);
    Jobs *jobs = workspace_jobs(agent->ws);
    g_autoptr(cJSON) list = jobs_list(jobs);
    const cJSON *job;

    if (has_screen(triggers) || session_options(triggers->session)->on_gate == ON_GATE_ASK ||
        list->child)
        triggers->jobs_fd = jobs_fd(jobs);
    triggers->had_jobs = list->child != NULL;
    triggers->has_jobs = FALSE;
    cJSON_ArrayForEach (job, list)
        triggers->has_jobs |= json_true(job, "running");
}

static void listen_to(Trigger *trigger, int fd, GUnixFDSourceFunc callback)
{
    if (fd >= 0 && !trigger->source &&
        !scheduler_has_chore(trigger->triggers->scheduler, trigger->chore))
        arm_take(trigger, g_unix_fd_source_new(fd, G_IO_IN), G_SOURCE_FUNC(callback));
}

void triggers_listen(Triggers *triggers, Scheduler *scheduler)
{
    triggers->scheduler = scheduler;
    listen_to(&triggers->tree, has_screen(triggers) ? triggers->tree_fd : -1, on_edit);
    listen_to(&triggers->jobs, triggers->jobs_fd, on_jobs);
}

void triggers_note_request(Triggers *triggers)
{
    if (triggers->had_jobs)
        arm_take(&triggers->pause, g_timeout_source_new(PAUSE_MS), fire);
}

void triggers_note_screen(Triggers *triggers)
{
    scheduler_add_chore(triggers->scheduler, greet_screen, NEEDS_VIEW_IF_FREE);
}

gboolean triggers_has_jobs(const Triggers *triggers)
{
    return triggers->has_jobs || triggers->pause.source;
}
