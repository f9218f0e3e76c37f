/* The row of SandboxOps. This machine's own place mounts the view, and runs what must run here. */
#include "core/remote/remote.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/remote/commands.h"
#include "core/sandbox/local-parts.h"
#include "core/sandbox/local.h"

const SettingSpec remote_settings[] = {
    { "sandbox", "ssh_command", SETTING_TEXT, NULL },
    { "sandbox", "upload_to", SETTING_LIST, NULL },
    { "sandbox", "max_upload_mib", SETTING_COUNT, NULL },
    { "sandbox", "remote_seconds", SETTING_COUNT, NULL },
    { 0 },
};

static const Transport *const transports[] = { &ssh_transport, &e2b_transport };

typedef struct {
    const SandboxSpec *spec;
    AllowedHosts *hosts;
    gpointer local;
    Machine *machine;
    Jobs *jobs;
    gboolean has_consent;
    char *outbox;
} Remote;

static const Transport *find_transport(const Place *place)
{
    for (gsize i = 0; place->kind == PLACE_REMOTE && i < G_N_ELEMENTS(transports); i++)
        if (transports[i]->serves(place->name))
            return transports[i];
    return NULL;
}

static gboolean serves(const Place *place)
{
    return find_transport(place) != NULL;
}

/* Consent to the upload */

/* The answers are read anew, since a child session has the settings that its parent started with.
 */
static char **list_agreed(const Project *project, const Settings *settings)
{
    g_autofree char *path = project_answers_path(project);
    g_autoptr(Settings) answers = settings_new();
    g_auto(GStrv) given = settings_list(settings, "sandbox", "upload_to", NULL);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();

    settings_load(answers, path, ORIGIN_USER, NULL);
    g_auto(GStrv) stored = settings_list(answers, "sandbox", "upload_to", NULL);
    g_strv_builder_addv(all, (const char **)given);
    for (char **name = stored; *name; name++)
        if (!g_strv_contains((const char *const *)given, *name))
            g_strv_builder_add(all, *name);
    return g_strv_builder_end(all);
}

static gboolean is_remembered(const Project *project, const Settings *settings, const Place *place)
{
    g_auto(GStrv) names = list_agreed(project, settings);

    return g_strv_contains((const char *const *)names, place->name);
}

gboolean remote_needs_consent(const Project *project, const Settings *settings, const Place *place)
{
    return place->kind == PLACE_REMOTE && !place->by_option &&
           !is_remembered(project, settings, place);
}

static char *ask_for_consent(const SandboxSpec *spec)
{
    g_autofree char *quoted = g_shell_quote(spec->place->name);

    return g_strdup_printf(
        "[sandbox] remote would upload this project to %s, and you have not agreed to that. To "
        "agree, answer the question on belay's screen, or add `--remote %s` to one `belay run`; "
        "either is remembered for this project. To run commands on this machine, start a session "
        "with `--remote ''`.",
        spec->place->name, quoted);
}

static gboolean remember_consent(const SandboxSpec *spec, GError **error)
{
    g_autofree char *path = project_answers_path(spec->project);
    g_auto(GStrv) names = list_agreed(spec->project, spec->settings);
    g_autofree char *earlier = g_strjoinv("; ", names);
    g_autofree char *all = g_strconcat(earlier, *earlier ? "; " : "", spec->place->name, NULL);

    return settings_save(path, "sandbox", "upload_to", all, error);
}

static gboolean may_upload(Remote *remote, GError **error)
{
    const SandboxSpec *spec = remote->spec;

    if (remote->has_consent || !remote_needs_consent(spec->project, spec->settings, spec->place))
        return TRUE;
    g_autofree char *question = ask_for_consent(spec);
    return error_set(error, BELAY_ERROR_USAGE, "%s", question);
}

/* Jobs */

static struct Process *launch_job(gpointer place, const Command *command, GError **error)
{
    Remote *remote = place;

    if (command->access == ACCESS_HOST)
        return local_sandbox_job_ops.launch(remote->local, command, error);
    return may_upload(remote, error) ? remote_launch(remote->machine, remote->hosts, command, error)
                                     : NULL;
}

static int forward_port(gpointer place, Access access, int port, int wanted, GArray *relays)
{
    const Trip *trip = &((const Remote *)place)->machine->trip;

    if (access == ACCESS_HOST)
        return port;
    return trip->transport->forward ? trip->transport->forward(trip->way, port, wanted, relays) : 0;
}

static const JobOps job_ops = { .launch = launch_job, .forward = forward_port };

/* The row */

static gpointer open_place(const SandboxSpec *spec, AllowedHosts *hosts, const char *folder,
                           GError **error)
{
    const Transport *transport = find_transport(spec->place);
    g_autofree char *own = g_build_filename(folder, "remote", NULL);
    gpointer way = transport->open(spec, own, error);
    gpointer local = way ? local_sandbox_ops.open(spec, hosts, folder, error) : NULL;

    if (!local) {
        g_clear_pointer(&way, transport->close);
        return NULL;
    }
    Remote *remote = g_new(Remote, 1);
    *remote = (Remote){ .spec = spec,
                        .hosts = hosts,
                        .local = local,
                        .machine = machine_new(spec, transport, way, local, own),
                        .jobs = jobs_new(&job_ops, remote) };
    return remote;
}

static void close_place(gpointer place)
{
    Remote *remote = place;

    jobs_free(remote->jobs);
    machine_free(remote->machine);
    local_sandbox_ops.close(remote->local);
    g_free(remote->outbox);
    g_free(remote);
}

