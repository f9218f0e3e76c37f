#include "core/acp/session.h"

#include "core/acp/feed.h"
#include "core/acp/wire.h"
#include "core/base/text.h"
#include "core/session/connection.h"

typedef enum {
    PHASE_OPENING,
    PHASE_IDLE,
    PHASE_WORKING,   /* The agent's turn runs. */
    PHASE_QUESTION,  /* The model asked, and the next prompt is the answer. */
    PHASE_PREPARING, /* The turn is over, and the agent is asked what is pending. */
    PHASE_REVIEWING, /* The editor is asked whether to accept it. */
    PHASE_SETTLING,  /* The agent accepts or rejects it. */
} Phase;

struct AcpSession {
    Project *project;
    Settings *settings;
    cJSON *mcp_servers;
    SessionOptions options;
    Connection *connection;
    char *id;
    AcpFeed *feed;
    GPtrArray *warnings; /* Kept for the first prompt, before which an editor shows no message. */

    Phase phase;
    cJSON *owed;        /* The id of the editor's request that opens it, or of its prompt. */
    gint64 awaited;     /* Our request to the agent whose "done" moves the phase on. */
    gint64 asked;       /* Our request to the editor for permission; 0 for none. */
    gboolean cancelled; /* The editor has cancelled this prompt. */
    const char *stop_reason;
    char *evidence;
    char *review_id;
    char *commits;   /* Words for those that wait; or NULL. */
    char *change_id; /* Of the change that the editor is asked about. */
    gint64 gate;     /* The seq of the gate or question that it is asked. */
};

static const AcpOption modes[] = {
    { "normal", "Normal", NULL },
    { "strict", "Ask for every edit and command", NULL },
    { "plan", "Plan only", NULL },
};

AcpSession *acp_session_new_take(const SessionOptions *options, const GPtrArray *warnings,
                                 const cJSON *id, const char *load, cJSON *mcp_servers,
                                 GError **error)
{
    Project *project = project_find(options->project->start, error);

    if (!project) {
        cJSON_Delete(mcp_servers);
        return NULL;
    }
    AcpSession *session = g_new0(AcpSession, 1);
    session->project = project;
    session->settings = settings_copy(options->settings);
    session->mcp_servers = mcp_servers;
    session->owed = cJSON_Duplicate(id, TRUE);
    session->id = g_strdup(load);
    session->feed = load ? acp_feed_new(session->id, project) : NULL;
    session->warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < warnings->len; i++)
        g_ptr_array_add(session->warnings, g_strdup(warnings->pdata[i]));
    session->options = *options;
    session->options.project = project;
    session->options.settings = session->settings;
    session->options.session = session->id;
    session->options.mcp_servers = mcp_servers;
    session->options.on_gate = ON_GATE_ASK;
    session->options.converses = TRUE;
    session->connection = connection_open(
        &(ConnectionSpec){ .options = &session->options,
                           .hello = { .role = CLIENT_SCREEN, .from_seq = 1, .takes_over = TRUE },
                           .kind = SERVER_OWNED },
        error);
    if (session->connection)
        return session;
    g_clear_pointer(&session->owed, cJSON_Delete); /* The caller answers it. */
    acp_session_free(session);
    return NULL;
}

static void respond_take(AcpSession *session, cJSON *result)
{
    acp_respond_take(session->owed, result);
    g_clear_pointer(&session->owed, cJSON_Delete);
}

static void refuse(AcpSession *session, const char *message)
{
    if (session->owed)
        acp_refuse(session->owed, RPC_INTERNAL, message);
    g_clear_pointer(&session->owed, cJSON_Delete);
    session->phase = PHASE_IDLE;
}

static void end_prompt(AcpSession *session, Phase next)
{
    cJSON *result = cJSON_CreateObject();

    json_set_string(result, "stopReason", session->cancelled ? "cancelled" : session->stop_reason);
    respond_take(session, result);
    session->phase = next;
    session->asked = session->awaited = 0;
}

