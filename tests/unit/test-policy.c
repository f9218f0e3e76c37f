/* Commands here are only judged, never run. */
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/shell.h"
#include "core/policy/trust.h"
#include "tests/unit/policy-rig.h"

static void expect_tool(Fixture *f, const char *tool, ToolEffect effect, const char *object,
                        const char *wanted)
{
    g_autoptr(GError) error = NULL;

    gate_free(f->gate);
    policy_judge_tool(f->policy, tool, effect, object, &f->gate, &error);
    g_assert_cmpstr(outcome(f, error), ==, wanted);
}

static void test_table(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *path = paths_data("tests/unit/commands.txt");
    g_autofree char *table = text_load(path, NULL);
    g_auto(GStrv) lines = g_strsplit(strstr(table, "[none]"), "\n", -1);
    const char *wanted = "";

    agent_writes(f, "made.txt");
    agent_writes(f, "made/a.txt");
    for (char **line = lines; *line; line++) {
        if (g_regex_match_simple("^\\[\\w+\\]$", *line, 0, 0)) {
            wanted = g_strchomp(g_strdelimit(*line + 1, "]", ' '));
            continue;
        }
        if (!**line)
            continue;
        g_auto(GStrv) halves = g_strsplit(*line, " => ", 2);
        g_auto(GStrv) parts = g_strsplit(halves[0], "⏎", -1);
        g_autofree char *command = g_strjoinv("\n", parts);

        expect(f, command, wanted);
        g_assert_cmpint(f->access == ACCESS_HOST, ==, f->gate && f->gate->kind == GATE_DEPLOY);
        if (!f->gate || !halves[1])
            continue;
        g_ptr_array_sort(f->gate->files, text_compare);
        g_autofree char *files = text_join(f->gate->files, " ");
        if (!g_str_equal(files, halves[1]))
            g_test_fail_printf("%s puts at stake: %s", command, files);
    }
}

static void test_access(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    expect_with(f, ACCESS_HOST, "git push", "deploy");
    g_assert_true(f->gate->host);
    expect_with(f, ACCESS_HOST, "rm README.md", "delete");
    g_assert_true(f->gate->host);
    expect_with(f, ACCESS_HOST, "rm -r \"$UNKNOWN\"", "delete");
    expect_with(f, ACCESS_HOST, "ls", "host");
    expect_with(f, ACCESS_HOST, "echo hi", "host");
    expect_with(f, ACCESS_NETWORK, "rm README.md; npm ci", "delete");
    g_assert_nonnull(strstr(f->gate->reason, "network"));
    g_assert_false(f->gate->host);

    expect_with(f, ACCESS_NETWORK, "npm ci", "network");
    g_assert_cmpstr(f->gate->scope, ==, "for this session");
    answer_always(f, "network: *");
    expect_with(f, ACCESS_NETWORK, "pip install $(cat list) > log", "none");
    g_assert_cmpint(f->access, ==, ACCESS_NETWORK);
    expect_with(f, ACCESS_HOST, "npm ci", "host");
    reopen(f);
    expect_with(f, ACCESS_NETWORK, "npm ci", "network");
}

static void test_allow_covers_only_itself(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    static const char *const more[] = {
        "git push origin main && make",
        "git push origin $(cat name)",
        "git push origin main > README.md",
        "git push upstream main",
        "A=1 git push origin main",
        "PATH=.; git push origin main",
        "./git push origin main",
        "git -c a=b push origin main",
        "sudo git push origin main",
        "cd .. && git push origin main",
        "git() { :; }; git push origin x",
        "git push origin main; cat ~/key",
        "git push origin main; exec 3<>f",
        "git push origin main; echo $HOME",
        "git push origin main; echo ~/.s*",
        "git push origin main; (( PATH=1 ))",
        "git push origin main; > README.md",
        "git push origin main; tail -n 1 key",
        "cd /; true || cd . ; git push origin x",
        "git push origin x; cat < key",
        "git push origin x; cat <<E\n$TOKEN\nE",
    };

    set(f, "rules", "allow", "git push origin *; rm src/*.c; make; cd *");
    expect(f, "cd src && git push origin main 2>&1 | tail -n 3", "none");
    g_assert_cmpint(f->access, ==, ACCESS_HOST);
    for (gsize i = 0; i < G_N_ELEMENTS(more); i++)
        expect(f, more[i], "deploy");
    expect_with(f, ACCESS_HOST, "make", "host");
    expect_with(f, ACCESS_NETWORK, "make", "network");

    expect(f, "ls; timeout 5 rm src/a.c", "none");
    expect(f, "cd src && rm -r deep", "delete");
    expect(f, "rm src/a.c README.md", "delete");
    expect(f, "rm src/a.c; rm README.md", "delete");
    expect(f, "rm src/../src/a.c", "delete");
    expect(f, "rm src/a.c; if", "delete");
    g_assert_null(f->gate->rule);

    agent_writes(f, "made.txt");
    expect(f, "git push origin main", "deploy");
    g_assert_nonnull(strstr(f->gate->reason, "old code"));
}

