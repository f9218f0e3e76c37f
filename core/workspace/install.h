/* The installs that an accept calls for. */
#pragma once
#include "core/workspace/workspace.h"

typedef struct {
    char *folder; /* From the root. */
    char *command;
    char *packages;   /* Sentences on which are new to the user, and what else it would change. */
    GPtrArray *files; /* The manifests and lock files that call for it. */
    gboolean waits;   /* One of those is still pending. */
} Install;

/* Each Install that the real tree needs once everything is accepted. */
GPtrArray *workspace_installs(Workspace *ws, GError **error);
/* It has run and passed, so it is not due again until one of its files changes. */
gboolean workspace_note_installed(Workspace *ws, const Install *install, GError **error);
