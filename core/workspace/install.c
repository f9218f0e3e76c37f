#include "core/workspace/install.h"

#include "core/workspace/branch.h"
#include "core/workspace/dependencies.h"
#include "core/workspace/install-command.h"
#include "core/workspace/install-news.h"

/* The sites that one install serves. */
typedef struct {
    Install *install;
    GPtrArray *sites;
} InstallPlan;

static LayerSide side_of(const Workspace *ws, gboolean real)
{
    return (LayerSide){ ws->layers[0], real };
}

static void install_free(gpointer data)
{
    Install *install = data;

    g_free(install->folder);
    g_free(install->command);
    g_free(install->packages);
    g_ptr_array_unref(install->files);
    g_free(install);
}

static gboolean is_pending(const Workspace *ws, const char *path)
{
    const LedgerEntry *entry = g_hash_table_lookup(ws->entries, path);

    return entry && entry_is_pending(entry);
}

/* What was installed */

/* Its value is "SIZE ID", of the file in the store. */
static char *fact_of(const char *path)
{
    return g_strconcat("installed-1:", path, NULL);
}

gboolean workspace_note_installed(Workspace *ws, const Install *install, GError **error)
{
    for (guint i = 0; i < install->files->len; i++) {
        g_autofree char *key = fact_of(install->files->pdata[i]);
        Version version;
        if (!store_capture(&ws->store, ws->layers[0]->real, install->files->pdata[i], TRUE,
                           &version, error))
            return sync_abort(ws);
        g_autofree char *value =
            g_strdup_printf("%" G_GINT64_FORMAT " %s", version.size, version.id);
        ledger_set(ws->ledger, key, value);
    }
    return ledger_commit(ws->ledger, error) || sync_abort(ws);
}

/* The file as it was after the last install that belay ran; NULL if there was none. */
static char *installed_text(Workspace *ws, const char *path)
{
    g_autofree char *key = fact_of(path), *value = ledger_get(ws->ledger, key);
    char *id = NULL;

    if (!value)
        return NULL;
    Version version = { .mode = S_IFREG, .size = g_ascii_strtoll(value, &id, 10) };
    g_strlcpy(version.id, g_strchug(id), sizeof version.id);
    return store_load_text(&ws->store, &version);
}

static gboolean calls_for_install(Workspace *ws, const Site *site, const char *path)
{
    g_autofree char *installed = installed_text(ws, path);
    g_autofree char *now = installed ? side_text(side_of(ws, FALSE), path) : NULL;
    struct stat st;

    if (installed && !manifest_differs(path, installed, now) &&
        (!site->target || side_stat(side_of(ws, TRUE), site->target, &st)))
        return FALSE;
    return !site->target || is_pending(ws, path) || !side_stat(side_of(ws, TRUE), path, &st) ||
           !site_installed_since(ws->layers[0], site->target, time_ns(st.st_mtim));
}

static gboolean needs_install(Workspace *ws, const Site *site)
{
    GHashTableIter iter;
    gpointer path;

    g_hash_table_iter_init(&iter, site->originals);
    while (g_hash_table_iter_next(&iter, &path, NULL))
        if (calls_for_install(ws, site, path))
            return TRUE;
    return g_hash_table_size(site->given) > 0;
}

/* Naming the install */

/* A lock file that git ignores still shows which program the user installs with. */
static void add_ignored_locks(Workspace *ws, const Site *site, const char *folder, GPtrArray *files)
{
    g_autoptr(GPtrArray) names = side_list(side_of(ws, TRUE), folder);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = path_join(folder, names->pdata[i]);
        if (ecosystem_locks_with(site->ecosystem, path) && classify(ws, path, FALSE) != PATH_SOURCE)
            g_ptr_array_add(files, g_steal_pointer(&path));
    }
}

