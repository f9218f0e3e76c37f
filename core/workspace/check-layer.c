#include "core/workspace/check-layer.h"

#include <errno.h>

#include "core/base/glob.h"
#include "core/base/text.h"
#include "core/workspace/branch-private.h"
#include "core/workspace/site.h"

enum {
    MAX_SCRIPT_BYTES = 1 << 20,
};

/* Build output that saves a later run no time worth a confirming run, and explains no failure. */
static const char *const caches[] = { "*cache*",     "*cov*",       "*.py[co]",  "*.gcda",
                                      ".hypothesis", ".nyc_output", ".DS_Store", NULL };

typedef struct {
    FileStamp from;     /* Of the file to copy; zero for a removal. */
    int root;           /* Where that file is. */
    gboolean is_source; /* It gets a new mtime, as it would from an accept. */
} PlanItem;

struct CheckPlan {
    GHashTable *items[MAX_LAYERS]; /* PlanItem, by path. */
    GPtrArray *withheld;
};

/* A file that the layer got from a plan. */
typedef struct {
    FileStamp from, own;
    gint64 is_source;
} PlacedFile;

static gboolean is_cache(const char *path)
{
    for (const char *const *pattern = caches; *pattern; pattern++)
        if (glob_matches_path(*pattern, path_name(path)))
            return TRUE;
    return FALSE;
}

/* Planning */

static CheckPlan *plan_new(void)
{
    CheckPlan *plan = g_new(CheckPlan, 1);

    for (guint i = 0; i < MAX_LAYERS; i++)
        plan->items[i] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    plan->withheld = withheld_new();
    return plan;
}

void check_plan_free(CheckPlan *plan)
{
    for (guint i = 0; i < MAX_LAYERS; i++)
        g_hash_table_unref(plan->items[i]);
    g_ptr_array_unref(plan->withheld);
    g_free(plan);
}

const GPtrArray *check_plan_withheld(const CheckPlan *plan)
{
    return plan->withheld;
}

static void plan_add(GHashTable *items, const char *path, const struct stat *st, int root,
                     gboolean is_source)
{
    PlanItem item = { stamp_exact(st), root, is_source };

    if (!st->st_mode || S_ISDIR(st->st_mode) || S_ISREG(st->st_mode) || S_ISLNK(st->st_mode))
        g_hash_table_insert(items, g_strdup(path), g_memdup2(&item, sizeof item));
}

typedef struct {
    Workspace *ws;
    CheckPlan *plan;
    gboolean from_start;
} PlanScan;

static gboolean plan_any(ViewLayer *layer, const char *path, const struct stat *st,
                         gboolean covered G_GNUC_UNUSED, gpointer data)
{
    const PlanScan *scan = data;
    gboolean is_project = layer == scan->ws->layers[0];

    if (is_project && g_strcmp0(path, scan->ws->hidden) == 0)
        return FALSE;
    plan_add(scan->plan->items[!is_project], path, st, layer->own, FALSE);
    return st->st_mode != 0;
}

static void plan_source(const PlanScan *scan, const LedgerEntry *entry, const struct stat *st)
{
    ViewLayer *view = scan->ws->layers[0];
    g_autoptr(GPtrArray) inside = S_ISDIR(st->st_mode) ? layer_list(view, entry->path) : NULL;
    gboolean removes_folder = !st->st_mode && S_ISDIR(entry->real.mode);

    /* Markers fail a check by themselves. Any other conflict would pass for the agent's version. */
    if (entry_in_conflict(entry) && !entry->marked && version_equal(&entry->shown, &entry->work))
        withheld_add(scan->plan->withheld, entry->path, "in conflict with the user's edit");
    else if (entry_is_pending(entry) || removes_folder || (inside && !inside->len))
        plan_add(scan->plan->items[0], entry->path, st, view->own, TRUE);
}

