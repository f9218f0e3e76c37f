#include "core/net/host.h"

#include <arpa/inet.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/net/address.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "._-"
#define MAX_TEXT_BYTES 1024

static gboolean read_ipv6(const char *text, NetHost *host)
{
    struct in6_addr address;

    host->is_address = TRUE;
    return inet_pton(AF_INET6, text, &address) == 1 &&
           inet_ntop(AF_INET6, &address, host->name, sizeof host->name);
}

static gboolean read_name(const char *text, NetHost *host)
{
    gboolean is_pattern = g_str_has_prefix(text, "*.");
    const char *bare = text + (is_pattern ? strlen("*.") : 0);
    g_autofree char *ascii = g_str_is_ascii(bare) ? g_strdup(bare) : g_hostname_to_ascii(bare);
    g_autofree char *name = g_ascii_strdown(ascii ? ascii : "", -1);
    struct in_addr address;

    if (g_str_has_suffix(name, "."))
        name[strlen(name) - 1] = '\0';
    if (!*name || *name == '.' || name[strspn(name, NAME_CHARACTERS)] || strstr(name, "..") ||
        g_str_has_suffix(name, "."))
        return FALSE;
    /* A resolver also takes 0x7f.1 and 2130706433 for addresses. */
    host->is_address = inet_aton(name, &address) != 0;
    if (host->is_address)
        return !is_pattern && inet_ntop(AF_INET, &address, host->name, sizeof host->name);
    return g_snprintf(host->name, sizeof host->name, "%s%s", is_pattern ? "*." : "", name) <=
           HOST_NAME_LIMIT;
}

static gboolean read_host(const char *text, NetHost *host)
{
    g_autofree char *name = g_strdup(text);
    char *colon = strrchr(name, ':');
    guint64 port = 0;

    if (*name != '[' && colon != strchr(name, ':'))
        return read_ipv6(name, host);
    if (colon && !g_str_has_suffix(name, "]")) {
        if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &port, NULL))
            return FALSE;
        *colon = '\0';
    }
    host->port = (int)port;
    if (*name != '[' || !g_str_has_suffix(name, "]"))
        return read_name(name, host);
    name[strlen(name) - 1] = '\0';
    return read_ipv6(name + 1, host);
}

gboolean host_parse(const char *text, NetHost *host, GError **error)
{
    *host = (NetHost){ 0 };
    if (strlen(text) <= MAX_TEXT_BYTES && g_utf8_validate(text, -1, NULL) && read_host(text, host))
        return TRUE;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *shown = text_headline(valid, 80);
    if (strchr(text, '@')) /* What stands before it may be a password. */
        return error_set(error, BELAY_ERROR_USAGE, "Name a host without a user or a password.");
    return error_set(error, BELAY_ERROR_USAGE, "\"%s\" is no host. %s", shown,
                     strpbrk(text, ", ") ? "Name one at a time, with semicolons in a list."
                     : strchr(text, '/') ? "Give its name alone, with no scheme, path or range."
                                         : "Write NAME, *.NAME or NAME:PORT.");
}

gboolean host_of_url(const char *url, NetHost *host)
{
    gboolean is_secure = g_ascii_strncasecmp(url, "https://", strlen("https://")) == 0;

    if (!is_secure && g_ascii_strncasecmp(url, "http://", strlen("http://")) != 0)
        return FALSE;
    const char *start = strchr(url, '/') + 2;
    g_autofree char *authority = g_strndup(start, strcspn(start, "/?#"));
    const char *at = strrchr(authority, '@');

    if (!host_parse(at ? at + 1 : authority, host, NULL) || host_is_pattern(host))
        return FALSE;
    if (!host->port)
        host->port = is_secure ? 443 : 80;
    return TRUE;
}

char *host_text(const NetHost *host)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, strchr(host->name, ':') ? "[%s]" : "%s", host->name);
    if (host->port)
        g_string_append_printf(text, ":%d", host->port);
    return g_string_free(text, FALSE);
}

NetHost host_as_listed(const NetHost *host)
{
    NetHost listed = *host;

    if (!host->is_address && (host->port == 80 || host->port == 443))
        listed.port = 0;
    return listed;
}

gboolean host_is_pattern(const NetHost *host)
{
    return *host->name == '*';
}

gboolean host_is_private(const NetHost *host)
{
    return address_name_is_private(host->name);
}

gboolean host_is_loopback(const NetHost *host)
{
    return host->is_address ? g_str_has_prefix(host->name, "127.") || g_str_equal(host->name, "::1")
                            : host_is_private(host);
}

GArray *host_list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(NetHost));
}

GArray *host_list_parse(char *const *texts, GError **error)
{
    g_autoptr(GArray) list = host_list_new();

    for (NetHost host; *texts; texts++) {
        if (!host_parse(*texts, &host, error))
            return NULL;
        host_list_add(list, &host);
    }
    return g_steal_pointer(&list);
}

static gboolean covers(const NetHost *entry, const NetHost *host)
{
    if (entry->port && entry->port != host->port)
        return FALSE;
    return host_is_pattern(entry)
               ? !host->is_address && g_str_has_suffix(host->name, entry->name + 1)
               : g_str_equal(entry->name, host->name);
}

gboolean host_list_covers(const GArray *list, const NetHost *host)
{
    for (guint i = 0; list && i < list->len; i++)
        if (covers(&g_array_index(list, NetHost, i), host))
            return TRUE;
    return FALSE;
}

void host_list_add(GArray *list, const NetHost *host)
{
    if (!host_list_covers(list, host))
        g_array_append_vals(list, host, 1);
}

void host_list_extend(GArray *list, const GArray *more)
{
    for (guint i = 0; more && i < more->len; i++)
        host_list_add(list, &g_array_index(more, NetHost, i));
}

char **host_list_texts(const GArray *list)
{
    char **texts = g_new0(char *, list->len + 1);

    for (guint i = 0; i < list->len; i++)
        texts[i] = host_text(&g_array_index(list, NetHost, i));
    return texts;
}

char *host_list_join(const GArray *list, const char *separator)
{
    g_auto(GStrv) texts = host_list_texts(list);

    return g_strjoinv(separator, texts);
}
