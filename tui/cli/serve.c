#include "tui/cli/serve.h"

#include <signal.h>

#include "core/session/launch.h"
#include "core/session/server.h"
#include "tools/registry.h"
#include "tui/cli/mail.h"

static Cancel *stop;

static void on_signal(int number G_GNUC_UNUSED)
{
    cancel_raise(stop);
}

/* What `belay run` does at its end, for a run that has detached. */
static gboolean deliver(gpointer data, const cJSON *page, const Change *change, GError **error)
{
    const Launch *launch = data;
    const char *path = json_string(launch->extra, "report", NULL);
    gboolean is_written =
        !path || g_file_set_contents(path, json_string(page, "text", ""), -1, error);

    return cli_mail_report(&launch->options, page, change, is_written ? error : NULL) && is_written;
}

int serve_main(void)
{
    g_auto(Launch) launch = { 0 };
    g_autoptr(GError) error = NULL;
    struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

    if (!launch_read(&launch, &error))
        return cli_fail(error);
    stop = cancel_new();
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    launch.options.toolbox = &toolbox;
    launch.options.run_server = server_run_take;
    launch.options.deliver = launch.extra ? deliver : NULL;
    launch.options.deliver_data = &launch;
    server_run_take(&launch.options, SERVER_STANDALONE, launch.socket, &launch.hello, stop);
    return EXIT_OK;
}
