/* Turns a Command into a request, and sends it to the runner that its access calls for. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/sandbox/local-private.h"

#define TRY_SHELL_MS 60000

static char **set_pairs(char **environment, const char *const *pairs)
{
    for (; pairs && *pairs; pairs++) {
        g_auto(GStrv) pair = g_strsplit(*pairs, "=", 2);
        if (pair[0] && pair[1])
            environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    return environment;
}

static gboolean works_in_copy(const LocalSandbox *sandbox, const Command *command)
{
    return command->access != ACCESS_HOST && sandbox->probe->confinement != CONFINE_BUBBLEWRAP;
}

gboolean local_sandbox_needs_image(const LocalSandbox *sandbox, const Command *command)
{
    return sandbox->image && command->access != ACCESS_HOST && !command->uses_own_programs;
}

static char **base_environment(const LocalSandbox *sandbox, const Command *command, gboolean online)
{
    if (command->access == ACCESS_HOST)
        return g_get_environ();
    if (local_sandbox_needs_image(sandbox, command))
        return g_strdupv(sandbox->root->environments[online]);
    return g_strdupv(online ? sandbox->allowlist->online_environment
                            : sandbox->allowlist->offline_environment);
}

static char **add_preload(char **environment)
{
    const char *own = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *all = own ? g_strconcat(own, ":", BOX_PRELOAD, NULL) : g_strdup(BOX_PRELOAD);

    return g_environ_setenv(environment, "LD_PRELOAD", all, TRUE);
}

static char *find_shell(const LocalSandbox *sandbox, const Command *command)
{
    if (local_sandbox_needs_image(sandbox, command))
        return g_strdup(sandbox->root->shell);
    return g_file_test("/bin/bash", G_FILE_TEST_IS_EXECUTABLE)
               ? g_strdup("/bin/bash")
               : local_sandbox_find_program(sandbox, "bash");
}

/* Where a command finds a folder of the real tree. */
static char *folder_for(const LocalSandbox *sandbox, const MountedView *view,
                        const Command *command, const char *folder)
{
    const Project *project = sandbox->project;
    const char *rest = path_below(folder, project->root);

    if (works_in_copy(sandbox, command))
        return copy_paths_translate(sandbox, view, folder);
    return rest && project->alias && command->access != ACCESS_HOST
               ? g_strconcat(project->alias, rest, NULL)
               : g_strdup(folder);
}

/* Where Cargo.lock is missing or behind, cargo gives up unless it is told to use its cache. npm
 * turns to its own when there is no network, but not after a proxy's refusal. */
static char **use_caches(char **environment, gboolean has_proxy)
{
    if (has_proxy)
        environment = g_environ_setenv(environment, "npm_config_prefer_offline", "true", FALSE);
    return g_environ_setenv(environment, "CARGO_NET_OFFLINE", "true", FALSE);
}

static char **list_environment(const LocalSandbox *sandbox, const MountedView *view,
                               const Command *command, const Process *process,
                               const WireMessage *request)
{
    const Allowlist *allowlist = sandbox->allowlist;
    /* Where nothing confines a command, it has the network whatever it asked for. */
    gboolean online = command->access != ACCESS_VIEW || sandbox->probe->confinement == CONFINE_NONE;
    char **environment = base_environment(sandbox, command, online);

    if (process->proxy)
        environment = environment_add_proxy(environment, request->open_ports[0]);
    /* A named port or host may lead to a registry. */
    if (!online && !allowlist->ports->len && !process->has_hosts)
        environment = use_caches(environment, process->proxy != NULL);
    if (command->access != ACCESS_HOST && (mounted_view_root(view)->work || sandbox->root))
        environment = add_preload(environment);
    if (!(request->flags & WIRE_TERMINAL))
        environment = set_pairs(environment, command_unattended_environment);
    environment = set_pairs(environment, (const char *const *)command->environment);
    if (works_in_copy(sandbox, command))
        environment = copy_paths_environment(sandbox, view, environment);
    return command->access == ACCESS_HOST ? environment
                                          : tool_layers_redirect(sandbox, environment);
}

