/* The words on a session's sheet: all that the board knows of it. */
#pragma once
#include "tui/screen/board/roster.h"
#include "tui/widgets/ui.h"

/* What the other sessions share with `row`, as it stands now. May be empty. */
Styled *sheet_describe_sharing(BoardRoster *roster, const BoardRow *row);
/* `opening` (may be NULL) says what a yes would do. */
void sheet_render(Ui *ui, const BoardRow *row, const char *opening, const Styled *sharing,
                  int width, GPtrArray *rows);
