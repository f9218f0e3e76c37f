#include "tools/run-network.h"

#include "core/base/error.h"
#include "core/policy/registries.h"

#define MAX_HOSTS 32

/* Models often give a URL for its host. */
static gboolean read_host(const char *text, NetHost *host, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (host_of_url(text, host))
        *host = host_as_listed(host);
    else if (!host_parse(text, host, &cause))
        return error_set(error, BELAY_ERROR_ARGUMENT, "In \"hosts\": %s", cause->message);
    return TRUE;
}

GArray *run_network_hosts(const Call *call, GError **error)
{
    g_auto(GStrv) texts = json_strv(call->args, "hosts");
    g_autoptr(GArray) hosts = host_list_new();
    NetHost host;

    if (g_strv_length(texts) > MAX_HOSTS) {
        error_set(error, BELAY_ERROR_ARGUMENT, "Ask for at most %d hosts.", MAX_HOSTS);
        return NULL;
    }
    for (char **text = texts; *text; text++) {
        if (!read_host(*text, &host, error))
            return NULL;
        host_list_add(hosts, &host);
    }
    return g_steal_pointer(&hosts);
}

static gboolean failed_offline(const char *output)
{
    static const char *const signs[] = {
        "Could not resolve",
        "name resolution",
        "Network is unreachable",
        "network is unreachable",
        "EAI_AGAIN",
        "ENOTFOUND",
        "ENETUNREACH",
        "Name or service not known",
        "Couldn't resolve",
        "no such host",
        "dns error",
        "UnknownHostException",
        "offline mode (--offline)",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(output, signs[i]))
            return TRUE;
    return FALSE;
}

/* All that the next try is likely to need, so that one gate is enough: a registry's index and its
 * files are often on two hosts, and a refusal names only the first. */
static GArray *list_needed(const Call *call, const Command *command, const GArray *refused)
{
    g_autoptr(GArray) registries = registries_of_command(call->env->project, command->text);
    g_autoptr(GArray) needed = host_list_new();
    gboolean needs_registry = !refused;

    host_list_extend(needed, command->hosts);
    host_list_extend(needed, refused);
    for (guint i = 0; refused && i < refused->len; i++)
        needs_registry |= host_list_covers(registries, &g_array_index(refused, NetHost, i));
    host_list_extend(needed, needs_registry ? registries : NULL);
    return allowed_hosts_lacking(workspace_hosts(call->env->workspace), needed);
}

void run_network_advise(Call *call, const Command *command, const CommandResult *ran)
{
    Workspace *ws = call->env->workspace;
    /* Over ssh belay closes no network, so it has none to open. */
    gboolean is_open = workspace_place(ws)->kind == PLACE_REMOTE && !workspace_confines(ws);

    if (is_open)
        return;
    g_autoptr(GArray) allowed = allowed_hosts_list(workspace_hosts(ws));
    gboolean had_hosts = allowed->len || (command->hosts && command->hosts->len);
    /* `cargo add` says the same offline as of a crate that does not exist. */
    gboolean lacked_index =
        !had_hosts && strstr(call->text->str, "could not be found in registry index");

    if (!ran->refused && !lacked_index && !failed_offline(call->text->str))
        return;
    g_autoptr(GArray) needed = list_needed(call, command, ran->refused);
    g_autofree char *names = host_list_join(needed, "\", \"");

    if (!ran->refused && had_hosts)
        g_string_append(call->text,
                        "\nThe allowed hosts are reached only through $HTTPS_PROXY. If this cannot "
                        "use it, run it again with access: \"network\", which asks the user.");
    else if (needed->len)
        g_string_append_printf(
            call->text,
            "\n%sIf the task needs that, run it again with hosts: [\"%s\"], which "
            "asks the user.",
            ran->refused ? "" : "The sandbox reaches no hosts. ", names);
    else if (!ran->refused)
        g_string_append(call->text,
                        "\nThe sandbox has no network. If this needs it, run it again with hosts: "
                        "[NAME], or else access: \"network\". Both ask the user.");
}
