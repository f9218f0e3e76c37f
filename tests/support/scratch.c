#include "tests/support/scratch.h"

#include "core/base/child.h"
#include "core/base/paths.h"

Scratch *scratch_new(void)
{
    Scratch *scratch = g_new(Scratch, 1);
    const char *folder = g_getenv("BELAY_TEST_FOLDER");

    scratch->root = g_build_filename(folder ? folder : "/var/tmp", "belay-unit-XXXXXX", NULL);
    g_assert_nonnull(g_mkdtemp(scratch->root));
    scratch->project = g_build_filename(scratch->root, "project", NULL);
    g_assert_no_errno(g_mkdir_with_parents(scratch->project, 0755));
    return scratch;
}

Scratch *scratch_new_repository(void)
{
    Scratch *scratch = scratch_new();

    scratch_run(scratch, "git init -q -b main --template= && git config user.name Test && "
                         "git config user.email test@example.org");
    scratch_write(scratch, "README.md", "A sample project.\n");
    scratch_commit(scratch);
    return scratch;
}

void scratch_free(Scratch *scratch)
{
    g_autoptr(GError) error = NULL;

    paths_remove_tree(scratch->root, &error);
    g_assert_no_error(error);
    g_free(scratch->root);
    g_free(scratch->project);
    g_free(scratch);
}

char *scratch_path(const Scratch *scratch, const char *name)
{
    return g_build_filename(scratch->project, name, NULL);
}

void scratch_write(const Scratch *scratch, const char *name, const char *text)
{
    g_autofree char *path = scratch_path(scratch, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;

    g_assert_no_errno(g_mkdir_with_parents(folder, 0755));
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, &error);
    g_assert_no_error(error);
}

char *scratch_read(const Scratch *scratch, const char *name)
{
    g_autofree char *path = scratch_path(scratch, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

void scratch_commit(const Scratch *scratch)
{
    scratch_run(scratch, "git add --all && git commit -q -m 'Change the sample'");
}

void scratch_run(const Scratch *scratch, const char *command)
{
    g_free(scratch_output(scratch, command));
}

char *scratch_output(const Scratch *scratch, const char *command)
{
    g_autofree char *home = g_strconcat("HOME=", scratch->root, NULL);
    ChildSpec spec = { .argv = CHILD_ARGV("/bin/sh", "-c", command),
                       .folder = scratch->project,
                       .environment = CHILD_ARGV(home, "PATH=/usr/local/bin:/usr/bin:/bin",
                                                 "GIT_CONFIG_NOSYSTEM=1"),
                       .err = CHILD_INHERITED };
    g_autoptr(GError) error = NULL;
    g_autoptr(ChildResult) result = child_run(&spec, NULL, &error);

    if (result)
        child_check(result, &error);
    g_prefix_error(&error, "%s: ", command);
    g_assert_no_error(error);
    return result ? g_strdup(result->out->str) : NULL;
}

static Scratch *home;

static void remove_home(void)
{
    scratch_free(home);
}

void scratch_move_home(void)
{
    static const char *const names[] = { "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME",
                                         "XDG_CACHE_HOME" };

    home = scratch_new();
    g_setenv("HOME", home->root, TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_unsetenv(names[i]);
    g_assert_cmpint(atexit(remove_home), ==, 0);
}
