#include "core/agent/show.h"

#include <stdio.h>

#include "core/agent/context.h"
#include "core/agent/review.h"
#include "core/agent/sessions.h"
#include "core/base/paths.h"
#include "core/journal/recall.h"
#include "core/memory/facts.h"
#include "core/plan/graph.h"
#include "core/protocol/sentence.h"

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

/* During a turn it does without the whole view, which a step must not pay for. */
static gboolean look(Session *session, const State *state, Digest *digest, Change **change,
                     GError **error)
{
    if (!session->in_turn) {
        *change = workspace_change(session->ws, error);
        if (!*change || (cJSON_GetArraySize(state->evidence) && !review_revision(session, error)))
            return FALSE;
    }
    if (!session->in_turn || !session->facts)
        prompt_review_facts(session);
    *digest =
        (Digest){ session->project, state, session->facts, *change, session->revision, *change };
    return TRUE;
}

char *show_digest(Session *session, const State *state, char *(*render)(const Digest *digest),
                  GError **error)
{
    g_autoptr(Change) change = NULL;
    Digest digest;

    return look(session, state, &digest, &change, error) ? render(&digest) : NULL;
}

/* A note can be made again from the journal, so it is worth neither a sync nor an error. */
static void write_note(const Session *session, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(session->folder, name, NULL);
    g_autofree char *temporary = g_strconcat(path, ".new", NULL);
    g_autofree char *old = NULL;

    if (g_file_get_contents(path, &old, NULL, NULL) && g_str_equal(old, text))
        return;
    if (paths_write(temporary, text, NULL))
        (void)rename(temporary, path);
}

void show_write_notes(Session *session)
{
    g_autoptr(Change) change = NULL;
    Digest digest;

    if (!session->notes_due || !session->used || session->broken ||
        !look(session, session->state, &digest, &change, NULL))
        return;
    session->notes_due = FALSE;
    /* For a reader beside this belay, who cannot look at the view. */
    if (cJSON_GetArraySize(session->state->evidence))
        journal_note(session->db, session->id, "revision", session->revision, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_autofree char *text = pages[i].file ? pages[i].render(&digest) : NULL;
        if (text)
            write_note(session, pages[i].file, text);
    }
}

static void fill_answer(cJSON *answer, const Page *page, const Digest *digest)
{
    g_autofree char *text = page->render(digest);

    json_set_string(answer, "text", text);
    json_set_string(answer, "session", digest->state->id);
    json_set_string(answer, "status", state_status(digest->state));
    json_set_string(answer, "goal", state_goal(digest->state));
    json_set_copy(answer, "tasks", digest->state->graph);
    json_set_copy(answer, "facts", digest->facts);
}

static void append_event(const cJSON *event, gpointer out)
{
    g_autofree char *text = event_sentence(event, TRUE);

    if (text)
        g_string_append_printf(out, "%s\n", text);
}

static char *trace_text(Session *session, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    return journal_replay(session->db, session->id, NULL, append_event, out, error)
               ? g_strdup(out->str)
               : NULL;
}

gboolean serve_show(Session *session, const cJSON *request, Event *done, GError **error)
{
    const char *what = json_string(request, "what", "");
    g_autoptr(Change) change = NULL, accepted = NULL;
    g_autofree char *text = NULL;
    const Page *page;
    Digest digest;

    if (g_str_equal(what, "context")) {
        text = context_describe(session->lead);
    } else if (g_str_equal(what, "permissions")) {
        text = policy_describe(session->policy);
    } else if (g_str_equal(what, "trace")) {
        text = trace_text(session, error);
    } else if ((page = find_page(what, error)) &&
               look(session, session->state, &digest, &change, error)) {
        if (page->render == notes_report && change && !change->files->len) {
            accepted = workspace_accepted(session->ws);
            digest.diff = accepted;
            json_set_bool(done->json, "accepted", accepted->files->len > 0);
        }
        fill_answer(done->json, page, &digest);
        text = policy_mask(session->policy, json_string(done->json, "text", ""));
        json_set_string(done->json, "text", text);
        done->change = accepted ? g_steal_pointer(&accepted) : g_steal_pointer(&change);
        return TRUE;
    }
    json_set_string(done->json, "text", text);
    return text != NULL;
}

cJSON *show_unopened(const Project *project, const Settings *settings, const char *session,
                     const char *what, GError **error)
{
    const Page *page = find_page(what, error);
    g_autoptr(Db) db = page ? db_open(project, error) : NULL;
    g_autoptr(State) state = db ? state_load(db, session, NULL, NULL, error) : NULL;
    g_autoptr(cJSON) facts = state ? facts_load(db, project, NULL, error) : NULL;
    g_autoptr(Change) change = facts ? sessions_peek(project, settings, session, error) : NULL;

    if (!change)
        return NULL;
    g_autofree char *revision = journal_noted(db, session, "revision");
    /* With no policy at hand to mask secrets, the report goes without its diff. */
    Digest digest = { project, state, facts, change, revision, NULL };
    cJSON *answer = cJSON_CreateObject();
    fill_answer(answer, page, &digest);
    return answer;
}

gboolean serve_output(Session *session, const cJSON *request, Event *done, GError **error)
{
    g_autofree char *text =
        recall_read(session->db, session->id, json_string(request, "ref", ""), error);

    json_set_string(done->json, "text", text);
    return text != NULL;
}
