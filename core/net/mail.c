#include "core/net/mail.h"

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/net/http.h"

#define PASSWORD_VARIABLE "BELAY_SMTP_PASSWORD"

enum {
    DEFAULT_ATTACHED_BYTES = 10000000,
    CONNECT_SECONDS = 20,
    TOTAL_SECONDS = 300,
};

const SettingSpec mail_settings[] = {
    { "email", "to", SETTING_TEXT, NULL },
    { "email", "from", SETTING_TEXT, NULL },
    { "email", "smtp_url", SETTING_TEXT, NULL },
    { "email", "user", SETTING_TEXT, NULL },
    { "email", "password_command", SETTING_TEXT, NULL },
    { "email", "ca_file", SETTING_TEXT, NULL },
    { "email", "max_attached_bytes", SETTING_COUNT, NULL },
    { 0 },
};

static const char *setting(const Settings *settings, const char *key)
{
    return settings_text(settings, "email", key, NULL);
}

gboolean mail_is_wanted(const Settings *settings)
{
    return setting(settings, "to") != NULL;
}

static char **recipients(const Settings *settings)
{
    g_auto(GStrv) parts = g_strsplit_set(settings_text(settings, "email", "to", ""), ",;", -1);
    g_autoptr(GStrvBuilder) addresses = g_strv_builder_new();

    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_strv_builder_add(addresses, *part);
    return g_strv_builder_end(addresses);
}

/* The address in [email] from, which may be written NAME <ADDRESS>; else the first recipient. */
static char *sender(const Settings *settings, const char *recipient, char **name)
{
    const char *from = settings_text(settings, "email", "from", recipient);
    const char *open = g_str_has_suffix(from, ">") ? strrchr(from, '<') : NULL;
    g_autofree char *given = g_strndup(from, open ? open - from : 0);

    *name = g_strdup(*g_strstrip(g_strdelimit(given, "\"", ' ')) ? given : "belay");
    return open ? g_strndup(open + 1, strlen(open) - 2) : g_strdup(from);
}

static gboolean check_address(const char *address, const char *where, GError **error)
{
    if (g_regex_match_simple("^[\\w.!#$%&'*+/=?^`{|}~-]+@[\\w.-]+\\z", address, G_REGEX_RAW, 0))
        return TRUE;
    return error_set(error, BELAY_ERROR_USAGE,
                     "%s must be a plain address such as me@example.org, not \"%s\".", where,
                     address);
}

/* The URL may hold a password, so no message quotes it. */
static GUri *parse_server(const Settings *settings, GError **error)
{
    const char *url = setting(settings, "smtp_url");
    g_autoptr(GUri) server =
        url ? g_uri_parse(url, G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED, NULL) : NULL;

    if (server && g_uri_get_host(server) && *g_uri_get_host(server) &&
        (g_str_equal(g_uri_get_scheme(server), "smtp") ||
         g_str_equal(g_uri_get_scheme(server), "smtps")))
        return g_steal_pointer(&server);
    error_set(error, BELAY_ERROR_USAGE,
              "Mail needs a server: set --smtp-url or [email] smtp_url to smtp://HOST:PORT or "
              "smtps://HOST:PORT.");
    return NULL;
}

static gboolean check_login(const Settings *settings, GError **error)
{
    if (!setting(settings, "user"))
        return TRUE;
    if (settings_origin(settings, "email", "smtp_url") == ORIGIN_PROJECT)
        return error_set(error, BELAY_ERROR_USAGE,
                         "Your mail password is not sent to a server that the project's settings "
                         "chose. Pass --smtp-url.");
    if (!setting(settings, "password_command") && !g_getenv(PASSWORD_VARIABLE))
        return error_set(error, BELAY_ERROR_USAGE,
                         "[email] user needs a password: set " PASSWORD_VARIABLE
                         " or [email] password_command.");
    return TRUE;
}

