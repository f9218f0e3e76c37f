#include "core/session/children.h"

#include "core/agent/budget.h"
#include "core/agent/context.h"
#include "core/session/child-gates.h"
#include "core/session/child-link.h"

typedef struct {
    Children *children;
    char *id;
    ChildLink *link; /* NULL until it is needed, and once it is closed. */
    char *gone;      /* Why its server is no more; or NULL. */
    gboolean is_ready, is_closing;
    gboolean works;   /* From children_run() until its turn ends. A gate does not end it. */
    gboolean has_end; /* Which children_wait() has not yet told. */
    /* Its events only say when to ask how it stands. These requests are under way, unless 0. */
    gint64 start_request, status_request, answer_request;
    cJSON *gate;            /* That it stands at; or NULL. */
    cJSON *answer;          /* Its last; or NULL. */
    gboolean ended_at_gate; /* So it must be told to go on once that has an answer. */
    GHashTable *awaited;    /* Event, or NULL until that has come, by the number of the request. */
} ChildSession;

struct Children {
    Agent *agent;
    const SessionOptions *options;
    ChildrenSpec spec;
    GPtrArray *sessions;
    gint64 put_gate;   /* The seq of the last gate that was passed up. */
    gint64 limits_seq; /* Of the last "limits" event that the children know. */
};

static const cJSON *row_of(const ChildSession *child)
{
    return family_child(&child->children->agent->state->family, child->id);
}

static cJSON *child_event(const ChildSession *child, const char *type, const char *action)
{
    cJSON *event = json_typed(type);

    json_set_string(event, "child", child->id);
    json_set_string(event, "name", json_string(row_of(child), "name", child->id));
    json_set_string(event, "action", action);
    return event;
}

static void set_working(ChildSession *child)
{
    if (!child->works)
        agent_log_take(child->children->agent, child_event(child, "child", "work"));
    child->works = TRUE;
    child->has_end = FALSE;
}

static void set_ended(ChildSession *child, const char *status, const char *reason)
{
    g_clear_pointer(&child->gate, cJSON_Delete);
    child->start_request = child->status_request = 0;
    if (!child->works)
        return;
    cJSON *event = child_event(child, "child", "end");

    json_set_string(event, "status", status);
    json_set_string(event, "reason", reason);
    agent_log_take(child->children->agent, event);
    child->works = FALSE;
    child->has_end = TRUE;
}

/* On a link's thread */

static void ask_status(ChildSession *child)
{
    g_clear_pointer(&child->gate, cJSON_Delete);
    if (!child->start_request && !child->is_closing)
        child->status_request = child_link_send_take(child->link, json_typed("status"));
}

static void start_take(ChildSession *child, cJSON *request)
{
    g_clear_pointer(&child->gate, cJSON_Delete);
    child->ended_at_gate = FALSE;
    child->status_request = 0;
    child->start_request = child_link_send_take(child->link, request);
}

static void on_status(ChildSession *child, const cJSON *done)
{
    const cJSON *gate = json_get(done, "gate"), *end = json_get(done, "end");
    gboolean is_waiting = json_is(end, "status", "waiting");

    child->status_request = 0;
    if (json_true(done, "in_turn")) {
        set_working(child);
        if (child->children->options->on_gate == ON_GATE_ASK)
            child->gate = cJSON_Duplicate(gate, TRUE);
    } else if (is_waiting && gate && child->works) {
        child->gate = cJSON_Duplicate(gate, TRUE);
        child->ended_at_gate = TRUE;
    } else if (is_waiting && child->works &&
               (child->ended_at_gate ||
                json_int(child->answer, "seq", 0) > json_int(end, "seq", 0))) {
        start_take(child, json_typed("continue"));
    } else {
        set_ended(child, json_string(end, "status", "interrupted"),
                  json_string(end, "reason", NULL));
    }
}

