/* belay hosts: the hosts that this project's commands may reach. Running sessions follow at once.
 */
#include <stdio.h>

#include "core/policy/registries.h"
#include "core/session/hosts-report.h"
#include "tui/cli/cli.h"

static char **to_allow, **to_forget;
static gboolean allows_registries;

static const GOptionEntry options[] = {
    { "allow", 0, 0, G_OPTION_ARG_STRING_ARRAY, &to_allow,
      "Allow a host for this project (repeats)", "HOST" },
    { "registries", 0, 0, G_OPTION_ARG_NONE, &allows_registries,
      "Allow the project's package registries", NULL },
    { "forget", 0, 0, G_OPTION_ARG_STRING_ARRAY, &to_forget, "Take that back for a host (repeats)",
      "HOST" },
    G_OPTION_ENTRY_NULL,
};

static cJSON *make_request(const Project *project, GError **error)
{
    g_autoptr(cJSON) request = cJSON_CreateObject();
    cJSON *allow = cJSON_AddArrayToObject(request, "allow");
    g_autoptr(GArray) registries = allows_registries ? registries_of_project(project) : NULL;
    g_auto(GStrv) names = registries ? host_list_texts(registries) : NULL;

    if (registries && !registries->len) {
        error_set(error, BELAY_ERROR_NOT_FOUND,
                  "belay finds no package manifest in this project. Name the hosts with --allow.");
        return NULL;
    }
    for (char **name = names; name && *name; name++)
        json_append_string(allow, *name);
    for (char **name = to_allow; name && *name; name++)
        json_append_string(allow, *name);
    if (to_forget)
        json_set_strv(request, "forget", to_forget);
    return g_steal_pointer(&request);
}

/* Returns whether there was any. */
static gboolean print_list(const cJSON *report, const char *key, const char *title)
{
    g_auto(GStrv) names = json_strv(report, key);
    g_autofree char *lines = g_strjoinv("\n  ", names);

    if (*names)
        printf("%s\n  %s\n", title, lines);
    return *names != NULL;
}

static int hosts_run(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(AllowedHosts) hosts = allowed_hosts_new(cli->project, cli->settings, &error);
    g_autoptr(cJSON) request = hosts ? make_request(cli->project, &error) : NULL;
    g_autoptr(cJSON) report = json_typed("hosts");

    if (!request || !hosts_report(hosts, cli->project, request, report, &error))
        return cli_fail(error);
    /* These fields belong to a session, and this command has none. */
    cJSON_DeleteItemFromObjectCaseSensitive(report, "refused_in_words");
    cJSON_DeleteItemFromObjectCaseSensitive(report, "for_session");
    cJSON_DeleteItemFromObjectCaseSensitive(report, "refused");
    if (cli->json) {
        cli_print_json(report);
        return EXIT_OK;
    }
    gboolean has_any = print_list(report, "in_settings", "Allowed by [sandbox] hosts:");
    if (!print_list(report, "for_project", "Allowed for this project, until --forget:") && !has_any)
        puts("Commands reach no host. `belay hosts --allow HOST` allows one.");
    print_list(report, "registries", "The project's registries, which --registries allows:");
    return EXIT_OK;
}

static gboolean has_no_words(char *const *args)
{
    return !*args;
}

const Subcommand subcommand_hosts = {
    .name = "hosts",
    .usage = "",
    .summary = "Show or change the hosts that commands may reach",
    .options = options,
    .fits = has_no_words,
    .run = hosts_run,
};
