/* The agent's git objects, kept where the user's git can read them but has not taken them.
 *
 * Commands choose all that is in the view's .git, settings included, so no git on the host is ever
 * pointed at it. Its object files are copied out instead, and packed. git then works out each
 * object's name anew and checks its form, as it does with what a remote sends. */
#pragma once
#include "core/workspace/branch-private.h"

typedef struct {
    Checkout *checkout; /* The user's repository, or a submodule of it. */
    char *folder;
    char **variables; /* For checkout_run(): git sees these objects beside the user's. */
} Quarantine;

/* `path` is a submodule's, or "". NULL where the real tree has no repository. Writes nothing. */
Quarantine *quarantine_open(const Workspace *ws, const char *path);
void quarantine_free(Quarantine *quarantine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quarantine, quarantine_free)

/* Runs the user's git on their repository with these objects added. `input` may be NULL. */
GString *quarantine_ask(const Quarantine *quarantine, const char *const *args, const GString *input,
                        GError **error);
/* The same for one line, without its end. NULL if git fails. */
char *quarantine_line(const Quarantine *quarantine, const char *const *args);
/* The same for output whose parts end in NUL. */
GPtrArray *quarantine_list(const Quarantine *quarantine, const char *const *args,
                           const GString *input, GError **error);
/* The id of the tree of a commit, or of the empty tree for NULL. */
char *quarantine_tree(const Quarantine *quarantine, const char *commit);

/* The path that a file of a git folder has as an entry; NULL for one that is in no layer. */
char *quarantine_entry_path(const Workspace *ws, const char *absolute);
/* Copies the view's version of an entry to `path` under `root`, with its folders. */
gboolean quarantine_copy_out(Workspace *ws, const LedgerEntry *entry, int root, const char *path,
                             GError **error);

/* The view's objects as they are, in a folder that lasts until it is closed. Use it only to find
 * out which objects to admit. */
Quarantine *quarantine_open_unchecked(Workspace *ws, const Quarantine *quarantine, GError **error);
void quarantine_close_unchecked(Quarantine *unchecked);

/* `tips` has an id on each line. Both copy what those need and the other side lacks: the first from
 * the view, and the second into the user's repository, with the files of Git LFS. */
gboolean quarantine_admit(const Quarantine *quarantine, const Quarantine *unchecked,
                          const GString *tips, GError **error);
gboolean quarantine_release(Workspace *ws, const Quarantine *quarantine, const GString *tips,
                            GError **error);
