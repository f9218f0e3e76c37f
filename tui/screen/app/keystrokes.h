/* The letters that were last typed into a pane, and where a sentence among them would begin. They
 * are judged by their spelling and by the typist's own rhythm, so it works at any speed. */
#pragma once
#include <glib.h>

enum {
    /* Keys that are closer together than this belong together. */
    QUICK_GAP_MS = 450,
    /* A pause parts two keys when it is this many times every gap after it. */
    PAUSE_FACTOR = 8,
};

typedef struct {
    char text[8]; /* One character. */
    gint64 ms;
    guint answers;     /* PaneOps.count_answers() before the key ran. */
    gboolean is_risky; /* It has a KeyCare. */
    gboolean in_pane;  /* Else it went to a box or the composer, where an earlier key had led. */
} Keystroke;

/* Each takes a GArray of Keystroke that is not empty. */

/* The keys from `start` on are text. Returns the first key that may be of the same sentence. */
guint keystrokes_sentence_start(const GArray *keys, guint start);
/* Where a word begins that the last key has made plain, and that holds a risky key; or -1. A word
 * that did no harm is left where it went, since it may be meant there. */
int keystrokes_find_opener(const GArray *keys);
/* The time between the last key and the one before it; 0 if there is none. */
gint64 keystrokes_last_gap_ms(const GArray *keys);
char *keystrokes_text(const GArray *keys, guint start);
