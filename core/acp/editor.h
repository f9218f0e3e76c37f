/* Version 1 of the Agent Client Protocol, on stdin and stdout. Each of the editor's sessions is a
 * client of a Connection. */
#pragma once
#include "core/session/options.h"

typedef struct {
    /* Finds the project around `folder` and its settings, for going on with `session` or, with
     * NULL, for a new one. A NULL folder keeps the last. What it returns, and the strings in
     * `warnings`, are borrowed until the next call. */
    const SessionOptions *(*enter)(gpointer data, const char *folder, const char *session,
                                   const GPtrArray **warnings, GError **error);
    gpointer data;
} AcpHost;

/* Serves the editor until it closes stdin. */
gboolean acp_serve(const AcpHost *host, GError **error);
