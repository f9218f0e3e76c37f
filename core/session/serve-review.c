/* The requests by which a person reviews. Nobody answers for what they did not see, so each names
 * what was shown. */
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/proof/checks.h"
#include "core/protocol/groups.h"
#include "core/session/accept-lock.h"
#include "core/session/branch.h"
#include "core/session/request.h"
#include "core/session/review.h"

/* A Selection, with what it points to. */
typedef struct {
    Selection selection;
    char **paths;
    GHashTable *shown;
    GArray *hunks;
    Change *change;     /* What was pending when it was made. */
    gint64 last_review; /* Likewise. */
    char *group;        /* A sentence that names the group; or NULL. */
} OwnedSelection;

static void choice_clear(OwnedSelection *choice)
{
    g_strfreev(choice->paths);
    g_clear_pointer(&choice->hunks, g_array_unref);
    g_clear_pointer(&choice->change, change_unref);
    g_free(choice->group);
    g_clear_pointer(&choice->shown, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OwnedSelection, choice_clear)

/* A misspelt path would leave out a file that the user believes to be accepted. */
static gboolean check_spelling(Agent *agent, const Change *change, char **paths, GError **error)
{
    for (char **path = paths; *path && change->files->len; path++)
        if (!workspace_knows(agent->ws, *path))
            return error_set(error, BELAY_ERROR_USAGE,
                             "%s is neither in your project nor in the change. Nothing was done.",
                             *path);
    return TRUE;
}

static const char *say_nothing_chosen(Agent *agent, const Selection *selection)
{
    g_autoptr(Change) change = agent_view_change(agent, NULL);

    if (change && change->ignored->len && !selection->ignored)
        return "Nothing is pending there. Changed ignored files are taken only with --ignored.";
    return change && change->files->len ? "Nothing is pending there." : "Nothing is pending.";
}

static gboolean refuse_as_moved(GError **error)
{
    return error_set(error, BELAY_ERROR_CONFLICT,
                     "The change has moved on since it was shown. Look at it again.");
}

static gboolean choose_group(gint64 number, const Change *change, OwnedSelection *choice,
                             GError **error)
{
    const guint named = 5;
    g_autoptr(HunkGroups) groups = hunk_groups_new(change, NULL);
    g_autoptr(GString) list = g_string_new(NULL);

    if (number >= 1 && number <= groups->all->len) {
        const HunkGroup *group = groups->all->pdata[number - 1];

        choice->hunks = g_array_new(FALSE, FALSE, sizeof(guint));
        for (guint i = 0; i < group->members->len; i++)
            g_array_append_val(choice->hunks,
                               g_array_index(group->members, GroupMember, i).hunk->number);
        choice->group = g_strdup_printf("Group %u is %s.", group->number, group->summary);
        return TRUE;
    }
    for (guint i = 0; i < MIN(groups->all->len, named); i++)
        g_string_append_printf(list, "%s%u: %s", i ? "; " : " (", i + 1,
                               ((HunkGroup *)groups->all->pdata[i])->summary);
    return error_set(error, BELAY_ERROR_USAGE,
                     "There is no group %" G_GINT64_FORMAT
                     ". The change has %u%s%s. Nothing was done.",
                     number, groups->all->len, list->str,
                     !list->len                 ? ""
                     : groups->all->len > named ? "; …)"
                                                : ")");
}

/* `numbers` count within the file. */
static gboolean add_file_hunks(const cJSON *numbers, const ChangeFile *file, OwnedSelection *choice,
                               GError **error)
{
    const cJSON *number;

    if (!cJSON_IsArray(numbers) || !numbers->child)
        return error_set(error, BELAY_ERROR_USAGE,
                         "\"file_hunks\" takes a list of hunks for each path.");
    cJSON_ArrayForEach (number, numbers) {
        if (!cJSON_IsNumber(number) || number->valueint < 1 ||
            (guint)number->valueint > file->hunks->len)
            return error_set(error, BELAY_ERROR_USAGE, "%s has %u hunks.", file->path,
                             file->hunks->len);
        g_array_append_val(choice->hunks,
                           ((const ChangeHunk *)file->hunks->pdata[number->valueint - 1])->number);
    }
    return TRUE;
}

/* Files that came later stay pending. A hunk's number and the ignored files mean what they did only
 * while the whole change is the same. */
static gboolean choose_by_change(Request *request, const Change *change, OwnedSelection *choice,
                                 GError **error)
{
    const Selection *selection = &choice->selection;
    g_autofree char *now = change_id(change), *then = NULL;

    choice->shown = shown_find(session_shown(request->session), request->agent,
                               json_string(request->args, "change", ""), &then, error);
    if (!choice->shown)
        return FALSE;
    gboolean needs_same = selection->hunk || json_get(request->args, "group") ||
                          selection->ignored || !g_hash_table_size(choice->shown);
    if (needs_same && !g_str_equal(now, then))
        return refuse_as_moved(error);
    if (json_get(request->args, "group") &&
        !choose_group(json_int(request->args, "group", 0), change, choice, error))
        return FALSE;
    return check_spelling(request->agent, change, choice->paths, error);
}

static gboolean choose_by_files(Request *request, const Change *change, OwnedSelection *choice,
                                GError **error)
{
    g_auto(GStrv) ids = json_strv(request->args, "file_ids");
    guint count = g_strv_length(ids), file_hunk = (guint)json_int(request->args, "file_hunk", 0);

    if (!count || count != g_strv_length(choice->paths) || choice->selection.ignored ||
        choice->selection.hunk || (file_hunk && count > 1))
        return error_set(error, BELAY_ERROR_USAGE,
                         "\"file_ids\" takes one id for each path, and \"file_hunk\" one file.");
    choice->shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < count; i++)
        g_hash_table_insert(choice->shown, g_strdup(choice->paths[i]), g_strdup(ids[i]));
    const cJSON *file_hunks = json_get(request->args, "file_hunks");
    const cJSON *numbers = file_hunks ? file_hunks->child : NULL;

    choice->hunks = file_hunks ? g_array_new(FALSE, FALSE, sizeof(guint)) : NULL;
    for (guint i = 0; i < count; i++, numbers = numbers ? numbers->next : NULL) {
        const ChangeFile *file = change_find_file(change, choice->paths[i]);

        if (!file || file_hunk > file->hunks->len)
            return error_set(error, BELAY_ERROR_CONFLICT,
                             "%s changed since it was shown. Look at it again.", choice->paths[i]);
        if (file_hunks && !add_file_hunks(numbers, file, choice, error))
            return FALSE;
        if (file_hunk)
            choice->selection.hunk =
                ((const ChangeHunk *)file->hunks->pdata[file_hunk - 1])->number;
    }
    if (count == 1)
        choice->selection.file_id = g_hash_table_lookup(choice->shown, choice->paths[0]);
    return TRUE;
}