static void on_done_take(ChildSession *child, Event *event)
{
    const cJSON *done = event->json;
    gint64 number = json_int(done, "request", 0);

    if (g_hash_table_contains(child->awaited, GSIZE_TO_POINTER(number))) {
        g_hash_table_insert(child->awaited, GSIZE_TO_POINTER(number), event);
        return;
    }
    if (child->is_closing) {
        /* It stays as it stood, to go on in a later turn. */
    } else if (!json_true(done, "ok") &&
               (number == child->start_request || number == child->answer_request)) {
        set_ended(child, "error", json_string(done, "error", NULL));
    } else if (number == child->start_request) {
        child->start_request = 0;
        ask_status(child);
    } else if (number == child->status_request && json_true(done, "ok")) {
        on_status(child, done);
    }
    event_free(event);
}

static void on_fatal(ChildSession *child, const cJSON *fatal)
{
    gboolean was_stopped = json_int(fatal, "exit_code", 0) == event_exit_code("interrupted");

    child->gone = g_strdup(child->is_ready && json_true(fatal, "lost")
                               ? "Its process crashed or was killed. Its work so far is kept."
                               : json_string(fatal, "error", ""));
    if (!child->is_closing)
        set_ended(child, was_stopped ? "interrupted" : "error", child->gone);
}

static void count_usage(ChildSession *child, const cJSON *spent)
{
    cJSON *event = child_event(child, "child", "step");

    json_set_copy(event, "usage", json_get(spent, "usage"));
    json_set_copy(event, "saw", json_get(spent, "seq"));
    json_set_bool(event, "is_step", json_is(spent, "type", "reply") || json_true(spent, "is_step"));
    agent_log_take(child->children->agent, event);
    context_send_meter(child->children->agent->lead);
}

/* A parent that has only started tries has never opened its model. A child that was given no other
 * has opened the same one. */
static void learn_model(const ChildSession *child, const cJSON *opened)
{
    static const char *const fields[] = { "provider", "model", "window", "window_guessed", NULL };
    Agent *agent = child->children->agent;

    if (agent->state->model || json_get(row_of(child), "model") || json_get(opened, "worker"))
        return;
    cJSON *event = json_typed("model");
    for (const char *const *key = fields; *key; key++)
        json_set_copy(event, *key, json_get(opened, *key));
    agent_log_take(agent, event);
    context_send_meter(agent->lead);
}

static void on_event(ChildSession *child, const cJSON *json)
{
    static const char *const turning_points[] = { "approval", "question", "answer",
                                                  "user",     "end",      NULL };
    const ChildrenSpec *spec = &child->children->spec;
    const char *type = json_string(json, "type", "");

    if (g_str_equal(type, "model"))
        learn_model(child, json);
    if (json_get(json, "usage") && json_get(json, "seq"))
        count_usage(child, json);
    if (!child->is_ready) { /* Until then it is a replay. */
        child->is_ready = g_str_equal(type, "ready");
        return;
    }
    if (g_str_equal(type, "answer")) {
        child->answer_request = 0; /* If another's came first, its refusal is no failure. */
        cJSON_Delete(child->answer);
        child->answer = cJSON_Duplicate(json, TRUE);
    }
    if (g_strv_contains(turning_points, type))
        ask_status(child);
    if (json_get(json, "seq") || g_str_equal(type, "status")) {
        cJSON *wrapped = child_event(child, "child_event", NULL);

        json_set_copy(wrapped, "event", json);
        agent_send_take(child->children->agent, wrapped);
    }
    if (spec->on_event)
        spec->on_event(spec->data, child->id, json);
}

static void listen_take(gpointer child, Event *event)
{
    if (json_is(event->json, "type", "done")) {
        on_done_take(child, event);
        return;
    }
    if (json_is(event->json, "type", "fatal"))
        on_fatal(child, event->json);
    else
        on_event(child, event->json);
    event_free(event);
}

/* On the lead's thread */

static void forget_done(gpointer event)
{
    if (event)
        event_free(event);
}

static ChildSession *find(const Children *children, const char *id)
{
    for (guint i = 0; i < children->sessions->len; i++)
        if (g_str_equal(((ChildSession *)children->sessions->pdata[i])->id, id))
            return children->sessions->pdata[i];
    return NULL;
}

