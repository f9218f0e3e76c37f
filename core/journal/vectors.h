/* The project's vectors, in a SQLite file beside the journal. All of it can be made again from the
 * journal, and it holds no text. One thread at a time; several belays may have it open.
 *
 * Vectors of different models cannot be compared, so each belongs to a model, by its id here. */
#pragma once
#include "core/base/project.h"
#include "core/base/sql.h"
#include "core/journal/passages.h"

typedef struct Vectors Vectors;

gboolean vectors_exist(const Project *project);
/* Makes the file if it is missing. Refuses a newer format. */
Vectors *vectors_open(const Project *project, GError **error);
void vectors_free(Vectors *vectors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vectors, vectors_free)

/* Claims the work of adding vectors until vectors_free(). BELAY_ERROR_BUSY: another belay has it.
 */
gboolean vectors_claim(Vectors *vectors, GError **error);

/* The id of the model in use if it has that name; else 0. */
gint64 vectors_model_named(Vectors *vectors, const char *name);
/* Puts a model in use and returns its id; 0 on failure. `floats` are its vector for a
 * text that never changes: a server may put another model behind the same name. The vectors of the
 * model before it are kept, for going back, and older ones are removed. */
gint64 vectors_use_model(Vectors *vectors, const char *name, const GArray *floats, GError **error);
/* The name of the model that it took over from, until vectors_settle_model(); else NULL. */
char *vectors_model_replaced(Vectors *vectors, gint64 model);
gboolean vectors_settle_model(Vectors *vectors, gint64 model, GError **error);

/* The `seq` of the source's last text that has its vectors; else 0. */
gint64 vectors_progress(Vectors *vectors, gint64 model, const char *source);
gboolean vectors_have(Vectors *vectors, gint64 model, const Passage *passage);
/* Stores the passages of the source's texts up to `seq`, all or none. `made` gives the floats for
 * each passage that vectors_have() lacked, by its text. */
gboolean vectors_add(Vectors *vectors, gint64 model, const char *source, gint64 seq,
                     const GPtrArray *passages, GHashTable *made, GError **error);
/* Removes the vectors of the sessions and facts that the journal no longer has. */
gboolean vectors_forget_removed(Vectors *vectors, Db *db, GError **error);

/* Makes searches quick again, after vectors were added or removed. They are right without it. */
gboolean vectors_sketch(Vectors *vectors, gint64 model, GError **error);
/* Where the passages nearest to `floats` are, the nearest first, each a PassagePlace. */
GArray *vectors_nearest(Vectors *vectors, gint64 model, const GArray *floats, GError **error);
