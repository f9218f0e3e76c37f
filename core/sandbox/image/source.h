/* Turns a recipe into an image in the store. Any thread. */
#pragma once
#include "core/sandbox/image/recipe.h"
#include "core/sandbox/image/store.h"
#include "core/sandbox/spec.h"

/* Whether anything that shows without a network stands in the way, such as missing trust. */
gboolean image_can_be_had(const SandboxSpec *spec, const Recipe *recipe, GError **error);
StoredImage *image_get(const SandboxSpec *spec, const Recipe *recipe, Cancel *cancel,
                       GError **error);
