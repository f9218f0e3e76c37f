#include "core/session/review.h"

#include "core/agent/context.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/session/accept-lock.h"
#include "core/session/install.h"
#include "core/session/others.h"
#include "core/session/sessions.h"
#include "core/workspace/branch.h"

enum {
    MAX_NAMED_ANSWERS = 12,
    MAX_ANSWERED_BYTES = 160,  /* Of the paths that an answer on more than three files names. */
    MAX_TAKEN_BACK_BYTES = 24, /* Of the paths that a take-back names. */
};

static cJSON *review_event(const char *action, const GPtrArray *paths)
{
    cJSON *event = json_typed("review");

    json_set_string(event, "action", action);
    json_set_strings(event, "paths", paths);
    return event;
}

void review_log(Agent *agent, const char *action, const GPtrArray *paths)
{
    agent_log_take(agent, review_event(action, paths));
}

void review_log_commit_on(Agent *agent, const char *branch)
{
    cJSON *event = review_event("commit", NULL);

    json_set_string(event, "branch", branch);
    agent_log_take(agent, event);
}

static void log_answer(Agent *agent, const char *action, const Selection *selection,
                       const Outcome *outcome, const char *comment)
{
    cJSON *event = review_event(action, outcome->paths);

    json_set_bool(event, "hunk", selection->hunk != 0);
    json_set_string(event, "comment", comment);
    agent_log_take(agent, event);
    sessions_set_news(agent->db, agent->id, FALSE); /* Who answers has seen how it ended. */
}

/* Adds a sentence with a list of paths in it, unless the list is empty. */
static void say_paths(GString *said, const char *before, const GPtrArray *paths, const char *after)
{
    if (paths->len == 0)
        return;
    g_autofree char *all = text_join(paths, ", ");
    g_autofree char *list = text_headline(all, 400);
    g_string_append_printf(said, "%s%s%s%s", said->len ? " " : "", before, list, after);
}

void review_say_unseen(GString *said, const Outcome *outcome)
{
    say_paths(said, "Left pending, as it came after what you were shown: ", outcome->unseen, ".");
}

static void say_answer(GString *said, const char *verb, const Selection *selection,
                       const GPtrArray *paths)
{
    guint hunks = selection->hunks ? selection->hunks->len : selection->hunk != 0;

    if (selection->hunks && paths->len > 1 && !selection->file_id) {
        g_string_append_printf(said, "%s%s that edit in %u files.", said->len ? " " : "", verb,
                               paths->len);
        return;
    }
    g_autofree char *list = text_join(paths, ", ");

    if (!hunks && paths->len > (strlen(list) > MAX_ANSWERED_BYTES ? 3 : MAX_NAMED_ANSWERS)) {
        g_string_append_printf(said, "%s%s: %s, %s and %u more files.", said->len ? " " : "", verb,
                               (char *)paths->pdata[0], (char *)paths->pdata[1], paths->len - 2);
        return;
    }
    g_autofree char *before = g_strconcat(verb,
                                          hunks > 1 ? " that edit in "
                                          : hunks   ? " a hunk of "
                                                    : ": ",
                                          NULL);
    say_paths(said, before, paths, ".");
}

/* An answer on files leaves the commits, which must not pass for answered. */
static void say_commits(Agent *agent, const Selection *selection, const char *verb, GString *said)
{
    g_autoptr(Commits) commits = selection->paths || selection->hunk || selection->hunks
                                     ? NULL
                                     : agent_view_commits(agent, NULL);

    if (commits && commits_are_waiting(commits))
        g_string_append_printf(said, "%sStill waiting: %s. That takes `belay %s --commits`.",
                               said->len ? " " : "",
                               json_string(commits_listing(commits), "summary", ""), verb);
}

static void say_if_unproven(Agent *agent, GString *said)
{
    g_autoptr(Change) rest =
        agent->state->card->checks->len ? agent_view_change(agent, NULL) : NULL;
    g_autofree char *why = NULL;

    if (!rest)
        return;
    if (agent_view_verdict(agent, rest, &why) != VERDICT_PASSED)
        g_string_append_printf(said, " Your files are not a checked revision: %s.", why);
    else if (rest->files->len)
        g_string_append(said, " Your files differ from the checked revision until the rest is "
                              "accepted.");
}

gboolean review_accept(Agent *agent, const Selection *selection, GString *said, cJSON *done,
                       GError **error)
{
    g_autoptr(AcceptLock) writing = accept_lock_take(agent, ACCEPT_WRITING, error);

    return writing && review_apply(agent, selection, said, done, error);
}

/* A review hunk by hunk would start the other sessions' checks anew with every key. */
static void follow_answer(Agent *agent, gboolean took_files, GString *said)
{
    gboolean is_over = !workspace_has_pending(agent->ws);

    if (is_over)
        others_withdraw_reason(agent);
    if (took_files || (is_over && g_hash_table_size(agent->state->accepted)))
        others_check_again(agent, said);
}

