/* Runs a command on a layer that is thrown away: a check on what an accept would give, or anything
 * else on the view as it is. */
#include "core/workspace/check.h"

#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/workspace/check-layer.h"
#include "core/workspace/dependencies.h"

enum {
    MAX_TRIES = 3,        /* While the real tree keeps moving. */
    QUICK_MS = 300,       /* A check that is quicker gains nothing from starting warm. */
    COLD_AFTER_SLOW = 3,  /* Runs that start cold, after a warm one saved little. */
    MAX_RERUN_MS = 60000, /* A slower failure is not run again to find its cause. */
    MAX_NAMED = 6,
    MAX_LEFTOVERS = 200,
};

/* Running */

static KeepAmount keep_nothing(ViewLayer *layer G_GNUC_UNUSED, const char *path G_GNUC_UNUSED,
                               const struct stat *st G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
    return KEEP_NOTHING;
}

static CommandResult *run_over_overlay(Workspace *ws, const Command *command, Cancel *cancel,
                                       GError **error)
{
    ViewLayer *uppers[MAX_LAYERS] = { 0 };
    gboolean ready = ws_open_layers(ws, &overlay_ops, "check/scratch", uppers, error);

    for (guint i = 0; ready && i < ws->layer_count; i++)
        ready = overlay_ops.reset(uppers[i], 0, keep_nothing, NULL, error);
    CommandResult *result =
        ready ? check_layer_run(ws, uppers, TRUE, (SandboxView){ 0 }, command, cancel, error)
              : NULL;
    for (guint i = 0; i < MAX_LAYERS; i++)
        g_clear_pointer(&uppers[i], layer_free);
    return result;
}

static cJSON *take_history(const Workspace *ws)
{
    g_autofree char *path = check_layer_history_path(ws);
    cJSON *history = json_load(path, NULL);

    unlink(path); /* A run that is cut short leaves half a build. */
    return history ? history : cJSON_CreateObject();
}

/* A copy has no room for a third tree, so it borrows the check's. */
static CommandResult *run_on_copy(Workspace *ws, const Command *command, Cancel *cancel,
                                  GError **error)
{
    g_autoptr(CheckPlan) plan = check_plan_view(ws);
    gboolean warm = FALSE;

    check_layer_forget_history(ws);
    return check_layer_fill(ws, ws->check_layers, plan, &warm, error)
               ? check_layer_run(ws, ws->check_layers, FALSE, (SandboxView){ 0 }, command, cancel,
                                 error)
               : NULL;
}

CommandResult *workspace_run_thrown_away(Workspace *ws, const Command *command, Cancel *cancel,
                                         GError **error)
{
    if (!workspace_refresh(ws, error))
        return NULL;
    workspace_resume_jobs(ws);
    return ws->layers[0]->ops == &copy_ops ? run_on_copy(ws, command, cancel, error)
                                           : run_over_overlay(ws, command, cancel, error);
}

/* One try at a check */

typedef struct {
    Workspace *ws;
    const CheckRequest *request;
    Command command;
    Cancel *cancel;
    CheckOutcome *outcome;
    GPtrArray *sites;
    CheckPlan *plan;
    gboolean continues; /* The layer holds only what this list of checks built from this content. */
    char *content;      /* The revision, and the state of the dependencies. */
} CheckTry;

