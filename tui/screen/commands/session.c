#include "tui/screen/commands/session.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/trust.h"
#include "core/session/sessions.h"
#include "tui/panes/notes.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"

enum {
    GOAL_CHARACTERS = 200
};

static const char *own_session(const AppParts *parts)
{
    return status_text(parts->status, "ready", "session");
}

static void ask_to_show(AppParts *parts, const char *what, OnDone on_done)
{
    cJSON *request = json_typed("show");

    json_set_string(request, "what", what);
    requests_send_take(parts->requests, request, on_done, parts);
}

static void on_shown(gpointer self, const Event *done)
{
    AppParts *parts = self;

    if (json_true(done->json, "ok"))
        pager_open_markdown(parts->ui, "This session", json_string(done->json, "text", ""));
}

void command_show(AppParts *parts, const char *what)
{
    ask_to_show(parts, what, on_shown);
}

void command_reload(AppParts *parts, Next how)
{
    gboolean begun = parts->status->points->len || status_number(parts->status, "change", "files");

    departure_set(&parts->departure, how, begun ? own_session(parts) : NULL);
}

static void add_age(Styled *row, gint64 updated_ms)
{
    int minutes = (int)MAX((clock_wall_ms() - updated_ms) / 60000, 0);

    if (minutes < 60)
        styled_addf(row, ROLE_MUTED, "%3dm ago  ", minutes);
    else if (minutes < 48 * 60)
        styled_addf(row, ROLE_MUTED, "%3dh ago  ", minutes / 60);
    else
        styled_addf(row, ROLE_MUTED, "%3dd ago  ", minutes / (24 * 60));
}

static Styled *session_row(const AppParts *parts, const cJSON *session)
{
    const char *status = json_string(session, "status", "");
    int pending = (int)json_int(session, "pending", 0);
    g_autofree char *goal = text_headline(json_string(session, "goal", ""), GOAL_CHARACTERS);
    Styled *row = styled_new();

    add_age(row, json_int(session, "updated", 0));
    styled_addf(row, role_for_status(status), "%s %-13s", glyph_for_status(status),
                label_for_status(status));
    if (pending)
        styled_addf(row, ROLE_WAITING, "%3d pending  ", pending);
    else
        styled_addf(row, ROLE_TEXT, "%13s", "");
    if (json_is(session, "id", own_session(parts)))
        styled_add(row, ROLE_ACCENT, "(this one) ");
    else if (json_true(session, "open"))
        styled_add(row, ROLE_WARNING, "(open) ");
    styled_add(row, ROLE_TEXT, goal);
    styled_addf(row, ROLE_MUTED, "  %s", json_string(session, "id", ""));
    return row;
}

static void on_resume(gpointer self, guint index)
{
    AppParts *parts = self;
    const cJSON *session = dialog_choose(&parts->dialog, index);

    if (!json_is(session, "id", own_session(self)))
        departure_set(&parts->departure, NEXT_SESSION, json_string(session, "id", NULL));
}

static void on_hand_over(gpointer self, guint index)
{
    AppParts *parts = self;

    departure_set(&parts->departure, NEXT_HANDOFF,
                  json_string(dialog_choose(&parts->dialog, index), "id", NULL));
}

static gboolean list_sessions(const BackgroundTask *task, GError **error)
{
    cJSON *sessions = sessions_list(task->project, task->settings, error);

    if (sessions)
        json_set_take(task->data, "sessions", sessions);
    return sessions != NULL;
}

