/* Nothing is lost: not the user's bytes, in any kind of repository, and not the agent's work. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tests/unit/workspace-rig.h"

#define WORDS "grep '[a-z]' f | xargs"

/* The agent's work */

/* main has the line "bug" and the file "legacy", which the branch "old" lacks. */
static void fix_what_old_lacks(Rig *rig)
{
    user_runs(rig, "git branch old; sed -i '5a bug' f; seq 70 90 >legacy; git add .;"
                   "git commit -qm more");
    agent_runs(rig, "sed -i '/bug/d; s/^20$/twenty/' f; mv legacy modern");
    user_runs(rig, "git checkout -q old");
    assert_pending(rig, "f modern");
    assert_told(rig, "set aside");
}

static void test_checkout_and_back(Rig *rig)
{
    fix_what_old_lacks(rig);
    agent_runs(rig, "sed -i 's/^30$/thirty/' f");
    accepts(rig, (Selection){ .hunk = 1 });
    rig_open(rig, ".");
    user_runs(rig, "git checkout -qm main");
    accepts(rig, ALL);
    assert_told(rig, "pending again");
    assert_real(rig, WORDS "; ls | xargs", "twenty thirty\nf modern");
    g_assert_false(workspace_holds_work(rig->ws));
}

static void test_stash_under_two_edits(Rig *rig)
{
    user_runs(rig, "sed -i 's/^5$/draft/' f");
    agent_runs(rig, "sed -i 's/^draft$/5/' f");
    user_runs(rig, "git stash -q");
    assert_pending(rig, "");
    g_assert_true(workspace_holds_work(rig->ws));
    agent_runs(rig, "sed -i 's/^5$/final/' f");
    user_runs(rig, "git stash pop -q");
    assert_view(rig, WORDS, "final");
}

static void test_stash_of_a_line_that_the_agent_then_edits(Rig *rig)
{
    user_runs(rig, "sed -i 's/^5$/draft/; s/^20$/mine/' f");
    agent_runs(rig, "sed -i 's/^draft$/5/' f");
    user_runs(rig, "git stash -q");
    agent_runs(rig, "sed -i 's/^20$/twenty/' f");
    user_runs(rig, "git stash pop -q");
    assert_pending(rig, "!f");
    assert_view(rig, "grep -x '[a-z]*' f | xargs", "twenty mine");
}

static void test_stash_of_a_change_that_was_taken_back(Rig *rig)
{
    agent_runs(rig, "sed -i '5a five' f");
    user_runs(rig, "sed -i '5a five' f");
    agent_runs(rig, "sed -i /five/d f");
    user_runs(rig, "git stash -q");
    assert_pending(rig, "");
    user_runs(rig, "git stash pop -q");
    assert_pending(rig, "<f");
}

/* The user takes the agent's line by hand, and stashes it once the agent has run `command`. */
static void stash_a_taken_line_after(Rig *rig, const char *command)
{
    agent_runs(rig, "sed -i '5a taken' f");
    user_runs(rig, "sed -i '5a taken' f");
    agent_runs(rig, command);
    user_runs(rig, "git stash -q");
    assert_pending(rig, "f");
}

static void test_taken_line_in_a_removed_file(Rig *rig)
{
    stash_a_taken_line_after(rig, "rm f");
    agent_runs(rig, "seq 40 | sed s/^20$/anew/ >f");
    user_runs(rig, "git stash pop -q");
    assert_view(rig, WORDS, "anew");
}

static void test_removed_file_that_the_user_writes_anew(Rig *rig)
{
    user_runs(rig, "sed -i '5a bug' f; git commit -qam more; sed -i '12a mine' f");
    agent_runs(rig, "rm f");
    user_runs(rig, "rm f");
    assert_pending(rig, "");
    g_free(view_output(rig, "seq 40 | sed '30a first' >f"));
    user_runs(rig, "seq 40 | sed '30a draft' >f"); /* Before belay has looked. */
    effect_free(workspace_record(rig->ws, ++rig->step, NULL));
    assert_pending(rig, "!f");
    agent_runs(rig, "seq 40 >f");
    agent_runs(rig, "sed -i s/^20$/anew/ f");
    user_runs(rig, "git checkout -q f");
    assert_view(rig, WORDS, "anew");
}

static void test_taken_line_that_is_replaced(Rig *rig)
{
    stash_a_taken_line_after(rig, "sed -i s/taken/better/ f");
    user_runs(rig, "git stash pop -q");
    assert_view(rig, WORDS, "better");
}

