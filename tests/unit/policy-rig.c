#include "tests/unit/policy-rig.h"

#include "core/base/error.h"
#include "core/base/paths.h"

void reopen(Fixture *f)
{
    g_autoptr(GError) error = NULL;

    policy_free(f->policy);
    f->policy = policy_new(f->project, f->settings, f->workspace, &error);
    g_assert_no_error(error);
}

void set_up(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;

    f->scratch = scratch_new_repository();
    scratch_run(
        f->scratch,
        "mkdir -p src/deep data node_modules/left-pad target build __pycache__ tagged &&"
        "touch src/a.c src/b.c src/deep/c.h && printf '%s\\n' data .env node_modules target"
        " build __pycache__ tagged '*.o' >.gitignore && git add -A && git commit -qm more &&"
        "touch data/rows data/shop.db 'my notes.txt' node_modules/left-pad/index.js target/a"
        " build/a __pycache__/a.pyc tagged/CACHEDIR.TAG tagged/a src/a.o .env");
    f->project = project_find(f->scratch->project, NULL);
    f->settings = settings_new();
    g_autofree char *folder = g_build_filename(f->scratch->root, "session", NULL);
    g_assert_true(paths_make_folder(folder, NULL));
    f->sandbox = sandbox_new(f->project, f->settings, folder, &error);
    g_assert_no_error(error);
    f->workspace = workspace_open(f->project, folder, f->settings, f->sandbox, &error);
    g_assert_no_error(error);
    reopen(f);
    if (!workspace_confines(f->workspace))
        g_test_skip("Nothing can confine a command here, so every one asks.");
}

void tear_down(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    gate_free(f->gate);
    policy_free(f->policy);
    workspace_free(f->workspace);
    sandbox_free(f->sandbox);
    settings_free(f->settings);
    project_free(f->project);
    scratch_free(f->scratch);
}

void set(Fixture *f, const char *group, const char *key, const char *value)
{
    settings_set(f->settings, group, key, value, ORIGIN_PROJECT, "the test");
    reopen(f);
}

void agent_writes(Fixture *f, const char *path)
{
    g_autoptr(GBytes) content = g_bytes_new_static("made\n", 5);

    g_assert_true(workspace_write(f->workspace, path, content, NULL));
    effect_free(workspace_record(f->workspace, 1, NULL));
}

const char *outcome(const Fixture *f, const GError *error)
{
    if (error)
        return error_is(error, BELAY_ERROR_REFUSED) ? "refused" : error->message;
    return f->gate ? gate_kind_name(f->gate->kind) : "none";
}

const char *judge(Fixture *f, Access access, const char *command)
{
    g_autoptr(GError) error = NULL;

    gate_free(f->gate);
    f->access = access;
    policy_judge_command(f->policy, command, &f->access, &f->gate, &error);
    return g_intern_string(outcome(f, error));
}

void expect_with(Fixture *f, Access access, const char *command, const char *wanted)
{
    const char *got = judge(f, access, command);

    if (!g_str_equal(got, wanted)) {
        g_test_message("%.200s: %s, not %s", command, got, wanted);
        g_test_fail();
    }
}

void expect(Fixture *f, const char *command, const char *wanted)
{
    expect_with(f, ACCESS_VIEW, command, wanted);
}

void answer_always(Fixture *f, const char *rule)
{
    g_assert_cmpstr(f->gate->rule, ==, rule);
    g_assert_nonnull(f->gate->scope);
    g_assert_true(policy_allow(f->policy, f->gate->rule, TRUE, NULL));
}
