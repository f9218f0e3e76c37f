#include "core/syntax/probe-survey.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/syntax/probe-tests.h"

#define MAX_MEGABYTES 4
#define MAX_DEPTH 1000
#define PARSE_LIMIT_MS 10000

typedef struct {
    ProbeSurvey *survey;
    GRegex *leads;
    guint functions;
    gboolean too_deep;
} Walk;

/* What a node passes on to those inside it. */
typedef struct {
    guint depth;
    guint owner; /* The site that the words here are part of, counted from 1; or 0. */
    guint function;
    guint lead_line;
    gboolean constant, test_code;
    const char *test_name;
} Scope;

static guint line_of(TSNode node)
{
    return ts_node_start_point(node).row + 1;
}

static void claim_lines(Walk *walk, guint first, guint last, guint owner)
{
    for (guint line = first; line <= last && line < walk->survey->owners->len; line++)
        if (!g_array_index(walk->survey->owners, guint, line))
            g_array_index(walk->survey->owners, guint, line) = owner;
}

static gboolean is_unbraced_body(const ProbeSpot *spot)
{
    return g_str_equal(spot->field, "body") || g_str_equal(spot->field, "consequence") ||
           g_str_equal(spot->field, "alternative") || node_is(spot->parent->node, "else_clause");
}

static void note_site(Walk *walk, const ProbeSpot *spot, Scope *scope)
{
    const ProbeLanguage *language = walk->survey->language;
    gboolean is_stray = node_is(spot->parent->node, "ERROR");
    ProbeSite site = { .start = spot->lead,
                       .function = spot->function,
                       .blocked = scope->constant || is_stray,
                       .in_test_code = scope->test_code };

    if (node_is_among(spot->node, language->statements)) {
        if (spot->listed || is_stray) {
            site.open = "$CALL; ";
        } else if (is_unbraced_body(spot)) {
            site.open = "{ $CALL; ";
            site.close = " }";
            site.end = node_code_end(spot->node);
        }
    }
    language->adjust(spot, &site);
    /* A statement of no length is one that the parser made up to get past an error. */
    if (!site.open || ts_node_start_byte(spot->node) == ts_node_end_byte(spot->node))
        return;
    /* Where the grammar lost its way, the statement may end elsewhere. */
    site.blocked |= site.close && ts_node_has_error(spot->node);
    site.code = ts_node_start_byte(spot->node);
    g_array_append_val(walk->survey->sites, site);
    scope->owner = walk->survey->sites->len;
    claim_lines(walk, line_of(spot->node), line_of(spot->node), scope->owner);
}

static void note_test_code(Walk *walk, const ProbeSpot *spot, Scope *scope)
{
    const ProbeLanguage *language = walk->survey->language;

    if (scope->test_code || !language->is_test_code || !language->is_test_code(spot))
        return;
    ProbeLines lines = { scope->lead_line, ts_node_end_point(spot->node).row + 1 };
    g_array_append_val(walk->survey->test_code, lines);
    scope->test_code = TRUE;
}

static void enter_scope(Walk *walk, const ProbeSpot *spot, Scope *scope)
{
    const ProbeLanguage *language = walk->survey->language;

    if (language->is_function ? language->is_function(spot)
                              : node_is_among(spot->node, language->functions)) {
        scope->function = ++walk->functions;
        /* A C++ lambda in a constant is evaluated with it; a Rust closure is only stored. */
        scope->constant &= node_is(spot->node, "lambda_expression");
    }
    if (language->is_constant && language->is_constant(spot))
        scope->constant = TRUE;
    if (node_is_among(spot->node, language->lists) || node_is_among(spot->node, language->clauses))
        scope->owner = 0;
}

static void visit(Walk *walk, const ProbeSpot *spot, Scope scope);

static gboolean is_lead(const Walk *walk, const ProbeSpot *spot)
{
    guint start = ts_node_start_byte(spot->node);

    return walk->leads && (node_is_comment(spot->node) || node_is(spot->node, "attribute_item")) &&
           g_regex_match_full(walk->leads, spot->text + start, ts_node_end_byte(spot->node) - start,
                              0, 0, NULL, NULL);
}

static void visit_children(Walk *walk, const ProbeSpot *parent, Scope scope)
{
    const ProbeLanguage *language = walk->survey->language;
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(parent->node);
    ProbeSpot spot = {
        .parent = parent,
        .text = parent->text,
        .function = scope.function,
        .listed = node_is_among(parent->node, language->lists) ||
                  (parent->listed && node_is_among(parent->node, language->wrappers)),
    };
    gboolean leading = FALSE;

    for (gboolean more = ts_tree_cursor_goto_first_child(&cursor); more;
         more = ts_tree_cursor_goto_next_sibling(&cursor)) {
        const char *field = ts_tree_cursor_current_field_name(&cursor);

        spot.node = ts_tree_cursor_current_node(&cursor);
        spot.field = field ? field : "";
        if (!leading) {
            spot.lead = ts_node_start_byte(spot.node);
            scope.lead_line = line_of(spot.node);
        }
        if (is_lead(walk, &spot)) {
            leading = TRUE;
        } else if (!node_is_comment(spot.node)) {
            leading = FALSE;
            if (ts_node_is_named(spot.node)) {
                visit(walk, &spot, scope);
                spot.previous = spot.node;
            }
        }
    }
}

