/* Fails each durable write of an accept or an undo in turn, and then kills belay at each. */
#include <sys/wait.h>

#include "core/base/child.h"
#include "core/base/fault.h"
#include "core/base/paths.h"
#include "core/workspace/ledger.h"
#include "tests/unit/workspace-rig.h"

/* Every name, kind, mode and byte. */
#define STATE                                                                                      \
    "{ find . -name .git -prune -o -printf '%p %y\\n' -type f -perm /100 -print;"                  \
    "  grep -r --exclude-dir=.git ''; } | LC_ALL=C sort"
#define SET_UP "mkdir d; echo 1 >d/a; echo 2 >b; git add .; git commit -qm more"
#define WORK "echo 41 >>f; rm -r d b; echo 3 >d; mkdir -p b/c; echo 4 >b/c/e; chmod +x b/c/e"

static gboolean operate(Workspace *ws, const char *operation, gint64 step)
{
    if (g_str_equal(operation, "undo"))
        return workspace_undo_to(ws, step - 1, NULL);
    g_autoptr(Outcome) outcome = workspace_accept(ws, &ALL, NULL);
    return outcome != NULL;
}

/* This program, run again as the one to be killed: FOLDER OPERATION STEP, in the project. */
static int be_victim(char **args)
{
    g_autoptr(Project) project = project_find(".", NULL);
    g_autoptr(Settings) settings = settings_new();

    g_free(project->state_dir);
    project->state_dir = g_path_get_dirname(args[0]);
    g_autoptr(Sandbox) sandbox = sandbox_new(project, settings, args[0], NULL);
    g_autoptr(Workspace) ws =
        sandbox ? workspace_open(project, args[0], settings, sandbox, NULL) : NULL;
    return !ws || !operate(ws, args[1], g_ascii_strtoll(args[2], NULL, 10));
}

/* Returns whether write number `nth` was reached. Leaves the workspace closed. */
static gboolean kill_at(Rig *rig, const char *operation, int nth)
{
    g_autofree char *plan = g_strdup_printf("kill:%d", nth);
    g_autofree char *step = g_strdup_printf("%d", (int)rig->step);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "BELAY_FAULT", plan, TRUE);
    ChildSpec spec = { .argv =
                           CHILD_ARGV("/proc/self/exe", "--victim", rig->folder, operation, step),
                       .folder = rig->scratch->project,
                       .environment = (const char *const *)environment };

    rig_close(rig);
    g_autoptr(ChildResult) result = child_run(&spec, NULL, NULL);
    g_assert_true(result->code == 0 || result->code == 128 + SIGKILL);
    return result->code != 0;
}

static void say_nothing(const char *text G_GNUC_UNUSED)
{
}

static gboolean fail_at(Rig *rig, const char *operation, int nth, gboolean *succeeded)
{
    GPrintFunc usual = g_set_printerr_handler(say_nothing);

    fault_arm(nth);
    *succeeded = operate(rig->ws, operation, rig->step);
    /* If the fault was reached, even the first of the later writes fails. The one case where it
     * was not, and this is write `nth`, only costs another round. */
    gboolean reached = !fault_allows("a probe", NULL);
    fault_arm(0);
    g_set_printerr_handler(usual);
    return reached;
}

static void break_each_write(Rig *rig, const char *operation, gboolean kills)
{
    gboolean accepting = g_str_equal(operation, "accept"), reached = TRUE;
    int befores = 0, afters = 0;

    user_runs(rig, SET_UP);
    g_autofree char *original = scratch_output(rig->scratch, STATE);
    agent_runs(rig, WORK);
    g_autofree char *changed = view_output(rig, STATE);
    for (int nth = 1; reached; nth++) {
        gboolean succeeded = FALSE;
        reached = kills ? kill_at(rig, operation, nth) : fail_at(rig, operation, nth, &succeeded);
        if (kills)
            rig_open(rig, ".");
        g_autofree char *real = scratch_output(rig->scratch, STATE);
        g_autofree char *view = view_output(rig, STATE);
        gboolean done = accepting ? g_str_equal(real, changed) : g_str_equal(view, original);
        g_assert_cmpstr(real, ==, accepting && done ? changed : original);
        g_assert_cmpstr(view, ==, !accepting && done ? original : changed);
        g_assert_true(kills || succeeded == done);
        g_assert_cmpint(workspace_has_pending(rig->ws), ==, !done);
        *(done ? &afters : &befores) += 1;
        if (done && accepting)
            takes_back(rig);
        else if (done)
            agent_runs(rig, WORK);
    }
    g_assert_cmpint(befores, >, 0);
    g_assert_cmpint(afters, >, 1);
}

static void test_accept_on_full_disk(Rig *rig)
{
    break_each_write(rig, "accept", FALSE);
}

static void test_accept_killed(Rig *rig)
{
    break_each_write(rig, "accept", TRUE);
}

/* Going back from half an accept must not put the old file over what the user has saved since. */
static void test_save_after_a_killed_accept(Rig *rig)
{
    agent_runs(rig, "echo 41 >>f; echo 1 >g");
    for (int nth = 1;; nth++) {
        g_assert_true(kill_at(rig, "accept", nth));
        g_autofree char *last = scratch_output(rig->scratch, "tail -n1 f");
        if (g_str_has_prefix(last, "41"))
            break;
        rig_open(rig, ".");
    }
    user_runs(rig, "echo mine >>f");
    rig_open(rig, ".");
    assert_real(rig, "tail -n2 f | xargs; ls -A | xargs", "41 mine\n.git f");
    assert_view(rig, "cat g; grep -c mine f", "1\n1");
}

static void test_undo_on_full_disk(Rig *rig)
{
    break_each_write(rig, "undo", FALSE);
}

static void test_undo_killed(Rig *rig)
{
    break_each_write(rig, "undo", TRUE);
}

/* Fails each write of opening in turn, and ends with the workspace open. */
static void open_on_full_disk(Rig *rig, const char *folder)
{
    GPrintFunc usual = g_set_printerr_handler(say_nothing);
    int nth = 0;

    g_clear_pointer(&rig->ws, workspace_free);
    while (!rig->ws) {
        g_autoptr(GError) error = NULL;
        fault_arm(++nth);
        rig->ws = workspace_open(rig->project, folder, rig->settings, rig->sandbox, &error);
        fault_arm(0);
        g_assert_true(rig->ws || error_is(error, BELAY_ERROR_STORAGE));
    }
    g_set_printerr_handler(usual);
    g_assert_cmpint(nth, >, 1);
}

static void test_open_on_full_disk(Rig *rig)
{
    g_autofree char *folder = g_build_filename(rig->scratch->root, "state", "new", NULL);

    /* With the ledger there already, the first write is the one that notes the mode. */
    g_assert_true(paths_make_folder(folder, NULL));
    ledger_free(ledger_open(folder, FALSE, NULL));
    open_on_full_disk(rig, folder);
    agent_runs(rig, "echo 41 >>f");
    assert_pending(rig, "f");
}

int main(int argc, char **argv)
{
    if (argc == 5 && g_str_equal(argv[1], "--victim"))
        return be_victim(argv + 2);
    g_test_init(&argc, &argv, NULL);
    rig_add("accept-on-full-disk", test_accept_on_full_disk);
    rig_add("accept-killed", test_accept_killed);
    rig_add("save-after-a-killed-accept", test_save_after_a_killed_accept);
    rig_add("undo-on-full-disk", test_undo_on_full_disk);
    rig_add("undo-killed", test_undo_killed);
    rig_add("open-on-full-disk", test_open_on_full_disk);
    return g_test_run();
}
