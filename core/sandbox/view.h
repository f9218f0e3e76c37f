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
    const char *lowest; /* With `below`: one more, under that; or NULL. */
    /* For a copy: how many of the folders above `upper` are there only for it. The sandbox puts
     * links in them, so that a path such as ../lib leads where it does from `target`. */
    guint spare_parents;
} SandboxLayer;

/* The project's root comes first, and a layer comes before those inside it. */
typedef struct {
    const SandboxLayer *layers;
    guint count;
    /* For sandbox_run_in(): the command gets a new HOME and /tmp, and the toolchains as the user
     * has them. It shares only the caches (caches.h) with the agent's commands. */
    gboolean fresh;
    /* With `fresh`: it reads those caches, and what it writes to them is thrown away. Where no
     * overlay can be mounted, that holds for the caches of builds only. */
    gboolean sealed;
    /* A folder on this machine that it may write to, as sandbox_outbox(); or NULL. */
    const char *outbox;
} SandboxView;