/* Visits a test, or a class or group that may hold some. */
static void visit_named(Walk *walk, const ProbeSpot *spot, Scope scope, const char *name,
                        gboolean is_test)
{
    ProbeSurvey *survey = walk->survey;
    g_autofree char *whole =
        scope.test_name ? g_strconcat(scope.test_name, ".", name, NULL) : g_strdup(name);
    guint index = survey->tests->len;

    if (is_test) {
        ProbeTest test = { .name = g_strdup(whole),
                           .line = line_of(spot->node),
                           .function = scope.function,
                           .start = probe_tests_find_start(spot, survey->language->functions),
                           .end = probe_tests_find_end(spot),
                           .first_site = survey->sites->len };
        g_array_append_val(survey->tests, test);
    }
    scope.test_name = whole;
    visit_children(walk, spot, scope);
    if (is_test)
        g_array_index(survey->tests, ProbeTest, index).end_site = survey->sites->len;
}

static void visit(Walk *walk, const ProbeSpot *spot, Scope scope)
{
    if (++scope.depth > MAX_DEPTH) {
        walk->too_deep = TRUE;
        return;
    }
    note_test_code(walk, spot, &scope);
    note_site(walk, spot, &scope);
    enter_scope(walk, spot, &scope);
    if (node_is(spot->node, "package_clause"))
        walk->survey->package_end = node_code_end(spot->node);

    gboolean is_test = FALSE;
    g_autofree char *name = walk->survey->language->test_name(spot, &is_test);
    if (name)
        visit_named(walk, spot, scope, name, is_test);
    else if (ts_node_child_count(spot->node) > 0 && !strstr(ts_node_type(spot->node), "string"))
        visit_children(walk, spot, scope);
    else
        claim_lines(walk, line_of(spot->node), ts_node_end_point(spot->node).row + 1, scope.owner);
}

static TSTree *parse(const char *path, const char *text, gsize length, GError **error)
{
    if (length > (gsize)MAX_MEGABYTES << 20) {
        error_set(error, BELAY_ERROR_FAILED, "%s is over %d MB, too large to probe.", path,
                  MAX_MEGABYTES);
        return NULL;
    }
    if (memchr(text, 0, length)) {
        error_set(error, BELAY_ERROR_FAILED, "%s is binary or UTF-16, and cannot be probed.", path);
        return NULL;
    }
    const Grammar *grammar = grammar_shared(language_find(path), error);
    TSTree *tree = grammar ? grammar_parse(grammar, text, length, PARSE_LIMIT_MS) : NULL;

    if (grammar && !tree)
        error_set(error, BELAY_ERROR_FAILED, "%s takes too long to parse.", path);
    return tree;
}

static void test_clear(gpointer data)
{
    g_free(((ProbeTest *)data)->name);
}

ProbeSurvey *probe_survey_new(const char *path, const char *text, gsize length, GError **error)
{
    const ProbeLanguage *language = probe_language_find(path);

    if (!language) {
        error_set(error, BELAY_ERROR_FAILED, "belay has no probes for the language of %s.", path);
        return NULL;
    }
    g_autoptr(TSTree) tree = parse(path, text, length, error);
    if (!tree)
        return NULL;

    g_autoptr(ProbeSurvey) survey = g_new(ProbeSurvey, 1);
    *survey = (ProbeSurvey){ .language = language,
                             .sites = g_array_new(FALSE, FALSE, sizeof(ProbeSite)),
                             .tests = g_array_new(FALSE, FALSE, sizeof(ProbeTest)),
                             .test_code = g_array_new(FALSE, FALSE, sizeof(ProbeLines)),
                             .owners = g_array_new(FALSE, TRUE, sizeof(guint)) };
    g_array_set_clear_func(survey->tests, test_clear);
    g_array_set_size(survey->owners, text_count_newlines(text, length) + 2);

    g_autoptr(GRegex) leads =
        language->leads ? g_regex_new(language->leads, G_REGEX_RAW, 0, NULL) : NULL;
    Walk walk = { .survey = survey, .leads = leads };
    ProbeSpot root = { .text = text, .node = ts_tree_root_node(tree), .field = "" };
    visit_children(&walk, &root, (Scope){ 0 });
    if (walk.too_deep) {
        error_set(error, BELAY_ERROR_FAILED, "%s nests over %d levels, too deep to probe.", path,
                  MAX_DEPTH);
        return NULL;
    }
    return g_steal_pointer(&survey);
}

void probe_survey_free(ProbeSurvey *survey)
{
    g_array_unref(survey->sites);
    g_array_unref(survey->tests);
    g_array_unref(survey->test_code);
    g_array_unref(survey->owners);
    g_free(survey);
}
