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
} Follower;

struct Children {
    Agent *agent;
    const SessionOptions *options;
    ChildrenSpec spec;
    GPtrArray *followers;
    gint64 put_gate;   /* The seq of the last gate that was passed up. */
    gint64 limits_seq; /* Of the last "limits" event that the children know. */
};

static const cJSON *row_of(const Follower *follower)
{
    return family_child(&follower->children->agent->state->family, follower->id);
}

static cJSON *child_event(const Follower *follower, const char *type, const char *action)
{
    cJSON *event = json_typed(type);

    json_set_string(event, "child", follower->id);
    json_set_string(event, "name", json_string(row_of(follower), "name", follower->id));
    json_set_string(event, "action", action);
    return event;
}

static void set_working(Follower *follower)
{
    if (!follower->works)
        agent_log_take(follower->children->agent, child_event(follower, "child", "work"));
    follower->works = TRUE;
    follower->has_end = FALSE;
}

static void set_ended(Follower *follower, const char *status, const char *reason)
{
    g_clear_pointer(&follower->gate, cJSON_Delete);
    follower->start_request = follower->status_request = 0;
    if (!follower->works)
        return;
    cJSON *event = child_event(follower, "child", "end");

    json_set_string(event, "status", status);
    json_set_string(event, "reason", reason);
    agent_log_take(follower->children->agent, event);
    follower->works = FALSE;
    follower->has_end = TRUE;
}

/* On a link's thread */

static void ask_status(Follower *follower)
{
    g_clear_pointer(&follower->gate, cJSON_Delete);
    if (!follower->start_request && !follower->is_closing)
        follower->status_request = child_link_send_take(follower->link, json_typed("status"));
}

static void start_take(Follower *follower, cJSON *request)
{
    g_clear_pointer(&follower->gate, cJSON_Delete);
    follower->ended_at_gate = FALSE;
    follower->status_request = 0;
    follower->start_request = child_link_send_take(follower->link, request);
}

static void on_status(Follower *follower, const cJSON *done)
{
    const cJSON *gate = json_get(done, "gate"), *end = json_get(done, "end");
    gboolean is_waiting = json_is(end, "status", "waiting");

    follower->status_request = 0;
    if (json_true(done, "in_turn")) {
        set_working(follower);
        if (follower->children->options->on_gate == ON_GATE_ASK)
            follower->gate = cJSON_Duplicate(gate, TRUE);
    } else if (is_waiting && gate && follower->works) {
        follower->gate = cJSON_Duplicate(gate, TRUE);
        follower->ended_at_gate = TRUE;
    } else if (is_waiting && follower->works &&
               (follower->ended_at_gate ||
                json_int(follower->answer, "seq", 0) > json_int(end, "seq", 0))) {
        start_take(follower, json_typed("continue"));
    } else {
        set_ended(follower, json_string(end, "status", "interrupted"),
                  json_string(end, "reason", NULL));
    }
}

static void on_done_take(Follower *follower, Event *event)
{
    const cJSON *done = event->json;
    gint64 number = json_int(done, "request", 0);

    if (g_hash_table_contains(follower->awaited, GSIZE_TO_POINTER(number))) {
        g_hash_table_insert(follower->awaited, GSIZE_TO_POINTER(number), event);
        return;
    }
    if (follower->is_closing) {
        /* It stays as it stood, to go on in a later turn. */
    } else if (!json_true(done, "ok") &&
               (number == follower->start_request || number == follower->answer_request)) {
        set_ended(follower, "error", json_string(done, "error", NULL));
    } else if (number == follower->start_request) {
        follower->start_request = 0;
        ask_status(follower);
    } else if (number == follower->status_request && json_true(done, "ok")) {
        on_status(follower, done);
    }
    event_free(event);
}

static void on_fatal(Follower *follower, const cJSON *fatal)
{
    gboolean was_stopped = json_int(fatal, "exit_code", 0) == event_exit_code("interrupted");

    follower->gone = g_strdup(follower->is_ready && json_true(fatal, "lost")
                                  ? "Its process crashed or was killed. Its work so far is kept."
                                  : json_string(fatal, "error", ""));
    if (!follower->is_closing)
        set_ended(follower, was_stopped ? "interrupted" : "error", follower->gone);
}

