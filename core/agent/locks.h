/* The two things that a session's threads take turns with.
 *
 * The session's lock covers its state: whoever runs holds it, and lets go of it for every wait.
 * The view covers the workspace. It is held for longer, through a whole command or check, so that
 * no review can change the files under one. It is handed on in the order of asking.
 *
 * Every function but locks_enter() needs the session's lock. */
#pragma once
#include <glib.h>

typedef enum {
    WAIT_FOR_DISK,    /* Keeps the view, for work in it that ends soon by itself. */
    WAIT_FOR_COMMAND, /* Keeps the view, perhaps for hours. */
    WAIT_OUTSIDE,     /* Gives up the view: for a model, the network or another thread. */
} Wait;

typedef struct Locks Locks;

Locks *locks_new(void);
void locks_free(Locks *locks);
/* `on_wait` is called, with the lock, by each thread that begins any wait but for the disk. */
void locks_observe(Locks *locks, void (*on_wait)(gpointer data), gpointer data);

void locks_enter(Locks *locks);
void locks_leave(Locks *locks);

void locks_take_view(Locks *locks);
void locks_give_view(Locks *locks);
/* Lets those who wait for the view have it first. */
void locks_yield_view(Locks *locks);
/* Whether its holder waits for a command. */
gboolean locks_view_is_busy(const Locks *locks);

/* For the holder of the view, around a wait. The state may be another afterwards. */
void locks_begin_wait(Locks *locks, Wait wait);
void locks_end_wait(Locks *locks, Wait wait);

/* Sleeps until the next locks_wake_all(). The second is for the holder of the view, and gives it up
 * meanwhile. Call either in a loop on what is waited for. */
void locks_sleep(Locks *locks);
void locks_sleep_outside(Locks *locks);
void locks_wake_all(Locks *locks);
