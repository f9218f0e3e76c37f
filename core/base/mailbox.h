/* A queue between threads whose receiver sleeps in poll(). Pushing transfers ownership. */
#pragma once
#include <glib.h>

typedef struct Mailbox Mailbox;

Mailbox *mailbox_new(GDestroyNotify free_item);
void mailbox_free(Mailbox *mailbox);

void mailbox_push(Mailbox *mailbox, gpointer item);
gpointer mailbox_pop(Mailbox *mailbox); /* NULL when empty. */
int mailbox_fd(const Mailbox *mailbox); /* Readable while an item waits. */
