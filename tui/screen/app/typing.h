/* Tells a sentence that is typed into a pane by mistake from keys that are meant for the pane.
 *
 * At any speed, keys are a sentence once they hold a letter that is no key of the pane, or spell a
 * word (see keystrokes.h). The pane then takes back what the sentence has answered,
 * and the text goes on in the composer.
 *
 * Keys that follow each other quickly are a burst. Until it ends, what its risky keys do is not
 * final (see KeyCare), so a quick sentence leaves nothing to take back. A burst is also a sentence
 * when another kind of key follows a risky one. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct Typing Typing;

Typing *typing_new(AppParts *parts);
void typing_free(Typing *typing);

/* For each key, before its action runs; `action` is NULL for a key that does nothing now. TRUE when
 * the key is used up, and its action must not run now. */
gboolean typing_take_key(Typing *typing, const char *key, const Action *action);
/* Before a click or a paste: the keys so far begin no sentence. */
void typing_break(Typing *typing);
/* Until keys that wait for the next one are settled; -1 if none wait. At 0, call typing_pause(). */
int typing_timeout_ms(const Typing *typing);
void typing_pause(Typing *typing);
