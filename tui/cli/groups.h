/* `belay diff --groups`. */
#pragma once
#include "core/protocol/change.h"
#include "tui/cli/cli.h"

void groups_print(const Cli *cli, const Change *change);
