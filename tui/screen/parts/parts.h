/* The parts that the slash commands, the composer and the frame work with. Each has its own header;
 * this only hands them round. Panes get a Host instead. */
#pragma once
#include "tui/panes/panes.h"
#include "tui/screen/parts/background.h"
#include "tui/screen/parts/departure.h"
#include "tui/screen/parts/dialog.h"
#include "tui/screen/parts/status.h"

typedef struct Board Board;

typedef struct {
    const Project *project;
    const Settings *settings;
    Ui *ui;
    Requests *requests;
    Panes *panes;
    Status *status;
    Background *background;
    Editor *draft; /* What stands in the composer. */
    Board *board;
    Dialog dialog;
    Departure departure;
    gboolean board_only;                        /* There is no session behind the board. */
    gboolean in_setup;                          /* There is no agent, since no model is set up. */
    const char *(*guide)(const Status *status); /* In the demo: says what to try next. */
} AppParts;

/* The topmost box, else panes_active(). */
Window *parts_active_window(const AppParts *parts);
/* Whether keys go to the composer, or to the question above it. */
gboolean parts_composer_has_keys(const AppParts *parts);
void parts_send_message(AppParts *parts, const char *text);
