/* A place where commands run. Each place is one table of these, and a row in sandbox.c. */
#pragma once
#include "core/sandbox/allowed-hosts.h"
#include "core/sandbox/confinement.h"
#include "core/sandbox/jobs.h"
#include "core/sandbox/spec.h"
#include "core/sandbox/view.h"

/* `place` is what `open` returned. Unless it has a comment here, an operation does what sandbox.h
 * says of the function with its name. */
typedef struct SandboxOps {
    gboolean (*serves)(const Place *place);
    /* Keeps its files in `folder`. A failure is final: belay tries no other place. It reaches no
     * network, so that review works while the place does not. `spec` outlives what it returns. */
    gpointer (*open)(const SandboxSpec *spec, AllowedHosts *hosts, const char *folder,
                     GError **error);
    void (*close)(gpointer place);

    /* These may be NULL. A command may come without a start before it. */
    gboolean (*start)(gpointer place, Cancel *cancel, GError **error);
    const char *(*title)(gconstpointer place, gboolean overlay); /* What its summary starts with. */
    const char *(*label)(gconstpointer place);
    const char *(*briefing)(gconstpointer place);
    const char *(*setup)(gconstpointer place);
    gboolean (*finish_setup)(gpointer place, GError **error);
    gboolean (*bequeath)(gpointer place, const char *folder, GError **error);
    gboolean (*examine)(const SandboxSpec *spec, GString *detail, GString *fix);

    const char *(*root_there)(gconstpointer place); /* May be NULL. */
    /* NULL where the confinement says that. */
    gboolean (*confines)(gconstpointer place);
    const SandboxProbe *(*confinement)(gconstpointer place);
    const char *(*tmp_folder)(gconstpointer place);
    gboolean (*is_added)(gconstpointer place, const char *path);
    gboolean (*hides)(gconstpointer place, const char *path);

    void (*set_view)(gpointer place, const SandboxView *view);
    void (*prepare)(gpointer place);
    gboolean (*is_outdated)(gconstpointer place); /* May be NULL. */
    void (*release)(gpointer place);
    void (*trim)(gpointer place);
    int (*view_fd)(gpointer place, GError **error);

    /* `view` is that of sandbox_run_in(), or NULL for the one that was set. */
    CommandResult *(*run)(gpointer place, const SandboxView *view, const Command *command,
                          Cancel *cancel, GError **error);
    const char *(*outbox)(gconstpointer place, const char *folder);
    GPtrArray *(*leftovers)(gpointer place, guint max);
    gboolean (*shell)(gpointer place, int terminal, const char *term, Cancel *cancel,
                      GError **error);
    Jobs *(*jobs)(gpointer place);
} SandboxOps;
