#include "core/sandbox/caches.h"

#include <stdlib.h>

#define NODE "package.json"
#define PYTHON "pyproject.toml requirements.txt setup.py"
/* The tool adds to every folder of such a cache, so a part of it is of no use. */
#define ALL_OR_NOTHING .rules.all_or_nothing = TRUE

static const CacheKind kinds[] = {
    { "cargo-registry", ".cargo/registry", "CARGO_HOME", "/registry", .marks = "Cargo.toml",
      .rules.linked = "src/*/*" },
    { "cargo-git", ".cargo/git", "CARGO_HOME", "/git", .marks = "Cargo.toml",
      .rules.linked = "checkouts/*/*" },
    { "go-modules", "go/pkg/mod", "GOMODCACHE", .marks = "go.mod go.work",
      .rules.linked = "?*@v?*" },
    { "go-build", ".cache/go-build", "GOCACHE", .is_built = TRUE, .marks = "go.mod go.work",
      .rules.copied = "*-a", ALL_OR_NOTHING },
    { "ccache", ".cache/ccache", "CCACHE_DIR", .is_built = TRUE,
      .marks = "Makefile CMakeLists.txt meson.build", ALL_OR_NOTHING },
    { "ccache-old", ".ccache", .is_built = TRUE, .only_if_present = TRUE,
      .marks = "Makefile CMakeLists.txt meson.build", ALL_OR_NOTHING },
    { "sccache", ".cache/sccache", "SCCACHE_DIR", .is_built = TRUE, .marks = "Cargo.toml",
      ALL_OR_NOTHING },
    { "pip", ".cache/pip", "PIP_CACHE_DIR", .marks = PYTHON, ALL_OR_NOTHING },
    { "uv", ".cache/uv", "UV_CACHE_DIR", .marks = PYTHON, .rules.linked = "archive-v*/*",
      ALL_OR_NOTHING },
    { "uv-python", ".local/share/uv/python", "UV_PYTHON_INSTALL_DIR", .rules.linked = "*-*" },
    { "npm", ".npm/_cacache", "npm_config_cache", "/_cacache", .marks = NODE,
      .rules.copied = "index-v*/**", ALL_OR_NOTHING },
    { "pnpm", ".local/share/pnpm/store", "PNPM_HOME", "/store", .marks = NODE, ALL_OR_NOTHING },
    { "yarn", ".cache/yarn", "YARN_CACHE_FOLDER", .marks = NODE, .rules.linked = "v*/npm-*" },
    { "yarn-berry", ".yarn/berry/cache", .marks = NODE },
    { "bun", ".bun/install/cache", "BUN_INSTALL", "/install/cache", .marks = NODE,
      .rules.linked = "?*@*" },
    { "deno", ".cache/deno", "DENO_DIR", .marks = "deno.json deno.jsonc", .rules.copied = "*_v?" },
    { "corepack", ".cache/node/corepack", "COREPACK_HOME", .rules.linked = "v*/*/*" },
    { "node-gyp", ".cache/node-gyp", .rules.linked = "*" },
    { "maven", ".m2/repository", .marks = "pom.xml", .rules.copied = "*.repositories" },
    { "maven-wrapper", ".m2/wrapper", .rules.linked = "dists/*/*" },
    { "gradle", ".gradle/caches", "GRADLE_USER_HOME", "/caches",
      .read_only_variable = "GRADLE_RO_DEP_CACHE" },
    { "gradle-wrapper", ".gradle/wrapper", "GRADLE_USER_HOME", "/wrapper",
      .rules.linked = "dists/*/*/*" },
    { "gradle-jdks", ".gradle/jdks", "GRADLE_USER_HOME", "/jdks", .rules.linked = "*" },
    { "nuget", ".nuget/packages", "NUGET_PACKAGES", .rules.linked = "*/*" },
    { "playwright", ".cache/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH", .rules.linked = "*-*" },
    { "cypress", ".cache/Cypress", "CYPRESS_CACHE_FOLDER", .rules.linked = "*/Cypress" },
    { "puppeteer", ".cache/puppeteer", "PUPPETEER_CACHE_DIR", .rules.linked = "*/*" },
    { "selenium", ".cache/selenium", "SE_CACHE_PATH", .rules.linked = "*/*/*",
      .rules.copied = "*.json" },
    { "electron", ".cache/electron", .rules.linked = "*" },
};

