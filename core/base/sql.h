/* SQLite files: opening and migrating one, statements, and transactions. One thread at a time for
 * each Sql; several belays may have the same file open. Errors are BELAY_ERROR_STORAGE. */
#pragma once
#include <glib.h>
#include <sqlite3.h>

typedef struct Sql Sql;
typedef sqlite3_stmt SqlRow; /* A statement, on the row that it last stepped to. */

typedef enum {
    SQL_DURABLE, /* A kill loses no commit. A power cut can lose the last, but leaves it whole. */
    SQL_READ_ONLY,
    SQL_CACHE, /* Never synced, never waits for a lock, and is removed when it is found damaged. */
} SqlMode;

typedef struct {
    const char *name; /* For messages: "journal". A literal. */
    SqlMode mode;
    /* Script N takes the file from format N to N + 1. A released script never changes. */
    const char *const *migrations;
    guint migration_count;
    gboolean creates_without_sync; /* For a file that is made at every start. */
    /* Binds the pointer that was given for a letter of the caller's own; see sql_query(). */
    void (*bind)(SqlRow *row, int parameter, char letter, const void *value);
} SqlSpec;

/* Makes the file if it is missing, migrates an older format and refuses a newer one. Read-only, it
 * leaves an older format as it is. A `path` of "" is a temporary file. */
Sql *sql_open(const char *path, const SqlSpec *spec, GError **error);
void sql_free(Sql *sql);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sql, sql_free)

guint sql_format(const Sql *sql); /* 0 for a file with no tables yet. */

typedef void (*SqlRowFunc)(SqlRow *row, gpointer data);

/* `statement` is one statement and a literal, as it is cached by its address. `types` has a letter
 * for each parameter that follows: s for text and b for a GBytes, which may be NULL; i for a
 * gint64; any other for a pointer that goes to the spec's `bind`. */
gboolean sql_query(Sql *sql, GError **error, SqlRowFunc on_row, gpointer data,
                   const char *statement, const char *types, ...);
#define sql_run(sql, error, ...) sql_query(sql, error, NULL, NULL, __VA_ARGS__)
gboolean sql_script(Sql *sql, const char *statements, GError **error);

/* The same as a loop: `while (sql_next(sql, row, error))`, which takes a NULL row as no rows. The
 * parameters must outlive the loop. Where `error` is set already, it keeps that first failure. */
SqlRow *sql_prepare(Sql *sql, GError **error, const char *statement, const char *types, ...);
gboolean sql_next(Sql *sql, SqlRow *row, GError **error);

/* sql_end() commits if `ok`, and rolls back if not. It returns whether it committed. */
gboolean sql_begin(Sql *sql, GError **error);
gboolean sql_end(Sql *sql, gboolean ok, GError **error);
gboolean sql_in_transaction(const Sql *sql);
void sql_flush(Sql *sql); /* Makes the commits so far survive a power cut. */
gint64 sql_last_id(const Sql *sql);

const char *row_text(SqlRow *row, int column); /* NULL for NULL. */
/* SqlRowFuncs that add the first column to a GPtrArray, or store it in a char *. */
void row_collect(SqlRow *row, gpointer strings);
void row_store(SqlRow *row, gpointer string);
/* One that adds the row to a JSON array, as an object without its NULL columns. */
void row_to_json(SqlRow *row, gpointer array);
