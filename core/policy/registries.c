#include "core/policy/registries.h"

#include <sys/stat.h>

#include "core/base/path-text.h"
#include "core/base/paths.h"
#include "core/base/plain-file.h"
#include "core/base/text.h"
#include "core/policy/choice.h"

#define MAX_FOLDERS 200
#define MAX_HOSTS 32

#define LINE(key) "^[ \\t]*(?:" key ")(.*)"
#define INI_VALUE(key) "^[ \\t]*" key "[ \\t]*[=:](.*(?:\\n[ \\t]+http.*)*)"
#define WHOLE "(.*)"
#define PIP_FILES "~/.config/pip/pip.conf|~/.pip/pip.conf|/etc/pip.conf"

/* A place where a package manager's settings can name a registry. */
typedef struct {
    /* With | between them: $VARIABLE, a path, or a glob of names in the project's folders. */
    const char *places;
    const char *pattern; /* Its first group holds the URLs. */
    gboolean replaces;   /* What it names is used in place of the usual registry. */
} RegistrySetting;

typedef struct {
    const char *manifests, *programs; /* Globs, with | between them. */
    const char *usual;                /* The public registry's hosts, with spaces between them. */
    RegistrySetting settings[8];
} PackageManager;

static const PackageManager managers[] = {
    { "package.json",
      "npm|npx|pnpm|yarn|bun|bunx|corepack",
      "registry.npmjs.org",
      { { ".npmrc|~/.npmrc", LINE("registry[ \\t]*="), TRUE },
        { "$npm_config_registry|$NPM_CONFIG_REGISTRY", WHOLE, TRUE },
        { ".npmrc|~/.npmrc", LINE("@[^:\\s]+:registry[ \\t]*="), FALSE },
        { "bunfig.toml", LINE("registry[ \\t]*="), TRUE },
        { "$COREPACK_NPM_REGISTRY", WHOLE, FALSE } } },
    { "yarn.lock|.yarnrc|.yarnrc.yml",
      "yarn",
      "registry.yarnpkg.com",
      { { ".yarnrc", LINE("registry "), TRUE },
        { ".yarnrc.yml", "^npmRegistryServer:(.*)", TRUE },
        { ".yarnrc.yml", "^[ ]+npmRegistryServer:(.*)", FALSE } } },
    { "pyproject.toml|setup.py|setup.cfg|Pipfile|*requirements*.txt",
      "pip|pip3|pip3.*|pipx|pipenv|uv|uvx|poetry|pdm",
      "pypi.org files.pythonhosted.org",
      { { PIP_FILES, INI_VALUE("index[-_]url"), TRUE },
        { PIP_FILES "|pyproject.toml|uv.toml", INI_VALUE("extra-index-url"), FALSE },
        { "$PIP_INDEX_URL|$UV_DEFAULT_INDEX|$UV_INDEX_URL", WHOLE, TRUE },
        { "$PIP_EXTRA_INDEX_URL", WHOLE, FALSE },
        { "*requirements*.txt|pyproject.toml|uv.toml", LINE("-i |(?:--)?index-url"), TRUE },
        { "*requirements*.txt", LINE("--extra-index-url"), FALSE },
        { "pyproject.toml|uv.toml|Pipfile",
          "^\\[\\[(?:tool\\.\\w+\\.)?(?:index|source)\\]\\][^[]*?^[ \\t]*url[ \\t]*=(.*)",
          FALSE } } },
    { "Cargo.toml",
      "cargo",
      "index.crates.io static.crates.io",
      { { "./.cargo/config.toml|~/.cargo/config.toml", LINE("registry[ \\t]*="), TRUE },
        { "./.cargo/config.toml|~/.cargo/config.toml", "^[^#\\n]*?\\bindex[ \\t]*=(.*)",
          FALSE } } },
    { "go.mod", "go", "proxy.golang.org sum.golang.org", { { "$GOPROXY", WHOLE, TRUE } } },
    { "Gemfile",
      "bundle|bundler|gem",
      "rubygems.org index.rubygems.org",
      { { "Gemfile", "^source\\b(?!.*\\bdo\\b)(.*)", TRUE },
        { "Gemfile", LINE("source\\b"), FALSE } } },
    /* Packagist holds only the index. The archives are GitHub's. */
    { "composer.json",
      "composer",
      "repo.packagist.org api.github.com codeload.github.com",
      { { "composer.json", "\\{(?=[^{}]*\"type\"\\s*:\\s*\"composer\")([^{}]*)", FALSE } } },
    { "pom.xml",
      "mvn|mvnw",
      "repo.maven.apache.org",
      { { "pom.xml", "(?s)<(?:pluginR|r)epositories>(.*?)</(?:pluginR|r)epositories>", FALSE } } },
    { "build.gradle|build.gradle.kts|settings.gradle|settings.gradle.kts",
      "gradle|gradlew",
      "repo.maven.apache.org plugins.gradle.org plugins-artifacts.gradle.org",
      { { "*.gradle|*.gradle.kts", "^[ \\t]*maven\\s*[({]([^})]*)", FALSE } } },
};

