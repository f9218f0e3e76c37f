/* The folders that make up the view, as the workspace describes them to a sandbox. */
#pragma once
#include "core/base/products.h"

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

/* What a place that copies the view asks the workspace, on the thread that runs the command. */
typedef struct {
    /* Of a path from the root. What git does not ignore is no product. */
    ProductKind (*product_kind)(gpointer data, const char *path, gboolean is_folder);
    void (*forget)(gpointer data);     /* What git ignores has changed in the view. */
    char *(*undo_mark)(gpointer data); /* Another after each undo; NULL before the first. */
    gpointer data;
} ViewJudge;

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
    /* With `fresh`: it may use what the last command on these layers built. */
    gboolean continues;
    ViewJudge judge; /* For sandbox_set_view(). */
    /* A folder on this machine that it may write to, as sandbox_outbox(); or NULL. */
    const char *outbox;
} SandboxView;
