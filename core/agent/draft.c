#include "core/agent/draft.h"

#include "core/agent/context.h"
#include "core/agent/draft-calls.h"
#include "core/agent/models.h"
#include "core/agent/named-files.h"
#include "core/agent/reply-check.h"
#include "core/agent/reply-wording.h"
#include "core/agent/toolset.h"
#include "core/base/excerpt.h"
#include "core/base/text.h"
#include "core/plan/propose.h"

enum {
    MAX_DRAFTS = 3,
    MAX_FAILURE_BYTES = 2000,
};

struct Draft {
    char *task;
    GPtrArray *files;       /* NamedFile. Those without text are to be written. */
    char *command, *output; /* The command that has just failed; or NULL. */
    char *unplaced;         /* The first line of a block that no call carries out; or NULL. */
};

void draft_free(Draft *draft)
{
    g_free(draft->task);
    g_clear_pointer(&draft->files, g_ptr_array_unref);
    g_free(draft->command);
    g_free(draft->output);
    g_free(draft->unplaced);
    g_free(draft);
}

/* A draft sees nothing of the conversation, so the task must stand alone: it is the session's only
 * message, and has nothing attached with an @. */
static const char *lone_task(const Actor *actor)
{
    const State *state = actor->agent->state;

    if (actor->role != ACTOR_LEAD || state->requests->len != 1 || state->parent || state->by_task ||
        policy_mode(actor->agent->policy) == MODE_PLAN)
        return NULL;
    const char *task = ((const UserRequest *)state->requests->pdata[0])->text;
    return reply_wording_change_was_asked(task) &&
                   !g_regex_match_simple("(^|\\s)@\\S\\S", task, 0, 0)
               ? task
               : NULL;
}

/* Takes the command and its output, if the conversation ends with one that failed. */
static void find_failure(Draft *draft, const Conversation *conversation)
{
    const GPtrArray *entries = conversation->entries;

    if (!entries->len)
        return;
    const ConversationEntry *step = entries->pdata[conversation_last_step(conversation)];
    const Message *last = ((const ConversationEntry *)entries->pdata[entries->len - 1])->message;
    const GPtrArray *calls = step->message->calls;
    if (last->role != MESSAGE_TOOL || !last->failed || !calls->len)
        return;
    const ToolCall *call = calls->pdata[calls->len - 1];
    g_autoptr(cJSON) arguments = json_parse(call->arguments, -1, NULL);
    draft->command = g_strdup(json_string(arguments, "command", NULL));
    draft->output = excerpt_output(last->text, MAX_FAILURE_BYTES, "");
}

/* Any other failure may be the command's own fault, and no reason to change the files. */
static gboolean failure_points_at_a_file(const Draft *draft)
{
    for (guint i = 0; i < draft->files->len; i++) {
        g_autofree char *name = g_path_get_basename(((NamedFile *)draft->files->pdata[i])->path);
        g_autofree char *escaped = g_regex_escape_string(name, -1);
        g_autofree char *pattern = g_strdup_printf("\\b%s(\", line |: line |:)\\d", escaped);

        if (g_regex_match_simple(pattern, draft->output, 0, 0))
            return TRUE;
    }
    return FALSE;
}

/* A name that no file has may be no file's at all, such as "os.path". */
static gboolean read_files(Draft *draft, Actor *actor)
{
    draft->files = named_files_read(actor, draft->task);
    for (guint i = draft->files ? draft->files->len : 0; i-- > 0;) {
        const NamedFile *file = draft->files->pdata[i];

        if (!file->text && !(draft_calls_knows_kind(file->path) &&
                             reply_wording_file_is_ordered(draft->task, file->path)))
            g_ptr_array_remove_index(draft->files, i);
    }
    return draft->files && draft->files->len;
}

static char *find_test_command(const Draft *draft, const Project *project)
{
    for (guint i = 0; i < draft->files->len; i++) {
        const NamedFile *file = draft->files->pdata[i];

        if (file->text && strstr(file->text, "unittest.TestCase"))
            return g_strconcat("python3 -B -m unittest ", file->path, NULL);
    }
    return propose_check(project);
}

/* From the code alone, a small model takes a failing test for a passing one. */
static gboolean ask_for_tests(Actor *actor, const Draft *draft)
{
    g_autofree char *command = reply_wording_tests_are_said_to_fail(draft->task)
                                   ? find_test_command(draft, actor->agent->project)
                                   : NULL;

    if (!command)
        return FALSE;
    if (!actor->expects_call)
        actor_note(actor, "reply", "First see how the tests fail, with run_command: %s", command);
    reply_check_expect_command(actor);
    return TRUE;
}

Draft *draft_prepare(Actor *actor)
{
    const char *task = model_info(actor->model)->drafts ? lone_task(actor) : NULL;

    if (!task || actor->drafts == MAX_DRAFTS)
        return NULL;
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    draft->task = g_strdup(task);
    find_failure(draft, actor->conversation);
    if (draft->command)
        return read_files(draft, actor) && failure_points_at_a_file(draft) ? g_steal_pointer(&draft)
                                                                           : NULL;
    if (actor->agent->state->turn_steps || actor->drafts || !read_files(draft, actor) ||
        ask_for_tests(actor, draft))
        return NULL;
    return g_steal_pointer(&draft);
}

