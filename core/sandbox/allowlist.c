#include "core/sandbox/allowlist.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/path-text.h"
#include "core/base/paths.h"
#include "core/base/string-list.h"
#include "core/base/text.h"

/* By name, and never all of /: a socket can be connected to through a read-only mount. */
static const char *const system_folders[] = {
    "/usr",          "/bin",
    "/sbin",         "/lib",
    "/lib32",        "/lib64",
    "/libx32",       "/etc",
    "/opt",          "/nix/store",
    "/gnu/store",    "/run/current-system",
    "/var/lib/dpkg", "/sys/devices/system",
};

/* File modes keep these from an ordinary user, but not from root. */
static const char *const system_secrets[] = {
    "shadow",
    "shadow-",
    "gshadow",
    "gshadow-",
    "ssh",
    "ssl/private",
    "pki/tls/private",
    "letsencrypt",
    "wireguard",
    "krb5.keytab",
    "kubernetes",
    "apt/auth.conf",
    "apt/auth.conf.d",
    "NetworkManager/system-connections",
};

/* Commands see the real HOME only when it is the project or an added folder. These stay hidden. */
static const char *const home_secrets[] = {
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".password-store",
    ".config/gh",
    ".config/gcloud",
    ".local/share/keyrings",
};

const char *path_below(const char *path, const char *folder)
{
    gsize length = g_str_equal(folder, "/") ? 0 : strlen(folder);

    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

static void allowed_path_free(gpointer data)
{
    AllowedPath *allowed = data;

    g_free(allowed->path);
    g_free(allowed->real);
    g_free(allowed);
}

gboolean allowlist_hides(const Allowlist *allowlist, const char *real)
{
    const char *root = allowlist->project->root;

    for (guint i = 0; i < allowlist->hidden->len; i++) {
        const char *hidden = allowlist->hidden->pdata[i];
        /* A project may lie in a hidden folder, such as ~/.config/belay. */
        if (path_below(real, hidden) && !(path_below(real, root) && path_below(root, hidden)))
            return TRUE;
    }
    return FALSE;
}

gboolean allowlist_is_added(const Allowlist *allowlist, const char *real)
{
    for (char **folder = allowlist->added; *folder; folder++)
        if (path_below(real, *folder))
            return TRUE;
    return FALSE;
}

/* The folders that hold journals and sessions' tokens, without links. Each may be a link to
 * another disk. */
static GPtrArray *list_state_folders(const Project *project)
{
    g_autofree char *state = paths_state(NULL);
    g_autofree char *shared = paths_state("projects");
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    const char *const named[] = { state, shared, project->state_dir };

    for (gsize i = 0; i < G_N_ELEMENTS(named); i++) {
        char *real = realpath(named[i], NULL);
        gboolean inside =
            real && folders->len && path_below(real, folders->pdata[folders->len - 1]);
        if (real && !inside)
            g_ptr_array_add(folders, real);
        else
            g_free(real);
    }
    return folders;
}

static gboolean is_state(const Allowlist *allowlist, const char *real)
{
    g_autoptr(GPtrArray) folders = list_state_folders(allowlist->project);

    for (guint i = 0; i < folders->len; i++)
        if (path_below(real, folders->pdata[i]))
            return TRUE;
    return FALSE;
}

const AllowedPath *allowlist_add(Allowlist *allowlist, AllowedKind kind, const char *path)
{
    g_autofree char *real = g_path_is_absolute(path) ? realpath(path, NULL) : NULL;
    g_autofree char *clean = real ? g_canonicalize_filename(path, NULL) : NULL;

    if (!real || path_below(real, allowlist->project->root) ||
        path_below(clean, allowlist->project->root))
        return NULL;
    if (kind != ALLOWED_SOCKET && allowlist_hides(allowlist, real))
        return NULL;
    for (guint i = 0; i < allowlist->paths->len; i++) {
        const AllowedPath *other = allowlist->paths->pdata[i];
        /* A system folder does not stand in for a toolchain, which needs a writable layer, nor for
         * a path under HOME, over which the sandbox mounts its own. */
        gboolean covers = other->kind != ALLOWED_SYSTEM ||
                          (kind != ALLOWED_TOOLCHAIN && !path_below(clean, allowlist->home));
        if (covers && path_below(clean, other->path))
            return NULL;
    }
    AllowedPath *allowed = g_new(AllowedPath, 1);
    *allowed = (AllowedPath){ kind, g_steal_pointer(&clean), g_steal_pointer(&real) };
    g_ptr_array_add(allowlist->paths, allowed);
    return allowed;
}

void allowlist_hide(Allowlist *allowlist, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *real = realpath(path, NULL);

    if (real)
        g_ptr_array_add(allowlist->hidden, real);
}

static void split(const GPtrArray *left_out, const char *real, GPtrArray *parts)
{
    gboolean holds_one = FALSE;

    for (guint i = 0; i < left_out->len; i++) {
        const char *rest = path_below(left_out->pdata[i], real);
        if (rest && !*rest)
            return;
        holds_one |= rest != NULL;
    }
    if (!holds_one) {
        g_ptr_array_add(parts, g_strdup(real));
        return;
    }
    g_autoptr(GDir) folder = g_dir_open(real, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(real, name, NULL);
        if (!g_file_test(child, G_FILE_TEST_IS_SYMLINK))
            split(left_out, child, parts);
    }
}

GPtrArray *path_split_around(const char *real, const GPtrArray *left_out)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);

    split(left_out, real, parts);
    return parts;
}

