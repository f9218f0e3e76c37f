#include "tui/screen/commands/review.h"

#include "tui/panes/rewind.h"
#include "tui/widgets/picker.h"
#include "tui/widgets/prompt.h"

static void on_answered(gpointer self, const Event *done)
{
    Ui *ui = ((AppParts *)self)->ui;
    const char *text = json_string(done->json, "text", "");

    if (!json_true(done->json, "ok"))
        return;
    if (json_true(done->json, "can_take_back"))
        ui_flash(ui, ROLE_OK, "%s  %s and then %s takes it back.", text, ui_key(ui, "global.diff"),
                 ui_key(ui, "diff.take-back"));
    else
        ui_flash(ui, ROLE_TEXT, "%s", text);
}

static void review(AppParts *parts, const char *type, const char *arguments)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = NULL;

    if (*arguments && !g_shell_parse_argv(arguments, NULL, &words, &error)) {
        ui_flash(parts->ui, ROLE_FAILED, "%s", error->message);
        return;
    }
    cJSON *request = requests_about_shown(parts->requests, type);
    for (char **word = words; word && *word; word++) {
        if (g_str_equal(*word, "--ignored")) {
            json_set_bool(request, "ignored", TRUE);
            continue;
        }
        if (!json_get(request, "paths"))
            json_set_take(request, "paths", cJSON_CreateArray());
        g_autofree char *path = project_relative(parts->project, *word + (**word == '@'));
        if (!path) {
            ui_flash(parts->ui, ROLE_FAILED, "%s is outside the project.", *word);
            cJSON_Delete(request);
            return;
        }
        json_append_string(json_get(request, "paths"), path);
    }
    requests_send_take(parts->requests, request, on_answered, parts);
}

void command_accept(AppParts *parts, const char *arguments)
{
    review(parts, "accept", arguments);
}

void command_reject(AppParts *parts, const char *arguments)
{
    review(parts, "reject", arguments);
}

static void set_check(gpointer self, const char *command)
{
    AppParts *parts = self;
    cJSON *request = json_typed("set_check");

    json_set_string(request, "command", g_ascii_strcasecmp(command, "off") == 0 ? "" : command);
    json_set_bool(request, "remember", TRUE);
    requests_send_take(parts->requests, request, NULL, NULL);
}

void command_check(AppParts *parts, const char *arguments)
{
    g_auto(GStrv) checks = json_strv(status_latest(parts->status, "ready"), "checks");

    if (*arguments)
        set_check(parts, arguments);
    else
        prompt_open(parts->ui, "The command that must pass, remembered for this project",
                    *checks ? *checks : status_text(parts->status, "ready", "proposed_check"),
                    set_check, parts);
}

/* A message that was rewound comes back to be edited. */
static void on_rewound(gpointer self, const Event *done)
{
    AppParts *parts = self;

    if (!json_true(done->json, "ok"))
        return;
    ui_flash(parts->ui, ROLE_TEXT, "%s", json_string(done->json, "text", ""));
    if (editor_is_empty(parts->draft))
        editor_set(parts->draft, json_string(done->json, "message", ""));
}

static void undo_to(AppParts *parts, gint64 step, RewindKind kind)
{
    requests_send_take(parts->requests, rewind_request(parts->requests, step, kind), on_rewound,
                       parts);
}

static gboolean parse_step(AppParts *parts, const char *text, gint64 *step)
{
    if (g_ascii_string_to_signed(text, 10, 0, G_MAXINT, step, NULL))
        return TRUE;
    ui_flash(parts->ui, ROLE_FAILED,
             "\"%s\" is no step. Give a number from the trace, or 0 for the start.", text);
    return FALSE;
}

void command_undo(AppParts *parts, const char *arguments)
{
    gint64 step;

    if (!*arguments)
        undo_to(parts, -1, REWIND_FILES);
    else if (parse_step(parts, arguments, &step))
        undo_to(parts, step, REWIND_FILES);
}

static void on_extent(gpointer self, guint index)
{
    AppParts *parts = self;

    undo_to(self, (gint64)cJSON_GetNumberValue(parts->dialog.chosen), index);
}

static void on_point(gpointer self, guint index)
{
    AppParts *parts = self;
    int step = (int)cJSON_GetNumberValue(dialog_choose(&parts->dialog, index));

    rewind_ask(parts->ui, step, on_extent, self);
}

static void list_points(AppParts *parts)
{
    const GArray *points = parts->status->points;
    GPtrArray *rows = styled_rows_new();

    for (guint i = points->len; i-- > 0;) {
        const RewindPoint *point = &g_array_index(points, RewindPoint, i);
        Styled *row = styled_new();

        if (point->is_message)
            styled_add(row, ROLE_USER, "before you said  ");
        else
            styled_addf(row, ROLE_MUTED, "after step %-5d ", (int)point->step);
        styled_add(row, ROLE_TEXT, point->text);
        g_ptr_array_add(rows, row);
        cJSON_AddItemToArray(parts->dialog.choices, cJSON_CreateNumber((double)point->step));
    }
    picker_open_take(parts->ui, "Go back to", rows, on_point, parts);
}

void command_rewind(AppParts *parts, const char *arguments)
{
    gint64 step;

    dialog_offer_take(&parts->dialog, cJSON_CreateArray());
    if (status_is_busy(parts->status)) {
        ui_flash(parts->ui, ROLE_WARNING, "The agent is working. Interrupt it first.");
    } else if (parts->status->points->len == 0) {
        ui_flash(parts->ui, ROLE_MUTED, "There is no step to go back to yet.");
    } else if (!*arguments) {
        list_points(parts);
    } else if (parse_step(parts, arguments, &step)) {
        cJSON_AddItemToArray(parts->dialog.choices, cJSON_CreateNumber((double)step));
        on_point(parts, 0);
    }
}
