#include "core/journal/recall.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/words.h"

enum {
    MAX_TERMS = 16,
    MAX_HITS = 8,
    LINES_FOR_A_HIT = 6,
    LINES_FOR_A_REF = 40,
    LINE_LEAD_BYTES = 80,
    LINE_CHARACTERS = 240,
};

#define EVENT_TEXT                                                                                 \
    "coalesce(whole, json_extract(json, '$.text'), json_extract(json, '$.output'),"                \
    " json_extract(json, '$.fact'), json_extract(json, '$.summary'), '')"

#define KIND_OF_HIT                                                                                \
    "iif(type = 'fact' AND NOT EXISTS (SELECT 1 FROM facts WHERE stale_since = 0"                  \
    " AND fact = json_extract(json, '$.fact')), 'a stale fact, not to be relied on', type)"

char *recall_ref(gint64 seq)
{
    return g_strdup_printf("e%" G_GINT64_FORMAT, seq);
}

char *recall_read(Db *db, const char *session, const char *ref, GError **error)
{
    const char *slash = strchr(ref, '/');
    g_autofree char *owner = slash ? g_strndup(ref, slash - ref) : g_strdup(session);
    const char *name = slash ? slash + 1 : ref;
    char *text = NULL;

    if (sql_query(db, error, row_store, &text,
                  "SELECT " EVENT_TEXT " FROM events WHERE session = ? AND seq = ?", "si", owner,
                  g_ascii_strtoll(name + (*name == 'e'), NULL, 10)) &&
        !text)
        error_set(error, BELAY_ERROR_NOT_FOUND,
                  "There is no ref \"%s\". Give one that a result named, or search with query.",
                  ref);
    return text;
}

gint64 recall_find_output(Db *db, const char *session, RecallTest test, gconstpointer data)
{
    SqlRow *row = sql_prepare(
        db, NULL,
        "SELECT seq, coalesce(json_extract(json, '$.name'), iif(type = 'user', 'attached', type)),"
        " coalesce(iif(type = 'result', (SELECT json_extract(json, '$.subject') FROM events"
        "   WHERE session = ?1 AND seq < made.seq AND type = 'call'"
        "   AND json_extract(json, '$.id') = json_extract(made.json, '$.id')"
        "   ORDER BY seq DESC LIMIT 1), json_extract(json, '$.command')), ''),"
        " iif(type = 'user', coalesce(json_extract(json, '$.attached'), ''), " EVENT_TEXT ")"
        " FROM events AS made WHERE session = ?1 AND (type = 'user' OR"
        " (type IN ('result', 'check') AND json_extract(json, '$.ok'))) ORDER BY seq DESC",
        "s", session);

    while (sql_next(db, row, NULL)) {
        if (!test(row_text(row, 1), row_text(row, 2), row_text(row, 3), data))
            continue;
        gint64 seq = sqlite3_column_int64(row, 0);
        sqlite3_reset(row);
        return seq;
    }
    return 0;
}

/* A journal starts with an index of whole words. One of stems has the same columns and is made from
 * the events, so any belay can use either, and the journal keeps its format. */
static gboolean index_stems(Db *db, GError **error)
{
    g_autofree char *has_stems = NULL;

    return sql_query(db, error, row_store, &has_stems,
                     "SELECT 1 FROM sqlite_master WHERE name = 'words' AND instr(sql, 'porter')",
                     "") &&
           (has_stems ||
            sql_script(
                db,
                "DROP TABLE words; UPDATE indexed SET last = 0;"
                "CREATE VIRTUAL TABLE words USING fts5 (text, content='', tokenize='porter')",
                error));
}

/* Indexing waits for the first search, so that a step never pays for it. */
static gboolean catch_up(Db *db, GError **error)
{
    if (!sql_begin(db, error))
        return FALSE;
    gboolean ok =
        index_stems(db, error) &&
        sql_run(db, error,
                "INSERT INTO words (rowid, text) SELECT id, " EVENT_TEXT " FROM events"
                " WHERE id > (SELECT last FROM indexed)"
                " AND type IN ('user', 'note', 'reply', 'result', 'check', 'fact')"
                " AND json_extract(json, '$.name') IS NOT 'recall'",
                "") &&
        sql_run(db, error, "UPDATE indexed SET last = (SELECT coalesce(max(id), 0) FROM events)",
                "");
    return sql_end(db, ok, error);
}

gboolean recall_forget(Db *db, const char *session, GError **error)
{
    g_autofree char *is_indexed = NULL;

    if (!sql_query(db, error, row_store, &is_indexed,
                   "SELECT 1 FROM events, indexed WHERE session = ? AND id <= last LIMIT 1", "s",
                   session))
        return FALSE;
    /* An index without content cannot drop single rows; the next search builds it again. */
    return !is_indexed ||
           (sql_run(db, error, "INSERT INTO words (words) VALUES ('delete-all')", "") &&
            sql_run(db, error, "UPDATE indexed SET last = 0", ""));
}

typedef struct {
    const char *session;
    GPtrArray *terms; /* As they were written, for the index, which takes their stems itself. */
    GPtrArray *stems; /* For finding the lines. */
    GHashTable *seen; /* The checksums of the texts that are shown. */
    GString *out;
} RecallSearch;

