/* FNV-1a in 64 bits, for telling texts apart quickly. Sums are stored, so it must stay as it is. */
#pragma once
#include <glib.h>

#define HASH_START G_GUINT64_CONSTANT(0xcbf29ce484222325)

/* Continues `hash`, which is HASH_START at first. */
static inline guint64 hash_bytes(guint64 hash, const void *bytes, gsize length)
{
    for (gsize i = 0; i < length; i++)
        hash = (hash ^ ((const guchar *)bytes)[i]) * G_GUINT64_CONSTANT(0x100000001b3);
    return hash;
}
