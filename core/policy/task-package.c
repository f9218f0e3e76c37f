#include "core/policy/task-package.h"

#include "core/base/json.h"
#include "core/policy/pattern.h"

#define MAX_PACKAGES 200

#define FOLDER_OPTIONS "--prefix|-C|--dir|--cwd|--working-dir"
#define FILTER_OPTIONS "--workspace|--filter|-F|--scope"
#define OTHER_VALUE_OPTIONS                                                                        \
    "--loglevel|--registry|--tag|--reporter|--concurrency|--from|--include|--exclude|--max-"       \
    "parallel|-j|--jobs|-t|--target|--targets"
/* What pnpm, yarn and bun do themselves. They take any other word for a script or a program. */
#define BUILT_IN                                                                                   \
    "add|remove|rm|uninstall|up|update|upgrade|upgrade-interactive|outdated|why|list|ls|ll|info|"  \
    "view|audit|init|create|link|unlink|config|cache|store|bin|root|pm|prune|dedupe|rebuild|"      \
    "licenses|patch|patch-commit|import|fetch|set|plugin|global|env|help|whoami|approve-builds"

static const struct {
    const char *commands, *scripts;
} lifecycles[] = {
    { "install|i|ci|clean-install|", "preinstall install postinstall prepare" },
    { "version", "preversion version postversion" },
    { "pack", "prepack prepare postpack" },
};

typedef struct {
    char *path, *folder;
    cJSON *json;
} Manifest;

