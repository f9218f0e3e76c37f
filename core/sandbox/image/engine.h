/* Gets an image from Docker or podman, or with skopeo from a registry. They only pull, build and
 * export: no container runs a command of the agent's. */
#pragma once
#include "core/sandbox/image/recipe.h"
#include "core/sandbox/image/store.h"
#include "core/sandbox/image/transfer.h"

/* The programs on PATH that [sandbox] engine allows for the recipe, in the order of trying. With
 * none, the error says what to install. */
GPtrArray *engines_for(const Settings *settings, const Recipe *recipe, GError **error);

/* For RECIPE_NAME and RECIPE_DOCKERFILE. The error has what each engine said. */
StoredImage *engine_get(ImageTransfer *transfer, const Recipe *recipe, GError **error);