static void test_removal_of_a_taken_line_is_undone(Rig *rig)
{
    stash_a_taken_line_after(rig, "sed -i s/taken/better/ f");
    undoes(rig);
    assert_view(rig, "grep -c better f || true", "0");
    user_runs(rig, "git stash pop -q");
    assert_pending(rig, "");
}

static void test_conflict_resolved_elsewhere(Rig *rig)
{
    user_runs(rig, "git branch old; sed -i '5a bug' f; sed -i s/^20$/new/ f; git commit -qam more");
    agent_runs(rig, "sed -i '/bug/d; s/^new$/newer/' f");
    user_runs(rig, "git checkout -q old");
    assert_pending(rig, "!f");
    agent_runs(rig, "sed -i '/^[<=>]/d; /newer/d' f");
    user_runs(rig, "git checkout -q main");
    assert_view(rig, WORDS, "new");
}

static void test_conflict_ended_by_an_edit(Rig *rig)
{
    user_runs(rig, "git branch old; sed -i '5a bug' f; git commit -qam more");
    agent_runs(rig, "rm f");
    user_runs(rig, "git checkout -q old");
    assert_pending(rig, "!f");
    agent_runs(rig, "seq 40 | sed s/^20$/new/ >f");
    assert_pending(rig, "f");
    user_runs(rig, "git checkout -q main");
    assert_view(rig, WORDS, "new");
}

static void test_back_to_a_newer_version(Rig *rig)
{
    fix_what_old_lacks(rig);
    user_runs(rig, "git checkout -q main; echo 91 >>legacy; sed -i s/^6$/six/ f");
    assert_pending(rig, "!f !legacy modern");
    assert_told(rig, "Conflict in legacy");
    user_runs(rig, "git checkout -q .");
    assert_view(rig, WORDS "; ls | xargs", "twenty\nf modern");
}

static void test_dormant_work_can_be_dropped(Rig *rig)
{
    fix_what_old_lacks(rig);
    rejects(rig, ALL);
    user_runs(rig, "git checkout -q main");
    assert_pending(rig, "");
    user_runs(rig, "git checkout -q old");
    takes_back(rig);
    g_assert_true(workspace_holds_work(rig->ws));
    user_runs(rig, "git checkout -q main");
    assert_view(rig, WORDS, "twenty");
    user_runs(rig, "git checkout -q old");
    undoes(rig);
    user_runs(rig, "git checkout -q main");
    assert_pending(rig, "");
}

static void test_change_taken_by_hand(Rig *rig)
{
    agent_runs(rig, "sed -i 's/^5$/five/; s/^20$/twenty/' f");
    user_runs(rig, "sed -i 's/^5$/five/; s/^20$/twenty/' f");
    assert_pending(rig, "");
    user_runs(rig, "sed -i 's/^five$/better/' f");
    assert_pending(rig, "");
    agent_runs(rig, "sed -i 's/^twenty$/20/' f");
    accepts(rig, ALL);
    user_runs(rig, "echo more >>f");
    assert_pending(rig, "");
}

static void test_overlap_in_an_ignored_file(Rig *rig)
{
    user_runs(rig, "echo '*.ini' >.gitignore; seq 20 >a.ini");
    agent_runs(rig, "sed -i s/^2$/two/ a.ini; echo agent >>a.ini");
    user_runs(rig, "echo mine >>a.ini");
    assert_view(rig, "grep '[a-z]' a.ini | xargs", "two mine");
    assert_told(rig, "both changed a.ini");
    user_runs(rig, "seq 20 >a.ini");
    assert_view(rig, "grep '[a-z]' a.ini | xargs", "two agent");
}

static void test_what_counts_as_work(Rig *rig)
{
    user_runs(rig, "printf 'build/\\n*.o\\nnode_modules\\n__pycache__\\n' >.gitignore");
    agent_runs(rig, "mkdir -p build node_modules/p app/__pycache__ web/build; touch build/a main.o "
                    "node_modules/p/i.js app/__pycache__/x web/package.json web/build/bundle.js");
    accepts(rig, ALL);
    g_assert_false(workspace_holds_work(rig->ws));
    agent_runs(rig, "mkdir app/build; echo source >app/build/steps.py");
    g_autoptr(Outcome) outcome = accepted(rig, ALL);
    assert_text(text_join(outcome->ignored, " "), "app/build/steps.py");
    g_assert_true(workspace_holds_work(rig->ws));
    undoes(rig);
    g_assert_false(workspace_holds_work(rig->ws));
    agent_runs(rig, "echo 41 >>f; git stash -q");
    g_assert_true(workspace_holds_work(rig->ws));
}

