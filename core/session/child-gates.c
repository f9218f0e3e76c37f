#include "core/session/child-gates.h"

/* Two gates are the same if they put the same words and the same files to the person. */
static char *fingerprint(const cJSON *gate)
{
    static const char *const keys[] = { "kind", "subject", "reason", "files",   "rule",
                                        "host", "after",   "text",   "choices", "registries" };
    g_autoptr(cJSON) asked = cJSON_CreateObject();

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        json_set_copy(asked, keys[i], json_get(gate, keys[i]));
    g_autofree char *text = json_print(asked);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* A child's calls have ids that are unique only in its own journal. */
static char *call_id(const char *child, const cJSON *event)
{
    return g_strconcat(child, ":", json_string(event, "id", ""), NULL);
}

static const char *name_of(const Agent *agent, const char *child)
{
    return json_string(family_child(&agent->state->family, child), "name", child);
}

static const char *describe_reach(const cJSON *gate, gboolean shares)
{
    if (!shares)
        return "";
    return json_true(gate, "host") ? " A yes is for it alone; a no covers the same gate in each."
                                   : " Your answer covers the same gate in each.";
}

void child_gates_put(Agent *agent, const char *child, const cJSON *gate, gboolean shares)
{
    static const char *const own_fields[] = { "worker", "record", "result", "commits" };
    const char *words = json_is(gate, "type", "question") ? "text" : "reason";
    g_autofree char *id = call_id(child, gate), *same = fingerprint(gate);
    cJSON *event = cJSON_Duplicate(gate, TRUE);

    for (gsize i = 0; i < G_N_ELEMENTS(own_fields); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(event, own_fields[i]);
    json_set_string(event, "id", id);
    json_set_string(event, "child", child);
    json_set_string(event, "same", same);
    json_set_bool(event, "shared", shares);
    json_set_printf(event, words, "%s (Asked by %s.%s)", json_string(gate, words, ""),
                    name_of(agent, child), describe_reach(gate, shares));
    agent_log_take(agent, event);
}

gboolean child_gates_is_put(const Agent *agent, const char *child, const cJSON *gate)
{
    g_autofree char *id = call_id(child, gate), *same = fingerprint(gate);

    return json_is(agent->state->gate, "id", id) && json_is(agent->state->gate, "same", same);
}

void child_gates_withdraw(Agent *agent, const cJSON *answer)
{
    const cJSON *gate = agent->state->gate;
    const char *child = json_string(gate, "child", "");
    g_autofree char *answered = call_id(child, answer);
    gboolean has_answer = json_is(gate, "id", answered);
    cJSON *event = json_typed("answer");

    json_set_copy(event, "id", json_get(gate, "id"));
    json_set_copy(event, "gate", json_get(gate, "seq"));
    json_set_string(event, "decision", has_answer ? json_string(answer, "decision", "no") : "no");
    json_set_printf(event, "text", has_answer ? "answered in %s alone" : "%s no longer waits",
                    name_of(agent, child));
    json_set_string(event, "by", has_answer ? NULL : "belay");
    json_set_string(event, "child", child);
    json_set_bool(event, "moot", TRUE);
    agent_log_take(agent, event);
}

/* What runs on the user's machine cannot be undone, so each such run needs a yes of its own. */
static gboolean covers(const cJSON *passed, const char *child)
{
    g_auto(GStrv) given = json_strv(passed, "given");

    return json_true(passed, "shared") && !json_is(passed, "child", child) &&
           !g_strv_contains((const char **)given, child) &&
           (!json_true(passed, "host") || json_is(json_get(passed, "answer"), "decision", "no"));
}

static const cJSON *find_answered(const Agent *agent, const char *child, const cJSON *gate)
{
    g_autofree char *id = call_id(child, gate), *same = fingerprint(gate);
    const cJSON *passed;

    cJSON_ArrayForEach (passed, agent->state->family.gates)
        if (json_get(passed, "answer") && json_is(passed, "same", same) &&
            (json_is(passed, "id", id) || covers(passed, child)))
            return passed;
    return NULL;
}

cJSON *child_gates_use_answer(Agent *agent, const char *child, const cJSON *gate)
{
    const cJSON *passed = find_answered(agent, child, gate), *answer = json_get(passed, "answer");

    if (!passed)
        return NULL;
    cJSON *request = json_typed("answer");
    json_set_copy(request, "gate", json_get(gate, "seq"));
    json_set_string(request, "decision",
                    json_get(answer, "registries") ? "registries"
                                                   : json_string(answer, "decision", "no"));
    json_set_copy(request, "text", json_get(answer, "text"));
    if (json_is(passed, "child", child))
        return request;
    cJSON *event = json_typed("child");
    json_set_string(event, "child", child);
    json_set_string(event, "name", name_of(agent, child));
    json_set_string(event, "action", "answer");
    json_set_copy(event, "gate", json_get(passed, "seq"));
    agent_log_take(agent, event);
    return request;
}
