/* Tells a sentence that is typed into a pane by mistake from keys that are meant for the pane.
 *
 * Keys that follow each other quickly are a burst. A burst is a sentence when it mixes letters that
 * nobody would press in one go, and one of them is risky or does nothing. Until a burst ends, what
 * its risky keys do is not final (see KeyCare). A sentence goes on in the composer. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct Typing Typing;

Typing *typing_new(AppParts *parts);
void typing_free(Typing *typing);

/* For each key, before its action runs; `action` is NULL for an unbound key. TRUE when the key is
 * used up, and its action must not run now. */
gboolean typing_take_key(Typing *typing, const char *key, const Action *action);
/* Ends the burst as keys for the pane, before any other input is handled. */
void typing_end(Typing *typing);
/* Until a burst with a risky key ends by itself; -1 if there is none. At 0, call typing_end(). */
int typing_timeout_ms(const Typing *typing);
