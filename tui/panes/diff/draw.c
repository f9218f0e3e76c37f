#include "tui/panes/diff/draw.h"

#include "core/base/text.h"
#include "core/protocol/figures.h"
#include "tui/panes/diff/commit-list.h"
#include "tui/panes/diff/headings.h"
#include "tui/panes/diff/pane.h"
#include "tui/panes/diff/untested.h"
#include "tui/widgets/placeholder.h"

enum {
    SIDEBAR_FROM_WIDTH = 124,
    TWO_SIDES_FROM_WIDTH = 160,
};

typedef struct {
    const char *evidence, *badge;
    Role role;
    const char *advice; /* For a row of its own, which ends with the key that verifies. */
} VerdictBadge;

enum {
    LEAST_NAME_CHARACTERS = 16
};

static const VerdictBadge *standing_of(const DiffPane *pane)
{
    static const VerdictBadge standings[] = {
        { "none", "○ no check set", ROLE_MUTED, NULL },
        { "passed", "✓ checks passed on this", ROLE_OK, NULL },
        { "unchecked", "○ not checked yet", ROLE_MUTED, NULL },
        { "failed", "✗ checks fail on this", ROLE_FAILED, "The checks fail" },
        { "stale", "! checks are stale", ROLE_WARNING, "Changed since the checks ran" },
        { "needs_review", "! needs review", ROLE_WARNING, "The checks need your review" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(standings); i++)
        if (json_is(pane->evidence, "evidence", standings[i].evidence))
            return &standings[i];
    return &standings[0];
}

void diff_describe(gpointer self, Styled *left, Styled *right)
{
    DiffPane *pane = self;
    const Change *change = diff_listing(pane)->change;
    const VerdictBadge *standing = standing_of(pane);
    guint files = change->files->len, seen = ticks_count(pane->ticks, TICK_SEEN);
    guint unsent = comment_rows_count(pane->comments, FALSE);

    if (diff_shows_unseen(pane))
        styled_add(left, ROLE_ACCENT, "since you looked  ");
    else if (commit_list_shown_row(pane))
        styled_addf(left, ROLE_ACCENT, "%s %s  ",
                    json_string(commit_list_shown_row(pane), "kind", ""),
                    json_string(commit_list_shown_row(pane), "name", ""));
    else if (pane->of_step)
        styled_addf(left, ROLE_ACCENT, "step %" G_GINT64_FORMAT " only  ", pane->step);
    if (files > 0)
        styled_addf(left, ROLE_TEXT, "%u file%s ", files, files == 1 ? "" : "s");
    styled_add_counts(left, change->added, change->removed);
    if (!pane->of_step && files > 1 && seen > 0)
        styled_addf(left, ROLE_MUTED, "  %u seen", seen);
    if (unsent > 0)
        styled_addf(left, ROLE_WAITING, "  %u comment%s", unsent, unsent == 1 ? "" : "s");
    if (pane->of_step && !diff_shows_unseen(pane))
        styled_add(right, ROLE_MUTED, "○ not checked alone");
    else if (pane->checking)
        styled_add(right, ROLE_RUNNING, "● checking");
    else if (files > 0 || standing->role != ROLE_MUTED)
        styled_add(right, standing->role, standing->badge);
}

static gboolean has_evidence_row(const DiffPane *pane)
{
    return !pane->of_step && !pane->checking && pane->pending->sections->len > 0 &&
           standing_of(pane)->role != ROLE_MUTED;
}

/* The verdict follows the check's name, which gives way to it when both do not fit. */
static char *evidence_sentence(const DiffPane *pane, int width)
{
    const char *text = json_string(pane->evidence, "evidence_text", standing_of(pane)->advice);
    int excess = text ? (int)g_utf8_strlen(text, -1) - width : 0;

    for (guint i = 0; excess > 0 && i < pane->checks->len; i++) {
        g_autofree char *name = text_headline(pane->checks->pdata[i], CHECK_NAME_CHARACTERS);
        int length = (int)g_utf8_strlen(name, -1);

        if (!g_str_has_prefix(text, name) || length <= LEAST_NAME_CHARACTERS)
            continue;
        g_autofree char *cut = text_headline(name, MAX(length - excess, LEAST_NAME_CHARACTERS));
        return g_strconcat(cut, text + strlen(name), NULL);
    }
    return g_strdup(text);
}

static void draw_evidence(DiffPane *pane, Canvas *canvas)
{
    const VerdictBadge *standing = standing_of(pane);
    g_autoptr(Styled) text = styled_of(standing->role, " ");
    g_autoptr(Styled) hint = styled_new();

    if (standing->advice) {
        styled_addf(hint, ROLE_KEY, "  %s", ui_key(pane->host->ui, "diff.verify"));
        styled_add(hint, ROLE_MUTED, " verifies again");
    }
    gboolean needs_review = json_is(pane->evidence, "evidence", "needs_review");
    g_autofree char *sentence =
        evidence_sentence(pane, canvas->width - 2 - (needs_review ? 0 : styled_width(hint)));

    styled_add(text, standing->role, sentence);
    canvas_move(canvas, 0, canvas->height - 1);
    /* Why a pass needs review comes last in its sentence, and running it again changes nothing. */
    if (needs_review && styled_width(text) + styled_width(hint) >= canvas->width) {
        canvas_put_fitted(canvas, text, canvas->width - 1);
        return;
    }
    canvas_put_fitted(canvas, text, canvas->width - styled_width(hint) - 1);
    canvas_put_styled(canvas, hint);
}

static void draw_sidebar(DiffPane *pane, Canvas *canvas, const Piece *current)
{
    const DiffListing *listing = diff_listing(pane);
    const guint *listed = &g_array_index(listing->listed, guint, 0);
    int width = pane->sidebar_width - 1, count = (int)listing->listed->len, chosen = count - 1;
    int top = MIN(pane->sidebar_top, MAX(count - canvas->height, 0));

    while (chosen >= 0 && (!current || listed[chosen] != current->section))
        chosen--;
    pane->sidebar_top = chosen >= 0 ? CLAMP(top, chosen - canvas->height + 1, chosen) : top;
    for (int y = 0, i = pane->sidebar_top; y < canvas->height; y++, i++) {
        const ChangeFile *file = i < count ? listing_section(listing, listed[i])->file : NULL;
        g_autoptr(Styled) row =
            file ? heading_summary_new(file, diff_tick(pane, file), width) : styled_new();

        canvas_move(canvas, 0, y);
        canvas_put_fitted(canvas, row, width);
        canvas_move(canvas, width, y);
        canvas_put(canvas, ROLE_BORDER, "│");
        if (i == chosen)
            canvas_tint(canvas, (Rect){ 0, y, width, 1 }, pane->focused ? ROLE_SELECTED : ROLE_BAR);
    }
}

/* The first column shows which lines a key is about, and which wait for the agent. */
static void draw_margin(DiffPane *pane, Canvas *canvas, const Piece *current)
{
    const DiffListing *listing = diff_listing(pane);
    guint first = 0, last = 0;
    gboolean has_range = diff_range(pane, &first, &last);

    for (guint y = 0; y < pane->scroller->drawn->len; y++) {
        ScrollPlace place = g_array_index(pane->scroller->drawn, ScrollPlace, y);
        ItemKind kind = listing_item(listing, place.item)->kind;

        if (kind != ITEM_HUNK && kind != ITEM_LINE && kind != ITEM_GROUP)
            continue;
        const Piece *piece = listing_piece_at(listing, place.item);
        const char *verb = pane->of_step ? NULL : decisions_about_item(pane->decisions, place.item);
        canvas_move(canvas, 0, (int)y);
        if (verb && kind == ITEM_HUNK && place.row == 0)
            canvas_printf(canvas, ROLE_WAITING, "%s to be %sed%*s", *verb == 'a' ? "✓" : "✗", verb,
                          canvas->width, "");
        else if (verb)
            canvas_put(canvas, ROLE_WAITING, *verb == 'a' ? "✓" : "✗");
        else if (has_range)
            canvas_put(canvas, ROLE_WAITING,
                       place.item >= first && place.item <= last ? "█" : NULL);
        else if (pane->focused &&
                 (piece ? piece == current : place.item == pane->scroller->cursor.item))
            canvas_put(canvas, ROLE_ACCENT, "▌");
    }
}

/* A file's name stays on the first row while its hunks scroll by. */
static void draw_sticky_heading(DiffPane *pane, Canvas *canvas)
{
    guint top = pane->scroller->top.item;
    ItemKind kind = listing_item(diff_listing(pane), top)->kind;

    if ((kind != ITEM_HUNK && kind != ITEM_LINE) || canvas->height < 2)
        return;
    Canvas row = canvas_part(canvas, (Rect){ 0, 0, canvas->width, 1 });
    const ChangeFile *file = listing_piece_at(diff_listing(pane), top)->file;
    g_autoptr(Styled) heading = heading_summary_new(file, diff_tick(pane, file), canvas->width);
    canvas_clear(&row);
    canvas_put_styled(&row, heading);
    canvas_tint(&row, (Rect){ 0, 0, row.width, 1 }, ROLE_BAR);
}

static void fit_width(DiffPane *pane, int width)
{
    gboolean has_sidebar = width >= SIDEBAR_FROM_WIDTH && diff_listing(pane)->listed->len > 1;

    pane->sidebar_width = has_sidebar ? MIN(width / 4, 44) : 0;
    pane->style.side_by_side = pane->sides == SIDES_BY_WIDTH
                                   ? width - pane->sidebar_width >= TWO_SIDES_FROM_WIDTH
                                   : pane->sides == SIDES_TWO;
}

static void draw_empty(DiffPane *pane, Canvas *canvas)
{
    if (commit_list_has_rows(pane))
        commit_list_draw_no_diff(pane, canvas);
    else if (diff_shows_unseen(pane))
        placeholder_draw(
            canvas, "Nothing has changed since you looked. `%s` shows the whole pending change.",
            ui_key(pane->host->ui, "diff.pending"));
    else if (pane->of_step)
        placeholder_draw(canvas, "This step changed no files. `%s` shows the pending change.",
                         ui_key(pane->host->ui, "diff.pending"));
    else if (pane->steps->len > 0 && !pane->evidence)
        placeholder_draw(canvas, "Reading the change…");
    else if (pane->steps->len > 0 && !pane->has_accepted)
        placeholder_draw(canvas,
                         "Nothing waits for review.\n\nHere, `%s` takes back your last answer.",
                         ui_key(pane->host->ui, "diff.take-back"));
    else if (pane->steps->len > 0)
        placeholder_draw(canvas,
                         "Nothing waits for review.\n\nHere, `%s` commits what you accepted, and "
                         "`%s` takes back your last answer.",
                         ui_key(pane->host->ui, "diff.commit"),
                         ui_key(pane->host->ui, "diff.take-back"));
    else
        placeholder_draw(canvas, "No changes yet.\n\nThe agent works on a copy. Its edits wait "
                                 "here, and your files change only when you accept them.");
}

static void note_group(DiffPane *pane, const GroupRow *row)
{
    const DiffListing *listing = diff_listing(pane);

    for (guint i = 0; i < listing->pieces->len; i++)
        if (listing_piece(listing, i)->group == row->group)
            ticks_note_piece(pane->ticks, listing_piece(listing, i));
}

static void note_piece(DiffPane *pane, Piece *piece)
{
    for (; piece->drawn_lines < piece->line_count; piece->drawn_lines++) {
        const Item *item =
            listing_item(diff_listing(pane), piece->first_item + 1 + piece->drawn_lines);

        if (!item->was_drawn && item->line->origin != ' ' &&
            code_shows(&pane->style, piece, item->line))
            return;
    }
    ticks_note_piece(pane->ticks, piece);
}

/* Tells the ticks what has now been on the screen whole. */
static void note_drawn(DiffPane *pane)
{
    DiffListing *listing = diff_listing(pane);

    for (guint y = 0; y < pane->scroller->drawn->len; y++) {
        Item *item = &g_array_index(listing->items, Item,
                                    g_array_index(pane->scroller->drawn, ScrollPlace, y).item);

        /* The sticky heading covers the first row. */
        if (item->was_drawn || (y == 0 && item->line))
            continue;
        item->was_drawn = TRUE;
        if (item->kind == ITEM_GROUP && listing_group_row(listing, item->index)->is_folded)
            note_group(pane, listing_group_row(listing, item->index));
        else if (item->kind == ITEM_HUNK || item->kind == ITEM_LINE)
            note_piece(pane, &g_array_index(listing->pieces, Piece, item->index));
    }
    ticks_send(pane->ticks, listing, pane->pending);
}

static void draw_change(DiffPane *pane, Canvas *canvas, gboolean focused)
{
    int height = canvas->height - (has_evidence_row(pane) && canvas->height > 2);

    diff_note_visit(pane);
    fit_width(pane, canvas->width);
    if (height < canvas->height && height > 4 && untested_has_row(pane)) {
        Canvas above = canvas_part(canvas, (Rect){ 0, 0, canvas->width, height });
        Canvas last = canvas_part(canvas, (Rect){ 0, height--, canvas->width, 1 });

        draw_evidence(pane, &above);
        untested_draw_row(pane, &last);
    } else if (height < canvas->height) {
        draw_evidence(pane, canvas);
    }
    Canvas whole = canvas_part(canvas, (Rect){ 0, 0, canvas->width, height });
    Canvas code = canvas_part(canvas, (Rect){ pane->sidebar_width, 0, canvas->width, height });
    scroller_resize(pane->scroller, code.width, code.height);
    int item = focused ? diff_current(pane) : scroller_current(pane->scroller);
    if (item < 0) {
        draw_empty(pane, canvas);
        return;
    }

    const Piece *current = listing_piece_at(diff_listing(pane), item);
    /* Over code the cursor keeps to the numbers, so that the line's own ground shows. */
    pane->scroller->cursor_width = listing_item(diff_listing(pane), item)->line
                                       ? code_gutter_width(&pane->style, current, code.width)
                                       : 0;
    scroller_draw(pane->scroller, &code, focused);
    if (focused && (!pane->of_step || diff_shows_unseen(pane)))
        note_drawn(pane);
    draw_margin(pane, &code, current);
    draw_sticky_heading(pane, &code);
    if (pane->sidebar_width)
        draw_sidebar(pane, &whole, current);
}

void diff_draw(gpointer self, Canvas *canvas, gboolean focused)
{
    DiffPane *pane = self;

    pane->focused = focused;
    commit_list_draw(pane, canvas);
    Canvas rest = canvas_part(
        canvas, (Rect){ 0, pane->list_height, canvas->width, canvas->height - pane->list_height });
    draw_change(pane, &rest, focused);
}
