#include "core/model/text-calls.h"

#include "core/model/raw-text.h"

enum {
    MAX_TRIES = 2 * REPLY_MAX_CALLS, /* Each may read to the end of the text. */
};

const char text_calls_broken[] =
    "The call is not well formed, so it did not run. Send it again whole, with its arguments as "
    "one JSON object; in strings, write \\\" for a quote and \\\\ for a backslash.";

static const char unusable[] =
    "That is no call of a tool that you were given, so nothing ran. Call one of those, with its "
    "arguments as one JSON object.";

static const char blanks[] = " \t\r\n", call_close[] = "</tool_call>";

typedef struct {
    PartialReply *partial;
    gboolean wants_calls;
    const char *text;
    GString *kept; /* The text that is no call. */
} CallScan;

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, blanks);
}

static gboolean starts(const char *at, const char *word)
{
    return strncmp(at, word, strlen(word)) == 0;
}

/* Past blanks and `word` if that comes next; else `at`. */
static const char *skip_optional(const char *at, const char *word)
{
    return starts(skip_blanks(at), word) ? skip_blanks(at) + strlen(word) : at;
}

/* Past the next `word`, or at the end. */
static const char *skip_past(const char *at, const char *word)
{
    const char *found = strstr(at, word);

    return found ? found + strlen(word) : at + strlen(at);
}

static const ToolSpec *find_tool(const ModelRequest *request, const char *name, gsize length)
{
    for (guint i = 0; i < request->tool_count; i++)
        if (strlen(request->tools[i].name) == length &&
            !strncmp(request->tools[i].name, name, length))
            return &request->tools[i];
    return NULL;
}

/* The offered tool that a "name" member in `text` names; else NULL. */
static const ToolSpec *find_named_tool(const ModelRequest *request, const char *text, gsize length)
{
    const char *at = g_strstr_len(text, (gssize)length, "name");

    if (!at)
        return NULL;
    at += strlen("name");
    at += strspn(at, "\"': ");
    return find_tool(request, at, strcspn(at, "\"'"));
}

