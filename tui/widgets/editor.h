/* Editable UTF-8 text of several lines, with readline's keys. */
#pragma once
#include "tui/widgets/view.h"

typedef struct Editor Editor;

extern const Action editor_actions[];

Editor *editor_new(void);
void editor_free(Editor *editor);

const char *editor_text(const Editor *editor);
gboolean editor_is_empty(const Editor *editor);
gsize editor_caret(const Editor *editor);
void editor_set(Editor *editor, const char *text); /* The caret goes to the end. */
/* The same, but selected: an edit replaces it all, and moving the caret keeps it. */
void editor_propose(Editor *editor, const char *text);
gboolean editor_is_proposal(const Editor *editor);
void editor_insert(Editor *editor, const char *text);
/* Replaces what lies between `start` and the caret. */
void editor_replace(Editor *editor, gsize start, const char *text);
void editor_conceal(Editor *editor); /* Draw dots, as for a key. */
/* Moves a row up (-1) or down (1) as last drawn; FALSE when there is none. */
gboolean editor_move_row(Editor *editor, int direction);

int editor_rows(Editor *editor, int width);
void editor_draw(Editor *editor, Canvas *canvas, const char *placeholder, gboolean focused);
