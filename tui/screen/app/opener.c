#include "tui/screen/app/opener.h"

#include "tui/draw/border.h"
#include "tui/screen/app/sentence-starts.h"
#include "tui/terminal/keys.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

struct Opener {
    const Ui *ui;
    const Box *box; /* That it opened, or NULL. */
    char *character, *draft;
    char *prefilled;      /* The text with which its prompt opened; NULL if it opened none. */
    GString *start;       /* It and the keys after it, while they may be a listed start. */
    gboolean begins_word; /* The next key came at once, and was a small letter. */
};

Opener *opener_new(const Ui *ui)
{
    return g_memdup2(&(Opener){ .ui = ui, .start = g_string_new(NULL) }, sizeof(Opener));
}

void opener_free(Opener *opener)
{
    opener_forget(opener);
    g_string_free(opener->start, TRUE);
    g_free(opener);
}

void opener_forget(Opener *opener)
{
    g_free(opener->character);
    g_free(opener->draft);
    g_free(opener->prefilled);
    *opener = (Opener){ .ui = opener->ui, .start = g_string_truncate(opener->start, 0) };
}

static const char *text_of_prompt(const Box *box)
{
    return box && box->ops == &prompt_box ? editor_text(box->ops->editor(box->window.self)) : NULL;
}

void opener_begin(Opener *opener, const char *character, const char *draft)
{
    opener_forget(opener);
    opener->box = boxes_top(opener->ui->boxes);
    opener->character = g_strdup(character);
    opener->draft = g_strdup(draft);
    opener->prefilled = g_strdup(text_of_prompt(opener->box));
    g_string_assign(opener->start, character);
}

static gboolean is_on_top(const Opener *opener)
{
    return boxes_top(opener->ui->boxes) == opener->box;
}

void opener_note_boxes(Opener *opener)
{
    if (!is_on_top(opener))
        opener_forget(opener);
}

const char *opener_draft(const Opener *opener)
{
    return opener->draft;
}

static SentenceStart judge_start(const Opener *opener)
{
    const Box *box = opener->box;
    const char *typed = opener->start->str;
    SentenceStart start = sentence_start_of(typed);

    if (start == START_WHOLE || !box || box->ops != &picker_box || !g_ascii_isalpha(*typed) ||
        strchr(typed, '\n'))
        return start;
    /* Several words that match no row are no filter. */
    return strchr(typed, ' ') && !picker_matches(box->window.self, typed + 1) ? START_WHOLE
                                                                              : START_PARTIAL;
}

char *opener_follow(Opener *opener, const char *key, gboolean follows_pause)
{
    const char *text = g_str_equal(key, "Enter") ? "\n" : key_typed_text(key);
    SentenceStart start = START_NONE;

    opener_note_boxes(opener);
    if (opener->start->len && text && !follows_pause) {
        if (g_str_equal(opener->start->str, opener->character))
            opener->begins_word =
                g_ascii_isalpha(*opener->character) && g_unichar_islower(g_utf8_get_char(text));
        g_string_append(opener->start, text);
        start = judge_start(opener);
    }
    char *sentence =
        start == START_WHOLE ? g_strdelimit(g_strdup(opener->start->str), "\n", ' ') : NULL;

    if (start != START_PARTIAL)
        g_string_truncate(opener->start, 0);
    return sentence;
}

char *opener_possible_sentence(const Opener *opener)
{
    const char *text =
        opener->begins_word && is_on_top(opener) ? text_of_prompt(opener->box) : NULL;

    if (!text || !g_str_has_prefix(text, opener->prefilled))
        return NULL;
    return g_strconcat(opener->character, text + strlen(opener->prefilled), NULL);
}

void opener_draw(const Opener *opener, Canvas *screen, Rect composer)
{
    g_autofree char *sentence = opener_possible_sentence(opener);

    if (!sentence)
        return;
    Canvas whole = canvas_part(screen, composer),
           row = canvas_part(screen, border_inside(composer));
    g_autoptr(Styled) untitled = styled_new();
    g_autoptr(Styled) offer = styled_of(ROLE_MUTED, "Meant as a message? ");

    styled_add(offer, ROLE_KEY, ui_key(opener->ui, "opener.to-composer"));
    styled_addf(offer, ROLE_MUTED, " moves it here, with its first letter, %s.", opener->character);
    canvas_clear(&whole);
    border_draw(screen, composer, ROLE_BORDER, untitled, untitled);
    canvas_put_fitted(&row, offer, row.width);
}
