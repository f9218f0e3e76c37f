/* The search in the store of vectors, and the sketches that keep it quick. For vectors.c. */
#pragma once
#include "core/base/sql.h"
#include "core/journal/vector.h"

/* With the row's scale and bytes in `column` and the next. */
double nearest_row_cosine(SqlRow *row, int column, const Vector *vector);

/* Sketches each block of the model's vectors that has no sketch, but for the newest few. */
gboolean nearest_sketch(Sql *sql, gint64 model, GError **error);
/* The ids of the nearest vectors, the nearest first, each a gint64. */
GArray *nearest_find(Sql *sql, gint64 model, const Vector *query, GError **error);
