/* Which paths are the project's own, which are ignored, and which are git's. */
#include "core/workspace/private.h"

enum {
    MAX_RULES_BYTES = 4 << 20,
};

static const char *const build_names[] = {
    "node_modules", "target",     ".venv", "venv",   ".tox",          ".nox",
    ".gradle",      ".terraform", ".next", ".turbo", ".parcel-cache", NULL,
};
static const char *const build_markers[] = { "CACHEDIR.TAG", "pyvenv.cfg", NULL };

static void append_rules(GString *rules, GBytes *text)
{
    if (text)
        g_string_append_printf(rules, "%s\n", (const char *)g_bytes_get_data(text, NULL));
    g_bytes_unref(text);
}

static void append_file(GString *rules, const char *file)
{
    g_auto(Fd) fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    append_rules(rules, tree_read(fd, MAX_RULES_BYTES));
}

static GString *outside_rules(Workspace *ws, const char *folder)
{
    const char *git = repository_common_dir(ws->repository);
    GString *rules = g_string_new(NULL);

    if (!*folder && git) {
        g_autofree char *global = repository_excludes_file(ws->repository);
        g_autofree char *local = g_build_filename(git, "info", "exclude", NULL);
        append_file(rules, global);
        append_file(rules, local);
    }
    return rules;
}

static char *read_real_rules(const char *folder, gpointer data)
{
    Workspace *ws = data;
    GString *rules = outside_rules(ws, folder);
    g_autofree char *file = g_build_filename(ws->project->root, folder, ".gitignore", NULL);

    if (!g_file_test(file, G_FILE_TEST_IS_SYMLINK))
        append_file(rules, file);
    return g_string_free(rules, FALSE);
}

static char *read_view_rules(const char *folder, gpointer data)
{
    Workspace *ws = data;
    g_autofree char *path = path_join(folder, ".gitignore");
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);
    ViewLayer *layer = ws->layers[0];
    struct stat st;

    if (!layer && !entry)
        return read_real_rules(folder, ws);
    GString *rules = outside_rules(ws, folder);
    /* The layer comes first, since a scan asks about files before it has met their rules. */
    if (layer) {
        g_auto(Fd) fd = tree_open(layer->ops->locate(layer, path, &st), path);
        append_rules(rules, tree_read(fd, MAX_RULES_BYTES));
    } else {
        append_rules(rules, store_load(&ws->store, &entry->shown));
    }
    return g_string_free(rules, FALSE);
}

void classify_start(Workspace *ws)
{
    ws->real_rules = ignore_new(read_real_rules, ws);
    ws->view_rules = ignore_new(read_view_rules, ws);
}

void classify_forget(Workspace *ws)
{
    ignore_forget(ws->real_rules);
    ignore_forget(ws->view_rules);
}

gboolean classify_is_git(const char *path)
{
    for (const char *at = path; (at = strcasestr(at, ".git")); at++)
        if ((at == path || at[-1] == '/') && (!at[4] || at[4] == '/'))
            return TRUE;
    return FALSE;
}

static gboolean rules_ignore(Workspace *ws, const char *path, gboolean is_folder)
{
    return ignore_matches(ws->real_rules, path, is_folder) ||
           ignore_matches(ws->view_rules, path, is_folder);
}

static gboolean is_hidden(const Workspace *ws, const char *path)
{
    return ws->hidden && path_within(path, ws->hidden);
}

PathKind classify(Workspace *ws, const char *path, gboolean is_folder)
{
    if (classify_is_git(path) || is_hidden(ws, path))
        return PATH_GIT;
    if (rules_ignore(ws, path, is_folder) && !repository_tracks(ws->repository, path))
        return PATH_IGNORED;
    return PATH_SOURCE;
}

gboolean classify_has_build_name(const char *path)
{
    return g_strv_contains(build_names, path_name(path));
}

gboolean classify_is_bulk(Workspace *ws, const ViewLayer *layer, const char *path)
{
    gboolean known = classify_has_build_name(path);
    struct stat st;

    if (classify_is_git(path))
        return FALSE;
    for (const char *const *name = build_markers; *name && !known; name++) {
        g_autofree char *marker = path_join(path, *name);
        known = tree_stat(layer->own, marker, &st) || tree_stat(layer->real, marker, &st);
    }
    /* Asking about a child covers the caches that ignore themselves with a "*" of their own. */
    g_autofree char *child = path_join(path, "any file");
    return known && rules_ignore(ws, child, FALSE) && !repository_tracks(ws->repository, path);
}

gboolean classify_is_watched(TreeNode *node, gpointer data)
{
    Workspace *ws = data;

    return !classify_is_git(node->path) && !is_hidden(ws, node->path) &&
           (!ignore_matches(ws->real_rules, node->path, TRUE) ||
            repository_tracks(ws->repository, node->path));
}
