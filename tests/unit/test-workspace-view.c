/* The view itself: files, undo, git, checks, revisions, and the shapes that a project can have. */
#include <poll.h>

#include "core/base/text.h"
#include "tests/unit/workspace-rig.h"

static void test_effect(Rig *rig)
{
    user_runs(rig, "mkdir d; echo 1 >d/a; seq 50 99 >b; git add .; git commit -qm more");
    g_autoptr(Effect) effect = agent_effect(rig, "rm -r d; mv b c; echo 100 >>c; git status");
    assert_text(text_join(effect->changed, " "), "b c d/a");
    assert_text(text_join(effect->deleted, " "), "d/a");
    g_assert_cmpuint(effect->added, ==, 1);
    g_assert_true(workspace_undo_one(rig->ws, -1, NULL));
    assert_view(rig, "git status --porcelain; ls | xargs", "b d f");
    agent_runs(rig, "git status");
    g_assert_cmpint(workspace_last_step(rig->ws), ==, 0);
}

static void test_undo(Rig *rig)
{
    user_runs(rig, "mkdir data; echo mine >data/old; printf 'data\\ntarget\\n' >.gitignore");
    agent_runs(rig, "echo one >data/new; mkdir -p target/deep; echo 1 >target/deep/o");
    agent_runs(rig, "echo spoilt | tee data/old data/new; mkdir -p a/b shut; echo x >shut/x; chmod "
                    "0 shut/x shut");
    agent_runs(rig, "rm -r data");
    rig_open(rig, ".");
    undoes(rig);
    assert_view(rig, "cat data/old", "spoilt");
    undoes(rig);
    assert_view(rig, "cat data/old data/new target/deep/o; ls | xargs",
                "mine\none\n1\ndata f target");
    agent_runs(rig, "echo 2 >target/deep/o");
    undoes(rig);
    assert_told(rig, "target/ is not stored");
    assert_view(rig, "ls | xargs", "data f");
}

static void test_undo_after_review(Rig *rig)
{
    agent_runs(rig, "sed -i '3s/.*/one/' f");
    agent_runs(rig, "sed -i '13s/.*/two/' f");
    agent_runs(rig, "sed -i '23s/.*/three/; 33s/.*/four/' f");
    accepts(rig, (Selection){ .hunk = 3 });
    rejects(rig, (Selection){ .hunk = 1 });
    undoes(rig);
    assert_view(rig, "grep '[a-z]' f | xargs", "two three");
    accepts(rig, ALL);
    g_assert_cmpint(workspace_last_step(rig->ws), ==, 0);
}

static void test_undo_one(Rig *rig)
{
    user_runs(rig, "mkdir d; echo mine >d/a; echo mine >gone; echo target >.gitignore");
    g_autoptr(Effect) refused = agent_effect(rig, "sed -i '3s/.*/one/' f; rm -r d gone");
    g_autoptr(Effect) nothing = agent_effect(rig, "true");
    agent_runs(rig, "sed -i '13s/.*/two/; 23s/.*/three/' f; echo later >d");
    agent_runs(rig, "mkdir target; echo built >target/o");
    g_autoptr(Effect) last = agent_effect(rig, "echo again >gone");
    g_assert_cmpint(nothing->record, ==, 0);
    rejects(rig, (Selection){ .hunk = 5 });
    rig_open(rig, ".");
    g_assert_cmpint(workspace_last_record(rig->ws), ==, last->record);
    for (int twice = 0; twice < 2; twice++) {
        g_assert_true(workspace_undo_one(rig->ws, refused->record, NULL));
        assert_view(rig, "grep -h '[a-z]' f d gone target/o | xargs", "two later again built");
    }
    assert_told(rig, "d/a was not put back");
    g_assert_true(workspace_undo_one(rig->ws, last->record, NULL));
    assert_view(rig, "cat gone", "mine");
}

static void test_unrecorded(Rig *rig)
{
    g_free(view_output(rig, "echo 1 >left"));
    rig_open(rig, ".");
    g_autoptr(Effect) effect = workspace_record(rig->ws, 7, NULL);
    assert_text(text_join(effect->changed, " "), "left");
    g_autoptr(Change) step = workspace_step_change(rig->ws, 7, NULL);
    g_autoptr(Change) peeked = workspace_peek(rig->project, rig->folder, rig->settings, NULL);
    g_assert_cmpuint(step->added, ==, 1);
    g_autoptr(Change) change = pending(rig);
    g_assert_cmpuint(peeked->files->len, ==, 1);
    g_assert_cmpstr(((ChangeFile *)peeked->files->pdata[0])->id, ==,
                    ((ChangeFile *)change->files->pdata[0])->id);
}

