#include "tui/screen/composer/composer.h"

#include "core/base/string-list.h"
#include "core/base/text.h"
#include "tui/draw/border.h"
#include "tui/screen/ask/ask.h"
#include "tui/screen/commands/commands.h"
#include "tui/screen/commands/session.h"
#include "tui/screen/commands/setup.h"
#include "tui/screen/commands/steer.h"
#include "tui/screen/composer/completion.h"
#include "tui/screen/composer/history.h"
#include "tui/widgets/external-editor.h"
#include "tui/widgets/picker.h"

enum {
    PROMPT_WIDTH = 2,
    HISTORY_CHARACTERS = 400,
};

struct Composer {
    AppParts *parts;
    Ask *ask;
    Editor *editor; /* The draft of the AppParts. */
    Completion *completion;
    GPtrArray *history; /* Newest first. */
    guint recalled;     /* How many entries back the editor is; 0 at the draft. */
    char *draft;
};

Composer *composer_new(AppParts *parts, Ask *ask)
{
    Composer *composer = g_new0(Composer, 1);

    composer->parts = parts;
    composer->ask = ask;
    composer->editor = parts->draft;
    composer->completion = completion_new(parts, composer->editor);
    composer->history = g_ptr_array_new_with_free_func(g_free);
    return composer;
}

/* Text that was never sent goes into the history, so that a lost terminal does not take it along.
 */
static void keep_unsent(const Composer *composer)
{
    g_autoptr(cJSON) data = cJSON_CreateObject();

    json_set_string(data, "text", editor_text(composer->editor));
    history_append(&(BackgroundTask){ .project = composer->parts->project, .data = data }, NULL);
}

void composer_free(Composer *composer)
{
    if (composer->parts->ui->terminal && !editor_is_empty(composer->editor))
        keep_unsent(composer);
    completion_free(composer->completion);
    g_ptr_array_unref(composer->history);
    g_free(composer->draft);
    g_free(composer);
}

static void on_history(gpointer self, const cJSON *data)
{
    GPtrArray *history = ((Composer *)self)->history;
    g_auto(GStrv) entries = json_strv(data, "entries");

    for (guint i = g_strv_length(entries); i-- > 0;)
        string_list_add_once(history, entries[i]);
}

void composer_load_history(Composer *composer)
{
    background_start_take(composer->parts->background, history_load, NULL, on_history, composer);
}

static void remember(Composer *composer, const char *text)
{
    cJSON *data = cJSON_CreateObject();
    guint index;

    if (g_ptr_array_find_with_equal_func(composer->history, text, g_str_equal, &index))
        g_ptr_array_remove_index(composer->history, index);
    g_ptr_array_insert(composer->history, 0, g_strdup(text));
    composer->recalled = 0;
    json_set_string(data, "text", text);
    background_start_take(composer->parts->background, history_append, data, NULL, NULL);
}

/* "/etc/hosts is wrong" is a message. */
static gboolean is_command(const char *text)
{
    return text[0] == '/' && text[1 + strcspn(text + 1, "/ \n")] != '/';
}

/* FALSE leaves the text in the composer. */
static gboolean dispatch(Composer *composer, const char *text)
{
    AppParts *parts = composer->parts;

    if (is_command(text))
        return commands_run(parts, text);
    if (parts->in_setup) {
        setup_begin(parts);
        return FALSE;
    }
    if (text[0] == '!') {
        parts->panes->front = PANE_TRACE;
        requests_send(parts->requests, "run", "command", text + 1);
    } else if (!ask_take_text(composer->ask, text)) {
        parts_send_message(parts, text);
    }
    return TRUE;
}

static gboolean can_continue(AppParts *parts)
{
    const char *const unfinished[] = { "interrupted", "error", "budget", "waiting", NULL };
    const Status *status = parts->status;

    if (status_is_busy(status))
        return FALSE;
    return status->outcome ? g_strv_contains(unfinished, status->outcome)
                           : json_true(status_latest(status, "ready"), "can_continue");
}

