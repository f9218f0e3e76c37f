#include "tui/panes/diff/untested.h"

#include "tui/panes/proof-summary.h"

enum {
    LINES_BELOW = 4, /* That come into sight with the line that a key goes to. */
};

static const cJSON *proof_of(const DiffPane *pane)
{
    return json_get(pane->evidence, "proof");
}

void untested_update(DiffPane *pane)
{
    const cJSON *place;

    g_hash_table_remove_all(pane->untested);
    cJSON_ArrayForEach (place, json_get(proof_of(pane), "not_run"))
        g_hash_table_add(pane->untested, code_line_key(json_string(place, "path", ""),
                                                       (int)json_int(place, "line", 0)));
    scroller_forget_all(pane->scroller);
}

gboolean untested_can_visit(gpointer self)
{
    const DiffPane *pane = self;

    return pane->style.untested && g_hash_table_size(pane->untested) &&
           pane->pending->sections->len;
}

gboolean untested_can_ask(gpointer self)
{
    const DiffPane *pane = self;
    const cJSON *proof = proof_of(pane);

    return pane->style.untested && pane->pending->sections->len &&
           (g_hash_table_size(pane->untested) || json_is(proof, "before", "passed") ||
            cJSON_GetArraySize(json_get(proof, "lost_tests")));
}

gboolean untested_can_prove(gpointer self)
{
    const DiffPane *pane = self;
    const cJSON *proof = proof_of(pane);

    return !pane->of_step && pane->pending->sections->len && !pane->proving &&
           (json_is(pane->evidence, "evidence", "passed") ||
            json_is(pane->evidence, "evidence", "needs_review")) &&
           (!proof || json_get(proof, "partial") || cJSON_GetArraySize(json_get(proof, "why")));
}

/* It goes round at either end. */
static void visit(DiffPane *pane, gboolean forwards)
{
    const DiffListing *listing = diff_listing(pane);
    guint count = listing->items->len, here = (guint)MAX(diff_current(pane), 0);

    for (guint ahead = 1; ahead <= count; ahead++) {
        guint index = (here + (forwards ? ahead : count - ahead)) % count;
        const ChangeLine *line = listing_item(listing, index)->line;
        const Piece *piece = listing_piece_at(listing, index);

        if (!line || !code_shows(&pane->style, piece, line) ||
            !code_is_untested(&pane->style, piece, code_row(&pane->style, piece, line).new))
            continue;
        if (folds_hide(listing, index)) {
            folds_open_file(pane->folds, piece->file);
            diff_refold(pane);
        }
        pane->placed = TRUE;
        scroller_reveal(pane->scroller, index, MIN(index + LINES_BELOW, piece->last_item));
        return;
    }
    ui_flash(pane->host->ui, ROLE_MUTED, "None of the lines that never ran is shown here.");
}

void untested_next(gpointer self)
{
    visit(self, TRUE);
}

void untested_previous(gpointer self)
{
    visit(self, FALSE);
}

void untested_ask(gpointer self)
{
    DiffPane *pane = self;
    cJSON *request = json_typed("ask_for_tests");

    json_set_copy(request, "proof", json_get(proof_of(pane), "seq"));
    requests_send_take(pane->host->requests, request, NULL, NULL);
}

void untested_prove(gpointer self)
{
    host_command(((DiffPane *)self)->host, "/prove");
}

gboolean untested_has_row(const DiffPane *pane)
{
    return pane->proving || proof_of(pane);
}

void untested_draw_row(const DiffPane *pane, Canvas *row)
{
    const cJSON *proof = proof_of(pane);
    const char *why = cJSON_GetStringValue(cJSON_GetArrayItem(json_get(proof, "why"), 0));
    g_autoptr(Styled) text = styled_of(ROLE_TEXT, " "), hints = styled_of(ROLE_TEXT, "  ");
    Ui *ui = pane->host->ui;

    if (pane->proving) {
        canvas_put(row, ROLE_MUTED, " Finding out how much that proves…");
        return;
    }
    proof_summary_add(text, proof, FALSE);
    if (untested_can_visit((gpointer)pane))
        styled_add_hint(hints, ui_key(ui, "diff.next-untested"), "next");
    if (untested_can_ask((gpointer)pane))
        styled_add_hint(hints, ui_key(ui, "diff.ask-for-tests"), "asks for tests");
    if (json_get(proof, "partial"))
        styled_add_hint(hints, ui_key(ui, "diff.prove"), "proves it");
    gboolean has_hints = styled_width(text) + styled_width(hints) < row->width;
    if (why)
        styled_addf(text, ROLE_MUTED, ". %s", why);
    canvas_put_fitted(row, text, row->width - 1 - (has_hints ? styled_width(hints) : 0));
    if (has_hints)
        canvas_put_styled(row, hints);
}
