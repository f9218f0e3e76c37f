/* fetch_url: a page as text. Redirects are followed here, so that each host is judged. */
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/net/address.h"
#include "tools/web/web.h"

enum {
    PAGE_BYTES = 5 << 20,
    TIMEOUT_MS = 30000,
    MAX_REDIRECTS = 8,
};

/* One request. */
typedef struct {
    char *url;   /* As curl spells it, so that the host which is judged is the one it dials. */
    char *host;  /* An IPv6 address has its brackets. */
    char *place; /* The host, with the port if it is not the scheme's own. */
    const char *proxy;
    gboolean may_be_private, was_private;
    Http *http;
    GString *body;
    gboolean cut;
} WebVisit;

static void visit_free(WebVisit *visit)
{
    g_free(visit->url);
    g_free(visit->host);
    g_free(visit->place);
    http_free(visit->http);
    g_string_free(visit->body, TRUE);
    g_free(visit);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebVisit, visit_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *value = NULL;

    curl_url_get(url, part, &value, flags);
    char *copy = g_strdup(value);
    curl_free(value);
    return copy;
}

/* `base` is what a relative `target` starts from, or NULL. */
static WebVisit *visit_new(const char *base, const char *target, GError **error)
{
    g_autoptr(CURLU) url = curl_url();

    if (base)
        curl_url_set(url, CURLUPART_URL, base, 0);
    g_autoptr(GString) typed = g_string_new(target);
    g_string_replace(typed, " ", "%20", 0);
    CURLUcode code = curl_url_set(url, CURLUPART_URL, typed->str, CURLU_DEFAULT_SCHEME);
    g_autofree char *scheme = url_part(url, CURLUPART_SCHEME, 0);
    g_autofree char *host = url_part(url, CURLUPART_HOST, 0);
    g_autofree char *port = url_part(url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);

    if (code != CURLUE_OK || !host ||
        (g_strcmp0(scheme, "http") != 0 && g_strcmp0(scheme, "https") != 0)) {
        error_set(error, BELAY_ERROR_ARGUMENT, "%s is no http or https URL.", target);
        return NULL;
    }
    WebVisit *visit = g_new0(WebVisit, 1);
    visit->url = url_part(url, CURLUPART_URL, 0);
    visit->host = g_ascii_strdown(host, -1);
    visit->place = g_strjoin(":", visit->host, port, NULL);
    visit->http = http_new();
    visit->body = g_string_new(NULL);
    return visit;
}

/* Permission */

static gboolean user_named(const Call *call, const WebVisit *visit)
{
    g_auto(GStrv) listed = settings_list(call->env->settings, "web", "private_hosts", "");

    for (char **entry = listed; *entry; entry++)
        if (address_is_named(*entry, visit->place) || !g_ascii_strcasecmp(*entry, visit->host))
            return TRUE;
    g_autofree char *words = call_user_words(call);
    return address_is_named(words, visit->place);
}

static gboolean refuse_private(const WebVisit *visit, GError **error)
{
    return error_set(error, BELAY_ERROR_REFUSED,
                     "%s is a private address, which is fetched only once the user has named it, "
                     "in a message or in [web] private_hosts.",
                     visit->place);
}

/* A call may raise one gate, so a redirect that needs a second is left to another call. */
static gboolean ask_once(Call *call, const WebVisit *visit, const Gate *gate, GError **error)
{
    g_autofree char *this_call = g_strconcat(call->id, " ", NULL);
    g_autofree char *this_gate = g_strconcat(this_call, visit->place, NULL);
    const char *asked = call_noted(call, "web gate");

    if (asked && g_str_has_prefix(asked, this_call) && !g_str_equal(asked, this_gate))
        return error_set(error, BELAY_ERROR_FAILED,
                         "The page redirects to a new host. To go on, fetch %s", visit->url);
    call_note(call, "web gate", this_gate);
    return call_ask(call, gate, error);
}

static gboolean permit(Call *call, const WebVisit *visit, GError **error)
{
    g_autoptr(Gate) gate = NULL;
    g_autofree char *approved = g_strconcat("approved host ", visit->place, NULL);

    if (!policy_judge_tool(call->env->policy, call->tool->name, call->tool->effect, visit->place,
                           &gate, error))
        return FALSE;
    /* A gate that offers no rule comes from the card or the user, and asks every time. */
    if (!gate || (gate->rule && call_noted(call, approved)))
        return TRUE;
    if (!ask_once(call, visit, gate, error))
        return FALSE;
    call_note(call, approved, "yes");
    return TRUE;
}

/* The transfer */

/* The address is judged here, after the lookup, as a name may resolve to anything at any time. */
static curl_socket_t open_socket(void *data, G_GNUC_UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *address)
{
    WebVisit *visit = data;

    if (!visit->may_be_private && !*visit->proxy && address_is_private(&address->addr)) {
        visit->was_private = TRUE;
        return CURL_SOCKET_BAD;
    }
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void set_up(gpointer data, CURL *handle)
{
    WebVisit *visit = data;

    curl_easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, visit);
    curl_easy_setopt(handle, CURLOPT_PROXY, visit->proxy);
    curl_easy_setopt(handle, CURLOPT_NOPROXY, "");
    curl_easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
}

