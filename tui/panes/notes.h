/* The Notes pane: PLAN, STATE and HANDOFF, and the facts in them. */
#pragma once
#include "tui/view.h"

/* Gives Notes the keys, on the tab `what`: "plan", "state" or "handoff". */
void notes_open(App *app, const char *what);
