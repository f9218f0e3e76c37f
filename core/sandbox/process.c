#include "core/sandbox/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/error.h"

#define KEPT_BYTES ((gsize)2 << 20) /* Of each end of each stream. */
#define READ_BYTES 65536
#define MAX_FINAL_READS 32 /* Empties the largest pipe, yet ends if a writer has survived. */

static const struct {
    const char *excess, *unit, *key;
} limit_words[LIMIT_COUNT] = {
    [LIMIT_PROCESSES] = { "ran more than", "processes at once", "max_processes" },
    [LIMIT_MEMORY] = { "used more than", "MiB of memory", "max_memory_mib" },
    [LIMIT_DISK] = { "used more than", "MiB of disk", "max_disk_mib" },
    [LIMIT_RESERVE] = { "left less than", "MiB of the disk free", "min_free_disk_mib" },
    [LIMIT_OUTPUT] = { "printed more than", "MiB", "max_output_mib" },
};

typedef struct {
    GString *start, *end;
    guint64 total;
} Capture;

typedef struct {
    Process *process;
    const Command *command;
    CommandResult *result;
    Capture captures[2];
} ProcessWait;

static void capture_add(Capture *capture, const char *bytes, gsize length)
{
    gsize fits = MIN(length, KEPT_BYTES - capture->start->len);

    g_string_append_len(capture->start, bytes, fits);
    if (capture->end->len + length >= 2 * KEPT_BYTES)
        g_string_erase(capture->end, 0, capture->end->len - KEPT_BYTES);
    g_string_append_len(capture->end, bytes + fits, length - fits);
}

static char *capture_finish(Capture *capture)
{
    g_autoptr(GString) text = capture->start;
    g_autoptr(GString) end = capture->end;
    gsize kept = MIN(end->len, KEPT_BYTES);
    guint64 dropped = capture->total - text->len - kept;

    if (dropped && kept)
        g_string_append_printf(text, "\n[%" G_GUINT64_FORMAT " bytes dropped here]\n", dropped);
    g_string_append_len(text, end->str + end->len - kept, kept);
    return g_utf8_make_valid(text->str, text->len);
}

/* Asks the runner to stop the command. Returns FALSE if it is being stopped for another reason. */
static gboolean stop(ProcessWait *wait, CommandEnd end)
{
    if (wait->result->end != COMMAND_EXITED)
        return FALSE;
    wait->result->end = end;
    shutdown(wait->process->reply, SHUT_WR);
    return TRUE;
}

static void stop_for_limit(ProcessWait *wait, Limit limit)
{
    if (limit < LIMIT_COUNT && stop(wait, COMMAND_OVER_LIMIT))
        wait->result->limit =
            g_strdup_printf("It %s %" G_GINT64_FORMAT " %s, the limit that [sandbox] %s sets.",
                            limit_words[limit].excess, wait->process->limits[limit],
                            limit_words[limit].unit, limit_words[limit].key);
}

/* Returns whether there was anything to read. */
static gboolean read_stream(ProcessWait *wait, int stream)
{
    char bytes[READ_BYTES];
    Process *process = wait->process;
    guint64 max_bytes = (guint64)process->limits[LIMIT_OUTPUT] << 20;
    gssize length = read(process->streams[stream], bytes, sizeof bytes);

    if (length == 0)
        fd_clear(&process->streams[stream]);
    if (length <= 0)
        return FALSE;
    wait->captures[stream].total += length;
    if (!process->on_port)
        capture_add(&wait->captures[stream], bytes, length);
    if (wait->command->on_output)
        wait->command->on_output(wait->command->data, bytes, length, stream == 1);
    if (max_bytes && wait->captures[0].total + wait->captures[1].total > max_bytes)
        stop_for_limit(wait, LIMIT_OUTPUT);
    return TRUE;
}

