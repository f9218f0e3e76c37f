#include "core/session/seen.h"

#include <sys/stat.h>

#include "core/protocol/reading-order.h"
#include "core/session/reviewed-content.h"

/* One look at a file. */
typedef struct {
    gint64 seq;
    char *version;        /* The new side's id. */
    char *content, *base; /* The names of the new side's content, if it was kept, and of the old. */
    guint mode;
} FileLook;

struct Seen {
    Agent *agent;
    GHashTable *looks;    /* A path to a GArray of FileLook, oldest first. */
    GHashTable *answered; /* The same for files that an answer took out of the change. */
};

FileVersion *file_version_new(const ChangeFile *file)
{
    FileVersion version = { g_strdup(file->path), g_strdup(file->id),
                            file->before ? g_bytes_ref(file->before) : NULL,
                            file->after ? g_bytes_ref(file->after) : NULL, file->new_mode };

    return g_memdup2(&version, sizeof version);
}

void file_version_free(FileVersion *version)
{
    g_free(version->path);
    g_free(version->id);
    g_bytes_unref(version->before);
    g_bytes_unref(version->after);
    g_free(version);
}

static void look_clear(gpointer data)
{
    FileLook *look = data;

    g_free(look->version);
    g_free(look->content);
    g_free(look->base);
}

static void move_looks(GHashTable *from, GHashTable *to, const char *path)
{
    gpointer key, looks;

    if (g_hash_table_steal_extended(from, path, &key, &looks))
        g_hash_table_replace(to, key, looks);
    else
        g_hash_table_remove(to, path);
}

static void fold_at(Seen *seen, const cJSON *event, gint64 seq)
{
    const cJSON *files = json_get(event, "files"), *file;

    cJSON_ArrayForEach (file, files) {
        const char *path = json_string(file, "path", "");
        GArray *looks = g_hash_table_lookup(seen->looks, path);

        if (!json_get(file, "version")) {
            if (json_true(file, "answered"))
                move_looks(seen->looks, seen->answered, path);
            else if (json_true(file, "restored"))
                move_looks(seen->answered, seen->looks, path);
            else
                g_hash_table_remove(seen->looks, path);
            continue;
        }
        FileLook look = { json_true(file, "own") ? 0 : seq,
                          g_strdup(json_string(file, "version", "")),
                          g_strdup(json_string(file, "content", NULL)),
                          g_strdup(json_string(file, "base", "")),
                          (guint)json_int(file, "mode", 0) };
        if (!looks) {
            looks = g_array_new(FALSE, FALSE, sizeof(FileLook));
            g_array_set_clear_func(looks, look_clear);
            g_hash_table_insert(seen->looks, g_strdup(path), looks);
        }
        g_array_append_val(looks, look);
    }
}

static void fold(const cJSON *event, gpointer seen)
{
    fold_at(seen, event, json_int(event, "seq", 0));
}

static GHashTable *looks_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

Seen *seen_load(Agent *agent)
{
    Seen *seen = g_new(Seen, 1);

    *seen = (Seen){ agent, looks_new(), looks_new() };
    /* What cannot be read counts as not seen. */
    journal_replay(agent->db, agent->id, "seen", fold, seen, NULL);
    return seen;
}

void seen_free(Seen *seen)
{
    g_hash_table_unref(seen->looks);
    g_hash_table_unref(seen->answered);
    g_free(seen);
}

gboolean seen_has_ticks(const Seen *seen)
{
    return g_hash_table_size(seen->looks) > 0;
}

gboolean seen_is_empty(const Seen *seen)
{
    return !seen_has_ticks(seen) && g_hash_table_size(seen->answered) == 0;
}

static const FileLook *look_by(const Seen *seen, const char *path, gint64 seq)
{
    const GArray *looks = g_hash_table_lookup(seen->looks, path);

    for (guint i = looks ? looks->len : 0; i-- > 0;)
        if (g_array_index(looks, FileLook, i).seq <= seq)
            return &g_array_index(looks, FileLook, i);
    return NULL;
}

