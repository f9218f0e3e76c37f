/* The keys of the Diff pane. Each is given the DiffPane. */
#pragma once
#include "tui/widgets/view.h"

extern const Action diff_actions[];
