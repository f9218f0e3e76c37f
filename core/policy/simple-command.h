/* A simple command, as the shell's grammar calls it: one program with its arguments. */
#pragma once
#include "core/policy/word.h"

typedef struct SimpleCommand SimpleCommand;

struct SimpleCommand {
    GPtrArray *words; /* As written: assignments, wrappers, the program and its arguments. */
    GArray *programs; /* guint: the index of each wrapper, and last of the program. Never empty. */
    char *folder;     /* A glob for where it runs; NULL where that is unknown. */
    char *input;      /* Its stdin, where the text gives that. */
    Word *input_file, *output_file; /* What < and > name; or NULL. */
    gboolean appends;               /* It writes `output_file` with >>. */
    gboolean output_is_remote;      /* True for `ssh host "a > f"`, and not for `ssh host a > f`. */
    const SimpleCommand *upstream;  /* What pipes into it; or NULL. */
    const SimpleCommand
        *feeder;     /* What names its last operands, through xargs or find -exec; or NULL. */
    gboolean remote; /* It runs on another machine, or in a container. */
};

void simple_free(gpointer data);

guint simple_program(const SimpleCommand *simple); /* Its index in `words`. */
/* The program named at `index`, without its folder. */
const char *simple_name(const SimpleCommand *simple, guint index);
gboolean simple_is(const SimpleCommand *simple, const char *names); /* "ls|echo" */
/* The absolute glob for `path` as seen from `folder`; NULL where either is NULL and needed. */
char *shell_resolve(const char *folder, const char *path);
/* What the command prints, where its text says; else NULL. */
char *simple_output(const SimpleCommand *simple);
