/* Finds the dangers in a shell command. Where the command can reach something outside the view,
 * this also looks through the package scripts, make targets and script files that it runs. */
#pragma once
#include "core/policy/catalog.h"
#include "core/policy/shell-script.h"

typedef struct {
    const SimpleCommand *typed; /* The part of the command that leads to the danger. */
    const SimpleCommand *found; /* The dangerous command: `typed`, or one that it runs. */
    char *file;                 /* The file that holds `found`, from the project's root; or NULL. */
    const Danger *danger;
    gboolean is_guess;       /* It rests on a name, or on something that could not be read. */
    gboolean is_edited;      /* It rests on a file that differs from the user's own version. */
    gboolean outlasts_edits; /* A rule for it holds even so: nothing was learnt from that file. */
} Finding;

typedef struct {
    GPtrArray *list;    /* Finding, in the order of the command. */
    GPtrArray *scripts; /* Keeps the commands that were found in files. */
} Findings;

/* The findings point into `catalog` and `script`. */
Findings *findings_collect(Catalog *catalog, const ShellScript *script, const Reach *reach,
                           ScriptFiles *files);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)
