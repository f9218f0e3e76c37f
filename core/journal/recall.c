#include "core/journal/recall.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/journal/passages.h"

enum {
    MAX_TERMS = 16,
    WORD_HITS = 8,
    MEANING_HITS = 5,
    LINES_FOR_A_HIT = 6,
    LINES_FOR_A_REF = 40,
    LINE_LEAD_BYTES = 80,
    LINE_CHARACTERS = 240,
};

/* What a hit is made from: session, seq or number, kind, text, time, and whether it is stale. */
#define EVENT_HIT                                                                                  \
    "SELECT session, seq, coalesce(json_extract(json, '$.name'), type), " EVENT_TEXT ","           \
    " json_extract(json, '$.time'), type = 'fact' AND NOT EXISTS (SELECT 1 FROM facts"             \
    " WHERE stale_since = 0 AND fact = json_extract(json, '$.fact'))"
#define FACT_HIT "SELECT NULL, number, 'fact', fact, time, stale_since != 0 FROM facts"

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
                  *name == 'f' ? "SELECT fact FROM facts WHERE number = ?2"
                               : "SELECT " EVENT_TEXT " FROM events WHERE session = ? AND seq = ?",
                  "si", owner, g_ascii_strtoll(name + (*name == 'e' || *name == 'f'), NULL, 10)) &&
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
                " AND type IN ('user', 'note', 'reply', 'result', 'check', 'fact', 'compaction')"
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
    /* Each a cJSON with a "checksum" of its text, which no two in a list share. */
    GPtrArray *by_words, *by_meaning;
    gsize offset;      /* Of the passage that is being looked up. */
    gboolean is_found; /* The journal has that passage. */
} RecallSearch;

static void search_clear(RecallSearch *search)
{
    g_ptr_array_unref(search->terms);
    g_ptr_array_unref(search->stems);
    g_ptr_array_unref(search->by_words);
    g_ptr_array_unref(search->by_meaning);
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

static GPtrArray *hits_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
}

static RecallSearch search_for(const char *session, const char *query)
{
    RecallSearch search = { .session = session,
                            .terms = g_ptr_array_new_with_free_func(g_free),
                            .stems = g_ptr_array_new_with_free_func(g_free),
                            .by_words = hits_new(),
                            .by_meaning = hits_new() };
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

static void add_line(cJSON *lines, guint number, const char *text)
{
    cJSON *line = json_append_object(lines);
    g_autofree char *part = text_headline(text, LINE_CHARACTERS);

    json_set_number(line, "line", number);
    json_set_string(line, "text", part);
}

/* With `least` 0, a text in which no line matches is shown by its start. */
static void set_best_lines(const RecallSearch *search, cJSON *hit, const char *text, guint least,
                           guint max_lines)
{
    g_autofree char *copy = g_strdup(text);
    cJSON *lines = cJSON_CreateArray();
    guint best = least, count = 0, number = 0;

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *first = line;
        guint score = score_line(search, line, &first);

        number++;
        if (score > best) {
            best = score;
            count = 0;
            cJSON_Delete(lines);
            lines = cJSON_CreateArray();
        }
        if (score < best || ++count > max_lines)
            continue;
        if (first - line > LINE_LEAD_BYTES)
            line = g_utf8_find_next_char(first - LINE_LEAD_BYTES, NULL);
        add_line(lines, number, line);
    }
    json_set_take(hit, "lines", lines);
    if (count > max_lines)
        json_set_number(hit, "more_lines", count - max_lines);
}

/* `offset` was counted in the masked text, so it may be a little off in this one. */
static void set_passage_lines(cJSON *hit, const char *text, gsize offset)
{
    const char *at =
        offset && *text ? g_utf8_find_prev_char(text, text + strnlen(text, offset + 1)) : text;
    const char *end = at + passage_length(at);
    cJSON *lines = cJSON_AddArrayToObject(hit, "lines");

    for (guint number = 1 + text_count_newlines(text, at - text); at < end; number++) {
        gsize length = MIN(strcspn(at, "\n"), (gsize)(end - at));
        g_autofree char *line = g_strndup(at, length);

        if (!text_is_blank(line))
            add_line(lines, number, line);
        at += length + 1;
    }
}

