#include "tui/screen/ask/ask.h"

#include "tui/draw/border.h"
#include "tui/screen/ask/ask-text.h"
#include "tui/screen/commands/commands.h"
#include "tui/screen/commands/steer.h"
#include "tui/terminal/keys.h"
#include "tui/widgets/prompt.h"

enum {
    /* Keys that were on their way to something else must not answer. */
    GUARD_OPEN_MS = 500,
    GUARD_KEY_MS = 1000,
    HOLD_MS = 450,
    CHROME_ROWS = 3, /* The frame, and the row of answers. */
};

struct Ask {
    AppParts *parts;
    cJSON *event;
    gint64 opened_ms;
    gboolean took_from_pane;
    int top, selected;
    const Action *held;
    char held_text[8];
    gint64 held_ms;
    gint64 commented_gate; /* The one that a comment is being typed for. */
    gboolean was_focused;  /* When it was last drawn. */
};

Ask *ask_new(AppParts *parts)
{
    Ask *ask = g_new0(Ask, 1);

    ask->parts = parts;
    return ask;
}

void ask_free(Ask *ask)
{
    cJSON_Delete(ask->event);
    g_free(ask);
}

gboolean ask_is_open(const Ask *ask)
{
    return ask->event && status_is_ready(ask->parts->status);
}

/* The question whether the project may be uploaded is answered as a gate is. */
static gboolean is_upload(const Ask *ask)
{
    return json_is(ask->event, "type", "ready");
}

static gboolean ask_is_gate(const Ask *ask)
{
    return json_is(ask->event, "type", "approval") || is_upload(ask);
}

static gboolean is_question(const Ask *ask)
{
    return json_is(ask->event, "type", "question");
}

static gboolean is_pause(const Ask *ask)
{
    return json_is(ask->event, "type", "end");
}

static void close_box(gpointer self)
{
    g_clear_pointer(&((Ask *)self)->event, cJSON_Delete);
    ((Ask *)self)->held = NULL;
}

static void open_box(Ask *ask, const cJSON *event)
{
    AppParts *parts = ask->parts;

    close_box(ask);
    *ask = (Ask){
        .parts = parts,
        .event = cJSON_Duplicate(event, TRUE),
        .opened_ms = parts->ui->now_ms,
        .commented_gate = ask->commented_gate,
        .took_from_pane = parts->panes->focus != FOCUS_COMPOSER,
    };
    if (status_is_ready(parts->status))
        panes_focus(parts->panes, FOCUS_COMPOSER);
}

static gboolean settles(const Ask *ask, const cJSON *event)
{
    if (is_upload(ask))
        return json_is(event, "type", "ready") && !json_get(event, "upload_to");
    if (json_is(event, "type", "end"))
        return !json_is(event, "status", "waiting");
    if (is_pause(ask))
        return json_is(event, "type", "user") || json_is(event, "type", "reply") ||
               json_is(event, "type", "undo") || json_is(event, "status", "thinking");
    return (json_is(event, "type", "answer") || json_is(event, "type", "result")) &&
           json_is(event, "id", json_string(ask->event, "id", ""));
}

/* The box closes as soon as it is answered here, so one that is still open was answered elsewhere.
 */
static void settle(Ask *ask, const cJSON *event)
{
    if (ask_is_open(ask) && json_is(event, "type", "answer") && !json_get(event, "by"))
        ui_flash(ask->parts->ui, ROLE_WARNING, "That was answered elsewhere, with \"%s\".",
                 json_string(event, "text", json_string(event, "decision", "")));
    close_box(ask);
}

void ask_on_event(Ask *ask, const cJSON *event)
{
    if (json_is(event, "type", "approval") || json_is(event, "type", "question") ||
        (json_is(event, "type", "end") && json_is(event, "status", "budget")))
        open_box(ask, event);
    else if (settles(ask, event))
        settle(ask, event);
    const cJSON *ready = status_latest(ask->parts->status, "ready");
    if (!ask->event && json_get(ready, "upload_to") &&
        (json_is(event, "type", "ready") || json_is(event, "type", "end")))
        open_box(ask, ready);
    /* One that an earlier run left open shows when the replay ends. */
    if (!status_is_ready(ask->parts->status))
        ask->opened_ms = ask->parts->ui->now_ms;
}