/* Adds the shortest start of `path` that leads into the project through a link. */
static void add_alias(Allowlist *allowlist, const char *path)
{
    const char *root = allowlist->project->root;
    g_autofree char *clean = g_canonicalize_filename(path, "/");
    g_autofree char *direct = allowlist_without_alias(allowlist, clean);

    if (!g_path_is_absolute(path) || path_below(direct, root))
        return;
    for (const char *end = clean; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *start = g_strndup(clean, end - clean);
        g_autofree char *real = realpath(start, NULL);
        if (real && path_below(real, root)) {
            AllowedPath alias = { ALLOWED_ALIAS, g_steal_pointer(&start), g_steal_pointer(&real) };
            g_ptr_array_add(allowlist->aliases, g_memdup2(&alias, sizeof alias));
            return;
        }
    }
}

/* A shell keeps the links in PWD, and so an environment that was activated there has them too. */
static void add_aliases(Allowlist *allowlist)
{
    if (g_getenv("PWD"))
        add_alias(allowlist, g_getenv("PWD"));
    for (char **pair = allowlist->offline_environment; *pair; pair++) {
        g_auto(GStrv) paths = g_strsplit(strchr(*pair, '=') + 1, ":", -1);
        for (char **path = paths; *path; path++)
            add_alias(allowlist, *path);
    }
}

char *allowlist_without_alias(const Allowlist *allowlist, const char *path)
{
    for (guint i = 0; i < allowlist->aliases->len; i++) {
        const AllowedPath *alias = allowlist->aliases->pdata[i];
        const char *rest = path_below(path, alias->path);
        if (rest)
            return g_strconcat(alias->real, rest, NULL);
    }
    return g_strdup(path);
}

static char *expand(const Allowlist *allowlist, const char *path)
{
    const char *rest = path_below(path, "~");

    return rest ? g_strconcat(allowlist->home, rest, NULL)
                : g_canonicalize_filename(path, allowlist->project->start);
}

/* Allows a path as it was named and also without links, since programs may use either (/var/run or
 * /run, say). Returns the one without links, or NULL. */
static char *allow_named(Allowlist *allowlist, AllowedKind kind, const char *name)
{
    g_autofree char *path = expand(allowlist, name);
    char *real = realpath(path, NULL);

    if (real) {
        allowlist_add(allowlist, kind, real);
        allowlist_add(allowlist, kind, path);
    }
    return real;
}

static gboolean add_folders(Allowlist *allowlist, const Settings *settings, GError **error)
{
    allowlist->added = settings_list(settings, "sandbox", "read_only", NULL);
    for (char **name = allowlist->added; *name; name++) {
        char *real = allow_named(allowlist, ALLOWED_FOLDER, *name);
        if (!real)
            return error_set_errno(error, BELAY_ERROR_USAGE,
                                   "Correct --add-dir or [sandbox] read_only, which names %s",
                                   *name);
        g_free(*name);
        *name = real;
        if (allowlist_hides(allowlist, real))
            return error_set(error, BELAY_ERROR_USAGE,
                             "%s is kept from commands, so it cannot be added. Copy what they need "
                             "to another folder.",
                             real);
        if (g_str_equal(real, "/"))
            return error_set(error, BELAY_ERROR_USAGE,
                             "Adding / would let commands reach every socket on this machine. "
                             "Name the folders that they need.");
    }
    return TRUE;
}

