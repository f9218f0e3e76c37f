#include "core/syntax/syntax.h"
#include "tests/support/scratch.h"

typedef struct {
    const char *path, *text;
    const char *keyword, *string, *number, *comment, *function; /* Pieces of it; or NULL. */
    const char *definitions;
} Sample;

static const Sample samples[] = {
    { "a.c",
      "// note\nstruct cart { int n; };\nenum colour paint(void);\nstatic char *\n"
      "total(int n)\n{\n    return n > 42 ? \"big\" : 0;\n}\n",
      "return", "\"big\"", "42", "// note", "total", "cart 2-2, paint 3-3, total 4-8" },
    { "a.cpp",
      "// note\nclass Cart {\n    int size();\n};\nint Cart::total() {\n    throw f(\"big\", "
      "42);\n}\n",
      "throw", "\"big\"", "42", "// note", "total", "Cart 2-4, size 3-3, Cart::total 5-7" },
    { "a.py", "# note\nclass Cart:\n    def total(self):\n        return \"big\" * 42\n", "return",
      "\"big\"", "42", "# note", "total", "Cart 2-4, total 3-4" },
    { "a.js",
      "// note\nclass Cart {\n  total() { return \"big\" + 42; }\n}\nconst sum = () => 1;\n",
      "return", "\"big\"", "42", "// note", "total", "Cart 2-4, total 3-3, sum 5-5" },
    { "a.ts",
      "// note\ninterface Cart { n: number }\ntype Id = string;\n"
      "function total(c: Cart) {\n  return \"big\" + 42;\n}\n",
      "interface", "\"big\"", "42", "// note", "total", "Cart 2-2, Id 3-3, total 4-6" },
    { "a.tsx", "// note\nfunction total() {\n  return <b title=\"big\">{42}</b>;\n}\n", "return",
      "\"big\"", "42", "// note", "total", "total 2-4" },
    { "a.go",
      "package a\n// note\ntype Cart struct{}\nfunc (c Cart) total() {\n\tdefer f(\"big\", "
      "42)\n}\n",
      "defer", "\"big\"", "42", "// note", "total", "Cart 3-3, total 4-6" },
    { "a.rs",
      "// note\nstruct Cart;\nimpl Cart {\n    fn total() {\n        let a = \"big\";\n    }\n"
      "    fn more() {}\n}\n",
      "let", "\"big\"", NULL, "// note", "total", "Cart 2-2, Cart 3-8, total 4-6, more 7-7" },
    { "A.java", "// note\nclass Cart {\n  String total() {\n    return \"big\" + 42;\n  }\n}\n",
      "return", "\"big\"", "42", "// note", "total", "Cart 2-6, total 3-5" },
    { "a.sh", "# note\ntotal() {\n  if true; then echo \"big\"; fi\n}\n", "then", "\"big\"", NULL,
      "# note", "total", "total 2-4" },
    { "a.JSON", "{\"size\": \"big\", \"n\": 42}\n", NULL, "\"big\"", "42", NULL, NULL, "" },
};

static GBytes *bytes_of(const char *text)
{
    return text ? g_bytes_new(text, strlen(text)) : NULL;
}

static SyntaxTree *parse(const char *name, const char *text)
{
    g_autoptr(GBytes) bytes = bytes_of(text);

    return syntax_parse(name, bytes);
}

static void assert_class(SyntaxTree *tree, const char *text, const char *piece, SyntaxClass class)
{
    guint8 classes[64];

    if (!piece)
        return;
    syntax_highlight(tree, g_strrstr(text, piece) - text, strlen(piece), classes);
    for (gsize i = 0; i < strlen(piece); i++)
        g_assert_cmpint(classes[i], ==, class);
}

static void test_language(gconstpointer data)
{
    const Sample *sample = data;
    g_autoptr(SyntaxTree) tree = parse(sample->path, sample->text);
    g_autoptr(GString) found = g_string_new(NULL);

    g_assert_nonnull(tree);
    assert_class(tree, sample->text, sample->keyword, SYNTAX_KEYWORD);
    assert_class(tree, sample->text, sample->string, SYNTAX_STRING);
    assert_class(tree, sample->text, sample->number, SYNTAX_NUMBER);
    assert_class(tree, sample->text, sample->comment, SYNTAX_COMMENT);
    assert_class(tree, sample->text, sample->function, SYNTAX_FUNCTION);

    g_autoptr(GPtrArray) definitions = syntax_definitions(tree);
    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];
        g_string_append_printf(found, "%s%s %u-%u", i ? ", " : "", definition->name,
                               definition->first_line, definition->last_line);
    }
    g_assert_cmpstr(found->str, ==, sample->definitions);
}

static void test_predicates_and_nesting(void)
{
    const char *text = "size = LIMIT + Cart.n\nprint(f\"a {inner} b\")\n";
    g_autoptr(SyntaxTree) tree = parse("python", text);

    assert_class(tree, text, "size", SYNTAX_PLAIN);
    assert_class(tree, text, "LIMIT", SYNTAX_CONSTANT);
    assert_class(tree, text, "Cart", SYNTAX_TYPE);
    assert_class(tree, text, "inner", SYNTAX_PLAIN);
    assert_class(tree, text, " b\"", SYNTAX_STRING);
}

static void test_far_into_a_file(void)
{
    g_autoptr(GString) text = g_string_new("/*");

    for (int i = 0; i < 2000; i++)
        g_string_append(text, " a long comment\n");
    g_string_append(text, "its end */\nint last(void)\n{\n    return 1;\n}\n");
    g_autoptr(SyntaxTree) tree = parse("a.c", text->str);
    g_autofree char *inside = syntax_enclosing(tree, 2004);

    assert_class(tree, text->str, "its end", SYNTAX_COMMENT);
    assert_class(tree, text->str, "return", SYNTAX_KEYWORD);
    g_assert_cmpstr(inside, ==, "int last(void)");
    g_assert_null(syntax_enclosing(tree, 5));
}

