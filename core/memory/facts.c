#include "core/memory/facts.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/workspace/branch.h"

#define DAY_MS (G_TIME_SPAN_DAY / 1000)
#define COLLECT_AFTER_MS (14 * DAY_MS)
#define SOURCE_LIMIT_BYTES ((gsize)16 << 20)

/* A quote is a row of `notes`, so the journal keeps its format. Its key has the fact's time, since
 * a belay that knows no quotes may replace the fact. */
#define QUOTE_OWNER "'facts'"
#define QUOTE_KEY "facts.number || ' ' || facts.time"

char *facts_file_id(Workspace *ws, const char *path)
{
    g_autoptr(GBytes) content = workspace_read(ws, path, SOURCE_LIMIT_BYTES, NULL);

    return content ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content) : NULL;
}

typedef struct {
    const Project *project;
    Workspace *ws;
    char *branch;
    char *revision; /* Found only if a fact rests on a check. */
} World;

static const char *why_stale(const cJSON *fact, World *world)
{
    gint64 expires = json_int(fact, "expires", 0);
    gboolean on_check = json_is(fact, "basis", "check");
    /* Where there is content to compare, that decides, whatever the branch is called. */
    gboolean is_of_branch = json_is(fact, "basis", "none") && !json_get(fact, "content");

    if (!json_true(fact, "pinned")) {
        if (expires && expires <= clock_wall_ms())
            return "its time ran out";
        if (is_of_branch && !json_is(fact, "branch", world->branch))
            return "it was noted on another branch";
    }
    if (!world->ws)
        return json_int(fact, "stale_since", 0) ? "its source changed" : NULL;
    if (!on_check && json_get(fact, "content")) {
        g_autofree char *path =
            g_canonicalize_filename(json_string(fact, "source", ""), world->project->root);
        g_autofree char *id = facts_file_id(world->ws, path);
        return json_is(fact, "content", id) ? NULL : "its source changed";
    }
    if (on_check) {
        if (!world->revision)
            world->revision = workspace_revision(world->ws, NULL);
        return json_is(fact, "content", world->revision) ? NULL
                                                         : "the content moved since its check";
    }
    return NULL;
}

static const char *fresh_status(const cJSON *fact)
{
    if (json_is(fact, "basis", "check"))
        return "verified";
    return json_is(fact, "basis", "none") ? "hypothesis" : "sourced";
}

static gboolean judge(Db *db, cJSON *fact, World *world, GError **error)
{
    const char *why = why_stale(fact, world);
    gboolean was_stale = json_int(fact, "stale_since", 0) != 0;

    json_set_string(fact, "status", why ? "stale" : fresh_status(fact));
    json_set_string(fact, "why", why);
    cJSON_DeleteItemFromObjectCaseSensitive(fact, "stale_since");
    return !world->ws || was_stale == (why != NULL) ||
           sql_run(db, error, "UPDATE facts SET stale_since = ? WHERE number = ?", "ii",
                   why ? clock_wall_ms() : (gint64)0, json_int(fact, "number", 0));
}

static gboolean is_due(const cJSON *fact)
{
    gint64 since = json_int(fact, "stale_since", 0);

    return since && since < clock_wall_ms() - COLLECT_AFTER_MS && !json_true(fact, "pinned");
}

static char *branch_in_view(const Project *project, Workspace *ws)
{
    const char *left = ws ? workspace_branch_left(ws) : NULL;

    return left ? g_strdup(left) : project_branch(project);
}

cJSON *facts_load(Db *db, const Project *project, Workspace *ws, GError **error)
{
    g_autoptr(cJSON) facts = cJSON_CreateArray();
    World world = { .project = project, .ws = ws, .branch = branch_in_view(project, ws) };
    gboolean ok = sql_query(db, error, row_to_json, facts,
                            "SELECT facts.*, value AS quote FROM facts LEFT JOIN notes"
                            " ON session = " QUOTE_OWNER " AND key = " QUOTE_KEY
                            " ORDER BY pinned DESC, time DESC, number DESC",
                            "");

    for (cJSON *fact = facts->child, *next; ok && fact; fact = next) {
        json_set_bool(fact, "pinned", json_int(fact, "pinned", 0) != 0);
        gboolean due = ws && is_due(fact);
        next = fact->next;
        ok = judge(db, fact, &world, error);
        if (ok && due && json_is(fact, "status", "stale")) {
            ok = facts_edit(db, json_int(fact, "number", 0), "drop", NULL, error);
            cJSON_Delete(cJSON_DetachItemViaPointer(facts, fact));
        }
    }
    g_free(world.branch);
    g_free(world.revision);
    return ok ? g_steal_pointer(&facts) : NULL;
}

