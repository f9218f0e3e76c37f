#include "core/journal/passages.h"

#include "core/base/excerpt.h"

enum {
    /* A token has at least one byte, so this fits the 512 tokens of the smallest models. */
    PASSAGE_BYTES = 400,
    /* How many passages are taken from a text's start. Its end is always taken too. */
    PROSE_PASSAGES = 24,
    OUTPUT_PASSAGES = 1,
};

/* The results of these tools only confirm what the model did, or repeat the journal. */
#define NEXT_EVENT                                                                                 \
    " FROM events WHERE session = ?1 AND seq > ?2"                                                 \
    " AND type IN ('user', 'reply', 'fact', 'compaction', 'result', 'check')"                      \
    " AND (type != 'result' OR json_extract(json, '$.name') NOT IN"                                \
    "  ('recall', 'remember', 'plan', 'edit_file', 'write_file'))"                                 \
    " ORDER BY seq LIMIT 1"
#define NEXT_FACT " FROM facts WHERE ?1 NOT NULL AND " PASSAGE_FACT_SEQ " > ?2 ORDER BY 1 LIMIT 1"

static void passage_free(gpointer passage)
{
    g_free(((Passage *)passage)->text);
    g_free(passage);
}

GPtrArray *passages_new(void)
{
    return g_ptr_array_new_with_free_func(passage_free);
}

static void place_clear(gpointer place)
{
    g_free(((PassagePlace *)place)->source);
}

GArray *passage_places_new(void)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(PassagePlace));

    g_array_set_clear_func(places, place_clear);
    return places;
}

/* Cutting */

/* It ends at a line, else a sentence, else a word, unless that would leave it half empty. */
gsize passage_length(const char *text)
{
    static const char *const endings[] = { "\n", ". ", " " };
    gsize length = strnlen(text, PASSAGE_BYTES + 1);

    if (length <= PASSAGE_BYTES)
        return length;
    for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
        const char *end = g_strrstr_len(text + PASSAGE_BYTES / 2, PASSAGE_BYTES / 2, endings[i]);
        if (end)
            return end + strlen(endings[i]) - text;
    }
    return g_utf8_find_prev_char(text, text + PASSAGE_BYTES + 1) - text;
}

/* Returns the offset after it. */
static gsize add_passage(GPtrArray *passages, Passage like, const char *text, gsize offset)
{
    gsize length = passage_length(text + offset);
    g_autofree char *part = g_strstrip(g_strndup(text + offset, length));

    if (*part) {
        like.text = g_steal_pointer(&part);
        like.offset = offset;
        g_ptr_array_add(passages, g_memdup2(&like, sizeof like));
    }
    return offset + length;
}

static gsize start_of_end(const char *text, gsize length)
{
    if (length <= PASSAGE_BYTES)
        return 0;
    const char *earliest = text + length - PASSAGE_BYTES - 1;
    const char *newline = memchr(earliest, '\n', PASSAGE_BYTES / 2);

    return (newline ? newline + 1 : g_utf8_find_next_char(earliest, NULL)) - text;
}

/* It ends every command's output, so it would make short ones all alike. */
static void drop_exit_code(char *text)
{
    char *newline = strrchr(text, '\n'), *last = newline ? newline + 1 : text;

    if (g_str_has_prefix(last, "[exit code "))
        *last = '\0';
}

/* Output may be endless. What it is about stands at its start, its first failure or its end. */
static void cut(GPtrArray *passages, Passage like, const char *text, gboolean is_output)
{
    gsize length = strlen(text), end = start_of_end(text, length), at = 0;

    for (guint left = is_output ? OUTPUT_PASSAGES : PROSE_PASSAGES; left && at < length; left--)
        at = add_passage(passages, like, text, at);
    gsize failure = is_output && at < end ? excerpt_find_failure(text, at, end) : end;
    if (failure < end)
        at = add_passage(passages, like, text, failure);
    if (at < length)
        add_passage(passages, like, text, MAX(at, end));
}

/* Reading */

GPtrArray *passages_sources(Db *db, GError **error)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(sources, g_strdup(PASSAGE_FACTS));
    return sql_query(db, error, row_collect, sources, "SELECT id FROM sessions ORDER BY used DESC",
                     "")
               ? g_steal_pointer(&sources)
               : NULL;
}

gboolean passages_follow(Db *db, const char *source, gint64 seq)
{
    g_autofree char *found = NULL;

    sql_query(db, NULL, row_store, &found,
              g_str_equal(source, PASSAGE_FACTS) ? "SELECT number" NEXT_FACT
                                                 : "SELECT seq" NEXT_EVENT,
              "si", source, seq);
    return found != NULL;
}

gboolean passages_fact_exists(Db *db, gint64 seq)
{
    g_autofree char *found = NULL;

    /* When it cannot be told, the fact counts as there. */
    return !sql_query(db, NULL, row_store, &found,
                      "SELECT 1 FROM facts WHERE " PASSAGE_FACT_SEQ " = ?", "i", seq) ||
           found;
}

typedef struct {
    gint64 seq;
    char *type, *text;
} Text;

static void store_text(SqlRow *row, gpointer text)
{
    *(Text *)text = (Text){ sqlite3_column_int64(row, 0), g_strdup(row_text(row, 1)),
                            g_utf8_make_valid(row_text(row, 2), -1) };
}

/* The whole is masked before it is cut, since a cut could go through a secret. */
gboolean passages_read_next(Db *db, const char *source, gint64 *seq, PassageMask mask,
                            gpointer data, GPtrArray *passages, GError **error)
{
    Text next = { .seq = *seq };
    gboolean ok = sql_query(db, error, store_text, &next,
                            g_str_equal(source, PASSAGE_FACTS)
                                ? "SELECT " PASSAGE_FACT_SEQ ", 'fact', fact" NEXT_FACT
                                : "SELECT seq, type, " EVENT_TEXT NEXT_EVENT,
                            "si", source, *seq);
    g_autofree char *type = next.type, *text = next.text;

    if (!ok || !text)
        return ok;
    g_autofree char *masked = mask(data, text);
    *seq = next.seq;
    drop_exit_code(masked);
    cut(passages, (Passage){ .seq = next.seq, .is_fact = g_str_equal(type, "fact") }, masked,
        g_str_equal(type, "result") || g_str_equal(type, "check"));
    return TRUE;
}
