#include "core/session/tries.h"

#include "core/agent/budget.h"
#include "core/agent/calls.h"
#include "core/agent/models.h"
#include "core/agent/prompt.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/session/appraisal.h"
#include "core/session/children.h"
#include "core/session/fork.h"
#include "core/session/ranking.h"

struct Tries {
    Agent *agent;
    const SessionOptions *options;
    gboolean has_used_option, is_single, ranks_at_once;
    Event *report;

    /* During tries_run(). */
    BetweenSteps take_messages;
    gpointer data;
    Children *children;
    GPtrArray *ids;
};

Tries *tries_new(Agent *agent, const SessionOptions *options)
{
    return g_memdup2(&(Tries){ .agent = agent, .options = options }, sizeof(Tries));
}

void tries_free(Tries *tries)
{
    g_clear_pointer(&tries->report, event_free);
    g_free(tries);
}

const Event *tries_report(const Tries *tries)
{
    return tries->report;
}

/* Deciding */

static gboolean are_unfinished(const Family *family)
{
    return family->in_tries && !family->ranking;
}

void tries_order(Tries *tries, const cJSON *order)
{
    static const char *const fields[] = { "count", "models", "from_step", "text" };
    Agent *agent = tries->agent;
    const Card *card = agent->state->card;
    gboolean has_model = models_chosen(agent->models) ||
                         settings_origin(agent->settings, "model", "name") == ORIGIN_OPTION;
    cJSON *event = json_typed("tries_start");

    if (!has_model && card->candidate_models[0])
        json_set_strv(event, "models", card->candidate_models);
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++)
        json_set_copy(event, fields[i], json_get(order, fields[i]));
    tries->has_used_option = TRUE;
    tries->ranks_at_once = FALSE;
    agent_log_take(agent, event);
}

gboolean tries_cut_short(Tries *tries, GError **error)
{
    tries->ranks_at_once = are_unfinished(&tries->agent->state->family);
    return tries->ranks_at_once ||
           error_set(error, BELAY_ERROR_USAGE, "This session has no unfinished tries.");
}

/* A card asks for tries at its task, and not at each message that follows. */
static gint64 count_wanted(const Tries *tries)
{
    const State *state = tries->agent->state;

    if (tries->options->tries > 0)
        return tries->has_used_option ? 0 : tries->options->tries;
    if (state->family.forked || state->family.tries ||
        json_int(state->contract, "seq", 0) < state_goal_seq(state))
        return 0;
    return state_has_open_request(state) && !state->inbox->child ? 0 : state->card->tries;
}

gboolean tries_are_due(Tries *tries)
{
    const State *state = tries->agent->state;
    gint64 count = count_wanted(tries);
    gboolean has_message = state->inbox->child != NULL;

    g_clear_pointer(&tries->report, event_free);
    tries->has_used_option = TRUE;
    tries->is_single = FALSE;
    if (are_unfinished(&state->family) || (state->family.in_tries && !has_message))
        return TRUE;
    if (tries->options->tries == TRIES_NOT_HERE) {
        if (count > 1)
            agent_notice(tries->agent, "warning",
                         "The card asks for tries, which need `belay run` or the workstation. "
                         "This is a single one.");
        return FALSE;
    }
    tries->is_single = count == 1;
    if (count <= 1)
        return FALSE;
    g_autoptr(cJSON) order = cJSON_CreateObject();
    json_set_number(order, "count", (double)count);
    tries_order(tries, order);
    return TRUE;
}

void tries_rank_single(Tries *tries, const Ending *ending)
{
    Agent *agent = tries->agent;

    if (!tries->is_single || agent->state->gate || cancel_is_raised(agent->cancel))
        return;
    g_autoptr(Change) change = agent_view_change(agent, NULL);
    if (!change)
        return;
    g_autoptr(Change) accepted = change->files->len ? NULL : workspace_accepted(agent->ws);
    g_autoptr(cJSON) all = cJSON_CreateArray();
    cJSON *own =
        appraisal_describe(agent, accepted ? accepted : change, ending->status, ending->reason);

    json_set_string(own, "session", agent->id);
    json_set_string(own, "name", "try 1");
    cJSON_AddItemToArray(all, own);
    agent_log_take(agent, ranking_make(all));
}

/* Working */

static const cJSON *row_of(const Tries *tries, const char *id)
{
    return family_child(&tries->agent->state->family, id);
}

static GPtrArray *list_tries(const Family *family)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    const cJSON *child;

    cJSON_ArrayForEach (child, family->children)
        if (json_int(child, "seq", 0) > json_int(family->tries, "seq", 0))
            g_ptr_array_add(ids, g_strdup(json_string(child, "child", "")));
    return ids;
}

