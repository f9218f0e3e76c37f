#include "core/journal/recall.h"

#include "core/base/error.h"
#include "core/base/text.h"

enum {
    MAX_TERMS = 16,
    LINES_FOR_A_HIT = 6,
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

/* Indexing waits for the first search, so that a step never pays for it. */
static gboolean catch_up(Db *db, GError **error)
{
    if (!sql_begin(db, error))
        return FALSE;
    gboolean ok =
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
    GPtrArray *terms;
    GString *out;
} Search;

/* How many terms the line holds; `first` is where one of them starts. */
static guint score_line(const Search *search, const char *line, const char **first)
{
    guint score = 0;

    for (guint i = 0; i < search->terms->len; i++) {
        const char *found = strcasestr(line, search->terms->pdata[i]);
        if (found && score++ == 0)
            *first = found;
    }
    return score;
}

static void add_best_lines(Search *search, const char *text)
{
    g_autofree char *copy = g_strdup(text);
    g_autoptr(GString) shown = g_string_new(NULL);
    guint best = 0, count = 0, number = 0;

    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *first = line;
        guint score = score_line(search, line, &first);

        number++;
        if (score > best) {
            best = score;
            count = 0;
            g_string_truncate(shown, 0);
        }
        if (score < best || ++count > LINES_FOR_A_HIT)
            continue;
        if (first - line > LINE_LEAD_BYTES)
            line = g_utf8_find_next_char(first - LINE_LEAD_BYTES, NULL);
        g_autofree char *part = text_headline(line, LINE_CHARACTERS);
        g_string_append_printf(shown, "  %u: %s\n", number, part);
    }
    g_string_append(search->out, shown->str);
    if (count > LINES_FOR_A_HIT)
        g_string_append_printf(search->out, "  (%u more lines)\n", count - LINES_FOR_A_HIT);
}

static void add_hit(SqlRow *row, gpointer data)
{
    Search *search = data;
    gboolean own = g_str_equal(row_text(row, 0), search->session);
    g_autofree char *ref = recall_ref(sqlite3_column_int64(row, 1));

    g_string_append_printf(search->out, "ref %s%s%s (%s%s)\n", own ? "" : row_text(row, 0),
                           own ? "" : "/", ref, row_text(row, 2),
                           own ? "" : ", an earlier session");
    add_best_lines(search, row_text(row, 3));
}

static gboolean find_hits(Db *db, Search *search, const char *joiner, GError **error)
{
    g_autofree char *joined = text_join(search->terms, joiner);
    g_autofree char *match = g_strconcat("\"", joined, "\"*", NULL);

    return sql_query(db, error, add_hit, search,
                     "SELECT session, seq, coalesce(json_extract(json, '$.name'), " KIND_OF_HIT
                     "), " EVENT_TEXT
                     " FROM events JOIN (SELECT id AS hit, session = ?2 AS own, rank AS score"
                     "   FROM words JOIN events ON id = words.rowid WHERE words MATCH ?1"
                     "   ORDER BY own DESC, score, id DESC LIMIT 8) ON id = hit",
                     "ss", match, search->session);
}

char *recall_search(Db *db, const char *session, const char *query, GError **error)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new();
    g_autoptr(GString) out = g_string_new(NULL);
    Search search = { .session = session, .terms = terms, .out = out };
    /* Each word is quoted, so that none is read as FTS5 syntax. */
    g_auto(GStrv) words = g_strsplit_set(query, " \t\r\n\"", -1);

    for (char **word = words; *word && terms->len < MAX_TERMS; word++)
        if (**word)
            g_ptr_array_add(terms, *word);
    if (!catch_up(db, error) || !find_hits(db, &search, "\"* AND \"", error) ||
        (out->len == 0 && !find_hits(db, &search, "\"* OR \"", error)))
        return NULL;
    return g_strdup(out->str);
}
