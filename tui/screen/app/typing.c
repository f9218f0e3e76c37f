#include "tui/screen/app/typing.h"

#include "core/base/text.h"
#include "tui/draw/border.h"
#include "tui/screen/app/actions.h"
#include "tui/screen/app/key-run.h"
#include "tui/screen/app/opener.h"
#include "tui/terminal/keys.h"

enum {
    PAUSE_SECONDS = 2,
    /* An answer this soon before a sentence may have been its first letter. */
    RECENT_MS = 10000,
    QUOTED_CHARACTERS = 200,
};

/* Where the run's next character goes. */
typedef enum {
    IN_PANE,
    AFTER_LEAVING, /* A q has led to the composer. */
    BEFORE_REASON, /* An answer has opened a box for its reason. */
    IN_REASON,     /* That reason may be the rest of a word. */
} RunPlace;

/* What is known of the run beside its characters. */
typedef struct {
    RunPlace place;
    gboolean has_wide, has_stray, has_reason;
    gsize ahead_at; /* Where in the run a text for the prompt of `deferred` may begin; or 0. */
    const Action *deferred;
    const KeyCare *care; /* Of `deferred`. */
    cJSON *shown;        /* What `deferred` was about when its key was pressed; or NULL. */
} Held;

struct Typing {
    AppParts *parts;
    PaneId pane;
    KeyRun run;
    Held held;
    Opener *opener;
    int pause_ms;
    gint64 last_ms, gap_ms; /* When the last key came, and how long after the one before. */
    gint64 answered_ms;     /* When a pause last carried out an answer; or 0. */
    char *draft; /* The composer's text before the key that runs now; NULL between keys. */
};

Typing *typing_new(AppParts *parts)
{
    double seconds = settings_number(parts->settings, "screen", "hold_seconds", PAUSE_SECONDS);
    Typing typing = { .parts = parts,
                      .run.text = g_string_new(NULL),
                      .opener = opener_new(parts->ui),
                      .pause_ms = (int)(CLAMP(seconds, 0.1, 3600) * 1000) };

    return g_memdup2(&typing, sizeof typing);
}

void typing_free(Typing *typing)
{
    g_string_free(typing->run.text, TRUE);
    opener_free(typing->opener);
    cJSON_Delete(typing->held.shown);
    g_free(typing->draft);
    g_free(typing);
}

static const PaneOps *pane_ops(const Typing *typing)
{
    return typing->parts->panes->ops[typing->pane];
}

static gpointer pane_state(const Typing *typing)
{
    return panes_state(typing->parts->panes, typing->pane);
}

static gboolean has_answers(const Typing *typing)
{
    return pane_ops(typing)->holds && pane_ops(typing)->holds(pane_state(typing));
}

static gboolean is_holding(const Typing *typing)
{
    return typing->held.deferred || has_answers(typing);
}

static gboolean is_doubted(const Typing *typing)
{
    return is_holding(typing) && (typing->held.has_reason || key_run_may_be_word(&typing->run));
}

static gboolean is_in_pane(const Typing *typing)
{
    return typing->parts->panes->focus == typing->pane && !typing->parts->ui->boxes->len;
}

/* How a run ends */

static void run_deferred(Typing *typing, const Held *held)
{
    AppParts *parts = typing->parts;
    g_autoptr(cJSON) shown =
        held->shown ? requests_about_shown(parts->requests, held->care->request) : NULL;

    if ((shown && !cJSON_Compare(shown, held->shown, TRUE)) || parts->ui->boxes->len ||
        (held->deferred->applies && !held->deferred->applies(pane_state(typing))))
        ui_flash(parts->ui, ROLE_WARNING,
                 "%s did nothing: the screen changed while it was held. Look again.",
                 keymap_keys(parts->ui->keymap, held->deferred)[0]);
    else
        held->deferred->run(pane_state(typing));
}

static void end_run(Typing *typing, gboolean meant)
{
    Held held = typing->held;

    typing->held = (Held){ 0 };
    key_run_clear(&typing->run);
    typing->parts->ui->holds_keys = FALSE;
    if (pane_ops(typing)->settle)
        pane_ops(typing)->settle(pane_state(typing), meant);
    if (meant && held.deferred)
        run_deferred(typing, &held);
    cJSON_Delete(held.shown);
}

