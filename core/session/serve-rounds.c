/* The requests about comments, and about what the person has seen. None waits for a command. */
#include "core/agent/models.h"
#include "core/agent/view.h"
#include "core/base/text.h"
#include "core/protocol/line-map.h"
#include "core/protocol/reading-order.h"
#include "core/session/messages.h"
#include "core/session/request.h"
#include "core/session/sessions.h"

enum {
    LIST_CHARACTERS = 600
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileVersion, file_version_free)

static Change *pending_change(Request *request, GError **error)
{
    Agent *agent = request->agent;

    return request->has_view ? agent_view_change(agent, error)
                             : sessions_peek(agent->project, agent->settings, agent->id, error);
}

static Comments *comments_of(Request *request)
{
    return rounds_comments(session_rounds(request->session));
}

static gboolean refuse_path(const Change *change, const char *path, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (guint i = 0; i < change->files->len; i++)
        g_ptr_array_add(paths, ((ChangeFile *)change->files->pdata[i])->path);
    g_autofree char *all = text_join(paths, ", "), *list = text_headline(all, LIST_CHARACTERS);
    return error_set(error, BELAY_ERROR_USAGE, "%s is not in the change, which has %s.", path,
                     paths->len ? list : "no files");
}

/* The lines must be some that the diff shows. */
static gboolean check_in_diff(const ChangeFile *file, const CommentPlace *place, GError **error)
{
    g_autoptr(GString) ranges = g_string_new(NULL);

    for (guint i = 0; i < file->hunks->len; i++) {
        const ChangeHunk *hunk = file->hunks->pdata[i];
        int first = place->is_old ? hunk->old_start : hunk->new_start;
        int last = first + (place->is_old ? hunk->old_count : hunk->new_count) - 1;

        if (place->first <= last && place->last >= first &&
            place->last <= lines_count(place->content))
            return TRUE;
        g_string_append_printf(ranges, "%s%d", i ? ", " : "", first);
        if (last > first)
            g_string_append_printf(ranges, "-%d", last);
    }
    g_autofree char *list = text_headline(ranges->str, LIST_CHARACTERS);
    return error_set(error, BELAY_ERROR_USAGE,
                     "The change to %s does not have those lines. It has %s%s.", file->path,
                     *list ? "the lines " : "none, so comment on the whole file", list);
}

static gboolean read_lines(const cJSON *args, CommentPlace *place, GError **error)
{
    gint64 first = json_int(args, "line", 0), last = json_int(args, "end_line", first);

    if ((json_get(args, "line") || json_get(args, "end_line")) &&
        (first < 1 || last < first || last > G_MAXINT || !place->path))
        return error_set(error, BELAY_ERROR_USAGE,
                         "Lines need a path, count from 1, and run from the first to the last.");
    place->first = (int)first;
    place->last = (int)last;
    return TRUE;
}

static gboolean say_kept(Request *request)
{
    guint count = comments_count(comments_of(request), FALSE);

    json_set_printf(request->done, "text", "%u comment%s to be sent.", count,
                    count == 1 ? " waits" : "s wait");
    rounds_announce(session_rounds(request->session));
    return TRUE;
}

gboolean serve_comment(Request *request, GError **error)
{
    const cJSON *args = request->args;
    const char *id = json_string(args, "file_id", NULL);
    CommentPlace place = { .path = json_string(args, "path", NULL) };
    g_autoptr(Change) change =
        read_lines(args, &place, error) ? pending_change(request, error) : NULL;

    if (!change)
        return FALSE;
    const ChangeFile *file = place.path ? change_find_file(change, place.path) : NULL;
    g_autoptr(FileVersion) current = file ? file_version_new(file) : NULL;
    const FileVersion *version = current;

    /* A screen names the version that it showed, and the comment follows its lines from there. */
    if (place.path && id &&
        !(file && g_str_equal(file_id_new_side(file->id), file_id_new_side(id)) &&
          (!json_true(args, "old") || g_str_equal(file->id, id))))
        version = rounds_find_version(session_rounds(request->session), place.path, id);
    if (place.path && !version)
        return id ? error_set(error, BELAY_ERROR_CONFLICT, "%s changed since it was shown.",
                              place.path)
                  : refuse_path(change, place.path, error);
    if (!place.path && !change->files->len)
        return error_set(error, BELAY_ERROR_USAGE,
                         "Nothing is pending, so there is nothing to comment on.");
    if (version) {
        place.is_old = json_true(args, "old") || !version->mode;
        place.content = place.is_old ? version->before : version->after;
        place.id = file_id_new_side(version->id);
    }
    if (place.first && file && !id && !check_in_diff(file, &place, error))
        return FALSE;
    if (place.last > lines_count(place.content))
        return error_set(error, BELAY_ERROR_USAGE, "%s has only %d lines.", place.path,
                         lines_count(place.content));
    return comments_add(comments_of(request), &place, json_string(args, "text", ""), error) &&
           say_kept(request);
}