/* The user's saves */

static void test_save_during_a_command(Rig *rig)
{
    user_runs(rig, "mkdir d; cp f d/same; cp f unnamed");
    g_free(view_output(rig, "sed -i s/^5$/five/ f unn*; cd d && sed -i s/^5$/five/ same"));
    user_runs(rig, "sed -i s/^30$/mine/ f; sed -i s/^5$/mine/ unnamed; touch d/same");
    for (int twice = 0; twice < 2; twice++)
        effect_free(workspace_record(rig->ws, 1, NULL));
    assert_pending(rig, "d/same f !unnamed");
    accepts(rig, ALL);
    assert_real(rig, WORDS "; grep -h '[a-z]' d/same unnamed", "five mine\nfive\nmine");
}

static void test_save_during_a_write_or_a_removal(Rig *rig)
{
    g_autoptr(GBytes) content = g_bytes_new_static("one\n2\n3\n4\n", 10);

    user_runs(rig, "mkdir d; seq 4 | tee written 'with space' both d/both >d/edited; git add .;"
                   "git commit -qm more");
    g_free(view_output(rig, "sed -i s/1/one/ 'with space'; rm both d/both d/edited; rmdir d"));
    g_assert_true(workspace_write(rig->ws, "written", content, NULL));
    user_runs(rig, "sed -i s/4/four/ written 'with space' d/edited; rm both d/both");
    effect_free(workspace_record(rig->ws, 1, NULL));
    assert_pending(rig, "!d/edited with space written");
    assert_view(rig, "cat w* | xargs", "one 2 3 four one 2 3 four");
    user_runs(rig, "git stash -q");
    assert_pending(rig, "both d/both d/edited with space written");
}

/* An accept swaps each file in with renameat2(). Standing in for it lets the user save at the worst
 * moment, and lets the file system be one that knows no flags, as NFS is. */
static struct {
    Rig *rig;
    const char *save; /* Runs before the next swap. */
    gboolean has_no_flags;
} swapping;

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
    if (swapping.save)
        user_runs(swapping.rig, g_steal_pointer(&swapping.save));
    if (swapping.has_no_flags && flags) {
        errno = EINVAL;
        return -1;
    }
    return (int)syscall(SYS_renameat2, oldfd, old, newfd, new, flags);
}

static void assert_user_is_first(Rig *rig, const char *save, gboolean has_no_flags)
{
    g_autoptr(GError) error = NULL;

    user_runs(rig, "cp f g");
    agent_runs(rig, "sed -i s/^5$/five/ f g");
    swapping.rig = rig;
    swapping.save = save;
    swapping.has_no_flags = has_no_flags;
    g_autoptr(Outcome) outcome = workspace_accept(rig->ws, &ALL, &error);
    swapping.has_no_flags = FALSE;
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
    assert_real(rig, "grep -h '[a-z]' f g; ls -A | xargs", "mine\n.git f g");
    accepts(rig, ALL);
    assert_real(rig, "grep -h '[a-z]' f g | sort | xargs", "five five mine");
}

static void test_save_before_the_swap(Rig *rig)
{
    assert_user_is_first(rig, "echo mine >>g", TRUE);
}

static void test_save_during_the_swap(Rig *rig)
{
    assert_user_is_first(rig, "echo mine >>f", FALSE);
}

static void test_save_in_an_ignored_folder_under_a_job(Rig *rig)
{
    user_runs(rig, "echo conf >.gitignore; mkdir conf; echo earlier >conf/a");
    assert_view(rig, "cat conf/a", "earlier");
    g_assert_cmpint(
        jobs_start(workspace_jobs(rig->ws), &(Command){ .text = "exec sleep 600" }, NULL), >, 0);
    assert_view(rig, "cat conf/a", "earlier");
    user_runs(rig, "echo later >conf/new; mv conf/new conf/a");
    assert_view(rig, "cat conf/a", "later");
}

