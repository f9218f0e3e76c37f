/* A view that keeps to its branch, and commits on a branch that is not checked out. */
#include "core/base/text.h"
#include "core/workspace/branch.h"
#include "core/workspace/check.h"
#include "core/workspace/side-run.h"
#include "tests/unit/workspace-rig.h"

#define WORDS "grep '[a-z]' f | xargs"
#define FILES "find . -name .git -prune -o -print | sort | xargs"
#define STATE "git branch --show-current; git status --porcelain"
#define MAIN_FILES ". ./d ./d/e ./d/e/own ./f ./same ./swap"

/* main and hotfix differ in a line of f, in their folders, and in what "swap" is. */
static void make_branches(Rig *rig)
{
    user_runs(rig, "git branch -M main; echo 1 >same; git add .; git commit -qm same;"
                   "git checkout -qb hotfix; sed -i s/^5$/hot/ f; mkdir swap h;"
                   "echo 1 | tee swap/x >h/x; git add .; git commit -qm hot; git checkout -q main;"
                   "mkdir -p d/e; echo own | tee swap >d/e/own; git add .; git commit -qm own");
    g_assert_true(workspace_keep_to_branch(rig->ws, NULL));
}

static void leave_with_a_change(Rig *rig)
{
    make_branches(rig);
    agent_runs(rig, "sed -i s/^20$/twenty/ f");
    user_runs(rig, "git checkout -q hotfix");
}

static gboolean check_passes(Rig *rig, const char *text, const GPtrArray *restore)
{
    CheckRequest request = { .command = &(Command){ .text = text, .timeout_ms = 60000 },
                             .restore = restore };
    g_autoptr(CheckOutcome) outcome = workspace_check(rig->ws, &request, NULL, NULL);

    return command_result_passed(outcome->result) && !outcome->doubt;
}

static char *commit_on(Rig *rig, Selection selection, const char *name)
{
    g_auto(BranchCommit) made = { 0 };
    g_autoptr(GError) error = NULL;

    if (!workspace_commit_on_branch(rig->ws, &selection, name, "made", &made, &error))
        return g_strdup(error->message);
    return g_strdup(made.left_out ? made.left_out : "");
}

static void assert_refused(Rig *rig, const char *name, const char *words)
{
    g_autofree char *said = commit_on(rig, ALL, name);

    g_assert_nonnull(strstr(said, words));
}

static void test_view_stays(Rig *rig)
{
    make_branches(rig);
    agent_runs(rig, "sed -i s/^20$/twenty/ f");
    g_autofree char *revision = workspace_revision(rig->ws, NULL);
    user_runs(rig, "git checkout -q hotfix");
    assert_view(rig, FILES "; " WORDS "; " STATE, MAIN_FILES "\ntwenty\nmain\n M f");
    assert_told(rig, "stays on main");

    user_runs(rig, "echo 2 >same; echo 2 >h/x; mkdir new; echo 2 >new/x; git add .;"
                   "git commit -qm more; git merge -q --no-commit --no-ff main >/dev/null || true");
    rig_open(rig, ".");
    assert_pending(rig, "f");
    user_runs(rig, "git merge --abort; mv new newer; rm same");
    assert_text(workspace_revision(rig->ws, NULL), revision);
    assert_view(rig, FILES "; cat same; " STATE, MAIN_FILES "\n1\nmain\n M f");
    g_assert_true(check_passes(
        rig, "[ \"$(" FILES "; " WORDS "; " STATE ")\" = '" MAIN_FILES "\ntwenty\nmain\n M f' ]",
        NULL));
    g_autoptr(GPtrArray) restore = g_ptr_array_new();
    g_ptr_array_add(restore, "f");
    g_assert_true(check_passes(rig, "git diff --quiet", restore));

    user_runs(rig, "rm -r newer; git checkout -qf main");
    assert_text(workspace_revision(rig->ws, NULL), revision);
    user_runs(rig, "echo 3 >same");
    assert_view(rig, FILES "; cat same", MAIN_FILES "\n3");
    accepts(rig, ALL);
    assert_real(rig, FILES "; " WORDS, MAIN_FILES "\ntwenty");
    g_assert_false(workspace_holds_work(rig->ws));
}

