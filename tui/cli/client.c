#include "tui/cli/client.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/protocol/sentence.h"

static Agent *_Atomic running;

static void on_signal(int number G_GNUC_UNUSED)
{
    Agent *agent = running;

    if (agent)
        agent_interrupt(agent);
}

/* The handler goes after its first use, so a second Ctrl+C ends belay at once. */
static void handle_signals(void (*handler)(int number))
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };

    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND };
        struct sigaction old;

        /* nohup must hold. */
        if (sigaction(numbers[i], NULL, &old) == 0 &&
            (old.sa_handler != SIG_IGN || numbers[i] != SIGHUP))
            sigaction(numbers[i], &action, NULL);
    }
}

Agent *client_start(const Cli *cli)
{
    running = agent_start(&cli->agent);
    handle_signals(on_signal);
    return running;
}

void client_stop(Agent *agent)
{
    handle_signals(SIG_DFL);
    running = NULL;
    agent_free(agent);
}

void client_print(const char *text)
{
    g_autofree char *shown = isatty(STDOUT_FILENO) ? text_printable(text) : g_strdup(text);

    printf("%s%s", shown, g_str_has_suffix(shown, "\n") ? "" : "\n");
}

Event *client_ask_take(Agent *agent, cJSON *request, gboolean verbose)
{
    gint64 number = agent_send_take(agent, request);

    for (;;) {
        g_autoptr(Event) event = agent_wait(agent);
        const cJSON *json = event->json;
        gboolean failed_check = json_is(json, "type", "check") && !json_true(json, "ok");

        if (json_is(json, "type", "fatal") ||
            (json_is(json, "type", "done") && json_int(json, "request", 0) == number))
            return g_steal_pointer(&event);
        g_autofree char *line =
            verbose || json_is(json, "type", "notice") ? event_sentence(json, failed_check) : NULL;
        if (line)
            cli_say("%s", line);
    }
}

int client_outcome(const cJSON *answer)
{
    if (json_get(answer, "error"))
        cli_say("belay: %s", json_string(answer, "error", ""));
    return (int)json_int(answer, "exit_code", EXIT_OK);
}

int client_do_take(const Cli *cli, cJSON *request, gboolean verbose)
{
    Agent *agent = client_start(cli);
    g_autoptr(Event) done = client_ask_take(agent, request, verbose && !cli->json);
    const char *status = json_string(done->json, "status", NULL);

    client_stop(agent);
    cJSON_DeleteItemFromObjectCaseSensitive(done->json, "request");
    if (cli->json)
        cli_print_json(done->json);
    else if (json_get(done->json, "text"))
        client_print(json_string(done->json, "text", ""));
    return status ? agent_exit_code(status) : client_outcome(done->json);
}