void acp_session_free(AcpSession *session)
{
    g_clear_pointer(&session->connection, connection_free);
    session->cancelled = TRUE;
    if (session->owed && session->phase != PHASE_OPENING)
        end_prompt(session, PHASE_IDLE);
    refuse(session, "The session was closed while it opened.");
    g_clear_pointer(&session->feed, acp_feed_free);
    project_free(session->project);
    settings_free(session->settings);
    cJSON_Delete(session->mcp_servers);
    g_ptr_array_unref(session->warnings);
    g_free(session->id);
    g_free(session->evidence);
    g_free(session->review_id);
    g_free(session->commits);
    g_free(session->change_id);
    g_free(session);
}

const char *acp_session_id(const AcpSession *session)
{
    return session->id;
}

int acp_session_fd(const AcpSession *session)
{
    return connection_fd(session->connection);
}

static gint64 ask_agent(AcpSession *session, const char *type, const char *key, const char *value)
{
    cJSON *request = json_typed(type);

    json_set_string(request, key, value);
    return connection_send_take(session->connection, request);
}

static cJSON *answer_new(const AcpSession *session, const char *decision)
{
    cJSON *request = json_typed("answer");

    json_set_number(request, "gate", (double)session->gate);
    json_set_string(request, "decision", decision);
    return request;
}

/* Review */

static void prepare_review(AcpSession *session)
{
    session->phase = PHASE_PREPARING;
    session->awaited = ask_agent(session, "diff", NULL, NULL);
}

static void ask_review(AcpSession *session, const Change *change)
{
    static const AcpOption options[] = {
        { "accept", "Accept", "allow_once" },
        { "later", "Not now", "reject_once" },
        { "reject", "Discard the change", "reject_once" },
    };
    guint files = change->files->len;

    g_free(session->change_id);
    session->change_id = change_id(change);
    g_free(session->review_id);
    session->review_id = g_uuid_string_random();
    cJSON *call = acp_call_new("tool_call", session->review_id, "pending");
    json_set_printf(call, "title", "Apply the change to %u file%s (+%u -%u)", files,
                    files == 1 ? "" : "s", change->added, change->removed);
    json_set_string(call, "kind", "edit");
    if (!text_is_blank(session->evidence))
        acp_call_add_text(call, session->evidence);
    acp_call_add_change(call, session->project->root, change);
    acp_update_take(session->id, cJSON_Duplicate(call, TRUE));
    session->asked = acp_ask_take(session->id, call, options, G_N_ELEMENTS(options));
    session->phase = PHASE_REVIEWING;
}

static void end_review(AcpSession *session, gboolean applied, const char *text)
{
    acp_update_take(session->id, acp_call_new("tool_call_update", session->review_id,
                                              applied ? "completed" : "failed"));
    acp_feed_remark(session->feed, text);
    end_prompt(session, PHASE_IDLE);
}

static void decide_review(AcpSession *session, const char *choice)
{
    if (!g_str_equal(choice, "accept") && !g_str_equal(choice, "reject")) {
        end_review(session, FALSE,
                   "The change waits, and your files are as they were. /review "
                   "shows it again.");
        return;
    }
    session->phase = PHASE_SETTLING;
    cJSON *request = json_typed(choice);
    json_set_string(request, "change", session->change_id);
    if (g_str_equal(choice, "accept"))
        json_set_bool(request, "here", TRUE);
    session->awaited = connection_send_take(session->connection, request);
}

/* The agent's events */

static void on_ready(AcpSession *session, const Event *event)
{
    if (session->phase != PHASE_OPENING)
        return;
    cJSON *result = cJSON_CreateObject(), *state = cJSON_AddObjectToObject(result, "modes");
    cJSON *available = cJSON_AddArrayToObject(state, "availableModes");

    if (!session->id) {
        session->id = g_strdup(json_string(event->json, "session", ""));
        session->feed = acp_feed_new(session->id, session->project);
        json_set_string(result, "sessionId", session->id);
    }
    json_set_string(state, "currentModeId", json_string(event->json, "mode", modes[0].id));
    for (gsize i = 0; i < G_N_ELEMENTS(modes); i++) {
        cJSON *mode = json_append_object(available);
        json_set_string(mode, "id", modes[i].id);
        json_set_string(mode, "name", modes[i].name);
    }
    respond_take(session, result);
    session->phase = PHASE_IDLE;

    cJSON *update = acp_update_new("available_commands_update");
    cJSON *command = json_append_object(cJSON_AddArrayToObject(update, "availableCommands"));
    json_set_string(command, "name", "review");
    json_set_string(command, "description", "Show the pending change, to accept or discard it");
    acp_update_take(session->id, update);
}

