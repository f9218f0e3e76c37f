#include "core/session/scheduler.h"

#include <unistd.h>

#include "core/agent/view.h"
#include "core/protocol/events.h"
#include "core/session/handlers.h"
#include "core/session/pages.h"

/* A request, or a chore, from its arrival to its answer. */
typedef struct {
    Request request;
    Handler *next;
    Need need;
    const RequestSpec *spec; /* NULL for a chore. */
    cJSON *args;
    guint client;
    gboolean was_deferred;
    gboolean made_way; /* It has begun, and lets others go first. */
} Work;

struct Scheduler {
    Session *session;
    Agent *agent;
    Turn *turn;
    SchedulerHost host;
    /* Both last as long as the session, since a sandbox ends with the thread that started it. */
    GThread *lead_thread, *view_thread;
    GQueue waiting;       /* Work that needs the view, oldest first. */
    Work *serving;        /* On the view's thread; or NULL. */
    gboolean view_is_due; /* That thread has the view, or has asked for it. */
    gboolean
        serving_waits; /* It waits for a command or a model, so those behind it may wait long. */
    gboolean serving_yields;   /* It has been interrupted for those behind it. */
    gboolean lead_works;       /* In a turn, or in what follows one. */
    gboolean interrupted_turn; /* The last interrupt found a turn, and not only a request. */
    gboolean is_closing;
};

static void work_free(Work *work)
{
    if (work->request.terminal >= 0)
        close(work->request.terminal);
    g_clear_pointer(&work->request.cancel, cancel_free);
    g_clear_pointer(&work->request.change, change_unref);
    cJSON_Delete(work->request.done);
    cJSON_Delete(work->args);
    g_free(work);
}

static Work *work_new(Scheduler *scheduler, Handler *handler, Need need)
{
    Work *work = g_new0(Work, 1);

    work->next = handler;
    work->need = need;
    work->request = (Request){ .session = scheduler->session,
                               .agent = scheduler->agent,
                               .terminal = -1,
                               .done = json_typed("done") };
    return work;
}

void scheduler_fill_done(cJSON *done, double number, const GError *error)
{
    json_set_number(done, "request", number);
    json_set_bool(done, "ok", !error);
    if (error) {
        json_set_string(done, "error", error->message);
        json_set_number(done, "exit_code", error_exit_code(error));
    }
}

static void finish_take(Scheduler *scheduler, Work *work, const GError *error)
{
    Request *request = &work->request;

    if (work->spec) {
        scheduler_fill_done(request->done, json_number(work->args, "request", 0), error);
        event_check_for_tests(request->done, work->spec->returns);
        scheduler->host.reply_take(scheduler->host.data, work->client,
                                   g_steal_pointer(&request->done),
                                   g_steal_pointer(&request->change));
    }
    work_free(work);
}

static gboolean is_stalled(const Scheduler *scheduler)
{
    return (locks_view_is_busy(scheduler->agent->locks) || scheduler->serving_waits) &&
           !scheduler->serving_yields && !proving_makes_way(turn_proving(scheduler->turn));
}

/* Call it when the queue has changed. What can do without the view stops no proof. */
static void name_waiter(Scheduler *scheduler)
{
    Waiter waiter = WAITER_NONE;

    for (const GList *link = scheduler->waiting.head; link; link = link->next) {
        const Work *work = link->data;

        if (!work->made_way && (work->need != NEEDS_VIEW_IF_FREE || work->request.terminal >= 0))
            waiter = MAX(waiter, work->spec ? WAITER_REQUEST : WAITER_CHORE);
    }
    proving_set_waiter(turn_proving(scheduler->turn), waiter);
}

static void say_deferred(Scheduler *scheduler, Work *work)
{
    if (!work->spec || work->was_deferred)
        return;
    cJSON *event = json_typed("deferred");

    work->was_deferred = TRUE;
    json_set_copy(event, "request", json_get(work->args, "request"));
    json_set_printf(event, "text", "Your %s waits until the running command or check has ended.",
                    work->spec->type);
    scheduler->host.reply_take(scheduler->host.data, work->client, event, NULL);
}

