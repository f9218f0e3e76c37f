#include "core/proof/check-slot.h"

enum {
    /* A build uses several cores by itself. */
    CORES_PER_CHECK = 2,
    /* So that one slow check never holds up all the others. */
    LEAST_USUAL_CHECKS = 2,
    WORTH_A_NOTICE_MS = 1000,
};

const SettingSpec machine_settings[] = {
    { "machine", "max_checks", SETTING_COUNT, NULL },
    { "machine", "max_requests", SETTING_COUNT, NULL },
    { 0 },
};

static gint64 check_limit(const Agent *agent)
{
    return settings_count(agent->settings, "machine", "max_checks",
                          MAX(g_get_num_processors() / CORES_PER_CHECK, LEAST_USUAL_CHECKS));
}

static gboolean wait_unlocked(Agent *agent, Slot *slot, gint64 timeout_ms, Cancel *cancel)
{
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    gboolean is_held = slot_wait(slot, timeout_ms, cancel);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    return is_held;
}

Slot *check_slot_take(Actor *actor, gboolean sets_status, Cancel *cancel, GError **error)
{
    Agent *agent = actor->agent;
    gint64 limit = workspace_place(agent->ws)->kind == PLACE_REMOTE ? 0 : check_limit(agent);
    g_autoptr(Slot) slot = slot_new("checks", limit);

    if (slot_wait(slot, 0, cancel))
        return g_steal_pointer(&slot);
    g_autofree char *why = g_strdup_printf("Waiting for a turn to check: this machine runs %d "
                                           "check%s at once (max_checks).",
                                           (int)limit, limit == 1 ? "" : "s");
    if (sets_status)
        actor_status(actor, "queued", why);
    if (!wait_unlocked(agent, slot, WORTH_A_NOTICE_MS, cancel) && !cancel_is_raised(cancel)) {
        agent_notice(agent, "info", "%s", why);
        wait_unlocked(agent, slot, -1, cancel);
    }
    return cancel_allows(cancel, error) ? g_steal_pointer(&slot) : NULL;
}
