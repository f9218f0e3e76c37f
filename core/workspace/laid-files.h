/* Files that are laid over the content of one run, and are gone after it. */
#pragma once
#include <glib.h>

typedef struct {
    GBytes *content; /* A link's target, for a link. NULL takes the path away. */
    guint mode;      /* As git has it. */
} LaidFile;

typedef GHashTable LaidFiles; /* LaidFile, by path from the project's root. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LaidFiles, g_hash_table_unref)

LaidFiles *laid_files_new(void);
/* Replaces what `path` had. */
void laid_files_set(LaidFiles *files, const char *path, GBytes *content, guint mode);
