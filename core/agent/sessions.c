#include "core/agent/sessions.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/journal/journal.h"
#include "core/workspace/workspace.h"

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

const char *const sessions_model_keys[] = { "provider", "base_url", "name", "context_window",
                                            NULL };

/* A file beside the journal, since an address may hold a password. */
static char *model_path(const Project *project, const char *session)
{
    g_autofree char *folder = project_session_dir(project, session);

    return g_build_filename(folder, "model", NULL);
}

gboolean sessions_keep_model(const Project *project, const char *session, const Settings *settings,
                             const char *chosen, GError **error)
{
    g_autofree char *path = model_path(project, session);
    g_autoptr(GKeyFile) file = g_key_file_new();

    for (const char *const *key = sessions_model_keys; *key; key++)
        if (settings_origin(settings, "model", *key) == ORIGIN_OPTION)
            g_key_file_set_value(file, "model", *key, settings_text(settings, "model", *key, ""));
    if (chosen)
        g_key_file_set_value(file, "model", "name", chosen);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    return (!*text && !g_file_test(path, G_FILE_TEST_EXISTS)) || paths_write(path, text, error);
}

Settings *sessions_kept_model(const Project *project, const char *session, GError **error)
{
    g_autofree char *path = model_path(project, session);
    g_autoptr(Settings) kept = settings_new();

    return settings_load(kept, path, ORIGIN_OPTION, error) ? g_steal_pointer(&kept) : NULL;
}

static char *lock_path(const Project *project, const char *session)
{
    g_autofree char *folder = project_session_dir(project, session);

    return g_build_filename(folder, "lock", NULL);
}

int sessions_lock(const Project *project, const char *session, GError **error)
{
    g_autofree char *folder = project_session_dir(project, session);
    g_autofree char *path = lock_path(project, session);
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

static gboolean is_open(const Project *project, const char *session)
{
    g_autofree char *path = lock_path(project, session);
    struct flock holder = { .l_type = F_WRLCK };
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return FALSE;
    gboolean held = fcntl(fd, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(fd);
    return held;
}

void sessions_mend(const Project *project, const Settings *settings)
{
    g_autofree char *all = project_session_dir(project, NULL);
    g_autoptr(GDir) folder = g_dir_open(all, 0, NULL);

    for (const char *id; folder && (id = g_dir_read_name(folder));) {
        g_autofree char *layer = sessions_layer(project, id);
        gboolean due = workspace_was_cut_short(layer) && !is_open(project, id);
        int lock = due ? sessions_lock(project, id, NULL) : -1;

        if (lock < 0)
            continue;
        /* If that fails, it fails again, and says why, when the session is opened. */
        Sandbox *sandbox = sandbox_new(project, settings, layer, NULL);
        Workspace *ws = sandbox ? workspace_open(project, layer, settings, sandbox, NULL) : NULL;
        g_clear_pointer(&ws, workspace_free);
        g_clear_pointer(&sandbox, sandbox_free);
        close(lock);
    }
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

static gboolean add_live_facts(cJSON *row, const Project *project, const Settings *settings,
                               GError **error)
{
    const char *id = json_string(row, "id", "");
    g_autoptr(Change) change = sessions_peek(project, settings, id, error);
    gboolean held = is_open(project, id);

    if (!change)
        return FALSE;
    json_set_number(row, "pending", change->files->len);
    json_set_bool(row, "open", held);
    if (!json_get(row, "status"))
        json_set_string(row, "status", held ? "running" : "interrupted");
    return TRUE;
}

cJSON *sessions_list(const Project *project, const Settings *settings, GError **error)
{
    if (!db_exists(project))
        return cJSON_CreateArray();
    g_autoptr(Db) db = db_open(project, error);
    g_autoptr(cJSON) rows = db ? journal_sessions(db, error) : NULL;
    cJSON *row;

    cJSON_ArrayForEach (row, rows)
        if (!add_live_facts(row, project, settings, error))
            return NULL;
    return g_steal_pointer(&rows);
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
    Sandbox *sandbox = sandbox_new(project, settings, layer, error);
    Workspace *ws = sandbox ? workspace_open(project, layer, settings, sandbox, error) : NULL;
    g_autoptr(Change) change = ws ? workspace_change(ws, error) : NULL;
    gboolean ok = change != NULL;

    g_clear_pointer(&ws, workspace_free);
    g_clear_pointer(&sandbox, sandbox_free);
    if (ok && change->files->len == 0) {
        ok = sessions_remove(db, project, id, error);
        g_ptr_array_add(removed, g_strdup(id));
    }
    close(lock);
    return ok;
}

GPtrArray *sessions_prune(const Project *project, const Settings *settings, gint64 before_ms,
                          GError **error)
{
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Db) db = db_open(project, error);
    g_autoptr(cJSON) rows = db ? journal_sessions(db, error) : NULL;
    const cJSON *row;

    if (!rows)
        return NULL;
    cJSON_ArrayForEach (row, rows)
        if (json_int(row, "updated", 0) <= before_ms &&
            !prune(db, project, settings, json_string(row, "id", ""), removed, error))
            return NULL;
    return g_steal_pointer(&removed);
}