static gboolean is_seen(const Seen *seen, const char *path, const char *id)
{
    const FileLook *look = look_by(seen, path, G_MAXINT64);

    return look && g_str_equal(look->version, file_id_new_side(id));
}

static void log_files_take(Seen *seen, cJSON *files)
{
    g_autoptr(cJSON) event = json_typed("seen");

    json_set_take(event, "files", files);
    if (!files->child)
        return;
    agent_log_take(seen->agent, cJSON_Duplicate(event, TRUE));
    fold_at(seen, event, seen->agent->state->seq);
}

/* A version that comes of the person's own answer counts as seen all along. */
static void mark(Seen *seen, const GPtrArray *versions, gboolean is_own)
{
    cJSON *files = cJSON_CreateArray();

    for (guint i = 0; i < versions->len; i++) {
        const FileVersion *version = versions->pdata[i];

        if (is_seen(seen, version->path, version->id))
            continue;
        g_autofree char *content = reviewed_content_keep(seen->agent, version->after);
        g_autofree char *base = reviewed_content_name(version->before);
        cJSON *file = json_append_object(files);

        json_set_string(file, "path", version->path);
        json_set_string(file, "version", file_id_new_side(version->id));
        json_set_string(file, "content", content);
        json_set_string(file, "base", base);
        json_set_number(file, "mode", version->mode);
        if (is_own)
            json_set_bool(file, "own", TRUE);
    }
    log_files_take(seen, files);
}

void seen_mark(Seen *seen, const GPtrArray *versions)
{
    mark(seen, versions, FALSE);
}

void seen_forget(Seen *seen, const GPtrArray *paths)
{
    cJSON *files = cJSON_CreateArray();

    for (guint i = 0; i < paths->len; i++)
        if (g_hash_table_contains(seen->looks, paths->pdata[i]))
            json_set_string(json_append_object(files), "path", paths->pdata[i]);
    log_files_take(seen, files);
}

void seen_describe(const Seen *seen, const Change *change, cJSON *event)
{
    cJSON *same = cJSON_AddArrayToObject(event, "seen"),
          *changed = cJSON_AddArrayToObject(event, "changed");

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];

        if (g_hash_table_contains(seen->looks, file->path))
            json_append_string(is_seen(seen, file->path, file->id) ? same : changed, file->path);
    }
}

static void add_moved(cJSON *files, const char *path, const char *how)
{
    cJSON *file = json_append_object(files);

    json_set_string(file, "path", path);
    json_set_bool(file, how, TRUE);
}

/* What is pending of a seen file after the person's own doing is seen too. */
static void carry_ticks(Seen *seen, const Change *before, GHashTable *after)
{
    g_autoptr(GPtrArray) versions =
        g_ptr_array_new_with_free_func((GDestroyNotify)file_version_free);

    for (guint i = 0; i < before->files->len; i++) {
        const ChangeFile *file = before->files->pdata[i],
                         *rest = g_hash_table_lookup(after, file->path);

        if (rest && is_seen(seen, file->path, file->id))
            g_ptr_array_add(versions, file_version_new(rest));
    }
    mark(seen, versions, TRUE);
}

void seen_follow_answer(Seen *seen, const Change *before, const Change *after)
{
    g_autoptr(GHashTable) was = change_files_by_path(before), left = change_files_by_path(after);
    cJSON *files = cJSON_CreateArray();
    GHashTableIter iter;

    for (guint i = 0; i < before->files->len; i++) {
        const char *path = ((ChangeFile *)before->files->pdata[i])->path;

        if (!g_hash_table_contains(left, path) && (g_hash_table_contains(seen->looks, path) ||
                                                   g_hash_table_contains(seen->answered, path)))
            add_moved(files, path, "answered");
    }
    g_hash_table_iter_init(&iter, seen->looks);
    for (gpointer path; !after->files->len && g_hash_table_iter_next(&iter, &path, NULL);)
        if (!g_hash_table_contains(was, path))
            json_set_string(json_append_object(files), "path", path);
    log_files_take(seen, files);
    carry_ticks(seen, before, left);
}

