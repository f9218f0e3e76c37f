/* Following large and busy trees, giving disk space back, and opening what a backup kept. */
#include <poll.h>
#include <sys/inotify.h>

#include "core/workspace/check.h"
#include "core/workspace/next-use.h"
#include "core/workspace/tree.h"
#include "tests/unit/workspace-rig.h"

#define LISTING "find . -name .git -prune -o -printf '%p %y %l\\n' -type f -exec cat {} + | sort"

static gboolean is_copy(const Rig *rig)
{
    return g_str_equal(rig->mode, "copy");
}

static void reopen_with(Rig *rig, const char *group, const char *key, const char *value)
{
    settings_set(rig->settings, group, key, value, ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
}

static gint64 state_kib(Rig *rig)
{
    g_autofree char *said = scratch_output(rig->scratch, "du -sk ../state");

    return g_ascii_strtoll(said, NULL, 10);
}

static void assert_view_is_real(Rig *rig)
{
    g_autofree char *real = scratch_output(rig->scratch, LISTING);

    assert_view(rig, LISTING, g_strchomp(real));
}

/* The revision that a workspace which has never watched anything works out. */
static void assert_revision_follows(Rig *rig)
{
    g_autofree char *followed = workspace_revision(rig->ws, NULL);

    rig_open(rig, ".");
    assert_text(workspace_revision(rig->ws, NULL), followed);
    workspace_watch_fd(rig->ws);
    assert_text(workspace_revision(rig->ws, NULL), followed);
}

static const char *const moves[] = {
    "mkdir -p a/b/c; echo 1 >a/b/c/x; echo 2 >a/y",
    "echo more >>a/b/c/x",
    "mv a z; echo 3 >>z/b/c/x",
    "echo 4 >>z/b/c/x; mkdir a; echo 5 >a/y",
    "ln a/y twin",
    "echo 6 >>twin",
    "rm -r z/b; echo file >z/b",
    "rm z/b; mkdir z/b; ln -s ../../f z/b/link",
    "rm f",
    "mv z swap; mv a z; mv swap a",
    "echo 7 >>z/y; rm -r a",
};

static void follow_moves(Rig *rig)
{
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++) {
        user_runs(rig, moves[i]);
        assert_view_is_real(rig);
    }
    assert_pending(rig, "");
}

static void test_follows_the_user(Rig *rig)
{
    assert_view_is_real(rig);
    follow_moves(rig);
}

static void test_follows_unwatched_folders(Rig *rig)
{
    reopen_with(rig, "workspace", "watched_folders", "1");
    follow_moves(rig);
}

static void test_revision_follows_the_user(Rig *rig)
{
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++) {
        assert_revision_follows(rig);
        user_runs(rig, moves[i]);
    }
}

/* The watch has these files read one by one, and a new workspace in batches, on several threads. */
static void test_revision_of_many_files(Rig *rig)
{
    user_runs(rig, "mkdir -p a/b ab b");
    assert_revision_follows(rig);
    user_runs(rig,
              "for d in . a a/b ab b; do for n in $(seq 90); do echo $d $n >$d/$n; done; done");
    assert_revision_follows(rig);
}

/* Returns how many files were read, once that is `least` and no more are queued. */
static guint count_reads(int inotify, guint least)
{
    _Alignas(struct inotify_event) char events[4096];
    struct pollfd ready = { .fd = inotify, .events = POLLIN };
    guint count = 0;

    while (poll(&ready, 1, count < least ? 60000 : 0) == 1) {
        gssize size = read(inotify, events, sizeof events);
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (gconstpointer)at;
            count += !(event->mask & IN_ISDIR) && !g_str_equal(event->name, "edited");
            at += sizeof *event + event->len;
        }
    }
    return count;
}

