/* What a project's sessions remember: statements with a source, a time, a branch and an expiry. */
#pragma once
#include "core/base/json.h"
#include "core/journal/db.h"
#include "core/workspace/workspace.h"

/* A fact is an object with number, fact, kind (fact, decision or risk), basis (none, path, url,
 * check or user), source, content, branch, time, expires, pinned, and status (verified, sourced,
 * hypothesis or stale) with `why` when stale. `content` is an id of what the source held: the
 * file's hash, or the revision on which the check passed. A hypothesis that names a file has it
 * too. `quote` is the passage that was found in the source. */

/* Pinned facts first, then the newest. Compares each with its source in `ws`, and drops those
 * that have long been stale. With no `ws`, facts are as last compared. */
cJSON *facts_load(Db *db, const Project *project, Workspace *ws, GError **error);
/* Takes fact, kind, basis, source, content, quote and expires. Replaces a fact of the same text,
 * unless the user wrote it. */
gboolean facts_add(Db *db, const Project *project, Workspace *ws, const cJSON *fact,
                   GError **error);
/* `action` is pin, unpin, drop, or correct with the new `text`. */
gboolean facts_edit(Db *db, gint64 number, const char *action, const char *text, GError **error);

/* The content id of a file in the view; NULL when it cannot be read. */
char *facts_file_id(Workspace *ws, const char *path);
/* Reads "90m", "7 days", "never" or an ISO 8601 time as ms since 1970; 0 for never. */
gboolean facts_parse_expiry(const char *text, gint64 *expires, GError **error);
