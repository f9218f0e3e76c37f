/* Brings back what a command changed. The other machine is not trusted: only paths from a checked
 * listing are taken out of its archive, and each is written without following a link. */
#include <errno.h>
#include <stdio.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/glob.h"
#include "core/base/paths.h"
#include "core/remote/replica-files.h"
#include "core/sandbox/local-parts.h"

/* A build folder with this many changes is left out of later listings. Each such folder slows the
 * listing of all other files a little. */
#define BUSY_CHANGES 200
#define MAX_UNLISTED 16
#define MAX_NOTES_BYTES 2000

typedef struct {
    Replica *replica;
    const Trip *trip;
    GPtrArray *taken; /* ListedFile, parents first. */
    int root, staging;
} Bringing;

static void note(const Bringing *b, const char *path, const char *sentence)
{
    if (b->trip->notes->len < MAX_NOTES_BYTES)
        g_string_append_printf(b->trip->notes, "[%s %s]\n", path, sentence);
}

/* Writing into the view */

/* The user's build output was never there, and must not keep a removed folder in the view. */
static gboolean remove_if_built(TreeNode *node, gpointer data)
{
    const Bringing *b = data;

    if (travel_fate(b->trip->travel, node->path, S_ISDIR(node->st.st_mode)) == FATE_BUILT)
        paths_remove_at(node->parent, node->name);
    return FALSE;
}

/* FALSE for a folder that holds what the command never saw, such as a secrets file. */
static gboolean remove_here(const Bringing *b, const char *path)
{
    g_auto(Fd) parent = tree_parent(b->root, path);

    if (parent < 0 || unlinkat(parent, path_name(path), 0) == 0 || errno == ENOENT)
        return TRUE;
    tree_walk(b->root, path, remove_if_built, (gpointer)b);
    if (unlinkat(parent, path_name(path), AT_REMOVEDIR) == 0)
        return TRUE;
    note(b, path, "stays in the view, since it holds files that were never on that machine.");
    return FALSE;
}

static gboolean write_folder(const Bringing *b, const ListedFile *file, const struct stat *here)
{
    g_auto(Fd) folder = tree_make_folder(b->root, file->path);

    replica_add(b->replica, file->path, file->mode);
    return folder >= 0 && (replica_modes_agree(file->mode, here->st_mode) ||
                           fchmod(folder, (file->mode & ACCESSPERMS) | S_IRWXU) == 0);
}

/* By way of another name, so that a kill leaves the old content or the new. */
static gboolean write_file(const Bringing *b, const char *path, const struct stat *staged)
{
    g_autofree char *above = path_parent(path);
    g_autofree char *unfinished = tree_temporary_name();
    g_auto(Fd) parent = tree_make_folder(b->root, above);
    ReplicaFile *file = replica_add(b->replica, path, staged->st_mode);
    struct stat st;

    if (parent < 0 || !replica_hash(b->staging, path, staged->st_mode, file->hash) ||
        !tree_copy_file(b->staging, path, parent, unfinished) ||
        utimensat(parent, unfinished, NULL, AT_SYMLINK_NOFOLLOW) != 0 ||
        renameat(parent, unfinished, parent, path_name(path)) != 0) {
        int problem = errno;
        unlinkat(parent, unfinished, 0);
        errno = problem;
        return FALSE;
    }
    tree_stat(parent, path_name(path), &st);
    file->stamp = stamp_exact(&st);
    if (travel_fate(b->trip->travel, path, FALSE) == FATE_SECRET)
        travel_note_returned(b->trip->travel, file->hash);
    return TRUE;
}

static gboolean write_one(const Bringing *b, const ListedFile *file)
{
    const char *path = file->path;
    struct stat here, staged = { .st_mode = file->mode };

    tree_stat(b->root, path, &here);
    if (!S_ISDIR(file->mode) &&
        (!tree_stat(b->staging, path, &staged) || S_ISDIR(staged.st_mode))) {
        note(b, path, "did not come back into the view: it could not be read, or has gone.");
        return TRUE;
    }
    if (here.st_mode && !g_tree_lookup(b->replica->files, path) &&
        travel_fate(b->trip->travel, path, S_ISDIR(here.st_mode)) == FATE_SECRET) {
        note(b, path, "stays on that machine, and does not replace the user's secrets file.");
        return TRUE;
    }
    if (here.st_mode && S_ISDIR(here.st_mode) != S_ISDIR(file->mode) && !remove_here(b, path)) {
        replica_add(b->replica, path, file->mode);
        g_hash_table_add(b->replica->doubted, g_strdup(path));
        return TRUE;
    }
    return S_ISDIR(file->mode) ? write_folder(b, file, &here) : write_file(b, path, &staged);
}

static gboolean write_all(int root, gpointer data, GError **error)
{
    Bringing *b = data;

    b->root = root;
    for (guint i = b->taken->len; i-- > 0;) {
        const ListedFile *file = b->taken->pdata[i];

        if (file->mode)
            continue;
        g_tree_remove(b->replica->files, file->path);
        if (!remove_here(b, file->path))
            g_hash_table_add(b->replica->doubted, g_strdup(file->path));
    }
    for (guint i = 0; i < b->taken->len; i++) {
        const ListedFile *file = b->taken->pdata[i];

        if (file->mode && !write_one(b, file))
            return error_set_errno(error, BELAY_ERROR_FAILED, "Cannot write %s into the view",
                                   file->path);
    }
    return TRUE;
}

/* Fetching */