static void test_what_is_not_parsed(void)
{
    g_autoptr(GBytes) binary = g_bytes_new("a\0b", 3);
    g_autofree char *huge = g_strnfill(5 << 20, '\n');
    /* The bash scanner once used the code point after a brace as an index. */
    g_autoptr(SyntaxTree) odd = parse("a.sh", "echo {\xf4\x8f\xbf\xbd} {1..\xf4\x8f\xbf\xbd}");
    g_autoptr(SyntaxTree) empty = parse("a.c", "");

    g_assert_null(parse("notes.txt", "text"));
    g_assert_null(parse("a.c/Makefile", "all:"));
    g_assert_null(parse("a.c", huge));
    g_assert_null(syntax_parse("a.c", binary));
    g_assert_nonnull(odd);
    g_assert_nonnull(empty);
}

static void test_new_errors(void)
{
    static const struct {
        const char *path, *before, *after, *wanted;
    } cases[] = {
        { "a.py", "x = 1\n", "x = 2\n", NULL },
        { "a.py", "x = 1\n", "\xef\xbb\xbfx = 2\r\ny = 3\r\n", NULL },
        { "a.py", "x = 1\n", "x = 1\ndef f(:\n    pass\n", "a.py:2:" },
        { "a.c", NULL, "int f(void)\n{\n    return 1\n}\n", "a.c:3: missing \";\"" },
        { "a.c", "int a = ;\n", "int b;\n\nint a = ;\n", NULL },
        { "a.c", "int a = ;\n", "int a = ;\nint b = ;\n", "a.c:2:" },
        { "a.c", "", "void f(void)\n{\n    if (a) {\n        g();\n}\n", "missing \"}\"" },
        { "a.c", "", "void f(void)\n{\n    g(1)\n    h();\n}\n", "a.c:3:" },
        { "a.c", "",
          "DEFINE(a, b)\nvoid f(int a UNUSED)\n{\n    g_autofree char *b = 0;\n"
          "    each (a, b)\n        g();\n}\n",
          NULL },
        { "a.json", "{}", "{\"a\": 1,, }", "a.json:1:" },
        { "a.txt", "", "(((", NULL },
        { "go", "", "(((", NULL },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) before = bytes_of(cases[i].before);
        g_autoptr(GBytes) after = bytes_of(cases[i].after);
        g_autofree char *errors = syntax_new_errors(cases[i].path, before, after);

        if (cases[i].wanted ? !errors || !strstr(errors, cases[i].wanted) : errors != NULL)
            g_test_fail_printf("%s gave %s", cases[i].after, errors);
    }
}

static void test_map(void)
{
    g_autoptr(Scratch) scratch = scratch_new_repository();
    g_autoptr(Project) project = project_find(scratch->project, NULL);

    scratch_write(scratch, ".gitignore", "made/\n");
    scratch_write(scratch, "made/gen.py", "def generated_code(): pass\n");
    scratch_write(scratch, "a.py", "def rarely_used():\n    return load_cart(1)\n");
    scratch_write(scratch, "b.py", "API_TOKEN = 'hidden'\nload_cart(2)\n");
    scratch_write(scratch, "shop/cart.py", "def load_cart(user):\n    def helper(): pass\n");
    g_autofree char *whole = syntax_project_map(project, NULL, 1000, 60000, NULL);
    map_warmer_free(map_warmer_start(project));
    /* With no time to parse, this one comes from the cache. */
    g_autofree char *best = syntax_project_map(project, NULL, 35, 0, NULL);

    g_assert_cmpstr(whole, ==,
                    "a.py\n def rarely_used()\nb.py\n API_TOKEN\n"
                    "shop/cart.py\n def load_cart(user)\n");
    g_assert_cmpstr(best, ==, "shop/cart.py\n def load_cart(user)\n");

    scratch_write(scratch, "shop/cart.py", "def load_cart(user, shop):\n    pass\n");
    g_autofree char *changed = syntax_project_map(project, NULL, 41, 60000, NULL);
    g_assert_cmpstr(changed, ==, "shop/cart.py\n def load_cart(user, shop)\n");

    g_autofree char *cache = g_build_filename(project->state_dir, "map-1.db", NULL);
    g_assert_true(g_file_test(cache, G_FILE_TEST_EXISTS));
    g_assert_true(g_file_set_contents(cache, "no database at all, but long enough", -1, NULL));
    g_autofree char *mended = syntax_project_map(project, NULL, 41, 60000, NULL);
    g_assert_cmpstr(mended, ==, changed);

    g_autoptr(Cancel) cancel = cancel_new();
    cancel_raise(cancel);
    g_autofree char *cancelled = syntax_project_map(project, NULL, 1000, 60000, cancel);
    g_assert_cmpstr(cancelled, ==, "");
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autofree char *name = g_strconcat("/syntax/language/", samples[i].path, NULL);
        g_test_add_data_func(name, &samples[i], test_language);
    }
    g_test_add_func("/syntax/predicates-and-nesting", test_predicates_and_nesting);
    g_test_add_func("/syntax/far-into-a-file", test_far_into_a_file);
    g_test_add_func("/syntax/what-is-not-parsed", test_what_is_not_parsed);
    g_test_add_func("/syntax/new-errors", test_new_errors);
    g_test_add_func("/syntax/map", test_map);
    return g_test_run();
}