/* A kill may have come between two forks. */
static gboolean fork_the_missing(Tries *tries, GError **error)
{
    Agent *agent = tries->agent;
    g_autoptr(cJSON) order = cJSON_Duplicate(agent->state->family.tries, TRUE);
    g_auto(GStrv) models = json_strv(order, "models");
    gboolean goes_back = json_get(order, "from_step") != NULL;

    /* What the person has approved is done once, before the state is forked. */
    if (!tries->ids->len && !goes_back) {
        actor_equip(agent->lead);
        if (!calls_run(agent->lead, error) || !tries->take_messages(tries->data, error))
            return FALSE;
    }
    for (guint n = tries->ids->len; n < json_int(order, "count", 0); n++) {
        g_autofree char *name = g_strdup_printf("try %u", n + 1);
        ForkSpec spec = { .name = name,
                          .model = *models ? models[n % g_strv_length(models)] : NULL,
                          .with_conversation = TRUE,
                          .goes_back = goes_back,
                          .step = json_int(order, "from_step", 0),
                          .message = json_string(order, "text", NULL) };
        char *id = agent_may_go_on(agent, error) ? fork_child(agent, &spec, error) : NULL;

        if (!id)
            return FALSE;
        g_ptr_array_add(tries->ids, id);
    }
    return TRUE;
}

static gboolean has_been_told(const State *child, const char *text)
{
    const cJSON *message;

    for (guint i = 0; i < child->requests->len; i++)
        if (g_str_equal(((const UserRequest *)child->requests->pdata[i])->text, text))
            return TRUE;
    cJSON_ArrayForEach (message, child->inbox)
        if (json_is(message, "text", text))
            return TRUE;
    return FALSE;
}

/* A kill may have come between taking a message and passing it on. */
static void repeat_lost_messages(Tries *tries, const char *id)
{
    const GPtrArray *requests = tries->agent->state->requests;
    g_autoptr(State) child = NULL;

    for (guint i = 0; i < requests->len; i++) {
        const UserRequest *request = requests->pdata[i];

        if (request->seq < json_int(row_of(tries, id), "seq", 0))
            continue;
        if (!child)
            child = state_load(tries->agent->db, id, NULL, NULL, NULL);
        if (child && !has_been_told(child, request->text))
            children_run(tries->children, id, request->text);
    }
}

static gboolean pass_messages_on(Tries *tries, GError **error)
{
    const GPtrArray *requests = tries->agent->state->requests;
    guint first = requests->len;
    gboolean ok = tries->take_messages(tries->data, error);

    if (first < requests->len)
        budget_share(tries->agent);
    for (guint n = first; ok && n < requests->len; n++)
        for (guint i = 0; i < tries->ids->len; i++)
            children_run(tries->children, tries->ids->pdata[i],
                         ((const UserRequest *)requests->pdata[n])->text);
    return ok;
}

/* One that crashed is left so until the person goes on after the ranking. */
static gboolean set_to_work(Tries *tries, GError **error)
{
    gboolean was_ranked = tries->agent->state->family.ranking != NULL;

    for (guint i = 0; i < tries->ids->len; i++)
        repeat_lost_messages(tries, tries->ids->pdata[i]);
    if (tries->agent->state->inbox->child && !pass_messages_on(tries, error))
        return FALSE;
    for (guint i = 0; i < tries->ids->len; i++) {
        const cJSON *row = row_of(tries, tries->ids->pdata[i]);

        if (!json_get(row, "status") || json_is(row, "status", "budget") ||
            json_is(row, "status", "interrupted") ||
            (was_ranked && json_is(row, "status", "error")))
            children_run(tries->children, tries->ids->pdata[i], NULL);
    }
    return TRUE;
}

static gboolean wait_for_all(Tries *tries, GError **error)
{
    for (;;) {
        const char *ended = NULL;
        ChildrenNews news = children_wait(tries->children, &ended, error);

        if (news == CHILDREN_IDLE || news == CHILDREN_STOPPED)
            return news == CHILDREN_IDLE;
        if (news == CHILDREN_MESSAGE && !pass_messages_on(tries, error))
            return FALSE;
    }
}

/* Ranking */

/* The tests of a try that does not pass them itself prove nothing. */
static cJSON *ask_for_appraisal(const Tries *tries, const char *id)
{
    cJSON *request = json_typed("appraise"), *rivals = cJSON_AddArrayToObject(request, "rivals");

    for (guint i = 0; i < tries->ids->len; i++) {
        const char *other = tries->ids->pdata[i];

        if (other != id &&
            appraisal_counts_as_done(json_string(row_of(tries, other), "status", "")))
            json_append_string(rivals, other);
    }
    return request;
}

static cJSON *await_appraisal(Tries *tries, const char *id, gint64 request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Event) done = children_await(tries->children, id, request, &error);
    cJSON *appraisal =
        done ? cJSON_Duplicate(json_get(done->json, "appraisal"), TRUE) : cJSON_CreateObject();
    const cJSON *row = row_of(tries, id);

    /* A try that crashed has journalled no end of its own. */
    if (!done || json_is(row, "status", "error")) {
        json_set_string(appraisal, "status", "error");
        json_set_string(appraisal, "reason",
                        json_is(row, "status", "error") ? json_string(row, "reason", "")
                                                        : error->message);
    }
    json_set_string(appraisal, "session", id);
    json_set_copy(appraisal, "name", json_get(row, "name"));
    json_set_copy(appraisal, "model", json_get(row, "model"));
    return appraisal;
}

