/* The actions that belong to no one pane. Each is given the AppParts. */
#pragma once
#include "tui/widgets/view.h"

extern const Action global_actions[], pane_actions[], move_actions[], box_actions[];
