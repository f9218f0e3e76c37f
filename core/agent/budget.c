#include "core/agent/budget.h"

enum {
    DEFAULT_STEPS = 200,
    DEFAULT_ATTEMPTS = 3,
};

#define SHARED_STEPS "shared steps"

struct Budget {
    gboolean raises_on_screen;
    cJSON *raised; /* The limits that the person has set, which come before any option. */
    gint64 started_us;
};

Budget *budget_new(gboolean raises_on_screen)
{
    Budget *budget = g_new0(Budget, 1);

    budget->raises_on_screen = raises_on_screen;
    budget->raised = cJSON_CreateObject();
    return budget;
}

void budget_advise_for_screen(Budget *budget)
{
    budget->raises_on_screen = TRUE;
}

void budget_free(Budget *budget)
{
    cJSON_Delete(budget->raised);
    g_free(budget);
}

void budget_start_clock(Budget *budget)
{
    budget->started_us = g_get_monotonic_time();
}

void budget_leave_out(Budget *budget, gint64 waited_us)
{
    budget->started_us += waited_us;
}

gint64 budget_clock_us(const Budget *budget)
{
    return g_get_monotonic_time() - budget->started_us;
}

/* `on_card` and `fallback` are below 0 where there is none. */
static double limit(const Agent *agent, const char *key, double on_card, double fallback)
{
    const Settings *settings = agent->settings;
    gboolean is_option = settings_origin(settings, "agent", key) == ORIGIN_OPTION;
    double set = (double)settings_count(settings, "agent", key, -1);

    if (set < 0)
        set = settings_number(settings, "agent", key, fallback);
    if (is_option && !json_get(agent->budget->raised, key))
        return set;
    return json_number(agent->state->limits, key, on_card >= 0 ? on_card : set);
}

Limits budget_limits(const Agent *agent)
{
    const Card *card = agent->state->card;

    return (Limits){
        .steps = (gint64)limit(agent, "max_steps", -1, DEFAULT_STEPS),
        .attempts =
            (gint64)limit(agent, "max_attempts",
                          card->max_attempts ? (double)card->max_attempts : -1, DEFAULT_ATTEMPTS),
        .cost = limit(agent, "max_cost", card->max_cost, -1),
        .minutes = limit(agent, "max_minutes", card->max_minutes > 0 ? card->max_minutes : -1, 0),
    };
}

void budget_raise(Agent *agent, const cJSON *raised)
{
    static const char *const keys[] = { "max_steps", "max_cost", "max_minutes" };
    cJSON *event = json_typed("limits");

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *value = json_get(raised, keys[i]);

        json_set_copy(event, keys[i], value ? value : json_get(agent->state->limits, keys[i]));
        json_set_copy(agent->budget->raised, keys[i], value);
    }
    agent_log_take(agent, event);
}

void budget_keep_cost(Agent *agent)
{
    const cJSON *limits = agent->state->limits;
    double cost = budget_limits(agent).cost;

    if (settings_origin(agent->settings, "agent", "max_cost") != ORIGIN_OPTION ||
        json_number(limits, "max_cost", -1) == cost)
        return;
    cJSON *event = limits ? cJSON_Duplicate(limits, TRUE) : json_typed("limits");
    json_set_number(event, "max_cost", cost);
    agent_log_take(agent, event);
}

static gboolean has_set_steps(const Agent *agent)
{
    return limit(agent, "max_steps", -1, -1) >= 0;
}

static void note_number(Agent *agent, const char *key, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_autoptr(GError) error = NULL;

    if (!journal_note(agent->db, agent->id, key, g_ascii_dtostr(text, sizeof text, number), &error))
        event_log_break(agent->log, error);
}

void budget_share(Agent *agent)
{
    const State *state = agent->state;

    note_number(agent, SHARED_COST, state->spent.cost);
    note_number(agent, SHARED_STEPS, (double)(state->turn_steps + state->family.steps));
}

