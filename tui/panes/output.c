#include "tui/panes/output.h"

#include "core/base/text.h"

/* The length of a sequence that sets a colour or clears the line; 0 if `text` starts with none. */
static gsize styling_length(const char *text)
{
    if (!g_str_has_prefix(text, "\x1b["))
        return 0;
    gsize end = 2 + strspn(text + 2, "0123456789;:");
    return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

char *output_plain(const char *output)
{
    GString *plain = g_string_new(NULL);
    gsize line_start = 0;
    gboolean returned = FALSE;

    for (const char *at = output; *at; at++) {
        gsize skipped = styling_length(at);

        if (skipped > 0 || *at == '\r') {
            returned |= *at == '\r';
            at += MAX(skipped, 1) - 1;
            continue;
        }
        if (returned && *at != '\n')
            g_string_truncate(plain, line_start);
        returned = FALSE;
        g_string_append_c(plain, *at);
        if (*at == '\n')
            line_start = plain->len;
    }
    return g_strchomp(g_string_free(plain, FALSE));
}

void output_lay_out_tail(const char *output, guint max_rows, const Styled *margin, Layout *layout)
{
    g_autofree char *plain = output_plain(output);
    const char *start = plain + strlen(plain);

    for (guint lines = 0; start > plain; start--)
        if (start[-1] == '\n' && ++lines == max_rows)
            break;
    g_autoptr(Styled) tail = styled_of(ROLE_TEXT, start);
    g_autoptr(GPtrArray) rows = styled_rows_new();
    if (*plain)
        styled_wrap(tail, layout->width, margin, margin, rows);

    guint extra = rows->len > max_rows ? rows->len - max_rows : 0;
    guint above = text_count_newlines(plain, start - plain) + extra;
    if (above > 0) {
        Styled *row = layout_add_row(layout);

        styled_add_styled(row, margin);
        styled_addf(row, ROLE_MUTED, "… %u line%s above", above, above == 1 ? "" : "s");
    }
    g_ptr_array_remove_range(rows, 0, extra);
    g_ptr_array_extend_and_steal(layout->rows, g_steal_pointer(&rows));
}
