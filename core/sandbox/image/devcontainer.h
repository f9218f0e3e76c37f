/* Reads a project's devcontainer.json. Nothing in it can reach this machine: no command on the
 * host, no mount, no option for the engine's `run`, and no variable of the user's. Any thread. */
#pragma once
#include "core/base/project.h"

typedef struct {
    char *path;
    char *image;                /* Or NULL, and then: */
    char *dockerfile, *context; /* Absolute. */
    char *setup;
    /* The caller's, to which it adds. They and `setup` are as in a Recipe. */
    GPtrArray *build_options, *variables, *ignored;
} Devcontainer;

gboolean devcontainer_read(const Project *project, Devcontainer *found, GError **error);
void devcontainer_clear(Devcontainer *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Devcontainer, devcontainer_clear)

/* One of its variables' values, with each ${containerEnv:NAME} taken from `environment`. */
char *devcontainer_expand(const char *value, char **environment);
