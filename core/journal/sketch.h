/* A sketch of a block of vectors: their mean, and for each a bit for each number, which says on
 * which side of the mean it lies. It is an eighth of their size, and tells which of them are worth
 * comparing exactly. The mean matters since some models put all texts close together. Pure. */
#pragma once
#include "core/journal/vector.h"

enum {
    SKETCH_ROWS = 256, /* A part of the stored format. */
};

/* `block` has SKETCH_ROWS vectors of one size. Those with no bytes are left out. */
GBytes *sketch_new(const Vector *block);

typedef struct SketchQuery SketchQuery;

SketchQuery *sketch_query_new(const Vector *vector); /* It borrows `vector`. */
void sketch_query_free(SketchQuery *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SketchQuery, sketch_query_free)

/* Fills in the row and the estimated cosine of each vector, and returns how many there are. */
guint sketch_estimate(const SketchQuery *query, const guint8 *sketch, gsize size,
                      guint8 rows[SKETCH_ROWS], float cosines[SKETCH_ROWS]);