static void try_clear(CheckTry *try)
{
    g_clear_pointer(&try->sites, g_ptr_array_unref);
    g_clear_pointer(&try->plan, check_plan_free);
    g_clear_pointer(&try->content, g_free);
    g_clear_pointer(&try->outcome, check_outcome_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckTry, try_clear)

void check_outcome_free(CheckOutcome *outcome)
{
    g_clear_pointer(&outcome->result, command_result_free);
    g_free(outcome->revision);
    g_free(outcome->lacked);
    g_free(outcome->doubt);
    g_free(outcome->advice);
    g_free(outcome);
}

static void announce(const CheckTry *try, const char *reason)
{
    g_autofree char *line = g_strdup_printf("\nbelay runs the check again, %s.\n", reason);

    if (try->command.on_output)
        try->command.on_output(try->command.data, line, strlen(line), TRUE);
}

static gboolean run_once(CheckTry *try, gboolean *warm, GError **error)
{
    CheckOutcome *outcome = try->outcome;
    LaidFiles *laid = try->request->laid;
    ViewLayer **layers = try->ws->check_layers;
    SandboxView view = { .fresh = TRUE,
                         .sealed = laid != NULL,
                         .continues = *warm && try->continues };

    g_clear_pointer(&outcome->result, command_result_free);
    if (check_layer_fill(try->ws, layers, try->plan, warm, error) &&
        (!laid || check_layer_lay(try->ws, layers[0], laid, error)))
        outcome->result =
            check_layer_run(try->ws, layers, FALSE, view, &try->command, try->cancel, error);
    if (laid)
        check_layer_clear(try->ws, layers);
    return outcome->result != NULL;
}

/* Whether the layer holds only what the same list of checks built from this content, as the real
 * tree would after a first run there. */
static gboolean holds_only_this(const CheckTry *try, const cJSON *history)
{
    const CheckRequest *request = try->request;

    return json_is(history, "passed", try->content) &&
           (request->follows || json_is(history, "first", try->command.text)) &&
           (request->restore || !json_true(history, "restored"));
}

static gboolean is_worth_starting_warm(const CheckTry *try, cJSON *history)
{
    gint64 cold_runs = json_int(history, "cold_runs_due", 0);
    gint64 least_ms = settings_count(try->ws->settings, "workspace", "warm_from_ms", QUICK_MS);

    json_set_number(history, "cold_runs_due", (double)MAX(cold_runs - 1, 0));
    /* A failure that is asked about again may be the fault of what was kept. */
    return !cold_runs && json_int(history, "cold_ms", 0) >= least_ms &&
           !json_is(history, "failed", try->content);
}

/* `mkdir build` is the usual way for a check to fail on its own earlier output. */
static gboolean blames_leftovers(const CommandResult *result)
{
    return result->end == COMMAND_EXITED && strstr(result->err, " exists") != NULL;
}

static void save_history(const CheckTry *try, cJSON *history, gboolean continues)
{
    gboolean passed = command_result_passed(try->outcome->result);
    g_autofree char *path = check_layer_history_path(try->ws);

    json_set_string(history, "passed", passed ? try->content : "");
    json_set_string(history, "failed", passed ? "" : try->content);
    json_set_bool(history, "restored", try->request->restore != NULL);
    if (!continues)
        json_set_string(history, "first", try->command.text);
    g_autofree char *text = json_print(history);
    if (try->outcome->result->end == COMMAND_EXITED)
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static gboolean run_and_confirm(CheckTry *try, GError **error)
{
    g_autoptr(cJSON) history = take_history(try->ws);
    gboolean continues = holds_only_this(try, history);
    gboolean warm = continues || (!try->request->laid && is_worth_starting_warm(try, history));
    CheckOutcome *outcome = try->outcome;

    try->continues = continues;
    if (try->request->laid) /* It leaves no build, and so no history. */
        return run_once(try, &warm, error);
    if (!run_once(try, &warm, error))
        return FALSE;
    gint64 first_ms = outcome->result->elapsed_ms;
    gboolean passed = command_result_passed(outcome->result);
    if (warm && !continues && first_ms * 3 > json_int(history, "cold_ms", 0) * 2)
        json_set_number(history, "cold_runs_due", COLD_AFTER_SLOW);
    if (warm && (passed ? !continues : blames_leftovers(outcome->result))) {
        announce(try, "without what earlier checks built");
        outcome->warm_ms = MAX(first_ms, 1);
        warm = continues = FALSE;
        if (!run_once(try, &warm, error))
            return FALSE;
    }
    if (!warm && !continues)
        json_set_number(history, "cold_ms", (double)outcome->result->elapsed_ms);
    save_history(try, history, continues);
    return TRUE;
}

/* An install that rewrote files in place leaves no sign at the top of its folder. */
static gboolean follow_installs(Workspace *ws, GError **error)
{
    if (!workspace_refresh(ws, error))
        return FALSE;
    if (!dependencies_are_outdated(ws))
        return TRUE;
    if (!sync_begin(ws, error))
        return FALSE;
    dependencies_follow_user(ws, TRUE);
    return sync_end(ws, TRUE, error);
}

static gboolean plan_try(CheckTry *try, char **stamp, GError **error)
{
    Workspace *ws = try->ws;

    try->outcome = g_new0(CheckOutcome, 1);
    try->outcome->revision = workspace_revision(ws, error);
    try->sites = try->outcome->revision ? dependencies_sites(ws, error) : NULL;
    if (!try->sites)
        return FALSE;
    try->plan = check_plan_accepted(ws, try->sites, try->request->restore);
    *stamp = dependencies_stamp(ws, try->sites);
    try->content = g_strjoin(" ", try->outcome->revision, *stamp, NULL);
    check_layer_settle_jobs(ws, try->request->alone);
    return TRUE;
}

/* Sets `moved` to what changed in the real tree meanwhile, if anything did. */
static gboolean run_try(CheckTry *try, char **moved, GError **error)
{
    Workspace *ws = try->ws;
    g_autofree char *before = NULL;

    if (!follow_installs(ws, error) || !revision_start_guard(ws, error))
        return FALSE;
    gboolean ran = plan_try(try, &before, error) && run_and_confirm(try, error);
    *moved = revision_end_guard(ws);
    g_autofree char *after = ran ? dependencies_stamp(ws, try->sites) : NULL;
    if (ran && !*moved && !g_str_equal(before, after))
        *moved = g_strdup("a dependency folder");
    if (*moved)
        check_layer_forget_history(ws);
    return ran;
}

/* Naming the cause */

/* Whether a failure's output has the file's name, or that without its ending, as a word. */
static gboolean is_mentioned(const char *output, const char *path)
{
    const char *name = path_name(path);
    g_autofree char *stem = g_strndup(name, 1 + strcspn(name + (*name != '\0'), "."));
    gsize length = strlen(stem);

    for (const char *at = output; length && (at = strstr(at, stem)); at++)
        if ((at == output || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[length]))
            return TRUE;
    return FALSE;
}

/* Those that the output mentions come first. */
static char *name_suspects(const GPtrArray *suspects, const char *output, gboolean only_mentioned)
{
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;

    for (guint n = 0; n < (only_mentioned ? 1 : 2) * suspects->len; n++) {
        const WithheldThing *thing = suspects->pdata[n % suspects->len];
        if (is_mentioned(output, thing->path) == (n < suspects->len) && count++ < MAX_NAMED)
            g_string_append_printf(names, "%s%s (%s)", names->len ? ", " : "", thing->path,
                                   thing->why);
    }
    if (count > MAX_NAMED)
        g_string_append_printf(names, " and %u more", count - MAX_NAMED);
    return count ? g_utf8_make_valid(names->str, -1) : NULL;
}

static GPtrArray *list_suspects(const CheckTry *try)
{
    const GPtrArray *withheld = check_plan_withheld(try->plan);
    g_autoptr(GPtrArray) leftovers = sandbox_leftovers(try->ws->sandbox, MAX_LEFTOVERS);
    GPtrArray *suspects = withheld_new();

    for (guint i = 0; i < withheld->len; i++) {
        const WithheldThing *thing = withheld->pdata[i];
        withheld_add(suspects, thing->path, thing->why);
    }
    for (guint i = 0; i < leftovers->len; i++)
        withheld_add(suspects, leftovers->pdata[i], "outside the project");
    return suspects;
}

#define REMEDY                                                                                     \
    "A check gets only what the user would have after accepting and installing: the source, and "  \
    "the packages that the manifests ask for. Move what it needs into files that git does not "    \
    "ignore, declare each package in a manifest and install it in the project, and let the check " \
    "build what it uses."

/* The model may have seen the same command pass, and would not guess why it fails now. */
static gboolean explain_failure(CheckTry *try, GError **error)
{
    CheckOutcome *outcome = try->outcome;
    g_autoptr(GPtrArray) suspects = list_suspects(try);
    g_autofree char *output = command_result_text(outcome->result);
    Command quiet = try->command;

    if (!suspects->len)
        return TRUE;
    if (outcome->result->elapsed_ms > MAX_RERUN_MS) {
        g_autofree char *names = name_suspects(suspects, output, FALSE);
        outcome->advice = g_strdup_printf("The check did not get: %s. " REMEDY, names);
        return TRUE;
    }
    quiet.on_output = NULL;
    g_autoptr(CommandResult) in_view =
        workspace_run_thrown_away(try->ws, &quiet, try->cancel, error);
    if (!in_view || !command_result_passed(in_view))
        return in_view != NULL;
    g_autofree char *mentioned = name_suspects(suspects, output, TRUE);
    g_autofree char *all = name_suspects(suspects, output, FALSE);
    outcome->lacked = g_strdup(mentioned ? mentioned : all);
    outcome->advice =
        g_strdup_printf("The same command passes in your view, which also has: %s. " REMEDY, all);
    return TRUE;
}

static void find_doubt(const CheckTry *try, const char *moved)
{
    CheckOutcome *outcome = try->outcome;

    for (guint i = 0; i < try->sites->len && !outcome->doubt; i++)
        outcome->doubt = g_strdup(((const Site *)try->sites->pdata[i])->doubt);
    if (outcome->doubt)
        outcome->advice = g_strdup_printf(
            "The check passed, but %s, so it may fail after the user's install. Install the "
            "dependencies as the manifests now give them, or mend the manifest.",
            outcome->doubt);
    else if (moved)
        outcome->doubt = g_strdup_printf("%s kept changing while it ran", moved);
}

void workspace_expect_checks(Workspace *ws)
{
    ws_watch(ws);
}

CheckOutcome *workspace_check(Workspace *ws, const CheckRequest *request, Cancel *cancel,
                              GError **error)
{
    g_auto(CheckTry) try = {
        .ws = ws, .request = request, .command = check_command(request->command), .cancel = cancel
    };
    g_autofree char *moved = NULL;

    for (int tries = 1;; tries++) {
        if (!run_try(&try, &moved, error))
            return NULL;
        if (!moved || tries == MAX_TRIES || try.outcome->result->end != COMMAND_EXITED)
            break;
        g_autofree char *reason = g_strdup_printf("since %s changed meanwhile", moved);
        announce(&try, reason);
        g_clear_pointer(&moved, g_free);
        try_clear(&try);
    }
    if (command_result_passed(try.outcome->result))
        find_doubt(&try, moved);
    else if (try.outcome->result->end == COMMAND_EXITED && !request->restore && !request->laid &&
             !explain_failure(&try, error))
        return NULL;
    return g_steal_pointer(&try.outcome);
}
