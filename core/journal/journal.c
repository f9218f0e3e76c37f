#include "core/journal/journal.h"

#include "core/base/error.h"
#include "core/journal/recall.h"

gboolean journal_append(Db *db, const char *session, const cJSON *event, const char *whole,
                        GError **error)
{
    g_autofree char *json = json_print(event);

    return sql_run(
        db, error, "INSERT INTO events (session, seq, type, json, whole) VALUES (?, ?, ?, ?, ?)",
        "sisss", session, json_int(event, "seq", 0), json_string(event, "type", ""), json, whole);
}

typedef struct {
    EventFunc on_event;
    gpointer data;
    gint64 damaged;
} Replay;

static void replay_row(SqlRow *row, gpointer data)
{
    Replay *replay = data;
    g_autoptr(cJSON) event = cJSON_Parse(row_text(row, 0));

    if (!event)
        replay->damaged = sqlite3_column_int64(row, 1);
    else if (!replay->damaged)
        replay->on_event(event, replay->data);
}

gboolean journal_replay(Db *db, const char *session, const char *type, EventFunc on_event,
                        gpointer data, GError **error)
{
    Replay replay = { .on_event = on_event, .data = data };

    if (!sql_query(db, error, replay_row, &replay,
                   "SELECT json, seq FROM events WHERE session = ?1 AND (?2 IS NULL OR type = ?2)"
                   " ORDER BY seq",
                   "ss", session, type))
        return FALSE;
    return !replay.damaged || error_set(error, BELAY_ERROR_STORAGE,
                                        "Event %" G_GINT64_FORMAT " of session %s is damaged.",
                                        replay.damaged, session);
}

static void append_line(SqlRow *row, gpointer lines)
{
    g_string_append_c(g_string_append(lines, row_text(row, 0)), '\n');
}

gboolean journal_append_lines(Db *db, const char *session, gint64 from_seq, GString *lines,
                              GError **error)
{
    return sql_query(db, error, append_line, lines,
                     "SELECT json FROM events WHERE session = ? AND seq >= ? ORDER BY seq", "si",
                     session, from_seq);
}

gboolean journal_mark_used(Db *db, const char *session, GError **error)
{
    return sql_run(db, error,
                   "REPLACE INTO sessions SELECT ?, coalesce(max(used), 0) + 1 FROM sessions", "s",
                   session);
}

gboolean journal_list_below(Db *db, const char *session, const char *other, GError **error)
{
    return sql_run(db, error, "REPLACE INTO sessions SELECT ?, used - 1 FROM sessions WHERE id = ?",
                   "ss", session, other);
}

/* A field of the first or the last of a session's events that fits. One damaged event must not
 * fail the list of all sessions. */
#define FIELD(name, condition, order)                                                              \
    "(SELECT iif(json_valid(json), json_extract(json, '$." name "'), NULL) FROM events"            \
    " WHERE session = sessions.id AND " condition " ORDER BY seq " order " LIMIT 1)"

#define TURNING_POINT "type IN ('end', 'user', 'reply', 'tries_start', 'forked')"

cJSON *journal_sessions(Db *db, const char *noted, GError **error)
{
    // clang-format off
    static const char sql[] =
        "SELECT id,"
        " coalesce(" FIELD("title", "type = 'forked'", "DESC") ","
                     FIELD("text", "type = 'user'", "ASC") ","
                     FIELD("text", "type = 'received'", "ASC") ", '') AS goal,"
        " iif(" FIELD("ranked", TURNING_POINT, "DESC") ", 'ranked',"
                FIELD("status", TURNING_POINT, "DESC") ") AS status,"
        FIELD("time", "type NOT IN ('plan', 'notice')", "DESC") " AS updated,"
        FIELD("time", "type IN ('session', 'reply', 'review')", "DESC") " AS worked,"
        " coalesce(" FIELD("step", "type = 'reply'", "DESC") ", 0) AS steps,"
        FIELD("branch", "type IN ('session', 'branch')", "DESC") " AS branch,"
        FIELD("parent", "type = 'forked'", "DESC") " AS forked_from,"
        FIELD("name", "type = 'forked'", "DESC") " AS name"
        " FROM sessions WHERE ?1 IS NULL OR EXISTS"
        "  (SELECT 1 FROM notes WHERE session = sessions.id AND key = ?1 AND value IS NOT NULL)"
        " ORDER BY used DESC";
    // clang-format on
    g_autoptr(cJSON) rows = cJSON_CreateArray();

    return sql_query(db, error, row_to_json, rows, sql, "s", noted) ? g_steal_pointer(&rows) : NULL;
}

