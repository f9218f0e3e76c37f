#include "core/session/sessions.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/journal/journal.h"
#include "core/memory/embedding.h"
#include "core/plan/evidence.h"
#include "core/sandbox/image/store.h"
#include "core/workspace/next-use.h"

/* The children of a killed belay may hold its lock for a moment longer. */
enum {
    LOCK_TRIES = 25,
    LOCK_PAUSE_US = 20000,
};

char *sessions_new_id(const Project *project)
{
    for (;;) {
        g_autofree char *id = g_strdup_printf("%08x", g_random_int());
        g_autofree char *folder = project_session_dir(project, id);
        if (!g_file_test(folder, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&id);
    }
}

char *sessions_layer(const Project *project, const char *session)
{
    g_autofree char *folder = project_session_dir(project, session);

    return g_build_filename(folder, "workspace", NULL);
}

/* `name` is "lock", which the session's server holds, or "turn", which it holds during a turn. */
static char *lock_path(const Project *project, const char *session, const char *name)
{
    g_autofree char *folder = project_session_dir(project, session);

    return g_build_filename(folder, name, NULL);
}

int sessions_lock(const Project *project, const char *session, GError **error)
{
    g_autofree char *folder = project_session_dir(project, session);
    g_autofree char *path = lock_path(project, session, "lock");
    struct flock whole = { .l_type = F_WRLCK };

    if (!paths_make_folder(folder, error))
        return -1;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", path);
        return -1;
    }
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (fcntl(fd, F_OFD_SETLK, &whole) == 0)
            return fd;
        g_usleep(LOCK_PAUSE_US);
    }
    close(fd);
    error_set(error, BELAY_ERROR_BUSY,
              "Session %s is open in another belay. Use that one, or quit it first.", session);
    return -1;
}

int sessions_mark_running(const Project *project, const char *session)
{
    g_autofree char *path = lock_path(project, session, "turn");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });
    return fd;
}

static gboolean is_held(const Project *project, const char *session, const char *name)
{
    g_autofree char *path = lock_path(project, session, name);
    struct flock holder = { .l_type = F_WRLCK };
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return FALSE;
    gboolean held = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return held;
}

gboolean sessions_remove(Db *db, const Project *project, const char *session, GError **error)
{
    g_autofree char *folder = project_session_dir(project, session);

    return journal_remove(db, session, error) && paths_remove_tree(folder, error);
}

Change *sessions_peek(const Project *project, const Settings *settings, const char *session,
                      GError **error)
{
    g_autofree char *layer = sessions_layer(project, session);

    return g_file_test(layer, G_FILE_TEST_EXISTS) ? workspace_peek(project, layer, settings, error)
                                                  : change_new();
}

Commits *sessions_peek_commits(const Project *project, const Settings *settings,
                               const char *session)
{
    g_autofree char *layer = sessions_layer(project, session);

    return workspace_peek_commits(project, layer, settings);
}

char *sessions_peek_revision(const Project *project, const Settings *settings, const State *state,
                             Revisions **shared)
{
    g_autofree char *layer = sessions_layer(project, state->id);

    return cJSON_GetArraySize(state->evidence)
               ? workspace_peek_revision(project, layer, settings, shared)
               : NULL;
}

gboolean sessions_is_open(const Project *project, const char *session)
{
    return is_held(project, session, "lock");
}

gboolean sessions_is_in_turn(const Project *project, const char *session)
{
    return is_held(project, session, "turn");
}

static void add_status(cJSON *row, Db *db, const Project *project)
{
    const char *id = json_string(row, "id", "");
    gboolean is_running = sessions_is_in_turn(project, id);

    json_set_bool(row, "open", sessions_is_open(project, id));
    if (!is_running && json_get(row, "status"))
        return;
    if (journal_is_at_gate(db, id))
        json_set_string(row, "status", "waiting");
    else
        json_set_string(row, "status", is_running ? "running" : "interrupted");
}

static void add_live_facts(cJSON *row, Db *db, const Project *project, const Settings *settings,
                           Revisions **tree, GError **error)
{
    g_autoptr(Change) change = sessions_peek(project, settings, json_string(row, "id", ""), error);

    if (!change)
        return;
    g_autoptr(Commits) commits =
        sessions_peek_commits(project, settings, json_string(row, "id", ""));
    json_set_number(row, "pending", change->files->len);
    if (commits)
        json_set_copy(row, "commits", json_get(commits_listing(commits), "summary"));
    add_status(row, db, project);
    gboolean is_spent = !change->files->len && !json_get(row, "commits");
    g_autofree char *drop_mark = is_spent && !json_is(row, "status", "running")
                                     ? journal_noted(db, json_string(row, "id", ""), "dropped")
                                     : NULL;
    gboolean may_be_reviewed = is_spent && json_is(row, "status", "needs_review");
    /* A damaged event also looks like a turn without an end, which only loading tells apart. */
    if (!drop_mark && !may_be_reviewed && !json_is(row, "status", "verified") &&
        !json_is(row, "status", "interrupted"))
        return;
    g_autoptr(State) state = state_load(db, json_string(row, "id", ""), NULL, NULL, error);
    if (!state)
        return;
    if (drop_mark && sessions_is_dropped(db, state))
        json_set_string(row, "status", "dropped");
    else if (may_be_reviewed && state_is_reviewed_since_end(state) && state_review_outcome(state))
        json_set_string(row, "status", state_review_outcome(state));
    if (!json_is(row, "status", "verified"))
        return;
    g_autofree char *revision = sessions_peek_revision(project, settings, state, tree);
    g_autofree char *why = NULL;
    Verdict verdict = evidence_judge(state->evidence, state->card, revision, change, &why);
    const char *status = evidence_status("verified", verdict);
    json_set_string(row, "status", is_spent ? state_status_once_reviewed(state, status) : status);
}

