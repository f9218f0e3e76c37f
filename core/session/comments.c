#include "core/session/comments.h"

#include "core/base/text.h"
#include "core/protocol/line-map.h"
#include "core/protocol/reading-order.h"
#include "core/session/review-answers.h"
#include "core/session/reviewed-content.h"

enum {
    MAX_COMMENTS = 500,
    MAX_TEXT_BYTES = 16 << 10,
    MAX_QUOTE_BYTES = 4000,
    NEARBY_LINES = 3,
};

typedef struct {
    cJSON *added; /* The event that added it, with the newest text. */
    gboolean sent;
    guint number; /* In the message that it was sent in. */
    /* Where its lines are in the content with this id. */
    char *placed_in;
    LinePlace place;
    gboolean changed_nearby; /* They, or lines beside them, have changed there. */
} Comment;

struct Comments {
    Agent *agent;
    GPtrArray *all;
    gint64 last_id;
    gint64 sent_seq;  /* When the last message of comments was sent. */
    guint sent_count; /* How many it had. */
};

static void comment_free(gpointer data)
{
    Comment *comment = data;

    cJSON_Delete(comment->added);
    g_free(comment->placed_in);
    g_free(comment);
}

static Comment *find(const Comments *comments, gint64 id)
{
    for (guint i = 0; i < comments->all->len; i++)
        if (json_int(((Comment *)comments->all->pdata[i])->added, "comment", 0) == id)
            return comments->all->pdata[i];
    return NULL;
}

static void fold_send(Comments *comments, gint64 seq)
{
    for (guint i = comments->all->len; i-- > 0;)
        if (((Comment *)comments->all->pdata[i])->sent)
            g_ptr_array_remove_index(comments->all, i);
    for (guint i = 0; i < comments->all->len; i++) {
        Comment *comment = comments->all->pdata[i];

        comment->sent = TRUE;
        comment->number = i + 1;
    }
    comments->sent_seq = seq;
    comments->sent_count = comments->all->len;
}

static void fold(const cJSON *event, gpointer data)
{
    Comments *comments = data;
    Comment *known = find(comments, json_int(event, "comment", 0));

    if (json_is(event, "action", "add")) {
        Comment comment = { .added = cJSON_Duplicate(event, TRUE) };

        g_ptr_array_add(comments->all, g_memdup2(&comment, sizeof comment));
        comments->last_id = MAX(comments->last_id, json_int(event, "comment", 0));
    } else if (json_is(event, "action", "edit") && known) {
        json_set_copy(known->added, "text", json_get(event, "text"));
    } else if (json_is(event, "action", "delete")) {
        g_ptr_array_remove(comments->all, known);
    } else if (json_is(event, "action", "send")) {
        fold_send(comments, json_int(event, "seq", comments->agent->state->seq));
    }
}

Comments *comments_load(Agent *agent)
{
    Comments *comments = g_new(Comments, 1);
    g_autoptr(GError) error = NULL;

    *comments = (Comments){ .agent = agent, .all = g_ptr_array_new_with_free_func(comment_free) };
    if (!journal_replay(agent->db, agent->id, "comment", fold, comments, &error))
        agent_notice(agent, "error", "Your comments cannot be read: %s", error->message);
    return comments;
}

void comments_free(Comments *comments)
{
    g_ptr_array_unref(comments->all);
    g_free(comments);
}

static cJSON *event_new(const char *action, gint64 id)
{
    cJSON *event = json_typed("comment");

    json_set_string(event, "action", action);
    if (id)
        json_set_number(event, "comment", (double)id);
    return event;
}

static void log_take(Comments *comments, cJSON *event)
{
    fold(event, comments);
    agent_log_take(comments->agent, event);
}

static void set_masked(const Comments *comments, cJSON *event, const char *key, const char *text)
{
    g_autofree char *masked = policy_mask(comments->agent->policy, text);

    json_set_string(event, key, masked);
}

static gboolean check_text(const char *text, GError **error)
{
    if (text_is_blank(text))
        return error_set(error, BELAY_ERROR_USAGE, "The comment is empty.");
    return strlen(text) <= MAX_TEXT_BYTES ||
           error_set(error, BELAY_ERROR_USAGE, "A comment holds at most %d KiB.",
                     MAX_TEXT_BYTES >> 10);
}

static char *quote_of(GBytes *content, int first, int last)
{
    g_autoptr(GBytes) lines = lines_slice(content, first, last);
    gsize size = g_bytes_get_size(lines);
    g_autofree char *valid =
        g_utf8_make_valid(size ? g_bytes_get_data(lines, NULL) : "", (gssize)size);

    return text_clip(valid, MAX_QUOTE_BYTES, "They are in the file.");
}

