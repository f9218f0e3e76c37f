/* belay mcp: lists the MCP servers, and signs in to and out of those on HTTP. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/mcp/catalogue.h"
#include "tools/mcp/login.h"
#include "tools/mcp/tokens.h"
#include "tui/cli/cli.h"

static gboolean no_browser;

static const char *sign_in_state(const McpConfig *config)
{
    g_autoptr(cJSON) record = config->signs_in ? mcp_tokens_load(config->url, NULL) : NULL;

    if (!config->signs_in)
        return NULL;
    if (!json_get(record, "access_token"))
        return "not signed in";
    return json_get(record, "refresh_token") ||
                   json_number(record, "expires", G_MAXDOUBLE) > (double)time(NULL)
               ? "signed in"
               : "expired";
}

/* A URL's path and a command's arguments may hold a key, so only the host or program is shown. */
static cJSON *describe(const McpConfig *config)
{
    cJSON *server = cJSON_CreateObject();
    g_autoptr(cJSON) catalogue = mcp_catalogue_load(config);
    g_autofree char *host = NULL;

    if (config->url)
        g_uri_split_network(config->url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL);
    json_set_string(server, "name", config->name);
    json_set_string(server, "transport", config->url ? "http" : "stdio");
    json_set_string(server, "where", config->url ? host : config->argv[0]);
    json_set_string(server, "sign_in", sign_in_state(config));
    if (catalogue)
        json_set_number(server, "tools", cJSON_GetArraySize(json_get(catalogue, "tools")));
    return server;
}

static int list(const Cli *cli, const GPtrArray *configs)
{
    g_autoptr(cJSON) servers = cJSON_CreateArray();
    const cJSON *server;

    for (guint i = 0; i < configs->len; i++)
        cJSON_AddItemToArray(servers, describe(configs->pdata[i]));
    if (cli->json) {
        cli_print_json(servers);
        return EXIT_OK;
    }
    cJSON_ArrayForEach (server, servers) {
        g_autoptr(GString) line = g_string_new(NULL);

        g_string_printf(line, "%-16s %-5s  %s", json_string(server, "name", ""),
                        json_string(server, "transport", ""), json_string(server, "where", ""));
        if (json_get(server, "tools"))
            g_string_append_printf(line, ", tools: %d", (int)json_int(server, "tools", 0));
        if (json_get(server, "sign_in"))
            g_string_append_printf(line, ", %s", json_string(server, "sign_in", ""));
        g_autofree char *printable = text_printable(line->str);
        puts(printable);
    }
    if (configs->len == 0)
        puts("No MCP servers. They go in ~/.config/belay/mcp.json, or a trusted .mcp.json.");
    return EXIT_OK;
}

static void show_address(const char *address)
{
    const char *browser = g_getenv("BROWSER");

    cli_say("Sign in at this address:\n\n%s\n\nIf your browser is on another machine, it ends on a "
            "page that does not load. Paste that page's address here.",
            address);
    if (text_is_blank(browser))
        browser = g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
    if (browser && !no_browser)
        child_detach(&(ChildSpec){ .argv = CHILD_ARGV(browser, address) }, NULL);
}

static gboolean sign(const McpConfig *config, gboolean in, GError **error)
{
    g_autoptr(cJSON) record = config->url ? mcp_tokens_load(config->url, NULL) : NULL;
    gboolean revoked = FALSE;

    if (!config->url)
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s runs on this machine, and takes its keys from \"env\".", config->name);
    if (in && !config->signs_in)
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s has an Authorization header. Take that out to sign in instead.",
                         config->name);
    if (!(in ? mcp_login(config, show_address, STDIN_FILENO, error)
             : mcp_tokens_forget(config->url, &revoked, error)))
        return FALSE;
    /* Another account may have other tools. */
    mcp_catalogue_forget(config);
    if (in)
        cli_say("Signed in to %s.", config->name);
    else if (!json_get(record, "access_token"))
        cli_say("You were not signed in to %s.", config->name);
    else
        cli_say("Signed out of %s.%s", config->name,
                revoked ? ""
                        : " Its tokens are deleted here, but the server has not revoked them.");
    return TRUE;
}

static int act(const Cli *cli, const GPtrArray *configs)
{
    const char *verb = *cli->args ? cli->args[0] : "list";
    g_autoptr(GError) error = NULL;

    if (g_str_equal(verb, "list"))
        return list(cli, configs);
    if (!cli->args[1]) {
        error_set(&error, BELAY_ERROR_USAGE, "Name the server: `belay mcp %s NAME`.", verb);
        return cli_fail(error);
    }
    for (guint i = 0; i < configs->len; i++) {
        const McpConfig *config = configs->pdata[i];

        if (!g_str_equal(config->name, cli->args[1]))
            continue;
        if (!sign(config, g_str_equal(verb, "login"), &error))
            return cli_fail(error);
        g_autoptr(cJSON) server = describe(config);
        if (cli->json)
            cli_print_json(server);
        return EXIT_OK;
    }
    error_set(&error, BELAY_ERROR_USAGE, "There is no MCP server %s. `belay mcp list` names them.",
              cli->args[1]);
    return cli_fail(error);
}

static int mcp_run(Cli *cli)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    ToolEnv env = { .project = cli->project, .settings = cli->settings };
    g_autoptr(GPtrArray) configs = mcp_configs_load(&env, warnings);

    for (guint i = 0; i < warnings->len; i++)
        cli_say("%s", (const char *)warnings->pdata[i]);
    return act(cli, configs);
}

static gboolean mcp_fits(char *const *args)
{
    if (!args[0] || g_str_equal(args[0], "list"))
        return !args[0] || !args[1];
    return (g_str_equal(args[0], "login") || g_str_equal(args[0], "logout")) &&
           (!args[1] || !args[2]);
}

const Subcommand subcommand_mcp = {
    .name = "mcp",
    .usage = "[login|logout NAME]",
    .summary = "List the MCP servers, or sign in to or out of one",
    .options =
        (const GOptionEntry[]){
            { "no-browser", 0, 0, G_OPTION_ARG_NONE, &no_browser,
              "Only print the address at which to sign in", NULL },
            G_OPTION_ENTRY_NULL,
        },
    .fits = mcp_fits,
    .run = mcp_run,
};
