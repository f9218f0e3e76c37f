/* Builds a command's Landlock rules. The kernel's names are repeated here, as the headers that
 * belay is built against may be older than the kernel that it runs on. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/sandbox/local-private.h"

enum {
    FS_EXECUTE = 1 << 0,
    FS_WRITE_FILE = 1 << 1,
    FS_READ_FILE = 1 << 2,
    FS_READ_DIR = 1 << 3,
    FS_FIRST_SET = (1 << 13) - 1,
    FS_REFER = 1 << 13,
    FS_TRUNCATE = 1 << 14,
    FS_CONNECT_UNIX = 1 << 16,
    FS_READ = FS_EXECUTE | FS_READ_FILE | FS_READ_DIR,
    FS_OF_A_FILE = FS_EXECUTE | FS_WRITE_FILE | FS_READ_FILE | FS_TRUNCATE | FS_CONNECT_UNIX,
};
enum {
    NET_CONNECT_TCP = 1 << 1
};
enum {
    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1
};
enum {
    RULE_PATH = 1,
    RULE_PORT = 2
};
enum {
    ASK_VERSION = 1
};
/* The version that brought each. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_TCP = 4,
    ABI_SCOPES = 6,
    ABI_UNIX = 9
};

typedef struct {
    guint64 files, network, scopes;
} Handled;

typedef struct __attribute__((packed)) {
    guint64 access;
    gint32 fd;
} PathRule;

typedef struct {
    guint64 access, port;
} PortRule;

typedef struct {
    int fd;
    guint64 files; /* All the rights that this kernel knows. */
} Ruleset;

/* The devices that commands may use. /dev/pts is left out, since it holds the user's own terminals.
 */
static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/shm",
};

int landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
    /* Lets the tests hold belay to what an older kernel offers. */
    const char *cap = g_getenv("BELAY_LANDLOCK_ABI");

    return (int)MAX(cap ? MIN(abi, g_ascii_strtoll(cap, NULL, 10)) : abi, 0);
}

/* A rule that cannot be added leaves its path closed, which is safe. */
static void allow(const Ruleset *rules, const char *path, guint64 access)
{
    PathRule rule = { access & rules->files, open(path, O_PATH | O_CLOEXEC) };
    struct stat status;

    if (rule.fd < 0)
        return;
    if (fstat(rule.fd, &status) == 0 && !S_ISDIR(status.st_mode))
        rule.access &= FS_OF_A_FILE;
    syscall(SYS_landlock_add_rule, rules->fd, RULE_PATH, &rule, 0);
    close(rule.fd);
}

static void allow_path(const Ruleset *rules, const Allowlist *allowlist, const AllowedPath *allowed)
{
    g_autoptr(GPtrArray) parts = path_split_around(allowed->real, allowlist->hidden);

    allow(rules, allowed->real, FS_READ_DIR);
    for (guint i = 0; i < parts->len; i++)
        allow(rules, parts->pdata[i],
              FS_READ | (allowed->kind == ALLOWED_SOCKET ? FS_CONNECT_UNIX : 0));
}

/* The folders that commands may write to. */
static GPtrArray *list_own_folders(const LocalSandbox *sandbox, const MountedView *view)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(folders, scratch_folder(sandbox, view->fresh, "home"));
    g_ptr_array_add(folders, scratch_folder(sandbox, view->fresh, "tmp"));
    g_ptr_array_add(folders, tool_own_caches(sandbox));
    if (view->outbox)
        g_ptr_array_add(folders, g_strdup(view->outbox));
    for (guint i = 0; i < view->layers->len; i++)
        g_ptr_array_add(folders, g_strdup(((const MountedLayer *)view->layers->pdata[i])->place));
    return folders;
}

