#include "core/journal/vectors.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/string-list.h"
#include "core/journal/nearest.h"

enum {
    DIGEST_BYTES = 12,
};

/* The same model gives nearly the same numbers on other hardware. */
#define SAME_MODEL_COSINE 0.98

/* Row N takes the file from version N to N + 1. A released row never changes.
 *
 * A passage that stands in many places has one vector. Places name an event by session and seq,
 * since the journal uses an event's id again once its session is removed. */
static const char *const migrations[] = {
    "CREATE TABLE models (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,"
    "  scale REAL NOT NULL, sample BLOB NOT NULL, used INTEGER NOT NULL, replaced TEXT);"
    "CREATE TABLE vectors (id INTEGER PRIMARY KEY,"
    "  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, is_fact INTEGER NOT NULL,"
    "  scale REAL NOT NULL, bytes BLOB NOT NULL, digest BLOB NOT NULL, UNIQUE (model, digest));"
    "CREATE TABLE places (vector INTEGER NOT NULL REFERENCES vectors ON DELETE CASCADE,"
    "  source TEXT NOT NULL, seq INTEGER NOT NULL, offset INTEGER NOT NULL,"
    "  UNIQUE (vector, source, seq));"
    "CREATE INDEX places_by_source ON places (source, seq);"
    "CREATE TABLE progress (model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,"
    "  source TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (model, source));",

    /* See nearest.c. A block's sketches go when any of its vectors does, or one joins it. */
    "CREATE INDEX facts ON vectors (model) WHERE is_fact;"
    "CREATE TABLE sketches (block INTEGER NOT NULL,"
    "  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, bytes BLOB,"
    "  UNIQUE (block, model));"
    "CREATE TRIGGER vector_added AFTER INSERT ON vectors"
    "  BEGIN DELETE FROM sketches WHERE block = new.id / 256; END;"
    "CREATE TRIGGER vector_removed AFTER DELETE ON vectors"
    "  BEGIN DELETE FROM sketches WHERE block = old.id / 256; END;",
};

struct Vectors {
    Sql *sql;
    char *lock_path;
    int lock_fd;
};

static char *store_path(const Project *project)
{
    return g_build_filename(project->state_dir, "vectors.db", NULL);
}

