#include "tui/screen/commands/install.h"

#include "tui/widgets/picker.h"

/* The first row leaves it, and each of the others is an install. */
static void on_chosen(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *chosen = index ? dialog_choose(&parts->dialog, index - 1) : NULL;
    cJSON *left = parts->dialog.installs;

    for (cJSON *item = left && chosen ? left->child : NULL; item; item = item->next) {
        if (cJSON_Compare(item, chosen, TRUE)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(left, item));
            break;
        }
    }
    if (!chosen || (left && !left->child))
        g_clear_pointer(&parts->dialog.installs, cJSON_Delete);
    if (!chosen)
        return;
    cJSON *request = json_typed("install");
    cJSON_AddItemToArray(cJSON_AddArrayToObject(request, "installs"),
                         cJSON_Duplicate(chosen, TRUE));
    requests_send_take(parts->requests, request, NULL, NULL);
}

/* The agent chose the names of packages and folders, so none of them is read as Markdown. */
static void append_plain(GString *markdown, const char *text)
{
    for (; *text; text++) {
        if (g_ascii_ispunct(*text))
            g_string_append_c(markdown, '\\');
        g_string_append_c(markdown, *text);
    }
}

static void offer(AppParts *parts, const cJSON *installs)
{
    g_autoptr(GString) intro = g_string_new(NULL);
    GPtrArray *rows = styled_rows_new();
    const cJSON *install;

    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "No, leave it to me"));
    cJSON_ArrayForEach (install, installs) {
        const char *command = json_string(install, "command", "");

        g_ptr_array_add(rows, styled_of(ROLE_CODE, command));
        g_string_append(intro, intro->len ? "\n" : "");
        if (installs->child->next) {
            append_plain(intro, command);
            g_string_append(intro, " — ");
        }
        append_plain(intro, json_string(install, "packages", ""));
    }
    dialog_offer_take(&parts->dialog, cJSON_Duplicate(installs, TRUE));
    picker_open_full_take(parts->ui,
                          &(Pick){ .title = "Install outside the sandbox, on your own files?",
                                   .intro = intro->str,
                                   .on_pick = on_chosen,
                                   .self = parts },
                          rows);
}

/* A box would take the keys that were meant for a review, a sentence, or a gate of the turn. */
static gboolean may_interrupt(const AppParts *parts)
{
    return !status_number(parts->status, "change", "files") && !parts->ui->boxes->len &&
           !status_is_busy(parts->status) && !parts->ui->holds_keys &&
           editor_is_empty(parts->draft) && !requests_are_unanswered(parts->requests);
}

void install_on_event(AppParts *parts, const cJSON *event)
{
    const cJSON *installs = json_is(event, "type", "done") ? json_get(event, "installs") : NULL;

    if (installs || (json_is(event, "type", "review") && json_is(event, "action", "take_back")))
        g_clear_pointer(&parts->dialog.installs, cJSON_Delete);
    if (!installs || !installs->child)
        return;
    parts->dialog.installs = cJSON_Duplicate(installs, TRUE);
    if (may_interrupt(parts))
        offer(parts, installs);
}

static void on_listed(gpointer self, const Event *done)
{
    AppParts *parts = self;
    const cJSON *installs = json_get(done->json, "installs");

    if (installs && !installs->child)
        ui_flash(parts->ui, ROLE_MUTED, "Nothing that you accepted needs an install.");
    else if (installs && !parts->ui->boxes->len)
        offer(parts, installs);
}

void command_install(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send_take(parts->requests, json_typed("installs"), on_listed, parts);
}
