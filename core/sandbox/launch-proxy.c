/* Gives a command that has only the view its way to the allowed hosts. */
#include "core/base/error.h"
#include "core/sandbox/local-private.h"

/* Words by which a command shows that it downloads. */
static const char *const fetching_words[] = {
    "add",  "bunx",  "ci",      "clone",   "curl", "dlx",  "download", "fetch",   "get",
    "http", "https", "install", "lock",    "npx",  "pipx", "pull",     "require", "restore",
    "sync", "tidy",  "update",  "upgrade", "uvx",  "wget", NULL,
};

static gboolean seems_to_fetch(const char *text)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n;&|()'\":", -1);

    for (char **word = words; *word; word++)
        /* As `npm i`, and not as a variable. */
        if (g_str_equal(*word, "i") ? word > words && g_str_has_suffix(word[-1], "npm")
                                    : g_strv_contains(fetching_words, *word))
            return TRUE;
    return FALSE;
}

/* With no host allowed, a proxy is good only for naming what is refused, and its variables upset
 * some tests. So then it is for downloads alone, and gives way to one that the settings name. */
static gboolean is_worth_a_proxy(const LocalSandbox *sandbox, const MountedView *view,
                                 const Command *command)
{
    return !view->fresh && !allowlist_names_proxy(sandbox->allowlist) &&
           seems_to_fetch(command->text);
}

/* Programs skip the proxy for loopback, where their own servers are. So a port that is listed with
 * a loopback address is also opened there. */
static void open_loopback_ports(const LocalSandbox *sandbox, const Runner *box,
                                const GArray *allowed, Process *process, WireMessage *request)
{
    for (guint i = 0, count = 1; i < allowed->len && count < WIRE_OPEN_PORTS; i++) {
        const NetHost *host = &g_array_index(allowed, NetHost, i);
        if (!host->port || !g_str_equal(host->name, "127.0.0.1"))
            continue;
        request->open_ports[count++] = host->port;
        /* It fails where the port is open already, or is a job's. */
        if (box)
            runner_bridge(box, sandbox->mounter, host->port, process->relays);
    }
}

gboolean launch_proxy(const LocalSandbox *sandbox, const MountedView *view, const Command *command,
                      const Runner *runner, Process *process, WireMessage *request, GError **error)
{
    if (!sandbox->hosts || command->access != ACCESS_VIEW)
        return TRUE;
    const Runner *box = sandbox->probe->confinement == CONFINE_BUBBLEWRAP ? runner : NULL;
    g_autoptr(GArray) allowed = allowed_hosts_list(sandbox->hosts);

    host_list_extend(allowed, command->hosts);
    process->has_hosts = allowed->len > 0;
    if (!process->has_hosts && !is_worth_a_proxy(sandbox, view, command))
        return TRUE;
    open_loopback_ports(sandbox, box, allowed, process, request);
    /* A box makes the listener on its own loopback and hands it out, so nothing is relayed. */
    int listener = runner_call(runner, wire_message(WIRE_LISTEN, 0), NULL);
    if (listener < 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot open the command's proxy");
    request->open_ports[0] = wire_port(listener);
    process->proxy = command_proxy_new_take(listener, !box, sandbox->hosts, command->hosts);
    return TRUE;
}
