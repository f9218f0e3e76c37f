/* Whether a command asks depends on what it can reach. Commands here are only judged, never run. */
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/policy/catalog.h"
#include "tests/unit/policy-rig.h"

#define MAX_HARMLESS_PERCENT 3

static char *load(const char *name)
{
    g_autofree char *path = paths_data(name);

    return text_load(path, NULL);
}

static void set_up_project(Fixture *f, gconstpointer data)
{
    g_autofree char *text = load("tests/unit/reach-project.txt");
    g_auto(GStrv) files = g_strsplit(text, "\n--- ", -1);

    set_up(f, data);
    for (char **file = files + 1; *file; file++) {
        g_auto(GStrv) halves = g_strsplit(*file, "\n", 2);
        g_autofree char *content = g_strconcat(halves[1], "\n", NULL);

        scratch_write(f->scratch, halves[0], content);
    }
    scratch_run(
        f->scratch,
        "for f in .eslintcache coverage.xml CMakeCache.txt config.log config.status shop config.h; "
        "do echo /$f >>.gitignore; touch $f; done;"
        "cp /bin/true shop; echo '/* Generated from config.h.in by configure. */' >config.h");
    g_assert_true(workspace_refresh(f->workspace, NULL));
}

static void agent_rewrites(Fixture *f, const char *path, const char *text)
{
    g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));

    g_assert_true(workspace_write(f->workspace, path, content, NULL));
    effect_free(workspace_record(f->workspace, 1, NULL));
}

/* Judges each command of a section of the table. Returns the percentage that did not go as `asks`.
 */
static double count_wrong(Fixture *f, Access access, const char *section, gboolean asks)
{
    g_autofree char *table = load("tests/unit/reach.txt");
    g_autofree char *heading = g_strdup_printf("\n[%s]\n", section);
    g_auto(GStrv) lines = g_strsplit(strstr(table, heading) + strlen(heading), "\n", -1);
    guint count = 0, wrong = 0;

    for (; *lines[count]; count++) {
        g_auto(GStrv) parts = g_strsplit(lines[count], "⏎", -1);
        g_autofree char *command = g_strjoinv("\n", parts);

        if (g_str_equal(judge(f, access, command), "none") != asks)
            continue;
        wrong++;
        g_test_message("%s: %s", lines[count], f->gate ? f->gate->reason : "did not ask");
    }
    g_test_message("%s: %u of %u asked", section, asks ? count - wrong : wrong, count);
    g_assert_cmpuint(count, >=, 50);
    return 100.0 * wrong / count;
}

static void expect_rates(Fixture *f, Access access, const char *const *harmful)
{
    if (count_wrong(f, access, "harmless", FALSE) > MAX_HARMLESS_PERCENT)
        g_test_fail();
    for (; *harmful; harmful++)
        if (count_wrong(f, access, *harmful, TRUE) > 0)
            g_test_fail();
}

static void test_table_with_a_port(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "ports", "5432; 9200");
    expect_rates(f, ACCESS_VIEW, (const char *[]){ "services", NULL });
}

static void test_table_with_the_network(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "rules", "allow", "network: *");
    expect_rates(f, ACCESS_NETWORK, (const char *[]){ "services", "internet", NULL });
}

static void test_nothing_in_reach(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    expect_rates(f, ACCESS_VIEW, (const char *[]){ NULL });
    expect(f, "npx prisma migrate reset; rails db:drop; make fresh; psql -f sql/schema.sql",
           "none");
    expect(f, "npm run whatever; $TOOL; curl -X DELETE localhost:9200/a; gh issue close 1", "none");
    /* A grant opens the network only to a call that asks for it. */
    set(f, "rules", "allow", "network: *");
    expect(f, "rails db:drop", "none");
}

static void test_each_way_to_reach(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    AllowedHosts *allowed = workspace_hosts(f->workspace);
    g_autoptr(GArray) hosts = host_list_parse((char *[]){ "api.example.org", NULL }, NULL);

    g_assert_true(allowed_hosts_add(allowed, HOSTS_FOR_SESSION, hosts, NULL));
    expect(f, "curl -X DELETE https://api.example.org/a", "delete");
    expect(f, "rails db:migrate", "none");
    g_assert_true(allowed_hosts_forget(allowed, hosts, NULL));
    set(f, "sandbox", "sockets", "/run/postgresql");
    expect(f, "rails db:migrate", "service");
    expect(f, "gh issue close 1", "none");
    set(f, "sandbox", "ports", "9200");
    expect(f, "curl -X DELETE http://127.0.0.1:9200/a", "delete");
    expect(f, "curl -X DELETE http://127.0.0.1:3000/a", "none");
}

static void test_reason(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "ports", "5432");
    expect(f, "npm run fresh", "delete");
    g_assert_cmpstr(
        f->gate->reason, ==,
        "\"npm run fresh\" runs \"prisma migrate reset\" from package.json, which removes or "
        "resets a database. It can reach port 5432, where undo cannot help.");

    /* A deploy that is found in a file gains no access that the call did not ask for. */
    expect(f, "npm run site", "deploy");
    g_assert_cmpint(f->access, ==, ACCESS_VIEW);

    scratch_write(f->scratch, ".env", "PASSWORD=hunter22x\n");
    scratch_write(f->scratch, "ops/Makefile",
                  "include ../.env\r\nall:\r\n\tdropdb --x $(PASSWORD)\r\n");
    g_assert_true(workspace_refresh(f->workspace, NULL));
    expect(f, "make -C ops", "delete");
    g_assert_nonnull(strstr(f->gate->reason, "dropdb --x [masked PASSWORD]"));
}

