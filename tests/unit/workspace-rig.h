/* A workspace on a real repository, for the tests of core/workspace. A failure aborts. */
#pragma once
#include "core/base/error.h"
#include "core/workspace/workspace.h"
#include "tests/support/scratch.h"

typedef struct {
    const char *mode;
    Scratch *scratch;
    Settings *settings;
    Project *project;
    Sandbox *sandbox;
    Workspace *ws;
    char *folder;
    gint64 step;
} Rig;

typedef void (*RigTest)(Rig *rig);

/* Registers the test for each mode. It starts with "f" committed, which holds the lines 1 to 40. */
void rig_add(const char *name, RigTest test);
void rig_add_in(const char *mode, const char *name, RigTest test); /* For one mode only. */

/* Closes the workspace if it is open, and opens it from `start`, a folder relative to the project.
 */
void rig_open(Rig *rig, const char *start);
void rig_reopen_workspace(Rig *rig); /* Keeps the sandbox, which takes the longest to start. */
void rig_close(Rig *rig);

/* Plays the seeds that BELAY_SEEDS names, as LAST or FIRST-LAST, or else 1 to `usual_last`. Each
 * starts with the workspace closed, the project empty, and no state but the sandbox's. */
void rig_play_seeds(Rig *rig, guint32 usual_last, void (*play)(Rig *rig, GRand *random));

void user_runs(Rig *rig, const char *command);
/* One step: refreshes, runs a command that must succeed, and records. */
void agent_runs(Rig *rig, const char *command);
Effect *agent_effect(Rig *rig, const char *command);
char *view_output(Rig *rig, const char *command); /* Records nothing. */

Change *pending(Rig *rig);
Outcome *accepted(Rig *rig, Selection selection);
void accepts(Rig *rig, Selection selection);
void rejects(Rig *rig, Selection selection);
void takes_back(Rig *rig);
void undoes(Rig *rig); /* The last step. */

/* Each pending path, after "!" for a conflict, "<" for a revert and "?" for a test. */
char *pending_summary(Rig *rig);
char *notices(Rig *rig);

#define assert_text(call, expected)                                                                \
    do {                                                                                           \
        g_autofree char *found = (call);                                                           \
        g_assert_cmpstr(found ? g_strchomp(found) : NULL, ==, expected);                           \
    } while (0)

#define assert_real(rig, command, expected)                                                        \
    assert_text(scratch_output((rig)->scratch, command), expected)
#define assert_view(rig, command, expected) assert_text(view_output(rig, command), expected)
#define assert_pending(rig, expected) assert_text(pending_summary(rig), expected)

#define assert_told(rig, words)                                                                    \
    do {                                                                                           \
        g_autofree char *told = notices(rig);                                                      \
        g_assert_nonnull(strstr(told, words));                                                     \
    } while (0)

#define PATHS(...) ((char *const[]){ __VA_ARGS__, NULL })
#define ALL ((Selection){ 0 })
