#include "core/acp/wire.h"

#include <stdio.h>

static void send_take(cJSON *message)
{
    g_autofree char *line = json_print(message);

    puts(line);
    fflush(stdout);
    cJSON_Delete(message);
}

void acp_respond_take(const cJSON *id, cJSON *result)
{
    send_take(rpc_result_take(id, result));
}

void acp_refuse(const cJSON *id, RpcCode code, const char *message)
{
    send_take(rpc_error(id, code, message));
}

cJSON *acp_update_new(const char *kind)
{
    cJSON *update = cJSON_CreateObject();

    json_set_string(update, "sessionUpdate", kind);
    return update;
}

void acp_update_take(const char *session, cJSON *update)
{
    cJSON *params = cJSON_CreateObject();

    json_set_string(params, "sessionId", session);
    json_set_take(params, "update", update);
    send_take(rpc_request_take(0, "session/update", params));
}

static void set_text_content(cJSON *object, const char *text)
{
    cJSON *block = json_typed("text");

    json_set_string(block, "text", text);
    json_set_take(object, "content", block);
}

void acp_say(const char *session, const char *kind, const char *text)
{
    if (!text || !*text)
        return;
    cJSON *update = acp_update_new(kind);
    set_text_content(update, text);
    acp_update_take(session, update);
}

cJSON *acp_call_new(const char *kind, const char *id, const char *status)
{
    cJSON *call = acp_update_new(kind);

    json_set_string(call, "toolCallId", id);
    json_set_string(call, "status", status);
    return call;
}

static cJSON *add_content(cJSON *call, const char *type)
{
    cJSON *content = json_get(call, "content"), *item = json_typed(type);

    cJSON_AddItemToArray(content ? content : cJSON_AddArrayToObject(call, "content"), item);
    return item;
}

void acp_call_add_text(cJSON *call, const char *text)
{
    set_text_content(add_content(call, "content"), text);
}

void acp_call_add_diff(cJSON *call, const char *path, const char *before, const char *after)
{
    cJSON *diff = add_content(call, "diff");

    json_set_string(diff, "path", path);
    json_set_string(diff, "oldText", before);
    json_set_string(diff, "newText", after ? after : "");
}

static char *text_of(GBytes *bytes)
{
    gsize size = bytes ? g_bytes_get_size(bytes) : 0;

    return bytes ? g_utf8_make_valid(size ? g_bytes_get_data(bytes, NULL) : "", (gssize)size)
                 : NULL;
}

/* What a diff of two texts cannot show. */
static void add_remarks(cJSON *call, const ChangeFile *file, gboolean shown)
{
    g_autoptr(GString) remarks = g_string_new(NULL);

    if (file->status == FILE_RENAMED)
        g_string_append_printf(remarks, " It was %s.", file->old_path);
    if (file->old_mode && file->new_mode && file->old_mode != file->new_mode)
        g_string_append_printf(remarks, " Its mode becomes %o.", file->new_mode);
    g_string_append(remarks, file->status == FILE_DELETED ? " It is deleted." : "");
    g_string_append(remarks, shown ? "" : " It is binary, or too large to show.");
    g_string_append(remarks, file->conflict ? " It conflicts with your edit, so it waits." : "");
    g_string_append(remarks, file->touches_tests ? " It is a test, or runs tests." : "");
    g_string_append(remarks,
                    file->reverts_user ? " This takes back work that you have not committed." : "");
    g_autofree char *text = g_strconcat(file->path, ":", remarks->str, NULL);
    if (remarks->len)
        acp_call_add_text(call, text);
}

void acp_call_add_change(cJSON *call, const char *root, const Change *change)
{
    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        gboolean shown = !file->binary;
        g_autofree char *path = g_build_filename(root, file->path, NULL);
        g_autofree char *before = shown ? text_of(file->before) : NULL;
        g_autofree char *after = shown ? text_of(file->after) : NULL;

        add_remarks(call, file, shown);
        if (shown)
            acp_call_add_diff(call, path, before, after);
    }
}

gint64 acp_ask_take(const char *session, cJSON *call, const AcpOption *options, guint count)
{
    static gint64 last_id;
    cJSON *params = cJSON_CreateObject();
    cJSON *offered = cJSON_AddArrayToObject(params, "options");

    for (guint i = 0; i < count; i++) {
        if (!options[i].name)
            continue;
        cJSON *option = json_append_object(offered);
        json_set_string(option, "optionId", options[i].id);
        json_set_string(option, "name", options[i].name);
        json_set_string(option, "kind", options[i].kind);
    }
    cJSON_DeleteItemFromObjectCaseSensitive(call, "sessionUpdate");
    json_set_string(params, "sessionId", session);
    json_set_take(params, "toolCall", call);
    send_take(rpc_request_take(++last_id, "session/request_permission", params));
    return last_id;
}