static void carry_out(gpointer self)
{
    end_run(self, TRUE);
}

static void drop(gpointer self)
{
    Typing *typing = self;
    g_autofree char *text = text_headline(typing->run.text->str, QUOTED_CHARACTERS);

    end_run(typing, FALSE);
    ui_flash(typing->parts->ui, ROLE_WARNING, "Dropped the held keys, which did nothing: %s", text);
}

static void move_to_composer(Typing *typing)
{
    AppParts *parts = typing->parts;
    g_autofree char *text = g_strdup(typing->run.text->str);
    gboolean follows_answer =
        typing->answered_ms && parts->ui->now_ms - typing->answered_ms < RECENT_MS;

    end_run(typing, FALSE);
    if (pane_ops(typing)->restore_look)
        pane_ops(typing)->restore_look(pane_state(typing));
    panes_focus(parts->panes, FOCUS_COMPOSER);
    editor_insert(parts->draft, text);
    ui_flash(parts->ui, ROLE_WARNING, "That looked like a sentence, so it went to the composer.%s",
             follows_answer ? " The answer before your pause stands." : " Its keys did nothing.");
    flash_outlast_keys(parts->ui->flash);
}

/* The same after a key of the run has opened a box or led to the composer, which held `draft`. */
static void move_back_to_composer(Typing *typing, const char *text, const char *draft)
{
    AppParts *parts = typing->parts;

    if (parts->ui->boxes->len)
        boxes_close(parts->ui->boxes);
    if (!g_str_equal(draft, editor_text(parts->draft)))
        editor_set(parts->draft, draft);
    g_string_append(typing->run.text, text);
    move_to_composer(typing);
}

static void move_opener_to_composer(Typing *typing, const char *sentence)
{
    move_back_to_composer(typing, sentence, opener_draft(typing->opener));
    opener_forget(typing->opener);
}

static void take_as_sentence(gpointer self)
{
    Typing *typing = self;
    g_autofree char *sentence = opener_possible_sentence(typing->opener);

    move_opener_to_composer(typing, sentence);
}

static gboolean may_be_sentence(gpointer self)
{
    g_autofree char *sentence = opener_possible_sentence(((Typing *)self)->opener);

    return sentence != NULL;
}

const Action opener_actions[] = {
    { "to-composer", "Tab", NULL, "Move that key and the text to the composer", take_as_sentence,
      may_be_sentence },
    { 0 },
};

const Action held_actions[] = {
    { "carry-out", "Ctrl+Y", NULL, "Carry them out now", carry_out, NULL },
    { "drop", "Backspace", NULL, "Drop them", drop, NULL },
    { 0 },
};

static gboolean waits_for_pause(const Typing *typing)
{
    return typing->run.text->len && typing->held.place != IN_REASON && !is_doubted(typing);
}

int typing_timeout_ms(const Typing *typing)
{
    return waits_for_pause(typing)
               ? (int)MAX(typing->last_ms + typing->pause_ms - typing->parts->ui->now_ms, 0)
               : -1;
}

void typing_on_time(Typing *typing)
{
    if (typing_timeout_ms(typing) == 0) {
        if (has_answers(typing))
            typing->answered_ms = typing->parts->ui->now_ms;
        carry_out(typing);
    } else if (is_doubted(typing) && !is_in_pane(typing)) {
        drop(typing);
    }
}

/* Keys that are no characters */

void typing_before_wheel(Typing *typing)
{
    opener_forget(typing->opener);
    if (typing->held.place != IN_REASON && !is_doubted(typing))
        carry_out(typing);
}

void typing_before_click(Typing *typing)
{
    if (is_doubted(typing))
        drop(typing);
    typing_before_wheel(typing);
}

void typing_before_paste(Typing *typing)
{
    if (is_doubted(typing))
        move_to_composer(typing);
    typing_before_wheel(typing);
}

static gboolean is_among(const Action *action, const Action *actions)
{
    for (const Action *own = actions; own && own->name; own++)
        if (own == action)
            return TRUE;
    return FALSE;
}