static void submit(gpointer self)
{
    Composer *composer = self;

    if (!completion_settle(composer->completion))
        return;
    g_autofree char *text = g_strchomp(g_strdup(editor_text(composer->editor)));
    if (!*text && composer->parts->in_setup) {
        setup_begin(composer->parts);
    } else if (!*text && status_retry_left_ms(composer->parts->status)) {
        requests_send(composer->parts->requests, "retry_now", NULL, NULL);
    } else if (!*text && can_continue(composer->parts)) {
        commands_run(composer->parts, "/continue");
    } else if (*text && dispatch(composer, text)) {
        remember(composer, text);
        editor_set(composer->editor, "");
    }
}

static void add_line(gpointer self)
{
    editor_insert(((Composer *)self)->editor, "\n");
}

static void recall(Composer *composer, guint entry)
{
    if (composer->recalled == 0) {
        text_assign(&composer->draft, editor_text(composer->editor));
    }
    composer->recalled = entry;
    editor_set(composer->editor, entry ? composer->history->pdata[entry - 1] : composer->draft);
    completion_dismiss(composer->completion);
}

static gboolean is_completing(gpointer self)
{
    return completion_is_open(((Composer *)self)->completion);
}

static void up(gpointer self)
{
    Composer *composer = self;

    if (is_completing(self))
        completion_move(composer->completion, -1);
    else if (!editor_move_row(composer->editor, -1) && composer->recalled < composer->history->len)
        recall(composer, composer->recalled + 1);
}

static void down(gpointer self)
{
    Composer *composer = self;

    if (is_completing(self))
        completion_move(composer->completion, 1);
    else if (!editor_move_row(composer->editor, 1) && composer->recalled > 0)
        recall(composer, composer->recalled - 1);
}

static void complete(gpointer self)
{
    completion_apply(((Composer *)self)->completion);
}

static void dismiss(gpointer self)
{
    completion_dismiss(((Composer *)self)->completion);
}

static void on_history_picked(gpointer self, guint index)
{
    recall(self, index + 1);
}

static void search_history(gpointer self)
{
    Composer *composer = self;
    GPtrArray *rows = styled_rows_new();

    for (guint i = 0; i < composer->history->len; i++) {
        g_autofree char *line = text_headline(composer->history->pdata[i], HISTORY_CHARACTERS);

        g_ptr_array_add(rows, styled_of(ROLE_TEXT, line));
    }
    picker_open_take(composer->parts->ui, "History", rows, on_history_picked, composer);
}

static void on_edited(gpointer self, const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));

    editor_set(((Composer *)self)->editor, trimmed);
}

static void edit_externally(gpointer self)
{
    Composer *composer = self;

    external_edit_text(composer->parts->ui, "message.md", editor_text(composer->editor), on_edited,
                       self);
}

static gboolean has_queue(gpointer self)
{
    const cJSON *queue = status_latest(((Composer *)self)->parts->status, "queue");

    return editor_is_empty(((Composer *)self)->editor) &&
           cJSON_GetArraySize(json_get(queue, "messages")) > 0;
}

static void on_withdrawn(gpointer self, const Event *done)
{
    editor_insert(((Composer *)self)->editor, json_string(done->json, "text", ""));
}

static void withdraw(gpointer self)
{
    AppParts *parts = ((Composer *)self)->parts;
    cJSON *request = json_typed("withdraw");

    json_set_number(request, "through", (double)status_number(parts->status, "queue", "through"));
    requests_send_take(parts->requests, request, on_withdrawn, self);
}

static void next_mode(gpointer self)
{
    command_next_mode(((Composer *)self)->parts);
}

static gboolean has_text(gpointer self)
{
    return !editor_is_empty(((Composer *)self)->editor);
}

static gboolean has_none(gpointer self)
{
    return editor_is_empty(((Composer *)self)->editor);
}

static void clear(gpointer self)
{
    editor_set(((Composer *)self)->editor, "");
    ((Composer *)self)->recalled = 0;
}

