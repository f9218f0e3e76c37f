#include "core/agent/live-output.h"

#include <fcntl.h>
#include <unistd.h>

/* The first KEPT_BYTES of a command's output always reach the clients and the file. After that only
 * the last PIECE_BYTES of each piece are sent, and only while a screen keeps up. */
enum {
    KEPT_BYTES = 64 * 1024,
    PIECE_BYTES = 4096,
};

struct LiveOutput {
    int partial_fd;
    const char *id;
    char carry[4]; /* The start of a character that the last piece ended in. */
    gsize carried, passed;
};

LiveOutput *live_output_new(const char *session_folder)
{
    g_autofree char *path = g_build_filename(session_folder, "partial-output", NULL);
    LiveOutput *output = g_new0(LiveOutput, 1);

    output->partial_fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return output;
}

void live_output_free(LiveOutput *output)
{
    if (output->partial_fd >= 0)
        close(output->partial_fd);
    g_free(output);
}

void live_output_forget(LiveOutput *output)
{
    output->carried = output->passed = 0;
    if (lseek(output->partial_fd, 0, SEEK_END) > 0 && ftruncate(output->partial_fd, 0) != 0)
        output->passed = KEPT_BYTES;
}

/* Holds back the start of a character that the next piece will finish. */
static char *take_whole_characters(LiveOutput *output, const char *bytes, gsize length)
{
    g_autoptr(GString) text = g_string_new_len(output->carry, (gssize)output->carried);

    g_string_append_len(text, bytes, (gssize)length);
    const char *end = text->str + text->len, *last = g_utf8_find_prev_char(text->str, end);
    gsize tail = last ? (gsize)(end - last) : 0;
    gboolean unfinished = last && tail < sizeof output->carry && g_utf8_next_char(last) > end;

    output->carried = unfinished ? tail : 0;
    memcpy(output->carry, end - output->carried, output->carried);
    return g_utf8_make_valid(text->str, (gssize)(text->len - output->carried));
}

static void on_output(gpointer data, const char *bytes, gsize length,
                      gboolean is_stderr G_GNUC_UNUSED)
{
    Actor *actor = data;
    Agent *agent = actor->agent;
    LiveOutput *output = agent->output;
    gboolean floods = output->passed >= KEPT_BYTES;

    if (floods && !agent->audience.wants_more_output(agent->audience.data))
        return;
    gsize skipped = floods && length > PIECE_BYTES ? length - PIECE_BYTES : 0;
    g_autofree char *text = take_whole_characters(output, bytes + skipped, length - skipped);
    cJSON *event = json_typed("output");

    locks_enter(agent->locks);
    g_autofree char *masked = policy_mask(agent->policy, text);
    locks_leave(agent->locks);
    output->passed += length;
    if (!floods && write(output->partial_fd, masked, strlen(masked)) < 0)
        output->passed = KEPT_BYTES;
    json_set_string(event, "id", output->id);
    json_set_string(event, "text", masked);
    actor_send_take(actor, event);
}

void live_output_begin(Actor *actor, const char *id, Command *command)
{
    live_output_forget(actor->agent->output);
    actor->agent->output->id = id;
    command->on_output = on_output;
    command->data = actor;
    locks_begin_wait(actor->agent->locks, WAIT_FOR_COMMAND);
}

void live_output_end(Actor *actor)
{
    locks_end_wait(actor->agent->locks, WAIT_FOR_COMMAND);
}

char *live_output_partial(const LiveOutput *output)
{
    g_autofree char *bytes = g_malloc(KEPT_BYTES);
    gssize length = pread(output->partial_fd, bytes, KEPT_BYTES, 0);

    return g_utf8_make_valid(bytes, MAX(length, 0));
}
