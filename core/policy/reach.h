/* What a command can reach outside the view, where undo cannot help. */
#pragma once
#include "core/base/settings.h"
#include "core/net/host.h"
#include "core/policy/simple-command.h"
#include "core/sandbox/command.h"

typedef enum {
    REACH_SERVICES = 1 << 0, /* Databases and other servers, by TCP or a Unix socket. */
    REACH_INTERNET = 1 << 1, /* Registries, clouds and web services. */
    REACH_ANY = REACH_SERVICES | REACH_INTERNET,
} ReachKind;

typedef struct {
    guint kinds;              /* A mask of ReachKind; 0 for a command that has only the view. */
    gboolean is_unlimited;    /* It has the host's whole network. */
    gboolean doubts_programs; /* A program asks unless something speaks for it. */
    char **ports, **sockets;  /* What [sandbox] names. */
    GArray *hosts;            /* Of NetHost: those that it reaches through the proxy. */
} Reach;

Reach *reach_new(const Settings *settings, const GArray *hosts, Access access,
                 gboolean is_confined);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

char *reach_describe(const Reach *reach); /* "port 5432", "the network" */
/* Whether the web address that the command is given may be within reach. A server that the agent
 * started on the sandbox's own loopback is not. */
gboolean reach_has_address(const Reach *reach, const SimpleCommand *simple);