static void test_revision_is_read_ahead(Rig *rig)
{
    g_autofree char *folder = scratch_path(rig->scratch, "d");
    g_auto(Fd) inotify = inotify_init1(IN_CLOEXEC);
    struct stat st;

    user_runs(rig, "mkdir d; echo 1 >d/edited; for n in $(seq 200); do echo $n >d/$n; done");
    user_runs(rig, "touch d");
    /* The hash of a file that was written in this tick of the clock is not trusted. */
    while (stat(folder, &st) == 0 && !stamp_settled(&st).mode)
        g_usleep(1000);
    g_assert_true(workspace_refresh(rig->ws, NULL));
    g_assert_cmpint(inotify_add_watch(inotify, folder, IN_CLOSE_NOWRITE), >=, 0);
    workspace_read_ahead(rig->ws);
    g_assert_cmpuint(count_reads(inotify, 200), ==, 200);
    user_runs(rig, "echo 2 >d/edited; rm d/7; echo new >added");
    g_autofree char *revision = workspace_revision(rig->ws, NULL);
    g_assert_cmpuint(count_reads(inotify, 0), ==, 0);

    /* It was stored for later sessions. Reading that is cut short gives the same. */
    user_runs(rig, "rm ../state/hashes");
    rig_open(rig, ".");
    workspace_read_ahead(rig->ws);
    assert_text(workspace_revision(rig->ws, NULL), revision);
    user_runs(rig, "rm ../state/hashes");
    rig_open(rig, ".");
    workspace_read_ahead(rig->ws); /* Closing ends it. */
}

static void test_follows_the_agent(Rig *rig)
{
    for (gsize i = 0; i < G_N_ELEMENTS(moves); i++) {
        agent_runs(rig, moves[i]);
        if (i % 2 == 0)
            continue;
        g_autofree char *view = view_output(rig, LISTING);
        accepts(rig, ALL);
        assert_real(rig, LISTING, g_strchomp(view));
    }
}

static void test_more_events_than_the_queue_holds(Rig *rig)
{
    user_runs(rig, "mkdir d; echo old >d/last");
    agent_runs(rig, "true");
    user_runs(rig, "n=$(cat /proc/sys/fs/inotify/max_queued_events); "
                   "for i in $(seq $n); do : >d/$((i % 2)); done; echo new >d/last");
    assert_view(rig, "cat d/last", "new");
}

static void test_unwatched_folder_wakes_the_screen(Rig *rig)
{
    user_runs(rig, "mkdir -p a/b; echo 1 >a/b/x");
    reopen_with(rig, "workspace", "watched_folders", "1");
    struct pollfd watch = { .fd = workspace_watch_fd(rig->ws), .events = POLLIN };
    g_autofree char *before = workspace_revision(rig->ws, NULL);

    user_runs(rig, "echo 2 >a/b/x");
    g_assert_cmpint(poll(&watch, 1, 60000), ==, 1);
    g_autofree char *after = workspace_revision(rig->ws, NULL);
    g_assert_cmpstr(after, !=, before);
}

static gpointer check_out_often(gpointer rig)
{
    user_runs(rig, "for i in $(seq 15); do git checkout -q other; git checkout -q -; done; "
                   "touch ../done");
    return NULL;
}

static void test_checkouts_meanwhile(Rig *rig)
{
    g_autofree char *done = g_build_filename(rig->project->root, "../done", NULL);

    user_runs(rig, "for i in $(seq 60); do echo $i >p$i; done; git add -A; git commit -qm files; "
                   "git checkout -qb other; for i in $(seq 60); do rm p$i; "
                   "if [ $i -gt 20 ]; then mkdir p$i; echo $i >p$i/x; else ln -s f p$i; fi; done; "
                   "git add -A; git commit -qm folders; git checkout -q -");
    agent_runs(rig, "echo mine >new");
    GThread *user = g_thread_new("user", check_out_often, rig);
    while (!g_file_test(done, G_FILE_TEST_EXISTS))
        agent_runs(rig, "true");
    g_thread_join(user);
    assert_pending(rig, "new");
    accepts(rig, ALL);
    assert_view_is_real(rig);
}

