/* The folders that make up the view, as the workspace describes them to a sandbox. */
#pragma once
#include <glib.h>

/* One folder of the view. All paths are absolute; missing `upper` and `work` folders are made.
 * An upper folder marks a deletion by a character device 0:0, and a folder that hides the one
 * below by the attribute user.overlay.opaque = "y". It holds no redirects and no metacopies. */
typedef struct {
    const char *target; /* The real folder, and where commands see this layer. */
    const char *upper;  /* Takes the writes. */
    const char *work;   /* The kernel's scratch folder, beside `upper`. NULL makes `upper` a whole
                         * copy, shown in place of `target`. */
    const char *below;  /* Another layer's `upper`, stacked between the two; or NULL. */
} SandboxLayer;

/* The project's root comes first, and a layer comes before those inside it. */
typedef struct {
    const SandboxLayer *layers;
    guint count;
} SandboxView;
