#include "tui/screen/commands/help.h"

enum {
    KEYS_WIDTH = 24,
    NAMES_FROM_WIDTH = 100,
    NAME_WIDTH = 26,
};

static void add_heading(GPtrArray *rows, const char *text)
{
    if (rows->len)
        g_ptr_array_add(rows, styled_new());
    g_ptr_array_add(rows, styled_of(ROLE_HEADING, text));
}

static void pad(Styled *row, int width)
{
    styled_addf(row, ROLE_TEXT, "%*s", MAX(width - styled_width(row), 1), "");
}

static void add_entry(GPtrArray *rows, int width, const char *keys, const char *text,
                      const char *name)
{
    g_autoptr(Styled) first = styled_of(ROLE_KEY, keys), rest = styled_new();
    g_autoptr(Styled) body = styled_of(ROLE_TEXT, text);
    int column = MIN(KEYS_WIDTH, width / 3);

    pad(first, column);
    pad(rest, column);
    if (name && width >= NAMES_FROM_WIDTH)
        pad(body, width - styled_width(first) - NAME_WIDTH);
    else
        styled_add(body, ROLE_TEXT, "  ");
    styled_add(body, ROLE_MUTED, name);
    styled_wrap(body, width, first, rest, rows);
}

static gboolean works_now(const Action *action, gpointer view)
{
    return !view || !action->applies || action->applies(view);
}

/* With `view`, the keys that work there now come first. */
static void add_scope(AppParts *parts, const KeyScope *scope, gpointer view, int width,
                      GPtrArray *rows)
{
    if (scope->actions && scope->actions->name)
        add_heading(rows, scope->title);
    for (int working = TRUE; working >= FALSE; working--) {
        for (const Action *action = scope->actions; action && action->name; action++) {
            g_autofree char *keys =
                g_strjoinv(" ", (char **)keymap_keys(parts->ui->keymap, action));
            g_autofree char *name = g_strconcat(scope->name, ".", action->name, NULL);

            if (works_now(action, view) == working)
                add_entry(rows, width, keys, action->help, name);
        }
    }
}

static void add_commands(const SlashCommand *commands, int width, GPtrArray *rows)
{
    add_heading(rows, "Commands");
    add_entry(rows, width, "@FILE", "Attach a file or an image to the message", NULL);
    add_entry(rows, width, "!COMMAND", "Run a shell command in the view, and show the agent", NULL);
    for (const SlashCommand *command = commands; command->name; command++) {
        g_autofree char *usage = g_strconcat("/", command->name, " ", command->usage, NULL);

        add_entry(rows, width, usage, command->summary, NULL);
    }
}

void help_render_keys(AppParts *parts, const Action *actions, int width, GPtrArray *rows)
{
    const GArray *all = keymap_scopes(parts->ui->keymap);

    for (guint i = 0; i < all->len; i++)
        if (g_array_index(all, KeyScope, i).actions == actions)
            add_scope(parts, &g_array_index(all, KeyScope, i), NULL, width, rows);
}

void help_render(AppParts *parts, const SlashCommand *commands, int width, GPtrArray *rows)
{
    const GArray *all = keymap_scopes(parts->ui->keymap);
    const KeyScope *scopes = &g_array_index(all, KeyScope, 0);
    guint count = all->len;
    const Action *own = parts->panes->focus == FOCUS_COMPOSER
                            ? NULL
                            : parts->panes->windows[parts->panes->focus].ops->actions;

    for (guint i = 0; own && i < count; i++)
        if (scopes[i].actions == own)
            add_scope(parts, &scopes[i], parts->panes->windows[parts->panes->focus].self, width,
                      rows);
    for (guint i = 0; i < count; i++) {
        if (scopes[i].actions != own)
            add_scope(parts, &scopes[i], NULL, width, rows);
        if (i == 0)
            add_commands(commands, width, rows);
    }
    add_heading(rows, "Other keys");
    add_entry(rows, width, "[keys]", "In your settings, by the names above: global.diff = F4 F8",
              NULL);
}
