/* belay trust: shows the project's own settings, hooks and MCP servers, and trusts that content. */
#include <stdio.h>

#include "core/policy/trust.h"
#include "tui/cli/cli.h"

static gboolean only_show, revoke_it;

static const GOptionEntry options[] = {
    { "show", 0, 0, G_OPTION_ARG_NONE, &only_show, "Show the files, and change nothing", NULL },
    { "revoke", 0, 0, G_OPTION_ARG_NONE, &revoke_it, "Take the trust back", NULL },
    G_OPTION_ENTRY_NULL,
};

static const struct {
    const char *name, *sentence;
} states[] = {
    [TRUST_NOTHING_TO_TRUST] = { "nothing_to_trust",
                                 "This project has no .belay/config and no .mcp.json to trust." },
    [TRUST_MISSING] = { "untrusted",
                        "Not trusted: belay ignores these files until `belay trust`." },
    [TRUST_GIVEN] = { "trusted", "Trusted, until a file changes. `belay trust --revoke` takes "
                                 "this back." },
};

static int trust_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *content = trust_describe(cli->project);

    if (!only_show && !(revoke_it ? trust_revoke : trust_grant)(cli->project, &error))
        return cli_fail(error);
    Trust state = trust_state_of_all(cli->project);
    if (cli->json) {
        g_autoptr(cJSON) report = json_typed("trust");

        json_set_string(report, "status", states[state].name);
        json_set_string(report, "content", content);
        cli_print_json(report);
    } else {
        printf("%s%s\n", content, states[state].sentence);
    }
    return EXIT_OK;
}

const Subcommand subcommand_trust = {
    .name = "trust",
    .usage = "",
    .summary = "Show the project's own settings, hooks and MCP servers, and trust them",
    .options = options,
    .run = trust_run,
};
