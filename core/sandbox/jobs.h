/* Commands that keep running in the view between steps. Same thread as the workspace. */
#pragma once
#include "core/base/json.h"
#include "core/sandbox/command.h"

typedef struct Jobs Jobs;

/* Returns the job's id, from 1; or 0. Waits up to a second for it to open a port or to end. The
 * command's timeout, input and on_output do not apply. */
int jobs_start(Jobs *jobs, const Command *command, GError **error);
gboolean jobs_stop(Jobs *jobs, int id, GError **error);
/* The end of what the job has printed, as valid UTF-8. */
char *jobs_output(Jobs *jobs, int id, GError **error);
/* [{"id", "command", "running", "exit_code", "ports": [...], "urls": [...]}]. Commands reach it
 * at the ports, and the user at the URLs. There is no "exit_code" while it runs. */
cJSON *jobs_list(Jobs *jobs);
/* The same, for whoever waits on jobs_fd(). */
cJSON *jobs_describe(Jobs *jobs);
/* Readable when a job has started, ended, opened a port or been refused a host, until
 * jobs_describe(). */
int jobs_fd(Jobs *jobs);

/* For the place that owns the jobs. */

typedef struct {
    struct Process *(*launch)(gpointer place, const Command *command, GError **error);
    /* Makes a job's port reachable from the host and from later commands, until `relays` are
     * ended. Returns the host's port, which is `wanted` if that is free; or 0. Called on the job's
     * own thread. */
    int (*forward)(gpointer place, Access access, int port, int wanted, GArray *relays);
} JobOps;

Jobs *jobs_new(const JobOps *ops, gpointer place);
void jobs_free(Jobs *jobs);
gboolean jobs_hold_view(Jobs *jobs); /* Whether any job is running in the view. */
/* Stops those that are, until jobs_resume(), which returns a sentence that says so, or NULL. */
void jobs_suspend(Jobs *jobs);
char *jobs_resume(Jobs *jobs);
gboolean jobs_are_suspended(Jobs *jobs); /* Whether any waits for that. */