static void manifest_free(Manifest *manifest)
{
    g_free(manifest->path);
    g_free(manifest->folder);
    cJSON_Delete(manifest->json);
    g_free(manifest);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

static Manifest *manifest_find(ScriptFiles *files, const char *folder, const char *name,
                               gboolean upwards)
{
    g_autoptr(Manifest) manifest = g_new0(Manifest, 1);
    g_autofree char *text = script_files_find(files, folder, name, upwards, &manifest->path);

    if (!text || !(manifest->json = cJSON_Parse(text)))
        return NULL;
    manifest->folder = g_path_get_dirname(manifest->path);
    return g_steal_pointer(&manifest);
}

/* The command line */

typedef struct {
    const SimpleCommand *simple;
    guint next;         /* The index of the first word that has not been read. */
    char *folder;       /* Absolute; NULL where it is unknown. */
    GPtrArray *filters; /* The names of workspaces; "*" is all of them. */
} PackageCommand;

static PackageCommand invocation_of(const SimpleCommand *simple)
{
    return (PackageCommand){ simple, simple_program(simple) + 1,
                             script_files_locate(simple->folder, "."),
                             g_ptr_array_new_with_free_func(g_free) };
}

static void invocation_clear(PackageCommand *call)
{
    g_free(call->folder);
    g_ptr_array_unref(call->filters);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PackageCommand, invocation_clear)

static void read_option(PackageCommand *call, const char *word)
{
    g_auto(GStrv) halves = g_strsplit(word, "=", 2);
    /* To pnpm, -w is the root of the workspace, and takes no value. */
    gboolean is_filter = choice_matches(FILTER_OPTIONS, halves[0]) ||
                         (g_str_equal(halves[0], "-w") && simple_is(call->simple, "npm"));

    if (choice_matches("--workspaces|-ws|--ws|-r|--recursive", word) ||
        (g_str_equal(word, "-w") && !is_filter))
        g_ptr_array_add(call->filters, g_strdup("*"));
    if (!is_filter && !choice_matches(FOLDER_OPTIONS "|" OTHER_VALUE_OPTIONS, halves[0]))
        return;
    const char *value = halves[1] ? halves[1] : words_text(call->simple->words, call->next++);
    if (is_filter) {
        g_ptr_array_add(call->filters, g_strdup(value));
    } else if (choice_matches(FOLDER_OPTIONS, halves[0]) && call->folder) {
        g_autofree char *old = call->folder;
        call->folder = g_canonicalize_filename(value, old);
    }
}

/* Reads up to the next operand, and returns it. "" at the end, and at "--". */
static const char *next_operand(PackageCommand *call)
{
    while (call->next < call->simple->words->len) {
        const char *word = words_text(call->simple->words, call->next);

        if (g_str_equal(word, "--"))
            break;
        call->next++;
        if (*word != '-')
            return word;
        read_option(call, word);
    }
    return "";
}

/* The words from `first` on as shell text, each after a space. */
static char *quote_arguments(const SimpleCommand *simple, guint first)
{
    GString *text = g_string_new(NULL);

    for (guint i = first + g_str_equal(words_text(simple->words, first), "--");
         i < simple->words->len; i++) {
        g_autofree char *quoted = g_shell_quote(words_text(simple->words, i));
        g_string_append_printf(text, " %s", quoted);
    }
    return g_string_free(text, FALSE);
}

/* Workspaces */

/* The globs for the folders of the workspaces under `root`. */
static GPtrArray *workspace_globs(ScriptFiles *files, const Manifest *root)
{
    GPtrArray *globs = g_ptr_array_new_with_free_func(g_free);
    const cJSON *listed = json_get(root->json, "workspaces");
    g_auto(GStrv) named = cJSON_IsObject(listed) ? json_strv(listed, "packages")
                                                 : json_strv(root->json, "workspaces");
    g_autofree char *path = g_build_filename(root->folder, "pnpm-workspace.yaml", NULL);
    g_autofree char *yaml = script_files_read(files, path);
    g_auto(GStrv) lines = g_strsplit(yaml ? yaml : "", "\n", -1);

    for (char **glob = named; *glob; glob++)
        g_ptr_array_add(globs, g_strdup(*glob));
    for (char **line = lines; *line; line++)
        if (*g_strstrip(*line) == '-')
            g_ptr_array_add(globs, g_strdup(g_strstrip(g_strdelimit(*line + 1, "'\"", ' '))));
    return globs;
}

static void add_package(ScriptFiles *files, const char *folder, GPtrArray *packages)
{
    Manifest *package =
        packages->len <= MAX_PACKAGES ? manifest_find(files, folder, "package.json", FALSE) : NULL;

    if (package)
        g_ptr_array_add(packages, package);
}

/* A glob is taken for the folders directly under its part before the first wildcard. */
static void add_workspaces(ScriptFiles *files, const Manifest *root, GPtrArray *packages)
{
    g_autoptr(GPtrArray) globs = workspace_globs(files, root);

    for (guint i = 0; i < globs->len; i++) {
        const char *glob = globs->pdata[i];
        g_autofree char *whole = g_canonicalize_filename(glob, root->folder);

        if (!strchr(glob, '*')) {
            add_package(files, whole, packages);
            continue;
        }
        g_autofree char *start = g_strndup(whole, strcspn(whole, "*"));
        g_autofree char *parent = g_path_get_dirname(start);
        g_autoptr(GPtrArray) folders = script_files_subfolders(files, parent);
        for (guint n = 0; n < folders->len; n++)
            add_package(files, folders->pdata[n], packages);
    }
}

/* A filter that is more than a name, such as "...web" or "[main]", is taken to select all. */
static gboolean is_selected(const PackageCommand *call, const Manifest *package)
{
    for (guint i = 0; i < call->filters->len; i++) {
        const char *filter = call->filters->pdata[i];

        if (strpbrk(filter, "*[{!$") || strstr(filter, "...") ||
            g_str_has_suffix(json_string(package->json, "name", ""), filter) ||
            g_str_has_suffix(package->folder, filter + (g_str_has_prefix(filter, "./") ? 1 : 0)))
            return TRUE;
    }
    return !call->filters->len;
}

/* The nearest package, and with a filter also its workspaces. */
static GPtrArray *find_packages(ScriptFiles *files, const PackageCommand *call)
{
    GPtrArray *packages = g_ptr_array_new_with_free_func((GDestroyNotify)manifest_free);
    Manifest *nearest = manifest_find(files, call->folder, "package.json", TRUE);

    if (nearest)
        g_ptr_array_add(packages, nearest);
    if (nearest && call->filters->len)
        add_workspaces(files, nearest, packages);
    return packages;
}

/* Scripts */

static gboolean add_script(ProjectTask *task, const Manifest *package, const char *prefix,
                           const char *name, const char *arguments)
{
    g_autofree char *key = g_strconcat(prefix, name, NULL);
    const char *script = json_string(json_get(package->json, "scripts"), key, NULL);
    g_autofree char *text = script ? g_strconcat(script, arguments, NULL) : NULL;

    if (text)
        task_add_script(task, text, package->folder, package->path);
    return text != NULL;
}

/* Adds the script `name` of each selected package, with its pre and post scripts. */
static ProjectTask *add_named(ScriptFiles *files, const PackageCommand *call, const char *name,
                              const char *arguments, GPtrArray *tasks)
{
    g_autoptr(GPtrArray) packages = find_packages(files, call);
    ProjectTask *task = tasks_add(tasks, name);

    for (guint i = 0; i < packages->len; i++) {
        const Manifest *package = packages->pdata[i];

        if (is_selected(call, package) && add_script(task, package, "", name, arguments)) {
            add_script(task, package, "pre", name, "");
            add_script(task, package, "post", name, "");
        }
    }
    task->is_unread = !task->scripts->len || packages->len > MAX_PACKAGES;
    return task;
}

/* Adds the scripts that a command such as `npm install` runs by itself. FALSE for other commands.
 */
static gboolean add_lifecycle(ScriptFiles *files, PackageCommand *call, const char *command,
                              GPtrArray *tasks)
{
    for (gsize i = 0; i < G_N_ELEMENTS(lifecycles); i++) {
        if (!choice_matches(lifecycles[i].commands, command))
            continue;
        /* Installing a package by its name runs none of the project's scripts, nor does --version.
         */
        if (simple_has_option(call->simple, 0, "--ignore-scripts|--version|-v") ||
            (i == 0 && *next_operand(call)))
            return TRUE;
        g_auto(GStrv) names = g_strsplit(lifecycles[i].scripts, " ", -1);
        if (i == 0)
            g_ptr_array_add(call->filters, g_strdup("*"));
        g_autoptr(GPtrArray) packages = find_packages(files, call);
        ProjectTask *task = tasks_add(tasks, "");
        for (guint n = 0; n < packages->len; n++)
            for (char **name = names; *name; name++)
                add_script(task, packages->pdata[n], "", *name, "");
        return TRUE;
    }
    return FALSE;
}

/* Reads the command, past yarn's `workspace NAME` and `workspaces foreach`. */
static const char *read_command(PackageCommand *call)
{
    const char *command = next_operand(call);

    if (g_str_equal(command, "workspace")) {
        g_ptr_array_add(call->filters, g_strdup(next_operand(call)));
        return next_operand(call);
    }
    if (!g_str_equal(command, "workspaces"))
        return command;
    g_ptr_array_add(call->filters, g_strdup("*"));
    command = next_operand(call);
    return g_str_equal(command, "foreach") ? next_operand(call) : command;
}

void tasks_read_npm(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(PackageCommand) call = invocation_of(simple);
    const char *name = read_command(&call);
    gboolean is_npm = simple_is(simple, "npm");

    if (choice_matches("run|run-script", name))
        name = next_operand(&call);
    else if (add_lifecycle(files, &call, name, tasks) ||
             (is_npm ? !choice_matches("test|t|start|stop|restart", name)
                     : choice_matches(BUILT_IN, name)) ||
             (simple_is(simple, "bun") && choice_matches("test|build", name)))
        return;
    if (!*name)
        return;
    guint first_argument = call.next;
    /* npm takes the options before "--" as its own, wherever they stand. */
    while (is_npm && *next_operand(&call))
        ;
    gboolean has_dashes = g_str_equal(words_text(simple->words, call.next), "--");
    g_autofree char *arguments = quote_arguments(simple, has_dashes ? call.next : first_argument);
    ProjectTask *task =
        add_named(files, &call, g_str_equal(name, "t") ? "test" : name, arguments, tasks);

    if (!is_npm && !task->scripts->len) {
        g_autofree char *program = quote_arguments(simple, first_argument - 1);
        g_autoptr(Manifest) package = manifest_find(files, call.folder, "package.json", TRUE);

        task_add_script(task, program, call.folder, NULL);
        task->is_unread = !package;
    }
}

void tasks_read_run_all(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(PackageCommand) call = invocation_of(simple);
    g_autoptr(Manifest) package = manifest_find(files, call.folder, "package.json", TRUE);
    const cJSON *script;

    for (const char *operand; *(operand = next_operand(&call));) {
        g_autofree char *glob = g_strndup(operand, strcspn(operand, " "));
        const cJSON *scripts = package ? json_get(package->json, "scripts") : NULL;

        if (!cJSON_IsObject(scripts)) {
            tasks_add_unread(tasks, glob);
            continue;
        }
        cJSON_ArrayForEach (script, scripts)
            if (choice_matches(glob, script->string))
                add_named(files, &call, script->string, operand + strlen(glob), tasks);
    }
}

void tasks_read_monorepo(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(PackageCommand) call = invocation_of(simple);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *command = next_operand(&call);

    if (simple_is(simple, "lerna") && !g_str_equal(command, "run"))
        return;
    if (simple_is(simple, "nx") && choice_matches("run-many|affected", command)) {
        for (guint i = 0; i < simple->words->len; i++) {
            const char *word = words_text(simple->words, i);

            if (choice_matches("-t|--target|--targets", word))
                g_ptr_array_add(names, (gpointer)words_text(simple->words, i + 1));
            else if (choice_matches("-t=*|--target=*|--targets=*", word))
                g_ptr_array_add(names, strchr(word, '=') + 1);
        }
    } else if (simple_is(simple, "nx")) {
        /* nx TARGET PROJECT, or nx run PROJECT:TARGET. */
        const char *name = g_str_equal(command, "run") ? next_operand(&call) : command;
        g_ptr_array_add(
            names, (gpointer)(name != command && strchr(name, ':') ? strchr(name, ':') + 1 : name));
    } else {
        for (const char *name = command; *name; name = next_operand(&call))
            if (!g_str_equal(name, "run"))
                g_ptr_array_add(names, (gpointer)name);
    }
    /* A task also runs in the packages that the selected ones depend on. */
    g_ptr_array_add(call.filters, g_strdup("*"));
    for (guint i = 0; i < names->len; i++)
        add_named(files, &call, names->pdata[i], "", tasks);
}

void tasks_read_concurrently(ScriptFiles *files G_GNUC_UNUSED, const SimpleCommand *simple,
                             GPtrArray *tasks)
{
    g_autofree char *folder = script_files_locate(simple->folder, ".");
    ProjectTask *task = tasks_add(tasks, "");

    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++) {
        const char *word = words_text(simple->words, i);
        g_autofree char *text = choice_matches("npm:*|yarn:*|pnpm:*|bun:*", word)
                                    ? g_strdup_printf("run-p '%s'", strchr(word, ':') + 1)
                                    : g_strdup(word);

        if (choice_matches("-[ncpsm]|--names|--prefix|--prefix-colors|--success", word))
            i++;
        else if (*word != '-')
            task_add_script(task, text, folder, NULL);
    }
}

