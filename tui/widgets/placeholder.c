#include "tui/widgets/placeholder.h"

#include "tui/widgets/markdown.h"

void placeholder_draw(Canvas *canvas, const char *format, ...)
{
    const int widest = 72;
    g_autoptr(GPtrArray) rows = styled_rows_new();
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    markdown_render(text, CLAMP(canvas->width - 2, 1, widest), rows);
    for (guint i = 0; i < rows->len; i++) {
        Styled *row = rows->pdata[i];

        for (guint at = 0; at < row->roles->len; at++)
            if (row->roles->data[at] == ROLE_TEXT)
                row->roles->data[at] = ROLE_MUTED;
        canvas_move(canvas, 1, (int)i + ((int)rows->len + 1 < canvas->height));
        canvas_put_styled(canvas, row);
    }
}
