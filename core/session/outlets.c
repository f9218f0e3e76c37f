#include "core/session/outlets.h"

#include <errno.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "core/protocol/change-json.h"
#include "core/protocol/events.h"

enum {
    /* A client is cut off when this much waits behind the largest single thing that it was sent. */
    MAX_BACKLOG_BYTES = 16 << 20,
    KEEPING_UP_BYTES = 64 << 10,
    KEPT_STREAM_BYTES = 128 << 10,
};

typedef struct {
    guint client;
    int socket;
    ClientRole role;
    gboolean owner, lost;
    GQueue unsent; /* GBytes */
    gsize offset;  /* So much of the first is sent. */
    gsize backlog, largest;
    Change *base; /* That of the last "change" event. */
} Outlet;

struct Outlets {
    GMutex lock;
    GPtrArray *all;
    GHashTable *newest; /* An EventSpec of the snapshot to its newest line, a GBytes. */
    GQueue stream;      /* GBytes: the "delta" or "output" lines of what is under way. */
    gsize stream_bytes;
    void (*wake)(gpointer data);
    gpointer data;
};

static void outlet_free(gpointer data)
{
    Outlet *outlet = data;

    g_queue_clear_full(&outlet->unsent, (GDestroyNotify)g_bytes_unref);
    g_clear_pointer(&outlet->base, change_unref);
    g_free(outlet);
}

Outlets *outlets_new(void (*wake)(gpointer data), gpointer data)
{
    Outlets *outlets = g_new0(Outlets, 1);

    g_mutex_init(&outlets->lock);
    outlets->all = g_ptr_array_new_with_free_func(outlet_free);
    outlets->newest = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    outlets->wake = wake;
    outlets->data = data;
    return outlets;
}

static void forget_stream(Outlets *outlets)
{
    g_queue_clear_full(&outlets->stream, (GDestroyNotify)g_bytes_unref);
    outlets->stream_bytes = 0;
}

void outlets_free(Outlets *outlets)
{
    forget_stream(outlets);
    g_hash_table_unref(outlets->newest);
    g_ptr_array_unref(outlets->all);
    g_mutex_clear(&outlets->lock);
    g_free(outlets);
}

static Outlet *find(const Outlets *outlets, guint client)
{
    for (guint i = 0; i < outlets->all->len; i++)
        if (((Outlet *)outlets->all->pdata[i])->client == client)
            return outlets->all->pdata[i];
    return NULL;
}

static void flush(Outlet *outlet)
{
    for (GBytes *first; !outlet->lost && (first = g_queue_peek_head(&outlet->unsent));) {
        gsize size;
        const char *bytes = g_bytes_get_data(first, &size);
        gssize sent = send(outlet->socket, bytes + outlet->offset, size - outlet->offset,
                           MSG_DONTWAIT | MSG_NOSIGNAL);

        if (sent < 0) {
            outlet->lost = errno != EAGAIN && errno != EINTR;
            return;
        }
        outlet->backlog -= (gsize)sent;
        outlet->offset = (outlet->offset + (gsize)sent) % size;
        if (!outlet->offset)
            g_bytes_unref(g_queue_pop_head(&outlet->unsent));
    }
    outlet->largest = 0;
}

static void put(Outlets *outlets, Outlet *outlet, GBytes *line)
{
    gboolean was_empty = outlet->backlog == 0;

    if (outlet->lost)
        return;
    g_queue_push_tail(&outlet->unsent, g_bytes_ref(line));
    outlet->backlog += g_bytes_get_size(line);
    outlet->largest = MAX(outlet->largest, g_bytes_get_size(line));
    if (was_empty)
        flush(outlet);
    else
        outlet->lost = !outlet->owner && outlet->backlog > outlet->largest + MAX_BACKLOG_BYTES;
    if (outlet->lost || (was_empty && outlet->backlog))
        outlets->wake(outlets->data);
}

static GBytes *line_of(const cJSON *event, const Change *change, const Change *base)
{
    g_autoptr(cJSON) whole = change ? cJSON_Duplicate(event, TRUE) : NULL;

    if (change)
        json_set_take(whole, CHANGE_FIELD, change_to_json(change, base));
    char *text = json_print(change ? whole : event);
    gsize length = strlen(text);

    text[length] = '\n';
    return g_bytes_new_take(text, length + 1);
}

