#include "core/sandbox/image/recipe.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/sandbox/image/devcontainer.h"
#include "core/sandbox/place.h"

#define DEVCONTAINER "devcontainer"

void recipe_free(Recipe *recipe)
{
    g_free(recipe->source);
    g_free(recipe->context);
    g_free(recipe->setup);
    g_ptr_array_unref(recipe->build_options);
    g_ptr_array_unref(recipe->files);
    g_ptr_array_unref(recipe->variables);
    g_ptr_array_unref(recipe->ignored);
    g_free(recipe);
}

static void add_file(Recipe *recipe, const Project *project, const char *path)
{
    char *relative = project_relative(project, path);

    if (relative)
        g_ptr_array_add(recipe->files, relative);
}

static gboolean set_path(Recipe *recipe, RecipeKind kind, const char *path, GError **error)
{
    gboolean wants_folder = kind == RECIPE_FOLDER;

    recipe->kind = kind;
    recipe->source = kind == RECIPE_DOCKERFILE && g_file_test(path, G_FILE_TEST_IS_DIR)
                         ? g_build_filename(path, "Dockerfile", NULL)
                         : g_strdup(path);
    return g_file_test(recipe->source,
                       wants_folder ? G_FILE_TEST_IS_DIR : G_FILE_TEST_IS_REGULAR) ||
           error_set(error, BELAY_ERROR_NOT_FOUND, "There is no %s \"%s\".",
                     wants_folder ? "folder" : "file", recipe->source);
}

static gboolean set_dockerfile(Recipe *recipe, const Project *project, const char *path,
                               const char *context, GError **error)
{
    if (!set_path(recipe, RECIPE_DOCKERFILE, path, error))
        return FALSE;
    recipe->context = context ? g_strdup(context) : g_path_get_dirname(recipe->source);
    add_file(recipe, project, recipe->source);
    return TRUE;
}

/* It becomes an argument of the engine's, which must not take it for an option. */
static gboolean set_name(Recipe *recipe, const char *name, GError **error)
{
    recipe->kind = RECIPE_NAME;
    recipe->source = g_strdup(name);
    return g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_./:@-]{0,511}(?<!:)\\z", name, G_REGEX_RAW,
                                0) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "\"%s\" is not an image's name. Give one such as debian:12, or devcontainer, "
                     "dockerfile:PATH, dir:PATH or tar:PATH.",
                     name);
}

static gboolean read_devcontainer(Recipe *recipe, const Project *project, GError **error)
{
    g_auto(Devcontainer) found = { .build_options = recipe->build_options,
                                   .variables = recipe->variables,
                                   .ignored = recipe->ignored };

    if (!devcontainer_read(project, &found, error))
        return FALSE;
    add_file(recipe, project, found.path);
    recipe->setup = g_steal_pointer(&found.setup);
    return found.dockerfile
               ? set_dockerfile(recipe, project, found.dockerfile, found.context, error)
               : set_name(recipe, found.image, error);
}

static gboolean fill(Recipe *recipe, const Project *project, const char *reference, GError **error)
{
    const char *colon = strchr(reference, ':');

    if (!g_ascii_strcasecmp(reference, DEVCONTAINER))
        return read_devcontainer(recipe, project, error);
    if (g_str_has_prefix(reference, "dockerfile:/"))
        return set_dockerfile(recipe, project, colon + 1, NULL, error);
    if (g_str_has_prefix(reference, "dir:/"))
        return set_path(recipe, RECIPE_FOLDER, colon + 1, error);
    if (g_str_has_prefix(reference, "tar:/"))
        return set_path(recipe, RECIPE_TAR, colon + 1, error);
    return set_name(recipe, reference, error);
}

Recipe *recipe_read(const Project *project, const char *reference, GError **error)
{
    g_autoptr(Recipe) recipe = g_new(Recipe, 1);

    *recipe = (Recipe){ .build_options = g_ptr_array_new_with_free_func(g_free),
                        .files = g_ptr_array_new_with_free_func(g_free),
                        .variables = g_ptr_array_new_with_free_func(g_free),
                        .ignored = g_ptr_array_new_with_free_func(g_free) };
    return fill(recipe, project, reference, error) ? g_steal_pointer(&recipe) : NULL;
}

char **recipe_environment(const Recipe *recipe, char *const *of_image)
{
    char **environment = g_strdupv((char **)of_image);

    for (guint i = 0; i < recipe->variables->len; i++) {
        g_auto(GStrv) pair = g_strsplit(recipe->variables->pdata[i], "=", 2);
        g_autofree char *value = pair[1] ? devcontainer_expand(pair[1], environment) : NULL;

        environment = value ? g_environ_setenv(environment, pair[0], value, TRUE)
                            : g_environ_unsetenv(environment, pair[0]);
    }
    return environment;
}

static void add_files_of(GPtrArray *files, const Project *project, const char *reference)
{
    g_autoptr(Recipe) recipe = recipe_read(project, reference, NULL);

    for (guint i = 0; recipe && i < recipe->files->len; i++)
        string_list_add_once(files, recipe->files->pdata[i]);
}

GPtrArray *recipe_files_of_project(const Project *project)
{
    g_autofree char *users = paths_config("config");
    g_autofree char *own = g_build_filename(project->root, ".belay", "config", NULL);
    const char *const paths[] = { users, own };
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    add_files_of(files, project, DEVCONTAINER);
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(Settings) settings = settings_new();
        gboolean is_read = g_file_test(paths[i], G_FILE_TEST_IS_REGULAR) &&
                           settings_load(settings, paths[i], ORIGIN_USER, NULL);
        g_autoptr(Place) place = is_read ? place_from_settings(project, settings, NULL) : NULL;

        if (place && place->kind == PLACE_IMAGE)
            add_files_of(files, project, place->name);
    }
    return files;
}
