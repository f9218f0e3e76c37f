#include "core/session/assignment.h"

#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/plan/outputs.h"
#include "core/proof/checks.h"
#include "core/session/sessions.h"
#include "core/workspace/join.h"

enum {
    LIST_CHARACTERS = 600,
    COMMAND_CHARACTERS = 80,
};

static char *name_paths(const GPtrArray *paths)
{
    g_autofree char *all = text_join(paths, ", "), *valid = g_utf8_make_valid(all, -1);

    return text_headline(valid, LIST_CHARACTERS);
}

/* A clause on what is amiss before any check runs; or NULL. */
static char *find_fault(Agent *agent, const Change *change)
{
    g_autoptr(cJSON) terms = cJSON_Duplicate(agent->state->assignment, TRUE);
    g_autofree char *missing = outputs_find_missing(terms, agent->project, agent->ws);
    g_autofree char *conflicts = change_name_conflicts(change);

    if (conflicts)
        return g_strconcat("a conflict is left in ", conflicts, NULL);
    return missing ? g_strconcat("its outputs lack ", missing, NULL) : NULL;
}

static gboolean has_passed(const Agent *agent, const cJSON *check, const char *revision)
{
    return json_true(
        evidence_find(agent->state->evidence, json_string(check, "command", ""), revision, FALSE),
        "ok");
}

static gboolean run_check(Agent *agent, const cJSON *check, GString *feedback, char **reason,
                          GError **error)
{
    const char *command = json_string(check, "command", "");
    gboolean is_own = json_is(agent->state->assignment, "task", json_string(check, "task", ""));
    g_autoptr(GError) failure = NULL;
    const cJSON *result = (json_is(check, "by", "user") ? checks_run : checks_run_later)(
        agent->lead, command, NULL, feedback, &failure);

    if (!result && !error_is(failure, BELAY_ERROR_REFUSED)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (json_true(result, "ok"))
        return TRUE;
    g_autofree char *name = text_headline(command, COMMAND_CHARACTERS);
    if (!result)
        *reason = g_strdup_printf("`%s` may not run: %s", name, failure->message);
    else if (is_own)
        *reason = g_strdup_printf("`%s` fails", name);
    else
        *reason = g_strdup_printf("it breaks `%s`, the check of task %s", name,
                                  json_string(check, "task", ""));
    if (result && !is_own)
        g_string_append(feedback, "That is the check of a task that was done beside yours, and "
                                  "whose work is now in your files. It must keep passing.\n");
    return TRUE;
}

gboolean assignment_judge(Agent *agent, GString *feedback, char **reason, GError **error)
{
    g_autoptr(cJSON) terms = cJSON_Duplicate(agent->state->assignment, TRUE);
    const cJSON *checks = json_get(terms, "checks"), *check;

    if (!terms)
        return TRUE;
    g_autoptr(Change) change = agent_view_change(agent, error);
    if (!change)
        return FALSE;
    *reason = find_fault(agent, change);
    if (*reason)
        g_string_append_printf(feedback, "Your task cannot be joined while %s.\n", *reason);
    cJSON_ArrayForEach (check, checks) {
        if (*reason)
            break;
        const char *revision = agent_view_revision(agent, error);

        if (!revision || (!has_passed(agent, check, revision) &&
                          !run_check(agent, check, feedback, reason, error)))
            return FALSE;
    }
    return TRUE;
}

static void tell_model(Agent *agent, const CatchUp *news)
{
    g_autofree char *changed = name_paths(news->changed), *marked = name_paths(news->marked);
    g_autofree char *replaced = name_paths(news->replaced);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "Work that was done beside yours is now merged into your files: %s.",
                    changed);
    if (*marked)
        g_string_append_printf(
            text,
            "\nIt is in conflict with yours in %s. Both are there, between <<<<<<< and >>>>>>> "
            "lines, and the other work is called the user's version. Edit them into one that "
            "keeps what both meant.",
            marked);
    if (*replaced)
        g_string_append_printf(text,
                               "\nIt is in conflict with yours in %s, which cannot be merged by "
                               "lines, so your change there is gone. Look at what is there now, "
                               "and make your change again in a way that keeps the other.",
                               replaced);
    if (*marked || *replaced)
        actor_note(agent->lead, "task", "%s", text->str);
    else if (*changed)
        actor_aside(agent->lead, "task", text->str);
}

static gboolean holds(Agent *agent, const Change *change, const char *revision)
{
    g_autofree char *fault = find_fault(agent, change);
    const cJSON *checks = json_get(agent->state->assignment, "checks"), *check;

    cJSON_ArrayForEach (check, checks)
        if (!has_passed(agent, check, revision))
            return FALSE;
    return !fault;
}

gboolean assignment_catch_up(Agent *agent, cJSON *done, GError **error)
{
    const State *state = agent->state;

    if (!state->assignment)
        return error_set(error, BELAY_ERROR_USAGE, "This session has no task of another's plan.");
    g_autofree char *parent =
        sessions_layer(agent->project, json_string(state->family.forked, "parent", ""));
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(CatchUp) news = workspace_catch_up(agent->ws, parent, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    if (!news)
        return FALSE;
    tell_model(agent, news);
    /* As step 0, which no undo takes back. */
    g_autoptr(Effect) effect = agent_view_record(agent, 0, NULL, error);
    g_autoptr(Change) change = effect ? agent_view_change(agent, error) : NULL;
    const char *revision = change ? agent_view_revision(agent, error) : NULL;
    if (!revision)
        return FALSE;
    g_autoptr(GPtrArray) conflicts = g_ptr_array_new();
    g_ptr_array_extend(conflicts, news->marked, NULL, NULL);
    g_ptr_array_extend(conflicts, news->replaced, NULL, NULL);
    json_set_strings(done, "conflicts", conflicts);
    json_set_bool(done, "moved", news->changed->len > 0);
    json_set_bool(done, "has_work", !conversation_is_answered(agent->lead->conversation));
    json_set_bool(done, "holds", holds(agent, change, revision));
    json_set_bool(done, "held", holds(agent, change, NULL));
    return TRUE;
}
