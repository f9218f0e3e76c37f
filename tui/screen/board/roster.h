/* The board's rows in their order, which of them is selected, and what they share. */
#pragma once
#include "core/board/row.h"

typedef struct {
    BoardRow *row;
    Urgency section;  /* A session and its children are listed under the most urgent of theirs. */
    guint depth;      /* 1 for a try or a task below its parent, 2 for a try's task. */
    gboolean is_best; /* Of its parent's tries. */
} BoardEntry;

typedef struct BoardRoster BoardRoster;

BoardRoster *board_roster_new(void);
void board_roster_free(BoardRoster *roster);

/* Each of `rows` replaces the one with its key. Returns whether a session that was at work now
 * needs the person. */
gboolean board_roster_update(BoardRoster *roster, const GPtrArray *rows);
const GArray *board_roster_entries(const BoardRoster *roster); /* BoardEntry, in order. */
/* How many sessions are listed in a section. Their children do not count. */
guint board_roster_count(const BoardRoster *roster, Urgency section);

/* The selection stays with its session as the order changes. Until one is made it is the first
 * entry. A key may be selected before its row has come. */
void board_roster_select(BoardRoster *roster, const char *key);
void board_roster_select_at(BoardRoster *roster, int index); /* Held to the range. */
void board_roster_unselect(BoardRoster *roster);
int board_roster_selected_index(const BoardRoster *roster);
BoardRow *board_roster_selected(const BoardRoster *roster); /* NULL while there is none. */

/* The rows that compete with `row` and share just so much with it. Borrowed until the next update.
 */
const GPtrArray *board_roster_sharing(BoardRoster *roster, const BoardRow *row, Overlap overlap);
/* The best of the tries that `row` started and that are not dropped; NULL until they are ranked. */
BoardRow *board_roster_best_try(const BoardRoster *roster, const BoardRow *row);
/* Among ranked tries of which another is still to drop: `row` if it is one, or the best if `row`
 * is their parent. Else NULL. */
BoardRow *board_roster_try_to_keep(const BoardRoster *roster, const BoardRow *row);
