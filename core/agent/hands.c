/* The requests by which a person works in the view themselves. */
#include "core/agent/requests.h"

#include <poll.h>

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/inbox.h"
#include "core/base/text.h"

#define USER_COMMAND_MS (G_TIME_SPAN_DAY / 1000)

/* The user's command is a step of its own, so that undo covers it. */
gboolean serve_run(Session *session, const cJSON *request, Event *done G_GNUC_UNUSED,
                   GError **error)
{
    Actor *lead = session->lead;
    const char *text = json_string(request, "command", "");
    gint64 step = session->state->step + 1;
    g_autofree char *id = g_strdup_printf("user%" G_GINT64_FORMAT, step);
    Command command = {
        .text = text, .timeout_ms = USER_COMMAND_MS, .on_output = stream_output, .data = lead
    };
    cJSON *call = calls_event("call", step, id, "run_command");
    g_autoptr(GError) failure = NULL;

    json_set_string(call, "subject", text);
    json_set_string(call, "by", "user");
    session_log_take(session, call);
    actor_status(lead, "running", "run_command");
    stream_begin(lead, id);
    g_autoptr(CommandResult) ran =
        session_refresh(session, &failure) && session_may_go_on(session, &failure)
            ? workspace_run(session->ws, &command, session->cancel, &failure)
            : NULL;
    g_autofree char *output = ran ? command_result_text(ran) : g_strdup(failure->message);
    g_autofree char *shown = text_clip(output, context_room(lead), "recall finds them.");
    cJSON *result = calls_event("result", step, id, "run_command");
    g_autoptr(Effect) effect = calls_record(session, step, result, error);

    json_set_bool(result, "ok", ran && command_result_passed(ran));
    if (ran)
        calls_describe_command(result, ran);
    calls_log_result_take(lead, result, output);
    actor_note(lead, "shell", "The user ran this in the view: %s\n%s", text, shown);
    actor_status(lead, "idle", NULL);
    inbox_watch(session);
    return effect && session_may_go_on(session, error);
}

/* Other requests that come first are put back, to be served afterwards. */
static gboolean wait_for_terminal(Session *session, GError **error)
{
    Mailbox *requests = session->link->requests;
    struct pollfd sources[] = { { .fd = mailbox_fd(requests), .events = POLLIN },
                                { .fd = cancel_fd(session->cancel), .events = POLLIN } };
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    gboolean ready = FALSE;

    while (!ready && session_may_go_on(session, error)) {
        cJSON *request = mailbox_pop(requests);

        if (!request)
            poll(sources, G_N_ELEMENTS(sources), -1);
        else if ((ready = json_is(request, "type", "shell_ready")))
            cJSON_Delete(request);
        else
            g_ptr_array_add(others, request);
    }
    for (guint i = 0; i < others->len; i++)
        mailbox_push(requests, others->pdata[i]);
    return ready;
}

gboolean serve_shell(Session *session, const cJSON *request G_GNUC_UNUSED, Event *done,
                     GError **error)
{
    actor_status(session->lead, "waiting", "shell");
    gboolean ok = wait_for_terminal(session, error) && session_refresh(session, error) &&
                  workspace_shell(session->ws, 0, g_getenv("TERM"), session->cancel, error);
    g_autoptr(Effect) effect =
        ok ? calls_record(session, MAX(session->state->step, 1), done->json, error) : NULL;

    session_send_status(session);
    if (effect && effect->changed->len) {
        g_autofree char *all = text_join(effect->changed, ", ");
        g_autofree char *list = text_headline(all, 400);
        actor_note(session->lead, "shell", "The user changed these in the view: %s", list);
        json_set_printf(done->json, "text", "Changed in the view: %s", list);
    }
    return effect != NULL;
}

gboolean serve_job(Session *session, const cJSON *request, Event *done, GError **error)
{
    Jobs *jobs = workspace_jobs(session->ws);
    int id = (int)json_int(request, "job", 0);

    if (!json_true(request, "stop")) {
        g_autofree char *output = jobs_output(jobs, id, error);
        json_set_string(done->json, "text", output);
        return output != NULL;
    }
    if (!jobs_stop(jobs, id, error))
        return FALSE;
    actor_note(session->lead, "workspace", "The user stopped job %d.", id);
    json_set_printf(done->json, "text", "Job %d is stopped.", id);
    inbox_send_jobs(session);
    return TRUE;
}
