#include "core/base/mailbox.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct Mailbox {
    GAsyncQueue *queue;
    int fd;
};

Mailbox *mailbox_new(GDestroyNotify free_item)
{
    Mailbox *mailbox = g_new(Mailbox, 1);

    mailbox->queue = g_async_queue_new_full(free_item);
    mailbox->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return mailbox;
}

void mailbox_free(Mailbox *mailbox)
{
    g_async_queue_unref(mailbox->queue);
    close(mailbox->fd);
    g_free(mailbox);
}

void mailbox_push(Mailbox *mailbox, gpointer item)
{
    g_async_queue_lock(mailbox->queue);
    g_async_queue_push_unlocked(mailbox->queue, item);
    if (g_async_queue_length_unlocked(mailbox->queue) == 1)
        eventfd_write(mailbox->fd, 1);
    g_async_queue_unlock(mailbox->queue);
}

gpointer mailbox_pop(Mailbox *mailbox)
{
    eventfd_t count;

    g_async_queue_lock(mailbox->queue);
    gpointer item = g_async_queue_try_pop_unlocked(mailbox->queue);
    if (item && g_async_queue_length_unlocked(mailbox->queue) == 0)
        eventfd_read(mailbox->fd, &count);
    g_async_queue_unlock(mailbox->queue);
    return item;
}

int mailbox_fd(const Mailbox *mailbox)
{
    return mailbox->fd;
}
