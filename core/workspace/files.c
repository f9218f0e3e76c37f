/* Reading and writing the view from outside, which needs no sandbox. */
#include <errno.h>
#include <fnmatch.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/workspace/private.h"

enum {
    MAX_LINKS = 40,
};

/* What follows `folder` in an absolute path, or NULL if the path is not within it. */
static const char *below(const char *path, const char *folder)
{
    if (!path_within(path, folder))
        return NULL;
    path += strlen(folder);
    return path + (*path == '/');
}

/* Without bubblewrap, commands see the project at the copy's path, and print that. */
static const char *in_project(const Workspace *ws, const char *absolute)
{
    const char *inside = below(absolute, ws->layers[0]->own_path);

    if (!inside && ws->project->alias)
        inside = below(absolute, ws->project->alias);
    return inside ? inside : below(absolute, ws->project->root);
}

/* What commands call their folder for temporary files. Without mounts it cannot be /tmp. */
static const char *tmp_name(const Workspace *ws)
{
    const char *folder = sandbox_tmp_folder(ws->sandbox);

    return folder && sandbox_confinement(ws->sandbox)->confinement == CONFINE_BUBBLEWRAP ? "/tmp"
                                                                                         : folder;
}

/* The project, or an added folder, may itself be in /tmp. */
static const char *in_tmp(const Workspace *ws, const char *absolute)
{
    if (!tmp_name(ws) || in_project(ws, absolute) ||
        (g_str_equal(tmp_name(ws), "/tmp") && sandbox_is_added(ws->sandbox, absolute)))
        return NULL;
    return below(absolute, tmp_name(ws));
}

static char *link_at(Workspace *ws, const char *absolute)
{
    const char *path = in_project(ws, absolute);
    ViewLayer *layer = ws->layers[0];
    struct stat st;

    if (in_tmp(ws, absolute)) {
        g_auto(Fd) tmp = tree_root(sandbox_tmp_folder(ws->sandbox));
        if (tree_stat(tmp, in_tmp(ws, absolute), &st))
            return S_ISLNK(st.st_mode) ? tree_read_link(tmp, in_tmp(ws, absolute)) : NULL;
    }
    if (!path)
        return g_file_read_link(absolute, NULL);
    int root = layer->ops->locate(layer, path, &st);
    return S_ISLNK(st.st_mode) ? tree_read_link(root, path) : NULL;
}

/* The absolute path without links, as the kernel would find it in the view. */
static char *follow(Workspace *ws, const char *from, const char *path, int *links)
{
    g_autofree char *at = g_strdup(g_path_is_absolute(path) ? "/" : from);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);

    for (char **name = names; *name && *links <= MAX_LINKS; name++) {
        g_autofree char *folder = at;
        at = g_canonicalize_filename(**name ? *name : ".", folder);
        g_autofree char *target = link_at(ws, at);
        if (target && ++*links <= MAX_LINKS) {
            g_free(at);
            at = follow(ws, folder, target, links);
        }
    }
    return g_steal_pointer(&at);
}

/* A model copies paths from its commands and their output, which may be another machine's. */
static char *as_named_here(const Workspace *ws, const char *path)
{
    const char *there = sandbox_root_there(ws->sandbox);

    if (tmp_name(ws) && path_within(path, "$TMPDIR"))
        return g_strconcat(tmp_name(ws), path + strlen("$TMPDIR"), NULL);
    if (there && below(path, there) && !in_project(ws, path))
        return g_build_filename(ws->project->root, below(path, there), NULL);
    return g_strdup(path);
}

char *workspace_resolve(Workspace *ws, const char *path, GError **error)
{
    int links = 0;

    if (!sync_ready(ws, error))
        return NULL;
    if (strlen(path) >= PATH_MAX) {
        error_set(error, BELAY_ERROR_ARGUMENT, "A path has fewer than %d bytes.", PATH_MAX);
        return NULL;
    }
    g_autofree char *given = as_named_here(ws, path);
    g_autofree char *absolute = follow(ws, ws->project->start, given, &links);
    const char *inside = in_project(ws, absolute);
    g_autofree char *real = inside ? g_build_filename(ws->project->root, inside, NULL) : NULL;
    if (links > MAX_LINKS)
        error_set(error, BELAY_ERROR_ARGUMENT, "The links in %s go in a circle.", path);
    else if (in_tmp(ws, absolute))
        return g_steal_pointer(&absolute);
    else if ((real || sandbox_is_added(ws->sandbox, absolute)) &&
             sandbox_hides(ws->sandbox, real ? real : absolute))
        error_set(error, BELAY_ERROR_ARGUMENT,
                  "%s is hidden from the agent: it holds belay's state or the user's keys, or "
                  "[sandbox] hidden names it.",
                  path);
    else if (inside)
        return g_strdup(*inside ? inside : ".");
    else if (sandbox_is_added(ws->sandbox, absolute))
        return g_steal_pointer(&absolute);
    else
        error_set(
            error, BELAY_ERROR_ARGUMENT,
            "%s is outside the project, %s. For a file of the project's, give a relative path. "
            "Only commands can reach system folders.%s",
            path, ws->project->root,
            !tmp_name(ws)                       ? ""
            : g_str_equal(tmp_name(ws), "/tmp") ? " For a scratch file, use /tmp."
                                                : " For a scratch file, use $TMPDIR/NAME.");
    return NULL;
}

