/* What every pane scrolls: a list of items of any height, with a cursor. Only items near the screen
 * are laid out, and places are counted from an item, so that growth elsewhere moves nothing. */
#pragma once
#include "tui/widgets/item-layout.h"
#include "tui/widgets/view.h"

typedef struct {
    guint item, row;
} ScrollPlace;

typedef struct {
    guint (*count)(gpointer data);
    gboolean (*shows)(gpointer data, guint item); /* NULL: all do. */
    void (*lay_out)(gpointer data, guint item, Layout *layout);
    /* Whether the item's source holds `needle`, in any letter case. It may unfold the item.
     * NULL: the rows are searched. */
    gboolean (*holds)(gpointer data, guint item, const char *needle);
    /* The last of a run of items that do not show, from `item` in `direction`; else `item`. It
     * spares asking about each. May be NULL. */
    guint (*skip)(gpointer data, guint item, int direction);
} ScrollerOps;

typedef struct {
    const ScrollerOps *ops;
    gpointer data;
    ScrollPlace top, cursor;
    int width, height;
    int top_margin;     /* Rows that the cursor keeps above it. */
    int cursor_width;   /* Columns that show the cursor; 0 for all. */
    gboolean tails;     /* Reaching the end starts `following`. */
    gboolean following; /* The last row stays in sight as the list grows. */
    GArray *drawn;      /* The ScrollPlace of each row, as last drawn. */
    char *needle;
    GHashTable *layouts;
} Scroller;

Scroller *scroller_new(const ScrollerOps *ops, gpointer data);
void scroller_free(Scroller *scroller);

/* Call these when an item, or any item, would now be laid out differently. */
void scroller_forget(Scroller *scroller, guint item);
void scroller_forget_all(Scroller *scroller);

/* The item under the cursor; -1 when none shows. */
int scroller_current(Scroller *scroller);
/* Puts the cursor on `first`, and scrolls to show as much as fits of all up to `last`. */
void scroller_reveal(Scroller *scroller, guint first, guint last);
/* Scrolls down until a place shows. The cursor moves only if it would go out of sight. */
void scroller_show(Scroller *scroller, ScrollPlace place);
/* The rows of an item, which is laid out if need be. */
guint scroller_item_rows(Scroller *scroller, guint item);
/* Moves the cursor to the start of the next (1) or previous (-1) item. */
void scroller_skip(Scroller *scroller, int direction);
/* Puts the cursor on a place, and that place on row `y`. */
void scroller_put_cursor(Scroller *scroller, ScrollPlace place, int y);
int scroller_cursor_y(Scroller *scroller);
/* Drawing does this too. */
void scroller_resize(Scroller *scroller, int width, int height);

/* These four are as in ViewOps. Drawing gives FALSE when no item shows, and a click TRUE when it
 * hit the row that already had the cursor. */
gboolean scroller_draw(Scroller *scroller, Canvas *canvas, gboolean focused);
void scroller_move(Scroller *scroller, Move move);
gboolean scroller_click(Scroller *scroller, int y);
gboolean scroller_find(Scroller *scroller, const char *text, int direction);
/* An estimate: items out of sight count as one row each. */
Extent scroller_extent(Scroller *scroller);
