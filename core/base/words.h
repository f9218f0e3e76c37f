/* English words, for matching what a person or a model wrote against other text. Pure. */
#pragma once
#include <glib.h>

/* The length of a lower-case word without its ending: "retries" and "retry" both begin "retr". It
 * is crude, so compare only stems that both came from here. */
gsize word_stem_length(const char *word);
/* Whether a lower-case word, such as "the" or "how", is in most sentences whatever their subject.
 */
gboolean word_is_common(const char *word);
