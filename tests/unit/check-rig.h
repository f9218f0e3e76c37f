/* Runs checks on a Rig. Returned text is the caller's to g_free(). A failure aborts. */
#pragma once
#include "core/workspace/check.h"
#include "tests/unit/workspace-rig.h"

/* Each time that the command prints "pause", the user runs the next of `moves`, which ends in NULL.
 * `output` gets what all the runs printed, on one line. Either may be NULL. */
CheckOutcome *check_with(Rig *rig, CheckRequest request, const char *text, const char *const *moves,
                         char **output);
char *printed_with(Rig *rig, CheckRequest request, const char *text);
char *printed(Rig *rig, const char *text);

/* "passes", "fails", or what the check lacked or is in doubt about. */
char *verdict(Rig *rig, const char *text);

#define assert_verdict(rig, command, expected) assert_text(verdict(rig, command), expected)
