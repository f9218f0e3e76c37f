/* Draws the board's rows: two lines for each session, under a heading for each section. */
#pragma once
#include "tui/screen/board/errands.h"
#include "tui/screen/board/roster.h"
#include "tui/widgets/view.h"

/* Where the list stood when it was last drawn, in lines. */
typedef struct {
    int top, height, total;
} BoardScroll;

typedef struct {
    gboolean names_project;
    const char *own_session; /* The one behind the board; or "". */
    const char *needle;      /* To mark; or NULL. */
    const Errands *errands;
} BoardLook;

/* Scrolls as far as it takes to show the selected entry. */
void board_listing_draw(BoardRoster *roster, const BoardLook *look, BoardScroll *scroll,
                        Canvas *canvas);
/* The index of the entry on a line of the canvas; or -1. */
int board_listing_entry_at(const BoardRoster *roster, const BoardScroll *scroll, int y);

void board_add_state(Styled *out, const BoardRow *row); /* "✓ verified" */
void board_add_size(Styled *out, const BoardRow *row);  /* "3 files +14 −3", or nothing. */
