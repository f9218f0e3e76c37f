#include "tui/panes/diff/comment-rows.h"

enum {
    QUOTED_LINES = 3
};

typedef struct {
    const cJSON *comment;
    gconstpointer anchor;
    gboolean is_at_line;
    guint item, first_row, end_row; /* As last laid out; `end_row` is 0 before that. */
} CommentSpot;

struct CommentRows {
    cJSON *comments;
    GArray *spots;
    GHashTable *anchors;
    const cJSON *added; /* The newest of `comments` that is unsent and was not there before. */
    gboolean is_working;
};

CommentRows *comment_rows_new(void)
{
    CommentRows rows = { .spots = g_array_new(FALSE, FALSE, sizeof(CommentSpot)),
                         .anchors = g_hash_table_new(NULL, NULL) };

    return g_memdup2(&rows, sizeof rows);
}

void comment_rows_free(CommentRows *rows)
{
    cJSON_Delete(rows->comments);
    g_array_unref(rows->spots);
    g_hash_table_unref(rows->anchors);
    g_free(rows);
}

gboolean comment_rows_set_working(CommentRows *rows, gboolean is_working)
{
    gboolean differs = rows->is_working != is_working;

    rows->is_working = is_working;
    return differs && rows->spots->len;
}

static gboolean has_id(const cJSON *comments, gint64 id)
{
    const cJSON *comment;

    cJSON_ArrayForEach (comment, comments)
        if (json_int(comment, "id", 0) == id)
            return TRUE;
    return FALSE;
}

void comment_rows_set(CommentRows *rows, const cJSON *comments)
{
    g_autoptr(cJSON) before = rows->comments;
    const cJSON *comment;

    g_array_set_size(rows->spots, 0);
    rows->comments = cJSON_Duplicate(comments, TRUE);
    rows->added = NULL;
    cJSON_ArrayForEach (comment, rows->comments)
        if (!json_true(comment, "sent") && !has_id(before, json_int(comment, "id", 0)))
            rows->added = comment;
}

guint comment_rows_count(const CommentRows *rows, gboolean sent)
{
    const cJSON *comment;
    guint count = 0;

    cJSON_ArrayForEach (comment, rows->comments)
        count += json_true(comment, "sent") == sent;
    return count;
}

/* The last line of the comment's range that the listing has. */
static const ChangeLine *find_line(const DiffListing *listing, const Section *section,
                                   const cJSON *comment)
{
    gint64 first = json_int(comment, "line", 0), last = json_int(comment, "end_line", first);
    gboolean is_old = json_true(comment, "old");

    for (guint i = section->last_item; first && i > section->first_item; i--) {
        const ChangeLine *line = listing_item(listing, i)->line;
        int number = !line ? 0 : is_old ? line->old_line : line->new_line;

        if (number >= first && number <= last)
            return line;
    }
    return NULL;
}

GHashTable *comment_rows_place(CommentRows *rows, const DiffListing *listing, gboolean is_pending)
{
    const cJSON *comment;

    g_array_set_size(rows->spots, 0);
    g_hash_table_remove_all(rows->anchors);
    if (!listing)
        return rows->anchors;
    cJSON_ArrayForEach (comment, rows->comments) {
        int index = listing_find_file(listing, json_string(comment, "path", ""));
        const Section *section = index < 0 ? NULL : listing_section(listing, index);
        const ChangeLine *line = section && (is_pending || !json_true(comment, "old"))
                                     ? find_line(listing, section, comment)
                                     : NULL;
        CommentSpot spot = { comment, line, .is_at_line = line != NULL };

        if (section && !line)
            spot.anchor = section->file;
        g_array_append_val(rows->spots, spot);
        g_hash_table_add(rows->anchors, (gpointer)spot.anchor);
    }
    return rows->anchors;
}

gconstpointer comment_rows_added(const CommentRows *rows)
{
    for (guint i = 0; i < rows->spots->len; i++)
        if (g_array_index(rows->spots, CommentSpot, i).comment == rows->added)
            return g_array_index(rows->spots, CommentSpot, i).anchor;
    return NULL;
}

gboolean comment_rows_has(const CommentRows *rows, gconstpointer anchor)
{
    return g_hash_table_contains(rows->anchors, anchor);
}

static void add_place(Styled *text, const CommentSpot *spot)
{
    const char *path = json_string(spot->comment, "path", NULL);
    int first = (int)json_int(spot->comment, "line", 0),
        last = (int)json_int(spot->comment, "end_line", first);

    if (!spot->anchor)
        styled_addf(text, ROLE_MUTED, " on %s", path ? path : "the whole change");
    else if (!first)
        styled_add(text, ROLE_MUTED, " on this file");
    if (first && last > first)
        styled_addf(text, ROLE_MUTED, "%s lines %d-%d", spot->anchor ? " on" : ",", first, last);
    else if (first && !spot->is_at_line)
        styled_addf(text, ROLE_MUTED, "%s line %d", spot->anchor ? " on" : ",", first);
}