/* A refresh restarts the job, but none comes between a gate's answer and its command or job. */
static void test_hidden_under_a_job(Rig *rig)
{
    const Command job = { .text = "exec python3 -m http.server --bind 127.0.0.1 0" };
    const Command look = { .text = "test -c key" }, other = { .text = "test -c other" };

    user_runs(rig, "echo build >.gitignore; mkdir build");
    settings_set(rig->settings, "sandbox", "hidden", "key; other; build/key", ORIGIN_OPTION,
                 "the test");
    rig_open(rig, ".");
    g_assert_true(workspace_refresh(rig->ws, NULL));
    g_assert_cmpint(jobs_start(workspace_jobs(rig->ws), &job, NULL), >, 0);
    user_runs(rig, "echo secret >build/key");
    g_assert_true(workspace_refresh(rig->ws, NULL));
    assert_told(rig, "Job 1 was restarted");

    user_runs(rig, "echo secret >key");
    g_autoptr(CommandResult) result = workspace_run(rig->ws, &look, NULL, NULL);
    g_assert_true(command_result_passed(result));
    assert_told(rig, "Job 1 was restarted");

    user_runs(rig, "echo secret >other");
    g_autoptr(CommandResult) direct = sandbox_run(rig->sandbox, &other, NULL, NULL);
    g_assert_true(command_result_passed(direct));
    workspace_prepare(rig->ws);
    assert_told(rig, "Job 1 was restarted");
}

/* The user's bytes */

static void test_wiped_files(Rig *rig)
{
    settings_set(rig->settings, "workspace", "undo_file_bytes", "10k", ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    user_runs(rig, "seq 5000 >clean; cp clean edited; printf 'a\\0b' >image; git add .;"
                   "git commit -qm more; echo mine | tee -a edited >>image; printf 'a\\0' >binary;"
                   "seq 500 | xargs >line; seq 5 | sed G >spaced;"
                   "seq 10000 19999 >large; seq 20000 29999 >twin; touch -r large twin");
    agent_runs(rig, "printf 'oops\\n\\n' | tee clean edited image binary line spaced large twin");
    assert_pending(rig, "<binary clean <edited <image <large <line <spaced <twin");
    accepts(rig, (Selection){ .paths = PATHS("edited", "large", "twin") });
    takes_back(rig);
    assert_real(rig, "tail -qn1 edited large twin | xargs", "mine 19999 29999");
    assert_pending(rig, "<binary clean <edited <image <large <line <spaced <twin");
    user_runs(rig, "rm -rf .git");
    rig_open(rig, ".");
    assert_pending(rig, "<binary <clean <edited <image <large <line spaced <twin");
}

static void assert_attribute(Rig *rig, const char *name, const char *attribute, gconstpointer value,
                             gssize size)
{
    g_autofree char *path = scratch_path(rig->scratch, name);
    char found[256];
    gssize length = getxattr(path, attribute, found, sizeof found);

    g_assert_cmpmem(found, MAX(length, 0), value, size);
}

static void test_attributes_and_links(Rig *rig)
{
    /* The kernel's form of user::rw- user:54321:r-- group::--- mask::r-- other::--- */
    const guint32 list[] = { 2,   0x60001, ~0U, 0x40002, 54321, 0x00004,
                             ~0U, 0x40010, ~0U, 0x00020, ~0U };
    const char *const names[] = { "f", "old" };

    user_runs(rig, "seq 50 90 >old; echo 1 >linked; ln linked ../twin");
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = scratch_path(rig->scratch, names[i]);
        if (setxattr(path, "system.posix_acl_access", list, sizeof list, 0) < 0 ||
            setxattr(path, "user.note", "mine", 4, 0) < 0) {
            g_test_skip("This file system has no access control lists.");
            return;
        }
    }
    agent_runs(rig, "mv old new; echo more | tee -a f new linked");
    accepts(rig, ALL);
    assert_told(rig, "hard links to these files keep the old content: linked.");
    assert_attribute(rig, "f", "system.posix_acl_access", list, sizeof list);
    assert_attribute(rig, "new", "system.posix_acl_access", list, sizeof list);
    assert_attribute(rig, "f", "user.note", "mine", 4);
    takes_back(rig);
    assert_attribute(rig, "f", "user.note", "mine", 4);
}

/* Repositories */

static void assert_git_is_read(Rig *rig)
{
    g_autofree char *branch = project_branch(rig->project), *commit = project_commit(rig->project);

    g_assert_cmpstr(branch, ==, "main");
    assert_real(rig, "git rev-parse HEAD", commit);
    user_runs(rig, "echo mine >>f; echo mine >>secret");
    agent_runs(rig, "git show HEAD:f >f; echo 2 | tee -a dist/kept dist/made secret plain x.tmp");
    assert_pending(rig, "dist/kept <f plain <secret");
    user_runs(rig, "git add -f dist/kept f; git commit -qm more; echo 1 >x.tmp; git add -f x.tmp");
    agent_runs(rig, "echo 3 >x.tmp");
    assert_pending(rig, "dist/kept f plain <secret x.tmp");
}

