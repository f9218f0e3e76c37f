/* The board: every session in one list, those that need the person first. It is a box that fills
 * the screen, so the session behind it stays attached. Main thread. */
#pragma once
#include "tui/screen/board/board-host.h"
#include "tui/screen/parts/parts.h"

Board *board_new(AppParts *parts); /* Adds its keys to the keymap. */
void board_free(Board *board);     /* After the boxes. */

/* Without a host, as in the demo, it does not open. `host` must outlive it. */
void board_set_host(Board *board, BoardHost *host);
void board_open(Board *board);

int board_fd(const Board *board);     /* Readable when board_on_wake() has work. */
gboolean board_on_wake(Board *board); /* Returns whether the screen may have changed. */
/* Whether the person has had it open since belay started, and so knows of the other sessions. */
gboolean board_has_shown(const Board *board);