static void add_state(Styled *text, const cJSON *comment, gboolean is_working)
{
    gboolean sent = json_true(comment, "sent");

    styled_add(text, sent ? ROLE_MUTED : ROLE_WAITING, sent ? "  sent" : "  not sent");
    if (json_is(comment, "fate", "changed"))
        styled_add(text, ROLE_ACCENT, "  ~ changed since");
    else if (json_is(comment, "fate", "removed"))
        styled_add(text, ROLE_ACCENT, "  ~ removed since");
    else if (json_is(comment, "fate", "restored"))
        styled_add(text, ROLE_ACCENT, "  ~ no longer removed");
    else if (sent && json_true(comment, "changed_nearby"))
        styled_add(text, ROLE_ACCENT, "  ~ changed nearby");
    else if (sent && !is_working && json_is(comment, "fate", "unchanged"))
        styled_add(text, ROLE_WARNING, "  ! unchanged");
}

static void lay_out_quote(const CommentSpot *spot, const Styled *margin, Layout *layout)
{
    const char *quote = json_string(spot->comment, "quote", "");
    /* A hunk often begins with empty lines, which would fill the quote. */
    g_auto(GStrv) lines = g_strsplit(quote + strspn(quote, " \t\r\n"), "\n", QUOTED_LINES + 1);
    gboolean is_same = json_is(spot->comment, "fate", "unchanged");

    for (int i = 0; !(spot->is_at_line && is_same) && lines[i] && (*lines[i] || lines[i + 1]);
         i++) {
        g_autoptr(Styled) row = styled_new();

        styled_add_styled(row, margin);
        styled_addf(row, ROLE_MUTED, "%s %s",
                    i         ? "    "
                    : is_same ? "at: "
                              : "was:",
                    i < QUOTED_LINES ? g_strstrip(lines[i]) : "…");
        layout_add_line(layout, row, NULL);
    }
}

static void lay_out_answer(const cJSON *comment, const Styled *margin, Layout *layout)
{
    if (!json_get(comment, "answer"))
        return;
    g_autoptr(Styled) text = styled_of(ROLE_ACCENT, "agent  ");

    styled_add(text, ROLE_TEXT, json_string(comment, "answer", ""));
    styled_wrap(text, layout->width, margin, margin, layout->rows);
}

void comment_rows_lay_out(CommentRows *rows, gconstpointer anchor, guint item, Layout *layout)
{
    for (guint i = 0; i < rows->spots->len; i++) {
        CommentSpot *spot = &g_array_index(rows->spots, CommentSpot, i);

        if (spot->anchor != anchor)
            continue;
        gboolean sent = json_true(spot->comment, "sent");
        g_autoptr(Styled) margin = styled_of(sent ? ROLE_MUTED : ROLE_WAITING, "   ┃ ");
        g_autoptr(Styled) head = styled_of(ROLE_USER, "you");

        add_place(head, spot);
        add_state(head, spot->comment, rows->is_working);
        spot->item = item;
        spot->first_row = layout->rows->len;
        styled_wrap(head, layout->width, margin, margin, layout->rows);
        layout_add_text(layout, margin, ROLE_TEXT, json_string(spot->comment, "text", ""));
        lay_out_quote(spot, margin, layout);
        lay_out_answer(spot->comment, margin, layout);
        spot->end_row = layout->rows->len;
    }
}

const cJSON *comment_rows_at(const CommentRows *rows, ScrollPlace place)
{
    for (guint i = 0; i < rows->spots->len; i++) {
        const CommentSpot *spot = &g_array_index(rows->spots, CommentSpot, i);

        if (spot->item == place.item && place.row >= spot->first_row && place.row < spot->end_row)
            return spot->comment;
    }
    return NULL;
}

guint comment_rows_start(const CommentRows *rows, guint item)
{
    guint start = G_MAXUINT;

    for (guint i = 0; i < rows->spots->len; i++) {
        const CommentSpot *spot = &g_array_index(rows->spots, CommentSpot, i);

        if (spot->item == item && spot->end_row)
            start = MIN(start, spot->first_row);
    }
    return start;
}

const cJSON *comment_rows_last(const CommentRows *rows, guint item)
{
    for (guint i = rows->spots->len; i-- > 0;) {
        const CommentSpot *spot = &g_array_index(rows->spots, CommentSpot, i);

        if (spot->item == item && spot->end_row)
            return spot->comment;
    }
    return NULL;
}

const cJSON *comment_rows_find(const CommentRows *rows, const char *path, const cJSON *lines)
{
    const cJSON *comment, *found = NULL;
    gint64 first = json_int(lines, "line", 0), last = json_int(lines, "end_line", 0);

    cJSON_ArrayForEach (comment, rows->comments)
        if (json_is(comment, "path", path) && json_int(comment, "line", -1) == first &&
            json_int(comment, "end_line", first) == last &&
            json_true(comment, "old") == json_true(lines, "old"))
            found = comment;
    return found;
}
