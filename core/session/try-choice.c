#include "core/session/try-choice.h"

#include "core/base/text.h"
#include "core/session/connection.h"
#include "core/session/sessions.h"

static void note_time(const cJSON *event, gpointer time)
{
    *(gint64 *)time = json_int(event, "time", 0);
}

static gboolean has_moved_on(const State *try, const cJSON *ranked, Db *db)
{
    gint64 last_message_ms = 0;

    return !journal_replay(db, try->id, "user", note_time, &last_message_ms, NULL) ||
           last_message_ms > json_int(ranked, "time", 0);
}

static cJSON *describe(Db *db, const cJSON *event, GError **error)
{
    g_autoptr(cJSON) ranking = cJSON_Duplicate(json_get(event, "ranking"), TRUE);
    cJSON *row;

    cJSON_ArrayForEach (row, ranking) {
        g_autoptr(State) try = state_load(db, json_string(row, "session", ""), NULL, NULL, error);

        if (!try)
            return NULL;
        /* One that has no events has been pruned. */
        json_set_bool(row, "dropped", !try->id || sessions_is_dropped(db, try));
        json_set_bool(row, "moved_on", try->id && has_moved_on(try, event, db));
    }
    return g_steal_pointer(&ranking);
}

typedef struct {
    const char *try;
    cJSON *event;
} RankingSearch;

/* The row that `wanted` names: "best", the try's number, or its session's id. */
static const cJSON *try_choice_find(const cJSON *ranking, const char *wanted, GError **error)
{
    g_autofree char *name = g_strconcat("try ", wanted, NULL);
    const cJSON *row;

    cJSON_ArrayForEach (row, ranking)
        if (g_str_equal(wanted, "best") || json_is(row, "name", name) ||
            json_is(row, "name", wanted) || json_is(row, "session", wanted))
            return row;
    error_set(error, BELAY_ERROR_USAGE,
              "There is no try \"%.40s\". Name one by its number or its session, or as \"best\".",
              wanted);
    return NULL;
}

static void keep_if_it_ranks(const cJSON *event, gpointer data)
{
    RankingSearch *search = data;

    if (!try_choice_find(json_get(event, "ranking"), search->try, NULL))
        return;
    cJSON_Delete(search->event);
    search->event = cJSON_Duplicate(event, TRUE);
}

cJSON *try_choice_list(const Project *project, const char *session, GError **error)
{
    g_autoptr(Db) db = db_open(project, error);
    g_autoptr(State) state = db ? state_load(db, session, NULL, NULL, error) : NULL;
    RankingSearch search = { .try = session };

    if (!state)
        return NULL;
    const Family *family = &state->family;
    const char *parent = family->tries ? NULL : json_string(family->forked, "parent", NULL);
    gboolean ok = !parent || journal_replay(db, parent, "tries", keep_if_it_ranks, &search, error);
    g_autoptr(cJSON) of_parent = search.event;

    if (ok && (family->ranking || of_parent))
        return describe(db, family->ranking ? family->ranking : of_parent, error);
    if (ok && (family->in_tries || (parent && !json_get(family->forked, "task"))))
        error_set(error, BELAY_ERROR_WAITING, "The tries of session %s are not ranked yet.",
                  parent ? parent : session);
    else if (ok)
        error_set(error, BELAY_ERROR_NOT_FOUND,
                  "Session %s has no tries. `belay run --tries N TASK` starts some.", session);
    return NULL;
}

static gboolean drop(const Project *project, const Settings *settings, const char *session,
                     GError **error)
{
    SessionOptions options = { .project = project, .settings = settings, .session = session };
    g_autoptr(Connection) connection =
        connection_open(&(ConnectionSpec){ .options = &options, .kind = SERVER_STANDALONE }, error);

    if (!connection)
        return FALSE;
    gint64 number = connection_send_take(connection, json_typed("drop"));
    for (;;) {
        g_autoptr(Event) event = connection_wait(connection, NULL);
        const cJSON *json = event->json;

        if (!json_is(json, "type", "fatal") &&
            !(json_is(json, "type", "done") && json_int(json, "request", 0) == number))
            continue;
        if (!connection_found_server(connection))
            connection_stop(connection, TRUE);
        return json_true(json, "ok") ||
               error_set(error, BELAY_ERROR_FAILED, "%s", json_string(json, "error", ""));
    }
}

/* The rows that keeping `chosen` drops. */
static GPtrArray *list_rest(const cJSON *ranking, const cJSON *chosen, GString *remarks,
                            GError **error)
{
    const cJSON *row;

    if (json_true(chosen, "dropped")) {
        error_set(error, BELAY_ERROR_USAGE,
                  "You have dropped %s. `belay undo --review --session %s` brings its change back.",
                  json_string(chosen, "name", ""), json_string(chosen, "session", ""));
        return NULL;
    }
    GPtrArray *rest = g_ptr_array_new();
    cJSON_ArrayForEach (row, ranking) {
        if (row == chosen || json_true(row, "dropped"))
            continue;
        if (json_true(row, "moved_on"))
            g_string_append_printf(remarks, " You have gone on with %s, so it stays.",
                                   json_string(row, "name", ""));
        else
            g_ptr_array_add(rest, (gpointer)row);
    }
    return rest;
}

char *try_choice_keep(const Project *project, const Settings *settings, const cJSON *ranking,
                      const char *kept, GError **error)
{
    const cJSON *chosen = try_choice_find(ranking, kept, error);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    g_autoptr(GString) left = g_string_new(NULL);
    g_autoptr(GPtrArray) rest = chosen ? list_rest(ranking, chosen, left, error) : NULL;
    g_autoptr(Db) db = rest ? db_open(project, error) : NULL;

    if (!db)
        return NULL;
    for (guint i = 0; i < rest->len; i++) {
        const char *other = json_string(rest->pdata[i], "name", "");

        if (!drop(project, settings, json_string(rest->pdata[i], "session", ""), error)) {
            g_prefix_error(error, "Cannot drop %s. ", other);
            return NULL;
        }
        g_ptr_array_add(dropped, (gpointer)other);
    }
    const char *id = json_string(chosen, "session", ""), *name = json_string(chosen, "name", "");
    if (!sessions_set_kept(db, id, error))
        return NULL;
    g_autofree char *names = text_join(dropped, ", ");
    return g_strdup_printf("Kept %s, session %s.%s%s%s%s", name, id, *names ? " Dropped " : "",
                           names, *names ? "." : "", left->str);
}

GStrv try_choice_mark_kept(const Project *project, const char *session, GString *remarks,
                           GError **error)
{
    g_autoptr(cJSON) ranking = try_choice_list(project, session, error);
    const cJSON *chosen = ranking ? try_choice_find(ranking, session, error) : NULL;
    g_autoptr(GPtrArray) rest = chosen ? list_rest(ranking, chosen, remarks, error) : NULL;
    g_autoptr(Db) db = rest ? db_open(project, error) : NULL;
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();

    if (!db || !sessions_set_kept(db, session, error))
        return NULL;
    for (guint i = 0; i < rest->len; i++)
        g_strv_builder_add(ids, json_string(rest->pdata[i], "session", ""));
    return g_strv_builder_end(ids);
}
