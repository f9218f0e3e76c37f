#include "core/syntax/query.h"

/* The limit on matches that are in progress at once. Real code needs a few, but without a limit a
 * long run of comments would hold one for each comment. */
#define MATCH_LIMIT 64

typedef struct {
    guint pattern, capture;
    GRegex *regex;
    gboolean wanted;
} Predicate;

struct Query {
    TSQuery *compiled;
    GArray *predicates;
};

static const struct {
    const char *name;
    gboolean literal, wanted;
} operators[] = {
    { "match?", FALSE, TRUE },
    { "not-match?", FALSE, FALSE },
    { "eq?", TRUE, TRUE },
    { "not-eq?", TRUE, FALSE },
};

static void predicate_clear(gpointer predicate)
{
    g_regex_unref(((Predicate *)predicate)->regex);
}

/* Reads (#OPERATOR @capture "text"). Directives such as #strip! say nothing of a match. */
static void add_predicate(Query *query, guint pattern, const TSQueryPredicateStep *steps)
{
    if (steps[0].type != TSQueryPredicateStepTypeString ||
        steps[1].type != TSQueryPredicateStepTypeCapture ||
        steps[2].type != TSQueryPredicateStepTypeString)
        return;
    uint32_t length;
    const char *name = ts_query_string_value_for_id(query->compiled, steps[0].value_id, &length);
    const char *text = ts_query_string_value_for_id(query->compiled, steps[2].value_id, &length);

    for (gsize i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (!g_str_equal(name, operators[i].name))
            continue;
        g_autofree char *whole = g_strdup_printf("^\\Q%s\\E$", text);
        Predicate predicate = {
            .pattern = pattern,
            .capture = steps[1].value_id,
            .regex = g_regex_new(operators[i].literal ? whole : text, G_REGEX_RAW, 0, NULL),
            .wanted = operators[i].wanted,
        };
        if (predicate.regex)
            g_array_append_val(query->predicates, predicate);
    }
}

Query *query_new(const TSLanguage *language, const char *source)
{
    uint32_t offset, count;
    TSQueryError fault;
    TSQuery *compiled = ts_query_new(language, source, strlen(source), &offset, &fault);

    if (!compiled)
        return NULL;
    Query *query = g_new(Query, 1);
    *query = (Query){ compiled, g_array_new(FALSE, FALSE, sizeof(Predicate)) };
    g_array_set_clear_func(query->predicates, predicate_clear);
    for (guint pattern = 0; pattern < ts_query_pattern_count(compiled); pattern++) {
        const TSQueryPredicateStep *steps =
            ts_query_predicates_for_pattern(compiled, pattern, &count);
        for (guint i = 0; i + 2 < count; i++)
            if (i == 0 || steps[i - 1].type == TSQueryPredicateStepTypeDone)
                add_predicate(query, pattern, steps + i);
    }
    return query;
}

void query_free(Query *query)
{
    ts_query_delete(query->compiled);
    g_array_unref(query->predicates);
    g_free(query);
}

const char *query_capture_name(const Query *query, const TSQueryCapture *capture)
{
    uint32_t length;

    return ts_query_capture_name_for_id(query->compiled, capture->index, &length);
}

static gboolean holds(const Predicate *predicate, const TSQueryMatch *match, const char *text)
{
    for (guint i = 0; i < match->capture_count; i++) {
        TSNode node = match->captures[i].node;
        guint start = ts_node_start_byte(node);

        if (match->captures[i].index == predicate->capture &&
            g_regex_match_full(predicate->regex, text + start, ts_node_end_byte(node) - start, 0, 0,
                               NULL, NULL) != predicate->wanted)
            return FALSE;
    }
    return TRUE;
}

void query_run(const Query *query, TSNode root, const char *text, gsize start, gsize end,
               OnMatch on_match, gpointer data)
{
    TSQueryCursor *cursor = ts_query_cursor_new();
    TSQueryMatch match;

    ts_query_cursor_set_match_limit(cursor, MATCH_LIMIT);
    ts_query_cursor_set_byte_range(cursor, start, end);
    ts_query_cursor_exec(cursor, query->compiled, root);
    while (ts_query_cursor_next_match(cursor, &match)) {
        gboolean passes = TRUE;

        for (guint i = 0; i < query->predicates->len && passes; i++) {
            const Predicate *predicate = &g_array_index(query->predicates, Predicate, i);
            passes = predicate->pattern != match.pattern_index || holds(predicate, &match, text);
        }
        if (passes)
            on_match(query, &match, data);
    }
    ts_query_cursor_delete(cursor);
}