static gboolean start(gpointer place, Cancel *cancel, GError **error)
{
    Remote *remote = place;

    if (!may_upload(remote, error) || !machine_connect(remote->machine, cancel, error))
        return FALSE;
    gboolean is_known =
        remote->has_consent ||
        is_remembered(remote->spec->project, remote->spec->settings, remote->spec->place);
    remote->has_consent = TRUE;
    return is_known || remember_consent(remote->spec, error);
}

static const char *title(gconstpointer place, gboolean overlay G_GNUC_UNUSED)
{
    const Trip *trip = &((const Remote *)place)->machine->trip;

    return trip->transport->title(trip->way);
}

static gboolean confines(gconstpointer place)
{
    return ((const Remote *)place)->machine->trip.transport->set_network != NULL;
}

static const char *briefing(gconstpointer place)
{
#define COPY "in a copy of the project, so use relative paths. Only commands see its build output."
    return confines(place)
               ? "Commands run on another machine, " COPY
               : "Commands run on another machine of the user's, with no sandbox, so touch nothing "
                 "outside the project. They do have its network, and run " COPY;
}

static const char *root_there(gconstpointer place)
{
    return ((const Remote *)place)->machine->root;
}

static gboolean examine(const SandboxSpec *spec, GString *detail, GString *fix)
{
    const Transport *transport = find_transport(spec->place);
    g_autoptr(GError) error = NULL;
    gpointer way = transport->open(spec, NULL, &error);
    gboolean is_fit = way && transport->examine(way, fix);

    g_clear_pointer(&way, transport->close);
    g_string_append(detail, transport->set_network ? "" : " ssh confines nothing there.");
    g_string_append(detail, " This did not try to reach it.");
    if (error)
        g_string_assign(fix, error->message);
    if (!is_fit || !remote_needs_consent(spec->project, spec->settings, spec->place))
        return is_fit;
    g_autofree char *question = ask_for_consent(spec);
    g_string_assign(fix, question);
    return FALSE;
}

static const SandboxProbe *confinement(gconstpointer place)
{
    return local_sandbox_ops.confinement(((const Remote *)place)->local);
}

static const char *tmp_folder(gconstpointer place G_GNUC_UNUSED)
{
    return NULL;
}

static gboolean is_added(gconstpointer place, const char *path)
{
    return local_sandbox_ops.is_added(((const Remote *)place)->local, path);
}

static gboolean hides(gconstpointer place, const char *path)
{
    return local_sandbox_ops.hides(((const Remote *)place)->local, path);
}

static void set_view(gpointer place, const SandboxView *view)
{
    Remote *remote = place;

    jobs_suspend(remote->jobs);
    local_sandbox_ops.set_view(remote->local, view);
    machine_set_view(remote->machine, view);
}

static void prepare(gpointer place)
{
    local_sandbox_ops.prepare(((Remote *)place)->local);
}

static void release(gpointer place)
{
    Remote *remote = place;

    jobs_suspend(remote->jobs);
    local_sandbox_ops.release(remote->local);
}

static void trim(gpointer place)
{
    Remote *remote = place;

    machine_vacate(remote->machine);
    local_sandbox_ops.trim(remote->local);
}

static int view_fd(gpointer place, GError **error)
{
    return local_sandbox_ops.view_fd(((Remote *)place)->local, error);
}

/* The workspace stops them before a check: see check_layer_settle_jobs(). */
static void explain_stopped_jobs(CommandResult *result)
{
    g_autofree char *earlier = result->refusals;

    result->refusals = g_strconcat(
        earlier ? earlier : "",
        "[Background jobs are stopped while a check runs on that machine, where they could reach "
        "its files. A check must start any server that it needs.]\n",
        NULL);
}

static CommandResult *run(gpointer place, const SandboxView *view, const Command *command,
                          Cancel *cancel, GError **error)
{
    Remote *remote = place;

    if (command->access == ACCESS_HOST || command->uses_own_programs)
        return local_sandbox_ops.run(remote->local, view, command, cancel, error);
    CommandResult *result = may_upload(remote, error) ? remote_run(remote->machine, remote->hosts,
                                                                   view, command, cancel, error)
                                                      : NULL;
    if (result && view && view->fresh && !command_result_passed(result) &&
        jobs_are_suspended(remote->jobs))
        explain_stopped_jobs(result);
    return result;
}

/* Probes name the folder, and are placed before a command has needed the link. */
static const char *outbox(gconstpointer place, const char *folder)
{
    Remote *remote = (Remote *)place;

    if (!remote->machine->base &&
        !(may_upload(remote, NULL) && machine_connect(remote->machine, NULL, NULL)))
        return folder;
    g_free(remote->outbox);
    remote->outbox = machine_own_path(remote->machine, "outbox");
    return remote->outbox;
}

static GPtrArray *leftovers(gpointer place G_GNUC_UNUSED, guint max G_GNUC_UNUSED)
{
    return g_ptr_array_new();
}

static gboolean shell(gpointer place, int terminal, const char *term, Cancel *cancel,
                      GError **error)
{
    Remote *remote = place;

    return may_upload(remote, error) &&
           remote_shell(remote->machine, terminal, term, cancel, error);
}

static Jobs *jobs(gpointer place)
{
    return ((Remote *)place)->jobs;
}

const SandboxOps remote_sandbox_ops = {
    .serves = serves,
    .open = open_place,
    .close = close_place,
    .start = start,
    .title = title,
    .briefing = briefing,
    .examine = examine,
    .root_there = root_there,
    .confines = confines,
    .confinement = confinement,
    .tmp_folder = tmp_folder,
    .is_added = is_added,
    .hides = hides,
    .set_view = set_view,
    .prepare = prepare,
    .release = release,
    .trim = trim,
    .view_fd = view_fd,
    .run = run,
    .outbox = outbox,
    .leftovers = leftovers,
    .shell = shell,
    .jobs = jobs,
};
