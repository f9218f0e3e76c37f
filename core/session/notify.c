#include "core/session/notify.h"

#include "core/base/child.h"

enum {
    TIMEOUT_MS = 60 * 1000,
    GRACE_MS = 2000, /* For what is still to be told when the session is stopped. */

    MAX_OUTPUT_BYTES = 1 << 20,
};

const SettingSpec notify_settings[] = {
    { "notify", "command", SETTING_TEXT, NULL },
    { 0 },
};

struct Notifier {
    Agent *agent;
    GQueue lines; /* The first is being told. */
    GThread *thread;
    Cancel *all_told, *give_up;

    void (*wake)(gpointer data);
    gpointer data;
};

Notifier *notifier_new(Agent *agent, void (*wake)(gpointer data), gpointer data)
{
    Notifier *notifier = g_new(Notifier, 1);

    *notifier = (Notifier){ .agent = agent, .wake = wake, .data = data };
    notifier->all_told = cancel_new();
    notifier->give_up = cancel_new();

    return notifier;
}

void notifier_free(Notifier *notifier)
{
    if (notifier->thread) {
        g_poll(&(GPollFD){ cancel_fd(notifier->all_told), G_IO_IN, 0 }, 1, GRACE_MS);
        cancel_raise(notifier->give_up);
        g_thread_join(notifier->thread);
    }
    cancel_free(notifier->all_told);
    cancel_free(notifier->give_up);
    g_free(notifier);
}

static const char *command_of(const Agent *agent)
{
    return settings_text(agent->settings, "notify", "command", NULL);
}

static gboolean run_command(const Notifier *notifier, const char *line, GError **error)
{
    const Agent *agent = notifier->agent;

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "BELAY_SESSION", agent->id, TRUE);
    g_autoptr(ChildResult) result =
        child_run(&(ChildSpec){ .argv = CHILD_ARGV("/bin/sh", "-c", command_of(agent)),
                                .folder = agent->project->root,
                                .environment = (const char *const *)environment,
                                .group = CHILD_NEW_SESSION },
                  &(ChildRun){ .input = line,
                               .input_length = strlen(line),
                               .timeout_ms = TIMEOUT_MS,
                               .cancel = notifier->give_up,

                               .max_output_bytes = MAX_OUTPUT_BYTES },
                  error);

    return result && child_check(result, error);
}

static gpointer tell_all(gpointer data)
{
    Notifier *notifier = data;
    Agent *agent = notifier->agent;

    locks_enter(agent->locks);
    for (const char *line; (line = g_queue_peek_head(&notifier->lines));) {
        g_autoptr(GError) error = NULL;

        locks_leave(agent->locks);
        gboolean ok =
            cancel_allows(notifier->give_up, &error) && run_command(notifier, line, &error);
        locks_enter(agent->locks);
        if (!ok && !error_is(error, BELAY_ERROR_CANCELLED))

            agent_notice(agent, "warning", "The [notify] command failed. %s", error->message);
        g_free(g_queue_pop_head(&notifier->lines));
    }
    cancel_raise(notifier->all_told);
    notifier->wake(notifier->data);

    locks_leave(agent->locks);
    return NULL;
}

void notifier_tell(Notifier *notifier, const cJSON *event)
{
    const Agent *agent = notifier->agent;

    if (!command_of(agent))
        return;
    g_autoptr(cJSON) whole = cJSON_Duplicate(event, TRUE);

    json_set_string(whole, "session", agent->id);
    json_set_string(whole, "project", agent->project->root);
    json_set_string(whole, "goal", state_goal(agent->state));
    g_autofree char *text = json_print(whole);
    g_queue_push_tail(&notifier->lines, g_strconcat(text, "\n", NULL));
    if (notifier->lines.length > 1)
        return;
    /* An earlier thread found the queue empty under this lock, so it needs the lock no more. */
    g_clear_pointer(&notifier->thread, g_thread_join);
    cancel_reset(notifier->all_told);
    notifier->thread = g_thread_new("notify", tell_all, notifier);
}

gboolean notifier_is_busy(const Notifier *notifier)
{
    return notifier->lines.length > 0;
}