static void set_limit(Settings *settings, const char *key, const char *format, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    settings_set(settings, "agent", key, g_ascii_formatd(text, sizeof text, format, value),
                 ORIGIN_OPTION, "the parent's budget");
}

void budget_hand_down(const Agent *agent, Settings *settings)
{
    const double least_minutes = 1e-6; /* None would be no limit. */
    Limits limits = budget_limits(agent);
    double minutes = (double)budget_clock_us(agent->budget) / G_TIME_SPAN_MINUTE;

    if (has_set_steps(agent))
        set_limit(settings, "max_steps", "%.0f", (double)limits.steps);
    if (limits.cost >= 0)
        set_limit(settings, "max_cost", "%.9f", limits.cost);
    if (limits.minutes > 0)
        set_limit(settings, "max_minutes", "%.6f", MAX(limits.minutes - minutes, least_minutes));
}

static double cost_so_far(const Agent *agent)
{
    const char *payer = event_log_payer(agent->log);
    g_autofree char *shared = payer ? journal_noted(agent->db, payer, SHARED_COST) : NULL;

    return shared ? g_ascii_strtod(shared, NULL) : agent->state->spent.cost;
}

/* FALSE, with BELAY_ERROR_BUDGET, when the actor may not take another step. */
static gboolean budget_allows(const Actor *actor, GError **error)
{
    const Agent *agent = actor->agent;
    Limits budget = budget_limits(agent);
    double spent = budget.cost >= 0 ? cost_so_far(agent) : 0;
    double minutes = (double)budget_clock_us(agent->budget) / G_TIME_SPAN_MINUTE;
    const char *how = agent->budget->raises_on_screen
                          ? "Raise it to go on"
                          : "Go on with `belay run --continue` and a higher";
    const char *steps = agent->budget->raises_on_screen ? "" : " --max-steps";
    const char *cost = agent->budget->raises_on_screen ? "" : " --max-cost";

    if (loop_detector_worst(actor->loops) >= LOOP_STOP_AT)
        return error_set(error, BELAY_ERROR_BUDGET,
                         "The agent is going in circles: the same outcome %d times. Tell it what "
                         "to do instead.",
                         LOOP_STOP_AT);
    if (agent->state->turn_steps >= budget.steps)
        return error_set(error, BELAY_ERROR_BUDGET,
                         "The budget of %" G_GINT64_FORMAT " steps is used up. %s%s.", budget.steps,
                         how, steps);
    if (spent > 0 && spent >= budget.cost)
        return error_set(error, BELAY_ERROR_BUDGET, "The budget of $%g is used up ($%.4f). %s%s.",
                         budget.cost, spent, how, cost);
    if (budget.minutes > 0 && minutes >= budget.minutes)
        return error_set(error, BELAY_ERROR_BUDGET,
                         "The budget of %g minutes is used up. Going on starts the clock again.",
                         budget.minutes);
    if (actor->role != ACTOR_LEAD && (actor->steps_left <= 0 || actor->cost_left <= 0))
        return error_set(error, BELAY_ERROR_BUDGET, "It used up its share of the budget.");
    return TRUE;
}

gboolean budget_take_step(const Actor *actor, GError **error)
{
    const Agent *agent = actor->agent;
    const char *payer = event_log_payer(agent->log);
    gint64 steps = budget_limits(agent).steps;
    g_autoptr(GError) failure = NULL;

    if (!budget_allows(actor, error))
        return FALSE;
    if (!payer || journal_add_to_note(agent->db, payer, SHARED_STEPS, 1,
                                      has_set_steps(agent) ? (double)steps : G_MAXDOUBLE, &failure))
        return TRUE;
    if (!error_is(failure, BELAY_ERROR_BUDGET))
        return error_set(error, BELAY_ERROR_STORAGE, "%s", failure->message);
    return error_set(error, BELAY_ERROR_BUDGET,
                     "The budget of %" G_GINT64_FORMAT " steps, which it shares, is used up.",
                     steps);
}
