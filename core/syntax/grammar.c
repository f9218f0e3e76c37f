#include "core/syntax/grammar.h"

#include <dlfcn.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/paths.h"

#define READ_BYTES 1024 /* How often a parse looks at the clock. */

#define C_TAGS                                                                                     \
    "(preproc_function_def name: (identifier) @name) @definition.macro\n"                          \
    "(union_specifier name: (type_identifier) @name body: (_)) @definition.class\n"
#define TYPESCRIPT_TAGS                                                                            \
    "(type_alias_declaration name: (type_identifier) @name) @definition.type\n"                    \
    "(enum_declaration name: (identifier) @name) @definition.type\n"

static const Language languages[] = {
    { "bash", " sh bash shell bashrc bats ", "bash",
      "(function_definition name: (word) @name) @definition.function" },
    { "c", " c ", "c", C_TAGS },
    /* The C++ grammar reads a header of either language. */
    { "cpp", " cpp cc cxx c++ h hh hpp hxx h++ ", "c cpp",
      C_TAGS "(function_declarator declarator: [(qualified_identifier) (destructor_name)"
             " (operator_name)] @name) @definition.method" },
    { "go", " go golang ", "go", "" },
    { "java", " java ", "java",
      "(constructor_declaration name: (identifier) @name) @definition.method\n"
      "(enum_declaration name: (identifier) @name) @definition.class\n"
      "(record_declaration name: (identifier) @name) @definition.class" },
    { "javascript", " js mjs cjs jsx javascript ", "javascript", "" },
    { "json", " json ", "json", "" },
    { "python", " py pyi pyw python python3 ", "python", "" },
    { "rust", " rs rust ", "rust",
      "(impl_item type: (_) @name) @definition.impl\n"
      "(function_signature_item name: (identifier) @name) @definition.method\n"
      "(const_item name: (identifier) @name) @definition.constant" },
    { "tsx", " tsx ", "javascript typescript", TYPESCRIPT_TAGS },
    { "typescript", " ts mts cts typescript ", "javascript typescript", TYPESCRIPT_TAGS },
};

struct Grammar {
    const Language *language;
    void *module;
    const TSLanguage *tables;
    struct {
        gsize compiled;
        Query *query;
    } queries[QUERY_TAGS + 1];
};

const Language *language_find(const char *name)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *lower = g_ascii_strdown(dot ? dot + 1 : name, -1);
    g_autofree char *alias = g_strconcat(" ", lower, " ", NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(languages) && !strchr(lower, ' '); i++)
        if (strstr(languages[i].aliases, alias))
            return &languages[i];
    return NULL;
}

Grammar *grammar_open(const Language *language, GError **error)
{
    g_autofree char *name = g_strdup_printf("parsers/%s.so", language->name);
    g_autofree char *path = paths_libexec(name);
    g_autofree char *symbol = g_strconcat("tree_sitter_", language->name, NULL);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const TSLanguage *(*tables)(void) = module ? dlsym(module, symbol) : NULL;

    if (!tables) {
        error_set(error, BELAY_ERROR_FAILED, "Cannot load a grammar (%s). Install belay again.",
                  dlerror());
        g_clear_pointer(&module, dlclose);
        return NULL;
    }
    Grammar *grammar = g_new(Grammar, 1);
    *grammar = (Grammar){ .language = language, .module = module, .tables = tables() };
    return grammar;
}

void grammar_free(Grammar *grammar)
{
    for (gsize i = 0; i < G_N_ELEMENTS(grammar->queries); i++)
        g_clear_pointer(&grammar->queries[i].query, query_free);
    dlclose(grammar->module);
    g_free(grammar);
}

Grammar *grammar_shared(const Language *language, GError **error)
{
    static Grammar *loaded[G_N_ELEMENTS(languages)];
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    Grammar **grammar = &loaded[language - languages];

    if (!*grammar)
        *grammar = grammar_open(language, error);
    return *grammar;
}

static Query *compile(const Grammar *grammar, QueryKind kind)
{
    g_auto(GStrv) packages = g_strsplit(grammar->language->packages, " ", -1);
    g_autoptr(GString) source = g_string_new(NULL);

    for (char **package = packages; *package; package++) {
        g_autofree char *name = g_strdup_printf("grammars/%s/queries/%s.scm", *package,
                                                kind == QUERY_TAGS ? "tags" : "highlights");
        g_autofree char *path = paths_data(name);
        g_autofree char *text = NULL;

        /* Not every package has tags. */
        if (g_file_get_contents(path, &text, NULL, NULL))
            g_string_append_printf(source, "%s\n", text);
    }
    if (kind == QUERY_TAGS)
        g_string_append(source, grammar->language->tags);
    return query_new(grammar->tables, source->str);
}

const Query *grammar_query(Grammar *grammar, QueryKind kind)
{
    if (g_once_init_enter(&grammar->queries[kind].compiled)) {
        grammar->queries[kind].query = compile(grammar, kind);
        g_once_init_leave(&grammar->queries[kind].compiled, TRUE);
    }
    return grammar->queries[kind].query;
}

typedef struct {
    const char *text;
    gsize length;
    gint64 deadline_ms;
    gboolean late;
} TimedText;

/* No way to stop a parse exists in all releases of tree-sitter. So once the time is up, this reader
 * tells the parser that the text has ended. */
static const char *read_source(void *data, uint32_t offset, TSPoint point G_GNUC_UNUSED,
                               uint32_t *count)
{
    TimedText *source = data;

    source->late = clock_steady_ms() >= source->deadline_ms;
    *count =
        source->late || offset >= source->length ? 0 : MIN(source->length - offset, READ_BYTES);
    return *count ? source->text + offset : "";
}

TSTree *grammar_parse(const Grammar *grammar, const char *text, gsize length, gint64 limit_ms)
{
    TimedText source = { text, length, clock_steady_ms() + limit_ms, FALSE };
    TSInput input = { .payload = &source, .read = read_source, .encoding = TSInputEncodingUTF8 };
    TSParser *parser = ts_parser_new();

    ts_parser_set_language(parser, grammar->tables);
    g_autoptr(TSTree) tree = ts_parser_parse(parser, NULL, input);
    ts_parser_delete(parser);
    return source.late ? NULL : g_steal_pointer(&tree);
}

gboolean cursor_advance(TSTreeCursor *cursor, gboolean descend)
{
    if (descend && ts_tree_cursor_goto_first_child(cursor))
        return TRUE;
    while (!ts_tree_cursor_goto_next_sibling(cursor))
        if (!ts_tree_cursor_goto_parent(cursor))
            return FALSE;
    return TRUE;
}

gboolean node_is(TSNode node, const char *type)
{
    return !ts_node_is_null(node) && g_str_equal(ts_node_type(node), type);
}

TSNode node_field(TSNode node, const char *field)
{
    return ts_node_child_by_field_name(node, field, strlen(field));
}

char *node_text(TSNode node, const char *text)
{
    guint start = ts_node_start_byte(node);

    return g_strndup(text + start, ts_node_end_byte(node) - start);
}
