/* The protocol's tables: what they refuse, that they are whole, and the page that is made of them.
 * BELAY_UPDATE_DOCS=1 writes that page. */
#include <sys/stat.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/protocol/change-json.h"
#include "core/protocol/events.h"
#include "core/protocol/fields.h"
#include "core/protocol/requests.h"
#include "core/session/handlers.h"

static const char intro[] =
    "# Events and requests\n"
    "\n"
    "<!-- Made from core/protocol/events.c and requests.c by `make events-doc`. -->\n"
    "\n"
    "`belay run --json` and `belay wait --json` print one event a line, and\n"
    "`belay show trace --json` prints a session's journal. The screen and `belay acp` read the\n"
    "same events. Later releases add types and fields; skip those that you do not know.\n"
    "\n"
    "Every event has `type`. A journalled event also has `seq` and `time` (milliseconds since\n"
    "1970). An event from a worker has `worker`, its name. A field with a `?` may be missing, and\n"
    "so may any field in a journal from before that field was added.\n";

static const char about_requests[] =
    "\n## Requests\n"
    "\n"
    "Requests are internal, and change between releases. A client sends them on its\n"
    "[connection](architecture.md#clients), each with a number in `request`, and gets one `done` "
    "for\n"
    "each. A missing or unknown field is an error, and nothing is done.\n"
    "\n"
    "| Needs | It is served |\n|---|---|\n"
    "| nothing | At once |\n"
    "| view, if free | With the view; during a command or a check, at once without it |\n"
    "| view | In order, when no command or check is running |\n"
    "| idle | Likewise, but it is refused during a turn |\n"
    "\n"
    "| Type | Needs | Fields | Returns | Does |\n|---|---|---|---|---|\n";

static void append_fields(GString *page, const char *fields)
{
    g_autoptr(GArray) list = fields_read(fields);

    for (guint i = 0; i < list->len; i++) {
        const Field *field = &g_array_index(list, Field, i);
        g_autoptr(GString) words = g_string_new(field->type);

        g_string_append_printf(page, "%s`%s`%s", i ? ", " : " ", field->name,
                               field->is_optional ? "?" : "");
        if (g_string_replace(words, "|", "`, `", 0))
            g_string_append_printf(page, " (`%s`)", words->str);
    }
    g_string_append(page, " |");
}

static void append_events(GString *page, const char *heading, gboolean journalled)
{
    g_string_append_printf(page, "\n## %s\n\n| Type | Fields | When |\n|---|---|---|\n", heading);
    for (const EventSpec *spec = event_specs; spec->type; spec++) {
        if ((spec->kind == EVENT_JOURNALLED) != journalled)
            continue;
        g_string_append_printf(page, "| `%s` |", spec->type);
        append_fields(page, spec->fields);
        g_string_append_printf(page, " %s |\n", spec->when);
    }
}

static void test_page_is_current(void)
{
    static const char *const needs[] = { [NEEDS_NOTHING] = "nothing",
                                         [NEEDS_VIEW_IF_FREE] = "view, if free",
                                         [NEEDS_VIEW] = "view",
                                         [NEEDS_IDLE] = "idle" };
    g_autofree char *path = paths_data("docs/events.md"), *stored = NULL;
    g_autoptr(GString) page = g_string_new(intro);

    append_events(page, "Journalled events", TRUE);
    append_events(page, "Live events", FALSE);
    g_string_append(page, about_requests);
    for (const RequestSpec *spec = request_specs; spec->type; spec++) {
        g_string_append_printf(page, "| `%s` | %s |", spec->type, needs[spec->need]);
        append_fields(page, spec->fields);
        append_fields(page, spec->returns);
        g_string_append_printf(page, " %s |\n", spec->does);
    }
    if (g_getenv("BELAY_UPDATE_DOCS"))
        g_assert_true(g_file_set_contents(path, page->str, -1, NULL));
    g_assert_true(g_file_get_contents(path, &stored, NULL, NULL));
    if (!g_str_equal(stored, page->str))
        g_test_fail_printf("docs/events.md is out of date. Run `make events-doc`.");
}

static void test_every_request_has_a_handler(void)
{
    for (const RequestSpec *spec = request_specs; spec->type; spec++) {
        gboolean is_the_servers =
            g_str_equal(spec->type, "interrupt") || g_str_equal(spec->type, "stop");

        g_assert_cmpint(handlers_find(spec->type) == NULL, ==, is_the_servers);
    }
}