static void test_accepted_session_keeps_no_copy(Rig *rig)
{
    user_runs(rig, "printf 'node_modules\\n.env\\n' >.gitignore; mkdir node_modules; "
                   "head -c 4M /dev/urandom >node_modules/big; echo 1 >node_modules/gone");
    agent_runs(rig, "echo 41 >>f; echo secret >.env; rm node_modules/gone; echo 2 >node_modules/n");
    rig_close(rig);
    g_assert_cmpint(state_kib(rig) > 4096, ==, is_copy(rig));
    rig_open(rig, ".");
    accepts(rig, ALL);
    rig_close(rig);
    g_assert_cmpint(state_kib(rig), <, 2048);

    rig_open(rig, ".");
    user_runs(rig, "echo later >g");
    assert_pending(rig, "");
    g_assert_cmpint(state_kib(rig), <, 2048);
    assert_view(rig, "tail -n1 f; cat g .env; ls node_modules | xargs", "41\nlater\nsecret\nbig n");
    assert_pending(rig, "");
    rig_open(rig, ".");
    takes_back(rig);
    assert_pending(rig, "f");
    assert_view(rig, "tail -n1 f; cat g", "41\nlater");
}

static void test_idle_session_keeps_only_its_work(Rig *rig)
{
    user_runs(rig, "head -c 4M /dev/urandom >big; mkdir d e; echo 1 >d/gone; echo 2 >e/stays");
    agent_runs(rig, "true");
    workspace_expect(rig->ws, NEXT_USE_SOON);
    rig_close(rig);
    g_assert_cmpint(state_kib(rig) > 4096, ==, is_copy(rig));
    rig_open(rig, ".");
    agent_runs(rig, "echo 41 >>f; rm -r d; mkdir empty; echo 3 >e/new");
    workspace_expect(rig->ws, NEXT_USE_LATE);
    rig_close(rig);
    g_assert_cmpint(state_kib(rig), <, 2048);
    rig_open(rig, ".");
    assert_pending(rig, "<d/gone e/new f");
    accepts(rig, (Selection){ .paths = PATHS("e") });
    assert_pending(rig, "<d/gone f");
    user_runs(rig, "sed -i 1s/1/one/ f; : >big");
    assert_view(rig, "ls . e | xargs; head -n1 f", ".: big e empty f e: new stays\none");
    accepts(rig, ALL);
    assert_view_is_real(rig);
}

static void test_copy_leaves_the_reserve(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    user_runs(rig, "for i in 1 2 3 4; do head -c 10M /dev/zero >big$i; done");
    g_autofree char *shares =
        scratch_output(rig->scratch, "cp --reflink f ../f 2>&1 && echo yes; :");
    if (g_str_has_prefix(shares, "yes")) {
        g_test_skip("With reflinks a copy needs no room.");
        return;
    }
    reopen_with(rig, "sandbox", "min_free_disk_mib", "999999999");
    g_assert_false(workspace_refresh(rig->ws, &error));
    g_assert_nonnull(strstr(error->message, "min_free_disk_mib"));
    rig_close(rig);
    g_assert_cmpint(state_kib(rig), <, 2048);
    reopen_with(rig, "sandbox", "min_free_disk_mib", "1");
    assert_view(rig, "cat big* | wc -c", "41943040");
    assert_pending(rig, "");
}

static void test_old_outputs_go(Rig *rig)
{
    user_runs(rig, "echo '*.dat' >.gitignore");
    reopen_with(rig, "workspace", "undo_ignored_bytes", "2200000");
    agent_runs(rig, "head -c 1M /dev/urandom >kept; cp kept out.dat");
    g_autofree char *kept = view_output(rig, "cksum <kept");
    agent_runs(rig, "rm kept");
    for (int i = 0; i < 12; i++)
        agent_runs(rig, "head -c 1M /dev/urandom >out.dat");
    g_autofree char *last = view_output(rig, "cksum <out.dat");
    agent_runs(rig, "head -c 1M /dev/urandom >out.dat");
    g_assert_cmpint(state_kib(rig), <, 10240);
    undoes(rig);
    assert_view(rig, "cksum <out.dat", g_strchomp(last));
    g_assert_true(workspace_undo_to(rig->ws, 4, NULL));
    assert_told(rig, "past the cap");
    g_assert_true(workspace_undo_to(rig->ws, 1, NULL));
    assert_view(rig, "cksum <kept", g_strchomp(kept));
}

/* Backups */