static void allow_files(const Ruleset *rules, const LocalSandbox *sandbox, const GPtrArray *own,
                        gboolean online)
{
    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (online || allowed->kind != ALLOWED_ONLINE)
            allow_path(rules, sandbox->allowlist, allowed);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(devices); i++)
        allow(rules, devices[i], rules->files & ~FS_CONNECT_UNIX);
    allow(rules, "/proc", FS_READ);
    for (guint i = 0; i < own->len; i++)
        allow(rules, own->pdata[i], rules->files);
    for (guint i = 0; i < sandbox->caches->len; i++) {
        const Cache *cache = sandbox->caches->pdata[i];
        if (cache->real)
            allow_path(rules, sandbox->allowlist,
                       &(AllowedPath){ ALLOWED_FOLDER, .real = cache->real });
    }
}

static void allow_ports(const Ruleset *rules, const GArray *ports)
{
    for (guint i = 0; i < ports->len; i++) {
        PortRule rule = { NET_CONNECT_TCP, g_array_index(ports, int, i) };
        syscall(SYS_landlock_add_rule, rules->fd, RULE_PORT, &rule, 0);
    }
}

/* Where the supervisor does not check connections, a kind of socket that this kernel cannot confine
 * is refused whole, unless a service needs it. */
static unsigned socket_flags(const Allowlist *allowlist, int abi, gboolean online)
{
    gboolean has_sockets = FALSE;

    for (guint i = 0; i < allowlist->paths->len; i++)
        has_sockets |= ((const AllowedPath *)allowlist->paths->pdata[i])->kind == ALLOWED_SOCKET;
    return (online ? WIRE_ALLOW_NETWORK : 0) |
           (abi >= ABI_TCP || allowlist->ports->len ? WIRE_ALLOW_TCP : 0) |
           (abi >= ABI_UNIX || has_sockets ? WIRE_ALLOW_UNIX : 0);
}

/* For FD_REACHABLE. */
static int list_reachable(const Allowlist *allowlist, const GPtrArray *own)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < own->len; i++) {
        g_autofree char *real = realpath(own->pdata[i], NULL);
        if (real)
            g_string_append_printf(text, "%s%c", real, '\0');
    }
    for (guint i = 0; i < allowlist->paths->len; i++) {
        const AllowedPath *allowed = allowlist->paths->pdata[i];
        if (allowed->kind != ALLOWED_SOCKET)
            continue;
        g_autoptr(GPtrArray) parts = path_split_around(allowed->real, allowlist->hidden);
        for (guint j = 0; j < parts->len; j++)
            g_string_append_printf(text, "%s%c", (char *)parts->pdata[j], '\0');
    }
    for (guint i = 0; i < allowlist->ports->len; i++)
        g_string_append_printf(text, "%d%c", g_array_index(allowlist->ports, int, i), '\0');
    return fd_from_bytes(text->str, text->len);
}

gboolean landlock_confine(const LocalSandbox *sandbox, const MountedView *view, gboolean online,
                          WireMessage *request, GError **error)
{
    int abi = sandbox->probe->landlock_abi;
    Handled handled = {
        .files = FS_FIRST_SET | (abi >= ABI_REFER ? FS_REFER : 0) |
                 (abi >= ABI_TRUNCATE ? FS_TRUNCATE : 0) | (abi >= ABI_UNIX ? FS_CONNECT_UNIX : 0),
        .network = abi >= ABI_TCP && !online ? NET_CONNECT_TCP : 0,
        .scopes = abi >= ABI_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0,
    };
    Ruleset rules = { (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                      handled.files };

    if (rules.fd < 0)
        return error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot set Landlock up");
    g_autoptr(GPtrArray) own = list_own_folders(sandbox, view);
    allow_files(&rules, sandbox, own, online);
    if (handled.network)
        allow_ports(&rules, sandbox->allowlist->ports);
    request->fds[FD_RULESET] = rules.fd;
    request->flags |= socket_flags(sandbox->allowlist, abi, online);
    if (!online && abi < ABI_UNIX) {
        request->flags |= WIRE_CHECK_CONNECTS;
        request->fds[FD_REACHABLE] = list_reachable(sandbox->allowlist, own);
    }
    return TRUE;
}
