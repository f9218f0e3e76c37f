/* A sandbox from a service that speaks E2B's protocol. It has a short lifetime, which a thread
 * renews while it is in use, so that it soon ends by itself if belay is killed. */
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/net/host.h"
#include "core/net/http.h"
#include "core/remote/envd.h"
#include "core/remote/remote.h"

#define STATE_FORMAT 1
#define DEFAULT_LIFETIME_S 120
#define IDLE_US (G_GINT64_CONSTANT(600) * G_USEC_PER_SEC) /* Then it is left to expire. */
#define CREATE_TIMEOUT_MS 60000
#define CALL_TIMEOUT_MS 15000
#define MAX_REPLY_BYTES (1 << 20)
#define NO_NETWORK "{\"allowOut\":[],\"denyOut\":[\"0.0.0.0/0\"]}"

typedef struct {
    const char *name, *variables, *brand, *domain, *create_path;
    gboolean has_older_form; /* Of the request for a sandbox, which must ask for a token. */
    const char *shared_host; /* In these domains, one host serves every sandbox. */
} Service;

static const Service services[] = {
    { "e2b", "E2B_", "E2b", "e2b.app", "/v2/sandboxes", FALSE, "^e2b\\.(app|dev|pro)$" },
    { "novita", "NOVITA_", "Novita", "us-phx-1.sandbox.novita.ai", "/sandboxes", TRUE, NULL },
};

const char *const remote_key_variables[] = { "E2B_API_KEY", "NOVITA_API_KEY", NULL };

typedef struct {
    const Service *service;
    const SandboxSpec *spec;
    char *template, *api, *state_path;
    gint64 lifetime_s;
    gboolean had_one;

    /* While there is a sandbox. */
    char *id;
    Envd *envd;
    char *network; /* The body that last set it. */
    GThread *renewer;
    Cancel *ending;
} Cloud;

static const Service *find_service(const char *name)
{
    gsize length = strcspn(name, ":");

    for (gsize i = 0; i < G_N_ELEMENTS(services); i++)
        if (strlen(services[i].name) == length &&
            !g_ascii_strncasecmp(name, services[i].name, length))
            return &services[i];
    return NULL;
}

static gboolean serves(const char *name)
{
    return find_service(name) != NULL;
}

static const char *variable(const Service *service, const char *suffix, const char *fallback)
{
    g_autofree char *name = g_strconcat(service->variables, suffix, NULL);
    const char *value = g_getenv(name);

    return text_is_blank(value) ? fallback : value;
}

static char *without_last_slash(const char *url)
{
    return g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
}

static gpointer open_way(const SandboxSpec *spec, const char *folder, GError **error)
{
    const Service *service = find_service(spec->place->name);
    const char *colon = strchr(spec->place->name, ':');
    g_autofree char *api =
        g_strconcat("https://api.", variable(service, "DOMAIN", service->domain), NULL);

    if (colon && (!colon[1] || colon[1] == '/')) {
        error_set(error, BELAY_ERROR_USAGE, "\"%s\" is not %s[:TEMPLATE].", spec->place->name,
                  service->name);
        return NULL;
    }
    Cloud *cloud = g_new(Cloud, 1);
    *cloud = (Cloud){
        .service = service,
        .spec = spec,
        .template = g_strdup(colon ? colon + 1 : "base"),
        .api = without_last_slash(variable(service, "API_URL", api)),
        .state_path = folder ? g_build_filename(folder, "sandbox.json", NULL) : NULL,
        .lifetime_s =
            CLAMP(settings_count(spec->settings, "sandbox", "remote_seconds", DEFAULT_LIFETIME_S),
                  1, 3600),
    };
    return cloud;
}

/* Whether it can stand in a header, or with `is_name` also in an address. */
static gboolean is_plain(const char *text, gboolean is_name)
{
    return text &&
           g_regex_match_simple(is_name ? "^\\w[\\w.-]*\\z" : "^[!-~]+\\z", text, G_REGEX_RAW, 0);
}

