/* Hooks: the user's commands at points of the loop, each a [hook NAME] in the settings. */
#pragma once
#include "core/base/json.h"
#include "core/policy/secrets.h"
#include "core/workspace/workspace.h"

typedef enum {
    HOOK_BEFORE_TOOL,
    HOOK_AFTER_TOOL,
    HOOK_BEFORE_FINISH,
} HookPoint;

typedef struct {
    const Project *project;
    const Settings *settings;
    Workspace *workspace;
    Secrets *secrets; /* Masked in what a hook prints. */
} Hooks;

/* BELAY_ERROR_USAGE for a [hook NAME] that lacks a key. */
gboolean hooks_validate(const Settings *settings, GError **error);
/* See policy_run_hooks(). */
gboolean hooks_run(const Hooks *hooks, HookPoint point, const cJSON *payload, Cancel *cancel,
                   GError **error);
