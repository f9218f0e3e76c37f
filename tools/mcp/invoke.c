#include "tools/mcp/invoke.h"

#include <poll.h>

#include "core/base/error.h"
#include "core/base/mailbox.h"
#include "tools/mcp/elicit.h"

typedef struct {
    McpClient *client;
    McpCall request;
    GThread *thread;
    Cancel *interrupt; /* The session's. */
    Mailbox *news;     /* To the call's thread: "sent", "ask" with "params", and last "end". */
    GAsyncQueue *answers;
    gint is_over; /* Atomic: no more answers will come. */
    gboolean is_timed;
    const cJSON *finished_form; /* Answered before the call was sent; or NULL. */
    cJSON *latest; /* What the last wait brought; NULL after a timeout or an interrupt. */
    cJSON *result;
    GError *error;
} McpInvocation;

/* On the protocol's threads */

static void on_sent(gpointer data)
{
    mailbox_push(((McpInvocation *)data)->news, json_typed("sent"));
}

static cJSON *ask(gpointer data, const cJSON *params)
{
    McpInvocation *invocation = data;

    if (g_atomic_int_get(&invocation->is_over))
        return NULL;
    cJSON *question = json_typed("ask");
    json_set_copy(question, "params", params);
    mailbox_push(invocation->news, question);
    g_autoptr(cJSON) answer = g_async_queue_pop(invocation->answers);
    return cJSON_IsNull(answer) ? NULL : g_steal_pointer(&answer);
}

static void stop_answering(gpointer data)
{
    McpInvocation *invocation = data;

    g_atomic_int_set(&invocation->is_over, TRUE);
    g_async_queue_push(invocation->answers, cJSON_CreateNull());
}

static gpointer run(gpointer data)
{
    McpInvocation *invocation = data;

    invocation->result =
        mcp_client_call(invocation->client, &invocation->request, &invocation->error);
    mailbox_push(invocation->news, json_typed("end"));
    return NULL;
}

/* On the call's thread */

static void wait_for_news(gpointer data)
{
    McpInvocation *invocation = data;
    struct pollfd fds[] = { { .fd = mailbox_fd(invocation->news), .events = POLLIN },
                            { .fd = cancel_fd(invocation->interrupt), .events = POLLIN } };
    int timeout_ms = invocation->is_timed ? (int)mcp_client_timeout_ms(invocation->client) : -1;

    while (poll(fds, G_N_ELEMENTS(fds), timeout_ms) < 0)
        continue;
    cJSON_Delete(invocation->latest);
    invocation->latest = mailbox_pop(invocation->news);
}

static void end_thread(gpointer data)
{
    McpInvocation *invocation = data;

    cancel_raise(invocation->request.cancel);
    stop_answering(invocation);
    g_thread_join(invocation->thread);
}

static char *note_key(const Call *call)
{
    return g_strconcat("elicitation ", call->id, NULL);
}

/* The form at which an earlier run of this call stopped; or NULL. */
static cJSON *open_form(const Call *call)
{
    g_autofree char *key = note_key(call);
    const char *noted = call_noted(call, key);

    return noted ? json_parse(noted, -1, NULL) : NULL;
}

/* A call that stopped at a form runs again from its start. The rest of that form is filled in
 * first, so that the server gets the call only once more, and only if the user agrees to that. */
static gboolean finish_form(Call *call, const char *server, const cJSON *form, GError **error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(cJSON) answer = mcp_elicit(call, server, form, asked, TRUE, error);

    return answer && (json_is(answer, "action", "accept") ||
                      error_set(error, BELAY_ERROR_REFUSED,
                                "The MCP server %s asked the user something during this call, and "
                                "they declined. The call was left unfinished, and may have done "
                                "part of its work. Do not repeat it.",
                                server));
}

/* Until the server has answered, or until there is a reason to stop waiting for it. */
static gboolean attend(McpInvocation *invocation, Call *call, const char *server, GError **error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (;;) {
        call_wait(call, wait_for_news, invocation);
        if (json_is(invocation->latest, "type", "end"))
            return TRUE;
        if (!cancel_allows(invocation->interrupt, error))
            return FALSE;
        if (!invocation->latest) {
            g_atomic_int_set(&invocation->request.restart, TRUE);
            return error_set(error, BELAY_ERROR_FAILED,
                             "The MCP server %s did not answer in time ([mcp] timeout_seconds).",
                             server);
        }
        invocation->is_timed = TRUE;
        if (!json_is(invocation->latest, "type", "ask"))
            continue;
        const cJSON *params = json_get(invocation->latest, "params");
        g_autofree char *key = note_key(call), *note = params ? json_print(params) : g_strdup("{}");
        call_note(call, key, note);
        gboolean resends =
            call_stops_at_gates(call) || cJSON_Compare(params, invocation->finished_form, TRUE);
        cJSON *answer = mcp_elicit(call, server, params, asked, resends, error);
        if (!answer) {
            g_atomic_int_set(&invocation->request.restart, TRUE);
            return FALSE;
        }
        g_async_queue_push(invocation->answers, answer);
    }
}

/* cJSON rounds an id of 16 digits or more, so what needed no mending goes on as it was written. */
static char *exact_arguments(const Call *call)
{
    g_autoptr(cJSON) written = json_parse(call->written, -1, NULL);
    g_autofree char *before = written ? json_print(written) : NULL, *after = json_print(call->args);

    return g_strcmp0(before, after) == 0 ? g_strdelimit(g_strdup(call->written), "\r\n", ' ')
                                         : g_steal_pointer(&after);
}

cJSON *mcp_invoke(Call *call, McpClient *client, const char *server, const char *tool,
                  GError **error)
{
    g_autoptr(cJSON) form = open_form(call);

    if (form && !finish_form(call, server, form, error))
        return NULL;
    g_autofree char *written = exact_arguments(call);
    g_autoptr(Cancel) cancel = cancel_new();
    McpInvocation invocation = {
        .client = client,
        .request = { .tool = tool,
                     .arguments = call->args,
                     .written = written,
                     .cancel = cancel,
                     .on_sent = on_sent,
                     .ask = ask,
                     .on_end = stop_answering,
                     .data = &invocation },
        .finished_form = form,
        .interrupt = call->env->cancel,
        .news = mailbox_new((GDestroyNotify)cJSON_Delete),
        .answers = g_async_queue_new_full((GDestroyNotify)cJSON_Delete),
    };

    invocation.thread = g_thread_new("mcp-call", run, &invocation);
    gboolean ended = attend(&invocation, call, server, error);
    call_wait(call, end_thread, &invocation);
    if (ended && invocation.error)
        g_propagate_error(error, g_steal_pointer(&invocation.error));
    /* A result that came while belay was giving up is still what happened. */
    if (!ended && invocation.result && !(error && error_is(*error, BELAY_ERROR_WAITING)))
        g_clear_error(error);
    else if (!ended)
        g_clear_pointer(&invocation.result, cJSON_Delete);
    g_clear_error(&invocation.error);
    cJSON_Delete(invocation.latest);
    mailbox_free(invocation.news);
    g_async_queue_unref(invocation.answers);
    return invocation.result;
}
