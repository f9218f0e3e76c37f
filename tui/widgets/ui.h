/* How any view reaches the user: the terminal, the keys, the flash and the boxes. */
#pragma once
#include "tui/terminal/terminal.h"
#include "tui/widgets/box.h"
#include "tui/widgets/flash.h"
#include "tui/widgets/keymap.h"

typedef struct {
    Terminal *terminal; /* Borrowed. Without one, whatever needs it is skipped. */
    Keymap *keymap;
    Flash *flash;
    GPtrArray *boxes;
    gint64 now_ms, last_key_ms; /* Monotonic. */
    const char *repeated;       /* See ui_is_repeat(). */
    gboolean holds_keys; /* The key that runs now may yet turn out to be part of a sentence. */
    char *edit_folder;   /* Holds the copies for $EDITOR; NULL until the first. */
} Ui;

Ui *ui_new(void);
void ui_free(Ui *ui);

void ui_flash(Ui *ui, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The first key of "diff.accept-hunk" or "global.diff", as the user has bound it; never NULL. */
const char *ui_key(const Ui *ui, const char *action);
/* For a key that does more the second time: whether the key before this one did `what` too. */
gboolean ui_is_repeat(Ui *ui, const char *what);
void ui_copy(Ui *ui, const char *text);
