/* recall: the journal is the memory, so what left the context can be found and read again. */
#include "core/agent/tool.h"
#include "core/base/error.h"
#include "core/base/text.h"

/* A longer line is read in pieces, each counted as a line, so that paging reaches every byte. */
static const char *piece_end(const char *at, gsize room)
{
    gsize length = strnlen(at, room + 1);
    const char *newline = memchr(at, '\n', MIN(length, room));

    if (newline)
        return newline + 1;
    return length <= room ? at + length : g_utf8_find_prev_char(at, at + room + 1);
}

static gboolean read_range(Call *call, const char *text, GError **error)
{
    gint64 offset = MAX(json_int(call->args, "offset", 1), 1);
    gint64 limit = json_int(call->args, "limit", 0), line = 1;
    const char *at = text;

    for (; *at && line < offset; line++)
        at = piece_end(at, call->room);
    if (!*at && offset > 1)
        return error_set(error, BELAY_ERROR_ARGUMENT, "It has only %" G_GINT64_FORMAT " lines.",
                         line - 1);
    for (const char *end; *at && (limit <= 0 || line < offset + limit); line++, at = end) {
        end = piece_end(at, call->room);
        if (call->text->len + (gsize)(end - at) > call->room)
            break;
        g_string_append_len(call->text, at, end - at);
    }
    if (*at)
        g_string_append_printf(call->text,
                               "\n[There is more: go on with offset %" G_GINT64_FORMAT ".]", line);
    json_set_printf(call->result, "summary", "%" G_GINT64_FORMAT " lines", line - offset);
    return TRUE;
}

static const char nothing[] = "Nothing holds those words. Try fewer, or others.";

static void print_hit(const Call *call, const cJSON *hit, GString *out)
{
    const char *session = json_string(hit, "session", NULL);
    gboolean is_earlier = session && g_strcmp0(session, call_state(call)->id) != 0;

    g_string_append_printf(out, "ref %s (%s%s%s)\n", json_string(hit, "ref", ""),
                           json_true(hit, "stale") ? "a stale fact, not to be relied on"
                                                   : json_string(hit, "kind", ""),
                           is_earlier ? ", an earlier session" : "",
                           json_is(hit, "by", "meaning") ? ", found by meaning" : "");
    recall_print_lines(hit, out);
}

static gboolean search(Call *call, const char *query, GError **error)
{
    g_autofree char *note = NULL;
    g_autoptr(cJSON) hits = call_recall(call, query, &note, error);
    const cJSON *hit;

    if (!hits)
        return FALSE;
    cJSON_ArrayForEach (hit, hits)
        print_hit(call, hit, call->text);
    if (!hits->child)
        g_string_append(call->text, nothing);
    if (note) {
        g_string_append_printf(call->text, "\n[%s]", note);
        json_set_string(call->result, "summary", note);
    }
    return TRUE;
}

static gboolean recall_run(Call *call, GError **error)
{
    const char *ref = json_string(call->args, "ref", NULL);
    const char *query = json_string(call->args, "query", NULL);

    if (!text_is_blank(ref) && (text_is_blank(query) || json_get(call->args, "offset"))) {
        g_autofree char *text = call_recall_ref(call, ref, error);
        return text && read_range(call, text, error);
    }
    if (text_is_blank(query))
        return error_set(error, BELAY_ERROR_ARGUMENT, "Give query to search, or ref to read.");
    if (text_is_blank(ref))
        return search(call, query, error);
    g_autofree char *found = call_recall_in_ref(call, ref, query, error);
    if (!found)
        return FALSE;
    g_string_assign(call->text, *found ? found : nothing);
    return TRUE;
}

const Tool tool_recall = {
    .name = "recall",
    .description = "Search past output and earlier sessions by words, or read a ref by lines.",
    .schema = "{\"type\":\"object\",\"properties\":{\"query\":{\"type\":\"string\"},"
              "\"ref\":{\"type\":\"string\"},\"offset\":{\"type\":\"integer\"},"
              "\"limit\":{\"type\":\"integer\"}}}",
    .effect = TOOL_READS,
    .subject = "query",
    .run = recall_run,
};
