#include "tools/notebook.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"

enum {
    OUTPUT_BYTES = 2000,
    CELL_DEPTH = 3, /* Inside the notebook, its list of cells and one cell. */
};

/* Where a cell's "source" value stands in the notebook's text. */
typedef struct {
    const char *start, *end;
    char *text;
} CellSource;

gboolean notebook_has_name(const char *path)
{
    return g_str_has_suffix(path, ".ipynb");
}

/* The format stores a text as a string, or as a list of its lines. */
static char *joined(const cJSON *value)
{
    GString *text = g_string_new(cJSON_GetStringValue(value));
    const cJSON *line;

    cJSON_ArrayForEach (line, value)
        if (cJSON_IsString(line))
            g_string_append(text, line->valuestring);
    return g_string_free(text, FALSE);
}

static void append_lines(GString *out, const char *text)
{
    g_string_append_printf(out, "%s%s", text, *text && !g_str_has_suffix(text, "\n") ? "\n" : "");
}

static void append_output(GString *out, const cJSON *output)
{
    const cJSON *data = json_get(output, "data"), *form;
    g_autofree char *text = joined(data ? json_get(data, "text/plain") : json_get(output, "text"));
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *shown = text_clip(valid, OUTPUT_BYTES, "The file has them.");

    g_string_append(out, "[Output]\n");
    append_lines(out, shown);
    if (json_is(output, "output_type", "error"))
        g_string_append_printf(out, "%s: %s\n", json_string(output, "ename", ""),
                               json_string(output, "evalue", ""));
    cJSON_ArrayForEach (form, data)
        if (form->string && g_str_has_prefix(form->string, "image/"))
            g_string_append_printf(out, "[An image (%s) is left out.]\n", form->string);
}

char *notebook_render(const char *json)
{
    g_autoptr(cJSON) notebook = json_parse(json, -1, NULL);
    const cJSON *cells = json_get(notebook, "cells"), *cell, *output;
    guint number = 0;

    if (!cJSON_IsArray(cells))
        return NULL;
    GString *out = g_string_new(cells->child ? "" : "[The notebook has no cells.]\n");
    cJSON_ArrayForEach (cell, cells) {
        g_autofree char *source = joined(json_get(cell, "source"));
        const cJSON *outputs = json_get(cell, "outputs");

        g_string_append_printf(out, "[Cell %u, %s]\n", ++number,
                               json_string(cell, "cell_type", ""));
        append_lines(out, source);
        cJSON_ArrayForEach (output, outputs)
            append_output(out, output);
    }
    return g_string_free(out, FALSE);
}

static void source_clear(gpointer source)
{
    g_free(((CellSource *)source)->text);
}

static const char *string_end(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at;
}

/* cJSON keeps no positions, and printing its tree again would change the layout and the numbers. */
static GArray *find_sources(const char *json)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(CellSource));
    gboolean in_cells = FALSE;
    int depth = 0;

    g_array_set_clear_func(sources, source_clear);
    for (const char *at = json; *at; at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at != '"')
            continue;
        const char *key = at;
        at = string_end(at);
        const char *next = at + 1 + strspn(at + 1, " \t\r\n");
        if (depth == 1)
            in_cells = g_str_has_prefix(key, "\"cells\"");
        if (!in_cells || depth != CELL_DEPTH || *next != ':' ||
            !g_str_has_prefix(key, "\"source\""))
            continue;
        CellSource source = { .start = next + 1 + strspn(next + 1, " \t\r\n") };
        g_autoptr(cJSON) value = cJSON_ParseWithOpts(source.start, &source.end, FALSE);
        source.text = joined(value);
        g_array_append_val(sources, source);
    }
    return sources;
}

static void append_string(GString *out, const char *text, gsize length)
{
    g_autofree char *piece = g_strndup(text, length);
    g_autoptr(cJSON) string = cJSON_CreateString(piece);
    g_autofree char *printed = json_print(string);

    g_string_append(out, printed);
}

/* In the form of the old value: one string, or a list with the same space around its lines. */
static void append_source(GString *out, const CellSource *old, const char *text)
{
    const char *closing = old->end - 1;

    if (*old->start != '[') {
        append_string(out, text, strlen(text));
        return;
    }
    while (g_ascii_isspace(closing[-1]))
        closing--;
    g_string_append_c(out, '[');
    for (const char *end; *text; text = end) {
        end = strchrnul(text, '\n');
        end += *end == '\n';
        g_string_append_len(out, old->start + 1, (gssize)strspn(old->start + 1, " \t\r\n"));
        append_string(out, text, end - text);
        g_string_append(out, *end ? "," : "");
    }
    g_string_append_len(out, closing, old->end - closing);
}

Splice *notebook_splice(const char *json, const char *old, const char *fresh, gboolean all,
                        GError **error)
{
    g_autoptr(GArray) sources = find_sources(json);
    g_autoptr(GString) whole = g_string_new(NULL), out = g_string_new(NULL);
    g_autoptr(Splice) result = g_new0(Splice, 1);
    const char *kept = json;

    /* One splice over all the cells tells of a miss, or of a match in two of them. */
    for (guint i = 0; i < sources->len; i++)
        append_lines(whole, g_array_index(sources, CellSource, i).text);
    g_autoptr(Splice) everywhere = splice_new(whole->str, old, fresh, all, error);
    if (!everywhere)
        return NULL;
    for (guint i = 0; i < sources->len; i++) {
        const CellSource *source = &g_array_index(sources, CellSource, i);
        g_autoptr(Splice) splice = splice_new(source->text, old, fresh, all, NULL);

        /* A loose match in one cell does not count beside an exact one in another. */
        if (!splice || !strstr(everywhere->text, splice->text))
            continue;
        g_string_append_len(out, kept, source->start - kept);
        append_source(out, source, splice->text);
        kept = source->end;
        result->line = result->count ? result->line : i + 1;
        result->count += splice->count;
    }
    if (result->count != everywhere->count) {
        error_set(error, BELAY_ERROR_ARGUMENT, "old_string must lie within one cell.");
        return NULL;
    }
    result->text = g_strconcat(out->str, kept, NULL);
    result->loose = everywhere->loose;
    return g_steal_pointer(&result);
}
