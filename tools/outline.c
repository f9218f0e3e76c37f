/* outline: a file's definitions with their lines, or the source of one of them. */
#include "core/agent/tool.h"
#include "core/base/error.h"
#include "core/syntax/syntax.h"

#define FILE_LIMIT ((gsize)4 << 20)

static void append_outline(GString *out, const GPtrArray *definitions)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(guint));

    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];

        while (ends->len && g_array_index(ends, guint, ends->len - 1) <= definition->first_line)
            g_array_set_size(ends, ends->len - 1);
        g_string_append_printf(out, "%*s%u-%u %s\n", (int)ends->len * 2, "", definition->first_line,
                               definition->last_line, definition->signature);
        g_array_append_val(ends, definition->last_line);
    }
}

/* The last part of a name such as Shop.total or Shop::total. */
static const char *unqualified(const char *name)
{
    const char *start = name + strlen(name);

    while (start > name && !strchr(".:", start[-1]))
        start--;
    return start;
}

static guint append_sources(GString *out, const GPtrArray *definitions, GBytes *content,
                            const char *symbol)
{
    gsize length;
    const char *bytes = g_bytes_get_data(content, &length);
    g_autofree char *text = g_utf8_make_valid(length ? bytes : "", (gssize)length);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = 0, line_count = g_strv_length(lines);

    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];

        if (!g_str_equal(unqualified(definition->name), unqualified(symbol)))
            continue;
        g_string_append_printf(out, "%sLines %u-%u:\n", count++ ? "\n" : "", definition->first_line,
                               definition->last_line);
        for (guint n = definition->first_line; n <= MIN(definition->last_line, line_count); n++)
            g_string_append_printf(out, "%s\n", lines[n - 1]);
    }
    return count;
}

static gboolean outline_run(Call *call, GError **error)
{
    const char *given = json_string(call->args, "path", "");
    const char *symbol = json_string(call->args, "symbol", "");
    g_autofree char *path = workspace_resolve(call->env->workspace, given, error);

    if (!path || !call_permit(call, path, error))
        return FALSE;
    g_autoptr(GBytes) content = workspace_read(call->env->workspace, given, FILE_LIMIT, error);
    if (!content)
        return FALSE;
    g_autoptr(SyntaxTree) tree = syntax_parse(path, content);
    if (!tree)
        return error_set(
            error, BELAY_ERROR_ARGUMENT,
            "%s cannot be outlined. That takes C, C++, Python, JavaScript, TypeScript, "
            "Go, Rust, Java or shell source; use read_file or search_files.",
            given);
    g_autoptr(GPtrArray) definitions = syntax_definitions(tree);
    guint count = *symbol ? append_sources(call->text, definitions, content, symbol) : 0;

    if (!count) {
        if (!definitions->len)
            g_string_append_printf(call->text, "%s has no definitions.\n", given);
        else if (*symbol)
            g_string_append_printf(call->text, "%s does not define %s. It has:\n", given, symbol);
        append_outline(call->text, definitions);
        count = definitions->len;
    }
    json_set_printf(call->result, "summary", "%u definition%s", count, count == 1 ? "" : "s");
    return TRUE;
}

const Tool tool_outline = {
    .name = "outline",
    .description = "List a source file's definitions with their lines, or show one symbol's code.",
    .schema = "{\"type\":\"object\",\"properties\":{\"path\":{\"type\":\"string\"},"
              "\"symbol\":{\"type\":\"string\"}},\"required\":[\"path\"]}",
    .effect = TOOL_READS,
    .rank = TOOL_EXTRA,
    .subject = "path",
    .run = outline_run,
};
