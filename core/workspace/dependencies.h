/* The agent's dependency folders: when they give way to the user's, and what an install gives. */
#pragma once
#include "core/workspace/private.h"
#include "core/workspace/site.h"

/* A judged Site for each dependency folder that the agent wrote in, and for each folder in which
 * the session changed a manifest. NULL with an error if the view cannot be read. */
GPtrArray *dependencies_sites(Workspace *ws, GError **error);
/* Where the install of `site` runs: the members of a workspace share one lock file, and are
 * installed where that is. Adds the manifests and lock files of that folder to `files`. */
char *dependencies_install_folder(Workspace *ws, const Site *site, GPtrArray *files);
/* Changes whenever the user installs something at the root, or at one of `sites`. */
char *dependencies_stamp(Workspace *ws, const GPtrArray *sites);

/* Whether a thorough dependencies_follow_user() would drop any folder. */
gboolean dependencies_are_outdated(Workspace *ws);