/* Where a path of the model's is on disk. */
typedef struct {
    char *resolved;
    const char *path; /* Under `root`. */
    gboolean outside; /* The project: in an added folder, or among the temporary files. */
    gboolean temporary;
    int root; /* -1 if nothing is there. */
    int owned;
    struct stat st;
} ViewLocation;

static void place_clear(ViewLocation *place)
{
    if (place->outside && place->owned >= 0)
        close(place->owned);
    g_free(place->resolved);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ViewLocation, place_clear)

static gboolean find(Workspace *ws, const char *path, ViewLocation *place, GError **error)
{
    ViewLayer *layer = ws->layers[0];

    place->resolved = workspace_resolve(ws, path, error);
    if (!place->resolved)
        return FALSE;
    place->outside = g_path_is_absolute(place->resolved);
    place->temporary = place->outside && in_tmp(ws, place->resolved);
    place->path = place->temporary
                      ? in_tmp(ws, place->resolved)
                      : place->resolved + (place->outside || g_str_equal(place->resolved, "."));
    if (place->outside) {
        place->owned = tree_root(place->temporary ? sandbox_tmp_folder(ws->sandbox) : "/");
        place->root = tree_stat(place->owned, place->path, &place->st) ? place->owned : -1;
    } else {
        place->root = layer->ops->locate(layer, place->path, &place->st);
    }
    return TRUE;
}

static gboolean exists(const ViewLocation *place, const char *path, GError **error)
{
    return place->root >= 0 || error_set(error, BELAY_ERROR_NOT_FOUND, "%s does not exist.", path);
}

static gboolean is_regular(const ViewLocation *place, const char *path, GError **error)
{
    return S_ISREG(place->st.st_mode) ||
           error_set(error, BELAY_ERROR_ARGUMENT, "%s is %s, not a file.", path,
                     S_ISDIR(place->st.st_mode) ? "a folder" : "a device, pipe or socket");
}

int workspace_open_file(Workspace *ws, const char *path, GError **error)
{
    g_auto(ViewLocation) place = { 0 };

    if (!find(ws, path, &place, error) || !exists(&place, path, error) ||
        !is_regular(&place, path, error))
        return -1;
    int fd = tree_open(place.root, place.path);
    if (fd < 0)
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot read %s", path);
    return fd;
}

GBytes *workspace_read(Workspace *ws, const char *path, gsize max_bytes, GError **error)
{
    g_auto(Fd) fd = workspace_open_file(ws, path, error);
    struct stat st;

    if (fd < 0)
        return NULL;
    if (fstat(fd, &st) == 0 && (gsize)st.st_size > max_bytes) {
        g_autofree char *limit = g_format_size(max_bytes);
        error_set(error, BELAY_ERROR_ARGUMENT, "%s is larger than %s. Use a command on it.", path,
                  limit);
        return NULL;
    }
    GBytes *content = tree_read(fd, max_bytes);
    if (!content)
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot read %s", path);
    return content;
}

