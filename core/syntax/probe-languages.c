#include "core/syntax/probe-languages.h"

#include "core/syntax/probe-tests.h"

static gboolean has_field(TSNode node, const char *field)
{
    return !ts_node_is_null(node_field(node, field));
}

static void surround(ProbeSite *site, TSNode node, const char *open, const char *close)
{
    site->open = ts_node_is_null(node) ? NULL : open;
    site->close = close;
    if (site->open) {
        site->start = ts_node_start_byte(node);
        site->end = node_code_end(node);
    }
}

static gboolean holds_only(TSNode statement, const char *types)
{
    g_autoptr(GArray) parts = node_parts(statement);

    return node_is(statement, "expression_statement") && parts->len == 1 &&
           node_is_among(g_array_index(parts, TSNode, 0), types);
}

/* Whether a declaration gives any of its names a value. One that gives none runs no code. */
static gboolean initialises(TSNode declaration)
{
    g_autoptr(GArray) parts = node_parts(declaration);

    for (guint i = 0; i < parts->len; i++)
        if (has_field(g_array_index(parts, TSNode, i), "value"))
            return TRUE;
    return FALSE;
}

/* `continue LABEL` needs the label to stay on its loop. */
static void keep_label(const ProbeSpot *spot, ProbeSite *site)
{
    for (; node_is(spot->parent->node, "labeled_statement"); spot = spot->parent)
        site->start = ts_node_start_byte(spot->parent->node);
}

static TSNode python_first_expression(TSNode statement)
{
    if (node_is(statement, "for_statement"))
        return node_field(statement, "right");
    if (node_is(statement, "match_statement"))
        return node_field(statement, "subject");
    if (!node_is(statement, "with_statement"))
        return node_field(statement, "condition");

    TSNode node = statement;
    while (node_is_among(node, " with_statement with_clause with_item as_pattern "
                               "parenthesized_expression tuple ")) {
        g_autoptr(GArray) parts = node_parts(node);

        if (parts->len == 0)
            break;
        node = g_array_index(parts, TSNode, 0);
    }
    return node;
}

static void python_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    if (!site->open)
        return;
    /* Nothing may precede a compound statement on its line, so the probe goes inside. */
    if (has_field(spot->node, "body") || has_field(spot->node, "consequence"))
        surround(site, python_first_expression(spot->node), "$CALL and (", ")");
    else if (holds_only(spot->node, " string concatenated_string ellipsis "))
        site->open = NULL;
}

/* A macro before `class` or `namespace` also makes what the grammar takes for a function. And the
 * body of TEST_CASE("name") { } is to it a block that follows a call. */
static gboolean c_is_function(const ProbeSpot *spot)
{
    if (node_is(spot->node, "function_definition"))
        return spot_head_matches(spot, "body", "\\(") &&
               !spot_head_matches(spot, "body", "\\b(class|namespace)\\s[^()]*$");
    if (node_is(spot->node, "compound_statement") && !spot->function)
        return node_is(spot->previous, "expression_statement") &&
               spot_node_matches(spot, spot->previous, "\\)\\s*$");
    return node_is(spot->node, "lambda_expression");
}

static gboolean c_is_constant(const ProbeSpot *spot)
{
    if (node_is_among(spot->node, " function_definition lambda_expression "))
        return spot_head_matches(spot, "body", "(?i)constexpr|consteval");
    return node_is(spot->node, "static_assert_declaration") ||
           (node_is_among(spot->node, " declaration field_declaration ") &&
            spot_head_matches(spot, "declarator", "(?i)constexpr|constinit"));
}

/* After a loop that a macro makes, or a pragma, the next statement is not free to move. */
static gboolean c_governs_next(const ProbeSpot *spot)
{
    TSNode previous = spot->previous;

    if (ts_node_is_null(previous))
        return FALSE;
    if (node_is(previous, "preproc_call"))
        return spot_node_matches(spot, previous, "^#\\s*pragma\\b(?!.*\\bdiagnostic\\b)");
    return ts_node_has_error(previous) && !g_str_has_prefix(ts_node_type(previous), "preproc") &&
           !strchr(";:}", spot->text[MAX(node_code_end(previous), 1) - 1]);
}

