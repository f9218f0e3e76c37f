/* Programs that run other commands: env, sudo, sh -c, xargs and their like. */
#pragma once
#include "core/policy/simple-command.h"

typedef enum {
    RUNS_NOTHING,
    RUNS_PROGRAM, /* The words from `index` on. */
    RUNS_FED,     /* The same, with more operands from stdin. */
    RUNS_WORD,    /* The script in the word at `index`. */
    RUNS_WORDS,   /* The script that the words from `index` on make together. */
    RUNS_INPUT,   /* The script on stdin. */
} Runs;

typedef struct {
    Runs runs;
    guint index;
    gboolean remote;
    const Word *folder;      /* Where it runs, if an option moves it. */
    const char *placeholder; /* RUNS_FED: the text that an operand replaces, if any. */
} Wrapped;

/* What the program at `index` of `simple` runs. */
Wrapped wrapper_read(const SimpleCommand *simple, guint index);

gboolean is_assignment(const char *word);