static char *describe_gate(const cJSON *gate)
{
    g_autofree char *subject = text_printable(json_string(gate, "subject", ""));
    g_auto(GStrv) files = json_strv(gate, "files");
    GString *text = g_string_new(subject);

    g_string_replace(g_string_prepend_c(text, '\n'), "\n", "\n    ", 0);
    g_string_prepend(g_string_prepend_c(text, '\n'), json_string(gate, "reason", ""));
    g_string_append_c(text, '\n');
    for (char **file = files; *file; file++)
        g_string_append_printf(text, "\n- %s", *file);
    if (json_get(gate, "warning"))
        g_string_append_printf(text, "\n\n%s", json_string(gate, "warning", ""));
    return g_string_free(text, FALSE);
}

static void on_approval(AcpSession *session, const Event *event)
{
    if (session->phase != PHASE_WORKING || session->cancelled)
        return;
    const char *id = json_string(event->json, "id", "");
    const char *rule = json_string(event->json, "rule", NULL);
    gboolean after = json_true(event->json, "after");
    g_autofree char *text = describe_gate(event->json);
    g_autofree char *always =
        rule ? g_strdup_printf("Always: %s (%s)", rule, json_string(event->json, "scope", ""))
             : NULL;
    const AcpOption options[] = {
        { "yes", after ? "Keep" : "Allow", "allow_once" },
        { "always", always, "allow_always" },
        { "no", after ? "Undo" : "Refuse", "reject_once" },
    };
    const cJSON *announced = acp_feed_call(session->feed, id);
    cJSON *call = announced ? cJSON_Duplicate(announced, TRUE) : acp_call_new(NULL, id, NULL);

    session->gate = json_int(event->json, "seq", 0);
    json_set_string(call, "status", "pending");
    acp_call_add_text(call, text);
    session->asked = acp_ask_take(session->id, call, options, G_N_ELEMENTS(options));
}

static void on_question(AcpSession *session, const Event *event)
{
    session->gate = json_int(event->json, "seq", 0);
    if (session->phase == PHASE_WORKING && !session->cancelled)
        end_prompt(session, PHASE_QUESTION);
}

/* Another client may have answered first, and the editor's answer would then be for nothing. */
static void on_answer(AcpSession *session, const Event *event)
{
    if (json_int(event->json, "gate", 0) != session->gate)
        return;
    if (session->phase == PHASE_WORKING)
        session->asked = 0;
    else if (session->phase == PHASE_QUESTION)
        session->phase = PHASE_IDLE;
}

static void on_change(AcpSession *session, const Event *event)
{
    text_assign(&session->evidence, json_string(event->json, "evidence_text", NULL));
    text_assign(&session->commits, json_string(json_get(event->json, "commits"), "summary", NULL));
}

/* The protocol has a way to show changed files, but none for commits. */
static void mention_commits(const AcpSession *session)
{
    g_autofree char *text = g_strdup_printf(
        "\n\nThe agent has made %s. In a terminal, `belay diff --commits` shows that, and `belay "
        "accept --commits` takes it.\n",
        session->commits ? session->commits : "");

    if (session->commits)
        acp_say(session->id, "agent_message_chunk", text);
}

static void on_end(AcpSession *session, const Event *event)
{
    if (session->phase == PHASE_QUESTION)
        session->phase = PHASE_IDLE;
    if (session->phase != PHASE_WORKING)
        return;
    if (json_is(event->json, "status", "budget"))
        session->stop_reason = "max_turn_requests";
    if (session->cancelled || json_is(event->json, "status", "interrupted")) {
        session->cancelled = TRUE;
        end_prompt(session, PHASE_IDLE);
    } else if (json_is(event->json, "status", "error")) {
        refuse(session, json_string(event->json, "reason", "The model server failed."));
    } else {
        mention_commits(session);
        prepare_review(session);
    }
}

