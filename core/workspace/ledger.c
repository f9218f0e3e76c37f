#include "core/workspace/ledger.h"

#include <sqlite3.h>

#include "core/base/error.h"
#include "core/base/fault.h"

#define FORMAT 1
#define FILE_NAME "ledger.db"

struct Ledger {
    sqlite3 *db;
    GHashTable *statements; /* By the address of their SQL. */
    GError *failure;        /* The first since the last commit. */
};

static const char schema[] =
    "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN;"
    "CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;"
    "CREATE TABLE entries (path TEXT PRIMARY KEY, base, work, real, shown, real_stamp,"
    "  shown_stamp, due, marked, bulk) WITHOUT ROWID;"
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, kind, batch, step, since_ns, path TEXT,"
    "  temporary, base_before, work_before, base_after, work_after);"
    "CREATE INDEX edits_by_batch ON edits (kind, batch);"
    "CREATE INDEX edits_by_step ON edits (kind, step);"
    "PRAGMA user_version = " G_STRINGIFY(FORMAT) "; COMMIT;";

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

void entry_free(gpointer entry)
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

static gboolean succeeded(Ledger *ledger, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return TRUE;
    if (!ledger->failure)
        error_set(&ledger->failure, BELAY_ERROR_STORAGE,
                  "Cannot use the record of changes in the state folder: %s.",
                  sqlite3_errmsg(ledger->db));
    return FALSE;
}

static gboolean execute(Ledger *ledger, const char *sql)
{
    return succeeded(ledger, sqlite3_exec(ledger->db, sql, NULL, NULL, NULL));
}

static gboolean report(Ledger *ledger, GError **error)
{
    if (!ledger->failure)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&ledger->failure));
    return FALSE;
}

/* Binds an argument for each letter of `types`: i a gint64, t text, v a Version, s a FileStamp. */
static sqlite3_stmt *prepare(Ledger *ledger, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(ledger->statements, sql);
    va_list args;

    if (!statement && !succeeded(ledger, sqlite3_prepare_v2(ledger->db, sql, -1, &statement, NULL)))
        return NULL;
    g_hash_table_insert(ledger->statements, (gpointer)sql, statement);
    va_start(args, types);
    for (int at = 1; *types; types++, at++) {
        if (*types == 'i') {
            sqlite3_bind_int64(statement, at, va_arg(args, gint64));
        } else if (*types == 't') {
            sqlite3_bind_text(statement, at, va_arg(args, const char *), -1, SQLITE_STATIC);
        } else if (*types == 's') {
            sqlite3_bind_blob(statement, at, va_arg(args, FileStamp *), sizeof(FileStamp),
                              SQLITE_STATIC);
        } else {
            const Version *version = va_arg(args, const Version *);
            char *text = g_strdup_printf("%o %" G_GINT64_FORMAT " %s", version->mode, version->size,
                                         version->id);
            sqlite3_bind_text(statement, at, text, -1, g_free);
        }
    }
    va_end(args);
    return statement;
}

static gboolean next_row(Ledger *ledger, sqlite3_stmt *statement)
{
    int code = statement ? sqlite3_step(statement) : SQLITE_DONE;

    if (code == SQLITE_ROW)
        return TRUE;
    succeeded(ledger, code);
    sqlite3_reset(statement);
    return FALSE;
}

static gint64 only_number(Ledger *ledger, sqlite3_stmt *statement)
{
    gint64 number = 0;

    while (next_row(ledger, statement))
        number = sqlite3_column_int64(statement, 0);
    return number;
}

static void write_row(Ledger *ledger, sqlite3_stmt *statement)
{
    /* A failure may have ended the transaction, and what follows must not begin another. */
    if (!ledger->failure && (!sqlite3_get_autocommit(ledger->db) || execute(ledger, "BEGIN")))
        next_row(ledger, statement);
}

static const char *column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text ? text : "";
}

static Version column_version(sqlite3_stmt *row, int column)
{
    char *rest = NULL;
    Version version = { .mode = g_ascii_strtoull(column_text(row, column), &rest, 8) };

    version.size = g_ascii_strtoll(rest, &rest, 10);
    g_strlcpy(version.id, *rest ? rest + 1 : rest, sizeof version.id);
    return version;
}

static FileStamp column_stamp(sqlite3_stmt *row, int column)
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

