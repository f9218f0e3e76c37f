/* Reading what manifests ask for. */
#include "core/proof/old-content.h"
#include "core/workspace/manifest.h"

static void assert_reads(const char *path, const char *text, const char *expected)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(requirement_free);
    g_autoptr(GString) found = g_string_new(NULL);

    manifest_read(path, text, all);
    for (guint i = 0; i < all->len; i++) {
        const Requirement *each = all->pdata[i];
        g_string_append_printf(found, "%s%s%s%s%s%s", i ? " " : "", each->name, each->range,
                               each->group ? "/" : "", each->group ? each->group : "",
                               each->optional ? "?" : "");
    }
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_lists(void)
{
    assert_reads("requirements/dev.txt",
                 "\xef\xbb\xbf"
                 "Flask_Login >= 2, <3  # web\r\n\r\n-r base.txt\r\n# six\r\n./local\r\n"
                 "git+https://example.org/a.git\r\nlxml==5.1 \\\r\n  --hash=sha256:0\r\n"
                 "pywin32; sys_platform == 'win32'\r\n",
                 "flask-login>=2,<3 lxml==5.1 pywin32?");
    assert_reads("requirements.txt", "six  # old; keep it\nx @ https://a.org/x#y ; os_name == 'nt'",
                 "six x@https://a.org/x?");
    assert_reads("notes.txt", "flask\n", "");
}

static void test_pyproject(void)
{
    assert_reads("pyproject.toml",
                 "[build-system]\nrequires = [\"hatchling\"]\n[project]\nname = \"shop\"\n"
                 "dependencies = [\n  \"a[x]>=1\",  # \"no\"\n  'b',\n]\nkeywords = [\"c\"]\n"
                 "[project.optional-dependencies]\ntest = [\"pytest\"]\n"
                 "[dependency-groups]\nlint = [\"ruff\", {include-group = \"docs\"}]\n"
                 "[tool.setuptools.packages]\nfind = \"src\"\n"
                 "[tool.poetry.group.dev.dependencies]\npython = \"^3.11\"\n"
                 "black = { version = \"^24\", extras = [\"d\"] }\n",
                 "a>=1 b pytest/test ruff/lint black^24");
    assert_reads("Pipfile", "[[source]]\nurl = \"x\"\n[dev-packages]\nnose = \"==1\"\n", "nose==1");
}

static void test_package_json(void)
{
    assert_reads("package.json",
                 "\xef\xbb\xbf{\"dependencies\": {\"a\": \"^1\", \"bad\": 1}, "
                 "\"devDependencies\": {\"@s/b\": \"~2\"}, \"peerDependencies\": {\"c\": \"*\"}}",
                 "a^1 @s/b~2/dev c*?");
    assert_reads("package.json", "{\"dependencies\": [\"a\"]}", "");
    assert_reads("package.json", "{", "");
    g_assert_false(manifest_differs("package.json", NULL, "{\"scripts\": {\"test\": \"x\"}}"));
    g_assert_true(manifest_differs("package.json", "{}", "{\"overrides\": {\"a\": \"1\"}}"));
    g_assert_false(manifest_differs("requirements.txt", "a\nb\n", "# Web\r\nb\r\na\r\n"));
    g_assert_true(manifest_differs("requirements.txt", "a\n", "a\n-e ./lib\n"));
}

static void test_ranges(void)
{
    static const struct {
        const char *range, *inside, *outside;
    } cases[] = {
        { "^1.2.0", "1.10.0", "2.0.0" },    { "^1.2.0", "1.2.0", "1.1.9" },
        { "^0.3.1", "0.3.9", "0.4.0" },     { "~1.2", "1.2.7", "1.3.0" },
        { "~=2.1", "2.9", "3.0" },          { "==1.4.*", "1.4.2", "1.5" },
        { ">=1,<2", "1.9", "2.0" },         { ">=1.0.0 <=2.0.0", "2.0.0", "2.0.1" },
        { "1.x", "1.8.0", "2.0.0" },        { "==2.0", "2.0.0+cpu", "2.1" },
        { "^1 || ^2", "2.0.0", NULL },      { "workspace:*", "1.0.0", NULL },
        { "1.0.0 - 2.0.0", "1.5.0", NULL }, { "latest", "3.0.0", NULL },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Requirement asked = { .range = (char *)cases[i].range };
        g_test_message("%s", cases[i].range);
        g_assert_true(requirement_allows(&asked, cases[i].inside));
        g_assert_false(cases[i].outside && requirement_allows(&asked, cases[i].outside));
    }
}

/* The old source keeps these, or the new tests would fail there for want of a package. */
static void test_known_to_the_proof(void)
{
    static const char *const paths[] = { "mix.exs",  "Pipfile",
                                         "setup.py", "requirements/dev.txt",
                                         "go.sum",   "app/build.gradle.kts" };

    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++)
        g_assert_cmpint(file_role(NULL, paths[i]), ==, ROLE_OF_MANIFEST);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/manifest/lists", test_lists);
    g_test_add_func("/manifest/pyproject", test_pyproject);
    g_test_add_func("/manifest/package-json", test_package_json);
    g_test_add_func("/manifest/ranges", test_ranges);
    g_test_add_func("/manifest/known-to-the-proof", test_known_to_the_proof);
    return g_test_run();
}
