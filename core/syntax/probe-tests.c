#include "core/syntax/probe-tests.h"

#include "core/base/text.h"

#define MAX_NAME_CHARACTERS 200
/* What the common test frameworks call to leave a test. */
#define EXITS                                                                                      \
    "(?i:return|skip|skipf|skipnow|skiptest|skip_test|importorskip|xfail|pending|todo|_?exit|"     \
    "goexit|assume[a-z]+|gtest_skip|g_test_skip|test_ignore|test_ignore_message|test_pass)"

static char *tidy_name(const ProbeSpot *spot, TSNode node)
{
    if (ts_node_is_null(node))
        return NULL;
    g_autofree char *raw = node_text(node, spot->text), *valid = g_utf8_make_valid(raw, -1);

    return text_headline(valid, MAX_NAME_CHARACTERS);
}

static char *name_of(const ProbeSpot *spot)
{
    return tidy_name(spot, node_field(spot->node, "name"));
}

static gboolean is_named(const ProbeSpot *spot, const char *pattern)
{
    return spot_node_matches(spot, node_field(spot->node, "name"), pattern);
}

char *probe_tests_name_python(const ProbeSpot *spot, gboolean *is_test)
{
    *is_test =
        node_is(spot->node, "function_definition") && !spot->function && is_named(spot, "^test");
    return *is_test || node_is(spot->node, "class_definition") ? name_of(spot) : NULL;
}

/* C has no one way to mark a test, so this goes by names: of the function, or of its macro. */
char *probe_tests_name_c(const ProbeSpot *spot, gboolean *is_test)
{
    static const char macro[] = "^[A-Z_]*(TEST|SCENARIO)[A-Z_]*\\s*\\(";

    if (spot->function)
        return NULL;
    if (node_is(spot->node, "compound_statement")) {
        *is_test = spot_node_matches(spot, spot->previous, macro);
        return *is_test ? tidy_name(spot, spot->previous) : NULL;
    }
    if (!node_is(spot->node, "function_definition"))
        return NULL;
    TSNode declarator = node_field(spot->node, "declarator");
    if (ts_node_is_null(declarator))
        return NULL;
    TSNode name = node_field(declarator, "declarator");
    if (spot_head_matches(spot, "body", macro)) {
        *is_test = TRUE;
        return tidy_name(spot, declarator);
    }
    *is_test = node_is(declarator, "function_declarator") &&
               spot_node_matches(spot, name, "(?i)^test|_tests?(_|$)|_should_|^main$");
    return *is_test ? tidy_name(spot, name) : NULL;
}

char *probe_tests_name_go(const ProbeSpot *spot, gboolean *is_test)
{
    *is_test = node_is_among(spot->node, " function_declaration method_declaration ") &&
               is_named(spot, "^(?!TestMain$)(Test|Example|Fuzz)(?![a-z])");
    return *is_test ? name_of(spot) : NULL;
}

gboolean probe_tests_is_rust_test(const ProbeSpot *spot)
{
    return node_is(spot->node, "function_item") &&
           spot_lead_matches(spot, "(?m)^\\s*(#\\[.*\\]\\s*)*#\\[\\s*(\\w+::)*"
                                   "(\\w*test|test_case|quickcheck)\\s*[\\](]");
}

char *probe_tests_name_rust(const ProbeSpot *spot, gboolean *is_test)
{
    *is_test = probe_tests_is_rust_test(spot);
    return *is_test || node_is(spot->node, "mod_item") ? name_of(spot) : NULL;
}

/* The function in it("title", () => {}), or in the describe() around that. */
char *probe_tests_name_script(const ProbeSpot *spot, gboolean *is_test)
{
    if (!node_is_among(spot->node, " arrow_function function_expression ") ||
        !node_is(spot->parent->node, "arguments") || ts_node_is_null(spot->previous))
        return NULL;
    TSNode callee = node_field(spot->parent->parent->node, "function");
    gboolean is_group =
        spot_node_matches(spot, callee, "^(test\\.)?[xf]?(describe|suite|context)\\b");

    *is_test = !is_group && spot_node_matches(spot, callee,
                                              "^(\\w+\\.)?[xf]?(it|test|specify)\\b"
                                              "(?!\\.(before|after|step))");
    if (!is_group && !*is_test)
        return NULL;
    g_autoptr(GArray) arguments = node_parts(spot->parent->node);
    g_autofree char *title = tidy_name(spot, g_array_index(arguments, TSNode, 0));
    return g_strdup(g_strstrip(g_strdelimit(title, "'\"`", ' ')));
}

