#include "core/agent/agent.h"

#include "core/journal/recall.h"

const SettingSpec agent_settings[] = {
    { "agent", "max_steps", SETTING_COUNT, NULL },
    { "agent", "max_attempts", SETTING_COUNT, NULL },
    { "agent", "max_cost", SETTING_NUMBER, NULL },
    { "agent", "max_minutes", SETTING_NUMBER, NULL },
    { "agent", "by_task", SETTING_SWITCH, NULL },
    { "agent", "max_tasks", SETTING_COUNT, NULL },
    { "agent", "command_seconds", SETTING_COUNT, NULL },
    { "agent", "check_seconds", SETTING_COUNT, NULL },
    { "agent", "map_tokens", SETTING_COUNT, NULL },
    { "agent", "map_ms", SETTING_COUNT, NULL },
    { "agent", "show_named_files", SETTING_SWITCH, NULL },
    { "agent", "propose_check", SETTING_SWITCH, NULL },
    { "checks", "*", SETTING_TEXT, NULL },
    { 0 },
};

gboolean agent_may_go_on(const Agent *agent, GError **error)
{
    const GError *broken = event_log_error(agent->log);

    if (broken)
        return error_set(error, BELAY_ERROR_STORAGE, "%s", broken->message);
    return cancel_allows(agent->cancel, error);
}

void agent_interrupt(Agent *agent)
{
    cancel_raise(agent->cancel);
    locks_wake_all(agent->locks);
}

char *agent_next_ref(const Agent *agent)
{
    return recall_ref(agent->state->seq + 1);
}

void agent_send_take(const Agent *agent, cJSON *event)
{
    agent->audience.send_take(agent->audience.data, event, NULL);
}