static gboolean take_other_key(Typing *typing, const char *key, const Action *action)
{
    Ui *ui = typing->parts->ui;
    gboolean is_enter = g_str_equal(key, "Enter"), was_deferred = typing->held.deferred != NULL;

    if (!is_holding(typing) || !is_in_pane(typing)) {
        carry_out(typing);
        return FALSE;
    }
    const Action *own = keymap_find(ui->keymap, &(KeyScope){ .actions = held_actions }, key);

    if (own) {
        own->run(typing);
        return TRUE;
    }
    if (is_enter && (is_doubted(typing) || key_run_may_be_message(&typing->run))) {
        move_to_composer(typing);
        return TRUE;
    }
    if (!is_among(action, move_actions) && is_doubted(typing))
        drop(typing);
    else if (!is_doubted(typing))
        carry_out(typing);
    /* A box that has just opened has not been seen, so it takes no key yet. */
    return ui->boxes->len || (is_enter && was_deferred);
}

/* Characters */

static const KeyCare *care_of(const PaneOps *ops, const Action *action)
{
    for (const KeyCare *care = ops->risky; care && care->action; care++)
        if (is_among(action, ops->view.actions) && g_str_equal(care->action, action->name))
            return care;
    return NULL;
}

/* The pane's action with this key, whether it applies now or not; or NULL. */
static const Action *bound_action(const Typing *typing, const char *key)
{
    for (const Action *action = pane_ops(typing)->view.actions; action && action->name; action++)
        if (g_strv_contains(keymap_keys(typing->parts->ui->keymap, action), key))
            return action;
    return NULL;
}

static RunKey kind_of(const KeyCare *care, const char *text)
{
    if (!care)
        return character_moves(text) ? RUN_KEY_NEUTRAL : RUN_KEY_OTHER;
    if (care->kind == CARE_ANSWER)
        return RUN_KEY_ANSWER;
    if (care->kind == CARE_TAKE_BACK)
        return RUN_KEY_TAKE_BACK;
    /* Any letter after it makes a sentence, so it is the last key, as in A C. */
    return care->kind == CARE_DEFERRED && !g_ascii_islower(*text) ? RUN_KEY_NEUTRAL : RUN_KEY_OTHER;
}

/* Whether the keys so far are known to be meant, now that `text` follows them. */
static gboolean is_meant_before(const Typing *typing, const char *text, const KeyCare *care)
{
    const KeyRun *run = &typing->run;

    if (is_doubted(typing))
        return FALSE;
    if (key_run_meets_third_of_a_kind(run, text))
        return TRUE;
    /* A commit or a sending of comments must find the answers before it done. */
    if (care && care->kind == CARE_DEFERRED && key_run_meets_capital(run, text))
        return TRUE;
    return typing->held.deferred && !typing->held.has_wide && run->other != 'e' &&
           (*text == 'q' || (*text != ' ' && character_moves(text)));
}

static void hold(Typing *typing, const KeyCare *care, const Action *action)
{
    typing->parts->ui->holds_keys = TRUE;
    typing->held.has_wide |= care->kind == CARE_WIDE_ANSWER;
    if (care->kind != CARE_DEFERRED)
        return;
    typing->held.deferred = action;
    typing->held.care = care;
    if (care->request)
        typing->held.shown = requests_about_shown(typing->parts->requests, care->request);
}

/* A key that does nothing now. In a pane with no answers, one such letter may be a slip. */
static void take_idle_key(Typing *typing, const char *key, const char *text)
{
    const PaneOps *ops = pane_ops(typing);
    const Action *bound = bound_action(typing, key);
    gboolean is_letter = g_unichar_isalpha(g_utf8_get_char(text));
    const char *why = bound && ops->why_not ? ops->why_not(pane_state(typing), bound) : NULL;

    key_run_add(&typing->run, text, kind_of(care_of(ops, bound), text));
    typing->held.has_stray |= !bound && is_letter;
    if (why)
        ui_flash(typing->parts->ui, ROLE_WARNING, "%s", why);
    if ((!bound && is_holding(typing)) ||
        (typing->held.has_stray && (ops->holds || typing->run.is_mixed)))
        move_to_composer(typing);
}

/* Someone who knows that a held key opens a prompt may not wait for it. That shows as a gap after
 * the key, a character that goes on with no word, and then quick typing. TRUE if `text` is used. */
