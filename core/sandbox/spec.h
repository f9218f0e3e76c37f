/* What a sandbox is opened with. */
#pragma once
#include "core/sandbox/place.h"

/* All that it points to must outlive the sandbox. */
typedef struct {
    const Project *project;
    const Settings *settings;
    const Place *place;
    const struct SandboxOps *more_ops; /* A row from a higher layer than this one; or NULL. */
    /* A sentence on a pull, an upload or the like, on the thread that waits for it. May be NULL. */
    void (*on_progress)(gpointer data, const char *text);
    gpointer data;
    /* Whether the user trusts these files of the project as they stand. NULL: they do not. */
    gboolean (*is_trusted)(const Project *project, const GPtrArray *files);
} SandboxSpec;

void sandbox_progress(const SandboxSpec *spec, const char *format, ...) G_GNUC_PRINTF(2, 3);
