/* The files that a message names without an @. Shown with it, they save the model a step, and keep
 * a weak one from editing what it has not read. */
#pragma once
#include "core/agent/actor.h"

typedef struct {
    char *path;
    char *text;            /* With secrets masked. NULL: there is no such file. */
    gboolean is_in_folder; /* The message names only its folder. */
} NamedFile;

/* Appends to the event's "attached" each such file that is text, fits whole, and may be read
 * without a gate or a hook; then the names in each such folder, and its files if they are few.
 * Needs the view. */
void named_files_attach(Actor *lead, cJSON *event);
/* The same files as they are now, and the names that no file has: each a NamedFile. NULL unless
 * that accounts for every name. Needs the view. */
GPtrArray *named_files_read(Actor *lead, const char *message);
