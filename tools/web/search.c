/* search_web, through SearXNG or Brave. */
#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/web/web.h"

enum {
    SHOWN_RESULTS = 8,
    SNIPPET_CHARACTERS = 400,
    QUERY_CHARACTERS = 400,
    REPLY_BYTES = 5 << 20,
    TIMEOUT_MS = 30000,
};

typedef struct {
    const char *name;
    const char *url;        /* Unless [web] search_url gives one. */
    const char *path;       /* Up to the query. */
    const char *key_header; /* NULL where it takes no key. */
    const char *section;    /* The object that holds "results"; NULL for the reply itself. */
    const char *snippet;
    const char *when_forbidden;
} SearchEngine;

static const SearchEngine engines[] = {
    { .name = "searxng",
      .path = "/search?format=json&q=",
      .snippet = "content",
      .when_forbidden = "The user must add json to search.formats in its settings.yml." },
    { .name = "brave",
      .url = "https://api.search.brave.com/res/v1/web",
      .path = "/search?count=8&text_decorations=false&q=",
      .key_header = "X-Subscription-Token: ",
      .section = "web",
      .snippet = "description",
      .when_forbidden = "The user must check " WEB_BRAVE_KEY "." },
};

/* A URL alone means SearXNG. */
static const SearchEngine *engine_of(const Settings *settings)
{
    for (gsize i = 0; i < G_N_ELEMENTS(engines); i++)
        if (settings_is(settings, "web", "search", engines[i].name))
            return &engines[i];
    return settings_text(settings, "web", "search_url", NULL) ? &engines[0] : NULL;
}

gboolean web_can_search(const Settings *settings, GError **error)
{
    const SearchEngine *engine = engine_of(settings);
    const char *key = g_getenv(WEB_BRAVE_KEY);

    if (!engine)
        return FALSE;
    if (!settings_text(settings, "web", "search_url", engine->url))
        return error_set(error, BELAY_ERROR_USAGE, "Search needs the server in [web] search_url.");
    if (engine->key_header && (text_is_blank(key) || strpbrk(key, "\r\n")))
        return error_set(error, BELAY_ERROR_USAGE,
                         "Search needs Brave's key, on one line, in " WEB_BRAVE_KEY ".");
    if (engine->key_header && settings_origin(settings, "web", "search_url") == ORIGIN_PROJECT)
        return error_set(error, BELAY_ERROR_USAGE,
                         "Brave's key is not sent to a search_url that the project chose.");
    return TRUE;
}

static char *query_url(const Settings *settings, const SearchEngine *engine, const char *query)
{
    g_autoptr(GRegex) tail = g_regex_new("(/search)?/*$", 0, 0, NULL);
    g_autofree char *base = g_regex_replace_literal(
        tail, settings_text(settings, "web", "search_url", engine->url), -1, 0, "", 0, NULL);
    g_autofree char *escaped = g_uri_escape_string(query, NULL, FALSE);

    return g_strconcat(base, engine->path, escaped, NULL);
}

static cJSON *ask_engine(Call *call, const SearchEngine *engine, const char *query, GError **error)
{
    g_autoptr(Http) http = http_new();
    g_autofree char *url = query_url(call->env->settings, engine, query);
    g_autofree char *key = g_strconcat(engine->key_header, g_getenv(WEB_BRAVE_KEY), NULL);
    const char *headers[] = { "Accept: application/json", key, NULL };
    HttpRequest request = { .url = url,
                            .headers = headers,
                            .follow_redirects = !key,
                            .timeout_ms = TIMEOUT_MS,
                            .max_bytes = REPLY_BYTES };

    if (!web_send(call, http, &request, error)) {
        g_prefix_error(error, "The search server did not answer: ");
        return NULL;
    }
    int status = http_status(http);
    const GString *body = http_body(http);
    cJSON *reply = status == 200 ? json_parse(body->str, (gssize)body->len, NULL) : NULL;
    if (!reply)
        error_set(error, BELAY_ERROR_FAILED, "The search server gave HTTP %d and no results. %s",
                  status,
                  status == 429 ? "Its rate limit is reached, so go on without it for now."
                  : status == 401 || status == 403 || status == 422
                      ? engine->when_forbidden
                      : "The user must check [web] search_url.");
    return reply;
}

static int list_results(GString *out, const SearchEngine *engine, const cJSON *reply)
{
    const cJSON *results =
        json_get(engine->section ? json_get(reply, engine->section) : reply, "results");
    int count = 0;

    for (const cJSON *result = results ? results->child : NULL; result && count < SHOWN_RESULTS;
         result = result->next) {
        g_autofree char *title = text_headline(json_string(result, "title", ""), 200);
        g_autofree char *snippet =
            text_headline(json_string(result, engine->snippet, ""), SNIPPET_CHARACTERS);
        g_string_append_printf(out, "\n%d. %s\n%s\n%s\n", ++count, title,
                               json_string(result, "url", ""), snippet);
    }
    return count;
}

static gboolean search_web_run(Call *call, GError **error)
{
    const SearchEngine *engine = engine_of(call->env->settings);
    const char *query = json_string(call->args, "query", "");

    if (text_is_blank(query) || g_utf8_strlen(query, -1) > QUERY_CHARACTERS)
        return error_set(error, BELAY_ERROR_ARGUMENT, "Pass a few keywords as query.");
    if (!call_permit(call, NULL, error))
        return FALSE;
    call_note(call, WEB_SEARCHED_NOTE, "yes");
    g_autoptr(cJSON) reply = ask_engine(call, engine, query, error);
    if (!reply)
        return FALSE;

    g_autoptr(GString) list = g_string_new(NULL);
    int count = list_results(list, engine, reply);
    if (count)
        web_append_untrusted(call, "a web search's top results", list->str);
    else
        g_string_append(call->text, cJSON_GetArraySize(json_get(reply, "unresponsive_engines"))
                                        ? "No results, and some of the server's engines are down."
                                        : "No results. Try fewer or other words.");
    json_set_printf(call->result, "summary", "%d result%s", count, count == 1 ? "" : "s");
    return TRUE;
}

const Tool tool_search_web = {
    .name = "search_web",
    .description = "Search the web.",
    .schema = "{\"type\":\"object\",\"required\":[\"query\"],"
              "\"properties\":{\"query\":{\"type\":\"string\"}}}",
    .effect = TOOL_FETCHES,
    .subject = "query",
    .run = search_web_run,
};
