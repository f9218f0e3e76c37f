/* belay's own rules, read from commands.rules and reach.rules. One thread at a time. */
#pragma once
#include "core/policy/gate.h"
#include "core/policy/names.h"
#include "core/policy/reach.h"
#include "core/policy/script-files.h"

/* Which files a command removes. */
typedef enum {
    REMOVES_NO_FILES, /* Its harm lies elsewhere, so it asks whatever files there are. */
    REMOVES_OPERANDS,
    REMOVES_TREES,
    REMOVES_FIND,
    REMOVES_UNTRACKED,
    REMOVES_UNKNOWN,
} RemovalKind;

typedef struct {
    GateKind kind;
    const char *does; /* "pushes to a remote repository" */
    RemovalKind files;
    guint reach; /* The ReachKinds with which it can do harm; 0 for one that always asks. */
} Danger;

/* A deploy that always asks needs the user's credentials, so a yes runs it on the host. */
gboolean danger_needs_host(const Danger *danger);

typedef struct Catalog Catalog;

Catalog *catalog_load(GError **error);
void catalog_free(Catalog *catalog);
/* Compiles every regular expression now, which is otherwise left until a command needs it. */
gboolean catalog_verify(Catalog *catalog, GError **error);

/* NULL for a command that no rule names. With a NULL `reach` and `files`, only the rules that
 * always ask apply, and no file is read. */
const Danger *catalog_find(Catalog *catalog, const SimpleCommand *simple, const Reach *reach,
                           ScriptFiles *files);
/* pattern_finds() for the program or any wrapper of it. */
gboolean catalog_matches(const Catalog *catalog, char *const *pattern, const SimpleCommand *simple);

/* How well belay knows a command for which catalog_find() found nothing. */
typedef enum {
    PROGRAM_UNKNOWN,
    PROGRAM_RUNS_TASKS, /* It runs tasks from a file that belay does not read, such as a Rakefile.
                         */
    PROGRAM_KNOWN, /* The rules cover what it can harm by itself, but it may run project code. */
    PROGRAM_ONLY_READS, /* It changes nothing outside the view, and runs no code of the project's.
                         */
} ProgramKind;

ProgramKind catalog_program_kind(const Catalog *catalog, const SimpleCommand *simple);

/* Whether the text of a script, or of code on the command line, shows all that it does. */
typedef enum {
    CODE_NONE, /* The command is no interpreter and no script, or its language is not covered. */
    CODE_SELF_CONTAINED,
    CODE_OPAQUE, /* It uses a library, starts a program or sends data; or it cannot be read. */
} CodeKind;

CodeKind catalog_code_kind(const Catalog *catalog, const SimpleCommand *simple, ScriptFiles *files);
gboolean catalog_knows_program(const Catalog *catalog, const char *name);
const NameWords *catalog_name_words(const Catalog *catalog);
/* For a command that only looks something up whatever its other arguments are, such as `gh issue
 * view 12`, the number of words that say so. Otherwise 0. */
guint catalog_lookup_words(const Catalog *catalog, const SimpleCommand *simple);
