/* The installs that an accept calls for. dependencies.c finds them. */
#pragma once
#include "core/workspace/workspace.h"

typedef struct {
    char *folder; /* From the root. */
    char *command;
    gboolean waits; /* A manifest that it reads is still pending. */
} Install;

/* Each Install that the real tree needs once everything is accepted. */
GPtrArray *workspace_installs(Workspace *ws, GError **error);
