/* The folders of a card's hidden checks: keeping them from the agent, and reading them for a run.
 */
#pragma once
#include "core/base/project.h"
#include "core/base/settings.h"
#include "core/plan/card.h"
#include "core/workspace/laid-files.h"

/* Adds them to [sandbox] hidden; call it before the sandbox opens. BELAY_ERROR_USAGE for a folder
 * that cannot be kept from the agent. */
gboolean hidden_conceal(const Card *card, const Project *project, Settings *settings,
                        GError **error);

/* The folder's files as they are now. Any thread. */
LaidFiles *hidden_read(const char *folder, GError **error);
