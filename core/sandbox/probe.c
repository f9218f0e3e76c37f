#include "core/sandbox/probe.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/sandbox/apparmor.h"
#include "core/sandbox/local-private.h"

#define MAX_OWNER_CHECKS 256
#define OLD_TRIAL_S 3600

/* Why user namespaces are refused: the first row whose file exists, and starts with `value`. */
static const struct {
    const char *path, *value, *remedy;
} namespace_remedies[] = {
    { "/.dockerenv", "",
      "Docker's defaults block user namespaces. Start the container with --security-opt "
      "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
      "systempaths=unconfined, and put belay's state folder on a volume." },
    { "/run/.containerenv", "",
      "Start the container with --security-opt unmask=ALL, and put belay's state folder on a "
      "volume." },
    { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1", NULL },
    { "/proc/sys/kernel/unprivileged_userns_clone", "0",
      "Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1" },
    { "/proc/sys/user/max_user_namespaces", "0",
      "Allow user namespaces: sudo sysctl user.max_user_namespaces=15000" },
};

static char *apparmor_remedy(void)
{
    g_autofree char *runner = paths_libexec("belay-runner");
    g_autoptr(GError) error = NULL;
    g_autofree char *command = apparmor_install_command(runner, &error);

    return command ? g_strconcat("AppArmor restricts user namespaces, as on Ubuntu 24.04. To allow "
                                 "them for belay, run: ",
                                 command, NULL)
                   : g_strdup_printf("%s Install belay again.", error->message);
}

static char *namespace_remedy(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(namespace_remedies); i++) {
        g_autofree char *value = NULL;
        if (g_file_get_contents(namespace_remedies[i].path, &value, NULL, NULL) &&
            g_str_has_prefix(value, namespace_remedies[i].value))
            return namespace_remedies[i].remedy ? g_strdup(namespace_remedies[i].remedy)
                                                : apparmor_remedy();
    }
    return g_strdup("Use Linux 5.11 or later, with user namespaces allowed.");
}

static char *mount_inside(const char *root)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char buffer[8192], *found = NULL;
    struct mntent mount;

    while (mounts && !found && getmntent_r(mounts, &mount, buffer, sizeof buffer)) {
        const char *rest = path_below(mount.mnt_dir, root);
        if (rest && *rest)
            found = g_strdup(mount.mnt_dir);
    }
    if (mounts)
        endmntent(mounts);
    return found;
}

/* Only the user's own ids are mapped in the sandbox, so no other's file can be changed there. */
static gboolean is_foreign(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && !S_ISLNK(status.st_mode) &&
           (status.st_uid != geteuid() || status.st_gid != getegid()) && access(path, W_OK) == 0;
}

