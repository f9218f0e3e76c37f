/* How a large change is made readable: groups, moved blocks, lock files and the order of files. */
#include <sys/stat.h>

#include "core/protocol/groups.h"
#include "core/protocol/line-map.h"
#include "core/protocol/lock-files.h"
#include "core/protocol/manifests.h"
#include "core/protocol/moves.h"
#include "core/protocol/reading-order.h"

static ChangeFile *add(Change *change, const char *path, const char *before, const char *after)
{
    g_autoptr(GBytes) old = before ? g_bytes_new(before, strlen(before)) : NULL;
    g_autoptr(GBytes) new = after ? g_bytes_new(after, strlen(after)) : NULL;

    return change_add(change, path, old, old ? S_IFREG | 0644 : 0, new, new ? S_IFREG | 0644 : 0);
}

/* One edit, in the spellings that a real rename meets. */
static Change *rename_new(void)
{
    static const char *const lines[][2] = {
        { "class TestRunner:\n", "class TestDriver:\n" },
        { "    runner.go(runner_id)\n", "    driver.go(driver_id)\n" },
        { "MAX_RUNNERS = 4\n", "MAX_DRIVERS = 4\n" },
        { "a = runner\nb = HTTPRunner()", "a = driver\nb = HTTPDriver()" },
    };
    Change *change = change_new();

    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++)
        add(change, (char[]){ (char)('a' + i), '\0' }, lines[i][0], lines[i][1]);
    return change;
}

static void test_rename_is_one_group(void)
{
    g_autoptr(Change) change = rename_new();

    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    const HunkGroup *group = groups->all->pdata[0];
    g_assert_cmpuint(groups->all->len, ==, 1);
    g_assert_cmpuint(group->files, ==, 4);
    g_assert_cmpstr(group->summary, ==, "runner → driver");
    g_assert_true(g_ptr_array_find_with_equal_func(group->names, "MAX_RUNNERS", g_str_equal, NULL));
}

static void test_rename_to_more_words(void)
{
    g_autoptr(Change) change = change_new();

    add(change, "a", "Actor *actor_new(Actor *actor)\n",
        "JobAgent *job_agent_new(JobAgent *job_agent)\n");
    add(change, "b", "typedef struct Actor Actor;\n", "typedef struct JobAgent JobAgent;\n");
    add(change, "c", "free_actor_job(agent)\n", "free_job_agent_job(agent)\n");
    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_assert_cmpuint(groups->all->len, ==, 1);
    g_assert_cmpstr(((HunkGroup *)groups->all->pdata[0])->summary, ==, "actor → job_agent");
}

static void test_whole_names_label_a_shared_part(void)
{
    g_autoptr(Change) change = change_new();

    add(change, "a", "class BadData:\n", "class InvalidData:\n");
    add(change, "b", "class BadSign(BadData):\n", "class InvalidSign(InvalidData):\n");
    add(change, "c", "class BadHeader(BadSign):\n", "class BadHeader(InvalidSign):\n");
    add(change, "slip", "except (BadSign, BadData):\n", "except (BadSign, InvalidData):\n");
    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_assert_cmpuint(groups->all->len, ==, 2);
    const HunkGroup *group = groups->all->pdata[0], *slip = groups->all->pdata[1];
    g_assert_cmpstr(group->summary, ==, "BadData → InvalidData, BadSign → InvalidSign");
    g_assert_cmpstr(slip->difference, ==, "and also one BadSign stays");
}

static void test_edits_that_read_alike_are_named_once(void)
{
    g_autoptr(Change) change = change_new();

    add(change, "a", "a\n",
        "raise_a_very_long_named_error_for_the_caller(1)\na\n"
        "raise_a_very_long_named_error_for_the_caller(2)\n");
    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_assert_cmpstr(((HunkGroup *)groups->all->pdata[0])->summary, ==,
                    "+ raise_a_very_long_named_error_for_the_c… and 1 more");
}

static void test_two_renames_that_meet_are_no_exception(void)
{
    g_autoptr(Change) change = rename_new();

    for (char name[] = "p"; *name < 's'; ++*name)
        add(change, name, "load()\n", "read()\n");
    add(change, "z", "runner.load()\n", "driver.read()\n");
    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_assert_cmpuint(groups->all->len, ==, 3);
    g_assert_null(((HunkGroup *)groups->all->pdata[2])->like);
}

