/* Lays out one entry of the trace. */
#pragma once
#include "tui/panes/trace/entries.h"
#include "tui/widgets/scroller.h"

/* Whether opening the entry shows more. */
gboolean entry_can_open(const TraceEntry *entry);
void entry_lay_out(const Entries *entries, guint index, gboolean open, Layout *layout);
/* "41k in (92% cached), 85 out, 1.2 s, $0.01" */
void usage_describe(const StepUsage *usage, Styled *styled);