static gboolean plan_accepted(ViewLayer *layer, const char *path, const struct stat *st,
                              gboolean covered, gpointer data)
{
    const PlanScan *scan = data;
    const LedgerEntry *entry = g_hash_table_lookup(scan->ws->entries, path);

    if (!entry)
        return FALSE; /* A job made it a moment ago, so it is no part of this revision. */
    gboolean is_folder = S_ISDIR(st->st_mode ? st->st_mode : entry->real.mode);
    gboolean differs = is_folder || entry_is_pending(entry);
    switch (classify(scan->ws, path, is_folder)) {
    case PATH_GIT:
        return plan_any(layer, path, st, covered, data);
    case PATH_SOURCE:
        plan_source(scan, entry, st);
        break;
    case PATH_BUILD:
        if (differs && !is_cache(path))
            withheld_add(scan->plan->withheld, path, "build output");
        return FALSE;
    case PATH_DEPENDENCY:
    case PATH_IGNORED:
        if (differs && !entry->bulk && !(is_folder && entry->real.mode == entry->shown.mode))
            withheld_add(scan->plan->withheld, path, "ignored by git");
        return !entry->bulk && S_ISDIR(st->st_mode);
    }
    return S_ISDIR(st->st_mode) || S_ISDIR(entry->real.mode);
}

static void plan_site(CheckPlan *plan, const Site *site, const ViewLayer *view)
{
    GHashTableIter iter;
    gpointer path;

    g_hash_table_iter_init(&iter, site->given);
    while (g_hash_table_iter_next(&iter, &path, NULL))
        plan_add(plan->items[0], path, g_hash_table_lookup(site->written, path), view->own, FALSE);
    for (guint i = 0; i < site->removed->len; i++)
        plan_add(plan->items[0], site->removed->pdata[i], &(struct stat){ 0 }, -1, FALSE);
    for (guint i = 0; i < site->withheld->len; i++) {
        const WithheldThing *thing = site->withheld->pdata[i];
        withheld_add(plan->withheld, thing->path, thing->why);
    }
}

static void plan_users_version(Workspace *ws, CheckPlan *plan, const char *path)
{
    int root = pins_real_root(ws, path);
    struct stat st;

    tree_stat(root, path, &st);
    plan_add(plan->items[0], path, &st, root, TRUE);
}

/* The real tree is on another branch there, so a plan that has not taken the agent's version of a
 * pinned path needs the session's branch's. */
static void plan_pinned(gpointer key, gpointer value, gpointer data)
{
    const PlanScan *scan = data;
    const LedgerEntry *entry = value;
    const char *path = key;
    ViewLayer *layer = ws_layer(scan->ws, &path);
    int root = -1;
    GHashTable *items = scan->plan->items[layer != scan->ws->layers[0]];
    struct stat st = { 0 };

    if (!entry_is_pinned(entry) || g_hash_table_contains(items, path))
        return;
    if (entry_is_pending(entry) && !classify_is_git(key) &&
        (scan->from_start || version_is_file(&entry->shown))) {
        plan_users_version(scan->ws, scan->plan, path);
        return;
    }
    if (scan->from_start && S_ISDIR(entry->real.mode))
        st.st_mode = S_IFDIR;
    else if (entry->shown.mode)
        root = layer->ops->locate(layer, path, &st);
    plan_add(items, path, &st, root, TRUE);
}

static CheckPlan *plan_layers(Workspace *ws, LayerVisit visit_project)
{
    PlanScan scan = { .ws = ws, .plan = plan_new() };

    for (guint i = 0; i < ws->layer_count; i++)
        ws->layers[i]->ops->scan(ws->layers[i], i ? plan_any : visit_project, &scan);
    g_hash_table_foreach(ws->entries, plan_pinned, &scan);
    return scan.plan;
}

