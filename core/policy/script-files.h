/* The project's files as a command will find them: in the view, or in the real tree when it runs
 * on the host, and with what earlier parts of the same command write. Paths are absolute. */
#pragma once
#include "core/policy/simple-command.h"
#include "core/workspace/workspace.h"

#define SCRIPT_FILE_MAX_BYTES ((gsize)1 << 20)

typedef struct ScriptFiles ScriptFiles;

ScriptFiles *script_files_new(const Project *project, Workspace *workspace, gboolean on_host);
void script_files_free(ScriptFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptFiles, script_files_free)

/* The path of `name` for a command that runs in `folder`. Both are globs, as in a SimpleCommand.
 * NULL where either is needed and unknown. */
char *script_files_locate(const char *folder, const char *name);
/* The path from the project's root; NULL for a path outside the project, and for NULL. */
const char *script_files_name(const ScriptFiles *files, const char *path);

/* The text, without a BOM or CRs. NULL for a NULL path, and for a file that is missing, binary, too
 * large, outside the project, or written by the command with text that is not known. */
char *script_files_read(ScriptFiles *files, const char *path);
/* Reads the first of `names` (between spaces) in `folder` or, with `upwards`, in a folder above it.
 * Sets `path` to the file that it read. */
char *script_files_find(ScriptFiles *files, const char *folder, const char *names, gboolean upwards,
                        char **path);
GPtrArray *script_files_subfolders(ScriptFiles *files, const char *folder); /* Their paths. */

/* Takes note of the file that `simple` writes, for the commands after it. */
void script_files_note_output(ScriptFiles *files, const SimpleCommand *simple);
gboolean script_files_is_written(const ScriptFiles *files, const char *path);
/* Whether a file that was read since the last call differs from the user's own version. */
gboolean script_files_take_edited(ScriptFiles *files);
