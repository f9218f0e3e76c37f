/* Which of the five kinds of content a path is. */
#include "core/base/products.h"
#include "core/workspace/private.h"

enum {
    MAX_RULES_BYTES = 4 << 20,
    /* A folder's own size grows with its names. This is about two thousand of them. */
    CROWDED_FOLDER_BYTES = 64 << 10,
};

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
    if (layer && !(entry && entry_is_pinned(entry) && entry->due == DUE_WRITE)) {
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
    ws->products = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void classify_forget(Workspace *ws)
{
    ignore_forget(ws->real_rules);
    ignore_forget(ws->view_rules);
    g_hash_table_remove_all(ws->products);
    repository_forget(ws->repository);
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

/* While the user is away, their index is another branch's. */
static gboolean is_tracked(Workspace *ws, const char *path)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);

    return entry && entry_is_pinned(entry) ? entry->real.mode != 0
                                           : repository_tracks(ws->repository, path);
}

static gboolean is_hidden(const Workspace *ws, const char *path)
{
    return ws->hidden && path_within(path, ws->hidden);
}

/* Build and dependency folders */

typedef struct {
    const Workspace *ws;
    const ViewLayer *layer; /* NULL in a workspace that was opened only to peek. */
} MarkerSearch;

static gboolean is_on_either_side(const char *path, gpointer data)
{
    const MarkerSearch *search = data;
    const LedgerEntry *entry = g_hash_table_lookup(search->ws->entries, path);
    g_autofree char *real = g_build_filename(search->ws->project->root, path, NULL);
    struct stat st;

    return (entry && entry->shown.mode) || lstat(real, &st) == 0 ||
           (search->layer && tree_stat(search->layer->own, path, &st));
}

static Product ignored_product(Workspace *ws, const ViewLayer *layer, const char *folder)
{
    /* Asking about a child covers the caches that ignore themselves with a "*" of their own. */
    g_autofree char *child = path_join(folder, "any file");

    if (!rules_ignore(ws, child, FALSE))
        return (Product){ 0 };
    return product_of_folder(folder, is_on_either_side, &(MarkerSearch){ ws, layer });
}

static gboolean has_bulk_entry(const Workspace *ws, const char *folder)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, folder);

    return entry && entry->bulk;
}

static ProductKind folder_kind(Workspace *ws, const char *folder)
{
    gpointer known;

    if (!g_hash_table_lookup_extended(ws->products, folder, NULL, &known)) {
        known = GINT_TO_POINTER(ignored_product(ws, ws->layers[0], folder).kind);
        g_hash_table_insert(ws->products, g_strdup(folder), known);
    }
    return GPOINTER_TO_INT(known);
}

char *classify_product_folder(Workspace *ws, const char *path, gboolean is_folder)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *folder = g_strndup(path, end - path);
        if ((*end || is_folder) && (folder_kind(ws, folder) || has_bulk_entry(ws, folder)))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

gboolean classify_is_bulk(Workspace *ws, const ViewLayer *layer, const char *path)
{
    return !classify_is_git(path) && ignored_product(ws, layer, path).large &&
           !is_tracked(ws, path);
}

/* The five kinds */

PathKind classify(Workspace *ws, const char *path, gboolean is_folder)
{
    if (classify_is_git(path) || is_hidden(ws, path))
        return PATH_GIT;
    gboolean ignored = rules_ignore(ws, path, is_folder) || (is_folder && has_bulk_entry(ws, path));
    if (!ignored || is_tracked(ws, path))
        return PATH_SOURCE;
    g_autofree char *folder = classify_product_folder(ws, path, is_folder);
    if (folder)
        return folder_kind(ws, folder) == PRODUCT_DEPENDENCY ? PATH_DEPENDENCY : PATH_BUILD;
    return !is_folder && product_is_file(path) ? PATH_BUILD : PATH_IGNORED;
}

gboolean kind_is_ignored(PathKind kind)
{
    return kind != PATH_SOURCE && kind != PATH_GIT;
}

gboolean workspace_is_ignored(Workspace *ws, const char *path)
{
    return kind_is_ignored(classify(ws, path, FALSE));
}

gboolean workspace_is_product(Workspace *ws, const char *path)
{
    PathKind kind = classify(ws, path, FALSE);

    return kind == PATH_BUILD || kind == PATH_DEPENDENCY;
}

gboolean classify_is_watched(TreeNode *node, gpointer data)
{
    Workspace *ws = data;

    if (classify_is_git(node->path) || is_hidden(ws, node->path))
        return FALSE;
    if (!ignore_matches(ws->real_rules, node->path, TRUE))
        return TRUE;
    PathKind kind = classify(ws, node->path, TRUE);
    /* An install always touches the top of its folder. A crowded folder holds data or output. */
    g_autofree char *top =
        kind == PATH_DEPENDENCY ? classify_product_folder(ws, node->path, TRUE) : NULL;
    return kind == PATH_SOURCE || g_strcmp0(top, node->path) == 0 ||
           (kind == PATH_IGNORED && node->st.st_size <= CROWDED_FOLDER_BYTES);
}
