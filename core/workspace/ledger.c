#include "core/workspace/ledger.h"

#include "core/base/error.h"
#include "core/base/fault.h"
#include "core/base/sql.h"

#define FILE_NAME "ledger.db"

struct Ledger {
    Sql *sql;
    GError *failure; /* The first since the last commit. */
};

static const char *const migrations[] = {
    "CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;"
    "CREATE TABLE entries (path TEXT PRIMARY KEY, base, work, real, shown, real_stamp,"
    "  shown_stamp, due, marked, bulk) WITHOUT ROWID;"
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, kind, batch, step, since_ns, path TEXT,"
    "  temporary, base_before, work_before, base_after, work_after);"
    "CREATE INDEX edits_by_batch ON edits (kind, batch);"
    "CREATE INDEX edits_by_step ON edits (kind, step);",
};

/* The numbers are those of EditKind. */
static const char *const queries[] = {
    [EDITS_OF_KIND] = "SELECT * FROM edits WHERE kind = ?1 ORDER BY id",
    [EDITS_OF_STEP] = "SELECT * FROM edits WHERE kind = 2 AND step = ?1 ORDER BY id",
    [EDITS_AFTER_STEP] = "SELECT * FROM edits WHERE kind = 1 OR kind = 2 AND step > ?1 ORDER BY id",
    [EDITS_LAST_RECORD] = "SELECT * FROM edits WHERE kind = 2 AND batch = (SELECT max(batch)"
                          " FROM edits WHERE kind = 2 AND batch < ?1) ORDER BY id",
    [EDITS_LAST_REVIEW] = "SELECT * FROM edits WHERE kind IN (3, 4, 5) AND batch = (SELECT"
                          " max(batch) FROM edits WHERE kind IN (3, 4, 5)) ORDER BY id",
};

LedgerEntry *entry_new(const char *path)
{
    LedgerEntry *entry = g_new0(LedgerEntry, 1);

    entry->path = g_strdup(path);
    entry->real_stamp = entry->shown_stamp = STAMP_UNKNOWN;
    return entry;
}

static void entry_free(gpointer entry)
{
    g_free(((LedgerEntry *)entry)->path);
    g_free(entry);
}

LedgerEdit *edit_new(const char *path)
{
    LedgerEdit *edit = g_new0(LedgerEdit, 1);

    edit->path = g_strdup(path);
    return edit;
}

void edit_free(gpointer edit)
{
    g_free(((LedgerEdit *)edit)->path);
    g_free(((LedgerEdit *)edit)->temporary);
    g_free(edit);
}

/* Statements */

static gboolean report(Ledger *ledger, GError **error)
{
    if (!ledger->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&ledger->failure));
    return FALSE;
}

/* The ledger's own kinds of parameter: v is a Version, and f a FileStamp. */
static void bind_value(SqlRow *row, int parameter, char letter, const void *value)
{
    const Version *version = value;

    g_assert(letter == 'v' || letter == 'f');
    if (letter == 'f')
        sqlite3_bind_blob(row, parameter, value, sizeof(FileStamp), SQLITE_STATIC);
    else
        sqlite3_bind_text(row, parameter,
                          g_strdup_printf("%o %" G_GINT64_FORMAT " %s", version->mode,
                                          version->size, version->id),
                          -1, g_free);
}

#define prepare(ledger, ...) sql_prepare((ledger)->sql, &(ledger)->failure, __VA_ARGS__)

static gboolean next_row(Ledger *ledger, SqlRow *statement)
{
    return sql_next(ledger->sql, statement, &ledger->failure);
}

static void write_row(Ledger *ledger, SqlRow *statement)
{
    /* A failure may have ended the transaction, and what follows must not begin another. */
    if (!ledger->failure &&
        (sql_in_transaction(ledger->sql) || sql_begin(ledger->sql, &ledger->failure)))
        next_row(ledger, statement);
}

static const char *column_text(SqlRow *row, int column)
{
    const char *text = row_text(row, column);

    return text ? text : "";
}

static Version column_version(SqlRow *row, int column)
{
    char *rest = NULL;
    Version version = { .mode = g_ascii_strtoull(column_text(row, column), &rest, 8) };

    version.size = g_ascii_strtoll(rest, &rest, 10);
    g_strlcpy(version.id, *rest ? rest + 1 : rest, sizeof version.id);
    return version;
}

static FileStamp column_stamp(SqlRow *row, int column)
{
    FileStamp stamp = STAMP_UNKNOWN;

    if (sqlite3_column_bytes(row, column) == sizeof stamp)
        memcpy(&stamp, sqlite3_column_blob(row, column), sizeof stamp);
    return stamp;
}

/* The database */

gboolean ledger_exists(const char *folder)
{
    g_autofree char *file = g_build_filename(folder, FILE_NAME, NULL);

    return g_file_test(file, G_FILE_TEST_EXISTS);
}

Ledger *ledger_open(const char *folder, gboolean read_only, GError **error)
{
    g_autofree char *file = g_build_filename(folder, FILE_NAME, NULL);
    SqlSpec spec = { .name = "record of changes",
                     .mode = read_only ? SQL_READ_ONLY : SQL_DURABLE,
                     .migrations = migrations,
                     .migration_count = G_N_ELEMENTS(migrations),
                     .creates_without_sync = TRUE,
                     .bind = bind_value };
    g_autoptr(Sql) sql = sql_open(file, &spec, error);

    if (!sql)
        return NULL;
    if (sql_format(sql) == 0) {
        error_set(error, BELAY_ERROR_NOT_FOUND, "The session has no changes yet.");
        return NULL;
    }
    Ledger *ledger = g_new0(Ledger, 1);
    ledger->sql = g_steal_pointer(&sql);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    sql_free(ledger->sql);
    g_clear_error(&ledger->failure);
    g_free(ledger);
}