static void help(gpointer self)
{
    commands_run(((Composer *)self)->parts, "/help");
}

static void quit(gpointer self)
{
    command_cancel(((Composer *)self)->parts);
}

const Action composer_actions[] = {
    { "complete", "Tab", "complete", "Take the marked command or file", complete, is_completing },
    { "dismiss", "Esc", NULL, "Close the list of commands or files", dismiss, is_completing },
    { "withdraw", "Up", NULL, "Take back what is queued, to edit it", withdraw, has_queue },
    { "send", "Enter", NULL, "Send; steer a running agent; if empty, go on", submit, NULL },
    { "new-line", "Ctrl+J Alt+Enter Shift+Enter", NULL, "A new line", add_line, NULL },
    { "up", "Up Ctrl+P", NULL, "Up a row, or back in the history", up, NULL },
    { "down", "Down Ctrl+N", NULL, "Down a row, or on in the history", down, NULL },
    { "history", "Ctrl+R", NULL, "Search the history", search_history, NULL },
    { "editor", "Ctrl+G", NULL, "Write in $VISUAL or $EDITOR", edit_externally, NULL },
    { "mode", "Shift+Tab", NULL, "The next mode: normal, plan, strict", next_mode, NULL },
    { "clear", "Ctrl+C", NULL, "Clear the text", clear, has_text },
    { "help", "?", NULL, "This help, when nothing is typed", help, has_none },
    { "quit", "Ctrl+D", NULL, "Twice, when nothing is typed: quit", quit, has_none },
    { 0 },
};

static Rect text_rect(Rect rect)
{
    Rect inside = border_inside(rect);

    return (Rect){ inside.x + PROMPT_WIDTH, inside.y, inside.width - PROMPT_WIDTH, inside.height };
}

int composer_height(Composer *composer, int width)
{
    return editor_rows(composer->editor, MAX(text_rect((Rect){ .width = width }).width, 0)) + 2;
}

static const char *placeholder(Composer *composer)
{
    AppParts *parts = composer->parts;

    if (parts->panes->focus != FOCUS_COMPOSER)
        return "The pane above has the keys. Go back to type here.";
    if (ask_is_open(composer->ask))
        return "";
    if (status_is_busy(parts->status))
        return "Steer the agent: it reads this at its next step";
    if (can_continue(parts))
        return "Enter goes on from where it stopped, or say what to do instead";
    return "Describe a task.  / commands   @ files   ! shell";
}

static void describe(Composer *composer, Styled *left, Styled *right)
{
    AppParts *parts = composer->parts;
    const char *mode = status_text(parts->status, "ready", "mode");

    if (editor_text(composer->editor)[0] == '!')
        styled_add(left, ROLE_WARNING, " shell command, run in the view ");
    else if (g_str_equal(mode, "plan"))
        styled_add(left, ROLE_WARNING, " plan mode: nothing is changed ");
    else if (g_str_equal(mode, "strict"))
        styled_add(left, ROLE_WARNING, " strict mode: every edit and command asks ");
    if (editor_is_empty(composer->editor))
        return;
    styled_add_hint(right, ui_key(parts->ui, "composer.send"), "send");
    styled_add_hint(right, ui_key(parts->ui, "composer.new-line"), "new line");
}

void composer_draw(Composer *composer, Canvas *screen, Rect rect, gboolean focused)
{
    Canvas inside = canvas_part(screen, border_inside(rect));
    Canvas text = canvas_part(screen, text_rect(rect));
    g_autoptr(Styled) left = styled_new(), right = styled_new();

    describe(composer, left, right);
    border_draw(screen, rect, focused ? ROLE_BORDER_FOCUS : ROLE_BORDER, left, right);
    canvas_put(&inside, focused ? ROLE_USER : ROLE_MUTED, ">");
    editor_draw(composer->editor, &text, placeholder(composer), focused);
    if (focused)
        completion_draw(composer->completion, screen, rect);
}
