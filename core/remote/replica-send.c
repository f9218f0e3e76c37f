/* Sends what differs between a view and its copy: a list of removals, one archive, and a pack of
 * git's objects. */
#include <errno.h>

#include "core/base/child.h"
#include "core/base/error.h"
#include "core/base/string-list.h"
#include "core/base/text.h"
#include "core/remote/history.h"
#include "core/remote/replica-files.h"
#include "core/sandbox/local-parts.h"

#define DEFAULT_MAX_UPLOAD_MIB 2048

/* A file of the view that may differ from the copy's. */
typedef struct {
    char *path;
    struct stat st;
    FileStamp stamp;
    gboolean is_secret;
} SendCandidate;

typedef struct {
    Replica *replica;
    const Trip *trip;
    GHashTable *changed; /* The paths to look at, to whether all under them is meant too. */
    int root;
    GHashTable *candidates; /* By path. */
    GPtrArray *removed, *sent;
    guint64 sent_bytes;
    int archive;
    gboolean is_sessions; /* It is the view that the session works in. */
    History *history;     /* NULL if .git is as it was. */
} Sending;

static void candidate_free(gpointer candidate)
{
    g_free(((SendCandidate *)candidate)->path);
    g_free(candidate);
}

/* Finding what differs */

/* Returns whether it is a folder that travels. */
static gboolean consider(TreeNode *node, gpointer data)
{
    Sending *s = data;
    const struct stat *st = &node->st;
    ReplicaFile *file = g_tree_lookup(s->replica->files, node->path);

    if (!S_ISDIR(st->st_mode) && !S_ISREG(st->st_mode) && !S_ISLNK(st->st_mode))
        return FALSE;
    Fate fate = travel_fate(s->trip->travel, node->path, S_ISDIR(st->st_mode));
    if (fate == FATE_BUILT) {
        g_hash_table_insert(s->replica->built_here, g_strdup(node->path),
                            GINT_TO_POINTER(S_ISDIR(st->st_mode)));
        if (file) /* It came back before anything marked it as build output. */
            replica_note_built(s->replica, node->path);
    }
    if (fate == FATE_BUILT || fate == FATE_APART)
        return FALSE;
    if (fate == FATE_OBJECT && !file)
        replica_add(s->replica, node->path, st->st_mode)->is_here_only = TRUE;
    if (file)
        file->seen = s->replica->sends;
    if (fate == FATE_OBJECT)
        return S_ISDIR(st->st_mode);
    if (!file || !(S_ISDIR(st->st_mode) ? replica_modes_agree(st->st_mode, file->mode)
                                        : stamp_matches(&file->stamp, st))) {
        SendCandidate candidate = { g_strdup(node->path), *st, stamp_settled(st),
                                    fate == FATE_SECRET };
        g_hash_table_replace(s->candidates, candidate.path,
                             g_memdup2(&candidate, sizeof candidate));
    }
    return S_ISDIR(st->st_mode);
}

static void remove_there(Sending *s, const char *path)
{
    g_ptr_array_add(s->removed, g_strdup(path));
    replica_drop(s->replica, path);
}

static void look_at(gpointer path, gpointer whole, gpointer data)
{
    Sending *s = data;
    const ReplicaFile *file = g_tree_lookup(s->replica->files, path);
    /* In an overlay, a folder of the user's comes back into sight when a file above it goes. */
    gboolean is_new = !file || !S_ISDIR(file->mode);
    TreeNode node = { .path = path };
    gboolean is_folder = !*node.path || (tree_stat(s->root, path, &node.st) && consider(&node, s));

    if (is_folder && !whole && !is_new)
        return;
    if (is_folder)
        tree_walk(s->root, path, consider, s);
    g_autoptr(GPtrArray) known = replica_paths_within(s->replica, path);
    for (guint i = 0; i < known->len; i++) {
        file = g_tree_lookup(s->replica->files, known->pdata[i]);
        if (file && file->seen != s->replica->sends)
            remove_there(s, known->pdata[i]);
    }
}

