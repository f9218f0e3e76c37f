#include "tui/widgets/ui.h"

#include "core/base/paths.h"

Ui *ui_new(void)
{
    Ui ui = { .keymap = keymap_new(),
              .flash = flash_new(),
              .boxes = boxes_new(),
              .last_key_ms = G_MININT32 };

    return g_memdup2(&ui, sizeof ui);
}

void ui_free(Ui *ui)
{
    g_ptr_array_unref(ui->boxes);
    flash_free(ui->flash);
    keymap_free(ui->keymap);
    if (ui->edit_folder)
        paths_remove_tree(ui->edit_folder, NULL);
    g_free(ui->edit_folder);
    g_free(ui);
}

void ui_flash(Ui *ui, Role role, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    flash_show(ui->flash, role, text);
}

const char *ui_key(const Ui *ui, const char *action)
{
    const Action *found = keymap_named(ui->keymap, action);
    const char *key = found ? keymap_keys(ui->keymap, found)[0] : NULL;

    return key ? key : "";
}

void ui_copy(Ui *ui, const char *text)
{
    if (ui->terminal)
        terminal_copy(ui->terminal, text);
    ui_flash(ui, ROLE_TEXT, "Copied %ld characters through the terminal.", g_utf8_strlen(text, -1));
}

gboolean ui_is_repeat(Ui *ui, const char *what)
{
    gboolean repeat = g_strcmp0(ui->repeated, what) == 0;

    ui->repeated = what;
    return repeat;
}
