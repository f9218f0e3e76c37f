#include "core/session/branch.h"

#include "core/agent/prompt.h"
#include "core/agent/view.h"
#include "core/session/accept-lock.h"
#include "core/session/review.h"
#include "core/workspace/branch.h"

gboolean branch_follow_user(Agent *agent, GError **error)
{
    g_autofree char *old = g_strdup(agent->state->branch);

    if (!workspace_keep_to_branch(agent->ws, error) ||
        (workspace_branch_has_moved(agent->ws) && !agent_view_refresh(agent, error)))
        return FALSE;
    agent_view_pass_notices(agent);
    if (g_strcmp0(old, agent->state->branch) != 0)
        prompt_review_facts(agent);
    return !workspace_take_displacement(agent->ws) || !workspace_has_pending(agent->ws) ||
           error_set(error, BELAY_ERROR_WAITING,
                     "The branch changed to %s with changes pending. Switch back, review them, or "
                     "continue on this branch.",
                     agent->state->branch);
}

char *branch_why_waiting(Agent *agent)
{
    if (!workspace_branch_left(agent->ws) && !workspace_branch_has_moved(agent->ws))
        return NULL;
    gboolean is_pending = workspace_has_pending(agent->ws);
    const char *own = workspace_branch_left(agent->ws);
    g_autofree char *here = project_branch(agent->project);

    agent_view_pass_notices(agent);
    if (!is_pending || !own)
        return NULL;
    if (workspace_has_commits(agent->ws))
        return g_strdup_printf("The change is for the branch %s, and you are on %s. `belay accept "
                               "--commits` takes the agent's commits there.",
                               own, here);
    return g_strdup_printf("The change is for the branch %s, and you are on %s. `belay accept "
                           "--branch %s --commit MESSAGE` commits it there, and `belay accept` "
                           "brings it here.",
                           own, here, own);
}

/* The checks ran on the view, which is the commit only if it holds nothing else. */
static void say_evidence(Agent *agent, const BranchCommit *made, GString *said)
{
    g_autoptr(Change) rest =
        agent->state->card->checks->len ? agent_view_change(agent, NULL) : NULL;
    g_autofree char *why = NULL;

    if (!rest)
        return;
    if (agent_view_verdict(agent, rest, &why) != VERDICT_PASSED)
        g_string_append_printf(said, " That commit is not a checked revision: %s.", why);
    else if (rest->files->len)
        g_string_append(said, " The checks passed with the rest, which is still pending.");
    else if (made->left_out)
        g_string_append_printf(said,
                               " The checks passed with your uncommitted work (such as %s), which "
                               "the commit lacks.",
                               made->left_out);
    else
        g_string_append(said, " The checks passed on its content.");
}

gboolean branch_accept_onto(Agent *agent, const Selection *selection, const char *name,
                            const char *message, GString *said, GError **error)
{
    g_auto(BranchCommit) made = { 0 };

    if (selection->ignored)
        return error_set(error, BELAY_ERROR_USAGE, "Ignored files go into no commit.");
    g_autoptr(AcceptLock) writing = accept_lock_take(agent, ACCEPT_WRITING, error);
    if (!writing)
        return FALSE;
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND); /* A hook, or signing, may take long. */
    gboolean ok = workspace_commit_on_branch(agent->ws, selection, name, message, &made, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    agent_view_pass_notices(agent);
    if (!ok)
        return FALSE;
    const GPtrArray *paths = made.outcome->paths;
    if (made.commit) {
        review_log(agent, "accept", paths);
        review_log_commit_on(agent, name);
        g_string_append_printf(said,
                               "Committed %u file%s on %s as %.12s. Your files are as they were.",
                               paths->len, paths->len == 1 ? "" : "s", name, made.commit);
        say_evidence(agent, &made, said);
        if (made.unhooked)
            g_string_append(said, " Your pre-commit hook did not run, as it works on your files.");
    }
    review_say_unseen(said, made.outcome);
    return TRUE;
}
