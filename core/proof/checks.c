#include "core/proof/checks.h"

#include "core/agent/calls.h"
#include "core/agent/context.h"
#include "core/agent/contract.h"
#include "core/agent/live-output.h"
#include "core/agent/view.h"
#include "core/base/glob.h"
#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/proof/baseline.h"
#include "core/proof/check-slot.h"
#include "core/proof/hidden.h"
#include "core/proof/reported-failures.h"
#include "core/workspace/check.h"

enum {
    HIDDEN_OUTPUT_BYTES = 30000,
    MAX_ROUNDS = 3, /* Of checking again because the user's edits moved the content meanwhile. */
};

static const char with_users_tests[] =
    "The agent changed tests, so belay also runs the check with your versions of them.\n";

static gboolean is_the_users(const State *state, CheckKind kind, const char *text, const char *task)
{
    return card_has_check(state->card, kind, text) ||
           (task && json_is(graph_find(state->graph, task), "check_by", "user"));
}

static cJSON *check_event(Agent *agent, CheckKind kind, const char *command, const char *task,
                          const char *revision)
{
    cJSON *event = json_typed("check");

    json_set_string(event, "command", command);
    json_set_string(event, "kind", check_kind_name(kind));
    json_set_string(event, "by",
                    is_the_users(agent->state, kind, command, task) ? "user" : "model");
    json_set_string(event, "task", task);
    json_set_string(event, "revision", revision);
    json_set_number(event, "step", (double)agent->state->step);
    return event;
}

static void log_result_take(Actor *actor, cJSON *event, gboolean ok, const char *output,
                            GString *feedback)
{
    g_autofree char *whole = policy_mask(actor->agent->policy, output);
    g_autofree char *ref = agent_next_ref(actor->agent);
    g_autofree char *remedy = g_strdup_printf("recall ref %s reads them.", ref);
    g_autofree char *shown = text_clip(whole, context_room(actor), remedy);
    gboolean is_cut = !g_str_equal(shown, whole);

    if (!ok && feedback)
        g_string_append_printf(feedback, "belay ran the check `%s`, and it failed:\n%s\n",
                               json_string(event, "command", ""), shown);
    json_set_bool(event, "ok", ok);
    json_set_string(event, "output", shown);
    json_set_string(event, "ref", is_cut ? ref : NULL);
    actor_log_take(actor, event, is_cut ? whole : NULL);
}

gboolean checks_permit(Call *call, const char *command, GError **error)
{
    Access access = ACCESS_VIEW;
    g_autoptr(Gate) gate = NULL;

    if (card_has_check(call->actor->agent->state->card, CHECK_RUN, command))
        return TRUE;
    if (!policy_judge_command(call->env->policy, command, &access, &gate, error))
        return FALSE;
    if (access != ACCESS_VIEW)
        return error_set(error, BELAY_ERROR_REFUSED,
                         "A check runs in the sandbox, so `%s` cannot be one.", command);
    return !gate || call_ask(call, gate, error);
}

gboolean checks_task_needs_permit(Agent *agent, const cJSON *task)
{
    const char *command = json_string(task, "check", NULL);
    Access access = ACCESS_VIEW;
    g_autoptr(Gate) gate = NULL;

    if (!command || task_is_met(task) || task_is_the_users(task) ||
        json_is(task, "check_by", "user") || json_is(task, "permitted", command) ||
        card_has_check(agent->state->card, CHECK_RUN, command))
        return FALSE;
    return !policy_judge_command(agent->policy, command, &access, &gate, NULL) || gate ||
           access != ACCESS_VIEW;
}

gboolean checks_permit_tasks(Call *call, cJSON *graph, GError **error)
{
    Agent *agent = call->actor->agent;
    cJSON *task;

    if (!agent->state->by_task || policy_mode(agent->policy) == MODE_PLAN)
        return TRUE;
    cJSON_ArrayForEach (task, graph) {
        if (!checks_task_needs_permit(agent, task))
            continue;
        if (!checks_permit(call, json_string(task, "check", ""), error))
            return FALSE;
        json_set_copy(task, "permitted", json_get(task, "check"));
    }
    return TRUE;
}

/* Why a check that was permitted earlier may not run now, when nobody can be asked; or NULL. The
 * model may have changed the script that it runs. */
static char *find_objection(Agent *agent, const char *command)
{
    Access access = ACCESS_VIEW;
    g_autoptr(Gate) gate = NULL;
    g_autoptr(GError) error = NULL;

    if (card_has_check(agent->state->card, CHECK_RUN, command))
        return NULL;
    if (!policy_judge_command(agent->policy, command, &access, &gate, &error))
        return g_strdup(error->message);
    return gate && gate->is_edited ? g_strdup(gate->reason) : NULL;
}