/* The strings of a WIRE_RUN. The command starts in the root if a step has deleted its folder. */
static char **list_strings(const LocalSandbox *sandbox, const MountedView *view,
                           const Command *command, const Process *process, WireMessage *request)
{
    const Project *project = sandbox->project;
    gboolean moved = works_in_copy(sandbox, command);
    const char *folder = command->folder ? command->folder : project->start;
    g_autofree char *start = folder_for(sandbox, view, command, folder);
    g_autofree char *quoted = g_shell_quote(start);
    /* A command that names its folder fails without it: in the root it would test something else.
     */
    g_autofree char *text = command->folder
                                ? g_strdup_printf("cd %s || exit; %s", quoted, command->text)
                                : g_strdup(command->text);
    g_autofree char *bash = find_shell(sandbox, command);
    g_auto(GStrv) environment = list_environment(sandbox, view, command, process, request);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();

    g_strv_builder_add_many(strings, start, moved ? mounted_view_root(view)->place : project->root,
                            bash ? bash : "bash", "-c", text, NULL);
    request->value = 3;
    g_strv_builder_addv(strings, (const char **)environment);
    return g_strv_builder_end(strings);
}

static gboolean open_streams(Process *process, const Command *command, int terminal,
                             WireMessage *request)
{
    gsize length = 0;
    const void *input = command->input ? g_bytes_get_data(command->input, &length) : NULL;

    if (terminal >= 0) {
        for (int i = FD_STDIN; i <= FD_STDERR; i++)
            request->fds[i] = fcntl(terminal, F_DUPFD_CLOEXEC, 0);
        return request->fds[FD_STDERR] >= 0;
    }
    request->fds[FD_STDIN] =
        input ? fd_from_bytes(input, length) : open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int stream = 0; stream < 2; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) != 0)
            return FALSE;
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        process->streams[stream] = ends[0];
        request->fds[FD_STDOUT + stream] = ends[1];
    }
    return request->fds[FD_STDIN] >= 0;
}

/* The runner to ask, with whatever else confines the command put in `request`; or NULL. */
static const Runner *confine(LocalSandbox *sandbox, MountedView *view, const Command *command,
                             Process *process, WireMessage *request, GError **error)
{
    gboolean online = command->access == ACCESS_NETWORK;
    BoxFlags flags = (online ? BOX_ONLINE : 0) |
                     (sandbox->root && command->uses_own_programs ? BOX_NO_IMAGE : 0);

    if (command->access == ACCESS_HOST || sandbox->probe->confinement == CONFINE_NONE)
        return sandbox->host;
    if (sandbox->probe->confinement == CONFINE_LANDLOCK)
        return landlock_confine(sandbox, view, online, request, error) ? sandbox->host : NULL;
    if (!overlays_make_mount_points(view, error) || !overlays_mount(sandbox, view, error))
        return NULL;
    if (!flags && view == sandbox->view)
        return sandbox->box;
    process->own_box =
        view->box ? g_steal_pointer(&view->box) : bubblewrap_start(sandbox, view, flags, error);
    return process->own_box;
}

static Process *process_new(const LocalSandbox *sandbox, unsigned flags)
{
    Process *process = g_new(Process, 1);

    *process = (Process){ .reply = -1, .streams = { -1, -1 }, .relays = runner_relays_new() };
    /* The user's own shell has no limits. A job has none on disk use, which is measured as the fall
     * in free space: over a long time, other programs add to that. */
    if (!(flags & WIRE_TERMINAL))
        memcpy(process->limits, sandbox->limits, sizeof process->limits);
    if (flags & WIRE_JOB)
        process->limits[LIMIT_DISK] = 0;
    return process;
}

