#include "core/workspace/ref-moves.h"

#include <errno.h>

#include "core/base/child.h"
#include "core/base/paths.h"

#define FACT "ref moves"

enum {
    FORMAT = 1,
    MAX_FETCH_HEAD_BYTES = 4 << 20,
};

/* The record. Names keep their bytes even where they are no UTF-8, which cJSON passes through. */

cJSON *ref_moves_load(Workspace *ws)
{
    g_autofree char *text = ledger_get(ws->ledger, FACT);
    cJSON *record = text ? cJSON_Parse(text) : NULL;

    if (!record) {
        record = cJSON_CreateObject();
        json_set_number(record, "format", FORMAT);
        cJSON_AddArrayToObject(record, "moves");
        cJSON_AddObjectToObject(record, "fetched");
    }
    return record;
}

void ref_moves_save(Workspace *ws, const cJSON *record)
{
    g_autofree char *text = json_print(record);

    ledger_set(ws->ledger, FACT, text);
}

cJSON *ref_moves_find(const cJSON *moves, const char *ref)
{
    cJSON *move;

    cJSON_ArrayForEach (move, moves)
        if (json_is(move, "ref", ref))
            return move;
    return NULL;
}

GString *ref_moves_tips(const cJSON *moves)
{
    GString *tips = g_string_new(NULL);
    const cJSON *move;

    cJSON_ArrayForEach (move, moves)
        if (json_get(move, "to"))
            g_string_append_printf(tips, "%s\n", json_string(move, "to", ""));
    return tips;
}

char *ref_moves_set_aside(Workspace *ws)
{
    g_autoptr(cJSON) record = ref_moves_load(ws);
    const cJSON *moves = json_get(record, "moves");
    GString *tips = g_string_new(NULL);
    cJSON *move;

    cJSON_ArrayForEach (move, moves) {
        if (!json_true(move, "aside") && json_get(move, "to"))
            g_string_append_printf(tips, "%s%s at %.12s", tips->len ? ", " : "",
                                   json_string(move, "ref", ""), json_string(move, "to", ""));
        json_set_bool(move, "aside", TRUE);
    }
    if (moves->child)
        ref_moves_save(ws, record);
    return g_string_free(tips, FALSE);
}

/* Questions for git */

cJSON *ref_moves_read_refs(const Quarantine *quarantine, GError **error)
{
    const guint fields = 4;
    /* Each line begins with the newline that ends the one before. */
    g_autoptr(GPtrArray) parts = quarantine_list(
        quarantine,
        CHILD_ARGV("for-each-ref",
                   "--format=%(symref)%00%(refname)%00%(objectname)%00%(worktreepath)%00",
                   "refs/heads", "refs/tags", "refs/remotes"),
        NULL, error);

    if (!parts)
        return NULL;
    cJSON *refs = cJSON_CreateObject();
    for (guint i = 0; i + fields <= parts->len; i += fields) {
        char **field = (char **)parts->pdata + i;
        cJSON *ref = *g_strchomp(field[0]) ? NULL : cJSON_AddObjectToObject(refs, field[1]);
        if (ref)
            json_set_string(ref, "id", field[2]);
        if (ref && *field[3])
            json_set_string(ref, "worktree", field[3]);
    }
    g_autofree char *branch = quarantine_line(quarantine, CHILD_ARGV("symbolic-ref", "-q", "HEAD"));
    g_autofree char *detached =
        branch ? NULL : quarantine_line(quarantine, CHILD_ARGV("rev-parse", "--verify", "HEAD"));
    if (detached)
        json_set_string(cJSON_AddObjectToObject(refs, "HEAD"), "id", detached);
    return refs;
}

const char *ref_moves_id(const cJSON *refs, const char *ref)
{
    return json_string(json_get(refs, ref), "id", NULL);
}

