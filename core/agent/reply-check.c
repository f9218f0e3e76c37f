#include "core/agent/reply-check.h"

#include "core/agent/reply-wording.h"
#include "core/base/text.h"

enum {
    MAX_BROKEN_REPLIES = 3,  /* In a row. */
    STEPS_HELD_TO_CALLS = 3, /* After them, a weak model may say that no change is needed. */
};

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

/* Whether the user has ordered a change, and since then has refused nothing and got none. */
static gboolean change_is_owed(const Actor *actor)
{
    const State *state = actor->agent->state;
    const UserRequest *request = latest_request(actor);
    const cJSON *answer = state->last_answer;

    if (actor->role != ACTOR_LEAD || !request || state->last_change > request->seq ||
        policy_mode(actor->agent->policy) == MODE_PLAN)
        return FALSE;
    if (json_is(answer, "decision", "no") && !json_get(answer, "by") &&
        json_int(answer, "seq", 0) > request->seq)
        return FALSE;
    return reply_wording_change_was_asked(request->text);
}

/* Each message of the user's allows one correction, since the signs can be wrong. */
static void correct(Actor *actor, const char *text)
{
    const UserRequest *request = latest_request(actor);
    gint64 request_seq = request ? request->seq : -1;

    if (actor->corrected_request == request_seq)
        return;
    const char *tool = reply_wording_written_call(text, &g_array_index(actor->specs, ToolSpec, 0),
                                                  actor->specs->len);
    if (tool)
        actor_note(actor, "reply",
                   "You wrote a call of %s as text, so nothing ran. Make it as a real tool call. "
                   "If it was only an example, give your answer again.",
                   tool);
    else if ((model_info(actor->model)->is_weak || reply_wording_describes_edit(text)) &&
             change_is_owed(actor))
        actor_note(actor, "reply",
                   "No file has changed: text in a reply changes nothing. You can edit this "
                   "project's files yourself, so make the change now with edit_file or write_file. "
                   "If none is needed, say why.");
    else
        return;
    actor->corrected_request = request_seq;
    actor->was_just_corrected = TRUE;
}

gboolean reply_check(Actor *actor, const ModelReply *reply, GError **error)
{
    gboolean has_calls = reply->message->calls->len > 0;
    g_autofree char *breakage = has_calls ? NULL : find_breakage(reply);

    actor->was_just_corrected = FALSE;
    if (breakage) {
        actor->was_just_corrected = change_is_owed(actor);
        return handle_breakage(actor, reply, breakage, error);
    }
    actor->broken_replies = 0;
    if (!has_calls)
        correct(actor, reply->message->text);
    return TRUE;
}

void reply_check_expect_call(Actor *actor)
{
    actor->was_just_corrected = TRUE;
}

/* A strong model is left to judge for itself, since it may have a good reason to answer at once. */
gboolean reply_check_needs_call(const Actor *actor)
{
    const ModelInfo *info = model_info(actor->model);

    if (actor->was_just_corrected)
        return info->is_weak || info->may_be_weak;
    return info->is_weak && actor->agent->state->turn_steps < STEPS_HELD_TO_CALLS &&
           change_is_owed(actor);
}