static void begin_closing(ChildSession *child)
{
    child->is_closing = TRUE;
    if (child->link)
        child_link_stop(child->link);
}

static void close_link(ChildSession *child)
{
    begin_closing(child);
    if (child->link)
        child_link_free(child->link);
    child->link = NULL;
    g_clear_pointer(&child->gone, g_free);
    g_clear_pointer(&child->gate, cJSON_Delete);
    g_hash_table_remove_all(child->awaited);
    child->start_request = child->status_request = child->answer_request = 0;
    child->is_ready = child->is_closing = child->works = FALSE;
}

static ChildSession *reach(Children *children, const char *id)
{
    Agent *agent = children->agent;
    ChildSession *child = find(children, id);

    if (!child) {
        child = g_new(ChildSession, 1);
        *child = (ChildSession){ .children = children,
                                 .id = g_strdup(id),
                                 .awaited = g_hash_table_new_full(NULL, NULL, NULL, forget_done) };
        g_ptr_array_add(children->sessions, child);
    }
    if (child->gone)
        close_link(child);
    if (!child->link)
        child->link = child_link_new(agent, children->options, child->id, listen_take, child);
    return child;
}

Children *children_new(Agent *agent, const SessionOptions *options, const ChildrenSpec *spec)
{
    Children *children = g_new(Children, 1);

    *children = (Children){ .agent = agent,
                            .options = options,
                            .spec = *spec,
                            .sessions = g_ptr_array_new(),
                            .limits_seq = json_int(agent->state->limits, "seq", 0) };
    budget_share(agent);
    return children;
}

void children_run(Children *children, const char *id, const char *message)
{
    ChildSession *child = reach(children, id);
    cJSON *request = json_typed(message ? "message" : "continue");

    json_set_string(request, "text", message);
    if (child->works && !message) {
        cJSON_Delete(request);
        return;
    }
    set_working(child);
    start_take(child, request);
}

gint64 children_send_take(Children *children, const char *id, cJSON *request)
{
    ChildSession *child = reach(children, id);
    gint64 number = child_link_send_take(child->link, request);

    g_hash_table_insert(child->awaited, GSIZE_TO_POINTER(number), NULL);
    return number;
}

Event *children_await(Children *children, const char *id, gint64 request, GError **error)
{
    Agent *agent = children->agent;
    ChildSession *child = find(children, id);
    gpointer key = GSIZE_TO_POINTER(request);

    while (!g_hash_table_lookup(child->awaited, key)) {
        if (!agent_may_go_on(agent, error))
            return NULL;
        if (child->gone || !g_hash_table_contains(child->awaited, key)) {
            error_set(error, BELAY_ERROR_FAILED, "%s",
                      child->gone ? child->gone : "Its server has gone.");
            return NULL;
        }
        locks_sleep_outside(agent->locks);
    }
    g_autoptr(Event) done = g_hash_table_lookup(child->awaited, key);
    g_hash_table_steal(child->awaited, key);
    if (json_true(done->json, "ok"))
        return g_steal_pointer(&done);
    error_set(error, BELAY_ERROR_FAILED, "%s", json_string(done->json, "error", ""));
    return NULL;
}

void children_close(Children *children, const char *id)
{
    ChildSession *child = find(children, id);

    if (child)
        close_link(child);
}

static void pass_limits_down(Children *children)
{
    static const char *const keys[] = { "max_steps", "max_cost", "max_minutes" };
    const cJSON *limits = children->agent->state->limits;

    if (json_int(limits, "seq", 0) == children->limits_seq)
        return;
    children->limits_seq = json_int(limits, "seq", 0);
    for (guint i = 0; i < children->sessions->len; i++) {
        ChildSession *child = children->sessions->pdata[i];

        if (!child->link)
            continue;
        cJSON *request = json_typed("set_limits");
        for (gsize key = 0; key < G_N_ELEMENTS(keys); key++)
            json_set_copy(request, keys[key], json_get(limits, keys[key]));
        child_link_send_take(child->link, request);
    }
}

