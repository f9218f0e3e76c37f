#include "tui/screen/commands/commit.h"

#include "core/base/text.h"
#include "tui/widgets/prompt.h"

enum {
    MAX_FAILURE_BYTES = 12000
};

static void on_committed(gpointer self, const Event *done)
{
    AppParts *parts = self;
    Dialog *dialog = &parts->dialog;

    if (json_true(done->json, "ok")) {
        g_clear_pointer(&dialog->commit_message, g_free);
        ui_flash(parts->ui, ROLE_OK, "%s", json_string(done->json, "text", ""));
    } else if (json_true(done->json, "git_refused")) {
        g_autoptr(cJSON) notice = json_typed("notice");

        g_free(dialog->commit_failure);
        dialog->commit_failure =
            text_clip(json_string(done->json, "error", ""), MAX_FAILURE_BYTES, "");
        /* A hook may say more than a flash holds. */
        json_set_string(notice, "level", "error");
        json_set_string(notice, "text", dialog->commit_failure);
        panes_on_event(parts->panes, &(Event){ .json = notice });
    }
}

static void commit_with(gpointer self, const char *message)
{
    AppParts *parts = self;

    if (text_is_blank(message)) {
        ui_flash(parts->ui, ROLE_WARNING, "A commit needs a message, so nothing was committed.");
        return;
    }
    cJSON *accept = g_steal_pointer(&parts->dialog.commit_accept);
    cJSON *request = accept ? accept : json_typed("commit");
    json_set_string(request, "message", message);
    g_clear_pointer(&parts->dialog.commit_failure, g_free);
    text_assign(&parts->dialog.commit_message, message);
    requests_send_take(parts->requests, request, on_committed, parts);
}

static char *make_title(const AppParts *parts)
{
    const char *branch = json_string(parts->dialog.commit_accept, "branch", NULL);

    return branch ? g_strconcat("Commit the pending change on ", branch, NULL)
                  : g_strdup("Commit what you accepted");
}

static void on_asked(gpointer self, const Event *done)
{
    g_autofree char *title = make_title(self);

    if (!json_true(done->json, "ok"))
        prompt_fill(((AppParts *)self)->ui, commit_with, title, NULL);
}

static void ask_for_message(AppParts *parts)
{
    /* A message that git refused is offered again. The demo has no model to ask. */
    const char *earlier = parts->guide ? "" : parts->dialog.commit_message;
    g_autofree char *title = make_title(parts);
    g_autofree char *waiting = g_strconcat(title, ": type a message, or wait for a draft", NULL);

    prompt_open(parts->ui, earlier ? title : waiting, earlier, commit_with, parts);
    if (earlier)
        return;
    cJSON *request = json_typed("draft_commit");
    json_set_bool(request, "pending", parts->dialog.commit_accept != NULL);
    requests_send_take(parts->requests, request, on_asked, parts);
}

void command_commit(AppParts *parts, const char *arguments)
{
    g_clear_pointer(&parts->dialog.commit_accept, cJSON_Delete);
    if (*arguments)
        commit_with(parts, arguments);
    else
        ask_for_message(parts);
}

void commit_ask_for_accept_take(AppParts *parts, cJSON *request)
{
    cJSON_Delete(parts->dialog.commit_accept);
    parts->dialog.commit_accept = request;
    ask_for_message(parts);
}

void commit_on_draft(AppParts *parts, const cJSON *event)
{
    g_autofree char *title = make_title(parts);

    if (prompt_fill(parts->ui, commit_with, title, json_string(event, "text", NULL)) &&
        !json_get(event, "text"))
        ui_flash(parts->ui, ROLE_WARNING, "The model gave no draft. %s",
                 json_string(event, "error", ""));
}

void commit_send_failure(AppParts *parts)
{
    g_autofree char *failure = g_steal_pointer(&parts->dialog.commit_failure);
    g_autofree char *text = g_strconcat("I accepted your change, but could not commit it. Mend the "
                                        "cause in the files, and leave the commit to me.\n\n",
                                        failure, NULL);

    parts_send_message(parts, text);
}