static void count_usage(Follower *follower, const cJSON *spent)
{
    cJSON *event = child_event(follower, "child", "step");

    json_set_copy(event, "usage", json_get(spent, "usage"));
    json_set_copy(event, "saw", json_get(spent, "seq"));
    json_set_bool(event, "is_step", json_is(spent, "type", "reply") || json_true(spent, "is_step"));
    agent_log_take(follower->children->agent, event);
    context_send_meter(follower->children->agent->lead);
}

/* A parent that has only started tries has never opened its model. A child that was given no other
 * has opened the same one. */
static void learn_model(const Follower *follower, const cJSON *opened)
{
    static const char *const fields[] = { "provider", "model", "window", "window_guessed", NULL };
    Agent *agent = follower->children->agent;

    if (agent->state->model || json_get(row_of(follower), "model") || json_get(opened, "worker"))
        return;
    cJSON *event = json_typed("model");
    for (const char *const *key = fields; *key; key++)
        json_set_copy(event, *key, json_get(opened, *key));
    agent_log_take(agent, event);
    context_send_meter(agent->lead);
}

static void on_event(Follower *follower, const cJSON *json)
{
    static const char *const turning_points[] = { "approval", "question", "answer",
                                                  "user",     "end",      NULL };
    const ChildrenSpec *spec = &follower->children->spec;
    const char *type = json_string(json, "type", "");

    if (g_str_equal(type, "model"))
        learn_model(follower, json);
    if (json_get(json, "usage") && json_get(json, "seq"))
        count_usage(follower, json);
    if (!follower->is_ready) { /* Until then it is a replay. */
        follower->is_ready = g_str_equal(type, "ready");
        return;
    }
    if (g_str_equal(type, "answer")) {
        follower->answer_request = 0; /* If another's came first, its refusal is no failure. */
        cJSON_Delete(follower->answer);
        follower->answer = cJSON_Duplicate(json, TRUE);
    }
    if (g_strv_contains(turning_points, type))
        ask_status(follower);
    if (json_get(json, "seq") || g_str_equal(type, "status")) {
        cJSON *wrapped = child_event(follower, "child_event", NULL);

        json_set_copy(wrapped, "event", json);
        agent_send_take(follower->children->agent, wrapped);
    }
    if (spec->on_event)
        spec->on_event(spec->data, follower->id, json);
}

static void listen_take(gpointer follower, Event *event)
{
    if (json_is(event->json, "type", "done")) {
        on_done_take(follower, event);
        return;
    }
    if (json_is(event->json, "type", "fatal"))
        on_fatal(follower, event->json);
    else
        on_event(follower, event->json);
    event_free(event);
}

/* On the lead's thread */

static void forget_done(gpointer event)
{
    if (event)
        event_free(event);
}

static Follower *find(const Children *children, const char *id)
{
    for (guint i = 0; i < children->followers->len; i++)
        if (g_str_equal(((Follower *)children->followers->pdata[i])->id, id))
            return children->followers->pdata[i];
    return NULL;
}

static void begin_closing(Follower *follower)
{
    follower->is_closing = TRUE;
    if (follower->link)
        child_link_stop(follower->link);
}

static void close_link(Follower *follower)
{
    begin_closing(follower);
    if (follower->link)
        child_link_free(follower->link);
    follower->link = NULL;
    g_clear_pointer(&follower->gone, g_free);
    g_clear_pointer(&follower->gate, cJSON_Delete);
    g_hash_table_remove_all(follower->awaited);
    follower->start_request = follower->status_request = follower->answer_request = 0;
    follower->is_ready = follower->is_closing = follower->works = FALSE;
}

static Follower *reach(Children *children, const char *id)
{
    Agent *agent = children->agent;
    Follower *follower = find(children, id);

    if (!follower) {
        follower = g_new(Follower, 1);
        *follower = (Follower){ .children = children,
                                .id = g_strdup(id),
                                .awaited = g_hash_table_new_full(NULL, NULL, NULL, forget_done) };
        g_ptr_array_add(children->followers, follower);
    }
    if (follower->gone)
        close_link(follower);
    if (!follower->link)
        follower->link =
            child_link_new(agent, children->options, follower->id, listen_take, follower);
    return follower;
}