char *probe_tests_name_java(const ProbeSpot *spot, gboolean *is_test)
{
    *is_test = node_is(spot->node, "method_declaration") &&
               (is_named(spot, "^test") ||
                spot_head_matches(spot, "name", "@[\\w.]*(Test|TestFactory|TestTemplate)\\b"));
    return *is_test || node_is(spot->node, "class_declaration") ? name_of(spot) : NULL;
}

static gboolean can_exit(const ProbeSpot *test, TSNode statement, const GRegex *exits,
                         const char *functions)
{
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(statement);

    for (gboolean more = TRUE; more;) {
        TSNode node = ts_tree_cursor_current_node(&cursor);
        guint start = ts_node_start_byte(node);

        if (ts_node_child_count(node) == 0 &&
            g_regex_match_full(exits, test->text + start, ts_node_end_byte(node) - start, 0, 0,
                               NULL, NULL))
            return TRUE;
        more = cursor_advance(&cursor, !node_is_among(node, functions) &&
                                           !strstr(ts_node_type(node), "string"));
    }
    return FALSE;
}

static gboolean does_nothing(const ProbeSpot *test, const GArray *statements)
{
    for (guint i = 0; i < statements->len; i++)
        if (!spot_node_matches(test, g_array_index(statements, TSNode, i),
                               "^(pass$|return;?$|['\"]|(raise |return )?(\\w+(\\.|::))*"
                               "(?!return)" EXITS "\\s*(\\([^()]*\\))?;?$)"))
            return FALSE;
    return TRUE;
}

static TSNode body_of(const ProbeSpot *test)
{
    return node_is(test->node, "compound_statement") ? test->node : node_field(test->node, "body");
}

guint probe_tests_find_start(const ProbeSpot *test, const char *functions)
{
    g_autoptr(GRegex) exits = g_regex_new("^" EXITS "$", G_REGEX_RAW, 0, NULL);
    TSNode body = body_of(test);
    guint start = ts_node_start_byte(test->node);

    while (node_is_among(body, " block compound_statement statement_block ")) {
        g_autoptr(GArray) statements = node_parts(body);

        if (does_nothing(test, statements))
            return ts_node_end_byte(test->node);
        for (guint i = 0; i + 1 < statements->len; i++)
            if (can_exit(test, g_array_index(statements, TSNode, i), exits, functions))
                start = node_code_end(g_array_index(statements, TSNode, i));
        /* The whole test may stand in one of these. */
        TSNode last = g_array_index(statements, TSNode, statements->len - 1);
        if (!node_is_among(last, " with_statement try_statement try_with_resources_statement ") ||
            !can_exit(test, last, exits, functions))
            break;
        body = node_field(last, "body");
    }
    return start;
}

guint probe_tests_find_end(const ProbeSpot *test)
{
    TSNode body = body_of(test), around = test->parent->node;
    g_autoptr(GArray) statements = node_parts(body);
    guint head = node_is(around, "decorated_definition") ? ts_node_start_byte(around) : test->lead;

    if (!node_is_among(body, " block compound_statement statement_block ") || !statements->len ||
        spot_range_matches(test, head, ts_node_start_byte(body),
                           "should_panic|xfail|expectedFailure|\\bexpected\\w*\\s*="))
        return 0;
    TSNode last = g_array_index(statements, TSNode, statements->len - 1);
    guint end = node_code_end(last);

    /* In Rust, an `if` or a `match` that ends in a brace may be the test's value. */
    return node_is_among(last, " expression_statement assert_statement ") &&
                   !ts_node_has_error(last) && test->text[end - 1] != '}'
               ? end
               : 0;
}

gboolean probe_tests_can_be_ended_by(const char *code, gsize length)
{
    const char *end = memchr(code, '\n', length);
    g_autofree char *line = g_strndup(code, end ? (gsize)(end - code) : length);

    return g_regex_match_simple("\\b(_?[Ee]xit|(quick_|at|really|System)[Ee]xit|exitCode|halt|"
                                "[Ss]kipTest|pytest\\.(skip|xfail)|TestAbortedException|"
                                "Assum(e|ptions))\\b",
                                line, G_REGEX_RAW, 0);
}
