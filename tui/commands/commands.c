#include "tui/commands/commands.h"

#include "core/base/paths.h"
#include "tui/app/private.h"
#include "tui/panes/notes.h"

enum {
    USAGE_WIDTH = 28
};

static void help(App *app, G_GNUC_UNUSED const char *arguments)
{
    help_open(app);
}

static void new_session(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_leave(app, NEXT_SESSION, NULL);
}

static void quit(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_leave(app, NEXT_QUIT, NULL);
}

static void tasks(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_set_focus(app, PANE_TASKS);
}

static void trace(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_set_focus(app, PANE_TRACE);
}

static void diff(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_set_focus(app, PANE_DIFF);
}

static void notes(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_set_focus(app, PANE_NOTES);
}

static void context(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_set_focus(app, PANE_CONTEXT);
}

static void state(App *app, G_GNUC_UNUSED const char *arguments)
{
    notes_open(app, "state");
}

static void cost(App *app, G_GNUC_UNUSED const char *arguments)
{
    command_show(app, "cost");
}

static void permissions(App *app, G_GNUC_UNUSED const char *arguments)
{
    command_show(app, "permissions");
}

static void verify(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request(app, "verify", NULL, NULL);
}

static void sign_off(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request(app, "sign_off", NULL, NULL);
}

static void compact(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request(app, "compact", NULL, NULL);
}

static void go_on(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request(app, "continue", NULL, NULL);
}

static void on_shell_ended(gpointer self, G_GNUC_UNUSED const Event *done)
{
    if (((App *)self)->terminal)
        terminal_enter(((App *)self)->terminal);
}

static void shell(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_request_take(app, json_typed("shell"), on_shell_ended, app);
}

static void init(App *app, G_GNUC_UNUSED const char *arguments)
{
    app_send_message(app,
                     "Write AGENTS.md at the top of this project, or improve the one there. "
                     "In under 60 lines, say what the project is, how it is laid out, the exact "
                     "commands that build, test and lint it, and the conventions that its code "
                     "follows. Run each command first, and write only what you confirmed.");
}

static void copy(App *app, G_GNUC_UNUSED const char *arguments)
{
    if (app->status->last_reply)
        app_copy(app, app->status->last_reply);
    else
        app_flash(app, ROLE_WARNING, "The agent has not answered yet.");
}

static gboolean save_theme(const Chore *chore, GError **error)
{
    g_autofree char *path = paths_config("config");

    return settings_save(path, "screen", "theme", json_string(chore->data, "theme", ""), error);
}

static void set_theme(App *app, const char *name)
{
    g_autoptr(GError) error = NULL;

    if (app->terminal && !terminal_set_theme(app->terminal, name, &error)) {
        app_flash(app, ROLE_FAILED, "%s", error->message);
        return;
    }
    cJSON *data = cJSON_CreateObject();
    json_set_string(data, "theme", name);
    chores_start_take(app->chores, save_theme, data, NULL, NULL);
    app_flash(app, ROLE_TEXT, "The theme is %s, from now on.", name);
}

static void on_theme(gpointer self, guint index)
{
    set_theme(self, cJSON_GetStringValue(app_choose(self, index)));
}

static void theme(App *app, const char *arguments)
{
    if (*arguments) {
        set_theme(app, arguments);
        return;
    }
    g_autoptr(GPtrArray) names = theme_names();
    GPtrArray *rows = styled_rows_new();

    app_offer_take(app, cJSON_CreateArray());
    for (guint i = 0; i < names->len; i++) {
        json_append_string(app->choices, names->pdata[i]);
        g_ptr_array_add(rows, styled_of(ROLE_TEXT, names->pdata[i]));
    }
    app_pick_take(app, "Theme", rows, on_theme, app);
}

static void mouse(App *app, const char *arguments)
{
    if (!app->terminal)
        return;
    gboolean capture =
        *arguments ? g_ascii_strcasecmp(arguments, "on") == 0 : !terminal_has_mouse(app->terminal);

    terminal_set_mouse(app->terminal, capture);
    app_flash(app, ROLE_TEXT, "%s",
              capture ? "The mouse is on: it focuses and scrolls."
                      : "The mouse is off: your terminal selects text.");
}

