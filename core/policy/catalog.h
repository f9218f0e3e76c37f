/* belay's own rules, read from commands.rules. One thread at a time. */
#pragma once
#include "core/policy/gate.h"
#include "core/policy/simple-command.h"

/* Which files a command removes. */
typedef enum {
    REMOVES_NO_FILES, /* Its harm lies elsewhere, so it always asks. */
    REMOVES_OPERANDS,
    REMOVES_TREES,
    REMOVES_FIND,
    REMOVES_UNTRACKED,
    REMOVES_UNKNOWN,
} RemovalKind;

typedef struct {
    GateKind kind;
    char *does; /* "pushes to a remote repository" */
    RemovalKind files;
} Danger;

typedef struct Catalog Catalog;

Catalog *catalog_load(GError **error);
void catalog_free(Catalog *catalog);

/* NULL for a command that no rule names. */
const Danger *catalog_find(Catalog *catalog, const SimpleCommand *simple);
/* pattern_finds() for the program or any wrapper of it. */
gboolean catalog_matches(const Catalog *catalog, char *const *pattern, const SimpleCommand *simple);
