#include "core/agent/reply-check.h"

#include "core/agent/reply-wording.h"
#include "core/base/text.h"

enum {
    MAX_BROKEN_REPLIES = 3,  /* In a row. */
    STEPS_HELD_TO_CALLS = 3, /* After them, a weak model may say that no change is needed. */
};

typedef enum {
    CORRECT_NOTHING,
    CORRECT_WRITTEN_CALL,
    CORRECT_NO_CHANGE,
    CORRECT_UNTRIED,
    CORRECT_FAILED,
} Correction;

static const char *const editing_tools[] = { "read_file", "edit_file", "write_file", NULL };
static const char *const writing_tools[] = { "edit_file", "write_file", "run_command", NULL };
static const char *const running_tools[] = { "run_command", NULL };

static const struct {
    const char *note;
    const char *const *tools;
} corrections[] = {
    [CORRECT_NO_CHANGE] = { "No file has changed: text in a reply changes nothing. You can edit "
                            "this project's files yourself, so make the change now with edit_file "
                            "or write_file. If none is needed, say why.",
                            editing_tools },
    [CORRECT_UNTRIED] = { "Nothing has run since your last change. Try it now with run_command, "
                          "on real input.",
                          running_tools },
    [CORRECT_FAILED] = { "Your last command failed. Unless it should, mend what its output shows.",
                         writing_tools },
};

static void expect(Actor *actor, gboolean is_expected, const char *const *tools)
{
    actor->expects_call = is_expected;
    actor->expected_tools = is_expected ? tools : NULL;
}

/* What went wrong, to follow "Your reply"; NULL for a whole reply with words in it. */
static char *find_breakage(const ModelReply *reply)
{
    switch (reply->end) {
    case REPLY_WHOLE:
        break;
    case REPLY_CUT_OFF:
        return g_strdup("was cut off at the output limit");
    case REPLY_MALFORMED:
        return g_strdup("held a tool call that the server could not read");
    case REPLY_UNEXPLAINED:
    case REPLY_REFUSED:
        return g_strdup_printf("was stopped by the server, with the reason \"%s\"",
                               reply->stop_reason);
    }
    return text_is_blank(reply->message->text) ? g_strdup("was empty") : NULL;
}

/* The note is left even when the turn ends here, so that the conversation does not look answered
 * to whoever continues it. */
static gboolean handle_breakage(Actor *actor, const ModelReply *reply, const char *breakage,
                                GError **error)
{
    actor_note(actor, "reply", "Your reply %s. Go on with a tool call, or answer briefly.",
               breakage);
    if (reply->end != REPLY_REFUSED && ++actor->broken_replies < MAX_BROKEN_REPLIES)
        return TRUE;
    actor->broken_replies = 0;
    if (reply->end == REPLY_REFUSED)
        return error_set(error, BELAY_ERROR_SERVER,
                         "The provider refused the reply (\"%s\"), so the work is not finished. "
                         "Reword the task, or choose another model.",
                         reply->stop_reason);
    return error_set(
        error, BELAY_ERROR_SERVER,
        "%d replies in a row were of no use, so the work is not finished. The last %s. %s",
        MAX_BROKEN_REPLIES, breakage,
        reply->end == REPLY_CUT_OFF
            ? "Raise max_output or lower effort under [model], and use --continue."
            : "Try again with --continue, or choose another model.");
}

static const UserRequest *latest_request(const Actor *actor)
{
    const GPtrArray *requests = actor->agent->state->requests;

    return requests->len ? requests->pdata[requests->len - 1] : NULL;
}

gboolean reply_check_change_is_owed(const Actor *actor)
{
    const State *state = actor->agent->state;
    const UserRequest *request = latest_request(actor);
    const cJSON *answer = state->last_answer;

    if (actor->role != ACTOR_LEAD || !request || state->last_change > request->seq ||
        policy_mode(actor->agent->policy) == MODE_PLAN ||
        (state->by_task && cJSON_GetArraySize(state->graph)))
        return FALSE;
    if (json_is(answer, "decision", "no") && !json_get(answer, "by") &&
        json_int(answer, "seq", 0) > request->seq)
        return FALSE;
    return reply_wording_change_was_asked(request->text);
}

