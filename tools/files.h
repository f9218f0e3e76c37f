/* What the five file tools share. */
#pragma once
#include "core/agent/tool.h"
#include "tools/document.h"

/* A call's "path" argument. */
typedef struct {
    const char *given; /* For the workspace, and for what the model is told. */
    char *resolved;    /* From the project's root, with links followed. */
} FileTarget;

/* Resolves the path, gets permission and runs `work`. Adds the instructions of folders that are
 * new to the model; for a missing file, adds what its folder holds to the error. A name that
 * only looks like a file's stands for that file, and the model is told. */
gboolean files_run(Call *call, gboolean (*work)(Call *, const FileTarget *, GError **),
                   GError **error);

/* Runs one of belay's own commands in the view, with `input` (or NULL) on its standard input. */
CommandResult *files_command(Call *call, const char *text, GBytes *input, GError **error);

Document *files_load(Call *call, const FileTarget *target, GError **error);
/* Writes `after` over `before` (NULL for a new file), and reports syntax errors that are new.
 * Refuses a read-only file, as a command would be refused. */
gboolean files_store(Call *call, const FileTarget *target, GBytes *before, GBytes *after,
                     GError **error);

/* The `unseen_line` of a file that was shown in another form, as a notebook or a PDF is. */
#define FILES_SEEN_CONVERTED (-1)

/* What the model knows of a file. */
typedef struct {
    gboolean known;     /* It has read or written the file. */
    gboolean current;   /* The file has not changed since. */
    gint64 unseen_line; /* The first that it has not been shown whole; 0 for none. */
} FileKnowledge;

/* `content` is NULL for a file that is too large to hold. */
FileKnowledge files_knowledge(const Call *call, const FileTarget *target, GBytes *content);
void files_note_seen(Call *call, const FileTarget *target, GBytes *content, gint64 unseen_line);