static gboolean add_services(Allowlist *allowlist, const Settings *settings, GError **error)
{
    g_auto(GStrv) sockets = settings_list(settings, "sandbox", "sockets", NULL);
    g_auto(GStrv) ports = settings_list(settings, "sandbox", "ports", NULL);

    for (char **name = sockets; *name; name++) {
        g_autofree char *real = allow_named(allowlist, ALLOWED_SOCKET, *name);
        if (real && is_state(allowlist, real))
            return error_set(error, BELAY_ERROR_USAGE,
                             "[sandbox] sockets names %s, which is in belay's state folder. "
                             "Commands could answer their own gates there, so remove it.",
                             real);
    }
    for (char **text = ports; *text; text++) {
        guint64 number;
        if (!g_ascii_string_to_unsigned(*text, 10, 1024, G_MAXUINT16, &number, NULL))
            return error_set(error, BELAY_ERROR_USAGE,
                             "[sandbox] ports holds \"%s\". Give numbers from 1024 to 65535, with "
                             "semicolons between them.",
                             *text);
        int port = (int)number;
        if (!g_strv_contains((const char *const *)text + 1, *text))
            g_array_append_val(allowlist->ports, port);
    }
    return TRUE;
}

/* Where `path` is without links, or will be once it exists. `links` counts those followed. */
static char *resolve_ahead(const char *path, int *links)
{
    const int max_links = 40;
    char *real = realpath(path, NULL);

    if (real)
        return real;
    g_autofree char *clean = g_canonicalize_filename(path, "/");
    g_autofree char *folder = g_path_get_dirname(clean);
    g_autofree char *parent = resolve_ahead(folder, links);
    g_autofree char *place = g_build_filename(parent, path_name(clean), NULL);
    g_autofree char *target = g_file_read_link(place, NULL);
    if (!target || ++*links > max_links)
        return g_steal_pointer(&place);
    g_autofree char *next = g_canonicalize_filename(target, parent);
    return resolve_ahead(next, links);
}

static void hide_secrets(Allowlist *allowlist, const Settings *settings)
{
    g_auto(GStrv) chosen = settings_list(settings, "sandbox", "hidden", NULL);
    g_autofree char *config = paths_config(NULL);

    for (char **name = chosen; *name; name++) {
        g_autofree char *path = expand(allowlist, *name);
        g_ptr_array_add(allowlist->hidden, resolve_ahead(path, &(int){ 0 }));
    }
    g_ptr_array_extend_and_steal(allowlist->hidden, list_state_folders(allowlist->project));
    allowlist_hide(allowlist, config, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(system_secrets); i++)
        allowlist_hide(allowlist, "/etc", system_secrets[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(home_secrets); i++)
        allowlist_hide(allowlist, allowlist->home, home_secrets[i]);
}

/* A state folder inside the project is covered by a mount. One that is the project cannot be. */
static gboolean check_project(const Allowlist *allowlist, GError **error)
{
    const char *root = allowlist->project->root;
    g_autofree char *named = paths_state("projects");
    g_autofree char *projects = realpath(named, NULL);
    g_autoptr(GPtrArray) folders = list_state_folders(allowlist->project);

    if (string_list_has(folders, root) || (projects && path_below(root, projects)))
        return error_set(error, BELAY_ERROR_USAGE,
                         "%s holds belay's own journals, which commands must not read. Start belay "
                         "in another folder, or set XDG_STATE_HOME to one.",
                         root);
    return TRUE;
}

Allowlist *allowlist_new(const Project *project, const Settings *settings, GError **error)
{
    g_autoptr(Allowlist) allowlist = g_new0(Allowlist, 1);

    allowlist->project = project;
    allowlist->home = g_canonicalize_filename(g_get_home_dir(), NULL);
    if (g_str_equal(allowlist->home, "/")) {
        /* As Docker sets it for a user with no account. */
        text_assign(&allowlist->home, "/home/belay");
    }
    allowlist->paths = g_ptr_array_new_with_free_func(allowed_path_free);
    allowlist->aliases = g_ptr_array_new_with_free_func(allowed_path_free);
    allowlist->hidden = g_ptr_array_new_with_free_func(g_free);
    allowlist->ports = g_array_new(FALSE, FALSE, sizeof(int));
    hide_secrets(allowlist, settings);
    for (gsize i = 0; i < G_N_ELEMENTS(system_folders); i++)
        allowlist_add(allowlist, ALLOWED_SYSTEM, system_folders[i]);
    allowlist_add_toolchains(allowlist);
    if (!check_project(allowlist, error) || !add_folders(allowlist, settings, error) ||
        !add_services(allowlist, settings, error))
        return NULL;
    allowlist_add_environment(allowlist, settings);
    add_aliases(allowlist);
    return g_steal_pointer(&allowlist);
}

void allowlist_free(Allowlist *allowlist)
{
    g_free(allowlist->home);
    g_ptr_array_unref(allowlist->paths);
    g_ptr_array_unref(allowlist->aliases);
    g_ptr_array_unref(allowlist->hidden);
    g_strfreev(allowlist->added);
    g_array_unref(allowlist->ports);
    g_strfreev(allowlist->offline_environment);
    g_strfreev(allowlist->online_environment);
    g_free(allowlist);
}
