#include "tui/widgets/external-editor.h"

#include "core/base/text.h"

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

static gboolean run_editor(Ui *ui, const char *path, int line, GError **error)
{
    const char *editor = editor_command();
    g_autofree char *script = line > 0 && takes_line(editor)
                                  ? g_strdup_printf("%s +%d \"$1\"", editor, line)
                                  : g_strdup_printf("%s \"$1\"", editor);

    return terminal_run(ui->terminal, (const char *[]){ "sh", "-c", script, "sh", path, NULL },
                        error);
}

/* A folder for each, so that a copy keeps its name, and lasts while the agent reads it. */
static char *write_copy(Ui *ui, const char *name, GBytes *content, GError **error)
{
    if (!ui->edit_folder && !(ui->edit_folder = g_dir_make_tmp("belay-edit-XXXXXX", error)))
        return NULL;
    g_autofree char *folder = g_build_filename(ui->edit_folder, "XXXXXX", NULL);
    g_autofree char *base = g_path_get_basename(name);
    g_mkdtemp(folder);
    g_autofree char *path = g_build_filename(folder, base, NULL);
    gsize length = 0;
    const char *bytes = content ? g_bytes_get_data(content, &length) : NULL;

    return g_file_set_contents(path, bytes ? bytes : "", (gssize)length, error)
               ? g_steal_pointer(&path)
               : NULL;
}

/* Returns the path of the copy if the user changed it. `*after` gets what they saved. */
static char *edit_copy(Ui *ui, const char *name, GBytes *content, int line, GBytes **after)
{
    g_autoptr(GError) error = NULL;
    char *saved = NULL;
    gsize length = 0;

    if (!ui->terminal)
        return NULL;
    g_autofree char *path = write_copy(ui, name, content, &error);
    if (!path || !run_editor(ui, path, line, &error) ||
        !g_file_get_contents(path, &saved, &length, &error)) {
        ui_flash(ui, ROLE_FAILED,
                 "The editor (%s) gave nothing back: %s. $VISUAL or $EDITOR names another.",
                 editor_command(), error->message);
        return NULL;
    }
    *after = g_bytes_new_take(saved, length);
    return (content ? g_bytes_equal(content, *after) : length == 0) ? NULL : g_steal_pointer(&path);
}

void external_edit(Ui *ui, const char *name, GBytes *content, int line, OnSaved on_saved,
                   gpointer self)
{
    g_autoptr(GBytes) after = NULL;
    g_autofree char *path = edit_copy(ui, name, content, line, &after);

    if (path && on_saved)
        on_saved(self, path, after);
}

void external_edit_text(Ui *ui, const char *name, const char *text, OnText on_text, gpointer self)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));
    g_autoptr(GBytes) after = NULL;
    g_autofree char *path = edit_copy(ui, name, content, 0, &after);
    g_autoptr(GError) error = NULL;
    g_autofree char *saved = path ? text_load(path, &error) : NULL;

    if (error)
        ui_flash(ui, ROLE_FAILED, "Your edit cannot be used: %s", error->message);
    if (!saved)
        return;
    g_autoptr(GString) lines = g_string_new(saved);
    g_string_replace(lines, "\r\n", "\n", 0);
    on_text(self, lines->str);
}
