/* What commands get of the user's toolchains and caches, and what a fresh view leaves out. */
#include "core/sandbox/apparmor.h"
#include "tests/unit/sandbox-rig.h"

static gboolean run_fresh(Fixture *f, const char *text)
{
    g_autofree char *upper = g_build_filename(f->scratch->root, "check", NULL);
    g_autofree char *work = g_build_filename(f->scratch->root, "check-work", NULL);
    SandboxLayer layer = { .target = f->project->root, .upper = f->upper };
    g_autoptr(GError) error = NULL;

    if (f->mode == OVERLAY)
        layer = (SandboxLayer){ .target = f->project->root, .upper = upper, .work = work };
    g_autoptr(CommandResult) result =
        sandbox_run_in(sandbox(f), &(SandboxView){ .layers = &layer, .count = 1, .fresh = TRUE },
                       &(Command){ .text = text }, NULL, &error);
    g_assert_no_error(error);
    g_test_message("%s: %s%s", text, result->out, result->err);
    return command_result_passed(result);
}

static void test_fresh(Fixture *f)
{
    const char *clean =
        "test ! -e ~/notes -a ! -e ${TMPDIR:-/tmp}/t -a ! -e ~/.cargo/config.toml &&"
        "~/.cargo/bin/crate && git config user.name && cat ~/.cargo/registry/index "
        "~/.cargo/registry/new ~/.cargo/git/new ~/.cache/pip/new &&"
        "touch ~/notes ${TMPDIR:-/tmp}/t ~/.cargo/config.toml ~/.cache/pip/checks";

    passes(f,
           "echo 1 | tee ${TMPDIR:-/tmp}/t ~/.cargo/{config.toml,registry/new,git/new} "
           "~/.cache/pip/new; until test ~/notes -nt ~/.cache/pip/new; do echo 1 > ~/notes; done");
    g_assert_true(run_fresh(f, clean));
    g_assert_true(run_fresh(f, clean));
    passes(f, "grep 1 ~/notes && test -e ~/.cache/pip/checks");

    g_autoptr(GPtrArray) left = sandbox_leftovers(f->sandbox, 9);
    g_assert_cmpuint(left->len, ==, 3);
    g_assert_cmpstr(left->pdata[0], ==, "~/notes");
    g_assert_true(g_ptr_array_find_with_equal_func(left, "/tmp/t", g_str_equal, NULL));
    g_assert_true(
        g_ptr_array_find_with_equal_func(left, "~/.cargo/config.toml", g_str_equal, NULL));
}

/* belay keeps the empty folders of a fresh view for the next, and nothing that was done to them. */
static void test_fresh_again(Fixture *f)
{
    static const char *const deeds[] = {
        "mkdir ~/.cache/made $T/made; ln -s /usr ~/.m2/made; mkfifo $T/pipe",
        "seq 20000 >~/.cache/large; git config --global user.name Other",
        "touch $T/{1..100}",
        "rm ~/.cache/uv; mkdir ~/.cache/uv; rm -r ~/.m2; ln -s $T ~/.m2",
        "chmod 777 ~/.cache ~/.m2",
        "touch -d 2001-01-01 $T",
    };
    const char *look =
        "T=${TMPDIR:-/tmp}; look() { stat -c '%n %F %a' ~/.cache{,/*} ~/.m2{,/*}; "
        "git config user.name; ls -A $T | grep -v ^belay-; find $T/ -maxdepth 0 -mtime +1; }";
    g_autofree char *first = g_strconcat(look, "; look >~/.cache/pip/seen", NULL);
    g_autofree char *same = g_strconcat(look, "; look | diff - ~/.cache/pip/seen", NULL);

    g_assert_true(run_fresh(f, first));
    for (gsize i = 0; i < G_N_ELEMENTS(deeds); i++) {
        g_autofree char *text = g_strconcat(same, " && set -e && ", deeds[i], NULL);
        g_assert_true(run_fresh(f, text));
    }
    g_assert_true(run_fresh(f, same));
}

/* From a session's third check on, the box has started during the check before. It must give what
 * one that started now would, whatever the user has done since. */
