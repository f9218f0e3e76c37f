#include "tools/mcp/redirect.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/error.h"

enum {
    WAIT_MINUTES = 5,
    MAX_LINE_BYTES = 16384,
    /* The first two slots are the listener and the pasted lines. Browsers open connections that
     * they never use, so the oldest gives way to a new one. */
    SLOTS = 10,
    LISTENER = 0,
    PASTED = 1,
    FIRST_VISITOR = 2,
};

struct Redirect {
    char *uri;
    struct pollfd fds[SLOTS];
    GString *heard[SLOTS];
    guint visits;
};

Redirect *redirect_open(guint16 port, GError **error)
{
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons(port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t length = sizeof address;
    g_autoptr(Redirect) redirect = g_new0(Redirect, 1);

    for (int i = 0; i < SLOTS; i++) {
        redirect->fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
        redirect->heard[i] = g_string_new(NULL);
    }
    int fd = redirect->fds[LISTENER].fd =
        socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, SLOTS) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &length) != 0) {
        error_set_errno(error, BELAY_ERROR_FAILED, "Cannot listen for the browser on port %u",
                        port);
        return NULL;
    }
    redirect->uri = g_strdup_printf("http://127.0.0.1:%u/callback", ntohs(address.sin_port));
    return g_steal_pointer(&redirect);
}

static void clear_slot(Redirect *redirect, guint slot)
{
    if (slot != PASTED && redirect->fds[slot].fd >= 0)
        close(redirect->fds[slot].fd);
    redirect->fds[slot].fd = -1;
    g_string_truncate(redirect->heard[slot], 0);
}

void redirect_free(Redirect *redirect)
{
    for (guint i = 0; i < SLOTS; i++) {
        clear_slot(redirect, i);
        g_string_free(redirect->heard[i], TRUE);
    }
    g_free(redirect->uri);
    g_free(redirect);
}

const char *redirect_uri(const Redirect *redirect)
{
    return redirect->uri;
}

/* From a request or a pasted address; NULL unless they hold `state`. */
static GHashTable *parameters_in(const char *text, const char *state)
{
    const char *query = strchr(text, '?');
    g_autoptr(GHashTable) parameters =
        query ? g_uri_parse_params(query + 1, (gssize)strcspn(query + 1, " #\r\n"), "&",
                                   G_URI_PARAMS_WWW_FORM, NULL)
              : NULL;

    return parameters && g_strcmp0(g_hash_table_lookup(parameters, "state"), state) == 0
               ? g_steal_pointer(&parameters)
               : NULL;
}

static void answer_visitor(int fd, gboolean is_awaited)
{
    g_autofree char *reply = g_strdup_printf(
        "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n%s\n",
        is_awaited ? "200 OK" : "404 Not Found",
        is_awaited ? "belay has the answer. Close this page, and go back to the terminal."
                   : "This is not the sign-in that belay is waiting for.");

    send(fd, reply, strlen(reply), MSG_NOSIGNAL);
}

static GHashTable *hear(Redirect *redirect, guint slot, const char *state)
{
    GString *heard = redirect->heard[slot];
    char chunk[4096];
    ssize_t length = read(redirect->fds[slot].fd, chunk, sizeof chunk);

    g_string_append_len(heard, chunk, MAX(length, 0));
    if (length > 0 && heard->len < MAX_LINE_BYTES &&
        !strstr(heard->str, slot == PASTED ? "\n" : "\r\n\r\n"))
        return NULL;
    GHashTable *parameters = parameters_in(heard->str, state);
    g_string_truncate(heard, 0);
    if (slot != PASTED)
        answer_visitor(redirect->fds[slot].fd, parameters != NULL);
    if (slot != PASTED || length <= 0)
        clear_slot(redirect, slot);
    return parameters;
}

GHashTable *redirect_wait(Redirect *redirect, const char *state, int pasted_fd, GError **error)
{
    gint64 deadline_ms = clock_steady_ms() + (gint64)WAIT_MINUTES * 60 * 1000, left_ms;
    GHashTable *parameters = NULL;

    redirect->fds[PASTED].fd = pasted_fd;
    while (!parameters && (left_ms = deadline_ms - clock_steady_ms()) > 0) {
        if (poll(redirect->fds, SLOTS, (int)left_ms) <= 0)
            continue;
        for (guint slot = PASTED; slot < SLOTS && !parameters; slot++)
            if (redirect->fds[slot].revents)
                parameters = hear(redirect, slot, state);
        if (redirect->fds[LISTENER].revents) {
            guint slot = FIRST_VISITOR + redirect->visits++ % (SLOTS - FIRST_VISITOR);
            clear_slot(redirect, slot);
            redirect->fds[slot].fd = accept4(redirect->fds[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
        }
    }
    if (!parameters)
        error_set(error, BELAY_ERROR_FAILED, "The sign-in was not finished within %d minutes.",
                  WAIT_MINUTES);
    return parameters;
}
