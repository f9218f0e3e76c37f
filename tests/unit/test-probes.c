/* Each sample in tests/fixtures/probes is probed, built and run. A comment on a line says what its
 * probe must report: "ran" or "never", then a test's name; or "unknown" where none can stand. */
#include "core/syntax/probes.h"
#include "tests/support/scratch.h"

#define FILE_NUMBER 3
#define STRICT "-Wall -Wextra -Wshadow -pedantic -Werror "
#define C89 "cc -std=c89 " STRICT "-Wmissing-prototypes -Wredundant-decls "
/* The second run finds its marks made, so that each mkdir() fails and sets errno. */
#define TWICE " -o a && ./a && ./a"
#define RUST "rustc --edition 2021 --test a.rs -o a && ./a -q"
#define GO "GOCACHE=$HOME/go go "

typedef struct {
    const char *sample, *path, *program, *command;
    ProbeKind kind;
    gboolean from_windows; /* With a BOM and CRLF. */
} Case;

static const Case cases[] = {
    { "python", "a.py", "python3", "python3 a.py && python3 a.py", PROBES_STATEMENTS, FALSE },
    { "python", "windows.py", "python3", "python3 windows.py", PROBES_STATEMENTS, TRUE },
    { "c", "a.c", "cc", C89 "a.c" TWICE, PROBES_STATEMENTS, FALSE },
    { "c", "windows.h", "cc", C89 "-xc windows.h" TWICE, PROBES_STATEMENTS, TRUE },
    { "cpp", "a.cc", "c++", "c++ -std=c++14 " STRICT "a.cc" TWICE, PROBES_STATEMENTS, FALSE },
    { "go", "a.go", "go", GO "run a.go", PROBES_STATEMENTS, TRUE },
    { "rust", "a.rs", "rustc", RUST, PROBES_STATEMENTS, TRUE },
    { "javascript", "a.cjs", "node", "node a.cjs && node a.cjs", PROBES_STATEMENTS, FALSE },
    { "typescript", "a.mts", "tsc",
      "tsc --strict --noUnusedLocals --lib es5 --module nodenext a.mts && node a.mjs",
      PROBES_STATEMENTS, TRUE },
    { "java", "Main.java", "javac", "javac -Xlint:all -Werror Main.java && java Main",
      PROBES_STATEMENTS, FALSE },
    { "python-tests", "test_a.py", "python3", "python3 test_a.py 2>&1", PROBES_TESTS_AND_ENDS,
      FALSE },
    { "cpp-tests", "test.cc", "c++", "c++ test.cc" TWICE, PROBES_TESTS_AND_ENDS, FALSE },
    { "go-tests", "a_test.go", "go", GO "test a_test.go", PROBES_TESTS_AND_ENDS, FALSE },
    { "rust-tests", "a.rs", "rustc", RUST, PROBES_TESTS_AND_ENDS, FALSE },
    { "javascript-tests", "a.test.mjs", "node", "node a.test.mjs", PROBES_TESTS_AND_ENDS, TRUE },
    { "java-tests", "Main.java", "javac", "java Main.java", PROBES_TESTS_AND_ENDS, FALSE },
};

static char *rustup_home;

static GString *load_sample(const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s.sample", SAMPLES_DIR, name), *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_string_new(text);
}

/* What the comments promise, as lines of "LINE VERDICT". Without a run, every probe is "never". */
static char *expected_report(const char *sample, gboolean was_run)
{
    g_autoptr(GRegex) comment =
        g_regex_new("(?:#|//|/\\*) (ran|never|unknown)(.*?)(?: \\*/)?$", 0, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(sample, "\n", -1);
    GString *report = g_string_new(NULL), *unknown = g_string_new(NULL);

    for (guint i = 0; lines[i]; i++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match(comment, lines[i], 0, &match))
            continue;
        g_autofree char *verdict = g_match_info_fetch(match, 1),
                        *name = g_match_info_fetch(match, 2);
        if (g_str_equal(verdict, "unknown"))
            g_string_append_printf(unknown, "%u unknown\n", i + 1);
        else
            g_string_append_printf(report, "%u %s%s\n", i + 1, was_run ? verdict : "never", name);
    }
    g_string_append(report, unknown->str);
    g_string_free(unknown, TRUE);
    return g_string_free(report, FALSE);
}

static char *actual_report(const Probed *probed, const char *folder)
{
    g_autoptr(ProbeMarks) marks = probe_marks_read(folder, NULL);
    GString *report = g_string_new(NULL);

    for (guint i = 0; i < probed->probes->len; i++) {
        const Probe *probe = &g_array_index(probed->probes, Probe, i);
        gboolean ran = probe_marks_has(marks, FILE_NUMBER, probe->line);

        if (probe->end)
            g_assert_cmpint(probe_marks_has(marks, FILE_NUMBER, probe->end), ==, ran);
        g_string_append_printf(report, "%u %s%s%s\n", probe->line, ran ? "ran" : "never",
                               probe->name ? " " : "", probe->name ? probe->name : "");
    }
    for (guint i = 0; i < probed->unprobed->len; i++)
        g_string_append_printf(report, "%u unknown\n", g_array_index(probed->unprobed, guint, i));
    return g_string_free(report, FALSE);
}

