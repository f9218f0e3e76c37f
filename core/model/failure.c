#include "core/model/failure.h"

#include <time.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/error-wording.h"
#include "core/model/raw-text.h"

enum {
    MAX_WORDS = 600,      /* Characters of the server's message that are shown. */
    MAX_READ = 16384,     /* Bytes of its reply that are searched. */
    MAX_WAIT_MS = 600000, /* A server that asks for longer is not waited for. */
};

static const char name_a_model[] = "Pass --model with a name from `belay models`.";
static const char add_credit[] = "Add credit or raise the limit with your provider.";

/* The first row that matches the reply decides; without one, the status does. */
static const struct {
    const char *pattern;
    FailureKind kind;
    const char *remedy;
} rules[] = {
    { "insufficient_quota|enforced_spend_limit_reached|not_enough_balance|credit balance is too low"
      "|specified (API|workspace API) usage limits",
      FAILURE_FINAL, add_credit },
    { "quotaId\"?: ?\"[^\"]*PerDay", FAILURE_FINAL,
      "Today's quota is used up; wait, or choose another model." },
    { "request too large for|request too large.*per min", FAILURE_FINAL,
      "One request exceeds your allowance for a minute; pass a smaller --context-window." },
    { "tool_use_failed|(error parsing|failed to parse) tool call", FAILURE_BAD_CALL, NULL },
    { "\"(code|type)\":\"(?!image_)\\w*(_policy|policy_violation|content_filter|invalid_prompt|"
      "moderation)\\w*\"",
      FAILURE_BLOCKED,
      "The provider's policy blocks this request. Reword the task in a new session, or choose "
      "another model." },
    { "--jinja", FAILURE_FINAL, "Start llama-server with --jinja." },
    { "enable-auto-tool-choice", FAILURE_FINAL,
      "Start vLLM with --enable-auto-tool-choice and --tool-call-parser." },
    { "not support (tools|function calling)|support tool use", FAILURE_FINAL,
      "Choose a model with tools, or set tools = text under [model NAME]." },
    { "model_not_found|model.{0,80}(not found|does not exist)|not a valid model|invalid model",
      FAILURE_FINAL, name_a_model },
};

void failure_clear(Failure *failure)
{
    g_free(failure->words);
    g_free(failure->code);
    g_free(failure->text);
    g_free(failure->remedy);
    g_free(failure->call);
    *failure = (Failure){ 0 };
}

void failure_set(Failure *failure, FailureKind kind, const char *text, const char *remedy)
{
    failure->kind = kind;
    failure->text = g_strdup(text);
    failure->remedy = g_strdup(remedy);
}

gboolean failure_to_error(const Failure *failure, GError **error)
{
    return error_set(error,
                     failure->kind == FAILURE_OVERFLOW || failure->kind == FAILURE_TOO_LARGE
                         ? BELAY_ERROR_OVERFLOW
                         : BELAY_ERROR_SERVER,
                     "%s%s%s", failure->text, failure->remedy ? " " : "",
                     failure->remedy ? failure->remedy : "");
}

void failure_from_transfer(Failure *failure, const Provider *provider, const GError *cause)
{
    g_autofree char *address = provider_address(provider);
    gboolean timed_out = cause->code == CURLE_OPERATION_TIMEDOUT;
    gboolean sent = http_was_sent(provider->http);

    if (cause->code == CURLE_FILESIZE_EXCEEDED) {
        failure_set(failure, FAILURE_FINAL, "The model's reply grew past the size limit.",
                    "Set a lower max_output under [model].");
    } else if (timed_out && sent) {
        failure_set(failure, FAILURE_PASSING, "The model server stalled: it stopped sending.",
                    "If it is only slow, raise stall_seconds under [model].");
    } else if (cause->code == CURLE_PEER_FAILED_VERIFICATION ||
               cause->code == CURLE_SSL_CACERT_BADFILE) {
        failure->kind = FAILURE_FINAL;
        failure->text = g_strdup_printf("Cannot trust %s: %s.", address, cause->message);
        failure->remedy =
            g_strdup_printf("If a private authority signed its certificate, name that authority's "
                            "PEM file as ca_file under [provider %s], or in SSL_CERT_FILE.",
                            provider->name);
    } else if (sent) {
        failure->text = g_strdup_printf("The connection to %s broke: %s.", address, cause->message);
    } else {
        failure->text = g_strdup_printf("Cannot reach %s: %s.", address, cause->message);
        failure->remedy = g_strdup(provider->is_near ? "Start the server, or correct --base-url."
                                                     : "Check the network, and --base-url.");
        if (cause->code == CURLE_URL_MALFORMAT || (timed_out && !provider->was_reached))
            failure->kind = FAILURE_FINAL;
    }
}

