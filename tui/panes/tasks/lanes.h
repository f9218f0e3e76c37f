/* Draws a dependency graph as `git log --graph` draws commits: a row for each task, below all that
 * it depends on, and a lane that runs down from a task to the last one that needs it. */
#pragma once
#include "core/base/json.h"
#include "tui/draw/styled.h"

typedef struct {
    const cJSON *task;
    Styled *node;  /* The lanes on the task's own row, with its status glyph. */
    Styled *below; /* The lanes under that row. */
    /* The next task sits in this one's lane, so that only a `below` row shows the edge. */
    gboolean needs_link;
} LaneRow;

/* LaneRow, all as wide as each other; `tasks` are borrowed. An edge that other edges imply is left
 * out, as is one to an unknown task or in a cycle. */
GArray *lanes_lay_out(const cJSON *tasks);
