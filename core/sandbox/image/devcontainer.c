#include "core/sandbox/image/devcontainer.h"

#include "core/base/error.h"
#include "core/base/json-keys.h"
#include "core/base/plain-file.h"
#include "core/base/text.h"

/* Makes a search pass over a JSON string. */
#define NOT_IN_STRINGS "\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|"

static const char *const locations[] = { ".devcontainer/devcontainer.json", ".devcontainer.json" };
static const char *const setup_keys[] = { "onCreateCommand", "updateContentCommand",
                                          "postCreateCommand" };

static const struct {
    const char *key, *why;
} unheeded[] = {
    { "initializeCommand", "it would run on this machine" },
    { "mounts", "commands see only the project; --add-dir adds a folder" },
    { "workspaceMount", "the project is at its own path" },
    { "runArgs", "no engine runs the commands" },
    { "features", "they are not supported; install them in the Dockerfile" },
    { "postStartCommand", "it is not supported" },
    { "postAttachCommand", "it is not supported" },
};

typedef struct {
    const Project *project;
    Devcontainer *found;
    gboolean wanted_local_variable;
} Reader;

void devcontainer_clear(Devcontainer *found)
{
    g_free(found->path);
    g_free(found->image);
    g_free(found->dockerfile);
    g_free(found->context);
    g_free(found->setup);
}

/* JSON with comments */

/* Line ends stay, so that an error names the right line. */
static void blank_out(char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *original = g_strdup(text);
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;

    for (g_regex_match(regex, original, 0, &match);
         g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, &end);
         g_match_info_next(match, NULL))
        for (int i = start; i < end; i++)
            text[i] = text[i] == '\n' ? '\n' : ' ';
}

static cJSON *load(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = plain_file_load(path, error);

    if (!text)
        return NULL;
    blank_out(text, NOT_IN_STRINGS "//[^\\n]*|/\\*.*?\\*/");
    blank_out(text, NOT_IN_STRINGS ",(?=\\s*[]}])");
    cJSON *json = json_parse(text, -1, &cause);
    if (cause)
        error_set(error, BELAY_ERROR_USAGE, "%s: %s", path, cause->message);
    return json;
}

/* Variables */

/* The groups are the kind, a name and a default. */
static char *replace_variables(const char *text, GRegexEvalCallback replace, gpointer data)
{
    g_autoptr(GRegex) regex =
        g_regex_new("\\$\\{(\\w+)(?::(\\w+)(?::([^}]*))?)?\\}", G_REGEX_RAW, 0, NULL);

    return g_regex_replace_eval(regex, text, -1, 0, 0, replace, data, NULL);
}

static void append_group(GString *result, const GMatchInfo *match, int group)
{
    g_autofree char *text = g_match_info_fetch(match, group);

    g_string_append(result, text ? text : "");
}

static gboolean replace_local(const GMatchInfo *match, GString *result, gpointer data)
{
    Reader *reader = data;
    const Project *project = reader->project;
    g_autofree char *kind = g_match_info_fetch(match, 1);

    if (g_str_equal(kind, "localEnv") || g_str_equal(kind, "env")) {
        reader->wanted_local_variable = TRUE;
        append_group(result, match, 3);
    } else if (g_str_has_suffix(kind, "WorkspaceFolder")) {
        g_string_append(result, project->root);
    } else if (g_str_has_suffix(kind, "WorkspaceFolderBasename")) {
        g_string_append(result, project->name);
    } else {
        append_group(result, match, 0);
    }
    return FALSE;
}

static gboolean replace_of_container(const GMatchInfo *match, GString *result, gpointer environment)
{
    g_autofree char *kind = g_match_info_fetch(match, 1);
    g_autofree char *name = g_match_info_fetch(match, 2);

    if (!name || !g_str_equal(kind, "containerEnv"))
        append_group(result, match, 0);
    else if (g_environ_getenv(environment, name))
        g_string_append(result, g_environ_getenv(environment, name));
    else
        append_group(result, match, 3);
    return FALSE;
}

char *devcontainer_expand(const char *value, char **environment)
{
    return replace_variables(value, replace_of_container, environment);
}

/* NULL unless `value` is text. */
static char *text_of(Reader *reader, const cJSON *value)
{
    return cJSON_IsString(value) ? replace_variables(value->valuestring, replace_local, reader)
                                 : NULL;
}

/* The keys */

static char *path_of(Reader *reader, const cJSON *value, const char *fallback)
{
    g_autofree char *folder = g_path_get_dirname(reader->found->path);
    g_autofree char *path = text_of(reader, value);

    return path || fallback ? g_canonicalize_filename(path ? path : fallback, folder) : NULL;
}

/* NAME=VALUE, the name alone for null, or NULL for what cannot be a variable. */
static char *pair_of(Reader *reader, const cJSON *entry)
{
    if (!entry->string || !*entry->string || strchr(entry->string, '='))
        return NULL;
    if (cJSON_IsNull(entry))
        return g_strdup(entry->string);
    g_autofree char *value = cJSON_IsString(entry) ? text_of(reader, entry) : json_print(entry);
    return g_strconcat(entry->string, "=", value, NULL);
}

