#include "core/session/pages.h"

#include <stdio.h>

#include "core/agent/prompt.h"
#include "core/agent/view.h"
#include "core/base/paths.h"
#include "core/memory/facts.h"
#include "core/plan/graph.h"
#include "core/session/sessions.h"
#include "core/workspace/upstream.h"

static char *plan_source(const Digest *digest)
{
    return graph_to_source(digest->state->graph);
}

typedef struct {
    const char *name;
    char *(*render)(const Digest *digest);
    const char *file; /* Or NULL. */
} Page;

static const Page pages[] = {
    { "plan", notes_plan, "PLAN.md" },
    { "state", notes_state, "STATE.md" },
    { "handoff", notes_handoff, "HANDOFF.md" },
    { "report", notes_report, NULL },
    { "cost", notes_cost, NULL },
    { "plan_source", plan_source, NULL },
};

static const Page *find_page(const char *name, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(pages); i++)
        if (g_str_equal(pages[i].name, name))
            return &pages[i];
    error_set(error, BELAY_ERROR_USAGE, "belay shows plan, state, handoff, trace or report.");
    return NULL;
}

static gboolean make_digest(Agent *agent, const State *state, Look look, Digest *digest,
                            Change **change, GError **error)
{
    if (look == LOOK_AT_VIEW) {
        *change = agent_view_change(agent, error);
        if (!*change || (cJSON_GetArraySize(state->evidence) && !agent_view_revision(agent, error)))
            return FALSE;
    }
    if (look == LOOK_AT_VIEW || (look == LOOK_AT_FACTS && !prompt_facts(agent->prompt)))
        prompt_review_facts(agent);
    const cJSON *commits = look == LOOK_AT_VIEW ? agent_view_list_commits(agent) : NULL;
    *digest = (Digest){ .project = agent->project,
                        .state = state,
                        .facts = prompt_facts(agent->prompt),
                        .change = *change,
                        .revision = agent_view_known_revision(agent->view),
                        .diff = *change,
                        .commits = commits };
    return TRUE;
}

char *pages_handoff(Agent *agent, const State *state, GError **error)
{
    g_autoptr(Change) change = NULL;
    Digest digest;

    return make_digest(agent, state, LOOK_AT_VIEW, &digest, &change, error) ? notes_handoff(&digest)
                                                                            : NULL;
}

/* A note can be made again from the journal, so it is worth neither a sync nor an error. */
static void write_note(const Agent *agent, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(agent->folder, name, NULL);
    g_autofree char *temporary = g_strconcat(path, ".new", NULL);
    g_autofree char *old = NULL;

    if (g_file_get_contents(path, &old, NULL, NULL) && g_str_equal(old, text))
        return;
    if (paths_write(temporary, text, NULL))
        (void)rename(temporary, path);
}

void pages_write(Agent *agent, Look look)
{
    g_autoptr(Change) change = NULL;
    Digest digest;

    if (!event_log_notes_are_due(agent->log) || !event_log_is_worth_keeping(agent->log) ||
        event_log_error(agent->log) ||
        !make_digest(agent, agent->state, look, &digest, &change, NULL))
        return;
    event_log_set_notes_due(agent->log, FALSE);
    for (gsize i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autofree char *text = pages[i].file ? pages[i].render(&digest) : NULL;
        if (text)
            write_note(agent, pages[i].file, text);
    }
}

static void fill_answer(cJSON *answer, const Page *page, const Digest *digest)
{
    g_autofree char *text = page->render(digest);

    json_set_string(answer, "text", text);
    json_set_string(answer, "session", digest->state->id);
    json_set_string(answer, "status", notes_status(digest, NULL));
    json_set_string(answer, "goal", state_goal(digest->state));
    json_set_copy(answer, "tasks", digest->state->graph);
    json_set_copy(answer, "facts", digest->facts);
}

gboolean pages_show(Agent *agent, const char *what, Look look, cJSON *answer, Change **change,
                    GError **error)
{
    const Page *page = find_page(what, error);
    gboolean reads_view = page && page->render == notes_report && look == LOOK_AT_VIEW;
    g_autoptr(Commits) in_view = reads_view ? agent_view_commits(agent, NULL) : NULL;
    Digest digest;

    if (!page || !make_digest(agent, agent->state, look, &digest, change, error))
        return FALSE;
    g_autoptr(Change) pending = g_steal_pointer(change);
    g_autoptr(cJSON) stored =
        digest.facts ? NULL : facts_load(agent->db, agent->project, NULL, NULL);

    if (stored)
        digest.facts = stored;
    digest.is_running = sessions_is_in_turn(agent->project, agent->id);
    /* During a turn the view is busy, so the report tells what the last finished call left. */
    gboolean peeks = page->render == notes_report && look != LOOK_AT_VIEW && digest.is_running;
    g_autoptr(Commits) commits =
        peeks ? sessions_peek_commits(agent->project, agent->settings, agent->id) : NULL;
    if (peeks) {
        pending = sessions_peek(agent->project, agent->settings, agent->id, NULL);
        digest.change = digest.diff = pending;
        digest.commits = commits ? commits_listing(commits) : NULL;
    }
    g_autoptr(Change) upstream = upstream_change(peeks ? commits : in_view);
    digest.upstream = upstream;
    if (page->render == notes_report && !peeks && pending && !pending->files->len) {
        digest.diff = *change = workspace_accepted(agent->ws);
        json_set_bool(answer, "accepted", (*change)->files->len > 0);
    } else {
        *change = g_steal_pointer(&pending);
    }
    fill_answer(answer, page, &digest);
    g_autofree char *masked = policy_mask(agent->policy, json_string(answer, "text", ""));
    json_set_string(answer, "text", masked);
    return TRUE;
}

cJSON *pages_show_unopened(const Project *project, const Settings *settings, const char *session,
                           const char *what, GError **error)
{
    const Page *page = find_page(what, error);
    g_autoptr(Db) db = page ? db_open(project, error) : NULL;
    g_autoptr(State) state = db ? state_load(db, session, NULL, NULL, error) : NULL;
    g_autoptr(cJSON) facts = state ? facts_load(db, project, NULL, error) : NULL;
    g_autoptr(Change) change = facts ? sessions_peek(project, settings, session, error) : NULL;

    if (!change)
        return NULL;
    g_autoptr(Revisions) tree = NULL;
    g_autofree char *revision = sessions_peek_revision(project, settings, state, &tree);
    if (revision)
        graph_age(state->graph, revision);
    g_autoptr(Commits) commits = sessions_peek_commits(project, settings, session);
    const cJSON *listing = commits ? commits_listing(commits) : NULL;
    /* With no policy at hand to mask secrets, the report goes without its diff. */
    Digest digest = { .project = project,
                      .state = state,
                      .facts = facts,
                      .change = change,
                      .revision = revision,
                      .commits = listing,
                      .is_running = sessions_is_in_turn(project, session) };
    cJSON *answer = cJSON_CreateObject();
    fill_answer(answer, page, &digest);
    return answer;
}
