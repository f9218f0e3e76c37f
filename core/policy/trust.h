/* A repository's own settings, hooks and MCP servers apply only once the user has trusted exactly
 * that content. Any thread. */
#pragma once
#include "core/base/project.h"

typedef enum {
    TRUST_NOTHING_TO_TRUST,
    TRUST_MISSING,
    TRUST_GIVEN,
} Trust;

Trust trust_state(const Project *project); /* Of .belay/config and .mcp.json. */
/* For SandboxSpec: a devcontainer.json or a Dockerfile. */
gboolean trust_covers_image(const Project *project, const GPtrArray *files);

/* The rest are about both kinds of file. */

Trust trust_state_of_all(const Project *project);
/* The files with their content, as Markdown for a person. */
char *trust_describe(const Project *project);
gboolean trust_grant(const Project *project, GError **error);
gboolean trust_revoke(const Project *project, GError **error);
