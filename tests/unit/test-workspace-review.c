/* Merging the user's edits, and accepting, rejecting and committing. */
#include "core/base/text.h"
#include "tests/unit/workspace-rig.h"

#define TWO_HUNKS "sed -i '3s/.*/third/; 37s/.*/late/' f"
#define WORDS "grep '[a-z]' f | xargs"
#define LISTING "find . -name .git -prune -o -mindepth 1 -printf '%P:%y\\n' | LC_ALL=C sort | xargs"

static void test_hunks(Rig *rig)
{
    agent_runs(rig, TWO_HUNKS);
    assert_real(rig, WORDS, "");
    accepts(rig, (Selection){ .hunk = 2 });
    assert_real(rig, WORDS, "late");
    rejects(rig, ALL);
    assert_view(rig, WORDS, "late");
    rig_open(rig, ".");
    takes_back(rig);
    assert_view(rig, WORDS, "third late");
    takes_back(rig);
    assert_real(rig, "git status --porcelain", "");
    assert_view(rig, WORDS, "third late");
    accepts(rig, ALL);
    assert_real(rig, "git status --porcelain", " M f");
    user_runs(rig, "echo afterwards >f");
    assert_view(rig, "cat f", "afterwards");
}

static void test_lines(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    agent_runs(rig, "sed -i '10s/.*/one/; 12s/.*/two/; 14s/.*/three/' f");
    accepts(rig, (Selection){ .hunk = 1, .first_line = 6, .line_count = 2 });
    assert_real(rig, WORDS, "two");
    rejects(rig, (Selection){ .hunk = 1, .first_line = 3, .line_count = 2 });
    assert_view(rig, WORDS "; wc -l <f", "two three\n40");
    g_assert_null(
        workspace_accept(rig->ws, &(Selection){ .paths = PATHS("f"), .file_id = "old" }, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
}

static void test_merge(Rig *rig)
{
    agent_runs(rig, TWO_HUNKS);
    user_runs(rig, "sed -i '20s/.*/mine/' f; chmod 750 f");
    assert_view(rig, WORDS "; stat -c %a f", "third mine late\n750");
    undoes(rig);
    assert_view(rig, WORDS, "mine");
    assert_pending(rig, "");
}

static void test_conflict(Rig *rig)
{
    agent_runs(rig, TWO_HUNKS "; echo new >g");
    user_runs(rig, "sed -i '3s/.*/mine/' f");
    g_autoptr(Outcome) outcome = accepted(rig, ALL);
    assert_text(text_join(outcome->conflicts, " "), "f");
    assert_real(rig, WORDS "; cat g", "mine\nnew");
    assert_told(rig, "Conflict in f");

    user_runs(rig, "git checkout -q f");
    assert_pending(rig, "f");
    user_runs(rig, "sed -i '3s/.*/mine/' f");
    agent_runs(rig, "echo more >>f");
    assert_pending(rig, "!f");
    agent_runs(rig, "sed -i '/^[<=>]/d' f");
    accepts(rig, ALL);
    assert_real(rig, WORDS, "third mine late more");
}

static void test_conflicts_without_lines(Rig *rig)
{
    user_runs(rig,
              "echo 1 | tee a b c >/dev/null; printf '\\0' >d; git add .; git commit -qm more");
    agent_runs(rig, "rm a; echo 2 >b; echo 2 >c; printf '\\0\\1' >d; mkdir e; echo 2 >e/x");
    user_runs(rig, "echo mine >a; mv b b2; ln -sf f c; printf '\\0\\2' >d; echo mine >e");
    accepts(rig, ALL);
    assert_pending(rig, "!a !b !c !d !e e/x");
    assert_real(rig, LISTING "; cat a e", "a:f b2:f c:l d:f e:f f:f\nmine\nmine");
    rejects(rig, ALL);
    assert_pending(rig, "");
    assert_view(rig, LISTING, "a:f b2:f c:l d:f e:f f:f");
}

/* No diff shows the packages, so the file cannot take their folder's place. The rest is applied. */
static void test_packages_in_a_replaced_folder(Rig *rig)
{
    user_runs(rig, "mkdir -p d/node_modules; echo 1 >d/a; echo mine >d/node_modules/p;"
                   "echo node_modules >.gitignore; git add .; git commit -qm more");
    agent_runs(rig, "rm -r d; echo 2 >d; echo 41 >>f");
    g_autoptr(Outcome) outcome = accepted(rig, ALL);
    assert_text(text_join(outcome->conflicts, " "), "d");
    assert_real(rig, "cat d/node_modules/p; tail -n1 f", "mine\n41");
}

/* The user saves after the command has run, but before belay has looked. */
static void test_race(Rig *rig)
{
    user_runs(rig, "echo 1 >gone; git add gone; git commit -qm more");
    g_free(view_output(rig, "echo agent | tee -a [f] gone new"));
    user_runs(rig, "sed -i '1s/.*/mine/' f; rm gone");
    rig_open(rig, ".");
    accepts(rig, ALL);
    assert_pending(rig, "!f !gone");
    assert_real(rig, WORDS "; ls | xargs", "mine\nf new");
}

static void test_save_just_before(Rig *rig)
{
    g_autoptr(GBytes) content = g_bytes_new_static("agent\n", 6);

    for (int i = 0; i < 20; i++) {
        g_autofree char *name = g_strdup_printf("n%d", i);
        scratch_write(rig->scratch, name, "mine\n");
        g_assert_true(workspace_refresh(rig->ws, NULL));
        g_assert_true(workspace_write(rig->ws, name, content, NULL));
        effect_free(workspace_record(rig->ws, i + 1, NULL));
    }
    g_autoptr(Outcome) outcome = accepted(rig, ALL);
    g_assert_cmpuint(outcome->paths->len, ==, 20);
}

static void test_removed_folder(Rig *rig)
{
    user_runs(
        rig,
        "mkdir -p d/s o; echo 1 >d/a; echo 2 >d/s/b; echo 3 >o/c; git add .; git commit -qm more");
    agent_runs(rig, "rm -r d o; mkdir o; echo 4 >o/n");
    user_runs(rig, "echo mine >d/s/new; echo mine >o/new");
    assert_pending(rig, "d/a d/s/b o/c o/n");
    assert_view(rig, LISTING, "d/s/new:f d/s:d d:d f:f o/n:f o/new:f o:d");
    rejects(rig, (Selection){ .paths = PATHS("d/a") });
    accepts(rig, ALL);
    assert_real(rig, LISTING, "d/a:f d/s/new:f d/s:d d:d f:f o/n:f o/new:f o:d");
    user_runs(rig, "rm -r d o");
    assert_view(rig, LISTING, "f:f");
}

static void test_kinds(Rig *rig)
{
    const char *before = "d/x:f d:d f:f link:l moved:f tool:f";
    const char *after = "d:f empty:d f/in:f f:d link/y:f link:d there:f tool:f";

    user_runs(rig, "mkdir d; echo 1 >d/x; ln -s d link; seq 50 99 >moved; echo 2 >tool;"
                   "git add .; git commit -qm more");
    agent_runs(rig, "rm -r d f link; echo 3 >d; mkdir f link empty; echo 4 >f/in; echo 5 >link/y;"
                    "mv moved there; chmod +x tool");
    assert_view(rig, LISTING, after);
    accepts(rig, (Selection){ .paths = PATHS("d") });
    takes_back(rig);
    assert_real(rig, LISTING, before);
    rejects(rig, ALL);
    assert_view(rig, LISTING, before);
    takes_back(rig);
    agent_runs(rig, "mkdir -p empty");
    accepts(rig, ALL);
    assert_real(rig, "test -x tool && " LISTING, after);
    assert_pending(rig, "");
}

static void test_patch(Rig *rig)
{
    const char *state = "git add -A; git ls-files -s";

    user_runs(rig, "printf 'a\\r\\nb' >'cr lf'; ln -s f link; printf '\\0a' >bin; echo x >gone;"
                   "git add .; git commit -qm more");
    agent_runs(rig, "printf 'c' >>'cr lf'; rm link gone; echo file >link; printf b >>bin; : >empty;"
                    "mv f 'é \"q\"'; echo 41 >>é*; echo 1 >$'new\\nline\\xff'; echo 2 >./-dash;"
                    "printf '\\0' >zero; chmod +x zero");
    g_autoptr(Change) change = pending(rig);
    g_autoptr(GBytes) patch = change_patch(change);
    g_autofree char *file = scratch_path(rig->scratch, "../patch");
    g_assert_true(
        g_file_set_contents(file, g_bytes_get_data(patch, NULL), g_bytes_get_size(patch), NULL));
    user_runs(
        rig,
        "git clone -q . ../other; cd ../other; git apply --whitespace=nowarn ../patch; git add -A");
    accepts(rig, ALL);
    g_autofree char *applied =
        g_strchomp(scratch_output(rig->scratch, "git -C ../other ls-files -s"));
    assert_real(rig, state, applied);
}

static void test_reverts(Rig *rig)
{
    user_runs(rig, "sed -i '20s/.*/mine/; 30s/$/\\ndraft/' f; echo notes >untracked");
    agent_runs(rig, "sed -i 's/draft/better/' f");
    assert_pending(rig, "f");
    agent_runs(rig, "git reset -q --hard; git clean -qf; sed -i '3s/.*/third/' f");
    assert_pending(rig, "<f <untracked");
    g_autoptr(Outcome) outcome = accepted(rig, (Selection){ .skip_reverts = TRUE });
    assert_text(text_join(outcome->skipped, " "), "f untracked");
    assert_real(rig, WORDS "; cat untracked", "third mine draft\nnotes");
}

static void test_marks_tests(Rig *rig)
{
    user_runs(
        rig,
        "mkdir tests; echo 1 >tests/a.py; (seq 20; printf '#[cfg(test)]\\nmod t {\\nold\\n}\\n')"
        " | tee code.rs >inline.rs; git add .; git commit -qm more");
    agent_runs(rig, "echo 2 >tests/a.py; echo 3 >tests/new.py; echo 4 >conftest.py;"
                    "sed -i s/old/new/ inline.rs; sed -i '2s/.*/x/; $afn after() {}' code.rs");
    assert_pending(rig, "code.rs ?conftest.py ?inline.rs ?tests/a.py tests/new.py");
    g_autoptr(Change) change = pending(rig);
    g_assert_true(((ChangeFile *)change->files->pdata[2])->inline_tests);
    g_assert_false(((ChangeFile *)change->files->pdata[3])->inline_tests);
}

/* git takes a file for text if its first 8,000 bytes have no NUL. */
static void test_marks_tests_after_a_nul(Rig *rig)
{
    user_runs(rig, "(seq 2000; printf '\\0\\n'; seq 2000; printf '#[test]\\nfn t() {\\nold\\n}\\n')"
                   " | tee code.rs >inline.rs; git add .; git commit -qm more");
    agent_runs(rig, "sed -i s/old/new/ inline.rs; sed -i '3000s/.*/x/' code.rs");
    assert_pending(rig, "code.rs ?inline.rs");
}

static void test_ignored(Rig *rig)
{
    user_runs(rig, "mkdir sub; printf '*.log\\r\\n/data/\\nnode_modules\\n' >.gitignore; echo "
                   "'!keep.log' >sub/.gitignore;"
                   "echo 1 >tracked.log; git add -f .; git commit -qm more");
    agent_runs(rig, "mkdir -p data/deep node_modules/p; echo 2 | tee data/deep/a x.log sub/keep.log"
                    " tracked.log node_modules/p/i.js a.tmp; echo '*.tmp' >.gitignore");
    assert_pending(rig, ".gitignore sub/keep.log tracked.log");
    g_autoptr(Change) change = pending(rig);
    g_assert_cmpuint(change->ignored->len, ==, 4);
    rejects(rig, (Selection){ .paths = PATHS(".gitignore", "a.tmp"), .ignored = TRUE });
    g_autoptr(Outcome) outcome = accepted(rig, ALL);
    assert_text(text_join(outcome->left_behind, " "), "node_modules");
    assert_real(rig, "ls | xargs", "f sub tracked.log");
    g_assert_false(workspace_has_pending(rig->ws));
    accepts(rig, (Selection){ .ignored = TRUE });
    assert_real(rig, "cat data/deep/a x.log node_modules/p/i.js | xargs", "2 2 2");
    user_runs(rig, "echo 3 >node_modules/p/i.js");
    assert_view(rig, "cat node_modules/p/i.js", "3");
}

static void test_commit(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    user_runs(rig, "echo 1 >old; git add old; git commit -qm more; sed -i '12s/.*/staged/' f;"
                   "echo s >s; git add f s; sed -i '20s/.*/unstaged/' f");
    agent_runs(rig, TWO_HUNKS "; rm old; mkdir d; echo new >'d/[n]'");
    accepts(rig, (Selection){ .paths = PATHS("d", "old") });
    accepts(rig, (Selection){ .hunk = 1 });
    g_free(workspace_commit(rig->ws, "-Say it", &error));
    g_assert_no_error(error);
    assert_real(rig, "git log -1 --format=%s --name-status | xargs", "-Say it A d/[n] M f D old");
    assert_real(rig, "git show HEAD:f | grep '[a-z]'", "third");
    assert_real(rig, "git show :f | grep '[a-z]' | xargs", "third staged");
    assert_real(rig, "git status --porcelain | xargs", "MM f A s");
    g_assert_null(workspace_commit(rig->ws, "Again", &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_NOT_FOUND);

    g_clear_error(&error);
    agent_runs(rig, "sed -i s/unstaged/reworded/ f");
    accepts(rig, ALL);
    g_assert_null(workspace_commit(rig->ws, "Mixed", &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
}

/* As when a hook of another repository, or an editor that git opened there, starts belay. */
static void test_commit_ignores_git_variables(Rig *rig)
{
    g_autofree char *other = g_build_filename(rig->scratch->root, "other", ".git", NULL);
    g_autoptr(GError) error = NULL;

    user_runs(rig, "git clone -q . ../other; cp .git/config ../other/.git");
    agent_runs(rig, "echo 41 >>f");
    accepts(rig, ALL);
    g_setenv("GIT_DIR", other, TRUE);
    g_free(workspace_commit(rig->ws, "second", &error));
    g_unsetenv("GIT_DIR");
    g_assert_no_error(error);
    assert_real(rig, "git -C ../other log --format=%s", "first");
    assert_real(rig, "git log --format=%s | xargs; git status --porcelain", "second first");
}

static void test_hunk_numbers(Rig *rig)
{
    user_runs(rig, "echo 1 >a; printf 'x\\0' >b; : >c; ln -s f d");
    agent_runs(rig, "for n in a b c; do ln -sf f $n; done; rm d; echo 1 >d; echo 41 >>f");
    g_autoptr(Change) change = pending(rig);
    g_autoptr(GBytes) patch = change_patch(change);
    g_autofree char *text = g_strndup(g_bytes_get_data(patch, NULL), g_bytes_get_size(patch));
    g_auto(GStrv) hunks = g_strsplit(text, "\n@@ ", -1);
    scratch_write(rig->scratch, "../patch", text);
    user_runs(rig, "git apply --check ../patch");
    accepts(rig, (Selection){ .hunk = g_strv_length(hunks) - 1 });
    accepts(rig, (Selection){ .hunk = 2 });
    assert_pending(rig, "<b c d");
    assert_real(rig, "readlink a", "f");
}

static void test_several_hunks(Rig *rig)
{
    const guint numbers[] = { 2, 4, 9 };
    g_autoptr(GArray) hunks = g_array_new(FALSE, FALSE, sizeof(guint));

    agent_runs(rig, TWO_HUNKS "; echo 1 >g; echo 2 >h");
    g_array_append_vals(hunks, numbers, G_N_ELEMENTS(numbers));
    g_assert_null(workspace_accept(rig->ws, &(Selection){ .hunks = hunks }, NULL));
    accepts(rig, (Selection){ .hunks = g_array_set_size(hunks, 2) });
    assert_real(rig, WORDS "; ls | xargs", "late\nf h");
    takes_back(rig);
    rejects(rig, (Selection){ .hunks = hunks });
    assert_view(rig, WORDS "; ls | xargs", "third\nf g");
}

static GHashTable *shown_now(Rig *rig)
{
    g_autoptr(Change) change = pending(rig);
    GHashTable *shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        g_hash_table_insert(shown, g_strdup(file->path), g_strdup(file->id));
    }
    return shown;
}

static void assert_stale(Rig *rig, Selection selection, const char *path)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(workspace_accept(rig->ws, &selection, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
    g_assert_nonnull(strstr(error->message, path));
}

static void test_only_what_was_shown(Rig *rig)
{
    agent_runs(rig, "echo 1 >first; echo 2 >second; echo 3 >third");
    g_autoptr(GHashTable) shown = shown_now(rig);
    agent_runs(rig, "echo more >>third; echo 4 >unseen");
    assert_stale(rig, (Selection){ .shown = shown }, "third");
    assert_pending(rig, "first second third unseen");
    rejects(rig, (Selection){ .paths = PATHS("first", "third") });
    assert_stale(rig, (Selection){ .shown = shown, .hunk = 1 }, "first");
    g_autoptr(Outcome) outcome = accepted(rig, (Selection){ .shown = shown });
    g_assert_cmpuint(outcome->unseen->len, ==, 1);
    rejects(rig, (Selection){ .shown = shown });
    assert_pending(rig, "unseen");
    assert_real(rig, "ls | xargs", "f second");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("hunks", test_hunks);
    rig_add("lines", test_lines);
    rig_add("merge", test_merge);
    rig_add("conflict", test_conflict);
    rig_add("conflicts-without-lines", test_conflicts_without_lines);
    rig_add("packages-in-a-replaced-folder", test_packages_in_a_replaced_folder);
    rig_add("race", test_race);
    rig_add("save-just-before", test_save_just_before);
    rig_add("removed-folder", test_removed_folder);
    rig_add("kinds", test_kinds);
    rig_add("patch", test_patch);
    rig_add("reverts", test_reverts);
    rig_add("marks-tests", test_marks_tests);
    rig_add("marks-tests-after-a-nul", test_marks_tests_after_a_nul);
    rig_add("ignored", test_ignored);
    rig_add("commit", test_commit);
    rig_add("commit-ignores-git-variables", test_commit_ignores_git_variables);
    rig_add("hunk-numbers", test_hunk_numbers);
    rig_add("several-hunks", test_several_hunks);
    rig_add("only-what-was-shown", test_only_what_was_shown);
    return g_test_run();
}
