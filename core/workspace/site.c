#include "core/workspace/site.h"

#include "core/base/json.h"

#define NOT_DECLARED "no manifest asks for it"
#define NOT_INSTALLED "changed by hand, not by an install"
#define OTHER_VERSION "the manifests do not ask for this version"

/* What Node's package managers write last. */
static const char *const node_receipts[] = { ".package-lock.json", ".yarn-integrity",
                                             ".yarn-state.yml", ".modules.yaml" };
/* A virtual environment comes with these. */
static const char *const python_basics[] = { "pip", "setuptools", "wheel", NULL };

/* What is read once to judge a site. */
typedef struct {
    Site *site;
    LayerSide view;
    GPtrArray *now, *before; /* The Requirements of the manifests. */
    Packages *ours, *users;  /* As the view and the real tree have them. */
    GHashTable *reached;
    GString *locks;       /* The text of all the lock files. */
    GHashTable *verdicts; /* For each package that the agent wrote: why not to give it, or NULL. */
    gboolean has_members; /* Manifests further down ask for packages too. */
    gint64 installed_ns; /* Node: the install had ended by then. G_MAXINT64 if that is not known. */
    gboolean gives_any;
} SiteJudge;

static void withheld_free(gpointer data)
{
    g_free(((WithheldThing *)data)->path);
    g_free(data);
}

GPtrArray *withheld_new(void)
{
    return g_ptr_array_new_with_free_func(withheld_free);
}

void withheld_add(GPtrArray *withheld, const char *path, const char *why)
{
    WithheldThing thing = { g_strdup(path), why };

    g_ptr_array_add(withheld, g_memdup2(&thing, sizeof thing));
}

Site *site_new(const Ecosystem *ecosystem, const char *folder)
{
    Site *site = g_new(Site, 1);

    *site = (Site){ .ecosystem = ecosystem,
                    .folder = g_strdup(folder),
                    .files = g_ptr_array_new_with_free_func(g_free),
                    .originals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    .written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    .given = g_hash_table_new(g_str_hash, g_str_equal),
                    .removed = g_ptr_array_new_with_free_func(g_free),
                    .withheld = withheld_new(),
                    .needs = g_ptr_array_new_with_free_func(requirement_free) };
    return site;
}

void site_free(gpointer data)
{
    Site *site = data;

    g_free(site->folder);
    g_free(site->target);
    g_ptr_array_unref(site->files);
    g_hash_table_unref(site->originals);
    g_hash_table_unref(site->given);
    g_hash_table_unref(site->written);
    g_ptr_array_unref(site->removed);
    g_ptr_array_unref(site->withheld);
    g_ptr_array_unref(site->needs);
    g_free(site->doubt);
    g_free(site);
}

typedef struct {
    gint64 since_ns;
    gboolean found;
} InstallSearch;

/* A folder changes with any cache in it. A file that is linked from a shared store changes whenever
 * another project links it too. */
static gboolean find_installed(TreeNode *node, gpointer data)
{
    InstallSearch *search = data;

    if (search->found || packages_is_cache(node->name))
        return FALSE;
    search->found = !S_ISDIR(node->st.st_mode) && node->st.st_nlink == 1 &&
                    tree_changed_since(&node->st, search->since_ns);
    return TRUE;
}

gboolean site_installed_since(const ViewLayer *view, const char *target, gint64 since_ns)
{
    InstallSearch search = { .since_ns = since_ns };

    tree_walk(view->real, target, find_installed, &search);
    return search.found;
}

/* Reading */

static void read_package_json(SiteJudge *judge, const char *text)
{
    g_autoptr(cJSON) manifest = text ? json_parse(text, -1, NULL) : NULL;
    struct stat st;

    judge->has_members |= json_get(manifest, "workspaces") != NULL;
    /* Such a script patches or generates files in packages, at the user's install too. */
    if (json_get(json_get(manifest, "scripts"), "postinstall"))
        return;
    for (gsize i = 0; judge->site->target && i < G_N_ELEMENTS(node_receipts); i++) {
        g_autofree char *path = path_join(judge->site->target, node_receipts[i]);
        if (side_stat(judge->view, path, &st))
            judge->installed_ns = judge->installed_ns == G_MAXINT64
                                      ? time_ns(st.st_mtim)
                                      : MAX(judge->installed_ns, time_ns(st.st_mtim));
    }
}

