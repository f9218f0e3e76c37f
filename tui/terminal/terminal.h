/* The real terminal, through ncurses. One at a time, on the main thread. However the process ends,
 * short of SIGKILL, the terminal is left as it was found. */
#pragma once
#include "tui/terminal/grid.h"

typedef struct Terminal Terminal;

/* Fails with BELAY_ERROR_USAGE when there is no usable terminal, or no such theme. */
Terminal *terminal_open(const char *theme, GError **error);
void terminal_close(Terminal *terminal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terminal, terminal_close)

/* A blank grid of the terminal's size now. Showing it sends only what changed. */
Grid *terminal_new_grid(Terminal *terminal);
void terminal_show_take(Terminal *terminal, Grid *grid);
void terminal_repaint(Terminal *terminal); /* The next grid is sent whole. */

/* Between these two another program has the terminal. */
void terminal_leave(Terminal *terminal);
void terminal_enter(Terminal *terminal);
gboolean terminal_is_held(const Terminal *terminal);
/* Runs a program on the terminal and waits for it. Fails unless it exits with 0. */
gboolean terminal_run(Terminal *terminal, const char *const *argv, GError **error);
void terminal_suspend(Terminal *terminal); /* Returns when the shell continues the job. */

gboolean terminal_set_theme(Terminal *terminal, const char *theme, GError **error);
void terminal_set_backdrop(Terminal *terminal, Backdrop backdrop);
void terminal_set_mouse(Terminal *terminal, gboolean capture);
gboolean terminal_has_mouse(const Terminal *terminal);
void terminal_set_title(Terminal *terminal, const char *title);
void terminal_ring(Terminal *terminal);
void terminal_copy(Terminal *terminal, const char *text);
