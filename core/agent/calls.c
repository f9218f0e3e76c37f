#include "core/agent/calls.h"

#include "core/agent/arguments.h"
#include "core/agent/budget.h"
#include "core/agent/context.h"
#include "core/agent/gates.h"
#include "core/agent/live-output.h"
#include "core/agent/overwrite.h"
#include "core/agent/reply-check.h"
#include "core/agent/tool-list.h"
#include "core/agent/toolset.h"
#include "core/agent/view.h"
#include "core/base/excerpt.h"
#include "core/base/text.h"

enum {
    SUMMARY_CHARACTERS = 100,
    SUBJECT_BYTES = 2000,
};

cJSON *calls_event(const char *type, gint64 step, const char *id, const char *name)
{
    cJSON *event = json_typed(type);

    json_set_number(event, "step", (double)step);
    json_set_string(event, "id", id);
    json_set_string(event, "name", name);
    return event;
}

/* A call as belay understands it. */
typedef struct {
    const Tool *tool; /* NULL when there is none of its name. */
    cJSON *args;
    GString *remarks; /* On how it was understood, to follow its result. */
    GError *fault;
} ReadCall;

static void read_call_clear(ReadCall *read)
{
    cJSON_Delete(read->args);
    g_string_free(read->remarks, TRUE);
    g_clear_error(&read->fault);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReadCall, read_call_clear)

static ReadCall read_call(const Actor *actor, const ToolCall *given)
{
    ReadCall read = { .tool = actor_find_tool(actor, given->name), .remarks = g_string_new(NULL) };

    read.args =
        json_parse(text_is_blank(given->arguments) ? "{}" : given->arguments, -1, &read.fault);
    if (!read.tool || read.tool->effect != TOOL_OUTSIDE) {
        g_autoptr(cJSON) none = cJSON_CreateObject();
        cJSON *object = cJSON_IsObject(read.args) ? read.args : none;

        read.tool = actor_find_tool(
            actor, toolset_translate(actor->agent->tools, given->name, object, read.remarks));
    }
    if (read.tool &&
        (read.fault || !arguments_read(read.tool, read.args, read.remarks, &read.fault)))
        arguments_explain(read.tool, read.fault);
    return read;
}

/* With the name that the model gave the call. */
static cJSON *event_for(const char *type, const OpenCall *open)
{
    return calls_event(type, open->step, open->call->id, open->call->name);
}

void calls_log_result_take(Actor *actor, cJSON *result, const char *text)
{
    Agent *agent = actor->agent;
    g_autofree char *valid = g_utf8_make_valid(text_is_blank(text) ? "(no output)" : text, -1);
    g_autofree char *whole = policy_mask(agent->policy, valid);
    g_autofree char *ref = agent_next_ref(agent);
    g_autofree char *remedy =
        g_strdup_printf("Call recall with ref %s and offset to read them, or with a query.", ref);
    /* A tool that fills its room may add a line on how to go on. */
    g_autofree char *shown = excerpt_output(whole, context_call_room(actor) * 9 / 8, remedy);
    g_autofree char *summary = policy_mask(agent->policy, json_string(result, "summary", whole));
    g_autofree char *headline = text_headline(summary, SUMMARY_CHARACTERS);
    gboolean is_cut = !g_str_equal(shown, whole);

    json_set_string(result, "text", shown);
    json_set_string(result, "summary", headline);
    json_set_string(result, "ref", is_cut ? ref : NULL);
    actor_log_take(actor, result, is_cut ? whole : NULL);
}

void calls_describe_command(cJSON *result, const CommandResult *ran)
{
    static const char *const endings[] = {
        [COMMAND_TIMED_OUT] = "timed out",
        [COMMAND_CANCELLED] = "interrupted",
        [COMMAND_OVER_LIMIT] = "stopped at a limit",
    };

    json_set_number(result, "exit_code", ran->exit_code);
    json_set_printf(result, "summary", "exit %d", ran->exit_code);
    json_set_string(result, "summary", endings[ran->end]);
}

static void mark_failed(cJSON *result, const char *kind)
{
    json_set_bool(result, "ok", FALSE);
    json_set_string(result, "error", kind);
}

static const char *error_kind(const GError *error)
{
    if (error_is(error, BELAY_ERROR_REFUSED))
        return "refused";
    return error_is(error, BELAY_ERROR_CANCELLED) ? "interrupted" : "failed";
}