/* A shell command that also finds the toolchains of whoever runs the test. */
static char *with_toolchains(const char *command)
{
    g_autofree char *path = g_shell_quote(g_getenv("PATH")), *rustup = g_shell_quote(rustup_home);

    return g_strdup_printf("export PATH=$PATH:%s RUSTUP_HOME=%s; %s", path, rustup, command);
}

static gboolean can_run(const Scratch *scratch, const char *program)
{
    g_autofree char *command = g_strdup_printf("%s %sversion >/dev/null 2>&1; echo $?", program,
                                               g_str_equal(program, "go") ? "" : "--");
    g_autofree char *whole = with_toolchains(command), *status = scratch_output(scratch, whole);

    return g_str_equal(status, "0\n");
}

static void test_sample(gconstpointer data)
{
    const Case *sample = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(GString) text = load_sample(sample->sample);
    g_autofree char *folder = scratch_path(scratch, "the marks");
    g_autofree char *command = with_toolchains(sample->command);
    gboolean runs = can_run(scratch, sample->program);
    g_autofree char *expected = expected_report(text->str, runs);

    if (sample->from_windows) {
        g_string_replace(text, "\n", "\r\n", 0);
        g_string_prepend(text, "\xef\xbb\xbf");
    }
    ProbeRequest request = { sample->path, text->str, text->len,  NULL,
                             sample->kind, folder,    FILE_NUMBER };
    g_autoptr(Probed) probed = probes_place(&request, NULL);

    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    scratch_write(scratch, sample->path, probed->text->str);
    if (runs)
        scratch_run(scratch, command);
    else
        g_test_message("Without %s, only the places of the probes are checked.", sample->program);
    g_autofree char *actual = actual_report(probed, folder);
    g_assert_cmpstr(actual, ==, expected);
}

static void test_changed_line_inside_a_statement(void)
{
    static const char text[] = "a = 1\nb = max(\n  # Why.\n  2,\n  3,\n)\nc = '''\nx\n'''\n";
    static const guint lines[] = { 8, 5, 4, 3, 6, 99 };
    g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(guint));
    ProbeRequest request = { "a.py", text, strlen(text), wanted, PROBES_STATEMENTS, "/marks", 1 };
    g_autoptr(Probed) untouched = probes_place(&request, NULL);

    g_assert_cmpstr(untouched->text->str, ==, text);
    g_array_append_vals(wanted, lines, G_N_ELEMENTS(lines));
    g_autoptr(Probed) probed = probes_place(&request, NULL);
    g_assert_cmpuint(probed->probes->len, ==, 2);
    g_assert_cmpuint(g_array_index(probed->probes, Probe, 0).line, ==, 4);
    g_assert_cmpuint(g_array_index(probed->probes, Probe, 1).line, ==, 8);
    g_assert_true(g_str_has_prefix(probed->text->str, "a = 1\n("));
    g_assert_nonnull(strstr(probed->text->str, "; b = max(\n  # Why.\n  2,\n"));
}

static void test_finds_test_code(void)
{
    static const char text[] = "#[cfg(not(test))]\nfn a() {}\n/// Why.\n#[cfg(all(unix, test))]\n"
                               "mod b {\n#[test]\nfn c() {}\n}\n#[tokio::test]\nasync fn d() {}\n";
    static const ProbeLines expected[] = { { 3, 8 }, { 9, 10 } };
    g_autoptr(GArray) found = probes_test_code("a.rs", text, strlen(text));

    g_assert_cmpmem(found->data, found->len * sizeof(ProbeLines), expected, sizeof expected);
}

static void assert_refused(const char *path, const char *text, gsize length, const char *folder,
                           const char *reason)
{
    ProbeRequest request = { path, text, length, NULL, PROBES_STATEMENTS, folder, 1 };
    g_autoptr(GError) error = NULL;

    g_assert_null(probes_place(&request, &error));
    g_assert_nonnull(strstr(error->message, reason));
}

static void test_says_why_not(void)
{
    g_autofree char *large = g_strnfill(5 << 20, '\n'), *open = g_strnfill(1100, '['),
                    *close = g_strnfill(1100, ']'), *deep = g_strconcat(open, close, NULL);

    assert_refused("a.rb", "a\n", 2, "/marks", "language");
    assert_refused("a.py", "a\0", 2, "/marks", "UTF-16");
    assert_refused("a.py", "a\n", 2, "/it's", "quote");
    assert_refused("a.py", large, strlen(large), "/marks", "too large");
    assert_refused("a.js", deep, strlen(deep), "/marks", "too deep");
}

int main(int argc, char **argv)
{
    rustup_home = g_getenv("RUSTUP_HOME") ? g_strdup(g_getenv("RUSTUP_HOME"))
                                          : g_build_filename(g_getenv("HOME"), ".rustup", NULL);
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strdup_printf("/probes/%s/%s", cases[i].sample, cases[i].path);

        g_test_add_data_func(name, &cases[i], test_sample);
    }
    g_test_add_func("/probes/changed-line-inside-a-statement",
                    test_changed_line_inside_a_statement);
    g_test_add_func("/probes/finds-test-code", test_finds_test_code);
    g_test_add_func("/probes/says-why-not", test_says_why_not);
    return g_test_run();
}
