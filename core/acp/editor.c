#include "core/acp/editor.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "core/acp/session.h"
#include "core/acp/wire.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/session/sessions.h"

enum {
    LINE_BYTES = 64 << 20,
    TITLE_CHARACTERS = 80,
};

static const char greeting[] =
    "{\"protocolVersion\":1,\"authMethods\":[],"
    "\"agentInfo\":{\"name\":\"" PACKAGE_NAME "\",\"version\":\"" PACKAGE_VERSION "\"},"
    "\"agentCapabilities\":{\"loadSession\":true,"
    "\"promptCapabilities\":{\"embeddedContext\":true},\"mcpCapabilities\":{\"http\":true},"
    "\"sessionCapabilities\":{\"list\":{},\"close\":{}}}}";

typedef struct {
    const AcpHost *host;
    GPtrArray *sessions; /* AcpSession */
} EditorPeer;

typedef struct {
    const cJSON *id, *params;
    AcpSession *session; /* That of "sessionId", if it is open. */
} EditorCall;

static gboolean initialize(G_GNUC_UNUSED EditorPeer *editor, const EditorCall *request,
                           GError **error)
{
    acp_respond_take(request->id, json_parse(greeting, -1, error));
    return TRUE;
}

/* [{"name", "value"}] as an object. */
static void fold_pairs(cJSON *server, const char *key)
{
    cJSON *folded = cJSON_CreateObject();
    const cJSON *pairs = json_get(server, key), *pair;

    cJSON_ArrayForEach (pair, pairs)
        json_set_string(folded, json_string(pair, "name", ""), json_string(pair, "value", ""));
    json_set_take(server, key, folded);
}

static cJSON *mcp_servers(const cJSON *params)
{
    cJSON *servers = cJSON_CreateObject();
    const cJSON *listed = json_get(params, "mcpServers"), *entry;

    cJSON_ArrayForEach (entry, listed) {
        if (!cJSON_IsObject(entry))
            continue;
        cJSON *server = cJSON_Duplicate(entry, TRUE);
        fold_pairs(server, "env");
        fold_pairs(server, "headers");
        json_set_take(servers, json_string(entry, "name", "editor"), server);
    }
    return servers;
}

static const SessionOptions *enter(EditorPeer *editor, const char *cwd, const char *session,
                                   const GPtrArray **warnings, GError **error)
{
    if (!cwd || (g_path_is_absolute(cwd) && g_file_test(cwd, G_FILE_TEST_IS_DIR)))
        return editor->host->enter(editor->host->data, cwd, session, warnings, error);
    error_set(error, BELAY_ERROR_USAGE, "cwd must be the absolute path of a folder.");
    return NULL;
}

static gboolean open_session(EditorPeer *editor, const EditorCall *request, const char *load,
                             GError **error)
{
    const GPtrArray *warnings;
    const SessionOptions *options =
        enter(editor, json_string(request->params, "cwd", ""), load, &warnings, error);
    AcpSession *session = options ? acp_session_new_take(options, warnings, request->id, load,
                                                         mcp_servers(request->params), error)
                                  : NULL;

    if (session)
        g_ptr_array_add(editor->sessions, session);
    return session != NULL;
}

static gboolean session_new(EditorPeer *editor, const EditorCall *request, GError **error)
{
    return open_session(editor, request, NULL, error);
}

static gboolean session_load(EditorPeer *editor, const EditorCall *request, GError **error)
{
    const char *id = json_string(request->params, "sessionId", "");

    if (!*id)
        return error_set(error, BELAY_ERROR_USAGE, "sessionId is missing.");
    g_ptr_array_remove(editor->sessions, request->session);
    return open_session(editor, request, id, error);
}

static gboolean session_list(EditorPeer *editor, const EditorCall *request, GError **error)
{
    const char *cwd = json_string(request->params, "cwd", NULL);

    const GPtrArray *warnings;
    const SessionOptions *options = enter(editor, cwd, NULL, &warnings, error);
    g_autoptr(cJSON) found =
        options ? sessions_list(options->project, options->settings, error) : NULL;

    if (!found)
        return FALSE;
    cJSON *result = cJSON_CreateObject(), *sessions = cJSON_AddArrayToObject(result, "sessions");
    const cJSON *row;
    cJSON_ArrayForEach (row, found) {
        cJSON *session = json_append_object(sessions);
        g_autofree char *title = text_headline(json_string(row, "goal", ""), TITLE_CHARACTERS);
        g_autoptr(GDateTime) time =
            g_date_time_new_from_unix_utc(json_int(row, "updated", 0) / 1000);
        g_autofree char *updated = g_date_time_format_iso8601(time);

        json_set_copy(session, "sessionId", json_get(row, "id"));
        json_set_string(session, "cwd", cwd ? cwd : options->project->start);
        json_set_string(session, "title", title);
        json_set_string(session, "updatedAt", updated);
    }
    acp_respond_take(request->id, result);
    return TRUE;
}

static void append_block(GString *text, const cJSON *block)
{
    const cJSON *resource = json_get(block, "resource");
    const char *uri = json_string(resource ? resource : block, "uri", NULL);
    g_autofree char *path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;

    if (text->len && !g_ascii_isspace(text->str[text->len - 1]))
        g_string_append_c(text, ' ');
    if (json_is(block, "type", "text"))
        g_string_append(text, json_string(block, "text", ""));
    else if (json_string(resource, "text", NULL))
        g_string_append_printf(text, "\n<attached from=\"%s\">\n%s\n</attached>\n",
                               path  ? path
                               : uri ? uri
                                     : "",
                               json_string(resource, "text", ""));
    else if (uri)
        g_string_append_printf(text, path ? "@\"%s\"" : "%s", path ? path : uri);
    else
        g_string_append(text, "[An attachment that belay cannot take is left out.]");
}