/* For how much longer it ignores its keys. */
static int ask_guard_ms(const Ask *ask)
{
    gint64 until = ask->opened_ms + GUARD_OPEN_MS;

    if (ask_is_gate(ask) || ask->took_from_pane)
        until = MAX(until, ask->parts->ui->last_key_ms + GUARD_KEY_MS);
    return (int)MAX(until - ask->parts->ui->now_ms, 0);
}

int ask_timeout_ms(const Ask *ask)
{
    if (ask->held)
        return (int)MAX(ask->held_ms + HOLD_MS - ask->parts->ui->now_ms, 0);
    return ask_guard_ms(ask) > 0 ? ask_guard_ms(ask) : -1;
}

gboolean ask_settle(Ask *ask, const char *key)
{
    const Action *action = ask->held;

    if (!action || (!key && ask_timeout_ms(ask) > 0))
        return FALSE;
    gboolean confirms = g_strcmp0(key, "Enter") == 0;
    ask->held = NULL;
    if (!key || confirms)
        action->run(ask);
    else
        editor_insert(ask->parts->draft, ask->held_text);
    return confirms;
}

static gboolean is_answer_key(const Ask *ask, const char *key)
{
    for (const Action *action = ask_actions; action->name; action++)
        if (action->hint && g_strv_contains(keymap_keys(ask->parts->ui->keymap, action), key))
            return TRUE;
    return FALSE;
}

gboolean ask_swallows(const Ask *ask, const char *key)
{
    /* A sentence that the user is in the middle of goes on in the composer. */
    if (!ask_is_open(ask) || ask_guard_ms(ask) == 0 || !editor_is_empty(ask->parts->draft))
        return FALSE;
    if (ask->took_from_pane && key_typed_text(key))
        return TRUE;
    return (ask_is_gate(ask) || !key_typed_text(key)) && is_answer_key(ask, key);
}

static void answer_gate(Ask *ask, gint64 gate, const char *decision, const char *text)
{
    cJSON *request = json_typed("answer");

    json_set_number(request, "gate", (double)gate);
    json_set_string(request, "decision", decision);
    json_set_string(request, "text", text);
    requests_send_take(ask->parts->requests, request, NULL, NULL);
    if (gate == json_int(ask->event, "seq", 0))
        close_box(ask);
}

static void answer_upload(Ask *ask, gboolean agrees)
{
    if (agrees)
        requests_send(ask->parts->requests, "start_place", "upload_to",
                      json_string(ask->event, "upload_to", ""));
    else
        ui_flash(ask->parts->ui, ROLE_WARNING,
                 "No command can run. For this machine, start belay with --remote ''.");
    close_box(ask);
}

static void answer(Ask *ask, const char *decision, const char *text)
{
    if (is_upload(ask))
        answer_upload(ask, g_str_equal(decision, "yes"));
    else
        answer_gate(ask, json_int(ask->event, "seq", 0), decision, text);
}

static const char *choice_at(const Ask *ask, int index)
{
    return cJSON_GetStringValue(cJSON_GetArrayItem(json_get(ask->event, "choices"), index));
}

gboolean ask_take_text(Ask *ask, const char *text)
{
    if (!is_question(ask) || ask->parts->ui->now_ms < ask->opened_ms + GUARD_OPEN_MS)
        return FALSE;
    answer(ask, "yes", ask_meant_answer(ask->event, text));
    return TRUE;
}

static gboolean at_gate(gpointer self)
{
    return ask_is_gate(self) && ask_guard_ms(self) == 0 &&
           editor_is_empty(((Ask *)self)->parts->draft);
}

static gboolean can_comment(gpointer self)
{
    return at_gate(self) && !is_upload(self);
}

static gboolean has_rule(gpointer self)
{
    return at_gate(self) && json_string(((Ask *)self)->event, "rule", NULL);
}

static gboolean has_registries(gpointer self)
{
    return at_gate(self) && json_get(((Ask *)self)->event, "registries");
}

