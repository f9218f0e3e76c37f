/* What can confine a command on this machine, found by trying it. Any thread. */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/sandbox/confinement.h"

/* Starts a trial sandbox in the state folder, which takes some 15 ms. */
SandboxProbe *sandbox_probe(const Project *project, const Settings *settings);
