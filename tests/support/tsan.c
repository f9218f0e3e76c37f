/* GLib locks with futexes, in code that ThreadSanitizer cannot see, so it would report all that
 * they guard. In its builds the linker sends our calls through here, where each is announced. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* Declares both names of a function in the list of tests/local.mk, and begins its wrapper. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#define WRAP_LOCK(Type, lock, unlock)                                                              \
    WRAP(void, lock, Type guard)                                                                   \
    {                                                                                              \
        __real_##lock(guard);                                                                      \
        __tsan_acquire(guard);                                                                     \
    }                                                                                              \
    WRAP(void, unlock, Type guard)                                                                 \
    {                                                                                              \
        __tsan_release(guard);                                                                     \
        __real_##unlock(guard);                                                                    \
    }

WRAP_LOCK(GMutex *, g_mutex_lock, g_mutex_unlock)
WRAP_LOCK(GAsyncQueue *, g_async_queue_lock, g_async_queue_unlock)

WRAP(void, g_async_queue_push, GAsyncQueue *queue, gpointer item)
{
    __tsan_release(queue);
    __real_g_async_queue_push(queue, item);
}

WRAP(gpointer, g_async_queue_pop, GAsyncQueue *queue)
{
    gpointer item = __real_g_async_queue_pop(queue);

    __tsan_acquire(queue);
    return item;
}

WRAP(void, g_cond_wait, GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

WRAP(gboolean, g_cond_wait_until, GCond *cond, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(cond, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

WRAP(gboolean, g_once_init_enter, void *location)
{
    gboolean is_first = __real_g_once_init_enter(location);

    __tsan_acquire(location);
    return is_first;
}

WRAP(void, g_once_init_leave, void *location, gsize value)
{
    __tsan_release(location);
    __real_g_once_init_leave(location, value);
}

const char *__tsan_default_suppressions(void);

/* What GLib does to memory under its own inner locks is hidden likewise. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n";
}
