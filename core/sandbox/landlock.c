/* Builds a command's Landlock rules. The kernel's names are repeated here, as the headers that
 * belay is built against may be older than the kernel that it runs on. */
#include <errno.h>
#include <fcntl.h>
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

/* Not /dev/pts, which holds the user's own terminals. */
static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/shm",
};

int landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);

    return (int)MAX(abi, 0);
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
    g_autoptr(GPtrArray) parts = allowlist_split(allowlist, allowed->real);

    allow(rules, allowed->real, FS_READ_DIR);
    for (guint i = 0; i < parts->len; i++)
        allow(rules, parts->pdata[i],
              FS_READ | (allowed->kind == ALLOWED_SOCKET ? FS_CONNECT_UNIX : 0));
}

static void allow_files(const Ruleset *rules, const LocalSandbox *sandbox, const MountedView *view,
                        gboolean online)
{
    g_autofree char *home = local_sandbox_path(sandbox, "home");
    g_autofree char *tmp = local_sandbox_path(sandbox, "tmp");

    for (guint i = 0; i < sandbox->allowlist->paths->len; i++) {
        const AllowedPath *allowed = sandbox->allowlist->paths->pdata[i];
        if (online || allowed->kind != ALLOWED_ONLINE)
            allow_path(rules, sandbox->allowlist, allowed);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(devices); i++)
        allow(rules, devices[i], rules->files & ~FS_CONNECT_UNIX);
    allow(rules, "/proc", FS_READ);
    allow(rules, home, rules->files);
    allow(rules, tmp, rules->files);
    for (guint i = 0; i < view->layers->len; i++)
        allow(rules, ((const MountedLayer *)view->layers->pdata[i])->place, rules->files);
}

static void allow_ports(const Ruleset *rules, const GArray *ports)
{
    for (guint i = 0; i < ports->len; i++) {
        PortRule rule = { NET_CONNECT_TCP, g_array_index(ports, int, i) };
        syscall(SYS_landlock_add_rule, rules->fd, RULE_PORT, &rule, 0);
    }
}

/* A kind of socket that this kernel cannot confine is refused whole, unless a service needs it. */
static unsigned socket_flags(const Allowlist *allowlist, int abi, gboolean online)
{
    gboolean has_sockets = FALSE;

    for (guint i = 0; i < allowlist->paths->len; i++)
        has_sockets |= ((const AllowedPath *)allowlist->paths->pdata[i])->kind == ALLOWED_SOCKET;
    return (online ? WIRE_ALLOW_NETWORK : 0) |
           (abi >= ABI_TCP || allowlist->ports->len ? WIRE_ALLOW_TCP : 0) |
           (abi >= ABI_UNIX || has_sockets ? WIRE_ALLOW_UNIX : 0);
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
    allow_files(&rules, sandbox, view, online);
    if (handled.network)
        allow_ports(&rules, sandbox->allowlist->ports);
    request->fds[FD_RULESET] = rules.fd;
    request->flags |= socket_flags(sandbox->allowlist, abi, online);
    return TRUE;
}
