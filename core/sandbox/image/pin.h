/* The image that a session began with, which it keeps though its name may move on. */
#pragma once
#include "core/sandbox/image/store.h"
#include "core/sandbox/spec.h"

#define PIN_FOLDER "image" /* In a sandbox's folder. It has the pin, and PIN_LAYER. */
#define PIN_LAYER "upper"  /* What the session's commands wrote to the root. */

typedef struct {
    StoredImage *image;
    char **environment; /* The image's, and a devcontainer's. */
    char *setup;        /* The commands that are still to run; or NULL. */
    char *path;
    const char *name;
} Pin;

/* Gets the image of the spec's place for the sandbox with that folder. If that is no longer the one
 * that the session had, its layer goes, and the spec's progress says so. */
Pin *pin_obtain(const SandboxSpec *spec, const char *sandbox_folder, Cancel *cancel,
                GError **error);
void pin_free(Pin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pin, pin_free)

gboolean pin_finish_setup(Pin *pin, GError **error);
/* Gives another sandbox's folder the same image, and a copy of the layer. */
gboolean pin_copy(const char *from, const char *to, GError **error);
/* The id that a sandbox's folder is pinned to; or NULL. */
char *pin_read_id(const char *sandbox_folder);