cJSON *sessions_list(const Project *project, const Settings *settings, GError **error)
{
    if (!db_exists(project))
        return cJSON_CreateArray();
    g_autoptr(Db) db = db_open(project, error);
    g_autoptr(cJSON) rows = db ? journal_sessions(db, NULL, error) : NULL;
    g_autoptr(Revisions) tree = NULL;
    cJSON *row;

    cJSON_ArrayForEach (row, rows) {
        g_autoptr(GError) trouble = NULL;

        add_live_facts(row, db, project, settings, &tree, &trouble);
        if (!trouble)
            continue;
        json_set_string(row, "status", "unreadable");
        json_set_string(row, "error", trouble->message);
    }
    return g_steal_pointer(&rows);
}

cJSON *sessions_open_beside(const Project *project, const char *session)
{
    g_autoptr(Db) db = db_open(project, NULL);
    g_autoptr(cJSON) rows = db ? journal_sessions(db, NULL, NULL) : NULL;
    cJSON *others = cJSON_CreateArray(), *row;

    cJSON_ArrayForEach (row, rows) {
        if (json_is(row, "id", session) || !sessions_is_open(project, json_string(row, "id", "")))
            continue;
        if (json_get(row, "forked_from") &&
            is_held(project, json_string(row, "forked_from", ""), "turn"))
            continue;
        add_status(row, db, project);
        cJSON_AddItemToArray(others, cJSON_Duplicate(row, TRUE));
    }
    return others;
}

void sessions_set_news(Db *db, const char *session, gboolean has_news)
{
    g_autofree char *had = journal_noted(db, session, "news");

    /* The journal has the event itself, so a mark that cannot be stored is worth no error. */
    if (has_news != (had != NULL))
        journal_note(db, session, "news", has_news ? "" : NULL, NULL);
}

cJSON *sessions_take_news(const Project *project)
{
    g_autoptr(Db) db = db_exists(project) ? db_open(project, NULL) : NULL;
    g_autoptr(cJSON) rows = db ? journal_sessions(db, "news", NULL) : NULL;
    cJSON *news = cJSON_CreateArray(), *row;

    cJSON_ArrayForEach (row, rows) {
        add_status(row, db, project);
        sessions_set_news(db, json_string(row, "id", ""), FALSE);
        if (!json_is(row, "status", "running"))
            cJSON_AddItemToArray(news, cJSON_Duplicate(row, TRUE));
    }
    return news;
}

gboolean sessions_set_kept(Db *db, const char *session, GError **error)
{
    return journal_note(db, session, "kept", "", error) && journal_mark_used(db, session, error);
}

gboolean sessions_is_kept(Db *db, const char *session)
{
    g_autofree char *mark = journal_noted(db, session, "kept");

    return mark != NULL;
}

void sessions_set_joined(Db *db, const char *session)
{
    journal_note(db, session, "joined", "", NULL);
}

gboolean sessions_has_joined(Db *db, const char *session)
{
    g_autofree char *mark = journal_noted(db, session, "joined");

    return mark != NULL;
}

gboolean sessions_clear_marks(Db *db, const char *session, GError **error)
{
    return journal_note(db, session, "news", NULL, error) &&
           journal_note(db, session, "printed gate", NULL, error) &&
           journal_note(db, session, "kept", NULL, error) &&
           journal_note(db, session, "joined", NULL, error) &&
           journal_note(db, session, "dropped", NULL, error);
}

gint64 sessions_printed_gate(const Project *project, const char *session)
{
    g_autoptr(Db) db = db_open(project, NULL);
    g_autofree char *seq = db ? journal_noted(db, session, "printed gate") : NULL;

    return seq ? g_ascii_strtoll(seq, NULL, 10) : 0;
}

void sessions_set_printed_gate(const Project *project, const char *session, gint64 seq)
{
    g_autoptr(Db) db = db_open(project, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, seq);

    if (db)
        journal_note(db, session, "printed gate", text, NULL);
}

/* The mark is the count of messages and the seq of the last review, so that a later one of either
 * ends it. An older belay wrote only the count. */
void sessions_set_dropped(Db *db, const State *state)
{
    g_autofree char *mark =
        g_strdup_printf("%u %" G_GINT64_FORMAT, state->requests->len, state->last_review);

    journal_note(db, state->id, "dropped", mark, NULL);
}