static void pass_answers_down(Children *children)
{
    for (guint i = 0; i < children->sessions->len; i++) {
        ChildSession *child = children->sessions->pdata[i];
        cJSON *answer =
            child->gate ? child_gates_use_answer(children->agent, child->id, child->gate) : NULL;

        if (answer) {
            child->answer_request = child_link_send_take(child->link, answer);
            g_clear_pointer(&child->gate, cJSON_Delete);
        }
    }
}

static void withdraw_gate_if_moot(Children *children)
{
    Agent *agent = children->agent;
    const char *id = json_string(agent->state->gate, "child", NULL);
    const ChildSession *asker = id ? find(children, id) : NULL;

    if (asker && (asker->start_request || asker->status_request ||
                  (asker->gate && child_gates_is_put(agent, id, asker->gate))))
        return;
    if (id)
        child_gates_withdraw(agent, asker ? asker->answer : NULL);
}

/* Where gates end the turn, one is put only once no child can do more without an answer. */
static gboolean pass_gate_up(Children *children, GError **error)
{
    Agent *agent = children->agent;
    gboolean ends_turn = gates_stop_turn(agent->lead), some_go_on = FALSE;
    const ChildSession *asker = NULL;

    for (guint i = 0; i < children->sessions->len; i++) {
        const ChildSession *child = children->sessions->pdata[i];

        some_go_on |= child->works && !child->gate;
        if (!asker && child->gate)
            asker = child;
    }
    if (!asker || (ends_turn && some_go_on))
        return TRUE;
    if (json_int(agent->state->gate, "seq", -1) != children->put_gate) {
        child_gates_put(agent, asker->id, asker->gate, children->spec.share_answers);
        children->put_gate = agent->state->seq;
    }
    return !ends_turn || gates_fail_as_waiting(error);
}

static gboolean find_news(Children *children, ChildrenNews *news, const char **ended)
{
    gboolean some_work = FALSE;

    for (guint i = 0; i < children->sessions->len; i++) {
        ChildSession *child = children->sessions->pdata[i];

        some_work |= child->works;
        if (child->has_end) {
            child->has_end = FALSE;
            *ended = child->id;
            *news = CHILDREN_ONE_ENDED;
            return TRUE;
        }
    }
    gboolean has_news = children->spec.has_news && children->spec.has_news(children->spec.data);
    *news = children->agent->state->inbox->child || has_news ? CHILDREN_MESSAGE : CHILDREN_IDLE;
    return *news == CHILDREN_MESSAGE || !some_work;
}

ChildrenNews children_wait(Children *children, const char **ended, GError **error)
{
    Agent *agent = children->agent;
    ChildrenNews news;

    while (agent_may_go_on(agent, NULL)) {
        pass_limits_down(children);
        pass_answers_down(children);
        withdraw_gate_if_moot(children);
        gates_wait_for_child(agent, json_get(agent->state->gate, "child") != NULL);
        if (find_news(children, &news, ended))
            return news;
        gint64 seq = agent->state->seq;
        if (!pass_gate_up(children, error))
            return CHILDREN_STOPPED;
        if (agent->state->seq == seq)
            locks_sleep_outside(agent->locks);
    }
    if (agent->state->gate && gates_stay_open(agent))
        gates_fail_as_waiting(error);
    else
        agent_may_go_on(agent, error);
    return CHILDREN_STOPPED;
}

void children_free(Children *children)
{
    Agent *agent = children->agent;

    gates_wait_for_child(agent, FALSE);
    if (json_get(agent->state->gate, "child") && !gates_stay_open(agent))
        child_gates_withdraw(agent, NULL);
    for (guint i = 0; i < children->sessions->len; i++)
        begin_closing(children->sessions->pdata[i]);
    for (guint i = 0; i < children->sessions->len; i++) {
        ChildSession *child = children->sessions->pdata[i];

        close_link(child);
        g_hash_table_unref(child->awaited);
        cJSON_Delete(child->answer);
        g_free(child->id);
        g_free(child);
    }
    g_ptr_array_unref(children->sessions);
    g_free(children);
}
