/* The events that make an entry all by themselves, and the words for each. */
#pragma once
#include "tui/panes/trace/entries.h"

/* Fills in a blank entry. FALSE, leaving it alone, for an event that makes none. */
gboolean remark_describe(Entry *entry, const cJSON *event);
