#include "core/journal/nearest.h"

#include <math.h>

#include "core/journal/sketch.h"

/* Block N holds the vectors whose id / SKETCH_ROWS is N. Facts are in no sketch, so they are all
 * compared exactly, as is any block that has none. */
enum {
    NEAREST = 24,    /* More than a search shows, since several may be of one text. */
    SHORTLIST = 256, /* How many of those that sketches favour are compared exactly. */
    NEWEST_BLOCKS = 8,
};

/* Below this, texts have nothing to do with each other. Some models never go so low. */
#define LEAST_COSINE 0.2

/* The "+" has SQLite go by the id, in the order of the file. */
#define BETWEEN_IDS                                                                                \
    "SELECT id, scale, bytes FROM vectors WHERE +model = ? AND NOT is_fact AND id >= ? AND id < ?"

double nearest_row_cosine(SqlRow *row, int column, const Vector *vector)
{
    const gint8 *bytes = sqlite3_column_blob(row, column + 1);

    return vector_cosine(vector, bytes, sqlite3_column_bytes(row, column + 1),
                         sqlite3_column_double(row, column));
}

/* Sketching */

static void add_to_block(SqlRow *row, gpointer block)
{
    const void *bytes = sqlite3_column_blob(row, 2);

    ((Vector *)block)[(guint64)sqlite3_column_int64(row, 0) % SKETCH_ROWS] =
        (Vector){ g_bytes_new(bytes, sqlite3_column_bytes(row, 2)), sqlite3_column_double(row, 1) };
}

static gboolean sketch_block(Sql *sql, gint64 model, gint64 number, GError **error)
{
    Vector block[SKETCH_ROWS] = { 0 };
    gboolean ok = sql_query(sql, error, add_to_block, block,
                            BETWEEN_IDS " AND length(bytes) ="
                                        " (SELECT length(sample) FROM models WHERE id = ?1)",
                            "iii", model, number * SKETCH_ROWS, (number + 1) * SKETCH_ROWS);
    g_autoptr(GBytes) sketch = sketch_new(block);

    for (guint row = 0; row < SKETCH_ROWS; row++)
        vector_clear(&block[row]);
    return ok && sql_run(sql, error, "REPLACE INTO sketches VALUES (?, ?, ?)", "iib", number, model,
                         sketch);
}

gboolean nearest_sketch(Sql *sql, gint64 model, GError **error)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new_with_free_func(g_free);
    gboolean ok =
        sql_query(sql, error, row_collect, due,
                  "WITH RECURSIVE old (number) AS (SELECT (SELECT max(id) FROM vectors) / ?2 - ?3"
                  "  UNION ALL SELECT number - 1 FROM old WHERE number > 0)"
                  " SELECT number FROM old WHERE number >= 0 AND NOT EXISTS"
                  "  (SELECT 1 FROM sketches WHERE block = number AND model = ?1) ORDER BY 1",
                  "iii", model, (gint64)SKETCH_ROWS, (gint64)NEWEST_BLOCKS);

    for (guint i = 0; ok && i < due->len; i++)
        ok = sql_begin(sql, error) &&
             sql_end(sql, sketch_block(sql, model, g_ascii_strtoll(due->pdata[i], NULL, 10), error),
                     error);
    return ok;
}

/* Searching */

typedef struct {
    gint64 id;
    double score;
} ScoredVector;

typedef struct {
    ScoredVector best[SHORTLIST]; /* The best first. */
    guint count, limit;
} Ranking;

typedef struct {
    Sql *sql;
    gint64 model;
    const Vector *query;
    Ranking shortlist, facts, others;
    double count, sum, sum_of_squares; /* Of the scores. */
} VectorScan;

static void rank(Ranking *ranking, ScoredVector candidate)
{
    if (ranking->count == ranking->limit &&
        candidate.score <= ranking->best[ranking->count - 1].score)
        return;
    ranking->count += ranking->count < ranking->limit;
    guint place = ranking->count - 1;
    for (; place > 0 && ranking->best[place - 1].score < candidate.score; place--)
        ranking->best[place] = ranking->best[place - 1];
    ranking->best[place] = candidate;
}