static void test_exceptions_stand_out(void)
{
    static const char *const cases[][3] = {
        { "runner.go(17)\n", "driver.go(71)\n", "and also 17 → 71" },
        { "runner.go()\n", "drivr.go()\n", "but runner → drivr" },
        { "x = runner_id\n", "x = (driver_id, 0)\n", "but runner_id → (driver_id, 0)" },
        { "runner.go()\n", "Driver.go()\n", "but runner → Driver" },
        { "runner.go(runner)\n", "driver.go(runner)\n", "and also one runner stays" },
        { "    runner.go()\n", "driver.go()\n", "and also indentation" },
        { "say('a runner')\n", "say('a  driver')\n", "and also white space" },
        { "if runner:\n", "if not driver:\n", "but runner → not driver" },
        { "runner.go()\nkeep\n", "driver.go()\nkeep\nleak()\n", "and also + leak()" },
        { "runner.go()\nkeep\ncheck()\n", "driver.go()\nkeep\n", "and also − check()" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Change) change = rename_new();

        add(change, "odd", cases[i][0], cases[i][1]);
        change_finish(change);
        g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
        g_assert_cmpuint(groups->all->len, ==, 2);
        const HunkGroup *odd = groups->all->pdata[1];
        g_assert_true(odd->like == groups->all->pdata[0]);
        g_assert_cmpstr(odd->difference, ==, cases[i][2]);
    }
}

static void test_what_else_an_accept_brings_leaves_the_group(void)
{
    g_autoptr(Change) change = rename_new();

    add(change, "x", "runner\n", "driver\n")->new_mode |= 0111;
    add(change, "y", "runner\n", "driver\n")->conflict = TRUE;
    ((ChangeHunk *)add(change, "z", "runner\n", "driver\n")->hunks->pdata[0])->reverts_user = TRUE;
    change_finish(change);
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_assert_cmpuint(groups->all->len, ==, 4);
    g_assert_cmpuint(((HunkGroup *)groups->all->pdata[0])->members->len, ==, 4);
}

static void test_earlier_work_is_used_only_for_the_same_files(void)
{
    g_autoptr(Change) first = rename_new(), second = rename_new();

    add(first, "x", "runner\n", "driver\n");
    add(first, "y", "runner\n", "driver\n");
    add(second, "x", "runner\n", "drover\n");
    add(second, "y", "runner\n", "driver\n")->conflict = TRUE;
    change_finish(first);
    change_finish(second);
    HunkGroups *earlier = hunk_groups_new(first, NULL);
    g_autoptr(HunkGroups) groups = hunk_groups_new(second, earlier);
    hunk_groups_free(earlier);
    g_assert_cmpuint(groups->all->len, ==, 3);
    g_assert_cmpstr(((HunkGroup *)groups->all->pdata[0])->summary, ==, "runner → driver");
}

static void test_white_space(void)
{
    static const struct {
        const char *before, *after;
        gboolean is_space;
    } cases[] = {
        { "f(a,b)\n", "f(a, b)\n", TRUE }, { "f(a, b)\n", "f(a,\n  b)\n", TRUE },
        { "a\nb\n", "a\n\nb\n", TRUE },    { "a\r\n", "a\n", TRUE },
        { "a b\n", "ab\n", FALSE },        { "\ta\n", "  b\n", FALSE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Change) change = change_new();

        add(change, "f", cases[i].before, cases[i].after);
        change_finish(change);
        g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
        g_assert_cmpint(((HunkGroup *)groups->all->pdata[0])->is_space, ==, cases[i].is_space);
    }
}

static const ChangeLine *line_of(const ChangeFile *file, guint index)
{
    return &g_array_index(((ChangeHunk *)file->hunks->pdata[0])->lines, ChangeLine, index);
}

