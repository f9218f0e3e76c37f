#include "core/session/rounds.h"

#include "core/agent/view.h"
#include "core/session/reviewed-content.h"

enum {
    /* Of files that have changed since a screen was sent them. Its user may be writing a comment.
     */
    KEPT_BYTES = 16 << 20,
    KEPT_VERSIONS = 1000,
};

struct Rounds {
    Agent *agent;
    Comments *comments;
    Seen *seen;
    Change *change; /* The last that was sent; or NULL. */
    GQueue earlier; /* FileVersion, the newest first. */
    gsize earlier_bytes;
    gboolean is_answered; /* An answer has left nothing pending, and stands. */
};

Rounds *rounds_new(Agent *agent)
{
    return g_memdup2(&(Rounds){ .agent = agent }, sizeof(Rounds));
}

void rounds_free(Rounds *rounds)
{
    /* The stored contents go only now, since a take-back could have needed them for as long as the
     * session was open. */
    if (rounds->is_answered && !seen_has_ticks(rounds->seen) &&
        !comments_count(rounds->comments, FALSE))
        reviewed_content_drop_all(rounds->agent);
    g_clear_pointer(&rounds->comments, comments_free);
    g_clear_pointer(&rounds->seen, seen_free);
    g_clear_pointer(&rounds->change, change_unref);
    g_queue_clear_full(&rounds->earlier, (GDestroyNotify)file_version_free);
    g_free(rounds);
}

Comments *rounds_comments(Rounds *rounds)
{
    if (!rounds->comments)
        rounds->comments = comments_load(rounds->agent);
    return rounds->comments;
}

Seen *rounds_seen(Rounds *rounds)
{
    if (!rounds->seen)
        rounds->seen = seen_load(rounds->agent);
    return rounds->seen;
}

void rounds_announce(Rounds *rounds)
{
    const Audience *audience = &rounds->agent->audience;

    if (!rounds->change || !audience->has_screen(audience->data))
        return;
    cJSON *event = json_typed("review_state");
    json_set_take(event, "comments", comments_describe(rounds_comments(rounds), rounds->change));
    seen_describe(rounds_seen(rounds), rounds->change, event);
    agent_send_take(rounds->agent, event);
}

static gsize size_of(const FileVersion *version)
{
    return (version->before ? g_bytes_get_size(version->before) : 0) +
           (version->after ? g_bytes_get_size(version->after) : 0);
}

static void keep_replaced(Rounds *rounds, const Change *old, const Change *new)
{
    guint at = 0;

    for (guint i = 0; i < old->files->len; i++) {
        const ChangeFile *file = old->files->pdata[i], *now = NULL;

        /* Both are sorted by path. */
        while (at < new->files->len && strcmp((now = new->files->pdata[at])->path, file->path) < 0)
            at++;
        if (now && g_str_equal(now->path, file->path) && g_str_equal(now->id, file->id))
            continue;
        g_queue_push_head(&rounds->earlier, file_version_new(file));
        rounds->earlier_bytes += size_of(rounds->earlier.head->data);
    }
    while (rounds->earlier_bytes > KEPT_BYTES || rounds->earlier.length > KEPT_VERSIONS) {
        rounds->earlier_bytes -= size_of(rounds->earlier.tail->data);
        file_version_free(g_queue_pop_tail(&rounds->earlier));
    }
}

void rounds_on_change(Rounds *rounds, Change *change)
{
    g_autoptr(Change) old = rounds->change;

    rounds->change = change_ref(change);
    if (old)
        keep_replaced(rounds, old, change);
    rounds_announce(rounds);
}

const FileVersion *rounds_find_version(const Rounds *rounds, const char *path, const char *id)
{
    for (const GList *link = rounds->earlier.head; link; link = link->next) {
        const FileVersion *version = link->data;

        if (g_str_equal(version->path, path) && g_str_equal(version->id, id))
            return version;
    }
    return NULL;
}

void rounds_follow_answer(Rounds *rounds, const Change *before)
{
    if (seen_is_empty(rounds_seen(rounds)) && !comments_count(rounds_comments(rounds), TRUE))
        return;
    g_autoptr(Change) after = agent_view_change(rounds->agent, NULL);

    if (!after)
        return;
    seen_follow_answer(rounds->seen, before, after);
    comments_follow_answer(rounds_comments(rounds), before, after);
    rounds->is_answered = !after->files->len;
}

void rounds_follow_take_back(Rounds *rounds, const Change *before)
{
    g_autoptr(Change) after = agent_view_change(rounds->agent, NULL);

    rounds->is_answered = FALSE;
    if (after)
        seen_follow_take_back(rounds_seen(rounds), before, after);
}