gboolean review_apply(Agent *agent, const Selection *selection, GString *said, cJSON *done,
                      GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(Outcome) outcome = workspace_accept(agent->ws, selection, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    agent_view_pass_notices(agent);
    if (!outcome)
        return FALSE;
    if (outcome->brought_from)
        g_string_append_printf(said, "Brought the change from %s to %s, where the session now is.",
                               outcome->brought_from, agent->state->branch);
    say_answer(said, "Accepted", selection, outcome->paths);
    if (outcome->paths->len) {
        log_answer(agent, "accept", selection, outcome, NULL);
        say_if_unproven(agent, said);
    }
    say_paths(said,
              "Left pending, as it would revert your own uncommitted work: ", outcome->skipped,
              ".");
    review_say_unseen(said, outcome);
    if (!install_offer(agent, outcome->paths, said, done) &&
        (outcome->paths->len || !selection->paths))
        say_paths(said, "Left behind, so install or build again: ", outcome->left_behind, ".");
    if (outcome->paths->len && !selection->paths && !selection->hunk)
        say_paths(said, "Ignored by git, and applied only with --ignored: ", outcome->ignored, ".");
    say_commits(agent, selection, "accept", said);
    if (outcome->paths->len)
        follow_answer(agent, !selection->hunk && !selection->hunks, said);
    if (outcome->conflicts->len == 0)
        return TRUE;
    g_autoptr(GString) problem = g_string_new(NULL);
    say_paths(problem,
              "In conflict with your own edits, and left as you have it: ", outcome->conflicts,
              ". Reject that change, or ask the agent to redo it.");
    return error_set(error, BELAY_ERROR_CONFLICT, "%s", problem->str);
}

void review_follow_take(Agent *agent, const Change *before, GString *said, cJSON *done)
{
    g_autoptr(Change) rest = agent_view_change(agent, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *why = NULL;

    if (!before || !rest || change_has_same_files(before, rest))
        return;
    for (guint i = 0; i < before->files->len; i++)
        g_ptr_array_add(paths, ((ChangeFile *)before->files->pdata[i])->path);
    if (rest->files->len)
        g_string_append_printf(said, " %u file%s still pending.", rest->files->len,
                               rest->files->len == 1 ? " is" : "s are");
    if (!workspace_branch_left(agent->ws)) {
        say_if_unproven(agent, said);
        install_offer(agent, paths, said, done);
        follow_answer(agent, TRUE, said);
    } else if (agent->state->card->checks->len &&
               agent_view_verdict(agent, rest, &why) != VERDICT_PASSED) {
        g_string_append_printf(said, " That branch is not a checked revision: %s.", why);
    }
}

static char *quote_patch(const Agent *agent, const Outcome *outcome)
{
    return text_clip(outcome->patch, context_room(agent->lead) / 2, "");
}

/* The same for a rejection and for its take-back. */
static char *name_rejection(const Outcome *outcome)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    g_ptr_array_extend(paths, outcome->paths, NULL, NULL);
    g_ptr_array_sort(paths, text_compare);
    g_autofree char *list = text_join(paths, "\n");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, list, -1);
}

gboolean review_reject(Agent *agent, const Selection *selection, const char *comment, GString *said,
                       GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autoptr(Outcome) outcome = workspace_reject(agent->ws, selection, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    if (!outcome)
        return FALSE;
    say_answer(said, "Rejected", selection, outcome->paths);
    review_say_unseen(said, outcome);
    say_commits(agent, selection, "reject", said);
    if (outcome->paths->len == 0)
        return TRUE;
    g_autofree char *patch = quote_patch(agent, outcome), *about = name_rejection(outcome);
    log_answer(agent, "reject", selection, outcome, *comment ? comment : NULL);
    actor_note_about(
        agent->lead, "review", about,
        "The user rejected this change, so it is gone from the view. Do not make it again "
        "unless they ask.%s%s\n%s",
        *comment ? " They said: " : "", comment, patch);
    follow_answer(agent, FALSE, said);
    return TRUE;
}

static gboolean take_back_commits(Agent *agent, GString *said, GError **error)
{
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    g_autofree char *text = workspace_take_back_commits(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    if (!text)
        return FALSE;
    cJSON *event = review_event("take_back", NULL);
    json_set_string(event, "commits", "the answer on the commits");
    agent_log_take(agent, event);
    actor_note(agent->lead, "review",
               "The user took back their answer on your commits, which wait for them again.");
    g_string_append(said, text);
    return TRUE;
}

/* A rejection that the model has not yet been sent is unsaid, so that it hears of neither. */
static void log_take_back(Agent *agent, const Outcome *outcome, gboolean was_accept)
{
    Actor *lead = agent->lead;
    cJSON *event = review_event("take_back", outcome->paths);
    g_autofree char *about = name_rejection(outcome);
    gint64 unheard =
        was_accept ? 0 : conversation_unheard_note(lead->conversation, about, lead->sent_seq);

    json_set_string(event, "of", was_accept ? "accept" : "reject");
    if (unheard)
        json_set_number(event, "unsays", (double)unheard);
    agent_log_take(agent, event);
    if (was_accept || unheard)
        return;
    g_autofree char *patch = quote_patch(agent, outcome);
    actor_note(lead, "review",
               "The user took back their rejection, so this is in the view again.\n%s", patch);
}

gboolean review_take_back(Agent *agent, GString *said, GError **error)
{
    g_autoptr(AcceptLock) writing = accept_lock_take(agent, ACCEPT_WRITING, error);

    if (!writing)
        return FALSE;
    if (workspace_last_answered_commits(agent->ws))
        return take_back_commits(agent, said, error);
    gboolean was_accept = FALSE;
    g_autoptr(Outcome) outcome = workspace_take_back(agent->ws, &was_accept, error);

    if (!outcome)
        return FALSE;
    log_take_back(agent, outcome, was_accept);
    const char *took = was_accept ? "Took back the accept of " : "Took back the rejection of ";
    g_autofree char *list = text_join(outcome->paths, ", ");

    if (outcome->paths->len > 1 && strlen(list) > MAX_TAKEN_BACK_BYTES)
        g_string_append_printf(said, "%s%u files. It is pending again.", took, outcome->paths->len);
    else
        say_paths(said, took, outcome->paths, ". It is pending again.");
    say_paths(said, "Left as it is, for your later edits: ", outcome->conflicts, ".");
    if (was_accept)
        others_check_again(agent, said);
    return TRUE;
}