static void enqueue_take(Scheduler *scheduler, Work *work)
{
    g_queue_push_tail(&scheduler->waiting, work);
    name_waiter(scheduler);
    locks_wake_all(scheduler->agent->locks);
}

/* Runs the work's next handler. Returns whether another is left for when there is the view. */
static gboolean run_handlers(Scheduler *scheduler, Work *work, gboolean has_view, GError **error)
{
    Request *request = &work->request;
    Agent *agent = scheduler->agent;
    gboolean ok;

    request->has_view = has_view;
    request->makes_way = FALSE;
    request->view_is_far = !has_view && is_stalled(scheduler);
    do {
        ok = work->next(request, error);
        work->next = g_steal_pointer(&request->then);
    } while (ok && work->next && has_view && !request->makes_way);
    if (ok && work->next)
        return TRUE;
    if (has_view && request->moved_view)
        turn_publish(scheduler->turn);
    if (has_view)
        agent_view_pass_notices(agent);
    if (has_view && request->moved_view)
        ready_send_if_branch_moved(session_ready(request->session));
    if (ok && event_log_error(agent->log))
        agent_may_go_on(agent, error);
    return FALSE;
}

static void serve_at_once_take(Scheduler *scheduler, Work *work)
{
    g_autoptr(GError) error = NULL;

    if (run_handlers(scheduler, work, FALSE, &error)) {
        work->need = NEEDS_VIEW;
        enqueue_take(scheduler, work);
    } else {
        finish_take(scheduler, work, error);
        locks_wake_all(scheduler->agent->locks); /* It may have asked for a turn. */
    }
}

static gboolean is_recheck(const Work *work)
{
    return work->spec && g_str_equal(work->spec->type, "recheck");
}

static gboolean has_other_request(const Scheduler *scheduler)
{
    for (const GList *link = scheduler->waiting.head; link; link = link->next) {
        const Work *work = link->data;

        if (work->spec && work->need >= NEEDS_VIEW && !is_recheck(work))
            return TRUE;
    }
    return FALSE;
}

/* Interrupts work that gives way, such as a check that nobody asked for, when a request or a turn
 * is waiting. */
static void make_running_work_yield(Scheduler *scheduler)
{
    Work *serving = scheduler->serving;

    if (!serving || !serving->request.gives_way ||
        !(has_other_request(scheduler) || turn_is_wanted(scheduler->turn)))
        return;
    serving->request.gives_way = scheduler->interrupted_turn = FALSE;
    scheduler->serving_yields = TRUE;
    agent_interrupt(scheduler->agent);
}

gboolean scheduler_only_rechecks(const Scheduler *scheduler)
{
    const Work *first = scheduler->serving        ? scheduler->serving
                        : scheduler->waiting.head ? scheduler->waiting.head->data
                                                  : NULL;

    return !turn_is_under_way(scheduler->turn) && !scheduler->lead_works &&
           !has_other_request(scheduler) && (!first || is_recheck(first));
}

void scheduler_poll(Scheduler *scheduler)
{
    make_running_work_yield(scheduler);
    if (!is_stalled(scheduler))
        return;
    for (GList *link = scheduler->waiting.head, *next; link; link = next) {
        Work *work = link->data;

        next = link->next;
        if (work->need != NEEDS_VIEW_IF_FREE) {
            say_deferred(scheduler, work);
            continue;
        }
        g_queue_delete_link(&scheduler->waiting, link);
        name_waiter(scheduler);
        serve_at_once_take(scheduler, work);
    }
}

void scheduler_submit_take(Scheduler *scheduler, guint client, const RequestSpec *spec,
                           cJSON *request, int terminal)
{
    Work *work = work_new(scheduler, handlers_find(spec->type), spec->need);
    g_autoptr(GError) error = NULL;

    work->spec = spec;
    work->client = client;
    work->request.args = work->args = request;
    work->request.terminal = terminal;
    work->request.cancel = terminal >= 0 ? cancel_new() : NULL;
    if (spec->need == NEEDS_IDLE && turn_only_proves(scheduler->turn) &&
        !turn_is_wanted(scheduler->turn))
        proving_give_up(turn_proving(scheduler->turn));
    else if (spec->need == NEEDS_IDLE && turn_is_under_way(scheduler->turn))
        error_set(&error, BELAY_ERROR_BUSY, "The agent is working. Interrupt it first.");
    if (error)
        finish_take(scheduler, work, error);
    else if (spec->need == NEEDS_NOTHING)
        serve_at_once_take(scheduler, work);
    else
        enqueue_take(scheduler, work);
    scheduler_poll(scheduler);
}