/* The part of a reply that is the error, however the server wrapped it. */
static const cJSON *unwrap(const cJSON *value)
{
    if (cJSON_IsArray(value))
        value = cJSON_GetArrayItem(value, 0);
    return json_get(value, "error") && !json_string(value, "message", NULL)
               ? json_get(value, "error")
               : value;
}

static char *message_in(const cJSON *error)
{
    const cJSON *message = json_get(error, json_get(error, "message") ? "message" : "detail");
    const char *upstream = json_string(json_get(error, "metadata"), "raw", NULL);

    if (!message)
        message = error;
    if (!cJSON_IsString(message))
        return json_print(message);
    return g_strconcat(message->valuestring, upstream ? ": " : NULL, upstream, NULL);
}

static char *key_remedy(const Provider *provider)
{
    const KeySource *source = &provider->key_source;

    if (provider->key_withheld)
        return g_strdup("No key goes to a host that a project's settings chose; if you trust it, "
                        "pass it as --base-url.");
    if (source->command)
        return g_strdup("Check the key that key_command prints.");
    if (source->file || source->variable)
        return g_strdup_printf("Check the key in %s.",
                               source->file ? source->file : source->variable);
    if (provider->key_variable)
        return g_strdup_printf("Set %s to its key.", provider->key_variable);
    return g_strdup_printf("Set key_env, key_file or key_command under [provider %s].",
                           provider->name);
}

static void judge_status(Failure *failure, const Provider *provider, const char *body)
{
    int status = failure->status;
    gboolean passes = status == 408 || status == 409 || status == 429 ||
                      (status >= 500 && status != 501) || (status == 402 && failure->wait_ms);

    failure->kind = passes ? FAILURE_PASSING : FAILURE_FINAL;
    if (status == 401 || status == 403 || (!passes && strstr(body, "API key")))
        failure->remedy = key_remedy(provider);
    else if (status == 402)
        failure->remedy = g_strdup(add_credit);
    else if (status == 404 || status == 405 || status / 100 == 3)
        failure->remedy = g_strdup("Check --model, and --base-url, which usually ends in /v1.");
    else if (passes)
        failure->remedy = g_strdup("Try again later with --continue.");
}

static void judge(Failure *failure, const Provider *provider, const char *body)
{
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (!wording_matches(rules[i].pattern, body))
            continue;
        if (rules[i].remedy == name_a_model && failure->status >= 500)
            continue; /* A router may have lost one of its workers for a moment. */
        failure->kind = rules[i].kind;
        failure->remedy = g_strdup(rules[i].remedy);
        return;
    }
    g_autofree char *said = g_strjoin(" ", failure->code, failure->words, NULL);
    if (failure->status != 429 && wording_says_too_many_tokens(said)) {
        failure->kind = FAILURE_OVERFLOW;
        failure->window = wording_window(body);
    } else if (failure->status == 413 || wording_says_too_many_bytes(said)) {
        failure->kind = FAILURE_TOO_LARGE;
    } else {
        judge_status(failure, provider, body);
    }
}

static char *safe_text(const Provider *provider, const char *text)
{
    g_autofree char *redacted = provider_redact(provider, text);

    return raw_text_to_utf8(redacted, MIN(strlen(redacted), MAX_READ), NULL);
}

