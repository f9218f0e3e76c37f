#include "core/journal/db.h"

#include "core/base/error.h"
#include "core/base/paths.h"

/* Row N takes the file from version N to N + 1. A released row never changes. */
static const char *const migrations[] = {
    "CREATE TABLE sessions (id TEXT PRIMARY KEY, used INTEGER NOT NULL);"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, session TEXT NOT NULL, seq INTEGER NOT NULL,"
    "  type TEXT NOT NULL, json TEXT NOT NULL, whole TEXT, UNIQUE (session, seq));"
    "CREATE TABLE notes (session TEXT, key TEXT, value TEXT, PRIMARY KEY (session, key));"
    "CREATE TABLE facts (number INTEGER PRIMARY KEY AUTOINCREMENT, fact TEXT NOT NULL UNIQUE,"
    "  kind TEXT NOT NULL, basis TEXT NOT NULL, source TEXT, content TEXT, branch TEXT,"
    "  time INTEGER NOT NULL, expires INTEGER NOT NULL, pinned INTEGER NOT NULL DEFAULT 0,"
    "  stale_since INTEGER NOT NULL DEFAULT 0);"
    "CREATE VIRTUAL TABLE words USING fts5 (text, content='');"
    "CREATE TABLE indexed (last INTEGER NOT NULL); INSERT INTO indexed VALUES (0);",
};

static char *db_path(const Project *project)
{
    return g_build_filename(project->state_dir, "journal.db", NULL);
}

gboolean db_exists(const Project *project)
{
    g_autofree char *path = db_path(project);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Db *db_open(const Project *project, GError **error)
{
    static const SqlSpec spec = { .name = "journal",
                                  .migrations = migrations,
                                  .migration_count = G_N_ELEMENTS(migrations) };
    g_autofree char *path = db_path(project);
    g_autoptr(GError) cause = NULL;

    if (paths_make_folder(project->state_dir, &cause))
        return sql_open(path, &spec, error);
    error_set(error, BELAY_ERROR_STORAGE, "%s Set XDG_STATE_HOME to a folder that you can write.",
              cause->message);
    return NULL;
}

void db_free(Db *db)
{
    sql_free(db);
}
