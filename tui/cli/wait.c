/* belay wait: follows a session until its turn ends or it needs a person. It starts no server. */
#include "core/session/sessions.h"
#include "tui/cli/follow.h"
#include "tui/cli/options.h"

typedef struct {
    Follower follower;
    const char *session;
    gint64 printed_gate;
    guint running_jobs;
} WaitCommand;

static void print_unjournalled_end(WaitCommand *waiter, const char *status, const char *reason)
{
    g_autoptr(cJSON) end = json_typed("end");

    json_set_string(end, "session", waiter->session);
    json_set_string(end, "status", status);
    json_set_string(end, "reason", reason);
    follower_print(&waiter->follower, end);
}

static char *how_to_answer(const char *session, const cJSON *gate, gboolean in_turn)
{
    const char *then = in_turn ? "" : ", then go on with `belay run --continue`";

    if (json_is(gate, "type", "question"))
        return g_strdup_printf("A question waits. Answer it with `belay approve %s ANSWER`%s.",
                               session, then);
    return g_strdup_printf("A gate waits. Answer it with `belay approve %s` or `belay deny %s`%s.",
                           session, session, then);
}

/* For a session at a gate or between turns. `gate` and `end` may be NULL. */
static void print_standstill(WaitCommand *waiter, const cJSON *gate, const cJSON *end,
                             gboolean in_turn)
{
    g_autofree char *advice = how_to_answer(waiter->session, gate, in_turn);

    if (gate && json_int(gate, "seq", 0) != waiter->printed_gate)
        follower_print(&waiter->follower, gate);
    if (gate && in_turn)
        sessions_set_printed_gate(waiter->follower.cli->project, waiter->session,
                                  json_int(gate, "seq", 0));
    if (end && !in_turn)
        follower_print(&waiter->follower, end);
    else if (gate)
        print_unjournalled_end(waiter, "waiting", advice);
    else
        print_unjournalled_end(waiter, "interrupted",
                               "The session stopped before its turn ended. `belay run --continue` "
                               "goes on.");
}

static guint count_running(const cJSON *jobs)
{
    const cJSON *job;
    guint count = 0;

    cJSON_ArrayForEach (job, jobs)
        count += json_true(job, "running");
    return count;
}

/* An event does not tell whether a gate waits for a person, or whether another turn follows an end,
 * so the session is asked. Returns without an end if the server goes before it sent one. */
static void follow(WaitCommand *waiter, Connection *connection)
{
    g_autoptr(cJSON) end = NULL; /* Held back until it is known to be the last. */

    connection_send_take(connection, json_typed("status"));
    while (!waiter->follower.end) {
        g_autoptr(Event) event = connection_wait(connection, NULL);
        const cJSON *json = event->json, *gate = json_get(json, "gate");

        gboolean is_gate = json_is(json, "type", "approval") || json_is(json, "type", "question");

        if (json_is(json, "type", "fatal")) {
            if (end)
                follower_print(&waiter->follower, end);
            return;
        }

        if (json_is(json, "type", "jobs"))
            waiter->running_jobs = count_running(json_get(json, "jobs"));
        if (json_is(json, "type", "end")) {
            cJSON_Delete(end);
            end = cJSON_Duplicate(json, TRUE);
        } else if (!json_is(json, "type", "done")) {
            follower_print(&waiter->follower, json);
        } else if (json_true(json, "ok") && (gate || !json_true(json, "in_turn"))) {
            print_standstill(waiter, gate, end ? end : json_get(json, "end"),
                             json_true(json, "in_turn"));
        } else if (json_true(json, "ok")) {
            g_clear_pointer(&end, cJSON_Delete);
        }
        if (is_gate)
            waiter->printed_gate = json_int(json, "seq", 0);
        if (is_gate || json_is(json, "type", "end") || json_is(json, "type", "withdrawn"))
            connection_send_take(connection, json_typed("status"));
    }
}

static int wait_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *session = sessions_find(cli->project, cli->agent.session, &error);

    if (!session)
        return cli_fail(error);
    cli->agent.session = session; /* "latest" may be another by the end. */
    Connection *connection = connection_open(&(ConnectionSpec){ .options = &cli->agent,
                                                                .hello.role = CLIENT_FOLLOWER,
                                                                .only_attaches = TRUE },
                                             &error);
    if (!connection && !error_is(error, BELAY_ERROR_NOT_FOUND))
        return cli_fail(error);
    WaitCommand waiter = { .follower.cli = cli, .session = session };
    if (connection)
        follow(&waiter, connection);
    g_clear_pointer(&connection, connection_free);
    g_clear_error(&error);

    g_autoptr(State) state = waiter.follower.end && waiter.follower.answer
                                 ? NULL
                                 : sessions_state(cli->project, session, &error);
    if (state && !waiter.follower.answer)
        waiter.follower.answer = g_strdup(state->answer);
    if (state && !waiter.follower.end)
        print_standstill(&waiter, state->gate, state->end, FALSE);
    if (state && state->end && !state->gate &&
        json_int(state->last_answer, "seq", 0) > json_int(state->end, "seq", 0))
        json_set_string(waiter.follower.end, "reason",
                        "Its gate has an answer. Go on with `belay run --continue`.");
    g_auto(Follower) follower = waiter.follower;
    if (!follower.end)
        return cli_fail(error);
    g_autoptr(Change) pending =
        cli->json ? NULL
                  : sessions_peek(cli->project, cli->settings,
                                  json_string(follower.end, "session", session), NULL);
    g_autoptr(cJSON) others = client_other_open_sessions(cli, session);
    follower_sum_up(&follower, pending);
    if (waiter.running_jobs)
        cli_say("belay: Background jobs still running: %u. `belay stop %s` ends them.",
                waiter.running_jobs, session);
    client_name_others(others);
    return event_exit_code(json_string(follower.end, "status", ""));
}

const Subcommand subcommand_wait = {
    .name = "wait",
    .usage = "[ID]",
    .summary = "Follow a session until its turn ends or it needs you",
    .takes_session = TRUE,
    .fits = options_name_a_session,
    .run = wait_run,
};
