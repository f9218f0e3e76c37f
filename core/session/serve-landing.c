/* The requests by which a session lands, is checked again after another has, or is dropped. */
#include "core/agent/view.h"
#include "core/protocol/footprint.h"
#include "core/session/landing.h"
#include "core/session/messages.h"
#include "core/session/others.h"
#include "core/session/request.h"
#include "core/session/review.h"
#include "core/session/sessions.h"
#include "core/workspace/branch.h"

static gboolean ended_well(Request *request)
{
    const cJSON *end = request->agent->state->end;

    return !turn_is_under_way(session_turn(request->session)) && ending_went_well(end);
}

static gboolean may_begin_turn(Request *request)
{
    const Agent *agent = request->agent;

    return session_options(request->session)->on_gate == ON_GATE_ASK &&
           (json_true(request->args, "detached") ||
            agent->audience.has_screen(agent->audience.data) ||
            (settings_switch(agent->settings, "screen", "keep_running", TRUE) &&
             others_goes_on_by_itself(agent->project, agent->id)));
}

/* Returns a sentence on what becomes of the session, after a space; or "". An agent that is working
 * meets the failure by itself, and one that has given up on it would only do so again. */
static const char *send_back(Request *request, const Standing *standing)
{
    Agent *agent = request->agent;

    if (standing->verdict != VERDICT_FAILED || !ended_well(request) ||
        !settings_switch(agent->settings, "landing", "send_back", TRUE))
        return "";
    g_autofree char *reason =
        others_reason(standing->feedback->len ? standing->feedback->str : standing->why);
    others_withdraw_reason(agent);
    if (may_begin_turn(request))
        return turn_take_review(session_turn(request->session), reason, NULL)
                   ? " It has gone back to its agent, with the reason."
                   : "";
    return messages_receive(agent, reason, FALSE, TRUE, NULL)
               ? " Its agent gets the reason when you resume the session."
               : "";
}

/* Landing */

/* Once the change is known to be the one that was printed, only its edits are held against it. */
static cJSON *find_edits(Request *request, const Change *change, GError **error)
{
    const char *name = json_string(request->args, "change", NULL);
    g_autofree char *id = NULL;

    if (!name == !json_get(request->args, "edits")) {
        error_set(error, BELAY_ERROR_USAGE, "Name what was shown, by \"change\" or by \"edits\".");
        return NULL;
    }
    if (!name)
        return cJSON_Duplicate(json_get(request->args, "edits"), TRUE);
    g_autoptr(GHashTable) shown =
        shown_find(session_shown(request->session), request->agent, name, &id, error);
    cJSON *edits = shown ? cJSON_CreateArray() : NULL;

    for (guint i = 0; shown && i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_autofree char *edit = footprint_edit_id(file);

        if (g_strcmp0(g_hash_table_lookup(shown, file->path), file->id) == 0)
            json_append_string(edits, edit);
    }
    return edits;
}

typedef struct {
    const Request *request;
    GHashTable *edits; /* The ids of those that were shown. */
} Wish;

static gboolean is_wanted(gpointer data, const Change *change, GError **error)
{
    const Wish *wish = data;

    if (wish->request->client_has_left && !json_true(wish->request->args, "detached"))
        return error_set(error, BELAY_ERROR_CANCELLED, "Nobody waits for the accept any more.");
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_autofree char *edit = footprint_edit_id(file);

        if (!g_hash_table_contains(wish->edits, edit))
            return error_set(error, BELAY_ERROR_CONFLICT,
                             "The change to %s is not what was shown, so nothing was applied. Look "
                             "at it again.",
                             file->path);
    }
    return TRUE;
}

/* The checks must see the files that the change would go into. */
static gboolean come_to_user(Request *request, GString *said, GError **error)
{
    Agent *agent = request->agent;
    g_autofree char *own = g_strdup(workspace_branch_left(agent->ws));

    if (!own)
        return TRUE;
    if (!json_true(request->args, "here"))
        return error_set(error, BELAY_ERROR_WAITING,
                         "The change is for the branch %s, and you are on another. Open the "
                         "session to commit it there, or to bring it here.",
                         own);
    if (!workspace_bring_here(agent->ws, error))
        return FALSE;
    agent_view_pass_notices(agent);
    g_string_printf(said, "Brought the change from %s to %s, where the session now is.", own,
                    agent->state->branch);
    return TRUE;
}

/* A task's session has none of the user's checks, so a pass there would say nothing. */
static gboolean refuse_task(const State *state, GError **error)
{
    return error_set(error, BELAY_ERROR_USAGE,
                     "This is one task of session %s, which has your checks. Accept that session; "
                     "a plain accept applies this part unchecked.",
                     json_string(state->family.forked, "parent", ""));
}

