/* The folders that commands have in place of HOME, /tmp, /var/tmp and /dev/shm. The agent's last as
 * long as the session. A fresh view gets new ones, which share only the caches with them. */
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/sandbox/git-settings.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-private.h"

#define MAX_VISITED 20000

static const struct {
    const char *name, *seen_as;
} folders[] = {
    { "home", "~" }, { "tmp", "/tmp" }, { "var-tmp", "/var/tmp" }, { "shm", "/dev/shm" }
};

/* What tools keep for themselves, and make again when it is missing. */
static const char *const bookkeeping[] = {
    ".cache",        "__pycache__", "_logs",        "_update-notifier*",
    ".*-cache*",     "telemetry",   "hsperfdata_*", "node-compile-cache",
    ".bash_history",
};

char *scratch_folder(const LocalSandbox *sandbox, gboolean fresh, const char *name)
{
    return g_build_filename(sandbox->folder, fresh ? sandbox->fresh.name : "", name, NULL);
}

GHashTable *scratch_settings_files(LocalSandbox *sandbox)
{
    if (!sandbox->settings_files) {
        g_autofree char *git = local_sandbox_find_program(sandbox, "git");
        sandbox->settings_files = home_read_settings(sandbox->allowlist);
        if (git)
            git_settings_add_files(sandbox->settings_files, git, sandbox->allowlist);
    }
    return sandbox->settings_files;
}

static gboolean claim_fresh(LocalSandbox *sandbox, GError **error)
{
    g_autofree char *folder = scratch_folder(sandbox, TRUE, NULL);
    gboolean is_bare = sandbox->fresh.is_bare;

    sandbox->fresh.is_bare = FALSE;
    return is_bare || paths_remove_tree(folder, error);
}

gboolean scratch_prepare(LocalSandbox *sandbox, gboolean fresh, GError **error)
{
    g_autofree char *home = scratch_folder(sandbox, fresh, "home");
    g_autofree char *written = scratch_folder(sandbox, fresh, "written");

    if (fresh && !claim_fresh(sandbox, error))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = scratch_folder(sandbox, fresh, folders[i].name);
        if (!paths_make_folder(path, error))
            return FALSE;
        chmod(path, 0700); /* A command may have taken its permissions away. */
    }
    if (!sandbox->is_trial)
        home_write_settings(home, scratch_settings_files(sandbox), fresh ? NULL : written);
    return TRUE;
}

void scratch_note_fresh(LocalSandbox *sandbox)
{
    g_autofree char *folder = scratch_folder(sandbox, TRUE, NULL);
    const char *names[G_N_ELEMENTS(folders) + 1] = { NULL };

    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++)
        names[i] = folders[i].name;
    /* A sealed view has folders where the others need links. */
    if (!sandbox->seals)
        sandbox->fresh.skeleton = skeleton_new(folder, names);
}

void scratch_clear_fresh(LocalSandbox *sandbox)
{
    g_autofree char *folder = scratch_folder(sandbox, TRUE, NULL);
    g_autoptr(Skeleton) skeleton = g_steal_pointer(&sandbox->fresh.skeleton);

    sandbox->fresh.is_bare = skeleton && skeleton_strip(skeleton, sandbox->trash);
    if (sandbox->fresh.is_bare)
        return;
    trash_take(sandbox->trash, folder, NULL); /* The next one tries again, and reports a failure. */
    trash_empty(sandbox->trash);
}

/* Short names for /tmp's stand-in */

static char *short_name(const LocalSandbox *sandbox, gboolean fresh)
{
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, sandbox->folder, -1);

    return g_strdup_printf("/tmp/belay-%u/%.8s%s", geteuid(), id, fresh ? "f" : "");
}

/* Anyone can make a folder of that name in /tmp, and could then redirect the link. */
static gboolean is_own_parent(const char *link)
{
    g_autofree char *parent = g_path_get_dirname(link);
    struct stat status;

    mkdir(parent, 0700);
    return lstat(parent, &status) == 0 && status.st_uid == geteuid() &&
           status.st_mode == (S_IFDIR | 0700);
}

