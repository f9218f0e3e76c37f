#include "core/acp/feed.h"

#include "core/acp/wire.h"
#include "core/base/text.h"
#include "core/protocol/sentence.h"

enum {
    TITLE_CHARACTERS = 200,
    LIVE_OUTPUT_BYTES = 2000,
};

struct AcpFeed {
    const char *session;
    const Project *project;
    cJSON *arguments; /* Of the calls that have not begun, by id. */
    cJSON *running;   /* Those that have, as they were announced. */
    GString *output;
    gboolean is_history, has_streamed;
};

typedef struct {
    const char *from, *to;
} Synonym;

static const Synonym tool_kinds[] = {
    { "read_file", "read" },      { "list_directory", "read" }, { "outline", "read" },
    { "skill", "read" },          { "write_file", "edit" },     { "edit_file", "edit" },
    { "search_files", "search" }, { "recall", "search" },       { "run_command", "execute" },
    { "job", "execute" },         { "plan", "think" },          { "remember", "think" },
    { "fetch_url", "fetch" },     { "search_web", "fetch" },    { NULL, "other" },
};

static const Synonym task_states[] = {
    { "doing", "in_progress" },
    { "done", "completed" },
    { "verified", "completed" },
    { NULL, "pending" },
};

static const char *translate(const Synonym *table, const char *word)
{
    while (table->from && !g_str_equal(table->from, word))
        table++;
    return table->to;
}

AcpFeed *acp_feed_new(const char *session, const Project *project)
{
    AcpFeed *feed = g_new0(AcpFeed, 1);

    feed->session = session;
    feed->project = project;
    feed->arguments = cJSON_CreateObject();
    feed->running = cJSON_CreateObject();
    feed->output = g_string_new(NULL);
    return feed;
}

void acp_feed_free(AcpFeed *feed)
{
    cJSON_Delete(feed->arguments);
    cJSON_Delete(feed->running);
    g_string_free(feed->output, TRUE);
    g_free(feed);
}

void acp_feed_remark(AcpFeed *feed, const char *text)
{
    g_autofree char *paragraph = g_strdup_printf("\n\n**belay:** %s\n\n", text);

    acp_say(feed->session, "agent_message_chunk", paragraph);
}

const cJSON *acp_feed_call(const AcpFeed *feed, const char *id)
{
    return json_get(feed->running, id);
}

static void on_user(AcpFeed *feed, const cJSON *event)
{
    if (feed->is_history && !json_get(event, "worker"))
        acp_say(feed->session, "user_message_chunk", json_string(event, "text", NULL));
}

static void on_delta(AcpFeed *feed, const cJSON *event)
{
    if (json_get(event, "worker"))
        return;
    acp_say(feed->session, "agent_thought_chunk", json_string(event, "reasoning", NULL));
    acp_say(feed->session, "agent_message_chunk", json_string(event, "text", NULL));
    feed->has_streamed = TRUE;
}

static void on_reply(AcpFeed *feed, const cJSON *event)
{
    const cJSON *calls = json_get(event, "calls"), *call;

    if (!feed->has_streamed)
        on_delta(feed, event);
    feed->has_streamed &= json_get(event, "worker") != NULL;
    cJSON_ArrayForEach (call, calls)
        json_set_take(feed->arguments, json_string(call, "id", ""),
                      json_parse(json_string(call, "arguments", ""), -1, NULL));
}

static void say_event(AcpFeed *feed, const cJSON *event)
{
    g_autofree char *text = event_chat_text(event);

    acp_feed_remark(feed, text);
}

static void on_retry(AcpFeed *feed, const cJSON *event)
{
    feed->has_streamed = FALSE;
    if (!feed->is_history)
        say_event(feed, event);
}

static void add_file(const AcpFeed *feed, cJSON *call, const cJSON *arguments, const cJSON *event)
{
    const char *given = json_string(arguments, "path", NULL);
    const char *after =
        json_string(arguments, "new_string", json_string(arguments, "content", NULL));

    if (!given || json_is(call, "kind", "other"))
        return;
    g_autofree char *path = g_canonicalize_filename(given, feed->project->start);
    json_set_string(json_append_object(cJSON_AddArrayToObject(call, "locations")), "path", path);
    const char *before = json_string(arguments, "old_string", json_string(event, "old_text", NULL));
    /* To an editor, a diff with no old text is a new file. */
    if (json_true(event, "overwrites") && !before)
        acp_call_add_text(call,
                          "This replaces a file that is too large, binary or secret to show.");
    else if (after)
        acp_call_add_diff(call, path, before, after);
}

static void on_call(AcpFeed *feed, const cJSON *event)
{
    const char *id = json_string(event, "id", ""), *name = json_string(event, "name", "");
    cJSON *call = acp_call_new("tool_call", id, "in_progress");
    cJSON *arguments = cJSON_DetachItemFromObjectCaseSensitive(feed->arguments, id);
    g_autofree char *whole = g_strconcat(name, " ", json_string(event, "subject", ""), NULL);
    g_autofree char *title = text_headline(whole, TITLE_CHARACTERS);

    json_set_string(call, "title", title);
    json_set_string(call, "kind", translate(tool_kinds, name));
    add_file(feed, call, arguments, event);
    json_set_take(call, "rawInput", arguments);
    json_set_copy(feed->running, id, call);
    g_string_truncate(feed->output, 0);
    acp_update_take(feed->session, call);
}

