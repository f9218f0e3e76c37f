/* The agent's dependency folders: when they give way to the user's, and what an install gives. */
#pragma once
#include "core/workspace/private.h"
#include "core/workspace/site.h"

/* A judged Site for each dependency folder that the agent wrote in, and for each folder in which
 * the session changed a manifest. NULL with an error if the view cannot be read. */
GPtrArray *dependencies_sites(Workspace *ws, GError **error);
/* Changes whenever the user installs something at the root, or at one of `sites`. */
char *dependencies_stamp(Workspace *ws, const GPtrArray *sites);

/* Whether a thorough dependencies_follow_user() would drop any folder. */
gboolean dependencies_are_outdated(Workspace *ws);
