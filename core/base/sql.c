#include "core/base/sql.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/json.h"

enum {
    BUSY_TIMEOUT_MS = 10000,
    BUSY_PAUSE_MS = 10,
};

struct Sql {
    sqlite3 *handle;
    SqlSpec spec;
    char *path;
    char *title; /* "the journal" */
    guint format;
    GHashTable *statements; /* By the address of their text. */
};

/* Reports SQLite's last error, unless `error` holds an earlier one. Returns FALSE. */
static gboolean fail(const Sql *sql, GError **error)
{
    int code = sqlite3_errcode(sql->handle);
    gboolean is_damaged = code == SQLITE_NOTADB || code == SQLITE_CORRUPT;

    if (is_damaged && sql->spec.mode == SQL_CACHE)
        unlink(sql->path);
    if (error && *error)
        return FALSE;
    return error_set(
        error, BELAY_ERROR_STORAGE, "Cannot use %s %s: %s. %s", sql->title, sql->path,
        sqlite3_errmsg(sql->handle),
        is_damaged ? "Restore the file from a backup, or move it away."
        : code == SQLITE_BUSY
            ? "Another program holds it; try again."
            : "Free some space, or set XDG_STATE_HOME to a folder that you can write.");
}

/* Statements */

gboolean sql_script(Sql *sql, const char *statements, GError **error)
{
    return sqlite3_exec(sql->handle, statements, NULL, NULL, NULL) == SQLITE_OK || fail(sql, error);
}

static void bind_bytes(SqlRow *row, int parameter, GBytes *bytes)
{
    if (bytes)
        sqlite3_bind_blob64(row, parameter, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                            SQLITE_STATIC);
}

static SqlRow *prepare(Sql *sql, GError **error, const char *statement, const char *types,
                       va_list args)
{
    SqlRow *row = g_hash_table_lookup(sql->statements, statement);

    if (!row) {
        if (sqlite3_prepare_v2(sql->handle, statement, -1, &row, NULL) != SQLITE_OK) {
            fail(sql, error);
            return NULL;
        }
        g_hash_table_insert(sql->statements, (gpointer)statement, row);
    }
    sqlite3_reset(row);
    sqlite3_clear_bindings(row);
    for (int parameter = 1; *types; types++, parameter++) {
        if (*types == 's')
            sqlite3_bind_text(row, parameter, va_arg(args, const char *), -1, SQLITE_STATIC);
        else if (*types == 'i')
            sqlite3_bind_int64(row, parameter, va_arg(args, gint64));
        else if (*types == 'b')
            bind_bytes(row, parameter, va_arg(args, GBytes *));
        else
            sql->spec.bind(row, parameter, *types, va_arg(args, const void *));
    }
    return row;
}

SqlRow *sql_prepare(Sql *sql, GError **error, const char *statement, const char *types, ...)
{
    va_list args;

    va_start(args, types);
    SqlRow *row = prepare(sql, error, statement, types, args);
    va_end(args);
    return row;
}

/* Returns SQLite's code. After the last row the statement is reset, which frees its locks. */
static int step(Sql *sql, SqlRow *row, GError **error)
{
    int code = sqlite3_step(row);

    if (code != SQLITE_ROW && code != SQLITE_DONE)
        fail(sql, error);
    if (code != SQLITE_ROW)
        sqlite3_reset(row);
    return code;
}

gboolean sql_next(Sql *sql, SqlRow *row, GError **error)
{
    return row && step(sql, row, error) == SQLITE_ROW;
}

gboolean sql_query(Sql *sql, GError **error, SqlRowFunc on_row, gpointer data,
                   const char *statement, const char *types, ...)
{
    va_list args;
    int code;

    va_start(args, types);
    SqlRow *row = prepare(sql, error, statement, types, args);
    va_end(args);
    if (!row || (sql->spec.mode == SQL_DURABLE && !sqlite3_stmt_readonly(row) &&
                 !fault_allows(sql->title, error)))
        return FALSE;
    while ((code = step(sql, row, error)) == SQLITE_ROW)
        if (on_row)
            on_row(row, data);
    return code == SQLITE_DONE;
}

gint64 sql_last_id(const Sql *sql)
{
    return sqlite3_last_insert_rowid(sql->handle);
}

/* Transactions */

gboolean sql_begin(Sql *sql, GError **error)
{
    return sql_script(sql, "BEGIN IMMEDIATE", error);
}

gboolean sql_end(Sql *sql, gboolean ok, GError **error)
{
    if (ok && sql_script(sql, "COMMIT", error))
        return TRUE;
    sql_script(sql, "ROLLBACK", NULL);
    return FALSE;
}

