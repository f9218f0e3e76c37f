#include "tui/screen/app/typing.h"

#include "tui/screen/app/keystrokes.h"
#include "tui/screen/ask/ask.h"
#include "tui/terminal/keys.h"

enum {
    LONGEST_HOLD_MS = 3000,
    KEPT_KEYS = 40,
};

/* These move about in every pane, so they mix with any key. */
#define MOVING_KEYS "jkJKgG[]{}<> "

typedef struct {
    guint count;      /* Of its keys, which are the last of `Typing.keys`. */
    int wait_ms;      /* After its last key; 0 while nothing waits for its end. */
    const char *kind; /* Of its last key that does more than move; interned. */
    gboolean has_risky, is_mixed, has_stray;
    gboolean is_text; /* Only where the sentence began is still open. */
    const Action *held;
} Burst;

struct Typing {
    AppParts *parts;
    PaneId pane;
    GArray *keys; /* Keystroke, since the last key that was no letter. */
    gint64 last_ms;
    char *draft; /* As it was before a key left the pane for the composer; else NULL. */
    Burst burst;
};

Typing *typing_new(AppParts *parts)
{
    Typing typing = { .parts = parts, .keys = g_array_new(FALSE, FALSE, sizeof(Keystroke)) };

    return g_memdup2(&typing, sizeof typing);
}

