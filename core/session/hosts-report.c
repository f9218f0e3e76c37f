#include "core/session/hosts-report.h"

#include "core/policy/registries.h"

static void set_list_take(cJSON *report, const char *key, GArray *list)
{
    g_auto(GStrv) texts = host_list_texts(list);

    json_set_strv(report, key, texts);
    g_array_unref(list);
}

/* An address says little without the name that led to it. */
static void set_refused(cJSON *report, AllowedHosts *hosts)
{
    GArray *refused = allowed_hosts_refused(hosts);
    cJSON *words = cJSON_AddArrayToObject(report, "refused_in_words");

    for (guint i = 0; i < refused->len; i++) {
        g_autoptr(GArray) one = host_list_new();

        host_list_add(one, &g_array_index(refused, NetHost, i));
        g_autofree char *text = allowed_hosts_describe(hosts, one);
        json_append_string(words, text);
    }
    set_list_take(report, "refused", refused);
}

static GArray *read_list(const cJSON *request, const char *key, GError **error)
{
    g_auto(GStrv) texts = json_strv(request, key);

    return host_list_parse(texts, error);
}

gboolean hosts_report(AllowedHosts *hosts, const Project *project, const cJSON *request,
                      cJSON *report, GError **error)
{
    HostSource source = json_is(request, "for", "session") ? HOSTS_FOR_SESSION : HOSTS_FOR_PROJECT;
    g_autoptr(GArray) allow = read_list(request, "allow", error);
    g_autoptr(GArray) forget = allow ? read_list(request, "forget", error) : NULL;

    if (!forget || (forget->len && !allowed_hosts_forget(hosts, forget, error)) ||
        (allow->len && !allowed_hosts_add(hosts, source, allow, error)))
        return FALSE;
    g_autoptr(GArray) registries = registries_of_project(project);
    set_list_take(report, "in_settings", allowed_hosts_from(hosts, HOSTS_IN_SETTINGS));
    set_list_take(report, "for_project", allowed_hosts_from(hosts, HOSTS_FOR_PROJECT));
    set_list_take(report, "for_session", allowed_hosts_from(hosts, HOSTS_FOR_SESSION));
    set_refused(report, hosts);
    set_list_take(report, "registries", allowed_hosts_lacking(hosts, registries));
    return TRUE;
}