const SlashCommand commands[] = {
    { "help", "", "Keys and commands", help, "?", TRUE },
    { "diff", "", "Review the pending change", diff, "review", FALSE },
    { "accept", "[PATH...]", "Apply the change, or some files of it", command_accept, NULL, FALSE },
    { "reject", "[PATH...]", "Take the change, or some files, out of the view", command_reject,
      NULL, FALSE },
    { "commit", "[MESSAGE]", "Commit what you accepted, with your own git", command_commit, NULL,
      FALSE },
    { "verify", "", "Run the checks on the view as it is now", verify, NULL, FALSE },
    { "check", "[COMMAND|off]", "Set the command that decides \"verified\"", command_check, NULL,
      FALSE },
    { "sign-off", "", "Sign the card's sentences for this revision", sign_off, NULL, FALSE },
    { "undo", "[STEP]", "Take back the last step that changed files", command_undo, NULL, FALSE },
    { "rewind", "[STEP]", "Go back to any step: files, conversation or both", command_rewind, NULL,
      FALSE },
    { "shell", "", "Open a shell in the view, to try the change", shell, NULL, FALSE },
    { "plan", "[GOAL|edit|approve]", "Have the agent plan first; edit or approve the plan",
      command_plan, NULL, FALSE },
    { "mode", "[normal|plan|strict]", "Change what the agent may do without asking", command_mode,
      NULL, FALSE },
    { "model", "[NAME]", "Change the model", command_model, "models", TRUE },
    { "budget", "[LIMIT...]", "Change the budget: 400 steps, $2, 30 minutes", command_budget, NULL,
      FALSE },
    { "continue", "", "Go on with an unfinished turn", go_on, NULL, FALSE },
    { "new", "", "Begin a new session; this one is kept", new_session, "clear", FALSE },
    { "resume", "[ID]", "Open another session", command_resume, "sessions", FALSE },
    { "fork", "", "Go on in a copy of this session", command_fork, NULL, FALSE },
    { "handoff", "[new]", "Show the handoff, or begin a fresh session from it", command_handoff,
      NULL, FALSE },
    { "state", "", "Show the facts, and how each is known", state, NULL, FALSE },
    { "fact", "ACTION NUMBER [TEXT]", "pin, unpin, drop or correct a fact", command_fact, NULL,
      FALSE },
    { "context", "", "Show exactly what the model is sent", context, NULL, FALSE },
    { "compact", "", "Summarise the conversation to make room", compact, NULL, FALSE },
    { "cost", "", "Show tokens and money spent", cost, NULL, FALSE },
    { "jobs", "", "Read, open or stop background jobs", command_jobs, NULL, FALSE },
    { "permissions", "", "Show the rules that allow, ask and deny", permissions, NULL, FALSE },
    { "trust", "", "Read this project's own settings, and trust them", command_trust, NULL, TRUE },
    { "init", "", "Have the agent write AGENTS.md", init, NULL, FALSE },
    { "tasks", "", "Go to the Tasks pane", tasks, NULL, FALSE },
    { "trace", "", "Go to the Trace pane", trace, NULL, FALSE },
    { "notes", "", "Go to the Notes pane", notes, NULL, FALSE },
    { "copy", "", "Copy the agent's last answer", copy, NULL, FALSE },
    { "export", "[FILE]", "Save the report and the trace as Markdown", command_export, NULL,
      FALSE },
    { "bench", "SUITE [OPTION...]", "Run belay bench on this terminal", outside_bench, NULL,
      FALSE },
    { "theme", "[NAME]", "Change the colours", theme, NULL, TRUE },
    { "mouse", "[on|off]", "Turn the mouse off, to select text", mouse, NULL, TRUE },
    { "quit", "", "Leave; pending changes are kept", quit, "exit", TRUE },
    { 0 },
};

const SlashCommand *command_find(const char *name)
{
    for (const SlashCommand *command = commands; command->name; command++)
        if (g_ascii_strcasecmp(name, command->name) == 0 || g_strcmp0(name, command->alias) == 0)
            return command;
    return NULL;
}

GPtrArray *commands_rows(void)
{
    GPtrArray *rows = styled_rows_new();

    for (const SlashCommand *command = commands; command->name; command++) {
        Styled *row = styled_new();

        styled_addf(row, ROLE_KEY, "/%s ", command->name);
        styled_addf(row, ROLE_MUTED, "%-*s", USAGE_WIDTH - styled_width(row), command->usage);
        styled_add(row, ROLE_TEXT, command->summary);
        g_ptr_array_add(rows, row);
    }
    return rows;
}

gboolean commands_run(App *app, const char *line)
{
    gsize length = strcspn(line, " \t\n");
    g_autofree char *name = g_strndup(line + 1, length - 1);
    g_autofree char *arguments = g_strstrip(g_strdup(line + length));
    const SlashCommand *command = command_find(name);

    if (!command)
        app_flash(app, ROLE_FAILED,
                  "There is no command /%s. / lists them; a space before it sends a message.",
                  name);
    else if (app->in_setup && !command->needs_no_agent)
        app_flash(app, ROLE_WARNING, "/%s needs a model. /model chooses one.", command->name);
    else
        command->run(app, arguments);
    return command != NULL;
}

void app_command(App *app, const char *line)
{
    commands_run(app, line);
}
