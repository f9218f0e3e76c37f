/* The command that installs what a folder's manifests ask for. Nothing here reads a file. */
#pragma once
#include "core/workspace/manifest.h"

typedef struct {
    const Ecosystem *ecosystem;
    const char *folder;     /* Where the command will run, from the root. */
    const GPtrArray *files; /* The paths of the manifests and lock files for that folder. */
    GHashTable *changed;    /* Its keys are those of `files` that the session changed. */
    const GPtrArray *needs; /* The Requirements that the user's folder may lack. */
    const char *manifest;   /* The text of its package.json or pyproject.toml; or NULL. */
    const char *target;     /* The dependency folder, from `folder`; or NULL. */
    gboolean target_exists; /* In the real tree. */
} InstallFacts;

/* A shell command; or NULL where the files call for none. */
char *install_command(const InstallFacts *facts);
