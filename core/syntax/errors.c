#include "core/syntax/tree.h"

#define ERRORS_SHOWN 3
#define ERRORS_READ 1000

typedef struct {
    guint line;
    char *text;          /* Of that line: it names the same error after lines have moved. */
    const char *missing; /* The token that the parser wanted; or NULL. */
} SyntaxError;

static void fault_clear(gpointer fault)
{
    g_free(((SyntaxError *)fault)->text);
}

/* Whether what follows `node` starts a line of its own, no further right than `node` does. */
static gboolean statement_follows(const SyntaxTree *tree, TSNode node)
{
    gsize offset = ts_node_end_byte(node), line_start = 0;

    for (; offset < tree->length && g_ascii_isspace(tree->text[offset]); offset++)
        if (tree->text[offset] == '\n')
            line_start = offset + 1;
    return offset == tree->length || (line_start && tree->text[offset] != '{' &&
                                      offset - line_start <= ts_node_start_point(node).column);
}

/* Most valid C has macros that the grammar cannot parse: a stray word in a declaration, a loop such
 * as list_for_each(), an operator as an argument, anything in capitals. What one of those could
 * explain is let pass. */
static gboolean may_be_macro(const SyntaxTree *tree, TSNode node, TSNode place, const char *line)
{
    static const char signs[] =
        "\\b(?!NULL\\b)[A-Z][A-Z0-9_]{2,}\\b|\\b__\\w|\\bva_(arg|list)\\b|, *[=!<>]=? *,|^#";
    g_autofree char *text = node_text(node, tree->text);

    if (node_is(node, "}"))
        return FALSE;
    if (g_regex_match_simple(signs, line, G_REGEX_RAW, 0))
        return TRUE;
    if (node_is(node, ";"))
        return !statement_follows(tree, place);
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_* ")];
}

/* `previous` is the last code before `node`, after which a missing token belongs. */
static void add_fault(GArray *faults, const SyntaxTree *tree, TSNode node, TSNode previous,
                      gboolean has_macros)
{
    gboolean missing = ts_node_is_missing(node);
    TSNode place = missing ? previous : node;
    SyntaxError fault = {
        .line = (missing ? ts_node_end_point : ts_node_start_point)(place).row + 1,
        .text = syntax_line_at(tree, (missing ? ts_node_end_byte : ts_node_start_byte)(place)),
        .missing = missing ? ts_node_type(node) : NULL,
    };

    if (has_macros && may_be_macro(tree, node, place, fault.text))
        fault_clear(&fault);
    else
        g_array_append_val(faults, fault);
}

static GArray *find_faults(const SyntaxTree *tree, gboolean has_macros)
{
    GArray *faults = g_array_new(FALSE, FALSE, sizeof(SyntaxError));

    g_array_set_clear_func(faults, fault_clear);
    if (!tree)
        return faults;
    TSNode previous = ts_tree_root_node(tree->parsed);
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(previous);
    gboolean descend;
    do {
        TSNode node = ts_tree_cursor_current_node(&cursor);
        gboolean wrong = node_is(node, "ERROR") || ts_node_is_missing(node);

        descend = !wrong && ts_node_has_error(node);
        if (wrong)
            add_fault(faults, tree, node, previous, has_macros);
        else if (!descend && !ts_node_is_extra(node))
            previous = node;
    } while (faults->len < ERRORS_READ && cursor_advance(&cursor, descend));
    return faults;
}

/* Takes the old error that `fault` repeats out of `old`, so that it excuses only one. */
static gboolean was_there(GArray *old, const SyntaxError *fault)
{
    for (guint i = 0; i < old->len; i++) {
        const SyntaxError *known = &g_array_index(old, SyntaxError, i);

        if (g_str_equal(known->text, fault->text) && known->missing == fault->missing) {
            g_array_remove_index_fast(old, i);
            return TRUE;
        }
    }
    return FALSE;
}

char *syntax_new_errors(const char *path, GBytes *before, GBytes *after)
{
    /* A bare name would be taken for a code fence's word. */
    g_autoptr(SyntaxTree) tree = strchr(path, '.') ? syntax_parse(path, after) : NULL;

    if (!tree || !ts_node_has_error(ts_tree_root_node(tree->parsed)))
        return NULL;
    g_autoptr(SyntaxTree) old_tree = syntax_parse(path, before);
    if (before && !old_tree)
        return NULL;
    gboolean has_macros =
        language_find(path) == language_find("c") || language_find(path) == language_find("cpp");
    g_autoptr(GArray) faults = find_faults(tree, has_macros);
    g_autoptr(GArray) old = find_faults(old_tree, has_macros);
    g_autoptr(GString) lines = g_string_new(NULL);
    guint count = 0, last_line = 0;

    for (guint i = 0; i < faults->len; i++) {
        const SyntaxError *fault = &g_array_index(faults, SyntaxError, i);

        if (was_there(old, fault) || fault->line == last_line)
            continue;
        last_line = fault->line;
        if (++count > ERRORS_SHOWN)
            continue;
        g_string_append_printf(lines, "\n%s:%u: ", path, fault->line);
        if (fault->missing)
            g_string_append_printf(lines, "missing \"%s\" in: %s", fault->missing, fault->text);
        else
            g_string_append_printf(lines, "cannot parse from: %s", fault->text);
    }
    if (count > ERRORS_SHOWN)
        g_string_append_printf(lines, "\n(and %u more)", count - ERRORS_SHOWN);
    if (!count)
        return NULL;
    return g_strdup_printf("The parser finds %s (a macro or very new syntax can mislead it):%s",
                           count == 1 ? "a new syntax error" : "new syntax errors", lines->str);
}