static void test_allowed_path_covers_only_itself(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "gates", "mode", "strict");
    set(f, "rules", "allow", "edit: src; edit: /README.md; edit: doc/**");
    expect_tool(f, "edit_file", TOOL_EDITS, "doc/deep/a.md", "none");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/a.c", "tool");
    expect_tool(f, "edit_file", TOOL_EDITS, "README.md", "tool");
}

static void test_always(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    expect(f, "ls && rm 'my notes.txt' src/*.c", "delete");
    answer_always(f, "rm 'my notes.txt' 'src/*.c'");
    expect(f, "make && git push", "deploy");
    answer_always(f, "host: make; git push");
    expect(f, "psql -c \"DROP TABLE a; SELECT 'b'\"", "delete");
    answer_always(f, "psql -c 'DROP TABLE a; SELECT '\\''b'\\'''");
    reopen(f);
    expect(f, "rm \"my notes.txt\" src/*.c", "none");
    expect(f, "rm 'my notes.txt' src/a.c", "delete");
    expect(f, "make && git push", "none");
    expect(f, "git push --force", "deploy");
    expect(f, "psql -c \"DROP TABLE a; SELECT 'b'\"", "none");

    g_autofree char *description = policy_describe(f->policy);
    g_assert_nonnull(strstr(description, "host: make"));

    policy_require(f->policy, 1U << GATE_DEPLOY | 1U << GATE_DELETE);
    expect(f, "git push", "deploy");
    g_assert_null(f->gate->rule);
    expect(f, "rm 'my notes.txt' src/*.c", "delete");
    g_assert_null(f->gate->rule);
}

static void test_ask_and_deny(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *config = paths_config("config");

    g_assert_true(settings_save(config, "rules", "deny", "git push --force|-f; sudo", NULL));
    set(f, "rules", "deny", "read: data/**; web: *.example.net");
    set(f, "rules", "Ask for git", "git commit; edit: *.h; tool: search_files");
    set(f, "rules", "allow", "*");
    expect(f, "ls && sh -c 'git -C . push origin -f'", "refused");
    expect(f, "env sudo ls", "refused");
    expect(f, "git push", "none");
    expect(f, "git -C . commit -m x", "tool");
    g_assert_null(f->gate->rule);
    expect(f, "git commit -m x && git push", "deploy");
    expect_tool(f, "read_file", TOOL_READS, "data/rows", "refused");
    expect_tool(f, "fetch_url", TOOL_FETCHES, "WWW.example.net", "refused");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/deep/c.h", "tool");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/a.c", "none");
    expect_tool(f, "search_files", TOOL_READS, NULL, "tool");

    static const char *const wrong[] = { "rm 'a", "wbe: example.org", "web:", "read: a b" };
    for (gsize i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;

        settings_set(f->settings, "rules", "allow", wrong[i], ORIGIN_USER, "the test");
        g_assert_null(policy_new(f->project, f->settings, f->workspace, &error));
        g_assert_error(error, BELAY_ERROR, BELAY_ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, wrong[i]));
    }
}

static void configure(Fixture *f, const char *text)
{
    g_autofree char *config = paths_config("config");
    g_autofree char *folder = paths_config(NULL);

    g_assert_true(paths_make_folder(folder, NULL) && paths_write(config, text, NULL));
    reopen(f);
    g_assert_true(paths_remove_tree(config, NULL));
}

