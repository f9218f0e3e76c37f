#include "core/policy/hooks.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/policy/choice.h"

#define DEFAULT_TIMEOUT_S 60
#define REASON_BYTES 4000
#define MAX_VARIABLE_BYTES 65536 /* The kernel refuses one of 128 KiB. */

static const struct {
    const char *name, *outcome;
} points[] = {
    [HOOK_BEFORE_TOOL] = { "before_tool", "blocked this call" },
    [HOOK_AFTER_TOOL] = { "after_tool", "objects to what this call did" },
    [HOOK_BEFORE_FINISH] = { "before_finish", "says that the work is not finished" },
};

gboolean hooks_validate(const Settings *settings, GError **error)
{
    g_auto(GStrv) names = settings_names(settings, "hook");

    for (char **name = names; *name; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);

        if (!settings_text(settings, group, "when", NULL))
            return error_set(error, BELAY_ERROR_USAGE,
                             "[%s] needs when = before_tool, after_tool or before_finish.", group);
        /* An empty `run` turns off a hook from an earlier file. */
        if (settings_origin(settings, group, "run") == ORIGIN_NONE)
            return error_set(error, BELAY_ERROR_USAGE, "[%s] needs run = COMMAND.", group);
    }
    return TRUE;
}

static gboolean applies(const Settings *settings, const char *group, HookPoint point,
                        const char *tool)
{
    if (!settings_is(settings, group, "when", points[point].name) ||
        !settings_text(settings, group, "run", NULL))
        return FALSE;
    g_auto(GStrv) globs = settings_list(settings, group, "tools", "*");
    for (char **glob = globs; *glob; glob++)
        if (choice_matches(*glob, tool))
            return TRUE;
    return point == HOOK_BEFORE_FINISH;
}

static gboolean run_hook(const Hooks *hooks, const char *group, HookPoint point,
                         const cJSON *payload, Cancel *cancel, GError **error)
{
    g_autoptr(cJSON) whole = payload ? cJSON_Duplicate(payload, TRUE) : cJSON_CreateObject();
    json_set_string(whole, "when", points[point].name);
    g_autofree char *line = json_print(whole);
    g_autoptr(GBytes) input = g_bytes_new_take(g_strconcat(line, "\n", NULL), strlen(line) + 1);
    g_auto(GStrv) paths = json_strv(payload, "changed");
    g_autofree char *list = g_strjoinv("\n", paths);
    g_autofree char *tool = g_strconcat("BELAY_TOOL=", json_string(payload, "tool", ""), NULL);
    g_autofree char *root = g_strconcat("BELAY_ROOT=", hooks->project->root, NULL);
    g_autofree char *changed =
        strlen(list) < MAX_VARIABLE_BYTES ? g_strconcat("BELAY_CHANGED=", list, NULL) : NULL;
    gint64 seconds = settings_count(hooks->settings, group, "timeout", DEFAULT_TIMEOUT_S);
    Command command = {
        .text = settings_text(hooks->settings, group, "run", NULL),
        .timeout_ms = seconds * 1000,
        .input = input,
        .environment = (char *[]){ tool, root, changed, NULL },
    };
    g_autoptr(CommandResult) result =
        workspace_run_thrown_away(hooks->workspace, &command, cancel, error);

    if (!result || !cancel_allows(cancel, error))
        return FALSE;
    if (command_result_passed(result))
        return TRUE;
    g_autofree char *output = command_result_text(result);
    g_autofree char *masked = secrets_mask(hooks->secrets, output);
    g_autofree char *reason = text_clip(masked, REASON_BYTES, "The hook said more.");
    return error_set(error, BELAY_ERROR_REFUSED, "The user's %s %s:\n%s", group,
                     points[point].outcome, reason);
}

gboolean hooks_run(const Hooks *hooks, HookPoint point, const cJSON *payload, Cancel *cancel,
                   GError **error)
{
    g_auto(GStrv) names = settings_names(hooks->settings, "hook");

    for (char **name = names; *name; name++) {
        g_autofree char *group = g_strconcat("hook ", *name, NULL);

        if (applies(hooks->settings, group, point, json_string(payload, "tool", "")) &&
            !run_hook(hooks, group, point, payload, cancel, error))
            return FALSE;
    }
    return TRUE;
}