CheckPlan *check_plan_accepted(Workspace *ws, const GPtrArray *sites, const GPtrArray *restore)
{
    CheckPlan *plan = plan_layers(ws, plan_accepted);
    const ViewLayer *view = ws->layers[0];

    for (guint i = 0; i < sites->len; i++)
        plan_site(plan, sites->pdata[i], view);
    for (guint i = 0; restore && i < restore->len; i++)
        plan_users_version(ws, plan, restore->pdata[i]);
    return plan;
}

CheckPlan *check_plan_view(Workspace *ws)
{
    return plan_layers(ws, plan_any);
}

CheckPlan *check_plan_start(Workspace *ws)
{
    PlanScan scan = { .ws = ws, .plan = plan_new(), .from_start = TRUE };

    g_hash_table_foreach(ws->entries, plan_pinned, &scan);
    return scan.plan;
}

/* Filling */

typedef struct {
    Workspace *ws;
    ViewLayer *layer;
    GHashTable *items, *placed;
    gboolean is_project, keeps_builds, kept_a_build;
} LayerFill;

static gboolean is_in_place(const LayerFill *fill, const char *path, const struct stat *st)
{
    const PlanItem *item = g_hash_table_lookup(fill->items, path);
    const PlacedFile *placed = g_hash_table_lookup(fill->placed, path);

    return item && placed && memcmp(&item->from, &placed->from, sizeof item->from) == 0 &&
           item->is_source == placed->is_source && stamp_matches(&placed->own, st);
}

static KeepAmount keep_in_check(ViewLayer *layer G_GNUC_UNUSED, const char *path,
                                const struct stat *st, gpointer data)
{
    LayerFill *fill = data;

    if (fill->is_project && g_strcmp0(path, fill->ws->hidden) == 0)
        return KEEP_OUT;
    if (is_in_place(fill, path, st))
        return KEEP_TREE;
    if (!fill->keeps_builds || !fill->is_project ||
        !(S_ISDIR(st->st_mode) || S_ISREG(st->st_mode)) ||
        classify(fill->ws, path, S_ISDIR(st->st_mode)) != PATH_BUILD)
        return KEEP_NOTHING;
    g_autofree char *folder = classify_product_folder(fill->ws, path, S_ISDIR(st->st_mode));
    if (is_cache(folder ? folder : path))
        return KEEP_NOTHING;
    fill->kept_a_build = TRUE;
    return KEEP_TREE;
}

/* A build tool would not notice that a source went back to the user's, older version. */
static gboolean went_back(gpointer path, gpointer row, gpointer data)
{
    const LayerFill *fill = data;
    const PlacedFile *placed = row;
    struct stat real;

    return placed->is_source && !g_hash_table_contains(fill->items, path) &&
           tree_stat(fill->layer->real, path, &real) &&
           time_ns(real.st_mtim) <= placed->own.ctime_ns;
}

/* An accept removes a folder only if no ignored file is left in it. */
static gboolean remove_item(const LayerFill *fill, const char *path, const PlanItem *item)
{
    ViewLayer *layer = fill->layer;
    struct stat st;

    if (layer->ops->locate(layer, path, &st) < 0)
        return TRUE;
    g_autoptr(GPtrArray) inside =
        S_ISDIR(st.st_mode) && item->is_source ? layer_list(layer, path) : NULL;
    return (inside && inside->len) || layer->ops->hide(layer, path);
}

/* Where nothing can be mounted, commands work at the copy's own path, and a virtual environment
 * has that path in its scripts and in the files of an editable install. */
static gboolean relocate_staged(const LayerFill *fill, const char *path)
{
    const ViewLayer *view = fill->ws->layers[0];
    g_autofree char *folder = path_parent(path);

    if (view->ops != &copy_ops ||
        !(g_str_has_suffix(folder, "/bin") || g_str_has_suffix(folder, "/site-packages")))
        return TRUE;
    g_auto(Fd) file = openat(fill->layer->home, LAYER_STAGED, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GBytes) bytes = file < 0 ? NULL : tree_read(file, MAX_SCRIPT_BYTES);
    if (!bytes || change_is_binary(bytes))
        return TRUE;
    g_autoptr(GString) text = g_string_new(g_bytes_get_data(bytes, NULL));
    return !g_string_replace(text, view->own_path, fill->layer->own_path, 0) ||
           (ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
            tree_write(file, text->str, text->len));
}

