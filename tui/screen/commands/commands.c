#include "tui/screen/commands/commands.h"

#include "core/base/paths.h"
#include "tui/panes/notes.h"
#include "tui/screen/board/board.h"
#include "tui/screen/commands/branch.h"
#include "tui/screen/commands/commit.h"
#include "tui/screen/commands/help.h"
#include "tui/screen/commands/hosts.h"
#include "tui/screen/commands/install.h"
#include "tui/screen/commands/programs.h"
#include "tui/screen/commands/recall.h"
#include "tui/screen/commands/review.h"
#include "tui/screen/commands/session.h"
#include "tui/screen/commands/steer.h"
#include "tui/screen/commands/tries.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/picker.h"

enum {
    USAGE_WIDTH = 28
};

static void render_help(gpointer self, int width, GPtrArray *rows)
{
    help_render(self, commands, width, rows);
}

static void help(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    pager_generate(parts->ui, "Help", render_help, parts);
}

static void new_session(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    departure_set(&parts->departure, NEXT_SESSION, NULL);
}

static void tasks(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    panes_focus(parts->panes, PANE_TASKS);
}

static void trace(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    panes_focus(parts->panes, PANE_TRACE);
}

static void diff(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    panes_focus(parts->panes, PANE_DIFF);
}

static void notes(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    panes_focus(parts->panes, PANE_NOTES);
}

static void context(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    panes_focus(parts->panes, PANE_CONTEXT);
}

static void state(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    notes_open(parts->panes, "state");
}

static void cost(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    command_show(parts, "cost");
}

static void permissions(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    command_show(parts, "permissions");
}

static void verify(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send(parts->requests, "verify", NULL, NULL);
}

static void prove(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    cJSON *request = json_typed("prove");

    json_set_bool(request, "verify", FALSE);
    requests_send_take(parts->requests, request, NULL, NULL);
}

static void sign_off(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send_take(parts->requests, requests_about_shown(parts->requests, "sign_off"), NULL,
                       NULL);
}

static void send_comments(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send(parts->requests, "send_comments", NULL, NULL);
}

static void compact(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send(parts->requests, "compact", NULL, NULL);
}

static void go_on(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    requests_send(parts->requests, "continue", NULL, NULL);
}

static void on_shell_ended(gpointer self, G_GNUC_UNUSED const Event *done)
{
    AppParts *parts = self;

    if (parts->ui->terminal)
        terminal_enter(parts->ui->terminal);
}

static void shell(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    const char *term = g_getenv("TERM");
    cJSON *request = json_typed("shell");

    json_set_string(request, "term", term ? term : "dumb");
    if (parts->ui->terminal)
        terminal_leave(parts->ui->terminal);
    requests_send_take(parts->requests, request, on_shell_ended, parts);
}

static void init(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    parts_send_message(parts,
                       "Write AGENTS.md at the top of this project, or improve the one there. "
                       "In under 60 lines, say what the project is, how it is laid out, the exact "
                       "commands that build, test and lint it, and the conventions that its code "
                       "follows. Run each command first, and write only what you confirmed.");
}

static void copy(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    if (parts->status->last_reply)
        ui_copy(parts->ui, parts->status->last_reply);
    else
        ui_flash(parts->ui, ROLE_WARNING, "The agent has not answered yet.");
}

static gboolean save_theme(const BackgroundTask *task, GError **error)
{
    g_autofree char *path = paths_config("config");

    return settings_save(path, "screen", "theme", json_string(task->data, "theme", ""), error);
}

static void set_theme(AppParts *parts, const char *name)
{
    g_autoptr(GError) error = NULL;

    if (parts->ui->terminal && !terminal_set_theme(parts->ui->terminal, name, &error)) {
        ui_flash(parts->ui, ROLE_FAILED, "%s", error->message);
        return;
    }
    cJSON *data = cJSON_CreateObject();
    json_set_string(data, "theme", name);
    background_start_take(parts->background, save_theme, data, NULL, NULL);
    ui_flash(parts->ui, ROLE_TEXT, "The theme is %s, from now on.", name);
}

static void on_theme(gpointer self, guint index)
{
    AppParts *parts = self;

    set_theme(self, cJSON_GetStringValue(dialog_choose(&parts->dialog, index)));
}

static void theme(AppParts *parts, const char *arguments)
{
    if (*arguments) {
        set_theme(parts, arguments);
        return;
    }
    g_autoptr(GPtrArray) names = theme_names();
    GPtrArray *rows = styled_rows_new();

    dialog_offer_take(&parts->dialog, cJSON_CreateArray());
    for (guint i = 0; i < names->len; i++) {
        json_append_string(parts->dialog.choices, names->pdata[i]);
        g_ptr_array_add(rows, styled_of(ROLE_TEXT, names->pdata[i]));
    }
    picker_open_take(parts->ui, "Theme", rows, on_theme, parts);
}

static void mouse(AppParts *parts, const char *arguments)
{
    if (!parts->ui->terminal)
        return;
    if (*arguments && g_ascii_strcasecmp(arguments, "on") != 0 &&
        g_ascii_strcasecmp(arguments, "off") != 0) {
        ui_flash(parts->ui, ROLE_WARNING, "/mouse takes on or off.");
        return;
    }
    gboolean capture = *arguments ? g_ascii_strcasecmp(arguments, "on") == 0
                                  : !terminal_has_mouse(parts->ui->terminal);

    terminal_set_mouse(parts->ui->terminal, capture);
    ui_flash(parts->ui, ROLE_TEXT, "%s",
             capture ? "The mouse is on: it focuses and scrolls."
                     : "The mouse is off: your terminal selects text.");
}

