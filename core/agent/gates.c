#include "core/agent/gates.h"

#include "core/agent/budget.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/protocol/commit-rows.h"

struct Gates {
    OnGate on_gate;
    Actor *asker;
    gboolean leaves_open;
    gint64 child_since_us; /* While a child's gate waits; else 0. */
};

Gates *gates_new(OnGate on_gate)
{
    Gates *gates = g_new0(Gates, 1);

    gates->on_gate = on_gate;
    return gates;
}

void gates_free(Gates *gates)
{
    g_free(gates);
}

void gates_leave_open(Gates *gates)
{
    gates->leaves_open = TRUE;
}

gboolean gates_stop_turn(const Actor *actor)
{
    return actor->agent->gates->on_gate == ON_GATE_STOP && actor->role == ACTOR_LEAD;
}

const Actor *gates_asker(const Gates *gates)
{
    return gates->asker;
}

gboolean gates_stay_open(const Agent *agent)
{
    return !event_log_error(agent->log) &&
           (agent->gates->on_gate == ON_GATE_STOP || agent->gates->leaves_open);
}

gboolean gates_fail_as_waiting(GError **error)
{
    return error_set(
        error, BELAY_ERROR_WAITING,
        "A gate waits. Answer it with `belay approve` or `belay deny`, then go on with "
        "`belay run --continue`.");
}

void gates_wait_for_child(Agent *agent, gboolean waits)
{
    Gates *gates = agent->gates;
    gint64 now_us = g_get_monotonic_time();

    if (gates->on_gate != ON_GATE_ASK || waits == (gates->child_since_us != 0))
        return;
    if (!waits)
        budget_leave_out(agent->budget, now_us - gates->child_since_us);
    gates->child_since_us = waits ? now_us : 0;
    gates->asker = waits ? agent->lead : NULL;
    actor_status(agent->lead, waits ? "waiting" : "thinking", NULL);
}

/* How the real repository differs from the one that the model saw, or "". */
static char *describe_difference(const cJSON *commits, guint pending)
{
    const int max_rows = 12;
    g_autofree char *rows = commit_rows_text(commits, max_rows);
    GString *text = g_string_new(NULL);

    if (json_get(commits, "id"))
        g_string_printf(text,
                        "Take the agent's commits first, with `belay accept --commits`: your "
                        "repository lacks them, so this would use the old history.\n%s\n",
                        rows);
    for (const char *const *key = commit_notes; *key; key++)
        if (json_get(commits, *key))
            g_string_append_printf(text, "%s ", json_string(commits, *key, ""));
    if (pending && text->len)
        g_string_append_printf(text, "%u of your files %s not as the agent has %s. ", pending,
                               pending == 1 ? "is" : "are", pending == 1 ? "it" : "them");
    else if (pending)
        g_string_append(text, "Review and accept first: changes are pending, so this would use the "
                              "old code. ");
    g_string_replace(text, "\n", "\n  ", 0);
    return g_string_free(text, FALSE);
}

/* A command on the host sees the real tree, which lacks whatever is still pending. */
static void add_real_tree(Agent *agent, cJSON *approval)
{
    g_autoptr(Change) change = agent_view_change(agent, NULL);
    guint pending = change ? change->files->len : 0;
    g_autofree char *why = NULL;
    g_autoptr(Commits) commits = agent_view_commits(agent, NULL);
    const cJSON *listing = commits ? commits_listing(commits) : NULL;
    Verdict verdict = pending || json_get(listing, "elsewhere")
                          ? VERDICT_UNCHECKED
                          : agent_view_verdict(agent, change, &why);
    const char *evidence = verdict == VERDICT_PASSED
                               ? "The checks passed on the real tree."
                               : "The checks have not passed on the real tree.";
    g_autofree char *difference = describe_difference(listing, pending);

    json_set_copy(approval, "commits", json_get(listing, "id"));
    json_set_number(approval, "pending", pending);
    json_set_string(approval, "evidence", evidence);
    json_set_printf(approval, "warning",
                    "%sIt runs on the real tree with your credentials, and undo cannot help. %s",
                    difference, evidence);
}

cJSON *gates_event(Agent *agent, const Gate *gate)
{
    cJSON *approval = json_typed("approval");

    gate_to_json(gate, approval);
    if (gate->host)
        add_real_tree(agent, approval);
    return approval;
}

static cJSON *answer_event(const Actor *actor, const char *decision)
{
    cJSON *event = json_typed("answer");

    json_set_string(event, "id", json_string(actor->agent->state->gate, "id", ""));
    json_set_number(event, "gate", json_number(actor->agent->state->gate, "seq", 0));
    json_set_copy(event, "child", json_get(actor->agent->state->gate, "child"));
    json_set_string(event, "decision", decision);
    return event;
}

