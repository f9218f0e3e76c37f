#include "tui/cli/options.h"

#include "core/agent/kept-model.h"
#include "core/base/error.h"
#include "core/session/sessions.h"

typedef struct {
    const char *name, *placeholder, *summary; /* One with no placeholder turns a switch on. */
    const char *group, *key;
    gboolean any_session; /* Also for the subcommands that only open a session. */
} SettingOption;

static const SettingOption setting_options[] = {
    { "provider", "NAME", "The model's provider", "model", "provider", FALSE },
    { "base-url", "URL", "The model server's address", "model", "base_url", FALSE },
    { "model", "NAME", "The model", "model", "name", FALSE },
    { "context-window", "TOKENS", "The model's window", "model", "context_window", FALSE },
    { "max-steps", "N", "Steps for each message (200)", "agent", "max_steps", FALSE },
    { "max-attempts", "N", "Attempts at passing the checks (3)", "agent", "max_attempts", FALSE },
    { "max-cost", "USD", "Money for the session", "agent", "max_cost", FALSE },
    { "max-minutes", "N", "Time for each message", "agent", "max_minutes", FALSE },
    { "by-task", NULL, "Give each task of the plan to a fresh agent", "agent", "by_task", FALSE },
    { "mode", "MODE", "normal, strict (always ask) or plan (read only)", "gates", "mode", FALSE },
    { "workspace", "MODE", "overlay or copy", "workspace", "mode", TRUE },
    { "add-dir", "FOLDER", "Let the agent read a folder (repeats)", "sandbox", "read_only", TRUE },
    { "allow-host", "HOST", "Let commands reach a host (repeats)", "sandbox", "hosts", TRUE },
    { "image", "REF", "Run commands in an image", "sandbox", "image", TRUE },
    { "remote", "URL", "Run commands on another machine", "sandbox", "remote", TRUE },
    { "theme", "NAME", "The screen's colours", "screen", "theme", FALSE },
    { "email", "ADDRESS", "Mail the report", "email", "to", TRUE },
    { "email-from", "ADDRESS", "The mail's sender", "email", "from", TRUE },
    { "smtp-url", "URL", "The mail server", "email", "smtp_url", TRUE },
};

typedef struct {
    const SettingOption *option;
    char *value;
} Override;

/* GOption writes here, and SessionOptions borrows from here for the life of the process. */
static char *session, *resume, *handoff, *card, *on_approval, *tries, **checks;
static GPtrArray *folders;
static gboolean continues;

static void override_free(gpointer data)
{
    g_free(((Override *)data)->value);
    g_free(data);
}

static gboolean take_setting(const char *flag, const char *value, gpointer cli, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(setting_options); i++) {
        if (!g_str_equal(flag + strlen("--"), setting_options[i].name))
            continue;
        gboolean is_folder = g_str_equal(flag, "--add-dir");
        if (is_folder && !g_file_test(value, G_FILE_TEST_IS_DIR))
            return error_set(error, BELAY_ERROR_USAGE, "--add-dir: %s is no folder", value);
        Override *override = g_new(Override, 1);
        override->option = &setting_options[i];
        override->value =
            is_folder ? g_canonicalize_filename(value, NULL) : g_strdup(value ? value : "true");
        g_ptr_array_add(((Cli *)cli)->overrides, override);
        if (is_folder)
            g_ptr_array_add(folders, g_strdup(override->value));
    }
    return TRUE;
}

static gboolean is_given(const Cli *cli, const char *key)
{
    for (guint i = 0; i < cli->overrides->len; i++)
        if (g_str_equal(((const Override *)cli->overrides->pdata[i])->option->key, key))
            return TRUE;
    return FALSE;
}

gboolean options_load_kept_model(Cli *cli, const Project *project, GError **error)
{
    const char *wanted = cli->agent.session   ? cli->agent.session
                         : cli->agent.handoff ? cli->agent.handoff
                                              : cli->model_lender;
    gboolean names_server = is_given(cli, "provider") || is_given(cli, "base_url");
    gboolean skips = cli->kept_model_use == KEPT_MODEL_UNUSED ||
                     (cli->kept_model_use == KEPT_MODEL_UNDER_OPTIONS && names_server);
    /* A session that is not there is no error here: opening it reports that. */
    g_autofree char *id = wanted && !skips ? sessions_find(project, wanted, NULL) : NULL;

    g_clear_pointer(&cli->kept_model, settings_free);
    cli->kept_model = id ? kept_model_load(project, id, error) : NULL;
    if (cli->kept_model && cli->kept_model_use == KEPT_MODEL_UNDER_OPTIONS && is_given(cli, "name"))
        settings_set(cli->kept_model, "model", "context_window", "", ORIGIN_NONE, "");
    return !id || cli->kept_model;
}

void options_forget_model(Cli *cli)
{
    for (guint i = cli->overrides->len; i-- > 0;)
        if (g_str_equal(((const Override *)cli->overrides->pdata[i])->option->group, "model"))
            g_ptr_array_remove_index(cli->overrides, i);
}