Children *children_new(Agent *agent, const SessionOptions *options, const ChildrenSpec *spec)
{
    Children *children = g_new(Children, 1);

    *children = (Children){ .agent = agent,
                            .options = options,
                            .spec = *spec,
                            .followers = g_ptr_array_new(),
                            .limits_seq = json_int(agent->state->limits, "seq", 0) };
    budget_share(agent);
    return children;
}

void children_run(Children *children, const char *id, const char *message)
{
    Follower *follower = reach(children, id);
    cJSON *request = json_typed(message ? "message" : "continue");

    json_set_string(request, "text", message);
    if (follower->works && !message) {
        cJSON_Delete(request);
        return;
    }
    set_working(follower);
    start_take(follower, request);
}

gint64 children_send_take(Children *children, const char *id, cJSON *request)
{
    Follower *follower = reach(children, id);
    gint64 number = child_link_send_take(follower->link, request);

    g_hash_table_insert(follower->awaited, GSIZE_TO_POINTER(number), NULL);
    return number;
}

Event *children_await(Children *children, const char *id, gint64 request, GError **error)
{
    Agent *agent = children->agent;
    Follower *follower = find(children, id);
    gpointer key = GSIZE_TO_POINTER(request);

    while (!g_hash_table_lookup(follower->awaited, key)) {
        if (!agent_may_go_on(agent, error))
            return NULL;
        if (follower->gone || !g_hash_table_contains(follower->awaited, key)) {
            error_set(error, BELAY_ERROR_FAILED, "%s",
                      follower->gone ? follower->gone : "Its server has gone.");
            return NULL;
        }
        locks_sleep_outside(agent->locks);
    }
    g_autoptr(Event) done = g_hash_table_lookup(follower->awaited, key);
    g_hash_table_steal(follower->awaited, key);
    if (json_true(done->json, "ok"))
        return g_steal_pointer(&done);
    error_set(error, BELAY_ERROR_FAILED, "%s", json_string(done->json, "error", ""));
    return NULL;
}

void children_close(Children *children, const char *id)
{
    Follower *follower = find(children, id);

    if (follower)
        close_link(follower);
}

static void pass_limits_down(Children *children)
{
    static const char *const keys[] = { "max_steps", "max_cost", "max_minutes" };
    const cJSON *limits = children->agent->state->limits;

    if (json_int(limits, "seq", 0) == children->limits_seq)
        return;
    children->limits_seq = json_int(limits, "seq", 0);
    for (guint i = 0; i < children->followers->len; i++) {
        Follower *follower = children->followers->pdata[i];

        if (!follower->link)
            continue;
        cJSON *request = json_typed("set_limits");
        for (gsize key = 0; key < G_N_ELEMENTS(keys); key++)
            json_set_copy(request, keys[key], json_get(limits, keys[key]));
        child_link_send_take(follower->link, request);
    }
}

static void pass_answers_down(Children *children)
{
    for (guint i = 0; i < children->followers->len; i++) {
        Follower *follower = children->followers->pdata[i];
        cJSON *answer = follower->gate
                            ? child_gates_use_answer(children->agent, follower->id, follower->gate)
                            : NULL;

        if (answer) {
            follower->answer_request = child_link_send_take(follower->link, answer);
            g_clear_pointer(&follower->gate, cJSON_Delete);
        }
    }
}

static void withdraw_gate_if_moot(Children *children)
{
    Agent *agent = children->agent;
    const char *id = json_string(agent->state->gate, "child", NULL);
    const Follower *asker = id ? find(children, id) : NULL;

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
    const Follower *asker = NULL;

    for (guint i = 0; i < children->followers->len; i++) {
        const Follower *follower = children->followers->pdata[i];

        some_go_on |= follower->works && !follower->gate;
        if (!asker && follower->gate)
            asker = follower;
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

    for (guint i = 0; i < children->followers->len; i++) {
        Follower *follower = children->followers->pdata[i];

        some_work |= follower->works;
        if (follower->has_end) {
            follower->has_end = FALSE;
            *ended = follower->id;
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
    for (guint i = 0; i < children->followers->len; i++)
        begin_closing(children->followers->pdata[i]);
    for (guint i = 0; i < children->followers->len; i++) {
        Follower *follower = children->followers->pdata[i];

        close_link(follower);
        g_hash_table_unref(follower->awaited);
        cJSON_Delete(follower->answer);
        g_free(follower->id);
        g_free(follower);
    }
    g_ptr_array_unref(children->followers);
    g_free(children);
}