static gboolean take_typed_ahead(Typing *typing, const char *text)
{
    Held *held = &typing->held;
    GString *run = typing->run.text;

    if (!held->deferred || !held->care->opens_prompt || has_answers(typing))
        return FALSE;
    if (!held->ahead_at) {
        if (typing->gap_ms < typing->pause_ms / 2 || !g_ascii_isalpha(*text) ||
            character_follows_consonant(text))
            return FALSE;
        held->ahead_at = run->len;
        g_string_append(run, text);
        return TRUE;
    }
    if (typing->gap_ms >= typing->pause_ms / 4)
        return FALSE;
    g_autofree char *ahead = g_strconcat(run->str + held->ahead_at, text, NULL);

    carry_out(typing);
    const Box *box = boxes_top(typing->parts->ui->boxes);
    if (box && box->ops->editor)
        editor_insert(box->ops->editor(box->window.self), ahead);
    return TRUE;
}

static gboolean take_character(Typing *typing, const char *key, const Action *action)
{
    const char *text = key_typed_text(key);
    const KeyCare *care = care_of(pane_ops(typing), action);

    if (typing->held.deferred && g_str_equal(typing->run.text->str, text)) {
        carry_out(typing); /* It was pressed twice, out of impatience. */
        return TRUE;
    }
    if (take_typed_ahead(typing, text))
        return TRUE;
    if (is_meant_before(typing, text, care))
        carry_out(typing);
    if (!is_in_pane(typing))
        return TRUE;
    if (!typing->run.text->len && pane_ops(typing)->save_look)
        pane_ops(typing)->save_look(pane_state(typing));
    if (typing->held.deferred || (typing->held.has_stray && action && !character_moves(text))) {
        g_string_append(typing->run.text, text);
        move_to_composer(typing);
        return TRUE;
    }
    if (!action) {
        take_idle_key(typing, key, text);
        return TRUE;
    }
    /* Keys that only looked, such as the N p of N p A, make no word with a capital after them. */
    if (!is_holding(typing) && key_run_meets_capital(&typing->run, text))
        key_run_judge_afresh(&typing->run);
    if (care)
        hold(typing, care, action);
    if (typing->held.deferred) {
        key_run_add(&typing->run, text, kind_of(care, text));
        return TRUE;
    }
    typing->draft = g_strdup(editor_text(typing->parts->draft));
    return FALSE;
}

/* The key has opened a box or led to the composer, where the rest of a word would go unjudged. */
static void follow_out_of_pane(Typing *typing, const char *text, const KeyCare *care,
                               const char *draft)
{
    AppParts *parts = typing->parts;
    KeyRun *run = &typing->run;
    gboolean is_apart = !is_doubted(typing) && !key_run_ends_with(run, " ");
    gboolean has_other = run->other && !key_run_meets_capital(run, text);
    gboolean is_word = character_is_vowel(text) ? run->other || is_holding(typing)
                                                : is_holding(typing) && (has_other || !is_apart);

    if (is_word && is_apart && *text == 'q') {
        g_string_append(run->text, text);
        typing->held.place = AFTER_LEAVING;
    } else if (is_word) {
        move_back_to_composer(typing, text, draft);
    } else if (care && care->kind == CARE_ASKS_REASON) {
        if (is_holding(typing))
            carry_out(typing);
        key_run_add(run, text, RUN_KEY_OTHER);
        parts->ui->holds_keys = TRUE;
        typing->held.place = BEFORE_REASON;
    } else {
        carry_out(typing);
        if (pane_ops(typing)->save_look)
            pane_ops(typing)->save_look(pane_state(typing));
        opener_begin(typing->opener, text, draft);
    }
}

/* TRUE if the key has moved a sentence that began with an opener to the composer. */
static gboolean follow_opener(Typing *typing, const char *key)
{
    const Ui *ui = typing->parts->ui;
    g_autofree char *sentence =
        opener_follow(typing->opener, key, typing->gap_ms >= typing->pause_ms);
    const Action *own =
        keymap_find(ui->keymap, &(KeyScope){ .actions = opener_actions, .self = typing }, key);

    if (sentence)
        move_opener_to_composer(typing, sentence);
    else if (own)
        own->run(typing);
    return sentence || own;
}

