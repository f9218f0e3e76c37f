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

const char *sandbox_probe_summary(const SandboxProbe *probe, gboolean overlay)
{
    switch (probe->confinement) {
    case CONFINE_BUBBLEWRAP:
        return overlay ? "overlay, no network" : "copy, no network";
    case CONFINE_LANDLOCK:
        return "copy, Landlock";
    case CONFINE_NONE:
        return "copy, unconfined";
    }
    g_assert_not_reached();
}

char *sandbox_summary_with_hosts(const char *summary, guint hosts)
{
    const char *offline = strstr(summary, ", no network");
    int kept = (int)(offline ? (gsize)(offline - summary) : strlen(summary));

    if (!hosts || strstr(summary, "unconfined"))
        return g_strdup(summary);
    return g_strdup_printf("%.*s, %u host%s", kept, summary, hosts, hosts == 1 ? "" : "s");
}
