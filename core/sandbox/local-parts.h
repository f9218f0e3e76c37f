/* For a place that keeps this machine's to mount its views. `place` is what local_sandbox_ops.open
 * returned. */
#pragma once
#include "core/sandbox/jobs.h"
#include "core/sandbox/view.h"

/* The limits that hold on another machine too. */
#define DEFAULT_MAX_OUTPUT_MIB 256
#define DEFAULT_MAX_DISK_MIB 20480

extern const JobOps local_sandbox_job_ops;
/* Calls `use` with the project's root in `view`, or for NULL in the one that was set. */
gboolean local_sandbox_use_view(gpointer place, const SandboxView *view,
                                gboolean (*use)(int root, gpointer data, GError **error),
                                gpointer data, GError **error);
/* As sandbox_shell(), for a command with ACCESS_HOST. */
gboolean local_sandbox_host_shell(gpointer place, const char *text, int terminal, const char *term,
                                  Cancel *cancel, GError **error);