static void test_box_started_ahead(Fixture *f)
{
    static const struct {
        const char *user, *check;
    } rounds[] = {
        { "echo private >../docs/new; mv ../docs/new ../docs/answers",
          "! grep private $D/answers" },
        { "mv ../docs ../old; mkdir ../docs; echo second >../docs/page", "grep second $D/page" },
    };
    /* In such a box, the overlay lies on the empty folder that it arrives through. */
    const char *is_ahead = "test $(grep -c \" $PWD \" /proc/self/mountinfo) = 2";

    scratch_write(f->scratch, "../docs/answers", "private");
    set(f, "read_only", "../docs");
    set(f, "hidden", "../docs/answers");
    g_assert_true(run_fresh(f, "true"));
    g_assert_true(run_fresh(f, "echo 1 | tee built ~/left /tmp/left"));
    scratch_write(f->scratch, "edited", "by the user");
    if (f->mode == OVERLAY) {
        g_assert_true(run_fresh(f, "grep user edited"));
        g_assert_true(run_fresh(f, is_ahead));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(rounds); i++) {
        g_autofree char *check =
            g_strdup_printf("D=%s/docs; %s", f->scratch->root, rounds[i].check);
        g_assert_true(run_fresh(f, "grep 1 built && test ! -e ~/left -a ! -e /tmp/left"));
        scratch_run(f->scratch, rounds[i].user);
        g_assert_true(run_fresh(f, check));
    }
}

/* Makes the overlay over a folder of HOME fail, as on a file system that cannot hold one. */
static void block_overlay(Fixture *f, const char *name)
{
    g_autofree char *real = scratch_path(home, name);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, real, -1);
    g_autofree char *path = g_strdup_printf("../sandbox/caches/%s/upper", id);

    scratch_write(f->scratch, path, "");
}

static void test_caches(Fixture *f)
{
    const char *const files[] = { ".cache/ccache/a/b/c",
                                  ".cache/ms-playwright/chromium-1/chrome",
                                  "../go-cache/00/1-d",
                                  ".gradle/wrapper/dists/g/h/g.zip",
                                  ".gradle/wrapper/dists/g/h/g.zip.lck",
                                  ".gradle/daemon/log",
                                  ".gradle/caches/modules-2/a",
                                  ".cargo/registry/src/r/a/lib.rs",
                                  NULL };
    const char *const blocked[] = { ".cache/ccache", ".gradle", ".gradle/wrapper", ".gradle/caches",
                                    NULL };
    const char *listing = "find .cache .gradle .cargo ../go-cache -printf '%p %s %T@\\n' | sort";

    for (const char *const *file = files; *file; file++)
        scratch_write(home, *file, "warm\n");
    scratch_write(home, ".cache/ccache/ccache.conf", "private");
    g_autofree char *before = scratch_output(home, listing);
    g_autofree char *go_cache = g_build_filename(home->root, "go-cache", NULL);
    for (const char *const *name = blocked; f->mode == COPY && *name; name++)
        block_overlay(f, *name);
    g_setenv("GOCACHE", go_cache, TRUE);
    sandbox(f);
    g_unsetenv("GOCACHE");

    passes(f, "cd; cat .cache/ccache/a/b/c .cache/ms-playwright/*/chrome $GOCACHE/00/1-d "
              ".gradle/wrapper/dists/g/h/g.zip");
    said(f, "warm\nwarm\nwarm\nwarm\n");
    passes(f,
           "cd; mkdir -p .gradle/daemon && touch .cache/ccache/a/b/new $GOCACHE/00/new "
           ".gradle/daemon/log .gradle/caches/new && echo > .gradle/wrapper/dists/g/h/g.zip.lck &&"
           "ls -d ${GRADLE_RO_DEP_CACHE:-.gradle/caches}/modules-2");
    run_with(f, ACCESS_VIEW,
             "echo spoilt | tee ~/.cache/ccache/a/b/c; rm -r $GOCACHE/*; cat "
             "~/.cache/ccache/ccache.conf");
    g_assert_null(strstr(f->text, "private"));
    g_autofree char *after = scratch_output(home, listing);
    g_assert_cmpstr(after, ==, before);

    scratch_write(home, ".cargo/registry/src/r/later/lib.rs", "");
    passes(f, "cat ~/.cargo/registry/src/r/later/lib.rs");
    scratch_run(home, "rm -r .cache .gradle .cargo/registry/src ../go-cache");
}

/* Docker's images keep it in /usr/local/cargo. */
static void test_moved_toolchain(Fixture *f)
{
    g_autofree char *cargo = g_build_filename(f->scratch->root, "cargo", NULL);

    scratch_write(f->scratch, "../cargo/config.toml", "moved\n");
    scratch_write(f->scratch, "../cargo/registry/crate", "warm\n");
    g_setenv("CARGO_HOME", cargo, TRUE);
    sandbox(f);
    g_unsetenv("CARGO_HOME");
    passes(f, "cd $CARGO_HOME && cat config.toml registry/crate && touch registry/new git/new");
    said(f, "moved\nwarm\n");
    g_assert_true(run_fresh(f, "cd $CARGO_HOME && cat config.toml registry/new git/new"));
    scratch_run(f->scratch, "test ! -e ../cargo/registry/new -a ! -e ../cargo/git");
}

