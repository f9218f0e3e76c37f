/* What a check sees, and when it runs again. */
#include "core/workspace/check.h"
#include "core/workspace/install.h"
#include "core/workspace/side-run.h"
#include "tests/unit/workspace-rig.h"

typedef struct {
    Rig *rig;
    GString *output;
    const char *const *moves; /* What the user does at each line "pause", in turn. */
} Onlooker;

static void look_on(gpointer data, const char *bytes, gsize length, gboolean is_stderr)
{
    Onlooker *onlooker = data;

    if (!is_stderr)
        g_string_append_len(onlooker->output, bytes, (gssize)length);
    if (onlooker->moves && *onlooker->moves && g_strstr_len(bytes, (gssize)length, "pause"))
        user_runs(onlooker->rig, *onlooker->moves++);
}

/* `output` gets what all the runs printed, on one line. */
static CheckOutcome *check_with(Rig *rig, CheckRequest request, const char *text,
                                const char *const *moves, char **output)
{
    g_autoptr(GError) error = NULL;
    Onlooker onlooker = { rig, g_string_new(NULL), moves };

    request.command =
        &(Command){ .text = text, .timeout_ms = 120000, .on_output = look_on, .data = &onlooker };
    CheckOutcome *outcome = workspace_check(rig->ws, &request, NULL, &error);
    g_assert_no_error(error);
    g_strdelimit(onlooker.output->str, "\n", ' ');
    if (output)
        *output = g_strdup(onlooker.output->str);
    g_string_free(onlooker.output, TRUE);
    return outcome;
}

static char *printed_with(Rig *rig, CheckRequest request, const char *text)
{
    char *output = NULL;

    check_outcome_free(check_with(rig, request, text, NULL, &output));
    return output;
}

static char *printed(Rig *rig, const char *text)
{
    return printed_with(rig, (CheckRequest){ 0 }, text);
}

/* "passes", "fails", or what the check lacked or is in doubt about. */
static char *verdict(Rig *rig, const char *text)
{
    g_autoptr(CheckOutcome) outcome = check_with(rig, (CheckRequest){ 0 }, text, NULL, NULL);
    gboolean passed = command_result_passed(outcome->result);

    return g_strdup(outcome->lacked  ? outcome->lacked
                    : outcome->doubt ? outcome->doubt
                    : passed         ? "passes"
                                     : "fails");
}

static char *installs(Rig *rig)
{
    g_autoptr(GPtrArray) all = workspace_installs(rig->ws, NULL);
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < all->len; i++) {
        const Install *install = all->pdata[i];
        g_string_append_printf(text, "%s%s%s%s\n", install->folder, *install->folder ? ": " : "",
                               install->command, install->waits ? " (waits)" : "");
    }
    return g_string_free(text, FALSE);
}

#define assert_verdict(rig, command, expected) assert_text(verdict(rig, command), expected)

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

