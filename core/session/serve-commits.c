/* The requests about the agent's commits. As with any accept, an answer names what was shown. */
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/protocol/commit-rows.h"
#include "core/session/accept-lock.h"
#include "core/session/request.h"
#include "core/session/review.h"
#include "core/session/sessions.h"

/* The note of the listing that `belay diff --commits` last printed. */
#define PRINTED_NOTE "printed commits"

enum {
    KEPT_SUBJECTS = 20,
    SUBJECT_CHARACTERS = 120,
};

static gboolean show_row(Request *request, const Commits *commits, GError **error)
{
    const char *id = json_string(commits ? commits_listing(commits) : NULL, "id", NULL);

    if (!id || !json_is(request->args, "commits", id))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The commits have moved on since they were shown. Look at them again.");
    request->change = commits_row_change(commits, json_int(request->args, "row", 0), error);
    return request->change != NULL;
}

gboolean serve_commits(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(Commits) commits =
        request->has_view ? agent_view_commits(agent, error)
                          : sessions_peek_commits(agent->project, agent->settings, agent->id);
    const cJSON *listing = commits ? commits_listing(commits) : NULL;

    if (!commits && request->has_view)
        return FALSE;
    if (json_get(request->args, "row"))
        return show_row(request, commits, error);
    json_set_copy(request->done, "commits", listing);
    if (json_is(request->args, "use", "print"))
        journal_note(agent->db, agent->id, PRINTED_NOTE, commits_listing_id(listing), NULL);
    return TRUE;
}

/* The id that the request names. A gate that offers the commits has shown them too. */
static char *find_shown(const Request *request, const char *now, GError **error)
{
    const Agent *agent = request->agent;

    if (!json_is(request->args, "commits", SHOWN_PRINTED))
        return g_strdup(json_string(request->args, "commits", ""));
    char *printed = json_is(agent->state->gate, "commits", now)
                        ? g_strdup(now)
                        : journal_noted(agent->db, agent->id, PRINTED_NOTE);
    if (!printed)
        error_set(error, BELAY_ERROR_CONFLICT,
                  "The agent is working, so an answer is only for what you have seen. Look at "
                  "`belay diff --commits` first.");
    return printed;
}

typedef char *CarryOut(Workspace *ws, const char *id, GError **error);

/* The listing is gone once the commits are answered, so the event keeps what they were. */
static cJSON *list_subjects(const cJSON *listing)
{
    cJSON *subjects = cJSON_CreateArray();
    const cJSON *row;

    cJSON_ArrayForEach (row, json_get(listing, "rows")) {
        if (!json_is(row, "kind", "commit") || json_is(row, "state", "replaced") ||
            json_is(row, "state", "dropped") || cJSON_GetArraySize(subjects) == KEPT_SUBJECTS)
            continue;
        const char *message = json_string(row, "message", "");
        g_autofree char *first = g_strndup(message, strcspn(message, "\n"));
        g_autofree char *subject = text_headline(first, SUBJECT_CHARACTERS);

        json_append_string(subjects, subject);
    }
    return subjects;
}

/* Returns what the workspace said. */
static char *answer_for(Request *request, const Commits *commits, const char *id,
                        const char *action, CarryOut *carry_out, GError **error)
{
    Agent *agent = request->agent;
    const cJSON *listing = commits_listing(commits);
    g_autofree char *all = commits_name_all(commits);

    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND); /* Signing may wait for a passphrase. */
    char *said = carry_out(agent->ws, id, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    agent_view_pass_notices(agent);
    if (!said)
        return NULL;
    cJSON *event = json_typed("review");
    json_set_string(event, "action", action);
    json_set_string(event, "commits",
                    g_str_equal(action, "reject") ? all : json_string(listing, "summary", NULL));
    json_set_take(event, "subjects", list_subjects(listing));
    json_set_copy(event, "comment", json_get(request->args, "comment"));
    agent_log_take(agent, event);
    return said;
}

static char *answer(Request *request, const char *action, CarryOut *carry_out, GError **error)
{
    g_autoptr(Commits) commits = agent_view_commits(request->agent, error);
    const cJSON *listing = commits ? commits_listing(commits) : NULL;
    g_autofree char *id = commits ? find_shown(request, commits_listing_id(listing), error) : NULL;
    char *said = id ? answer_for(request, commits, id, action, carry_out, error) : NULL;

    request->moved_view = TRUE;
    if (!said)
        return NULL;
    json_set_bool(request->done, "can_take_back", TRUE);
    json_set_string(request->done, "text", said);
    return said;
}

gboolean serve_take_commits(Request *request, GError **error)
{
    g_autoptr(AcceptLock) writing = accept_lock_take(request->agent, ACCEPT_WRITING, error);
    g_autoptr(Change) before = agent_view_change(request->agent, NULL);
    g_autofree char *said =
        writing ? answer(request, "accept", workspace_take_commits, error) : NULL;

    if (!said)
        return FALSE;
    actor_note(request->agent->lead, "review",
               "The user took your commits into their repository%s, and was told: %s",
               request->agent->state->gate ? " before they answered your last call" : "", said);
    g_autoptr(GString) text = g_string_new(said);
    review_follow_take(request->agent, before, text, request->done);
    if (before)
        rounds_follow_answer(session_rounds(request->session), before);
    json_set_string(request->done, "text", text->str);
    return TRUE;
}

static void tell_of_rejection(Request *request)
{
    const char *comment = json_string(request->args, "comment", "");

    actor_note(request->agent->lead, "review",
               "The user rejected your commits, so HEAD, the index and the branches in the view "
               "are theirs again, and no rebase or merge is under way. Your changes to files "
               "remain, uncommitted.%s%s",
               *comment ? " They said: " : "", comment);
}

gboolean serve_reject_commits(Request *request, GError **error)
{
    g_autofree char *said = answer(request, "reject", workspace_reject_commits, error);

    if (said)
        tell_of_rejection(request);
    return said != NULL;
}

gboolean request_drop_commits(Request *request, GString *said, GError **error)
{
    g_autoptr(Commits) commits = agent_view_commits(request->agent, error);
    g_autofree char *all = commits ? commits_name_all(commits) : NULL;

    if (!all)
        return commits != NULL;
    g_autofree char *rejected =
        answer_for(request, commits, commits_listing_id(commits_listing(commits)), "reject",
                   workspace_reject_commits, error);

    if (!rejected)
        return FALSE;
    tell_of_rejection(request);
    g_string_append_printf(said, " Rejected %s.", all);
    return TRUE;
}