gboolean comments_add(Comments *comments, const CommentPlace *place, const char *text,
                      GError **error)
{
    if (!check_text(text, error))
        return FALSE;
    if (comments_count(comments, FALSE) >= MAX_COMMENTS)
        return error_set(error, BELAY_ERROR_USAGE,
                         "%d comments wait, which is the limit. Send them first.", MAX_COMMENTS);
    cJSON *event = event_new("add", comments->last_id + 1);

    set_masked(comments, event, "text", text);
    json_set_string(event, "path", place->path);
    json_set_string(event, "version", place->id);
    if (place->first) {
        g_autofree char *name = reviewed_content_keep(comments->agent, place->content);
        g_autofree char *quote = quote_of(place->content, place->first, place->last);

        json_set_number(event, "line", place->first);
        json_set_number(event, "end_line", place->last);
        json_set_bool(event, "old", place->is_old);
        json_set_string(event, "content", name);
        set_masked(comments, event, "quote", quote);
    }
    log_take(comments, event);
    return TRUE;
}

static gboolean check_id(const Comments *comments, gint64 id, GError **error)
{
    return find(comments, id) ||
           error_set(error, BELAY_ERROR_USAGE,
                     "There is no comment %" G_GINT64_FORMAT ". `belay comment` lists them.", id);
}

gboolean comments_edit(Comments *comments, gint64 id, const char *text, GError **error)
{
    if (!check_id(comments, id, error) || !check_text(text, error))
        return FALSE;
    if (find(comments, id)->sent)
        return error_set(error, BELAY_ERROR_CONFLICT, "That comment has been sent meanwhile.");
    cJSON *event = event_new("edit", id);

    set_masked(comments, event, "text", text);
    log_take(comments, event);
    return TRUE;
}

gboolean comments_delete(Comments *comments, gint64 id, GError **error)
{
    if (!check_id(comments, id, error))
        return FALSE;
    log_take(comments, event_new("delete", id));
    return TRUE;
}

guint comments_count(const Comments *comments, gboolean sent)
{
    guint count = 0;

    for (guint i = 0; i < comments->all->len; i++)
        count += ((Comment *)comments->all->pdata[i])->sent == sent;
    return count;
}

/* Following */

/* The file may have been renamed since. */
static const ChangeFile *file_of(const Comment *comment, const Change *change)
{
    const char *path = json_string(comment->added, "path", NULL);
    const ChangeFile *found = NULL;

    for (guint i = 0; path && i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (g_str_equal(file->path, path) || (!found && g_str_equal(file->old_path, path)))
            found = file;
    }
    return found;
}

static LinePlace follow(const Comments *comments, Comment *comment, GBytes *now)
{
    const cJSON *added = comment->added;
    int first = (int)json_int(added, "line", 0), last = (int)json_int(added, "end_line", 0);
    g_autoptr(GBytes) then =
        reviewed_content_load(comments->agent, json_string(added, "content", NULL));

    comment->changed_nearby =
        then && lines_follow(then, now, MAX(first - NEARBY_LINES, 1), last + NEARBY_LINES).fate !=
                    LINES_UNCHANGED;
    if (then)
        return lines_follow(then, now, first, last);
    /* As in a fork, only the quote is left to go by. */
    const char *text = json_string(added, "quote", "");
    g_autoptr(GBytes) quote = g_bytes_new(text, strlen(text)),
                      there = lines_slice(now, first, last);
    int found = g_bytes_equal(quote, there) ? first : lines_find(now, quote);

    return found ? (LinePlace){ found, found + last - first, LINES_UNCHANGED }
                 : (LinePlace){ first, last, LINES_CHANGED };
}

/* A file that is not pending is in the view as the user has it. */
static LinePlace place_of(const Comments *comments, Comment *comment, const ChangeFile *file)
{
    if (file && g_strcmp0(comment->placed_in, file->id) == 0)
        return comment->place;
    g_autoptr(GBytes) own =
        file ? NULL
             : reviewed_content_of_user(comments->agent, json_string(comment->added, "path", ""));

    g_free(comment->placed_in);
    comment->placed_in = file ? g_strdup(file->id) : NULL;
    comment->place = follow(comments, comment,
                            !file                              ? own
                            : json_true(comment->added, "old") ? file->before
                                                               : file->after);
    return comment->place;
}