static void c_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    if (!site->open)
        return;
    if (node_is(spot->node, "declaration")) {
        /* C89 allows no statement before a declaration, so this probe is one too. */
        gboolean runs = spot->function && spot->listed && initialises(spot->node) &&
                        !spot_head_matches(spot, "declarator", "\\b(static|constexpr)\\b");

        site->open = runs ? "int belay_$LINE __attribute__((__unused__)) = $CALL; " : NULL;
    } else if (!spot->function) {
        site->blocked = TRUE;
        if (node_is(spot->node, "expression_statement"))
            site->open = NULL; /* A macro that defines something. */
    } else if (spot_node_matches(spot, spot->node, "^;")) {
        site->open = NULL;
    }
    site->blocked |= spot->listed && c_governs_next(spot);
}

static void go_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    if (g_str_equal(spot->field, "communication"))
        site->open = NULL;
    else if (node_is_among(spot->node, " for_statement expression_switch_statement "
                                       "type_switch_statement select_statement "))
        keep_label(spot, site);
}

static gboolean rust_is_constant(const ProbeSpot *spot)
{
    if (node_is(spot->node, "function_item"))
        return spot_head_matches(spot, "name", "\\bconst\\b");
    return node_is_among(spot->node, " const_item static_item const_block enum_variant "
                                     "type_arguments array_type ") ||
           g_str_equal(spot->field, "length");
}

static gboolean rust_is_test_code(const ProbeSpot *spot)
{
    return spot_lead_matches(spot, "(?m)^\\s*(#\\[.*\\]\\s*)*#\\[\\s*cfg\\s*\\(\\s*"
                                   "(all\\s*\\(([^()]*,)?\\s*)?test\\s*[,)]") ||
           probe_tests_is_rust_test(spot);
}

/* Of what stands in a block. Any expression can end one. */
static gboolean rust_runs_code(TSNode node)
{
    if (node_is(node, "let_declaration"))
        return has_field(node, "value");
    return !g_str_has_suffix(ts_node_type(node), "_item") &&
           !node_is_among(node, " use_declaration extern_crate_declaration macro_definition "
                                "empty_statement label ");
}

static void rust_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    TSNode node = spot->node, parent = spot->parent->node;

    if (node_is(parent, "match_arm") && g_str_equal(spot->field, "value") &&
        !node_is(node, "block"))
        surround(site, node, "{ $CALL; ", " }");
    else if (spot->listed && rust_runs_code(node))
        site->open = "$CALL; ";
    else if (!node_is(parent, "else_clause"))
        site->open = NULL;
    /* The probe would run even where the statement is compiled out. */
    site->blocked |= site->open && spot_lead_matches(spot, "#\\[\\s*cfg\\s*\\(");
}

static gboolean script_exports_value(TSNode export)
{
    return has_field(export, "value") ||
           node_is_among(node_field(export, "declaration"),
                         " lexical_declaration variable_declaration ");
}

static void script_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    TSNode node = spot->node;

    if (node_is(spot->parent->node, "arrow_function") && g_str_equal(spot->field, "body") &&
        !node_is(node, "statement_block"))
        surround(site, node, "($CALL, ", ")");
    if (!site->open)
        return;
    for (const ProbeSpot *around = spot; around; around = around->parent)
        if (node_is(around->node, "ambient_declaration"))
            site->open = NULL;
    if (holds_only(node, " string internal_module ") ||
        (node_is(node, "export_statement") && !script_exports_value(node)) ||
        (node_is_among(node, " lexical_declaration variable_declaration ") && !initialises(node)))
        site->open = NULL;
    else if (holds_only(node, " call_expression ") && spot->listed &&
             spot_node_matches(spot, node, "^super\\s*\\("))
        surround(site, node, "", "; $CALL;");
    else if (ts_node_is_null(spot->previous) && node_is(spot->parent->node, "program"))
        site->start = ts_node_start_byte(node); /* Tools read a file's first comment. */
    keep_label(spot, site);
}

static void java_adjust(const ProbeSpot *spot, ProbeSite *site)
{
    TSNode node = spot->node;

    if (node_is(node, "explicit_constructor_invocation")) {
        surround(site, node, "", " $CALL;");
    } else if ((node_is(node, "local_variable_declaration") && !initialises(node)) ||
               node_is(spot->parent->node, "lambda_expression")) {
        site->open = NULL;
    } else if (node_is(spot->parent->node, "switch_rule") &&
               node_is_among(node, " expression_statement throw_statement ")) {
        const ProbeSpot *choice = spot->parent->parent->parent;
        gboolean is_statement =
            choice->listed || node_is(node, "throw_statement") ||
            (node_is(choice->parent->node, "expression_statement") && choice->parent->listed);

        surround(site, node, is_statement ? "{ $CALL; " : "{ $CALL; yield ", " }");
    }
    keep_label(spot, site);
}