static void test_no_restriction_is_lost(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    static const char *const unreadable[] = {
        "\"git push\"",
        "sudo, git push",
        "sudo,git",
        "[\"git push\"]",
        "[sudo]",
        "Bash(git push:*)",
        "“git push”",
        "`git push`",
        "git push # never",
        "curl * | sh",
        "^git\\s+push",
        "git {push,pull}",
        "A=1 make",
        "github__merge",
        "write:*.h",
        "web: https://example.org/",
        "read: .env,.npmrc",
    };

    configure(f, "[ Rules ]\r\ndeny = git push\r\n; a comment\r\nDENY = /usr/bin/sudo; "
                 "Shutdown\r\n[gates]\n[rules] # again\n"
                 "deny\tfiles = read: data|*.pem; edit: /src/deep; grep 'a, b'\ndeny =\n");
    expect(f, "git push", "refused");
    expect(f, "sudo ls", "refused");
    expect(f, "shutdown now", "refused");
    expect(f, "grep 'a, b' x", "refused");
    expect_tool(f, "read_file", TOOL_READS, "data/rows", "refused");
    expect_tool(f, "read_file", TOOL_READS, "src/a.pem", "refused");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/deep/c.h", "refused");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/a.c", "none");

    for (gsize i = 0; i < G_N_ELEMENTS(unreadable); i++) {
        g_autoptr(GError) error = NULL;

        settings_set(f->settings, "rules", "deny", unreadable[i], ORIGIN_USER, "the test");
        g_assert_null(policy_new(f->project, f->settings, f->workspace, &error));
        g_assert_nonnull(strstr(error->message, unreadable[i]));
    }
    settings_set(f->settings, "rules", "deny", "", ORIGIN_USER, "the test");
    settings_set(f->settings, "rules", "deny_git", "git push", ORIGIN_USER, "the test");
    g_assert_null(policy_new(f->project, f->settings, f->workspace, NULL));
}

/* libgit2 cannot read a split index. */
static void test_clean_in_any_repository(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    scratch_run(f->scratch, "git update-index --split-index");
    expect(f, "git clean -fd", "delete");
    g_assert_cmpuint(f->gate->files->len, ==, 1);
    g_assert_cmpstr(f->gate->files->pdata[0], ==, "my notes.txt");
}

static gpointer mask_many(gpointer data)
{
    for (int i = 0; i < 200; i++)
        g_free(policy_mask(data, "a text with secret-number-7 in it"));
    return NULL;
}

static void test_masking_from_another_thread(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    GThread *thread = g_thread_new("mask", mask_many, f->policy);

    for (int i = 0; i < 200; i++) {
        g_autofree char *value = g_strdup_printf("secret-number-%d", i);

        policy_add_secret(f->policy, value);
        policy_set_mode(f->policy, i % 2 ? MODE_NORMAL : MODE_STRICT);
    }
    g_thread_join(thread);
    g_autofree char *masked = policy_mask(f->policy, "secret-number-199");
    g_assert_cmpstr(masked, ==, "[masked]");
}

static void test_tools(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    scratch_write(f->scratch, ".env.example", "KEY=\n");
    expect_tool(f, "read_file", TOOL_READS, "README.md", "none");
    expect_tool(f, "read_file", TOOL_READS, ".env.example", "none");
    expect_tool(f, "read_file", TOOL_READS, "made/.env", "none");
    expect_tool(f, "write_file", TOOL_EDITS, ".env", "none");
    expect_tool(f, "read_file", TOOL_READS, ".env", "credentials");
    expect_tool(f, "fetch_url", TOOL_FETCHES, "example.org", "network");
    answer_always(f, "web: example.org");
    expect_tool(f, "fetch_url", TOOL_FETCHES, "example.org", "none");
    expect_tool(f, "fetch_url", TOOL_FETCHES, "example.org.example.net", "network");
    expect_tool(f, "shop__list", TOOL_OUTSIDE, NULL, "tool");
    answer_always(f, "tool: shop__list");
    expect_tool(f, "shop__list", TOOL_OUTSIDE, NULL, "none");
    expect_tool(f, "shop__drop", TOOL_OUTSIDE, NULL, "tool");

    set(f, "gates", "secret_files", "data/rows; !.env");
    expect_tool(f, "read_file", TOOL_READS, ".env", "none");
    expect_tool(f, "read_file", TOOL_READS, "data/rows", "credentials");
}

static void test_modes(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "rules", "allow", "make *; git push; tool: shop__list");
    set(f, "gates", "mode", "Strict");
    expect(f, "ls", "tool");
    expect(f, "echo hi", "tool");
    expect(f, "cd src && make test", "none");
    expect(f, "make test && ls", "tool");
    expect(f, "rm README.md", "delete");
    expect_tool(f, "read_file", TOOL_READS, "README.md", "none");
    expect_tool(f, "edit_file", TOOL_EDITS, "README.md", "tool");
    answer_always(f, "edit: ./README.md");
    expect_tool(f, "edit_file", TOOL_EDITS, "README.md", "none");
    expect_tool(f, "edit_file", TOOL_EDITS, "src/README.md", "tool");

    policy_set_mode(f->policy, MODE_PLAN);
    expect(f, "make test", "none");
    expect(f, "git push", "refused");
    expect(f, "rm README.md", "refused");
    expect_with(f, ACCESS_NETWORK, "npm ci", "refused");
    expect_tool(f, "read_file", TOOL_READS, "README.md", "none");
    expect_tool(f, "edit_file", TOOL_EDITS, "README.md", "refused");
    expect_tool(f, "shop__list", TOOL_OUTSIDE, NULL, "refused");
}

