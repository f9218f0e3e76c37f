/* What a value of --image asks for, once the files that it names are read. Any thread. */
#pragma once
#include "core/base/json.h"
#include "core/base/project.h"

typedef enum {
    RECIPE_NAME, /* For an engine or a registry. */
    RECIPE_DOCKERFILE,
    RECIPE_FOLDER,
    RECIPE_TAR,
} RecipeKind;

typedef struct {
    RecipeKind kind;
    char *source;             /* The name, or an absolute path. */
    char *context;            /* The folder that a Dockerfile is built from. */
    GPtrArray *build_options; /* More words for the engine's `build`. */
    /* The project's own files that decide all this, from its root. They need trust. */
    GPtrArray *files;

    /* The rest comes from a devcontainer.json. */
    GPtrArray *variables; /* NAME=VALUE in order, or NAME to unset it. See recipe_environment(). */
    char *setup;          /* Shell commands to run once in a new session; or NULL. */
    GPtrArray *ignored;   /* Sentences on what belay does not honour. */
} Recipe;

/* `reference` is a Place's name. Errors are BELAY_ERROR_USAGE or _NOT_FOUND. */
Recipe *recipe_read(const Project *project, const char *reference, GError **error);
void recipe_free(Recipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)

/* The image's own environment with the recipe's variables, which may refer to it. */
char **recipe_environment(const Recipe *recipe, char *const *of_image);

/* The `files` of each recipe that the project could be run by without an option that names the
 * file: its devcontainer.json, and what the user's or the project's settings name. */
GPtrArray *recipe_files_of_project(const Project *project);
