#include "core/journal/sketch.h"

#include <math.h>

/* A sketch is the mean, as floats, and then for each vector: its row in a byte, its average
 * distance from the mean in a float, and its bits. */
enum {
    HEAD_BYTES = 1 + sizeof(float),
    PATTERNS = 256,
};

struct SketchQuery {
    const gint8 *numbers;
    gsize size;
    double scale;
    /* For each eight numbers and each byte: their sum, with the signs that its bits give. */
    gint16 *sums;
};

static void append_row(GByteArray *sketch, guint8 row, const Vector *vector, const float *mean)
{
    gsize size;
    const gint8 *numbers = g_bytes_get_data(vector->bytes, &size);
    g_autofree guint8 *bits = g_malloc0(size / 8);
    float distance = 0;

    for (gsize i = 0; i < size; i++) {
        float offset = (float)(numbers[i] * vector->scale) - mean[i];

        bits[i / 8] |= (offset > 0) << i % 8;
        distance += fabsf(offset) / (float)size;
    }
    g_byte_array_append(sketch, &row, 1);
    g_byte_array_append(sketch, (const guint8 *)&distance, sizeof distance);
    g_byte_array_append(sketch, bits, size / 8);
}

GBytes *sketch_new(const Vector *block)
{
    GByteArray *sketch = g_byte_array_new();
    g_autofree float *mean = NULL;
    gsize size = 0, count = 0;

    for (guint row = 0; row < SKETCH_ROWS; row++) {
        if (!block[row].bytes)
            continue;
        const gint8 *numbers = g_bytes_get_data(block[row].bytes, &size);
        mean = mean ? mean : g_new0(float, size);
        count++;
        for (gsize i = 0; i < size; i++)
            mean[i] += ((float)(numbers[i] * block[row].scale) - mean[i]) / (float)count;
    }
    if (mean)
        g_byte_array_append(sketch, (const guint8 *)mean, size * sizeof *mean);
    for (guint row = 0; mean && row < SKETCH_ROWS; row++)
        if (block[row].bytes)
            append_row(sketch, row, &block[row], mean);
    return g_byte_array_free_to_bytes(sketch);
}

SketchQuery *sketch_query_new(const Vector *vector)
{
    SketchQuery *query = g_new(SketchQuery, 1);

    query->numbers = g_bytes_get_data(vector->bytes, &query->size);
    query->scale = vector->scale;
    query->sums = g_new0(gint16, query->size / 8 * PATTERNS);
    for (gsize i = 0; i < query->size; i++) {
        gint16 *sums = query->sums + i / 8 * PATTERNS;

        for (guint byte = 0; byte < PATTERNS; byte++)
            sums[byte] = (gint16)(sums[byte] + (byte >> i % 8 & 1 ? 1 : -1) * query->numbers[i]);
    }
    return query;
}

void sketch_query_free(SketchQuery *query)
{
    g_free(query->sums);
    g_free(query);
}

static float float_at(const guint8 *bytes)
{
    float value;

    memcpy(&value, bytes, sizeof value);
    return value;
}

/* A vector's size is a multiple of 32. */
static gint32 signed_sum(const SketchQuery *query, const guint8 *bits)
{
    const gint16(*sums)[PATTERNS] = (const gint16(*)[PATTERNS])query->sums;
    gint32 sum = 0;

    for (const guint8 *end = bits + query->size / 8; bits < end; bits += 4, sums += 4)
        sum += sums[0][bits[0]] + sums[1][bits[1]] + sums[2][bits[2]] + sums[3][bits[3]];
    return sum;
}

guint sketch_estimate(const SketchQuery *query, const guint8 *sketch, gsize size,
                      guint8 rows[SKETCH_ROWS], float cosines[SKETCH_ROWS])
{
    gsize at = query->size * sizeof(float), row_size = HEAD_BYTES + query->size / 8;
    float with_mean = 0;
    guint count = 0;

    for (gsize i = 0; at <= size && i < query->size; i++)
        with_mean += float_at(sketch + i * sizeof(float)) * (float)query->numbers[i];
    for (; at + row_size <= size && count < SKETCH_ROWS; at += row_size, count++) {
        float sum = (float)signed_sum(query, sketch + at + HEAD_BYTES);

        rows[count] = sketch[at];
        cosines[count] = (with_mean + float_at(sketch + at + 1) * sum) * (float)query->scale;
    }
    return count;
}
