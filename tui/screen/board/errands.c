#include "tui/screen/board/errands.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "core/base/clock.h"

enum {
    /* A healthy server answers a hello within this time, so the request is sent before the next key
     * is read. */
    PROMPT_MS = 100,
    SILENT_MS = 1000,
    LOOK_AGAIN_MS = 250,
    PARTING_MS = 2000,
    MAX_CONNECTS = 8, /* A server may end while it is being reached. */
};

typedef enum {
    ERRAND_UNWELCOMED, /* The request is not sent yet. */
    ERRAND_GIVEN_UP,   /* Nor will it be. This stays to learn when the silence ends. */
    ERRAND_SENT,
    ERRAND_PARTING, /* It waits for the answer to a last request of its own. */
    ERRAND_OVER,
} ErrandStage;

typedef struct {
    const BoardHost *host;
    char *root, *session;
    cJSON *request; /* NULL for a ping. */
    Connection *connection;
    ErrandStage stage;
    gint64 number, began_ms;
    guint connects;
    gboolean is_silent;
} Errand;

struct Errands {
    int epoll_fd;
    int timer; /* Runs while an errand is unwelcomed. */
    ErrandsListener listener;
    GPtrArray *open;
};

static void watch(const Errands *errands, int fd)
{
    epoll_ctl(errands->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static void disconnect(const Errands *errands, Errand *errand)
{
    if (errand->connection)
        epoll_ctl(errands->epoll_fd, EPOLL_CTL_DEL, connection_fd(errand->connection), NULL);
    g_clear_pointer(&errand->connection, connection_free);
}

static void errand_free(const Errands *errands, Errand *errand)
{
    disconnect(errands, errand);
    cJSON_Delete(errand->request);
    g_free(errand->root);
    g_free(errand->session);
    g_free(errand);
}

Errands *errands_new(int epoll_fd, const ErrandsListener *listener)
{
    Errands errands = { epoll_fd, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                        *listener, g_ptr_array_new() };

    watch(&errands, errands.timer);
    return g_memdup2(&errands, sizeof errands);
}

/* One errand */

static void tell(const Errands *errands, const Errand *errand, const cJSON *answer)
{
    if (errands->listener.on_answer)
        errands->listener.on_answer(errands->listener.self, errand->session, errand->request,
                                    answer);
}

static void tell_failure(const Errands *errands, const Errand *errand, const GError *error)
{
    g_autoptr(cJSON) refusal = event_fatal(error);

    tell(errands, errand, refusal);
}

/* A server that answers after a silence is not reported, since by then the person has turned to
 * something else. */
static void end_ping(const Errands *errands, Errand *errand)
{
    errand->stage = ERRAND_OVER;
    if (errands->listener.on_reachable && !errand->is_silent)
        errands->listener.on_reachable(errands->listener.self, errand->session);
}

static void on_welcome(const Errands *errands, Errand *errand)
{
    if (!errand->request) {
        end_ping(errands, errand);
        return;
    }
    if (!errand->session)
        errand->session = g_strdup(connection_session(errand->connection));
    if (json_is(errand->request, "type", "drop"))
        connection_interrupt(errand->connection);
    errand->number =
        connection_send_take(errand->connection, cJSON_Duplicate(errand->request, TRUE));
    errand->stage = ERRAND_SENT;
    errand->is_silent = FALSE;
}

static void connect_errand(const Errands *errands, Errand *errand)
{
    const BoardHost *host = errand->host;
    /* A follower's requests are still carried out when it has left. */
    ConnectionSpec how = { .hello.role = CLIENT_FOLLOWER,
                           .attaches_at_once = TRUE,
                           .only_attaches = !errand->request };
    g_autoptr(GError) error = NULL;

    disconnect(errands, errand);
    errand->connects++;
    errand->connection = host->connect(host->data, errand->root, errand->session, how, &error);
    if (errand->connection) {
        watch(errands, connection_fd(errand->connection));
        if (connection_session(errand->connection))
            on_welcome(errands, errand);
    } else if (errand->request) {
        errand->stage = ERRAND_OVER;
        tell_failure(errands, errand, error);
    } else {
        end_ping(errands, errand);
    }
}

/* A dropped session's jobs end with its server. */
static void on_answer(const Errands *errands, Errand *errand, const cJSON *answer)
{
    errand->stage = ERRAND_OVER;
    tell(errands, errand, answer);
    if (!json_is(errand->request, "type", "drop") || !json_true(answer, "ok"))
        return;
    cJSON *stop = json_typed("stop");
    json_set_bool(stop, "if_alone", TRUE);
    errand->number = connection_send_take(errand->connection, stop);
    errand->stage = ERRAND_PARTING;
}

static void on_first_event(const Errands *errands, Errand *errand, const cJSON *event)
{
    if (json_is(event, "type", "welcome") || !errand->request)
        on_welcome(errands, errand);
    else if (json_true(event, "lost") && errand->connects < MAX_CONNECTS)
        connect_errand(errands, errand);
    else
        on_answer(errands, errand, event);
}

static void on_event(const Errands *errands, Errand *errand, const cJSON *event)
{
    gboolean is_answer =
        json_is(event, "type", "fatal") ||
        (json_is(event, "type", "done") && json_int(event, "request", 0) == errand->number);

    if (errand->stage == ERRAND_UNWELCOMED)
        on_first_event(errands, errand, event);
    else if (errand->stage == ERRAND_SENT && is_answer)
        on_answer(errands, errand, event);
    else if (errand->stage == ERRAND_GIVEN_UP || is_answer)
        errand->stage = ERRAND_OVER;
}

static void take_events(const Errands *errands, Errand *errand)
{
    while (errand->stage != ERRAND_OVER) {
        g_autoptr(Event) event = connection_poll(errand->connection);

        if (!event)
            return;
        on_event(errands, errand, event->json);
    }
}

/* Takes events while it stays at `stage`, and each comes within `ms`. */
static void wait_through(const Errands *errands, Errand *errand, ErrandStage stage, int ms)
{
    while (errand->stage == stage &&
           poll(&(struct pollfd){ connection_fd(errand->connection), POLLIN, 0 }, 1, ms) > 0)
        take_events(errands, errand);
}

static void weigh_silence(const Errands *errands, Errand *errand)
{
    gint64 waited_ms = clock_steady_ms() - errand->began_ms;
    g_autoptr(GError) error = NULL;

    if (connection_may_yet_answer(errand->connection, waited_ms, &error)) {
        errand->is_silent = waited_ms >= SILENT_MS;
        return;
    }
    errand->stage = ERRAND_GIVEN_UP;
    errand->is_silent = TRUE;
    g_prefix_error(&error, "%s", errand->request ? "Nothing was sent. " : "");
    tell_failure(errands, errand, error);
}

/* All of them */

gboolean errands_collect(Errands *errands)
{
    gboolean has_changed = FALSE, some_wait = FALSE;

    for (guint i = 0; i < errands->open->len;) {
        Errand *errand = errands->open->pdata[i];
        const Errand before = *errand;

        take_events(errands, errand);
        if (errand->stage == ERRAND_UNWELCOMED)
            weigh_silence(errands, errand);
        has_changed |= errand->stage != before.stage || errand->is_silent != before.is_silent;
        some_wait |= errand->stage == ERRAND_UNWELCOMED;
        if (errand->stage == ERRAND_OVER)
            errand_free(errands, g_ptr_array_remove_index(errands->open, i));
        else
            i++;
    }
    /* Setting it also takes back an expiry that was not read. */
    timerfd_settime(
        errands->timer, 0,
        &(struct itimerspec){ .it_value.tv_nsec = some_wait ? LOOK_AGAIN_MS * 1000000L : 0 }, NULL);
    return has_changed;
}

void errands_send_take(Errands *errands, const BoardHost *host, const char *root,
                       const char *session, cJSON *request)
{
    Errand *errand = g_new(Errand, 1);

    *errand =
        (Errand){ host, g_strdup(root), g_strdup(session), request, .began_ms = clock_steady_ms() };
    connect_errand(errands, errand);
    wait_through(errands, errand, ERRAND_UNWELCOMED, PROMPT_MS);
    g_ptr_array_add(errands->open, errand);
    errands_collect(errands);
}

void errands_ping(Errands *errands, const BoardHost *host, const char *root, const char *session)
{
    errands_send_take(errands, host, root, session, NULL);
}

gboolean errands_meet_silence(const Errands *errands, const char *root, const char *session)
{
    for (guint i = 0; i < errands->open->len; i++) {
        const Errand *errand = errands->open->pdata[i];

        if (errand->is_silent && g_strcmp0(errand->session, session) == 0 &&
            g_str_equal(errand->root, root))
            return TRUE;
    }
    return FALSE;
}

void errands_free(Errands *errands)
{
    errands->listener = (ErrandsListener){ 0 };
    for (guint i = 0; i < errands->open->len; i++) {
        Errand *errand = errands->open->pdata[i];

        if (errand->request && !errand->is_silent)
            wait_through(errands, errand, ERRAND_UNWELCOMED, PARTING_MS);
        /* Requests are read in order, and this one is answered at once. */
        if (errand->stage == ERRAND_SENT || errand->stage == ERRAND_PARTING) {
            errand->number = connection_send_take(errand->connection, json_typed("status"));
            errand->stage = ERRAND_PARTING;
            wait_through(errands, errand, ERRAND_PARTING, PARTING_MS);
        }
        errand_free(errands, errand);
    }
    g_ptr_array_unref(errands->open);
    close(errands->timer);
    g_free(errands);
}