/* It needs no line of its own, and no name that the program could have taken or a test mocked. */
#define PYTHON_BUILTINS "__build_class__.__self__.__dict__"
#define PYTHON_CALL                                                                                \
    "('belay $FILE-$LINE' in " PYTHON_BUILTINS " or not " PYTHON_BUILTINS "['exec'](\""            \
    "__builtins__['belay $FILE-$LINE'] = 1\\nimport posix\\n"                                      \
    "try: posix.mkdir('$PATH')\\nexcept OSError: pass\", {}))"

/* It includes no header, since the file may yet define _GNU_SOURCE or the like. The function is
 * weak because an inline function may not call a static one. */
#define C_HEAD                                                                                     \
    "#ifndef BELAY_PROBE_$FILE\n#define BELAY_PROBE_$FILE\n"                                       \
    "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"                                                 \
    "int belay_mkdir_$FILE(const char *, unsigned) __asm__(\"mkdir\");\n"                          \
    "int *belay_errno_$FILE(void) __asm__(\"__errno_location\");\n"                                \
    "__attribute__((__weak__, __visibility__(\"hidden\")))\n"                                      \
    "int belay_probe_$FILE(int, const char *);\n"                                                  \
    "int belay_probe_$FILE(int belay_line, const char *belay_path) {\n"                            \
    "static char belay_seen[$SIZE];\n"                                                             \
    "if (!__atomic_load_n(&belay_seen[belay_line], __ATOMIC_RELAXED)) {\n"                         \
    "int belay_saved = *belay_errno_$FILE();\n"                                                    \
    "belay_mkdir_$FILE(belay_path, 0700);\n"                                                       \
    "__atomic_store_n(&belay_seen[belay_line], 1, __ATOMIC_RELAXED);\n"                            \
    "*belay_errno_$FILE() = belay_saved;\n}\nreturn 0;\n}\n"                                       \
    "#ifdef __cplusplus\n}\n#endif\n#endif\n#line 1\n"

#define GO_TAIL                                                                                    \
    "\nvar belaySeen$FILE [$SIZE]uint32\n\n"                                                       \
    "func belayProbe$FILE(line int, path string) {\n"                                              \
    "\tif belayAtomic.LoadUint32(&belaySeen$FILE[line]) == 0 {\n"                                  \
    "\t\t_ = belaySyscall.Mkdir(path, 0700)\n"                                                     \
    "\t\tbelayAtomic.StoreUint32(&belaySeen$FILE[line], 1)\n\t}\n}\n"

/* Naming std afresh serves a `no_std` crate too, wherever its tests can run. */
#define RUST_CALL                                                                                  \
    "{ extern crate std as belay_std; "                                                            \
    "static BELAY_ONCE: belay_std::sync::Once = belay_std::sync::Once::new(); "                    \
    "BELAY_ONCE.call_once(|| { let _ = belay_std::fs::create_dir(\"$PATH\"); }) }"

/* A declaration is hoisted, and leaves a script a script and a module a module. It imports nothing
 * that a test could mock or a bundler miss. Node before 20.16 has only the binding. Where there is
 * no `process`, as in a browser, it throws: a failed run is better than lines wrongly unmarked. */
#define SCRIPT_TAIL                                                                                \
    "\n// @ts-ignore\n"                                                                            \
    "function belay_probe_$FILE(line = 0, path = '') { if (belay_probe_$FILE[line]) return; "      \
    "var node = Function('return process')(); belay_probe_$FILE[line] = true; try { "              \
    "if (node.getBuiltinModule) node.getBuiltinModule('fs').mkdirSync(path); "                     \
    "else node.binding('fs').mkdir(path, 448, false, undefined, {}); "                             \
    "} catch (error) { if (error.code !== 'EEXIST') throw error; } }\n"

#define JAVA_TAIL                                                                                  \
    "\nfinal class BelayProbe$FILE {\n"                                                            \
    "    private static final boolean[] SEEN = new boolean[$SIZE];\n"                              \
    "    static void mark(int line, java.lang.String path) {\n"                                    \
    "        if (!SEEN[line]) { new java.io.File(path).mkdir(); SEEN[line] = true; }\n"            \
    "    }\n}\n"

#define COMMON_STATEMENTS                                                                          \
    " expression_statement if_statement for_statement while_statement return_statement "           \
    "break_statement continue_statement "

