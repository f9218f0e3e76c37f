#include "core/journal/vector.h"

#include <math.h>

enum {
    /* Vectors are padded with zeros to whole blocks, since at -O2 the compiler uses vector
     * instructions only for a loop of a known length. */
    BLOCK = 128,
};

static gint32 dot(const gint8 *a, const gint8 *b, gsize size)
{
    gint32 sum = 0;

    for (gsize block = 0; block < size; block += BLOCK)
        for (gsize i = 0; i < BLOCK; i++)
            sum += a[block + i] * b[block + i];
    return sum;
}

Vector vector_from_floats(const GArray *floats)
{
    gsize size = ((gsize)floats->len + BLOCK - 1) / BLOCK * BLOCK;
    gint8 *bytes = g_malloc0(size);
    double largest = 0;

    for (guint i = 0; i < floats->len; i++)
        largest = MAX(largest, fabs(g_array_index(floats, float, i)));
    for (guint i = 0; largest > 0 && i < floats->len; i++)
        bytes[i] = (gint8)lround(g_array_index(floats, float, i) / largest * G_MAXINT8);
    double scale = largest > 0 ? 1 / sqrt(dot(bytes, bytes, size)) : 0;
    return (Vector){ g_bytes_new_take(bytes, size), scale };
}

void vector_clear(Vector *vector)
{
    g_clear_pointer(&vector->bytes, g_bytes_unref);
}

double vector_cosine(const Vector *vector, const gint8 *bytes, gsize size, double scale)
{
    gsize own_size;
    const gint8 *own = g_bytes_get_data(vector->bytes, &own_size);

    return size == own_size ? dot(own, bytes, size) * vector->scale * scale : 0;
}