static void read_build(Reader *reader, const cJSON *json)
{
    Devcontainer *found = reader->found;
    const cJSON *build = json_get(json, "build"), *entry;
    g_autofree char *target = text_of(reader, json_get(build, "target"));

    /* Older files have these two at the top. */
    found->dockerfile =
        path_of(reader, build ? json_get(build, "dockerfile") : json_get(json, "dockerFile"), NULL);
    found->context = path_of(reader, json_get(build ? build : json, "context"), ".");
    if (target && *target)
        g_ptr_array_add(found->build_options, g_strconcat("--target=", target, NULL));
    cJSON_ArrayForEach (entry, json_get(build, "args")) {
        g_autofree char *pair = pair_of(reader, entry);

        /* Given only a name, the engine would take the value from the user's environment. */
        if (pair && strchr(pair, '='))
            g_ptr_array_add(found->build_options, g_strconcat("--build-arg=", pair, NULL));
    }
    if (json_get(build, "options"))
        g_ptr_array_add(found->ignored,
                        g_strdup("build.options is ignored: it could reach this machine."));
}

static void read_variables(Reader *reader, const cJSON *variables)
{
    const cJSON *entry;

    cJSON_ArrayForEach (entry, variables) {
        char *pair = pair_of(reader, entry);

        if (pair)
            g_ptr_array_add(reader->found->variables, pair);
    }
}

static void append_quoted(GString *line, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);

    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
}

/* A command is text for the shell, a list of words, or an object of several commands. */
static void read_command(Reader *reader, const cJSON *command, GPtrArray *lines)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *text = text_of(reader, command);
    const cJSON *part;

    if (!text_is_blank(text)) {
        g_string_assign(line, "sh -c");
        append_quoted(line, text);
    }
    cJSON_ArrayForEach (part, command) {
        g_autofree char *word = text_of(reader, part);

        if (cJSON_IsObject(command))
            read_command(reader, part, lines);
        else if (word)
            append_quoted(line, word);
    }
    if (line->len)
        g_ptr_array_add(lines, g_strdup(line->str));
}

static void read_setup(Reader *reader, const cJSON *json)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(setup_keys); i++)
        read_command(reader, json_get(json, setup_keys[i]), lines);
    reader->found->setup = lines->len ? text_join(lines, " && ") : NULL;
}

static void list_ignored(const Reader *reader, const cJSON *json)
{
    GPtrArray *ignored = reader->found->ignored;

    for (gsize i = 0; i < G_N_ELEMENTS(unheeded); i++) {
        const cJSON *value = json_get(json, unheeded[i].key);

        if (value && (value->child || !text_is_blank(cJSON_GetStringValue(value))))
            g_ptr_array_add(
                ignored, g_strdup_printf("%s is ignored: %s.", unheeded[i].key, unheeded[i].why));
    }
    if (reader->wanted_local_variable)
        g_ptr_array_add(ignored, g_strdup("${localEnv:…} gets only its default: a variable of "
                                          "yours could hold a key. [sandbox] environment passes "
                                          "one on."));
}

static void respell_keys(cJSON *json)
{
    json_respell_keys(json,
                      "image build dockerFile context dockerComposeFile containerEnv remoteEnv");
    json_respell_keys(json_get(json, "build"), "dockerfile context target args options");
    for (gsize i = 0; i < G_N_ELEMENTS(setup_keys); i++)
        json_respell_keys(json, setup_keys[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(unheeded); i++)
        json_respell_keys(json, unheeded[i].key);
}

static char *find(const Project *project, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(locations); i++) {
        g_autofree char *path = g_build_filename(project->root, locations[i], NULL);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    error_set(error, BELAY_ERROR_NOT_FOUND, "%s has no %s and no %s.", project->root, locations[0],
              locations[1]);
    return NULL;
}

gboolean devcontainer_read(const Project *project, Devcontainer *found, GError **error)
{
    Reader reader = { .project = project, .found = found };

    found->path = find(project, error);
    g_autoptr(cJSON) json = found->path ? load(found->path, error) : NULL;
    if (!json)
        return FALSE;
    respell_keys(json);
    if (json_get(json, "dockerComposeFile"))
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s uses dockerComposeFile, which is not supported. Give --image the "
                         "service's own image or Dockerfile.",
                         found->path);
    found->image = text_of(&reader, json_get(json, "image"));
    read_build(&reader, json);
    read_variables(&reader, json_get(json, "containerEnv"));
    read_variables(&reader, json_get(json, "remoteEnv"));
    read_setup(&reader, json);
    list_ignored(&reader, json);
    return found->image || found->dockerfile ||
           error_set(error, BELAY_ERROR_USAGE, "%s has neither \"image\" nor \"build.dockerfile\".",
                     found->path);
}