static void test_large_cache(Fixture *f)
{
    scratch_run(home, "for d in .cache/pip/a .m2/repository/org/a; do mkdir -p $d; (cd $d; seq 600 "
                      "| xargs touch); done");
    passes(f, "test ! -e ~/.cache/pip/a && cd ~/.m2/repository && test -L org/a -a -e org/a/600 && "
              "mkdir org/b");
    g_clear_pointer(&f->sandbox, sandbox_free);
    scratch_write(f->scratch, "pyproject.toml", "");
    passes(f, "test -e ~/.cache/pip/a/600");
    scratch_run(home, "rm -r .cache .m2");
}

static void test_trim(Fixture *f)
{
    scratch_write(home, ".cache/ccache/users", "");
    passes(f, "touch ~/.cache/{ccache,go-build}/built ~/.cargo/registry/fetched");
    sandbox_trim(f->sandbox);
    g_clear_pointer(&f->sandbox, sandbox_free);
    scratch_run(f->scratch, "! find ../sandbox/caches -name built -o -name index -type l | grep .");
    passes(f, "cat ~/.cache/ccache/users ~/.cargo/registry/{fetched,index}");
    scratch_run(home, "rm -r .cache");
}

static void test_link_in_a_mirror(Fixture *f)
{
    scratch_write(home, ".cargo/registry/src/r/a/lib.rs", "");
    scratch_run(f->scratch, "mkdir ../bait");
    passes(f, "cd ~/.cargo/registry && rm -r src && ln -s %s/bait src", f->scratch->root);
    scratch_write(home, ".cargo/registry/src/r/b/lib.rs", "");
    passes(f, "true");
    scratch_run(f->scratch, "rmdir ../bait");
    scratch_run(home, "rm -r .cargo/registry/src");
}

/* The command is run with a sudo that only notes what it is given. */
static void test_apparmor_command(Fixture *f)
{
    g_autofree char *command = apparmor_install_command("/home/o'neil/[a] $b/belay-runner", NULL);
    g_autofree char *script =
        g_strconcat("sudo() { echo \"$*\"; test $1 != tee || cat; }; ", command, NULL);
    g_autofree char *said = scratch_output(f->scratch, script);

    g_assert_true(g_regex_match_simple("^tee (/etc/apparmor.d/(belay-\\w+))\n"
                                       "abi <abi/4.0>, profile \\2 \\Q\"/home/o'neil/\\[a\\] "
                                       "$b/belay-runner\" flags=(unconfined) { userns, }\\E\n"
                                       "apparmor_parser -r \\1$",
                                       said, 0, 0));
}

static void test_python_of_an_environment(Fixture *f)
{
    scratch_write(home, "built/bin/python3", "#!/bin/sh\ncat ~/built/lib/python3.12/os.py\n");
    scratch_write(home, "built/lib/python3.12/os.py", "library\n");
    scratch_write(home, "other/bin/notes", "private");
    scratch_write(home, "other/lib/python3.12/notes", "private");
    g_autofree char *setup = g_strdup_printf(
        "h=%s; mkdir -p .venv/bin venv; chmod +x $h/built/bin/python3; "
        "ln -s $h/built/bin/python3 .venv/bin/python; echo home = $h/other/bin >venv/pyvenv.cfg; "
        "printf 'home = %%s\\nversion = 3.12\\n' $h/built/bin >.venv/pyvenv.cfg",
        home->project);
    scratch_run(f->scratch, setup);
    passes(f, "HOME=%s .venv/bin/python", home->project);
    said(f, "library");
    fails(f, "cat %s/other/bin/notes", home->project);
    scratch_run(home, "rm -r built other");
}

static void test_cargo_is_told_it_is_offline(Fixture *f)
{
    gboolean is_confined = f->mode != UNCONFINED;

    g_assert_cmpint(run_fresh(f, "test \"$CARGO_NET_OFFLINE\" = true"), ==, is_confined);
    g_assert_true(run_with(f, ACCESS_NETWORK, "test -z \"$CARGO_NET_OFFLINE\""));
}

static const Case cases[] = {
    { "python-of-an-environment", test_python_of_an_environment, CONFINED },
    { "cargo-offline", test_cargo_is_told_it_is_offline, ALL },
    { "fresh", test_fresh, ALL },
    { "fresh-again", test_fresh_again, OVERLAY | LANDLOCK },
    { "box-started-ahead", test_box_started_ahead, BOXED },
    { "caches", test_caches, CONFINED },
    { "moved-toolchain", test_moved_toolchain, OVERLAY | LANDLOCK },
    { "trim", test_trim, OVERLAY | LANDLOCK },
    { "large-cache", test_large_cache, LANDLOCK },
    { "apparmor-command", test_apparmor_command, UNCONFINED },
    { "link-in-a-mirror", test_link_in_a_mirror, LANDLOCK },
};

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    return run_cases(cases, G_N_ELEMENTS(cases));
}