static gboolean at_host_gate(gpointer self)
{
    return at_gate(self) && json_true(((Ask *)self)->event, "host");
}

static gboolean has_commits(gpointer self)
{
    return at_host_gate(self) && json_get(status_commits(((Ask *)self)->parts->status), "id");
}

static gboolean has_pending(gpointer self)
{
    return has_commits(self) ||
           (at_host_gate(self) && status_number(((Ask *)self)->parts->status, "change", "files"));
}

static gboolean can_commit(gpointer self)
{
    const cJSON *review = status_latest(((Ask *)self)->parts->status, "review");

    return at_host_gate(self) && !has_commits(self) &&
           (has_pending(self) ||
            (json_is(review, "action", "accept") && !json_get(review, "commits")));
}

static gboolean has_keys(gpointer self)
{
    return editor_is_empty(((Ask *)self)->parts->draft);
}

static gboolean can_choose(gpointer self)
{
    return has_keys(self) && choice_at(self, 0);
}

static gboolean can_raise(gpointer self)
{
    return has_keys(self) && is_pause(self);
}

static gboolean can_dismiss(gpointer self)
{
    return is_pause(self);
}

static void say_yes(gpointer self)
{
    answer(self, "yes", NULL);
}

static void say_always(gpointer self)
{
    answer(self, "always", NULL);
}

static void say_registries(gpointer self)
{
    answer(self, "registries", NULL);
}

static void say_no(gpointer self)
{
    answer(self, "no", NULL);
}

static void take_commits(gpointer self)
{
    Requests *requests = ((Ask *)self)->parts->requests;

    requests_send_take(requests, requests_about_shown(requests, "take_commits"), NULL, NULL);
}

void ask_hold(Ask *ask, const Action *action, const char *key)
{
    if (action->run != say_yes && action->run != say_always && action->run != say_registries &&
        action->run != say_no && action->run != take_commits) {
        action->run(ask); /* It only opens something. */
        return;
    }
    ask->held = action;
    ask->held_ms = ask->parts->ui->now_ms;
    g_strlcpy(ask->held_text, key_typed_text(key), sizeof ask->held_text);
}

static void refuse_with(gpointer self, const char *comment)
{
    answer_gate(self, ((Ask *)self)->commented_gate, "no", *comment ? comment : NULL);
}

static void say_why_not(gpointer self)
{
    ((Ask *)self)->commented_gate = json_int(((Ask *)self)->event, "seq", 0);
    prompt_open(((Ask *)self)->parts->ui, "Refuse, and tell the agent why", NULL, refuse_with,
                self);
}

static void review(gpointer self)
{
    panes_focus(((Ask *)self)->parts->panes, PANE_DIFF);
}

static void commit(gpointer self)
{
    commands_run(((Ask *)self)->parts, "/commit");
}

static void choose(gpointer self)
{
    answer(self, "yes", choice_at(self, ((Ask *)self)->selected));
}

static void raise_budget(gpointer self)
{
    command_raise_budget(((Ask *)self)->parts, json_string(((Ask *)self)->event, "reason", ""));
}

void ask_scroll(Ask *ask, int rows)
{
    ask->top = MAX(ask->top + rows, 0);
    if (choice_at(ask, ask->selected + rows))
        ask->selected += rows;
}

static void up(gpointer self)
{
    ask_scroll(self, -1);
}

static void down(gpointer self)
{
    ask_scroll(self, 1);
}

const Action ask_actions[] = {
    { "take-commits", "t", "take commits", "Take the agent's commits before a command on the host",
      take_commits, has_commits },
    { "review", "r", "review first", "Review the change before a command on the host", review,
      has_pending },
    { "commit", "m", "commit", "Commit what was accepted, before such a command", commit,
      can_commit },
    { "yes", "y", "once", "Approve once", say_yes, at_gate },
    { "always", "a", "always", "Approve, and add the rule that the box shows", say_always,
      has_rule },
    { "registries", "g", "registries", "Allow only the project's registries, from now on",
      say_registries, has_registries },
    { "no", "n", "no", "Refuse", say_no, at_gate },
    { "comment", "c", "no, and say why", "Refuse with a comment for the agent", say_why_not,
      can_comment },
    { "choose", "Enter", "choose", "Answer a question with the marked choice", choose, can_choose },
    { "raise", "Enter", "go on", "Raise the budget that ran out, and go on", raise_budget,
      can_raise },
    { "dismiss", "Esc", NULL, "Leave the agent paused", close_box, can_dismiss },
    { "up", "Up", NULL, "Scroll the box, or mark the choice above", up, has_keys },
    { "down", "Down", NULL, "Scroll the box, or mark the choice below", down, has_keys },
    { 0 },
};