/* A field that narrows the choice to nothing must not widen it to everything. */
static gboolean check_narrowing(const cJSON *args, GError **error)
{
    static const char *const counted[] = { "hunk", "file_hunk", "line_count" };
    gboolean by_files = json_get(args, "file_ids") != NULL;

    if (by_files == (json_get(args, "change") != NULL))
        return error_set(error, BELAY_ERROR_USAGE,
                         "Name what was shown, by either \"change\" or \"file_ids\".");
    for (gsize i = 0; i < G_N_ELEMENTS(counted); i++)
        if (json_int(args, counted[i], 1) < 1 || json_int(args, counted[i], 1) > G_MAXINT)
            return error_set(error, BELAY_ERROR_USAGE, "\"%s\" counts from 1.", counted[i]);
    gboolean has_hunk = json_get(args, by_files ? "file_hunk" : "hunk") != NULL;
    gboolean has_many = json_get(args, by_files ? "file_hunks" : "group") != NULL;
    if (json_get(args, by_files ? "group" : "file_hunks") ||
        (has_many && (has_hunk || json_true(args, "ignored"))))
        return error_set(error, BELAY_ERROR_USAGE,
                         "A group goes with \"change\", and \"file_hunks\" with \"file_ids\". "
                         "Neither goes with one hunk, or with ignored files.");
    gboolean has_lines = json_get(args, "line_count") != NULL;
    if ((json_get(args, "paths") && !json_get(args, "paths")->child) ||
        (json_get(args, "file_hunk") && !by_files) || (has_lines && !has_hunk) ||
        has_lines != (json_get(args, "first_line") != NULL))
        return error_set(error, BELAY_ERROR_USAGE,
                         "\"paths\" may not be empty, \"file_hunk\" needs \"file_ids\", and lines "
                         "need a hunk, a first line and a count.");
    return TRUE;
}

