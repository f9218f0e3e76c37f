/* belay sessions. */
#include "core/session/sessions.h"

#include <stdio.h>

#include "core/base/text.h"
#include "tui/cli/cli.h"

static gboolean prunes;
static int days = 30;

static void print_row(const cJSON *row)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(json_int(row, "updated", 0) / 1000);
    g_autofree char *when = g_date_time_format(time, "%F %R");
    const char *name = json_string(row, "name", NULL);
    g_autofree char *about =
        g_strconcat(name ? name : "", name ? ": " : "", json_string(row, "goal", ""), NULL);
    g_autofree char *headline = text_headline(about, 60);
    g_autofree char *goal = text_printable(headline);
    g_autofree char *pending =
        json_get(row, "pending") ? json_print(json_get(row, "pending")) : NULL;

    printf("%-8s  %s  %-12s  %5.0f  %7s  %s\n", json_string(row, "id", ""), when,
           json_string(row, "status", ""), json_number(row, "steps", 0), pending ? pending : "?",
           goal);
    if (json_get(row, "error")) {
        g_autofree char *trouble = text_printable(json_string(row, "error", ""));
        printf("%-8s  %s\n", "", trouble);
    }
    if (json_get(row, "commits")) {
        g_autofree char *commits = text_printable(json_string(row, "commits", ""));
        printf("%-8s  to take: %s\n", "", commits);
    }
}

static gboolean prune(const Cli *cli, GError **error)
{
    gint64 before_ms = (g_get_real_time() - MAX(days, 0) * G_TIME_SPAN_DAY) / 1000;
    g_autoptr(GPtrArray) removed = sessions_prune(cli->project, cli->settings, before_ms, error);

    if (removed)
        cli_say("Removed %u older than %d days. Sessions with pending changes are always kept.",
                removed->len, days);
    guint images = removed ? sessions_prune_images(before_ms) : 0;
    if (images)
        cli_say("Removed %u unpacked image%s that no session needs.", images,
                images == 1 ? "" : "s");
    return removed != NULL;
}

static int sessions_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) rows =
        !prunes || prune(cli, &error) ? sessions_list(cli->project, cli->settings, &error) : NULL;
    const cJSON *row;

    if (!rows)
        return cli_fail(error);
    if (cli->json) {
        cli_print_json(rows);
        return EXIT_OK;
    }
    if (rows->child)
        puts("ID        LAST USED         STATUS        STEPS  PENDING  GOAL");
    else
        cli_say("This project has no session.");
    cJSON_ArrayForEach (row, rows)
        print_row(row);
    return EXIT_OK;
}

const Subcommand subcommand_sessions = {
    .name = "sessions",
    .summary = "List this project's sessions, and what each has pending",
    .options =
        (const GOptionEntry[]){
            { "prune", 0, 0, G_OPTION_ARG_NONE, &prunes,
              "Remove old sessions with nothing pending, and old images", NULL },
            { "days", 0, 0, G_OPTION_ARG_INT, &days, "What --prune counts as old (30)", "N" },
            G_OPTION_ENTRY_NULL,
        },
    .run = sessions_run,
};
