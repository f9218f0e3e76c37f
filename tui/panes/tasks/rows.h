/* Lays out a task, and one of the user's checks. */
#pragma once
#include "tui/panes/tasks/lanes.h"
#include "tui/widgets/scroller.h"

typedef enum {
    DETAIL_LEAST, /* One row, where the graph allows. */
    DETAIL_STATUS,
    DETAIL_ALL,
} Detail;

/* `evidence` is the last "check" event of that task or command; or NULL. `activity` is what its
 * agent does now; or NULL. */
void task_lay_out(const LaneRow *row, const cJSON *evidence, const char *activity, Detail detail,
                  Layout *layout);
void check_lay_out(const char *command, const cJSON *evidence, gboolean is_stale, gboolean open,
                   Layout *layout);
