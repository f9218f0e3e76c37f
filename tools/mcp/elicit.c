#include "tools/mcp/elicit.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/mcp/form.h"

#define LEAVE_OUT "(leave it out)"

enum {
    MESSAGE_BYTES = 2000,
    MAX_FIELDS = 20,
    MAX_TRIES = 3,
};

static const char resend_warning[] =
    "\nThe call ends when belay stops, so a yes sends it a second time. Whatever the server did "
    "before it asked, it may do twice.";

/* The journal finds an answer by the words of its question, so a question that a server repeats
 * must be worded anew to reach the user again. */
static char *heading_for(const char *server, const cJSON *params, GHashTable *asked)
{
    g_autofree char *message =
        text_clip(json_string(params, "message", ""), MESSAGE_BYTES, "It is too long.");
    char *heading = g_strdup_printf("The MCP server %s asks: %s", server, message);

    for (guint time = 2; !g_hash_table_add(asked, g_strdup(heading)); time++) {
        g_free(heading);
        heading = g_strdup_printf("The MCP server %s asks again (%u): %s", server, time, message);
    }
    return heading;
}

static gboolean fail_declined(GError **error)
{
    return error_set(error, BELAY_ERROR_REFUSED, "The user declined.");
}

static gboolean ask_field(Call *call, const char *server, const char *heading, const cJSON *field,
                          gboolean required, cJSON *content, GError **error)
{
    g_autofree char *label = mcp_field_describe(field);
    g_autoptr(GPtrArray) choices = mcp_field_choices(field);
    const cJSON *usual = json_get(field, "default");
    g_autofree char *usual_text = mcp_field_default(field), *fault = g_strdup("");

    if (!required)
        g_ptr_array_add(choices, g_strdup(LEAVE_OUT));
    g_ptr_array_add(choices, NULL);
    for (int try = 1; try <= MAX_TRIES; try++) {
        g_autofree char *text = g_strdup_printf("%s\n%s%s", heading, label, fault);
        const cJSON *answer = call_question(call, server, text, (char **)choices->pdata,
                                            mcp_field_is_free(field), error);
        g_autoptr(GError) problem = NULL;

        if (!answer)
            return FALSE;
        if (json_is(answer, "decision", "no"))
            return fail_declined(error);
        const char *typed = json_string(answer, "text", "");
        if (!required && (g_str_equal(typed, LEAVE_OUT) || (!*typed && !usual)))
            return TRUE;
        gboolean is_usual = usual && (!*typed || g_strcmp0(typed, usual_text) == 0);
        cJSON *value =
            is_usual ? cJSON_Duplicate(usual, TRUE) : mcp_field_read(field, typed, &problem);
        if (!problem) {
            json_set_take(content, field->string, value);
            return TRUE;
        }
        g_free(fault);
        fault = g_strdup_printf("\n%s (Try %d of %d.)", problem->message, try + 1, MAX_TRIES);
    }
    return fail_declined(error);
}

/* The warning is a part of the subject, so that a yes that was given without it does not count. */
static gboolean confirm(Call *call, const char *heading, const char *detail, const char *reason,
                        gboolean resends, GError **error)
{
    g_autofree char *subject =
        g_strconcat(heading, "\n", detail, resends ? resend_warning : "", NULL);
    g_autoptr(Gate) gate = gate_new(GATE_TOOL, subject, reason);

    return call_ask(call, gate, error);
}

static gboolean fill_form(Call *call, const char *server, const char *heading, const cJSON *schema,
                          cJSON *content, gboolean resends, GError **error)
{
    const cJSON *fields = json_get(schema, "properties"), *field;
    g_auto(GStrv) required = json_strv(schema, "required");
    int count = cJSON_GetArraySize(fields);

    if (count > MAX_FIELDS || (count && !cJSON_IsObject(fields)))
        return fail_declined(error);
    cJSON_ArrayForEach (field, fields) {
        /* A lone yes or no needs no question before the gate. */
        if (count == 1 && json_is(field, "type", "boolean"))
            json_set_bool(content, field->string, TRUE);
        else if (!ask_field(call, server, heading, field,
                            g_strv_contains((const char **)required, field->string), content,
                            error))
            return FALSE;
    }
    g_autofree char *values = json_print(content);
    return confirm(call, heading, values, "A yes sends the server these values.", resends, error);
}

/* belay never opens or fetches the page itself. */
static gboolean offer_page(Call *call, const char *heading, const char *url, gboolean resends,
                           GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);

    if (!uri || !g_uri_get_host(uri) || !g_str_has_prefix(g_uri_get_scheme(uri), "http"))
        return fail_declined(error);
    g_autofree char *host = g_hostname_to_ascii(g_uri_get_host(uri));
    g_autofree char *reason = g_strdup_printf(
        "The page is on %s. If you trust that, open it in your browser, and say yes when you are "
        "done there.",
        host ? host : "an invalid host");
    return confirm(call, heading, url, reason, resends, error);
}

cJSON *mcp_elicit(Call *call, const char *server, const cJSON *params, GHashTable *asked,
                  gboolean resends, GError **error)
{
    g_autofree char *heading = heading_for(server, params, asked);
    g_autoptr(cJSON) result = cJSON_CreateObject(), content = cJSON_CreateObject();
    g_autoptr(GError) problem = NULL;
    gboolean is_page = json_is(params, "mode", "url");
    gboolean agreed =
        is_page ? offer_page(call, heading, json_string(params, "url", ""), resends, &problem)
                : fill_form(call, server, heading, json_get(params, "requestedSchema"), content,
                            resends, &problem);

    if (!agreed && !error_is(problem, BELAY_ERROR_REFUSED)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    json_set_string(result, "action", agreed ? "accept" : "decline");
    if (agreed && !is_page)
        json_set_take(result, "content", g_steal_pointer(&content));
    return g_steal_pointer(&result);
}
