#include "core/sandbox/sandbox.h"

#include "core/base/error.h"
#include "core/sandbox/image/pin.h"
#include "core/sandbox/local.h"

const SettingSpec sandbox_settings[] = {
    { "sandbox", "confinement", SETTING_CHOICE, "auto|landlock|none" },
    { "sandbox", "image", SETTING_TEXT, NULL },
    { "sandbox", "engine", SETTING_CHOICE, "auto|docker|podman|skopeo" },
    { "sandbox", "remote", SETTING_TEXT, NULL },
    { "sandbox", "read_only", SETTING_LIST, NULL },
    { "sandbox", "hidden", SETTING_LIST, NULL },
    { "sandbox", "ports", SETTING_LIST, NULL },
    { "sandbox", "hosts", SETTING_LIST, NULL },
    { "sandbox", "sockets", SETTING_LIST, NULL },
    { "sandbox", "environment", SETTING_LIST, NULL },
    { "sandbox", "max_output_mib", SETTING_COUNT, NULL },
    { "sandbox", "max_processes", SETTING_COUNT, NULL },
    { "sandbox", "max_memory_mib", SETTING_COUNT, NULL },
    { "sandbox", "max_disk_mib", SETTING_COUNT, NULL },
    { "sandbox", "min_free_disk_mib", SETTING_COUNT, NULL },
    { 0 },
};

static const SandboxOps *const places[] = { &image_sandbox_ops, &local_sandbox_ops };

struct Sandbox {
    SandboxSpec spec;
    const SandboxOps *ops;
    gpointer place;
    AllowedHosts *hosts;
};

static const SandboxOps *find_ops(const SandboxSpec *spec, GError **error)
{
    const Place *place = spec->place;

    if (spec->more_ops && spec->more_ops->serves(place))
        return spec->more_ops;
    for (gsize i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i]->serves(place))
            return places[i];
    error_set(error, BELAY_ERROR_USAGE,
              "belay cannot run commands at \"%s\". --remote takes ssh://[USER@]HOST[:PORT]"
              "[/FOLDER], novita[:TEMPLATE] or e2b[:TEMPLATE].",
              place->name);
    return NULL;
}

static char *folder_in(const char *parent)
{
    return g_build_filename(parent, "sandbox", NULL);
}

Sandbox *sandbox_open(const SandboxSpec *spec, const char *parent, GError **error)
{
    g_autofree char *folder = folder_in(parent);
    g_autofree Sandbox *sandbox = g_new(Sandbox, 1);

    *sandbox = (Sandbox){ .spec = *spec, .ops = find_ops(spec, error) };
    sandbox->hosts = sandbox->ops ? allowed_hosts_new(spec->project, spec->settings, error) : NULL;
    if (!sandbox->hosts)
        return NULL;
    sandbox->place = sandbox->ops->open(&sandbox->spec, sandbox->hosts, folder, error);
    if (sandbox->place)
        return g_steal_pointer(&sandbox);
    allowed_hosts_free(sandbox->hosts);
    return NULL;
}

Sandbox *sandbox_new(const Project *project, const Settings *settings, const char *parent,
                     GError **error)
{
    static const Place here = { .kind = PLACE_HERE };

    return sandbox_open(&(SandboxSpec){ .project = project, .settings = settings, .place = &here },
                        parent, error);
}

gboolean sandbox_start(Sandbox *sandbox, Cancel *cancel, GError **error)
{
    return !sandbox->ops->start || sandbox->ops->start(sandbox->place, cancel, error);
}

gboolean sandbox_examine(const SandboxSpec *spec, GString *detail, GString *fix)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *where = place_in_words(spec->place);
    const SandboxOps *ops = find_ops(spec, &error);

    g_string_printf(detail, "Commands run %s.", where);
    if (error)
        g_string_assign(fix, error->message);
    return ops && (!ops->examine || ops->examine(spec, detail, fix));
}

const Place *sandbox_place(const Sandbox *sandbox)
{
    return sandbox->spec.place;
}

char *sandbox_summary(const Sandbox *sandbox, gboolean overlay, guint hosts)
{
    if (!sandbox->ops->title)
        return sandbox_probe_summary(sandbox_confinement(sandbox), overlay, hosts);
    return sandbox_summary_of(sandbox->ops->title(sandbox->place, overlay),
                              sandbox_confines(sandbox) ? CONFINE_BUBBLEWRAP : CONFINE_NONE, hosts);
}

const char *sandbox_label(const Sandbox *sandbox)
{
    return sandbox->ops->label ? sandbox->ops->label(sandbox->place) : sandbox->spec.place->name;
}