static char *read_key(const Cloud *cloud, GError **error)
{
    g_autofree char *key = g_strstrip(g_strdup(variable(cloud->service, "API_KEY", "")));

    if (is_plain(key, FALSE))
        return g_steal_pointer(&key);
    error_set(error, BELAY_ERROR_USAGE, "Set %sAPI_KEY to your key for %s%s.",
              cloud->service->variables, cloud->service->name,
              *key ? ": it has a character that no key has" : "");
    return NULL;
}

/* Calls the service. BELAY_ERROR_NOT_FOUND for HTTP 404. `reply` may be NULL. Any thread. */
static gboolean call(const Cloud *cloud, HttpRequest request, const char *path, Cancel *cancel,
                     cJSON **reply, GError **error)
{
    g_autofree char *key = read_key(cloud, error);

    if (!key)
        return FALSE;
    g_autofree char *url = g_strconcat(cloud->api, path, NULL);
    g_autofree char *header = g_strconcat("X-API-Key: ", key, NULL);
    g_autoptr(Http) http = http_new();
    g_autoptr(GError) failure = NULL;
    request.url = url;
    request.headers = CHILD_ARGV(header, request.body ? "Content-Type: application/json" : NULL);
    request.body_length = request.body ? strlen(request.body) : 0;
    request.timeout_ms = request.timeout_ms ? request.timeout_ms : CALL_TIMEOUT_MS;
    request.max_bytes = MAX_REPLY_BYTES;
    if (!http_send(http, &request, cancel, &failure))
        return cancel_allows(cancel, error) &&
               error_set(error, BELAY_ERROR_SANDBOX, "Cannot reach %s: %s.", cloud->api,
                         failure->message);
    g_autoptr(cJSON) json = json_parse(http_body(http)->str, (gssize)http_body(http)->len, NULL);
    if (http_status(http) / 100 == 2) {
        if (reply)
            *reply = g_steal_pointer(&json);
        return TRUE;
    }
    g_autoptr(GString) words = g_string_new(json_string(json, "message", "no reason given"));
    g_string_replace(words, key, "[masked]", 0);
    g_autofree char *line = text_headline(words->str, 300);
    g_autofree char *advice = g_strdup_printf(" Check %sAPI_KEY.", cloud->service->variables);
    return error_set(
        error, http_status(http) == 404 && !reply ? BELAY_ERROR_NOT_FOUND : BELAY_ERROR_SANDBOX,
        "%s answered with HTTP %d: %s%s%s", cloud->service->name, http_status(http), line,
        g_str_has_suffix(line, ".") ? "" : ".", http_status(http) == 401 ? advice : "");
}

static gboolean renew(const Cloud *cloud, Cancel *cancel, GError **error)
{
    g_autofree char *path = g_strdup_printf("/sandboxes/%s/timeout", cloud->id);
    g_autofree char *body =
        g_strdup_printf("{\"timeout\":%" G_GINT64_FORMAT "}", cloud->lifetime_s);

    return call(cloud, (HttpRequest){ .body = body }, path, cancel, NULL, error);
}

static gboolean is_idle(const Cloud *cloud)
{
    return g_get_monotonic_time() - envd_last_use_us(cloud->envd) >= IDLE_US;
}

static gpointer keep_alive(gpointer data)
{
    const Cloud *cloud = data;
    GPollFD ending = { cancel_fd(cloud->ending), G_IO_IN, 0 };

    while (g_poll(&ending, 1, (int)(cloud->lifetime_s * 1000 / 4)) <= 0)
        if (!is_idle(cloud))
            renew(cloud, cloud->ending, NULL);
    return NULL;
}

static void touch(gpointer way, Cancel *cancel)
{
    const Cloud *cloud = way;

    if (cloud->id && is_idle(cloud))
        renew(cloud, cancel, NULL);
}

/* If this fails, the sandbox expires. */
static void remove_sandbox(const Cloud *cloud, const char *id)
{
    g_autofree char *path = g_strconcat("/sandboxes/", id, NULL);

    call(cloud, (HttpRequest){ .method = "DELETE", .timeout_ms = CALL_TIMEOUT_MS / 3 }, path, NULL,
         NULL, NULL);
    unlink(cloud->state_path);
}

