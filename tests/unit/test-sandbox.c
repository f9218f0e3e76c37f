/* The files that a command sees and can change, in real sandboxes. docs/safety.md cites these tests
 * by name. */
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "tests/unit/sandbox-rig.h"

static void test_writes_stay_in_the_view(Fixture *f)
{
    scratch_write(f->scratch, "old", "old");
    passes(f, "echo new > new; rm old; echo kept > ${TMPDIR:-/tmp}/t; echo too > ~/h");
    g_assert_cmpint(faccessat(sandbox_view_fd(f->sandbox, NULL), "new", F_OK, 0), ==, 0);
    scratch_run(f->scratch, "test -e old && test ! -e new");
    scratch_run(home, "test ! -e h");
    g_clear_pointer(&f->sandbox, sandbox_free);
    passes(f, "test ! -e old && cat new ${TMPDIR:-/tmp}/t ~/h");
    said(f, "new\nkept\ntoo\n");
}

static void test_fresh_view(Fixture *f)
{
    for (int round = 0; round < 20; round++) {
        g_autofree char *save = g_strdup_printf("echo %d > n; mv n notes; touch f%d", round, round);
        scratch_run(f->scratch, save);
        sandbox_release(sandbox(f));
        passes(f, "grep -x %d notes && test -e f%d && test ! -e f%d", round, round, round + 1);
        if (round % 2)
            sandbox_prepare(f->sandbox);
    }
}

static void test_host_is_out_of_reach(Fixture *f)
{
    scratch_write(f->scratch, "../beside", "private");
    fails(f, "cat %s/beside", f->scratch->root);
    fails(f, "cat %s/.ssh/id", home->project);
    fails(f, "ls %s/sandbox/lock/ || cat %s/sandbox/lock", f->scratch->root, f->scratch->root);
    fails(f, "touch /usr/belay-test || head -c1 /etc/shadow");
    fails(f, "env | grep private");
    fails(f, ": >> /proc/sys/kernel/core_pattern"); /* Opens it, and writes nothing. */
    run_with(f, ACCESS_VIEW, "echo x > %s/outside", f->scratch->root);
    scratch_run(f->scratch, "test ! -e ../outside");
    passes(f, "grep -x 'CapEff:.0*' /proc/self/status && grep 'NoNewPrivs:.1' /proc/self/status");
    fails(f, "cat /proc/%d/environ", getpid());
}

static void test_runner_is_out_of_reach(Fixture *f)
{
    fails(f, "readlink /proc/1/fd/0 || readlink /proc/$PPID/fd/1 || umount -l .");
    passes(f, "kill -KILL 1; kill -STOP 1; test $(ls -d /proc/[0-9]* | wc -l) -lt 8");
    fails(f, "setsid flock held sleep 300 & kill -KILL $PPID; wait");
    fails(f, "kill -STOP $PPID; sleep 300");
    passes(f, "flock held true");
}

static void test_planted_link(Fixture *f)
{
    g_autofree char *name = g_path_get_basename(f->scratch->root);

    passes(f, "cd /var/tmp && mv %s moved && ln -s /oldroot%s/bait %s", name, f->scratch->root,
           name);
    scratch_run(f->scratch, "mkdir ../bait");
    g_clear_pointer(&f->sandbox, sandbox_free);
    passes(f, "true");
    scratch_run(f->scratch, "rmdir ../bait");
}

static void test_toolchains(Fixture *f)
{
    scratch_write(f->scratch, "bin/own", "#!/bin/sh\necho own\n");
    scratch_run(f->scratch, "chmod +x bin/own");
    g_autofree char *before = g_strdup(g_getenv("PATH"));
    g_autofree char *path = g_strdup_printf("%s/.cargo/bin:%s/bin:%s:%s/bin:%s", home->project,
                                            home->project, home->project, f->project->root, before);
    g_setenv("PATH", path, TRUE);
    passes(
        f,
        "crate && script && own && cat ~/.cargo/registry/index && git config --global user.name");
    g_setenv("PATH", before, TRUE);
    said(f, "crate\nscript\nown\nindex\nA User");
    scratch_write(home, ".cargo/credentials", "private");
    fails(f,
          "cat ~/.cargo/credentials || cat ~/.cargo/credentials.toml || cat "
          "%s/.cargo/credentials.toml",
          home->project);
    fails(f, "cat %s/.ssh/id || grep -R private ~/", home->project);
    passes(f, "grep mirror ~/.npmrc && touch ~/.cargo/made");
    scratch_run(home, "test ! -e .cargo/made && rm .cargo/credentials");
}