/* Leaves work that was recorded, and more from a command that was cut short. */
static void work_and_close(Rig *rig)
{
    user_runs(rig, "echo node_modules >.gitignore; mkdir node_modules d; echo 1 >node_modules/p;"
                   "for n in saved removed gone same longer d/kept; do echo old >$n; done;"
                   "git add -A; git commit -qm more");
    agent_runs(rig, "echo 41 >>f; rm gone; echo made >made");
    g_free(view_output(rig, "echo new >same; echo more >>longer; echo cut >cut"));
    rig_close(rig);
}

static void assert_restored(Rig *rig, const char *expected)
{
    user_runs(rig, "echo new >saved; rm removed; git commit -qam mine; echo 2 >node_modules/p");
    g_autofree char *head = scratch_output(rig->scratch, "git rev-parse HEAD");
    rig_open(rig, ".");
    assert_pending(rig, expected);
    g_autoptr(Change) change = pending(rig);
    g_assert_cmpuint(change->ignored->len, ==, 0);
    g_autofree char *told = notices(rig);
    g_assert_true(!is_copy(rig) || strstr(told, "restored"));
    assert_view(rig, "git rev-parse HEAD", g_strchomp(head));
    assert_view(rig, "test ! -e gone -a ! -e removed && cat saved d/kept node_modules/p made",
                "new\nold\n2\nmade");
    rig_open(rig, ".");
    assert_pending(rig, expected);
    assert_text(notices(rig), "");
}

static void test_restored_with_times(Rig *rig)
{
    work_and_close(rig);
    user_runs(rig, "cd ../state; mv workspace old; cp -a old workspace");
    assert_restored(rig, "cut f gone longer made same");
}

/* A file that a copy has at its old size may as well be the user's old one. */
static void test_restored_without_times(Rig *rig)
{
    work_and_close(rig);
    user_runs(rig, "cd ../state; mv workspace old; cp -R old workspace");
    assert_restored(rig, is_copy(rig) ? "cut f gone longer made" : "cut f gone longer made same");
}

/* As rsync would leave it, over a folder that is there, from an old backup that lacks some files.
 */
static void test_restored_in_part(Rig *rig)
{
    work_and_close(rig);
    user_runs(rig, "cd ../state/workspace; touch -d '1 day ago' clock; "
                   "cd $(find copy overlay -name files -path '*/project/*' 2>/dev/null); "
                   "rm -rf made gone d node_modules; "
                   "test ! -e saved || { cp -p saved new; mv new saved; }");
    /* To an overlay, the earlier clock says that the user saved these two during the command. */
    assert_restored(rig,
                    is_copy(rig) ? "cut f gone longer made same" : "cut f gone !longer made !same");
}

/* As `rsync -r` would leave it, with no times and no whiteouts, and told to skip a file. */
static void restore_sparsely(Rig *rig, const char *then)
{
    user_runs(rig, "mkdir d e; echo old | tee gone d/x e/x; git add -A; git commit -qm more");
    agent_runs(rig, "rm -r gone d e; echo file >e; echo made >made");
    rig_close(rig);
    user_runs(rig, "cd ../state; mv workspace old; cp -R old workspace; "
                   "find workspace/copy workspace/overlay ! -type d \\( -type c -o -name made "
                   "-o -name e \\) -delete 2>/dev/null; true");
    user_runs(rig, then);
    rig_open(rig, ".");
    assert_pending(rig, "d/x e e/x gone made");
    assert_told(rig, "restored");
    assert_view(rig, "ls; cat e made", "e\nf\nmade\nfile\nmade");
}

static void test_restored_sparsely(Rig *rig)
{
    restore_sparsely(rig, "true");
}

/* An earlier belay stored no marker. */
static void test_restored_without_marker(Rig *rig)
{
    restore_sparsely(rig, "cd ../state/workspace; rm -f marker; python3 -c \"import sqlite3; "
                          "sqlite3.connect('ledger.db', isolation_level=None).execute("
                          "'DELETE FROM facts WHERE key LIKE ?', ['marker%'])\"");
}

/* cp writes into the files that are there, which keep their inodes. */
static void test_restored_in_place(Rig *rig)
{
    work_and_close(rig);
    user_runs(rig, "cd ../state; cp -R workspace old; chmod -R u+w workspace; "
                   "cp -R old/copy old/clock old/marker* workspace || true");
    assert_restored(rig, "cut f gone longer made");
}