static void test_requests_are_held_to_their_rows(void)
{
    static const struct {
        const char *request, *complaint;
    } cases[] = {
        { "{'type':'answer','request':1,'gate':4,'decision':'no'}", NULL },
        { "{'type':'answer','request':1,'gate':4}", "needs the field \"decision\"" },
        { "{'type':'answer','request':1,'decision':'yes'}", "needs the field \"gate\"" },
        { "{'type':'answer','gate':4,'decision':'yes'}", "needs the field \"request\"" },
        { "{'type':'answer','request':1,'gate':4,'decision':'Yes'}",
          "as yes|always|registries|no" },
        { "{'type':'answer','request':1,'gate':4,'decision':null}", "as yes|always|registries|no" },
        { "{'type':'answer','request':1,'gate':4.5,'decision':'no'}", "\"gate\" as count" },
        { "{'type':'answer','request':1,'gate':-1,'decision':'no'}", "\"gate\" as count" },
        { "{'type':'answer','request':1,'gate':4,'decision':'no','decision':'yes'}", "twice" },
        { "{'type':'accept','request':1,'change':'c','path':'a'}", "has no field \"path\"" },
        { "{'type':'accept','request':1,'change':'c','paths':'a'}", "\"paths\" as texts" },
        { "{'type':'accept','request':1,'change':'c','paths':[1]}", "\"paths\" as texts" },
        { "{'type':'undo','request':1,'record':1,'files':1,'conversation':false}", "as switch" },
        { "{'type':'approve','request':1}", "no request \"approve\"" },
        { "{'request':1}", "no request" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdelimit(g_strdup(cases[i].request), "'", '"');
        g_autoptr(cJSON) request = json_parse(text, -1, NULL);
        g_autoptr(GError) error = NULL;

        g_assert_cmpint(request_check(request, &error) == NULL, ==, cases[i].complaint != NULL);
        if (cases[i].complaint && !strstr(error->message, cases[i].complaint))
            g_test_fail_printf("%s: %s", text, error->message);
    }
}

static void test_events_are_held_to_their_rows(void)
{
    g_autoptr(cJSON) event = json_typed("mode");

    g_assert_false(event_check(event, "", NULL));
    json_set_string(event, "mode", "plan");
    g_assert_true(event_check(event, "", NULL));
    json_set_bool(event, "unlisted", TRUE);
    g_assert_false(event_check(event, "", NULL));
}

static void add_file(Change *change, const char *path, const char *before, const char *after,
                     gssize after_length)
{
    g_autoptr(GBytes) old = before ? g_bytes_new(before, strlen(before)) : NULL;
    g_autoptr(GBytes) new =
        after ? g_bytes_new(after, after_length < 0 ? strlen(after) : (gsize)after_length) : NULL;

    change_add(change, path, old, old ? S_IFREG | 0644 : 0, new, new ? S_IFREG | 0755 : 0);
}

static Change *sample_change(const char *last_line)
{
    g_autofree char *after = g_strconcat("one\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", last_line, NULL);
    Change *change = change_new();

    add_file(change, "edited", "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n", after, -1);
    add_file(change, "caf\xe9", NULL, "latin \xe9\r\n", -1);
    add_file(change, "binary", "a", "a\0b", 3);
    add_file(change, "empty", NULL, "", -1);
    add_file(change, "gone", "away\n", NULL, -1);
    add_file(change, "old name", "the same lines\n", NULL, -1);
    add_file(change, "new name", NULL, "the same lines\n", -1);
    change_add_ignored(change, "out", 3)->deleted = 1;
    change_finish(change);
    return change;
}

static Change *carry(const Change *change, const Change *base, const Change *their_base,
                     gsize *bytes)
{
    g_autoptr(cJSON) sent = change_to_json(change, base);
    g_autofree char *line = json_print(sent);
    g_autoptr(cJSON) received = cJSON_Parse(line);
    Change *copy = change_from_json(received, their_base);
    g_autoptr(GBytes) patch = change_patch(change), copied_patch = change_patch(copy);
    g_autofree char *id = change_id(change), *copied_id = change_id(copy);

    g_assert_true(g_bytes_equal(patch, copied_patch));
    g_assert_cmpstr(id, ==, copied_id);
    *bytes = strlen(line);
    return copy;
}

static void test_change_crosses_whole(void)
{
    g_autoptr(Change) first = sample_change("no line end"), second = sample_change("other\n");
    gsize whole, with_base;
    g_autoptr(Change) their_first = carry(first, NULL, NULL, &whole);
    g_autoptr(Change) their_second = carry(second, first, their_first, &with_base);

    g_assert_cmpuint(with_base, <, whole);
    g_assert_false(change_has_same_files(their_first, their_second));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/protocol/page-is-current", test_page_is_current);
    g_test_add_func("/protocol/every-request-has-a-handler", test_every_request_has_a_handler);
    g_test_add_func("/protocol/requests-are-held-to-their-rows",
                    test_requests_are_held_to_their_rows);
    g_test_add_func("/protocol/events-are-held-to-their-rows", test_events_are_held_to_their_rows);
    g_test_add_func("/protocol/change-crosses-whole", test_change_crosses_whole);
    return g_test_run();
}