gboolean ledger_copy(Ledger *ledger, const char *folder, GError **error)
{
    g_autofree char *file = g_build_filename(folder, FILE_NAME, NULL);

    next_row(ledger, prepare(ledger, "VACUUM INTO ?", "s", file));
    return report(ledger, error);
}

gboolean ledger_commit(Ledger *ledger, GError **error)
{
    if (!ledger->failure && sql_in_transaction(ledger->sql) &&
        fault_allows("the ledger", &ledger->failure))
        sql_end(ledger->sql, TRUE, &ledger->failure);
    return report(ledger, error);
}

void ledger_rollback(Ledger *ledger)
{
    if (sql_in_transaction(ledger->sql))
        sql_end(ledger->sql, FALSE, NULL);
    g_clear_error(&ledger->failure);
}

void ledger_flush(Ledger *ledger)
{
    sql_flush(ledger->sql);
}

char *ledger_get(Ledger *ledger, const char *key)
{
    SqlRow *row = prepare(ledger, "SELECT value FROM facts WHERE key = ?", "s", key);
    char *value = NULL;

    while (next_row(ledger, row))
        value = g_strdup(column_text(row, 0));
    return value;
}

void ledger_set(Ledger *ledger, const char *key, const char *value)
{
    write_row(ledger, prepare(ledger, "REPLACE INTO facts VALUES (?, ?)", "ss", key, value));
}

gint64 ledger_get_number(Ledger *ledger, const char *key)
{
    g_autofree char *text = ledger_get(ledger, key);

    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

void ledger_set_number(Ledger *ledger, const char *key, gint64 value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);

    ledger_set(ledger, key, text);
}

/* Entries */

GHashTable *ledger_entries(Ledger *ledger, GError **error)
{
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    SqlRow *row = prepare(ledger, "SELECT * FROM entries", "");

    while (next_row(ledger, row)) {
        LedgerEntry *entry = entry_new(column_text(row, 0));
        entry->base = column_version(row, 1);
        entry->work = column_version(row, 2);
        entry->real = column_version(row, 3);
        entry->shown = column_version(row, 4);
        entry->real_stamp = column_stamp(row, 5);
        entry->shown_stamp = column_stamp(row, 6);
        entry->due = sqlite3_column_int(row, 7);
        entry->marked = sqlite3_column_int(row, 8);
        entry->bulk = sqlite3_column_int(row, 9);
        g_hash_table_insert(entries, entry->path, entry);
    }
    return report(ledger, error) ? g_steal_pointer(&entries) : NULL;
}

void ledger_save_entry(Ledger *ledger, const LedgerEntry *entry)
{
    write_row(ledger, prepare(ledger, "REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                              "svvvvffiii", entry->path, &entry->base, &entry->work, &entry->real,
                              &entry->shown, &entry->real_stamp, &entry->shown_stamp,
                              (gint64)entry->due, (gint64)entry->marked, (gint64)entry->bulk));
}

void ledger_delete_entry(Ledger *ledger, const char *path)
{
    write_row(ledger, prepare(ledger, "DELETE FROM entries WHERE path = ?", "s", path));
}

/* Edits */

GPtrArray *ledger_edits(Ledger *ledger, EditQuery query, gint64 n)
{
    GPtrArray *edits = g_ptr_array_new_with_free_func(edit_free);
    SqlRow *row = prepare(ledger, queries[query], "i", n);

    while (next_row(ledger, row)) {
        LedgerEdit *edit = edit_new(column_text(row, 5));
        edit->id = sqlite3_column_int64(row, 0);
        edit->kind = sqlite3_column_int(row, 1);
        edit->batch = sqlite3_column_int64(row, 2);
        edit->step = sqlite3_column_int64(row, 3);
        edit->since_ns = sqlite3_column_int64(row, 4);
        edit->temporary = g_strdup(column_text(row, 6));
        edit->before = (EditSide){ column_version(row, 7), column_version(row, 8) };
        edit->after = (EditSide){ column_version(row, 9), column_version(row, 10) };
        g_ptr_array_add(edits, edit);
    }
    return edits;
}

gint64 ledger_new_batch(Ledger *ledger)
{
    gint64 batch = ledger_get_number(ledger, "batch") + 1;

    ledger_set_number(ledger, "batch", batch);
    return batch;
}

void ledger_save_edit(Ledger *ledger, LedgerEdit *edit)
{
    write_row(ledger,
              prepare(ledger,
                      "REPLACE INTO edits VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      "iiiiissvvvv", edit->id, (gint64)edit->kind, edit->batch, edit->step,
                      edit->since_ns, edit->path, edit->temporary, &edit->before.base,
                      &edit->before.work, &edit->after.base, &edit->after.work));
    edit->id = sql_last_id(ledger->sql);
}

void ledger_delete_edits(Ledger *ledger, const GPtrArray *edits)
{
    for (guint i = 0; i < edits->len; i++) {
        const LedgerEdit *edit = edits->pdata[i];
        write_row(ledger, prepare(ledger, "DELETE FROM edits WHERE id = ?", "i", edit->id));
    }
}

void ledger_forget_steps(Ledger *ledger, const char *folder)
{
    write_row(ledger, prepare(ledger,
                              "DELETE FROM edits WHERE kind IN (1, 2) AND"
                              " instr(path || '/', ?1 || '/') = 1",
                              "s", folder));
}