gboolean calls_run_hooks(Agent *agent, HookPoint point, const cJSON *payload, GError **error)
{
    g_auto(GStrv) hooks = settings_names(agent->settings, "hook");

    if (!*hooks)
        return TRUE;
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND);
    gboolean ok = policy_run_hooks(agent->policy, point, payload, agent->cancel, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    return ok;
}

static gboolean run_hooks(Call *call, HookPoint point, GError **error)
{
    g_autoptr(cJSON) payload = cJSON_CreateObject();

    json_set_string(payload, "tool", call->tool->name);
    cJSON_AddItemReferenceToObject(payload, "arguments", (cJSON *)call->args);
    if (point == HOOK_AFTER_TOOL) {
        cJSON_AddItemToObject(payload, "result", cJSON_CreateStringReference(call->text->str));
        json_set_copy(payload, "changed", json_get(call->result, "changed"));
    }
    return calls_run_hooks(call->actor->agent, point, payload, error);
}

static void add_failure(Call *call, const GError *error)
{
    /* A command that was interrupted says so at the end of its own text. */
    if (call->tool->effect != TOOL_RUNS || !call->failed ||
        !error_is(error, BELAY_ERROR_CANCELLED)) {
        g_string_append_printf(call->text, "%s%s", call->text->len ? "\n" : "", error->message);
        json_set_string(call->result, "summary", error->message);
    }
    mark_failed(call->result, error_kind(error));
}

/* Runs the tool between its hooks. FALSE only when it waits at a gate. */
static gboolean execute(Call *call, gint64 step, Effect **effect, GError **error)
{
    Agent *agent = call->actor->agent;
    gboolean changes = call->tool->effect == TOOL_EDITS || call->tool->effect == TOOL_RUNS;
    g_autoptr(GError) failure = NULL;
    gboolean ok = agent_view_refresh(agent, &failure) && agent_may_go_on(agent, &failure) &&
                  run_hooks(call, HOOK_BEFORE_TOOL, &failure) && call->tool->run(call, &failure);

    if (error_is(failure, BELAY_ERROR_WAITING)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (changes) {
        g_autoptr(GError) unstored = NULL;

        /* Undo could not take back a step that is not stored, so the session stops. */
        *effect = agent_view_record(agent, step, call->result, &unstored);
        if (unstored)
            event_log_break(agent->log, unstored);
        agent_view_pass_notices(agent);
    }
    json_set_bool(call->result, "ok", !call->failed);
    if (!ok || !agent_may_go_on(agent, &failure) || !run_hooks(call, HOOK_AFTER_TOOL, &failure))
        add_failure(call, failure);
    return TRUE;
}

static void watch_for_loops(Actor *actor, const char *called, const char *text,
                            const Effect *effect)
{
    Agent *agent = actor->agent;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; effect && i < effect->changed->len; i++)
        g_ptr_array_add(paths,
                        g_build_filename(agent->project->root, effect->changed->pdata[i], NULL));
    guint times = loop_detector_see(actor->loops, called, text, agent->ws, paths);
    if (times > 1)
        reply_check_note_repeat(actor);
    if (times == LOOP_WARN_AT)
        actor_note(actor, "circle",
                   "You are going in circles: the same call has now had the same outcome %d times. "
                   "Try something different, or stop and say what blocks you.",
                   LOOP_WARN_AT);
}

/* A model that looks at a quiet job again and again is waiting for it, and is not stuck. */
static gboolean waits_for_job(const Call *call)
{
    if (!g_str_equal(call->tool->name, "job") &&
        !g_str_has_prefix(json_string(call->args, "command", ""), "sleep "))
        return FALSE;
    g_autoptr(cJSON) jobs = jobs_list(workspace_jobs(call->env->workspace));
    const cJSON *job;

    cJSON_ArrayForEach (job, jobs)
        if (json_true(job, "running"))
            return TRUE;
    return FALSE;
}

