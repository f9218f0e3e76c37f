#include "core/agent/workers.h"

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/loop.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

typedef struct {
    const Assignment *assignment;
    RunCheck run_check;
    Actor *actor;
    GThread *thread;

    GError *stop; /* Why it did not finish; or NULL. */
} Worker;

static const char *role_name(ActorRole role)
{
    return role == ACTOR_WRITER ? "write" : "research";
}

/* The lead keeps a share as large as each worker's. */
static void start_worker(Agent *agent, Worker *worker, guint among)
{
    const State *state = agent->state;
    Limits budget = budget_limits(agent);
    Actor *actor = actor_new(agent, worker->assignment->role);
    cJSON *start = json_typed("worker_start"), *task = json_typed("note");

    actor->name = g_strdup_printf("w%u", state->workers_started + 1);
    actor->task = g_strdup(worker->assignment->task);
    actor->steps_left = MAX((budget.steps - state->turn_steps) / (among + 1), 1);
    if (state->card->max_rounds)
        actor->steps_left = MIN(actor->steps_left, state->card->max_rounds);
    actor->cost_left =
        budget.cost < 0 ? G_MAXDOUBLE : (budget.cost - state->spent.cost) / (among + 1);
    worker->actor = actor;
    json_set_string(start, "name", actor->name);
    json_set_string(start, "role", role_name(actor->role));
    json_set_string(start, "task", actor->task);
    json_set_number(start, "max_steps", (double)actor->steps_left);
    agent_log_take(agent, start);
    json_set_string(task, "kind", "task");
    json_set_printf(task, "text", "Your task: %s%s%s", actor->task,
                    worker->assignment->check ? "\nThis check must pass: " : "",
                    worker->assignment->check ? worker->assignment->check : "");
    actor_log_take(actor, task, NULL);
}

static gpointer research(gpointer data)
{
    Worker *worker = data;
    Locks *locks = worker->actor->agent->locks;

    locks_enter(locks);
    locks_take_view(locks);
    actor_run(worker->actor, NULL, NULL, &worker->stop);
    locks_give_view(locks);
    locks_leave(locks);
    return NULL;
}

static void wait_for(Agent *agent, Worker *worker)
{
    locks_begin_wait(agent->locks, WAIT_OUTSIDE);
    g_thread_join(worker->thread);
    locks_end_wait(agent->locks, WAIT_OUTSIDE);
}

static const char *last_words(const Worker *worker)
{
    const GPtrArray *entries = worker->actor->conversation->entries;

    if (worker->stop || entries->len == 0)
        return "";
    return ((const ConversationEntry *)entries->pdata[entries->len - 1])->message->text;
}

static GPtrArray *changed_since(Agent *agent, gint64 step)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    while (++step <= agent->state->step) {
        g_autoptr(Change) change = workspace_step_change(agent->ws, step, NULL);
        for (guint i = 0; change && i < change->files->len; i++) {
            const char *path = ((const ChangeFile *)change->files->pdata[i])->path;
            string_list_add_once(paths, path);
        }
    }
    return paths;
}

static gboolean names_any(const GPtrArray *paths, const char *word)
{
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], word) || g_str_has_suffix(word, paths->pdata[i]))
            return TRUE;
    return FALSE;
}

