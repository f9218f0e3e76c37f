/* Without bubblewrap, commands work at the copy's own path. This file leads what names the real
 * project, HOME or /tmp to their stand-ins, and what leaves the project to the folders beside it.
 */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/sandbox/home.h"
#include "core/sandbox/local-private.h"

char *copy_paths_translate(const LocalSandbox *sandbox, const MountedView *view, const char *path)
{
    g_autofree char *direct = allowlist_without_alias(sandbox->allowlist, path);

    for (guint i = 0; i < view->layers->len; i++) {
        const MountedLayer *layer = view->layers->pdata[i];
        const char *rest = path_below(direct, layer->target);
        if (rest)
            return g_strconcat(layer->place, rest, NULL);
    }
    return g_strdup(path);
}

/* Java takes neither folder from the environment. */
static char **tell_java(char **environment, const char *home, const char *tmp)
{
    const char *given = g_environ_getenv(environment, "JAVA_TOOL_OPTIONS");
    g_autofree char *options = g_strdup_printf("-Duser.home=\"%s\" -Djava.io.tmpdir=\"%s\" %s",
                                               home, tmp, given ? given : "");

    return g_environ_setenv(environment, "JAVA_TOOL_OPTIONS", g_strchomp(options), TRUE);
}

char **copy_paths_environment(const LocalSandbox *sandbox, const MountedView *view,
                              char **environment)
{
    g_autofree char *home = scratch_folder(sandbox, view->fresh, "home");
    g_autofree char *tmp = scratch_short_tmp(sandbox, view->fresh);

    for (char **pair = environment; *pair; pair++) {
        char *value = strchr(*pair, '=') + 1;
        g_auto(GStrv) paths = g_strsplit(value, ":", -1);
        for (char **path = paths; *path; path++) {
            g_autofree char *real = *path;
            *path = copy_paths_translate(sandbox, view, real);
        }
        g_autofree char *moved = g_strjoinv(":", paths);
        g_autofree char *old = *pair;
        *pair = g_strdup_printf("%.*s%s", (int)(value - old), old, moved);
    }
    environment = g_environ_setenv(environment, "HOME", home, TRUE);
    environment = g_environ_setenv(environment, "TMPDIR", tmp, TRUE);
    return tell_java(environment, home, tmp);
}

/* Makes the relative path from the layer's real folder to `real` lead from its copy to `target`. */
static void link_relative(const MountedLayer *layer, const char *real, const char *target)
{
    g_autofree char *above = g_strdup(layer->target);
    g_autofree char *above_copy = g_strdup(layer->place);

    for (guint up = 0; up < layer->spare_parents && !path_below(real, above); up++) {
        g_autofree char *folder = above, *copy = above_copy;
        above = g_path_get_dirname(folder);
        above_copy = g_path_get_dirname(copy);
    }
    const char *rest = path_below(real, above);
    g_autofree char *path = g_strconcat(above_copy, rest, NULL);
    g_autofree char *present = g_file_read_link(path, NULL);
    if (rest && *rest && !path_below(path, layer->place) && !path_below(layer->place, path) &&
        g_strcmp0(present, target) != 0)
        home_link(above_copy, rest, target);
}

/* A folder that holds the project cannot be one link, so each thing in it gets its own. */
static void link_added(const LocalSandbox *sandbox, const MountedView *view, const char *folder)
{
    const MountedLayer *root = mounted_view_root(view);
    g_autofree char *target = copy_paths_translate(sandbox, view, folder);

    if (!path_below(root->target, folder)) {
        link_relative(root, folder, target);
    } else if (!g_str_equal(root->target, folder)) {
        g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
        for (const char *name; names && (name = g_dir_read_name(names));) {
            g_autofree char *child = g_build_filename(folder, name, NULL);
            link_added(sandbox, view, child);
        }
    }
}

void copy_paths_link_neighbours(const LocalSandbox *sandbox, const MountedView *view)
{
    const MountedLayer *root = mounted_view_root(view);

    for (guint i = 1; i < view->layers->len; i++) {
        const MountedLayer *git = view->layers->pdata[i];
        link_relative(root, git->target, git->place);
        link_relative(git, root->target, root->place); /* For a submodule's core.worktree. */
    }
    /* After those, so that an added folder with the git folder in it takes the place of its link.
     */
    for (char **folder = sandbox->allowlist->added; *folder; folder++)
        link_added(sandbox, view, *folder);
}

void copy_paths_point_git_file(const LocalSandbox *sandbox, const MountedView *view)
{
    const MountedLayer *root = mounted_view_root(view);
    g_autofree char *real = g_build_filename(root->target, ".git", NULL);
    g_autofree char *copy = g_build_filename(root->place, ".git", NULL);
    struct stat status;

    if (view->layers->len < 2 || root->work || lstat(copy, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    g_autofree char *wanted = text_load(real, NULL);
    g_autofree char *present = text_load(copy, NULL);
    if (!wanted || !g_str_has_prefix(wanted, "gitdir:"))
        return;
    if (sandbox->probe->confinement != CONFINE_BUBBLEWRAP) {
        g_autofree char *line = wanted;
        g_autofree char *named =
            g_canonicalize_filename(g_strstrip(line + strlen("gitdir:")), root->target);
        g_autofree char *folder = realpath(named, NULL);
        g_autofree char *moved = copy_paths_translate(sandbox, view, folder ? folder : named);
        wanted = g_strdup_printf("gitdir: %s\n", moved);
    }
    if (g_strcmp0(present, wanted) != 0)
        g_file_set_contents_full(copy, wanted, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, NULL);
}
