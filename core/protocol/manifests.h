/* A package's manifest both lists its dependencies and says how its tests run. */
#pragma once
#include "core/protocol/change.h"

/* Whether the file is such a manifest, and the change to it touches only dependencies and the
 * package's own description. With a `hunk`, the same for that hunk alone. FALSE when in doubt. */
gboolean manifest_changes_only_dependencies(const ChangeFile *file, const ChangeHunk *hunk);
