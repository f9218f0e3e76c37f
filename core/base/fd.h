/* A descriptor that is closed when its variable goes out of scope: `g_auto(Fd) fd = open(...)`.
 * -1 is none. */
#pragma once
#include <glib.h>
#include <unistd.h>

typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)
