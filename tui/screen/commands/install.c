#include "tui/screen/commands/install.h"

#include "tui/widgets/picker.h"

void install_on_event(AppParts *parts, const cJSON *event)
{
    gboolean is_named = json_is(event, "type", "done") && json_get(event, "installs");

    if (is_named || (json_is(event, "type", "review") && json_is(event, "action", "take_back")))
        g_clear_pointer(&parts->dialog.installs, cJSON_Delete);
    if (is_named && json_get(event, "installs")->child)
        parts->dialog.installs = cJSON_Duplicate(json_get(event, "installs"), TRUE);
}

/* The first row leaves it, and each of the others is an install. */
static void on_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *line = index ? dialog_choose(&parts->dialog, index - 1) : NULL;
    cJSON *left = parts->dialog.installs;

    for (cJSON *item = left && line ? left->child : NULL; item; item = item->next) {
        if (cJSON_Compare(item, line, TRUE)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(left, item));
            break;
        }
    }
    if (!line || (left && !left->child))
        g_clear_pointer(&parts->dialog.installs, cJSON_Delete);
    if (!line)
        return;
    cJSON *request = json_typed("install");
    json_append_string(cJSON_AddArrayToObject(request, "installs"), line->valuestring);
    requests_send_take(parts->requests, request, NULL, NULL);
}

void command_install(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    const cJSON *line;

    if (!parts->dialog.installs) {
        ui_flash(parts->ui, ROLE_MUTED, "No accept on this screen has named an install.");
        return;
    }
    GPtrArray *rows = styled_rows_new();
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "No, leave it to me"));
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(parts->dialog.installs, TRUE));
    cJSON_ArrayForEach (line, parts->dialog.choices)
        g_ptr_array_add(rows, styled_of(ROLE_CODE, line->valuestring));
    picker_open_take(parts->ui, "Run outside the sandbox, on your own files?", rows, on_chosen,
                     parts);
}
