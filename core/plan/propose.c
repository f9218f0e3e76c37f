#include "core/plan/propose.h"

#include "core/base/text.h"

typedef struct {
    const char *file;
    const char *holding; /* A regular expression that the file must match; or NULL. */
    const char *command;
} CheckSign;

/* The first that fits wins, so a project's own word comes before its language's habit. */
static const CheckSign signs[] = {
    { "Makefile", "^test *:", "make test" },
    { "Makefile", "^check *:", "make check" },
    { "justfile", "^test\\b", "just test" },
    { "Cargo.toml", NULL, "cargo test" },
    { "go.mod", NULL, "go test ./..." },
    { "pnpm-lock.yaml", NULL, "pnpm test" },
    { "yarn.lock", NULL, "yarn test" },
    { "package.json", "\"test\" *: *\"(?!echo)", "npm test" },
    { "pytest.ini", NULL, "python3 -m pytest" },
    { "conftest.py", NULL, "python3 -m pytest" },
    { "tests/conftest.py", NULL, "python3 -m pytest" },
    { "pyproject.toml", "pytest", "python3 -m pytest" },
    { "setup.cfg", "pytest", "python3 -m pytest" },
    { "tox.ini", "pytest", "python3 -m pytest" },
    { "tests/__init__.py", NULL, "python3 -m unittest" },
    { "pom.xml", NULL, "mvn -o test" },
    { "gradlew", NULL, "./gradlew --offline test" },
    { "build/CTestTestfile.cmake", NULL, "cmake --build build && ctest --test-dir build" },
    { "build/meson-info", NULL, "meson test -C build" },
    { "mix.exs", NULL, "mix test" },
    { ".rspec", NULL, "bundle exec rspec" },
};

static gboolean fits(const CheckSign *sign, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, sign->file, NULL);

    if (!sign->holding)
        return g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? text_load(path, NULL) : NULL;
    return text && g_regex_match_simple(sign->holding, text, G_REGEX_MULTILINE, 0);
}

char *propose_check(const Project *project)
{
    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++)
        if (fits(&signs[i], project->root))
            return g_strdup(signs[i].command);
    return NULL;
}