static void read_files(SiteJudge *judge)
{
    const Site *site = judge->site;

    for (guint i = 0; i < site->files->len; i++) {
        const char *path = site->files->pdata[i];
        g_autofree char *text = side_text(judge->view, path);
        gpointer original;
        if (!g_hash_table_lookup_extended(site->originals, path, NULL, &original))
            original = text;
        manifest_read(path, text, judge->now);
        manifest_read(path, original, judge->before);
        if (text && ecosystem_locks_with(site->ecosystem, path))
            g_string_append(judge->locks, text);
        if (g_str_equal(path_name(path), "package.json"))
            read_package_json(judge, text);
        judge->has_members |= g_str_equal(path_name(path), "pnpm-workspace.yaml") ||
                              (text && strstr(text, "[tool.uv.workspace]"));
    }
}

static const Requirement *find(const GPtrArray *requirements, const char *name, const char *range)
{
    for (guint i = 0; i < requirements->len; i++) {
        const Requirement *each = requirements->pdata[i];
        if (g_str_equal(each->name, name) && (!range || g_str_equal(each->range, range)))
            return each;
    }
    return NULL;
}

static gboolean is_locked(const SiteJudge *judge, const char *word)
{
    const char *text = judge->locks->str;

    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if (at > text && strchr("\"' /@\n", at[-1]) && strchr("\"'@:(\n", at[strlen(word)]))
            return TRUE;
    return FALSE;
}

/* Judging packages */

static gboolean is_wanted(const SiteJudge *judge, const Package *package)
{
    gboolean is_python = judge->ours->format == PACKAGES_PYTHON;

    if (g_hash_table_contains(judge->reached, package->name) ||
        (is_python && (package->is_elsewhere || g_strv_contains(python_basics, package->name))))
        return TRUE;
    /* A lock file can be out of date, so it counts only for what the manifests cannot show. */
    return (judge->has_members || package->is_elsewhere) && is_locked(judge, package->name);
}

/* Whether the install would put the agent's version in place of the user's. */
static gboolean replaces_the_users(const SiteJudge *judge, const Package *ours)
{
    const Package *users = g_hash_table_lookup(judge->users->by_name, ours->name);
    const Requirement *asked = find(judge->now, ours->name, NULL);

    if (!users || (asked && !requirement_allows(asked, users->version)) ||
        (!g_str_equal(users->version, ours->version) && is_locked(judge, ours->version)))
        return TRUE;
    /* Without a lock, an install leaves alone a version that is still in range. */
    if (asked && *users->version && !judge->locks->len && !strpbrk(asked->range, "|:/@"))
        return g_str_equal(users->version, ours->version);
    return g_hash_table_size(judge->site->originals) > 0 || judge->site->is_member ||
           (*ours->version && g_str_equal(users->version, ours->version));
}

static gboolean is_by_hand(const SiteJudge *judge, const Package *package, const struct stat *st)
{
    const struct stat *receipt = g_hash_table_lookup(judge->site->written, package->receipt);
    struct stat users;

    if (!S_ISREG(st->st_mode))
        return FALSE;
    if (!receipt)
        return side_stat(judge->view, package->receipt, &users);
    return time_ns(st->st_mtim) > (judge->ours->format == PACKAGES_PYTHON
                                       ? time_ns(receipt->st_mtim)
                                       : judge->installed_ns);
}

static void judge_owner(gpointer path, gpointer data, gpointer judge_data)
{
    SiteJudge *judge = judge_data;
    const struct stat *st = data;
    const Package *package = packages_owner(judge->ours, path);
    gpointer why = NULL;

    if (!package || !st->st_mode || S_ISDIR(st->st_mode))
        return;
    if (!g_hash_table_lookup_extended(judge->verdicts, package->name, NULL, &why)) {
        if (!is_wanted(judge, package))
            why = NOT_DECLARED;
        else if (!replaces_the_users(judge, package))
            why = *package->version ? OTHER_VERSION : NOT_INSTALLED;
    }
    /* An install of what is nested in a package leaves that package's own receipt alone. */
    gboolean nested = judge->ours->format == PACKAGES_NODE &&
                      g_str_has_prefix(path, package->home) &&
                      strstr((char *)path + strlen(package->home), "/node_modules/") != NULL;
    if (nested ? time_ns(st->st_mtim) > judge->installed_ns : is_by_hand(judge, package, st))
        why = NOT_INSTALLED;
    g_hash_table_insert(judge->verdicts, package->name, why);
}