static void add_answer(const Ask *ask, Styled *row, const char *action, const char *text)
{
    styled_add_hint(row, ui_key(ask->parts->ui, action), text);
}

static Styled *answers(const Ask *ask, gboolean focused)
{
    Styled *row = styled_new();
    gboolean after = json_true(ask->event, "after");

    if (!focused) {
        add_answer(ask, row, "pane.leave", "comes back here to answer");
    } else if (ask->held) {
        styled_add_hint(row, ask->held_text, "…");
    } else if (is_pause(ask)) {
        add_answer(ask, row, "gate.raise", "go on");
        add_answer(ask, row, "gate.dismiss", "leave it paused");
    } else if (is_question(ask)) {
        styled_add(row, ROLE_MUTED,
                   choice_at(ask, 0) ? "Choose with ↑ ↓ and Enter, or type an answer below."
                                     : "Type your answer below.");
    } else if (!editor_is_empty(ask->parts->draft)) {
        styled_add(row, ROLE_MUTED, "To answer, send or clear your text:");
        add_answer(ask, row, "composer.send", "sends");
        add_answer(ask, row, "composer.clear", "clears");
    } else {
        add_answer(ask, row, "gate.yes", is_upload(ask) ? "upload" : after ? "keep" : "once");
        if (json_string(ask->event, "rule", NULL))
            add_answer(ask, row, "gate.always", "always");
        if (json_get(ask->event, "registries"))
            add_answer(ask, row, "gate.registries", "registries");
        add_answer(ask, row, "gate.no", after ? "undo" : "no");
        if (!is_upload(ask))
            add_answer(ask, row, "gate.comment", after ? "undo, and say why" : "no, and say why");
    }
    if (focused && !ask->held && editor_is_empty(ask->parts->draft) && ask_guard_ms(ask) > 0) {
        styled_add(row, ROLE_MUTED, "  (in a moment)");
        memset(row->roles->data, ROLE_MUTED, row->roles->len);
    }
    return row;
}

int ask_height(const Ask *ask, int width)
{
    if (!ask_is_open(ask))
        return 0;
    g_autoptr(GPtrArray) body =
        ask_body(ask->parts, ask->event, 0, border_inside((Rect){ .width = width }).width);

    return (int)body->len + 1 + CHROME_ROWS;
}

void ask_draw(Ask *ask, Canvas *screen, Rect rect, gboolean focused)
{
    Canvas inside = canvas_part(screen, border_inside(rect));
    g_autoptr(GPtrArray) body = ask_body(ask->parts, ask->event, ask->selected, inside.width);
    g_autoptr(Styled) title = styled_new(), right = styled_new(), last = answers(ask, focused);
    int height = MAX(inside.height - 1, 0), rows = (int)body->len;

    /* The box shrinks when it loses the keys, and its first row says what waits. */
    ask->top = ask->was_focused && !focused ? 0 : MAX(MIN(ask->top, rows - height), 0);
    ask->was_focused = focused;
    ask_describe(ask->event, title, right);
    int below = rows - ask->top - height;
    if (below > 0)
        styled_addf(right, ROLE_WAITING, "%s↓ %d more line%s", right->text->len ? "  " : "", below,
                    below == 1 ? "" : "s");
    border_draw(screen, rect, ROLE_WAITING, title, right);
    for (int y = 0; y < height && ask->top + y < rows; y++) {
        canvas_move(&inside, 0, y);
        canvas_put_styled(&inside, body->pdata[ask->top + y]);
    }
    canvas_move(&inside, 0, height);
    canvas_put_fitted(&inside, last, inside.width);
}
