/* The Context pane: how full the window is, and what the model is sent. */
#pragma once
#include "tui/panes/panes.h"

extern const PaneOps context_pane;