static gboolean is_within_limit(const Sending *s, GError **error)
{
    guint64 max_mib = settings_count(s->trip->spec->settings, "sandbox", "max_upload_mib",
                                     DEFAULT_MAX_UPLOAD_MIB);
    g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *largest = g_strdup(".git");
    gsize total = s->history ? history_bytes(s->history) : 0, most = total;

    for (guint i = 0; i < s->sent->len; i++) {
        const SendCandidate *candidate = g_hash_table_lookup(s->candidates, s->sent->pdata[i]);
        char *top = g_strndup(candidate->path, strcspn(candidate->path, "/"));
        gsize size = GPOINTER_TO_SIZE(g_hash_table_lookup(sizes, top)) + candidate->st.st_size;

        total += candidate->st.st_size;
        if (size > most) {
            most = size;
            g_free(largest);
            largest = g_utf8_make_valid(top, -1);
        }
        g_hash_table_insert(sizes, top, GSIZE_TO_POINTER(size));
    }
    return !max_mib || total >> 20 < max_mib ||
           error_set(error, BELAY_ERROR_USAGE,
                     "%zu MiB would be uploaded, %zu of them in %s. Raise [sandbox] max_upload_mib "
                     "from %" G_GUINT64_FORMAT ", or name what commands do not need in [sandbox] "
                     "hidden.",
                     total >> 20, most >> 20, largest, max_mib);
}

static void decide(Sending *s, const SendCandidate *candidate)
{
    const char *path = candidate->path;
    mode_t mode = candidate->st.st_mode;
    ReplicaFile *file = g_tree_lookup(s->replica->files, path);
    char hash[65] = "";
    gboolean can_go = S_ISDIR(mode) || replica_hash(s->root, path, mode, hash);

    if (!can_go && errno != ENOENT)
        g_string_append_printf(s->trip->notes, "[%s was not sent to that machine: %s.]\n", path,
                               g_strerror(errno));
    can_go =
        can_go && (!candidate->is_secret || travel_lets_secret_go(s->trip->travel, path, hash));
    if (file && (!can_go || (file->mode & S_IFMT) != (mode & S_IFMT))) {
        remove_there(s, path);
        file = NULL;
    }
    if (!can_go)
        return;
    if (!file || !replica_modes_agree(mode, file->mode) || !g_str_equal(hash, file->hash)) {
        file = replica_add(s->replica, path, mode);
        g_strlcpy(file->hash, hash, sizeof file->hash);
        g_ptr_array_add(s->sent, g_strdup(path));
        s->sent_bytes += S_ISREG(mode) ? candidate->st.st_size : 0;
    }
    file->stamp = candidate->stamp;
}

static void hold_back_git(Sending *s)
{
    guint kept = 0;

    for (guint i = 0; i < s->sent->len; i++) {
        char *path = g_steal_pointer(&s->sent->pdata[i]);
        if (path_within(path, ".git"))
            g_free(path);
        else
            s->sent->pdata[kept++] = path;
    }
    g_ptr_array_set_size(s->sent, (int)kept);
    remove_there(s, ".git");
}

static gboolean decide_all(Sending *s, GError **error)
{
    guint count = 0;
    g_autofree gpointer *paths = g_hash_table_get_keys_as_array(s->candidates, &count);

    qsort(paths, count, sizeof *paths, text_compare);
    for (guint i = 0; i < count; i++) {
        if (!cancel_allows(s->trip->cancel, error))
            return FALSE;
        decide(s, g_hash_table_lookup(s->candidates, paths[i]));
    }
    return TRUE;
}

/* Packing */

static gboolean is_in_git(gconstpointer path, gconstpointer unused G_GNUC_UNUSED)
{
    return path_within(path, ".git");
}