static void end_sandbox(Cloud *cloud)
{
    if (!cloud->id)
        return;
    cancel_raise(cloud->ending);
    g_thread_join(cloud->renewer);
    remove_sandbox(cloud, cloud->id);
    g_clear_pointer(&cloud->ending, cancel_free);
    g_clear_pointer(&cloud->envd, envd_unref);
    g_clear_pointer(&cloud->network, g_free);
    g_clear_pointer(&cloud->id, g_free);
}

/* A killed belay may have left one, with a command running and the network open. */
static gboolean end_abandoned(const Cloud *cloud, GError **error)
{
    g_autoptr(cJSON) state = json_load(cloud->state_path, NULL);
    const char *id = json_string(state, "sandbox", NULL);

    if (json_int(state, "format", 0) > STATE_FORMAT)
        return error_set(error, BELAY_ERROR_STORAGE, "%s is from a newer belay. Update belay.",
                         cloud->state_path);
    if (is_plain(id, TRUE))
        remove_sandbox(cloud, id);
    return TRUE;
}

static char *describe_sandbox(const Cloud *cloud)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();

    json_set_string(body, "templateID", cloud->template);
    json_set_number(body, "timeout", (double)cloud->lifetime_s);
    json_set_bool(body, "allow_internet_access", FALSE);
    /* Else anyone who knows the sandbox's id reaches a server that the agent starts. */
    json_set_bool(cJSON_AddObjectToObject(body, "network"), "allowPublicTraffic", FALSE);
    cJSON_AddObjectToObject(body, "metadata");
    cJSON_AddObjectToObject(body, "envVars");
    if (cloud->service->has_older_form) {
        json_set_bool(body, "secure", TRUE);
        json_set_bool(body, "autoPause", FALSE);
    }
    return json_print(body);
}

static char *daemon_url(const Cloud *cloud, const char *id, const char *domain)
{
    const Service *service = cloud->service;

    if (variable(service, "SANDBOX_URL", NULL))
        return without_last_slash(variable(service, "SANDBOX_URL", NULL));
    if (service->shared_host && g_regex_match_simple(service->shared_host, domain, 0, 0))
        return g_strconcat("https://sandbox.", domain, NULL);
    return g_strdup_printf("https://49983-%s.%s", id, domain);
}

static gboolean create(Cloud *cloud, Cancel *cancel, GError **error)
{
    g_autofree char *body = describe_sandbox(cloud);
    g_autoptr(cJSON) reply = NULL;

    if (!call(cloud, (HttpRequest){ .body = body, .timeout_ms = CREATE_TIMEOUT_MS },
              cloud->service->create_path, cancel, &reply, error))
        return FALSE;
    const char *id = json_string(reply, "sandboxID", NULL),
               *token = json_string(reply, "envdAccessToken", NULL);
    const char *domain = json_string(reply, "domain", "");
    domain = *domain ? domain : variable(cloud->service, "DOMAIN", cloud->service->domain);
    if (!is_plain(id, TRUE) || !is_plain(domain, TRUE) || !is_plain(token, FALSE)) {
        if (is_plain(id, TRUE))
            remove_sandbox(cloud, id);
        return error_set(error, BELAY_ERROR_SANDBOX,
                         "%s gave no sandbox that a token guards, so belay uploads nothing to it.",
                         cloud->service->name);
    }
    g_autofree char *url = daemon_url(cloud, id, domain);
    g_autofree char *state =
        g_strdup_printf("{\"format\":%d,\"sandbox\":\"%s\"}", STATE_FORMAT, id);
    cloud->id = g_strdup(id);
    cloud->envd = envd_new(url, cloud->service->brand, id, token);
    cloud->network = g_strdup(NO_NETWORK);
    cloud->ending = cancel_new();
    cloud->renewer = g_thread_new("lifetime", keep_alive, cloud);
    sandbox_progress(cloud->spec, "Made the %s sandbox %s.", cloud->service->name, id);
    return paths_write(cloud->state_path, state, error);
}