static void test_added_folder(Fixture *f)
{
    g_autoptr(GError) error = NULL;

    set(f, "read_only", "../missing");
    g_assert_null(open_sandbox(f, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_USAGE);
    scratch_write(f->scratch, "../docs/page", "page");
    scratch_write(f->scratch, "../docs/answers", "private");
    set(f, "read_only", "../docs; ~");
    set(f, "hidden", "../docs/answers; ../docs/link");
    scratch_run(f->scratch, "ln -s later/key ../docs/link");
    fails(f, "cat %s/docs/answers", f->scratch->root);
    passes(f, "cat %s/docs/page %s/bin/script", f->scratch->root, home->project);
    fails(f, "touch %s/docs/new || cat %s/.ssh/id", f->scratch->root, home->project);
    scratch_write(f->scratch, "../docs/later/key", "private");
    fails(f, "cat %s/docs/later/key", f->scratch->root);
}

static void test_rename_folder(Fixture *f)
{
    scratch_run(f->scratch, "mkdir -p a/b/c full/x d; echo deep > a/b/c/f; ln -s b a/l; "
                            "chmod 750 a/b; touch d/f; git add a d");
    passes(f, "git mv a z && test ! -e a && cat z/l/c/f && stat -c %%a z/b");
    said(f, "deep\n750");
    fails(f, "python3 -c 'import os; os.rename(\"d\", \"full\")'");
    said(f, "not empty");
    fails(f, "python3 -c 'import os; os.rename(\"full\", \"/tmp/full\")'");
    said(f, "cross-device");
    passes(f, "test -e d/f -a -d full/x && ! ls -A | grep belay");
}

static void test_inner_layers(Fixture *f)
{
    const char *root = f->scratch->root;
    g_autofree char *git = scratch_path(f->scratch, ".git");
    g_auto(GStrv) paths = g_new0(char *, 7);

    for (int i = 0; i < 6; i++)
        paths[i] = g_strdup_printf("%s/%d", root, i);
    scratch_write(f->scratch, "../4/common", "common");
    SandboxLayer layers[] = { { .target = f->project->root, .upper = f->upper, .work = f->work },
                              { .target = git, .upper = paths[0], .work = paths[1] },
                              { .target = paths[4], .upper = paths[2], .work = paths[3] } };
    f->sandbox = sandbox_new(f->project, f->settings, paths[5], NULL);
    sandbox_set_view(f->sandbox, &(SandboxView){ .layers = layers, .count = G_N_ELEMENTS(layers) });
    passes(f, "touch .git/mark && mv ../4/common ../4/moved");
    sandbox_release(f->sandbox);
    passes(f, "test -e .git/mark -a -e ../4/moved");
    scratch_run(f->scratch,
                "test -e ../0/mark -a -e ../2/moved -a -e ../4/common -a ! -e .git/mark");
}

static void test_project_is_home(Fixture *f)
{
    g_autoptr(Project) project = project_find(home->project, NULL);
    g_autofree char *upper = paths_state("upper");
    g_autofree char *work = paths_state("work");
    g_autofree char *folder = paths_state("sandbox");
    SandboxLayer layer = { .target = project->root, .upper = upper, .work = work };

    f->sandbox = sandbox_new(project, f->settings, folder, NULL);
    sandbox_set_view(f->sandbox, &(SandboxView){ .layers = &layer, .count = 1 });
    passes(f, "touch new && find . && test -z \"$(ls -A .local/state/belay)$(ls -A .ssh)\"");
    g_clear_pointer(&f->sandbox, sandbox_free);
}

static void test_host_access(Fixture *f)
{
    g_assert_true(run_with(f, ACCESS_HOST, "touch real; echo $OPENAI_API_KEY; cat ~/.ssh/id"));
    said(f, "private-key\nprivate");
    scratch_run(f->scratch, "test -e real");
}

static void test_probe_explains(Fixture *f)
{
    g_autofree char *before = g_strdup(g_getenv("PATH"));
    g_autofree char *bin = scratch_path(f->scratch, "../bin");

    scratch_write(f->scratch, "bwrap", "#!/bin/sh\n");
    scratch_write(f->scratch, "../bin/bwrap",
                  "#!/bin/sh\necho bwrap: No permissions >&2; exit 1\n");
    scratch_run(f->scratch, "chmod +x bwrap ../bin/bwrap");
    g_setenv("PATH", f->project->root, TRUE);
    g_autoptr(SandboxProbe) missing = sandbox_probe(f->project, f->settings);
    g_setenv("PATH", bin, TRUE);
    g_autoptr(SandboxProbe) refused = sandbox_probe(f->project, f->settings);
    g_setenv("PATH", before, TRUE);

    g_assert_cmpstr(missing->remedy, ==, "Install the package bubblewrap.");
    g_assert_nonnull(strstr(refused->why, "bwrap: No permissions"));
    g_assert_false(refused->overlay);
    g_assert_cmpint(refused->confinement, ==,
                    refused->landlock_abi ? CONFINE_LANDLOCK : CONFINE_NONE);
}

static const Case cases[] = {
    { "writes-stay-in-the-view", test_writes_stay_in_the_view, ALL },
    { "fresh-view", test_fresh_view, OVERLAY },
    { "host-is-out-of-reach", test_host_is_out_of_reach, CONFINED },
    { "runner-is-out-of-reach", test_runner_is_out_of_reach, OVERLAY },
    { "planted-link", test_planted_link, OVERLAY },
    { "toolchains", test_toolchains, CONFINED },
    { "added-folder", test_added_folder, CONFINED },
    { "rename-folder", test_rename_folder, OVERLAY },
    { "inner-layers", test_inner_layers, OVERLAY },
    { "project-is-home", test_project_is_home, OVERLAY },
    { "host-access", test_host_access, OVERLAY | LANDLOCK },
    { "probe-explains", test_probe_explains, OVERLAY },
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return run_cases(cases, G_N_ELEMENTS(cases));
}
