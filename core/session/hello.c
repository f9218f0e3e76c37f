#include "core/session/hello.h"

#include "core/base/error.h"
#include "core/protocol/fields.h"
#include "core/protocol/requests.h"

static const char *const roles[] = {
    [CLIENT_SCRIPT] = "script",
    [CLIENT_FOLLOWER] = "follower",
    [CLIENT_SCREEN] = "screen",
    [CLIENT_CHORE] = "chore",
};

cJSON *hello_to_json(const Hello *hello, const char *token)
{
    g_autofree char *version = protocol_version();
    cJSON *json = json_typed("hello");

    json_set_string(json, "token", token ? token : "");
    json_set_string(json, "version", version);
    json_set_string(json, "role", roles[hello->role]);
    json_set_number(json, "from_seq", (double)hello->from_seq);
    json_set_bool(json, "stops_on_leaving", hello->stops_on_leaving);
    json_set_bool(json, "takes_over", hello->takes_over);
    if (hello->converses)
        json_set_bool(json, "converses", TRUE);
    return json;
}

/* Hashes are compared, so that the time which it takes tells nothing of the token. */
static gboolean is_token(const char *given, const char *token)
{
    g_autofree char *a = g_compute_checksum_for_string(G_CHECKSUM_SHA256, given, -1);
    g_autofree char *b = g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);

    return g_str_equal(a, b);
}

gboolean hello_from_json(const cJSON *json, const char *token, Hello *hello, GError **error)
{
    g_autofree char *version = protocol_version();

    if (!json_is(json, "type", "hello") ||
        (token && !is_token(json_string(json, "token", ""), token)))
        return error_set(error, BELAY_ERROR_REFUSED, "Begin with a hello that has the token.");
    if (!json_is(json, "version", version))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "This session is run by belay %s, and this is belay %.60s. It goes on "
                         "working. `belay stop` ends its server and keeps its changes, and this "
                         "belay can then resume it.",
                         version, json_string(json, "version", "of no version"));
    if (!fields_check(
            json,
            "type:text token:text version:text role:script|follower|screen|chore from_seq:count "
            "stops_on_leaving:switch takes_over:switch converses?:switch",
            "A hello", error))
        return FALSE;
    *hello = (Hello){ .from_seq = json_int(json, "from_seq", 0),
                      .stops_on_leaving = json_true(json, "stops_on_leaving"),
                      .takes_over = json_true(json, "takes_over"),
                      .converses = json_true(json, "converses") };
    while (!json_is(json, "role", roles[hello->role]))
        hello->role++;
    return TRUE;
}
