#include "tools/document.h"
#include "tools/patch.h"
#include "tools/skillfile.h"
#include "tools/splice.h"

typedef struct {
    const char *name, *text, *old, *fresh;
    gboolean all;
    const char *result;  /* Or NULL, and then: */
    const char *refusal; /* A part of the message. */
} Edit;

static const Edit edits[] = {
    { "crlf", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", .result = "a\r\nx\r\nb\r\nc\r\n" },
    { "crlf-typed", "a\nb\n", "a\r\nb", "x\r\ny", .result = "x\ny\n" },
    { "crlf-new-line", "a\r\nb", "b", "b\nc", .result = "a\r\nb\r\nc" },
    { "crlf-from-line-end", "a\r\nb\r\n", "\nb", "", .result = "a\r\n" },
    { "mixed-ends", "a\nb\r\nc\nd\r\n", "a\nb\nc\n", "x\na\nb\nc\n",
      .result = "x\na\nb\r\nc\nd\r\n" },
    { "mixed-ends-all", "k\r\nk\n", "k", "k\nv", TRUE, .result = "k\r\nv\r\nk\nv\n" },
    { "lone-return", "a\rb\n", "b", "c", .result = "a\rc\n" },
    { "all", "aaaa", "aa", "b", TRUE, .result = "bb" },
    { "several", "x\ny\nx\n", "x", "z", .refusal = "2 times, at lines 1, 3." },
    { "several-quoted", "[a]\nx\n\n[b]\nk\nx\n", "x", "z",
      .refusal = "Line 6: {\"old_string\":\"[b]\\nk\\nx\",\"new_string\":\"[b]\\nk\\nz\"}" },
    { "overlapping", "aaa", "aa", "b", .refusal = "2 times" },
    { "inside-indentation", "if a:\n        x\n", "    x", "    x\n    y",
      .result = "if a:\n        x\n        y\n" },
    { "exact-beats-loose", "  f()\nf() \n", "f() \n", "g()\n", .result = "  f()\ng()\n" },
    { "loose-trailing-space", "a  \nb\t\nc \n", "a\nb\n", "a\nB\n", .result = "a  \nB\nc \n" },
    { "loose-tabs", "{\n\tif (x)\n\t\tgo();\n}\n", "    if (x)\n        go();",
      "    if (x)\n        if (y)\n            go();",
      .result = "{\n\tif (x)\n\t\tif (y)\n\t\t\tgo();\n}\n" },
    { "loose-tabs-one-line", "\tgo();\n", "  go();", "  if (y)\n    go();",
      .result = "\tif (y)\n\t\tgo();\n" },
    { "loose-shifted", "def f():\n    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nc",
      .result = "def f():\n    if a:\n        b\n    c\n" },
    { "loose-width", "a:\n    b\n", "a:\n  b", "a:\n  b\n    c",
      .result = "a:\n    b\n        c\n" },
    { "loose-outdent", "        a\n", "    a \n", "    a\nb\n", .result = "        a\n    b\n" },
    { "loose-no-final-newline", "u\r\nv", "v\n", "w\n", .result = "u\r\nw" },
    { "loose-removal", "a\n  b\nc\n", "b \n", "", .result = "a\nc\n" },
    { "loose-several", " a\n  a\n", "a \n", "b\n", .refusal = "at lines 1, 2." },
    { "loose-flattened", "if a:\n    b\nc\n", "if a:\nb\nc", "if a:\nb\nd\nc",
      .refusal = "\nif a:\n    b\nc" },
    { "miss", "1\n2\n3\n4\ntotal = price * count\n6\n", "total = price*count", "",
      .refusal = "lines, 3 to 6:\n3\n4\ntotal = price * count\n6" },
    { "miss-within-a-line", "one\nx = compute_total(a, b) + 1\n", "compute_total(a,b)", "",
      .refusal = "x = compute_total(a, b) + 1" },
    { "miss-done-already", "new name\n", "old name", "new name", .refusal = "made already" },
    { "miss-blank", "a\n", " \n \n", "b", .refusal = "Nothing in it comes close" },
    { "miss-empty-file", "", "a", "b", .refusal = "Nothing in it comes close" },
};

static void test_edit(gconstpointer data)
{
    const Edit *edit = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Splice) splice = splice_new(edit->text, edit->old, edit->fresh, edit->all, &error);

    g_assert_cmpstr(splice ? splice->text : NULL, ==, edit->result);
    if (!splice && !strstr(error->message, edit->refusal))
        g_error("\"%s\" lacks \"%s\"", error->message, edit->refusal);
}

