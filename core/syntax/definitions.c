#include "core/syntax/tree.h"

#define KIND_PREFIX "definition."

typedef struct {
    SyntaxTree *tree;
    GHashTable *seen; /* Where each name ends: several patterns may match one definition. */
} DefinitionSearch;

static void definition_free(gpointer data)
{
    Definition *definition = data;

    g_free(definition->name);
    g_free(definition->kind);
    g_free(definition->signature);
    g_free(definition);
}

/* The C queries capture a function's declarator, without its type and body. */
static TSNode widen(TSNode node)
{
    if (!node_is(node, "function_declarator"))
        return node;
    while (g_str_has_suffix(ts_node_type(node), "_declarator"))
        node = ts_node_parent(node);
    return node;
}

/* The C queries capture every mention of `enum colour` or `union value` as if it were the
 * definition. */
static gboolean is_mention(TSNode node, TSNode name)
{
    return (node_is(node, "enum_specifier") || node_is(node, "class_specifier") ||
            (node_is(node, "declaration") && node_is(name, "type_identifier"))) &&
           ts_node_is_null(node_field(node, "body"));
}

/* After an #endif, C's grammar reads `else if (x) {` as a function `if` that returns an `else`. */
static gboolean is_else_branch(const SyntaxTree *tree, TSNode whole)
{
    TSNode type = node_field(whole, "type");
    g_autofree char *text = ts_node_is_null(type) ? NULL : node_text(type, tree->text);

    return g_strcmp0(text, "else") == 0;
}

/* The signature is the line that holds the name, so decorators are left out. A typedef has its name
 * on its last line, so its first line is put before that. */
static char *signature_of(const SyntaxTree *tree, TSNode whole, TSNode name)
{
    g_autofree char *line = syntax_line_at(tree, ts_node_start_byte(name));

    if (*line != '}')
        return g_steal_pointer(&line);
    g_autofree char *first = syntax_line_at(tree, ts_node_start_byte(whole));
    return g_strconcat(first, line, NULL);
}

static void add_definition(const Query *query, const TSQueryMatch *match, gpointer data)
{
    DefinitionSearch *finder = data;
    TSNode name = { 0 }, whole = { 0 };
    const char *kind = NULL;

    for (guint i = 0; i < match->capture_count; i++) {
        const char *capture = query_capture_name(query, &match->captures[i]);

        if (g_str_equal(capture, "name")) {
            name = match->captures[i].node;
        } else if (g_str_has_prefix(capture, KIND_PREFIX)) {
            kind = capture + strlen(KIND_PREFIX);
            whole = widen(match->captures[i].node);
        }
    }
    if (!kind || ts_node_is_null(name) || is_mention(whole, name) ||
        is_else_branch(finder->tree, whole) ||
        !g_hash_table_add(finder->seen, GUINT_TO_POINTER(ts_node_end_byte(name))))
        return;
    /* Rust's query captures the block around a method. */
    if (node_is(whole, "declaration_list"))
        whole = ts_node_parent(name);

    TSPoint end = ts_node_end_point(whole);
    Definition *definition = g_new(Definition, 1);
    *definition = (Definition){
        .name = node_text(name, finder->tree->text),
        .kind = g_strdup(kind),
        .signature = signature_of(finder->tree, whole, name),
        .first_line = ts_node_start_point(whole).row + 1,
        .last_line = end.row + (end.column > 0),
    };
    g_ptr_array_add(finder->tree->definitions, definition);
}

static int compare_definitions(gconstpointer first, gconstpointer second)
{
    const Definition *a = *(Definition *const *)first, *b = *(Definition *const *)second;

    return a->first_line != b->first_line ? (int)a->first_line - (int)b->first_line
                                          : (int)b->last_line - (int)a->last_line;
}

GPtrArray *syntax_definitions(SyntaxTree *tree)
{
    if (!tree->definitions) {
        const Query *query = grammar_query(tree->grammar, QUERY_TAGS);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

        tree->definitions = g_ptr_array_new_with_free_func(definition_free);
        if (query)
            query_run(query, ts_tree_root_node(tree->parsed), tree->text, 0, tree->length,
                      add_definition, &(DefinitionSearch){ tree, seen });
        g_ptr_array_sort(tree->definitions, compare_definitions);
    }
    return g_ptr_array_ref(tree->definitions);
}

char *syntax_enclosing(SyntaxTree *tree, guint line)
{
    g_autoptr(GPtrArray) definitions = syntax_definitions(tree);
    const char *signature = NULL;

    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];

        if (definition->first_line > line)
            break;
        if (definition->last_line >= line)
            signature = definition->signature;
    }
    return g_strdup(signature);
}