void typing_free(Typing *typing)
{
    g_array_unref(typing->keys);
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

static void settle(Typing *typing, gboolean meant)
{
    Burst burst = typing->burst;

    typing->burst = (Burst){ 0 };
    typing->parts->ui->in_burst = FALSE;
    if (burst.has_risky && pane_ops(typing)->settle)
        pane_ops(typing)->settle(pane_state(typing), meant);
    if (meant && burst.held && (!burst.held->applies || burst.held->applies(pane_state(typing))))
        burst.held->run(pane_state(typing));
}

static void forget_keys(Typing *typing)
{
    g_array_set_size(typing->keys, 0);
    g_clear_pointer(&typing->draft, g_free);
}

/* The keys from `known` on are text, and so may some before them be. */
static void move_to_composer(Typing *typing, guint known)
{
    AppParts *parts = typing->parts;
    guint start = keystrokes_sentence_start(
        typing->keys, MIN(known, typing->keys->len - MIN(typing->burst.count, typing->keys->len)));
    g_autofree char *text = keystrokes_text(typing->keys, start);
    guint answers = g_array_index(typing->keys, Keystroke, start).answers;

    settle(typing, FALSE);
    if (parts->ui->boxes->len)
        boxes_close(parts->ui->boxes);
    if (typing->draft)
        editor_set(parts->draft, typing->draft);
    forget_keys(typing);
    panes_focus(parts->panes, FOCUS_COMPOSER);
    editor_insert(parts->draft, text);
    ui_flash(parts->ui, ROLE_WARNING,
             "That looked like a sentence, so it went to the composer and %s answered nothing.",
             parts->panes->windows[typing->pane].title);
    if (pane_ops(typing)->retract)
        pane_ops(typing)->retract(pane_state(typing), answers);
    flash_outlast_keys(parts->ui->flash);
}

void typing_pause(Typing *typing)
{
    if (typing->burst.is_text)
        move_to_composer(typing, typing->keys->len - 1);
    else
        settle(typing, TRUE);
}

void typing_break(Typing *typing)
{
    typing_pause(typing);
    forget_keys(typing);
}

int typing_timeout_ms(const Typing *typing)
{
    return typing->burst.wait_ms
               ? (int)MAX(typing->last_ms + typing->burst.wait_ms - typing->parts->ui->now_ms, 0)
               : -1;
}

static const KeyCare *care_of(const PaneOps *ops, const Action *action)
{
    for (const Action *own = ops->view.actions; own && own->name; own++)
        for (const KeyCare *care = ops->risky; own == action && care && care->action; care++)
            if (g_str_equal(care->action, action->name))
                return care;
    return NULL;
}

/* Also one that does not apply now, since such a key is pressed out of habit. */
static gboolean is_pane_key(const Typing *typing, const char *key)
{
    for (const Action *action = pane_ops(typing)->view.actions; action && action->name; action++)
        if (g_strv_contains(keymap_keys(typing->parts->ui->keymap, action), key))
            return TRUE;
    return FALSE;
}

static gboolean is_in_pane(const Typing *typing)
{
    return typing->parts->panes->focus != FOCUS_COMPOSER && !typing->parts->ui->boxes->len;
}

/* No word goes on with a capital, and next to none with q after a letter that is a key. */
static gboolean ends_burst(const Typing *typing, const char *text)
{
    const GArray *keys = typing->keys;

    return !typing->burst.is_text &&
           (typing->parts->ui->now_ms - typing->last_ms >=
                MAX(typing->burst.wait_ms, QUICK_GAP_MS) ||
            !is_in_pane(typing) || typing->pane != typing->parts->panes->focus || *text == 'q' ||
            (keys->len && g_ascii_isupper(*text) &&
             g_ascii_islower(*g_array_index(keys, Keystroke, keys->len - 1).text)));
}

static void note_key(Typing *typing, const char *text, gboolean is_risky)
{
    const PaneOps *ops = pane_ops(typing);
    Keystroke key = { .ms = typing->parts->ui->now_ms,
                      .answers = ops->count_answers ? ops->count_answers(pane_state(typing)) : 0,
                      .is_risky = is_risky,
                      .in_pane = is_in_pane(typing) };

    g_strlcpy(key.text, text, sizeof key.text);
    if (typing->keys->len == KEPT_KEYS)
        g_array_remove_index(typing->keys, 0);
    g_array_append_val(typing->keys, key);
    typing->last_ms = key.ms;
}

static gboolean take_opener(Typing *typing)
{
    int start = keystrokes_find_opener(typing->keys);

    if (start < 0)
        return FALSE;
    move_to_composer(typing, start);
    return TRUE;
}

/* The first word is followed into the box or the composer that one of its letters led to. */
static gboolean take_key_elsewhere(Typing *typing, const char *text)
{
    if (!typing->keys->len || !g_array_index(typing->keys, Keystroke, 0).in_pane ||
        (!typing->draft && !typing->parts->ui->boxes->len)) {
        forget_keys(typing);
        return FALSE;
    }
    note_key(typing, text, FALSE);
    return take_opener(typing);
}

/* Whether the last key goes on with a word whose earlier letters were risky keys. */
static gboolean continues_risky_word(const Typing *typing)
{
    guint last = typing->keys->len - 1;

    for (guint i = keystrokes_sentence_start(typing->keys, last); i < last; i++)
        if (g_array_index(typing->keys, Keystroke, i).is_risky)
            return TRUE;
    return FALSE;
}

/* An answer and a pause may be the slow start of this word, or a thing of its own. How soon the
 * next key comes tells which. */
static void take_stray_letter(Typing *typing)
{
    gint64 gap = keystrokes_last_gap_ms(typing->keys);

    if (typing->burst.count > 1 || !continues_risky_word(typing)) {
        move_to_composer(typing, typing->keys->len - 1);
        return;
    }
    typing->burst.is_text = TRUE;
    typing->burst.wait_ms = (int)MAX(gap / PAUSE_FACTOR, 1);
}

/* Whether the key makes its burst a sentence. */
static gboolean mix_in(Burst *burst, const char *text, const KeyCare *care, gboolean is_stray)
{
    gboolean differs = FALSE;

    if (care || !strstr(MOVING_KEYS, text)) {
        const char *kind = g_intern_string(care && care->family ? care->family : text);

        differs = burst->kind && burst->kind != kind;
        burst->kind = kind;
        burst->is_mixed |= differs;
        burst->has_stray |= is_stray;
    }
    if (burst->held && (*text == ' ' || (burst->wait_ms > QUICK_GAP_MS && g_ascii_isalpha(*text))))
        return TRUE;
    return (differs && burst->has_risky) || (burst->is_mixed && burst->has_stray);
}

static void hold(Typing *typing, const KeyCare *care, const Action *action)
{
    Burst *burst = &typing->burst;
    gint64 gap = keystrokes_last_gap_ms(typing->keys);

    typing->parts->ui->in_burst = burst->has_risky = TRUE;
    burst->held = care->is_tentative ? NULL : action;
    burst->wait_ms = QUICK_GAP_MS;
    /* The rest of "yes" or "delete" would go unseen, so it waits at the typist's pace. */
    if (care->takes_terminal && gap < LONGEST_HOLD_MS && continues_risky_word(typing))
        burst->wait_ms = (int)CLAMP(2 * gap, QUICK_GAP_MS, LONGEST_HOLD_MS);
}

static gboolean take_key_in_pane(Typing *typing, const char *key, const Action *action)
{
    AppParts *parts = typing->parts;
    const char *text = key_typed_text(key);
    Burst *burst = &typing->burst;

    /* The count of answers that a key notes is one pane's. */
    if (typing->pane != parts->panes->focus || typing->draft)
        forget_keys(typing);
    typing->pane = parts->panes->focus;
    const KeyCare *care = care_of(pane_ops(typing), action);
    gboolean is_stray = !action && !is_pane_key(typing, key);

    note_key(typing, text, care != NULL);
    burst->count++;
    if (burst->is_text || mix_in(burst, text, care, is_stray)) {
        move_to_composer(typing, typing->keys->len - 1);
    } else if (is_stray && pane_ops(typing)->retract && g_unichar_isalpha(g_utf8_get_char(text))) {
        take_stray_letter(typing);
    } else if (take_opener(typing)) {
        return TRUE;
    } else if (burst->held) {
        /* A held key is about what is under the cursor now, so nothing may follow it. */
        settle(typing, TRUE);
    } else if (care) {
        hold(typing, care, action);
        return burst->held != NULL;
    } else {
        if (action && action == keymap_named(parts->ui->keymap, "pane.leave"))
            typing->draft = g_strdup(editor_text(parts->draft));
        return FALSE;
    }
    return TRUE;
}

/* Enter ends a word as a space does, and Backspace mends one. */
static gboolean take_other_key(Typing *typing, const char *key)
{
    gboolean was_text = typing->burst.is_text;

    if (!was_text && g_str_equal(key, "Enter") && take_key_elsewhere(typing, " "))
        return TRUE;
    typing_pause(typing);
    if (!g_str_equal(key, "Backspace") || !is_in_pane(typing))
        forget_keys(typing);
    return was_text;
}

/* A gate takes a key only after a pause, so such a key ends no word that began in a pane. */
static gboolean answers_gate(const Action *action)
{
    for (const Action *own = ask_actions; own->name; own++)
        if (own == action)
            return TRUE;
    return FALSE;
}

gboolean typing_take_key(Typing *typing, const char *key, const Action *action)
{
    AppParts *parts = typing->parts;
    const char *text = key_typed_text(key);
    gboolean was_in_pane = is_in_pane(typing);

    /* A gate has taken the keys in the middle of what may be a sentence. */
    if (text && typing->burst.has_risky && typing->pane != parts->panes->focus) {
        settle(typing, FALSE);
        ui_flash(parts->ui, ROLE_WARNING,
                 "The focus moved while you typed, so the keys before did nothing.");
    }
    if (!text && take_other_key(typing, key))
        return TRUE;
    if (text && ends_burst(typing, text))
        settle(typing, TRUE);
    if (was_in_pane && parts->ui->boxes->len)
        return TRUE; /* The key before opened a box, which the user has not seen yet. */
    if (answers_gate(action))
        forget_keys(typing);
    if (!text)
        return FALSE;
    return is_in_pane(typing) ? take_key_in_pane(typing, key, action)
                              : take_key_elsewhere(typing, text);
}