static gboolean place_item(const LayerFill *fill, const char *path, const PlanItem *item,
                           GHashTable *placed)
{
    ViewLayer *layer = fill->layer;
    struct stat st;

    if (S_ISDIR(item->from.mode)) {
        g_auto(Fd) folder = layer->ops->open_folder(layer, path);
        return folder >= 0;
    }
    tree_stat(layer->own, path, &st);
    /* On the user's build output, each source must be newer than all of that. */
    if (!is_in_place(fill, path, &st) || (item->is_source && !fill->kept_a_build)) {
        unlinkat(layer->home, LAYER_STAGED, 0);
        if (!tree_copy_file(item->root, path, layer->home, LAYER_STAGED))
            return errno == ENOENT; /* A job removed it, and the next revision shows that. */
        if (item->is_source)
            utimensat(layer->home, LAYER_STAGED, NULL, AT_SYMLINK_NOFOLLOW);
        else if (!relocate_staged(fill, path))
            return FALSE;
        if (!(item->is_source ? sync_place(fill->ws, layer, path) : layer_place(layer, path)))
            return FALSE;
        tree_stat(layer->own, path, &st);
    }
    PlacedFile row = { item->from, stamp_exact(&st), item->is_source };
    g_hash_table_insert(placed, g_strdup(path), g_memdup2(&row, sizeof row));
    return TRUE;
}

/* Removals go from the leaves up, and then the rest from the root down. */
static gboolean write_items(const LayerFill *fill, GHashTable *placed, GError **error)
{
    guint count = 0;
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(fill->items, &count);

    qsort(paths, count, sizeof *paths, text_compare);
    for (guint n = 0; n < 2 * count; n++) {
        const char *path = paths[n < count ? count - 1 - n : n - count];
        const PlanItem *item = g_hash_table_lookup(fill->items, path);
        if (n < count ? !item->from.mode && !remove_item(fill, path, item)
                      : item->from.mode && !place_item(fill, path, item, placed))
            return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot prepare %s for a check",
                                   path);
    }
    return TRUE;
}

static gboolean fill_layer(LayerFill *fill, GError **error)
{
    ViewLayer *layer = fill->layer;
    g_autofree char *file = g_build_filename(layer->home_path, "placed", NULL);
    g_autoptr(GHashTable) before = tree_table_load(file, sizeof(PlacedFile));
    g_autoptr(GHashTable) after = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    unlink(file); /* It is only a cache, and replacing a file would wait for the disk. */
    fill->placed = before;
    fill->keeps_builds = fill->keeps_builds && !g_hash_table_find(before, went_back, fill);
    if (!layer->ops->reset(layer, tree_fence(layer->home, FILE_CLOCK), keep_in_check, fill,
                           error) ||
        !write_items(fill, after, error))
        return FALSE;
    /* After the fence, the check's write cannot share a ctime with one of ours. */
    tree_fence(layer->home, FILE_CLOCK);
    return tree_table_save(after, file, sizeof(PlacedFile), error);
}

gboolean check_layer_fill(Workspace *ws, ViewLayer **layers, const CheckPlan *plan, gboolean *warm,
                          GError **error)
{
    if (!layers[ws->layer_count - 1] &&
        !ws_open_layers(ws, ws->layers[0]->ops, "check", layers, error))
        return FALSE;
    for (guint i = 0; i < ws->layer_count; i++) {
        LayerFill fill = { .ws = ws,
                           .layer = layers[i],
                           .items = plan->items[i],
                           .is_project = i == 0,
                           .keeps_builds = *warm };
        if (!fill_layer(&fill, error))
            return FALSE;
        *warm = i ? *warm : fill.kept_a_build;
    }
    return TRUE;
}

