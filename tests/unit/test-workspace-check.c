/* What a check sees, and when it runs again. */
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/workspace/check-layer.h"
#include "core/workspace/side-run.h"
#include "tests/unit/check-rig.h"

static void test_sees_what_an_accept_gives(Rig *rig)
{
    const char *listing = "find . -name .git -prune -o -printf '%p %y %l\\n' -type f -exec cat {} +"
                          " | sort | xargs";

    user_runs(rig, "printf '*.env\\nlib/\\ntarget\\n' >.gitignore; mkdir old swap target; "
                   "echo 1 >old/a; echo mine >old/x.env; echo 2 >swap/b; echo 3 >file; "
                   "echo users >a.env; echo users >b.env; echo users >target/app");
    agent_runs(rig, "rm -r old swap file a.env target; echo 4 >swap; mkdir -p file empty new/lib; "
                    "echo 5 >file/c; ln -s f link; echo 6 >new/lib/d; echo agents >b.env; "
                    "mkdir target; echo agents >target/other");
    g_autofree char *seen = printed(rig, listing);
    assert_text(printed(rig, listing), g_strchomp(seen));
    accepts(rig, ALL);
    assert_real(rig, listing, seen);
}

static void test_leaves_no_trace(Rig *rig)
{
    agent_runs(rig, "echo agents >new; git add new");
    assert_verdict(rig, "rm f; echo x >>new; touch junk ~/junk ${TMPDIR:-/tmp}/junk", "passes");
    assert_text(
        printed(rig, "ls; cat new; ls ~/junk ${TMPDIR:-/tmp}/junk; git status -s; echo $CI"),
        "f new agents A  new true");
    assert_view(rig, "ls | xargs", "f new");
}

static void test_names_what_it_lacked(Rig *rig)
{
    user_runs(rig, "printf 'lib/\\ndist\\nlocal_*\\n' >.gitignore");
    agent_runs(rig, "mkdir lib dist; echo : >lib/sums.sh; echo : >dist/out.sh; echo : >local_a; "
                    "echo : >~/helper.sh");
    assert_verdict(rig, "sh local_a", "local_a (ignored by git)");
    assert_verdict(rig, "sh dist/out.sh", "dist (build output)");
    assert_verdict(rig, "cd ~; sh helper.sh", "~/helper.sh (outside the project)");
    assert_verdict(rig, "sh nowhere", "fails");
    accepts(rig, (Selection){ .paths = PATHS("lib"), .ignored = TRUE });
    assert_verdict(rig, "sh lib/sums.sh", "passes");
}

static void test_restores_the_users_tests(Rig *rig)
{
    g_autoptr(GPtrArray) restore = g_ptr_array_new();
    const char *command = "cat test_a; ls";

    user_runs(rig, "echo users >test_a; echo 1 >gone");
    agent_runs(rig, "echo agents >test_a; echo 1 >conftest.py; rm gone");
    g_ptr_array_add(restore, "test_a");
    g_ptr_array_add(restore, "conftest.py");
    assert_text(printed(rig, command), "agents conftest.py f test_a");
    assert_text(printed_with(rig, (CheckRequest){ .restore = restore }, command), "users f test_a");
    assert_text(printed(rig, command), "agents conftest.py f test_a");
}

static void test_builds_on_the_users_output(Rig *rig)
{
    const char *build = "[ target/app -nt src ] || cp src target/app; cat target/app";

    user_runs(rig, "echo target >.gitignore; echo users >src; mkdir target; echo 1 >target/lib");
    agent_runs(rig, "echo agents >src; touch -d 2001-01-01 src; echo 2 >target/lib");
    user_runs(rig, "cp src target/app");
    assert_text(printed(rig, build), "agents");
    assert_text(printed(rig, "cat target/lib"), "1");
}

static void allow_warm_starts(Rig *rig)
{
    settings_set(rig->settings, "workspace", "warm_from_ms", "0", ORIGIN_OPTION, "the test");
}

/* A warm start that saves little is not tried again. This lengthens the last cold run of 50 ms,
 * so that the machine's speed decides nothing. */