static void note_verdict(gpointer name, gpointer why, gpointer data)
{
    SiteJudge *judge = data;
    const Package *package = g_hash_table_lookup(judge->ours->by_name, name);
    g_autofree char *path = path_join(judge->ours->root, name);

    if (why)
        withheld_add(judge->site->withheld,
                     judge->ours->format == PACKAGES_NODE ? package->home : path, why);
    judge->gives_any |= !why;
}

/* What belongs to no package: the installer's own files, and what was put there by hand. */
static gboolean gives_unowned(const SiteJudge *judge, const char *path, const struct stat *st)
{
    const Site *site = judge->site;

    if (judge->ours->format == PACKAGES_NODE)
        return (judge->gives_any || g_hash_table_size(site->originals)) &&
               (!S_ISREG(st->st_mode) || time_ns(st->st_mtim) <= judge->installed_ns);
    g_autofree char *mark = path_join(site->target, "pyvenv.cfg");
    const struct stat *made = g_hash_table_lookup(site->written, mark);
    return made && made->st_mode &&
           (!path_within(path, judge->ours->root) || !S_ISREG(st->st_mode) ||
            g_str_has_prefix(path_name(path), "_virtualenv."));
}

static void judge_path(gpointer path, gpointer data, gpointer judge_data)
{
    SiteJudge *judge = judge_data;
    const struct stat *st = data;
    const Package *package = packages_owner(st->st_mode ? judge->ours : judge->users, path);
    gpointer why = NULL;
    gboolean give;

    if (S_ISDIR(st->st_mode)) /* It comes with the first file in it. */
        give = !package && gives_unowned(judge, path, st);
    else if (package && g_hash_table_lookup_extended(judge->verdicts, package->name, NULL, &why))
        give = !why;
    else if (package) /* The agent removed it, or a file of it. */
        give = !g_hash_table_contains(judge->reached, package->name) &&
               g_hash_table_size(judge->site->originals);
    else
        give = gives_unowned(judge, path, st);
    if (give)
        g_hash_table_add(judge->site->given, path);
    else if (!package && S_ISREG(st->st_mode) && *path_name(path) != '.')
        withheld_add(judge->site->withheld, path, NOT_INSTALLED);
}

static void add_if_owned(gpointer path, gpointer owner, gpointer data)
{
    const SiteJudge *judge = data;
    const Package *package = owner;
    struct stat st;

    if (!find(judge->before, package->name, NULL) || is_wanted(judge, package) ||
        !side_stat(judge->view, path, &st))
        return;
    if (g_str_equal(path, package->home) && !g_hash_table_contains(judge->verdicts, package->name))
        withheld_add(judge->site->withheld, path, NOT_DECLARED " any more");
    /* Python's packages can share folders. */
    if (!S_ISDIR(st.st_mode) || g_str_equal(path, package->home))
        g_ptr_array_add(judge->site->removed, g_strdup(path));
}

/* Doubts */

static gboolean user_installed_after(const SiteJudge *judge, const char *file)
{
    struct stat st;

    return side_stat(judge->view, file, &st) &&
           site_installed_since(judge->view.layer, judge->site->target, time_ns(st.st_mtim));
}

static gboolean is_given(const SiteJudge *judge, const char *name)
{
    gpointer why = NULL;

    return g_hash_table_lookup_extended(judge->verdicts, name, NULL, &why) && !why;
}

static void doubt_requirement(SiteJudge *judge, const Requirement *asked, gboolean is_new)
{
    Site *site = judge->site;
    gboolean given = is_given(judge, asked->name);
    const Package *package =
        g_hash_table_lookup(given ? judge->ours->by_name : judge->users->by_name, asked->name);

    if (site->doubt || asked->optional || !(is_new || given) || (!package && site->is_member))
        return;
    if (!package)
        site->doubt = g_strdup_printf("%s asks for %s, which is not installed in %s", asked->file,
                                      asked->name, site->target);
    else if (!requirement_allows(asked, package->version))
        site->doubt = g_strdup_printf("%s asks for %s %s, but %s has %s", asked->file, asked->name,
                                      asked->range, site->target, package->version);
    else if (!given && !*package->version && !user_installed_after(judge, asked->file))
        site->doubt = g_strdup_printf("%s asks for %s %s, and %s was installed before that",
                                      asked->file, asked->name, asked->range, site->target);
}