static void test_formats(Rig *rig)
{
    static const char *const formats[][2] = {
        { "--object-format=sha256", "true" },
        { "--ref-format=reftable", "true" },
        { "", "git update-index --split-index" },
        { "", "git config feature.manyFiles true; git update-index --force-write-index" },
        { "", "git sparse-checkout set --sparse-index dist" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *script = g_strdup_printf(
            "rm -rf ../state .git .gita* ./*; git init -q -b main %s 2>&- || exit 0; set -e;"
            "git config user.name Test; git config user.email test@example.org;"
            "echo '*.tmp' >.git/mine; git config core.excludesFile .git/mine; mkdir dist far;"
            "echo dist/ >.gitignore; echo 'secret filter=crypt' >.gitattributes;"
            "seq 40 | tee f dist/kept far/x plain >secret; git add -Af; git commit -qm first; %s;"
            "echo made",
            formats[i][0], formats[i][1]);
        rig_close(rig);
        g_autofree char *made = scratch_output(rig->scratch, script);
        g_test_message("%s %s: %s", formats[i][0], formats[i][1],
                       *made ? "made" : "git is too old");
        if (*made) {
            rig_open(rig, ".");
            assert_git_is_read(rig);
        }
    }
}

static void test_damaged_repository(Rig *rig)
{
    static const char *const damages[] = {
        "echo junk >.git/index; echo junk >.git/refs/heads/main",
        ": >.git/refs/heads/main",
        "rm -rf .git; echo 'gitdir: /moved/away' >.git",
    };

    user_runs(rig, "echo kept >.gitignore; echo 1 >kept; git add -f .; git commit -qm more");
    agent_runs(rig, "echo 2 | tee -a kept f new");
    for (gsize i = 0; i < G_N_ELEMENTS(damages); i++) {
        user_runs(rig, damages[i]);
        rig_open(rig, ".");
        assert_pending(rig, "<f <kept new");
        assert_told(rig, "git cannot read your repository");
    }
}

int main(int argc, char **argv)
{
    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    rig_add("checkout-and-back", test_checkout_and_back);
    rig_add("stash-under-two-edits", test_stash_under_two_edits);
    rig_add("stash-of-an-edited-line", test_stash_of_a_line_that_the_agent_then_edits);
    rig_add("stash-of-a-change-taken-back", test_stash_of_a_change_that_was_taken_back);
    rig_add("taken-line-in-a-removed-file", test_taken_line_in_a_removed_file);
    rig_add("removed-file-written-anew", test_removed_file_that_the_user_writes_anew);
    rig_add("taken-line-that-is-replaced", test_taken_line_that_is_replaced);
    rig_add("removal-of-a-taken-line-is-undone", test_removal_of_a_taken_line_is_undone);
    rig_add("conflict-resolved-elsewhere", test_conflict_resolved_elsewhere);
    rig_add("conflict-ended-by-an-edit", test_conflict_ended_by_an_edit);
    rig_add("back-to-a-newer-version", test_back_to_a_newer_version);
    rig_add("dormant-work-can-be-dropped", test_dormant_work_can_be_dropped);
    rig_add("change-taken-by-hand", test_change_taken_by_hand);
    rig_add("overlap-in-an-ignored-file", test_overlap_in_an_ignored_file);
    rig_add("what-counts-as-work", test_what_counts_as_work);
    rig_add("save-during-a-command", test_save_during_a_command);
    rig_add("save-during-a-write-or-a-removal", test_save_during_a_write_or_a_removal);
    rig_add("save-before-the-swap", test_save_before_the_swap);
    rig_add("save-during-the-swap", test_save_during_the_swap);
    rig_add("save-in-an-ignored-folder", test_save_in_an_ignored_folder_under_a_job);
    rig_add_in("overlay", "hidden-under-a-job", test_hidden_under_a_job);
    rig_add("wiped-files", test_wiped_files);
    rig_add("attributes-and-links", test_attributes_and_links);
    rig_add("formats", test_formats);
    rig_add("damaged-repository", test_damaged_repository);
    return g_test_run();
}