static void board(AppParts *parts, G_GNUC_UNUSED const char *arguments)
{
    board_open(parts->board);
}

const SlashCommand commands[] = {
    { "help", "", "Keys and commands", help, "?", TRUE },
    { "diff", "", "Review the pending change", diff, "review", FALSE },
    { "accept", "[PATH...]", "Apply the change, or some files of it", command_accept, NULL, FALSE },
    { "reject", "[PATH...]", "Take the change, or some files, out of the view", command_reject,
      NULL, FALSE },
    { "send", "", "Send your comments on the change to the agent", send_comments, NULL, FALSE },
    { "commit", "[MESSAGE]", "Commit what you accepted, with your own git", command_commit, NULL,
      FALSE },
    { "branch", "[NAME]", "Commit the change on another branch, or bring it here", command_branch,
      NULL, FALSE },
    { "install", "", "Run the install that an accept named", command_install, NULL, FALSE },
    { "verify", "", "Run the checks on the view as it is now", verify, NULL, FALSE },
    { "prove", "", "Find how much the pass proves", prove, NULL, FALSE },
    { "check", "[COMMAND|off]", "Set the command that decides \"verified\"", command_check, NULL,
      FALSE },
    { "sign-off", "", "Sign the card's sentences and your tasks", sign_off, NULL, FALSE },
    { "undo", "[STEP]", "Take back the last step that changed files", command_undo, NULL, FALSE },
    { "rewind", "[STEP]", "Go back to any step: files, conversation or both", command_rewind, NULL,
      FALSE },
    { "shell", "", "Open a shell in the view, to try the change", shell, NULL, FALSE },
    { "plan", "[GOAL|edit|approve]", "Have the agent plan first; edit or approve the plan",
      command_plan, NULL, FALSE },
    { "by-task", "[GOAL|off]", "Give each task of the plan to a fresh agent", command_by_task, NULL,
      FALSE },
    { "mode", "[normal|plan|strict]", "Change what the agent may do without asking", command_mode,
      NULL, FALSE },
    { "model", "[NAME]", "Change the model", command_model, "models", TRUE },
    { "budget", "[LIMIT...]", "Change the budget: 400 steps, $2, 30 minutes", command_budget, NULL,
      FALSE },
    { "continue", "", "Go on with an unfinished turn", go_on, NULL, FALSE },
    { "new", "", "Begin a new session; this one is kept", new_session, "clear", FALSE },
    { "resume", "[ID]", "Open another session", command_resume, "sessions", FALSE },
    { "board", "", "Show all sessions, those that need you first", board, NULL, TRUE },
    { "fork", "", "Go on in a copy of this session", command_fork, NULL, FALSE },
    { "tries", "[N [MESSAGE]|rank]", "Make N attempts side by side; alone, compare them",
      command_tries, NULL, FALSE },
    { "handoff", "[new]", "Show the handoff, or begin a fresh session from it", command_handoff,
      NULL, FALSE },
    { "state", "", "Show the facts, and how each is known", state, NULL, FALSE },
    { "fact", "ACTION NUMBER [TEXT]", "pin, unpin, drop or correct a fact", command_fact, NULL,
      FALSE },
    { "recall", "[QUERY]", "Search all sessions, by words and by meaning", command_recall, NULL,
      FALSE },
    { "context", "", "Show exactly what the model is sent", context, NULL, FALSE },
    { "compact", "", "Summarise the conversation to make room", compact, NULL, FALSE },
    { "cost", "", "Show tokens and money spent", cost, NULL, FALSE },
    { "jobs", "", "Read, open or stop background jobs", command_jobs, NULL, FALSE },
    { "permissions", "", "Show the rules that allow, ask and deny", permissions, NULL, FALSE },
    { "hosts", "[HOST...]", "Show and allow the hosts that commands reach", command_hosts, NULL,
      FALSE },
    { "trust", "", "Read this project's own settings, and trust them", command_trust, NULL, TRUE },
    { "init", "", "Have the agent write AGENTS.md", init, NULL, FALSE },
    { "tasks", "", "Go to the Tasks pane", tasks, NULL, FALSE },
    { "trace", "", "Go to the Trace pane", trace, NULL, FALSE },
    { "notes", "", "Go to the Notes pane", notes, NULL, FALSE },
    { "copy", "", "Copy the agent's last answer", copy, NULL, FALSE },
    { "export", "[FILE]", "Save the report and the trace as Markdown", command_export, NULL,
      FALSE },
    { "bench", "SUITE [OPTION...]", "Run belay bench on this terminal", command_bench, NULL,
      FALSE },
    { "theme", "[NAME]", "Change the colours", theme, NULL, TRUE },
    { "mouse", "[on|off]", "Turn the mouse off, to select text", mouse, NULL, TRUE },
    { "detach", "", "Leave, and let the session go on working", command_detach, NULL, FALSE },
    { "quit", "", "Leave; pending changes are kept", command_quit, "exit", TRUE },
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

gboolean commands_run(AppParts *parts, const char *line)
{
    gsize length = strcspn(line, " \t\n");
    g_autofree char *name = g_strndup(line + 1, length - 1);
    g_autofree char *arguments = g_strstrip(g_strdup(line + length));
    const SlashCommand *command = command_find(name);

    if (!command)
        ui_flash(parts->ui, ROLE_FAILED,
                 "There is no command /%s. / lists them; a space before it sends a message.", name);
    else if (parts->in_setup && !command->needs_no_agent)
        ui_flash(parts->ui, ROLE_WARNING, "/%s needs a model. /model chooses one.", command->name);
    else
        command->run(parts, arguments);
    return command != NULL;
}