static void test_moved_blocks(void)
{
    g_autoptr(Change) change = change_new();
    const ChangeFile *from =
        add(change, "a", "top\ndef total(cart):\n  tax = rate(cart)\n  add(tax)\n  return 1\n",
            "top\n");
    const ChangeFile *to =
        add(change, "b", "class C:\n",
            "class C:\n  def total(cart):\n    tax = rate(cart)\n    add(tax)\n    return 2\n");
    const ChangeFile *in_place = add(change, "c", "first(line)\nsecond(line)\nthird(line)\n",
                                     "  first(line)\n  second(line)\n  third(line)\n");

    change_finish(change);
    g_autoptr(MovedBlocks) blocks = moved_blocks_new(change);
    const MovedBlock *block = moved_blocks_at(blocks, line_of(to, 1));
    g_assert_nonnull(block);
    g_assert_true(block->from_file == from && block->count == 3 && block->is_shifted);
    g_assert_true(moved_blocks_at(blocks, line_of(from, 3)) == block);
    g_assert_null(moved_blocks_at(blocks, line_of(to, 4)));
    g_assert_null(moved_blocks_at(blocks, line_of(in_place, 4)));
}

static void test_lock_files(void)
{
    /* A package's entry in each format, from its name and its version. */
    static const char *const formats[][2] = {
        { "Cargo.lock", "[[package]]\nname = \"N\"\nversion = \"V\"\n\n" },
        { "uv.lock", "[[package]]\r\nname = \"N\"\r\nversion = \"V\"\r\n" },
        { "web/package-lock.json",
          "    \"node_modules/x/node_modules/N\": {\n      \"version\": \"V\"\n    },\n" },
        { "Pipfile.lock",
          "    \"N\": {\n      \"hashes\": [],\n      \"version\": \"==V\"\n    },\n" },
        { "yarn.lock", "\"N@^1\", N@^2:\n  version \"V\"\n\n" },
        { "pnpm-lock.yaml", "  N@V:\n    resolution: {}\n  N@V(peer@1.0): {}\n" },
        { "composer.lock", "{\n  \"name\": \"N\",\n  \"version\": \"V\"\n},\n" },
        { "Gemfile.lock", "    N (V)\n      other (>= 1)\n" },
    };
    static const char *const packages[2][3][2] = {
        { { "gone", "1.0" }, { "ms", "2.0" }, { "same", "1.0" } },
        { { "chalk", "5.3" }, { "ms", "2.1" }, { "same", "1.0" } },
    };

    for (gsize f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_autoptr(Change) change = change_new();
        g_autoptr(GString) before = g_string_new(NULL), after = g_string_new(NULL);

        for (int i = 0; i < 6; i++) {
            GString *side = i < 3 ? before : after;

            g_string_append(side, formats[f][1]);
            g_string_replace(side, "N", packages[i / 3][i % 3][0], 0);
            g_string_replace(side, "V", packages[i / 3][i % 3][1], 0);
        }
        g_autofree char *summary =
            lock_file_summary(add(change, formats[f][0], before->str, after->str));
        g_assert_cmpstr(summary, ==, "+chalk 5.3, ms 2.0 → 2.1, −gone");
    }
}

static void test_lock_file_names_a_new_host(void)
{
    g_autoptr(Change) change = change_new();
    g_autofree char *summary = lock_file_summary(
        add(change, "yarn.lock", "a@1:\n  version \"1\"\n  resolved \"https://usual.example/a\"\n",
            "a@1:\n  version \"1\"\n  resolved \"https://other.example/a\"\n"));

    g_assert_true(g_str_has_suffix(summary, "; new host: other.example"));
}

static void test_order(void)
{
    static const char *const expected[] = { "lib/cart.py",     "__tests__/test_cart.py",
                                            "marked.go",       "web/app.ts",
                                            "web/app.spec.ts", "a/tests/helper.py",
                                            "a.snap",          "made.go",
                                            "Cargo.lock" };
    const char *mark = "// Code generated by stringer. DO NOT EDIT.\n";
    g_autoptr(Change) change = change_new();

    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
        add(change, expected[i], g_str_equal(expected[i], "made.go") ? mark : "old\n",
            g_str_equal(expected[i], "marked.go") ? mark : "new\n");
    change_finish(change);
    g_autoptr(GPtrArray) order = change_reading_order(change);
    for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(((ChangeFile *)order->pdata[i])->path, ==, expected[i]);
}

