#include "tui/cli/pending.h"

#include "core/base/error.h"
#include "core/session/sessions.h"

gboolean pending_has_no_session(const Cli *cli)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *id = sessions_find(cli->project, cli->agent.session, &error);

    return error_is(error, BELAY_ERROR_NOT_FOUND);
}

void pending_mention_earlier(const Cli *cli)
{
    g_autoptr(cJSON) rows = g_str_equal(cli->agent.session, "latest") && !cli->json
                                ? sessions_list(cli->project, cli->settings, NULL)
                                : NULL;
    const cJSON *row;

    if (json_int(cJSON_GetArrayItem(rows, 0), "pending", 0) ||
        json_get(cJSON_GetArrayItem(rows, 0), "commits"))
        return;
    cJSON_ArrayForEach (row, rows) {
        if (json_int(row, "pending", 0) || json_get(row, "commits")) {
            cli_say("belay: An earlier session has pending changes: add --session %s, or see "
                    "`belay sessions`.",
                    json_string(row, "id", ""));
            return;
        }
    }
}
