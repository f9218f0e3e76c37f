/* The workstation as a subcommand, which `belay demo` also opens. */
#pragma once
#include "tui/cli/cli.h"
#include "tui/screen/parts/status.h"

typedef struct {
    const char *task;                           /* Sent as the first message; or NULL. */
    const char *(*guide)(const Status *status); /* For the demo; else NULL. */
    gboolean on_board, of_all; /* Begin with the board alone; and that of all projects. */
} Opening;

/* Returns the exit code, with the terminal restored. */
int workstation_open(Cli *cli, const Opening *opening);
int demo_run(Cli *cli);