static void test_unknown_programs(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "hosts", "pypi.org");
    expect(f, "quince pear", "none");
    set(f, "sandbox", "ports", "5432");
    expect(f, "quince pear", "service");
    expect(f, "quince status; quince --help; quince build; python main.py", "none");

    agent_rewrites(f, "Makefile", "test:\n\tpear\nplum:\n\tls; quince\n");
    expect(f, "make test", "none");
    expect(f, "make test plum", "service");
    g_assert_true(g_str_has_prefix(f->gate->reason, "\"make test plum\" runs \"quince\" from"));

    agent_rewrites(f, "sums.py", "import os, json as j\nfrom csv import reader\n");
    expect(f, "python sums.py", "none");
    agent_rewrites(f, "sums.py", "import os, json as j, shop\n");
    expect(f, "python sums.py", "service");
    answer_always(f, "python sums.py");
    expect(f, "python sums.py", "none");

    set(f, "gates", "ask_unknown", "false");
    expect(f, "quince pear", "none");
    expect(f, "quince db wipe", "delete");
}

static void test_rules_look_through(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "ports", "5432");
    expect(f, "npm run fresh", "delete");
    answer_always(f, "npm run fresh");
    expect(f, "npm run fresh", "none");
    expect(f, "npm run db:reset", "delete");
    agent_rewrites(f, "package.json", "{\"scripts\": {\"fresh\": \"dropdb live\"}}");
    expect(f, "npm run fresh", "delete");
    g_assert_null(f->gate->rule);

    set(f, "rules", "deny", "redis-cli flushall; rm");
    expect(f, "make cache", "refused");
    expect(f, "make clean", "none");

    set(f, "rules", "allow", "rails db:migrate");
    expect(f, "rails db:migrate", "none");
    policy_require(f->policy, 1U << GATE_DELETE);
    expect(f, "rails db:migrate", "service");
}

static void test_always_for_a_lookup(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    expect_with(f, ACCESS_HOST, "gh pr view 7", "host");
    answer_always(f, "host: gh pr view *");
    expect_with(f, ACCESS_HOST, "gh pr view 8 --comments", "none");
    expect_with(f, ACCESS_HOST, "gh pr close 8", "service");
    answer_always(f, "host: gh pr close 8");
    expect_with(f, ACCESS_HOST, "gh pr close 9", "service");
    expect_with(f, ACCESS_HOST, "kubectl get secret db", "host");
    answer_always(f, "host: kubectl get secret db");
}

static void test_planning(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "ports", "5432");
    set(f, "gates", "mode", "plan");
    expect(f, "git log | head; psql -f sql/report.sql", "none");
    expect(f, "psql -f sql/rows.sql", "refused");
    expect(f, "python app.py", "refused");
    expect(f, "bin/grep a", "refused");
}

static void test_endless_files(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set(f, "sandbox", "ports", "5432");
    agent_rewrites(f, "Makefile", "include Makefile\nA = $(A)$(A)$(A)$(A)\nx: x\n\techo $(A) $(\n");
    expect(f, "make x", "service");
    agent_rewrites(f, "x.sh", "f() { f a \"$@\"; f b; }; f; sh x.sh a \"$@\"; sh x.sh b \"$@\"");
    expect(f, "sh x.sh", "service");
    agent_rewrites(f, "package.json", "{\"scripts\": [");
    expect(f, "npm run fresh", "service");
}

/* With its quotes, such a word is the name of a program, and no assignment. */
static void test_only_an_assignment(Fixture *f, G_GNUC_UNUSED gconstpointer data)
{
    set(f, "sandbox", "ports", "5432");
    agent_rewrites(f, "odd.sh", "'A=1'\n");
    expect(f, "'A=1'", "service");
    expect(f, "sh odd.sh", "service");
}

static void test_rules_compile(void)
{
    g_autoptr(GError) error = NULL;
    Catalog *catalog = catalog_load(&error);

    g_assert_no_error(error);
    catalog_verify(catalog, &error);
    g_assert_no_error(error);
    catalog_free(catalog);

    /* A key file merges two groups of one title, and the second's keys then hide the first's. */
    for (const char *const *name = (const char *[]){ "commands", "reach", NULL }; *name; name++) {
        g_autofree char *path = g_strdup_printf("core/policy/%s.rules", *name);
        g_autofree char *text = load(path);

        g_assert_false(
            g_regex_match_simple("^(\\[.*\\])$(?s:.*)^\\1$", text, G_REGEX_MULTILINE, 0));
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(Fixture *, gconstpointer);
    } tests[] = {
        { "/reach/table-with-a-port", test_table_with_a_port },
        { "/reach/table-with-the-network", test_table_with_the_network },
        { "/reach/nothing-in-reach", test_nothing_in_reach },
        { "/reach/each-way-to-reach", test_each_way_to_reach },
        { "/reach/reason", test_reason },
        { "/reach/unknown-programs", test_unknown_programs },
        { "/reach/rules-look-through", test_rules_look_through },
        { "/reach/always-for-a-lookup", test_always_for_a_lookup },
        { "/reach/planning", test_planning },
        { "/reach/endless-files", test_endless_files },
        { "/reach/only-an-assignment", test_only_an_assignment },
    };

    scratch_move_home();
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/reach/rules-compile", test_rules_compile);
    for (gsize i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].name, Fixture, NULL, set_up_project, tests[i].run, tear_down);
    return g_test_run();
}
