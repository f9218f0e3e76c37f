#include "tui/screen/commands/compare-rows.h"

#include "core/base/text.h"
#include "tui/draw/roles.h"
#include "tui/panes/diff/colours.h"

enum {
    /* The try's own Diff pane shows the rest. */
    MAX_FILE_ROWS = 2000,
    MAX_ROWS = 20000,
    MAX_LINE_BYTES = 2000,
};

/* Writes one side of one file. */
typedef struct {
    GArray *rows;
    Colours *colours;
    int side, width;
    guint first, next;
} Column;

static void row_clear(gpointer data)
{
    CompareRow *row = data;

    for (gsize i = 0; i < G_N_ELEMENTS(row->sides); i++)
        g_clear_pointer(&row->sides[i].text, styled_free);
}

static void put(Column *column, const Styled *lead, const Styled *text, Role ground)
{
    g_autoptr(GPtrArray) wrapped = styled_rows_new();
    g_autoptr(Styled) indent = styled_new();

    styled_addf(indent, ROLE_TEXT, "%*s", lead ? styled_width(lead) : 0, "");
    styled_wrap(text, column->width, lead, indent, wrapped);
    for (guint i = 0; i < wrapped->len; i++) {
        if (column->next == column->rows->len)
            g_array_set_size(column->rows, column->next + 1);
        g_array_index(column->rows, CompareRow, column->next++).sides[column->side] =
            (CompareCell){ g_steal_pointer(&wrapped->pdata[i]), ground };
    }
}

static void put_remark(Column *column, const char *remark)
{
    g_autoptr(Styled) text = styled_of(ROLE_MUTED, remark);

    put(column, NULL, text, ROLE_TEXT);
}

static void put_line(Column *column, const ChangeFile *file, const ChangeLine *line)
{
    gsize length = MIN(line->length, MAX_LINE_BYTES);
    gboolean adds = line->origin == '+', removes = line->origin == '-';
    g_autofree guint8 *classes = colours_classify(column->colours, file, line, length);
    g_autoptr(Styled) lead = styled_new(), text = styled_new();

    styled_addf(lead, ROLE_LINE_NUMBER, "%4d ", removes ? line->old_line : line->new_line);
    styled_addf(lead, adds ? ROLE_ADDED : ROLE_REMOVED, "%c ", line->origin);
    for (gsize i = 0; i < length; i++)
        styled_add_bytes(text, role_for_syntax(classes[i]), line->text + i, 1);
    if (length < line->length)
        styled_add(text, ROLE_MUTED, "…");
    put(column, lead, text, adds ? ROLE_ADDED_LINE : removes ? ROLE_REMOVED_LINE : ROLE_TEXT);
}

static void put_hunks(Column *column, const ChangeFile *file)
{
    for (guint h = 0; h < file->hunks->len; h++) {
        const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[h])->lines;

        if (h)
            put_remark(column, "   …");
        for (guint i = 0; i < lines->len; i++) {
            if (column->next - column->first >= MAX_FILE_ROWS || column->next >= MAX_ROWS) {
                put_remark(column, "Open the try for the rest of this file.");
                return;
            }
            put_line(column, file, &g_array_index(lines, ChangeLine, i));
        }
    }
}

static gboolean is_same(const ChangeFile *a, const ChangeFile *b)
{
    return a && b && g_str_equal(a->id, b->id);
}

static void put_file(Column *column, const char *path, const ChangeFile *file, gboolean is_in_both)
{
    static const char *const kinds[] = { [FILE_ADDED] = "new ",
                                         [FILE_MODIFIED] = "",
                                         [FILE_DELETED] = "deleted ",
                                         [FILE_RENAMED] = "renamed " };
    g_autoptr(Styled) heading = styled_of(file ? ROLE_PATH : ROLE_MUTED, path);

    styled_addf(heading, ROLE_MUTED, "  %s", file ? kinds[file->status] : "not changed");
    if (file)
        styled_add_counts(heading, file->added, file->removed);
    if (is_in_both)
        styled_add(heading, ROLE_MUTED, "  the same in both");
    put(column, NULL, heading, ROLE_BAR);
    if (file && (file->binary || change_is_too_large(file)))
        put_remark(column, file->binary ? "A binary file." : "Too large to show.");
    else if (file)
        put_hunks(column, file);
}

static const ChangeFile *file_at(const Change *change, guint index)
{
    return index < change->files->len ? change->files->pdata[index] : NULL;
}

GArray *compare_rows_new(const Change *left, const Change *right, int width)
{
    GArray *rows = g_array_new(FALSE, TRUE, sizeof(CompareRow));
    Colours *colours = colours_new();

    g_array_set_clear_func(rows, row_clear);
    for (guint l = 0, r = 0; file_at(left, l) || file_at(right, r);) {
        const ChangeFile *a = file_at(left, l), *b = file_at(right, r);
        int order = !a ? 1 : !b ? -1 : strcmp(a->path, b->path);
        const ChangeFile *files[] = { order <= 0 ? a : NULL, order >= 0 ? b : NULL };
        const ChangeFile *either = files[0] ? files[0] : files[1];
        guint first = rows->len;

        for (int side = 0; either && side < 2; side++)
            put_file(&(Column){ rows, colours, side, width, first, first }, either->path,
                     files[side], is_same(files[0], files[1]));
        g_array_index(rows, CompareRow, first).begins_file = TRUE;
        l += order <= 0;
        r += order >= 0;
    }
    colours_free(colours);
    return rows;
}