static Install *install_of(Workspace *ws, const Site *site)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = dependencies_install_folder(ws, site, files);
    g_autofree char *main_file = path_join(
        folder, site->ecosystem->format == PACKAGES_NODE ? "package.json" : "pyproject.toml");
    g_autofree char *text = site->ecosystem->format == PACKAGES_UNREAD
                                ? NULL
                                : side_text(side_of(ws, FALSE), main_file);
    struct stat st;

    add_ignored_locks(ws, site, folder, files);
    char *command = install_command(&(InstallFacts){
        .ecosystem = site->ecosystem,
        .folder = folder,
        .files = files,
        .changed = site->originals,
        .needs = site->needs,
        .manifest = text,
        .target = site->target ? path_name(site->target) : NULL,
        .target_exists = site->target && side_stat(side_of(ws, TRUE), site->target, &st),
    });
    if (!command)
        return NULL;
    Install *install = g_new(Install, 1);
    *install = (Install){ .folder = g_steal_pointer(&folder),
                          .command = command,
                          .files = g_ptr_array_new_with_free_func(g_free) };
    return install;
}

/* Saying what it brings */

typedef void AddNews(InstallNews *news, const char *path, const char *before, const char *after);

static void add_files(Workspace *ws, const InstallPlan *plan, AddNews *add, InstallNews *news)
{
    for (guint i = 0; i < plan->sites->len; i++) {
        GHashTableIter iter;
        gpointer path, original;
        g_hash_table_iter_init(&iter, ((Site *)plan->sites->pdata[i])->originals);
        while (g_hash_table_iter_next(&iter, &path, &original)) {
            g_autofree char *installed = installed_text(ws, path);
            g_autofree char *now = side_text(side_of(ws, FALSE), path);
            add(news, path, installed ? installed : original, now);
        }
    }
}

static void finish_plan(Workspace *ws, const InstallPlan *plan)
{
    InstallNews *news = install_news_new();
    Install *install = plan->install;

    add_files(ws, plan, install_news_add_lock, news);
    for (guint i = 0; i < plan->sites->len; i++) {
        const Site *site = plan->sites->pdata[i];
        GHashTableIter iter;
        install_news_add_folder(news, site, ws->layers[0]);
        g_hash_table_iter_init(&iter, site->originals);
        for (gpointer path; g_hash_table_iter_next(&iter, &path, NULL);) {
            g_ptr_array_add(install->files, g_strdup(path));
            install->waits |= is_pending(ws, path);
        }
    }
    add_files(ws, plan, install_news_add_manifest, news);
    install->packages = install_news_text(news);
    install_news_free(news);
}

static void add_site(GArray *plans, Install *install, Site *site)
{
    for (guint i = 0; i < plans->len; i++) {
        const InstallPlan *plan = &g_array_index(plans, InstallPlan, i);
        if (g_str_equal(plan->install->folder, install->folder) &&
            g_str_equal(plan->install->command, install->command)) {
            g_ptr_array_add(plan->sites, site);
            install_free(install);
            return;
        }
    }
    InstallPlan plan = { install, g_ptr_array_new() };
    g_ptr_array_add(plan.sites, site);
    g_array_append_val(plans, plan);
}

GPtrArray *workspace_installs(Workspace *ws, GError **error)
{
    g_autoptr(GPtrArray) sites = sync_refresh(ws, error) ? dependencies_sites(ws, error) : NULL;
    g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(InstallPlan));

    if (!sites)
        return NULL;
    /* While the user is away, the real tree is a branch that the session has not changed. */
    for (guint i = 0; !workspace_branch_left(ws) && i < sites->len; i++) {
        Site *site = sites->pdata[i];
        Install *install = site->ecosystem && needs_install(ws, site) ? install_of(ws, site) : NULL;
        if (install)
            add_site(plans, install, site);
    }
    GPtrArray *installs = g_ptr_array_new_with_free_func(install_free);
    for (guint i = 0; i < plans->len; i++) {
        const InstallPlan *plan = &g_array_index(plans, InstallPlan, i);
        finish_plan(ws, plan);
        g_ptr_array_add(installs, plan->install);
        g_ptr_array_unref(plan->sites);
    }
    return installs;
}