gboolean vectors_exist(const Project *project)
{
    g_autofree char *path = store_path(project);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The letter d, for a pointer to a double. */
static void bind_double(SqlRow *row, int parameter, char letter G_GNUC_UNUSED, const void *value)
{
    sqlite3_bind_double(row, parameter, *(const double *)value);
}

Vectors *vectors_open(const Project *project, GError **error)
{
    static const SqlSpec spec = { .name = "store of vectors",
                                  .migrations = migrations,
                                  .migration_count = G_N_ELEMENTS(migrations),
                                  .bind = bind_double };
    g_autofree char *path = store_path(project);
    g_autoptr(Sql) sql = sql_open(path, &spec, error);

    if (!sql || !sql_script(sql, "PRAGMA foreign_keys = ON", error))
        return NULL;
    Vectors *vectors = g_new(Vectors, 1);
    *vectors = (Vectors){ .sql = g_steal_pointer(&sql),
                          .lock_path = g_build_filename(project->state_dir, "vectors.lock", NULL),
                          .lock_fd = -1 };
    return vectors;
}

void vectors_free(Vectors *vectors)
{
    sql_free(vectors->sql);
    if (vectors->lock_fd >= 0)
        close(vectors->lock_fd);
    g_free(vectors->lock_path);
    g_free(vectors);
}

gboolean vectors_claim(Vectors *vectors, GError **error)
{
    if (vectors->lock_fd < 0)
        vectors->lock_fd = open(vectors->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (vectors->lock_fd >= 0 && flock(vectors->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    if (errno == EWOULDBLOCK)
        return error_set(error, BELAY_ERROR_BUSY, "Another belay is embedding this project.");
    return error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot lock %s", vectors->lock_path);
}

static void store_integer(SqlRow *row, gpointer integer)
{
    *(gint64 *)integer = sqlite3_column_int64(row, 0);
}

/* Models */

#define IN_USE "(SELECT id FROM models ORDER BY used DESC LIMIT 1)"

gint64 vectors_model_named(Vectors *vectors, const char *name)
{
    gint64 id = 0;

    sql_query(vectors->sql, NULL, store_integer, &id,
              "SELECT id FROM models WHERE id = " IN_USE " AND name = ?", "s", name);
    return id;
}

static gint64 find_model(Vectors *vectors, const char *name, const Vector *sample)
{
    SqlRow *row = sql_prepare(vectors->sql, NULL,
                              "SELECT id, scale, sample, sample = ? FROM models WHERE name = ?",
                              "bs", sample->bytes, name);
    gint64 id = 0;

    while (sql_next(vectors->sql, row, NULL))
        if (sqlite3_column_int(row, 3) || nearest_row_cosine(row, 1, sample) >= SAME_MODEL_COSINE)
            id = sqlite3_column_int64(row, 0);
    return id;
}

static gboolean change_model(Vectors *vectors, const char *name, const Vector *sample, gint64 *id,
                             GError **error)
{
    Sql *sql = vectors->sql;

    *id = find_model(vectors, name, sample);
    if (!*id && !sql_query(sql, error, store_integer, id,
                           "INSERT INTO models (name, scale, sample, used, replaced)"
                           " VALUES (?, ?, ?, 0, (SELECT name FROM models WHERE id = " IN_USE "))"
                           " RETURNING id",
                           "sdb", name, &sample->scale, sample->bytes))
        return FALSE;
    return sql_run(sql, error,
                   "UPDATE models SET used = (SELECT max(used) + 1 FROM models) WHERE id = ?", "i",
                   *id) &&
           sql_run(sql, error,
                   "DELETE FROM models WHERE id NOT IN"
                   " (SELECT id FROM models ORDER BY used DESC LIMIT 2)",
                   "");
}

gint64 vectors_use_model(Vectors *vectors, const char *name, const GArray *floats, GError **error)
{
    g_auto(Vector) sample = vector_from_floats(floats);
    gint64 id = find_model(vectors, name, &sample);

    if (id && id == vectors_model_named(vectors, name))
        return id;
    return sql_begin(vectors->sql, error) &&
                   sql_end(vectors->sql, change_model(vectors, name, &sample, &id, error), error)
               ? id
               : 0;
}

char *vectors_model_replaced(Vectors *vectors, gint64 model)
{
    char *name = NULL;

    sql_query(vectors->sql, NULL, row_store, &name, "SELECT replaced FROM models WHERE id = ?", "i",
              model);
    return name;
}

gboolean vectors_settle_model(Vectors *vectors, gint64 model, GError **error)
{
    return sql_run(vectors->sql, error,
                   "UPDATE models SET replaced = NULL WHERE id = ? AND replaced NOT NULL", "i",
                   model);
}

/* Adding and removing */

gint64 vectors_progress(Vectors *vectors, gint64 model, const char *source)
{
    gint64 seq = 0;

    sql_query(vectors->sql, NULL, store_integer, &seq,
              "SELECT seq FROM progress WHERE model = ? AND source = ?", "is", model, source);
    return seq;
}

static GBytes *digest_of(const Passage *passage)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;

    g_checksum_update(checksum, (const guchar *)(passage->is_fact ? "f" : "t"), 1);
    g_checksum_update(checksum, (const guchar *)passage->text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_bytes_new(digest, DIGEST_BYTES);
}

static gint64 find_vector(Vectors *vectors, gint64 model, GBytes *digest)
{
    gint64 id = 0;

    sql_query(vectors->sql, NULL, store_integer, &id,
              "SELECT id FROM vectors WHERE model = ? AND digest = ?", "ib", model, digest);
    return id;
}

gboolean vectors_have(Vectors *vectors, gint64 model, const Passage *passage)
{
    g_autoptr(GBytes) digest = digest_of(passage);

    return find_vector(vectors, model, digest) != 0;
}

static gboolean add_passage(Vectors *vectors, gint64 model, const char *source,
                            const Passage *passage, const GArray *floats, GError **error)
{
    g_autoptr(GBytes) digest = digest_of(passage);
    gint64 id = find_vector(vectors, model, digest);

    if (!id && !floats)
        return error_set(error, BELAY_ERROR_BUSY, "Another belay removed vectors meanwhile.");
    if (!id) {
        g_auto(Vector) vector = vector_from_floats(floats);

        if (!sql_run(vectors->sql, error,
                     "INSERT INTO vectors (model, is_fact, scale, bytes, digest)"
                     " VALUES (?, ?, ?, ?, ?)",
                     "iidbb", model, (gint64)passage->is_fact, &vector.scale, vector.bytes, digest))
            return FALSE;
        id = sql_last_id(vectors->sql);
    }
    return sql_run(vectors->sql, error, "INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?)", "isii",
                   id, source, passage->seq, (gint64)passage->offset);
}

gboolean vectors_add(Vectors *vectors, gint64 model, const char *source, gint64 seq,
                     const GPtrArray *passages, GHashTable *made, GError **error)
{
    if (!sql_begin(vectors->sql, error))
        return FALSE;
    gboolean ok = sql_run(vectors->sql, error, "REPLACE INTO progress VALUES (?, ?, ?)", "isi",
                          model, source, seq);
    for (guint i = 0; ok && i < passages->len; i++) {
        const Passage *passage = passages->pdata[i];

        ok = add_passage(vectors, model, source, passage, g_hash_table_lookup(made, passage->text),
                         error);
    }
    return sql_end(vectors->sql, ok, error);
}

/* A source's places, or with `seq` above 0 those of one text, and the vectors that only they had.
 */
static gboolean forget(Vectors *vectors, const char *source, gint64 seq, GError **error)
{
#define CHOSEN "source = ?1 AND (?2 = 0 OR seq = ?2)"
    Sql *sql = vectors->sql;

    if (!sql_begin(sql, error))
        return FALSE;
    gboolean ok =
        sql_run(sql, error,
                "DELETE FROM vectors WHERE id IN (SELECT vector FROM places WHERE " CHOSEN ")"
                " AND NOT EXISTS (SELECT 1 FROM places WHERE vector = id AND NOT (" CHOSEN "))",
                "si", source, seq) &&
        sql_run(sql, error, "DELETE FROM places WHERE " CHOSEN, "si", source, seq) &&
        (seq || sql_run(sql, error, "DELETE FROM progress WHERE source = ?", "s", source));
    return sql_end(sql, ok, error);
}

/* The journal is read after this file, so that a source which is new cannot look removed. */
gboolean vectors_forget_removed(Vectors *vectors, Db *db, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) facts = g_ptr_array_new_with_free_func(g_free);
    gboolean ok = sql_query(vectors->sql, error, row_collect, known,
                            "SELECT DISTINCT source FROM progress", "") &&
                  sql_query(vectors->sql, error, row_collect, facts,
                            "SELECT DISTINCT seq FROM places WHERE source = ?", "s", PASSAGE_FACTS);
    g_autoptr(GPtrArray) sources = ok ? passages_sources(db, error) : NULL;

    if (!sources)
        return FALSE;
    for (guint i = 0; ok && i < known->len; i++)
        ok =
            string_list_has(sources, known->pdata[i]) || forget(vectors, known->pdata[i], 0, error);
    for (guint i = 0; ok && i < facts->len; i++) {
        gint64 seq = g_ascii_strtoll(facts->pdata[i], NULL, 10);
        ok = passages_fact_exists(db, seq) || forget(vectors, PASSAGE_FACTS, seq, error);
    }
    return ok;
}

/* Searching */

gboolean vectors_sketch(Vectors *vectors, gint64 model, GError **error)
{
    return nearest_sketch(vectors->sql, model, error);
}

static void add_place(SqlRow *row, gpointer places)
{
    PassagePlace place = { g_strdup(row_text(row, 0)), sqlite3_column_int64(row, 1),
                           (gsize)sqlite3_column_int64(row, 2), TRUE };

    g_array_append_val(places, place);
}

/* A few places for each vector, since the journal may have lost one since it was embedded. */
GArray *vectors_nearest(Vectors *vectors, gint64 model, const GArray *floats, GError **error)
{
    g_autoptr(GArray) places = passage_places_new();
    g_auto(Vector) query = vector_from_floats(floats);

    if (!sql_script(vectors->sql, "BEGIN", error))
        return NULL;
    g_autoptr(GArray) ids = nearest_find(vectors->sql, model, &query, error);
    gboolean ok = ids != NULL;
    for (guint i = 0; ok && i < ids->len; i++) {
        guint first = places->len;

        ok = sql_query(vectors->sql, error, add_place, places,
                       "SELECT source, seq, offset FROM places WHERE vector = ?"
                       " ORDER BY rowid DESC LIMIT 3",
                       "i", g_array_index(ids, gint64, i));
        if (first < places->len)
            g_array_index(places, PassagePlace, first).is_spare = FALSE;
    }
    return sql_end(vectors->sql, ok, error) ? g_steal_pointer(&places) : NULL;
}
