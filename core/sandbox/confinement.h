/* How a sandbox confines commands, and whether it can mount an overlay. */
#pragma once
#include <glib.h>

typedef enum {
    CONFINE_BUBBLEWRAP, /* The view is at the project's own path. */
    CONFINE_LANDLOCK,   /* Commands work at the copy's path. */
    CONFINE_NONE,       /* Likewise, and nothing holds them there: each must be approved. */
} Confinement;

typedef struct {
    Confinement confinement;
    gboolean overlay;   /* This project's view can be an overlay; else it must be a copy. */
    int landlock_abi;   /* 0 without Landlock. */
    char *why, *remedy; /* Sentences on what stands in the way of an overlay; NULL if nothing. */
} SandboxProbe;

SandboxProbe *sandbox_probe_copy(const SandboxProbe *probe);
void sandbox_probe_free(SandboxProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SandboxProbe, sandbox_probe_free)

/* For the screen's title: `title`, and what its commands can reach if `hosts` hosts are allowed. */
char *sandbox_summary_of(const char *title, Confinement confinement, guint hosts);
/* That for this machine: "overlay, no network", "copy, Landlock, 2 hosts", "copy, unconfined". */
char *sandbox_probe_summary(const SandboxProbe *probe, gboolean overlay, guint hosts);
