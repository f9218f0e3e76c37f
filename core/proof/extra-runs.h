/* What the baseline and the proof share: when the user's checks may be run once more, and how. */
#pragma once
#include "core/agent/actor.h"
#include "core/workspace/side-run.h"

/* [proof] mode, max_seconds */
extern const SettingSpec proof_settings[];

typedef enum {
    RUN_PASSED,
    RUN_FAILED,
    RUN_UNKNOWN, /* It did not end by itself, or did not start. */
} RunResult;

const char *run_result_name(RunResult result);
RunResult run_result_of(const CommandResult *result); /* RUN_UNKNOWN for NULL. */

/* A sentence on why more runs that nobody asked for could do harm; or NULL. It is static. */
const char *extra_runs_risk(Agent *agent);
/* The same on why a run may test the view in place of its own content. */
const char *extra_runs_blind_spot(Agent *agent);

/* Runs `commands`, which are checks of the card, on the content that `run` describes. Each gets a
 * time limit from what it has taken before. Lets go of the session's lock meanwhile. */
SideOutcome *extra_run(Agent *agent, char *const *commands, SideRun run, Cancel *cancel,
                       GError **error);
/* How a run that gives RUN_UNKNOWN ended, as a clause: "did not end within 20 s". */
char *extra_run_describe_end(const CommandResult *result);
/* The start and the end of its output, without secrets. */
char *extra_run_output(Agent *agent, const CommandResult *result);
