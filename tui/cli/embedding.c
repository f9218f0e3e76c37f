#include "tui/cli/embedding.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/memory/embedding.h"

enum {
    TIMEOUT_MS = 120000,
    /* After a run, a script or a person is waiting. */
    RUN_TIMEOUT_MS = 15000,
    RUN_SESSION_MS = 120000,
    RUN_REST_MS = 3000,
};

static void on_progress(gpointer data, guint passages, guint sources_left)
{
    *(guint *)data = passages;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Embedding for recall: %u passages, %u session%s to go\033[K\r", passages,
                sources_left, sources_left == 1 ? "" : "s");
}

static void on_change_of_model(gpointer data G_GNUC_UNUSED, const char *change)
{
    g_autofree char *text = embedding_describe_renewal(change);

    cli_say("belay: %s", text);
}

/* Returns how many passages were embedded. */
static guint embed(const Cli *cli, EmbeddingJob job, GError **error)
{
    guint passages = 0;

    job.project = cli->project;
    job.settings = cli->settings;
    job.on_progress = on_progress;
    job.on_change_of_model = on_change_of_model;
    job.data = &passages;
    embedding_catch_up(&job, error);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    return passages;
}

int cli_embed_all(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) result = cJSON_CreateObject();

    if (!embedder_is_set_up(cli->settings)) {
        cli_say("belay: Name a model first, as embedding under [model] in your settings.");
        return EXIT_USAGE;
    }
    guint passages = embed(cli, (EmbeddingJob){ .timeout_ms = TIMEOUT_MS, .waits = TRUE }, &error);
    if (error)
        return cli_fail(error);
    json_set_number(result, "embedded", passages);
    if (cli->json)
        cli_print_json(result);
    else
        cli_say("Embedded %u new passage%s. Nothing is left.", passages, passages == 1 ? "" : "s");
    return EXIT_OK;
}

void cli_embed_after_run(const Cli *cli, const char *session, Cancel *cancel)
{
    g_autoptr(GError) error = NULL;

    if (!embedder_is_set_up(cli->settings))
        return;
    embed(cli,
          (EmbeddingJob){ .session = session,
                          .session_ms = RUN_SESSION_MS,
                          .rest_ms = RUN_REST_MS,
                          .timeout_ms = RUN_TIMEOUT_MS,
                          .cancel = cancel },
          &error);
    if (error && !error_is(error, BELAY_ERROR_CANCELLED)) {
        g_autofree char *text = embedding_describe_failure(error);
        cli_say("belay: warning: %s", text);
    }
}