/* Finishes a call that is held at a gate. Without a yes, what it did is undone. */
static void settle(Actor *actor, const OpenCall *open)
{
    Agent *agent = actor->agent;
    const cJSON *answer = open_call_answer(open, open->asked);
    cJSON *result = cJSON_Duplicate(json_get(open->asked, "result"), TRUE);
    g_autoptr(GString) text = g_string_new(json_string(result, "text", ""));
    g_autoptr(GError) error = NULL;

    if (!answer || json_is(answer, "decision", "no")) {
        g_autofree char *refusal = gates_refusal(open->asked, answer);
        /* A gate in an older journal names no record, and stands for the last one. */
        gint64 record = json_int(open->asked, "record", -1);

        actor_log_take(actor, event_for("proceed", open), NULL);
        if (!event_log_error(agent->log) && workspace_undo_one(agent->ws, record, &error)) {
            g_string_append_printf(text, "\nAll that this command changed was undone. %s", refusal);
            json_set_string(result, "summary", "refused, and undone");
            cJSON_DeleteItemFromObjectCaseSensitive(result, "changed");
            cJSON_DeleteItemFromObjectCaseSensitive(result, "deleted");
            json_set_number(result, "added", 0);
            json_set_number(result, "removed", 0);
        } else if (error) {
            agent_notice(agent, "error", "The command was not undone. %s", error->message);
        }
        mark_failed(result, "refused");
    }
    calls_log_result_take(actor, result, text->str);
    agent_view_publish(agent, FALSE);
}

void calls_settle(Actor *actor)
{
    const OpenCall *open = conversation_next_call(actor->conversation);

    if (open && open->stage == CALL_HELD && open_call_answer(open, open->asked))
        settle(actor, open);
}

