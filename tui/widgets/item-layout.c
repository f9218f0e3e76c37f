#include "tui/widgets/item-layout.h"

typedef struct {
    guint row;
    int x, width;
    Role ground;
} Tint;

Layout *layout_new(int width)
{
    Layout *layout = g_new0(Layout, 1);

    layout->width = width;
    layout->rows = styled_rows_new();
    layout->tints = g_array_new(FALSE, FALSE, sizeof(Tint));
    return layout;
}

void layout_free(Layout *layout)
{
    g_ptr_array_unref(layout->rows);
    g_array_unref(layout->tints);
    g_free(layout);
}

Styled *layout_add_row(Layout *layout)
{
    Styled *row = styled_new();

    g_ptr_array_add(layout->rows, row);
    return row;
}

void layout_add_text(Layout *layout, const Styled *margin, Role role, const char *text)
{
    g_autoptr(Styled) styled = styled_of(role, text);

    styled_wrap(styled, layout->width, margin, margin, layout->rows);
}

void layout_add_line(Layout *layout, const Styled *left, const Styled *right)
{
    Styled *row = layout_add_row(layout);
    int right_width = right ? styled_width(right) : 0;
    int room = layout->width - (right_width ? right_width + 1 : 0);

    styled_add_styled(row, left);
    if (styled_width(row) > room) {
        gsize length = glyphs_fit(row->text->str, row->text->len, room - 1);

        g_string_truncate(row->text, length);
        g_byte_array_set_size(row->roles, length);
        styled_add(row, ROLE_MUTED, "…");
    }
    if (right_width) {
        styled_addf(row, ROLE_TEXT, "%*s", MAX(room - styled_width(row), 0) + 1, "");
        styled_add_styled(row, right);
    }
}

void layout_add_heading(Layout *layout, const char *text)
{
    layout_add_row(layout);
    styled_addf(layout_add_row(layout), ROLE_HEADING, " %s", text);
    layout->lead = layout->rows->len;
}

void layout_tint(Layout *layout, guint row, int x, int width, Role ground)
{
    Tint tint = { row, x, width, ground };

    g_array_append_val(layout->tints, tint);
}

void layout_draw_row(const Layout *layout, guint row, Canvas *canvas, int y)
{
    canvas_move(canvas, 0, y);
    canvas_put_fitted(canvas, layout->rows->pdata[row], canvas->width);
    for (guint i = 0; i < layout->tints->len; i++) {
        const Tint *tint = &g_array_index(layout->tints, Tint, i);

        if (tint->row == row)
            canvas_tint(canvas, (Rect){ tint->x, y, tint->width, 1 }, tint->ground);
    }
}