void recall_print_lines(const cJSON *hit, GString *out)
{
    const cJSON *line;

    cJSON_ArrayForEach (line, json_get(hit, "lines"))
        g_string_append_printf(out, "  %.0f: %s\n", json_number(line, "line", 0),
                               json_string(line, "text", ""));
    if (json_get(hit, "more_lines"))
        g_string_append_printf(out, "  (%.0f more lines)\n", json_number(hit, "more_lines", 0));
}

static cJSON *find_hit(const GPtrArray *hits, const char *checksum)
{
    for (guint i = 0; i < hits->len; i++)
        if (json_is(hits->pdata[i], "checksum", checksum))
            return hits->pdata[i];
    return NULL;
}

/* Adds a row of EVENT_HIT or FACT_HIT. NULL if the list has that text already. */
static cJSON *add_hit(const RecallSearch *search, GPtrArray *hits, SqlRow *row, const char *by)
{
    g_autofree char *checksum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA1, row_text(row, 3), -1);
    const char *session = row_text(row, 0);
    gboolean is_named = session && g_strcmp0(session, search->session) != 0;

    if (find_hit(hits, checksum))
        return NULL;
    cJSON *hit = cJSON_CreateObject();
    json_set_printf(hit, "ref", "%s%s%c%s", is_named ? session : "", is_named ? "/" : "",
                    session ? 'e' : 'f', row_text(row, 1));
    json_set_string(hit, "session", session);
    json_set_number(hit, "time", sqlite3_column_double(row, 4));
    json_set_string(hit, "kind", row_text(row, 2));
    if (json_is(hit, "kind", "fact"))
        json_set_bool(hit, "stale", sqlite3_column_int(row, 5));
    json_set_string(hit, "by", by);
    json_set_string(hit, "checksum", checksum);
    g_ptr_array_add(hits, hit);
    return hit;
}

/* By words */

static void add_word_hit(SqlRow *row, gpointer data)
{
    RecallSearch *search = data;
    cJSON *hit =
        search->by_words->len < WORD_HITS ? add_hit(search, search->by_words, row, "words") : NULL;

    if (hit)
        set_best_lines(search, hit, row_text(row, 3), 0, LINES_FOR_A_HIT);
}

/* A rank is negative, and better the lower it is. This session and facts get a little weight. More
 * rows are read than are shown, since many may hold the same text. */
static gboolean find_events(Db *db, RecallSearch *search, const char *joiner, GError **error)
{
    g_autofree char *joined = text_join(search->terms, joiner);
    g_autofree char *match = g_strconcat("\"", joined, "\"*", NULL);

    return sql_query(db, error, add_word_hit, search,
                     EVENT_HIT
                     " FROM (SELECT id AS hit,"
                     "   rank * iif(session = ?2, 1.2, 1) * iif(type = 'fact', 1.5, 1) AS score"
                     "   FROM words JOIN events ON id = words.rowid WHERE words MATCH ?1"
                     "   ORDER BY score, id DESC LIMIT 40) JOIN events ON id = hit"
                     " ORDER BY score, id DESC",
                     "ss", match, search->session);
}

static gboolean has_word(const char *text, const char *stem)
{
    for (const char *at = text; (at = strcasestr(at, stem)); at++)
        if (at == text || !g_ascii_isalnum(at[-1]))
            return TRUE;
    return FALSE;
}

/* The index has only events, and a fact has none if it was corrected or its session is removed. */
static void add_fact_with_all_words(SqlRow *row, gpointer data)
{
    const RecallSearch *search = data;

    for (guint i = 0; i < search->stems->len; i++)
        if (!has_word(row_text(row, 3), search->stems->pdata[i]))
            return;
    if (search->stems->len)
        add_word_hit(row, data);
}

