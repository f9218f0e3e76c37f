/* How much disk space a workspace gives back when it closes. */
#pragma once
#include "core/workspace/workspace.h"

typedef enum {
    NEXT_USE_UNKNOWN, /* It gives back what it can if nothing is pending. */
    NEXT_USE_SOON,    /* It keeps a copy whole, since making one again takes long. */
    NEXT_USE_LATE,    /* It keeps only what differs from the real tree, whatever is pending. */
} NextUse;

void workspace_expect(Workspace *ws, NextUse next_use);
