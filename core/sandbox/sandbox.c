#include "core/sandbox/sandbox.h"

#include "core/sandbox/local.h"

const SettingSpec sandbox_settings[] = {
    { "sandbox", "confinement", SETTING_CHOICE, "auto|landlock|none" },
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

static const SandboxOps *const places[] = { &local_sandbox_ops };

struct Sandbox {
    const SandboxOps *ops;
    gpointer place;
    AllowedHosts *hosts;
};

static const SandboxOps *choose_place(const Settings *settings)
{
    gsize last = G_N_ELEMENTS(places) - 1;

    for (gsize i = 0; i != last; i++)
        if (places[i]->is_chosen(settings))
            return places[i];
    return places[last];
}

Sandbox *sandbox_new(const Project *project, const Settings *settings, const char *parent,
                     GError **error)
{
    g_autofree char *folder = g_build_filename(parent, "sandbox", NULL);
    Sandbox sandbox = { .ops = choose_place(settings) };

    sandbox.hosts = allowed_hosts_new(project, settings, error);
    if (!sandbox.hosts)
        return NULL;
    sandbox.place = sandbox.ops->open(project, settings, sandbox.hosts, folder, error);
    if (sandbox.place)
        return g_memdup2(&sandbox, sizeof sandbox);
    allowed_hosts_free(sandbox.hosts);
    return NULL;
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
    CommandResult *result = g_new(CommandResult, 1);
    *result = (CommandResult){
        .end = COMMAND_CANCELLED, .exit_code = 130, .out = g_strdup(""), .err = g_strdup("")
    };
    return result;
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