char *scratch_short_tmp(const LocalSandbox *sandbox, gboolean fresh)
{
    g_autofree char *tmp = scratch_folder(sandbox, fresh, "tmp");
    g_autofree char *link = short_name(sandbox, fresh);

    if (!is_own_parent(link))
        return g_steal_pointer(&tmp);
    g_autofree char *target = g_file_read_link(link, NULL);
    gboolean leads_there = target ? g_str_equal(target, tmp) : symlink(tmp, link) == 0;
    return leads_there ? g_steal_pointer(&link) : g_steal_pointer(&tmp);
}

void scratch_remove_short_names(const LocalSandbox *sandbox)
{
    for (gboolean fresh = FALSE; fresh <= TRUE; fresh++) {
        g_autofree char *tmp = scratch_folder(sandbox, fresh, "tmp");
        g_autofree char *link = short_name(sandbox, fresh);
        g_autofree char *target = g_file_read_link(link, NULL);
        if (g_strcmp0(target, tmp) == 0)
            unlink(link);
    }
}

/* What the agent left */

typedef struct {
    char *path;
    gint64 changed_ns;
} Leftover;

gboolean scratch_is_bookkeeping(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(bookkeeping); i++)
        if (g_pattern_match_simple(bookkeeping[i], name))
            return TRUE;
    return FALSE;
}

/* bubblewrap leaves an empty, read-only file wherever it mounts one. */
static gboolean is_mount_point(const struct stat *status)
{
    return status->st_size == 0 && !(status->st_mode & S_IWUSR);
}

static gboolean is_as_written(GHashTable *written, const char *rest, const FTSENT *entry)
{
    const char *text = written ? g_hash_table_lookup(written, rest) : NULL;
    g_autofree char *found = text && (gsize)entry->fts_statp->st_size == strlen(text)
                                 ? text_load(entry->fts_path, NULL)
                                 : NULL;

    return found && g_str_equal(found, text);
}

/* `written` holds the files that belay put there, or is NULL. */
static void find_leftovers(GArray *found, const char *folder, const char *seen_as,
                           GHashTable *written)
{
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    FTSENT *entry;

    for (guint visited = 0; walk && visited < MAX_VISITED && (entry = fts_read(walk)); visited++) {
        const char *rest = entry->fts_path + strlen(folder);
        if (scratch_is_bookkeeping(entry->fts_name)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && !is_mount_point(entry->fts_statp) &&
                   !is_as_written(written, rest, entry)) {
            struct timespec time = entry->fts_statp->st_ctim;
            Leftover leftover = { g_strconcat(seen_as, rest, NULL),
                                  time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec };
            g_array_append_val(found, leftover);
        }
    }
    if (walk)
        fts_close(walk);
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    const Leftover *one = a, *other = b;

    return (one->changed_ns < other->changed_ns) - (one->changed_ns > other->changed_ns);
}

GPtrArray *scratch_leftovers(LocalSandbox *sandbox, guint max)
{
    const Allowlist *allowlist = sandbox->allowlist;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Leftover));
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = scratch_folder(sandbox, FALSE, folders[i].name);
        find_leftovers(found, folder, folders[i].seen_as,
                       i == 0 ? scratch_settings_files(sandbox) : NULL);
    }
    for (guint i = 0; i < allowlist->paths->len; i++) {
        const AllowedPath *allowed = allowlist->paths->pdata[i];
        const char *in_home = path_below(allowed->path, allowlist->home);
        g_autofree char *upper = tool_layer_path(sandbox, FALSE, allowed->real, "upper");
        g_autofree char *seen_as = g_strconcat(in_home ? "~" : allowed->path, in_home, NULL);
        if (allowed->kind == ALLOWED_TOOLCHAIN)
            find_leftovers(found, upper, seen_as, NULL);
    }
    g_array_sort(found, newest_first);
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(paths, g_array_index(found, Leftover, i).path);
    g_ptr_array_set_size(paths, (int)MIN(paths->len, max));
    return paths;
}
