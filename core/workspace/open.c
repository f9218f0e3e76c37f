/* Opening a workspace, and running commands in its view. */
#include "core/base/origin.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/branch-private.h"

const SettingSpec workspace_settings[] = {
    { "workspace", "mode", SETTING_CHOICE, "overlay|copy" },
    { "workspace", "test_files", SETTING_LIST, NULL },
    { "workspace", "undo_file_bytes", SETTING_COUNT, NULL },
    { "workspace", "undo_step_bytes", SETTING_COUNT, NULL },
    { "workspace", "undo_ignored_bytes", SETTING_COUNT, NULL },
    { "workspace", "warm_from_ms", SETTING_COUNT, NULL },
    { "workspace", "watched_folders", SETTING_COUNT, NULL },
    { 0 },
};

/* What the other files share */

static void notice_free(gpointer notice)
{
    g_free(((WorkspaceNotice *)notice)->text);
    g_free(notice);
}

void ws_notice(Workspace *ws, NoticeAudience audience, const char *format, ...)
{
    const guint max_notices = 20;
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (ws->notices->len > max_notices)
        return;
    WorkspaceNotice *notice = g_new(WorkspaceNotice, 1);
    gboolean is_last = ws->notices->len == max_notices;
    notice->text =
        g_utf8_make_valid(is_last ? "There is more: the diff marks each conflict." : text, -1);
    notice->for_model = (audience & TELL_MODEL) != 0;
    notice->for_user = (audience & TELL_USER) != 0;
    g_ptr_array_add(ws->notices, notice);
}

GPtrArray *workspace_take_notices(Workspace *ws)
{
    g_autofree char *problem = repository_take_problem(ws->repository);

    if (problem)
        ws_notice(ws, TELL_USER,
                  "git cannot read your repository, so belay cannot tell what is tracked or "
                  "committed. Ignored files may show as source, and changes to your files may be "
                  "marked as reverting your work. %s",
                  problem);
    GPtrArray *notices = ws->notices;
    ws->notices = g_ptr_array_new_with_free_func(notice_free);
    return notices;
}

ViewLayer *ws_layer(const Workspace *ws, const char **path)
{
    if (ws->layer_count < 2 || !g_str_has_prefix(*path, OUTER_GIT "/"))
        return ws->layers[0];
    *path += strlen(OUTER_GIT "/");
    return ws->layers[1];
}

char *ws_path(const Workspace *ws, const ViewLayer *layer, const char *path)
{
    return path_join(layer == ws->layers[1] || layer == ws->check_layers[1] ? OUTER_GIT : "", path);
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return strcmp((*(LedgerEntry *const *)a)->path, (*(LedgerEntry *const *)b)->path);
}

static void collect(gpointer path G_GNUC_UNUSED, gpointer entry, gpointer entries)
{
    g_ptr_array_add(entries, entry);
}

GPtrArray *ws_sorted_entries(const Workspace *ws)
{
    GPtrArray *entries = g_ptr_array_sized_new(g_hash_table_size(ws->entries));

    g_hash_table_foreach(ws->entries, collect, entries);
    g_ptr_array_sort(entries, compare_entries);
    return entries;
}

/* The user's editor draws on the same allowance. A copy watches both of its sides. */
static Watcher *new_watcher(const Workspace *ws, guint sides)
{
    gint64 folders =
        settings_count(ws->settings, "workspace", "watched_folders", watcher_allowance() / 4);

    return watcher_new((guint)MIN(folders * sides, G_MAXINT));
}

Watch *ws_watch(Workspace *ws)
{
    const char *git = repository_git_dir(ws->repository);

    if (!ws->watch) {
        ws->watcher = new_watcher(ws, 1);
        ws->watch = watch_new(ws->watcher, ws->project->root, classify_is_watched, ws);
        if (git)
            watch_add_git(ws->watch, git);
    }
    return ws->watch;
}

gboolean ws_open_layers(Workspace *ws, const LayerOps *ops, const char *name, ViewLayer **layers,
                        GError **error)
{
    const char *real[MAX_LAYERS] = { ws->project->root, repository_common_dir(ws->repository) };
    const char *const homes[MAX_LAYERS] = { "project", "git" };

    if (ops == &copy_ops && !ws->copy_watcher)
        ws->copy_watcher = new_watcher(ws, 2);
    for (guint i = 0; i < MAX_LAYERS && i < ws->layer_count; i++) {
        g_autofree char *home = g_build_filename(ws->folder, name, homes[i], NULL);
        g_clear_pointer(&layers[i], layer_free);
        layers[i] = layer_open(ops, real[i], home, error);
        if (!layers[i])
            return FALSE;
        layers[i]->watcher = ws->copy_watcher;
        layers[i]->reserve_bytes = settings_count(ws->settings, "sandbox", "min_free_disk_mib", 512)
                                   << 20;
    }
    return TRUE;
}

