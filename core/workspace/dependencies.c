#include "core/workspace/dependencies.h"

#include "core/base/json.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

#define FACT "dependencies"

static LayerSide view_side(const Workspace *ws)
{
    return (LayerSide){ ws->layers[0], FALSE };
}

static LayerSide real_side(const Workspace *ws)
{
    return (LayerSide){ ws->layers[0], TRUE };
}

static gboolean is_dependency_entry(gpointer path, gpointer data, gpointer ws)
{
    const LedgerEntry *entry = data;

    return entry->bulk && entry->due != DUE_DROP && classify(ws, path, TRUE) == PATH_DEPENDENCY;
}

static gboolean dependencies_any(Workspace *ws)
{
    return g_hash_table_find(ws->entries, is_dependency_entry, ws) != NULL;
}

static GPtrArray *dependency_entries(Workspace *ws)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GPtrArray) entries = dependencies_any(ws) ? ws_sorted_entries(ws) : NULL;

    for (guint i = 0; entries && i < entries->len; i++)
        if (is_dependency_entry(((LedgerEntry *)entries->pdata[i])->path, entries->pdata[i], ws))
            g_ptr_array_add(found, entries->pdata[i]);
    return found;
}

/* What the agent wrote */

static gboolean note_written(ViewLayer *layer G_GNUC_UNUSED, const char *path,
                             const struct stat *st, gboolean covered G_GNUC_UNUSED, gpointer data)
{
    Site *site = data;

    if (!path_within(path, site->target) || g_str_equal(path, site->target))
        return path_within(site->target, path) && st->st_mode;
    if (packages_is_cache(path_name(path)))
        return FALSE;
    g_hash_table_insert(site->written, g_strdup(path), g_memdup2(st, sizeof *st));
    return TRUE;
}

static gboolean is_no_folder(gpointer path G_GNUC_UNUSED, gpointer st,
                             gpointer unused G_GNUC_UNUSED)
{
    return !S_ISDIR(((struct stat *)st)->st_mode);
}

/* Running a program there leaves caches, and the folders above them. That is no work. */
static void find_written(Workspace *ws, Site *site)
{
    ws->layers[0]->ops->scan(ws->layers[0], note_written, site);
    if (!g_hash_table_find(site->written, is_no_folder, NULL))
        g_hash_table_remove_all(site->written);
}

/* Giving way */

static gboolean is_pending_manifest(gpointer path, gpointer entry, gpointer ws)
{
    return entry_is_pending(entry) && ecosystem_of_file(path) &&
           classify(ws, path, FALSE) == PATH_SOURCE;
}

/* Once the manifests are accepted, the user's install is the one that belay asked for. */
static NoticeAudience who_misses_packages(Workspace *ws)
{
    return g_hash_table_find(ws->entries, is_pending_manifest, ws) ? TELL_BOTH : TELL_MODEL;
}

static void give_way(Workspace *ws, LedgerEntry *entry, NoticeAudience audience, const char *reason)
{
    Site *site = site_new(NULL, "");

    site->target = g_strdup(entry->path);
    find_written(ws, site);
    if (g_hash_table_size(site->written))
        ws_notice(ws, audience,
                  "%s/ in the view is now the user's, since %s. What the agent installed there is "
                  "gone; install again if the change needs it.",
                  entry->path, reason);
    site_free(site);
    sync_drop(ws, entry);
}

static double packages_changed_us(const Workspace *ws, const char *target)
{
    g_autofree char *root = packages_root(real_side(ws), target);
    struct stat st;

    side_stat(real_side(ws), root, &st);
    gint64 microseconds = time_ns(st.st_ctim) / 1000;
    return (double)microseconds;
}

static char *package_names(const Workspace *ws, const char *target)
{
    g_autofree char *root = packages_root(real_side(ws), target);
    g_autoptr(GPtrArray) names = side_list(real_side(ws), root);

    for (guint i = names->len; i-- > 0;)
        if (packages_is_cache(names->pdata[i]))
            g_ptr_array_remove_index(names, i);
    g_autofree char *all = text_join(names, "/");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, all, -1);
}

/* `known` says what the real folder was like when the agent began to write over it. */
static gboolean user_has_installed(Workspace *ws, const char *target, cJSON *known,
                                   gboolean thorough)
{
    double changed_us = packages_changed_us(ws, target);
    gint64 fence_us = ws->fence_ns / 1000;

    if (!json_get(known, "since"))
        json_set_number(known, "since", (double)fence_us);
    gint64 since_us = json_int(known, "since", 0);
    if (!thorough && changed_us == json_number(known, "changed", -1))
        return FALSE;
    g_autofree char *names = package_names(ws, target);
    gboolean came_or_went = !g_str_equal(json_string(known, "names", names), names);
    json_set_number(known, "changed", changed_us);
    json_set_string(known, "names", names);
    return came_or_went || ((thorough || changed_us >= (double)since_us) &&
                            site_installed_since(ws->layers[0], target, since_us * 1000));
}