static void log_answer(Actor *actor, const char *decision, const char *text, const char *by)
{
    cJSON *event = answer_event(actor, decision);

    json_set_string(event, "text", text);
    json_set_string(event, "by", by);
    actor_log_take(actor, event, NULL);
}

static void wait_for_person(Actor *actor)
{
    Agent *agent = actor->agent;
    gint64 since_us = g_get_monotonic_time();

    agent->gates->asker = actor;

    actor_status(actor, "waiting", NULL);
    while (agent->state->gate && agent_may_go_on(agent, NULL))
        locks_sleep_outside(agent->locks);
    agent->gates->asker = NULL;
    budget_leave_out(agent->budget, g_get_monotonic_time() - since_us);
    locks_wake_all(agent->locks);
}

const cJSON *gates_put(Actor *actor, const cJSON *asked, GError **error)
{
    Agent *agent = actor->agent;
    const OpenCall *open = conversation_next_call(actor->conversation);
    OnGate on_gate = agent->gates->on_gate;

    if (open_call_answer(open, asked))
        return open_call_answer(open, asked);
    while (agent->gates->asker && agent_may_go_on(agent, NULL))
        locks_sleep_outside(agent->locks);
    cJSON *event = cJSON_Duplicate(asked, TRUE);
    json_set_string(event, "id", open->call->id);
    actor_log_take(actor, event, NULL);

    /* A worker does not outlive its belay, so it cannot wait for a later one. */
    if (on_gate == ON_GATE_DENY || (on_gate == ON_GATE_STOP && actor->role != ACTOR_LEAD))
        log_answer(actor, "no", NULL, "belay");
    else if (on_gate == ON_GATE_ASK && !agent->gates->asker)
        wait_for_person(actor);

    const cJSON *answer = open_call_answer(open, asked);
    gboolean stays_open = actor->role == ACTOR_LEAD && gates_stay_open(agent);
    if (!answer && (stays_open || agent_may_go_on(agent, error)))
        gates_fail_as_waiting(error);
    return answer;
}

char *gates_refusal(const cJSON *approval, const cJSON *answer)
{
    const char *comment = json_string(answer, "text", "");

    return g_strdup_printf("%s %s%s%s%sDo not try to get the same effect another way; go on "
                           "without it, or stop and say why it is needed.",
                           answer && !json_get(answer, "by")
                               ? "The user refused this."
                               : "Refused: this needs a person's approval, and none was given.",
                           json_string(approval, "reason", ""), *comment ? " They said: " : "",
                           comment, *comment ? "\n" : " ");
}

static gboolean refuse_late_answer(const State *state, gint64 seq, GError **error)
{
    const char *next = state->gate ? " Another waits now: look at it first." : "";

    if (!seq && !state->gate)
        return error_set(error, BELAY_ERROR_USAGE, "Nothing waits for an answer.");
    if (json_int(state->last_answer, "gate", -1) != seq)
        return error_set(error, BELAY_ERROR_CONFLICT, "That gate no longer waits.%s", next);
    return error_set(error, BELAY_ERROR_CONFLICT,
                     "That gate was already answered, with \"%s\". Your answer changes nothing.%s",
                     json_string(state->last_answer, "decision", ""), next);
}

gboolean gates_answer(Agent *agent, gint64 seq, const char *decision, const char *text,
                      GError **error)
{
    const cJSON *gate = agent->state->gate;
    const char *rule = json_string(gate, "rule", NULL);
    gboolean always = g_str_equal(decision, "always");

    if (!gate || json_int(gate, "seq", 0) != seq)
        return refuse_late_answer(agent->state, seq, error);
    if (always && !rule)
        return error_set(error, BELAY_ERROR_USAGE, "This gate can only be approved once.");
    if (always && !policy_allow(agent->policy, rule, TRUE, error))
        return FALSE;
    log_answer(agent->gates->asker ? agent->gates->asker : agent->lead, decision,
               text_is_blank(text) ? NULL : text, NULL);
    locks_wake_all(agent->locks);
    return TRUE;
}

gboolean gates_answer_with_registries(Agent *agent, gint64 seq, GError **error)
{
    const cJSON *gate = agent->state->gate;
    Actor *actor = agent->gates->asker ? agent->gates->asker : agent->lead;
    g_auto(GStrv) names = json_strv(gate, "registries");

    if (!gate || json_int(gate, "seq", 0) != seq)
        return refuse_late_answer(agent->state, seq, error);
    if (!*names)
        return error_set(error, BELAY_ERROR_USAGE, "This gate offers no registries.");
    g_autoptr(GArray) hosts = host_list_parse(names, error);
    if (!hosts || !allowed_hosts_add(workspace_hosts(agent->ws), HOSTS_FOR_PROJECT, hosts, error))
        return FALSE;
    cJSON *event = answer_event(actor, "yes");
    json_set_strv(event, "registries", names);
    actor_log_take(actor, event, NULL);
    locks_wake_all(agent->locks);
    return TRUE;
}