static gboolean removes_any(const ChangeFile *file, LinePlace place)
{
    for (guint h = 0; file && h < file->hunks->len; h++) {
        const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[h])->lines;

        for (guint i = 0; i < lines->len; i++) {
            const ChangeLine *line = &g_array_index(lines, ChangeLine, i);

            if (line->origin == '-' && line->old_line >= place.first &&
                line->old_line <= place.last)
                return TRUE;
        }
    }
    return FALSE;
}

static void describe(const Comments *comments, Comment *comment, const Change *change, cJSON *row)
{
    static const char *const fates[] = {
        [LINES_UNCHANGED] = "unchanged", [LINES_CHANGED] = "changed", [LINES_REMOVED] = "removed"
    };
    const cJSON *added = comment->added;
    const ChangeFile *file = file_of(comment, change);

    json_set_copy(row, "id", json_get(added, "comment"));
    json_set_copy(row, "text", json_get(added, "text"));
    json_set_bool(row, "sent", comment->sent);
    json_set_string(row, "path", file ? file->path : json_string(added, "path", NULL));
    if (!json_get(added, "line")) {
        if (file)
            json_set_string(row, "fate",
                            json_is(added, "version", file_id_new_side(file->id)) ? "unchanged"
                                                                                  : "changed");
        return;
    }
    LinePlace place = place_of(comments, comment, file);
    gboolean is_back =
        json_true(added, "old") && place.fate == LINES_UNCHANGED && !removes_any(file, place);

    json_set_number(row, "line", place.first);
    json_set_number(row, "end_line", place.last);
    json_set_copy(row, "old", json_get(added, "old"));
    json_set_copy(row, "quote", json_get(added, "quote"));
    json_set_string(row, "fate", is_back ? "restored" : fates[place.fate]);
    if (json_is(row, "fate", "unchanged") && comment->changed_nearby)
        json_set_bool(row, "changed_nearby", TRUE);
}

cJSON *comments_describe(Comments *comments, const Change *change)
{
    cJSON *rows = cJSON_CreateArray();
    g_auto(GStrv) answers = review_answers_find(comments->agent->lead->conversation,
                                                comments->sent_seq, comments->sent_count);

    for (guint i = 0; i < comments->all->len; i++) {
        Comment *comment = comments->all->pdata[i];
        cJSON *row = json_append_object(rows);

        describe(comments, comment, change, row);
        if (answers && comment->sent)
            json_set_string(row, "answer", answers[comment->number - 1]);
    }
    return rows;
}

/* Sending */

static void append_quote(GString *message, const char *quote)
{
    g_autoptr(GString) fence = g_string_new("```");

    while (strstr(quote, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(message, "%s\n%s%s%s\n", fence->str, quote,
                           g_str_has_suffix(quote, "\n") ? "" : "\n", fence->str);
}

static void append_comment(GString *message, const cJSON *row, guint number)
{
    int first = (int)json_int(row, "line", 0), last = (int)json_int(row, "end_line", 0);

    g_string_append_printf(message, "\n\n%u. On %s", number,
                           json_string(row, "path", "the whole change"));
    if (first)
        g_string_append_printf(message, ":%d", first);
    if (last > first)
        g_string_append_printf(message, "-%d", last);
    if (json_true(row, "old"))
        g_string_append(message, " of the original, which you removed");
    else if (first && !json_is(row, "fate", "unchanged"))
        g_string_append(message, ", which has changed since it read");
    g_string_append(message, ":\n");
    if (!text_is_blank(json_string(row, "quote", NULL)))
        append_quote(message, json_string(row, "quote", ""));
    g_string_append(message, json_string(row, "text", ""));
}

char *comments_message(Comments *comments, const Change *change)
{
    g_autoptr(cJSON) rows = comments_describe(comments, change);
    GString *message = g_string_new(REVIEW_OPENING " End with a line for each, by its number.");
    const cJSON *row;
    guint number = 0;

    cJSON_ArrayForEach (row, rows)
        if (!json_true(row, "sent"))
            append_comment(message, row, ++number);
    return g_string_free(message, FALSE);
}

void comments_mark_sent(Comments *comments)
{
    log_take(comments, event_new("send", 0));
}

void comments_follow_answer(Comments *comments, const Change *before, const Change *after)
{
    for (guint i = comments->all->len; i-- > 0;) {
        const Comment *comment = comments->all->pdata[i];

        if (comment->sent &&
            (!after->files->len || (file_of(comment, before) && !file_of(comment, after))))
            log_take(comments, event_new("delete", json_int(comment->added, "comment", 0)));
    }
}
