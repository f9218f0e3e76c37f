#include "core/session/kept-place.h"

#include "core/agent/actor.h"
#include "core/remote/remote.h"
#include "core/session/sessions.h"
#include "core/session/user-command.h"

Place *kept_place_choose(const Agent *agent, const State *parent, GPtrArray *warnings,
                         GError **error)
{
    g_autoptr(Place) asked = place_from_settings(agent->project, agent->settings, error);
    gboolean is_new = agent->state->id == NULL;

    if (!asked || (is_new && (!parent || asked->by_option)))
        return g_steal_pointer(&asked);
    g_autoptr(Place) kept = place_from_json((is_new ? parent : agent->state)->place);
    g_autofree char *where = place_in_words(kept), *wanted = place_in_words(asked);

    if (place_equal(kept, asked)) {
        kept->by_option |= asked->by_option;
    } else if (asked->by_option) {
        error_set(error, BELAY_ERROR_USAGE,
                  "Session %s runs its commands %s, and keeps that place. To go on %s, give that "
                  "option with `--handoff %s`.",
                  agent->id, where, wanted, agent->id);
        return NULL;
    } else if (asked->kind != PLACE_HERE && !kept->by_option) {
        g_ptr_array_add(warnings, g_strdup_printf("This session goes on running its commands %s. "
                                                  "A new one runs them %s, as the settings say.",
                                                  where, wanted));
    }
    return g_steal_pointer(&kept);
}

gboolean kept_place_needs_consent(const Agent *agent)
{
    return remote_needs_consent(agent->project, agent->settings, workspace_place(agent->ws));
}

gboolean kept_place_start(Agent *agent, GError **error)
{
    if (workspace_place(agent->ws)->kind == PLACE_HERE)
        return TRUE;
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    gboolean ok = workspace_start_place(agent->ws, agent->cancel, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    return ok;
}

static gboolean run_setup(Agent *agent, const char *setup, GError **error)
{
    g_autofree char *root = g_shell_quote(agent->project->root);
    g_autofree char *text = g_str_equal(agent->project->start, agent->project->root)
                                ? g_strdup(setup)
                                : g_strdup_printf("cd %s && %s", root, setup);
    g_autofree char *output = NULL;
    gboolean passed;

    if (!user_command_run(agent, text, &passed, &output, error) || !agent_may_go_on(agent, error))
        return FALSE;
    if (!passed) {
        agent_notice(agent, "warning",
                     "The setup of devcontainer.json failed. It reaches only the hosts that you "
                     "have allowed. The model is told, and may ask you for more.");
        actor_note(agent->lead, "shell",
                   "The project's setup failed: %s\n%s\nIf it needs a network, run it again with "
                   "hosts: [NAME], or else access: \"network\". Both ask the user.",
                   text, output);
    }
    return workspace_finish_place_setup(agent->ws, error);
}

gboolean kept_place_prepare(Agent *agent, GError **error)
{
    if (workspace_place(agent->ws)->kind == PLACE_HERE)
        return TRUE;
    actor_status(agent->lead, "preparing", NULL);
    if (!kept_place_start(agent, error))
        return FALSE;
    actor_status(agent->lead, "thinking", NULL);
    const char *setup = workspace_place_setup(agent->ws);

    /* The setup command is put off while a call waits for its result, and in planning mode, where
     * no file may change. */
    return !setup || conversation_next_call(agent->lead->conversation) ||
           policy_mode(agent->policy) == MODE_PLAN || run_setup(agent, setup, error);
}

void kept_place_vacate(Agent *agent, const char *session)
{
    g_autofree char *layer = sessions_layer(agent->project, session);
    g_autoptr(State) state = g_file_test(layer, G_FILE_TEST_IS_DIR)
                                 ? state_load(agent->db, session, NULL, NULL, NULL)
                                 : NULL;
    g_autoptr(Place) place = state ? place_from_json(state->place) : NULL;

    if (!place || place->kind != PLACE_REMOTE)
        return;
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    Sandbox *sandbox = sandbox_open(&(SandboxSpec){ .project = agent->project,
                                                    .settings = agent->settings,
                                                    .place = place,
                                                    .more_ops = &remote_sandbox_ops },
                                    layer, NULL);
    if (sandbox) {
        sandbox_trim(sandbox);
        sandbox_free(sandbox);
    }
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
}

void kept_place_tell_progress(gpointer agent, const char *text)
{
    cJSON *event = json_typed("progress");

    json_set_string(event, "text", text);
    agent_send_take(agent, event);
}