static const ProbeLanguage languages[] = {
    {
        .grammars = " python ",
        .statements = COMMON_STATEMENTS "elif_clause with_statement match_statement "
                                        "import_statement import_from_statement assert_statement "
                                        "raise_statement delete_statement pass_statement ",
        .lists = " module block ",
        .functions = " function_definition ",
        .call = PYTHON_CALL,
        .adjust = python_adjust,
        .test_name = probe_tests_name_python,
    },
    {
        .grammars = " c cpp ",
        .statements = COMMON_STATEMENTS "declaration do_statement switch_statement goto_statement "
                                        "for_range_loop try_statement throw_statement "
                                        "co_return_statement co_yield_statement "
                                        "attributed_statement ",
        .lists = " compound_statement case_statement ",
        .wrappers = " labeled_statement preproc_if preproc_ifdef preproc_else preproc_elif "
                    "preproc_elifdef ",
        .clauses = " catch_clause field_declaration_list ",
        .call = "belay_probe_$FILE($LINE, \"$PATH\")",
        .head = C_HEAD,
        .adjust = c_adjust,
        .is_function = c_is_function,
        .is_constant = c_is_constant,
        .test_name = probe_tests_name_c,
    },
    {
        .grammars = " go ",
        .statements = COMMON_STATEMENTS "assignment_statement short_var_declaration inc_statement "
                                        "dec_statement send_statement var_declaration go_statement "
                                        "defer_statement goto_statement fallthrough_statement "
                                        "expression_switch_statement type_switch_statement "
                                        "select_statement ",
        .lists = " block expression_case type_case communication_case default_case ",
        .wrappers = " labeled_statement ",
        .functions = " function_declaration method_declaration func_literal ",
        .call = "belayProbe$FILE($LINE, \"$PATH\")",
        .imports = "; import (belayAtomic \"sync/atomic\"; belaySyscall \"syscall\")",
        .tail = GO_TAIL,
        .adjust = go_adjust,
        .test_name = probe_tests_name_go,
    },
    {
        .grammars = " rust ",
        .statements = " if_expression ",
        .lists = " block ",
        .functions = " function_item closure_expression ",
        .clauses = " match_block ",
        .leads = "^(#\\[|///|/\\*\\*)",
        .call = RUST_CALL,
        .adjust = rust_adjust,
        .is_constant = rust_is_constant,
        .is_test_code = rust_is_test_code,
        .test_name = probe_tests_name_rust,
    },
    {
        .grammars = " javascript typescript tsx ",
        .statements = COMMON_STATEMENTS "lexical_declaration variable_declaration do_statement "
                                        "for_in_statement switch_statement try_statement "
                                        "throw_statement export_statement ",
        .lists = " program statement_block switch_case switch_default ",
        .wrappers = " labeled_statement ",
        .functions = " function_declaration function_expression generator_function "
                     "generator_function_declaration arrow_function method_definition ",
        .clauses = " catch_clause class_body ",
        .leads = "^/\\*\\*",
        .call = "belay_probe_$FILE($LINE, \"$PATH\")",
        .tail = SCRIPT_TAIL,
        .adjust = script_adjust,
        .test_name = probe_tests_name_script,
    },
    {
        .grammars = " java ",
        .statements = COMMON_STATEMENTS "local_variable_declaration enhanced_for_statement "
                                        "do_statement switch_expression try_statement "
                                        "try_with_resources_statement throw_statement "
                                        "yield_statement assert_statement synchronized_statement ",
        .lists = " block constructor_body switch_block_statement_group ",
        .wrappers = " labeled_statement ",
        .functions = " method_declaration constructor_declaration lambda_expression ",
        .clauses = " catch_clause class_body switch_block ",
        .call = "BelayProbe$FILE.mark($LINE, \"$PATH\")",
        .tail = JAVA_TAIL,
        .adjust = java_adjust,
        .test_name = probe_tests_name_java,
    },
};

const ProbeLanguage *probe_language_find(const char *path)
{
    /* A bare name, such as that of a script called "go", would pass for a code fence's word. */
    const Language *language = strchr(path, '.') ? language_find(path) : NULL;
    g_autofree char *name = language ? g_strconcat(" ", language->name, " ", NULL) : NULL;

    for (gsize i = 0; name && i < G_N_ELEMENTS(languages); i++)
        if (strstr(languages[i].grammars, name))
            return &languages[i];
    return NULL;
}