/* One run of a command, and what is to come of it. */
typedef struct {
    const char *text, *task;
    const GPtrArray *restore; /* As in CheckRequest. */
    gboolean follows;
    GString *feedback;   /* Or NULL. */
    const Check *hidden; /* Or NULL. */
} CheckRun;

static gboolean was_doubted(const State *state, const char *doubt)
{
    const cJSON *result;

    cJSON_ArrayForEach (result, state->evidence)
        if (json_is(result, "doubt", doubt))
            return TRUE;
    return FALSE;
}

/* Recall, and all else that the model is sent, reads `output`. Only clients read the other. */
static void log_hidden_take(Actor *actor, const CheckRun *run, cJSON *event, gboolean ok,
                            const char *output)
{
    g_autofree char *masked = policy_mask(actor->agent->policy, output);
    g_autofree char *kept = text_clip(masked, HIDDEN_OUTPUT_BYTES, "");

    json_set_string(event, "run", run->hidden->command);
    json_set_string(event, "hidden", run->hidden->folder);
    json_set_string(event, "hidden_output", kept);
    log_result_take(actor, event, ok, "", NULL);
    if (!ok && run->feedback)
        g_string_append_printf(run->feedback,
                               "belay ran the user's %s, and it failed. You cannot see it or its "
                               "output, so do not look for it. Read the task again, and think of "
                               "cases that your change does not handle.\n",
                               run->text);
}

static void warn_of_reported_failures(Agent *agent, const char *command, const char *output)
{
    g_autofree char *count = reported_failures_find(output);

    if (count)
        agent_notice(agent, "warning",
                     "`%s` exited with 0, which counts as a pass, but it printed \"%s\". If tests "
                     "did fail, set a check that then exits with an error.",
                     command, count);
}

static void log_outcome(Actor *actor, const CheckRun *run, const CheckOutcome *outcome)
{
    const CommandResult *result = outcome->result;
    g_autofree char *output = command_result_text(result);
    g_autofree char *folder = contract_folder_name(actor->agent, run->text);
    cJSON *event = check_event(actor->agent, run->hidden ? CHECK_HIDDEN : CHECK_RUN, run->text,
                               run->task, outcome->revision);
    /* Advice about a doubt is given once: a model that could not install the first time will not be
     * able to the second time. */
    gboolean is_news = !outcome->doubt || !was_doubted(actor->agent->state, outcome->doubt);

    json_set_number(event, "exit_code", result->exit_code);
    json_set_number(event, "ms", (double)result->elapsed_ms);
    if (outcome->warm_ms)
        json_set_number(event, "warm_ms", (double)outcome->warm_ms);
    json_set_bool(event, "original_tests", run->restore != NULL);
    json_set_string(event, "place", workspace_place_label(actor->agent->ws));
    json_set_string(event, "folder", folder);
    json_set_string(event, "lacked", outcome->lacked);
    json_set_string(event, "doubt", outcome->doubt);
    if (run->hidden)
        log_hidden_take(actor, run, event, command_result_passed(result), output);
    else
        log_result_take(actor, event, command_result_passed(result), output, run->feedback);
    if (!run->hidden && command_result_passed(result))
        warn_of_reported_failures(actor->agent, run->text, output);
    if (run->feedback && outcome->advice && is_news)
        g_string_append_printf(run->feedback, "%s\n", outcome->advice);
}

/* Returns its evidence, which is for a newer revision if the user edited meanwhile. */
static const cJSON *run_command(Actor *actor, const CheckRun *run, GError **error)
{
    Agent *agent = actor->agent;
    g_autofree char *folder = contract_folder(agent, run->text);
    g_autoptr(LaidFiles) laid = run->hidden ? hidden_read(run->hidden->folder, error) : NULL;
    Command command = {
        .text = run->hidden ? run->hidden->command : run->text,
        .folder = folder,
        .timeout_ms = contract_check_ms(agent),
    };
    CheckRequest request = { .command = &command,
                             .restore = run->restore,
                             .follows = run->follows,
                             .laid = laid,
                             .alone = run->hidden != NULL };

    if (run->hidden && !laid)
        return NULL;
    Slot *slot = check_slot_take(actor, TRUE, agent->cancel, error);
    if (!slot)
        return NULL;
    actor_status(actor, "checking", run->text);
    live_output_begin(actor, "check", &command);
    /* Live output is also kept in a file, from which the model is told of a call cut short. */
    if (run->hidden)
        command.on_output = NULL;
    else if (run->restore)
        command.on_output(command.data, with_users_tests, strlen(with_users_tests), FALSE);
    g_autoptr(CheckOutcome) outcome = workspace_check(agent->ws, &request, agent->cancel, error);
    slot_free(slot);
    live_output_end(actor);
    agent_view_pass_notices(agent);
    if (!outcome || !agent_may_go_on(agent, error))
        return NULL;
    log_outcome(actor, run, outcome);
    return agent_may_go_on(agent, error) ? evidence_find(agent->state->evidence, run->text,
                                                         outcome->revision, run->restore != NULL)
                                         : NULL;
}

