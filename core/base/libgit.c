#include "core/base/libgit.h"

#include <pthread.h>

static void start(void)
{
    const char *harmless[] = { "partialclone", "preciousobjects", "worktreeconfig" };

    git_libgit2_init();
    /* It only reads, and runs nothing that a repository names, so any owner will do. */
    git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
    git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless, G_N_ELEMENTS(harmless));
}

void libgit_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
}

git_patch *libgit_diff(GBytes *before, GBytes *after, guint context_lines, guint flags)
{
    git_diff_options options;
    git_patch *patch = NULL;
    gsize old_size = 0, new_size = 0;
    const char *old = before ? g_bytes_get_data(before, &old_size) : NULL;
    const char *new = after ? g_bytes_get_data(after, &new_size) : NULL;

    libgit_start();
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.context_lines = context_lines;
    options.flags = flags | GIT_DIFF_INDENT_HEURISTIC;
    /* Between buffers, only a lack of memory fails. */
    if (git_patch_from_buffers(&patch, old ? old : "", old_size, "f", new ? new : "", new_size, "f",
                               &options) < 0)
        g_error("Cannot compare two files: %s", git_error_last()->message);
    return patch;
}