void options_apply(const Cli *cli, Settings *settings)
{
    const char *model = g_getenv("BELAY_MODEL"), *proof = g_getenv("BELAY_PROOF");
    gboolean kept_wins = FALSE;

    if (model && *model)
        settings_set(settings, "model", "name", model, ORIGIN_ENVIRONMENT, "BELAY_MODEL");
    if (proof && *proof)
        settings_set(settings, "proof", "mode", proof, ORIGIN_ENVIRONMENT, "BELAY_PROOF");
    for (const char *const *key = kept_model_keys; cli->kept_model && *key; key++) {
        const char *value = settings_text(cli->kept_model, "model", *key, NULL);
        if (value)
            settings_set(settings, "model", *key, value, ORIGIN_OPTION, "the session");
        kept_wins |= value && cli->kept_model_use == KEPT_MODEL_OVER_OPTIONS;
    }
    for (guint i = 0; i < cli->overrides->len; i++) {
        const Override *override = cli->overrides->pdata[i];
        const SettingOption *option = override->option;
        if (g_str_equal(option->group, "model")
                ? kept_wins
                : cli->is_visiting && !g_str_equal(option->group, "screen"))
            continue;
        const char *old = settings_text(settings, option->group, option->key, NULL);
        gboolean adds = old && (g_str_equal(option->name, "add-dir") ||
                                g_str_equal(option->name, "allow-host"));
        g_autofree char *value =
            g_strconcat(adds ? old : "", adds ? ";" : "", override->value, NULL);
        g_autofree char *flag = g_strconcat("--", option->name, NULL);

        settings_set(settings, option->group, option->key, value, ORIGIN_OPTION, flag);
    }
}

static gboolean is_place(const SettingOption *option)
{
    return g_str_equal(option->key, "image") || g_str_equal(option->key, "remote");
}

static void add_setting_options(GArray *entries, const Subcommand *command)
{
    for (gsize i = 0; i < G_N_ELEMENTS(setting_options); i++) {
        const SettingOption *option = &setting_options[i];
        const GOptionEntry entry = { option->name,
                                     0,
                                     option->placeholder ? G_OPTION_FLAG_FILENAME
                                                         : G_OPTION_FLAG_NO_ARG,
                                     G_OPTION_ARG_CALLBACK,
                                     (gpointer)take_setting,
                                     option->summary,
                                     option->placeholder };

        if (command->runs_agent || (command->takes_session && option->any_session) ||
            (command->takes_place && is_place(option)) ||
            (command->takes_model && g_str_equal(option->group, "model")))
            g_array_append_val(entries, entry);
    }
}

static void add_entries(GArray *entries, const GOptionEntry *more)
{
    for (; more && more->long_name; more++)
        g_array_append_vals(entries, more, 1);
}

/* Text is taken as file names are, as bytes: belay reads UTF-8 whatever the locale. */
static GArray *entries_new(Cli *cli, const Subcommand *command)
{
    const GOptionEntry for_all[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print JSON, for scripts", NULL },
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry for_session[] = {
        { "session", 0, 0, G_OPTION_ARG_FILENAME, &session, "The session to act on", "ID" },
        { "check", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &checks,
          "A command that must pass for \"verified\" (repeats)", "COMMAND" },
        G_OPTION_ENTRY_NULL,
    };
    const GOptionEntry for_agent[] = {
        { "card", 0, 0, G_OPTION_ARG_FILENAME, &card, "A task card", "FILE" },
        { "continue", 'c', 0, G_OPTION_ARG_NONE, &continues, "Go on with the latest session",
          NULL },
        { "resume", 0, 0, G_OPTION_ARG_FILENAME, &resume, "Go on with that session", "ID" },
        { "handoff", 0, 0, G_OPTION_ARG_FILENAME, &handoff,
          "Start afresh from a session's handoff; ID may be \"latest\"", "ID" },
        { "accept", 0, 0, G_OPTION_ARG_NONE, &cli->agent.accept,
          "Apply the change when it is verified or finished", NULL },
        { "tries", 0, 0, G_OPTION_ARG_FILENAME, &tries,
          "Make N attempts side by side, and rank them (1 to " G_STRINGIFY(MAX_TRIES_AT_ONCE) ")",
          "N" },
        { "on-approval", 0, 0, G_OPTION_ARG_FILENAME, &on_approval,
          "What `run` does at a gate: wait or deny (wait)", "WHAT" },
        G_OPTION_ENTRY_NULL,
    };
    GArray *entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));

    add_entries(entries, command->options);
    if (!command->is_screen)
        add_entries(entries, for_all);
    if (command->runs_agent || command->takes_session)
        add_entries(entries, for_session);
    if (command->runs_agent)
        add_entries(entries, for_agent);
    add_setting_options(entries, command);
    return entries;
}