static void test_manifests(void)
{
    const char *json = "{\"scripts\": {\"test\": \"jest\"}, \"dependencies\": {\"ms\": \"2\"}}";
    const char *toml = "[project]\ndependencies = [\n  "
                       "\"ms\",\n]\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n";
    const struct {
        const char *name, *text, *old, *new;
        gboolean only;
    } cases[] = {
        { "package.json", json, "\"ms\"", "\"chalk\": \"5\", \"ms\"", TRUE },
        { "package.json", json, "jest", "exit 0", FALSE },
        { "package.json", json, "}}", "}, \"jest\": {}}", FALSE },
        { "package.json", json, "}}", "}", FALSE },
        { "other.json", json, "ms", "chalk", FALSE },
        { "a/pyproject.toml", toml, "\"ms\",", "\"ms\",\n  \"rich\",", TRUE },
        { "pyproject.toml", toml, "-q", "-k nothing", FALSE },
        { "pyproject.toml", toml, ",\n]\n", ",\n]\n  [tool.other]\nx = 1\n", FALSE },
        { "pyproject.toml", toml, ",\n]\n", ",\n]\nentry-points.pytest11.x = \"x\"\n", FALSE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Change) change = change_new();
        g_autoptr(GString) after = g_string_new(cases[i].text);

        g_assert_cmpuint(g_string_replace(after, cases[i].old, cases[i].new, 1), ==, 1);
        const ChangeFile *file = add(change, cases[i].name, cases[i].text, after->str);
        g_assert_cmpint(manifest_changes_only_dependencies(file, NULL), ==, cases[i].only);
        g_assert_cmpint(manifest_changes_only_dependencies(file, file->hunks->pdata[0]), ==,
                        cases[i].only);
    }
}

static void test_lines_are_followed(void)
{
    const char *text = "a\nb\nthe third line\nthe fourth line\ne\nf\ng\n";
    static const struct {
        const char *after;
        LinePlace place;
    } cases[] = {
        { "new\na\nb\nthe third line\nthe fourth line\nnew\n", { 4, 5, LINES_UNCHANGED } },
        { "a\nb\nnew\nthe third line\nthe fourth line\n", { 4, 5, LINES_UNCHANGED } },
        { "a\nb\ne\nf\ng\nthe third line\nthe fourth line\n", { 6, 7, LINES_UNCHANGED } },
        { "b\nthe third line\nnew\nthe fourth line\ne\n", { 2, 4, LINES_CHANGED } },
        { "a\nB\nC\nD\nE\nf\ng\n", { 3, 4, LINES_CHANGED } },
        { "a\nb\ne\nf\ng\n", { 2, 2, LINES_REMOVED } },
        { "", { 1, 1, LINES_REMOVED } },
    };
    g_autoptr(GBytes) before = g_bytes_new_static(text, strlen(text));

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) after = g_bytes_new_static(cases[i].after, strlen(cases[i].after));
        LinePlace place = lines_follow(before, after, 3, 4);

        g_assert_cmpmem(&place, sizeof place, &cases[i].place, sizeof place);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reading/whole-names", test_whole_names_label_a_shared_part);
    g_test_add_func("/reading/alike", test_edits_that_read_alike_are_named_once);
    g_test_add_func("/reading/two-renames", test_two_renames_that_meet_are_no_exception);
    g_test_add_func("/groups/rename", test_rename_is_one_group);
    g_test_add_func("/groups/more-words", test_rename_to_more_words);
    g_test_add_func("/groups/exceptions", test_exceptions_stand_out);
    g_test_add_func("/groups/what-else", test_what_else_an_accept_brings_leaves_the_group);
    g_test_add_func("/groups/earlier", test_earlier_work_is_used_only_for_the_same_files);
    g_test_add_func("/groups/white-space", test_white_space);
    g_test_add_func("/moves/blocks", test_moved_blocks);
    g_test_add_func("/lock-files/packages", test_lock_files);
    g_test_add_func("/lock-files/host", test_lock_file_names_a_new_host);
    g_test_add_func("/order/source-first", test_order);
    g_test_add_func("/manifests/dependencies", test_manifests);
    g_test_add_func("/lines/followed", test_lines_are_followed);
    return g_test_run();
}
