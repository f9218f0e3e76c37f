#include "core/session/messages.h"

#include "core/agent/context.h"
#include "core/agent/models.h"
#include "core/agent/named-files.h"
#include "core/agent/view.h"
#include "core/base/text.h"

enum {
    MAX_MESSAGE_BYTES = 4 << 20,
    MAX_ATTACHMENT_BYTES = 8 << 20,
};

/* What a word after @ turned out to name. */
typedef struct {
    char *path;
    GBytes *content; /* NULL where it cannot be read, and `error` says why. */
    GError *error;
} Mention;

static void mention_clear(gpointer data)
{
    Mention *mention = data;

    g_free(mention->path);
    g_clear_pointer(&mention->content, g_bytes_unref);
    g_clear_error(&mention->error);
}

/* Punctuation after the name may belong to the sentence. */
static void read_mention(Workspace *ws, Mention *mention)
{
    char *path = mention->path;

    for (gsize end = strlen(path);; path[--end] = '\0') {
        g_clear_error(&mention->error);
        mention->content = workspace_read(ws, path, MAX_ATTACHMENT_BYTES, &mention->error);
        if (mention->content || end <= 1 || !strchr(".,;:!?)", path[end - 1]))
            return;
    }
}

static GArray *read_mentions(Agent *agent, const char *text)
{
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(Mention));

    g_array_set_clear_func(mentions, mention_clear);
    if (!strchr(text, '@'))
        return mentions;
    g_autoptr(GRegex) pattern = g_regex_new("(?<!\\S)@(?|\"([^\"\\n]+)\"|(\\S+))", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (g_regex_match(pattern, text, 0, &match))
        agent_view_refresh(agent, NULL); /* If that fails, so does each read, and says why. */
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        Mention mention = { .path = g_match_info_fetch(match, 1) };

        read_mention(agent->ws, &mention);
        g_array_append_val(mentions, mention);
    }
    return mentions;
}

static gboolean is_image(const Mention *mention)
{
    return mention->content && image_media_type(mention->content);
}

static gboolean can_see(Actor *lead, const char *path, GError **error)
{
    if (!models_prepare(lead, error))
        return FALSE;
    return model_info(lead->model)->vision != SUPPORT_NO ||
           error_set(error, BELAY_ERROR_USAGE,
                     "%s cannot see images, so %s was not sent. Choose a model with vision.",
                     model_info(lead->model)->name, path);
}

