/* Going back to an earlier step, for the Trace pane, /rewind and /undo. */
#pragma once
#include "tui/panes/requests.h"
#include "tui/widgets/picker.h"

typedef enum {
    REWIND_BOTH,
    REWIND_FILES,
    REWIND_CONVERSATION,
} RewindKind;

/* Asks what is to go back to just after `step`. The index that `on_pick` gets is a RewindKind. */
void rewind_ask(Ui *ui, gint64 step, OnPick on_pick, gpointer self);
/* The request, for requests_send_take(). A step of -1 is the one before the last that changed
 * files. */
cJSON *rewind_request(Requests *requests, gint64 step, RewindKind kind);
