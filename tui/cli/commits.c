#include "tui/cli/commits.h"

#include <stdio.h>

#include "core/protocol/commit-rows.h"
#include "core/session/sessions.h"
#include "core/session/shown.h"

static void print_indented(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    g_autofree char *joined = g_strjoinv("\n    ", lines);
    g_autofree char *whole = g_strconcat("    ", joined, NULL);

    client_print(whole);
}

static int print_diff(Connection *connection, const cJSON *listing, int number)
{
    cJSON *request = json_typed("commits");

    json_set_copy(request, "commits", json_get(listing, "id"));
    json_set_number(request, "row", number);
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    g_autoptr(GBytes) patch = done->change ? change_patch(done->change) : NULL;
    if (patch && g_bytes_get_size(patch)) {
        g_autofree char *text =
            g_utf8_make_valid(g_bytes_get_data(patch, NULL), (gssize)g_bytes_get_size(patch));
        putchar('\n');
        client_print(text);
    }
    for (guint i = 0; patch && i < done->change->files->len; i++)
        if (change_is_too_large(done->change->files->pdata[i]))
            cli_say("belay: %s is too large for a patch, and left out of it.",
                    ((ChangeFile *)done->change->files->pdata[i])->path);
    return client_outcome(done->json);
}

/* A branch's own diff would repeat those of its commits. */
static int print_row(Connection *connection, const cJSON *listing, int number, gboolean with_diffs)
{
    const cJSON *row = cJSON_GetArrayItem(json_get(listing, "rows"), number);
    gboolean is_commit = json_is(row, "kind", "commit");
    gboolean has_diff = with_diffs && (is_commit || json_is(row, "kind", "submodule")) &&
                        !json_is(row, "state", "same") && !json_is(row, "state", "dropped") &&
                        !json_is(row, "state", "replaced");
    g_autofree char *remark = commit_row_remark(row);
    g_autofree char *line = g_strdup_printf(
        "%s%s %s%s %s%s%s%s", number && with_diffs ? "\n" : "", json_string(row, "kind", ""),
        json_string(row, "name", ""), is_commit ? "" : ":", json_string(row, "text", ""),
        remark ? "  (" : "", remark ? remark : "", remark ? ")" : "");
    const char *body = strchr(json_string(row, "message", ""), '\n');

    client_print(line);
    if (has_diff && is_commit && !json_get(row, "was")) {
        g_autofree char *details =
            g_strconcat("Author: ", json_string(row, "author", ""), body, NULL);
        print_indented(details);
    }
    return has_diff ? print_diff(connection, listing, number) : EXIT_OK;
}

int commits_print(const Cli *cli, gboolean with_diffs)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Connection) connection = client_open_briefly(cli, &error);

    if (!connection)
        return cli_fail(error);
    cJSON *request = json_typed("commits");
    json_set_string(request, "use", "print");
    g_autoptr(Event) done = client_ask_take(connection, request, FALSE);
    g_autoptr(cJSON) nothing = cJSON_CreateObject();
    const cJSON *listing = json_get(done->json, "commits");
    int code = client_outcome(done->json);
    if (cli->json && code == EXIT_OK) {
        cli_print_json(listing ? listing : nothing);
        return code;
    }
    for (int i = 0; code == EXIT_OK && i < cJSON_GetArraySize(json_get(listing, "rows")); i++)
        code = print_row(connection, listing, i, with_diffs);
    fflush(stdout);
    for (const char *const *key = commit_notes; *key; key++)
        if (json_get(listing, *key))
            cli_say("belay: %s", json_string(listing, *key, ""));
    return code;
}

/* While the agent works, its commits may be newer than any that the person has seen. */
Event *commits_answer(Connection *connection, const char *type, const char *comment)
{
    g_autoptr(Event) listed = client_ask_take(connection, json_typed("commits"), FALSE);

    if (!json_true(listed->json, "ok"))
        return g_steal_pointer(&listed);
    const cJSON *listing = json_get(listed->json, "commits");
    gboolean drops_loose = g_str_equal(type, "reject_commits") && json_get(listing, "loose_id");
    if (!json_get(listing, "id") && !json_get(listing, "obstacle") && !drops_loose) {
        json_set_printf(listed->json, "text", "No commits are waiting.%s%s", listing ? " " : "",
                        json_string(listing, "elsewhere", ""));
        return g_steal_pointer(&listed);
    }
    g_autoptr(Event) status = client_ask_take(connection, json_typed("status"), FALSE);
    cJSON *request = json_typed(type);
    json_set_string(request, "commits",
                    json_true(status->json, "in_turn") ? SHOWN_PRINTED
                                                       : commits_listing_id(listing));
    json_set_string(request, "comment", comment);
    return client_ask_take(connection, request, FALSE);
}

void commits_mention(const Cli *cli, const char *session)
{
    g_autofree char *id = cli->json ? NULL : sessions_find(cli->project, session, NULL);
    g_autoptr(Commits) commits = id ? sessions_peek_commits(cli->project, cli->settings, id) : NULL;

    if (commits && commits_are_waiting(commits))
        cli_say("belay: The agent has made %s: `belay diff --commits`, `belay accept --commits`.",
                json_string(commits_listing(commits), "summary", ""));
}
