/* The Tasks pane: the plan as a graph, and the checks. */
#pragma once
#include "tui/panes/panes.h"

extern const PaneOps tasks_pane;
