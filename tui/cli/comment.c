/* belay comment: keeps a comment on the pending change, or lists or deletes those that are kept. */
#include "core/base/error.h"
#include "tui/cli/client.h"

static int to_delete = G_MININT;

/* `belay comment out the tests` is a task. */
static gboolean comment_fits(char *const *args)
{
    if (!args[0] || strpbrk(args[0], ":./"))
        return TRUE;
    return args[1] && !args[2] &&
           (strchr(args[1], ' ') || g_file_test(args[0], G_FILE_TEST_IS_REGULAR));
}

/* PATH, PATH:LINE or PATH:LINE-LINE. The project's root stands for the whole change. */
static gboolean read_place(const Cli *cli, const char *place, cJSON *request, GError **error)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(.+):(\\d{1,9})(?:-(\\d{1,9}))?$", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(pattern, place, 0);
    gboolean has_lines = g_strv_length(parts) > 2;
    g_autofree char *path = project_relative(cli->project, has_lines ? parts[1] : place);

    if (!path)
        return error_set(error, BELAY_ERROR_USAGE, "%s is outside the project.", place);
    if (has_lines || (!g_str_equal(place, ".") && !g_str_equal(path, ".")))
        json_set_string(request, "path", path);
    if (has_lines)
        json_set_number(request, "line", (double)g_ascii_strtoll(parts[2], NULL, 10));
    if (has_lines && *parts[3])
        json_set_number(request, "end_line", (double)g_ascii_strtoll(parts[3], NULL, 10));
    return TRUE;
}

static cJSON *request_for(const Cli *cli, GError **error)
{
    gboolean deletes = to_delete != G_MININT;
    g_autoptr(cJSON) request = json_typed(deletes      ? "delete_comment"
                                          : *cli->args ? "comment"
                                                       : "comments");

    if (*cli->args && (deletes || !cli->args[1])) {
        error_set(error, BELAY_ERROR_USAGE,
                  "Write `belay comment PATH:LINE TEXT`, or `belay comment --delete N`.");
        return NULL;
    }
    if (deletes)
        json_set_number(request, "comment", MAX(to_delete, 0));
    if (!*cli->args)
        return g_steal_pointer(&request);
    g_autofree char *text = g_strjoinv(" ", cli->args + 1);
    json_set_string(request, "text", text);
    return read_place(cli, cli->args[0], request, error) ? g_steal_pointer(&request) : NULL;
}

static void print_comment(const cJSON *comment)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int first = (int)json_int(comment, "line", 0), last = (int)json_int(comment, "end_line", 0);

    g_string_printf(line, "%-3d %s", (int)json_int(comment, "id", 0),
                    json_string(comment, "path", "."));
    if (first)
        g_string_append_printf(line, ":%d", first);
    if (last > first)
        g_string_append_printf(line, "-%d", last);
    g_string_append(line, json_true(comment, "sent") ? " (sent" : " (not sent");
    if (json_true(comment, "changed_nearby"))
        g_string_append(line, ", changed nearby");
    else if (json_get(comment, "fate") &&
             (json_true(comment, "sent") || !json_is(comment, "fate", "unchanged")))
        g_string_append_printf(line, ", %s since", json_string(comment, "fate", ""));
    g_string_append_printf(line, ") %s", json_string(comment, "text", ""));
    if (json_get(comment, "answer"))
        g_string_append_printf(line, "\n    agent: %s", json_string(comment, "answer", ""));
    client_print(line->str);
}

static int list_comments_take(const Cli *cli, Connection *connection, cJSON *request)
{
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    const cJSON *comments = json_get(done->json, "comments"), *comment;

    if (comments && cli->json) {
        cli_print_json(comments);
        return EXIT_OK;
    }
    cJSON_ArrayForEach (comment, comments)
        print_comment(comment);
    if (comments && !comments->child)
        cli_say("There are no comments.");
    return client_outcome(done->json);
}

static int comment_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) request = request_for(cli, &error);
    g_autoptr(Connection) connection = request ? client_open_briefly(cli, &error) : NULL;

    if (!connection)
        return client_report_error(cli, error);
    if (json_is(request, "type", "comments"))
        return list_comments_take(cli, connection, g_steal_pointer(&request));
    int code = client_do_take(cli, connection, g_steal_pointer(&request), FALSE);
    if (code == EXIT_OK && *cli->args && !cli->json)
        cli_say("`belay run --continue` sends them all.");
    return code;
}

const Subcommand subcommand_comment = {
    .name = "comment",
    .usage = "[PATH[:LINE[-LINE]] TEXT]",
    .summary = "Keep a comment on the pending change for the next turn, or list the comments",
    .options =
        (const GOptionEntry[]){
            { "delete", 0, 0, G_OPTION_ARG_INT, &to_delete, "Delete the comment with this number",
              "N" },
            G_OPTION_ENTRY_NULL,
        },
    .takes_session = TRUE,
    .fits = comment_fits,
    .run = comment_run,
};