static void set_up(Ledger *ledger, gboolean read_only)
{
    sqlite3_busy_timeout(ledger->db, 5000);
    gint64 format = only_number(ledger, prepare(ledger, "PRAGMA user_version", ""));

    if (ledger->failure)
        return;
    if (format > FORMAT)
        error_set(&ledger->failure, BELAY_ERROR_STORAGE,
                  "A newer belay made this session's changes. Upgrade belay to open it.");
    else if (format == 0 && read_only)
        error_set(&ledger->failure, BELAY_ERROR_NOT_FOUND, "The session has no changes yet.");
    else if (format == 0 && fault_allows("the ledger", &ledger->failure))
        execute(ledger, schema);
    if (!ledger->failure && !read_only)
        execute(ledger, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                        "PRAGMA cache_size = -512");
}

Ledger *ledger_open(const char *folder, gboolean read_only, GError **error)
{
    g_autofree char *file = g_build_filename(folder, FILE_NAME, NULL);
    int flags = read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    Ledger *ledger = g_new0(Ledger, 1);

    ledger->statements = g_hash_table_new(NULL, NULL);
    if (succeeded(ledger, sqlite3_open_v2(file, &ledger->db, flags, NULL)))
        set_up(ledger, read_only);
    if (!report(ledger, error))
        g_clear_pointer(&ledger, ledger_free);
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    for (sqlite3_stmt *statement; ledger->db && (statement = sqlite3_next_stmt(ledger->db, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(ledger->db);
    g_hash_table_unref(ledger->statements);
    g_clear_error(&ledger->failure);
    g_free(ledger);
}

gboolean ledger_copy(Ledger *ledger, const char *folder, GError **error)
{
    g_autofree char *file = g_build_filename(folder, FILE_NAME, NULL);

    next_row(ledger, prepare(ledger, "VACUUM INTO ?", "t", file));
    return report(ledger, error);
}

gboolean ledger_commit(Ledger *ledger, GError **error)
{
    if (!ledger->failure && !sqlite3_get_autocommit(ledger->db) &&
        fault_allows("the ledger", &ledger->failure))
        execute(ledger, "COMMIT");
    return report(ledger, error);
}

void ledger_rollback(Ledger *ledger)
{
    if (!sqlite3_get_autocommit(ledger->db))
        execute(ledger, "ROLLBACK");
    g_clear_error(&ledger->failure);
}

void ledger_flush(Ledger *ledger)
{
    sqlite3_wal_checkpoint_v2(ledger->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

char *ledger_get(Ledger *ledger, const char *key)
{
    sqlite3_stmt *row = prepare(ledger, "SELECT value FROM facts WHERE key = ?", "t", key);
    char *value = NULL;

    while (next_row(ledger, row))
        value = g_strdup(column_text(row, 0));
    return value;
}

void ledger_set(Ledger *ledger, const char *key, const char *value)
{
    write_row(ledger, prepare(ledger, "REPLACE INTO facts VALUES (?, ?)", "tt", key, value));
}

/* Entries */

GHashTable *ledger_entries(Ledger *ledger, GError **error)
{
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    sqlite3_stmt *row = prepare(ledger, "SELECT * FROM entries", "");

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
                              "tvvvvssiii", entry->path, &entry->base, &entry->work, &entry->real,
                              &entry->shown, &entry->real_stamp, &entry->shown_stamp,
                              (gint64)entry->due, (gint64)entry->marked, (gint64)entry->bulk));
}

void ledger_delete_entry(Ledger *ledger, const char *path)
{
    write_row(ledger, prepare(ledger, "DELETE FROM entries WHERE path = ?", "t", path));
}

/* Edits */

GPtrArray *ledger_edits(Ledger *ledger, EditQuery query, gint64 n)
{
    GPtrArray *edits = g_ptr_array_new_with_free_func(edit_free);
    sqlite3_stmt *row = prepare(ledger, queries[query], "i", n);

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
    g_autofree char *last = ledger_get(ledger, "batch");
    gint64 batch = last ? g_ascii_strtoll(last, NULL, 10) + 1 : 1;
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, batch);

    ledger_set(ledger, "batch", text);
    return batch;
}

void ledger_save_edit(Ledger *ledger, LedgerEdit *edit)
{
    write_row(ledger,
              prepare(ledger,
                      "REPLACE INTO edits VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      "iiiiittvvvv", edit->id, (gint64)edit->kind, edit->batch, edit->step,
                      edit->since_ns, edit->path, edit->temporary, &edit->before.base,
                      &edit->before.work, &edit->after.base, &edit->after.work));
    edit->id = sqlite3_last_insert_rowid(ledger->db);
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
                              "t", folder));
}
