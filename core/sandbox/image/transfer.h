/* The slow steps of getting an image, which tell their progress and can be cancelled. */
#pragma once
#include "core/base/child.h"
#include "core/sandbox/spec.h"
#include "core/sandbox/unpack.h"

typedef struct {
    const SandboxSpec *spec;
    Cancel *cancel;
    char **environment; /* Of the programs; NULL for belay's own. */
    gint64 told_us;     /* When progress was last told. */
} ImageTransfer;

/* Says what begins now. */
void transfer_begin(ImageTransfer *transfer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An error of these quotes the end of what the program said. */

/* Runs a quick program, and returns its stdout. */
GString *transfer_ask(ImageTransfer *transfer, const char *const *argv, GError **error);
/* Runs a slow one, whose lines are the progress. */
gboolean transfer_follow(ImageTransfer *transfer, const char *const *argv, GError **error);
/* Unpacks the tar that a program prints, as a root. */
gboolean transfer_unpack_output(ImageTransfer *transfer, const char *const *argv,
                                const char *folder, GError **error);

gboolean transfer_unpack(ImageTransfer *transfer, int archive, const char *folder, UnpackKind kind,
                         GError **error);