static gboolean choose(Request *request, OwnedSelection *choice, GError **error)
{
    const cJSON *args = request->args;

    choice->last_review = request->agent->state->last_review;
    if (!check_narrowing(args, error))
        return FALSE;
    request->moved_view = TRUE;
    choice->paths = json_strv(args, "paths");
    choice->selection = (Selection){
        .paths = *choice->paths ? choice->paths : NULL,
        .hunk = (guint)json_int(args, "hunk", 0),
        .first_line = (guint)json_int(args, "first_line", 0),
        .line_count = (guint)json_int(args, "line_count", 0),
        .ignored = json_true(args, "ignored"),
        .brings_here = json_true(args, "here"),
    };
    const Change *change = choice->change = agent_view_change(request->agent, error);
    if (!change || !(json_get(args, "change") ? choose_by_change(request, change, choice, error)
                                              : choose_by_files(request, change, choice, error)))
        return FALSE;
    choice->selection.shown = choice->shown;
    choice->selection.hunks = choice->hunks;
    return TRUE;
}

static gboolean say(Request *request, const OwnedSelection *choice, GString *said, gboolean ok)
{
    if (said->len && choice->group) {
        g_string_prepend_c(said, ' ');
        g_string_prepend(said, choice->group);
    }
    if (said->len)
        rounds_follow_answer(session_rounds(request->session), choice->change);
    json_set_bool(request->done, "can_take_back",
                  request->agent->state->last_review != choice->last_review);
    if (said->len || ok)
        json_set_string(request->done, "text",
                        said->len ? said->str
                                  : say_nothing_chosen(request->agent, &choice->selection));
    return ok;
}

gboolean serve_accept(Request *request, GError **error)
{
    g_auto(OwnedSelection) choice = { 0 };
    g_autoptr(GString) said = g_string_new(NULL);
    Agent *agent = request->agent;
    const char *branch = json_string(request->args, "branch", NULL);
    gboolean ok =
        choose(request, &choice, error) &&
        (branch ? branch_accept_onto(agent, &choice.selection, branch,
                                     json_string(request->args, "message", ""), said, error)
                : review_accept(agent, &choice.selection, said, request->done, error));

    if (!ok && error_is(*error, BELAY_ERROR_WAITING))
        json_set_string(request->done, "session_branch", agent_view_branch_left(agent->view));
    if (!ok && branch)
        json_set_bool(request->done, "git_refused", error_is(*error, BELAY_ERROR_FAILED));
    return say(request, &choice, said, ok);
}

gboolean serve_reject(Request *request, GError **error)
{
    g_auto(OwnedSelection) choice = { 0 };
    g_autoptr(GString) said = g_string_new(NULL);
    gboolean ok = choose(request, &choice, error) &&
                  review_reject(request->agent, &choice.selection,
                                json_string(request->args, "comment", ""), said, error);

    return say(request, &choice, said, ok);
}

