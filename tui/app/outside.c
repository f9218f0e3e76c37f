/* Other programs: the editor, the clipboard, the browser and `belay bench`. */
#include "core/base/child.h"
#include "core/base/text.h"
#include "tui/app/private.h"

static void flash_error(App *app, const char *what, const GError *error)
{
    app_flash(app, ROLE_FAILED, "%s: %s", what, error->message);
}

void app_copy(App *app, const char *text)
{
    if (app->terminal)
        terminal_copy(app->terminal, text);
    app_flash(app, ROLE_TEXT, "Copied %ld characters through the terminal.",
              g_utf8_strlen(text, -1));
}

static const char *editor_command(void)
{
    if (!text_is_blank(g_getenv("VISUAL")))
        return g_getenv("VISUAL");
    return text_is_blank(g_getenv("EDITOR")) ? "vi" : g_getenv("EDITOR");
}

/* Any other would take "+12" for a file. */
static gboolean takes_line(const char *command)
{
    static const char *const editors[] = { "vi",    "vim",         "nvim", "nano", "micro",
                                           "emacs", "emacsclient", "kak",  "hx",   NULL };
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    g_autofree char *name = g_path_get_basename(program);

    return g_strv_contains(editors, name);
}

static gboolean run_editor(App *app, const char *path, int line, GError **error)
{
    const char *editor = editor_command();
    g_autofree char *script = line > 0 && takes_line(editor)
                                  ? g_strdup_printf("%s +%d \"$1\"", editor, line)
                                  : g_strdup_printf("%s \"$1\"", editor);

    return terminal_run(app->terminal, (const char *[]){ "sh", "-c", script, "sh", path, NULL },
                        error);
}

/* A folder for each, so that a copy keeps its name, and lasts while the agent reads it. */
static char *write_copy(App *app, const char *name, GBytes *content, GError **error)
{
    if (!app->scratch && !(app->scratch = g_dir_make_tmp("belay-edit-XXXXXX", error)))
        return NULL;
    g_autofree char *folder = g_build_filename(app->scratch, "XXXXXX", NULL);
    g_autofree char *base = g_path_get_basename(name);
    g_mkdtemp(folder);
    g_autofree char *path = g_build_filename(folder, base, NULL);
    gsize length = 0;
    const char *bytes = content ? g_bytes_get_data(content, &length) : NULL;

    return g_file_set_contents(path, bytes ? bytes : "", (gssize)length, error)
               ? g_steal_pointer(&path)
               : NULL;
}

/* Returns the path of the copy if the user changed it. */
static char *edit_copy(App *app, const char *name, GBytes *content, int line)
{
    g_autoptr(GError) error = NULL;
    char *saved = NULL;
    gsize length = 0;

    if (!app->terminal)
        return NULL;
    g_autofree char *path = write_copy(app, name, content, &error);
    if (!path || !run_editor(app, path, line, &error) ||
        !g_file_get_contents(path, &saved, &length, &error)) {
        app_flash(app, ROLE_FAILED,
                  "The editor (%s) gave nothing back: %s. $VISUAL or $EDITOR names another.",
                  editor_command(), error->message);
        return NULL;
    }
    g_autoptr(GBytes) after = g_bytes_new_take(saved, length);
    return (content ? g_bytes_equal(content, after) : length == 0) ? NULL : g_steal_pointer(&path);
}

void app_edit(App *app, const char *name, GBytes *content, int line, OnText on_saved, gpointer self)
{
    g_autofree char *path = edit_copy(app, name, content, line);

    if (path && on_saved)
        on_saved(self, path);
}

void outside_edit_text(App *app, const char *name, const char *text, OnText on_text, gpointer self)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    g_autofree char *path = edit_copy(app, name, content, 0);
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = path ? text_load(path, &error) : NULL;

    if (error)
        flash_error(app, "Your edit cannot be used", error);
    if (!saved)
        return;
    g_autoptr(GString) lines = g_string_new(saved);
    g_string_replace(lines, "\r\n", "\n", 0);
    on_text(self, lines->str);
}

void outside_open_url(App *app, const char *url)
{
    const char *browser = text_is_blank(g_getenv("BROWSER")) ? "xdg-open" : g_getenv("BROWSER");

    if (child_detach(&(ChildSpec){ .argv = CHILD_ARGV(browser, url) }, NULL)) {
        app_flash(app, ROLE_TEXT, "Opening %s", url);
    } else {
        app_copy(app, url);
        app_flash(app, ROLE_WARNING, "There is no %s to open it with, so %s is copied.", browser,
                  url);
    }
}

/* Options are the one kind of setting that the child would not find by itself. */
static void add_model_options(App *app, GStrvBuilder *argv)
{
    static const char *const options[][2] = {
        { "provider", "--provider" },
        { "base_url", "--base-url" },
        { "name", "--model" },
        { "context_window", "--context-window" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(options); i++)
        if (settings_origin(app->settings, "model", options[i][0]) == ORIGIN_OPTION)
            g_strv_builder_add_many(argv, options[i][1],
                                    settings_text(app->settings, "model", options[i][0], ""), NULL);
}

void outside_bench(App *app, const char *arguments)
{
    const char *script =
        "trap : INT; \"$@\"; printf '\\nEnter goes back to the workstation. '; read -r _";
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_file_read_link("/proc/self/exe", &error);
    g_auto(GStrv) words = NULL;

    if (!program || !g_shell_parse_argv(*arguments ? arguments : "--help", NULL, &words, &error)) {
        flash_error(app, "The benchmark cannot start", error);
        return;
    }
    g_strv_builder_add_many(builder, "sh", "-c", script, "sh", program, "bench", NULL);
    add_model_options(app, builder);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (app->terminal)
        terminal_run(app->terminal, (const char *const *)argv, NULL);
}
