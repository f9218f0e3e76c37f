/* The state of reading one shell command. shell.c walks its syntax, and shell-unwrap.c follows each
 * simple command into those that it runs. */
#pragma once
#include "core/policy/shell-script.h"

/* What the redirections around a statement give to the commands in it. */
typedef struct {
    char *input;
    GPtrArray *words; /* Arguments after a redirection, which the grammar takes for its own. */
    guint end;        /* Where the statement's last command ends. */
    gboolean for_all; /* `input` is for every command in it, not just the last. */
} Redirection;

typedef struct ShellReader ShellReader;

struct ShellReader {
    void (*read)(ShellReader *reader, const char *text); /* Reads an inner script. */
    ShellScript *script;
    const Grammar *grammar;
    GHashTable *variables; /* PWD is the folder. */
    gsize bytes;
    guint depth, passes;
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