static cJSON *appraise_all(Tries *tries)
{
    g_autofree gint64 *requests = g_new(gint64, tries->ids->len);
    cJSON *appraisals = cJSON_CreateArray();

    actor_status(tries->agent->lead, "checking", "the tries, on each other's tests");
    for (guint i = 0; i < tries->ids->len; i++)
        requests[i] = children_send_take(tries->children, tries->ids->pdata[i],
                                         ask_for_appraisal(tries, tries->ids->pdata[i]));
    for (guint i = 0; i < tries->ids->len; i++)
        cJSON_AddItemToArray(appraisals, await_appraisal(tries, tries->ids->pdata[i], requests[i]));
    actor_status(tries->agent->lead, "thinking", NULL);
    return appraisals;
}

/* A message that comes meanwhile sends them back to work. */
static cJSON *work_and_appraise(Tries *tries, gboolean works, GError **error)
{
    Agent *agent = tries->agent;

    if (works && !set_to_work(tries, error))
        return NULL;
    while (wait_for_all(tries, error)) {
        g_autoptr(cJSON) appraisals = appraise_all(tries);

        if (!agent_may_go_on(agent, error))
            return NULL;
        if (!agent->state->inbox->child)
            return g_steal_pointer(&appraisals);
    }
    return NULL;
}

static const char *status_word(const cJSON *appraisal)
{
    return g_intern_string(json_string(appraisal, "status", "error"));
}

static Event *ask_take(Tries *tries, const char *id, cJSON *request, GError **error)
{
    return children_await(tries->children, id, children_send_take(tries->children, id, request),
                          error);
}

static void accept_best(Tries *tries, Ending *ending)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Event) done = ask_take(tries, ending->best, json_typed("accept_as_asked"), &error);
    const cJSON *outcome = done ? json_get(done->json, "ending") : NULL;

    g_free(ending->reason);
    ending->status = done ? status_word(outcome) : "error";
    ending->reason = done ? g_strdup(json_string(outcome, "reason", NULL))
                          : g_strconcat("The accept was not confirmed. ", error->message, NULL);
}

static void fetch_report(Tries *tries, const char *best)
{
    cJSON *request = json_typed("show");

    json_set_string(request, "what", "report");
    tries->report = ask_take(tries, best, request, NULL);
    if (!tries->report)
        return;
    g_autoptr(GString) text = g_string_new(json_string(tries->report->json, "text", ""));
    const cJSON *row;

    g_string_append(text, "\n## Tries\n\n");
    cJSON_ArrayForEach (row, json_get(tries->agent->state->family.ranking, "ranking"))
        g_string_append_printf(text, "1. %s (session %s), %s. %s\n", json_string(row, "name", ""),
                               json_string(row, "session", ""), json_string(row, "status", ""),
                               json_string(row, "why", ""));
    json_set_string(tries->report->json, "text", text->str);
}

static void mention_unfinished(const Tries *tries, const cJSON *appraisals)
{
    const cJSON *try;
    guint count = 0;

    cJSON_ArrayForEach (try, appraisals)
        count += json_is(try, "status", "budget") || json_is(try, "status", "error") ||
                 json_is(try, "status", "interrupted");
    if (count && tries->options->converses)
        agent_notice(tries->agent, "info", "%u did not finish. /continue goes on with them.",
                     count);
    else if (count)
        agent_notice(tries->agent, "info",
                     "%u did not finish. `belay run --resume %s` goes on with them.", count,
                     tries->agent->id);
}

static void conclude(Tries *tries, const cJSON *appraisals, Ending *ending)
{
    cJSON *event = ranking_make(appraisals);
    const char *best = json_string(json_get(event, "ranking")->child, "session", "");
    const cJSON *try;

    cJSON_ArrayForEach (try, appraisals)
        if (json_is(try, "session", best))
            *ending = (Ending){ .status = status_word(try),
                                .reason = g_strdup(json_string(try, "reason", NULL)),
                                .best = g_intern_string(best) };
    agent_log_take(tries->agent, event);
    mention_unfinished(tries, appraisals);
    if (tries->options->accept && event_exit_code(ending->status) == 0)
        accept_best(tries, ending);
    if (!tries->options->converses)
        fetch_report(tries, ending->best);
}

gboolean tries_run(Tries *tries, BetweenSteps take_messages, gpointer data, Ending *ending,
                   GError **error)
{
    Agent *agent = tries->agent;
    gboolean works = !tries->ranks_at_once;
    g_autoptr(GPtrArray) ids = tries->ids = list_tries(&agent->state->family);

    tries->ranks_at_once = FALSE;
    tries->take_messages = take_messages;
    tries->data = data;
    if (!fork_the_missing(tries, error))
        return FALSE;
    g_autoptr(cJSON) map = works ? prompt_lend_map(agent) : NULL;
    SessionOptions options = *tries->options;

    options.lent_map = map;
    g_autoptr(Children) children = tries->children =
        children_new(agent, &options, &(ChildrenSpec){ .share_answers = TRUE });
    g_autoptr(cJSON) appraisals = work_and_appraise(tries, works, error);

    if (appraisals)
        conclude(tries, appraisals, ending);
    return appraisals != NULL;
}