void dependencies_follow_user(Workspace *ws, gboolean thorough)
{
    g_autoptr(GPtrArray) entries = dependency_entries(ws);
    g_autofree char *before = ledger_get(ws->ledger, FACT);
    g_autoptr(cJSON) old = before ? json_parse(before, -1, NULL) : NULL;
    g_autoptr(cJSON) folders = cJSON_CreateObject();

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        cJSON *stored = cJSON_DetachItemFromObjectCaseSensitive(old, entry->path);
        g_autoptr(cJSON) known = stored ? stored : cJSON_CreateObject();
        if (user_has_installed(ws, entry->path, known, thorough))
            give_way(ws, entry, who_misses_packages(ws), "the user changed theirs");
        else
            json_set_take(folders, entry->path, g_steal_pointer(&known));
    }
    g_autofree char *after = json_print(folders);
    if (!g_str_equal(before ? before : "{}", after))
        ledger_set(ws->ledger, FACT, after);
}

gboolean dependencies_are_outdated(Workspace *ws)
{
    g_autoptr(GPtrArray) entries = dependency_entries(ws);
    g_autofree char *text = ledger_get(ws->ledger, FACT);
    g_autoptr(cJSON) folders = text ? json_parse(text, -1, NULL) : NULL;

    for (guint i = 0; i < entries->len; i++) {
        const char *path = ((const LedgerEntry *)entries->pdata[i])->path;
        if (json_get(folders, path) && user_has_installed(ws, path, json_get(folders, path), TRUE))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_installed_by(const Workspace *ws, const Ecosystem *ecosystem, const char *target)
{
    g_autofree char *mark = path_join(target, "pyvenv.cfg");
    struct stat st;

    return ecosystem->format == PACKAGES_PYTHON ? side_stat(view_side(ws), mark, &st)
                                                : ecosystem_installs_into(ecosystem, target);
}

void dependencies_follow_reject(Workspace *ws, const char *path, const Version *before,
                                const Version *after)
{
    const Ecosystem *ecosystem = ecosystem_of_file(path);

    if (!ecosystem)
        return;
    g_autofree char *old = store_load_text(&ws->store, before);
    g_autofree char *new = store_load_text(&ws->store, after);
    g_autofree char *reason = g_strdup_printf("the change to %s was rejected", path);
    g_autoptr(GPtrArray) entries = dependency_entries(ws);
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        g_autofree char *folder = path_parent(entry->path);
        if (path_within(path, folder) && is_installed_by(ws, ecosystem, entry->path) &&
            manifest_differs(path, old, new))
            give_way(ws, entry, TELL_BOTH, reason);
    }
}

/* Finding sites */

static void add_files(Workspace *ws, const Ecosystem *ecosystem, const char *folder,
                      gboolean only_lists, GPtrArray *files)
{
    g_autoptr(GPtrArray) names = side_list(view_side(ws), folder);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = path_join(folder, names->pdata[i]);
        if (ecosystem_of_file(path) == ecosystem && classify(ws, path, FALSE) == PATH_SOURCE &&
            (!only_lists || g_str_has_suffix(path, ".txt")))
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
}

/* One virtual environment often serves lists such as tests/requirements.txt too. */
static void find_files(Workspace *ws, const Ecosystem *ecosystem, const char *folder,
                       GPtrArray *files)
{
    g_autoptr(GPtrArray) names = layer_list(ws->layers[0], folder);

    add_files(ws, ecosystem, folder, FALSE, files);
    for (guint i = 0; ecosystem->format == PACKAGES_PYTHON && i < names->len; i++) {
        char *slash = strchr(names->pdata[i], '/');
        if (!slash)
            continue;
        *slash = '\0';
        g_autofree char *inside = path_join(folder, names->pdata[i]);
        if (classify(ws, inside, TRUE) == PATH_SOURCE)
            add_files(ws, ecosystem, inside, TRUE, files);
    }
}

static Site *site_of_entry(Workspace *ws, const LedgerEntry *entry)
{
    g_autofree char *folder = path_parent(entry->path);
    Site *site = site_new(NULL, folder);

    site->target = g_strdup(entry->path);
    for (const Ecosystem *each = ecosystems; each->manifests && !site->files->len; each++) {
        if (is_installed_by(ws, each, entry->path))
            find_files(ws, each, folder, site->files);
        site->ecosystem = site->files->len ? each : NULL;
    }
    find_written(ws, site);
    return site;
}

static Site *site_of_manifest(Workspace *ws, const char *path)
{
    g_autofree char *folder = manifest_folder(path);
    Site *site = site_new(ecosystem_of_file(path), folder);
    g_auto(GStrv) names = g_strsplit(site->ecosystem->folders, ";", -1);
    struct stat st;

    for (char **name = names; *name && !site->target; name++) {
        g_autofree char *target = path_join(folder, *name);
        if (side_stat(view_side(ws), target, &st) && classify(ws, target, TRUE) == PATH_DEPENDENCY)
            site->target = g_steal_pointer(&target);
    }
    find_files(ws, site->ecosystem, folder, site->files);
    return site;
}

static void add_original(Workspace *ws, GHashTable *originals, const char *path,
                         const Version *version)
{
    if (ecosystem_of_file(path) && !g_hash_table_contains(originals, path) &&
        classify(ws, path, FALSE) == PATH_SOURCE &&
        !g_regex_match_simple("(^|/)(_*fixtures_*|testdata)/", path, 0, 0))
        g_hash_table_insert(originals, g_strdup(path), store_load_text(&ws->store, version));
}

/* The text that each manifest had before the session changed it, whether that is accepted or not.
 */
static GHashTable *find_originals(Workspace *ws)
{
    GHashTable *originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) edits = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_COMMITTED);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);

    g_ptr_array_extend_and_steal(edits, ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT));
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        add_original(ws, originals, edit->path, &edit->before.work);
    }
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        if (entry_is_pending(entry))
            add_original(ws, originals, entry->path, &entry->real);
    }
    return originals;
}