static gboolean take_body(gpointer data, const char *bytes, gsize length)
{
    WebVisit *visit = data;
    gsize spare = PAGE_BYTES - visit->body->len;

    g_string_append_len(visit->body, bytes, (gssize)MIN(length, spare));
    visit->cut = length > spare;
    return !visit->cut;
}

static gboolean visit_run(WebVisit *visit, Call *call, GError **error)
{
    const char *headers[] = { "Accept: text/markdown, text/html;q=0.9, */*;q=0.8", NULL };
    HttpRequest request = { .url = visit->url,
                            .headers = headers,
                            .timeout_ms = TIMEOUT_MS,
                            .max_bytes = 2 * (gint64)PAGE_BYTES,
                            .on_body = take_body,
                            .on_set_up = set_up,
                            .data = visit };
    gboolean looks_private = address_name_is_private(visit->host);
    g_autoptr(GError) problem = NULL;

    visit->may_be_private = user_named(call, visit);
    visit->proxy = looks_private ? "" : settings_text(call->env->settings, "web", "proxy", "");
    if (looks_private && !visit->may_be_private)
        return refuse_private(visit, error);
    if (!permit(call, visit, error))
        return FALSE;
    if (web_send(call, visit->http, &request, &problem))
        return TRUE;
    if (visit->was_private)
        return refuse_private(visit, error);
    return cancel_allows(call->env->cancel, error) &&
           error_set(error, BELAY_ERROR_FAILED, "Cannot fetch %s: %s.", visit->url,
                     problem->message);
}

/* The page */

static char *convert_html(const WebVisit *visit, const char *charset, GError **error)
{
    g_autofree char *program = paths_libexec("belay-html");
    ChildSpec spec = { .argv = CHILD_ARGV(program, "/dev/stdin", visit->url, charset) };
    ChildRun run = { .input = visit->body->str, .input_length = visit->body->len };
    g_autoptr(ChildResult) result = child_run(&spec, &run, NULL);

    if (result && result->code == 0)
        return g_strdup(result->out->str);
    error_set(error, BELAY_ERROR_FAILED, "%s could not turn this page into text.", program);
    return NULL;
}

static char *page_text(const WebVisit *visit, GError **error)
{
    const char *header = http_header(visit->http, "Content-Type");
    g_autofree char *type = g_ascii_strdown(header ? header : "", -1);
    const char *named = strstr(type, "charset=");
    g_autofree char *charset =
        named ? g_strstrip(g_strdelimit(g_strndup(named + 8, strcspn(named + 8, ";")), "\"'", ' '))
              : NULL;
    const GString *body = visit->body;

    if (strstr(type, "html"))
        return convert_html(visit, charset, error);
    char *text = charset
                     ? g_convert(body->str, (gssize)body->len, "UTF-8", charset, NULL, NULL, NULL)
                     : NULL;
    if (text)
        return text;
    if (strlen(body->str) == body->len && !strstr(type, "pdf"))
        return g_strdup(body->str);
    error_set(error, BELAY_ERROR_FAILED,
              "%s is not text (%s). To download it, use run_command with network access.",
              visit->url, type);
    return NULL;
}

static gboolean show_page(Call *call, const WebVisit *visit, GError **error)
{
    int status = http_status(visit->http);

    if (status / 100 != 2)
        return error_set(error, BELAY_ERROR_FAILED, "%s answered HTTP %d.", visit->url, status);
    g_autofree char *text = page_text(visit, error);
    if (!text)
        return FALSE;
    if (visit->cut)
        g_string_append_printf(call->text, "[Only the first %d MiB of the page were fetched.]\n",
                               PAGE_BYTES >> 20);
    if (text_is_blank(text))
        g_string_append(call->text, "[The page has no text; it may need JavaScript.]");
    else
        web_append_untrusted(call, visit->url, text);
    json_set_printf(call->result, "summary", "%zu bytes of text", strlen(text));
    return TRUE;
}

static gboolean fetch_run(Call *call, GError **error)
{
    g_autofree char *url = g_strstrip(g_strdup(json_string(call->args, "url", "")));
    g_autoptr(WebVisit) visit = visit_new(NULL, url, error);

    for (int redirects = 0; visit && visit_run(visit, call, error); redirects++) {
        const char *location = http_header(visit->http, "Location");

        if (http_status(visit->http) / 100 != 3 || !location)
            return show_page(call, visit, error);
        if (redirects == MAX_REDIRECTS)
            return error_set(error, BELAY_ERROR_FAILED, "%s redirects more than %d times.", url,
                             MAX_REDIRECTS);
        g_autoptr(WebVisit) previous = visit;
        visit = visit_new(previous->url, location, error);
    }
    return FALSE;
}

const Tool tool_fetch = {
    .name = "fetch_url",
    .description = "Read a web page as text.",
    .schema = "{\"type\":\"object\",\"required\":[\"url\"],"
              "\"properties\":{\"url\":{\"type\":\"string\"}}}",
    .effect = TOOL_FETCHES,
    .subject = "url",
    .run = fetch_run,
};