const char *ref_moves_operation(gboolean (*has)(const char *name, gconstpointer data),
                                gconstpointer data)
{
    static const char *const operations[][2] = {
        { "rebase-merge", "a rebase" },  { "rebase-apply", "a rebase" },
        { "MERGE_HEAD", "a merge" },     { "CHERRY_PICK_HEAD", "a cherry-pick" },
        { "REVERT_HEAD", "a revert" },   { "sequencer", "a cherry-pick" },
        { "BISECT_LOG", "a bisection" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(operations); i++)
        if (has(operations[i][0], data))
            return operations[i][1];
    return NULL;
}

static void tree_change_free(gpointer data)
{
    TreeChange *change = data;

    g_free(change->old_id);
    g_free(change->new_id);
    g_free(change->path);
    g_free(change);
}

/* Two parts for each path: ":OLD-MODE MODE OLD-ID ID STATUS", and the path. */
static GPtrArray *parse_changes(const GPtrArray *parts)
{
    GPtrArray *changes = g_ptr_array_new_with_free_func(tree_change_free);

    for (guint i = 0; parts && i + 1 < parts->len; i += 2) {
        g_auto(GStrv) fields = g_strsplit((char *)parts->pdata[i] + 1, " ", -1);
        if (g_strv_length(fields) < 4)
            continue;
        TreeChange *change = g_new(TreeChange, 1);
        change->old_mode = g_ascii_strtoull(fields[0], NULL, 8);
        change->new_mode = g_ascii_strtoull(fields[1], NULL, 8);
        change->old_id = change->old_mode ? g_strdup(fields[2]) : NULL;
        change->new_id = change->new_mode ? g_strdup(fields[3]) : NULL;
        change->path = g_strdup(parts->pdata[i + 1]);
        g_ptr_array_add(changes, change);
    }
    return changes;
}

GPtrArray *ref_moves_changes(const Quarantine *quarantine, const char *from, const char *to,
                             GError **error)
{
    g_autofree char *empty = from && to ? NULL : quarantine_tree(quarantine, NULL);
    g_autoptr(GPtrArray) parts =
        quarantine_list(quarantine,
                        CHILD_ARGV("diff-tree", "-r", "-z", "--ignore-submodules=none",
                                   from ? from : empty, to ? to : empty, "--"),
                        NULL, error);

    return parts ? parse_changes(parts) : NULL;
}

cJSON *ref_moves_submodules(const Quarantine *quarantine, const GString *tips)
{
    g_autoptr(GString) commits = quarantine_ask(
        quarantine, CHILD_ARGV("rev-list", "--stdin", "--not", "--branches", "--tags", "--remotes"),
        tips, NULL);
    g_autoptr(GPtrArray) parts =
        commits ? quarantine_list(quarantine,
                                  CHILD_ARGV("diff-tree", "-r", "-z", "-m", "--root", "--stdin",
                                             "--no-commit-id", "--ignore-submodules=none"),
                                  commits, NULL)
                : NULL;
    g_autoptr(GPtrArray) changes = parse_changes(parts);
    cJSON *modules = cJSON_CreateObject();

    for (guint i = 0; i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        cJSON *ids = json_get(modules, change->path);
        if (change->new_mode == MODE_SUBMODULE)
            json_append_string(ids ? ids : cJSON_AddArrayToObject(modules, change->path),
                               change->new_id);
    }
    return modules;
}

/* The view's refs */

typedef struct {
    Workspace *ws;
    Quarantine *checked, *unchecked;
    char *common, *own; /* The git folders, as the paths of entries. */
    cJSON *record;
} ViewReading;

static gboolean tells_of_refs(const char *inner)
{
    return gitlayer_stores_refs(inner) || g_str_has_prefix(inner, "refs/remotes/");
}

static gboolean view_has(const char *name, gconstpointer data)
{
    const ViewReading *reading = data;
    g_autofree char *path = path_join(reading->own, name);
    const LedgerEntry *entry = g_hash_table_lookup(reading->ws->entries, path);

    return entry && entry->shown.mode && !entry->real.mode;
}

static gboolean is_changed_ref(gpointer path, gpointer entry, gpointer unused G_GNUC_UNUSED)
{
    const char *inner = gitlayer_within(path);

    return inner && entry_is_pending(entry) &&
           (tells_of_refs(inner) || g_str_has_suffix(inner, "_HEAD"));
}

/* "" while the view's refs are the user's, and its git is in the middle of nothing. */
static char *digest_refs(const ViewReading *reading)
{
    const char *operation = ref_moves_operation(view_has, reading);

    if (!operation && !g_hash_table_find(reading->ws->entries, is_changed_ref, NULL))
        return g_strdup("");
    g_autoptr(GPtrArray) entries = ws_sorted_entries(reading->ws);
    g_autoptr(GString) text = g_string_new(operation);

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (is_changed_ref(entry->path, entry, NULL))
            g_string_append_printf(text, "\n%s %s", entry->shown.id, entry->path);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

static gboolean hides_real_file(const LedgerEntry *entry)
{
    return entry && (entry_is_pending(entry) || entry_is_pinned(entry));
}

typedef struct {
    const ViewReading *reading;
    int to;
    GError *failure; /* The first. */
} RefCopy;

/* A ref that is left out would count as one that the agent has deleted. */
static void copy_ref(RefCopy *copy, const TreeNode *node)
{
    g_autofree char *above = path_parent(node->path);
    g_auto(Fd) parent = tree_make_folder(copy->to, above);

    /* The user's git may have removed the file just now. */
    if ((parent < 0 || !tree_copy_file(node->parent, node->name, parent, node->name)) &&
        errno != ENOENT && !copy->failure)
        error_set_errno(&copy->failure, BELAY_ERROR_STORAGE, "Cannot copy %s", node->path);
}

static gboolean copy_real_file(TreeNode *node, gpointer data)
{
    RefCopy *copy = data;
    const char *path = node->path;
    g_autofree char *key = path_join(copy->reading->common, path);
    const LedgerEntry *entry = g_hash_table_lookup(copy->reading->ws->entries, key);

    if (S_ISDIR(node->st.st_mode))
        return path_within(path, "refs") || path_within(copy->reading->own, key) ||
               g_str_equal(node->name, "reftable");
    if (!hides_real_file(entry) && (tells_of_refs(path) || g_str_equal(path, "config") ||
                                    g_str_equal(node->name, "commondir")))
        copy_ref(copy, node);
    return FALSE;
}

/* Makes a git folder of the unchecked objects, the view's refs and the user's settings. */
static gboolean copy_refs(const ViewReading *reading, GError **error)
{
    const char *common = reading->checked->checkout->common_dir;
    g_auto(Fd) real = tree_root(common);
    g_auto(Fd) root = tree_root(reading->unchecked->folder);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(reading->ws);
    RefCopy copy = { reading, root, NULL };
    struct stat st;

    tree_walk(real, "", copy_real_file, &copy);
    if (copy.failure) {
        g_propagate_error(error, copy.failure);
        return FALSE;
    }
    if (!tree_stat(root, "config", &st))
        tree_copy_file(real, "config", root, "config");
    g_auto(Fd) refs = tree_make_folder(root, "refs");
    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        const char *inner = gitlayer_within(entry->path);
        if (inner && S_ISREG(entry->shown.mode) && hides_real_file(entry) && tells_of_refs(inner) &&
            !quarantine_copy_out(reading->ws, entry, root, inner, error))
            return FALSE;
    }
    return TRUE;
}

/* Returns the view's refs, and sets the record's `head`. */
static cJSON *read_view(const ViewReading *reading, GError **error)
{
    Quarantine view = *reading->unchecked;
    g_autofree char *own = g_strconcat(view.folder, reading->own + strlen(reading->common), NULL);
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", own, NULL);
    g_autofree char *common_dir = g_strconcat("GIT_COMMON_DIR=", view.folder, NULL);
    g_autofree char *work_tree = g_strconcat("GIT_WORK_TREE=", view.checkout->root, NULL);

    view.variables =
        (char *[]){ view.variables[0], view.variables[1], git_dir, common_dir, work_tree, NULL };
    cJSON *refs = copy_refs(reading, error) ? ref_moves_read_refs(&view, error) : NULL;
    g_autofree char *branch =
        refs ? quarantine_line(&view, CHILD_ARGV("symbolic-ref", "-q", "HEAD")) : NULL;
    const char *head = branch ? branch : ref_moves_id(refs, "HEAD");
    if (head)
        cJSON_AddStringToObject(reading->record, "head", head);
    return refs;
}

/* Comparing the two sides */

/* The user may have committed while the command ran, and the view never had that commit. */
static char *start_of(Workspace *ws, const cJSON *real, const char *ref)
{
    g_autofree char *known = ledger_get(ws->ledger, "head");
    g_autofree char *prefix = g_strdup_printf("ref: %s ", ref);

    if (!known || !g_str_has_prefix(known, prefix))
        return g_strdup(ref_moves_id(real, ref));
    return known[strlen(prefix)] ? g_strdup(known + strlen(prefix)) : NULL;
}

static void add_move(const ViewReading *reading, const cJSON *real, const char *ref, const char *to,
                     cJSON *moves)
{
    const cJSON *earlier = ref_moves_find(json_get(reading->record, "moves"), ref);
    gboolean goes_on = earlier && (!json_true(earlier, "aside") ||
                                   g_strcmp0(json_string(earlier, "to", NULL), to) == 0);
    g_autofree char *from =
        goes_on ? g_strdup(json_string(earlier, "from", NULL)) : start_of(reading->ws, real, ref);

    if (g_strcmp0(from, to) == 0)
        return;
    cJSON *move = json_append_object(moves);
    cJSON_AddStringToObject(move, "ref", ref);
    json_set_string(move, "from", from);
    json_set_string(move, "to", to);
}

static void add_fetched(const ViewReading *reading, const char *id)
{
    json_set_bool(json_get(reading->record, "fetched"), id, TRUE);
}

/* With reftable, the view of a user who is away has their refs as they were when they left. */
static gboolean may_be_stale(const ViewReading *reading, const char *ref)
{
    g_autofree char *path = path_join(reading->common, "reftable/tables.list");
    const LedgerEntry *entry = g_hash_table_lookup(reading->ws->entries, path);

    return entry && entry_is_pinned(entry) && !json_is(reading->record, "head", ref) &&
           !ref_moves_find(json_get(reading->record, "moves"), ref);
}

static void compare_refs(const ViewReading *reading, const cJSON *real, const cJSON *view,
                         cJSON *moves)
{
    const cJSON *ref;

    cJSON_ArrayForEach (ref, view) {
        const char *id = json_string(ref, "id", NULL), *users = ref_moves_id(real, ref->string);
        if (g_strcmp0(id, users) == 0)
            continue;
        if (g_str_has_prefix(ref->string, "refs/remotes/"))
            add_fetched(reading, id);
        else if (users ? !may_be_stale(reading, ref->string) : !g_str_equal(ref->string, "HEAD"))
            add_move(reading, real, ref->string, id, moves);
    }
    cJSON_ArrayForEach (ref, real)
        if (g_str_has_prefix(ref->string, "refs/") &&
            !g_str_has_prefix(ref->string, "refs/remotes/") && !json_get(view, ref->string) &&
            !may_be_stale(reading, ref->string))
            add_move(reading, real, ref->string, NULL, moves);
}

/* A fetch from an address leaves no other sign. Each line begins with an id and a tab. */
static void read_fetch_head(const ViewReading *reading)
{
    g_autofree char *path = path_join(reading->own, "FETCH_HEAD");
    const LedgerEntry *entry = g_hash_table_lookup(reading->ws->entries, path);
    g_autofree char *text = entry && entry->shown.size <= MAX_FETCH_HEAD_BYTES
                                ? store_load_text(&reading->ws->store, &entry->shown)
                                : NULL;

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (g_regex_match_simple("^[0-9a-f]{40,64}\t", line, G_REGEX_RAW, 0))
            add_fetched(reading, strsep(&line, "\t"));
}

/* A move that was set aside stays until it is answered. But once the agent has made others, one
 * that can no longer be taken would only stand in their way. `real` is NULL if there are none. */
static void keep_those_aside(const cJSON *record, const cJSON *real, cJSON *moves)
{
    const cJSON *earlier = json_get(record, "moves"), *move;

    cJSON_ArrayForEach (move, earlier) {
        const char *ref = json_string(move, "ref", "");
        if (json_true(move, "aside") && !ref_moves_find(moves, ref) &&
            (!real || g_strcmp0(ref_moves_id(real, ref), json_string(move, "from", NULL)) == 0))
            cJSON_AddItemToArray(moves, cJSON_Duplicate(move, TRUE));
    }
}

/* Admitting objects */

/* A submodule's commit that cannot be had is listed without its diff. */
static void admit_submodules(const ViewReading *reading, const GString *tips)
{
    g_autoptr(cJSON) modules = ref_moves_submodules(reading->checked, tips);
    const cJSON *ids, *id;

    cJSON_ArrayForEach (ids, modules) {
        g_autoptr(Quarantine) module = quarantine_open(reading->ws, ids->string);
        Quarantine *unchecked =
            module ? quarantine_open_unchecked(reading->ws, module, NULL) : NULL;
        if (!unchecked)
            continue;
        cJSON_ArrayForEach (id, ids) {
            g_autoptr(GString) tip = g_string_append_c(g_string_new(id->valuestring), '\n');
            quarantine_admit(module, unchecked, tip, NULL);
        }
        quarantine_close_unchecked(unchecked);
    }
}

static void count_unnamed(const ViewReading *reading, const char *head, const GString *tips)
{
    g_autoptr(GString) input = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(tips->str, "\n", -1);

    for (char **line = lines; *line && **line; line++)
        g_string_append_printf(input, "^%s\n", *line);
    g_autoptr(GString) count =
        quarantine_ask(reading->unchecked,
                       CHILD_ARGV("rev-list", "--count", head, "--stdin", "--not", "--branches",
                                  "--tags", "--remotes"),
                       input, NULL);
    json_set_number(reading->record, "unnamed", count ? g_ascii_strtod(count->str, NULL) : 0);
}

static cJSON *find_moves(const ViewReading *reading, GError **error)
{
    g_autoptr(cJSON) moves = cJSON_CreateArray();
    g_autoptr(cJSON) real = ref_moves_read_refs(reading->checked, error);
    g_autoptr(cJSON) view = real ? read_view(reading, error) : NULL;

    if (!view)
        return NULL;
    compare_refs(reading, real, view, moves);
    read_fetch_head(reading);
    g_autoptr(GString) tips = ref_moves_tips(moves);
    if (tips->len && !quarantine_admit(reading->checked, reading->unchecked, tips, error))
        return NULL;
    if (json_get(view, "HEAD") && !json_get(real, "HEAD"))
        count_unnamed(reading, ref_moves_id(view, "HEAD"), tips);
    if (tips->len)
        admit_submodules(reading, tips);
    keep_those_aside(reading->record, moves->child ? real : NULL, moves);
    return g_steal_pointer(&moves);
}

static void update_record(ViewReading *reading, const char *digest)
{
    static const char *const passing[] = { "head", "busy", "unnamed", "problem", "digest" };
    g_autoptr(Quarantine) checked = *digest ? quarantine_open(reading->ws, "") : NULL;
    g_autoptr(GError) error = NULL;
    cJSON *moves = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(passing); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(reading->record, passing[i]);
    reading->checked = checked;
    if (!checked) {
        keep_those_aside(reading->record, NULL, moves = cJSON_CreateArray());
    } else if ((reading->unchecked = quarantine_open_unchecked(reading->ws, checked, &error))) {
        moves = find_moves(reading, &error);
        quarantine_close_unchecked(reading->unchecked);
    }
    json_set_string(reading->record, "busy", ref_moves_operation(view_has, reading));
    json_set_string(reading->record, "problem", error ? error->message : NULL);
    /* After a failure no digest matches, so that the next call tries again. */
    json_set_string(reading->record, "digest", moves ? digest : "?");
    if (moves)
        json_set_take(reading->record, "moves", moves);
    ref_moves_save(reading->ws, reading->record);
}

void ref_moves_follow_view(Workspace *ws)
{
    if (!repository_git_dir(ws->repository))
        return;
    g_autofree char *common = quarantine_entry_path(ws, repository_common_dir(ws->repository));
    g_autofree char *own = quarantine_entry_path(ws, repository_git_dir(ws->repository));
    g_autoptr(cJSON) record = ref_moves_load(ws);
    ViewReading reading = { .ws = ws, .common = common, .own = own, .record = record };
    g_autofree char *digest = own ? digest_refs(&reading) : g_strdup("");

    if (!g_str_equal(digest, json_string(record, "digest", "")))
        update_record(&reading, digest);
}
