/* A view is what a pane or a box draws, and the keys that it takes. Main thread; nothing here
 * waits.
 *
 * The workstation draws a view's frame, and draws everything again after any event or key, so keep
 * `draw` proportional to the rows that show. */
#pragma once
#include "tui/draw/canvas.h"

/* A named thing that keys do. Users rebind it as `[keys] VIEW.NAME = KEY KEY`. Keys are written
 * y, A, ?, Enter, Space, Tab, Shift+Tab, Esc, Backspace, Up, PgDn, Home, F4, Ctrl+O, Alt+B. */
typedef struct {
    const char *name; /* "accept-hunk" */
    const char *keys; /* Separated by spaces; hints show the first. */
    const char *hint; /* A word or two for the footer, most useful first; NULL: only in F1. */
    const char *help; /* A phrase for F1. */
    void (*run)(gpointer self);
    gboolean (*applies)(gpointer self); /* NULL: always. If not, no hint and no run. */
} Action;

/* The workstation binds these for every pane: arrows, hjkl, PgUp, PgDn, g, G, Home, End. A view's
 * own keys come first. Tab, Esc, z (zoom), / (search), Ctrl+N and Ctrl+P (next and previous
 * match), ?, i, q and : are the workstation's too. */
typedef enum {
    MOVE_UP,
    MOVE_DOWN,
    MOVE_LEFT,
    MOVE_RIGHT,
    MOVE_PAGE_UP,
    MOVE_PAGE_DOWN,
    MOVE_TOP,
    MOVE_BOTTOM,
    MOVE_WHEEL_UP, /* Scroll three rows. Also comes without the focus, as do the pages. */
    MOVE_WHEEL_DOWN,
} Move;

/* In rows, for the scroll bar in the frame. All zero for none. */
typedef struct {
    gsize top, total;
} Extent;

/* Every function but `destroy` and `draw` may be NULL. */
typedef struct {
    const char *name;      /* "diff" */
    const char *title;     /* "Diff" */
    const Action *actions; /* Ends with a zeroed row. */
    void (*destroy)(gpointer self);
    /* What follows the title in the frame, and what stands at its right end. */
    void (*describe)(gpointer self, Styled *left, Styled *right);
    /* The canvas is blank and at least 1x1. Only panes that show are drawn. */
    void (*draw)(gpointer self, Canvas *canvas, gboolean focused);
    Extent (*extent)(gpointer self); /* Asked after `draw`. */
    void (*move)(gpointer self, Move move);
    void (*click)(gpointer self, int x, int y); /* In the canvas last drawn. */
    /* Goes to the next (1) or previous (-1) match; FALSE if there is none. "" ends the search. */
    gboolean (*find)(gpointer self, const char *text, int direction);
} ViewOps;

/* A view on the screen. */
typedef struct {
    const ViewOps *ops;
    gpointer self;
    char *title, *search;
    Rect rect; /* With its frame, as last drawn; empty while hidden. */
} Window;

void window_clear(Window *window); /* Destroys its view. */

/* Gets what the user wrote. It is not called when they cancel, nor after the views are destroyed.
 */
typedef void (*OnText)(gpointer self, const char *text);
