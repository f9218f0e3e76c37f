/* What the files that run commands on this machine share.
 *
 *   belay ─┬─ mounter ── bubblewrap ── box (pid 1) ── supervisor ── command
 *          └─ host runner ─────────────────────────── supervisor ── command
 *
 * The mounter, the box and the host runner are each a belay-runner. The mounter mounts the view on
 * an empty folder under "slots", which the box has bound at the project's path. So one box serves
 * every step, and only the mount is renewed. A check, and a command with network access, get a box
 * of their own; spare-box.c starts a check's ahead. */
#pragma once
#include "core/sandbox/allowlist.h"
#include "core/sandbox/caches.h"
#include "core/sandbox/confinement.h"
#include "core/sandbox/image/pin.h"
#include "core/sandbox/jobs.h"
#include "core/sandbox/local-parts.h"
#include "core/sandbox/process.h"
#include "core/sandbox/runner-client.h"
#include "core/sandbox/skeleton.h"
#include "core/sandbox/view.h"

#define BOX_RUNNER "/run/belay/belay-runner"
#define BOX_PRELOAD "/run/belay/belay-rename.so"
#define BOX_OUTBOX "/run/belay/outbox"
#define BOX_OWN_CACHES "/run/belay/caches"
#define BOX_USER_CACHES "/run/belay/user-caches" /* What the links in a mirror lead to. */

typedef struct {
    char *target, *upper, *work, *below, *lowest; /* As in SandboxLayer. */
    guint spare_parents;
    char *place;    /* Where the mounter finds it: a mount point, or the copy. */
    gboolean inner; /* Mounted inside another layer's mount. */
} MountedLayer;

typedef struct {
    GPtrArray *layers; /* MountedLayer */
    char *outbox;
    Runner *box; /* Started ahead, for the one command that will run in it; or NULL. */
    gboolean fresh, mounted;
} MountedView;

/* An image, as the root of the boxes. */
typedef struct {
    const char *image;      /* Its folder in the store. */
    char **environments[2]; /* Offline, and online. */
    const char *shell;      /* Known once it is mounted. */
    int fds[2];             /* The agent's root and a fresh view's, while mounted; else -1. */
} BoxRoot;

/* The HOME, /tmp and the like of a fresh view. */
typedef struct {
    const char *name;   /* Of the folder that holds them. The view's mount points start with it. */
    Skeleton *skeleton; /* During a command, if the empty folders are to stay. */
    gboolean is_bare;   /* Those are all that the last command has left. */
} FreshFolders;

/* What waits for the next check. Taking it swaps the first two with the sandbox's own. */
typedef struct {
    FreshFolders folders;
    GHashTable *toolchain_mounts;
    Runner *box;  /* Or NULL. */
    char *stamp;  /* With a box: bubblewrap_stamp() from just before its start. */
    guint checks; /* How many have run that could have used one. */
} SpareBox;

typedef struct LocalImage LocalImage;

typedef struct {
    const Project *project;
    SandboxProbe *probe;
    char *folder, *tmp_folder;
    int lock;
    Allowlist *allowlist;
    AllowedHosts *hosts; /* Borrowed. With NULL, commands have no proxy. */
    GPtrArray *caches;   /* Cache */
    gboolean is_trial;   /* It runs no command, so its HOME stays empty. */
    gint64 limits[LIMIT_COUNT];
    MountedView *view; /* NULL until one is set. */
    Jobs *jobs;
    Trash *trash;
    FreshFolders fresh;
    SpareBox spare;
    LocalImage *image; /* NULL unless the place is an image. */
    BoxRoot *root;     /* NULL until that has started. */

    /* Started on first use. */
    Runner *host, *mounter, *box;
    char *covered;           /* With a box: bubblewrap_covered() from just before its start. */
    char *isolation_problem; /* Why the mounter cannot mount; NULL if it can. */
    /* Mount points, by the real path of what has an overlay. A fresh view's toolchains are second.
     */
    GHashTable *toolchain_mounts[2], *cache_mounts;
    GHashTable *seals;          /* During a command in a sealed view; else NULL. */
    GHashTable *settings_files; /* As from home_read_settings(). */
    int network;                /* The box's namespace, for other boxes to join; or -1. */
    int view_fd;                /* Or -1. */
    int unmounting;             /* The reply socket of an unmount under way; or -1. */
} LocalSandbox;

/* lifetime.c */

/* `probe` is copied. */
LocalSandbox *local_sandbox_new(const Project *project, const Settings *settings,
                                const SandboxProbe *probe, const char *folder, GError **error);