/* Shown data, a small model copies it into its program, or adds it up in its head. */
static gboolean is_made_from_data(const Draft *draft)
{
    gboolean has_data = FALSE, is_new = FALSE;

    for (guint i = 0; i < draft->files->len; i++) {
        const NamedFile *file = draft->files->pdata[i];

        is_new |= !file->text;
        has_data |=
            file->text && g_regex_match_simple("\\.([ct]sv|jsonl?|log|xml)$", file->path, 0, 0);
    }
    return has_data && is_new;
}

static void append_block(GString *out, const char *title, const char *text)
{
    const char *fence = strstr(text, "```") ? "`````" : "```";

    g_string_append_printf(out, "%s\n%s\n%s%s%s\n\n", title, fence, text,
                           g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

static char *write_question(const Draft *draft)
{
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < draft->files->len; i++) {
        const NamedFile *file = draft->files->pdata[i];
        if (file->text)
            append_block(out, file->path, file->text);
    }
    if (draft->command) {
        g_autofree char *title = g_strdup_printf("Output of `%s`:", draft->command);
        append_block(out, title, draft->output);
    }
    g_string_append_printf(out, "Task: %s\n\n", draft->task);
    if (is_made_from_data(draft))
        g_string_append(out, "Work out, step by step and briefly, exactly what the change must be. "
                             "End with the new code in one block. A program reads its input files "
                             "when it runs. Use a Python script for any sum or count.");
    else if (draft->command)
        g_string_append(out, "Work out, step by step and briefly, exactly what the change must be. "
                             "End with the new code in one block.");
    else
        g_string_append(out, "Do not make the change yet. Work out, step by step and briefly, "
                             "exactly what it must be.");
    return g_string_free(out, FALSE);
}

static char *write_system(const Actor *actor)
{
    const GString *instructions = toolset_instructions(actor->agent->tools);
    g_autofree char *valid = g_utf8_make_valid(instructions->str, -1);
    g_autofree char *shown = text_clip(valid, context_room(actor), "");
    g_autofree char *system = g_strconcat("You are a careful programmer.\n\n", shown, NULL);

    return policy_mask(actor->agent->policy, g_strchomp(system));
}

static void add_usage(Usage *sum, const Usage *more)
{
    sum->input += more->input;
    sum->cached += more->cached;
    sum->output += more->output;
    sum->cost += more->cost;
}

/* Keeps the reasoning of `reply`, and has the model write the code after it. */
static gboolean ask_for_code(Actor *actor, const ModelRequest *first, ModelReply *reply,
                             GError **error)
{
    g_autofree char *reasoning = draft_calls_before_open_block(reply->message->text);
    g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
    ModelRequest request = *first;

    g_ptr_array_add(messages,
                    message_new(MESSAGE_USER, ((Message *)first->messages->pdata[0])->text));
    g_ptr_array_add(messages, message_new(MESSAGE_ASSISTANT, reasoning));
    g_ptr_array_add(messages, message_new(MESSAGE_USER, "Now give only the new code, in one block, "
                                                        "with no comments."));
    request.messages = messages;
    g_autoptr(ModelReply) code = models_complete(actor, actor->model, &request, TRUE, error);
    if (!code)
        return FALSE;
    g_free(reply->message->text);
    reply->message->text = g_strconcat(reasoning, "\n\n", code->message->text, NULL);
    reply->end = code->end;
    text_assign(&reply->stop_reason, code->stop_reason);
    add_usage(&reply->usage, &code->usage);
    return TRUE;
}

static void add_calls(Draft *draft, ModelReply *reply)
{
    g_ptr_array_set_size(reply->message->calls, 0);
    g_clear_pointer(&draft->unplaced, g_free);
    if (reply->end == REPLY_WHOLE || reply->end == REPLY_CUT_OFF)
        draft->unplaced = draft_calls_add(reply->message, draft->files, draft->command,
                                          reply_wording_removal_was_asked(draft->task));
}

ModelReply *draft_ask(Actor *actor, Draft *draft, GError **error)
{
    g_autofree char *system = write_system(actor), *text = write_question(draft);
    g_autoptr(Message) question = message_new(MESSAGE_USER, text);
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    ModelRequest request = { .system = system,
                             .messages = messages,
                             .max_output = context_reply_room(actor) };

    actor->drafts++;
    g_ptr_array_add(messages, question);
    g_autoptr(ModelReply) reply = models_complete(actor, actor->model, &request, TRUE, error);
    if (!reply)
        return NULL;
    add_calls(draft, reply);
    if (reply->end == REPLY_CUT_OFF && !reply->message->calls->len) {
        if (!ask_for_code(actor, &request, reply, error))
            return NULL;
        add_calls(draft, reply);
    }
    return g_steal_pointer(&reply);
}

/* With no call, the model is told that nothing has changed. A command that runs again shows what is
 * missing, and its failure must stay last for the next draft. */
void draft_note_unplaced(Actor *actor, const Draft *draft, const ModelReply *reply)
{
    if (draft->unplaced && reply->message->calls->len && !draft->command)
        actor_note(actor, "reply",
                   "Your block that starts with `%s` was not applied. If the task needs it, make "
                   "that change with edit_file.",
                   draft->unplaced);
}