void tasks_read_deno(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(PackageCommand) call = invocation_of(simple);
    const char *name = g_str_equal(next_operand(&call), "task") ? next_operand(&call) : "";

    if (!*name)
        return;
    g_autoptr(Manifest) config = manifest_find(files, call.folder, "deno.json deno.jsonc", TRUE);
    const cJSON *all = config ? json_get(config->json, "tasks") : NULL;
    const cJSON *entry = json_get(all, name);
    if (!entry) {
        add_named(files, &call, name, "", tasks);
        return;
    }
    ProjectTask *task = tasks_add(tasks, name);
    g_auto(GStrv) before = json_strv(entry, "dependencies");
    for (char **other = before; *other; other++) {
        g_autofree char *text = g_strconcat("deno task ", *other, NULL);
        task_add_script(task, text, config->folder, config->path);
    }
    task_add_script(task, json_string(all, name, json_string(entry, "command", "")), config->folder,
                    config->path);
}

/* In a Composer script, @php and @composer are programs, and any other @NAME is a script. */
static void add_composer_script(ProjectTask *task, const Manifest *manifest, const char *name)
{
    const cJSON *scripts = json_get(manifest->json, "scripts");
    const char *single = json_string(scripts, name, NULL);
    g_auto(GStrv) lines = single ? g_strsplit(single, "\n", 1) : json_strv(scripts, name);

    for (char **line = lines; *line; line++) {
        gboolean is_script =
            **line == '@' && !choice_matches("@php *|@composer *|@putenv *", *line);
        g_autofree char *text =
            g_strconcat(is_script ? "composer run-script " : "", *line + (**line == '@'), NULL);

        task_add_script(task, text, manifest->folder, manifest->path);
    }
}

void tasks_read_composer(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(PackageCommand) call = invocation_of(simple);
    const char *command = next_operand(&call);
    gboolean is_run = choice_matches("run|run-script", command);
    const char *name = is_run ? next_operand(&call) : command;
    g_autoptr(Manifest) manifest = manifest_find(files, call.folder, "composer.json", FALSE);
    ProjectTask *task = tasks_add(tasks, name);
    g_autofree char *before = g_strdup_printf("pre-%s-cmd", name);
    g_autofree char *after = g_strdup_printf("post-%s-cmd", name);

    task->is_unread =
        !manifest &&
        !choice_matches("|install|update|require|remove|show|audit|outdated|validate|dump*", name);
    if (!manifest)
        return;
    add_composer_script(task, manifest, name);
    if (!simple_has_option(simple, 0, "--no-scripts")) {
        add_composer_script(task, manifest, before);
        add_composer_script(task, manifest, after);
    }
}
