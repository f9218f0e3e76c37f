#include "core/base/project.h"

#include <stdlib.h>

#include "core/base/checkout.h"
#include "core/base/error.h"
#include "core/base/origin.h"
#include "core/base/paths.h"

static char *find_root(const char *start)
{
    g_autofree char *folder = g_strdup(start);

    while (!g_str_equal(folder, "/")) {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        g_autofree char *child = folder;
        folder = g_path_get_dirname(child);
    }
    return g_strdup(start);
}

Project *project_find(const char *folder, GError **error)
{
    char start[PATH_MAX];

    if (!realpath(folder, start)) {
        error_set_errno(error, BELAY_ERROR_USAGE, "Cannot work in %s", folder);
        return NULL;
    }
    Project *project = g_new0(Project, 1);
    project->start = g_strdup(start);
    project->root = find_root(start);
    project->name = g_path_get_basename(project->root);

    /* The label is for people; overlay mount options give commas and colons a meaning. */
    g_autofree char *label =
        g_strcanon(g_strndup(project->name, 32), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, project->root, -1);
    g_autofree char *name = g_strdup_printf("projects/%s-%.12s", label, hash);
    project->state_dir = paths_state(name);
    project->news = origin_follow(project->state_dir, project->root);
    return project;
}

void project_free(Project *project)
{
    g_free(project->root);
    g_free(project->start);
    g_free(project->news);
    g_free(project->name);
    g_free(project->state_dir);
    g_free(project);
}

static CheckoutHead head_of(const Project *project)
{
    g_autoptr(Checkout) checkout = checkout_open(project->root);

    return checkout_head(checkout);
}

char *project_branch(const Project *project)
{
    g_auto(CheckoutHead) head = head_of(project);

    if (head.ref && g_str_has_prefix(head.ref, "refs/heads/"))
        return g_strdup(head.ref + strlen("refs/heads/"));
    return head.ref || head.commit ? g_strdup("detached") : NULL;
}

char *project_commit(const Project *project)
{
    g_auto(CheckoutHead) head = head_of(project);

    return g_steal_pointer(&head.commit);
}

char *project_relative(const Project *project, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, project->start);
    gsize length = g_str_equal(project->root, "/") ? 0 : strlen(project->root);
    char real[PATH_MAX];

    /* Links are followed only until the path is in the project, where they are files like any. */
    for (const char *rest = whole; *rest;) {
        rest = strchrnul(rest + 1, '/');
        g_autofree char *start = g_strndup(whole, rest - whole);
        if (!realpath(start, real))
            break;
        if (strncmp(real, project->root, length) == 0 && (!real[length] || real[length] == '/')) {
            g_autofree char *inside = g_strconcat(real + length, rest, NULL);
            return g_strdup(*inside && inside[1] ? inside + 1 : ".");
        }
    }
    return NULL;
}

char *project_answers_path(const Project *project)
{
    return g_build_filename(project->state_dir, "config", NULL);
}

char *project_session_dir(const Project *project, const char *session)
{
    return g_build_filename(project->state_dir, "sessions", session, NULL);
}