static gboolean fill_agent_options(Cli *cli, const Subcommand *command, GError **error)
{
    SessionOptions *agent = &cli->agent;
    gboolean denies = g_strcmp0(on_approval, "deny") == 0;

    if (on_approval && !denies && !g_str_equal(on_approval, "wait"))
        return error_set(error, BELAY_ERROR_USAGE, "--on-approval takes wait or deny.");
    agent->session = resume ? resume : session;
    if (command->fits == options_name_a_session && cli->args[0])
        agent->session = cli->args[0];
    cli->names_session = agent->session != NULL;
    if (!agent->session && (continues || command->takes_session))
        agent->session = "latest";
    if (agent->session && handoff)
        return error_set(error, BELAY_ERROR_USAGE,
                         "--handoff starts a new session, so leave out --continue and --resume.");
    for (char **check = checks; check && *check; check++)
        if (!*g_strstrip(*check))
            return error_set(error, BELAY_ERROR_USAGE, "--check needs a command.");
    if (tries && !card_read_tries(tries, &agent->tries, error))
        return FALSE;
    if (tries && !command->takes_tries)
        return error_set(
            error, BELAY_ERROR_USAGE,
            "`%s` works with one session. --tries is for `belay run` and the workstation.",
            g_get_prgname());
    if (command->runs_agent && !command->takes_tries)
        agent->tries = TRIES_NOT_HERE;
    agent->handoff = handoff;
    agent->card = card;
    agent->checks = checks;
    g_ptr_array_add(folders, NULL);
    agent->folders = (char **)folders->pdata;
    agent->converses = command->is_screen;
    agent->on_gate = command->is_screen ? ON_GATE_ASK : denies ? ON_GATE_DENY : ON_GATE_STOP;
    return TRUE;
}

/* GOption keeps "--" when an argument after it starts with a dash. */
static void drop_separator(char **args)
{
    for (; *args; args++) {
        if (g_str_equal(*args, "--")) {
            g_free(*args);
            memmove(args, args + 1, sizeof *args * (g_strv_length(args + 1) + 1));
            return;
        }
    }
}

gboolean options_parse(Cli *cli, const Subcommand *command, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) args = g_strdupv(argv);
    g_autoptr(GArray) entries = entries_new(cli, command);
    GOptionGroup *group = g_option_group_new("belay", "", "", cli, NULL);

    folders = g_ptr_array_new();
    cli->overrides = g_ptr_array_new_with_free_func(override_free);
    g_option_context_set_summary(context, command->summary);
    g_option_group_add_entries(group, &g_array_index(entries, GOptionEntry, 0));
    g_option_context_set_main_group(context, group);
    if (!g_option_context_parse_strv(context, &args, &cause))
        return error_set(error, BELAY_ERROR_USAGE, "%s. See `%s --help`.", cause->message,
                         g_get_prgname());
    drop_separator(args);
    cli->args = g_strdupv(args + 1);
    if (*cli->args && !(command->usage && *command->usage))
        return error_set(error, BELAY_ERROR_USAGE, "`%s` takes no \"%s\". See `%s --help`.",
                         g_get_prgname(), *cli->args, g_get_prgname());
    return fill_agent_options(cli, command, error);
}

static const GOptionEntry *find_entry(const GArray *entries, const char *flag)
{
    gsize length = strcspn(flag, "=");

    for (guint i = 0; i < entries->len; i++) {
        const GOptionEntry *entry = &g_array_index(entries, GOptionEntry, i);
        g_autofree char *name = g_strconcat("--", entry->long_name, NULL);

        if (strlen(name) == length && strncmp(name, flag, length) == 0)
            return entry;
    }
    return NULL;
}

gboolean options_fit(const Subcommand *command, char **argv)
{
    Cli unused;
    g_autoptr(GArray) entries = entries_new(&unused, command);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    gboolean has_options = TRUE;

    for (char **arg = argv + 1; command->fits && *arg; arg++) {
        const GOptionEntry *entry = find_entry(entries, *arg);

        if (!has_options || **arg != '-')
            g_ptr_array_add(words, *arg);
        else if (g_str_equal(*arg, "--"))
            has_options = FALSE;
        else if (!entry)
            return g_str_equal(*arg, "--help") || g_str_equal(*arg, "-h");
        else if (entry->arg_description && !strchr(*arg, '=') && arg[1])
            arg++;
    }
    g_ptr_array_add(words, NULL);
    return !command->fits || command->fits((char **)words->pdata);
}

gboolean options_name_a_session(char *const *args)
{
    return !args[0] ||
           (!args[1] && g_regex_match_simple("^([0-9a-fA-F]{1,8}|latest)$", args[0], 0, 0));
}

gboolean options_shape_session(const Cli *cli)
{
    for (guint i = 0; i < cli->overrides->len; i++)
        if (!g_str_equal(((const Override *)cli->overrides->pdata[i])->option->group, "screen"))
            return TRUE;
    return cli->agent.tries > 0 || cli->agent.card || cli->agent.checks || cli->agent.accept;
}
