/* A box with a list that typing filters. */
#pragma once
#include "tui/widgets/ui.h"

extern const BoxOps picker_box;

/* Gets the row that was chosen. It is not called when the user cancels. */
typedef void (*OnPick)(gpointer self, guint index);

typedef struct {
    const char *title;
    const char *intro; /* Markdown above the list; or NULL. */
    OnPick on_pick;    /* Enter. */
    OnPick on_other;   /* A second thing to do with a row, which `intro` explains; or NULL. */
    gpointer self;
} Pick;

/* `rows` is from styled_rows_new(). */
void picker_open_take(Ui *ui, const char *title, GPtrArray *rows, OnPick on_pick, gpointer self);
void picker_open_full_take(Ui *ui, const Pick *pick, GPtrArray *rows);
/* Whether that filter would leave any row. `self` is that of a Box with `picker_box`. */
gboolean picker_matches(gpointer self, const char *filter);