/* Many steps change one file, and an archive for that would take a fifth of the step. */
static gboolean fetch(const Bringing *b, const GPtrArray *paths, mode_t last_mode,
                      const char *folder, GError **error)
{
    gboolean is_lone = paths->len == 1 && S_ISREG(last_mode);
    g_autoptr(GBytes) list = replica_path_list(paths);
    const char *const *words = CHILD_ARGV(is_lone ? "pack_one" : "pack", b->replica->slot);
    LinkRequest request = trip_request(b->trip, words);

    request.input = list;
    if (!paths_remove_tree(folder, error) || !paths_make_folder(folder, error))
        return FALSE;
    return is_lone ? trip_download_file(b->trip, request, folder, paths->pdata[0], last_mode, error)
                   : trip_download(b->trip, request, folder, error);
}

static gboolean fetch_and_write(Bringing *b, GError **error)
{
    const Trip *trip = b->trip;
    g_autofree char *folder = g_build_filename(trip->folder, "incoming", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    mode_t last_mode = 0;

    for (guint i = 0; i < b->taken->len; i++) {
        const ListedFile *file = b->taken->pdata[i];
        if (!file->mode || S_ISDIR(file->mode))
            continue;
        g_ptr_array_add(paths, (gpointer)file->path);
        last_mode = file->mode;
    }
    gboolean done = !paths->len || fetch(b, paths, last_mode, folder, error);
    g_auto(Fd) staging = b->staging = paths->len ? tree_root(folder) : -1;
    done =
        done && (!b->taken->len || local_sandbox_use_view(trip->local, NULL, write_all, b, error));
    if (paths->len)
        paths_remove_tree(folder, NULL);
    return done;
}

static gboolean is_taken(const Bringing *b, const ListedFile *file)
{
    if (file->is_closed) {
        note(b, file->path, "did not come back into the view: that account cannot read it.");
        replica_drop(b->replica, file->path);
        return FALSE;
    }
    const ReplicaFile *known = g_tree_lookup(b->replica->files, file->path);
    if (!file->mode && !known)
        return FALSE;
    Fate fate =
        travel_fate(b->trip->travel, file->path, S_ISDIR(file->mode ? file->mode : known->mode));
    if (fate == FATE_BUILT)
        replica_note_built(b->replica, file->path);
    if (fate == FATE_APART && file->mode && g_str_equal(path_name(file->path), ".git"))
        note(b, file->path, "stays on that machine, with any commits in it.");
    /* The git there prunes what a borrowed pack holds too, and the view has no such pack. */
    if (fate == FATE_OBJECT && !file->mode)
        replica_add(b->replica, file->path, known->mode)->is_here_only = TRUE;
    return fate == FATE_TRAVELS || fate == FATE_SECRET || (fate == FATE_OBJECT && file->mode);
}

/* With `rules`, just the new ignore files in folders that are still folders; else all the rest. */
static gboolean bring(Replica *replica, const Trip *trip, const GArray *files, gboolean rules,
                      GError **error)
{
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    Bringing b = { replica, trip, taken, -1, -1 };

    for (guint i = 0; i < files->len; i++) {
        const ListedFile *file = &g_array_index(files, ListedFile, i);
        g_autofree char *above = path_parent(file->path);
        const ReplicaFile *parent = g_tree_lookup(replica->files, above);
        gboolean is_early = S_ISREG(file->mode) &&
                            g_str_equal(path_name(file->path), ".gitignore") &&
                            (!*above || (parent && S_ISDIR(parent->mode)));

        if ((!rules || is_early) && is_taken(&b, file))
            g_ptr_array_add(taken, (gpointer)file);
        replica->rules_changed |= travel_is_rule(file->path);
    }
    if (!fetch_and_write(&b, error))
        return FALSE;
    if (replica->rules_changed)
        travel_reread_rules(trip->travel);
    return TRUE;
}

/* What was taken for build output is work once git no longer ignores it. */
static gboolean bring_released(Replica *replica, const Trip *trip, GError **error)
{
    g_autoptr(GPtrArray) released = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iter;
    char *path;

    g_hash_table_iter_init(&iter, replica->built);
    while (g_hash_table_iter_next(&iter, (gpointer *)&path, NULL)) {
        if (travel_fate(trip->travel, path, TRUE) == FATE_BUILT ||
            travel_fate(trip->travel, path, FALSE) == FATE_BUILT)
            continue;
        g_hash_table_iter_steal(&iter);
        g_ptr_array_add(released, path);
    }
    g_autoptr(GString) text = replica_ask(replica, trip, "relist", released, error);
    g_autoptr(GArray) files = text ? reply_listing(text, TRUE, error) : NULL;
    return files && bring(replica, trip, files, FALSE, error);
}

static GString *list_changes(const Replica *replica, const Trip *trip, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    GHashTableIter iter;
    gpointer path, changes;

    g_ptr_array_add(words, g_strdup("changes"));
    g_ptr_array_add(words, g_strdup(replica->slot));
    g_hash_table_iter_init(&iter, replica->built);
    while (words->len < 2 + MAX_UNLISTED && g_hash_table_iter_next(&iter, &path, &changes)) {
        if (GPOINTER_TO_UINT(changes) < BUSY_CHANGES)
            continue;
        g_autofree char *glob = glob_escape(path);
        g_ptr_array_add(words, g_strconcat("./", glob, NULL));
    }
    return link_read(trip->link, trip_request(trip, (const char *const *)words->pdata), error);
}

gboolean replica_bring(Replica *replica, const Trip *trip, GError **error)
{
    g_autoptr(GString) text = list_changes(replica, trip, error);
    g_autoptr(GArray) files = text ? reply_listing(text, FALSE, error) : NULL;

    if (!files || !bring(replica, trip, files, TRUE, error) ||
        !bring(replica, trip, files, FALSE, error) ||
        (replica->rules_changed && !bring_released(replica, trip, error)))
        return FALSE;
    replica->rules_changed = FALSE;
    return TRUE;
}