const cJSON *checks_run(Actor *actor, const char *command, const char *task, GString *feedback,
                        GError **error)
{
    const cJSON *result = run_command(
        actor, &(CheckRun){ .text = command, .task = task, .feedback = feedback }, error);

    return result && agent_view_revision(actor->agent, error) ? result : NULL;
}

const cJSON *checks_run_later(Actor *actor, const char *command, const char *task,
                              GString *feedback, GError **error)
{
    g_autofree char *objection = find_objection(actor->agent, command);

    if (!objection)
        return checks_run(actor, command, task, feedback, error);
    g_string_append_printf(
        feedback,
        "belay did not run the check `%s`: %s Run it yourself, so that the user is asked.\n",
        command, objection);
    error_set(error, BELAY_ERROR_REFUSED, "%s", objection);
    return NULL;
}

static void add_if_stray(GString *strays, const Check *check, const char *path)
{
    for (char **pattern = check->paths; *pattern; pattern++) {
        g_autofree char *inside = g_build_filename(*pattern, "**", NULL);
        if (glob_matches_path(*pattern, path) || glob_matches_path(inside, path))
            return;
    }
    g_string_append_printf(strays, "%s changed, and lies outside those paths.\n", path);
}

/* Accepting a file does not take it out of the change that the limit is on. */
static void check_paths(Agent *agent, const Check *check, const Change *change,
                        const char *revision, GString *feedback)
{
    g_autoptr(GString) strays = g_string_new(NULL);
    g_autoptr(GList) accepted = g_hash_table_get_keys(agent->state->accepted);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        add_if_stray(strays, check, file->path);
        if (file->status == FILE_RENAMED)
            add_if_stray(strays, check, file->old_path);
    }
    for (const GList *path = accepted; path; path = path->next)
        add_if_stray(strays, check, path->data);
    log_result_take(agent->lead, check_event(agent, CHECK_PATHS, check->text, NULL, revision),
                    strays->len == 0, strays->str, feedback);
}

/* They come last, since nothing that was built outlasts one. And while an open check fails, the
 * model has better things to go by. */
