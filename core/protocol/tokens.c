#include "core/protocol/tokens.h"

void tokens_mark_common(Token *a, gsize a_count, Token *b, gsize b_count)
{
    gsize stride = b_count + 1;
    g_autofree guint *best = g_new0(guint, (a_count + 1) * stride);
    for (gsize i = a_count; i-- > 0;) {
        for (gsize j = b_count; j-- > 0;) {
            guint *cell = &best[i * stride + j];

            *cell = span_equal(a[i].text, b[j].text) ? cell[stride + 1] + span_length(a[i].text)
                                                     : MAX(cell[stride], cell[1]);
        }
    }
    for (gsize i = 0, j = 0; i < a_count && j < b_count;) {
        if (span_equal(a[i].text, b[j].text))
            a[i++].common = b[j++].common = TRUE;
        else if (best[(i + 1) * stride + j] >= best[i * stride + j + 1])
            i++;
        else
            j++;
    }
}
