/* What the file tools share. */
#pragma once
#include <sys/types.h>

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

/* The mode of the regular file at `path`; 0 where there is none. */
mode_t files_mode(Workspace *ws, const char *path, GError **error);
/* FALSE for a read-only file. */
gboolean files_is_writable(Workspace *ws, const char *path, GError **error);

/* Adds an image to the call's result. */
void files_attach_image(Call *call, const char *media_type, const char *base64);

/* How a command names a resolved path. It starts where belay did, and in a copy the project's
 * absolute path is the real tree. */
char *files_path_for_command(const Project *project, const char *resolved);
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