static void make_cold_run_slow(Rig *rig)
{
    g_autofree char *path = check_layer_history_path(rig->ws);
    g_autoptr(cJSON) history = json_load(path, NULL);

    g_assert_cmpint(json_int(history, "cold_ms", 0), >=, 50);
    json_set_number(history, "cold_ms", 3600000);
    g_autofree char *text = json_print(history);
    g_assert_true(paths_write(path, text, NULL));
}

static void test_confirms_a_warm_pass(Rig *rig)
{
    const char *build = "[ -d target ] && echo warm || { echo cold; sleep 0.05; }; "
                        "mkdir -p target; cp *.sh target; cd target; sh main.sh";

    allow_warm_starts(rig);
    user_runs(rig, "echo target >.gitignore");
    agent_runs(rig, "echo : >helper.sh; echo '. ./helper.sh' >main.sh");
    assert_text(printed(rig, build), "cold");
    make_cold_run_slow(rig);
    assert_text(printed(rig, build), "warm");
    assert_text(printed_with(rig, (CheckRequest){ .follows = TRUE }, "ls target"),
                "helper.sh main.sh");
    agent_runs(rig, "echo false >main.sh");
    assert_text(printed(rig, build), "warm");
    assert_text(printed(rig, build), "cold");
    make_cold_run_slow(rig);
    agent_runs(rig, "rm helper.sh; echo '. ./helper.sh' >main.sh");
    g_autofree char *output = NULL;
    g_autoptr(CheckOutcome) outcome = check_with(rig, (CheckRequest){ 0 }, build, NULL, &output);
    g_assert_cmpstr(output, ==, "warm cold ");
    g_assert_false(command_result_passed(outcome->result));
}

static void test_own_output_is_no_failure(Rig *rig)
{
    allow_warm_starts(rig);
    user_runs(rig, "echo build >.gitignore");
    assert_verdict(rig, "mkdir build && touch build/x", "passes");
    agent_runs(rig, "echo 41 >>f");
    assert_verdict(rig, "mkdir build && touch build/x", "passes");
}