/* The files that the copy has replaced since the backup give this one away. */
static void test_restored_in_place_with_times(Rig *rig)
{
    work_and_close(rig);
    user_runs(rig, "cd ../state/workspace; cd $(find copy -name files); cp -p saved new; "
                   "mv new saved; rm -r node_modules; cd -; chmod -R u+r .");
    assert_restored(rig, "cut f gone longer made same");
}

static void test_touched_is_not_restored(Rig *rig)
{
    static const char *const touches[] = { "chmod -R u+r workspace", "cp -al workspace links" };

    user_runs(rig, "echo old | tee saved same gone0 gone1; git add -A; git commit -qm more");
    for (guint i = 0; i < G_N_ELEMENTS(touches); i++) {
        g_autofree char *cut = g_strdup_printf("rm made gone%u; echo %u.. >same", i, i);
        g_autofree char *touch = g_strdup_printf("echo %u >saved; cd ../state; %s", i, touches[i]);
        agent_runs(rig, "echo made >made");
        g_free(view_output(rig, cut));
        rig_close(rig);
        user_runs(rig, touch);
        rig_open(rig, ".");
        assert_pending(rig, i ? "gone0 gone1 same" : "gone0 same");
        assert_text(notices(rig), "");
        assert_view(rig, "cat saved same", i ? "1\n1.." : "0\n0..");
    }
}

static void test_modes_are_the_recorded_ones(Rig *rig)
{
    user_runs(rig, "chmod 644 f; echo other >other");
    agent_runs(rig, "echo 41 >>f");
    rig_close(rig);
    user_runs(rig, "chmod -R 700 ../state");
    rig_open(rig, ".");
    assert_pending(rig, "f");
    accepts(rig, ALL);
    assert_real(rig, "stat -c %a f", "644");
}

/* Without git, one command can leave no file of a copy as it was. */
static void test_rewritten_is_not_restored(Rig *rig)
{
    rig_close(rig);
    user_runs(rig, "rm -rf .git ../state/workspace");
    rig_open(rig, ".");
    agent_runs(rig, "echo made >made");
    g_free(view_output(rig, "sed -i s/1/2/ f"));
    rig_open(rig, ".");
    assert_pending(rig, "f made");
    assert_text(notices(rig), "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("follows-the-user", test_follows_the_user);
    rig_add("follows-unwatched-folders", test_follows_unwatched_folders);
    rig_add("revision-follows-the-user", test_revision_follows_the_user);
    rig_add("revision-of-many-files", test_revision_of_many_files);
    rig_add("revision-is-read-ahead", test_revision_is_read_ahead);
    rig_add("follows-the-agent", test_follows_the_agent);
    rig_add("more-events-than-the-queue-holds", test_more_events_than_the_queue_holds);
    rig_add("unwatched-folder-wakes-the-screen", test_unwatched_folder_wakes_the_screen);
    rig_add("checkouts-meanwhile", test_checkouts_meanwhile);
    rig_add("accepted-session-keeps-no-copy", test_accepted_session_keeps_no_copy);
    rig_add("idle-session-keeps-only-its-work", test_idle_session_keeps_only_its_work);
    rig_add_in("copy", "copy-leaves-the-reserve", test_copy_leaves_the_reserve);
    rig_add("old-outputs-go", test_old_outputs_go);
    rig_add("restored/with-times", test_restored_with_times);
    rig_add("restored/without-times", test_restored_without_times);
    rig_add("restored/in-part", test_restored_in_part);
    rig_add("restored/sparsely", test_restored_sparsely);
    rig_add("restored/without-marker", test_restored_without_marker);
    rig_add_in("copy", "restored/in-place", test_restored_in_place);
    rig_add_in("copy", "restored/in-place-with-times", test_restored_in_place_with_times);
    rig_add("restored/modes", test_modes_are_the_recorded_ones);
    rig_add("restored/not-if-touched", test_touched_is_not_restored);
    rig_add_in("copy", "restored/not-if-rewritten", test_rewritten_is_not_restored);
    return g_test_run();
}
