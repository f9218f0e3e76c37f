#include "core/model/refused-tools.h"

#include "core/model/error-wording.h"

static gboolean is_bad_request(const Failure *failure)
{
    return failure->kind == FAILURE_FINAL && (failure->status == 400 || failure->status == 422);
}

/* The index of the tool whose schema was refused; else -1. */
static int find_bad_schema(const ModelRequest *request, const Failure *failure)
{
    const char *words = failure->words;

    if (!is_bad_request(failure) || !wording_matches("schema|parameters", words))
        return -1;
    for (guint i = 0; i < request->tool_count; i++) {
        g_autofree char *name = g_regex_escape_string(request->tools[i].name, -1);
        g_autofree char *pattern = g_strdup_printf("(function|tool):? ['\"`]?%s(?![\\w-])", name);
        if (wording_matches(pattern, words))
            return (int)i;
    }
    /* Gemini counts declarations inside one tool. */
    double index = wording_number("function_declarations\\[(\\d+)", words);
    if (index < 0)
        index = wording_number("\\btools[.\\[](\\d+)", words);
    return index < request->tool_count ? (int)index : -1;
}

/* How many tools the server takes, if that is what it refused; else 0. */
static guint find_most_tools(const ModelRequest *request, const Failure *failure)
{
    double most = is_bad_request(failure)
                      ? wording_number("\\btools\\b.{0,80}?(?:maximum(?: length| number of "
                                       "items)?(?: is| of)?|at most) (\\d+)",
                                       failure->words)
                      : 0;

    return most > 0 && most < request->tool_count ? (guint)most : 0;
}

gboolean refused_tools_explain(const ModelRequest *request, const Failure *failure)
{
    return find_bad_schema(request, failure) >= 0 || find_most_tools(request, failure);
}

gboolean refused_tools_learn(GHashTable *refused, const ModelRequest *request,
                             const Failure *failure, const ModelListener *listener)
{
    int bad = find_bad_schema(request, failure);
    guint most = find_most_tools(request, failure);

    if (bad >= 0 && request->tool_count > 1) {
        g_hash_table_add(refused, g_strdup(request->tools[bad].name));
        listener_notice(listener, "The tool %s is left out. %s", request->tools[bad].name,
                        failure->text);
        return TRUE;
    }
    if (!most)
        return FALSE;
    for (guint i = most; i < request->tool_count; i++)
        g_hash_table_add(refused, g_strdup(request->tools[i].name));
    listener_notice(listener,
                    "The server takes %u tools, so the last %u are left out, from %s on. List the "
                    "ones that you need as \"tools\" in mcp.json.",
                    most, request->tool_count - most, request->tools[most].name);
    return TRUE;
}

GArray *refused_tools_leave_out(GHashTable *refused, const ModelRequest *request)
{
    GArray *tools = g_array_sized_new(FALSE, FALSE, sizeof(ToolSpec), request->tool_count);

    for (guint i = 0; i < request->tool_count; i++)
        if (!g_hash_table_contains(refused, request->tools[i].name))
            g_array_append_val(tools, request->tools[i]);
    return tools;
}