static gboolean pack_history(Sending *s, GError **error)
{
    Replica *replica = s->replica;

    if (!g_tree_lookup(replica->files, ".git/HEAD") ||
        (replica->has_history &&
         !g_ptr_array_find_with_equal_func(s->sent, NULL, is_in_git, NULL) &&
         !g_ptr_array_find_with_equal_func(s->removed, NULL, is_in_git, NULL)))
        return TRUE;
    g_autoptr(GPtrArray) files = replica_paths_within(replica, ".git");
    g_autoptr(GHashTable) there = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++)
        if (!((const ReplicaFile *)g_tree_lookup(replica->files, files->pdata[i]))->is_here_only)
            g_hash_table_add(there, files->pdata[i]);
    s->history =
        history_pack(s->trip, &(HistorySource){ s->root, files, there, s->is_sessions }, error);
    if (!s->history)
        return FALSE;
    replica->has_history = TRUE;
    replica->dropped_packs |= history_drops_packs(s->history);
    if (travel_keeps_git(s->trip->travel)) {
        g_clear_pointer(&s->history, history_free);
        hold_back_git(s);
    }
    return TRUE;
}

static guint64 archive_bytes(const Sending *s)
{
    return s->sent_bytes + (guint64)s->sent->len * 512;
}

static gboolean run_tar(const Sending *s, GError **error)
{
    g_autoptr(GBytes) list = replica_path_list(s->sent);
    g_autofree char *path = g_strconcat("PATH=/usr/bin:/bin:", g_getenv("PATH"), NULL);
    gboolean is_uploaded = trip_goes_by_upload(s->trip, archive_bytes(s));
    g_autoptr(ChildResult) result = child_run(
        &(ChildSpec){ .argv = CHILD_ARGV("tar", "-cf", "-", "-C", "/proc/self/fd/3", "--format=gnu",
                                         "--no-recursion", "--hard-dereference", "--numeric-owner",
                                         "--ignore-failed-read", "--null", "--no-unquote", "-T",
                                         "-", is_uploaded ? "-Igzip -1" : NULL),
                      .environment = CHILD_ARGV(path),
                      .out = CHILD_FD(s->archive),
                      .extra_fds = &s->root,
                      .extra_fd_numbers = &(int){ 3 },
                      .extra_fd_count = 1,
                      .group = CHILD_NEW_GROUP },
        &(ChildRun){ .input = g_bytes_get_data(list, NULL),
                     .input_length = g_bytes_get_size(list),
                     .cancel = s->trip->cancel },
        error);

    /* tar ends with 1 if a file changed while it was read. */
    return result && (result->code == 1 || child_check(result, error));
}

/* What was saved between its hash and the archive has some other content there. */
static void doubt_moved(const Sending *s)
{
    for (guint i = 0; i < s->sent->len; i++) {
        const SendCandidate *candidate = g_hash_table_lookup(s->candidates, s->sent->pdata[i]);
        FileStamp before = stamp_exact(&candidate->st);
        struct stat st;

        tree_stat(s->root, candidate->path, &st);
        if (S_ISDIR(candidate->st.st_mode) || stamp_matches(&before, &st))
            continue;
        replica_add(s->replica, candidate->path, candidate->st.st_mode);
        g_hash_table_add(s->replica->doubted, g_strdup(candidate->path));
    }
}

static gboolean pack_changes(int root, gpointer data, GError **error)
{
    Sending *s = data;

    s->root = root;
    g_hash_table_foreach(s->changed, look_at, s);
    if (!decide_all(s, error) || !pack_history(s, error) || !is_within_limit(s, error))
        return FALSE;
    if (!s->sent->len)
        return TRUE;
    s->archive = trip_spool(s->trip, error);
    if (s->archive < 0 || !run_tar(s, error))
        return FALSE;
    doubt_moved(s);
    return TRUE;
}

/* Sending */

/* The first files keep their times, by which make knows that generated ones are current. Later ones
 * must be newer than whatever was built there. */