static void on_output(AcpFeed *feed, const cJSON *event)
{
    const char *id = json_string(event, "id", "");
    GString *output = feed->output;

    if (!acp_feed_call(feed, id))
        return;
    g_string_append(output, json_string(event, "text", ""));
    if (output->len > LIVE_OUTPUT_BYTES)
        g_string_erase(output, 0,
                       g_utf8_find_next_char(output->str + output->len - LIVE_OUTPUT_BYTES, NULL) -
                           output->str);
    cJSON *update = acp_call_new("tool_call_update", id, "in_progress");
    acp_call_add_text(update, output->str);
    acp_update_take(feed->session, update);
}

static void on_result(AcpFeed *feed, const cJSON *event)
{
    const char *id = json_string(event, "id", "");
    gboolean ok = json_true(event, "ok");

    if (!acp_feed_call(feed, id))
        on_call(feed, event);
    cJSON *update = acp_call_new("tool_call_update", id, ok ? "completed" : "failed");
    if (ok)
        json_set_copy(update, "content", json_get(acp_feed_call(feed, id), "content"));
    acp_call_add_text(update, json_string(event, "text", ""));
    acp_update_take(feed->session, update);
    cJSON_DeleteItemFromObjectCaseSensitive(feed->running, id);
}

static void on_check(AcpFeed *feed, const cJSON *event)
{
    g_autofree char *id = g_strdup_printf("check-%" G_GINT64_FORMAT, json_int(event, "seq", 0));
    cJSON *call = acp_call_new("tool_call", id, json_true(event, "ok") ? "completed" : "failed");

    json_set_printf(call, "title", "%s: %s",
                    json_is(event, "by", "model") ? "The model's check" : "Your check",
                    json_string(event, "command", ""));
    json_set_string(call, "kind", "execute");
    acp_call_add_text(call, json_string(event, "hidden_output", json_string(event, "output", "")));
    acp_update_take(feed->session, call);
}

static void on_plan(AcpFeed *feed, const cJSON *event)
{
    cJSON *update = acp_update_new("plan"), *entries = cJSON_AddArrayToObject(update, "entries");
    const cJSON *tasks = json_get(event, "tasks"), *task;

    cJSON_ArrayForEach (task, tasks) {
        cJSON *entry = json_append_object(entries);
        json_set_string(entry, "content", json_string(task, "title", json_string(task, "id", "")));
        json_set_string(entry, "priority", "medium");
        json_set_string(entry, "status", translate(task_states, json_string(task, "status", "")));
    }
    acp_update_take(feed->session, update);
}

static void on_question(AcpFeed *feed, const cJSON *event)
{
    g_auto(GStrv) choices = json_strv(event, "choices");
    g_autofree char *list = g_strjoinv("\n- ", choices);
    g_autofree char *text =
        g_strconcat("\n\n", json_string(event, "text", ""), *list ? "\n- " : "", list, NULL);

    acp_say(feed->session, "agent_message_chunk", text);
}

static void on_mode(AcpFeed *feed, const cJSON *event)
{
    cJSON *update = acp_update_new("current_mode_update");

    json_set_copy(update, "currentModeId", json_get(event, "mode"));
    acp_update_take(feed->session, update);
}

static void on_context(AcpFeed *feed, const cJSON *event)
{
    if (json_true(event, "window_guessed")) /* An editor would show it as a fact. */
        return;
    cJSON *update = acp_update_new("usage_update");

    json_set_number(update, "used", (double)json_int(event, "used", 0));
    json_set_number(update, "size", (double)json_int(event, "window", 0));
    acp_update_take(feed->session, update);
}

static void on_end(AcpFeed *feed, const cJSON *event)
{
    feed->has_streamed = FALSE;
    if (!json_is(event, "status", "finished") && !json_is(event, "status", "interrupted"))
        say_event(feed, event);
}

static const struct {
    const char *type;
    void (*show)(AcpFeed *feed, const cJSON *event);
} shown[] = {
    { "user", on_user },         { "delta", on_delta },   { "reply", on_reply },
    { "retry", on_retry },       { "notice", say_event }, { "call", on_call },
    { "output", on_output },     { "result", on_result }, { "check", on_check },
    { "plan", on_plan },         { "mode", on_mode },     { "context", on_context },
    { "question", on_question }, { "end", on_end },       { "proof", say_event },
    { "progress", say_event },
};

void acp_feed_event(AcpFeed *feed, const cJSON *event, gboolean is_history)
{
    feed->is_history = is_history;
    for (gsize i = 0; i < G_N_ELEMENTS(shown); i++)
        if (json_is(event, "type", shown[i].type))
            shown[i].show(feed, event);
}
