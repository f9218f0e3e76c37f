#include "core/session/task-fork.h"

#include "core/base/text.h"
#include "core/plan/graph.h"
#include "core/session/fork.h"
#include "core/workspace/join.h"

enum {
    RESULT_BYTES = 2000,
};

static void append_list(GString *out, const char *label, const cJSON *task, const char *field)
{
    g_auto(GStrv) items = json_strv(task, field);
    g_autofree char *list = g_strjoinv(", ", items);

    if (*list)
        g_string_append_printf(out, "%s: %s\n", label, list);
}

/* The words of a task's agent are in its own journal, for as long as that is kept. */
static void append_result(GString *out, Agent *agent, const cJSON *task)
{
    const char *session = json_get(task, "joined") ? json_string(task, "session", NULL) : NULL;
    g_autoptr(State) worked = session ? state_load(agent->db, session, NULL, NULL, NULL) : NULL;
    g_autofree char *changed = worked ? text_join(worked->changed, ", ") : NULL;

    g_string_append_printf(out, "\n- %s\n", json_string(task, "title", ""));
    if (changed && *changed)
        g_string_append_printf(out, "It changed: %s\n", changed);
    else
        append_list(out, "It made", task, "outputs");
    if (json_get(task, "revision"))
        g_string_append_printf(out, "Its check passed: %s\n", json_string(task, "check", ""));
    if (worked && !text_is_blank(worked->answer)) {
        g_autofree char *words = text_clip(worked->answer, RESULT_BYTES, "");
        g_string_append_printf(out, "Its agent said, unverified: %s\n", words);
    }
}

static char *write_brief(Agent *agent, const cJSON *task)
{
    g_autofree char *goal = state_whole_goal(agent->state);
    g_auto(GStrv) needed = json_strv(task, "depends_on");
    GString *out = g_string_new(NULL);

    g_string_append_printf(out, "Your task: %s\n", json_string(task, "title", ""));
    append_list(out, "It reads", task, "inputs");
    append_list(out, "It must make", task, "outputs");
    if (json_get(task, "check"))
        g_string_append_printf(out, "When you stop, belay runs its check: %s\n",
                               json_string(task, "check", ""));
    g_string_append_printf(out,
                           "\nIt is one part of the user's request below. Other agents have the "
                           "other parts, so do only yours. Only your files are kept, so make no "
                           "commit. End with a few lines for those who build on your work.\n\n"
                           "<request>\n%s\n</request>\n",
                           goal ? goal : "");
    if (workspace_place(agent->ws)->kind == PLACE_IMAGE)
        g_string_append(out, "\nWhat any agent installs outside the project is not passed on. If "
                             "your work needs such an install, give its command when you end.\n");
    if (*needed)
        g_string_append(out, "\nIt builds on these tasks, whose work is in your files:\n");
    for (char **id = needed; *id; id++)
        append_result(out, agent, graph_find(agent->state->graph, *id));
    return g_string_free(out, FALSE);
}

/* The user's checks are about the whole goal, so no single task could pass them. */
static cJSON *contract_without_checks(const State *state)
{
    cJSON *event = json_typed("card"), *card = cJSON_Duplicate(state->card->json, TRUE);

    cJSON_DeleteItemFromObjectCaseSensitive(card, "acceptance_checks");
    cJSON_DeleteItemFromObjectCaseSensitive(card, "goal");
    json_set_take(event, "card", card);
    json_set_strv(event, "checks", NULL);
    json_set_string(event, "card_folder", ".");
    json_set_string(event, "checks_folder", ".");
    return event;
}

void task_warn_of_installs(Agent *agent)
{
    if (workspace_place(agent->ws)->kind != PLACE_IMAGE)
        return;
    agent_notice(agent, "info",
                 "Each task had its own copy of the image, and what it installed there has not "
                 "come back. The tasks' checks run again without it.");
    actor_aside(agent->lead, "plan",
                "What those agents installed outside the project is not in your image. If a "
                "check fails for lack of it, install it yourself.");
}

char *task_fork(Agent *agent, const cJSON *task, GError **error)
{
    g_autofree char *id = task_id(task), *name = g_strconcat("task ", id, NULL);
    g_autofree char *brief = write_brief(agent, task);
    g_autoptr(cJSON) contract = contract_without_checks(agent->state);

    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean ok = workspace_set_fork_point(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return ok ? fork_child(agent,
                           &(ForkSpec){ .name = name,
                                        .task = id,
                                        .title = json_string(task, "title", id),
                                        .contract = contract,
                                        .message = brief },
                           error)
              : NULL;
}

static void add_check(cJSON *checks, const cJSON *task)
{
    if (!json_get(task, "check"))
        return;
    cJSON *check = json_append_object(checks);

    json_set_copy(check, "task", json_get(task, "id"));
    json_set_copy(check, "command", json_get(task, "check"));
    json_set_string(check, "by", json_string(task, "check_by", "model"));
}

cJSON *task_terms(const Agent *agent, const cJSON *task, gint64 since_seq)
{
    cJSON *request = json_typed("assign"), *checks = cJSON_AddArrayToObject(request, "checks");
    g_auto(GStrv) outputs = json_strv(task, "outputs");
    const cJSON *other;

    add_check(checks, task);
    cJSON_ArrayForEach (other, agent->state->graph)
        if (task_is_met(other) && json_int(other, "joined", 0) > since_seq)
            add_check(checks, other);
    json_set_strv(request, "outputs", outputs);
    json_set_strings(request, "rules", agent->state->rules);
    return request;
}

char *task_messages_since(const State *state, gint64 seq)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();

    for (guint i = 0; i < state->requests->len; i++) {
        const UserRequest *request = state->requests->pdata[i];

        if (request->seq > seq)
            g_ptr_array_add(texts, request->text);
    }
    g_autofree char *all = text_join(texts, "\n\n");
    return texts->len ? g_strconcat("The user wrote this to all who work on their request. Follow "
                                    "what bears on your task, and finish it.\n\n",
                                    all, NULL)
                      : NULL;
}