/* The check waits for the user through a file in an added folder. */
static char *runs_with_move(Rig *rig, const char *move, int times, char **doubt)
{
    g_autofree char *folder = g_build_filename(rig->scratch->root, "signs", NULL);
    g_autofree char *command = g_strdup_printf(
        "n=$(ls %s | wc -l); echo pause; until [ $(ls %s | wc -l) != $n ]; do sleep 0.01; done",
        folder, folder);
    g_autofree char *signed_move = g_strdup_printf("%s; mktemp -p ../signs", move);
    const char *moves[4] = { 0 };
    char *output = NULL;

    for (int i = 0; i < 3; i++)
        moves[i] = i < times ? signed_move : "mktemp -p ../signs";
    user_runs(rig, "mkdir -p ../signs");
    settings_set(rig->settings, "sandbox", "read_only", folder, ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    g_autoptr(CheckOutcome) outcome = check_with(rig, (CheckRequest){ 0 }, command, moves, &output);
    if (doubt)
        *doubt = g_strdup(outcome->doubt);
    return output;
}

static void test_runs_again_if_the_tree_moved(Rig *rig)
{
    g_autofree char *doubt = NULL;

    user_runs(rig, "printf '*.log\\nnode_modules\\n' >.gitignore; echo 41 >>f; "
                   "mkdir -p a/b node_modules; touch a/b/c a/b/x.log");
    assert_text(runs_with_move(rig, "git stash -q; git stash pop -q", 1, NULL), "pause pause");
    assert_text(runs_with_move(rig, "touch a/b/new; rm a/b/new", 1, NULL), "pause pause");
    assert_text(runs_with_move(rig, "mkdir node_modules/dep", 1, NULL), "pause pause");
    assert_text(runs_with_move(rig, "echo 1 >a/new.log; git status -s", 1, NULL), "pause");
    assert_text(runs_with_move(rig, "touch f", 3, &doubt), "pause pause pause");
    g_assert_cmpstr(doubt, ==, "f kept changing while it ran");
    settings_set(rig->settings, "workspace", "watched_folders", "1", ORIGIN_OPTION, "the test");
    assert_text(runs_with_move(rig, "touch a/b/new; rm a/b/new", 1, NULL), "pause pause");
    assert_text(runs_with_move(rig, "echo 1 >>a/b/x.log", 1, NULL), "pause");
}

static void test_rejected_code_stays_out_of_builds(Rig *rig)
{
    user_runs(rig, "printf 'target\\n*.o\\n' >.gitignore");
    agent_runs(rig, "echo 41 >>f; mkdir target; cp f target/app; cp f f.o");
    rejects(rig, (Selection){ .paths = PATHS("f") });
    agent_runs(rig, "cp f target/later");
    accepts(rig, (Selection){ .ignored = TRUE });
    assert_told(rig, "before a reject");
    assert_real(rig, "ls . target | xargs", ".: f target target: later");
}

static void lay(LaidFiles *files, const char *path, const char *text)
{
    g_autoptr(GBytes) content = text ? g_bytes_new(text, strlen(text)) : NULL;

    laid_files_set(files, path, content, 0100644);
}

static void test_laid_files_are_for_one_check(Rig *rig)
{
    g_autoptr(LaidFiles) files = laid_files_new();

    user_runs(rig, "echo target > .gitignore");
    agent_runs(rig, "echo agent > a");
    lay(files, "in/secret", "quince\n");
    lay(files, "f", NULL);
    assert_text(printed(rig, "mkdir target; echo built > target/x"), "");
    assert_text(printed_with(rig, (CheckRequest){ .laid = files, .follows = TRUE },
                             "cat a target/x in/secret; ls f; cp in/secret target"),
                "agent built quince");
    assert_text(printed_with(rig, (CheckRequest){ .follows = TRUE }, "ls"), "a f");
    assert_view(rig, "ls | xargs", "a f");
}

static char *printed_aside(Rig *rig, SideRun run, const char *text)
{
    g_autoptr(GError) error = NULL;

    run.commands = &(Command){ .text = text, .timeout_ms = 120000 };
    run.count = 1;
    g_autoptr(SideOutcome) outcome = workspace_side_run(rig->ws, &run, NULL, &error);
    g_assert_no_error(error);
    g_assert_null(outcome->moved);
    return g_strdelimit(g_strdup(((CommandResult *)outcome->results->pdata[0])->out), "\n", ' ');
}

static void test_side_run_leaves_only_its_outbox(Rig *rig)
{
    g_autoptr(LaidFiles) files = laid_files_new();
    g_autofree char *seen_as = workspace_outbox_for_commands(rig->ws);
    g_autofree char *outbox = workspace_outbox(rig->ws);
    g_autofree char *sent = g_build_filename(outbox, "sent", NULL);
    g_autofree char *text = g_strdup_printf(
        "cat a ~/.cache/go-build/kept; touch b ~/.cache/go-build/probed '%s/sent'", seen_as);

    agent_runs(rig, "echo agent > a; echo warm > ~/.cache/go-build/kept");
    user_runs(rig, "touch go.mod");
    lay(files, "a", "laid\n");
    assert_text(printed_aside(rig, (SideRun){ .laid = files }, text), "laid warm");
    g_assert_true(g_file_test(sent, G_FILE_TEST_EXISTS));
    assert_text(printed_aside(rig, (SideRun){ .from_start = TRUE }, "ls"), "f go.mod");
    g_assert_false(g_file_test(sent, G_FILE_TEST_EXISTS));
    assert_text(printed(rig, "cat a; ls . ~/.cache/go-build/ | grep -v :"),
                "agent a f go.mod  kept");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("sees-what-an-accept-gives", test_sees_what_an_accept_gives);
    rig_add("leaves-no-trace", test_leaves_no_trace);
    rig_add("names-what-it-lacked", test_names_what_it_lacked);
    rig_add("restores-the-users-tests", test_restores_the_users_tests);
    rig_add("builds-on-the-users-output", test_builds_on_the_users_output);
    rig_add("confirms-a-warm-pass", test_confirms_a_warm_pass);
    rig_add("own-output-is-no-failure", test_own_output_is_no_failure);
    rig_add("runs-again-if-the-tree-moved", test_runs_again_if_the_tree_moved);
    rig_add("rejected-code-stays-out-of-builds", test_rejected_code_stays_out_of_builds);
    rig_add("laid-files-are-for-one-check", test_laid_files_are_for_one_check);
    rig_add("side-run-leaves-only-its-outbox", test_side_run_leaves_only_its_outbox);
    return g_test_run();
}
