#include "tests/unit/workspace-rig.h"

#include "core/base/paths.h"

typedef struct {
    const char *mode;
    RigTest test;
} Case;

void rig_close(Rig *rig)
{
    g_clear_pointer(&rig->ws, workspace_free);
    g_clear_pointer(&rig->sandbox, sandbox_free);
    g_clear_pointer(&rig->project, project_free);
}

void rig_open(Rig *rig, const char *start)
{
    g_autofree char *folder = scratch_path(rig->scratch, start);
    g_autoptr(GError) error = NULL;

    rig_close(rig);
    rig->project = project_find(folder, &error);
    g_assert_no_error(error);
    g_free(rig->project->state_dir);
    rig->project->state_dir = g_build_filename(rig->scratch->root, "state", NULL);
    rig->sandbox = sandbox_new(rig->project, rig->settings, rig->folder, &error);
    g_assert_no_error(error);
    rig_reopen_workspace(rig);
}

void rig_reopen_workspace(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    g_clear_pointer(&rig->ws, workspace_free);
    rig->ws = workspace_open(rig->project, rig->folder, rig->settings, rig->sandbox, &error);
    g_assert_no_error(error);
}

static void run_case(gconstpointer data)
{
    const Case *given = data;
    g_autoptr(Scratch) scratch = scratch_new();
    g_autoptr(Settings) settings = settings_new();
    Rig rig = { .mode = given->mode, .scratch = scratch, .settings = settings };

    /* Else a busy machine would decide whether a check runs a second time. */
    settings_set(settings, "workspace", "warm_from_ms", "999999", ORIGIN_OPTION, "the test");
    rig.folder = g_build_filename(scratch->root, "state", "workspace", NULL);
    settings_set(settings, "workspace", "mode", rig.mode, ORIGIN_OPTION, "the test");
    scratch_run(scratch, "git init -q --template= -b main; git config user.name Test;"
                         "git config user.email test@example.org;"
                         "seq 40 >f; git add f; git commit -qm first");
    rig_open(&rig, ".");
    g_autofree char *summary = workspace_summary(rig.ws, 0);
    if (g_str_has_prefix(summary, rig.mode))
        given->test(&rig);
    else
        g_test_skip("This machine cannot mount an overlay.");
    rig_close(&rig);
    g_free(rig.folder);
}

void rig_add_in(const char *mode, const char *name, RigTest test)
{
    g_autofree char *path = g_strdup_printf("/%s/%s", mode, name);
    Case given = { mode, test };

    g_test_add_data_func_full(path, g_memdup2(&given, sizeof given), run_case, g_free);
}

void rig_add(const char *name, RigTest test)
{
    rig_add_in("overlay", name, test);
    rig_add_in("copy", name, test);
}

static void empty_folder(const char *folder, const char *kept)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_assert_true(g_strcmp0(name, kept) == 0 || paths_remove_tree(path, NULL));
    }
}

void rig_play_seeds(Rig *rig, guint32 usual_last, void (*play)(Rig *rig, GRand *random))
{
    const char *seeds = g_getenv("BELAY_SEEDS"), *dash = seeds ? strchr(seeds, '-') : NULL;
    guint64 first = dash ? g_ascii_strtoull(seeds, NULL, 10) : 1;
    guint64 last = seeds ? g_ascii_strtoull(dash ? dash + 1 : seeds, NULL, 10) : usual_last;

    g_assert_cmpuint(first, <=, last);
    for (guint64 seed = first; seed <= last; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_test_message("seed %" G_GUINT64_FORMAT, seed);
        g_clear_pointer(&rig->ws, workspace_free);
        empty_folder(rig->scratch->project, NULL);
        empty_folder(rig->project->state_dir, "workspace");
        empty_folder(rig->folder, "sandbox");
        play(rig, random);
    }
}

void user_runs(Rig *rig, const char *command)
{
    scratch_run(rig->scratch, command);
}

char *view_output(Rig *rig, const char *command)
{
    g_autoptr(GError) error = NULL;

    workspace_refresh(rig->ws, &error);
    g_assert_no_error(error);
    g_autoptr(CommandResult) result =
        workspace_run(rig->ws, &(Command){ .text = command, .timeout_ms = 120000 }, NULL, &error);
    g_assert_no_error(error);
    if (!command_result_passed(result))
        g_error("%s: %s", command, command_result_text(result));
    return g_strdup(result->out);
}

Effect *agent_effect(Rig *rig, const char *command)
{
    g_autoptr(GError) error = NULL;

    g_free(view_output(rig, command));
    Effect *effect = workspace_record(rig->ws, ++rig->step, &error);
    g_assert_no_error(error);
    return effect;
}

void agent_runs(Rig *rig, const char *command)
{
    effect_free(agent_effect(rig, command));
}

Change *pending(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    Change *change = workspace_change(rig->ws, &error);

    g_assert_no_error(error);
    return change;
}

Outcome *accepted(Rig *rig, Selection selection)
{
    g_autoptr(GError) error = NULL;
    Outcome *outcome = workspace_accept(rig->ws, &selection, &error);

    g_assert_no_error(error);
    return outcome;
}

void accepts(Rig *rig, Selection selection)
{
    outcome_free(accepted(rig, selection));
}

void rejects(Rig *rig, Selection selection)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Outcome) outcome = workspace_reject(rig->ws, &selection, &error);

    g_assert_no_error(error);
}

void takes_back(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    gboolean was_accept;
    g_autoptr(Outcome) outcome = workspace_take_back(rig->ws, &was_accept, &error);

    g_assert_no_error(error);
}

void undoes(Rig *rig)
{
    g_autoptr(GError) error = NULL;
    gint64 last = workspace_last_step(rig->ws);

    g_assert_cmpint(last, >, 0);
    workspace_undo_to(rig->ws, last - 1, &error);
    g_assert_no_error(error);
}

char *pending_summary(Rig *rig)
{
    g_autoptr(Change) change = pending(rig);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_string_append_printf(text, "%s%s%s%s ", file->conflict ? "!" : "",
                               file->reverts_user ? "<" : "", file->touches_tests ? "?" : "",
                               file->path);
    }
    return g_string_free(text, FALSE);
}

char *notices(Rig *rig)
{
    g_autoptr(GPtrArray) taken = workspace_take_notices(rig->ws);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < taken->len; i++)
        g_string_append_printf(text, "%s\n", ((WorkspaceNotice *)taken->pdata[i])->text);
    return g_string_free(text, FALSE);
}
