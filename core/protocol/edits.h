/* What a hunk does, in a form that is the same wherever it does it: which words give way to which.
 *
 * Names are compared part by part, so runner_id → driver_id and TestRunner → TestDriver are both
 * the edit "runner → driver". Whatever else an accept of the hunk would bring is an edit too: other
 * indentation, a file's new name or mode, and undoing the user's work. */
#pragma once
#include "core/protocol/change.h"

typedef struct {
    char *key;      /* Equal for the same edit. */
    char *old_key;  /* Equal for edits of the same words; NULL if it replaces none. */
    char *text;     /* For a person: "runner → driver". Valid UTF-8, on one line. */
    char *whole;    /* With whole names, if `text` has parts: "BadData → InvalidData"; or NULL. */
    char *name;     /* The whole name that it renames; or NULL. */
    char *name_key; /* The `old_key` of an edit that replaces all of `name`; or NULL. */
    /* A name that stays on a line, though the line renames a part of it elsewhere; or NULL. That is
     * a slip only if the change renames this very name somewhere, which the groups decide. */
    char *kept;
    gboolean is_space; /* It changes only white space. */
} HunkEdit;

/* HunkEdit, sorted by key. A key repeats only with another `whole` or `name`. */
GPtrArray *hunk_edits(const ChangeFile *file, const ChangeHunk *hunk);
