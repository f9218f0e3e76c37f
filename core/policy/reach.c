#include "core/policy/reach.h"

#include "core/base/text.h"
#include "core/policy/pattern.h"

Reach *reach_new(const Settings *settings, const GArray *hosts, Access access, gboolean is_confined)
{
    Reach *reach = g_new(Reach, 1);

    *reach = (Reach){
        .is_unlimited = access != ACCESS_VIEW || !is_confined,
        .ports = settings_list(settings, "sandbox", "ports", NULL),
        .sockets = settings_list(settings, "sandbox", "sockets", NULL),
        .hosts = host_list_new(),
    };
    host_list_extend(reach->hosts, hosts);
    if (reach->is_unlimited || *reach->ports || *reach->sockets)
        reach->kinds |= REACH_SERVICES;
    if (reach->is_unlimited || hosts->len)
        reach->kinds |= REACH_INTERNET;
    reach->doubts_programs =
        reach->kinds & REACH_SERVICES && settings_switch(settings, "gates", "ask_unknown", TRUE);
    /* A database's client can reach such a host too, with no proxy. */
    for (guint i = 0; i < hosts->len; i++)
        if (host_is_loopback(&g_array_index(hosts, NetHost, i)))
            reach->kinds |= REACH_SERVICES;
    return reach;
}

void reach_free(Reach *reach)
{
    g_strfreev(reach->ports);
    g_strfreev(reach->sockets);
    g_array_unref(reach->hosts);
    g_free(reach);
}

char *reach_describe(const Reach *reach)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);

    if (reach->is_unlimited)
        return g_strdup("the network");
    for (char **port = reach->ports; *port; port++)
        g_ptr_array_add(places, g_strconcat("port ", *port, NULL));
    for (char **socket = reach->sockets; *socket; socket++)
        g_ptr_array_add(places, g_strdup(*socket));
    if (reach->hosts->len)
        g_ptr_array_add(places, host_list_join(reach->hosts, ", "));
    return text_join(places, ", ");
}

/* The port of an address on loopback, such as http://localhost:3000/a or HTTPie's :3000/a; "" where
 * it names none. NULL for any other word. */
static char *loopback_port(const char *word)
{
    static const char pattern[] =
        "^(?:\\w+://)?(?:[^/@]*@)?(?:localhost|127(?:\\.\\d+){3}|0\\.0\\.0\\.0|\\[::1\\]|(?=:\\d))"
        "(?::(\\d+))?(?:[/?]|$)";
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, word, 0, &match))
        return NULL;
    char *port = g_match_info_fetch(match, 1);
    return port ? port : g_strdup("");
}

static gboolean names_port(const Reach *reach, const char *port)
{
    for (guint i = 0; i < reach->hosts->len; i++) {
        const NetHost *host = &g_array_index(reach->hosts, NetHost, i);
        if (host_is_loopback(host) &&
            (!host->port || !*port || host->port == g_ascii_strtoll(port, NULL, 10)))
            return TRUE;
    }
    return g_strv_contains((const char *const *)reach->ports, port);
}

gboolean reach_has_address(const Reach *reach, const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    gboolean has_own_server = FALSE;

    if (reach->is_unlimited || simple->remote ||
        simple_has_option(simple, program, "--unix-socket"))
        return TRUE;
    for (guint i = program + 1; i < simple->words->len; i++) {
        const char *word = words_text(simple->words, i);
        g_autofree char *port = loopback_port(word);

        if (port ? names_port(reach, port) : choice_matches("http://*|https://*", word))
            return TRUE;
        has_own_server |= port != NULL;
    }
    return !has_own_server;
}