static gboolean fill(int fd, GBytes *content)
{
    return fd >= 0 && tree_write(fd, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
}

static gboolean write_in_place(int root, const char *path, GBytes *content)
{
    g_autofree char *folder = path_parent(path);
    g_auto(Fd) parent = tree_make_folder(root, folder);
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    g_auto(Fd) fd = parent < 0 ? -1 : openat(parent, path_name(path), flags, 0666);

    return fill(fd, content);
}

static gboolean write_unmounted(Workspace *ws, const ViewLocation *place, GBytes *content)
{
    ViewLayer *layer = ws->layers[0];

    sandbox_release(ws->sandbox);
    paths_remove_at(layer->home, LAYER_STAGED);
    g_auto(Fd) fd =
        openat(layer->home, LAYER_STAGED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fill(fd, content) &&
           (place->root < 0 || fchmod(fd, place->st.st_mode & ACCESSPERMS) == 0) &&
           sync_place(ws, layer, place->path);
}

static gboolean has_room_for(ViewLayer *layer, const char *path, GError **error)
{
    g_autofree char *above = path_parent(path);
    struct stat st;

    if (!*above)
        return TRUE;
    if (layer->ops->locate(layer, above, &st) < 0)
        return has_room_for(layer, above, error);
    if (S_ISDIR(st.st_mode) && !(st.st_mode & S_IWUSR))
        return error_set(error, BELAY_ERROR_ARGUMENT, "The folder %s is read-only.", above);
    return S_ISDIR(st.st_mode) || error_set(error, BELAY_ERROR_ARGUMENT,
                                            "%s is a file, so nothing can be inside it.", above);
}

gboolean workspace_write(Workspace *ws, const char *path, GBytes *content, GError **error)
{
    g_auto(ViewLocation) place = { 0 };

    if (!find(ws, path, &place, error))
        return FALSE;
    if (place.outside && !place.temporary)
        return error_set(error, BELAY_ERROR_ARGUMENT, "%s is in a folder added for reading only.",
                         path);
    if (g_str_has_suffix(path, "/"))
        return error_set(error, BELAY_ERROR_ARGUMENT, "%s names a folder, not a file.", path);
    if (place.temporary)
        return (place.root < 0 || is_regular(&place, path, error)) &&
               (write_in_place(place.owned, place.path, content) ||
                error_set_errno(error, BELAY_ERROR_FAILED, "Cannot write %s", path));
    if (!(place.root < 0 ? has_room_for(ws->layers[0], place.path, error)
                         : is_regular(&place, path, error)) ||
        !fault_allows("a file in the view", error))
        return FALSE;
    /* A job's mount sees only what is written through it, and its watchers expect no less. */
    gboolean held = sandbox_is_held(ws->sandbox);
    int view = held ? sandbox_view_fd(ws->sandbox, error) : -1;
    if (held && view < 0)
        return FALSE;
    named_read_file(ws, place.path);
    ws->touched = TRUE;
    return (held ? write_in_place(view, place.path, content)
                 : write_unmounted(ws, &place, content)) ||
           error_set_errno(error, BELAY_ERROR_FAILED, "Cannot write %s", path);
}

GPtrArray *workspace_list(Workspace *ws, const char *path, GError **error)
{
    g_auto(ViewLocation) place = { 0 };
    struct stat st;

    if (!find(ws, path, &place, error) || !exists(&place, path, error))
        return NULL;
    g_auto(Fd) folder = tree_folder(place.root, place.path);
    if (folder < 0) {
        error_set_errno(error, BELAY_ERROR_ARGUMENT, "Cannot list %s", path);
        return NULL;
    }
    if (!place.outside)
        return layer_list(ws->layers[0], place.path);
    GPtrArray *names = tree_list(folder, -1);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        tree_stat(folder, name, &st);
        names->pdata[i] = g_strconcat(name, S_ISDIR(st.st_mode) ? "/" : "", NULL);
    }
    return names;
}

/* The user's files */

typedef struct {
    Workspace *ws;
    GPtrArray *paths;
    guint max;
} UserFileSearch;

static gboolean add_if_shown(TreeNode *real, gpointer data)
{
    UserFileSearch *search = data;
    ViewLayer *layer = search->ws->layers[0];
    struct stat st;

    if (search->paths->len >= search->max || g_strcmp0(real->path, search->ws->hidden) == 0 ||
        layer->ops->locate(layer, real->path, &st) < 0)
        return FALSE;
    if (!S_ISDIR(real->st.st_mode) && !S_ISDIR(st.st_mode))
        g_ptr_array_add(search->paths, g_strdup(real->path));
    return TRUE;
}

static void add_match(UserFileSearch *search, const char *absolute)
{
    const ViewLayer *layer = search->ws->layers[0];
    const char *path = in_project(search->ws, absolute);
    TreeNode node = { .path = path || !path_within(layer->real_path, absolute) ? path : "" };

    if (node.path && tree_stat(layer->real, node.path, &node.st) && add_if_shown(&node, search))
        tree_walk(layer->real, node.path, add_if_shown, search);
}

/* The names in `folder` that one level of a shell pattern stands for. */
static GPtrArray *names_for(Workspace *ws, const char *folder, const char *pattern)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const char *inside = in_project(ws, folder);

    g_ptr_array_add(names, g_strdup(*pattern ? pattern : "."));
    if (!strpbrk(pattern, "*?[\\"))
        return names;
    g_autoptr(GPtrArray) all =
        inside ? layer_list(ws->layers[0], inside) : g_ptr_array_new_with_free_func(g_free);
    const char *towards = inside ? NULL : below(ws->project->root, folder);
    if (towards)
        g_ptr_array_add(all, g_strdup(towards));
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *name = g_strndup(all->pdata[i], strcspn(all->pdata[i], "/"));
        if (!g_str_equal(name, pattern) && fnmatch(pattern, name, FNM_PERIOD) == 0)
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

static void expand(UserFileSearch *search, const char *folder, char *const *levels)
{
    g_autoptr(GPtrArray) names = names_for(search->ws, folder, *levels);

    for (guint i = 0; i < names->len && search->paths->len < search->max; i++) {
        int links = 0;
        /* Removing a link leaves what it points to. */
        g_autofree char *next = levels[1] ? follow(search->ws, folder, names->pdata[i], &links)
                                          : g_canonicalize_filename(names->pdata[i], folder);
        if (levels[1])
            expand(search, next, levels + 1);
        else
            add_match(search, next);
    }
}

GPtrArray *workspace_user_files(Workspace *ws, const char *pattern, guint max)
{
    UserFileSearch search = { ws, g_ptr_array_new_with_free_func(g_free), max };
    g_auto(GStrv) levels = g_strsplit(pattern, "/", -1);

    if (*levels && strlen(pattern) < PATH_MAX && sync_ready(ws, NULL))
        expand(&search, g_path_is_absolute(pattern) ? "/" : ws->project->start, levels);
    g_ptr_array_sort(search.paths, text_compare);
    return search.paths;
}
