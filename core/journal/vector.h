/* A vector with a byte for each number, which is a quarter of the size of floats and ranks as well.
 * Pure. */
#pragma once
#include <glib.h>

typedef struct {
    GBytes *bytes;
    double scale; /* Times this, the bytes have a length of 1. 0 if they are all zeros. */
} Vector;

Vector vector_from_floats(const GArray *floats);
void vector_clear(Vector *vector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Vector, vector_clear)

/* The cosine of its angle with the one of those bytes and that scale; 0 if their sizes differ. */
double vector_cosine(const Vector *vector, const gint8 *bytes, gsize size, double scale);
