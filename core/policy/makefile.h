/* Reads a makefile far enough to tell what its recipes run. Runs nothing. The rules in every branch
 * of a conditional count, and a variable has the last value that any branch gives it. */
#pragma once
#include "core/policy/script-files.h"

typedef struct {
    char **targets, **prerequisites;
    GPtrArray *recipe; /* Its lines, not yet expanded. */
    char *file;
} MakeRule;

typedef struct Makefile Makefile;

/* make runs in `folder`, from which it also includes files. */
Makefile *makefile_new(ScriptFiles *files, const char *folder);
void makefile_free(Makefile *makefile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Makefile, makefile_free)

/* Sets a variable as NAME=VALUE on the command line does. Call it before reading. */
void makefile_override(Makefile *makefile, const char *assignment);
void makefile_read(Makefile *makefile, const char *text, const char *path);

const GPtrArray *makefile_rules(const Makefile *makefile); /* Of MakeRule. */
char *makefile_default_goal(Makefile *makefile);           /* Or NULL. */
void makefile_set(Makefile *makefile, const char *name, const char *value);
/* Expands variables. $(shell X) becomes the shell's $(X), and a function that is not followed
 * becomes a shell variable of unknown value. */
char *makefile_expand(Makefile *makefile, const char *text);
/* Whether a limit was met, so that some text was left out. */
gboolean makefile_is_cut_short(const Makefile *makefile);
