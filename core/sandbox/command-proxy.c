#include "core/sandbox/command-proxy.h"

#define MAX_REFUSALS 16

struct CommandProxy {
    Proxy *proxy; /* NULL once it is finished. Until then, the last two fields are its threads'. */
    AllowedHosts *hosts;
    GArray *once;
    void (*tell)(gpointer data, const char *sentence);
    gpointer data;
    GArray *refused;
    GString *sentences;
};

static GArray *list_allowed(gpointer data)
{
    const CommandProxy *proxy = data;
    GArray *allowed = allowed_hosts_list(proxy->hosts);

    host_list_extend(allowed, proxy->once);
    return allowed;
}

static void on_refusal(gpointer data, const NetHost *missing, const NetHost *through)
{
    CommandProxy *proxy = data;
    NetHost listed = host_as_listed(missing);
    g_autofree char *text = host_text(&listed);

    if (proxy->refused->len == MAX_REFUSALS || host_list_covers(proxy->refused, &listed))
        return;
    g_autofree char *sentence =
        through ? g_strdup_printf("belay refused %s: it leads to %s, a private address that is "
                                  "not allowed",
                                  through->name, text)
                : g_strdup_printf("belay refused %s: it is not an allowed host", text);
    host_list_add(proxy->refused, &listed);
    g_string_append_printf(proxy->sentences, "[%s]\n", sentence);
    allowed_hosts_note_refusal(proxy->hosts, &listed, through);
    if (proxy->tell)
        proxy->tell(proxy->data, sentence);
}

CommandProxy *command_proxy_new_take(int listener, gboolean is_shared, AllowedHosts *hosts,
                                     const GArray *once)
{
    CommandProxy *proxy = g_new(CommandProxy, 1);

    *proxy = (CommandProxy){ .hosts = hosts,
                             .once = host_list_new(),
                             .refused = host_list_new(),
                             .sentences = g_string_new(NULL) };
    host_list_extend(proxy->once, once);
    proxy->proxy =
        proxy_new_take(listener, &(ProxyOptions){ list_allowed, on_refusal, proxy, is_shared });
    return proxy;
}

void command_proxy_free(CommandProxy *proxy)
{
    g_clear_pointer(&proxy->proxy, proxy_free);
    g_array_unref(proxy->once);
    g_array_unref(proxy->refused);
    g_string_free(proxy->sentences, TRUE);
    g_free(proxy);
}

void command_proxy_watch(CommandProxy *proxy, void (*tell)(gpointer data, const char *sentence),
                         gpointer data)
{
    proxy->tell = tell;
    proxy->data = data;
}

int command_proxy_fd(const CommandProxy *proxy)
{
    return proxy && proxy->proxy ? proxy_fd(proxy->proxy) : -1;
}

void command_proxy_accept(CommandProxy *proxy)
{
    if (proxy && proxy->proxy)
        proxy_accept(proxy->proxy);
}

void command_proxy_finish(CommandProxy *proxy, CommandResult *result)
{
    if (!proxy)
        return;
    g_clear_pointer(&proxy->proxy, proxy_free);
    if (!proxy->refused->len)
        return;
    result->refused = g_array_ref(proxy->refused);
    result->refusals = g_strdup(proxy->sentences->str);
}
