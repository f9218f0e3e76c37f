/* The probes of one run: in which files they stand, and which of them ran. It reads the real tree,
 * so it needs the view, and it may take long, so let go of the session's lock. */
#pragma once
#include "core/base/cancel.h"
#include "core/workspace/side-run.h"

typedef struct {
    char *path;
    char *name; /* A test's; else NULL. */
    guint file, line;
    guint end;             /* As in a Probe. */
    gboolean can_end_test; /* As in a Probe. */
    gboolean ran;
} PlacedProbe;

typedef struct {
    LaidFiles *files;
    GArray *statements, *tests; /* PlacedProbe, file by file. */
    guint numbered_files;
    gboolean watches_ends; /* A changed statement could end a test, so tests have a probe there. */
    guint unknown_lines;   /* Changed lines that could get none. */
    GPtrArray *gaps;       /* Sentences on what could get none. */
} ProbeSet;

/* For the new content: in each changed statement, and in every test. Where there are too many,
 * those that `commands` name come first. Lines that `upstream` (may be NULL) has too are not the
 * change's. NULL once cancelled. */
ProbeSet *probe_set_for_change(const Workspace *ws, const Change *change, const Change *upstream,
                               char *const *commands, const Cancel *cancel);
/* For the starting content, all of which `files` then puts back: in the tests that `now` has too
 * and that did not run there. Their paths are the new ones. */
ProbeSet *probe_set_for_start(const Workspace *ws, const Change *change, const ProbeSet *now);
/* For `files` as they are after their change: at the start and the end of every test. Those that
 * hold none are laid as they are. */
ProbeSet *probe_set_for_tests(const Workspace *ws, ChangeFile *const *files, guint count);
void probe_set_free(ProbeSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProbeSet, probe_set_free)

/* Sets `ran` from what the last side run left. A test that began has run, but it must also reach
 * its end if the run `passed` and a changed statement could have ended it. */
gboolean probe_set_read(ProbeSet *set, const Workspace *ws, gboolean passed, GError **error);
guint probes_count_ran(const GArray *probes);
