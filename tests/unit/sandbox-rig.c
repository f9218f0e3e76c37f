#include "tests/unit/sandbox-rig.h"

Scratch *home;

void set(Fixture *f, const char *key, const char *value)
{
    settings_set(f->settings, "sandbox", key, value, ORIGIN_USER, "test");
}

Sandbox *open_sandbox(Fixture *f, GError **error)
{
    SandboxLayer layer = { .target = f->project->root,
                           .upper = f->upper,
                           .work = f->mode == OVERLAY ? f->work : NULL };

    if (f->mode != OVERLAY)
        scratch_run(f->scratch, "test -d ../upper || cp -a . ../upper");
    Sandbox *made = sandbox_new(f->project, f->settings, f->scratch->root, error);
    if (made)
        sandbox_set_view(made, &(SandboxView){ .layers = &layer, .count = 1 });
    return made;
}

Sandbox *sandbox(Fixture *f)
{
    g_autoptr(GError) error = NULL;

    if (!f->sandbox)
        f->sandbox = open_sandbox(f, &error);
    g_assert_no_error(error);
    return f->sandbox;
}

gboolean run_command(Fixture *f, Command command, Cancel *cancel)
{
    g_autoptr(GError) error = NULL;

    command.timeout_ms = command.timeout_ms ? command.timeout_ms : PATIENCE_MS;
    g_autoptr(CommandResult) result = sandbox_run(sandbox(f), &command, cancel, &error);
    g_assert_no_error(error);
    g_free(f->text);
    f->text = command_result_text(result);
    g_test_message("%.200s: %.1000s", command.text, f->text);
    return command_result_passed(result);
}

gboolean run_with(Fixture *f, Access access, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return run_command(f, (Command){ .text = text, .access = access }, NULL);
}

static const char *const mode_names[] = { "overlay", "copy", "landlock", "unconfined",
                                          "old-landlock" };

static gboolean can_run(const Fixture *f)
{
    return f->mode == OVERLAY      ? f->probe->overlay
           : f->mode == COPY       ? f->probe->confinement == CONFINE_BUBBLEWRAP
           : f->mode != UNCONFINED ? f->probe->landlock_abi > 0
                                   : TRUE;
}

static void run_case(gconstpointer data)
{
    const Case *chosen = data;
    Fixture f = { chosen->modes, scratch_new_repository(), .settings = settings_new() };

    f.project = project_find(f.scratch->project, NULL);
    f.upper = g_build_filename(f.scratch->root, f.mode == OVERLAY ? "up,per:1" : "upper", NULL);
    f.work = g_build_filename(f.scratch->root, "work", NULL);
    set(&f, "confinement",
        f.mode & (LANDLOCK | OLD_LANDLOCK) ? "landlock"
        : f.mode == UNCONFINED             ? "none"
                                           : "auto");
    g_setenv("BELAY_LANDLOCK_ABI", f.mode == OLD_LANDLOCK ? "3" : "99", TRUE);
    f.probe = sandbox_probe(f.project, f.settings);
    if (can_run(&f))
        chosen->test(&f);
    else
        g_test_skip(f.mode & (LANDLOCK | OLD_LANDLOCK) ? "This kernel has no Landlock."
                                                       : f.probe->why);
    g_clear_pointer(&f.sandbox, sandbox_free);
    sandbox_probe_free(f.probe);
    settings_free(f.settings);
    project_free(f.project);
    scratch_free(f.scratch);
    g_free(f.upper);
    g_free(f.work);
    g_free(f.text);
}

/* The word "private" is in everything that commands must not see. */
static void move_into_scratch_home(void)
{
    home = scratch_new();
    scratch_write(home, ".ssh/id", "private");
    scratch_write(home, ".cargo/credentials.toml", "private");
    scratch_write(home, ".cargo/registry/index", "index\n");
    scratch_write(home, ".cargo/bin/crate", "#!/bin/sh\necho crate\n");
    scratch_write(home, "bin/script", "#!/bin/sh\necho script\n");
    scratch_write(home, ".gitconfig", "[user]\r\n\tname = A User\r\n[github]\ntoken = private\n");
    scratch_write(home, ".npmrc",
                  "registry=http://mirror.invalid\n//mirror.invalid/:_authToken=private\n"
                  "@a:registry=http://me:private@mirror.invalid\n");
    scratch_write(home, "ca.pem", "certificate\n");
    scratch_run(home, "chmod +x .cargo/bin/crate bin/script; "
                      "cp ca.pem npm.pem; echo cafile=$PWD/npm.pem >> .npmrc");
    g_autofree char *certificate = scratch_path(home, "ca.pem");
    g_auto(GStrv) names = g_listenv();

    for (char **name = names; *name; name++)
        if (!g_str_has_prefix(*name, "G_"))
            g_unsetenv(*name);
    g_setenv("PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);
    g_setenv("HOME", home->project, TRUE);
    g_setenv("OPENAI_API_KEY", "private-key", TRUE);
    g_setenv("HTTPS_PROXY", "proxy-address", TRUE);
    g_setenv("SSL_CERT_FILE", certificate, TRUE);
}

int run_cases(const Case *cases, gsize count)
{
    move_into_scratch_home();
    for (const Case *row = cases; row < cases + count; row++)
        for (guint bit = 0; bit < G_N_ELEMENTS(mode_names); bit++) {
            Case one = { row->name, row->test, row->modes & (1 << bit) };
            g_autofree char *path = g_strdup_printf("/sandbox/%s/%s", row->name, mode_names[bit]);
            if (one.modes)
                g_test_add_data_func_full(path, g_memdup2(&one, sizeof one), run_case, g_free);
        }
    int status = g_test_run();
    scratch_free(home);
    return status;
}