/* By meaning */

static void add_meaning_hit(SqlRow *row, gpointer data)
{
    RecallSearch *search = data;
    cJSON *hit = add_hit(search, search->by_meaning, row, "meaning");

    if (hit)
        set_passage_lines(hit, row_text(row, 3), search->offset);
    search->is_found = TRUE;
}

/* Of the places of one passage, the first that the journal still has will do. */
static gboolean look_up(Db *db, RecallSearch *search, const GArray *nearest, GError **error)
{
    for (guint i = 0; i < nearest->len && search->by_meaning->len < MEANING_HITS; i++) {
        const PassagePlace *place = &g_array_index(nearest, PassagePlace, i);

        if (place->is_spare && search->is_found)
            continue;
        search->is_found = FALSE;
        search->offset = place->offset;
        if (!sql_query(db, error, add_meaning_hit, search,
                       g_str_equal(place->source, PASSAGE_FACTS)
                           ? FACT_HIT " WHERE " PASSAGE_FACT_SEQ " = ?2"
                           : EVENT_HIT " FROM events WHERE session = ? AND seq = ?",
                       "si", place->source, place->seq))
            return FALSE;
    }
    return TRUE;
}

/* Together */

static void take_hit(const RecallSearch *search, const GPtrArray *from, guint index, GPtrArray *to)
{
    const char *checksum =
        index < from->len ? json_string(from->pdata[index], "checksum", "") : NULL;

    if (!checksum || find_hit(to, checksum))
        return;
    cJSON *by_words = find_hit(search->by_words, checksum);
    g_ptr_array_add(to, by_words ? by_words : from->pdata[index]);
}

/* The two lists take turns, since their scores cannot be compared. */
static cJSON *merge(const RecallSearch *search, gboolean words_lead)
{
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    cJSON *hits = cJSON_CreateArray();

    for (guint i = 0; i < MAX(search->by_words->len, search->by_meaning->len); i++) {
        take_hit(search, words_lead ? search->by_words : search->by_meaning, i, merged);
        take_hit(search, words_lead ? search->by_meaning : search->by_words, i, merged);
    }
    for (guint i = 0; i < merged->len; i++) {
        cJSON *hit = cJSON_Duplicate(merged->pdata[i], TRUE);

        cJSON_DeleteItemFromObjectCaseSensitive(hit, "checksum");
        cJSON_AddItemToArray(hits, hit);
    }
    return hits;
}

/* Texts with all the words come first, and those with some of them fill the list. Meaning leads
 * only when no text has them all. */
cJSON *recall_search(Db *db, const char *session, const char *query, const GArray *nearest,
                     GError **error)
{
    g_auto(RecallSearch) search = search_for(session, query);

    if (!catch_up(db, error) || !find_events(db, &search, "\"* AND \"", error) ||
        !sql_query(db, error, add_fact_with_all_words, &search, FACT_HIT " ORDER BY time DESC", ""))
        return NULL;
    gboolean has_all_words = search.by_words->len > 0;
    if (search.terms->len > 1 && search.by_words->len < WORD_HITS &&
        !find_events(db, &search, "\"* OR \"", error))
        return NULL;
    return !nearest || look_up(db, &search, nearest, error) ? merge(&search, has_all_words) : NULL;
}

char *recall_search_ref(Db *db, const char *session, const char *ref, const char *query,
                        GError **error)
{
    g_auto(RecallSearch) search = search_for(session, query);
    g_autofree char *text = recall_read(db, session, ref, error);
    g_autoptr(cJSON) hit = cJSON_CreateObject();

    if (!text)
        return NULL;
    GString *out = g_string_new(NULL);
    set_best_lines(&search, hit, text, 1, LINES_FOR_A_REF);
    recall_print_lines(hit, out);
    return g_string_free(out, FALSE);
}