/* Opening */

static char *find_hidden(const Project *project)
{
    g_autofree char *state = paths_state("");
    char real[PATH_MAX];

    if (!realpath(state, real) || !path_within(real, project->root) ||
        g_str_equal(real, project->root))
        return NULL;
    const char *inside = real + strlen(project->root);
    return g_strdup(inside + (*inside == '/'));
}

static Workspace *open_ledger(const Project *project, const char *folder, const Settings *settings,
                              gboolean read_only, GError **error)
{
    g_autoptr(Workspace) ws = g_new0(Workspace, 1);
    g_autofree char *store = g_build_filename(folder, "store", NULL);

    ws->home = ws->origin = ws->store.folder = -1;
    ws->project = project;
    ws->settings = settings;
    ws->folder = g_strdup(folder);
    ws->notices = g_ptr_array_new_with_free_func(notice_free);
    ws->repository = repository_new(project->root);
    classify_start(ws);
    if (!read_only && !paths_make_folder(store, error))
        return NULL;
    ws->home = tree_root(folder);
    ws->hidden = find_hidden(project);
    ws->store.folder = tree_root(store);
    ws->store.max_file_bytes = settings_count(settings, "workspace", "undo_file_bytes", 64000000);
    ws->ledger = ledger_open(folder, read_only, error);
    ws->entries = ws->ledger ? ledger_entries(ws->ledger, error) : NULL;
    if (!ws->entries)
        return NULL;
    branch_load(ws);
    return g_steal_pointer(&ws);
}

/* A session keeps its mode unless told otherwise, or unless that mode no longer works. */
static const LayerOps *choose_mode(Workspace *ws, const char *last)
{
    gboolean wants_overlay = settings_is(ws->settings, "workspace", "mode", "overlay");

    if (!ws->probe->overlay && wants_overlay)
        ws_notice(ws, TELL_USER, "The view is a copy, not an overlay. %s", ws->probe->why);
    if (!ws->probe->overlay || settings_is(ws->settings, "workspace", "mode", "copy"))
        return &copy_ops;
    return g_strcmp0(last, copy_ops.name) == 0 && !wants_overlay ? &copy_ops : &overlay_ops;
}

static ProductKind product_kind(gpointer ws, const char *path, gboolean is_folder)
{
    PathKind kind = classify(ws, path, is_folder);

    return kind == PATH_BUILD        ? PRODUCT_BUILD
           : kind == PATH_DEPENDENCY ? PRODUCT_DEPENDENCY
                                     : PRODUCT_NONE;
}

static void forget_rules(gpointer ws)
{
    classify_forget(ws);
}

static char *undo_mark(gpointer ws)
{
    return ledger_get(((Workspace *)ws)->ledger, "undone");
}

void ws_describe_view(Workspace *ws)
{
    const LayerOps *ops = ws->layers[0]->ops;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    SandboxLayer layers[MAX_LAYERS];

    for (guint i = 0; i < ws->layer_count; i++) {
        const ViewLayer *layer = ws->layers[i];
        char *work = ops == &overlay_ops ? g_build_filename(layer->home_path, "work", NULL) : NULL;
        g_ptr_array_add(paths, work);
        layers[i] = (SandboxLayer){ .target = layer->real_path,
                                    .upper = layer->own_path,
                                    .work = work,
                                    .below = layer->beneath ? layer->beneath->own_path : NULL,
                                    .spare_parents = layer->spare_parents };
    }
    sandbox_set_view(ws->sandbox,
                     &(SandboxView){ .layers = layers,
                                     .count = ws->layer_count,
                                     .judge = { product_kind, forget_rules, undo_mark, ws } });
}

/* Readies an entry to be written to an empty layer. Build folders are left behind. */
static gboolean carry_over(Workspace *ws, LedgerEntry *entry, GError **error)
{
    const Version *shown = &entry->shown;

    if (entry->bulk || entry->due == DUE_DROP || version_equal(shown, &entry->real)) {
        sync_drop(ws, entry);
        return TRUE;
    }
    if (version_is_file(shown) && !store_has(&ws->store, shown) &&
        sync_has(ws, entry->path, shown) &&
        !sync_extract(ws, entry->path, shown, ws->store.folder, shown->id))
        return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot store %s", entry->path);
    entry->due = DUE_WRITE;
    ledger_save_entry(ws->ledger, entry);
    return TRUE;
}

