#include "core/policy/gate.h"

#include "core/base/error.h"
#include "core/base/text.h"

static const struct {
    const char *name;
    const char *words; /* A word of a card's phrase that starts so means this kind. */
} kinds_table[] = {
    [GATE_DELETE] = { "delete", "delet|remov|drop|destr|eras|wip(e|ing)|purg|truncat|rm\\b" },
    [GATE_DEPLOY] = { "deploy", "(re)?deploy|publish|releas|push|ship|roll.?out" },
    [GATE_CREDENTIALS] = { "credentials",
                           "credential|secret|password|token|keys?\\b|auth(?!or\\b)|log.?in" },
    [GATE_NETWORK] = { "network", "network|internet|web\\b|download" },
    [GATE_HOST] = { "host", "host|sandbox" },
    [GATE_TOOL] = { "tool", "tool|mcp\\b" },
    [GATE_SERVICE] = { "service", "service|database|migrat" },
};

Gate *gate_new(GateKind kind, const char *subject, const char *reason)
{
    Gate *gate = g_new(Gate, 1);

    *gate = (Gate){
        .kind = kind,
        .subject = g_strdup(subject),
        .reason = g_strdup(reason),
        .files = g_ptr_array_new_with_free_func(g_free),
    };
    return gate;
}

void gate_free(Gate *gate)
{
    if (!gate)
        return;
    g_free(gate->subject);
    g_free(gate->reason);
    g_ptr_array_unref(gate->files);
    g_free(gate->rule);
    g_free(gate->scope);
    g_strfreev(gate->registries);
    g_free(gate);
}

const char *gate_kind_name(GateKind kind)
{
    return kinds_table[kind].name;
}

gboolean gate_kind_from_name(const char *name, GateKind *kind)
{
    for (*kind = GATE_DELETE; *kind < G_N_ELEMENTS(kinds_table); ++*kind)
        if (g_str_equal(name, kinds_table[*kind].name))
            return TRUE;
    return FALSE;
}

gboolean gate_kinds_from_phrase(const char *phrase, guint *kinds, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    *kinds = 0;
    for (guint kind = 0; kind < G_N_ELEMENTS(kinds_table); kind++) {
        g_autofree char *pattern = g_strdup_printf("(?<![a-z])(%s)", kinds_table[kind].words);

        if (g_regex_match_simple(pattern, phrase, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            *kinds |= 1U << kind;
        g_ptr_array_add(names, (gpointer)kinds_table[kind].name);
    }
    g_autofree char *list = text_join(names, ", ");
    return *kinds || error_set(error, BELAY_ERROR_USAGE,
                               "\"%s\" names no kind of gate. The kinds are %s.", phrase, list);
}

void gate_to_json(const Gate *gate, cJSON *event)
{
    json_set_string(event, "kind", gate_kind_name(gate->kind));
    json_set_string(event, "subject", gate->subject);
    json_set_string(event, "reason", gate->reason);
    json_set_strings(event, "files", gate->files);
    json_set_string(event, "rule", gate->rule);
    json_set_string(event, "scope", gate->scope);
    if (gate->registries)
        json_set_strv(event, "registries", gate->registries);
    json_set_bool(event, "host", gate->host);
    json_set_bool(event, "after", gate->after);
}