/* Returns whether the command goes on. `problem` gets an errno if it never ran. */
static gboolean read_news(ProcessWait *wait, int *problem)
{
    WireMessage news;

    if (!wire_receive(wait->process->reply, &news))
        return FALSE; /* It killed its supervisor, and was killed for that. */
    wire_close(&news);
    if (news.kind == WIRE_PORT && wait->process->on_port)
        wait->process->on_port(wait->command->data, news.value);
    else if (news.kind == WIRE_LIMIT)
        stop_for_limit(wait, news.value);
    else if (news.kind == WIRE_EXITED)
        wait->result->exit_code = news.value;
    else if (news.kind == WIRE_DONE)
        *problem = news.value;
    return news.kind != WIRE_EXITED && news.kind != WIRE_DONE;
}

/* Returns 0, or the errno for which it never ran. */
static int follow(ProcessWait *wait, const Cancel *cancel, gint64 started_ms)
{
    const Process *process = wait->process;
    int problem = 0;

    for (;;) {
        gint64 left_ms = started_ms + wait->command->timeout_ms - clock_steady_ms();
        if (wait->command->timeout_ms > 0 && left_ms <= 0)
            stop(wait, COMMAND_TIMED_OUT);
        gboolean stopping = wait->result->end != COMMAND_EXITED;
        struct pollfd fds[] = { { process->streams[0], POLLIN, 0 },
                                { process->streams[1], POLLIN, 0 },
                                { process->reply, POLLIN, 0 },
                                { stopping ? -1 : cancel_fd(cancel), POLLIN, 0 },
                                { command_proxy_fd(process->proxy), POLLIN, 0 } };

        if (poll(fds, G_N_ELEMENTS(fds), stopping || left_ms <= 0 ? -1 : MIN(left_ms, G_MAXINT)) <
            0)
            continue;
        for (int stream = 0; stream < 2; stream++)
            if (fds[stream].revents)
                read_stream(wait, stream);
        if (fds[2].revents && !read_news(wait, &problem))
            return problem;
        if (fds[3].revents)
            stop(wait, COMMAND_CANCELLED);
        if (fds[4].revents)
            command_proxy_accept(process->proxy);
    }
}

CommandResult *process_wait(Process *process, const Command *command, Cancel *cancel,
                            GError **error)
{
    g_autoptr(CommandResult) result = g_new0(CommandResult, 1);
    gint64 started_ms = process->started_ms ? process->started_ms : clock_steady_ms();
    ProcessWait wait = { .process = process, .command = command, .result = result };

    for (int stream = 0; stream < 2; stream++)
        wait.captures[stream] = (Capture){ g_string_new(NULL), g_string_new(NULL), 0 };
    result->exit_code = 128 + SIGKILL;
    int problem = process->problem = follow(&wait, cancel, started_ms);
    command_proxy_finish(process->proxy, result);
    for (int stream = 0; stream < 2; stream++)
        for (int reads = 0; reads < MAX_FINAL_READS && read_stream(&wait, stream); reads++)
            continue;
    result->out = capture_finish(&wait.captures[0]);
    result->err = capture_finish(&wait.captures[1]);
    result->elapsed_ms = clock_steady_ms() - started_ms;
    if (problem == E2BIG)
        error_set(error, BELAY_ERROR_ARGUMENT,
                  "The command is longer than Linux allows (128 KiB). Write it to a file and run "
                  "that.");
    else if (problem)
        error_set(error, BELAY_ERROR_SANDBOX, "Cannot start the shell for the command: %s.",
                  g_strerror(problem));
    return problem ? NULL : g_steal_pointer(&result);
}

void process_free(Process *process)
{
    if (process->reply >= 0)
        runner_end_request(process->reply);
    fd_clear(&process->streams[0]);
    fd_clear(&process->streams[1]);
    g_clear_pointer(&process->proxy, command_proxy_free);
    g_clear_pointer(&process->relays, g_array_unref);
    g_clear_pointer(&process->own_box, runner_free);
    g_free(process);
}
