/* Runs commands on another machine. The view stays on this one, and is the truth: see replica.h. */
#pragma once
#include "core/sandbox/ops.h"

/* [sandbox] ssh_command, upload_to, max_upload_mib, remote_seconds */
extern const SettingSpec remote_settings[];
extern const SandboxOps remote_sandbox_ops;
/* Whether the user has yet to agree that the project is uploaded to the place. */
gboolean remote_needs_consent(const Project *project, const Settings *settings, const Place *place);
/* The variables that hold the services' keys, NULL-terminated. */
extern const char *const remote_key_variables[];
