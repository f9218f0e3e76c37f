/* Common starts of a sentence whose first letter is a key that opens a box or leaves the pane.
 *
 * The kinds of key cannot tell "check it" from c and the comment "heck it", so these are listed. */
#pragma once
#include <glib.h>

typedef enum {
    START_NONE,
    START_PARTIAL, /* More characters may make it one. */
    START_WHOLE,
} SentenceStart;

/* `typed` begins with that key, and has "\n" for Enter. */
SentenceStart sentence_start_of(const char *typed);