/* Judges the command, and then an effect in which `path` went. */
static gboolean asks_afterwards(Fixture *f, const char *command, const char *before,
                                const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    expect(f, command, before);
    g_ptr_array_add(paths, (gpointer)path);
    g_autoptr(Gate) gate =
        policy_judge_effect(f->policy, command, &(Effect){ .changed = paths, .deleted = paths });
    g_assert_true(!gate || (gate->after && gate->kind == GATE_DELETE && gate->files->len == 1));
    return gate != NULL;
}

static void test_effects(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "rules", "allow", "rm src/a.c; make clean");
    g_assert_true(asks_afterwards(f, "./tidy", "none", "src/a.c"));
    g_assert_true(asks_afterwards(f, "echo hi", "none", "src/a.c"));
    g_assert_false(asks_afterwards(f, "rm src/b.c", "delete", "src/b.c"));
    g_assert_false(asks_afterwards(f, "rm src/a.c; ./tidy", "none", "src/a.c"));
    g_assert_true(asks_afterwards(f, "rm src/a.c; ./tidy", "none", "src/b.c"));
    g_assert_false(asks_afterwards(f, "make clean", "none", "src/b.c"));
    policy_require(f->policy, 1U << GATE_DELETE);
    g_assert_true(asks_afterwards(f, "make clean", "none", "src/b.c"));
}

static char *repeat(const char *start, const char *piece, int count, const char *end)
{
    GString *text = g_string_new(start);

    while (count--)
        g_string_append(text, piece);
    return g_string_free(g_string_append(text, end), FALSE);
}

static void test_limits(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *chain = repeat("", "true && ", 1000, "git push");
    g_autofree char *doubling = repeat("x=ab; ", "x=$x$x; ", 100, "git push");
    g_autofree char *braces = repeat("echo ", "{a,b}", 100, "; git push");
    g_autofree char *deep = repeat("git push; ", "( ", 5000, "");
    g_autofree char *huge = repeat("", " ", SHELL_MAX_BYTES, "ls");

    set(f, "rules", "allow", "git push");
    expect(f, chain, "none");
    expect(f, doubling, "deploy");
    expect(f, braces, "deploy");
    expect(f, deep, "deploy");
    expect(f, "x='eval $x; eval $x'; eval $x; git push", "refused");
    expect(f, huge, "refused");
}

static void assert_masked(Fixture *f, const char *text, const char *wanted)
{
    g_autofree char *masked = policy_mask(f->policy, text);

    g_assert_cmpstr(masked, ==, wanted ? wanted : text);
}