/* Whether files have changed for a request that says how to try them, and belay will run no check.
 */
static gboolean trial_is_up_to_model(const Actor *actor)
{
    const State *state = actor->agent->state;
    const UserRequest *request = latest_request(actor);

    return model_info(actor->model)->is_guided && actor->role == ACTOR_LEAD && request &&
           state->last_change > request->seq && !state->card->checks->len &&
           reply_wording_trial_is_named(request->text);
}

static Correction find_correction(const Actor *actor, const char *text)
{
    const State *state = actor->agent->state;

    if ((model_info(actor->model)->is_guided || reply_wording_describes_edit(text)) &&
        reply_check_change_is_owed(actor))
        return CORRECT_NO_CHANGE;
    if (!trial_is_up_to_model(actor))
        return CORRECT_NOTHING;
    if (state->last_command < state->last_change)
        return CORRECT_UNTRIED;
    if (json_int(state->failed_call, "seq", 0) != state->last_command)
        return CORRECT_NOTHING;
    /* A program that only said how to call it has not been tried, and may need no mending. */
    return g_regex_match_simple("^usage: ", json_string(state->failed_call, "text", ""),
                                G_REGEX_CASELESS | G_REGEX_MULTILINE, 0)
               ? CORRECT_UNTRIED
               : CORRECT_FAILED;
}

/* Each message of the user's allows one correction of a kind, since the signs can be wrong. */
static void correct(Actor *actor, const char *text)
{
    const UserRequest *request = latest_request(actor);
    gint64 request_seq = request ? request->seq : -1;
    const char *tool = reply_wording_written_call(text, &g_array_index(actor->specs, ToolSpec, 0),
                                                  actor->specs->len);
    Correction kind = tool ? CORRECT_WRITTEN_CALL : find_correction(actor, text);

    if (actor->corrected_request != request_seq)
        actor->corrections = 0;
    if (kind == CORRECT_NOTHING || actor->corrections & 1U << kind)
        return;
    if (tool)
        actor_note(actor, "reply",
                   "You wrote a call of %s as text, so nothing ran. Make it as a real tool call. "
                   "If it was only an example, give your answer again.",
                   tool);
    else
        actor_note(actor, "reply", "%s", corrections[kind].note);
    actor->corrected_request = request_seq;
    actor->corrections |= 1U << kind;
    expect(actor, TRUE, corrections[kind].tools);
}

gboolean reply_check(Actor *actor, const ModelReply *reply, GError **error)
{
    gboolean has_calls = reply->message->calls->len > 0;
    g_autofree char *breakage = has_calls ? NULL : find_breakage(reply);

    expect(actor, breakage && reply_check_change_is_owed(actor), editing_tools);
    if (breakage)
        return handle_breakage(actor, reply, breakage, error);
    actor->broken_replies = 0;
    if (!has_calls)
        correct(actor, reply->message->text);
    return TRUE;
}

void reply_check_expect_call(Actor *actor)
{
    expect(actor, TRUE, NULL);
}

void reply_check_expect_command(Actor *actor)
{
    expect(actor, TRUE, running_tools);
}

void reply_check_note_repeat(Actor *actor)
{
    if (actor->model && model_info(actor->model)->is_guided && reply_check_change_is_owed(actor))
        expect(actor, TRUE, writing_tools);
}

/* A strong model is left to judge for itself, since it may have a good reason to answer at once. */
gboolean reply_check_needs_call(const Actor *actor)
{
    const ModelInfo *info = model_info(actor->model);

    if (actor->expects_call)
        return info->is_weak || info->may_be_weak;
    return info->is_guided && actor->agent->state->turn_steps < STEPS_HELD_TO_CALLS &&
           reply_check_change_is_owed(actor);
}

const char *const *reply_check_choices(const Actor *actor)
{
    return model_info(actor->model)->is_guided ? actor->expected_tools : NULL;
}
