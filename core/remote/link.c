/* A request is "MARK SIZE WORD...", quoted for bash and ended by a NUL, and then SIZE bytes of
 * input. The server ends both streams with MARK and three digits. MARK is random, so no output
 * holds it. */
#include "core/remote/link.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/child.h"
#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/remote/replies.h"

#define CHUNK_BYTES 65536
#define SHORT_INPUT_BYTES 1024
#define HEARTBEAT_MS 10000 /* The server gives up on a command after 45 s without one. */
#define HELLO_MS 120000    /* A hardware key may be waiting for a touch. */
#define LAST_WORDS_MS 200
#define LAST_WORDS_BYTES 2000
#define MAX_READ_BYTES ((gsize)256 << 20)

struct Link {
    const Transport *transport;
    gpointer way;
    const char *name;
    Channel channel;
    GString *unsent;
    GString *last_words; /* The end of stderr, where a transport also says why it ended. */
};

typedef struct {
    Link *link;
    const LinkRequest *request;
    ReplyStream streams[2];
    off_t input_sent, input_size;
    gboolean is_stopped;
    gint64 deadline_ms; /* Or 0. */
    gint64 beat_ms;
} LinkExchange;

static void keep_last_words(Link *link, const char *bytes, gsize length)
{
    g_string_append_len(link->last_words, bytes, length);
    if (link->last_words->len > LAST_WORDS_BYTES)
        g_string_erase(link->last_words, 0, link->last_words->len - LAST_WORDS_BYTES);
}

/* The last few lines, as one. */
static char *quote_last_words(const Link *link)
{
    g_autofree char *valid = g_utf8_make_valid(link->last_words->str, link->last_words->len);
    g_auto(GStrv) lines = g_strsplit_set(g_strstrip(valid), "\r\n", -1);
    guint count = g_strv_length(lines);
    g_autofree char *joined = g_strjoinv(" ", lines + count - MIN(count, 5));

    return text_printable(joined);
}

static gboolean report_break(Link *link, GError **error)
{
    struct pollfd more = { link->channel.err, POLLIN, 0 };
    char bytes[LAST_WORDS_BYTES];
    gssize length = 0;

    for (int reads = 0; reads < 100 && poll(&more, 1, LAST_WORDS_MS) > 0 &&
                        (length = read(more.fd, bytes, sizeof bytes)) > 0;
         reads++)
        keep_last_words(link, bytes, length);
    g_autofree char *words = quote_last_words(link);
    g_autofree char *advice =
        link->transport->advise ? link->transport->advise(link->way, link->last_words->str) : NULL;
    return error_set(error, BELAY_ERROR_SANDBOX, "The link to %s %s%s%s%s%s", link->name,
                     *words ? "failed: " : "broke.", words,
                     !*words || g_str_has_suffix(words, ".") ? "" : ".", advice ? " " : "",
                     advice ? advice : "");
}

static gboolean refill(LinkExchange *x, GError **error)
{
    GString *unsent = x->link->unsent;

    if (unsent->len)
        return TRUE;
    if (x->input_sent < x->input_size) {
        g_string_set_size(unsent, MIN(x->input_size - x->input_sent, CHUNK_BYTES));
        if (pread(*x->request->input_file, unsent->str, unsent->len, x->input_sent) !=
            (gssize)unsent->len)
            return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot read what is to be sent");
        x->input_sent += (off_t)unsent->len;
    } else if (x->request->is_command && clock_steady_ms() >= x->beat_ms) {
        g_string_append_c(unsent, ' ');
        x->beat_ms = clock_steady_ms() + HEARTBEAT_MS;
    }
    return TRUE;
}

