#include "core/agent/locks.h"

struct Locks {
    GMutex session;
    GCond woken, view_given;
    /* The view belongs to the holder of ticket `serving`, and is free when none is left. */
    guint64 next_ticket, serving;
    gboolean view_is_busy;
    void (*on_wait)(gpointer data);
    gpointer data;
};

Locks *locks_new(void)
{
    Locks *locks = g_new0(Locks, 1);

    g_mutex_init(&locks->session);
    g_cond_init(&locks->woken);
    g_cond_init(&locks->view_given);
    return locks;
}

void locks_free(Locks *locks)
{
    g_mutex_clear(&locks->session);
    g_cond_clear(&locks->woken);
    g_cond_clear(&locks->view_given);
    g_free(locks);
}

void locks_observe(Locks *locks, void (*on_wait)(gpointer data), gpointer data)
{
    locks->on_wait = on_wait;
    locks->data = data;
}

void locks_enter(Locks *locks)
{
    g_mutex_lock(&locks->session);
}

void locks_leave(Locks *locks)
{
    g_mutex_unlock(&locks->session);
}

void locks_take_view(Locks *locks)
{
    guint64 ticket = locks->next_ticket++;

    while (locks->serving != ticket)
        g_cond_wait(&locks->view_given, &locks->session);
}

void locks_give_view(Locks *locks)
{
    g_assert(locks->serving < locks->next_ticket);
    locks->serving++;
    g_cond_broadcast(&locks->view_given);
}

void locks_yield_view(Locks *locks)
{
    locks_give_view(locks);
    locks_take_view(locks);
}

gboolean locks_view_is_busy(const Locks *locks)
{
    return locks->view_is_busy;
}

void locks_begin_wait(Locks *locks, Wait wait)
{
    locks->view_is_busy = wait == WAIT_FOR_COMMAND;
    if (wait == WAIT_OUTSIDE)
        locks_give_view(locks);
    if (wait != WAIT_FOR_DISK && locks->on_wait)
        locks->on_wait(locks->data);
    locks_leave(locks);
}

void locks_end_wait(Locks *locks, Wait wait)
{
    locks_enter(locks);
    if (wait == WAIT_OUTSIDE)
        locks_take_view(locks);
    locks->view_is_busy = FALSE;
}

void locks_sleep(Locks *locks)
{
    g_cond_wait(&locks->woken, &locks->session);
}

void locks_sleep_outside(Locks *locks)
{
    locks_give_view(locks);
    locks_sleep(locks);
    locks_take_view(locks);
}

void locks_wake_all(Locks *locks)
{
    g_cond_broadcast(&locks->woken);
}
