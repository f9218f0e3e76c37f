/* File descriptors. -1 is none. */
#pragma once
#include <glib.h>
#include <unistd.h>

/* One that is closed when its variable goes out of scope: `g_auto(Fd) fd = open(...)`. */
typedef int Fd;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, close, -1)

/* Closes `*fd` unless it is -1, and makes it so. errno stays as it was. */
void fd_clear(int *fd);
/* An anonymous file with this content, or -1. */
int fd_from_bytes(const void *bytes, gsize length);