/* Past the object or array that starts at `at`; NULL when it never ends. */
static const char *json_end(const char *at)
{
    gboolean in_string = FALSE;

    if (*at != '{' && *at != '[')
        return NULL;
    for (int depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && (*at == '{' || *at == '['))
            depth++;
        else if (!in_string && (*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static const cJSON *arguments_of(const cJSON *object)
{
    const cJSON *arguments = json_get(object, "arguments");

    return arguments ? arguments : json_get(object, "parameters");
}

static gboolean add_json_call(CallScan *scan, const cJSON *object)
{
    const char *name = json_string(object, "name", "");

    if (!find_tool(scan->partial->request, name, strlen(name)))
        return FALSE;
    partial_reply_append_arguments(partial_reply_open_call(scan->partial, -1, NULL, name),
                                   arguments_of(object));
    return TRUE;
}

static gboolean add_json_calls(CallScan *scan, const cJSON *value)
{
    gboolean added = add_json_call(scan, value);
    const cJSON *list = cJSON_IsArray(value) ? value : NULL, *item;

    cJSON_ArrayForEach (item, list)
        added |= add_json_call(scan, item);
    return added;
}

/* Readers take the text after their mark, and return its end; or NULL if it is to stay text. */

static const char *read_json(CallScan *scan, const char *at)
{
    const char *start = skip_blanks(at), *end = json_end(start);
    g_autoptr(cJSON) value = end ? raw_text_parse_json(start, end - start) : NULL;

    if (value)
        return add_json_calls(scan, value) ? skip_optional(end, call_close) : NULL;
    if (*start != '{' && *start != '[')
        return NULL;
    end = skip_past(start, call_close);
    const ToolSpec *tool = find_named_tool(scan->partial->request, start, end - start);
    if (!tool)
        return NULL;
    PartialCall *call = partial_reply_open_call(scan->partial, -1, NULL, tool->name);
    g_string_append_len(call->arguments, start, end - start);
    call->fault = text_calls_broken;
    return end;
}

/* A value has no escapes, so it ends only at a closing tag that the next tag follows. */
static const char *value_end(const char *at)
{
    for (; (at = strstr(at, "</parameter>")); at++) {
        const char *next = skip_blanks(at + strlen("</parameter>"));
        if (starts(next, "<parameter=") || starts(next, "</function>"))
            break;
    }
    return at;
}

/* Values are bare text, so the schema says which of them are JSON. */
static cJSON *typed_value(const cJSON *property, const char *start, const char *end)
{
    if (start < end && *start == '\n')
        start++;
    if (start < end && end[-1] == '\n')
        end--;
    g_autofree char *text = g_strndup(start, end - start);
    g_autofree char *lower = g_ascii_strdown(text, -1);
    const char *json = json_is(property, "type", "boolean") ? lower : text;
    cJSON *value = NULL;

    if (property && !json_is(property, "type", "string"))
        value = raw_text_parse_json(json, strlen(json));
    return value ? value : cJSON_CreateString(text);
}

/* Returns where the parameters end. */
static const char *read_parameters(const ToolSpec *tool, const char *at, cJSON *arguments)
{
    g_autoptr(cJSON) schema = json_parse(tool->schema, -1, NULL);

    for (int count = 0; count < MAX_TRIES && starts(skip_blanks(at), "<parameter="); count++) {
        const char *name = skip_optional(at, "<parameter="), *start = skip_past(name, ">");
        const char *end = value_end(start);
        if (!end)
            break;
        g_autofree char *key = g_strndup(name, start - 1 - name);
        json_set_take(arguments, key,
                      typed_value(json_get(json_get(schema, "properties"), key), start, end));
        at = end + strlen("</parameter>");
    }
    return at;
}

static const char *read_function(CallScan *scan, const char *at)
{
    gsize length = strcspn(at, ">\n");
    const ToolSpec *tool = find_tool(scan->partial->request, at, length);

    if (!tool || at[length] != '>')
        return NULL;
    PartialCall *call = partial_reply_open_call(scan->partial, -1, NULL, tool->name);
    const char *start = skip_blanks(at + length + 1), *end = json_end(start);
    if (end) {
        g_string_append_len(call->arguments, start, end - start);
    } else {
        g_autoptr(cJSON) arguments = cJSON_CreateObject();
        end = read_parameters(tool, start, arguments);
        partial_reply_append_arguments(call, arguments);
    }
    if (!starts(skip_blanks(end), "</function>"))
        call->fault = text_calls_broken;
    return skip_optional(skip_past(end, "</function>"), call_close);
}

static const char *read_tagged(CallScan *scan, const char *at)
{
    const char *name = skip_optional(at, "<function=");

    return name == at ? read_json(scan, at) : read_function(scan, name);
}

static const char *read_think(CallScan *scan, const char *at)
{
    const char *close = strstr(at, "</think>");

    if (!close)
        return NULL;
    g_string_append_len(scan->partial->reasoning.text, at, close - at);
    return skip_blanks(close + strlen("</think>"));
}

/* Some chat templates write the opening tag for the model. */
static const char *read_think_close(CallScan *scan, const char *at)
{
    PartialReply *partial = scan->partial;
    const char *tag = at - strlen("</think>");

    /* After a space, it is a word in a sentence. */
    if (partial->reasoning.text->len || (tag > scan->text && tag[-1] == ' ' && *at != '\n'))
        return NULL;
    g_string_append_len(partial->reasoning.text, scan->text, tag - scan->text);
    g_string_truncate(scan->kept, 0);
    if (scan->wants_calls)
        g_ptr_array_set_size(partial->calls, 0);
    return skip_blanks(at);
}

static const struct {
    const char *mark;
    gboolean is_call;
    const char *(*read)(CallScan *scan, const char *at);
} readers[] = {
    { "<tool_call>", TRUE, read_tagged },    { "<function=", TRUE, read_function },
    { "[TOOL_CALLS]", TRUE, read_json },     { "<think>", FALSE, read_think },
    { "</think>", FALSE, read_think_close },
};

/* Past what starts at `at` and is to stay text: quoted code, an unclosed thought, or one byte. */
static const char *plain_end(const CallScan *scan, const char *at)
{
    if (starts(at, "<think>"))
        return at + strlen(at);
    if (starts(at, "\n\n    ") || starts(at, "\n\n\t")) {
        const char *end = at + 1;
        while (starts(end, "\n    ") || starts(end, "\n\t"))
            end += 1 + strcspn(end + 1, "\n");
        return end;
    }
    if (starts(at, "```") && (at == scan->text || g_ascii_isspace(at[-1]))) {
        const char *close = strstr(at + 3, "```");
        return close ? close + 3 : at + 3;
    }
    gsize quoted = *at == '`' ? strcspn(at + 1, "`\n") : 0;
    return quoted && at[1 + quoted] == '`' ? at + quoted + 2 : at + 1;
}

/* A line that starts as a call was meant as one, and must not pass for the final answer. */
static const char *read_marked(CallScan *scan, const char *at, gsize reader)
{
    const char *end = readers[reader].read(scan, at + strlen(readers[reader].mark));

    if (end || !readers[reader].is_call || (at > scan->text && at[-1] != '\n'))
        return end;
    end = skip_past(at, call_close);
    PartialCall *call = partial_reply_open_call(scan->partial, -1, NULL, "unnamed");
    g_string_append_len(call->arguments, at, end - at);
    call->fault = unusable;
    return end;
}

static void scan_text(CallScan *scan)
{
    int tries = 0;

    for (const char *at = scan->text, *end; *at; at = end) {
        end = NULL;
        for (gsize i = 0; i < G_N_ELEMENTS(readers) && !end; i++)
            if (starts(at, readers[i].mark) && (scan->wants_calls || !readers[i].is_call) &&
                tries++ < MAX_TRIES)
                end = read_marked(scan, at, i);
        if (end)
            continue;
        end = plain_end(scan, at);
        if (end == at + 1)
            end += strcspn(end, "<[`\n");
        g_string_append_len(scan->kept, at, end - at);
    }
}

/* A reply that is nothing but a call needs no tags, and may be fenced. */
static gboolean read_bare(CallScan *scan)
{
    const char *at = skip_blanks(scan->kept->str);

    if (starts(at, "```"))
        at = skip_past(at, "\n");
    at = skip_blanks(skip_optional(at, "<tool_call>"));
    const char *end = json_end(at);
    if (!end || *skip_blanks(skip_optional(skip_optional(end, call_close), "```")))
        return FALSE;
    g_autoptr(cJSON) value = raw_text_parse_json(at, end - at);
    return value && arguments_of(cJSON_IsArray(value) ? value->child : value) &&
           add_json_calls(scan, value);
}

void text_calls_recover(PartialReply *partial)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    CallScan scan = {
        .partial = partial,
        .wants_calls = !partial->calls->len && partial->request->tool_count,
        .text = partial->text.text->str,
        .kept = kept,
    };

    scan_text(&scan);
    if (scan.wants_calls && !partial->calls->len && read_bare(&scan))
        g_string_truncate(kept, 0);
    gboolean recovered = scan.wants_calls && partial->calls->len;
    g_string_assign(partial->text.text, recovered ? g_strstrip(kept->str) : kept->str);
}
