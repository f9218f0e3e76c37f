#include "core/remote/transport.h"

#include <sys/socket.h>

#include "core/base/error.h"
#include "core/sandbox/runner-client.h"

gboolean channel_make(Channel *channel, int far[3], GError **error)
{
    int *const near[] = { &channel->in, &channel->out, &channel->err };

    *channel = (Channel){ .in = -1, .out = -1, .err = -1 };
    for (int i = 0; i < 3; i++) {
        int pair[2];

        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
            error_set_errno(error, BELAY_ERROR_SANDBOX, "Cannot make a socket");
            channel_close(channel);
            while (i-- > 0)
                fd_clear(&far[i]);
            return FALSE;
        }
        *near[i] = pair[0];
        far[i] = pair[1];
    }
    return TRUE;
}

void channel_close(Channel *channel)
{
    fd_clear(&channel->in);
    fd_clear(&channel->out);
    fd_clear(&channel->err);
}

gboolean channel_send(int socket, const char *bytes, gsize length)
{
    for (gssize sent; length; bytes += sent, length -= sent)
        if ((sent = send(socket, bytes, length, MSG_NOSIGNAL)) < 0)
            return FALSE;
    return TRUE;
}
