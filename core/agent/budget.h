/* What an agent may spend. A limit comes from the person's raise on screen, else an option, else
 * the card, else the settings. */
#pragma once
#include "core/agent/actor.h"

typedef struct {
    gint64 steps, attempts; /* For each message of the user's. */
    double cost;            /* For the session; below 0 when unset. */
    double minutes;         /* For each turn, without the waits at gates; 0 when unset. */
} Limits;

/* `raises_on_screen` words the advice for when it runs out. */
Budget *budget_new(gboolean raises_on_screen);
void budget_advise_for_screen(Budget *budget);
void budget_free(Budget *budget);

Limits budget_limits(const Agent *agent);
/* Sets those of max_steps, max_cost and max_minutes that `raised` has. */
void budget_raise(Agent *agent, const cJSON *raised);
/* Journals a --max-cost, which counts for the session and so outlasts this belay. */
void budget_keep_cost(Agent *agent);

/* The same, and counts the step against a budget that is shared. */
gboolean budget_take_step(const Actor *actor, GError **error);

/* Before children run: what is spent so far becomes the start of a count that they all add to. */
void budget_share(Agent *agent);
/* Gives a child's settings this session's limits. Steps are shared only where someone has set
 * their number; otherwise each child has the default for itself. */
void budget_hand_down(const Agent *agent, Settings *settings);

/* The clock of a turn, which leaves out the time that a person takes at a gate. */
void budget_start_clock(Budget *budget);
void budget_leave_out(Budget *budget, gint64 waited_us);
gint64 budget_clock_us(const Budget *budget);