static gboolean is_chore(const Work *work, Handler *chore)
{
    return work && !work->spec && work->next == chore;
}

static gboolean chore_waits(const Scheduler *scheduler, Handler *chore)
{
    for (const GList *link = scheduler->waiting.head; link; link = link->next)
        if (is_chore(link->data, chore))
            return TRUE;
    return FALSE;
}

gboolean scheduler_has_chore(const Scheduler *scheduler, Handler *chore)
{
    return is_chore(scheduler->serving, chore) || chore_waits(scheduler, chore);
}

void scheduler_add_chore(Scheduler *scheduler, Handler *chore, Need need)
{
    if (!chore_waits(scheduler, chore))
        enqueue_take(scheduler, work_new(scheduler, chore, need));
    scheduler_poll(scheduler);
}

/* The view's thread */

static void after_work(Scheduler *scheduler)
{
    gboolean in_turn = turn_is_running(scheduler->turn);

    pages_write(scheduler->agent, in_turn ? LOOK_AT_FACTS : LOOK_AT_VIEW);
    scheduler->host.with_view(scheduler->host.data);
}

static void serve_first(Scheduler *scheduler)
{
    Agent *agent = scheduler->agent;
    Work *work = scheduler->serving = g_queue_pop_head(&scheduler->waiting);
    g_autoptr(GError) error = NULL;

    name_waiter(scheduler);
    if (scheduler->is_closing)
        cancel_raise(agent->cancel); /* The turn that ended has lowered it. */
    /* No turn begins while a request waits, so one that needs an idle agent still has that. */
    if (scheduler->is_closing && work->was_deferred && !work->made_way)
        error_set(&error, BELAY_ERROR_CANCELLED, "The session was stopped before your %s.",
                  work->spec->type);
    else
        work->made_way = run_handlers(scheduler, work, TRUE, &error);

    scheduler->serving = NULL;
    scheduler->serving_waits = scheduler->serving_yields = FALSE;
    gboolean is_for_turn = turn_is_running(scheduler->turn) ||
                           (turn_is_wanted(scheduler->turn) && scheduler->interrupted_turn);
    if (!is_for_turn && !scheduler->is_closing && !event_log_error(agent->log))

        cancel_reset(agent->cancel);
    if (work->made_way)
        enqueue_take(scheduler, work);
    else
        finish_take(scheduler, work, error);
}

/* What needs an idle agent is taken during a turn that only proves, and waits for its end. */
static gboolean can_serve(const Scheduler *scheduler)
{
    const Work *first = scheduler->waiting.head ? scheduler->waiting.head->data : NULL;

    return first && !(first->need == NEEDS_IDLE && turn_is_running(scheduler->turn));
}

/* All that waited is served in one hold of the view, so that the lead cannot come between an accept
 * and its commit. What comes later takes its turn after the lead. */
static gpointer serve_with_view(gpointer data)
{
    Scheduler *scheduler = data;
    Locks *locks = scheduler->agent->locks;

    locks_enter(locks);
    while (scheduler->waiting.length || !scheduler->is_closing) {
        if (!can_serve(scheduler)) {
            locks_sleep(locks);
            continue;
        }
        scheduler->view_is_due = TRUE;
        locks_take_view(locks);
        for (guint left = scheduler->waiting.length; left && can_serve(scheduler); left--)
            serve_first(scheduler);
        if (!turn_is_wanted(scheduler->turn))
            after_work(scheduler);
        locks_give_view(locks);
        scheduler->view_is_due = FALSE;
        locks_wake_all(locks);
        scheduler->host.wake(scheduler->host.data);
    }
    locks_leave(locks);
    return NULL;
}

