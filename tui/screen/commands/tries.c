#include "tui/screen/commands/tries.h"

#include "core/base/error.h"
#include "core/plan/card.h"
#include "core/protocol/change-json.h"
#include "core/session/sessions.h"
#include "core/session/try-choice.h"
#include "tui/screen/commands/compare.h"

#define HOW_TO_START "/tries 3 TASK starts three; --model NAME before the task repeats."

/* Starting */

/* Takes the next word off `rest`; "" at its end. */
static char *take_word(const char **rest)
{
    const char *start = *rest + strspn(*rest, " \t\n");
    gsize length = strcspn(start, " \t\n");

    *rest = start + length + strspn(start + length, " \t\n");
    return g_strndup(start, length);
}

static gboolean take_options(cJSON *request, const char **rest, GError **error)
{
    while (g_str_has_prefix(*rest, "--")) {
        g_autofree char *option = take_word(rest), *value = take_word(rest);
        cJSON *models = json_get(request, "models");
        guint64 step;

        if (g_str_equal(option, "--model") && *value)
            json_append_string(models ? models : cJSON_AddArrayToObject(request, "models"), value);
        else if (g_str_equal(option, "--step") &&
                 g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT32, &step, NULL))
            json_set_number(request, "from_step", (double)step);
        else
            return error_set(error, BELAY_ERROR_USAGE, "/tries takes --step N and --model NAME.");
    }
    return TRUE;
}

static cJSON *read_order(const char *rest, GError **error)
{
    g_autoptr(cJSON) request = json_typed("tries");
    int count;

    if (!take_options(request, &rest, error))
        return NULL;
    g_autofree char *number = take_word(&rest);
    if (!card_read_tries(number, &count, error) || !take_options(request, &rest, error))
        return NULL;
    json_set_number(request, "count", count);
    json_set_string(request, "text", *rest ? rest : NULL);
    return g_steal_pointer(&request);
}

/* Comparing */

static gboolean load_ranking(const BackgroundTask *task, GError **error)
{
    g_autoptr(GError) failure = NULL;
    cJSON *ranking =
        try_choice_list(task->project, json_string(task->data, "session", ""), &failure);
    cJSON *row;

    if (error_is(failure, BELAY_ERROR_NOT_FOUND))
        return error_set(error, BELAY_ERROR_NOT_FOUND, "There are no tries here. " HOW_TO_START);
    if (!ranking)
        return error_set(error, BELAY_ERROR_FAILED, "%s%s", failure->message,
                         error_is(failure, BELAY_ERROR_WAITING)
                             ? " After an interrupt there, /tries rank takes them as they stand."
                             : "");
    json_set_take(task->data, "ranking", ranking);
    cJSON_ArrayForEach (row, ranking) {
        g_autoptr(Change) change =
            sessions_peek(task->project, task->settings, json_string(row, "session", ""), error);

        if (!change)
            return FALSE;
        json_set_take(row, "change", change_to_json(change, NULL));
    }
    return TRUE;
}

static void on_loaded(gpointer parts, const cJSON *data)
{
    if (!json_get(data, "error"))
        compare_open(parts, json_get(data, "ranking"));
}

void command_tries(AppParts *parts, const char *arguments)
{
    const char *session = status_text(parts->status, "ready", "session");
    g_autoptr(GError) error = NULL;

    if (!*arguments && !*session) {
        ui_flash(parts->ui, ROLE_FAILED, "The session is still opening. Try again in a moment.");
        return;
    }
    if (!*arguments) {
        cJSON *data = cJSON_CreateObject();

        json_set_string(data, "session", session);
        background_start_take(parts->background, load_ranking, data, on_loaded, parts);
        return;
    }
    cJSON *request =
        g_str_equal(arguments, "rank") ? json_typed("rank_tries") : read_order(arguments, &error);
    if (error)
        ui_flash(parts->ui, ROLE_FAILED, "%s", error->message);
    else
        requests_send_take(parts->requests, request, NULL, NULL);
}
