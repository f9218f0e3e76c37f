/* Numbers as a person reads them: short enough for a glance. Returned by value, so that
 * `figure_tokens(n).text` can be an argument. */
#pragma once
#include <glib.h>

typedef struct {
    char text[32];
} Figure;

Figure figure_tokens(gint64 count); /* 850, 4.1k, 41k, 1.0M */
Figure figure_duration(gint64 ms);  /* 2 ms, 0.8 s, 2m10s, 1h05m */
Figure figure_cost(double dollars); /* $0.04, $0.0012 */

/* The most of a check's command that begins an "evidence_text". */
#define CHECK_NAME_CHARACTERS 80