gboolean mail_check(const Settings *settings, GError **error)
{
    g_auto(GStrv) to = recipients(settings);

    if (!*to)
        return error_set(error, BELAY_ERROR_USAGE, "Mail needs an address: pass --email ADDRESS.");
    for (char **address = to; *address; address++)
        if (!check_address(*address, "--email, or [email] to,", error))
            return FALSE;
    g_autofree char *name = NULL, *from = sender(settings, to[0], &name);
    if (!check_address(from, "The address in --email-from, or [email] from,", error))
        return FALSE;
    g_autoptr(GUri) server = parse_server(settings, error);
    return server && check_login(settings, error);
}

static gboolean set_login(CURL *curl, const Settings *settings, GError **error)
{
    const char *command = setting(settings, "password_command");
    ChildSpec spec = { .argv = CHILD_ARGV("/bin/sh", "-c", command), .err = CHILD_INHERITED };

    if (!setting(settings, "user"))
        return TRUE;
    g_autoptr(ChildResult) result = command ? child_run(&spec, NULL, NULL) : NULL;
    if (command && (!result || result->code != 0))
        return error_set(error, BELAY_ERROR_FAILED, "[email] password_command failed.");
    g_autofree char *password = g_strdup(command ? result->out->str : g_getenv(PASSWORD_VARIABLE));
    password[strcspn(password, "\r\n")] = '\0';
    curl_easy_setopt(curl, CURLOPT_USERNAME, setting(settings, "user"));
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
    return TRUE;
}

static void set_transport(CURL *curl, const Settings *settings)
{
    const char *ca_file = setting(settings, "ca_file");
    gboolean local = http_is_loopback(setting(settings, "smtp_url"));

    curl_easy_setopt(curl, CURLOPT_URL, setting(settings, "smtp_url"));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_USE_SSL, (long)(local ? CURLUSESSL_TRY : CURLUSESSL_ALL));
    if (local)
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    http_trust_authorities(curl, ca_file);
    if (local && !ca_file) {
        /* A local relay has a certificate of its own making, and plain text would do as well. */
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static const char *remedy_for(CURLcode code, long reply)
{
    const long login_required = 530;

    if (code == CURLE_LOGIN_DENIED || reply == login_required)
        return "Check [email] user and its password.";
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
        return "Name the certificate that signed the server's in [email] ca_file.";
    if (code == CURLE_USE_SSL_FAILED)
        return "A server on another machine must offer TLS; try smtps://.";
    return "Check the server's URL and the addresses.";
}

static gboolean transmit(CURL *curl, const Settings *settings, const Mail *mail, const char *host,
                         GError **error)
{
    g_auto(GStrv) to = recipients(settings);
    g_autofree char *name = NULL, *from = sender(settings, to[0], &name);
    struct curl_slist *envelope = NULL, *headers = mime_headers(mail, name, from, to);
    curl_mime *body =
        mime_body(curl, mail,
                  settings_count(settings, "email", "max_attached_bytes", DEFAULT_ATTACHED_BYTES));
    char cause[CURL_ERROR_SIZE] = "";
    long reply = 0;

    for (char **address = to; *address; address++)
        envelope = curl_slist_append(envelope, *address);
    curl_easy_setopt(curl, CURLOPT_MAIL_FROM, from);
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, envelope);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_MIMEPOST, body);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply);
    curl_easy_reset(curl);
    curl_mime_free(body);
    curl_slist_free_all(headers);
    curl_slist_free_all(envelope);
    return code == CURLE_OK ||
           error_set(error, BELAY_ERROR_FAILED, "%s did not take the mail (%s). %s", host,
                     *cause ? g_strchomp(cause) : curl_easy_strerror(code),
                     remedy_for(code, reply));
}

gboolean mail_send(const Settings *settings, const Mail *mail, GError **error)
{
    if (!mail_check(settings, error))
        return FALSE;
    g_autoptr(GUri) server = parse_server(settings, NULL);
    CURL *curl = curl_easy_init();

    set_transport(curl, settings);
    gboolean sent = set_login(curl, settings, error) &&
                    transmit(curl, settings, mail, g_uri_get_host(server), error);
    curl_easy_cleanup(curl);
    return sent;
}
