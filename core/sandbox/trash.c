#include "core/sandbox/trash.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/base/paths.h"

#define BATCH 128

struct Trash {
    char *filling, *emptying;
    guint count; /* In `filling`. */
    GThread *sweeper;
};

Trash *trash_new(const char *folder)
{
    Trash *trash = g_new0(Trash, 1);

    trash->filling = g_build_filename(folder, "trash", NULL);
    trash->emptying = g_build_filename(folder, "trash-old", NULL);
    return trash;
}

static gpointer sweep(gpointer folder)
{
    paths_remove_tree(folder, NULL);
    return NULL;
}

static void finish_sweep(Trash *trash)
{
    if (trash->sweeper)
        g_thread_join(g_steal_pointer(&trash->sweeper));
}

void trash_free(Trash *trash)
{
    finish_sweep(trash);
    if (trash->count)
        sweep(trash->filling);
    g_free(trash->filling);
    g_free(trash->emptying);
    g_free(trash);
}

void trash_empty(Trash *trash)
{
    if (!trash->count)
        return;
    finish_sweep(trash);
    rename(trash->filling, trash->emptying);
    trash->sweeper = g_thread_new("trash", sweep, trash->emptying);
    trash->count = 0;
}

gboolean trash_take(Trash *trash, const char *path, GError **error)
{
    g_autofree char *place = g_strdup_printf("%s/%08x", trash->filling, g_random_int());

    /* Moving a folder writes to it. */
    if (chmod(path, 0700) != 0 && errno == ENOENT)
        return TRUE;
    if (trash->count == 0)
        mkdir(trash->filling, 0700);
    if (rename(path, place) != 0)
        return paths_remove_tree(path, error);
    if (++trash->count == BATCH)
        trash_empty(trash);
    return TRUE;
}