/* Laying files over that */

static gboolean stage(const ViewLayer *layer, const LaidFile *file)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(file->content, &size);

    unlinkat(layer->home, LAYER_STAGED, 0);
    if (S_ISLNK(file->mode)) {
        g_autofree char *target = g_strndup(data, size);
        return target && symlinkat(target, layer->home, LAYER_STAGED) == 0;
    }
    g_auto(Fd) staged = openat(layer->home, LAYER_STAGED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               file->mode & S_IXUSR ? 0755 : 0644);
    return staged >= 0 && tree_write(staged, data, size);
}

static gboolean lay_one(Workspace *ws, ViewLayer *layer, const char *path, const LaidFile *file)
{
    struct stat st;

    if (file->content)
        return stage(layer, file) && sync_place(ws, layer, path);
    return layer->ops->locate(layer, path, &st) < 0 || layer->ops->hide(layer, path);
}

gboolean check_layer_lay(Workspace *ws, ViewLayer *layer, LaidFiles *files, GError **error)
{
    GHashTableIter iter;
    const char *path;
    const LaidFile *file;

    /* Removals come first, since a file may take the place of a folder. */
    for (gboolean writes = FALSE; writes <= TRUE; writes++) {
        g_hash_table_iter_init(&iter, files);
        while (g_hash_table_iter_next(&iter, (gpointer *)&path, (gpointer *)&file))
            if ((file->content != NULL) == writes && !lay_one(ws, layer, path, file))
                return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot prepare %s for a check",
                                       path);
    }
    tree_fence(layer->home, FILE_CLOCK);
    return TRUE;
}

void check_layer_clear(Workspace *ws, ViewLayer **layers)
{
    g_autoptr(CheckPlan) nothing = plan_new();
    gboolean warm = FALSE;

    check_layer_fill(ws, layers, nothing, &warm, NULL);
}

/* Running */

Command check_command(const Command *command)
{
    /* By this, test runners with a watch mode know that nobody is there, and end. */
    static char *const unattended[] = { "CI=true", NULL };
    Command check = *command;

    check.environment = check.environment ? check.environment : unattended;
    return check;
}

void check_layer_settle_jobs(Workspace *ws, gboolean alone)
{
    if (alone || workspace_place(ws)->kind == PLACE_REMOTE) {
        ws->touched |= sandbox_is_held(ws->sandbox);
        sandbox_release(ws->sandbox);
    } else {
        workspace_resume_jobs(ws);
    }
}

CommandResult *check_layer_run(Workspace *ws, ViewLayer *const *uppers, gboolean over_view,
                               SandboxView view, const Command *command, Cancel *cancel,
                               GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    SandboxLayer layers[MAX_LAYERS];

    for (guint i = 0; i < ws->layer_count; i++) {
        layers[i] = (SandboxLayer){ .target = uppers[i]->real_path,
                                    .upper = uppers[i]->own_path,
                                    .spare_parents = uppers[i]->spare_parents };
        if (uppers[i]->ops == &overlay_ops) {
            g_ptr_array_add(paths, g_build_filename(uppers[i]->home_path, "work", NULL));
            layers[i].work = paths->pdata[i];
            const ViewLayer *pins = ws->layers[i]->beneath;
            layers[i].below = over_view ? ws->layers[i]->own_path : NULL;
            layers[i].lowest = over_view && pins ? pins->own_path : NULL;
        }
    }
    view.layers = layers;
    view.count = ws->layer_count;
    return sandbox_run_in(ws->sandbox, &view, command, cancel, error);
}

char *check_layer_history_path(const Workspace *ws)
{
    return g_build_filename(ws->folder, "check", "history-1.json", NULL);
}

void check_layer_forget_history(const Workspace *ws)
{
    g_autofree char *path = check_layer_history_path(ws);

    unlink(path);
}