Process *local_sandbox_launch(LocalSandbox *sandbox, MountedView *view, const Command *command,
                              unsigned flags, int terminal, GError **error)
{
    WireMessage request = wire_message(WIRE_RUN, 0);
    gboolean in_image = local_sandbox_needs_image(sandbox, command);

    if (in_image && !sandbox->root) {
        error_set(error, BELAY_ERROR_SANDBOX, "The session's image has not started.");
        return NULL;
    }
    if (view == sandbox->view && command->access != ACCESS_HOST)
        local_sandbox_end_outdated_box(sandbox);
    if (!local_sandbox_start(sandbox, command->access, error))
        return NULL;
    if (command->access != ACCESS_HOST) {
        tool_layers_update(sandbox);
        copy_paths_point_git_file(sandbox, view);
    }
    if (works_in_copy(sandbox, command))
        copy_paths_link_neighbours(sandbox, view);
    request.flags =
        flags | (terminal >= 0 ? WIRE_TERMINAL : 0) | (in_image ? WIRE_PRETEND_CHOWN : 0);
    g_autoptr(Process) process = process_new(sandbox, request.flags);
    const Runner *runner = confine(sandbox, view, command, process, &request, error);
    if (!runner || !launch_proxy(sandbox, view, command, runner, process, &request, error)) {
        wire_close(&request);
        return NULL;
    }
    g_auto(GStrv) strings = list_strings(sandbox, view, command, process, &request);
    if (view->fresh && command->access == ACCESS_VIEW)
        scratch_note_fresh(sandbox);
    memcpy(request.limits, process->limits, sizeof request.limits);
    if (terminal < 0)
        request.fds[FD_OBJECT] = fcntl(sandbox->lock, F_DUPFD_CLOEXEC, 0);
    if (open_streams(process, command, terminal, &request))
        process->reply = runner_send(runner, request, (const char *const *)strings);
    process->started_ms = clock_steady_ms();
    if (process->reply < 0)
        error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot hand the command to the sandbox");
    wire_close(&request);
    return process->reply < 0 ? NULL : g_steal_pointer(&process);
}

static gboolean explain_shell(const char *shell, int problem, GError **error)
{
    return error_set(error, BELAY_ERROR_SANDBOX, "Its %s does not run: %s.", shell,
                     problem == ENOEXEC  ? "it is no program for this machine's processor"
                     : problem == ENOENT ? "the loader of its libraries is missing"
                                         : g_strerror(problem));
}

gboolean local_sandbox_try_shell(LocalSandbox *sandbox, Cancel *cancel, GError **error)
{
    WireMessage request = wire_message(WIRE_RUN, 3);
    Command command = { .timeout_ms = TRY_SHELL_MS };
    g_autoptr(Process) process = process_new(sandbox, 0);

    if (!local_sandbox_start(sandbox, ACCESS_VIEW, error))
        return FALSE;
    const char *shell = sandbox->root->shell, *preload = "LD_PRELOAD=" BOX_PRELOAD;
    request.flags = WIRE_PRETEND_CHOWN;
    if (open_streams(process, &command, -1, &request))
        process->reply =
            runner_send(sandbox->box, request, STRINGS("/", "/", shell, "-c", ":", preload));
    wire_close(&request);
    if (process->reply < 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot hand the shell to the sandbox");
    g_autoptr(CommandResult) result = process_wait(process, &command, cancel, NULL);
    if (!result)
        return explain_shell(shell, process->problem, error);
    g_autofree char *said = text_headline(result->err, 300);
    return command_result_passed(result) ||
           error_set(error, BELAY_ERROR_SANDBOX, "Its %s fails with %d: %s", shell,
                     result->exit_code, said);
}

static Process *launch_job(gpointer place, const Command *command, GError **error)
{
    LocalSandbox *sandbox = place;

    return local_sandbox_launch(sandbox, sandbox->view, command, WIRE_JOB, -1, error);
}

static int forward_port(gpointer place, Access access, int port, int wanted, GArray *relays)
{
    const LocalSandbox *sandbox = place;

    if (access == ACCESS_HOST || sandbox->probe->confinement != CONFINE_BUBBLEWRAP)
        return port;
    if (access == ACCESS_NETWORK) {
        runner_bridge(sandbox->box, sandbox->mounter, port, relays);
        return port;
    }
    int listener = wire_listen(wanted, false);
    if (listener < 0)
        listener = wire_listen(0, false);
    if (listener < 0)
        return 0;
    int host_port = wire_port(listener);
    runner_relay(sandbox->box, listener, port, relays);
    return host_port;
}

const JobOps local_sandbox_job_ops = { .launch = launch_job, .forward = forward_port };
