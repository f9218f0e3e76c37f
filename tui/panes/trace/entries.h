/* A session's events, folded into the entries that the Trace pane lists. An entry keeps its index
 * for good. */
#pragma once
#include "tui/panes/trace/entry.h"

typedef struct Entries Entries;

/* `on_change` is told of every entry that is altered after it was added. */
Entries *entries_new(void (*on_change)(gpointer data, guint index), gpointer data);
void entries_free(Entries *entries);

void entries_fold(Entries *entries, const cJSON *event);
guint entries_count(const Entries *entries);
TraceEntry *entries_at(const Entries *entries, guint index);
/* That of the step which the entry is part of; or NULL. */
const StepUsage *entries_usage(const Entries *entries, guint index);
/* Puts a call's whole output in the place of its body. */
void entries_set_output(Entries *entries, guint index, const char *text);