gboolean serve_take_back(Request *request, GError **error)
{
    g_autoptr(GString) said = g_string_new(NULL);

    if (json_int(request->args, "review", 0) != request->agent->state->last_review)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The change was reviewed elsewhere meanwhile, so nothing was taken back.");
    request->moved_view = TRUE;
    Rounds *rounds = session_rounds(request->session);
    g_autoptr(Change) before =
        seen_is_empty(rounds_seen(rounds)) ? NULL : agent_view_change(request->agent, NULL);
    if (!review_take_back(request->agent, said, error))
        return FALSE;
    if (before)
        rounds_follow_take_back(rounds, before);
    json_set_string(request->done, "text", said->str);
    return TRUE;
}

gboolean serve_edit(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *path = json_string(request->args, "path", "");
    g_autofree char *absolute = g_build_filename(agent->project->root, path, NULL);
    g_autoptr(Change) change = agent_view_change(agent, error);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    char *bytes;
    gsize length;

    request->moved_view = TRUE;
    if (!change)
        return FALSE;
    const ChangeFile *file = change_find_file(change, path);
    if (!file || !json_is(request->args, "file_id", file->id))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "%s changed while you edited it. Your version is kept in %s.", path,
                         json_string(request->args, "from", ""));
    if (!g_file_get_contents(json_string(request->args, "from", ""), &bytes, &length, error))
        return FALSE;
    g_autoptr(GBytes) content = g_bytes_new_take(bytes, length);
    if (!workspace_write(agent->ws, absolute, content, error))
        return FALSE;
    g_autoptr(Effect) effect = agent_view_record(agent, agent->state->step, NULL, error);
    g_ptr_array_add(paths, (gpointer)path);
    review_log(agent, "edit", paths);
    actor_note(agent->lead, "review",
               "The user edited your change to %s. Read it again before you touch it.", path);
    json_set_printf(request->done, "text", "Your edit of %s is in the view, and pending.", path);
    return effect != NULL;
}

gboolean serve_commit(Request *request, GError **error)
{
    Agent *agent = request->agent;
    const char *goal = state_goal_of_change(agent->state);
    const char *message = json_string(request->args, "message", "");
    g_autofree char *subject = text_headline(goal ? goal : "Accept changes", 72);
    g_autoptr(AcceptLock) writing = accept_lock_take(agent, ACCEPT_WRITING, error);

    if (!writing)
        return FALSE;
    request->moved_view = TRUE;
    locks_begin_wait(agent->locks, WAIT_FOR_COMMAND); /* The user's hooks may take long. */
    g_autofree char *said =
        workspace_commit(agent->ws, text_is_blank(message) ? subject : message, error);
    locks_end_wait(agent->locks, WAIT_FOR_COMMAND);
    if (!said) {
        json_set_bool(request->done, "git_refused", error_is(*error, BELAY_ERROR_FAILED));
        return FALSE;
    }
    review_log(agent, "commit", NULL);
    json_set_string(request->done, "text", g_strchomp(said));
    return TRUE;
}

gboolean serve_draft_commit(Request *request, GError **error)
{
    Agent *agent = request->agent;
    gboolean of_pending = json_true(request->args, "pending");

    /* Nobody should write, or pay for, a message that cannot be used. */
    locks_begin_wait(agent->locks, WAIT_FOR_DISK);
    gboolean can_commit = of_pending || workspace_rehearse_commit(agent->ws, error);
    locks_end_wait(agent->locks, WAIT_FOR_DISK);
    return can_commit &&
           commit_draft_start(session_commit_draft(request->session), of_pending, error);
}

gboolean serve_sign_off(Request *request, GError **error)
{
    g_autoptr(Change) change = agent_view_change(request->agent, error);
    g_autofree char *id = change ? change_id(change) : NULL;

    request->moved_view = TRUE;
    if (!id)
        return FALSE;
    if (!json_is(request->args, "change", id))
        return refuse_as_moved(error);
    if (!checks_sign_off(request->agent, error))
        return FALSE;
    review_log(request->agent, "sign_off", NULL);
    turn_reconsider(session_turn(request->session));
    json_set_string(request->done, "text", "Signed off for this revision.");
    return TRUE;
}
