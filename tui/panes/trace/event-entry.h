/* The events that make an entry all by themselves. */
#pragma once
#include "tui/panes/trace/entry.h"

/* Fills in a blank entry. FALSE, leaving it alone, for an event that makes none. */
gboolean entry_from_event(TraceEntry *entry, const cJSON *event);
