/* What a client sends to a session's server. However the bytes are cut into reads, the same lines
 * arrive; and each is a hello or a request that fits its row, or else gets a message. */
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/protocol/requests.h"
#include "core/session/clients.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MAX_BYTES = 4096, /* More than this is refused before a hello, and that depends on the cuts. */
};

typedef struct {
    GString *lines;
    gboolean is_gone;
} Heard;

static gboolean on_line_take(gpointer data, Client *client, cJSON *taken, int descriptor,
                             GError **refusal G_GNUC_UNUSED)
{
    g_autoptr(cJSON) line = taken;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = json_print(line), *version = protocol_version();

    g_assert_true(cJSON_IsObject(line));
    g_assert_cmpint(descriptor, ==, -1);
    g_string_append_printf(((Heard *)data)->lines, "%s\n", text);
    /* The version changes with the tables, so stored inputs cannot have it. */
    if (json_is(line, "version", "this"))
        json_set_string(line, "version", version);
    gboolean fits = json_is(line, "type", "hello")
                        ? hello_from_json(line, "secret", &client->hello, &error)
                        : request_check(line, &error) != NULL;
    g_assert_true(fits ? !error : error && *error->message);
    g_assert_true(!fits || json_is(line, "token", "secret") || json_int(line, "request", -1) >= 0);
    return TRUE;
}

static void on_gone(gpointer data, const Client *client G_GNUC_UNUSED)
{
    ((Heard *)data)->is_gone = TRUE;
}

static void wake(gpointer data G_GNUC_UNUSED)
{
}

static char *deliver(const uint8_t *data, size_t size, size_t piece)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    Heard heard = { g_string_new(NULL), FALSE };
    Outlets *outlets = outlets_new(wake, NULL);
    Clients *clients =
        clients_new(context, outlets, &(ClientsHost){ on_line_take, on_gone, &heard });
    int ends[2];

    g_assert_cmpint(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ==, 0);
    clients_add_take(clients, ends[0]);
    for (size_t at = 0; at < size && !heard.is_gone; at += piece) {
        g_assert_cmpint(send(ends[1], data + at, MIN(piece, size - at), MSG_NOSIGNAL), >, 0);
        g_main_context_iteration(context, FALSE);
    }
    close(ends[1]);
    g_main_context_iteration(context, FALSE);
    g_assert_true(heard.is_gone);
    clients_free(clients);
    outlets_free(outlets);
    return g_string_free(heard.lines, FALSE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size = MIN(size, MAX_BYTES);
    g_autofree char *whole = deliver(data, size, MAX_BYTES);
    g_autofree char *cut = deliver(data, size, size / 7 + 1);

    g_assert_cmpstr(cut, ==, whole);
    return 0;
}