static void search_clear(RecallSearch *search)
{
    g_ptr_array_unref(search->terms);
    g_ptr_array_unref(search->stems);
    g_hash_table_unref(search->seen);
    g_string_free(search->out, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecallSearch, search_clear)

static void add_terms(RecallSearch *search, char **words, gboolean common_too)
{
    for (char **word = words; *word && search->terms->len < MAX_TERMS; word++) {
        g_autofree char *lower = g_ascii_strdown(*word, -1);

        for (gsize end = strlen(lower); end > 0 && strchr(".,;:?!", lower[end - 1]);)
            lower[--end] = '\0';
        if (!*lower || (!common_too && word_is_common(lower)))
            continue;
        g_ptr_array_add(search->terms, g_strdup(*word));
        g_ptr_array_add(search->stems, g_strndup(lower, word_stem_length(lower)));
    }
}

static RecallSearch search_for(const char *session, const char *query)
{
    RecallSearch search = { .session = session,
                            .terms = g_ptr_array_new_with_free_func(g_free),
                            .stems = g_ptr_array_new_with_free_func(g_free),
                            .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .out = g_string_new(NULL) };
    /* Each word is quoted later, so that none is read as FTS5 syntax. */
    g_auto(GStrv) words = g_strsplit_set(query, " \t\r\n\"", -1);

    add_terms(&search, words, FALSE);
    if (search.terms->len == 0)
        add_terms(&search, words, TRUE);
    return search;
}

/* How many terms the line holds; `first` is where one of them starts. */
static guint score_line(const RecallSearch *search, const char *line, const char **first)
{
    guint score = 0;

    for (guint i = 0; i < search->terms->len; i++) {
        const char *found = strcasestr(line, search->stems->pdata[i]);
        if (found && score++ == 0)
            *first = found;
    }
    return score;
}

/* With `least` 0, a text in which no line matches is shown by its start. */
static void add_best_lines(RecallSearch *search, const char *text, guint least, guint max_lines)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GString) shown = g_string_new(NULL);
    guint best = least, count = 0, number = 0;

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *first = line;
        guint score = score_line(search, line, &first);

        number++;
        if (score > best) {
            best = score;
            count = 0;
            g_string_truncate(shown, 0);
        }
        if (score < best || ++count > max_lines)
            continue;
        if (first - line > LINE_LEAD_BYTES)
            line = g_utf8_find_next_char(first - LINE_LEAD_BYTES, NULL);
        g_autofree char *part = text_headline(line, LINE_CHARACTERS);
        g_string_append_printf(shown, "  %u: %s\n", number, part);
    }
    g_string_append(search->out, shown->str);
    if (count > max_lines)
        g_string_append_printf(search->out, "  (%u more lines)\n", count - max_lines);
}

static void add_hit(SqlRow *row, gpointer data)
{
    RecallSearch *search = data;
    gboolean own = g_str_equal(row_text(row, 0), search->session);
    g_autofree char *ref = recall_ref(sqlite3_column_int64(row, 1));

    if (g_hash_table_size(search->seen) == MAX_HITS ||
        !g_hash_table_add(search->seen,
                          g_compute_checksum_for_string(G_CHECKSUM_SHA1, row_text(row, 3), -1)))
        return;
    g_string_append_printf(search->out, "ref %s%s%s (%s%s)\n", own ? "" : row_text(row, 0),
                           own ? "" : "/", ref, row_text(row, 2),
                           own ? "" : ", an earlier session");
    add_best_lines(search, row_text(row, 3), 0, LINES_FOR_A_HIT);
}

/* A rank is negative, and better the lower it is. This session and facts get a little weight. More
 * rows are read than are shown, since many may hold the same text. */
static gboolean find_hits(Db *db, RecallSearch *search, const char *joiner, GError **error)
{
    g_autofree char *joined = text_join(search->terms, joiner);
    g_autofree char *match = g_strconcat("\"", joined, "\"*", NULL);

    return sql_query(db, error, add_hit, search,
                     "SELECT session, seq, coalesce(json_extract(json, '$.name'), " KIND_OF_HIT
                     "), " EVENT_TEXT " FROM (SELECT id AS hit,"
                     "   rank * iif(session = ?2, 1.2, 1) * iif(type = 'fact', 1.5, 1) AS score"
                     "   FROM words JOIN events ON id = words.rowid WHERE words MATCH ?1"
                     "   ORDER BY score, id DESC LIMIT 40) JOIN events ON id = hit"
                     " ORDER BY score, id DESC",
                     "ss", match, search->session);
}

/* Events with all the words come first, and those with some of them fill the list. */
char *recall_search(Db *db, const char *session, const char *query, GError **error)
{
    g_auto(RecallSearch) search = search_for(session, query);

    if (!catch_up(db, error) || !find_hits(db, &search, "\"* AND \"", error))
        return NULL;
    if (search.terms->len > 1 && g_hash_table_size(search.seen) < MAX_HITS &&
        !find_hits(db, &search, "\"* OR \"", error))
        return NULL;
    return g_strdup(search.out->str);
}

char *recall_search_ref(Db *db, const char *session, const char *ref, const char *query,
                        GError **error)
{
    g_auto(RecallSearch) search = search_for(session, query);
    g_autofree char *text = recall_read(db, session, ref, error);

    if (!text)
        return NULL;
    add_best_lines(&search, text, 1, LINES_FOR_A_REF);
    return g_strdup(search.out->str);
}
