#include "tui/panes/diff/commenting.h"

#include "core/base/text.h"
#include "tui/panes/diff/pane.h"
#include "tui/widgets/prompt.h"

static void ask(DiffPane *pane, const char *title, const char *text);

/* What the user wrote must not be lost, so a comment that is refused comes back to be kept as one
 * on the whole change. */
static void on_kept(gpointer self, const Event *done)
{
    DiffPane *pane = self;
    Ui *ui = pane->host->ui;
    g_autofree char *text = g_queue_pop_head(&pane->written);

    if (json_true(done->json, "ok")) {
        ui_flash(ui, ROLE_OK, "%s  %s sends all comments.", json_string(done->json, "text", ""),
                 ui_key(ui, "diff.send-comments"));
    } else if (!ui->boxes->len) {
        subject_clear(&pane->subject);
        pane->subject.request = json_typed("comment");
        ask(pane, "Keep it as a comment on the whole change?", text);
    }
}

static void on_written(gpointer self, const char *text)
{
    DiffPane *pane = self;

    if (text_is_blank(text))
        return;
    json_set_string(pane->subject.request, "text", text);
    g_queue_push_tail(&pane->written, g_strdup(text));
    requests_send_take(pane->host->requests, g_steal_pointer(&pane->subject.request), on_kept,
                       pane);
}

static void ask(DiffPane *pane, const char *title, const char *text)
{
    prompt_edit(pane->host->ui, title, text, on_written, pane);
}

/* The first and the last number of some lines, on one side; 0 for none. */
typedef struct {
    int first, last;
} LineRange;

static void extend(LineRange *range, int number)
{
    if (number)
        *range = (LineRange){ range->first ? MIN(range->first, number) : number,
                              MAX(range->last, number) };
}

/* Lines are named by their new numbers, unless all of them are removed. */
static void name_lines(DiffPane *pane, cJSON *request)
{
    const DiffListing *listing = diff_listing(pane);
    const Piece *piece = diff_current_piece(pane);
    guint first = diff_current(pane), last = first;
    gboolean whole_hunk =
        !diff_range(pane, &first, &last) && diff_current_item(pane)->kind == ITEM_HUNK;
    LineRange old = { 0 }, new = { 0 };

    for (guint i = first; i <= (whole_hunk ? piece->last_item : last); i++) {
        const ChangeLine *line = listing_item(listing, i)->line;
        Pair row = line ? code_row(&pane->style, listing_piece_at(listing, i), line) : (Pair){ 0 };

        if (whole_hunk && line && line->origin == ' ')
            continue;
        extend(&old, row.old ? row.old->old_line : 0);
        extend(&new, row.new ? row.new->new_line : 0);
    }
    /* The old side of what is unseen is no side of the pending change. */
    LineRange range = new.first || pane->of_step ? new : old;
    if (!range.first)
        return;
    json_set_number(request, "line", range.first);
    json_set_number(request, "end_line", range.last);
    if (!new.first)
        json_set_bool(request, "old", TRUE);
}

/* The one under the cursor, or else the last of those on the cursor's line. A hunk's heading stands
 * for all of the hunk's lines, as it does for a new comment. */
static const cJSON *comment_here(DiffPane *pane)
{
    int item = diff_current(pane);

    if (item < 0)
        return NULL;
    if (diff_current_item(pane)->kind == ITEM_HUNK && diff_pending_file(pane) &&
        comment_rows_count(pane->comments, FALSE) + comment_rows_count(pane->comments, TRUE)) {
        g_autoptr(cJSON) lines = cJSON_CreateObject();

        name_lines(pane, lines);
        return comment_rows_find(pane->comments, diff_pending_file(pane)->path, lines);
    }
    const cJSON *comment = comment_rows_at(pane->comments, pane->scroller->cursor);
    return comment ? comment : comment_rows_last(pane->comments, item);
}

static const cJSON *unsent_here(DiffPane *pane)
{
    const cJSON *comment = comment_here(pane);

    return json_true(comment, "sent") ? NULL : comment;
}

static char *title_of(const cJSON *request)
{
    const char *path = json_string(request, "path", "");
    int first = (int)json_int(request, "line", 0), last = (int)json_int(request, "end_line", 0);

    if (!first)
        return g_strconcat("Comment on ", path, NULL);
    return last > first ? g_strdup_printf("Comment on %s:%d-%d", path, first, last)
                        : g_strdup_printf("Comment on %s:%d", path, first);
}

gboolean commenting_can_write(gpointer self)
{
    const Item *item = diff_current_item(self);

    return unsent_here(self) || diff_pending_file(self) ||
           (item && item->kind == ITEM_GROUP && !((DiffPane *)self)->of_step);
}

