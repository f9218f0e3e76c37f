/* edit_file with a "patch" in the format of patch.h. No file changes unless every part fits. */
#pragma once
#include "core/agent/tool.h"

gboolean apply_patch(Call *call, GError **error);