/* Looks at the top of the project only, so that the start does not grow with its size. */
static char *foreign_file(const char *root)
{
    g_autoptr(GDir) folder = g_dir_open(root, 0, NULL);
    const char *name = "";

    for (int i = 0; folder && name && i < MAX_OWNER_CHECKS; i++, name = g_dir_read_name(folder)) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (is_foreign(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void explain_take(SandboxProbe *probe, char *why, char *remedy)
{
    g_free(probe->why);
    g_free(probe->remedy);
    probe->why = why;
    probe->remedy = remedy;
}

/* Looks for what would let an overlay mount, but make it show or store the wrong thing. */
static void find_obstacle(SandboxProbe *probe, const Project *project, const char *scratch)
{
    g_autofree char *mount = mount_inside(project->root);
    g_autofree char *foreign = foreign_file(project->root);

    if (mount)
        explain_take(probe,
                     g_strdup_printf("%s is a mount inside the project, which an overlay cannot "
                                     "show.",
                                     mount),
                     g_strdup("Unmount it, or move it out of the project."));
    else if (foreign)
        explain_take(probe,
                     g_strdup_printf("%s has another owner or group, so it could not be changed "
                                     "in an overlay.",
                                     foreign),
                     g_strdup("Make the project's files your own with chown -R, or run belay as "
                              "their owner."));
    else if (setxattr(scratch, "user.belay", "", 0, 0) != 0)
        explain_take(probe, g_strdup("The state folder's file system has no extended attributes."),
                     g_strdup("Set XDG_STATE_HOME to a folder on ext4, XFS or Btrfs."));
}

static gboolean start_trial(LocalSandbox *trial, const SandboxView *view, GError **error)
{
    GPtrArray *allowed = trial->allowlist->paths;

    /* Toolchains and caches would cost a mount each, and prove nothing more. */
    for (guint i = allowed->len; i-- > 0;)
        if (((const AllowedPath *)allowed->pdata[i])->kind != ALLOWED_SYSTEM)
            g_ptr_array_remove_index(allowed, i);
    g_ptr_array_set_size(trial->caches, 0);
    trial->is_trial = TRUE;
    local_sandbox_set_view(trial, view);
    return local_sandbox_start(trial, ACCESS_VIEW, error);
}

/* Starts a real box, and mounts a real view of the project. */
static void try_bubblewrap(SandboxProbe *probe, const Project *project, const char *scratch)
{
    g_autoptr(Settings) defaults = settings_new();
    g_autofree char *upper = g_build_filename(scratch, "upper", NULL);
    g_autofree char *work = g_build_filename(scratch, "work", NULL);
    SandboxLayer layer = { .target = project->root, .upper = upper, .work = work };
    g_autoptr(GError) error = NULL;

    probe->confinement = CONFINE_BUBBLEWRAP;
    g_autoptr(LocalSandbox) trial = local_sandbox_new(project, defaults, probe, scratch, &error);
    if (!trial || !start_trial(trial, &(SandboxView){ .layers = &layer, .count = 1 }, &error)) {
        probe->confinement = CONFINE_NONE;
        explain_take(probe, g_strdup(error->message),
                     error_is(error, BELAY_ERROR_NOT_FOUND)
                         ? g_strdup("Install the package bubblewrap.")
                         : namespace_remedy());
    } else if (!overlays_mount(trial, trial->view, &error)) {
        explain_take(
            probe, g_strdup(error->message),
            trial->isolation_problem
                ? namespace_remedy()
                : g_strdup("Use Linux 5.11 or later, and set XDG_STATE_HOME to a folder on "
                           "ext4, XFS or Btrfs; in a container, on a volume."));
    }
    if (probe->confinement == CONFINE_BUBBLEWRAP && trial && !trial->isolation_problem)
        find_obstacle(probe, project, scratch);
    probe->overlay = probe->why == NULL;
}

/* Removes the folders that a belay left when it was killed during its trial. */
static void remove_old_trials(const char *trials)
{
    g_autoptr(GDir) folder = g_dir_open(trials, 0, NULL);
    struct stat status;

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(trials, name, NULL);
        if (lstat(path, &status) == 0 && time(NULL) - status.st_mtime > OLD_TRIAL_S)
            paths_remove_tree(path, NULL);
    }
}

static void try_in_scratch(SandboxProbe *probe, const Project *project)
{
    g_autofree char *state = paths_state("trials");
    g_autofree char *scratch = paths_state("trials/XXXXXX");

    if (!paths_make_folder(state, NULL) || !g_mkdtemp(scratch)) {
        explain_take(probe, g_strdup_printf("%s cannot be written to.", state),
                     g_strdup("Set XDG_STATE_HOME to a folder of your own."));
        return;
    }
    try_bubblewrap(probe, project, scratch);
    paths_remove_tree(scratch, NULL);
    remove_old_trials(state);
}

SandboxProbe *sandbox_probe(const Project *project, const Settings *settings)
{
    SandboxProbe *probe = g_new(SandboxProbe, 1);
    gboolean none = settings_is(settings, "sandbox", "confinement", "none");

    *probe = (SandboxProbe){ .confinement = CONFINE_NONE, .landlock_abi = landlock_abi() };
    if (none || settings_is(settings, "sandbox", "confinement", "landlock"))
        explain_take(probe, g_strdup("[sandbox] confinement turns bubblewrap off."),
                     g_strdup("Remove that setting."));
    else
        try_in_scratch(probe, project);
    if (probe->confinement == CONFINE_NONE && probe->landlock_abi && !none)
        probe->confinement = CONFINE_LANDLOCK;
    return probe;
}