static void cache_free(gpointer data)
{
    Cache *cache = data;

    g_clear_pointer(&cache->mirror, mirror_free);
    g_free(cache->path);
    g_free(cache->real);
    g_free(cache);
}

/* The folder that the user's environment names, or NULL. */
static char *named_place(const CacheKind *kind)
{
    const char *value = kind->variable ? g_getenv(kind->variable) : NULL;
    const char *go_path = g_getenv("GOPATH");

    if (value && *value)
        return g_strconcat(value, kind->suffix, NULL);
    if (g_strcmp0(kind->variable, "GOMODCACHE") == 0 && go_path && *go_path)
        return g_strdup_printf("%.*s/pkg/mod", (int)strcspn(go_path, ":"), go_path);
    return NULL;
}

static char *default_place(const Allowlist *allowlist, const CacheKind *kind)
{
    const char *cache_home = g_getenv("XDG_CACHE_HOME");
    const char *rest = path_below(kind->path, ".cache");

    return rest && cache_home && g_path_is_absolute(cache_home)
               ? g_build_filename(cache_home, rest, NULL)
               : g_build_filename(allowlist->home, kind->path, NULL);
}

static char *usable_folder(const Allowlist *allowlist, const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    return real && g_file_test(real, G_FILE_TEST_IS_DIR) &&
                   !path_below(real, allowlist->project->root) &&
                   !allowlist_hides(allowlist, real) && !allowlist_is_too_wide(allowlist, real)
               ? g_steal_pointer(&real)
               : NULL;
}

/* NULL for a cache that is part of the project, and so of the view. */
static Cache *find(Allowlist *allowlist, const CacheKind *kind)
{
    g_autofree char *named = named_place(kind);

    if (named && (!g_path_is_absolute(named) || path_below(named, allowlist->project->root))) {
        if (g_getenv(kind->variable))
            allowlist_set_variable(allowlist, kind->variable, g_getenv(kind->variable));
        return NULL;
    }
    g_autofree char *source = named ? g_strdup(named) : default_place(allowlist, kind);
    char *real = usable_folder(allowlist, source);
    if (!real && kind->only_if_present)
        return NULL;
    /* A variable with a suffix names a toolchain, in which the cache must stay. */
    gboolean stays = named && (kind->suffix ? g_environ_getenv(allowlist->offline_environment,
                                                               kind->variable) != NULL
                                            : real != NULL);
    Cache *cache = g_new(Cache, 1);
    *cache = (Cache){ .kind = kind,
                      .path = stays ? g_canonicalize_filename(named, NULL)
                                    : g_build_filename(allowlist->home, kind->path, NULL),
                      .real = real,
                      .moved = named != NULL };
    if (named && !kind->suffix)
        allowlist_set_variable(allowlist, kind->variable, cache->path);
    if (real) /* Its remote_storage setting may hold a password. */
        allowlist_hide(allowlist, real, "ccache.conf");
    return cache;
}

GPtrArray *caches_find(Allowlist *allowlist)
{
    GPtrArray *caches = g_ptr_array_new_with_free_func(cache_free);

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Cache *cache = find(allowlist, &kinds[i]);
        if (cache)
            g_ptr_array_add(caches, cache);
    }
    return caches;
}

char *cache_default_value(const Cache *cache)
{
    const CacheKind *kind = cache->kind;

    return g_strndup(kind->path, strlen(kind->path) - (kind->suffix ? strlen(kind->suffix) : 0));
}

gboolean cache_is_used(const Cache *cache, const Project *project)
{
    g_auto(GStrv) marks = g_strsplit(cache->kind->marks ? cache->kind->marks : "", " ", -1);

    for (char **mark = marks; *mark; mark++) {
        g_autofree char *in_root = g_build_filename(project->root, *mark, NULL);
        g_autofree char *in_start = g_build_filename(project->start, *mark, NULL);
        if (g_file_test(in_root, G_FILE_TEST_EXISTS) || g_file_test(in_start, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return !cache->kind->marks;
}
