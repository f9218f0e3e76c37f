#include "core/base/products.h"

#include "core/base/glob.h"
#include "core/base/path-text.h"

#define BESIDE(...) ((const char *const[]){ __VA_ARGS__, NULL })

typedef struct {
    const char *name; /* A pattern for glob_matches_name(). */
    Product product;
    const char *const *beside; /* One of these must be next to it; or NULL. */
} ProductFolder;

/* The root of the project counts as a place that has one of these. */
static const char *const any_manifest[] = {
    "package.json",   "Cargo.toml",  "pyproject.toml", "setup.py",     "pom.xml",
    "build.gradle",   "build.sbt",   "Makefile",       "go.mod",       "build.gradle.kts",
    "CMakeLists.txt", "meson.build", "Gemfile",        "pubspec.yaml", "composer.json",
    "project.clj",    "mix.exs",     "conf.py",        NULL,
};

static const ProductFolder folders[] = {
    { "node_modules", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "bower_components", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { ".venv", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "venv", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "__pypackages__", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { ".terraform", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "vendor", { PRODUCT_DEPENDENCY, TRUE }, BESIDE("composer.json", "go.mod", "Gemfile") },
    { "deps", { PRODUCT_DEPENDENCY, TRUE }, BESIDE("mix.exs") },
    { "Pods", { PRODUCT_DEPENDENCY, TRUE }, BESIDE("Podfile") },

    { "target", { PRODUCT_BUILD, TRUE }, any_manifest },
    { ".tox", { PRODUCT_BUILD, TRUE }, NULL },
    { ".nox", { PRODUCT_BUILD, TRUE }, NULL },
    { ".gradle", { PRODUCT_BUILD, TRUE }, NULL },
    { ".next", { PRODUCT_BUILD, TRUE }, NULL },
    { ".turbo", { PRODUCT_BUILD, TRUE }, NULL },
    { ".parcel-cache", { PRODUCT_BUILD, TRUE }, NULL },

    { "build", { PRODUCT_BUILD, FALSE }, any_manifest },
    { "dist", { PRODUCT_BUILD, FALSE }, any_manifest },
    { "coverage", { PRODUCT_BUILD, FALSE }, any_manifest },
    { "out",
      { PRODUCT_BUILD, FALSE },
      BESIDE("tsconfig.json", "build.mill", "BUILD.gn", "next.config.js") },
    { "site", { PRODUCT_BUILD, FALSE }, BESIDE("mkdocs.yml") },
    { ".build", { PRODUCT_BUILD, FALSE }, BESIDE("Package.swift") },
    { "_build", { PRODUCT_BUILD, FALSE }, NULL },
    { "obj", { PRODUCT_BUILD, FALSE }, NULL },
    { "htmlcov", { PRODUCT_BUILD, FALSE }, NULL },
    { ".nyc_output", { PRODUCT_BUILD, FALSE }, NULL },
    { ".eggs", { PRODUCT_BUILD, FALSE }, NULL },
    { "*.egg-info", { PRODUCT_BUILD, FALSE }, NULL },
    { "__pycache__", { PRODUCT_BUILD, FALSE }, NULL },
    { ".pytest_cache", { PRODUCT_BUILD, FALSE }, NULL },
    { ".mypy_cache", { PRODUCT_BUILD, FALSE }, NULL },
    { ".ruff_cache", { PRODUCT_BUILD, FALSE }, NULL },
    { ".hypothesis", { PRODUCT_BUILD, FALSE }, NULL },
    { ".cache", { PRODUCT_BUILD, FALSE }, NULL },
    { ".nuxt", { PRODUCT_BUILD, FALSE }, NULL },
    { ".svelte-kit", { PRODUCT_BUILD, FALSE }, NULL },
    { ".angular", { PRODUCT_BUILD, FALSE }, NULL },
    { ".astro", { PRODUCT_BUILD, FALSE }, NULL },
    { ".docusaurus", { PRODUCT_BUILD, FALSE }, NULL },
    { ".output", { PRODUCT_BUILD, FALSE }, NULL },
    { ".vite", { PRODUCT_BUILD, FALSE }, NULL },
    { ".sass-cache", { PRODUCT_BUILD, FALSE }, NULL },
    { ".jekyll-cache", { PRODUCT_BUILD, FALSE }, NULL },
    { "_site", { PRODUCT_BUILD, FALSE }, NULL },
    { "storybook-static", { PRODUCT_BUILD, FALSE }, NULL },
    { "playwright-report", { PRODUCT_BUILD, FALSE }, NULL },
    { "test-results", { PRODUCT_BUILD, FALSE }, NULL },
    { ".phpunit.cache", { PRODUCT_BUILD, FALSE }, NULL },
    { "dist-newstyle", { PRODUCT_BUILD, FALSE }, NULL },
    { ".stack-work", { PRODUCT_BUILD, FALSE }, NULL },
    { "elm-stuff", { PRODUCT_BUILD, FALSE }, NULL },
    { "cdk.out", { PRODUCT_BUILD, FALSE }, NULL },
    { ".aws-sam", { PRODUCT_BUILD, FALSE }, NULL },
    { ".dart_tool", { PRODUCT_BUILD, FALSE }, NULL },
    { ".zig-cache", { PRODUCT_BUILD, FALSE }, NULL },
    { "zig-out", { PRODUCT_BUILD, FALSE }, NULL },
    { ".deps", { PRODUCT_BUILD, FALSE }, NULL },
    { ".libs", { PRODUCT_BUILD, FALSE }, NULL },
    { "CMakeFiles", { PRODUCT_BUILD, FALSE }, NULL },
    { "cmake-build-*", { PRODUCT_BUILD, FALSE }, NULL },
    { "autom4te.cache", { PRODUCT_BUILD, FALSE }, NULL },
};

/* What a tool puts in a folder of its own, whatever that is called. uv gives a virtual environment
 * a CACHEDIR.TAG too, so dependencies come first. */
static const ProductFolder markers[] = {
    { "pyvenv.cfg", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "conda-meta", { PRODUCT_DEPENDENCY, TRUE }, NULL },
    { "CACHEDIR.TAG", { PRODUCT_BUILD, TRUE }, NULL },
    { "CMakeCache.txt", { PRODUCT_BUILD, FALSE }, NULL },
    { "meson-private", { PRODUCT_BUILD, FALSE }, NULL },
};

static const char *const files[] = {
    "*.pyc",
    "*.pyo",
    "*.o",
    "*.lo",
    "*.class",
    "*.gcda",
    "*.gcno",
    "a.out",
    "*.tsbuildinfo",
    ".coverage",
    "coverage.out",
    ".eslintcache",
    ".stylelintcache",
    ".coverage.*",
    "coverage.xml",
    "coverage.json",
    "coverage.html",
    "coverage.info",
    "lcov.info",
    "cover.out",
    "junit.xml",
    "*.gcov",
    "*.profraw",
    "*.profdata",
    ".phpunit.result.cache",
    ".php-cs-fixer.cache",
    "CMakeCache.txt",
    "cmake_install.cmake",
    "CTestTestfile.cmake",
    "compile_commands.json",
    ".ninja_deps",
    ".ninja_log",
    "config.log",
    "config.status",
    "config.cache",
    "stamp-h1",
    ".dirstamp",
    "*.la",
    "*.gch",
    "*.elc",
    "*.beam",
    "npm-debug.log*",
    "yarn-error.log",
    ".DS_Store",
};

static const ProductFolder *folder_named(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
        if (glob_matches_name(folders[i].name, name))
            return &folders[i];
    return NULL;
}

static gboolean is_in_place(const ProductFolder *folder, const char *path, ProductExists exists,
                            gpointer data)
{
    int above = (int)(path_name(path) - path);
    gboolean found = !folder->beside || (folder->beside == any_manifest && !above);

    for (const char *const *name = folder->beside; !found && *name; name++) {
        g_autofree char *manifest = g_strdup_printf("%.*s%s", above, path, *name);
        found = exists(manifest, data);
    }
    return found;
}

Product product_of_folder(const char *path, ProductExists exists, gpointer data)
{
    const ProductFolder *named = folder_named(path_name(path));
    Product product = { 0 };

    if (named && is_in_place(named, path, exists, data))
        product = named->product;
    for (gsize i = 0; i < G_N_ELEMENTS(markers) && !product.large; i++) {
        g_autofree char *marker = g_build_filename(path, markers[i].name, NULL);
        if (exists(marker, data))
            product = markers[i].product;
    }
    return product;
}

gboolean product_is_file(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
        if (glob_matches_name(files[i], path_name(path)))
            return TRUE;
    return FALSE;
}

gboolean product_has_name(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name; name++) {
        const ProductFolder *folder = folder_named(*name);
        if (folder && (!folder->beside || folder->beside == any_manifest))
            return TRUE;
    }
    return product_is_file(path);
}

const char **product_dependency_names(void)
{
    GPtrArray *names = g_ptr_array_new();

    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
        if (folders[i].product.kind == PRODUCT_DEPENDENCY && !folders[i].beside)
            g_ptr_array_add(names, (gpointer)folders[i].name);
    g_ptr_array_add(names, NULL);
    return (const char **)g_ptr_array_free(names, FALSE);
}