void outlets_add(Outlets *outlets, guint client, int socket, ClientRole role, gboolean owner,
                 const GString *first)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);
    g_autoptr(GBytes) lines = g_bytes_new(first->str, first->len);
    Outlet *outlet = g_new(Outlet, 1);

    *outlet = (Outlet){ .client = client, .socket = socket, .role = role, .owner = owner };
    g_ptr_array_add(outlets->all, outlet);
    put(outlets, outlet, lines);
    for (const EventSpec *spec = event_specs; spec->type; spec++)
        if (g_hash_table_contains(outlets->newest, spec))
            put(outlets, outlet, g_hash_table_lookup(outlets->newest, spec));
    for (GList *link = outlets->stream.head; link && role != CLIENT_SCRIPT; link = link->next)
        put(outlets, outlet, link->data);
}

void outlets_remove(Outlets *outlets, guint client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);

    g_ptr_array_remove(outlets->all, find(outlets, client));
}

static gboolean is_stream(const cJSON *event)
{
    return json_is(event, "type", "delta") || json_is(event, "type", "output");
}

static void remember(Outlets *outlets, const cJSON *event, GBytes *line)
{
    static const char *const stream_ends[] = { "reply", "retry", "result", "check", "end", NULL };
    const EventSpec *spec = event_spec(event);

    if (g_strv_contains(stream_ends, spec->type)) {
        forget_stream(outlets);
    } else if (is_stream(event)) {
        g_queue_push_tail(&outlets->stream, g_bytes_ref(line));
        for (outlets->stream_bytes += g_bytes_get_size(line);
             outlets->stream_bytes > KEPT_STREAM_BYTES;) {
            g_autoptr(GBytes) oldest = g_queue_pop_head(&outlets->stream);
            outlets->stream_bytes -= g_bytes_get_size(oldest);
        }
    } else if (spec->kind == EVENT_SNAPSHOT && !json_get(event, "worker")) {
        g_hash_table_insert(outlets->newest, (gpointer)spec, g_bytes_ref(line));
    }
}

static void put_change(Outlets *outlets, Outlet *outlet, const cJSON *event, Change *change)
{
    if (outlet->role != CLIENT_SCREEN && !outlet->owner)
        return;
    g_autoptr(GBytes) line = line_of(event, change, outlet->base);

    g_clear_pointer(&outlet->base, change_unref);
    outlet->base = change_ref(change);
    put(outlets, outlet, line);
}

void outlets_broadcast(Outlets *outlets, const cJSON *event, Change *change)
{
    g_autoptr(GBytes) line = line_of(event, NULL, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);

    remember(outlets, event, line);
    for (guint i = 0; i < outlets->all->len; i++) {
        Outlet *outlet = outlets->all->pdata[i];

        if (change)
            put_change(outlets, outlet, event, change);
        else if (outlet->role != CLIENT_SCRIPT || outlet->owner || !is_stream(event))
            put(outlets, outlet, line);
    }
}

void outlets_send(Outlets *outlets, guint client, const cJSON *event, const Change *change)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);
    Outlet *outlet = find(outlets, client);
    g_autoptr(GBytes) line = outlet ? line_of(event, change, outlet->base) : NULL;

    if (outlet)
        put(outlets, outlet, line);
}

OutletState outlets_flush(Outlets *outlets, guint client)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);
    Outlet *outlet = find(outlets, client);

    if (!outlet)
        return OUTLET_EMPTY;
    flush(outlet);
    if (outlet->lost)
        return OUTLET_LOST;
    return outlet->backlog ? OUTLET_FULL : OUTLET_EMPTY;
}

guint outlets_count(Outlets *outlets, ClientRole role)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);
    guint count = 0;

    for (guint i = 0; i < outlets->all->len; i++)
        count += ((const Outlet *)outlets->all->pdata[i])->role == role;
    return count;
}

gboolean outlets_screen_keeps_up(Outlets *outlets)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&outlets->lock);

    for (guint i = 0; i < outlets->all->len; i++) {
        const Outlet *outlet = outlets->all->pdata[i];
        int in_socket = 0;

        if (outlet->role == CLIENT_SCREEN && !outlet->backlog &&
            ioctl(outlet->socket, SIOCOUTQ, &in_socket) == 0 && in_socket < KEEPING_UP_BYTES)
            return TRUE;
    }
    return FALSE;
}
