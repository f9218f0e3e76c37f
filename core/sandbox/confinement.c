#include "core/sandbox/confinement.h"

SandboxProbe *sandbox_probe_copy(const SandboxProbe *probe)
{
    SandboxProbe *copy = g_memdup2(probe, sizeof *probe);

    copy->why = g_strdup(probe->why);
    copy->remedy = g_strdup(probe->remedy);
    return copy;
}

void sandbox_probe_free(SandboxProbe *probe)
{
    g_free(probe->why);
    g_free(probe->remedy);
    g_free(probe);
}

char *sandbox_summary_of(const char *title, Confinement confinement, guint hosts)
{
    g_autofree char *count = g_strdup_printf(", %u host%s", hosts, hosts == 1 ? "" : "s");

    switch (confinement) {
    case CONFINE_BUBBLEWRAP:
        return g_strconcat(title, hosts ? count : ", no network", NULL);
    case CONFINE_LANDLOCK:
        return g_strconcat(title, ", Landlock", hosts ? count : "", NULL);
    case CONFINE_NONE:
        return g_strconcat(title, ", unconfined", NULL);
    }
    g_assert_not_reached();
}

char *sandbox_probe_summary(const SandboxProbe *probe, gboolean overlay, guint hosts)
{
    gboolean is_overlay = overlay && probe->confinement == CONFINE_BUBBLEWRAP;

    return sandbox_summary_of(is_overlay ? "overlay" : "copy", probe->confinement, hosts);
}
