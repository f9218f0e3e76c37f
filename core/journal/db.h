/* The project's SQLite file, which holds the journal, the facts and the index for recall.
 * One thread at a time; several belays may have it open. */
#pragma once
#include "core/base/project.h"
#include "core/base/sql.h"

typedef Sql Db;

/* Makes the state folder and the file where they are missing. Refuses a newer format. */
Db *db_open(const Project *project, GError **error);
void db_free(Db *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Db, db_free)

gboolean db_exists(const Project *project);
