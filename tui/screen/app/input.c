#include "tui/screen/app/input.h"

#include "tui/draw/border.h"
#include "tui/screen/app/actions.h"
#include "tui/screen/commands/compare.h"
#include "tui/terminal/keys.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

static void bind_view(Keymap *keymap, const ViewOps *ops)
{
    keymap_add(keymap, ops->name, ops->title, ops->actions);
}

void input_bind(const Frame *frame)
{
    AppParts *parts = frame->parts;
    Keymap *keymap = parts->ui->keymap;

    keymap_add(keymap, "global", "Everywhere", global_actions);
    keymap_add(keymap, "composer", "The composer", composer_actions);
    keymap_add(keymap, "gate", "A gate or a question", ask_actions);
    for (PaneId id = 0; id < PANE_COUNT; id++)
        bind_view(keymap, parts->panes->windows[id].ops);
    keymap_add(keymap, "pane", "Every pane", pane_actions);
    keymap_add(keymap, "held", "While a pane's keys are held", held_actions);
    keymap_add(keymap, "opener", "In a prompt that a letter opened", opener_actions);
    keymap_add(keymap, "move", "Moving and searching", move_actions);
    keymap_add(keymap, "edit", "Editing text", editor_actions);
    keymap_add(keymap, "box", "Every box", box_actions);
    bind_view(keymap, &picker_box.view);
    bind_view(keymap, &pager_box.view);
    bind_view(keymap, &prompt_box.view);
    bind_view(keymap, &compare_box.view);
}

/* Where typing goes now; NULL in a pane or a pager. */
static Editor *active_editor(AppParts *parts)
{
    const Box *box = boxes_top(parts->ui->boxes);

    if (box)
        return box->ops->editor ? box->ops->editor(box->window.self) : NULL;
    return parts->panes->focus == FOCUS_COMPOSER ? parts->draft : NULL;
}

static void add_scope(GArray *scopes, const Action *actions, gpointer self)
{
    KeyScope scope = { .actions = actions, .self = self };

    g_array_append_val(scopes, scope);
}

GArray *input_scopes(const Frame *frame)
{
    AppParts *parts = frame->parts;
    const Window *window = parts_active_window(parts);
    Editor *editor = active_editor(parts);
    GArray *scopes = g_array_new(FALSE, FALSE, sizeof(KeyScope));

    if (parts_composer_has_keys(parts)) {
        if (ask_is_open(frame->ask))
            add_scope(scopes, ask_actions, frame->ask);
        add_scope(scopes, composer_actions, frame->composer);
    } else {
        add_scope(scopes, window->ops->actions, window->self);
        add_scope(scopes, parts->ui->boxes->len ? box_actions : pane_actions, parts);
    }
    if (editor)
        add_scope(scopes, editor_actions, editor);
    else
        add_scope(scopes, move_actions, parts);
    add_scope(scopes, global_actions, parts);
    return scopes;
}

void input_press(Frame *frame, const char *key)
{
    AppParts *parts = frame->parts;
    g_autoptr(GArray) scopes = input_scopes(frame);

    if (parts_composer_has_keys(parts) && ask_swallows(frame->ask, key))
        return;
    for (guint i = 0; i < scopes->len; i++) {
        const KeyScope *scope = &g_array_index(scopes, KeyScope, i);
        const Action *action = keymap_find(parts->ui->keymap, scope, key);

        if (action && scope->actions == ask_actions && key_typed_text(key)) {
            ask_hold(frame->ask, action, key);
            return;
        }
        if (action) {
            action->run(scope->self);
            return;
        }
        if (scope->actions == editor_actions && key_typed_text(key)) {
            editor_insert(scope->self, key_typed_text(key));
            return;
        }
    }
}

static const Action *action_for(const Frame *frame, const char *key)
{
    g_autoptr(GArray) scopes = input_scopes(frame);
    const Action *action = NULL;

    for (guint i = 0; i < scopes->len && !action; i++)
        action = keymap_find(frame->parts->ui->keymap, &g_array_index(scopes, KeyScope, i), key);
    return action;
}

void input_key(Frame *frame, Typing *typing, const char *key)
{
    AppParts *parts = frame->parts;
    const char *repeated = parts->ui->repeated;

    flash_on_key(parts->ui->flash, g_str_equal(key, "Enter"));
    if (!ask_settle(frame->ask, key)) {
        const Action *action = action_for(frame, key);

        if (!typing_take_key(typing, key, action)) {
            input_press(frame, key);
            typing_after_key(typing, key, action);
        }
    }
    if (parts->ui->repeated == repeated)
        parts->ui->repeated = NULL;
    parts->ui->last_key_ms = parts->ui->now_ms;
}

static void paste(AppParts *parts, const char *text)
{
    gboolean would_run = text[0] == '!' || (text[0] == '/' && strchr(text, '\n'));

    if (would_run && !parts->ui->boxes->len && editor_is_empty(parts->draft))
        editor_insert(active_editor(parts), " ");
    editor_insert(active_editor(parts), text);
}

void input_paste(Frame *frame, const char *text)
{
    AppParts *parts = frame->parts;

    parts->ui->last_key_ms = parts->ui->now_ms;
    if (!parts->ui->boxes->len)
        panes_focus(parts->panes, FOCUS_COMPOSER);
    if (!text)
        ui_flash(parts->ui, ROLE_FAILED,
                 "That paste is over the limit of %zu MiB. Save it, and name the file with @.",
                 KEYS_PASTE_LIMIT >> 20);
    else if (active_editor(parts))
        paste(parts, text);
}

static Window *window_at(AppParts *parts, int x, int y)
{
    if (parts->ui->boxes->len)
        return parts_active_window(parts);
    for (Window *pane = parts->panes->windows; pane < parts->panes->windows + PANE_COUNT; pane++)
        if (rect_contains(pane->rect, x, y))
            return pane;
    return NULL;
}

static PaneId focus_at(const Frame *frame, int x, int y)
{
    AppParts *parts = frame->parts;
    Window *pane = window_at(parts, x, y);

    for (PaneId id = 0; id < PANE_COUNT; id++)
        if (rect_contains(frame->tabs[id], x, y))
            return id;
    if (pane)
        return (PaneId)(pane - parts->panes->windows);
    return rect_contains(frame->strip_rect, x, y) ? PANE_CONTEXT : FOCUS_COMPOSER;
}

void input_click(Frame *frame, int x, int y)
{
    AppParts *parts = frame->parts;
    Window *window = window_at(parts, x, y);
    Rect inside = window ? border_inside(window->rect) : (Rect){ 0 };

    if (!parts->ui->boxes->len)
        panes_focus(parts->panes, focus_at(frame, x, y));
    if (window && window->ops->click && rect_contains(inside, x, y))
        window->ops->click(window->self, x - inside.x, y - inside.y);
}

void input_wheel(Frame *frame, int x, int y, gboolean up)
{
    AppParts *parts = frame->parts;
    Window *window = window_at(parts, x, y);

    if (window && window->ops->move)
        window->ops->move(window->self, up ? MOVE_WHEEL_UP : MOVE_WHEEL_DOWN);
    else if (!window && rect_contains(frame->ask_rect, x, y))
        ask_scroll(frame->ask, up ? -1 : 1);
}