/* `value` is NULL when the body is not JSON. */
static void read_body(Failure *failure, const Provider *provider, const cJSON *value,
                      const char *raw, const char *lead)
{
    g_autofree char *printed = value ? json_print(value) : g_strdup(raw);
    g_autofree char *message = value ? message_in(unwrap(value)) : g_strdup(raw);
    g_autofree char *body = safe_text(provider, printed);

    failure->words = g_strstrip(safe_text(provider, message));
    g_autofree char *code = g_strjoin(" ", json_string(unwrap(value), "type", ""),
                                      json_string(unwrap(value), "code", ""), NULL);
    failure->code = safe_text(provider, code);
    failure->call = g_strdup(json_string(unwrap(value), "failed_generation", NULL));
    if (!failure->wait_ms)
        failure->wait_ms = wording_wait_ms(body);
    judge(failure, provider, body);

    g_autofree char *line = g_strdelimit(g_strdup(failure->words), "\r\n\t", ' ');
    g_autofree char *shown = text_headline(*line == '<' ? "a web page" : line, MAX_WORDS);
    gboolean is_sentence = *shown && strchr(".!?", shown[strlen(shown) - 1]);
    failure->text = g_strconcat(lead, *shown ? ": " : "", shown, is_sentence ? "" : ".", NULL);
}

static gint64 asked_wait_ms(const Http *http)
{
    const char *precise = http_header(http, "retry-after-ms");
    const char *after = http_header(http, "retry-after");
    double wait_ms = 0;

    if (precise)
        wait_ms = g_ascii_strtod(precise, NULL);
    else if (after && g_ascii_isdigit(*after))
        wait_ms = g_ascii_strtod(after, NULL) * 1000;
    else if (after)
        wait_ms = difftime(curl_getdate(after, NULL), time(NULL)) * 1000;
    return wait_ms > 0 ? (gint64)MIN(wait_ms, G_MAXINT32) : 0;
}

static void refuse_long_wait(Failure *failure)
{
    if (failure->kind != FAILURE_PASSING || failure->wait_ms <= MAX_WAIT_MS)
        return;
    failure->kind = FAILURE_FINAL;
    g_free(failure->remedy);
    failure->remedy = g_strdup_printf("It asks for a wait of %d minutes; then use --continue.",
                                      (int)((failure->wait_ms + 59999) / 60000));
}

void failure_from_status(Failure *failure, const Provider *provider)
{
    const GString *body = http_body(provider->http);
    const char *should_retry = http_header(provider->http, "x-should-retry");
    g_autoptr(cJSON) value = raw_text_parse_json(body->str, body->len);

    failure->status = http_status(provider->http);
    failure->wait_ms = asked_wait_ms(provider->http);
    g_autofree char *lead = g_strdup_printf("The model server answered %d", failure->status);
    read_body(failure, provider, value, body->str, lead);
    if (should_retry && (failure->kind == FAILURE_PASSING || failure->kind == FAILURE_FINAL))
        failure->kind = g_str_equal(should_retry, "true") ? FAILURE_PASSING : FAILURE_FINAL;
    refuse_long_wait(failure);
}

static int status_of(const cJSON *error)
{
    static const struct {
        const char *pattern;
        int status;
    } names[] = {
        { "authentication|invalid_api_key", 401 },
        { "billing", 402 },
        { "permission|residency", 403 },
        { "not_found_error", 404 },
        { "rate_limit", 429 },
        { "overloaded|slow_down", 529 },
        { "invalid_|unsupported_|image", 400 },
    };
    g_autofree char *code = g_utf8_make_valid(json_string(error, "code", ""), -1);
    g_autofree char *type = g_utf8_make_valid(json_string(error, "type", ""), -1);
    gint64 number = json_int(error, "code", g_ascii_strtoll(code, NULL, 10));

    if (number >= 400 && number < 600)
        return (int)number;
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (wording_matches(names[i].pattern, code) || wording_matches(names[i].pattern, type))
            return names[i].status;
    return 500;
}

void failure_from_event(Failure *failure, const Provider *provider, const cJSON *event)
{
    /* Only the error is searched: the rest of an event may quote the conversation. */
    const cJSON *error = unwrap(event);

    failure->status = status_of(error);
    read_body(failure, provider, error, "", "The model server failed during its reply");
    refuse_long_wait(failure);
}
