/* The state of reading one shell command. shell.c walks its syntax, and shell-unwrap.c follows each
 * simple command into those that it runs. */
#pragma once
#include "core/policy/shell-script.h"

/* What the redirections around a statement give to the commands in it. */
typedef struct {
    char *input;
    Word *input_file, *output_file;
    gboolean appends;
    gboolean is_shared; /* The statement is a group or a loop, not one command. */
    GPtrArray *words;   /* Arguments after a redirection, which the grammar takes for its own. */
    guint end;          /* Where the statement's last command ends. */
    gboolean for_all;   /* They are for every command in it, not just the last. */
} Redirection;

typedef struct ShellReader ShellReader;

struct ShellReader {
    void (*read)(ShellReader *reader, const char *text); /* Reads an inner script. */
    ShellScript *script;
    const Grammar *grammar;
    GHashTable *variables; /* PWD is the folder. */
    gsize bytes;
    guint depth, passes;
    /* These are NULL except in a script file, whose functions are read only where they are called.
     */
    GHashTable *functions; /* A name to the text of its body; to NULL while that is being read. */
    GPtrArray *arguments;  /* Of the script or the function. */
    guint shifted;         /* How many of those `shift` has dropped. */
    /* These hold for the node being visited, and are put back after it. */
    const char *text;
    const Redirection *redirection;
    const SimpleCommand *upstream; /* Pipes into it. */
    gboolean remote;
};

/* Counts `bytes` against the limits. FALSE, with the script marked too large, past any of them. */
gboolean reader_has_room(ShellReader *reader, gsize bytes);
/* A NULL value is an unknown one. */
void reader_set(ShellReader *reader, const char *name, const char *value);
const char *reader_get(const ShellReader *reader, const char *name);
/* Sets $1 to $9 and $@ from `arguments` and `shifted`. */
void reader_bind_arguments(ShellReader *reader);