static gboolean send_some(Link *link, GError **error)
{
    gssize sent =
        send(link->channel.in, link->unsent->str, link->unsent->len, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (sent < 0)
        return errno == EAGAIN || errno == EINTR || report_break(link, error);
    g_string_erase(link->unsent, 0, sent);
    return TRUE;
}

static gboolean receive_some(LinkExchange *x, gboolean is_stderr, GError **error)
{
    Link *link = x->link;
    const LinkRequest *request = x->request;
    char bytes[CHUNK_BYTES];
    gssize length = read(is_stderr ? link->channel.err : link->channel.out, bytes, sizeof bytes);

    if (length <= 0)
        return (length < 0 && errno == EINTR) || report_break(link, error);
    g_autoptr(GString) output = reply_stream_feed(&x->streams[is_stderr], bytes, length);
    if (is_stderr)
        keep_last_words(link, output->str, output->len);
    return !output->len || !request->on_output ||
           request->on_output(request->data, output->str, output->len, is_stderr, error);
}

static int wait_ms(const LinkExchange *x)
{
    gint64 until_ms = x->request->is_command && !x->link->unsent->len ? x->beat_ms : 0;

    if (x->deadline_ms)
        until_ms = until_ms ? MIN(until_ms, x->deadline_ms) : x->deadline_ms;
    return until_ms ? (int)MAX(until_ms - clock_steady_ms(), 0) : -1;
}

static gboolean advance(LinkExchange *x, GError **error)
{
    Link *link = x->link;

    if (x->deadline_ms && clock_steady_ms() >= x->deadline_ms)
        return x->is_stopped ? error_set(error, BELAY_ERROR_CANCELLED,
                                         "Interrupted while waiting for %s.", link->name)
                             : error_set(error, BELAY_ERROR_SANDBOX,
                                         "No bash on %s answered in %d s. The account's profile "
                                         "must not wait for input, or start another shell.",
                                         link->name, x->request->timeout_ms / 1000);
    if (!refill(x, error))
        return FALSE;
    struct pollfd fds[] = { { x->streams[0].status < 0 ? link->channel.out : -1, POLLIN, 0 },
                            { x->streams[1].status < 0 ? link->channel.err : -1, POLLIN, 0 },
                            { link->unsent->len ? link->channel.in : -1, POLLOUT, 0 },
                            { x->is_stopped ? -1 : x->request->stop_fd, POLLIN, 0 } };
    if (poll(fds, G_N_ELEMENTS(fds), wait_ms(x)) <= 0)
        return TRUE;
    if (fds[3].revents) {
        x->is_stopped = TRUE;
        x->deadline_ms = clock_steady_ms() + x->request->patience_ms;
        if (x->request->is_command)
            g_string_append_c(link->unsent, '\n');
    }
    return (!fds[1].revents || receive_some(x, TRUE, error)) &&
           (!fds[0].revents || receive_some(x, FALSE, error)) &&
           (!fds[2].revents || send_some(link, error));
}

/* How many words end in NUL, if a short input is nothing else: bash reads those without starting a
 * program. Else 0. */
static guint count_words(const char *input, gsize size)
{
    guint count = 0;

    for (gsize i = 0; size <= SHORT_INPUT_BYTES && i < size && !input[size - 1]; i++)
        count += !input[i];
    return count;
}

static void write_request(LinkExchange *x, const char *mark)
{
    const LinkRequest *request = x->request;
    GString *unsent = x->link->unsent;
    gsize size = 0;
    const char *input = request->input ? g_bytes_get_data(request->input, &size) : "";
    struct stat st;

    if (request->input_file && fstat(*request->input_file, &st) == 0)
        x->input_size = st.st_size;
    if (request->is_uploaded)
        g_string_append_printf(unsent, "%s uploaded", mark);
    else if (count_words(input, size))
        g_string_append_printf(unsent, "%s z%u", mark, count_words(input, size));
    else
        g_string_append_printf(unsent, "%s %" G_GSIZE_FORMAT, mark, size + (gsize)x->input_size);
    for (const char *const *word = request->words; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);
        g_string_append_printf(unsent, " %s", quoted);
    }
    g_string_append_len(g_string_append_c(unsent, '\0'), input, (gssize)size);
}

int link_ask(Link *link, const LinkRequest *request, GError **error)
{
    g_autofree char *mark = reply_mark_new();
    LinkExchange x = { .link = link,
                       .request = request,
                       .streams = { reply_stream(mark), reply_stream(mark) },
                       .deadline_ms =
                           request->timeout_ms ? clock_steady_ms() + request->timeout_ms : 0,
                       .beat_ms = clock_steady_ms() + HEARTBEAT_MS };
    gboolean ok = TRUE;

    g_string_truncate(link->last_words, 0);
    write_request(&x, mark);
    while (ok && (x.streams[0].status < 0 || x.streams[1].status < 0))
        ok = advance(&x, error);
    reply_stream_clear(&x.streams[0]);
    reply_stream_clear(&x.streams[1]);
    return ok ? x.streams[0].status : -1;
}

gboolean link_call(Link *link, const LinkRequest *request, GError **error)
{
    int status = link_ask(link, request, error);

    if (status <= 0)
        return status == 0;
    g_autofree char *words = quote_last_words(link);
    return error_set(error, BELAY_ERROR_SANDBOX, "belay cannot keep the project's files on %s: %s",
                     link->name, *words ? words : "a program there failed, and did not say why.");
}

static gboolean collect(gpointer text, const char *bytes, gsize length, gboolean is_stderr,
                        GError **error)
{
    return is_stderr || g_string_append_len(text, bytes, length)->len <= MAX_READ_BYTES ||
           error_set(error, BELAY_ERROR_SANDBOX,
                     "The list of the files on the other machine is past 256 MiB, which is the "
                     "limit.");
}

GString *link_read(Link *link, LinkRequest request, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    request.on_output = collect;
    request.data = text;
    return link_call(link, &request, error) ? g_steal_pointer(&text) : NULL;
}

Link *link_open(const Transport *transport, gpointer way, const char *name, Cancel *cancel,
                int patience_ms, GError **error)
{
    g_autofree char *path = paths_data("core/remote/server.bash");
    g_autofree char *server = text_load(path, error);
    Channel channel;

    if (!server || !transport->connect(way, &channel, error))
        return NULL;
    g_autoptr(Link) link = g_new(Link, 1);
    *link = (Link){ transport, way, name, channel, g_string_new(server), g_string_new(NULL) };
    /* What the account's profile prints comes before this answer, and is dropped with it. */
    LinkRequest hello = { .words = CHILD_ARGV("true"),
                          .timeout_ms = HELLO_MS,
                          .stop_fd = cancel_fd(cancel),
                          .patience_ms = patience_ms };
    return link_call(link, &hello, error) ? g_steal_pointer(&link) : NULL;
}

void link_free(Link *link)
{
    link->transport->disconnect(link->way, &link->channel);
    g_string_free(link->unsent, TRUE);
    g_string_free(link->last_words, TRUE);
    g_free(link);
}
