/* A command's output, as the panes show it. */
#pragma once
#include "tui/widgets/scroller.h"

/* What a terminal would have left of it: no colour codes, and only the last state of a line that
 * was drawn over. Other escapes stay, to be spelled out. */
char *output_plain(const char *output);

/* Appends its last rows, at most `max_rows`, after a row that says how many lines come before. */
void output_lay_out_tail(const char *output, guint max_rows, const Styled *margin, Layout *layout);

/* The same for a command that failed: the rows that tell its first failure, where the output has
 * any that belay knows. A test runner's last rows are mostly a count, or its standard error. */
void output_lay_out_failure(const char *output, guint max_rows, const Styled *margin,
                            Layout *layout);