gboolean serve_edit_comment(Request *request, GError **error)
{
    return comments_edit(comments_of(request), json_int(request->args, "comment", 0),
                         json_string(request->args, "text", ""), error) &&
           say_kept(request);
}

gboolean serve_delete_comment(Request *request, GError **error)
{
    if (!comments_delete(comments_of(request), json_int(request->args, "comment", 0), error))
        return FALSE;
    json_set_string(request->done, "text", "The comment is deleted.");
    rounds_announce(session_rounds(request->session));
    return TRUE;
}

gboolean serve_comments(Request *request, GError **error)
{
    g_autoptr(Change) change = pending_change(request, error);

    if (change)
        json_set_take(request->done, "comments", comments_describe(comments_of(request), change));
    return change != NULL;
}

gboolean serve_send_comments(Request *request, GError **error)
{
    Turn *turn = session_turn(request->session);
    Comments *comments = comments_of(request);

    /* With no model to be had, they stay unsent. */
    if (request->has_view && !turn_is_running(turn) && !models_choose(request->agent->lead, error))
        return FALSE;
    g_autoptr(Change) change = pending_change(request, error);
    guint count = comments_count(comments, FALSE);

    if (!change)
        return FALSE;
    if (!count)
        return error_set(error, BELAY_ERROR_USAGE, "No comment waits to be sent.");
    g_autofree char *text = comments_message(comments, change);
    if (!turn_take_review(turn, text, error))
        return FALSE;
    comments_mark_sent(comments);
    json_set_printf(request->done, "text", "The agent gets your %u comment%s.", count,
                    count == 1 ? "" : "s");
    rounds_announce(session_rounds(request->session));
    return TRUE;
}

gboolean serve_seen(Request *request, GError **error)
{
    Rounds *rounds = session_rounds(request->session);
    g_auto(GStrv) paths = json_strv(request->args, "paths"),
                  ids = json_strv(request->args, "file_ids");
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)file_version_free);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean is_seen = json_true(request->args, "seen");

    if (g_strv_length(paths) != g_strv_length(ids))
        return error_set(error, BELAY_ERROR_USAGE, "\"file_ids\" takes one id for each path.");
    g_autoptr(Change) change = pending_change(request, error);
    if (!change)
        return FALSE;
    for (guint i = 0; i < change->files->len; i++)
        g_hash_table_insert(files, ((ChangeFile *)change->files->pdata[i])->path,
                            change->files->pdata[i]);
    for (guint i = 0; paths[i]; i++) {
        const ChangeFile *file = g_hash_table_lookup(files, paths[i]);
        gconstpointer version = NULL;

        if (!is_seen) {
            version = paths[i];
        } else if (file && g_str_equal(file_id_new_side(file->id), file_id_new_side(ids[i]))) {
            g_ptr_array_add(owned, file_version_new(file));
            version = owned->pdata[owned->len - 1];
        } else if (file) {
            version = rounds_find_version(rounds, paths[i], ids[i]);
        }
        /* A version that is gone stays unseen, which only shows more later. */
        if (version)
            g_ptr_array_add(chosen, (gpointer)version);
    }
    (is_seen ? seen_mark : seen_forget)(rounds_seen(rounds), chosen);
    rounds_announce(rounds);
    return TRUE;
}

gboolean serve_unseen(Request *request, GError **error)
{
    g_autoptr(Change) change = pending_change(request, error);

    if (change && json_is(request->args, "use", "print"))
        shown_keep_as(SHOWN_PRINTED, request->agent, change);
    if (change)
        request->change = seen_unseen_change(rounds_seen(session_rounds(request->session)), change,
                                             json_int(request->args, "as_of", G_MAXINT64));
    return change != NULL;
}
