/* Which files the user has seen. A file is ticked by hand, or once all its hunks have been on the
 * screen while Diff had the keys. The session remembers it, and says so in "review_state" events.
 */
#pragma once
#include "tui/panes/diff/listing.h"
#include "tui/panes/requests.h"

typedef enum {
    TICK_NONE,
    TICK_SEEN,
    TICK_CHANGED, /* It was seen, with other content. */
} Tick;

typedef struct Ticks Ticks;

Ticks *ticks_new(Requests *requests);
void ticks_free(Ticks *ticks);

void ticks_set(Ticks *ticks, const cJSON *review_state);
Tick ticks_of(const Ticks *ticks, const ChangeFile *file); /* Of a pending file. */
guint ticks_count(const Ticks *ticks, Tick tick);
void ticks_toggle(Ticks *ticks, const ChangeFile *file);

/* Takes note of a piece that has been on the screen whole, itself or as its group's row. */
void ticks_note_piece(Ticks *ticks, const Piece *piece);
/* Ticks the files of `shown` whose pieces were all noted, if `pending` has the same new content. */
void ticks_send(Ticks *ticks, const DiffListing *shown, const DiffListing *pending);
