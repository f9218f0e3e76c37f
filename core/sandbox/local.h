/* Runs commands on this machine, under bubblewrap or Landlock. */
#pragma once
#include "core/sandbox/ops.h"

extern const SandboxOps local_sandbox_ops;
