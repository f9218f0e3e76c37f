/* What the files that run commands on this machine share.
 *
 *   belay ─┬─ mounter ── bubblewrap ── box (pid 1) ── supervisor ── command
 *          └─ host runner ─────────────────────────── supervisor ── command
 *
 * The mounter, the box and the host runner are each a belay-runner. The mounter mounts the view on
 * an empty folder under "slots", which the box has bound at the project's path. So one box serves
 * every step, and only the mount is renewed. A check, and a command with network access, get a box
 * of their own. */
#pragma once
#include "core/sandbox/allowlist.h"
#include "core/sandbox/confinement.h"
#include "core/sandbox/jobs.h"
#include "core/sandbox/process.h"
#include "core/sandbox/runner-client.h"
#include "core/sandbox/trash.h"
#include "core/sandbox/view.h"

#define BOX_RUNNER "/run/belay/belay-runner"
#define BOX_PRELOAD "/run/belay/belay-rename.so"

typedef struct {
    char *target, *upper, *work, *below; /* As in SandboxLayer. */
    char *place;    /* Where the mounter finds it: a mount point, or the copy. */
    gboolean inner; /* Mounted inside another layer's mount. */
} MountedLayer;

typedef struct {
    GPtrArray *layers; /* MountedLayer */
    gboolean mounted;
} MountedView;

typedef struct {
    const Project *project;
    SandboxProbe *probe;
    char *folder;
    int lock;
    Allowlist *allowlist;
    gint64 limits[LIMIT_COUNT];
    MountedView *view; /* NULL until one is set. */
    Jobs *jobs;
    Trash *trash;

    /* Started on first use. */
    Runner *host, *mounter, *box;
    char *isolation_problem; /* Why the mounter cannot mount; NULL if it can. */
    GHashTable *toolchains;  /* The mount point of each that has a layer, by its real path. */
    int network;             /* The box's namespace, for other boxes to join; or -1. */
    int view_fd;             /* Or -1. */
    int unmounting;          /* The reply socket of an unmount under way; or -1. */
} LocalSandbox;

/* lifetime.c */

/* `probe` is copied. */
LocalSandbox *local_sandbox_new(const Project *project, const Settings *settings,
                                const SandboxProbe *probe, const char *folder, GError **error);
void local_sandbox_free(LocalSandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalSandbox, local_sandbox_free)
void local_sandbox_set_view(LocalSandbox *sandbox, const SandboxView *view);
void local_sandbox_begin_unmount(
    LocalSandbox *sandbox); /* The next start or release waits for it. */
void local_sandbox_release(LocalSandbox *sandbox);
char *local_sandbox_path(const LocalSandbox *sandbox, const char *name);
/* On PATH, but never from the project, whose files nobody has approved running. Or NULL. */
char *local_sandbox_find_program(const LocalSandbox *sandbox, const char *name);
/* Starts what `access` needs, and starts anew what has died. */
gboolean local_sandbox_start(LocalSandbox *sandbox, Access access, GError **error);

/* overlays.c */

/* `name` keeps its mount points apart from another view's. */
MountedView *mounted_view_new(const LocalSandbox *sandbox, const SandboxView *source,
                              const char *name);
void mounted_view_free(MountedView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MountedView, mounted_view_free)
const MountedLayer *mounted_view_root(const MountedView *view);
gboolean overlays_make_mount_points(const MountedView *view, GError **error);
gboolean overlays_mount(const LocalSandbox *sandbox, MountedView *view, GError **error);
/* Does not wait: returns a reply socket for runner_await(), or -1. */
int overlays_unmount(const LocalSandbox *sandbox, MountedView *view);
void overlays_mount_toolchains(LocalSandbox *sandbox);

/* bubblewrap.c */

/* Offline, it joins the first box's network where it can, and else gets one with the services. */
Runner *bubblewrap_start(const LocalSandbox *sandbox, const MountedView *view, gboolean online,
                         GError **error);

/* landlock.c */

int landlock_abi(void);
/* Sets FD_RULESET, which the caller closes, and the flags that go with it. */
gboolean landlock_confine(const LocalSandbox *sandbox, const MountedView *view, gboolean online,
                          WireMessage *request, GError **error);

/* launch.c */

/* `terminal` is -1, or a terminal for the command to run on; `flags` are WireFlags. */
Process *local_sandbox_launch(LocalSandbox *sandbox, MountedView *view, const Command *command,
                              unsigned flags, int terminal, GError **error);
extern const JobOps local_sandbox_job_ops; /* Their `place` is a LocalSandbox. */

/* shell.c */

gboolean local_sandbox_shell(LocalSandbox *sandbox, int terminal, const char *term, Cancel *cancel,
                             GError **error);
