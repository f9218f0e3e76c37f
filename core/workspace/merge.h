/* Three-way merges of what is at one path: its kind, its permissions and its lines. */
#pragma once
#include "core/workspace/store.h"

typedef enum {
    OVERLAP_MARK, /* Not clean. Text gets conflict markers; anything else stays ours. */
    OVERLAP_OURS,
    OVERLAP_THEIRS,
} MergeOverlap;

typedef struct {
    Version version;
    gboolean clean;
} MergeResult;

/* In markers, `ours` is called the agent's and `theirs` the user's. Only storing can fail. */
gboolean merge_versions(const Store *store, const Version *base, const Version *ours,
                        const Version *theirs, MergeOverlap overlap, MergeResult *merged,
                        GError **error);
/* `base` without the lines that `ours` removes or replaces, and that `theirs` removes with nothing
 * in their place. A missing file has no lines. For what is not text, this is `base`. */
gboolean merge_shared_removals(const Store *store, const Version *base, const Version *ours,
                               const Version *theirs, Version *result, GError **error);
/* Whether markers that merge_versions() wrote are still in it. */
gboolean merge_has_markers(const Store *store, const Version *version);
/* Whether `version` has a line that the change from `from` to `to` removed. For files that have no
 * lines to compare, whether both `from` and `version` are files. */
gboolean merge_keeps_removed(const Store *store, const Version *from, const Version *to,
                             const Version *version);
/* Whether `version` has every line that the change from `from` to `to` added. FALSE for files that
 * have no lines to compare. */
gboolean merge_keeps_added(const Store *store, const Version *from, const Version *to,
                           const Version *version);
