/* The patch format that OpenAI's models learnt: "*** Begin Patch", then a section for each file
 * whose hunks are found by their lines and not by number. Pure. */
#pragma once
#include <glib.h>

typedef enum {
    PATCH_ADD,
    PATCH_UPDATE,
    PATCH_DELETE,
} PatchAction;

typedef struct {
    PatchAction action;
    char *path;
    char *moved_to; /* NULL when it stays. */
    GString *body;  /* The content of a new file, or the hunks of an update. */
} PatchFile;

/* Each is a PatchFile, and no two have the same path. Fails with BELAY_ERROR_ARGUMENT. */
GPtrArray *patch_parse(const char *text, GError **error);
/* `text` after the hunks of an update. Every byte outside a changed line stays. */
char *patch_apply(const char *text, const char *hunks, GError **error);
