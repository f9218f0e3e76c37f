/* The time in milliseconds. */
#pragma once
#include <glib.h>

/* For waits and durations: it never goes back. */
static inline gint64 clock_steady_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

/* Since 1970, for what is stored. */
static inline gint64 clock_wall_ms(void)
{
    return g_get_real_time() / 1000;
}
