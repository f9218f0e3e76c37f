/* Commands that show this session or leave it for another. */
#include "core/agent/sessions.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/trust.h"
#include "tui/app/private.h"
#include "tui/commands/commands.h"
#include "tui/panes/notes.h"

enum {
    GOAL_CHARACTERS = 200
};

static const char *own_session(const App *app)
{
    return status_text(app->status, "ready", "session");
}

static void ask_to_show(App *app, const char *what, OnDone on_done)
{
    cJSON *request = json_typed("show");

    json_set_string(request, "what", what);
    app_request_take(app, request, on_done, app);
}

static void on_shown(gpointer self, const Event *done)
{
    if (json_true(done->json, "ok"))
        app_page_markdown(self, "This session", json_string(done->json, "text", ""));
}

void command_show(App *app, const char *what)
{
    ask_to_show(app, what, on_shown);
}

void command_reload(App *app, Next how)
{
    gboolean begun = app->status->marks->len || status_number(app->status, "change", "files");

    app_leave(app, how, begun ? own_session(app) : NULL);
}

static void add_age(Styled *row, gint64 updated_ms)
{
    int minutes = (int)MAX((g_get_real_time() / 1000 - updated_ms) / 60000, 0);

    if (minutes < 60)
        styled_addf(row, ROLE_MUTED, "%3dm ago  ", minutes);
    else if (minutes < 48 * 60)
        styled_addf(row, ROLE_MUTED, "%3dh ago  ", minutes / 60);
    else
        styled_addf(row, ROLE_MUTED, "%3dd ago  ", minutes / (24 * 60));
}

static Styled *session_row(const App *app, const cJSON *session)
{
    const char *status = json_string(session, "status", "");
    int pending = (int)json_int(session, "pending", 0);
    g_autofree char *goal = text_headline(json_string(session, "goal", ""), GOAL_CHARACTERS);
    Styled *row = styled_new();

    add_age(row, json_int(session, "updated", 0));
    styled_addf(row, role_for_status(status), "%s %-13s", glyph_for_status(status), status);
    if (pending)
        styled_addf(row, ROLE_WAITING, "%3d pending  ", pending);
    else
        styled_addf(row, ROLE_TEXT, "%13s", "");
    if (json_is(session, "id", own_session(app)))
        styled_add(row, ROLE_ACCENT, "(this one) ");
    else if (json_true(session, "open"))
        styled_add(row, ROLE_WARNING, "(open elsewhere) ");
    styled_add(row, ROLE_TEXT, goal);
    styled_addf(row, ROLE_MUTED, "  %s", json_string(session, "id", ""));
    return row;
}

static void on_resume(gpointer self, guint index)
{
    const cJSON *session = app_choose(self, index);

    if (!json_is(session, "id", own_session(self)))
        app_leave(self, NEXT_SESSION, json_string(session, "id", NULL));
}

static void on_hand_over(gpointer self, guint index)
{
    app_leave(self, NEXT_HANDOFF, json_string(app_choose(self, index), "id", NULL));
}

static gboolean list_sessions(const Chore *chore, GError **error)
{
    cJSON *sessions = sessions_list(chore->project, chore->settings, error);

    if (sessions)
        json_set_take(chore->data, "sessions", sessions);
    return sessions != NULL;
}

static void on_sessions(gpointer self, const cJSON *data)
{
    App *app = self;
    const cJSON *sessions = json_get(data, "sessions"), *session;

    if (cJSON_GetArraySize(sessions) == 0) {
        if (sessions)
            app_flash(app, ROLE_MUTED, "This project has no earlier session.");
        return;
    }
    g_autofree char *intro = g_strdup_printf(
        "`%s` resumes it. `%s` begins afresh from its handoff, with its pending change.",
        app_key(app, "list.choose"), app_key(app, "list.other"));
    GPtrArray *rows = styled_rows_new();

    app_offer_take(app, cJSON_CreateArray());
    cJSON_ArrayForEach (session, sessions) {
        if (json_is(session, "id", own_session(app)) && app->status->marks->len == 0)
            continue;
        g_ptr_array_add(rows, session_row(app, session));
        cJSON_AddItemToArray(app->choices, cJSON_Duplicate(session, TRUE));
    }
    picker_open_take(app, &(Pick){ "Sessions", intro, on_resume, on_hand_over, app }, rows);
}

