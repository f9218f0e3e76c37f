#include "core/protocol/figures.h"

static G_GNUC_PRINTF(1, 2) Figure figure(const char *format, ...)
{
    Figure result;
    va_list args;

    va_start(args, format);
    g_vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

Figure figure_tokens(gint64 count)
{
    if (count < 1000)
        return figure("%d", (int)count);
    if (count < 999500)
        return figure("%.*fk", count < 9950, (double)count / 1e3);
    return figure("%.1fM", (double)count / 1e6);
}

Figure figure_duration(gint64 ms)
{
    int seconds = (int)MIN(ms / 1000, G_MAXINT);

    if (ms < 100)
        return figure("%d ms", (int)ms);
    if (seconds < 60)
        return figure("%.1f s", (double)ms / 1e3);
    if (seconds < 3600)
        return figure("%dm%02ds", seconds / 60, seconds % 60);
    return figure("%dh%02dm", seconds / 3600, seconds / 60 % 60);
}

Figure figure_cost(double dollars)
{
    return figure("$%.*f", dollars > 0 && dollars < 0.01 ? 4 : 2, dollars);
}