gboolean sessions_is_dropped(Db *db, const State *state)
{
    g_autofree char *mark = journal_noted(db, state->id, "dropped");
    char *review;

    return mark && g_ascii_strtoull(mark, &review, 10) == state->requests->len &&
           (!*review || g_ascii_strtoll(review, NULL, 10) >= state->last_review);
}

State *sessions_state(const Project *project, const char *session, GError **error)
{
    g_autoptr(Db) db = db_open(project, error);

    return db ? state_load(db, session, NULL, NULL, error) : NULL;
}

char *sessions_find(const Project *project, const char *wanted, GError **error)
{
    g_autoptr(Db) db = db_open(project, error);

    return db ? journal_find(db, wanted, error) : NULL;
}

gboolean sessions_replay(const Project *project, const char *session,
                         void (*on_event)(const cJSON *event, gpointer data), gpointer data,
                         GError **error)
{
    g_autoptr(Db) db = db_open(project, error);

    return db && journal_replay(db, session, NULL, on_event, data, error);
}

/* Under its lock, and with the workspace open, so that what a killed command left counts too. */
static gboolean prune(Db *db, const Project *project, const Settings *settings, const char *id,
                      GPtrArray *removed, GError **error)
{
    g_autofree char *layer = sessions_layer(project, id);
    int lock = sessions_lock(project, id, NULL);

    if (lock < 0)
        return TRUE;
    /* Opening would mend an unfinished accept, which only a holder of the accept lock may do. And
     * a session that cannot be read may hold work. */
    g_autoptr(Change) readable =
        workspace_has_unfinished_accept(layer) ? NULL : sessions_peek(project, settings, id, NULL);
    if (!readable) {
        close(lock);
        return TRUE;
    }
    Sandbox *sandbox = sandbox_new(project, settings, layer, error);
    Workspace *ws = sandbox ? workspace_open(project, layer, settings, sandbox, error) : NULL;
    g_autoptr(Change) change = ws ? workspace_change(ws, error) : NULL;
    gboolean ok = change != NULL, is_spent = ok && !workspace_holds_work(ws);

    if (ws)
        workspace_expect(ws, NEXT_USE_LATE);
    g_clear_pointer(&ws, workspace_free);
    g_clear_pointer(&sandbox, sandbox_free);
    if (is_spent) {
        ok = sessions_remove(db, project, id, error);
        g_ptr_array_add(removed, g_strdup(id));
    }
    close(lock);
    return ok;
}

static gboolean is_listed(const cJSON *rows, const char *id)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, rows)
        if (json_is(row, "id", id))
            return TRUE;
    return FALSE;
}

/* A kill before a session's first message leaves a folder, perhaps with half a copy in it. */
static gboolean prune_unlisted(Db *db, const Project *project, const Settings *settings,
                               const char *id, GError **error)
{
    int lock = sessions_is_open(project, id) ? -1 : sessions_lock(project, id, NULL);

    if (lock < 0)
        return TRUE;
    /* It may have come on record, and closed, since the list was read. */
    g_autoptr(cJSON) rows = journal_sessions(db, NULL, error);
    g_autoptr(Change) change = sessions_peek(project, settings, id, NULL);
    gboolean ok = rows && (is_listed(rows, id) || !change || change->files->len ||
                           change->ignored->len || sessions_remove(db, project, id, error));
    close(lock);
    return ok;
}

GPtrArray *sessions_prune(const Project *project, const Settings *settings, gint64 before_ms,
                          GError **error)
{
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Db) db = db_open(project, error);
    g_autoptr(cJSON) rows = db ? journal_sessions(db, NULL, error) : NULL;
    const cJSON *row;

    if (!rows)
        return NULL;
    cJSON_ArrayForEach (row, rows)
        if (json_int(row, "updated", 0) <= before_ms &&
            !prune(db, project, settings, json_string(row, "id", ""), removed, error))
            return NULL;
    g_autofree char *all = project_session_dir(project, NULL);
    g_autoptr(GDir) folder = g_dir_open(all, 0, NULL);
    for (const char *id; folder && (id = g_dir_read_name(folder));)
        if (!is_listed(rows, id) && !prune_unlisted(db, project, settings, id, error))
            return NULL;
    /* If the vectors cannot be used now, whoever next embeds does this. */
    embedding_forget_removed(project, db, NULL);
    return g_steal_pointer(&removed);
}

static void add_image_ids(GHashTable *ids, const char *state_dir)
{
    const Project project = { .state_dir = (char *)state_dir };
    g_autofree char *all = project_session_dir(&project, NULL);
    g_autoptr(GDir) folder = g_dir_open(all, 0, NULL);

    for (const char *session; folder && (session = g_dir_read_name(folder));) {
        g_autofree char *layer = sessions_layer(&project, session);
        char *id = sandbox_image_id(layer);

        if (id)
            g_hash_table_add(ids, id);
    }
}

guint sessions_prune_images(gint64 before_ms)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *projects = paths_state("projects");
    g_autoptr(GDir) folder = g_dir_open(projects, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *state_dir = g_build_filename(projects, name, NULL);
        add_image_ids(kept, state_dir);
    }
    return store_prune(before_ms, kept);
}