static void on_done(AcpSession *session, const Event *event)
{
    gboolean ok = json_true(event->json, "ok");
    const char *text = json_string(event->json, "error", json_string(event->json, "text", "Done."));

    if (!session->owed || json_int(event->json, "request", -1) != session->awaited)
        return;
    if (session->phase == PHASE_SETTLING)
        end_review(session, ok, text);
    else if (!ok && !session->cancelled)
        refuse(session, text);
    else if (session->phase == PHASE_WORKING && ok)
        return;
    else if (event->change && event->change->files->len && !session->cancelled)
        ask_review(session, event->change);
    else
        end_prompt(session, PHASE_IDLE);
}

static const struct {
    const char *type;
    void (*handle)(AcpSession *session, const Event *event);
} handlers[] = {
    { "ready", on_ready },   { "approval", on_approval }, { "question", on_question },
    { "answer", on_answer }, { "change", on_change },     { "end", on_end },
    { "done", on_done },
};

gboolean acp_session_pump(AcpSession *session)
{
    for (;;) {
        g_autoptr(Event) event = connection_poll(session->connection);

        if (!event)
            return TRUE;
        if (json_is(event->json, "type", "fatal")) {
            g_autofree char *why = text_printable(json_string(event->json, "error", ""));

            g_printerr("belay: %s\n", why);
            refuse(session, json_string(event->json, "error", ""));
            return FALSE;
        }
        if (session->feed)
            acp_feed_event(session->feed, event->json, session->phase == PHASE_OPENING);
        else if (json_is(event->json, "type", "notice"))
            g_ptr_array_add(session->warnings, g_strdup(json_string(event->json, "text", "")));
        for (gsize i = 0; i < G_N_ELEMENTS(handlers); i++)
            if (json_is(event->json, "type", handlers[i].type))
                handlers[i].handle(session, event);
    }
}

/* The editor's requests */

void acp_session_prompt(AcpSession *session, const cJSON *id, const char *text)
{
    if (session->owed) {
        acp_refuse(id, RPC_INVALID_REQUEST, "The session is busy. Wait for it, or cancel first.");
        return;
    }
    cJSON *request =
        session->phase == PHASE_QUESTION ? answer_new(session, "yes") : json_typed("message");

    for (; session->warnings->len; g_ptr_array_remove_index(session->warnings, 0))
        acp_feed_remark(session->feed, session->warnings->pdata[0]);
    session->owed = cJSON_Duplicate(id, TRUE);
    session->cancelled = FALSE;
    session->stop_reason = "end_turn";
    if (session->phase == PHASE_IDLE && g_str_equal(text, "/review")) {
        cJSON_Delete(request);
        prepare_review(session);
        return;
    }
    json_set_string(request, "text", text);

    session->phase = PHASE_WORKING;
    session->awaited = connection_send_take(session->connection, request);
}

void acp_session_set_mode(AcpSession *session, const cJSON *id, const char *mode)
{
    Mode known;

    if (!mode_from_name(mode, &known)) {
        acp_refuse(id, RPC_INVALID_PARAMS, "modeId must be normal, strict or plan.");
        return;
    }
    ask_agent(session, "set_mode", "mode", mode);
    acp_respond_take(id, cJSON_CreateObject());
}

void acp_session_cancel(AcpSession *session)
{
    session->cancelled = TRUE;
    session->asked = 0;
    if (session->phase == PHASE_REVIEWING)
        decide_review(session, "later");
    else if (session->phase == PHASE_WORKING)
        connection_interrupt(session->connection);
}

void acp_session_respond(AcpSession *session, const cJSON *response)
{
    const cJSON *outcome = json_get(json_get(response, "result"), "outcome");
    const char *choice =
        json_is(outcome, "outcome", "selected") ? json_string(outcome, "optionId", "") : "";

    if (!session->asked || json_int(response, "id", 0) != session->asked)
        return;
    session->asked = 0;
    if (json_is(outcome, "outcome", "cancelled"))
        acp_session_cancel(session);
    else if (session->phase == PHASE_REVIEWING)
        decide_review(session, choice);
    else
        connection_send_take(
            session->connection,
            answer_new(session, g_str_equal(choice, "yes") || g_str_equal(choice, "always")
                                    ? choice
                                    : "no"));
}
