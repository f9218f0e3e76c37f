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

/* For the screen's title: "overlay, no network", "copy, Landlock", "copy, unconfined". */
const char *sandbox_probe_summary(const SandboxProbe *probe, gboolean overlay);
/* That summary for a sandbox whose commands may reach `hosts` hosts: "overlay, 2 hosts". */
char *sandbox_summary_with_hosts(const char *summary, guint hosts);