/* Also drops the quotes of facts that are gone. */
static gboolean keep_quote(Db *db, const cJSON *fact, GError **error)
{
    return sql_run(db, error,
                   "INSERT OR REPLACE INTO notes SELECT " QUOTE_OWNER ", " QUOTE_KEY ", ?2"
                   " FROM facts WHERE fact = ?1 AND basis != 'user'",
                   "ss", json_string(fact, "fact", ""), json_string(fact, "quote", NULL)) &&
           sql_run(db, error,
                   "DELETE FROM notes WHERE session = " QUOTE_OWNER
                   " AND key NOT IN (SELECT " QUOTE_KEY " FROM facts)",
                   "");
}

gboolean facts_add(Db *db, const Project *project, Workspace *ws, const cJSON *fact, GError **error)
{
    g_autofree char *branch = branch_in_view(project, ws);

    return sql_run(db, error,
                   "INSERT INTO facts (fact, kind, basis, source, content, branch, time, expires)"
                   " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (fact) DO UPDATE SET"
                   " kind = ?2, basis = ?3, source = ?4, content = ?5, branch = ?6, time = ?7,"
                   " expires = ?8, stale_since = 0 WHERE basis != 'user'",
                   "ssssssii", json_string(fact, "fact", ""), json_string(fact, "kind", "fact"),
                   json_string(fact, "basis", "none"), json_string(fact, "source", NULL),
                   json_string(fact, "content", NULL), branch, clock_wall_ms(),
                   json_int(fact, "expires", 0)) &&
           keep_quote(db, fact, error);
}

gboolean facts_edit(Db *db, gint64 number, const char *action, const char *text, GError **error)
{
    static const struct {
        const char *action, *sql, *types;
    } edits[] = {
        { "pin", "UPDATE facts SET pinned = 1 WHERE number = ? RETURNING fact", "i" },
        { "unpin", "UPDATE facts SET pinned = 0 WHERE number = ? RETURNING fact", "i" },
        { "drop", "DELETE FROM facts WHERE number = ? RETURNING fact", "i" },
        { "correct",
          "UPDATE OR REPLACE facts SET fact = ?2, basis = 'user', source = 'the user', time = ?3,"
          " content = NULL, expires = 0, stale_since = 0 WHERE number = ?1 RETURNING fact",
          "isi" },
    };
    g_autofree char *found = NULL;

    if (g_str_equal(action, "correct") && text_is_blank(text))
        return error_set(error, BELAY_ERROR_USAGE, "Give the corrected fact.");
    for (gsize i = 0; i < G_N_ELEMENTS(edits); i++) {
        if (!g_str_equal(action, edits[i].action))
            continue;
        return sql_query(db, error, row_store, &found, edits[i].sql, edits[i].types, number, text,
                         clock_wall_ms()) &&
               (found || error_set(error, BELAY_ERROR_USAGE,
                                   "There is no fact %" G_GINT64_FORMAT ". See STATE.", number));
    }
    return error_set(error, BELAY_ERROR_USAGE, "A fact takes pin, unpin, drop or correct.");
}

static gboolean parse_duration(const char *text, gint64 *ms)
{
    static const struct {
        const char *unit;
        gint64 ms;
    } units[] = {
        { "seconds", 1000 },     { "secs", 1000 },          { "minutes", 60000 },
        { "mins", 60000 },       { "hours", 3600000 },      { "days", DAY_MS },
        { "weeks", 7 * DAY_MS }, { "months", 30 * DAY_MS }, { "years", 365 * DAY_MS },
    };
    char *unit;
    double amount = g_ascii_strtod(text, &unit);

    if (unit == text || !(amount >= 0 && amount < 1e6))
        return FALSE;
    unit += strspn(unit, " ");
    for (gsize i = 0; *unit && i < G_N_ELEMENTS(units); i++) {
        if (!g_ascii_strncasecmp(unit, units[i].unit, strlen(unit))) {
            *ms = (gint64)(amount * (double)units[i].ms);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean facts_parse_expiry(const char *text, gint64 *expires, GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autofree char *moment = g_strconcat(text, strchr(text, ':') ? "" : "T23:59:59", NULL);
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(moment, zone);

    if (!g_ascii_strcasecmp(text, "never"))
        *expires = 0;
    else if (date)
        *expires = MAX(g_date_time_to_unix(date) * 1000, 1);
    else if (parse_duration(text, expires))
        *expires += clock_wall_ms();
    else
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "Give expires as a span such as \"2h\" or \"7d\", or as YYYY-MM-DD.");
    return TRUE;
}
