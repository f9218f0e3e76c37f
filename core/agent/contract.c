#include "core/agent/contract.h"

#include "core/journal/check-folders.h"
#include "core/policy/runners.h"

enum {
    DEFAULT_CHECK_SECONDS = 1800,
};

static char **default_checks(const Agent *agent)
{
    g_auto(GStrv) checks = settings_keys(agent->settings, "checks");

    for (char **check = checks; *check; check++) {
        g_autofree char *name = *check;
        *check = g_strdup(settings_text(agent->settings, "checks", name, ""));
    }
    return g_steal_pointer(&checks);
}

static char *start_folder(const Project *project)
{
    return g_build_filename(".", project->start + strlen(project->root), NULL);
}

char *contract_folder(const Agent *agent, const char *command)
{
    const char *folder = check_folder(agent->state, command);

    return folder ? g_canonicalize_filename(folder, agent->project->root) : NULL;
}

char *contract_folder_name(const Agent *agent, const char *command)
{
    const char *folder = check_folder(agent->state, command);

    return folder ? g_strdup(folder) : start_folder(agent->project);
}

gint64 contract_check_ms(const Agent *agent)
{
    return 1000 * settings_count(agent->settings, "agent", "check_seconds", DEFAULT_CHECK_SECONDS);
}

static void name_runners(Agent *agent)
{
    const GPtrArray *checks = agent->state->card->checks;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        g_autofree char *folder = contract_folder(agent, check->text);

        if (check_command_line(check))
            runners_find(agent->project, folder, check_command_line(check), paths);
    }
    workspace_set_runners_take(agent->ws, paths);
}

/* A "card" event that would change nothing of `state`. */
static cJSON *restate(const State *state)
{
    cJSON *event = json_typed("card");
    g_auto(GStrv) checks = json_strv(state->contract, "checks");

    json_set_copy(event, "card", state->card->json);
    json_set_strv(event, "checks", checks);
    json_set_string(event, "card_folder", json_string(state->contract, "card_folder", "."));
    json_set_string(event, "checks_folder", json_string(state->contract, "checks_folder", "."));
    return event;
}

void contract_settle(Agent *agent, const Card *given, char *const *checks)
{
    const State *state = agent->state;
    g_autofree char *here = start_folder(agent->project);

    g_auto(GStrv) kept = json_strv(state->contract, "checks");
    g_auto(GStrv) defaults = default_checks(agent);
    gboolean has_option = checks && *checks;
    gboolean has_none = given ? given->checks->len == 0 && !*kept : !state->contract;
    g_autoptr(cJSON) event = restate(state);

    if (given) {
        json_set_copy(event, "card", given->json);
        json_set_string(event, "card_folder", here);
    }
    if (has_option || has_none) {
        json_set_strv(event, "checks", has_option ? checks : defaults);
        json_set_string(event, "checks_folder", has_option ? here : ".");
    }
    if (given || has_option || (has_none && *defaults))
        agent_log_take(agent, g_steal_pointer(&event));
    name_runners(agent);
}

void contract_set_checks(Agent *agent, char *const *checks)
{
    cJSON *event = restate(agent->state);

    json_set_strv(event, "checks", checks);
    json_set_string(event, "checks_folder", ".");
    agent_log_take(agent, event);
    name_runners(agent);
}

void contract_inherit(Agent *agent, const State *parent)
{
    cJSON *event = restate(parent);
    g_autofree char *goal = state_whole_goal(parent);

    json_set_string(cJSON_GetObjectItemCaseSensitive(event, "card"), "goal", goal);
    agent_log_take(agent, event);
}