static void count_score(VectorScan *scan, double score)
{
    scan->count++;
    scan->sum += score;
    scan->sum_of_squares += score * score;
}

static double rank_row(const VectorScan *scan, Ranking *ranking, SqlRow *row)
{
    double cosine = nearest_row_cosine(row, 1, scan->query);

    if (cosine >= LEAST_COSINE)
        rank(ranking, (ScoredVector){ sqlite3_column_int64(row, 0), cosine });
    return cosine;
}

static void on_fact(SqlRow *row, gpointer scan)
{
    count_score(scan, rank_row(scan, &((VectorScan *)scan)->facts, row));
}

static void on_unsketched(SqlRow *row, gpointer scan)
{
    count_score(scan, rank_row(scan, &((VectorScan *)scan)->others, row));
}

static void on_shortlisted(SqlRow *row, gpointer scan)
{
    rank_row(scan, &((VectorScan *)scan)->others, row);
}

static gboolean compare(VectorScan *scan, SqlRowFunc on_row, gint64 first, gint64 end,
                        GError **error)
{
    return first >= end ||
           sql_query(scan->sql, error, on_row, scan, BETWEEN_IDS, "iii", scan->model, first, end);
}

static gboolean scan_blocks(VectorScan *scan, GError **error)
{
    g_autoptr(SketchQuery) query = sketch_query_new(scan->query);
    g_autoptr(GError) failure = NULL;
    SqlRow *row = sql_prepare(scan->sql, &failure,
                              "SELECT block, bytes FROM sketches WHERE +model = ? ORDER BY block",
                              "i", scan->model);
    gint64 next_id = 0;

    while (sql_next(scan->sql, row, &failure)) {
        gint64 first = sqlite3_column_int64(row, 0) * SKETCH_ROWS;
        const guint8 *sketch = sqlite3_column_blob(row, 1);
        guint8 rows[SKETCH_ROWS];
        float cosines[SKETCH_ROWS];
        guint count = sketch_estimate(query, sketch, sqlite3_column_bytes(row, 1), rows, cosines);

        for (guint i = 0; i < count; i++) {
            count_score(scan, cosines[i]);
            rank(&scan->shortlist, (ScoredVector){ first + rows[i], cosines[i] });
        }
        compare(scan, on_unsketched, next_id, first, &failure);
        next_id = first + SKETCH_ROWS;
    }
    if (!failure)
        return compare(scan, on_unsketched, next_id, G_MAXINT64, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

/* A fact was written to be found again, so it is given a lead of one standard deviation of the
 * scores. A fixed lead would not do, since models spread their scores differently. */
GArray *nearest_find(Sql *sql, gint64 model, const Vector *query, GError **error)
{
    VectorScan scan = { .sql = sql,
                        .model = model,
                        .query = query,
                        .shortlist.limit = SHORTLIST,
                        .facts.limit = NEAREST,
                        .others.limit = NEAREST };

    if (!scan_blocks(&scan, error) ||
        !sql_query(sql, error, on_fact, &scan,
                   "SELECT id, scale, bytes FROM vectors INDEXED BY facts"
                   " WHERE model = ? AND is_fact",
                   "i", model))
        return NULL;
    for (guint i = 0; i < scan.shortlist.count; i++)
        if (!compare(&scan, on_shortlisted, scan.shortlist.best[i].id,
                     scan.shortlist.best[i].id + 1, error))
            return NULL;
    for (guint i = 0; i < scan.facts.count; i++) {
        double mean = scan.sum / scan.count;

        scan.facts.best[i].score += sqrt(MAX(scan.sum_of_squares / scan.count - mean * mean, 0));
        rank(&scan.others, scan.facts.best[i]);
    }
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < scan.others.count; i++)
        g_array_append_val(ids, scan.others.best[i].id);
    return ids;
}
