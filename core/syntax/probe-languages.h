/* What a probe looks like in each language, and where one may stand. For core/syntax alone. */
#pragma once
#include "core/syntax/probe-spot.h"

/* A statement, and the way to probe it: `open` goes in at the byte `start`, and `close`, which may
 * be NULL, at `end`. In both, $CALL stands for the language's `call`. */
typedef struct {
    const char *open, *close;
    guint start, end;
    guint code; /* The byte at which the statement itself begins. */
    guint function;
    gboolean blocked; /* A probe here could break the build or change what the code does. */
    gboolean in_test_code;
} ProbeSite;

/* Lists of node types have a space around each. In code, $FILE is the file's number, $LINE the
 * probe's line, $PATH the folder that it makes, and $SIZE a number above every $LINE. */
typedef struct {
    const char *grammars;
    const char *statements;
    const char *lists;     /* Their children are a row of statements. */
    const char *wrappers;  /* The same, but only where they stand in such a row themselves. */
    const char *functions; /* Their bodies run later, or never. */
    const char *clauses;   /* Other parts that need not run when the statement around them does. */
    const char *leads;     /* A pattern for the siblings that must stay next to a statement. */
    const char *call;
    const char *head, *imports, *tail; /* For the file's start, its package clause and its end. */

    /* The exceptions to the lists. It may set or clear `site->open`. */
    void (*adjust)(const ProbeSpot *spot, ProbeSite *site);
    /* The rest may be NULL. */
    gboolean (*is_function)(const ProbeSpot *spot); /* In place of `functions`. */
    gboolean (*is_constant)(const ProbeSpot *spot); /* The compiler may evaluate it. */
    gboolean (*is_test_code)(const ProbeSpot *spot);
    /* The name that a test, or a class or group around tests, adds to a test's name; or NULL. */
    char *(*test_name)(const ProbeSpot *spot, gboolean *is_test);
} ProbeLanguage;

const ProbeLanguage *probe_language_find(const char *path); /* NULL if there is none. */
