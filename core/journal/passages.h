/* What is embedded of a journal: its texts, cut into passages that a small model can take.
 *
 * A source is a session's id, or PASSAGE_FACTS for the project's facts, which outlive their
 * sessions and which the user may correct. A `seq` orders a source's texts and names one. */
#pragma once
#include "core/journal/db.h"

#define PASSAGE_FACTS "facts"
/* A fact's `seq`, in SQL. It changes when the fact does. */
#define PASSAGE_FACT_SEQ "(facts.time * 1000 + facts.number % 1000)"
/* An event's whole text, in SQL. */
#define EVENT_TEXT                                                                                 \
    "coalesce(whole, json_extract(json, '$.text'), json_extract(json, '$.output'),"                \
    " json_extract(json, '$.fact'), json_extract(json, '$.summary'), '')"

typedef struct {
    char *text; /* Never blank. */
    gint64 seq;
    gsize offset; /* In bytes, in the whole text. */
    gboolean is_fact;
} Passage;

typedef struct {
    char *source;
    gint64 seq;
    gsize offset;
    gboolean is_spare; /* Another place of the passage before it. */
} PassagePlace;

GPtrArray *passages_new(void); /* Each a Passage. */
GArray *passage_places_new(void);

/* Every source: the facts, and then the sessions, the latest first. */
GPtrArray *passages_sources(Db *db, GError **error);
gboolean passages_follow(Db *db, const char *source, gint64 seq);
gboolean passages_fact_exists(Db *db, gint64 seq);

/* Returns `text` without its secrets, to g_free(). */
typedef char *(*PassageMask)(gpointer data, const char *text);
/* Adds the passages of the source's first text after `seq`, which then names that text. If there
 * is none, `seq` stays. */
gboolean passages_read_next(Db *db, const char *source, gint64 *seq, PassageMask mask,
                            gpointer data, GPtrArray *passages, GError **error);

/* The length of the passage that starts at `text`. */
gsize passage_length(const char *text);