static void on_sessions(gpointer self, const cJSON *data)
{
    AppParts *parts = self;
    const cJSON *sessions = json_get(data, "sessions"), *session;

    if (cJSON_GetArraySize(sessions) == 0) {
        if (sessions)
            ui_flash(parts->ui, ROLE_MUTED, "This project has no earlier session.");
        return;
    }
    g_autofree char *intro = g_strdup_printf(
        "`%s` resumes it. `%s` begins afresh from its handoff, with its pending change.",
        ui_key(parts->ui, "list.choose"), ui_key(parts->ui, "list.other"));
    GPtrArray *rows = styled_rows_new();

    dialog_offer_take(&parts->dialog, cJSON_CreateArray());
    cJSON_ArrayForEach (session, sessions) {
        if (json_is(session, "id", own_session(parts)) && parts->status->points->len == 0)
            continue;
        g_ptr_array_add(rows, session_row(parts, session));
        cJSON_AddItemToArray(parts->dialog.choices, cJSON_Duplicate(session, TRUE));
    }
    picker_open_full_take(parts->ui, &(Pick){ "Sessions", intro, on_resume, on_hand_over, parts },
                          rows);
}

void command_resume(AppParts *parts, const char *arguments)
{
    if (*arguments)
        departure_set(&parts->departure, NEXT_SESSION, arguments);
    else
        background_start_take(parts->background, list_sessions, NULL, on_sessions, parts);
}

static void on_forked(gpointer self, const Event *done)
{
    AppParts *parts = self;

    if (json_true(done->json, "ok"))
        departure_set(&parts->departure, NEXT_FORK, json_string(done->json, "session", NULL));
}

void command_fork(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send_take(parts->requests, json_typed("fork"), on_forked, parts);
}

void command_handoff(AppParts *parts, const char *arguments)
{
    if (g_str_equal(arguments, "new"))
        departure_set(&parts->departure, NEXT_HANDOFF, own_session(parts));
    else
        notes_open(parts->panes, "handoff");
}

static gboolean describe_trust(const BackgroundTask *task, GError **error)
{
    Trust trust = trust_state_of_all(task->project);

    if (trust == TRUST_NOTHING_TO_TRUST)
        return error_set(error, BELAY_ERROR_NOT_FOUND,
                         "This project has no settings of its own to trust.");
    g_autofree char *text = trust_describe(task->project);
    json_set_string(task->data, "text", text);
    json_set_bool(task->data, "given", trust == TRUST_GIVEN);
    return TRUE;
}

static gboolean grant_trust(const BackgroundTask *task, GError **error)
{
    g_autofree char *now = trust_describe(task->project);
    g_autofree char *valid = g_utf8_make_valid(now, -1);

    if (!json_is(task->data, "text", valid))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The files changed while you read them. /trust shows them again.");
    return trust_grant(task->project, error);
}

static void on_trusted(gpointer self, const cJSON *data)
{
    if (!json_get(data, "error"))
        command_reload(self, NEXT_RELOAD);
}

static void trust_it(gpointer self)
{
    AppParts *parts = self;

    background_start_take(parts->background, grant_trust, g_steal_pointer(&parts->dialog.choices),
                          on_trusted, parts);
}

static void on_trust_described(gpointer self, const cJSON *data)
{
    AppParts *parts = self;
    const char *text = json_string(data, "text", NULL);

    if (text && json_true(data, "given")) {
        pager_open_markdown(parts->ui, "You trust these", text);
    } else if (text) {
        dialog_offer_take(&parts->dialog, cJSON_Duplicate(data, TRUE));
        pager_confirm(parts->ui, "Trust these? They can run commands on your machine", text,
                      trust_it, self);
    }
}

void command_trust(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    background_start_take(parts->background, describe_trust, NULL, on_trust_described, parts);
}