static gboolean send_archive(const Sending *s, gboolean keeps_times, GError **error)
{
    if (!trip_upload(s->trip,
                     CHILD_ARGV("extract", s->replica->slot, keeps_times ? NULL : "--touch"),
                     s->archive, archive_bytes(s), error))
        return FALSE;
    g_autoptr(GString) noted = replica_ask(s->replica, s->trip, "note", s->sent, error);
    return noted != NULL;
}

static gboolean send_git_config(const Sending *s, GError **error)
{
    char *text = travel_git_config(s->trip->travel);
    g_autoptr(GBytes) input = g_bytes_new_take(text, strlen(text));
    LinkRequest request = trip_request(s->trip, CHILD_ARGV("set_git_config", s->replica->slot));

    request.input = input;
    return link_call(s->trip->link, &request, error);
}

static gboolean deliver(const Sending *s, gboolean keeps_times, GError **error)
{
    g_autoptr(GString) removed = replica_ask(s->replica, s->trip, "remove", s->removed, error);
    gboolean lacks_config = (s->replica->sends == 1 && g_tree_lookup(s->replica->files, ".git")) ||
                            string_list_has(s->sent, ".git");
    guint64 bytes = s->sent_bytes + (s->history ? history_bytes(s->history) : 0);

    if (removed && bytes >= LARGE_BYTES) {
        g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
        sandbox_progress(s->trip->spec, "Uploading %s to %s.", size, s->trip->spec->place->name);
    }
    return removed && (!s->sent->len || send_archive(s, keeps_times, error)) &&
           (!s->history || history_send(s->history, s->replica->slot, error)) &&
           (!lacks_config || send_git_config(s, error));
}

/* Watching */

static gboolean is_watched(TreeNode *node, gpointer travel)
{
    Fate fate = travel_fate(travel, node->path, TRUE);

    return fate == FATE_TRAVELS || fate == FATE_OBJECT;
}

static void note_change(const char *path, gboolean whole, gpointer data)
{
    Sending *s = data;

    if (whole || !g_hash_table_contains(s->changed, path))
        g_hash_table_insert(s->changed, g_strdup(path), GINT_TO_POINTER(whole));
    s->replica->rules_changed |= travel_is_rule(path);
}

static gboolean note_doubted(gpointer path, gpointer unused G_GNUC_UNUSED, gpointer sending)
{
    note_change(path, TRUE, sending);
    return TRUE;
}

static gboolean travels_now(gpointer path, gpointer is_folder, gpointer travel)
{
    return travel_fate(travel, path, GPOINTER_TO_INT(is_folder)) != FATE_BUILT;
}

static void find_changes(Sending *s, const SandboxLayer *watched)
{
    Replica *replica = s->replica;
    Travel *travel = s->trip->travel;

    g_hash_table_foreach_remove(replica->doubted, note_doubted, s);
    if (replica->watch && view_watch_take(replica->watch, note_change, s) &&
        !(replica->rules_changed && g_hash_table_find(replica->built_here, travels_now, travel)))
        return;
    replica_stop_watching(replica);
    replica->watch = watched ? view_watch_new(watched, is_watched, travel) : NULL;
    replica->rules_changed = TRUE;
    g_hash_table_remove_all(replica->built_here);
    g_hash_table_remove_all(s->changed);
    note_change("", TRUE, s);
}

gboolean replica_send(Replica *replica, const Trip *trip, const SandboxView *view,
                      const SandboxLayer *watched, GError **error)
{
    g_autoptr(GHashTable) changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) candidates =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, candidate_free);
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func(g_free);
    Sending s = {
        replica, trip, changed, -1, candidates, removed, sent, 0, -1, view == NULL, NULL
    };
    gboolean is_first = g_tree_nnodes(replica->files) == 0;

    replica->sends++;
    find_changes(&s, watched);
    gboolean done = !g_hash_table_size(changed) ||
                    (local_sandbox_use_view(trip->local, view, pack_changes, &s, error) &&
                     deliver(&s, is_first, error));
    g_auto(Fd) archive = s.archive;
    g_clear_pointer(&s.history, history_free);
    return done;
}