static void test_starting_content(Rig *rig)
{
    make_branches(rig);
    g_free(workspace_revision(rig->ws, NULL));
    g_autofree char *start = workspace_start_revision(rig->ws);
    agent_runs(rig, "sed -i s/^20$/twenty/ f; rm -r d");
    user_runs(rig, "git checkout -q hotfix");

    Command command = { .text = FILES "; " WORDS, .timeout_ms = 60000 };
    g_autoptr(SideOutcome) outcome = workspace_side_run(
        rig->ws, &(SideRun){ .from_start = TRUE, .commands = &command, .count = 1 }, NULL, NULL);
    g_assert_cmpstr(((CommandResult *)outcome->results->pdata[0])->out, ==, MAIN_FILES "\n\n");
    assert_text(workspace_start_revision(rig->ws), start);
    g_autoptr(GPtrArray) files = workspace_start_files(rig->ws);
    assert_text(text_join(files, " "), "d/e/own f same swap");
}

static void test_work_goes_on(Rig *rig)
{
    leave_with_a_change(rig);
    agent_runs(rig, "sed -i s/^5$/five/ f; rm -r d; mkdir h; echo mine >h/x");
    assert_pending(rig, "d/e/own f h/x");
    undoes(rig);
    assert_view(rig, "cat d/e/own; " WORDS "; [ -e h/x ] || echo none", "own\ntwenty\nnone");
    agent_runs(
        rig,
        "echo more >>d/e/own; git -c user.name=A -c user.email=a@example.org commit -qam mine");
    rejects(rig, (Selection){ .paths = PATHS("f") });
    user_runs(rig, "git checkout -q main");
    assert_pending(rig, "d/e/own");
    assert_view(rig, "git log -1 --format=%s", "mine");
}

static void test_uncommitted_work(Rig *rig)
{
    make_branches(rig);
    user_runs(rig, "seq 9 >notes; seq 9 >draft");
    agent_runs(rig, "echo agent >>draft");
    user_runs(rig, "git checkout -q hotfix");
    assert_view(rig, "cat notes draft | wc -l", "19");
    user_runs(rig, "git stash -qu");
    assert_view(rig, "cat draft | wc -l", "10");
    assert_pending(rig, "draft");
    assert_refused(rig, "main", "builds on your own");
    agent_runs(rig, "echo 1 >new");
    assert_text(commit_on(rig, (Selection){ .paths = PATHS("new") }, "main"), "draft");
}

/* The command has changed two files when the user switches, and changes a third afterwards. */
static void test_switch_during_a_command(Rig *rig)
{
    make_branches(rig);
    g_free(view_output(rig, "true"));
    Command first = { .text = "sed -i s/^6$/six/ [f]; rm d/e/ow[n]", .timeout_ms = 60000 };
    command_result_free(workspace_run(rig->ws, &first, NULL, NULL));
    user_runs(rig, "git checkout -q hotfix");
    effect_free(workspace_record(rig->ws, ++rig->step, NULL));
    assert_pending(rig, "d/e/own f");
    assert_view(rig, WORDS, "six");

    user_runs(rig, "seq 30 >same");
    Command second = { .text = "sed -i '1i first' sam[e]", .timeout_ms = 60000 };
    command_result_free(workspace_run(rig->ws, &second, NULL, NULL));
    effect_free(workspace_record(rig->ws, ++rig->step, NULL));
    assert_view(rig, "xargs <same", "first 1");
}

static void test_branch_moves(Rig *rig)
{
    leave_with_a_change(rig);
    assert_pending(rig, "f");
    user_runs(rig, "git worktree add -q ../other main; cd ../other; sed -i s/^30$/thirty/ f;"
                   "echo 2 >same; git commit -qam moved");
    assert_view(rig, WORDS "; cat same; " STATE, "twenty thirty\n2\nmain\n M f");
    assert_refused(rig, "main", "is checked out in");
    user_runs(rig, "git worktree remove ../other; git branch -qD main");
    assert_view(rig, WORDS, "hot twenty");
    assert_told(rig, "main is gone");
    g_assert_true(workspace_take_displacement(rig->ws));
}

static void test_only_a_new_branch_takes_it_along(Rig *rig)
{
    user_runs(rig, "git branch -M main; git checkout -qb feature");
    g_assert_true(workspace_keep_to_branch(rig->ws, NULL));
    agent_runs(rig, "echo 1 >a");
    user_runs(rig, "git checkout -q main");
    assert_view(rig, "git branch --show-current", "feature");
    user_runs(rig, "git checkout -qb quince feature; echo 1 >b; git add b; git commit -qm b");
    assert_view(rig, "git branch --show-current; ls | xargs", "quince\na b f");
    user_runs(rig, "git checkout -qb earlier HEAD~");
    assert_view(rig, "git branch --show-current", "quince");
    user_runs(rig, "git checkout -q --detach main");
    assert_view(rig, "git branch --show-current; ls | xargs", "quince\na b f");
    g_assert_false(workspace_take_displacement(rig->ws));
}

