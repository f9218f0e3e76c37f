#include "core/workspace/install-command.h"

#include "core/base/string-list.h"
#include "core/base/text.h"

static void add_option(GPtrArray *words, const char *option, const char *value)
{
    g_autofree char *quoted = text_shell_word(value);
    g_autofree char *both = option ? g_strjoin(" ", option, quoted, NULL) : g_strdup(quoted);

    if (!string_list_has(words, both))
        g_ptr_array_add(words, g_steal_pointer(&both));
}

static void add_pip_source(GPtrArray *words, const InstallFacts *facts, const char *file,
                           const Requirement *need)
{
    g_autofree char *extra = need && need->is_extra ? g_strdup_printf(".[%s]", need->group) : NULL;

    if (manifest_is_among(REQUIREMENT_FILES, file))
        add_option(words, "-r", file + strlen(facts->folder) + (*facts->folder != '\0'));
    else if (need && need->text) /* pip has no --group before 25.1. */
        add_option(words, NULL, need->text);
    else
        add_option(words, "-e", extra ? extra : ".");
}

static char *pip_command(const InstallFacts *facts)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *target = facts->target ? text_shell_word(facts->target) : NULL;

    for (guint i = 0; i < facts->needs->len; i++) {
        const Requirement *need = facts->needs->pdata[i];
        add_pip_source(words, facts, need->file, need);
    }
    for (guint i = 0; !facts->needs->len && i < facts->files->len; i++)
        if (!facts->target_exists || g_hash_table_contains(facts->changed, facts->files->pdata[i]))
            add_pip_source(words, facts, facts->files->pdata[i], NULL);
    if (!words->len)
        return NULL;
    g_autofree char *sources = text_join(words, " ");
    if (!target)
        return g_strdup_printf("python3 -m pip install %s", sources);
    g_autofree char *make = g_strdup_printf("python3 -m venv %s && ", target);
    return g_strdup_printf("%s%s/bin/python -m pip install %s", facts->target_exists ? "" : make,
                           target, sources);
}

#define NODE_MANAGER(name) "\"packageManager\"\\s*:\\s*\"" name "@"
#define PYTHON_TOOL(name) "(^|\\n)\\[tool\\." name "[].]"

typedef struct {
    const char *file; /* A pattern of names: one of the folder's manifests and lock files. */
    const char *says; /* If set, the main manifest must also match this expression. */
    const char *command;
    const char *into_folder;   /* In place of `command` where there is a dependency folder. */
    const char *extra, *group; /* The options that add one of Python's. */
    char *(*compose)(const InstallFacts *facts); /* In place of all those. */
} Installer;

/* The first row that fits names the install. */
static const Installer installers[] = {
    { .file = "package.json", .says = NODE_MANAGER("npm"), .command = "npm install" },
    { .file = "package.json", .says = NODE_MANAGER("pnpm"), .command = "pnpm install" },
    { .file = "package.json", .says = NODE_MANAGER("yarn"), .command = "yarn install" },
    { .file = "package.json", .says = NODE_MANAGER("bun"), .command = "bun install" },
    { .file = "pnpm-lock.yaml;pnpm-workspace.yaml", .command = "pnpm install" },
    { .file = "yarn.lock", .command = "yarn install" },
    { .file = "bun.lock;bun.lockb", .command = "bun install" },
    { .file = "package.json", .command = "npm install" },
    { .file = "uv.lock", .command = "uv sync", .extra = "--extra", .group = "--group" },
    { .file = "poetry.lock", .command = "poetry install", .extra = "--extras" },
    { .file = "pdm.lock", .command = "pdm install" },
    { .file = "Pipfile", .command = "pipenv install --dev" },
    { .file = "pyproject.toml",
      .says = PYTHON_TOOL("poetry"),
      .command = "poetry install",
      .extra = "--extras" },
    { .file = "pyproject.toml",
      .says = PYTHON_TOOL("uv"),
      .command = "uv sync",
      .extra = "--extra",
      .group = "--group" },
    { .file = "pyproject.toml;setup.py;setup.cfg;" REQUIREMENT_FILES, .compose = pip_command },
    { .file = "Cargo.toml", .command = "cargo fetch" },
    { .file = "composer.json", .command = "composer install" },
    { .file = "go.mod", .command = "go mod download", .into_folder = "go mod vendor" },
    { .file = "Gemfile", .command = "bundle install" },
    { .file = "mix.exs", .command = "mix deps.get" },
    { .file = "Podfile", .command = "pod install" },
    { .file = "bower.json", .command = "bower install" },
    { .file = ".terraform.lock.hcl", .command = "terraform init" },
};

static gboolean fits(const Installer *installer, const InstallFacts *facts)
{
    if (installer->says &&
        !g_regex_match_simple(installer->says, facts->manifest ? facts->manifest : "", G_REGEX_RAW,
                              0))
        return FALSE;
    for (guint i = 0; i < facts->files->len; i++)
        if (manifest_is_among(installer->file, facts->files->pdata[i]))
            return TRUE;
    return FALSE;
}

static char *compose(const Installer *installer, const InstallFacts *facts)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(words, g_strdup(facts->target && installer->into_folder ? installer->into_folder
                                                                            : installer->command));
    for (guint i = 0; i < facts->needs->len; i++) {
        const Requirement *need = facts->needs->pdata[i];
        const char *option = need->is_extra ? installer->extra : installer->group;
        if (need->group && option)
            add_option(words, option, need->group);
    }
    return text_join(words, " ");
}

char *install_command(const InstallFacts *facts)
{
    for (const Installer *each = installers; each < installers + G_N_ELEMENTS(installers); each++)
        if (fits(each, facts))
            return each->compose ? each->compose(facts) : compose(each, facts);
    return NULL;
}
