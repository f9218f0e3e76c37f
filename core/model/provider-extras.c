#include "core/model/provider-extras.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

typedef struct {
    ProviderExtras *extras;
    const char *place; /* Where the headers were written, for errors. These never show a value. */
    GError *error;
} HeaderReader;

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text,
                                G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static gboolean expand_variable(const GMatchInfo *match, GString *out, gpointer data)
{
    HeaderReader *reader = data;
    g_autofree char *name = g_match_info_fetch(match, 1);

    if (text_is_blank(g_getenv(name)))
        return !error_set(&reader->error, BELAY_ERROR_USAGE, "%s uses ${%s}, which is not set.",
                          reader->place, name);
    g_string_append(out, g_getenv(name));
    return FALSE;
}

static void add_header(HeaderReader *reader, const char *given_name, const char *given_value)
{
    g_autoptr(GRegex) variable = g_regex_new("\\$\\{(\\w+)\\}", G_REGEX_RAW, 0, NULL);
    g_autofree char *name = g_strstrip(g_strdup(given_name));
    g_autofree char *value = g_strstrip(
        g_regex_replace_eval(variable, given_value, -1, 0, 0, expand_variable, reader, NULL));

    if (reader->error)
        return;
    if (!matches("^[\\w.!#$%&'*+^`|~-]+$", name) ||
        !matches("^[^\\x00-\\x08\\x0a-\\x1f\\x7f]+$", value)) {
        error_set(&reader->error, BELAY_ERROR_USAGE,
                  "%s has a header without a name or a value, or with a line break in it. Write: "
                  "Name: value; Name: value",
                  reader->place);
        return;
    }
    g_ptr_array_add(reader->extras->headers, g_strconcat(name, ": ", value, NULL));
    /* The secret of "Bearer TOKEN" is its last word. */
    if (matches("auth|key|token|secret|cookie|password", name))
        g_ptr_array_add(reader->extras->secrets,
                        g_strdup(strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value));
}

/* A JSON object, or headers with semicolons or line breaks between them. */
static void read_headers(HeaderReader *reader, const char *text)
{
    if (!text || reader->error)
        return;
    if (*text == '{') {
        g_autoptr(cJSON) object = json_parse(text, -1, NULL);
        const cJSON *member;
        if (!object)
            error_set(&reader->error, BELAY_ERROR_USAGE, "%s starts as JSON, but is not JSON.",
                      reader->place);
        cJSON_ArrayForEach (member, object)
            if (!reader->error)
                add_header(reader, member->string, json_string(object, member->string, ""));
        return;
    }
    /* A semicolon that no name follows is a part of the value, as in a cookie. */
    g_auto(GStrv) lines = g_regex_split_simple("\\n|;(?=\\s*([\\w-]+\\s*:|$))", text,
                                               G_REGEX_RAW | G_REGEX_NO_AUTO_CAPTURE, 0);
    for (char **line = lines; *line && !reader->error; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 2);
        if (!text_is_blank(*line))
            add_header(reader, parts[0], parts[1] ? parts[1] : "");
    }
}

static gboolean read_body(ProviderExtras *extras, const char *group, const char *text,
                          GError **error)
{
    static const char *const own[] = { "messages", "input", "system", "instructions", "tools" };
    g_autoptr(GError) cause = NULL;

    if (!text)
        return TRUE;
    extras->body = json_parse(text, -1, &cause);
    if (!cJSON_IsObject(extras->body))
        return error_set(
            error, BELAY_ERROR_USAGE,
            "[%s] body must be one JSON object on one line, such as {\"top_k\": 20}. %s", group,
            cause ? cause->message : "It is another value.");
    for (gsize i = 0; i < G_N_ELEMENTS(own); i++)
        if (json_get(extras->body, own[i]))
            return error_set(error, BELAY_ERROR_USAGE,
                             "[%s] body cannot set \"%s\", which belay writes.", group, own[i]);
    return TRUE;
}

static gboolean read_ca_file(ProviderExtras *extras, const char *group, const char *path,
                             GError **error)
{
    if (!path)
        return TRUE;
    g_autofree char *whole = paths_expand_home(path);
    extras->ca_file = g_path_is_absolute(whole) ? g_strdup(whole) : paths_config(whole);
    return access(extras->ca_file, R_OK) == 0 ||
           error_set_errno(error, BELAY_ERROR_USAGE, "Cannot read %s, the ca_file of [%s]",
                           extras->ca_file, group);
}

gboolean provider_extras_read(ProviderExtras *extras, const Settings *settings, const char *group,
                              const char *headers_variable, GError **error)
{
    static const char *const keys[] = { "headers", "body", "ca_file" };
    g_autofree char *place = g_strdup_printf("[%s] headers", group);
    HeaderReader reader = { .extras = extras, .place = place };

    extras->headers = g_ptr_array_new_with_free_func(g_free);
    extras->secrets = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        if (settings_origin(settings, group, keys[i]) == ORIGIN_PROJECT)
            return error_set(
                error, BELAY_ERROR_USAGE,
                "A project cannot set [%s] %s. Move it from .belay/config to your own settings.",
                group, keys[i]);
    read_headers(&reader, settings_text(settings, group, "headers", NULL));
    reader.place = headers_variable;
    read_headers(&reader, headers_variable ? g_getenv(headers_variable) : NULL);
    if (reader.error) {
        g_propagate_error(error, reader.error);
        return FALSE;
    }
    return read_body(extras, group, settings_text(settings, group, "body", NULL), error) &&
           read_ca_file(extras, group, settings_text(settings, group, "ca_file", NULL), error);
}

void provider_extras_clear(ProviderExtras *extras)
{
    g_clear_pointer(&extras->headers, g_ptr_array_unref);
    g_clear_pointer(&extras->secrets, g_ptr_array_unref);
    g_clear_pointer(&extras->body, cJSON_Delete);
    g_clear_pointer(&extras->ca_file, g_free);
}

gboolean provider_extras_replace(const ProviderExtras *extras, const char *line)
{
    for (guint i = 0; i < extras->headers->len; i++)
        if (!g_ascii_strncasecmp(extras->headers->pdata[i], line, strcspn(line, ":") + 1))
            return TRUE;
    return FALSE;
}

void provider_extras_merge(cJSON *object, const cJSON *patch)
{
    const cJSON *member;

    cJSON_ArrayForEach (member, patch) {
        if (cJSON_IsNull(member)) {
            cJSON_DeleteItemFromObjectCaseSensitive(object, member->string);
        } else if (!cJSON_IsObject(member)) {
            json_set_copy(object, member->string, member);
        } else {
            if (!cJSON_IsObject(json_get(object, member->string)))
                json_set_take(object, member->string, cJSON_CreateObject());
            provider_extras_merge(json_get(object, member->string), member);
        }
    }
}