static Document *open_bytes(const char *bytes, gsize length, GError **error)
{
    g_autoptr(GBytes) stored = g_bytes_new_static(bytes, length);

    return document_new(stored, "f", error);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static void test_encodings_round_trip(void)
{
    static const struct {
        const char *bytes;
        gsize length;
        const char *text;
    } files[] = {
        { BYTES(""), "" },
        { BYTES("\xef\xbb\xbf"), "" },
        { BYTES("\xef\xbb\xbfü"), "ü" },
        { BYTES("\xff\xfeg\0\xfc\0\r\0\n\0"), "gü\r\n" },
        { BYTES("\xfe\xff\0g\xd8\x3d\xde\x00"), "g😀" },
        { BYTES("gr\xfcn \xa9 2020, gr\xf6\xdf"
                "er"),
          "grün © 2020, größer" },
        { BYTES("gr\xfcn \x80"), "gr\xfcn \x80" },
        { BYTES("\xe4\xee\xec"), "\xe4\xee\xec" },
        { BYTES("#!/bin/x\n# coding: cp1251\n\xe4\xee\xec"), "#!/bin/x\n# coding: cp1251\nдом" },
        { BYTES("# coding: latin-1\nü"), "# coding: latin-1\nü" },
        { BYTES("# coding: none\n\xfc"), "# coding: none\n\xfc" },
        { BYTES("<html>\n<meta charset=sjis>\x95\x5c"), "<html>\n<meta charset=sjis>表" },
        { BYTES("\x1b$BI=\x1b(B"), "表" },
        { BYTES("ü\xff"), "ü\xff" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Document) document = open_bytes(files[i].bytes, files[i].length, NULL);
        g_autoptr(GBytes) again = document_encode(document, document->text, NULL);

        g_assert_cmpstr(document->text, ==, files[i].text);
        g_assert_cmpint(document->damaged, !=, g_utf8_validate(files[i].text, -1, NULL));
        g_assert_true(g_bytes_equal(again, document->stored));
    }
}

static void test_refuses_what_it_cannot_store(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Document) latin = open_bytes(BYTES("\xe9"), NULL);

    g_assert_null(open_bytes(BYTES("a\0b"), NULL));
    g_assert_null(open_bytes(BYTES("\xff\xfeg"), NULL));
    g_assert_null(document_encode(latin, "é 5 €", &error));
    g_assert_nonnull(strstr(error->message, "ISO-8859-1, which has no \"€\""));
}

