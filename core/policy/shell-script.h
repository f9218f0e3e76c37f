/* What belay has read of a shell command. */
#pragma once
#include "core/policy/simple-command.h"

/* Past these the rest of a command is not read. */
#define SHELL_MAX_BYTES ((gsize)1 << 20) /* Of all that is parsed, inner scripts included. */
#define SHELL_MAX_DEPTH 100
#define SHELL_MAX_COMMANDS 10000

typedef struct {
    GPtrArray *commands; /* SimpleCommand */
    gboolean too_large;
    gboolean unreadable; /* Something in it may have been missed. */
    /* It does more than run its commands: it redirects a file, or sets a variable or a function. */
    gboolean has_side_effects;
} ShellScript;
