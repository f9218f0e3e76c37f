/* Starts a session's server as a process of its own, which outlives the belay that started it. It
 * is this same program, called as `belay --serve`. It inherits the environment, and is handed the
 * settings as they stand, so both see the same. */
#pragma once
#include "core/session/options.h"

#define LAUNCH_OPTION "--serve"

/* Returns the socket that leads to it; or -1. Of the options, `toolbox`, `mcp_servers`, `script`
 * and `deliver` do not cross. `extra` is for the program's own use, and may be NULL. */
int launch_server(const SessionOptions *options, const Hello *hello, const cJSON *extra,
                  GError **error);

/* What the new process was handed. */
typedef struct {
    SessionOptions options;
    Hello hello;
    int socket;
    const cJSON *extra;

    cJSON *json;
    Project *project;
    Settings *settings;
    char **checks, **folders;
} Launch;

gboolean launch_read(Launch *launch, GError **error);
void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)