static gboolean wake(gpointer way, gboolean *is_lost, Cancel *cancel, GError **error)
{
    Cloud *cloud = way;
    g_autoptr(GError) failure = NULL;

    if (cloud->id && renew(cloud, cancel, &failure))
        return TRUE;
    if (failure && !error_is(failure, BELAY_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    end_sandbox(cloud);
    if (!end_abandoned(cloud, error) || !create(cloud, cancel, error))
        return FALSE;
    *is_lost = cloud->had_one;
    cloud->had_one = TRUE;
    return TRUE;
}

/* The service filters by name or address, and knows no ports. */
static char *describe_network(gboolean everything, const GArray *hosts)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON *allowed = cJSON_AddArrayToObject(body, "allowOut"),
          *denied = cJSON_AddArrayToObject(body, "denyOut");

    json_append_string(everything ? allowed : denied, "0.0.0.0/0");
    for (guint i = 0; !everything && i < hosts->len; i++)
        if (!host_is_private(&g_array_index(hosts, NetHost, i)))
            json_append_string(allowed, g_array_index(hosts, NetHost, i).name);
    return json_print(body);
}

static gboolean set_network(gpointer way, gboolean everything, const GArray *hosts, GError **error)
{
    Cloud *cloud = way;
    g_autofree char *body = describe_network(everything, hosts);
    g_autoptr(GError) failure = NULL;

    if (!cloud->id || g_str_equal(body, cloud->network))
        return TRUE;
    g_autofree char *path = g_strdup_printf("/sandboxes/%s/network", cloud->id);
    if (call(cloud, (HttpRequest){ .method = "PUT", .body = body }, path, NULL, NULL, &failure)) {
        g_free(cloud->network);
        cloud->network = g_steal_pointer(&body);
        return TRUE;
    }
    /* Nobody knows now what it can reach, unless the service has no such call and it never could.
     */
    if (!error_is(failure, BELAY_ERROR_NOT_FOUND) || !g_str_equal(cloud->network, NO_NETWORK))
        end_sandbox(cloud);
    return error_set(error, BELAY_ERROR_SANDBOX, "Cannot change what the sandbox may reach. %s",
                     failure->message);
}

static void close_way(gpointer way)
{
    Cloud *cloud = way;

    end_sandbox(cloud);
    g_free(cloud->template);
    g_free(cloud->api);
    g_free(cloud->state_path);
    g_free(cloud);
}

static const char *title(gconstpointer way)
{
    return ((const Cloud *)way)->service->name;
}

static const char *folder(gconstpointer way G_GNUC_UNUSED)
{
    return "";
}

static gboolean examine(gconstpointer way, GString *fix)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *key = read_key(way, &error);

    if (error)
        g_string_assign(fix, error->message);
    return key != NULL;
}

static gboolean has_sandbox(const Cloud *cloud, GError **error)
{
    return cloud->id || error_set(error, BELAY_ERROR_SANDBOX, "The sandbox has ended.");
}

static gboolean connect_channel(gpointer way, Channel *channel, GError **error)
{
    return has_sandbox(way, error) && envd_connect(((Cloud *)way)->envd, channel, error);
}

static void disconnect(gpointer way G_GNUC_UNUSED, Channel *channel)
{
    envd_disconnect(channel);
}

static gboolean upload(gpointer way, int fd, const char *path, Cancel *cancel, GError **error)
{
    return has_sandbox(way, error) && envd_upload(((Cloud *)way)->envd, fd, path, cancel, error);
}

const Transport e2b_transport = {
    .serves = serves,
    .open = open_way,
    .close = close_way,
    .title = title,
    .folder = folder,
    .examine = examine,
    .connect = connect_channel,
    .disconnect = disconnect,
    .wake = wake,
    .touch = touch,
    .set_network = set_network,
    .upload = upload,
};