/* The lead's thread */

static gboolean may_begin_turn(const Scheduler *scheduler)
{
    return turn_is_wanted(scheduler->turn) && !scheduler->waiting.length &&
           !scheduler->view_is_due && !event_log_error(scheduler->agent->log);
}

static gpointer lead(gpointer data)
{
    Scheduler *scheduler = data;
    Locks *locks = scheduler->agent->locks;

    locks_enter(locks);
    while (!scheduler->is_closing) {
        if (!may_begin_turn(scheduler)) {
            locks_sleep(locks);
            continue;
        }
        scheduler->lead_works = TRUE;
        locks_take_view(locks); /* Nobody has it, so this does not wait. */
        scheduler->host.with_view(scheduler->host.data);
        turn_run(scheduler->turn);
        after_work(scheduler);
        scheduler->lead_works = FALSE;
        locks_give_view(locks);
        locks_wake_all(locks);
        scheduler->host.wake(scheduler->host.data);
    }
    locks_leave(locks);
    return NULL;
}

static void on_wait(gpointer data)
{
    Scheduler *scheduler = data;

    if (g_thread_self() == scheduler->view_thread && scheduler->serving)
        scheduler->serving_waits = TRUE;
    if (scheduler->waiting.length)
        scheduler->host.wake(scheduler->host.data);
}

Scheduler *scheduler_new(Session *session, const SchedulerHost *host)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);
    Locks *locks = session_agent(session)->locks;

    scheduler->session = session;
    scheduler->agent = session_agent(session);
    scheduler->turn = session_turn(session);
    scheduler->host = *host;
    locks_enter(locks);
    locks_observe(locks, on_wait, scheduler);
    scheduler->view_thread = g_thread_new("requests", serve_with_view, scheduler);
    scheduler->lead_thread = g_thread_new("lead", lead, scheduler);
    locks_leave(locks);
    return scheduler;
}

static void forget_client(Work *work, guint client)
{
    if (work && client && work->client == client)
        work->request.client_has_left = TRUE;
    if (work && work->request.cancel && (!client || work->client == client))
        cancel_raise(work->request.cancel);
}

void scheduler_forget_client(Scheduler *scheduler, guint client)
{
    forget_client(scheduler->serving, client);
    for (GList *link = scheduler->waiting.head; link; link = link->next)
        forget_client(link->data, client);
}

void scheduler_drop_deferred(Scheduler *scheduler, guint client)
{
    for (GList *link = scheduler->waiting.head, *next; link; link = next) {
        Work *work = link->data;

        next = link->next;
        if (work->client == client && work->was_deferred && !work->made_way &&
            work->spec->need >= NEEDS_VIEW) {
            g_queue_delete_link(&scheduler->waiting, link);
            work_free(work);
        }
    }
    name_waiter(scheduler);
}

void scheduler_interrupt(Scheduler *scheduler)
{
    scheduler_forget_client(scheduler, 0);
    proving_give_up(turn_proving(scheduler->turn));
    scheduler->interrupted_turn = turn_is_under_way(scheduler->turn);
    if (scheduler->interrupted_turn || scheduler->serving || scheduler->waiting.length)
        agent_interrupt(scheduler->agent);
}

gboolean scheduler_is_idle(const Scheduler *scheduler)
{
    return !turn_is_under_way(scheduler->turn) && !scheduler->waiting.length &&
           !scheduler->view_is_due && !scheduler->lead_works;
}

void scheduler_free(Scheduler *scheduler)
{
    Locks *locks = scheduler->agent->locks;

    locks_enter(locks);
    scheduler->is_closing = TRUE;
    gates_leave_open(scheduler->agent->gates);
    scheduler_forget_client(scheduler, 0);
    proving_give_up(turn_proving(scheduler->turn));
    agent_interrupt(scheduler->agent);
    locks_leave(locks);
    g_thread_join(scheduler->lead_thread);
    g_thread_join(scheduler->view_thread);
    locks_observe(locks, NULL, NULL);
    g_free(scheduler);
}
