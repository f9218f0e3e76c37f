#include "core/session/socket.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"

enum {
    TOKEN_BYTES = 24,
    BACKLOG = 64,
};

/* An address holds 107 bytes, which the folder's own path may not fit. So it is reached through a
 * descriptor of the folder. Returns the socket, or -1. */
static int with_address(const char *session_folder, gboolean binds)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int folder = open(session_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int fd = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", folder);
    if (fd >= 0 && (binds ? bind(fd, (struct sockaddr *)&address, sizeof address)
                          : connect(fd, (struct sockaddr *)&address, sizeof address)) != 0) {
        close(fd);
        fd = -1;
    }
    if (folder >= 0)
        close(folder);
    return fd;
}

static char *write_token(const char *session_folder, GError **error)
{
    g_autofree char *path = g_build_filename(session_folder, "token", NULL);
    guchar bytes[TOKEN_BYTES];

    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot make a token");
        return NULL;
    }
    g_autofree char *token = g_base64_encode(bytes, sizeof bytes);
    return paths_write(path, token, error) ? g_steal_pointer(&token) : NULL;
}

int socket_listen(const char *session_folder, char **token, GError **error)
{
    g_autofree char *path = g_build_filename(session_folder, "socket", NULL);

    unlink(path);
    *token = write_token(session_folder, error);
    if (!*token)
        return -1;
    int fd = with_address(session_folder, TRUE);
    if (fd >= 0 && chmod(path, 0600) == 0 && listen(fd, BACKLOG) == 0)
        return fd;
    error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot make the socket %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

static struct ucred credentials(int socket)
{
    struct ucred peer = { .uid = (uid_t)-1 };
    socklen_t length = sizeof peer;

    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length);
    return peer;
}

int socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

    if (fd < 0 || credentials(fd).uid == geteuid())
        return fd;
    close(fd);
    return -1;
}

int socket_connect(const char *session_folder, char **token)
{
    g_autofree char *path = g_build_filename(session_folder, "token", NULL);
    int fd = with_address(session_folder, FALSE);

    /* A server writes its token before it listens, so one that is read now is no older than it. */
    if (fd < 0 || (g_file_get_contents(path, token, NULL, NULL) && fcntl(fd, F_SETFL, 0) == 0))
        return fd;
    close(fd);
    return -1;
}

pid_t socket_peer(int socket)
{
    return credentials(socket).pid;
}

gboolean socket_peer_is_suspended(int socket)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", (int)socket_peer(socket));
    g_autofree char *status = NULL;

    return g_file_get_contents(path, &status, NULL, NULL) && strstr(status, "\nState:\tT");
}