void local_sandbox_free(LocalSandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalSandbox, local_sandbox_free)
void local_sandbox_set_view(LocalSandbox *sandbox, const SandboxView *view);
void local_sandbox_set_root_take(LocalSandbox *sandbox, BoxRoot *root); /* May be NULL. */
/* Around a command in a fresh view, once the sandbox has started. */
gboolean local_sandbox_begin_fresh(LocalSandbox *sandbox, GError **error);
void local_sandbox_end_fresh(LocalSandbox *sandbox);
void local_sandbox_begin_unmount(
    LocalSandbox *sandbox); /* The next start or release waits for it. */
void local_sandbox_trim(LocalSandbox *sandbox);
void local_sandbox_release(LocalSandbox *sandbox);
char *local_sandbox_path(const LocalSandbox *sandbox, const char *name);
/* On PATH, but never from the project, whose files nobody has approved running. Or NULL. */
char *local_sandbox_find_program(const LocalSandbox *sandbox, const char *name);
/* Whether the box was started before a hidden file came or was replaced. */
gboolean local_sandbox_box_is_outdated(const LocalSandbox *sandbox);
/* Ends such a box. Its jobs are suspended. */
void local_sandbox_end_outdated_box(LocalSandbox *sandbox);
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
gboolean overlays_mount_layer(const LocalSandbox *sandbox, const MountedLayer *layer,
                              GError **error);

/* open-view.c */

/* Mounts it if need be. Returns its root, for the caller to close; or -1. */
int local_sandbox_open_view(LocalSandbox *sandbox, MountedView *view, GError **error);

/* scratch.c. `fresh` chooses between the agent's folders and those of a fresh view. */

/* `name` is "home", "tmp", "var-tmp" or "shm", say. */
char *scratch_folder(const LocalSandbox *sandbox, gboolean fresh, const char *name);
/* Makes the folders, and gives HOME the user's settings. */
gboolean scratch_prepare(LocalSandbox *sandbox, gboolean fresh, GError **error);
/* Just before a command starts in a fresh view; and once it has ended, or the sandbox does. */
void scratch_note_fresh(LocalSandbox *sandbox);
void scratch_clear_fresh(LocalSandbox *sandbox);
/* A path to "tmp" that leaves room for a socket's name, of which Linux allows 107 bytes in all. */
char *scratch_short_tmp(const LocalSandbox *sandbox, gboolean fresh);
void scratch_remove_short_names(const LocalSandbox *sandbox);
GPtrArray *scratch_leftovers(LocalSandbox *sandbox, guint max);
gboolean scratch_is_bookkeeping(const char *name);         /* A tool's own cache or log. */
GHashTable *scratch_settings_files(LocalSandbox *sandbox); /* Borrowed. */

/* box-root.c. `pin` must outlive the root. */

BoxRoot *box_root_new(const LocalSandbox *sandbox, const Settings *settings, const Pin *pin);
void box_root_free(BoxRoot *root);
/* These two do nothing in a sandbox without a root. A fresh root lies over the agent's. */
gboolean box_root_mount(LocalSandbox *sandbox, gboolean fresh, GError **error);
void box_root_unmount(LocalSandbox *sandbox, gboolean fresh);
char *box_root_slot(const LocalSandbox *sandbox, gboolean fresh);
/* Removes a link or a file that stands on the way to a mount point. */
void box_root_clear_way(const LocalSandbox *sandbox, gboolean fresh, const char *path);
gboolean box_root_is_changed(const LocalSandbox *sandbox); /* By the agent's commands. */

/* local-image.c */

LocalImage *local_image_new(const SandboxSpec *spec);
void local_image_free(LocalImage *image);
/* These two do nothing in a sandbox without an image. */
void local_image_before_check(const LocalSandbox *sandbox);
gboolean local_image_start(gpointer place, Cancel *cancel, GError **error);
/* As in SandboxOps. */
const char *local_image_title(gconstpointer place, gboolean overlay);
const char *local_image_label(gconstpointer place);
const char *local_image_briefing(gconstpointer place);
const char *local_image_setup(gconstpointer place);
gboolean local_image_finish_setup(gpointer place, GError **error);
gboolean local_image_bequeath(gpointer place, const char *folder, GError **error);
gboolean local_image_examine(const SandboxSpec *spec, GString *detail, GString *fix);

/* tool-layers.c */

/* Mounts what can be mounted. A fresh view gets toolchains of its own, and the agent's caches. */
void tool_layers_mount(LocalSandbox *sandbox, gboolean fresh);
void tool_layers_unmount_fresh(LocalSandbox *sandbox);
/* After that, or in its place: gives HOME links to all that has no overlay. */
void tool_layers_link(LocalSandbox *sandbox, gboolean fresh);
void tool_layers_update(
    const LocalSandbox *sandbox); /* Adds the user's new downloads to mirrors. */