/* Puts a gate that came after the call to a person, with the result in it for a later belay. */
static gboolean hold(Actor *actor, const OpenCall *open, const cJSON *approval, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (!gates_put(actor, approval, &failure) && error_is(failure, BELAY_ERROR_WAITING)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    if (open->stage == CALL_HELD)
        settle(actor, open);
    return TRUE;
}

static cJSON *gate_after(Call *call, const OpenCall *open, const Effect *effect)
{
    const char *command = json_string(call->args, "command", NULL);

    /* A call raises one gate at most. */
    if (!effect || !command || open->asked)
        return NULL;
    g_autoptr(Gate) gate = policy_judge_effect(call->env->policy, command, effect);
    if (!gate)
        return NULL;
    g_autofree char *masked = policy_mask(call->env->policy, call->text->str);
    cJSON *approval = gates_event(call->actor->agent, gate);

    json_set_number(approval, "record", (double)effect->record);
    json_set_copy(approval, "result", call->result);
    json_set_string(json_get(approval, "result"), "text", masked);
    return approval;
}

static gboolean run_tool(Actor *actor, const OpenCall *open, const ReadCall *read, GError **error)
{
    const Tool *tool = read->tool;
    gint64 started_us = budget_clock_us(actor->agent->budget);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(cJSON) result = calls_event("result", open->step, open->call->id, tool->name);
    g_autofree char *called = g_strconcat(tool->name, open->call->arguments, NULL);
    g_autoptr(Effect) effect = NULL;
    Call call = {
        .tool = tool,
        .env = toolset_env(actor->agent->tools),
        .actor = actor,
        .id = open->call->id,
        .args = read->args,
        .written = open->call->arguments,
        .room = context_call_room(actor),
        .can_see = !actor->model || model_info(actor->model)->vision != SUPPORT_NO,
        .epoch = actor->conversation->epoch,
        .text = text,
        .result = result,
    };

    if (!execute(&call, open->step, &effect, error))
        return FALSE;
    g_string_append(text, read->remarks->str);
    gint64 ms = (budget_clock_us(actor->agent->budget) - started_us) / 1000;
    json_set_number(result, "ms", (double)MAX(ms, 0));
    if (tool->lasting && json_true(result, "ok"))
        json_set_bool(result, "lasting", TRUE);
    if (effect && effect->changed->len)
        agent_view_publish(actor->agent, FALSE);
    if (call.failed || !waits_for_job(&call))
        watch_for_loops(actor, called, text->str, effect);

    g_autoptr(cJSON) approval = gate_after(&call, open, effect);
    if (approval)
        return hold(actor, open, approval, error);
    calls_log_result_take(actor, g_steal_pointer(&result), text->str);
    return TRUE;
}

static void refuse(Actor *actor, const OpenCall *open, const char *kind, const char *why)
{
    cJSON *result = event_for("result", open);

    mark_failed(result, kind);
    calls_log_result_take(actor, result, why);
}

static void refuse_bad_call(Actor *actor, const OpenCall *open, const char *fault)
{
    g_autofree char *called = g_strconcat(open->call->name, open->call->arguments, NULL);
    g_autoptr(GString) why = g_string_new(fault);

    if (!fault) {
        g_autoptr(GArray) listed = tool_list_specs(actor);

        g_string_printf(why, "There is no tool \"%s\". The tools are:", open->call->name);
        for (guint i = 0; i < listed->len; i++)
            g_string_append_printf(why, " %s", g_array_index(listed, ToolSpec, i).name);
    }
    watch_for_loops(actor, called, why->str, NULL);
    refuse(actor, open, fault ? "malformed" : "unknown_tool", why->str);
}

/* belay cannot tell which argument of an outside tool matters, so all of them are shown. */
static char *subject_of(const Tool *tool, const cJSON *args)
{
    if (tool->subject)
        return g_strdup(json_string(args, tool->subject, NULL));
    return tool->effect == TOOL_OUTSIDE && args->child ? json_print(args) : NULL;
}

/* `edit` is the arguments of a tool that edits files; else NULL. */
static void log_start(Actor *actor, const OpenCall *open, const char *name, const char *subject,
                      const cJSON *edit)
{
    cJSON *event =
        calls_event(open->stage == CALL_NEW ? "call" : "proceed", open->step, open->call->id, name);
    g_autofree char *clipped =
        subject ? text_clip(subject, SUBJECT_BYTES, "The reply has the rest.") : NULL;

    live_output_forget(actor->agent->output);
    json_set_string(event, "subject", clipped);
    if (open->stage == CALL_NEW && json_get(edit, "content"))
        overwrite_describe(actor->agent, edit, event);
    actor_log_take(actor, event, NULL);
    actor_status(actor, "running", name);
}

static gboolean run_call(Actor *actor, const OpenCall *open, GError **error)
{
    const ToolCall *given = open->call;

    if (open->stage == CALL_HELD) {
        g_autoptr(cJSON) approval = cJSON_Duplicate(open->asked, TRUE);
        return hold(actor, open, approval, error);
    }
    g_auto(ReadCall) read = read_call(actor, given);
    if (read.tool && !read.fault && !given->fault) {
        g_autofree char *subject = subject_of(read.tool, read.args);

        log_start(actor, open, read.tool->name, subject,
                  read.tool->effect == TOOL_EDITS ? read.args : NULL);
        return run_tool(actor, open, &read, error);
    }
    log_start(actor, open, given->name, NULL, NULL);
    refuse_bad_call(actor, open, given->fault || !read.tool ? given->fault : read.fault->message);
    return TRUE;
}

gboolean calls_run(Actor *actor, GError **error)
{
    Agent *agent = actor->agent;

    for (const OpenCall *open; (open = conversation_next_call(actor->conversation));) {
        if (!agent_may_go_on(agent, error)) {
            calls_abandon(actor, "The user interrupted.");
            return FALSE;
        }
        if (!run_call(actor, open, error))
            return FALSE;
        locks_yield_view(agent->locks);
    }
    return TRUE;
}

void calls_abandon(Actor *actor, const char *why)
{
    g_autofree char *text = g_strconcat("Not run. ", why, NULL);
    const OpenCall *open;

    while (!event_log_error(actor->agent->log) &&
           (open = conversation_next_call(actor->conversation))) {
        if (open->stage == CALL_NEW)
            actor_log_take(actor, event_for("call", open), NULL);
        if (open->stage == CALL_HELD)
            settle(actor, open);
        else
            refuse(actor, open, "interrupted", text);
    }
}

void calls_recover(Actor *actor)
{
    Agent *agent = actor->agent;
    const OpenCall *open = conversation_next_call(actor->conversation);

    if (!open || open->stage != CALL_STARTED)
        return;
    g_autofree char *partial = live_output_partial(agent->output);
    g_autofree char *text = g_strconcat(
        "This call was cut short: belay was stopped while it ran. It may have done part of its "
        "work, so look before you repeat it.",
        *partial ? " Its output so far:\n" : "", partial, NULL);
    cJSON *result = event_for("result", open);
    g_autoptr(Effect) effect = agent_view_record(agent, agent->state->step, result, NULL);

    mark_failed(result, "interrupted");
    json_set_bool(result, "cut_short", TRUE);
    calls_log_result_take(actor, result, text);
}
