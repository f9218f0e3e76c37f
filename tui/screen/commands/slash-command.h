/* One row of the table of slash commands. */
#pragma once
#include "tui/screen/parts/parts.h"

typedef struct {
    const char *name, *usage, *summary;
    void (*run)(AppParts *parts, const char *arguments); /* Trimmed; "" for none. */
    const char *alias;                                   /* What other programs call it; or NULL. */
    gboolean needs_no_agent;
} SlashCommand;
