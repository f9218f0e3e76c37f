/* Compares a removed line with an added one, word by word. */
#pragma once
#include "core/protocol/change.h"

/* Lines that share less than this are unrelated, and marking their words would be noise. */
#define WORDS_ALIKE 0.45

/* The share of their text, white space aside, that they have in common: 0 to 1. */
double words_likeness(const ChangeLine *removed, const ChangeLine *added);

/* One byte for each byte of `line`: TRUE where it is in a word that `other` lacks. Line ends count
 * as words. NULL if the two are unrelated. */
guint8 *words_changed(const ChangeLine *line, const ChangeLine *other);
