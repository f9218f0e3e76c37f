#include "core/session/auto-accept.h"

#include "core/agent/view.h"
#include "core/protocol/events.h"
#include "core/session/branch.h"
#include "core/session/landing.h"
#include "core/session/others.h"
#include "core/session/review.h"

typedef struct {
    Agent *agent;
    gboolean announces;
} Acceptor;

/* `belay run` mails what was accepted. */
static void announce(const Acceptor *acceptor, const Change *change)
{
    if (acceptor->announces && change)
        agent_view_announce_take(acceptor->agent, change_ref((Change *)change));
}

/* Markers alone may be a test's sample. With git's work unfinished, they are a conflict. */
static gboolean is_left_in_conflict(Agent *agent, const ChangeFile *file)
{
    g_autoptr(Commits) commits = change_adds_markers(file) ? agent_view_commits(agent, NULL) : NULL;

    return commits && commits_are_unfinished(commits);
}

/* Such hunks are never applied unseen, and the checks have not passed without them. */
static gboolean harms_nothing(gpointer acceptor, const Change *change, GError **error)
{
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (file->reverts_user)
            return error_set(error, BELAY_ERROR_REFUSED,
                             "nothing was applied, as the change to %s would revert your own "
                             "uncommitted work",
                             file->path);
        if (is_left_in_conflict(((Acceptor *)acceptor)->agent, file))
            return error_set(error, BELAY_ERROR_REFUSED,
                             "nothing was applied, as %s holds conflict markers", file->path);
    }
    announce(acceptor, change);
    return TRUE;
}

static void end_as(Ending *ending, const char *status, const char *reason)
{
    g_free(ending->reason);
    *ending = (Ending){ .status = status, .reason = g_strdup(reason) };
}

static gboolean land(Acceptor *acceptor, Ending *ending, GString *feedback, GString *said,
                     GError **error)
{
    Landing landing = { .is_wanted = harms_nothing, .data = acceptor, .said = said };
    g_auto(Standing) standing = { 0 };

    if (!landing_accept(acceptor->agent, &landing, &standing, error))
        return FALSE;
    if (standing_allows_accept(&standing))
        return TRUE;
    end_as(ending, verdict_status(standing.verdict), standing.why);
    if (standing.verdict == VERDICT_FAILED) {
        g_autofree char *reason = others_reason(standing.feedback->str);

        g_string_assign(feedback, reason);
    }
    return TRUE;
}

/* With no check, a part of the change is as good as the whole, so what can be applied is. */
static gboolean apply_unchecked(const Acceptor *acceptor, GString *said, GError **error)
{
    g_autoptr(Change) change =
        acceptor->announces ? agent_view_change(acceptor->agent, NULL) : NULL;

    announce(acceptor, change);
    return review_accept(acceptor->agent, &(Selection){ .skip_reverts = TRUE }, said, NULL, error);
}

gboolean auto_accept(Agent *agent, gboolean converses, Ending *ending, GString *feedback,
                     GError **error)
{
    Acceptor acceptor = { agent, !converses };
    g_autoptr(GString) said = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    g_autofree char *away = branch_why_waiting(agent);

    /* A task's work is only a part, and goes to its parent. */
    if (away || agent->state->assignment || ending->unchecked ||
        event_exit_code(ending->status) != 0)
        return TRUE;
    gboolean ok = agent->state->card->checks->len
                      ? land(&acceptor, ending, feedback, said, &failure)
                      : apply_unchecked(&acceptor, said, &failure);
    if (said->len)
        agent_notice(agent, "info", "%s", said->str);
    if (ok)
        return TRUE;
    end_as(ending,
           error_is(failure, BELAY_ERROR_REFUSED)   ? "needs_review"
           : error_is(failure, BELAY_ERROR_WAITING) ? "waiting"
                                                    : "failed",
           failure->message);
    return !error_is(failure, BELAY_ERROR_CANCELLED) || agent_may_go_on(agent, error);
}
