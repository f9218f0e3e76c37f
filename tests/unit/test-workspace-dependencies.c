/* Which of the agent's packages a check gets, and which install an accept then calls for. */
#include "core/workspace/install.h"
#include "tests/unit/check-rig.h"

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
        { "printf '[project]\\n' >pyproject.toml; touch uv.lock",
          "echo 'dependencies = [\"zoo\"]' >>pyproject.toml;"
          "printf 'name = \"%s\"\\nversion = \"1\"\\n' zoo $(seq -f p%g 10 59) >uv.lock",
          "uv sync: New: zoo 1, p10 1, p11 1, p12 1, p13 1, p14 1, p15 1, p16 1 and 43 more." },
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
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
    return g_test_run();
}