/* After a refusal: a sentence on what happens next, or on what the person can do. */
static const char *way_on(Request *request, const Standing *standing)
{
    if (standing->verdict != VERDICT_FAILED)
        return " Review it, and accept it in its workstation or by `belay accept` without "
               "--verify.";
    const char *sequel = send_back(request, standing);

    if (*sequel)
        return sequel;
    return turn_is_under_way(session_turn(request->session))
               ? " Its agent is still working."
               : " Its agent has not been told. Send it a message to have it try again.";
}

static gboolean land(Request *request, GString *said, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(Change) change = agent_view_change(agent, error);
    g_autoptr(cJSON) edits = change ? find_edits(request, change, error) : NULL;
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Standing) standing = { 0 };
    const cJSON *edit;

    if (!edits)
        return FALSE;
    if (!change->files->len) {
        g_string_assign(said, "Nothing is pending.");
        return TRUE;
    }
    if (json_get(agent->state->family.forked, "task") && !agent->state->card->checks->len)
        return refuse_task(agent->state, error);
    cJSON_ArrayForEach (edit, edits)
        g_hash_table_add(shown, edit->valuestring);
    Landing landing = {
        /* A hook that failed the turn leaves no evidence. */
        .again = json_true(request->args, "again") || !ended_well(request),
        .is_wanted = is_wanted,
        .data = &(Wish){ request, shown },
        .said = said,
        .done = request->done,
    };
    if (!come_to_user(request, said, error) || !landing_accept(agent, &landing, &standing, error))
        return FALSE;
    if (!standing_allows_accept(&standing))
        return error_set(error, BELAY_ERROR_FAILED, "Nothing was applied: %s.%s", standing.why,
                         way_on(request, &standing));
    g_string_append(said, standing.verdict == VERDICT_NONE
                              ? " No check is set, so nothing was verified."
                              : " The checks passed on what your files now are.");
    rounds_follow_answer(session_rounds(request->session), change);
    return TRUE;
}

gboolean serve_land(Request *request, GError **error)
{
    g_autoptr(GString) said = g_string_new(NULL);
    gint64 last_review = request->agent->state->last_review;
    gboolean ok = land(request, said, error);

    request->moved_view = TRUE;
    turn_send_status(session_turn(request->session));
    json_set_bool(request->done, "can_take_back",
                  request->agent->state->last_review != last_review);
    if (said->len)
        json_set_string(request->done, "text", g_strchug(said->str));
    return ok;
}

/* Checking again */

static void report(Request *request, const Standing *standing)
{
    const char *status = verdict_status(standing->verdict);
    const char *sequel = send_back(request, standing);

    if (standing->verdict == VERDICT_FAILED)
        agent_notice(request->agent, "warning",
                     "On your files as they are now, the change no longer passes: %s.%s",
                     standing->why, sequel);
    else if (!turn_is_under_way(session_turn(request->session)))
        others_withdraw_reason(request->agent);
    json_set_string(request->done, "status", status);
    json_set_printf(request->done, "text", "%s: %s.%s", status, standing->why, sequel);
}

gboolean serve_recheck(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_auto(Standing) standing = { 0 };

    if (!ended_well(request) || !workspace_has_pending(agent->ws)) {
        json_set_string(request->done, "text", "It has no finished change to check.");
        return TRUE;
    }
    request->moved_view = request->gives_way = TRUE;
    gboolean ok = landing_judge(agent, FALSE, &standing, error);
    gboolean has_given_way = !request->gives_way;

    request->gives_way = FALSE;
    if (has_given_way) {
        g_clear_error(error);
        request->then = serve_recheck;
        request->makes_way = TRUE;
    } else if (ok) {
        report(request, &standing);
    }
    if (has_given_way || !ok || !standing.ran || !request_prove_pass(request, standing.verdict))
        turn_send_status(session_turn(request->session));
    return ok || has_given_way;
}

/* Dropping */

gboolean serve_drop(Request *request, GError **error)
{
    Agent *agent = request->agent;
    g_autoptr(GString) opening = g_string_new("Dropped."), said = g_string_new(NULL);
    g_autoptr(GError) left = NULL;

    request->moved_view = TRUE;
    /* The files go last, so that they are the first to be taken back. */
    request_drop_commits(request, opening, &left);
    if (!review_reject(agent, &(Selection){ 0 }, "", said, error))
        return FALSE;
    if (left)
        return error_set(error, BELAY_ERROR_FAILED,
                         "Its files are rejected, but its commits are left. %s", left->message);
    sessions_set_dropped(agent->db, agent->state);
    sessions_set_news(agent->db, agent->id, FALSE);
    agent_notice(agent, "info", "You dropped this session. A message takes it up again.");
    json_set_printf(request->done, "text", "%s%s%s", opening->str, said->len ? " " : "", said->str);
    return TRUE;
}
