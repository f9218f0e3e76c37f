#include "tui/screen/app/typing.h"

#include "tui/terminal/keys.h"

enum {
    /* Longer than the gap between two letters of a word, also for a slow typist. */
    BURST_GAP_MS = 450
};

/* These move about in every pane, so they mix with any key. */
#define MOVING_KEYS "jkJKgG[]{}<> "

struct Typing {
    AppParts *parts;
    PaneId pane;
    GString *text; /* Of the burst. */
    gint64 last_ms;
    const char *kind; /* Of its first key that does more than move; interned. */
    gboolean is_mixed, has_unbound, has_risky;
    const Action *held;
};

Typing *typing_new(AppParts *parts)
{
    return g_memdup2(&(Typing){ .parts = parts, .text = g_string_new(NULL) }, sizeof(Typing));
}

void typing_free(Typing *typing)
{
    g_string_free(typing->text, TRUE);
    g_free(typing);
}

static void settle(Typing *typing, gboolean meant)
{
    AppParts *parts = typing->parts;
    const Action *held = typing->held;
    const PaneOps *ops = parts->panes->ops[typing->pane];
    gpointer self = panes_state(parts->panes, typing->pane);
    gboolean had_risky = typing->has_risky;

    *typing = (Typing){ .parts = parts, .text = g_string_truncate(typing->text, 0) };
    parts->ui->in_burst = FALSE;
    if (had_risky && ops->settle)
        ops->settle(self, meant);
    if (meant && held && (!held->applies || held->applies(self)))
        held->run(self);
}

void typing_end(Typing *typing)
{
    settle(typing, TRUE);
}

int typing_timeout_ms(const Typing *typing)
{
    return typing->has_risky
               ? (int)MAX(typing->last_ms + BURST_GAP_MS - typing->parts->ui->now_ms, 0)
               : -1;
}

static void move_to_composer(Typing *typing)
{
    AppParts *parts = typing->parts;
    const char *title = parts->panes->windows[typing->pane].title;
    g_autofree char *text = g_strdup(typing->text->str);

    settle(typing, FALSE);
    panes_focus(parts->panes, FOCUS_COMPOSER);
    editor_insert(parts->draft, text);
    ui_flash(parts->ui, ROLE_WARNING,
             "That looked like a sentence, so it went to the composer and %s answered nothing.",
             title);
    flash_outlast_keys(parts->ui->flash);
}

static const KeyCare *care_of(const PaneOps *ops, const Action *action)
{
    for (const Action *own = ops->view.actions; own && own->name; own++)
        for (const KeyCare *care = ops->risky; own == action && care && care->action; care++)
            if (g_str_equal(care->action, action->name))
                return care;
    return NULL;
}

/* No word goes on with a capital, and next to none with q after a letter that is a key. */
static gboolean starts_afresh(const Typing *typing, const char *text)
{
    const GString *before = typing->text;

    return typing->parts->ui->now_ms - typing->last_ms >= BURST_GAP_MS ||
           typing->pane != typing->parts->panes->focus || *text == 'q' ||
           (before->len && g_ascii_isupper(*text) && g_ascii_islower(before->str[before->len - 1]));
}

gboolean typing_take_key(Typing *typing, const char *key, const Action *action)
{
    AppParts *parts = typing->parts;
    const char *text = key_typed_text(key);
    gboolean in_pane = parts->panes->focus != FOCUS_COMPOSER && !parts->ui->boxes->len;

    /* A gate has taken the keys in the middle of what may be a sentence. */
    if (text && typing->has_risky && typing->pane != parts->panes->focus) {
        settle(typing, FALSE);
        ui_flash(parts->ui, ROLE_WARNING,
                 "The focus moved while you typed, so the keys before did nothing.");
    }
    if (!text || !in_pane || starts_afresh(typing, text))
        typing_end(typing);
    if (!in_pane)
        return FALSE;
    if (parts->ui->boxes->len)
        return TRUE; /* The key before opened a box, which the user has not seen yet. */
    if (!text || parts->panes->focus == FOCUS_COMPOSER)
        return FALSE;

    const KeyCare *care = care_of(parts->panes->ops[parts->panes->focus], action);
    typing->pane = parts->panes->focus;
    typing->last_ms = parts->ui->now_ms;
    g_string_append(typing->text, text);
    if (care || !strstr(MOVING_KEYS, text)) {
        const char *kind = g_intern_string(care && care->family ? care->family : text);

        typing->is_mixed |= typing->kind && typing->kind != kind;
        typing->kind = kind;
        /* Unlike the other keys that move, g is common in words: "go" is no pair of keys. */
        typing->is_mixed |= !action && strchr(typing->text->str, 'g');
        typing->has_unbound |= !action;
    }
    /* A held key is about what is under the cursor now, so nothing may follow it. */
    if (typing->held || (typing->is_mixed && (care || typing->has_risky || typing->has_unbound))) {
        if (typing->is_mixed || *text == ' ') {
            move_to_composer(typing);
            return TRUE;
        }
        typing_end(typing);
        return TRUE;
    }
    if (!care)
        return FALSE;
    parts->ui->in_burst = typing->has_risky = TRUE;
    typing->held = care->is_tentative ? NULL : action;
    return typing->held != NULL;
}