static void test_patches_apply(void)
{
    static const struct {
        const char *text, *hunks, *result, *refusal;
    } cases[] = {
        { "a\nb\nc\n", "@@\n a\n-b\n+B\n", "a\nB\nc\n", NULL },
        { "a \r\nb\r\nc", " a\n-b\n+B\n c\n+d\n", "a \r\nB\r\nc\r\nd", NULL },
        { "max\nx\n", "-x\n+y\n", "max\ny\n", NULL },
        { "a\n\nb\n", " a\n\n-b\n", "a\n\n", NULL },
        { "f:\n x\ng:\n x\n", "@@ g:\n- x\n+ y\n", "f:\n x\ng:\n y\n", NULL },
        { "f:\n x\ng:\n x\n", "@@ f:\n f:\n- x\n+ y\n", "f:\n y\ng:\n x\n", NULL },
        { "f:\na\nb\n", "@@ f:\n-a\n@@ f:\n-b\n", "f:\n", NULL },
        { "a\nb\n", "@@ -1,2 +1,2 @@\n-a\n+A\n", "A\nb\n", NULL },
        { "x\ny\nx\n", "-x\n+z\n*** End of File\n", "x\ny\nz\n", NULL },
        { "a\n", "+b\n", "a\nb\n", NULL },
        { "", "+b\n", "b\n", NULL },
        { "x\ny\nx\n", "-x\n+z\n", NULL, "lines 1 and 3" },
        { "total = 1\n", "-total = 2\n", NULL, "total = 1" },
        { "a\n", "@@ nowhere\n-a\n", NULL, "nowhere" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *result = patch_apply(cases[i].text, cases[i].hunks, &error);

        g_assert_cmpstr(result, ==, cases[i].result);
        g_assert_true(result || (cases[i].refusal && strstr(error->message, cases[i].refusal)));
    }
}

static void test_patches_parse(void)
{
    static const char *const wrong[] = {
        "*** Begin Patch\n*** Add File: a\n+cut short",
        "*** Begin Patch\n*** Add File: a\nunmarked\n*** End Patch",
        "*** Begin Patch\n*** Add File:\n*** End Patch",
        "*** Begin Patch\n\n*** End Patch",
        "*** Begin Patch\n*** Update File: a\n*** Update File: a\n*** End Patch",
        "--- a/x\n+++ b/x\n@@ -1 +1 @@\n",
    };
    g_autoptr(GPtrArray) files =
        patch_parse("\n*** Begin Patch\r\n*** Delete File: a\n*** Add File: a\n+1\n\n+2\n\n"
                    "*** Update File: b c\n*** Move to: d\n@@\n-x\n*** End Patch\n",
                    NULL);
    const PatchFile *added = files->pdata[0], *moved = files->pdata[1];

    g_assert_cmpuint(files->len, ==, 2);
    g_assert_cmpstr(added->body->str, ==, "1\n\n2\n");
    g_assert_cmpstr(moved->path, ==, "b c");
    g_assert_cmpstr(moved->moved_to, ==, "d");
    for (gsize i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_null(patch_parse(wrong[i], NULL));
}

static void test_skill_descriptions(void)
{
    static const char *const written[] = {
        "Use when: it's late",          "\"Use when: it's late\"",       "'Use when: it''s late'",
        ">-\n  Use when:\n  it's late", "|\n  Use when:\n\n  it's late", "Use when:\n  it's late",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(written); i++) {
        g_autofree char *text = g_strdup_printf(
            "\n---\nmetadata:\n  name: inner\ndescription: %s\nname: owl\n---\n\nHoot.\n---\n",
            written[i]);
        g_autoptr(SkillFile) skill = skill_file_parse(text, NULL);

        g_assert_cmpstr(skill->description, ==, "Use when: it's late");
        g_assert_cmpstr(skill->body, ==, "Hoot.\n---");
        g_assert_null(skill_file_flaw(skill, "owl"));
        g_assert_nonnull(skill_file_flaw(skill, "lark"));
    }
    g_assert_null(skill_file_parse("", NULL));
    g_assert_null(skill_file_parse("---\nname: owl\n---\n", NULL));
    g_assert_null(skill_file_parse("---\ndescription: unclosed\n", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autofree char *path = g_strconcat("/splice/", edits[i].name, NULL);
        g_test_add_data_func(path, &edits[i], test_edit);
    }
    g_test_add_func("/document/round-trip", test_encodings_round_trip);
    g_test_add_func("/document/refusals", test_refuses_what_it_cannot_store);
    g_test_add_func("/patch/apply", test_patches_apply);
    g_test_add_func("/patch/parse", test_patches_parse);
    g_test_add_func("/skill/descriptions", test_skill_descriptions);
    return g_test_run();
}