void seen_follow_take_back(Seen *seen, const Change *before, const Change *after)
{
    g_autoptr(GHashTable) was = change_files_by_path(before), now = change_files_by_path(after);
    cJSON *files = cJSON_CreateArray();

    for (guint i = 0; i < after->files->len; i++) {
        const ChangeFile *file = after->files->pdata[i];

        if (g_hash_table_contains(was, file->path) ||
            !g_hash_table_contains(seen->answered, file->path))
            continue;
        add_moved(files, file->path, "restored");
        /* Its content is dropped when a session closes with nothing pending. */
        g_free(reviewed_content_keep(seen->agent, file->after));
    }
    log_files_take(seen, files);
    carry_ticks(seen, before, now);
}

/* Its id ends as the pending file's does, so that a client can tell that the new side is the same.
 */
static void add_unseen(Change *unseen, const ChangeFile *file, GBytes *before, guint old_mode)
{
    if (!old_mode && !file->new_mode)
        return;
    ChangeFile *added =
        change_add(unseen, file->path, before, old_mode, file->after, file->new_mode);
    g_autofree char *own = added->id;

    added->id = g_strconcat(own, "-", file_id_new_side(file->id), NULL);
    added->conflict = file->conflict;
    added->touches_tests = file->touches_tests;
}

static void add_pending(const Seen *seen, Change *unseen, const ChangeFile *file, gint64 seq)
{
    const FileLook *look = look_by(seen, file->path, seq);

    if (look && g_str_equal(look->version, file_id_new_side(file->id)))
        return;
    g_autoptr(GBytes) content = look ? reviewed_content_load(seen->agent, look->content) : NULL;
    if (content || (look && !look->mode)) {
        add_unseen(unseen, file, content, look->mode);
    } else if (file->status == FILE_RENAMED) {
        change_add(unseen, file->old_path, file->before, file->old_mode, NULL, 0);
        add_unseen(unseen, file, NULL, 0);
    } else {
        add_unseen(unseen, file, file->before, file->old_mode);
    }
}

/* The agent has taken back all that it did to a file. */
static void add_reverted(const Seen *seen, Change *unseen, const char *path, gint64 seq)
{
    const FileLook *look = look_by(seen, path, seq);
    g_autoptr(GBytes) content = look ? reviewed_content_load(seen->agent, look->content) : NULL;
    g_autoptr(GBytes) own = look ? reviewed_content_of_user(seen->agent, path) : NULL;
    g_autofree char *name = reviewed_content_name(own);

    if (look && g_str_equal(name, look->base) && (content || (!look->mode && own)) &&
        !(content && own && g_bytes_equal(content, own)))
        change_add(unseen, path, content, look->mode, own,
                   !own         ? 0
                   : look->mode ? look->mode
                                : S_IFREG | 0644);
}

Change *seen_unseen_change(const Seen *seen, const Change *change, gint64 seq)
{
    g_autoptr(GHashTable) pending = change_files_by_path(change);
    Change *unseen = change_new();
    GHashTableIter iter;

    for (guint i = 0; i < change->files->len; i++) {
        ChangeFile *file = change->files->pdata[i];

        add_pending(seen, unseen, file, seq);
        g_hash_table_insert(pending, file->old_path, file);
    }
    g_hash_table_iter_init(&iter, seen->looks);
    for (gpointer path; g_hash_table_iter_next(&iter, &path, NULL);)
        if (!g_hash_table_contains(pending, path))
            add_reverted(seen, unseen, path, seq);
    change_finish(unseen);
    return unseen;
}