/* Moving about begins no sentence, so the run starts after it. */
static gboolean is_only_looking(const Typing *typing, const char *text)
{
    if (is_holding(typing) || typing->held.has_stray)
        return FALSE;
    if (!g_ascii_isalpha(*text))
        return *text != ' ' || !typing->run.other;
    return character_moves(text) && key_run_ends_with(&typing->run, text);
}

void typing_after_key(Typing *typing, const char *key, const Action *action)
{
    g_autofree char *draft = g_steal_pointer(&typing->draft);
    const char *text = key_typed_text(key);
    const KeyCare *care = care_of(pane_ops(typing), action);

    opener_note_boxes(typing->opener);
    if (typing->held.place == IN_REASON && !typing->parts->ui->boxes->len) {
        typing->held.place = IN_PANE;
        typing->held.has_reason = TRUE;
        if (!is_holding(typing))
            end_run(typing, FALSE);
    }
    if (!draft)
        return;
    if (!is_in_pane(typing))
        follow_out_of_pane(typing, text, care, draft);
    else if (is_only_looking(typing, text))
        carry_out(typing);
    else
        key_run_add(&typing->run, text, kind_of(care, text));
}

static void note_reason(Typing *typing, const Action *action)
{
    Ui *ui = typing->parts->ui;
    const Box *box = boxes_top(ui->boxes);

    if (box && action == keymap_named(ui->keymap, "prompt.submit"))
        g_string_append(typing->run.text, editor_text(box->ops->editor(box->window.self)));
}

/* The first key after the run has left its pane. */
static void note_key_elsewhere(Typing *typing, const char *text)
{
    RunPlace place = typing->held.place;

    if (place == BEFORE_REASON && (typing->run.is_mixed || character_follows_r(text))) {
        typing->held.place = IN_REASON;
    } else if (place == AFTER_LEAVING && *text == 'u') {
        move_to_composer(typing);
    } else if (place == IN_PANE && is_holding(typing)) {
        drop(typing); /* A gate has taken the keys in the middle of what may be a sentence. */
        flash_outlast_keys(typing->parts->ui->flash);
    } else {
        carry_out(typing);
    }
}

gboolean typing_take_key(Typing *typing, const char *key, const Action *action)
{
    AppParts *parts = typing->parts;
    const char *text = key_typed_text(key);

    typing->gap_ms = parts->ui->now_ms - typing->last_ms;
    typing->last_ms = parts->ui->now_ms;
    if (follow_opener(typing, key))
        return TRUE;
    if (typing->held.place == IN_REASON) {
        note_reason(typing, action);
        return FALSE;
    }
    if (!text)
        return take_other_key(typing, key, action);
    if (!is_in_pane(typing))
        note_key_elsewhere(typing, text);
    if (parts->panes->focus == FOCUS_COMPOSER || parts->ui->boxes->len)
        return FALSE;
    typing->pane = parts->panes->focus;
    return take_character(typing, key, action);
}

/* Drawing */

static void draw_held(const Typing *typing, Canvas *screen, Rect composer)
{
    const Ui *ui = typing->parts->ui;
    gboolean is_open = is_doubted(typing);
    Canvas whole = canvas_part(screen, composer),
           row = canvas_part(screen, border_inside(composer));
    g_autoptr(Styled) title =
        styled_of(ROLE_WAITING, is_open ? " held " : " held until you pause ");
    g_autoptr(Styled) hints = styled_new(), keys = styled_of(ROLE_KEY, typing->run.text->str);

    styled_add_hint(hints, ui_key(ui, "held.carry-out"), is_open ? "do it" : "now");
    if (is_open)
        styled_add_hint(hints, "Enter", "to composer");
    styled_add_hint(hints, ui_key(ui, "held.drop"), "drop");
    if (is_open)
        styled_add(keys, ROLE_WAITING, "  may be a word, so nothing is done until you say.");
    else if (typing->held.deferred)
        styled_addf(keys, ROLE_MUTED, "  %s", typing->held.deferred->help);
    canvas_clear(&whole);
    border_draw(screen, composer, is_open ? ROLE_WAITING : ROLE_BORDER, title, hints);
    canvas_put_fitted(&row, keys, row.width);
}

void typing_draw(const Typing *typing, Canvas *screen, Rect composer)
{
    if (is_holding(typing) && is_in_pane(typing))
        draw_held(typing, screen, composer);
    else
        opener_draw(typing->opener, screen, composer);
}
