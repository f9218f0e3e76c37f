#include "tui/panes/output.h"

#include "core/base/text.h"

char *output_plain(const char *output)
{
    g_autofree char *uncoloured = text_without_colour(output);
    GString *plain = g_string_new(NULL);
    gsize line_start = 0;
    gboolean returned = FALSE;

    for (const char *at = uncoloured; *at; at++) {
        if (*at == '\r') {
            returned = TRUE;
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

static void add_count_row(guint count, const char *where, const Styled *margin, Layout *layout)
{
    if (count == 0)
        return;
    Styled *row = layout_add_row(layout);
    styled_add_styled(row, margin);
    styled_addf(row, ROLE_MUTED, "… %u line%s %s", count, count == 1 ? "" : "s", where);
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
    add_count_row(above, "above", margin, layout);
    g_ptr_array_remove_range(rows, 0, extra);
    g_ptr_array_extend_and_steal(layout->rows, g_steal_pointer(&rows));
}

/* Lines that tell what failed, the most telling first, and how many lines before them belong to it.
 */
static const struct {
    const char *pattern;
    int lead;
} failure_signs[] = {
    { "panicked at |^panic: |^\\s*--- FAIL: ", 0 },         /* Rust, Go */
    { "^E   +\\S", 1 },                                     /* pytest */
    { "^\\s*● .*›|^\\s*not ok\\b|^\\s*Failure/Error:", 0 }, /* Jest, TAP, RSpec */
    { "^\\s*[\\w.]*Assertion(Failed)?Error\\b|Assertion .* failed",
      2 }, /* unittest, Node, JUnit, C */
    { "^\\S+[:(]\\d+[:,\\d)]*:? (fatal )?error\\b|^error\\[E\\d+\\]", 0 }, /* Compilers */
    { "^\\s*(FAIL|FAILED|✗|✖|×)[: ]|\\.\\.\\. (FAIL|FAILED|ERROR)$", 0 },
};

/* The start of the line where the first failure begins; or NULL. */
static const char *find_failure(const char *plain)
{
    for (gsize i = 0; i < G_N_ELEMENTS(failure_signs); i++) {
        g_autoptr(GRegex) sign =
            g_regex_new(failure_signs[i].pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        int end = 0;

        if (!g_regex_match(sign, plain, 0, &match) || !g_match_info_fetch_pos(match, 0, NULL, &end))
            continue;
        const char *start = plain + end - 1;
        for (int lines = 0; start > plain; start--)
            if (start[-1] == '\n' && lines++ == failure_signs[i].lead)
                break;
        return start;
    }
    return NULL;
}

void output_lay_out_failure(const char *output, guint max_rows, const Styled *margin,
                            Layout *layout)
{
    g_autofree char *plain = output_plain(output);
    const char *start = find_failure(plain);

    if (!start || text_count_newlines(start, strlen(start)) < max_rows) {
        output_lay_out_tail(output, max_rows, margin, layout);
        return;
    }
    g_autoptr(GPtrArray) rows = styled_rows_new();
    add_count_row(text_count_newlines(plain, start - plain), "above", margin, layout);
    while (*start && rows->len < max_rows) {
        gsize length = strcspn(start, "\n");
        g_autoptr(Styled) line = styled_new();

        styled_add_bytes(line, ROLE_TEXT, start, length);
        if (length > 0)
            styled_wrap(line, layout->width, margin, margin, rows);
        start += length + (start[length] == '\n');
    }
    g_ptr_array_set_size(rows, (int)MIN(rows->len, max_rows));
    g_ptr_array_extend_and_steal(layout->rows, g_steal_pointer(&rows));
    add_count_row(*start ? text_count_newlines(start, strlen(start)) + 1 : 0, "below", margin,
                  layout);
}