static gboolean run_hidden(Agent *agent, const GPtrArray *tests, GString *feedback, GError **error)
{
    const GPtrArray *checks = agent->state->card->checks;

    for (guint i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        CheckRun run = {
            .text = check->text, .follows = TRUE, .feedback = feedback, .hidden = check
        };

        if (check->kind != CHECK_HIDDEN)
            continue;
        const cJSON *result = run_command(agent->lead, &run, error);
        run.restore = tests;
        run.feedback = NULL;
        if (!result ||
            (json_true(result, "ok") && tests->len && !run_command(agent->lead, &run, error)))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_failure(const State *state, gint64 since_seq)
{
    const cJSON *result;

    cJSON_ArrayForEach (result, state->evidence)
        if (json_int(result, "seq", 0) > since_seq && cJSON_IsFalse(json_get(result, "ok")) &&
            !json_true(result, "original_tests"))
            return TRUE;
    return FALSE;
}

static gboolean run_the_users(Agent *agent, const Change *change, const char *revision,
                              GString *feedback, GError **error)
{
    const GPtrArray *checks = agent->state->card->checks;
    g_autoptr(GPtrArray) tests = evidence_test_files(change);
    CheckRun run = { .feedback = feedback };
    gint64 seq = agent->state->seq;

    for (guint i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        run.text = check->text;
        if (check->kind == CHECK_PATHS)
            check_paths(agent, check, change, revision, feedback);
        if (check->kind == CHECK_RUN && !run_command(agent->lead, &run, error))
            return FALSE;
        run.follows |= check->kind == CHECK_RUN;
    }
    run = (CheckRun){ .restore = tests, .follows = TRUE };
    for (guint i = 0; tests->len && feedback->len == 0 && i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        run.text = check->text;
        if (check->kind == CHECK_RUN && !run_command(agent->lead, &run, error))
            return FALSE;
    }
    return has_failure(agent->state, seq) || run_hidden(agent, tests, feedback, error);
}

static gboolean renew_stale_tasks(Agent *agent, const char *revision, GString *feedback,
                                  GError **error)
{
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    const cJSON *evidence = agent->state->evidence;
    cJSON *task;

    graph_age(graph, revision);
    cJSON_ArrayForEach (task, graph) {
        const char *command = json_string(task, "check", NULL);

        if (!command || !json_is(task, "status", "stale"))
            continue;
        const cJSON *result = evidence_find(evidence, command, revision, FALSE);
        CheckRun run = { .text = command, .task = json_string(task, "id", "") };
        g_autofree char *objection =
            result || json_is(task, "check_by", "user") ? NULL : find_objection(agent, command);
        if (objection) {
            task_set_status(task, "blocked", agent->state->step);
            g_string_append_printf(feedback,
                                   "belay did not run the check of task %s again: %s Mark the task "
                                   "done again, so that the user is asked.\n",
                                   run.task, objection);
            continue;
        }
        if (!result && !(result = run_command(agent->lead, &run, error)))
            return FALSE;
        task_set_result(task, json_true(result, "ok"), json_string(result, "revision", revision),
                        agent->state->step);
    }
    if (!cJSON_Compare(graph, agent->state->graph, TRUE))
        agent_log_plan_take(agent, g_steal_pointer(&graph));
    return TRUE;
}

gboolean checks_retry_tasks(Agent *agent, GError **error)
{
    g_autoptr(cJSON) before = cJSON_Duplicate(agent->state->graph, TRUE);
    const cJSON *task;

    cJSON_ArrayForEach (task, before) {
        const char *id = json_string(task, "id", ""), *command = json_string(task, "check", NULL);

        if (!command || !json_is(task, "check_by", "user") ||
            !(json_is(task, "status", "failed") || task_is_out_of_tries(task)))
            continue;
        const cJSON *result = checks_run(agent->lead, command, id, NULL, error);
        if (!result)
            return FALSE;
        /* The plan may have been edited while the check ran. */
        g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
        cJSON *same = graph_find(graph, id);

        if (!json_true(result, "ok") || !json_is(same, "check", command))
            continue;
        task_set_result(same, TRUE, json_string(result, "revision", ""), agent->state->step);
        agent_log_plan_take(agent, g_steal_pointer(&graph));
    }
    return TRUE;
}

gboolean checks_verify(Agent *agent, Verdict *verdict, char **why, GString *feedback,
                       GError **error)
{
    const State *state = agent->state;

    *verdict = VERDICT_NONE;
    if (state->card->checks->len == 0 && !graph_has_proof(state->graph))
        return TRUE;
    workspace_expect_checks(agent->ws);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        g_autofree char *revision = g_strdup(agent_view_revision(agent, error));
        g_autoptr(Change) change = revision ? agent_view_change(agent, error) : NULL;

        g_string_truncate(feedback, 0);
        if (!change || !run_the_users(agent, change, revision, feedback, error) ||
            (feedback->len && !baseline_take(agent, feedback, error)) ||
            !renew_stale_tasks(agent, revision, feedback, error))
            return FALSE;
        g_free(*why);
        *verdict = agent_view_verdict(agent, change, why);
        if (*verdict != VERDICT_STALE)
            break;
    }
    return TRUE;
}

gboolean checks_run_hooks(Agent *agent, GString *feedback, GError **error)
{
    g_autoptr(cJSON) payload = cJSON_CreateObject();
    g_autoptr(GError) block = NULL;

    json_set_string(payload, "result", agent->state->answer);
    json_set_strings(payload, "changed", agent->state->changed);
    if (!calls_run_hooks(agent, HOOK_BEFORE_FINISH, payload, &block))
        g_string_append_printf(feedback, "%s\n", block->message);
    return agent_may_go_on(agent, error);
}

gboolean checks_sign_off(Agent *agent, GError **error)
{
    const GPtrArray *checks = agent->state->card->checks;
    const char *revision = agent_view_revision(agent, error);
    guint signed_off = 0;

    if (!revision)
        return FALSE;
    for (guint i = 0; i < checks->len; i++) {
        const Check *check = checks->pdata[i];
        if (check->kind != CHECK_SENTENCE)
            continue;
        log_result_take(agent->lead,
                        check_event(agent, CHECK_SENTENCE, check->text, NULL, revision), TRUE,
                        "Signed off by the user.", NULL);
        signed_off++;
    }
    g_autoptr(cJSON) graph = cJSON_Duplicate(agent->state->graph, TRUE);
    g_autofree char *closed = graph_close_users_tasks(graph, agent->state->step);
    if (closed) {
        agent_log_plan_take(agent, g_steal_pointer(&graph));
        actor_note(agent->lead, "plan", "The user has done their part of the plan: %s.", closed);
        agent_notice(agent, "info", "Marked as done by you: %s.", closed);
    }
    return signed_off || closed ||
           error_set(error, BELAY_ERROR_USAGE,
                     "The card has no sentence to sign off, and no task of yours is due.");
}
