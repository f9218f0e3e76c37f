/* A project's first revision reads every source file. This does that reading on a thread of its
 * own while the person types or the model thinks. What it hands over is only a cache: the revision
 * still walks the tree, and reads each file whose stamp has moved since.
 *
 * git's index cannot stand in for the reading. A revision is made of SHA-256 hashes of the files'
 * own bytes, as stored evidence has it, and the index holds ids of what git's filters made of them.
 */
#include "core/workspace/check.h"
#include "core/workspace/private.h"

struct ReadAhead {
    GThread *thread;
    Workspace *peek; /* The thread's own, for its ignore rules and its repository. */
    int stop;
};

static gpointer read_files(gpointer data)
{
    ReadAhead *ahead = data;
    g_autoptr(Workspace) peek = ahead->peek;

    return revision_read_files(peek, &ahead->stop);
}

void workspace_read_ahead(Workspace *ws)
{
    if (ws->has_read_ahead || ws->revisions)
        return;
    ws->has_read_ahead = TRUE;
    g_autofree char *file = revision_cache_path(ws);
    Workspace *peek = g_file_test(file, G_FILE_TEST_EXISTS)
                          ? NULL
                          : ws_open_to_peek(ws->project, ws->folder, ws->settings);
    if (!peek)
        return;
    g_clear_pointer(&peek->ledger, ledger_free); /* Its entries are all that it needs. */
    ws->ahead = g_new0(ReadAhead, 1);
    ws->ahead->peek = peek;
    ws->ahead->thread = g_thread_new("read-ahead", read_files, ws->ahead);
}

GHashTable *read_ahead_end(Workspace *ws)
{
    g_autofree ReadAhead *ahead = g_steal_pointer(&ws->ahead);

    if (!ahead)
        return NULL;
    g_atomic_int_set(&ahead->stop, TRUE);
    return g_thread_join(ahead->thread);
}