static gboolean share_original(const GPtrArray *sites, const char *path, const char *text)
{
    gboolean found = FALSE;

    for (guint i = 0; i < sites->len; i++) {
        Site *site = sites->pdata[i];
        if (!string_list_has(site->files, path))
            continue;
        g_hash_table_insert(site->originals, g_strdup(path), g_strdup(text));
        found = TRUE;
    }
    return found;
}

static gboolean has_lock(const Ecosystem *ecosystem, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++)
        if (ecosystem_locks_with(ecosystem, files->pdata[i]))
            return TRUE;
    return FALSE;
}

char *dependencies_install_folder(Workspace *ws, const Site *site, GPtrArray *files)
{
    g_autofree char *folder = g_strdup(site->folder);
    gboolean may_be_member = site->ecosystem->format != PACKAGES_PYTHON || !site->target;

    while (may_be_member && *folder && !has_lock(site->ecosystem, site->files)) {
        g_autofree char *child = folder;
        folder = path_parent(child);
        add_files(ws, site->ecosystem, folder, FALSE, files);
        if (has_lock(site->ecosystem, files))
            return g_steal_pointer(&folder);
        g_ptr_array_set_size(files, 0);
    }
    for (guint i = 0; i < site->files->len; i++)
        g_ptr_array_add(files, g_strdup(site->files->pdata[i]));
    return g_strdup(site->folder);
}

GPtrArray *dependencies_sites(Workspace *ws, GError **error)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new_with_free_func(site_free);
    g_autoptr(GHashTable) originals = find_originals(ws);
    guint count = 0;

    if ((g_hash_table_size(originals) || dependencies_any(ws)) && !sync_ready(ws, error))
        return NULL;
    g_autoptr(GPtrArray) entries = dependency_entries(ws);
    for (guint i = 0; i < entries->len; i++)
        g_ptr_array_add(sites, site_of_entry(ws, entries->pdata[i]));
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(originals, &count);
    qsort(paths, count, sizeof *paths, text_compare);
    for (guint i = 0; i < count; i++) {
        const char *original = g_hash_table_lookup(originals, paths[i]);
        g_autofree char *text = side_text(view_side(ws), paths[i]);
        if (!text || !manifest_differs(paths[i], original, text) ||
            share_original(sites, paths[i], original))
            continue;
        g_ptr_array_add(sites, site_of_manifest(ws, paths[i]));
        share_original(sites, paths[i], original);
    }
    for (guint i = 0; i < sites->len; i++) {
        Site *site = sites->pdata[i];
        g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
        g_autofree char *folder =
            site->ecosystem ? dependencies_install_folder(ws, site, files) : NULL;
        site->is_member = folder && !g_str_equal(folder, site->folder);
        site_judge(site, ws->layers[0]);
    }
    return g_steal_pointer(&sites);
}

char *dependencies_stamp(Workspace *ws, const GPtrArray *sites)
{
    GString *stamp = g_string_new(NULL);

    for (const Ecosystem *each = ecosystems; each->manifests; each++) {
        g_auto(GStrv) names = g_strsplit(each->folders, ";", -1);
        for (char **name = names; *name; name++)
            if (classify(ws, *name, TRUE) == PATH_DEPENDENCY)
                g_string_append_printf(stamp, "%.0f ", packages_changed_us(ws, *name));
    }
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = sites->pdata[i];
        if (site->target)
            g_string_append_printf(stamp, "%.0f %u ", packages_changed_us(ws, site->target),
                                   g_hash_table_size(site->given));
    }
    return g_string_free(stamp, FALSE);
}