static gboolean change_mode(Workspace *ws, const LayerOps *from, const LayerOps *to, GError **error)
{
    if (!ws_open_layers(ws, from, from->name, ws->layers, error) || !pin_layer_open(ws, error) ||
        !restored_take_over(ws, error) || (!ws->busy && !absorb(ws, ABSORB_WORK, error)))
        return FALSE;
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    for (guint i = 0; i < entries->len; i++)
        if (!carry_over(ws, entries->pdata[i], error))
            return FALSE;
    paths_remove_at(ws->home, to->name);
    paths_remove_at(ws->home, "check");
    ledger_set(ws->ledger, "mode", to->name);
    if (!sync_mark_busy(ws, error) || !ledger_commit(ws->ledger, error))
        return FALSE;
    paths_remove_at(ws->home, from->name);
    return TRUE;
}

static gboolean open_view(Workspace *ws, GError **error)
{
    g_autofree char *last = ledger_get(ws->ledger, "mode");
    g_autofree char *thin = ledger_get(ws->ledger, "thin");
    const LayerOps *ops = choose_mode(ws, last);
    const char *git = repository_common_dir(ws->repository);
    struct stat st;

    ws->layer_count = git && !path_within(git, ws->project->root) ? 2 : 1;
    ws->busy = tree_stat(ws->home, FILE_BUSY, &st);
    ws->touched = tree_stat(ws->home, FILE_CLOCK, &st);
    ws->fence_ns = time_ns(st.st_mtim);
    ws->branch->seen_ns = ws->fence_ns ? ws->fence_ns : g_get_real_time() * 1000;
    ws->thin = ops == &copy_ops && g_strcmp0(thin, "yes") == 0;
    if (!last)
        ledger_set(ws->ledger, "mode", ops->name);
    else if (!g_str_equal(last, ops->name) &&
             !change_mode(ws, ops == &copy_ops ? &overlay_ops : &copy_ops, ops, error))
        return FALSE;
    if (!ledger_commit(ws->ledger, error) || !ws_open_layers(ws, ops, ops->name, ws->layers, error))
        return FALSE;
    ws_describe_view(ws);
    return pin_layer_open(ws, error) && restored_take_over(ws, error);
}

Workspace *workspace_open(const Project *project, const char *folder, const Settings *settings,
                          Sandbox *sandbox, GError **error)
{
    g_autoptr(Workspace) ws = open_ledger(project, folder, settings, FALSE, error);

    if (!ws)
        return NULL;
    ws->origin = origin_hold(project->state_dir, project->root);
    ws->sandbox = sandbox;
    ws->probe = sandbox_confinement(sandbox);
    if (open_view(ws, error) && apply_recover(ws, error))
        return g_steal_pointer(&ws);
    ws->sandbox = NULL; /* Its layers may be missing or half changed, so nothing is reclaimed. */
    return NULL;
}

Workspace *ws_open_to_peek(const Project *project, const char *folder, const Settings *settings)
{
    return ledger_exists(folder) ? open_ledger(project, folder, settings, TRUE, NULL) : NULL;
}

