#include "tui/screen/app/loop.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "tui/panes/diff/diff.h"
#include "tui/terminal/signals.h"

enum {
    /* Events are drawn at most this often; a key is drawn at once. */
    FRAME_MS = 33,
    /* A flood of events yields to the keyboard after this long. */
    SLICE_MS = 4,
    /* How long leaving waits for each answer, which may itself wait for a running command. */
    ANSWER_MS = 5000,
    SHELL_AGAIN_MS = 100, /* A shell that had not yet started misses an interrupt. */
    READ_BYTES = 65536,
};

enum {
    FD_SIGNALS,
    FD_KEYS,
    FD_APP,
    FD_BOARD,
    FD_SESSION,
    FD_COUNT,
};

typedef struct {
    App *app;
    Terminal *terminal;
    Connection *connection;
    KeyReader *keys;
    int signal_fd;
    gint64 drawn_ms, read_ms;
    gint64 due_ms; /* When the next frame is; G_MAXINT64 for never. */
    Event *fatal;
    int ended_by;
} Loop;

static void draw(Loop *loop)
{
    loop->due_ms = G_MAXINT64;
    if (!terminal_is_held(loop->terminal))
        return;
    Grid *grid = terminal_new_grid(loop->terminal);
    gint64 began = clock_steady_ms();

    app_set_time(loop->app, began);
    app_draw(loop->app, grid);
    terminal_show_take(loop->terminal, grid);
    loop->drawn_ms = clock_steady_ms();
    if (app_timeout_ms(loop->app) >= 0)
        loop->due_ms = began + app_timeout_ms(loop->app);
}

static void send_requests(Loop *loop)
{
    Requests *requests = app_host(loop->app)->requests;

    if (!loop->connection)
        return;
    if (requests_take_interrupt(requests))
        connection_interrupt(loop->connection);
    for (cJSON *request; (request = requests_next(requests));)
        requests_sent(requests, connection_send_with_take(
                                    loop->connection, request,
                                    json_is(request, "type", "shell") ? STDIN_FILENO : -1));
}

static void take_keys(Loop *loop, gboolean timed_out)
{
    Input input;

    while (app_next(loop->app, NULL) == NEXT_STAY &&
           key_reader_next(loop->keys, timed_out, &input)) {
        app_on_input(loop->app, &input);
        send_requests(loop);
        loop->due_ms = 0;
    }
}

static void read_keys(Loop *loop)
{
    char bytes[READ_BYTES];
    gssize length = read(STDIN_FILENO, bytes, sizeof bytes);

    if (length <= 0) {
        if (length == 0 || (errno != EINTR && errno != EAGAIN))
            loop->ended_by = SIGHUP;
        return;
    }
    key_reader_feed(loop->keys, bytes, length);
    take_keys(loop, FALSE);
    loop->read_ms = clock_steady_ms();
}

static void take_events(Loop *loop)
{
    gint64 until = clock_steady_ms() + SLICE_MS;

    for (Event *event; !loop->fatal && clock_steady_ms() < until &&
                       (event = connection_poll(loop->connection));) {
        if (json_is(event->json, "type", "fatal")) {
            loop->fatal = event;
            return;
        }
        app_on_event(loop->app, event);
        event_free(event);
        /* After a quiet spell the last of a burst of events is drawn at once. */
        loop->due_ms = MIN(loop->due_ms, loop->drawn_ms + FRAME_MS);
    }
}

static void take_signals(Loop *loop)
{
    gboolean held = terminal_is_held(loop->terminal);

    for (int number; (number = signals_next());) {
        if (number == SIGHUP || number == SIGTERM ||
            (held && (number == SIGINT || number == SIGQUIT)))
            loop->ended_by = number;
        else if (held && number == SIGTSTP)
            terminal_suspend(loop->terminal);
        else if (held)
            terminal_repaint(loop->terminal);
        loop->due_ms = 0;
    }
}