/* A warm start that saves little is not tried again, so the cold build is slow. */
static void test_confirms_a_warm_pass(Rig *rig)
{
    const char *build = "[ -d target ] && echo warm || { echo cold; sleep 1.5; }; "
                        "mkdir -p target; cp *.sh target; cd target; sh main.sh";

    allow_warm_starts(rig);
    user_runs(rig, "echo target >.gitignore");
    agent_runs(rig, "echo : >helper.sh; echo '. ./helper.sh' >main.sh");
    assert_text(printed(rig, build), "cold");
    assert_text(printed(rig, build), "warm");
    assert_text(printed_with(rig, (CheckRequest){ .follows = TRUE }, "ls target"),
                "helper.sh main.sh");
    agent_runs(rig, "echo false >main.sh");
    assert_text(printed(rig, build), "warm");
    assert_text(printed(rig, build), "cold");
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

/* Dependencies */

/* `get NAME VERSION [NEEDS]` leaves what npm would, and `ask TEXT` writes the manifest. */
#define NPM                                                                                        \
    "get() { rm -rf node_modules/$1; mkdir -p node_modules/$1; echo v=$2 >node_modules/$1/main; "  \
    "echo \"{\\\"version\\\": \\\"$2\\\", \\\"dependencies\\\": {$3}}\" "                          \
    ">node_modules/$1/package.json; echo {} >node_modules/.package-lock.json; }; "                 \
    "ask() { echo \"{\\\"dependencies\\\": {$1}}\" >package.json; }; "

static void start_node(Rig *rig)
{
    user_runs(rig, NPM "echo node_modules >.gitignore; ask '\"a\": \"^1.0.0\"'; get a 1.0.0");
}

static void test_gives_declared_packages(Rig *rig)
{
    start_node(rig);
    agent_runs(rig, NPM "ask '\"a\": \"^2.0.0\", \"@s/b\": \"1\"'; get a 2.1.0; "
                        "get @s/b 1.0.0 '\"c\": \"*\"'; get c 1.0.0; get stray 1.0.0");
    assert_text(printed(rig, "cd node_modules; cat a/main @s/b/main c/main"),
                "v=2.1.0 v=1.0.0 v=1.0.0");
    assert_verdict(rig, "cat node_modules/stray/main",
                   "node_modules/stray (no manifest asks for it)");
    assert_text(installs(rig), "npm install (waits)");
    accepts(rig, ALL);
    assert_text(installs(rig), "npm install");
    rig_open(rig, ".");
    assert_verdict(rig, "grep 2.1 node_modules/a/main", "passes");
    user_runs(rig, NPM "get a 2.2.0");
    assert_text(printed(rig, "cat node_modules/a/main; ls node_modules"), "v=2.2.0 a");
    assert_told(rig, "is now the user's");
    assert_text(installs(rig), "");
}

static void test_withholds_edits_to_packages(Rig *rig)
{
    start_node(rig);
    agent_runs(rig, "echo patched >node_modules/a/main");
    assert_verdict(rig, "grep patched node_modules/a/main",
                   "node_modules/a (changed by hand, not by an install)");
    agent_runs(rig, NPM "get a 1.5.0");
    assert_verdict(rig, "grep 1.5 node_modules/a/main",
                   "node_modules/a (the manifests do not ask for this version)");
    assert_text(installs(rig), "");
    agent_runs(rig, NPM "ask '\"a\": \"^1.5.0\"'");
    assert_verdict(rig, "grep 1.5 node_modules/a/main", "passes");
    agent_runs(rig, "echo patched >node_modules/a/main");
    assert_verdict(rig, "grep patched node_modules/a/main",
                   "node_modules/a (changed by hand, not by an install)");
}

static void test_doubts_a_stale_folder(Rig *rig)
{
    start_node(rig);
    agent_runs(rig, "sed -i 's/^{/{\"scripts\": {},/' package.json");
    assert_verdict(rig, "true", "passes");
    assert_text(installs(rig), "");
    agent_runs(rig, NPM "ask '\"a\": \"^2.0.0\"'");
    assert_verdict(rig, "true", "package.json asks for a ^2.0.0, but node_modules has 1.0.0");
    accepts(rig, ALL);
    assert_verdict(rig, "true", "package.json asks for a ^2.0.0, but node_modules has 1.0.0");
    agent_runs(rig, NPM "ask '\"b\": \"1\"'");
    assert_verdict(rig, "true", "package.json asks for b, which is not installed in node_modules");
    agent_runs(rig, NPM "ask ''");
    assert_verdict(rig, "cat node_modules/a/main",
                   "node_modules/a (no manifest asks for it any more)");
}

static void test_rejected_manifest_takes_its_packages(Rig *rig)
{
    start_node(rig);
    agent_runs(rig, NPM "ask '\"a\": \"^2.0.0\"'; get a 2.0.0; echo 41 >>f");
    rejects(rig, (Selection){ .paths = PATHS("f") });
    assert_view(rig, "cat node_modules/a/main", "v=2.0.0");
    rejects(rig, ALL);
    assert_told(rig, "package.json was rejected");
    assert_view(rig, "cat node_modules/a/main", "v=1.0.0");
}

static void test_users_caches_drop_nothing(Rig *rig)
{
    start_node(rig);
    agent_runs(rig, NPM "ask '\"a\": \"^2.0.0\"'; get a 2.0.0");
    assert_view(rig, "cat node_modules/a/main", "v=2.0.0");
    user_runs(rig, "mkdir node_modules/.cache; touch node_modules/.cache/x");
    assert_text(printed(rig, "cat node_modules/a/main"), "v=2.0.0");
    user_runs(rig, "echo v=3 >node_modules/a/main");
    assert_text(printed(rig, "cat node_modules/a/main"), "v=3");
}

/* `get NAME VERSION [REQUIRES]` leaves what pip would. */
#define PIP                                                                                        \
    "s=.venv/lib/python3.11/site-packages; get() { d=$1-$2.dist-info; rm -rf $s/$1*; "             \
    "mkdir -p $s/$1 $s/$d; echo $2 >$s/$1/v; printf \"$3\" >$s/$d/METADATA; "                      \
    "printf '%s,,\\n' $1/v $d/METADATA $d/RECORD >$s/$d/RECORD; }; "

static void test_python_environment(Rig *rig)
{
    user_runs(rig, "echo .venv >.gitignore; printf '[project]\\ndependencies = [\\n"
                   "  \"Web_Kit[tls]>=1\", # \"nothing\"\\n]\\n' >pyproject.toml");
    agent_runs(rig, PIP "mkdir .venv; touch .venv/pyvenv.cfg; get tls 1; get docs 1; get unit 1; "
                        "get web_kit 1.2 'Requires-Dist: tls; extra == \"tls\"\\n"
                        "Requires-Dist: docs; extra == \"docs\"\\n'; echo 1 >$s/loose.py; "
                        "echo unit==1 >requirements-dev.txt");
    assert_text(printed(rig, PIP "cd $s; ls -d */v *.py"), "tls/v unit/v web_kit/v");
    assert_text(installs(rig), "python3 -m venv .venv && .venv/bin/python -m pip install -e . "
                               "-r requirements-dev.txt (waits)");
    agent_runs(rig, "echo unit==2 >requirements-dev.txt");
    assert_verdict(rig, "true", "requirements-dev.txt asks for unit ==2, but .venv has 1");
    agent_runs(rig, PIP "get unit 2");
    assert_text(printed(rig, PIP "cd $s; cat unit/v; ls -d unit*"), "2 unit unit-2.dist-info");
    agent_runs(rig, PIP "echo 3 >$s/unit/v");
    assert_text(printed(rig, PIP "cd $s; ls -d */v"), "tls/v web_kit/v");
}

static void test_other_lists_are_left_alone(Rig *rig)
{
    user_runs(rig, PIP
              "echo .venv >.gitignore; mkdir .venv bench; touch .venv/pyvenv.cfg; "
              "get old 1; printf 'plots\\nunit\\n' >bench/requirements.txt; touch pyproject.toml");
    agent_runs(rig, PIP "printf '[dependency-groups]\\ntest = [\"unit>=1\"]\\n' >pyproject.toml; "
                        "get unit 1");
    assert_verdict(rig, PIP "cat $s/unit/v", "passes");
    assert_text(installs(rig), ".venv/bin/python -m pip install 'unit>=1' (waits)");
    rejects(rig, ALL);
    user_runs(rig, "printf 'old\\ngone\\n' >requirements.txt");
    agent_runs(rig, "echo old >requirements.txt");
    assert_text(installs(rig), ".venv/bin/python -m pip install -r requirements.txt (waits)");
}

static void test_environment_at_the_copys_path(Rig *rig)
{
    settings_set(rig->settings, "sandbox", "confinement", "none", ORIGIN_OPTION, "the test");
    rig_open(rig, ".");
    user_runs(rig, "echo .venv >.gitignore; echo unit >requirements.txt");
    agent_runs(rig, PIP "mkdir -p .venv/bin; touch .venv/pyvenv.cfg; get unit 1; "
                        "echo \"test \\$PWD = '$PWD'\" >.venv/bin/unit");
    assert_verdict(rig, "sh .venv/bin/unit", "passes");
}

static void test_names_the_install(Rig *rig)
{
    user_runs(rig, "printf 'vendor\\n.venv\\n' >.gitignore; mkdir -p web/app py php go; "
                   "touch web/pnpm-lock.yaml py/uv.lock; echo {} >web/package.json; "
                   "echo {} >php/composer.json; echo 1 >go/go.mod");
    agent_runs(rig, "echo '{\"dependencies\": {\"a\": \"1\"}}' >web/app/package.json; "
                    "printf '[dependency-groups]\\nlint = [\"ruff\"]\\n' >py/pyproject.toml; "
                    "mkdir php/vendor; echo 1 >php/vendor/autoload.php; echo 2 >go/go.mod");
    accepts(rig, ALL);
    assert_text(installs(rig), "php: composer install\ngo: go mod download\n"
                               "py: uv sync --group lint\nweb: pnpm install");
    assert_verdict(rig, "cat php/vendor/autoload.php", "passes");
}

static void test_install_rewrites_an_ignored_lock(Rig *rig)
{
    user_runs(rig, "echo Cargo.lock >.gitignore; echo a | tee Cargo.toml Cargo.lock");
    agent_runs(rig, "echo b | tee -a Cargo.toml Cargo.lock");
    accepts(rig, ALL);
    user_runs(rig, "echo b >>Cargo.lock");
    assert_view(rig, "xargs <Cargo.lock", "a b");
    assert_text(notices(rig), "");
}

/* Each row is the user's files, the agent's change, and the install with what it brings. */
static void test_each_package_manager(Rig *rig)
{
    static const char *const projects[][3] = {
        { "echo '{\"dependencies\":{\"a\":\"1\",\"gone\":\"1\"}}' >package.json",
          "echo '{\"dependencies\":{\"a\":\"2\",\"b\":\"^1\"},\"scripts\":{\"prepare\":\"x\"}}'"
          " >package.json",
          "npm install: New: b ^1. Changed: a 1 → 2. Removed: gone. Changed scripts that an "
          "install runs: prepare in package.json." },
        { "echo {} >package.json; echo pnpm-lock.yaml >.gitignore; touch pnpm-lock.yaml",
          "printf %s '{\"dependencies\":{\"b\\n`\":\"1\"}}' >package.json",
          "pnpm install: New: b   1." },
        { "echo {} >package.json; touch yarn.lock",
          "echo '{\"scripts\":{\"postinstall\":\"x\"}}' >package.json;"
          "printf 'c@^1:\\n  version \"1.2\"\\n  resolved \"https://far.example/c\"\\n' >yarn.lock",
          "yarn install: New: c 1.2. Hosts that are new in the lock file: far.example. Changed "
          "scripts that an install runs: postinstall in package.json." },
        { "printf '[project]\\n' >pyproject.toml; touch uv.lock",
          "echo 'dependencies = [\"My_Lib\"]' >>pyproject.toml;"
          "printf 'name = \"%s\"\\nversion = \"3\"\\n' my-lib under >uv.lock",
          "uv sync: New: my-lib 3, under 3." },
        { "printf '[tool.poetry.dependencies]\\r\\n' >pyproject.toml",
          "printf 'idna = \"^3\"\\r\\n' >>pyproject.toml", "poetry install: New: idna ^3." },
        { "echo six >requirements.txt",
          "printf 'idna==3 \\\\\\n --hash=sha256:0\\ngit+https://far.example/x\\n' "
          ">>requirements.txt",
          "python3 -m pip install -r requirements.txt: New: git+https://far.example/x, idna ==3." },
        { "printf '[package]\\nname = \"p\"\\n[dependencies]\\n' >Cargo.toml",
          "printf 'itoa = \"1\"\\n\\nlog = { version = \"2\" }\\n[dev-dependencies.x]\\npath = "
          "\"x\"\\n'"
          " >>Cargo.toml",
          "cargo fetch: New: itoa 1, log 2, x." },
        { "printf 'module m\\ngo 1.22\\n' >go.mod",
          "printf 'require a.org/a v1.0.0\\nrequire (\\n\\tb.org/b v2.0.0 // indirect\\n)\\n' "
          ">>go.mod",
          "go mod download: New: a.org/a v1.0.0, b.org/b v2.0.0." },
        { "echo \"gem 'rake'\" >Gemfile", "echo \"  gem 'rack', '~> 3'\" >>Gemfile",
          "bundle install: New: rack ~> 3." },
        { "echo {} >composer.json",
          "echo '{\"name\":\"me/p\",\"require\":{\"psr/log\":\"^3\"}}' >composer.json",
          "composer install: New: psr/log ^3." },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(projects); i++) {
        g_autofree char *before = g_strdup_printf("mkdir %zu; cd %zu; %s", i, i, projects[i][0]);
        g_autofree char *change = g_strdup_printf("cd %zu; %s", i, projects[i][1]);
        user_runs(rig, before);
        agent_runs(rig, change);
        accepts(rig, ALL);
        g_autoptr(GPtrArray) due = workspace_installs(rig->ws, NULL);
        g_assert_cmpuint(due->len, ==, 1);
        const Install *install = due->pdata[0];
        g_autofree char *folder = g_strdup_printf("%zu/", i);
        g_autoptr(GString) said = g_string_new(NULL);
        g_string_printf(said, "%s: %s", install->command, install->packages);
        g_string_replace(said, folder, "", 0);
        g_assert_cmpstr(said->str, ==, projects[i][2]);
        g_assert_true(workspace_note_installed(rig->ws, install, NULL));
    }
    agent_runs(rig, "echo \"gem 'puma'\" >>8/Gemfile");
    g_autoptr(GPtrArray) due = workspace_installs(rig->ws, NULL);
    g_assert_cmpstr(((Install *)due->pdata[0])->packages, ==, "New: puma.");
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
    rig_add("gives-declared-packages", test_gives_declared_packages);
    rig_add("withholds-edits-to-packages", test_withholds_edits_to_packages);
    rig_add("doubts-a-stale-folder", test_doubts_a_stale_folder);
    rig_add("rejected-manifest-takes-its-packages", test_rejected_manifest_takes_its_packages);
    rig_add("users-caches-drop-nothing", test_users_caches_drop_nothing);
    rig_add("python-environment", test_python_environment);
    rig_add("other-lists-are-left-alone", test_other_lists_are_left_alone);
    rig_add("environment-at-the-copys-path", test_environment_at_the_copys_path);
    rig_add("names-the-install", test_names_the_install);
    rig_add("install-rewrites-an-ignored-lock", test_install_rewrites_an_ignored_lock);
    rig_add("each-package-manager", test_each_package_manager);
    rig_add("rejected-code-stays-out-of-builds", test_rejected_code_stays_out_of_builds);
    rig_add("laid-files-are-for-one-check", test_laid_files_are_for_one_check);
    rig_add("side-run-leaves-only-its-outbox", test_side_run_leaves_only_its_outbox);
    return g_test_run();
}