static gboolean session_prompt(G_GNUC_UNUSED EditorPeer *editor, const EditorCall *request,
                               GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const cJSON *blocks = json_get(request->params, "prompt"), *block;

    cJSON_ArrayForEach (block, blocks)
        append_block(text, block);
    if (text_is_blank(text->str))
        return error_set(error, BELAY_ERROR_USAGE, "The prompt is empty.");
    acp_session_prompt(request->session, request->id, g_strstrip(text->str));
    return TRUE;
}

static gboolean session_set_mode(G_GNUC_UNUSED EditorPeer *editor, const EditorCall *request,
                                 G_GNUC_UNUSED GError **error)
{
    acp_session_set_mode(request->session, request->id, json_string(request->params, "modeId", ""));
    return TRUE;
}

static gboolean session_close(EditorPeer *editor, const EditorCall *request,
                              G_GNUC_UNUSED GError **error)
{
    g_ptr_array_remove(editor->sessions, request->session);
    acp_respond_take(request->id, cJSON_CreateObject());
    return TRUE;
}

typedef struct {
    const char *name;
    gboolean needs_session;
    /* Sees to the response, unless it fails. */
    gboolean (*serve)(EditorPeer *editor, const EditorCall *request, GError **error);
} Method;

static const Method methods[] = {
    { "initialize", FALSE, initialize },        { "session/new", FALSE, session_new },
    { "session/load", FALSE, session_load },    { "session/list", FALSE, session_list },
    { "session/prompt", TRUE, session_prompt }, { "session/set_mode", TRUE, session_set_mode },
    { "session/close", TRUE, session_close },
};

static void serve_request(EditorPeer *editor, const char *name, const EditorCall *request)
{
    g_autoptr(GError) error = NULL;
    const Method *method = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_str_equal(methods[i].name, name))
            method = &methods[i];
    if (!method)
        acp_refuse(request->id, RPC_NO_SUCH_METHOD, "belay has no such method.");
    else if (method->needs_session && !request->session)
        acp_refuse(request->id, RPC_INVALID_PARAMS,
                   "No such session is open. Use session/new or session/load.");
    else if (!method->serve(editor, request, &error))
        acp_refuse(request->id, RPC_INVALID_PARAMS, error->message);
}

static void serve_line(gpointer data, const char *line, gsize length)
{
    EditorPeer *editor = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) message = json_parse(line, (gssize)length, &error);
    const char *method = json_string(message, "method", NULL);
    EditorCall request = { json_get(message, "id"), json_get(message, "params"), NULL };
    gboolean is_response = json_get(message, "result") || json_get(message, "error");

    for (guint i = 0; i < editor->sessions->len; i++) {
        AcpSession *session = editor->sessions->pdata[i];
        if (is_response)
            acp_session_respond(session, message);
        if (acp_session_id(session) &&
            json_is(request.params, "sessionId", acp_session_id(session)))
            request.session = session;
    }
    if (!message)
        acp_refuse(NULL, RPC_NOT_JSON, error->message);
    else if (!method && !is_response)
        acp_refuse(request.id, RPC_INVALID_REQUEST, "A request needs a method.");
    else if (method && request.id)
        serve_request(editor, method, &request);
    else if (request.session && json_is(message, "method", "session/cancel"))
        acp_session_cancel(request.session);
}

/* TRUE when stdin is ready, as opposed to only an agent. */
static gboolean wait_for_work(const EditorPeer *editor)
{
    guint count = editor->sessions->len;
    g_autofree struct pollfd *fds = g_new(struct pollfd, count + 1);

    for (guint i = 0; i <= count; i++)
        fds[i] = (struct pollfd){
            .fd = i < count ? acp_session_fd(editor->sessions->pdata[i]) : STDIN_FILENO,
            .events = POLLIN,
        };
    return poll(fds, count + 1, -1) > 0 && fds[count].revents;
}

gboolean acp_serve(const AcpHost *host, GError **error)
{
    g_autoptr(GPtrArray) sessions =
        g_ptr_array_new_with_free_func((GDestroyNotify)acp_session_free);
    g_autoptr(GString) unread = g_string_new(NULL);
    EditorPeer editor = { host, sessions };

    while (unread->len <= LINE_BYTES) {
        char chunk[1 << 16];
        gboolean has_input = wait_for_work(&editor);

        for (guint i = sessions->len; i-- > 0;)
            if (!acp_session_pump(sessions->pdata[i]))
                g_ptr_array_remove_index(sessions, i);
        if (!has_input)
            continue;
        ssize_t length = read(STDIN_FILENO, chunk, sizeof chunk);
        if (length == 0 || (length < 0 && errno != EINTR && errno != EAGAIN))
            return TRUE;
        g_string_append_len(unread, chunk, MAX(length, 0));
        rpc_split_lines(unread, MAX(length, 0), serve_line, &editor);
    }
    return error_set(error, BELAY_ERROR_USAGE, "The editor sent a message of more than %d MiB.",
                     LINE_BYTES >> 20);
}
