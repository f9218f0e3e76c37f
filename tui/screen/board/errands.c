#include "tui/screen/board/errands.h"

#include <poll.h>
#include <sys/epoll.h>

enum {
    PARTING_MS = 2000
};

typedef struct {
    Connection *connection;
    cJSON *request; /* NULL once it is answered, while the server is told to stop. */
    gint64 number;
} Errand;

struct Errands {
    int epoll_fd;
    OnErrand on_answer;
    gpointer self;
    GPtrArray *open;
};

static void errand_free(gpointer data)
{
    Errand *errand = data;

    connection_free(errand->connection);
    cJSON_Delete(errand->request);
    g_free(errand);
}

Errands *errands_new(int epoll_fd, OnErrand on_answer, gpointer self)
{
    Errands errands = { epoll_fd, on_answer, self, g_ptr_array_new_with_free_func(errand_free) };

    return g_memdup2(&errands, sizeof errands);
}

/* NULL while it has not come. */
static Event *take_answer(Connection *connection, gint64 number)
{
    for (Event *event; (event = connection_poll(connection)); event_free(event))
        if (json_is(event->json, "type", "fatal") ||
            (json_is(event->json, "type", "done") && json_int(event->json, "request", 0) == number))
            return event;
    return NULL;
}

/* Requests are read in order, and this one is answered at once. */
static void wait_until_read(Connection *connection)
{
    gint64 number = connection_send_take(connection, json_typed("status"));
    struct pollfd events = { .fd = connection_fd(connection), .events = POLLIN };
    g_autoptr(Event) answer = NULL;

    while (!answer && poll(&events, 1, PARTING_MS) > 0)
        answer = take_answer(connection, number);
}

void errands_free(Errands *errands)
{
    for (guint i = 0; i < errands->open->len; i++)
        wait_until_read(((Errand *)errands->open->pdata[i])->connection);
    g_ptr_array_unref(errands->open);
    g_free(errands);
}

void errands_start_take(Errands *errands, Connection *connection, cJSON *request)
{
    Errand *errand = g_new(Errand, 1);

    if (json_is(request, "type", "drop"))
        connection_interrupt(connection);
    *errand = (Errand){ connection, cJSON_Duplicate(request, TRUE),
                        connection_send_take(connection, request) };
    epoll_ctl(errands->epoll_fd, EPOLL_CTL_ADD, connection_fd(connection),
              &(struct epoll_event){ .events = EPOLLIN });
    g_ptr_array_add(errands->open, errand);
}

/* Returns whether the errand is over. A dropped session's jobs end with its server. */
static gboolean finish(Errands *errands, Errand *errand, const cJSON *answer)
{
    g_autoptr(cJSON) request = g_steal_pointer(&errand->request);

    if (request)
        errands->on_answer(errands->self, connection_session(errand->connection), request, answer);
    if (!json_is(request, "type", "drop") || !json_true(answer, "ok"))
        return TRUE;
    cJSON *stop = json_typed("stop");
    json_set_bool(stop, "if_alone", TRUE);
    errand->number = connection_send_take(errand->connection, stop);
    return FALSE;
}

gboolean errands_collect(Errands *errands)
{
    gboolean any = FALSE;

    for (guint i = errands->open->len; i-- > 0;) {
        Errand *errand = errands->open->pdata[i];
        g_autoptr(Event) answer = take_answer(errand->connection, errand->number);

        any |= answer != NULL;
        if (!answer || !finish(errands, errand, answer->json))
            continue;
        epoll_ctl(errands->epoll_fd, EPOLL_CTL_DEL, connection_fd(errand->connection), NULL);
        g_ptr_array_remove_index(errands->open, i);
    }
    return any;
}