const char *sandbox_briefing(const Sandbox *sandbox)
{
    return sandbox->ops->briefing ? sandbox->ops->briefing(sandbox->place) : NULL;
}

const char *sandbox_setup(const Sandbox *sandbox)
{
    return sandbox->ops->setup ? sandbox->ops->setup(sandbox->place) : NULL;
}

gboolean sandbox_finish_setup(Sandbox *sandbox, GError **error)
{
    return sandbox->ops->finish_setup(sandbox->place, error);
}

gboolean sandbox_bequeath(Sandbox *sandbox, const char *parent, GError **error)
{
    g_autofree char *folder = folder_in(parent);

    return !sandbox->ops->bequeath || sandbox->ops->bequeath(sandbox->place, folder, error);
}

char *sandbox_image_id(const char *parent)
{
    g_autofree char *folder = folder_in(parent);

    return pin_read_id(folder);
}

const char *sandbox_root_there(const Sandbox *sandbox)
{
    return sandbox->ops->root_there ? sandbox->ops->root_there(sandbox->place) : NULL;
}

void sandbox_free(Sandbox *sandbox)
{
    sandbox->ops->close(sandbox->place);
    allowed_hosts_free(sandbox->hosts);
    g_free(sandbox);
}

const SandboxProbe *sandbox_confinement(const Sandbox *sandbox)
{
    return sandbox->ops->confinement(sandbox->place);
}

gboolean sandbox_confines(const Sandbox *sandbox)
{
    return sandbox->ops->confines ? sandbox->ops->confines(sandbox->place)
                                  : sandbox_confinement(sandbox)->confinement != CONFINE_NONE;
}

AllowedHosts *sandbox_hosts(const Sandbox *sandbox)
{
    return sandbox->hosts;
}

const char *sandbox_tmp_folder(const Sandbox *sandbox)
{
    return sandbox->ops->tmp_folder(sandbox->place);
}

gboolean sandbox_is_added(const Sandbox *sandbox, const char *path)
{
    return sandbox->ops->is_added(sandbox->place, path);
}

gboolean sandbox_hides(const Sandbox *sandbox, const char *path)
{
    return sandbox->ops->hides(sandbox->place, path);
}

void sandbox_set_view(Sandbox *sandbox, const SandboxView *view)
{
    sandbox->ops->set_view(sandbox->place, view);
}

void sandbox_prepare(Sandbox *sandbox)
{
    sandbox->ops->prepare(sandbox->place);
}

gboolean sandbox_is_held(Sandbox *sandbox)
{
    return jobs_hold_view(sandbox_jobs(sandbox));
}

gboolean sandbox_is_outdated(const Sandbox *sandbox)
{
    return sandbox->ops->is_outdated && sandbox->ops->is_outdated(sandbox->place);
}

void sandbox_release(Sandbox *sandbox)
{
    sandbox->ops->release(sandbox->place);
}

void sandbox_trim(Sandbox *sandbox)
{
    sandbox->ops->trim(sandbox->place);
}

char *sandbox_resume_jobs(Sandbox *sandbox)
{
    return jobs_resume(sandbox_jobs(sandbox));
}

int sandbox_view_fd(Sandbox *sandbox, GError **error)
{
    return sandbox->ops->view_fd(sandbox->place, error);
}

CommandResult *sandbox_run(Sandbox *sandbox, const Command *command, Cancel *cancel, GError **error)
{
    return sandbox_run_in(sandbox, NULL, command, cancel, error);
}

CommandResult *sandbox_run_in(Sandbox *sandbox, const SandboxView *view, const Command *command,
                              Cancel *cancel, GError **error)
{
    if (!cancel_is_raised(cancel))
        return sandbox->ops->run(sandbox->place, view, command, cancel, error);
    return command_result_cancelled();
}

const char *sandbox_outbox(const Sandbox *sandbox, const char *folder)
{
    return sandbox->ops->outbox(sandbox->place, folder);
}

GPtrArray *sandbox_leftovers(Sandbox *sandbox, guint max)
{
    return sandbox->ops->leftovers(sandbox->place, max);
}

gboolean sandbox_shell(Sandbox *sandbox, int terminal, const char *term, Cancel *cancel,
                       GError **error)
{
    return sandbox->ops->shell(sandbox->place, terminal, term, cancel, error);
}

Jobs *sandbox_jobs(Sandbox *sandbox)
{
    return sandbox->ops->jobs(sandbox->place);
}