static void test_large_files(Rig *rig)
{
    settings_set(rig->settings, "workspace", "undo_file_bytes", "1k", ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    user_runs(rig, "seq 1000 >big");
    agent_runs(rig, "touch big");
    assert_pending(rig, "");
    agent_runs(rig, "echo a >>big");
    assert_told(rig, "big is past the cap");
    agent_runs(rig, "echo b >>big");
    undoes(rig);
    assert_told(rig, "now as in the real tree");
    agent_runs(rig, "echo c >>big");
    g_autofree char *revision = workspace_revision(rig->ws, NULL);
    accepts(rig, ALL);
    assert_real(rig, "tail -2 big | xargs", "1000 c");
    assert_text(workspace_revision(rig->ws, NULL), revision);
}

static void test_git(Rig *rig)
{
    agent_runs(rig, "echo agent >>f; git stash -q");
    undoes(rig);
    assert_view(rig, "git stash list", "");
    agent_runs(rig, "git status; touch f; git status");
    user_runs(rig, "echo s >s; git add s");
    assert_view(rig, "git status --porcelain", "A  s");
    agent_runs(rig, "echo agent >>f; git commit -qm agents f");
    assert_real(rig, "git log --format=%s", "first");
    user_runs(rig, "git commit -qm users");
    assert_view(rig, "git log --format=%s | xargs; git status --porcelain", "users first\n M f");
    assert_told(rig, "set aside");
    assert_real(rig, "git --git-dir=$(echo ../state/set-aside/*) log --all --format=%s | xargs",
                "agents first");
}

static char *thrown_away_output(Rig *rig, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(CommandResult) result = workspace_run_thrown_away(
        rig->ws, &(Command){ .text = text, .timeout_ms = 120000 }, NULL, &error);

    g_assert_no_error(error);
    return g_strconcat(result->out, result->err, NULL);
}

static void test_checks(Rig *rig)
{
    user_runs(rig, "printf 'target\\n.env\\n' >.gitignore; echo users >a; echo 1 >gone");
    agent_runs(rig, "echo agents >a; echo 1 >.env; mkdir target; echo 2 >target/o; rm gone");
    assert_text(thrown_away_output(rig, "cat a .env target/o | xargs; rm f; touch junk target/p"),
                "agents 1 2");
    assert_text(thrown_away_output(rig, "ls . target | xargs"), ".: a f target target: o");
    assert_view(rig, "ls | xargs", "a f target");
}

static void test_rebuilds(Rig *rig)
{
    user_runs(rig, "echo out >.gitignore; touch -d 2001-01-01 f");
    agent_runs(rig, "echo agent >>f; cp f out");
    rejects(rig, ALL);
    assert_view(rig, "test f -nt out && echo rebuilds", "rebuilds");
}

static void test_revision(Rig *rig)
{
    struct pollfd watch = { .fd = workspace_watch_fd(rig->ws), .events = POLLIN };

    user_runs(rig, "echo '*.o' >.gitignore; mkdir d");
    g_autofree char *first = workspace_revision(rig->ws, NULL);
    agent_runs(rig, "echo 1 >a.o; touch f; git add -A");
    assert_text(workspace_revision(rig->ws, NULL), first);
    agent_runs(rig, "echo 41 >>f");
    g_autofree char *second = workspace_revision(rig->ws, NULL);
    g_assert_cmpstr(second, !=, first);
    accepts(rig, ALL);
    assert_text(workspace_revision(rig->ws, NULL), second);

    g_assert_cmpint(poll(&watch, 1, 0), ==, 0);
    user_runs(rig, "echo 1 >d/new");
    g_assert_cmpint(poll(&watch, 1, 0), ==, 1);
    g_autofree char *third = workspace_revision(rig->ws, NULL);
    g_assert_cmpstr(third, !=, second);
    user_runs(rig, "rm d/new; git checkout -q f");
    assert_text(workspace_revision(rig->ws, NULL), first);
}

static char *user_files(Rig *rig, const char *pattern)
{
    g_autoptr(GPtrArray) paths = workspace_user_files(rig->ws, pattern, 10);

    return text_join(paths, " ");
}

static void test_paths(Rig *rig)
{
    g_autoptr(GBytes) content = g_bytes_new_static("x\n", 2);
    g_autofree char *added = g_build_filename(rig->scratch->root, "added", NULL);

    user_runs(rig, "mkdir -p sub/d ../added; echo 1 | tee sub/a.c sub/d/b.c ../added/lib ../secret;"
                   "cd sub; ln -s \"$PWD/../f\" absolute; ln -s ../../secret out; ln -s loop loop");
    settings_set(rig->settings, "sandbox", "read_only", added, ORIGIN_OPTION, "the test");
    rig_open(rig, "sub");
    assert_text(workspace_resolve(rig->ws, "absolute", NULL), "f");
    assert_text(workspace_resolve(rig->ws, "d/../..", NULL), ".");
    assert_text(workspace_resolve(rig->ws, "out", NULL), NULL);
    assert_text(workspace_resolve(rig->ws, "loop", NULL), NULL);
    g_autoptr(GBytes) lib = workspace_read(rig->ws, "../../added/lib", 10, NULL);
    g_assert_nonnull(lib);
    g_assert_false(workspace_write(rig->ws, "../../added/lib", content, NULL));
    g_assert_false(workspace_write(rig->ws, "a.c/inside", content, NULL));
    g_assert_true(workspace_write(rig->ws, "new/own.c", content, NULL));
    agent_runs(rig, "rm out loop absolute");
    g_autoptr(GPtrArray) names = workspace_list(rig->ws, ".", NULL);
    assert_text(text_join(names, " "), "a.c d/ new/");
    assert_text(user_files(rig, "*"), "sub/a.c sub/d/b.c");
    assert_text(user_files(rig, "../s?b/*/*.c"), "sub/d/b.c");
    assert_text(user_files(rig, "new/"), "");
}

static void test_worktree_and_submodule(Rig *rig)
{
    user_runs(rig,
              "git clone -q . ../lib; git worktree add -q ../linked; cd ../linked;"
              "git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib;"
              "echo mine >>lib/f");
    rig_close(rig);
    user_runs(rig, "rm -rf ../state");
    rig_open(rig, "../linked");
    agent_runs(rig, "echo agent >>f; git commit -qm agents f; git -C lib checkout -q f");
    assert_pending(rig, "f <lib/f");
    assert_view(rig, "git log -1 --format=%s", "agents");
    assert_real(rig, "git -C ../linked log -1 --format=%s", "lib");
    undoes(rig);
    assert_view(rig, "git log -1 --format=%s; tail -1 lib/f", "lib\nmine");
}

static void test_no_git(Rig *rig)
{
    user_runs(rig, "rm -rf .git; echo '*.o' >.gitignore");
    rig_open(rig, ".");
    agent_runs(rig, "git init -q; rm f; echo 1 | tee a.c a.o");
    assert_pending(rig, "a.c f");
    accepts(rig, (Selection){ .skip_reverts = TRUE });
    assert_real(rig, "LC_ALL=C ls -A | xargs", ".gitignore a.c");
}

static void test_fork_and_mode(Rig *rig)
{
    g_autofree char *original = rig->folder;

    user_runs(rig, "mkdir d; echo 1 >d/a; echo 2 >b; git add .; git commit -qm more");
    agent_runs(rig, "rm -r d b; mkdir d; echo 3 >d/n");
    agent_runs(rig, "echo 41 >>f");
    rig->folder = g_strconcat(original, "-fork", NULL);
    g_assert_true(workspace_copy(rig->ws, rig->folder, NULL));
    rejects(rig, ALL);
    rig_open(rig, ".");
    assert_view(rig, "find * -type f | xargs; tail -1 f", "d/n f\n41");
    settings_set(rig->settings, "workspace", "mode",
                 g_str_equal(rig->mode, "copy") ? "overlay" : "copy", ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    undoes(rig);
    assert_pending(rig, "b d/a d/n");
    assert_view(rig, "find * -type f | xargs; tail -1 f", "d/n f\n40");
}

static void test_jobs(Rig *rig)
{
    const Command job = { .text = "echo started >>/tmp/starts; exec python3 -m http.server 0" };

    g_assert_true(workspace_refresh(rig->ws, NULL));
    g_assert_cmpint(jobs_start(workspace_jobs(rig->ws), &job, NULL), >, 0);
    agent_runs(rig, "until test -s /tmp/starts; do sleep 0.01; done; echo 41 >>f");
    assert_pending(rig, "f");
    assert_text(notices(rig), "");
    user_runs(rig, "sed -i 1d f");
    assert_view(rig, "sed -n '1p;$p' f | xargs", "2 41");
    assert_told(rig, "Job 1 was restarted");

    /* A save elsewhere leaves the job alone until a command needs the view. */
    g_autofree char *before = workspace_revision(rig->ws, NULL);
    user_runs(rig, "echo saved >notes");
    assert_pending(rig, "f");
    g_autofree char *after = workspace_revision(rig->ws, NULL);
    g_assert_cmpstr(after, !=, before);
    assert_text(notices(rig), "");
    assert_view(rig, "cat notes", "saved");
    assert_told(rig, "Job 1 was restarted");

    /* One in a file that the agent changed is merged at once. */
    user_runs(rig, "sed -i 1d f");
    g_autoptr(Change) change = pending(rig);
    g_assert_cmpuint(change->added, ==, 1);
    assert_told(rig, "Job 1 was restarted");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("effect", test_effect);
    rig_add("undo", test_undo);
    rig_add("undo-after-review", test_undo_after_review);
    rig_add("undo-one", test_undo_one);
    rig_add("unrecorded", test_unrecorded);
    rig_add("large-files", test_large_files);
    rig_add("git", test_git);
    rig_add("checks", test_checks);
    rig_add("rebuilds", test_rebuilds);
    rig_add("revision", test_revision);
    rig_add("paths", test_paths);
    rig_add("worktree-and-submodule", test_worktree_and_submodule);
    rig_add("no-git", test_no_git);
    rig_add("fork-and-mode", test_fork_and_mode);
    rig_add("jobs", test_jobs);
    return g_test_run();
}