static void doubt_locks(SiteJudge *judge)
{
    Site *site = judge->site;

    for (guint i = 0; i < site->files->len && !site->doubt; i++) {
        const char *path = site->files->pdata[i];
        if (ecosystem_locks_with(site->ecosystem, path) &&
            g_hash_table_lookup(site->originals, path) && !g_hash_table_size(site->written) &&
            !user_installed_after(judge, path))
            site->doubt = g_strdup_printf("%s changed after %s was installed", path, site->target);
    }
}

/* Sites */

static void give_path(gpointer path, gpointer st G_GNUC_UNUSED, gpointer given)
{
    g_hash_table_add(given, path);
}

/* Where the packages cannot be read, the folder is given whole or not at all. */
static void judge_whole(SiteJudge *judge)
{
    Site *site = judge->site;
    struct stat st;

    if (site->files->len && (g_hash_table_size(site->originals) ||
                             !tree_stat(judge->view.layer->real, site->target, &st)))
        g_hash_table_foreach(site->written, give_path, site->given);
    else if (g_hash_table_size(site->written))
        withheld_add(site->withheld, site->target,
                     site->files->len ? "no manifest changed" : NOT_DECLARED);
}

static void judge_packages(SiteJudge *judge)
{
    Site *site = judge->site;
    PackageFormat format = site->ecosystem->format;

    judge->ours = packages_read(judge->view, site->target, format);
    judge->users = packages_read((LayerSide){ judge->view.layer, TRUE }, site->target, format);
    judge->reached = packages_reach(judge->ours, judge->now);
    g_hash_table_foreach(site->written, judge_owner, judge);
    g_hash_table_foreach(judge->verdicts, note_verdict, judge);
    g_hash_table_foreach(site->written, judge_path, judge);
    if (g_hash_table_size(site->originals))
        g_hash_table_foreach(judge->users->owners, add_if_owned, judge);
}

/* Several lists can name one package, and the install should not take them all for its sake. */
static gboolean comes_another_way(const SiteJudge *judge, const Requirement *asked)
{
    if (asked->extras)
        return FALSE;
    for (guint i = 0; i < judge->now->len; i++) {
        const Requirement *other = judge->now->pdata[i];
        if (g_str_equal(other->name, asked->name) &&
            !find(judge->before, other->name, other->range))
            return TRUE;
    }
    return find(judge->site->needs, asked->name, NULL) != NULL;
}

void site_judge(Site *site, ViewLayer *view)
{
    g_autoptr(GPtrArray) now = g_ptr_array_new_with_free_func(requirement_free);
    g_autoptr(GPtrArray) before = g_ptr_array_new_with_free_func(requirement_free);
    g_autoptr(GHashTable) verdicts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) locks = g_string_new(NULL);
    SiteJudge judge = { .site = site,
                        .view = { view, FALSE },
                        .now = now,
                        .before = before,
                        .locks = locks,
                        .verdicts = verdicts,
                        .installed_ns = G_MAXINT64 };

    if (!g_hash_table_size(site->written) && !g_hash_table_size(site->originals))
        return;
    read_files(&judge);
    if (site->target && site->files->len && site->ecosystem->format != PACKAGES_UNREAD)
        judge_packages(&judge);
    else if (site->target)
        judge_whole(&judge);
    for (guint i = 0; i < now->len; i++) {
        const Requirement *asked = now->pdata[i];
        gboolean is_new = !find(before, asked->name, asked->range);
        if (judge.ours)
            doubt_requirement(&judge, asked, is_new);
        if (is_new || (is_given(&judge, asked->name) && !comes_another_way(&judge, asked)))
            g_ptr_array_add(site->needs, g_ptr_array_steal_index(now, i--));
    }
    if (site->target)
        doubt_locks(&judge);
    g_clear_pointer(&judge.reached, g_hash_table_unref);
    g_clear_pointer(&judge.ours, packages_free);
    g_clear_pointer(&judge.users, packages_free);
}
