/* Keeps a sentence that is typed into a pane by mistake from doing anything.
 *
 * A key that changes something (see KeyCare) is held until its run (see key-run.h) ends, at a pause
 * or at a key that is no character. A run that cannot be a word is then carried out. One that can
 * is doubted, and stays held until the user says which it was. One that meets a character which is
 * no key is a sentence, and goes on in the composer. Nothing is done and then undone. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct Typing Typing;

/* The keys that apply while something is held. Each is given the Typing. */
extern const Action held_actions[];
/* The same in a prompt that a letter has opened; see opener.h. */
extern const Action opener_actions[];

Typing *typing_new(AppParts *parts);
void typing_free(Typing *typing);

/* For each key, before its action runs; `action` is NULL for a key that does nothing now. TRUE when
 * the key is used up. Else run its action, and then call typing_after_key(). */
gboolean typing_take_key(Typing *typing, const char *key, const Action *action);
void typing_after_key(Typing *typing, const char *key, const Action *action);
/* Before a click, a turn of the wheel, and a paste. */
void typing_before_click(Typing *typing);
void typing_before_wheel(Typing *typing);
void typing_before_paste(Typing *typing);
/* Call it whenever time has passed, and at the latest after typing_timeout_ms(); -1 is never. */
void typing_on_time(Typing *typing);
int typing_timeout_ms(const Typing *typing);

/* Shows what is held, if anything is, in the composer's place. */
void typing_draw(const Typing *typing, Canvas *screen, Rect composer);
