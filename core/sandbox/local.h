/* Runs commands on this machine, under bubblewrap or Landlock. */
#pragma once
#include "core/sandbox/ops.h"

extern const SandboxOps local_sandbox_ops;
/* The same sandbox, with an image as its root. */
extern const SandboxOps image_sandbox_ops;