static gint64 keys_due_ms(const Loop *loop)
{
    int wait_ms = key_reader_timeout_ms(loop->keys);

    return wait_ms < 0 ? G_MAXINT64 : loop->read_ms + wait_ms;
}

static void turn(Loop *loop)
{
    struct pollfd fds[FD_COUNT] = {
        [FD_SIGNALS] = { loop->signal_fd, POLLIN, 0 },
        [FD_KEYS] = { terminal_is_held(loop->terminal) ? STDIN_FILENO : -1, POLLIN, 0 },
        [FD_APP] = { app_fd(loop->app), POLLIN, 0 },
        [FD_BOARD] = { app_board_fd(loop->app), POLLIN, 0 },
        [FD_SESSION] = { loop->connection ? connection_fd(loop->connection) : -1, POLLIN, 0 },
    };
    gint64 due = MIN(loop->due_ms, keys_due_ms(loop)), wait_ms = due - clock_steady_ms();

    if (poll(fds, FD_COUNT, due == G_MAXINT64 ? -1 : (int)MAX(wait_ms, 0)) < 0)
        return;
    app_set_time(loop->app, clock_steady_ms());
    if (fds[FD_SIGNALS].revents)
        take_signals(loop);
    if (fds[FD_KEYS].revents)
        read_keys(loop);
    else if (clock_steady_ms() >= keys_due_ms(loop))
        take_keys(loop, TRUE);
    if (fds[FD_APP].revents) {
        app_on_wake(loop->app);
        loop->due_ms = 0;
    }
    if (fds[FD_BOARD].revents && app_on_board_wake(loop->app))
        loop->due_ms = 0;
    if (fds[FD_SESSION].revents)
        take_events(loop);
}

/* Answers go to the session one at a time, so leaving at once would leave the last ones undone. */
static void finish_answers(Loop *loop)
{
    const Host *host = app_host(loop->app);
    guint before = 0, left;
    gint64 until = 0;

    while (loop->connection && !loop->fatal && !loop->ended_by &&
           (left = diff_answers_under_way(host->panes))) {
        struct pollfd fds[] = { { loop->signal_fd, POLLIN, 0 },
                                { connection_fd(loop->connection), POLLIN, 0 } };

        if (left != before) {
            before = left;
            until = clock_steady_ms() + ANSWER_MS;
            ui_flash(host->ui, ROLE_WAITING, "Leaving once your answers are done: %u to go.", left);
            draw(loop);
        } else if (clock_steady_ms() >= until) {
            return;
        }
        send_requests(loop);
        if (poll(fds, G_N_ELEMENTS(fds), (int)MAX(until - clock_steady_ms(), 0)) > 0) {
            take_signals(loop);
            take_events(loop);
        }
    }
}

/* The session's server sets the terminal's modes for a shell, and must have put them back before
 * the user's own shell gets it again. */
static void end_shell(Loop *loop)
{
    gint64 until = clock_steady_ms() + ANSWER_MS;

    while (loop->connection && !loop->fatal && !terminal_is_held(loop->terminal) &&
           clock_steady_ms() < until) {
        struct pollfd session = { connection_fd(loop->connection), POLLIN, 0 };

        if (poll(&session, 1, SHELL_AGAIN_MS) > 0)
            take_events(loop);
        else
            connection_interrupt(loop->connection);
    }
}

Event *loop_run(App *app, Terminal *terminal, Connection *connection, int *ended_by)
{
    g_autoptr(KeyReader) keys = key_reader_new();
    Loop loop = { .app = app,
                  .terminal = terminal,
                  .connection = connection,
                  .keys = keys,
                  .signal_fd = signals_catch(),
                  .due_ms = G_MAXINT64 };

    while (app_next(app, NULL) == NEXT_STAY && !loop.fatal && !loop.ended_by) {
        if (clock_steady_ms() >= loop.due_ms)
            draw(&loop);
        send_requests(&loop);
        turn(&loop);
    }
    if (loop.ended_by == SIGTERM)
        end_shell(&loop);
    finish_answers(&loop);
    *ended_by = loop.ended_by;
    return loop.fatal;
}
