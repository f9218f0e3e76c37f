/* The hosts from which package managers download, going by their settings. Files are read from the
 * real tree, so that the agent cannot add to what is offered. Lists are as in host.h. Any thread.
 */
#pragma once
#include "core/base/project.h"
#include "core/net/host.h"

/* For the manifests in the project's root, the folders in that, and the starting folder. */
GArray *registries_of_project(const Project *project);
/* For the package managers that a shell command names, whether or not the project has used them. */
GArray *registries_of_command(const Project *project, const char *command);