void command_resume(App *app, const char *arguments)
{
    if (*arguments)
        app_leave(app, NEXT_SESSION, arguments);
    else
        chores_start_take(app->chores, list_sessions, NULL, on_sessions, app);
}

static void on_forked(gpointer self, const Event *done)
{
    if (json_true(done->json, "ok"))
        app_leave(self, NEXT_SESSION, json_string(done->json, "session", NULL));
}

void command_fork(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request_take(app, json_typed("fork"), on_forked, app);
}

void command_handoff(App *app, const char *arguments)
{
    if (g_str_equal(arguments, "new"))
        app_leave(app, NEXT_HANDOFF, own_session(app));
    else
        notes_open(app, "handoff");
}

static gboolean describe_trust(const Chore *chore, GError **error)
{
    Trust trust = trust_state(chore->project);

    if (trust == TRUST_NOTHING_TO_TRUST)
        return error_set(error, BELAY_ERROR_NOT_FOUND,
                         "This project has no settings of its own to trust.");
    g_autofree char *text = trust_describe(chore->project);
    json_set_string(chore->data, "text", text);
    json_set_bool(chore->data, "given", trust == TRUST_GIVEN);
    return TRUE;
}

static gboolean grant_trust(const Chore *chore, GError **error)
{
    g_autofree char *now = trust_describe(chore->project);
    g_autofree char *valid = g_utf8_make_valid(now, -1);

    if (!json_is(chore->data, "text", valid))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The files changed while you read them. /trust shows them again.");
    return trust_grant(chore->project, error);
}

static void on_trusted(gpointer self, const cJSON *data)
{
    if (!json_get(data, "error"))
        command_reload(self, NEXT_RELOAD);
}

static void trust_it(gpointer self)
{
    App *app = self;

    chores_start_take(app->chores, grant_trust, g_steal_pointer(&app->choices), on_trusted, app);
}

static void on_trust_described(gpointer self, const cJSON *data)
{
    const char *text = json_string(data, "text", NULL);

    if (text && json_true(data, "given")) {
        app_page_markdown(self, "You trust these", text);
    } else if (text) {
        app_offer_take(self, cJSON_Duplicate(data, TRUE));
        pager_confirm(self, "Trust these? They can run commands on your machine", text, trust_it,
                      self);
    }
}

void command_trust(App *app, G_GNUC_UNUSED const char *arguments)
{
    chores_start_take(app->chores, describe_trust, NULL, on_trust_described, app);
}

static gboolean write_export(const Chore *chore, GError **error)
{
    const char *path = json_string(chore->data, "path", "");
    g_autofree char *said = g_strconcat("Saved as ", path, NULL);

    if (json_true(chore->data, "named") && g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, BELAY_ERROR_CONFLICT, "%s exists. Give /export another name.",
                         path);
    if (!g_file_set_contents_full(path, json_string(chore->data, "text", ""), -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
        return FALSE;
    chore_report(chore, said);
    return TRUE;
}

static void on_export_report(gpointer self, const Event *done)
{
    json_set_string(((App *)self)->export, "text", json_string(done->json, "text", ""));
}

static void on_export_trace(gpointer self, const Event *done)
{
    App *app = self;
    g_autoptr(cJSON) export = g_steal_pointer(&app->export);

    if (!json_true(done->json, "ok"))
        return;
    json_set_printf(export, "text", "%s\n## Trace\n\n``````text\n%s\n``````\n",
                    json_string(export, "text", ""), json_string(done->json, "text", ""));
    chores_start_take(app->chores, write_export, g_steal_pointer(&export), NULL, NULL);
}

/* With no name it goes to the session's folder: belay puts no file in the project unasked. */
static char *export_path(const App *app, const char *name)
{
    g_autofree char *folder = project_session_dir(app->project, own_session(app));

    if (!*name)
        return g_build_filename(folder, "export.md", NULL);
    g_autofree char *path = paths_expand_home(name);
    return g_canonicalize_filename(path, app->project->start);
}

void command_export(App *app, const char *arguments)
{
    g_autofree char *path = export_path(app, arguments);

    if (app->export) {
        app_flash(app, ROLE_WARNING, "An export still waits for the running command.");
        return;
    }
    app->export = cJSON_CreateObject();
    json_set_string(app->export, "path", path);
    json_set_bool(app->export, "named", *arguments != '\0');
    ask_to_show(app, "report", on_export_report);
    ask_to_show(app, "trace", on_export_trace);
}