void commenting_write(gpointer self)
{
    DiffPane *pane = self;
    const cJSON *own = pane->range_start ? NULL : unsent_here(pane);
    const ChangeFile *file = diff_pending_file(pane);

    subject_clear(&pane->subject);
    cJSON *request = pane->subject.request = json_typed(own ? "edit_comment" : "comment");
    if (own) {
        json_set_copy(request, "comment", json_get(own, "id"));
        ask(pane, "Edit the comment", json_string(own, "text", ""));
    } else if (file) {
        json_set_string(request, "path", file->path);
        json_set_string(request, "file_id", file->id);
        name_lines(pane, request);
        g_autofree char *title = title_of(request);
        ask(pane, title, "");
    } else {
        const Item *item = diff_current_item(pane);
        g_autofree char *start =
            item->kind == ITEM_GROUP
                ? g_strdup_printf(
                      "About %s: ",
                      listing_group_row(diff_listing(pane), item->index)->group->summary)
                : g_strdup("");
        ask(pane, "Comment on the whole change", start);
    }
    g_clear_pointer(&pane->range_start, bookmark_free);
}

void commenting_write_general(gpointer self)
{
    DiffPane *pane = self;

    subject_clear(&pane->subject);
    pane->subject.request = json_typed("comment");
    ask(pane, "Comment on the whole change", "");
}

void commenting_mark_range(gpointer self)
{
    DiffPane *pane = self;
    Ui *ui = pane->host->ui;
    g_autoptr(Bookmark) before = g_steal_pointer(&pane->range_start);

    if (before)
        return;
    pane->range_start = listing_mark(diff_listing(pane), diff_current(pane));
    ui_flash(ui, ROLE_TEXT, "Move to the other end of the lines, and press %s.",
             ui_key(ui, "diff.comment"));
}

gboolean commenting_can_delete(gpointer self)
{
    return comment_here(self) != NULL;
}

void commenting_delete(gpointer self)
{
    cJSON *request = json_typed("delete_comment");

    json_set_copy(request, "comment", json_get(comment_here(self), "id"));
    requests_send_take(((DiffPane *)self)->host->requests, request, NULL, NULL);
}

/* What the comments under an item may be anchored to. */
typedef struct {
    gconstpointer first, second;
} Anchors;

static Anchors anchors_of(DiffPane *pane, guint index)
{
    const Item *item = listing_item(diff_listing(pane), index);
    const Piece *piece = listing_piece_at(diff_listing(pane), index);

    if (item->kind == ITEM_FILE)
        return (Anchors){ piece->file, NULL };
    if (!item->line || !code_shows(&pane->style, piece, item->line))
        return (Anchors){ 0 };
    Pair row = code_row(&pane->style, piece, item->line);
    return (Anchors){ row.old, row.new };
}

void commenting_show_added(gpointer self)
{
    DiffPane *pane = self;
    gconstpointer anchor = pane->placed ? comment_rows_added(pane->comments) : NULL;
    const Piece *piece = anchor ? diff_current_piece(pane) : NULL;

    if (!piece)
        return;
    for (guint i = diff_current(pane); i <= piece->last_item; i++) {
        Anchors anchors = anchors_of(pane, i);

        if (anchors.first == anchor || anchors.second == anchor) {
            scroller_show(pane->scroller, (ScrollPlace){ i, G_MAXUINT });
            return;
        }
    }
}

static gboolean has_comments(DiffPane *pane, guint index)
{
    Anchors anchors = anchors_of(pane, index);

    if (listing_item(diff_listing(pane), index)->kind == ITEM_PREFACE)
        return comment_rows_has(pane->comments, NULL);
    return !folds_hide(diff_listing(pane), index) &&
           ((anchors.first && comment_rows_has(pane->comments, anchors.first)) ||
            (anchors.second && comment_rows_has(pane->comments, anchors.second)));
}

static void visit(DiffPane *pane, int direction)
{
    int count = (int)diff_listing(pane)->items->len, item = MAX(diff_current(pane), 0);

    for (int tried = 0; tried < count; tried++) {
        item = (item + count + direction) % count;
        if (!has_comments(pane, item))
            continue;
        guint rows = scroller_item_rows(pane->scroller, item);
        ScrollPlace start = { item, comment_rows_start(pane->comments, item) };
        int rows_left = (int)(rows - MIN(start.row, rows)), height = pane->scroller->height;

        pane->placed = TRUE;
        scroller_put_cursor(pane->scroller, start, CLAMP(height - rows_left, 1, height / 2 + 1));
        return;
    }
}

void commenting_next(gpointer self)
{
    visit(self, 1);
}

void commenting_previous(gpointer self)
{
    visit(self, -1);
}

gboolean commenting_can_visit(gpointer self)
{
    const DiffPane *pane = self;

    return (!pane->of_step || diff_shows_unseen(pane)) &&
           comment_rows_count(pane->comments, FALSE) + comment_rows_count(pane->comments, TRUE) > 0;
}

gboolean commenting_can_send(gpointer self)
{
    return comment_rows_count(((DiffPane *)self)->comments, FALSE) > 0;
}

void commenting_send(gpointer self)
{
    DiffPane *pane = self;

    pane->round_seq = pane->last_seq;
    requests_send(pane->host->requests, "send_comments", NULL, NULL);
}