static void test_bringing_it_here(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    leave_with_a_change(rig);
    agent_runs(rig, "sed -i s/^35$/late/ f; echo more >>d/e/own");
    g_assert_null(workspace_accept(rig->ws, &ALL, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_WAITING);
    accepts(rig, (Selection){ .hunk = 2, .brings_here = TRUE });
    assert_real(rig, WORDS, "hot twenty");
    g_assert_cmpstr(workspace_branch(rig->ws), ==, "hotfix");
    assert_pending(rig, "!d/e/own f");

    user_runs(rig, "git stash -q; git checkout -q main");
    g_clear_error(&error);
    g_assert_null(workspace_take_back(rig->ws, &(gboolean){ 0 }, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
    assert_real(rig, STATE, "main");
}

static void test_commit_and_take_back(Rig *rig)
{
    leave_with_a_change(rig);
    agent_runs(rig, "rm swap; mkdir swap; echo 1 >swap/y; mv d/e/own moved; chmod +x same");
    assert_refused(rig, "hotfix", "you are on hotfix");
    assert_refused(rig, "-x", "no branch named");
    assert_text(commit_on(rig, ALL, "main"), "");
    assert_real(rig,
                STATE "; git ls-tree -r --name-only main | xargs; git show main:f | grep '[a-z]'",
                "hotfix\nf moved same swap/y\ntwenty");
    assert_view(rig, STATE "; git log -1 --format=%s", "main\nmade");
    g_assert_false(workspace_holds_work(rig->ws));

    takes_back(rig);
    assert_real(rig, "git log -1 --format=%s main", "own");
    assert_pending(rig, "f moved same swap swap/y");
    assert_text(commit_on(rig, (Selection){ .paths = PATHS("f") }, "quince"), "");
    assert_refused(rig, "main", "is not this session's");
    assert_view(rig, "git branch --show-current; git diff --quiet f && echo same", "quince\nsame");
    takes_back(rig);
    assert_real(rig, "git branch | xargs", "* hotfix main");
    assert_view(rig, "git branch --show-current; " WORDS, "main\ntwenty");
}

static void test_formats(Rig *rig)
{
    static const char *const formats[][2] = {
        { "--object-format=sha256", "git update-index --split-index" },
        { "--ref-format=reftable",
          "git config core.autocrlf true; git config core.safecrlf false" },
        { "--separate-git-dir=../apart", "true" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *script = g_strdup_printf(
            "rm -rf ../state .git ./*; git init -q -b main %s 2>&- || exit 0; set -e;"
            "git config user.name Test; git config user.email test@example.org;"
            "seq 40 >f; git add f; git commit -qm first; %s; echo made",
            formats[i][0], formats[i][1]);
        rig_close(rig);
        g_autofree char *made = scratch_output(rig->scratch, script);
        if (!*made)
            continue; /* git is too old. */
        rig_open(rig, ".");
        make_branches(rig);
        agent_runs(rig, "echo more >>same");
        g_autofree char *revision = workspace_revision(rig->ws, NULL);
        user_runs(rig, "git checkout -q hotfix");
        assert_view(rig, FILES "; " STATE, MAIN_FILES "\nmain\n M same");
        if (i != 1) /* There a checkout changes the line ends of files that the user wrote. */
            assert_text(workspace_revision(rig->ws, NULL), revision);
        assert_text(commit_on(rig, ALL, "main"), "");
        assert_view(rig, STATE "; git log -1 --format=%s", "main\nmade");
    }
}

/* Random moves */

#define NAMES "a d/b d/e/c g g/h"
#define SHOW "find . -name .git -prune -o -type f -print | sort | xargs grep ''"

/* A command that writes or removes one of a few paths, some of which are each other's folders. */
static char *random_edit(GRand *random, const char *word)
{
    g_auto(GStrv) names = g_strsplit(NAMES, " ", -1);
    const char *name = names[g_rand_int_range(random, 0, (int)g_strv_length(names))];
    g_autofree char *folder = g_path_get_dirname(name);

    if (g_rand_int_range(random, 0, 4) == 0)
        return g_strdup_printf("rm -rf %s", g_rand_boolean(random) ? name : "d");
    return g_strdup_printf("mkdir -p %s 2>&- || { rm %s; mkdir %s; }; [ -f %s ] || rm -rf %s;"
                           "echo %s%u >>%s",
                           folder, folder, folder, name, name, word, g_rand_int(random) % 1000,
                           name);
}

static void user_edits(Rig *rig, GRand *random, const char *then)
{
    g_autofree char *edit = random_edit(random, "user");
    g_autofree char *command = g_strconcat(edit, ";", then, NULL);

    g_test_message("the user runs %s", command);
    user_runs(rig, command);
}

/* ../twin is what the view should hold: main, and what the agent has run. */
static void assert_view_is_twin(Rig *rig, gboolean in_a_check)
{
    g_autofree char *twin = scratch_output(rig->scratch, "cd ../twin; " SHOW);
    g_autofree char *quoted = g_shell_quote(g_strchomp(twin));
    g_autofree char *check = g_strdup_printf("[ \"$(%s)\" = %s ]", SHOW, quoted);

    assert_view(rig, SHOW, twin);
    g_assert_true(!in_a_check || check_passes(rig, check, NULL));
    Command aside = { .text = check, .timeout_ms = 60000 };
    g_autoptr(CommandResult) result =
        in_a_check ? workspace_run_thrown_away(rig->ws, &aside, NULL, NULL) : NULL;
    g_assert_true(!in_a_check || command_result_passed(result));
}

static void agent_edits(Rig *rig, GRand *random)
{
    g_autofree char *edit = random_edit(random, "agent");
    g_autofree char *in_twin = g_strconcat("cd ../twin; ", edit, NULL);

    g_test_message("the agent runs %s", edit);
    agent_runs(rig, edit);
    user_runs(rig, in_twin);
}

#define COMMIT "git add -A; git commit -q --allow-empty -m next"

static void make_move(Rig *rig, GRand *random)
{
    static const char *const switches[] = { "main", "one", "two", "one" };
    int move = g_rand_int_range(random, 0, 10);
    g_autofree char *here = scratch_output(rig->scratch, "git branch --show-current");
    gboolean away = !g_str_equal(g_strchomp(here), "main");
    g_autofree char *command =
        g_strconcat("git checkout -qf ", switches[move % 4], "; git clean -qfd", NULL);

    g_test_message("move %d, on %s", move, here);
    if (move < 3) {
        user_runs(rig, command);
    } else if (move < 5 && away) {
        user_edits(rig, random, move == 3 ? COMMIT : "true");
    } else if (move == 5 && away && workspace_has_pending(rig->ws)) {
        assert_text(commit_on(rig, ALL, "main"), "");
        assert_pending(rig, "");
        if (g_rand_boolean(random))
            takes_back(rig);
    } else if (move == 6) {
        rig_open(rig, ".");
    } else if (move == 7) {
        rejects(rig, ALL);
        user_runs(rig, "rm -rf ../twin/*; git archive main | tar xC ../twin");
    } else {
        agent_edits(rig, random);
    }
}

static void play(Rig *rig, GRand *random)
{
    const int moves = 16;

    user_runs(rig,
              "git init -q -b main; git config user.name T; git config user.email t@example.org;"
              "echo 1 >f; " COMMIT);
    for (int i = 0; i < 6; i++)
        user_edits(rig, random,
                   i == 1   ? COMMIT "; git branch one"
                   : i == 3 ? COMMIT "; git branch two"
                            : COMMIT);
    user_runs(rig, "rm -rf ../twin; mkdir ../twin; git archive main | tar xC ../twin");
    rig_open(rig, ".");
    g_assert_true(workspace_keep_to_branch(rig->ws, NULL));
    for (int i = 1; i <= moves; i++) {
        make_move(rig, random);
        assert_view_is_twin(rig, i % 4 == 0);
    }
    user_runs(rig, "git checkout -qf main; git clean -qfd");
    accepts(rig, ALL);
    g_autofree char *twin = scratch_output(rig->scratch, "cd ../twin; " SHOW);
    assert_real(rig, SHOW, g_strchomp(twin));
}

static void test_random_moves(Rig *rig)
{
    rig_play_seeds(rig, 2, play);
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    rig_add("view-stays", test_view_stays);
    rig_add("starting-content", test_starting_content);
    rig_add("work-goes-on", test_work_goes_on);
    rig_add("uncommitted-work", test_uncommitted_work);
    rig_add("switch-during-a-command", test_switch_during_a_command);
    rig_add("branch-moves", test_branch_moves);
    rig_add("only-a-new-branch-takes-it-along", test_only_a_new_branch_takes_it_along);
    rig_add("bringing-it-here", test_bringing_it_here);
    rig_add("commit-and-take-back", test_commit_and_take_back);
    rig_add("random-moves", test_random_moves);
    rig_add("formats", test_formats);
    return g_test_run();
}
