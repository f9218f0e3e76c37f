/* Patterns for commands. A pattern is a list of words, each a choice of globs: "apply|rollout".
 * A word that is just * stands for any number of words. */
#pragma once
#include "core/policy/choice.h"
#include "core/policy/simple-command.h"

#define PATTERN_MAX_WORDS 62

/* What is known of a program's options. Either choice may be NULL. */
typedef struct {
    const char *switches; /* These take no value. */
    const char *values;   /* These take the next word. */
} OptionNames;

/* For finding what to ask: the program at `index`, in any folder; then its first operands, past any
 * options; and the pattern's options, anywhere. The word after an unknown option may be its value
 * or an operand, so it is tried as both. */
gboolean pattern_finds(char *const *pattern, const SimpleCommand *simple, guint index,
                       const OptionNames *options);
/* For allowing: all the words from `index` on, as written. */
gboolean pattern_covers(char *const *pattern, const SimpleCommand *simple, guint index);

/* Whether one of the words after `index` is an option among `choices`. -f is found in -rf, and
 * --force in --force=yes but not in --force=false. */
gboolean simple_has_option(const SimpleCommand *simple, guint index, const char *choices);