/* Removes build caches, and the links of mirrors. Nothing may be mounted or running. */
void tool_layers_trim(const LocalSandbox *sandbox);
/* Points the variables that name a toolchain or a cache at those links. */
char **tool_layers_redirect(const LocalSandbox *sandbox, char **environment);
/* A folder of the overlay over `real`, such as "upper". */
char *tool_layer_path(const LocalSandbox *sandbox, gboolean fresh, const char *real,
                      const char *name);
/* What commands get, read-only, of a toolchain without an overlay. */
GPtrArray *tool_parts(const LocalSandbox *sandbox, const AllowedPath *toolchain);
const char *tool_cache_mount(const LocalSandbox *sandbox, const Cache *cache); /* Or NULL. */
/* Where commands can read the user's own cache, when it has no overlay. */
char *tool_cache_original(const LocalSandbox *sandbox, const Cache *cache);
char *tool_own_caches(const LocalSandbox *sandbox); /* Holds the caches without an overlay. */

/* seal.c: around a command in a sealed view, inside local_sandbox_begin_fresh(). */

gboolean seal_begin(LocalSandbox *sandbox, GError **error);
/* What a box binds for a cache's mount point, or for tool_own_caches(): that, unless sealed. */
const char *seal_stand_in(const LocalSandbox *sandbox, const char *folder);
void seal_end(LocalSandbox *sandbox); /* Does nothing if there was no beginning. */

/* spare-box.c */

/* In place of local_sandbox_begin_fresh(): the view with its `box`, if one that fits is waiting. */
MountedView *spare_box_take(LocalSandbox *sandbox, const SandboxView *source,
                            const Command *command);
/* After that, while `command` runs: starts a box for the next of its kind, without waiting. */
void spare_box_start(LocalSandbox *sandbox, const SandboxView *view, const Command *command);
void spare_box_stop(LocalSandbox *sandbox); /* Also removes its folders. */

/* copy-paths.c */

/* Where a command that works in the copy finds `path`. */
char *copy_paths_translate(const LocalSandbox *sandbox, const MountedView *view, const char *path);
char **copy_paths_environment(const LocalSandbox *sandbox, const MountedView *view,
                              char **environment);
void copy_paths_link_neighbours(const LocalSandbox *sandbox, const MountedView *view);
/* A linked worktree's .git is a file that names its git folder. Has the copy's name that folder as
 * commands see it, with or without bubblewrap. */
void copy_paths_point_git_file(const LocalSandbox *sandbox, const MountedView *view);

/* bubblewrap.c */

typedef enum {
    BOX_ONLINE = 1 << 0,
    BOX_NO_IMAGE = 1 << 1, /* It has this machine's programs, even if the sandbox has a root. */
    BOX_AHEAD = 1 << 2,    /* It may still be starting, or have failed: ask runner_answers(). */
} BoxFlags;

/* Offline, it joins the first box's network where it can, and else gets one with the services. */
Runner *bubblewrap_start(const LocalSandbox *sandbox, const MountedView *view, BoxFlags flags,
                         GError **error);

/* Text that changes when an offline box that started now would be given other files. NULL if
 * something is mounted inside the view, which must then be in place before its box starts. */
char *bubblewrap_stamp(const LocalSandbox *sandbox, const MountedView *view);
/* Names the files that are now at those hidden paths which a box would show but for a cover. */
char *bubblewrap_covered(const LocalSandbox *sandbox);

/* landlock.c */

int landlock_abi(void);
/* Sets FD_RULESET, and the flags and descriptors that go with it. The caller closes them. */
gboolean landlock_confine(const LocalSandbox *sandbox, const MountedView *view, gboolean online,
                          WireMessage *request, GError **error);

/* launch.c */

/* `terminal` is -1, or a terminal for the command to run on; `flags` are WireFlags. */
Process *local_sandbox_launch(LocalSandbox *sandbox, MountedView *view, const Command *command,
                              unsigned flags, int terminal, GError **error);
/* Whether the command would run in the session's image. */
gboolean local_sandbox_needs_image(const LocalSandbox *sandbox, const Command *command);
/* Starts the box, and the root's shell in it. The view is left as it is. */
gboolean local_sandbox_try_shell(LocalSandbox *sandbox, Cancel *cancel, GError **error);

/* launch-proxy.c */

/* Sets the process's `proxy`, if it is to have one, and the request's `open_ports`. `runner` is the
 * one that will run the command. */
gboolean launch_proxy(const LocalSandbox *sandbox, const MountedView *view, const Command *command,
                      const Runner *runner, Process *process, WireMessage *request, GError **error);

/* shell.c */

gboolean local_sandbox_shell(LocalSandbox *sandbox, int terminal, const char *term, Cancel *cancel,
                             GError **error);