Change *workspace_peek(const Project *project, const char *folder, const Settings *settings,
                       GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(Workspace) ws =
        ledger_exists(folder) ? open_ledger(project, folder, settings, TRUE, &failure) : NULL;

    if (ws)
        return pending_change(ws);
    if (!failure || error_is(failure, BELAY_ERROR_NOT_FOUND))
        return change_new();
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

void workspace_free(Workspace *ws)
{
    G_GNUC_UNUSED g_autoptr(GHashTable) unused = read_ahead_end(ws);

    if (ws->sandbox) {
        reclaim_at_close(ws);
        sandbox_release(ws->sandbox);
    }
    for (guint i = 0; i < MAX_LAYERS; i++) {
        g_clear_pointer(&ws->layers[i], layer_free);
        g_clear_pointer(&ws->check_layers[i], layer_free);
    }
    g_clear_pointer(&ws->watch, watch_free);
    g_clear_pointer(&ws->watcher, watcher_free);
    g_clear_pointer(&ws->copy_watcher, watcher_free);
    g_clear_pointer(&ws->revisions, revisions_free);
    g_clear_pointer(&ws->change, change_unref);
    g_clear_pointer(&ws->entries, g_hash_table_unref);
    g_clear_pointer(&ws->refused_files, g_hash_table_unref);
    g_clear_pointer(&ws->refused_at, g_free);
    g_clear_pointer(&ws->dormant, g_hash_table_unref);
    g_clear_pointer(&ws->named, g_hash_table_unref);
    g_clear_pointer(&ws->branch, branch_free);
    g_clear_pointer(&ws->ledger, ledger_free);
    ignore_free(ws->real_rules);
    ignore_free(ws->view_rules);
    g_hash_table_unref(ws->products);
    repository_free(ws->repository);
    g_ptr_array_unref(ws->notices);
    g_auto(Fd) home = ws->home;
    g_auto(Fd) origin = ws->origin;
    g_auto(Fd) store = ws->store.folder;
    g_free(ws->folder);
    g_free(ws->hidden);
    g_free(ws->head);
    g_free(ws->change_key);
    cJSON_Delete(ws->commit_rows);
    g_clear_pointer(&ws->runners, g_ptr_array_unref);
    g_free(ws);
}

/* Steps and commands */

char *workspace_summary(Workspace *ws, guint hosts)
{
    return sandbox_summary(ws->sandbox, ws->layers[0]->ops == &overlay_ops, hosts);
}

const Place *workspace_place(Workspace *ws)
{
    return sandbox_place(ws->sandbox);
}

const char *workspace_place_label(Workspace *ws)
{
    return sandbox_label(ws->sandbox);
}

const char *workspace_place_briefing(Workspace *ws)
{
    return sandbox_briefing(ws->sandbox);
}

const char *workspace_place_setup(Workspace *ws)
{
    return sandbox_setup(ws->sandbox);
}

gboolean workspace_finish_place_setup(Workspace *ws, GError **error)
{
    return sandbox_finish_setup(ws->sandbox, error);
}

gboolean workspace_start_place(Workspace *ws, Cancel *cancel, GError **error)
{
    return sandbox_start(ws->sandbox, cancel, error);
}

gboolean workspace_confines(Workspace *ws)
{
    return sandbox_confines(ws->sandbox);
}

gboolean workspace_has_own_ports(Workspace *ws)
{
    return ws->probe->confinement == CONFINE_BUBBLEWRAP;
}

void workspace_resume_jobs(Workspace *ws)
{
    g_autofree char *news = ws->fresh ? sandbox_resume_jobs(ws->sandbox) : NULL;

    if (news) {
        ws->touched = TRUE;
        ws_notice(ws, TELL_BOTH, "%s", news);
    }
}

void workspace_prepare(Workspace *ws)
{
    if (ws->thin)
        sync_ready(ws, NULL); /* Its first use reports a failure. */
    workspace_resume_jobs(ws);
    sandbox_prepare(ws->sandbox);
}

gboolean workspace_refresh(Workspace *ws, GError **error)
{
    sync_want_view(ws);
    return sync_refresh_view(ws, error);
}

int workspace_watch_fd(Workspace *ws)
{
    ws_watch(ws);
    return watcher_fd(ws->watcher);
}

static gboolean enter_view(Workspace *ws, GError **error)
{
    if (!sync_ready(ws, error))
        return FALSE;
    /* A gate may have waited long since the refresh, and the command should find the jobs up. */
    if (sandbox_is_held(ws->sandbox) && sandbox_is_outdated(ws->sandbox))
        sandbox_release(ws->sandbox);
    workspace_resume_jobs(ws);
    ws->touched = TRUE;
    return TRUE;
}

CommandResult *workspace_run(Workspace *ws, const Command *command, Cancel *cancel, GError **error)
{
    if (!enter_view(ws, error))
        return NULL;
    named_read(ws, command);
    CommandResult *result = sandbox_run(ws->sandbox, command, cancel, error);
    if (command->access == ACCESS_HOST)
        ws->fresh = FALSE; /* It may have changed the real tree under the mount. */
    return result;
}

gboolean workspace_shell(Workspace *ws, int terminal, const char *term, Cancel *cancel,
                         GError **error)
{
    return sync_refresh_view(ws, error) && enter_view(ws, error) &&
           sandbox_shell(ws->sandbox, terminal, term, cancel, error);
}

AllowedHosts *workspace_hosts(Workspace *ws)
{
    return sandbox_hosts(ws->sandbox);
}

Jobs *workspace_jobs(Workspace *ws)
{
    return sandbox_jobs(ws->sandbox);
}
