/* belay recall: searches what the project's sessions said, saw and remembered. */
#include "core/journal/recall.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/memory/meaning.h"
#include "tui/cli/client.h"
#include "tui/cli/embedding.h"

static char *ref;
static gboolean embeds;

static const GOptionEntry options[] = {
    { "ref", 0, 0, G_OPTION_ARG_FILENAME, &ref, "Print the whole text of a hit", "REF" },
    { "embed", 0, 0, G_OPTION_ARG_NONE, &embeds, "Embed all that is not embedded yet", NULL },
    G_OPTION_ENTRY_NULL,
};

static int print_whole(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = db_open(cli->project, &error);
    g_autofree char *text = db ? recall_read(db, NULL, ref, &error) : NULL;
    g_autoptr(cJSON) whole = cJSON_CreateObject();

    if (error_is(error, BELAY_ERROR_NOT_FOUND)) {
        cli_say("belay: There is no ref \"%s\". Give one that `belay recall QUERY` printed.", ref);
        return error_exit_code(error);
    }
    if (!text)
        return cli_fail(error);
    json_set_string(whole, "ref", ref);
    json_set_string(whole, "text", text);
    if (cli->json)
        cli_print_json(whole);
    else
        client_print(text);
    return EXIT_OK;
}

static void print_hit(const cJSON *hit)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(json_int(hit, "time", 0) / 1000);
    g_autofree char *when = g_date_time_format(time, "%F %R");
    g_autoptr(GString) out = g_string_new(NULL);

    g_string_printf(out, "%s  %s  %s%s\n", json_string(hit, "ref", ""), when,
                    json_true(hit, "stale") ? "stale fact" : json_string(hit, "kind", ""),
                    json_is(hit, "by", "meaning") ? ", by meaning" : "");
    recall_print_lines(hit, out);
    client_print(out->str);
}

static int search(const Cli *cli, const char *query)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) found = meaning_search(
        &(Question){ .project = cli->project, .settings = cli->settings, .query = query }, &error);
    const cJSON *hit, *hits = json_get(found, "hits");

    if (!found)
        return cli_fail(error);
    if (cli->json) {
        cli_print_json(found);
        return EXIT_OK;
    }
    cJSON_ArrayForEach (hit, hits)
        print_hit(hit);
    if (!hits->child)
        cli_say("Nothing was found.");
    if (json_get(found, "note"))
        cli_say("belay: %s", json_string(found, "note", ""));
    return EXIT_OK;
}

static int recall_run(Cli *cli)
{
    const char *query = cli->args[0];

    if (ref ? query || embeds : text_is_blank(query) == !embeds) {
        cli_say("belay: Give a QUERY in quotes, or --ref REF, or --embed.");
        return EXIT_USAGE;
    }
    if (ref)
        return print_whole(cli);
    return embeds ? cli_embed_all(cli) : search(cli, query);
}

static gboolean is_at_most_one_text(char *const *args)
{
    return !args[0] || !args[1];
}

const Subcommand subcommand_recall = {
    .name = "recall",
    .usage = "[QUERY]",
    .summary = "Search the project's sessions, by words and by meaning",
    .options = options,
    .takes_model = TRUE,
    .fits = is_at_most_one_text,
    .run = recall_run,
};