/* Says where the summary and the real diff differ, in either direction. */
static void compare(const char *summary, const GPtrArray *changed, GString *doubt, GString *aside)
{
    g_autoptr(GRegex) file_name =
        g_regex_new("[\\w./-]*\\w{2}\\.[a-z]{1,4}\\b(?![(.]\\w)", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (changed->len == 0)
        g_string_append(doubt, "It changed no file. ");
    for (guint i = 0; i < changed->len; i++) {
        g_autofree char *name = g_path_get_basename(changed->pdata[i]);
        if (!strstr(summary, name))
            g_string_append_printf(doubt, "It changed %s without saying so. ",
                                   (const char *)changed->pdata[i]);
    }
    for (g_regex_match(file_name, summary, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        if (!names_any(changed, word) && !strstr(aside->str, word))
            g_string_append_printf(aside, "It names %s, which it did not change.\n", word);
    }
}

static void examine_writer(Worker *worker, gint64 first_step, cJSON *end, GString *doubt,
                           GString *report)
{
    Agent *agent = worker->actor->agent;
    const char *check = worker->assignment->check;
    g_autoptr(GPtrArray) changed = changed_since(agent, first_step);
    g_autofree char *list = text_join(changed, ", ");
    g_autoptr(GError) error = NULL;

    json_set_strings(end, "changed", changed);
    g_string_append_printf(report, "Its real diff, by belay: %s\n", *list ? list : "nothing");
    g_autoptr(GString) aside = g_string_new(NULL);
    compare(last_words(worker), changed, doubt, aside);
    g_string_append(report, aside->str);
    if (!check) {
        g_string_append(report, "It had no check, so its work is unverified.\n");
        return;
    }
    const cJSON *evidence = agent_may_go_on(agent, &error)
                                ? worker->run_check(worker->actor, check, NULL, report, &error)
                                : NULL;
    if (json_true(evidence, "ok"))
        g_string_append_printf(report, "belay ran its check `%s`, which passed.\n", check);
    else
        g_string_append_printf(doubt, "Its check %s ", error ? "did not run." : "failed.");
}

static gboolean end_worker(Worker *worker, gint64 first_step, GString *report)
{
    g_autoptr(Actor) actor = worker->actor;
    g_autoptr(GString) doubt = g_string_new(NULL);
    cJSON *end = json_typed("worker_end");

    calls_abandon(actor, "The worker was stopped.");
    g_string_append_printf(report, "Worker %s (%s) says, unverified:\n%s\n", actor->name,
                           role_name(actor->role), last_words(worker));
    if (worker->stop)
        g_string_append_printf(doubt, "It did not finish. %s ", worker->stop->message);
    if (actor->role == ACTOR_WRITER)
        examine_writer(worker, first_step, end, doubt, report);
    g_string_append_printf(report, "%s\n", doubt->str);
    json_set_string(end, "name", actor->name);
    json_set_string(end, "role", role_name(actor->role));
    json_set_bool(end, "ok", doubt->len == 0);
    json_set_string(end, "summary", last_words(worker));
    json_set_string(end, "doubt", doubt->len ? g_strchomp(doubt->str) : NULL);
    agent_log_take(actor->agent, end);
    g_clear_error(&worker->stop);
    return doubt->len == 0;
}

gboolean workers_run(Call *call, const Assignment *assignments, guint count, RunCheck run_check,
                     GString *report, gboolean *sound, GError **error)
{
    Agent *agent = call->actor->agent;
    Worker workers[MAX_WORKERS] = { 0 };

    *sound = TRUE;
    for (guint i = 0; i < count; i++) {
        workers[i].assignment = &assignments[i];
        workers[i].run_check = run_check;
        if (assignments[i].role == ACTOR_RESEARCHER) {
            start_worker(agent, &workers[i], count);

            workers[i].thread = g_thread_new("researcher", research, &workers[i]);
        }
    }
    for (guint i = 0; i < count; i++) {
        if (workers[i].thread) {
            wait_for(agent, &workers[i]);
            *sound &= end_worker(&workers[i], 0, report);
        }
    }
    for (guint i = 0; i < count && agent_may_go_on(agent, NULL); i++) {
        gint64 first_step = agent->state->step;
        if (assignments[i].role == ACTOR_WRITER) {
            start_worker(agent, &workers[i], count - i);
            actor_run(workers[i].actor, NULL, NULL, &workers[i].stop);
            *sound &= end_worker(&workers[i], first_step, report);
        }
    }
    return agent_may_go_on(agent, error);
}
