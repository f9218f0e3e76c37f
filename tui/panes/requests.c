#include "tui/panes/requests.h"

#include "core/base/text.h"
#include "core/protocol/commit-rows.h"

typedef struct {
    cJSON *json;
    OnDone on_done;
    gpointer self;
} OpenRequest;

static void request_free(gpointer request)
{
    cJSON_Delete(((OpenRequest *)request)->json);
    g_free(request);
}

struct Requests {
    Flash *flash;
    GQueue outbox;       /* Those not yet sent. */
    GHashTable *waiting; /* Those sent, by number. */
    gboolean interrupt;
    char *newest_change, *drawn_change;
    char *newest_commits, *drawn_commits;
    gint64 record, review;
};

Requests *requests_new(Flash *flash)
{
    Requests *requests = g_new0(Requests, 1);

    requests->flash = flash;
    requests->waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, request_free);
    return requests;
}

void requests_free(Requests *requests)
{
    g_queue_clear_full(&requests->outbox, request_free);
    g_hash_table_unref(requests->waiting);
    g_free(requests->newest_change);
    g_free(requests->drawn_change);
    g_free(requests->newest_commits);
    g_free(requests->drawn_commits);
    g_free(requests);
}

cJSON *requests_about_shown(const Requests *requests, const char *type)
{
    cJSON *request = json_typed(type);

    if (g_str_equal(type, "undo"))
        json_set_number(request, "record", (double)requests->record);
    else if (g_str_equal(type, "take_back"))
        json_set_number(request, "review", (double)requests->review);
    else if (g_str_has_suffix(type, "_commits"))
        json_set_string(request, "commits", requests->drawn_commits ? requests->drawn_commits : "");
    else
        json_set_string(request, "change", requests->drawn_change ? requests->drawn_change : "");
    return request;
}

void requests_send_take(Requests *requests, cJSON *request, OnDone on_done, gpointer self)
{
    g_queue_push_tail(&requests->outbox,
                      g_memdup2(&(OpenRequest){ request, on_done, self }, sizeof(OpenRequest)));
}

void requests_send(Requests *requests, const char *type, const char *key, const char *value)
{
    cJSON *request = json_typed(type);

    if (key)
        json_set_string(request, key, value);
    requests_send_take(requests, request, NULL, NULL);
}

void requests_interrupt(Requests *requests)
{
    requests->interrupt = TRUE;
}

gboolean requests_are_unanswered(const Requests *requests)
{
    return g_hash_table_size(requests->waiting) > 0;
}

cJSON *requests_next(Requests *requests)
{
    OpenRequest *request = g_queue_peek_head(&requests->outbox);

    return request ? g_steal_pointer(&request->json) : NULL;
}

void requests_sent(Requests *requests, gint64 number)
{
    g_hash_table_insert(requests->waiting, g_memdup2(&number, sizeof number),
                        g_queue_pop_head(&requests->outbox));
}

gboolean requests_take_interrupt(Requests *requests)
{
    gboolean wanted = requests->interrupt;

    requests->interrupt = FALSE;
    return wanted;
}

static void on_done(Requests *requests, const Event *done)
{
    gint64 number = json_int(done->json, "request", -1);
    const OpenRequest *request = g_hash_table_lookup(requests->waiting, &number);
    const char *text = json_string(done->json, "text", NULL);

    if (!request)
        return;
    if (!json_true(done->json, "ok"))
        flash_show(requests->flash, ROLE_FAILED, json_string(done->json, "error", "That failed."));
    else if (!request->on_done && !text_is_blank(text))
        flash_show(requests->flash, ROLE_TEXT, text);
    if (request->on_done)
        request->on_done(request->self, done);
    g_hash_table_remove(requests->waiting, &number);
}

void requests_on_event(Requests *requests, const Event *event)
{
    const cJSON *json = event->json;

    if (json_is(json, "type", "done")) {
        on_done(requests, event);
    } else if (json_is(json, "type", "deferred")) {
        flash_show(requests->flash, ROLE_WAITING, json_string(json, "text", ""));
    } else if (event_moves_take_back(json)) {
        requests->review = json_int(json, "seq", 0);
    } else if (json_is(json, "type", "change")) {
        text_assign(&requests->newest_change, json_string(json, "id", ""));
        text_assign(&requests->newest_commits, commits_listing_id(json_get(json, "commits")));
        requests->record = json_int(json, "record", 0);
    }
}

void requests_on_drawn(Requests *requests)
{
    text_assign(&requests->drawn_change, requests->newest_change);
    text_assign(&requests->drawn_commits, requests->newest_commits);
}
