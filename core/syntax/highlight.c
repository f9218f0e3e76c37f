#include "core/syntax/tree.h"

/* A query has a fixed cost, so lines are coloured a block at a time and the blocks are kept. */
#define BLOCK_BYTES 4096

/* By the start of a capture's name. Where several captures take one node the earliest row wins,
 * since the packages disagree on whether their first or their last pattern should. */
static const struct {
    const char *prefix;
    SyntaxClass class;
} roles[] = {
    { "string.special.key", SYNTAX_TYPE },
    { "comment", SYNTAX_COMMENT },
    { "string", SYNTAX_STRING },
    { "keyword", SYNTAX_KEYWORD },
    { "variable.builtin", SYNTAX_KEYWORD },
    { "number", SYNTAX_NUMBER },
    { "function", SYNTAX_FUNCTION },
    { "attribute", SYNTAX_FUNCTION },
    { "constant", SYNTAX_CONSTANT },
    { "type", SYNTAX_TYPE },
    { "constructor", SYNTAX_TYPE },
    { "embedded", SYNTAX_PLAIN },
};

typedef struct {
    guint start, end, role;
} HighlightSpan;

static void add_spans(const Query *query, const TSQueryMatch *match, gpointer spans)
{
    for (guint i = 0; i < match->capture_count; i++) {
        const TSQueryCapture *capture = &match->captures[i];
        const char *name = query_capture_name(query, capture);
        HighlightSpan span = { ts_node_start_byte(capture->node), ts_node_end_byte(capture->node),
                               0 };

        while (span.role < G_N_ELEMENTS(roles) && !g_str_has_prefix(name, roles[span.role].prefix))
            span.role++;
        if (span.role < G_N_ELEMENTS(roles))
            g_array_append_val(spans, span);
    }
}

/* The order of painting: what is inside goes over what is around it. */
static int compare_spans(gconstpointer first, gconstpointer second)
{
    const HighlightSpan *a = first, *b = second;
    int wider = (int)(b->end - b->start) - (int)(a->end - a->start);

    return wider ? wider : (int)b->role - (int)a->role;
}

static guint8 *paint_block(const SyntaxTree *tree, gsize start)
{
    const Query *query = grammar_query(tree->grammar, QUERY_HIGHLIGHTS);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(HighlightSpan));
    guint8 *classes = g_malloc0(BLOCK_BYTES);
    gsize end = start + BLOCK_BYTES;

    if (query)
        query_run(query, ts_tree_root_node(tree->parsed), tree->text, start, end, add_spans, spans);
    g_array_sort(spans, compare_spans);
    for (guint i = 0; i < spans->len; i++) {
        const HighlightSpan *span = &g_array_index(spans, HighlightSpan, i);
        gsize from = MAX(span->start, start), to = MIN(span->end, end);

        if (from < to)
            memset(classes + (from - start), roles[span->role].class, to - from);
    }
    return classes;
}

void syntax_highlight(SyntaxTree *tree, gsize start, gsize length, guint8 *classes)
{
    if (!tree->blocks)
        tree->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (gsize done = 0, count; done < length; done += count) {
        gsize number = (start + done) / BLOCK_BYTES, skip = (start + done) % BLOCK_BYTES;
        guint8 *block = g_hash_table_lookup(tree->blocks, GSIZE_TO_POINTER(number));

        if (!block) {
            block = paint_block(tree, number * BLOCK_BYTES);
            g_hash_table_insert(tree->blocks, GSIZE_TO_POINTER(number), block);
        }
        count = MIN(length - done, BLOCK_BYTES - skip);
        memcpy(classes + done, block + skip, count);
    }
}
