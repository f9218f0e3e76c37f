/* A forked workspace catches up with its parent, and joins it. */
#include "core/workspace/join.h"
#include "tests/unit/workspace-rig.h"

static Rig fork_rig(Rig *parent)
{
    Rig child = { .mode = parent->mode,
                  .scratch = parent->scratch,
                  .settings = parent->settings,
                  .folder = g_strconcat(parent->folder, "-child", NULL),
                  .step = parent->step };

    g_assert_true(workspace_set_fork_point(parent->ws, NULL));
    g_assert_true(workspace_copy(parent->ws, child.folder, NULL));
    rig_open(&child, ".");
    return child;
}

static void close_fork(Rig *child)
{
    rig_close(child);
    g_free(child->folder);
}

static void catch_up_cleanly(Rig *child, const Rig *parent)
{
    g_autoptr(CatchUp) news = workspace_catch_up(child->ws, parent->folder, NULL);

    g_assert_nonnull(news);
    g_assert_cmpuint(news->marked->len + news->replaced->len, ==, 0);
}

static void join(Rig *parent, const Rig *child)
{
    g_assert_true(workspace_join(parent->ws, child->folder, NULL));
    effect_free(workspace_record(parent->ws, ++parent->step, NULL));
    g_autofree char *checked = workspace_revision(child->ws, NULL);
    assert_text(workspace_revision(parent->ws, NULL), checked);
}

static void test_only_what_has_caught_up_joins(Rig *rig)
{
    g_autoptr(GError) error = NULL;

    agent_runs(rig, "sed -i 's/^1$/one/' f; touch rejected");
    Rig child = fork_rig(rig);
    agent_runs(&child, "sed -i 's/^40$/forty/' f");
    agent_runs(rig, "sed -i 's/^10$/ten/' f");
    rejects(rig, (Selection){ .paths = PATHS("rejected") });
    user_runs(rig, "sed -i 's/^20$/twenty/' f");

    g_assert_false(workspace_join(rig->ws, child.folder, &error));
    g_assert_error(error, BELAY_ERROR, BELAY_ERROR_CONFLICT);
    assert_view(rig, "grep '[a-z]' f | xargs", "one ten twenty");
    catch_up_cleanly(&child, rig);
    join(rig, &child);
    assert_view(rig, "ls; grep '[a-z]' f | xargs", "f\none ten twenty forty");

    /* As after a kill, before the join was journalled. */
    catch_up_cleanly(&child, rig);
    join(rig, &child);
    undoes(rig);
    assert_view(rig, "grep '[a-z]' f | xargs", "one ten twenty");
    close_fork(&child);
}

static void test_files_and_folders_change_places(Rig *rig)
{
    user_runs(rig, "mkdir d e; touch d/1 e/1 g; git add .; git commit -qm more");
    Rig child = fork_rig(rig);
    agent_runs(rig, "rm -r d g; echo file >d; mkdir g; touch g/2");
    agent_runs(&child, "rm -r e f; echo file >e; mkdir f; touch f/2");

    catch_up_cleanly(&child, rig);
    join(rig, &child);
    assert_view(rig, "find * -type f | sort | xargs", "d e f/2 g/2");
    close_fork(&child);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rig_add("only-what-has-caught-up-joins", test_only_what_has_caught_up_joins);
    rig_add("files-and-folders-change-places", test_files_and_folders_change_places);
    return g_test_run();
}