static void test_masking(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    scratch_write(
        f->scratch, ".env",
        "\xef\xbb\xbf"
        "API_KEY=sk-4f9a1c77e2\r\n\r\nexport PASS='two words # here' # note\r\n"
        "DEBUG=true\nPORT=8080\nNODE_ENV=development\nSITE=http://localhost:3000\n"
        "DB_PASSWORD=postgres\nDB=postgres://ada:hunter22@db/shop\nEMPTY_AND_LONG_TOKEN=\n");
    scratch_write(f->scratch, "app/keys/site.pem",
                  "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END KEY-----\n");
    scratch_write(f->scratch, "secrets.json", "{\"user\": \"ada\", \"token\": \"t0ps3cret\"}");
    scratch_write(f->scratch, "a/b/c/d/e/.env", "TOKEN=deep-down-1\n");
    policy_add_secret(f->policy, "the-model-key");
    policy_add_secret(f->policy, "none");
    scratch_write(f->scratch, ".env.test",
                  "AUTH_PROVIDER=google\nAPI=https://api.example.org/v1\n"
                  "NAME=The Wonderful Shop\nHOOK=https://example.org/T01/B02x9Qk3\n");
    scratch_write(f->scratch, "ca.pem",
                  "-----BEGIN CERTIFICATE-----\nMIIDdzCCAl+gAwIBAgIEAgAAuTAN\n");

    assert_masked(f, "Bearer sk-4f9a1c77e2.", "Bearer [masked API_KEY].");
    assert_masked(f, "two words # here", "[masked PASS]");
    assert_masked(f, "true 8080 development http://localhost:3000 postgres ada none", NULL);
    assert_masked(f, "google https://api.example.org/v1 The Wonderful Shop", NULL);
    assert_masked(f, "MIIDdzCCAl+gAwIBAgIEAgAAuTAN", NULL);
    assert_masked(f, "https://example.org/T01/B02x9Qk3", "[masked HOOK]");
    assert_masked(f, "EMPTY_AND_LONG_TOKEN=", NULL);
    assert_masked(f, "DB_PASSWORD=postgres", "DB_PASSWORD=[masked DB_PASSWORD]");
    assert_masked(f, "postgres://ada:hunter22@db/shop hunter22", "[masked DB] [masked DB]");
    assert_masked(f, "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", "[masked key]");
    assert_masked(f, "t0ps3cret the-model-key", "[masked token] [masked]");

    g_assert_false(policy_check_unmasked(f->policy, "key = [masked API_KEY]", NULL));
    g_assert_true(policy_check_unmasked(f->policy, "a [masked ball]", NULL));

    expect(f, "cd a/b && cat c/d/e/.env", "none");
    assert_masked(f, "deep-down-1", "[masked TOKEN]");
    scratch_write(f->scratch, ".env.local", "TOKEN=added-later\n");
    scratch_write(f->scratch, ".env", "TOKEN=changed-later\n");
    assert_masked(f, "added-later changed-later", "[masked TOKEN] [masked TOKEN]");
}

static void test_trust(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_assert_cmpint(trust_state(f->project), ==, TRUST_NOTHING_TO_TRUST);
    scratch_write(f->scratch, ".belay/config", "[checks]\r\ntest = make\x1b[8m; true\r\n");
    g_assert_cmpint(trust_state(f->project), ==, TRUST_MISSING);
    g_autofree char *shown = trust_describe(f->project);
    g_assert_nonnull(strstr(shown, "    test = make\\x1b[8m; true\n"));
    g_assert_true(trust_grant(f->project, NULL));
    g_assert_cmpint(trust_state(f->project), ==, TRUST_GIVEN);

    scratch_write(f->scratch, ".mcp.json", "{}");
    g_assert_cmpint(trust_state(f->project), ==, TRUST_MISSING);
    g_assert_true(trust_grant(f->project, NULL));
    g_assert_true(trust_revoke(f->project, NULL));
    g_assert_cmpint(trust_state(f->project), ==, TRUST_MISSING);

    scratch_run(f->scratch, "rm .mcp.json && mkfifo .mcp.json");
    g_assert_false(trust_grant(f->project, NULL));
    g_assert_cmpint(trust_state(f->project), ==, TRUST_MISSING);
}

static void test_phrases(void)
{
    static const struct {
        const char *phrase;
        guint kinds;
    } cases[] = {
        { "production deploy", 1U << GATE_DEPLOY },
        { "Data Deletion", 1U << GATE_DELETE },
        { "credential change", 1U << GATE_CREDENTIALS },
        { "network_access or host", 1U << GATE_NETWORK | 1U << GATE_HOST },
        { "change of ownership", 0 },
        { "new author", 0 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        guint kinds;

        gboolean ok = gate_kinds_from_phrase(cases[i].phrase, &kinds, &error);
        g_assert_cmpuint(kinds, ==, cases[i].kinds);
        g_assert_true(ok || strstr(error->message, "delete, deploy, credentials"));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(Fixture *, gconstpointer);
    } tests[] = {
        { "/policy/table", test_table },
        { "/policy/access", test_access },
        { "/policy/allow-covers-only-itself", test_allow_covers_only_itself },
        { "/policy/allowed-path-covers-only-itself", test_allowed_path_covers_only_itself },
        { "/policy/always", test_always },
        { "/policy/ask-and-deny", test_ask_and_deny },
        { "/policy/no-restriction-is-lost", test_no_restriction_is_lost },
        { "/policy/clean-in-any-repository", test_clean_in_any_repository },
        { "/policy/masking-from-another-thread", test_masking_from_another_thread },
        { "/policy/tools", test_tools },
        { "/policy/modes", test_modes },
        { "/policy/effects", test_effects },
        { "/policy/limits", test_limits },
        { "/policy/masking", test_masking },
        { "/policy/trust", test_trust },
    };

    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].name, Fixture, NULL, set_up, tests[i].run, tear_down);
    g_test_add_func("/policy/phrases", test_phrases);
    return g_test_run();
}