static gboolean write_export(const BackgroundTask *task, GError **error)
{
    const char *path = json_string(task->data, "path", "");
    g_autofree char *said = g_strconcat("Saved as ", path, NULL);

    if (json_true(task->data, "named") && g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, BELAY_ERROR_CONFLICT, "%s exists. Give /export another name.",
                         path);
    if (!g_file_set_contents_full(path, json_string(task->data, "text", ""), -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
        return FALSE;
    background_report(task, said);
    return TRUE;
}

static void on_export_report(gpointer self, const Event *done)
{
    AppParts *parts = self;

    json_set_string(parts->dialog.export, "text", json_string(done->json, "text", ""));
}

static void on_export_trace(gpointer self, const Event *done)
{
    AppParts *parts = self;
    g_autoptr(cJSON) export = g_steal_pointer(&parts->dialog.export);

    if (!json_true(done->json, "ok"))
        return;
    json_set_printf(export, "text", "%s\n## Trace\n\n``````text\n%s\n``````\n",
                    json_string(export, "text", ""), json_string(done->json, "text", ""));
    background_start_take(parts->background, write_export, g_steal_pointer(&export), NULL, NULL);
}

/* With no name it goes to the session's folder: belay puts no file in the project unasked. */
static char *export_path(const AppParts *parts, const char *name)
{
    g_autofree char *folder = project_session_dir(parts->project, own_session(parts));

    if (!*name)
        return g_build_filename(folder, "export.md", NULL);
    g_autofree char *path = paths_expand_home(name);
    return g_canonicalize_filename(path, parts->project->start);
}

void command_export(AppParts *parts, const char *arguments)
{
    g_autofree char *path = export_path(parts, arguments);

    if (parts->dialog.export) {
        ui_flash(parts->ui, ROLE_WARNING, "An export still waits for the running command.");
        return;
    }
    parts->dialog.export = cJSON_CreateObject();
    json_set_string(parts->dialog.export, "path", path);
    json_set_bool(parts->dialog.export, "named", *arguments != '\0');
    ask_to_show(parts, "report", on_export_report);
    ask_to_show(parts, "trace", on_export_trace);
}

void command_cancel(AppParts *parts)
{
    g_autofree char *pending = status_pending(parts->status);

    if (ui_is_repeat(parts->ui, "cancel")) {
        departure_set(&parts->departure, NEXT_QUIT, NULL);
        return;
    }
    if (!parts->ui->boxes->len && status_is_busy(parts->status)) {
        requests_interrupt(parts->requests);
        panes_focus(parts->panes, FOCUS_COMPOSER);
    }
    ui_flash(parts->ui, ROLE_WARNING, "Press it again to quit.%s%s%s", pending ? " " : "",
             pending ? pending : "", pending ? ", and will be kept." : "");
}

static gboolean can_detach(const AppParts *parts)
{
    return !parts->guide && settings_switch(parts->settings, "screen", "keep_running", TRUE);
}

void command_detach(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    if (can_detach(parts))
        departure_set(&parts->departure, NEXT_DETACH, NULL);
    else
        ui_flash(parts->ui, ROLE_WARNING, "%s",
                 parts->guide ? "The demo ends with its screen."
                              : "With [screen] keep_running = false a session ends with its "
                                "screen. /quit stops it.");
}

#define PARTING_TITLE "The agent is not done"

static void on_parting(gpointer self, guint index)
{
    departure_set(&((AppParts *)self)->departure, index == 0 ? NEXT_DETACH : NEXT_STOP, NULL);
}

void command_quit(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    if (!status_has_work(parts->status) || !can_detach(parts)) {
        departure_set(&parts->departure, NEXT_QUIT, NULL);
        return;
    }
    GPtrArray *rows = styled_rows_new();

    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Leave it working; belay attach comes back to it"));
    g_ptr_array_add(rows, styled_of(ROLE_TEXT, "Stop it; pending changes are kept"));
    picker_open_take(parts->ui, PARTING_TITLE, rows, on_parting, parts);
}

void command_quit_on_event(AppParts *parts)
{
    const Box *box = boxes_top(parts->ui->boxes);

    if (!box || g_strcmp0(box->window.title, PARTING_TITLE) != 0 || status_has_work(parts->status))
        return;
    boxes_close(parts->ui->boxes);
    ui_flash(parts->ui, ROLE_TEXT, "The agent has stopped meanwhile. /quit now leaves at once.");
}
