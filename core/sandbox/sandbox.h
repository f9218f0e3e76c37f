/* Mounts the view and runs commands in it. Any thread, one at a time. Nothing that it starts
 * outlives belay, however belay ends. */
#pragma once
#include "core/sandbox/allowed-hosts.h"
#include "core/sandbox/confinement.h"
#include "core/sandbox/jobs.h"
#include "core/sandbox/spec.h"
#include "core/sandbox/view.h"

/* [sandbox] read_only, ports, sockets, environment, max_memory_mib, ... */
extern const SettingSpec sandbox_settings[];

typedef struct Sandbox Sandbox;

/* Opens the place where commands run, and keeps its files (/tmp, HOME, caches) in `parent`/sandbox.
 * Starts no command, but waits for those that a killed belay left there to end, so call it before
 * touching the layers. */
Sandbox *sandbox_open(const SandboxSpec *spec, const char *parent, GError **error);
/* The same for this machine, whatever place the settings name. */
Sandbox *sandbox_new(const Project *project, const Settings *settings, const char *parent,
                     GError **error);
void sandbox_free(Sandbox *sandbox); /* Returns once all is ended and unmounted. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* The id of the image that the sandbox in `parent` keeps to; or NULL. It need not be open. */
char *sandbox_image_id(const char *parent);
/* Does the slow part of opening, such as a pull or a connection. Quick once it has succeeded. */
gboolean sandbox_start(Sandbox *sandbox, Cancel *cancel, GError **error);
/* For `belay doctor`, without a network: whether the place could start, as far as that shows. */
gboolean sandbox_examine(const SandboxSpec *spec, GString *detail, GString *fix);

const Place *sandbox_place(const Sandbox *sandbox);
/* For the screen's title, as sandbox_summary_of(). */
char *sandbox_summary(const Sandbox *sandbox, gboolean overlay, guint hosts);
/* The place as evidence names it, once a command has run; NULL for this machine. Borrowed. */
const char *sandbox_label(const Sandbox *sandbox);
/* Once it has started: what the model must know of the place, in a line; or NULL. Borrowed. */
const char *sandbox_briefing(const Sandbox *sandbox);
/* Likewise: a command that the place wants run in the view before the first step, until
 * sandbox_finish_setup(). */
const char *sandbox_setup(const Sandbox *sandbox);
gboolean sandbox_finish_setup(Sandbox *sandbox, GError **error);
/* Gives the sandbox that will be opened in `parent` what this one's place holds for the session. */
gboolean sandbox_bequeath(Sandbox *sandbox, const char *parent, GError **error);
/* What commands on another machine call the project's root, once that is known; else NULL. */
const char *sandbox_root_there(const Sandbox *sandbox);
const SandboxProbe *sandbox_confinement(const Sandbox *sandbox);
AllowedHosts *sandbox_hosts(const Sandbox *sandbox); /* Any thread, at any time. */
gboolean
sandbox_confines(const Sandbox *sandbox); /* Whether anything holds a command in the view. */
/* Says what the view is made of, which is copied. Call it before any function below. It releases
 * the view that was set before. */
void sandbox_set_view(Sandbox *sandbox, const SandboxView *view);

/* The view is mounted on first use, and stays until it is released. A mount does not follow changes
 * made behind it, so release it before each step, and before writing to an upper folder. */

/* Releases the view in the background, unless a job holds it. The first call starts the sandbox. */
void sandbox_prepare(Sandbox *sandbox);
/* Whether a running job holds the view, so that releasing it would stop the job. */
gboolean sandbox_is_held(Sandbox *sandbox);
/* Whether a hidden path has come or been replaced since the jobs started. The next command in the
 * view then stops them, as a release does. */
gboolean sandbox_is_outdated(const Sandbox *sandbox);
/* Stops the jobs and unmounts. Close every file opened in the view first. Free when not mounted. */
void sandbox_release(Sandbox *sandbox);
/* Frees the disk that build caches take, for a session with no work left. Downloads stay, as a
 * later check may need them with no network. No command may run afterwards. */
void sandbox_trim(Sandbox *sandbox);
/* Starts the jobs that releases have stopped, once however many there were. Returns a sentence
 * that says so, or NULL if there were none. */
char *sandbox_resume_jobs(Sandbox *sandbox);

/* The project's root in the view, for openat2(). Borrowed until the next prepare or release. */
int sandbox_view_fd(Sandbox *sandbox, GError **error);
/* The folder that commands have as /tmp, for tools that read without a command; NULL where it is
 * not on this machine. Commands own it, so follow no link in it. */
const char *sandbox_tmp_folder(const Sandbox *sandbox);
/* For tools that read without a command. Both take an absolute path without links. */

/* Whether `path` is in a folder that the settings add for reading. It may still be hidden. */
gboolean sandbox_is_added(const Sandbox *sandbox, const char *path);
/* Whether `path` is kept from commands: belay's state, the user's keys, or [sandbox] hidden. */
gboolean sandbox_hides(const Sandbox *sandbox, const char *path);

/* With any Access. A timeout, a limit and a cancel are results; errors mean that it did not run.
 * Whatever the command started has ended when this returns. */
CommandResult *sandbox_run(Sandbox *sandbox, const Command *command, Cancel *cancel,
                           GError **error);
/* The same in another view, mounted for this command alone: a check's. Jobs that are running go on,
 * and it can reach them. The layers are the caller's to fill before and to remove after. */
CommandResult *sandbox_run_in(Sandbox *sandbox, const SandboxView *view, const Command *command,
                              Cancel *cancel, GError **error);
/* Where such a command finds `folder`, when that is its view's outbox. Borrowed. */
const char *sandbox_outbox(const Sandbox *sandbox, const char *folder);
/* Up to `max` files that the agent's commands left where a fresh view does not look, newest first.
 * They are named for a person: "~/.local/bin/tool", "/tmp/x". */
GPtrArray *sandbox_leftovers(Sandbox *sandbox, guint max);
/* An interactive shell in the view, on the user's `terminal` (a descriptor that stays the
 * caller's), whose TERM is `term` or NULL. Returns when the shell exits, the terminal goes away or
 * `cancel` is raised; all that the shell started has then ended. */
gboolean sandbox_shell(Sandbox *sandbox, int terminal, const char *term, Cancel *cancel,
                       GError **error);
Jobs *sandbox_jobs(Sandbox *sandbox);
