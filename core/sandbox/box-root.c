/* An image as the root of the boxes. Each root is an overlay of these folders, from the top:
 *
 *   fresh/root   For a check only, and thrown away with it.
 *   image/upper  What the agent's commands wrote, such as installed packages.
 *   image/added  The few files that belay adds.
 *   the image    In the store. */
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-private.h"
#include "core/sandbox/resolve.h"

static const char *const shells[] = { "/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash",
                                      "/bin/sh", "/usr/bin/sh" };

static char *session_part(const LocalSandbox *sandbox, const char *name)
{
    return g_build_filename(sandbox->folder, PIN_FOLDER, name, NULL);
}

char *box_root_slot(const LocalSandbox *sandbox, gboolean fresh)
{
    return local_sandbox_path(sandbox, fresh ? "slots/fresh-root" : "slots/root");
}

BoxRoot *box_root_new(const LocalSandbox *sandbox, const Settings *settings, const Pin *pin)
{
    BoxRoot *root = g_new(BoxRoot, 1);

    *root = (BoxRoot){ .image = pin->image->root, .fds = { -1, -1 } };
    for (gboolean online = FALSE; online <= TRUE; online++)
        root->environments[online] =
            environment_for_image(sandbox->allowlist, settings, pin->environment, online);
    return root;
}

void box_root_free(BoxRoot *root)
{
    fd_clear(&root->fds[FALSE]);
    fd_clear(&root->fds[TRUE]);
    g_strfreev(root->environments[FALSE]);
    g_strfreev(root->environments[TRUE]);
    g_free(root);
}

/* Added files */

/* A folder in `added` would hide a link of the image's with the same name. */
static gboolean has_only_folders_above(const char *image, const char *path)
{
    struct stat status;

    for (const char *end = path; (end = strchr(end + 1, '/'));) {
        g_autofree char *above = g_strdup_printf("%s%.*s", image, (int)(end - path), path);

        if (lstat(above, &status) != 0)
            return TRUE;
        if (!S_ISDIR(status.st_mode))
            return FALSE;
    }
    return TRUE;
}

static gboolean image_has(const char *image, const char *path)
{
    g_autofree char *whole = g_strconcat(image, path, NULL);
    struct stat status;

    return lstat(whole, &status) == 0 && status.st_size > 0;
}

/* The image's own file wins, unless it is empty, as engines leave /etc/hosts. */
static gboolean add_file(const char *added, const char *image, const char *given, const char *text,
                         GError **error)
{
    g_autofree char *path = g_canonicalize_filename(given, "/");
    g_autofree char *whole = g_strconcat(added, path, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);

    if (!has_only_folders_above(image, path) || image_has(image, path))
        return TRUE;
    g_mkdir_with_parents(parent, 0755);
    return g_file_set_contents_full(whole, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static gboolean write_added(LocalSandbox *sandbox, const char *added, GError **error)
{
    const char *image = sandbox->root->image;
    const char *home = g_environ_getenv(sandbox->root->environments[FALSE], "HOME");
    g_autofree char *hosts =
        g_strdup_printf("127.0.0.1 localhost %s\n::1 localhost\n", g_get_host_name());
    GHashTableIter iterator;

    /* apt would change to a user of its own, and the box has only one. */
    if (!paths_remove_tree(added, error) || !paths_make_folder(added, error) ||
        !add_file(added, image, "/etc/hosts", hosts, error) ||
        (image_has(image, "/usr/bin/apt-get") &&
         !add_file(added, image, "/etc/apt/apt.conf.d/99belay", "APT::Sandbox::User \"root\";\n",
                   error)))
        return FALSE;
    g_hash_table_iter_init(&iterator, scratch_settings_files(sandbox));
    for (gpointer rest, text; g_hash_table_iter_next(&iterator, &rest, &text);) {
        g_autofree char *path = g_strconcat(home, rest, NULL);

        if (!add_file(added, image, path, text, error))
            return FALSE;
    }
    return TRUE;
}

/* Mounting */

static const char *find_shell(int root)
{
    for (gsize i = 0; i < G_N_ELEMENTS(shells); i++) {
        int fd = open_in_root(root, shells[i], O_PATH);

        if (fd >= 0) {
            close(fd);
            return shells[i];
        }
    }
    return NULL;
}

gboolean box_root_mount(LocalSandbox *sandbox, gboolean fresh, GError **error)
{
    BoxRoot *root = sandbox->root;

    if (!root)
        return TRUE;
    g_autofree char *own = session_part(sandbox, PIN_LAYER),
                    *added = session_part(sandbox, "added");
    g_autofree char *upper = fresh ? scratch_folder(sandbox, TRUE, "root") : g_strdup(own);
    g_autofree char *work =
        fresh ? scratch_folder(sandbox, TRUE, "root-work") : session_part(sandbox, "work");
    g_autofree char *slot = box_root_slot(sandbox, fresh);
    MountedLayer layer = { .target = (char *)root->image,
                           .upper = upper,
                           .work = work,
                           .below = fresh ? own : added,
                           .lowest = fresh ? added : NULL,
                           .place = slot };

    if ((!fresh && !write_added(sandbox, added, error)) || !paths_make_folder(slot, error) ||
        !paths_make_folder(upper, error))
        return FALSE;
    chmod(upper, 0755); /* It is the mode of /. */
    if (!overlays_mount_layer(sandbox, &layer, error))
        return FALSE;
    root->fds[fresh] = runner_call(sandbox->mounter, wire_message(WIRE_OPEN, 0), STRINGS(slot));
    if (root->fds[fresh] < 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot open the image's root");
    if (!fresh)
        root->shell = find_shell(root->fds[FALSE]);
    return root->shell ||
           error_set(error, BELAY_ERROR_SANDBOX, "It has no /bin/sh, which commands need.");
}

void box_root_unmount(LocalSandbox *sandbox, gboolean fresh)
{
    if (!sandbox->root || sandbox->root->fds[fresh] < 0)
        return;
    g_autofree char *slot = box_root_slot(sandbox, fresh);

    fd_clear(&sandbox->root->fds[fresh]);
    runner_call(sandbox->mounter, wire_message(WIRE_UNMOUNT, 0), STRINGS(slot));
}

void box_root_clear_way(const LocalSandbox *sandbox, gboolean fresh, const char *path)
{
    g_autofree char *root = g_strdup_printf("/proc/self/fd/%d", sandbox->root->fds[fresh]);

    home_remove_links(root, path);
}

/* Changes */

static gboolean is_change(const FTSENT *entry)
{
    const struct stat *status = entry->fts_statp;
    /* bubblewrap leaves an empty, read-only file wherever it mounts one. */
    gboolean is_mount_point =
        entry->fts_info == FTS_F && !status->st_size && !(status->st_mode & (S_IWUSR | S_IXUSR));

    return entry->fts_info != FTS_D && entry->fts_info != FTS_DP && !is_mount_point;
}

gboolean box_root_is_changed(const LocalSandbox *sandbox)
{
    g_autofree char *upper = session_part(sandbox, PIN_LAYER);
    FTS *walk = fts_open((char *[]){ upper, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    gboolean found = FALSE;

    for (FTSENT *entry; walk && !found && (entry = fts_read(walk));) {
        if (scratch_is_bookkeeping(entry->fts_name))
            fts_set(walk, entry, FTS_SKIP);
        else
            found = is_change(entry);
    }
    if (walk)
        fts_close(walk);
    return found;
}