gboolean sql_in_transaction(const Sql *sql)
{
    return !sqlite3_get_autocommit(sql->handle);
}

void sql_flush(Sql *sql)
{
    sqlite3_wal_checkpoint_v2(sql->handle, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

/* Opening */

static void store_format(SqlRow *row, gpointer format)
{
    *(guint *)format = (guint)sqlite3_column_int(row, 0);
}

static gboolean read_format(Sql *sql, GError **error)
{
    if (!sql_query(sql, error, store_format, &sql->format, "PRAGMA user_version", ""))
        return FALSE;
    return sql->format <= sql->spec.migration_count ||
           error_set(error, BELAY_ERROR_STORAGE,
                     "The %s %s was written by a newer belay (format %u; this one reads up to "
                     "%u). Upgrade belay.",
                     sql->spec.name, sql->path, sql->format, sql->spec.migration_count);
}

static gboolean migrate(Sql *sql, GError **error)
{
    /* Another belay may have done it while this one waited for the lock. */
    if (!read_format(sql, error) || !fault_allows(sql->title, error))
        return FALSE;
    for (; sql->format < sql->spec.migration_count; sql->format++) {
        g_autofree char *script = g_strdup_printf(
            "%s; PRAGMA user_version = %u", sql->spec.migrations[sql->format], sql->format + 1);
        if (!sql_script(sql, script, error))
            return FALSE;
    }
    return TRUE;
}

/* SQLite does not wait for the lock that the change to WAL needs. */
static gboolean enter_wal(Sql *sql, GError **error)
{
    int code = SQLITE_BUSY;

    for (int waited = 0; code == SQLITE_BUSY && waited < BUSY_TIMEOUT_MS; waited += BUSY_PAUSE_MS) {
        if (waited)
            sqlite3_sleep(BUSY_PAUSE_MS);
        code = sqlite3_exec(sql->handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    }
    return code == SQLITE_OK || fail(sql, error);
}

static gboolean set_up(Sql *sql, GError **error)
{
    if (sql->spec.mode == SQL_CACHE)
        return sql_script(sql, "PRAGMA synchronous = OFF; PRAGMA cache_size = -512", error);
    sqlite3_busy_timeout(sql->handle, BUSY_TIMEOUT_MS);
    if (!read_format(sql, error))
        return FALSE;
    if (sql->spec.mode == SQL_READ_ONLY)
        return TRUE;
    gboolean skips_sync = sql->format == 0 && sql->spec.creates_without_sync;
    return sql_script(sql, skips_sync ? "PRAGMA synchronous = OFF" : "PRAGMA synchronous = NORMAL",
                      error) &&
           enter_wal(sql, error) &&
           (sql->format == sql->spec.migration_count ||
            (sql_begin(sql, error) && sql_end(sql, migrate(sql, error), error))) &&
           sql_script(sql, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512", error);
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

Sql *sql_open(const char *path, const SqlSpec *spec, GError **error)
{
    int flags = spec->mode == SQL_READ_ONLY ? SQLITE_OPEN_READONLY
                                            : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    g_autoptr(Sql) sql = g_new(Sql, 1);

    *sql = (Sql){ .spec = *spec,
                  .path = g_strdup(path),
                  .title = g_strconcat("the ", spec->name, NULL),
                  .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize) };
    if (sqlite3_open_v2(path, &sql->handle, flags, NULL) != SQLITE_OK) {
        fail(sql, error);
        return NULL;
    }
    return set_up(sql, error) ? g_steal_pointer(&sql) : NULL;
}

void sql_free(Sql *sql)
{
    g_hash_table_unref(sql->statements);
    sqlite3_close(sql->handle);
    g_free(sql->path);
    g_free(sql->title);
    g_free(sql);
}

guint sql_format(const Sql *sql)
{
    return sql->format;
}

/* Rows */

const char *row_text(SqlRow *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

void row_collect(SqlRow *row, gpointer strings)
{
    g_ptr_array_add(strings, g_strdup(row_text(row, 0)));
}

void row_store(SqlRow *row, gpointer string)
{
    g_free(*(char **)string);
    *(char **)string = g_strdup(row_text(row, 0));
}

void row_to_json(SqlRow *row, gpointer array)
{
    cJSON *object = json_append_object(array);

    for (int i = 0; i < sqlite3_column_count(row); i++) {
        const char *name = sqlite3_column_name(row, i);
        int type = sqlite3_column_type(row, i);

        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT)
            json_set_number(object, name, sqlite3_column_double(row, i));
        else
            json_set_string(object, name, row_text(row, i));
    }
}
