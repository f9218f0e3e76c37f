/* The Notes pane: PLAN, STATE and HANDOFF, and the facts in them. */
#pragma once
#include "tui/panes/panes.h"

extern const PaneOps notes_pane;

/* Gives Notes the keys, on the tab `what`: "plan", "state" or "handoff". */
void notes_open(Panes *panes, const char *what);