static void attach_image(Agent *agent, cJSON *event, const char *path, GBytes *content)
{
    g_autoptr(GError) error = NULL;

    if (!can_see(agent->lead, path, &error)) {
        agent_notice(agent, "warning", "@%s is not attached. %s", path, error->message);
        return;
    }
    g_autofree char *base64 =
        g_base64_encode(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    cJSON *images = json_get(event, "images");
    cJSON *image = json_append_object(images ? images : cJSON_AddArrayToObject(event, "images"));

    json_set_string(image, "media_type", image_media_type(content));
    json_set_string(image, "base64", base64);
}

static void attach_text(Agent *agent, cJSON *event, const char *path, GBytes *content)
{
    const char *bytes = g_bytes_get_data(content, NULL);
    g_autofree char *valid =
        g_utf8_make_valid(bytes ? bytes : "", (gssize)g_bytes_get_size(content));
    g_autofree char *masked = policy_mask(agent->policy, valid);
    g_autofree char *shown = text_clip(masked, context_room(agent->lead), "read_file has them.");

    json_set_printf(event, "attached", "%s\n\n[belay] The file %s:\n%s",
                    json_string(event, "attached", ""), path, shown);
}

/* A word after @ that names no file, like a decorator or a person, is only a word. */
static void attach(Agent *agent, cJSON *event, const Mention *mention)
{
    const char *path = mention->path;

    if (is_image(mention))
        attach_image(agent, event, path, mention->content);
    else if (mention->content && !change_is_binary(mention->content))
        attach_text(agent, event, path, mention->content);
    else if (mention->content || g_regex_match_simple("^[\\w/. -]+\\.\\w{1,4}$", path, 0, 0))
        agent_notice(agent, "warning", "@%s is not attached. %s", path,
                     mention->content ? "It is neither text nor an image."
                                      : mention->error->message);
}

gboolean messages_can_be_sent(Agent *agent, const char *text, GError **error)
{
    if (!models_choose(agent->lead, error))
        return FALSE;
    g_autoptr(GArray) mentions = read_mentions(agent, text);

    for (guint i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        if (is_image(mention))
            return can_see(agent->lead, mention->path, error);
    }
    return TRUE;
}

void messages_announce(Agent *agent)
{
    cJSON *event = json_typed("queue");
    cJSON *texts = cJSON_AddArrayToObject(event, "messages");
    const cJSON *message;

    json_set_number(event, "through", 0);
    cJSON_ArrayForEach (message, agent->state->inbox) {
        json_append_string(texts, json_string(message, "text", ""));
        json_set_number(event, "through", json_number(message, "seq", 0));
    }
    agent_send_take(agent, event);
}

gboolean messages_receive(Agent *agent, const char *text, gboolean steering, gboolean review,
                          GError **error)
{
    if (text_is_blank(text))
        return error_set(error, BELAY_ERROR_USAGE, "The message is empty.");
    if (strlen(text) > MAX_MESSAGE_BYTES)
        return error_set(error, BELAY_ERROR_USAGE,
                         "A message holds at most %d MiB. Put the rest in a file, and name it.",
                         MAX_MESSAGE_BYTES >> 20);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *masked = policy_mask(agent->policy, valid);
    cJSON *event = json_typed("received");

    json_set_string(event, "text", masked);
    json_set_bool(event, "steering", steering);
    if (review)
        json_set_bool(event, "review", TRUE);
    agent_log_take(agent, event);
    messages_announce(agent);
    return !event_log_error(agent->log) || agent_may_go_on(agent, error);
}

char *messages_withdraw(Agent *agent, gint64 first, gint64 last)
{
    g_autoptr(cJSON) inbox = cJSON_Duplicate(agent->state->inbox, TRUE);
    GString *text = g_string_new(NULL);
    const cJSON *message;

    cJSON_ArrayForEach (message, inbox) {
        gint64 seq = json_int(message, "seq", 0);

        if (seq < first || seq > last)
            continue;
        cJSON *event = json_typed("withdrawn");
        json_set_number(event, "received", (double)seq);
        agent_log_take(agent, event);
        g_string_append_printf(text, "%s%s", text->len ? "\n" : "",
                               json_string(message, "text", ""));
    }
    messages_announce(agent);
    return g_string_free(text, FALSE);
}

gboolean messages_open_new_work(const Agent *agent)
{
    const cJSON *message;

    cJSON_ArrayForEach (message, agent->state->inbox)
        if (!json_true(message, "steering"))
            return TRUE;
    return FALSE;
}

gboolean messages_speak_of_git(const char *text)
{
    return g_regex_match_simple(
        "\\b(git|(re)?commit(s|ted|ting)?|rebas\\w+|cherry.?pick\\w*|squash\\w*|"
        "amend|branch(es)?|push|pull request|PR|merge\\b.*\\b(main|master|conflicts?))\\b",
        text, G_REGEX_CASELESS, 0);
}

/* The first request has no room for this, so it comes with a message that seems to need it. */
static void attach_git_rules(const Agent *agent, cJSON *event)
{
    g_autofree char *branch = project_branch(agent->project);

    if (!branch || agent->state->assignment ||
        !messages_speak_of_git(json_string(event, "text", "")))
        return;
    json_set_printf(
        event, "attached",
        "%s\n\n[belay] If this calls for it, use git in the sandbox as usual: commit, "
        "branch, merge, cherry-pick, rebase, and resolve conflicts. There is no editor. "
        "Uncommitted edits may be the user's: rebase with --autostash. "
        "Leave the identity and settings alone, and end on a branch. The user reviews "
        "your commits and takes them. A push asks them to, and runs in their "
        "repository, whose HEAD stays on %s: run it alone, and name the branch.",
        json_string(event, "attached", ""), branch);
}

static void join_first(Agent *agent)
{
    const cJSON *inbox = agent->state->inbox;
    g_autoptr(cJSON) received = cJSON_Duplicate(inbox->child, TRUE);
    g_autoptr(GArray) mentions = read_mentions(
        agent, json_true(received, "review") ? "" : json_string(received, "text", ""));
    g_autoptr(cJSON) event = json_typed("user");

    json_set_copy(event, "text", json_get(received, "text"));
    json_set_copy(event, "steering", json_get(received, "steering"));
    json_set_copy(event, "review", json_get(received, "review"));
    json_set_copy(event, "received", json_get(received, "seq"));
    for (guint i = 0; i < mentions->len; i++)
        attach(agent, event, &g_array_index(mentions, Mention, i));
    named_files_attach(agent->lead, event);
    attach_git_rules(agent, event);
    /* The person may have withdrawn it while its files were read. */
    if (json_int(inbox->child, "seq", 0) == json_int(received, "seq", 0))
        agent_log_take(agent, g_steal_pointer(&event));
}

void messages_join(Agent *agent)
{
    while (agent->state->inbox->child && !event_log_error(agent->log))
        join_first(agent);
    messages_announce(agent);
}
