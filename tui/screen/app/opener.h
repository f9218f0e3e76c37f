/* An opener is a pane's key that has opened a box or led to the composer, such as c or i. It may
 * have been the first letter of a sentence, so it is kept until that is known. */
#pragma once
#include "tui/widgets/ui.h"

typedef struct Opener Opener;

Opener *opener_new(const Ui *ui);
void opener_free(Opener *opener);

/* Call it just after the key has run. `draft` is the composer's text from before. */
void opener_begin(Opener *opener, const char *character, const char *draft);
void opener_forget(Opener *opener);
/* Forgets it if its box has closed. Call it after each key. */
void opener_note_boxes(Opener *opener);
const char *opener_draft(const Opener *opener);

/* For each later key, before it runs. Returns the sentence so far, this key included, if the key
 * shows that it is one; else NULL. The caller frees it. */
char *opener_follow(Opener *opener, const char *key, gboolean follows_pause);
/* The opener and what was typed into its prompt, if they may be a sentence that only the user can
 * tell from a comment; else NULL. The caller frees it. */
char *opener_possible_sentence(const Opener *opener);
/* Offers that sentence, if there is one, in the composer's place. */
void opener_draw(const Opener *opener, Canvas *screen, Rect composer);
