#include "tui/screen/commands/programs.h"

#include "core/base/child.h"
#include "core/base/text.h"

void programs_open_url(AppParts *parts, const char *url)
{
    const char *browser = text_is_blank(g_getenv("BROWSER")) ? "xdg-open" : g_getenv("BROWSER");

    if (child_detach(&(ChildSpec){ .argv = CHILD_ARGV(browser, url) }, NULL)) {
        ui_flash(parts->ui, ROLE_TEXT, "Opening %s", url);
    } else {
        ui_copy(parts->ui, url);
        ui_flash(parts->ui, ROLE_WARNING, "There is no %s to open it with, so %s is copied.",
                 browser, url);
    }
}

/* Options are the one kind of setting that the child would not find by itself. */
static void add_model_options(AppParts *parts, GStrvBuilder *argv)
{
    static const char *const options[][2] = {
        { "provider", "--provider" },
        { "base_url", "--base-url" },
        { "name", "--model" },
        { "context_window", "--context-window" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (settings_origin(parts->settings, "model", options[i][0]) == ORIGIN_OPTION)
            g_strv_builder_add_many(argv, options[i][1],
                                    settings_text(parts->settings, "model", options[i][0], ""),
                                    NULL);
}

void command_bench(AppParts *parts, const char *arguments)
{
    const char *script =
        "trap : INT; \"$@\"; printf '\\nEnter goes back to the workstation. '; read -r _";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    g_auto(GStrv) words = NULL;

    if (!program || !g_shell_parse_argv(*arguments ? arguments : "--help", NULL, &words, &error)) {
        ui_flash(parts->ui, ROLE_FAILED, "The benchmark cannot start: %s", error->message);
        return;
    }
    g_strv_builder_add_many(builder, "sh", "-c", script, "sh", program, "bench", NULL);
    add_model_options(parts, builder);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (parts->ui->terminal)
        terminal_run(parts->ui->terminal, (const char *const *)argv, NULL);
}