static void list_folder(GPtrArray *paths, const char *folder)
{
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);

    for (const char *name; names && (name = g_dir_read_name(names));)
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
}

/* The paths of all that is in the folders where manifests are looked for. */
static GPtrArray *list_files(const Project *project)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    struct stat info;

    list_folder(paths, project->root);
    g_ptr_array_sort(paths, text_compare);
    for (guint i = 0, top = paths->len, folders = 0; i < top && folders < MAX_FOLDERS; i++) {
        const char *path = paths->pdata[i];
        if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode) &&
            !choice_matches(".*|node_modules|vendor|venv|env", path_name(path))) {
            list_folder(paths, path);
            folders++;
        }
    }
    if (!g_str_equal(project->start, project->root))
        list_folder(paths, project->start);
    return paths;
}

static gboolean has_name(gconstpointer path, gconstpointer globs)
{
    return choice_matches(globs, path_name(path));
}

static void add_file(GPtrArray *texts, const char *path)
{
    char *text = plain_file_load(path, NULL);

    if (text)
        g_ptr_array_add(texts, text);
}

static GPtrArray *read_places(const Project *project, const GPtrArray *files, const char *places)
{
    g_auto(GStrv) names = g_strsplit(places, "|", -1);
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

    for (char **name = names; *name; name++) {
        if (**name == '$' && g_getenv(*name + 1)) {
            g_ptr_array_add(texts, g_utf8_make_valid(g_getenv(*name + 1), -1));
        } else if (strchr(*name, '/')) {
            g_autofree char *expanded = paths_expand_home(*name);
            g_autofree char *path = g_canonicalize_filename(expanded, project->root);
            add_file(texts, path);
        } else {
            for (guint i = 0; i < files->len; i++)
                if (has_name(files->pdata[i], *name))
                    add_file(texts, files->pdata[i]);
        }
    }
    return texts;
}

static void add_urls(GArray *hosts, const char *value)
{
    g_autofree char *bare = g_strndup(value, strcspn(value, "#"));
    g_auto(GStrv) words = g_strsplit_set(bare, " \t\r\n\"'<>,|=+()", -1);
    NetHost host;

    for (char **word = words; *word && hosts->len < MAX_HOSTS; word++) {
        if (!host_of_url(*word, &host))
            continue;
        /* A name never leads to loopback, but its address does. */
        if (g_str_equal(host.name, "localhost"))
            host = (NetHost){ .name = "127.0.0.1", .port = host.port, .is_address = TRUE };
        host = host_as_listed(&host);
        host_list_add(hosts, &host);
    }
}

static GArray *read_setting(const Project *project, const GPtrArray *files,
                            const RegistrySetting *setting)
{
    g_autoptr(GPtrArray) texts = read_places(project, files, setting->places);
    g_autoptr(GRegex) regex = g_regex_new(setting->pattern, G_REGEX_MULTILINE, 0, NULL);
    GArray *hosts = host_list_new();

    for (guint i = 0; i < texts->len; i++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, texts->pdata[i], 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *value = g_match_info_fetch(match, 1);
            add_urls(hosts, value);
        }
    }
    return hosts;
}

static void add_registries(GArray *hosts, const Project *project, const GPtrArray *files,
                           const PackageManager *manager)
{
    g_auto(GStrv) names = g_strsplit(manager->usual, " ", -1);
    g_autoptr(GArray) usual = host_list_parse(names, NULL);
    gboolean is_replaced = FALSE, is_named = FALSE;

    for (const RegistrySetting *setting = manager->settings; setting->places; setting++) {
        g_autoptr(GArray) named = read_setting(project, files, setting);
        is_replaced |= setting->replaces && named->len;
        is_named |= host_list_covers(named, &g_array_index(usual, NetHost, 0));
        host_list_extend(hosts, named);
    }
    if (is_named || !is_replaced)
        host_list_extend(hosts, usual);
}

GArray *registries_of_project(const Project *project)
{
    g_autoptr(GPtrArray) files = list_files(project);
    GArray *hosts = host_list_new();

    for (gsize i = 0; i < G_N_ELEMENTS(managers); i++)
        if (g_ptr_array_find_with_equal_func(files, managers[i].manifests, has_name, NULL))
            add_registries(hosts, project, files, &managers[i]);
    return hosts;
}

GArray *registries_of_command(const Project *project, const char *command)
{
    g_auto(GStrv) words = g_strsplit_set(command, " \t\n;&|()", -1);
    g_autoptr(GPtrArray) files = NULL;
    GArray *hosts = host_list_new();

    for (gsize i = 0; i < G_N_ELEMENTS(managers); i++) {
        gboolean is_named = FALSE;
        for (char **word = words; *word && !is_named; word++) {
            const char *slash = strrchr(*word, '/');
            is_named = choice_matches(managers[i].programs, slash ? slash + 1 : *word);
        }
        if (is_named && !files)
            files = list_files(project);
        if (is_named)
            add_registries(hosts, project, files, &managers[i]);
    }
    return hosts;
}