GPtrArray *journal_ids(Db *db)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

    sql_query(db, NULL, row_collect, ids, "SELECT id FROM sessions ORDER BY used DESC", "");
    return ids;
}

gboolean journal_is_at_gate(Db *db, const char *session)
{
    g_autofree char *found = NULL;

    sql_query(db, NULL, row_store, &found,
              "SELECT 1 FROM (SELECT seq, json_extract(json, '$.id') AS call FROM events"
              "   WHERE session = ?1 AND type IN ('approval', 'question')"
              "   ORDER BY seq DESC LIMIT 1) AS gate"
              " WHERE NOT EXISTS (SELECT 1 FROM events WHERE session = ?1 AND seq > gate.seq"
              "   AND (type IN ('answer', 'user')"
              "     OR type = 'result' AND json_extract(json, '$.id') = gate.call))",
              "s", session);
    return found != NULL;
}

char *journal_find(Db *db, const char *wanted, GError **error)
{
    gboolean latest = g_str_equal(wanted, "latest");
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);

    if (!sql_query(db, error, row_collect, ids,
                   "SELECT id FROM sessions WHERE substr(id, 1, length(?1)) = lower(?1)"
                   " ORDER BY used DESC LIMIT 2",
                   "s", latest ? "" : wanted))
        return NULL;
    if (ids->len == 1 || (latest && ids->len))
        return g_strdup(ids->pdata[0]);
    if (latest)
        error_set(error, BELAY_ERROR_NOT_FOUND,
                  "This project has no session yet. Start one with `belay` or `belay run TASK`.");
    else
        error_set(error, BELAY_ERROR_USAGE, "%s session starts with \"%s\". See `belay sessions`.",
                  ids->len ? "More than one" : "No", wanted);
    return NULL;
}

/* A copy has no children, as they can have only one parent. */
static gboolean copy_session(Db *db, const char *from, const char *to, gboolean lists,
                             GError **error)
{
    if (!sql_begin(db, error))
        return FALSE;
    gboolean ok =
        sql_run(db, error,
                "INSERT INTO events (session, seq, type, json, whole) SELECT ?2, seq,"
                " type, iif(type IN ('session', 'end'), json_set(json, '$.session', ?2),"
                " json), whole FROM events WHERE session = ?1"
                " AND type NOT IN ('child', 'tries_start', 'tries')"
                " AND NOT (type = 'end' AND json_extract(json, '$.ranked') IS NOT NULL)"
                " AND NOT (type IN ('approval', 'question', 'answer')"
                "   AND json_extract(json, '$.child') IS NOT NULL) ORDER BY seq",
                "ss", from, to) &&
        sql_run(db, error, "INSERT INTO notes SELECT ?2, key, value FROM notes WHERE session = ?1",
                "ss", from, to) &&
        (!lists || journal_mark_used(db, to, error));
    return sql_end(db, ok, error);
}

gboolean journal_copy(Db *db, const char *from, const char *to, GError **error)
{
    return copy_session(db, from, to, TRUE, error);
}

gboolean journal_copy_for_child(Db *db, const char *from, const char *to, GError **error)
{
    return copy_session(db, from, to, FALSE, error);
}

gboolean journal_remove(Db *db, const char *session, GError **error)
{
    if (!sql_begin(db, error))
        return FALSE;
    gboolean ok = recall_forget(db, session, error) &&
                  sql_run(db, error, "DELETE FROM events WHERE session = ?", "s", session) &&
                  sql_run(db, error, "DELETE FROM notes WHERE session = ?", "s", session) &&
                  sql_run(db, error, "DELETE FROM sessions WHERE id = ?", "s", session);
    return sql_end(db, ok, error);
}

char *journal_noted(Db *db, const char *session, const char *key)
{
    char *value = NULL;

    sql_query(db, NULL, row_store, &value, "SELECT value FROM notes WHERE session = ? AND key = ?",
              "ss", session, key);
    return value;
}

gboolean journal_note(Db *db, const char *session, const char *key, const char *value,
                      GError **error)
{
    return sql_run(db, error, "REPLACE INTO notes VALUES (?, ?, ?)", "sss", session, key, value);
}

gboolean journal_add_to_note(Db *db, const char *session, const char *key, double amount,
                             double most, GError **error)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!sql_begin(db, error))
        return FALSE;
    g_autofree char *noted = journal_noted(db, session, key);
    double sum = (noted ? g_ascii_strtod(noted, NULL) : 0) + amount;
    gboolean ok =
        sum <= most ? journal_note(db, session, key, g_ascii_dtostr(text, sizeof text, sum), error)
                    : error_set(error, BELAY_ERROR_BUDGET, "The limit is reached.");
    return sql_end(db, ok, error);
}
