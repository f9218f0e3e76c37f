/* The rows of a listing: one for each moved ref, then one for each of its commits. */
#include "core/base/child.h"
#include "core/base/text.h"
#include "core/workspace/commits-private.h"

enum {
    MAX_ROWS_OF_REF = 200, /* Its newest commits. The ref's own row has the diff of them all. */
    SUBJECT_CHARACTERS = 200,
};

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

/* Reading commits */

void commit_log_clear(CommitLog *log)
{
    g_clear_pointer(&log->parts, g_ptr_array_unref);
    g_clear_pointer(&log->commits, g_array_unref);
}

gboolean commits_log(const Commits *commits, const GString *revisions, LogScope scope,
                     CommitLog *log, GError **error)
{
    const guint fields = 9;
    const cJSON *fetched = json_get(commits->record, "fetched"), *item;
    g_autoptr(GString) input = g_string_new(revisions->str);

    for (item = scope == LOG_OWN ? fetched->child : NULL; item; item = item->next)
        g_string_append_printf(input, "^%s\n", item->string);
    for (item = scope == LOG_ALL ? NULL : commits->refs->child; item; item = item->next)
        g_string_append_printf(input, "^%s\n", json_string(item, "id", ""));
    /* Each commit begins with a line of git's own, which is made a part to pass over. */
    log->parts = quarantine_list(
        commits->quarantine,
        CHILD_ARGV("rev-list", "--reverse", "--topo-order", "--date=raw",
                   "--format=%x00%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%cn%x00%ce%x00%B%x00",
                   "--ignore-missing", "--stdin"),
        input, error);
    log->commits = g_array_new(FALSE, FALSE, sizeof(LoggedCommit));
    for (guint i = 1; log->parts && i + fields <= log->parts->len; i += fields + 1) {
        char **f = (char **)log->parts->pdata + i;
        LoggedCommit commit = { f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8] };
        g_array_append_val(log->commits, commit);
    }
    return log->parts != NULL;
}

static gboolean log_range(const Commits *commits, const char *tip, const char *without,
                          LogScope scope, CommitLog *log, GError **error)
{
    g_autoptr(GString) revisions = g_string_new(NULL);

    if (tip)
        g_string_append_printf(revisions, "%s\n", tip);
    if (without)
        g_string_append_printf(revisions, "^%s\n", without);
    return commits_log(commits, revisions, scope, log, error);
}

static const LoggedCommit *commit_at(const CommitLog *log, guint index)
{
    return &g_array_index(log->commits, LoggedCommit, index);
}

static guint first_listed(const CommitLog *log)
{
    return log->commits->len - MIN(log->commits->len, MAX_ROWS_OF_REF);
}

/* One moved ref */

typedef struct {
    const Commits *commits;
    const char *ref, *from, *to;
    CommitLog added;   /* Those of `to` that no ref of the user's has. */
    CommitLog own;     /* Those of them that the agent made. */
    CommitLog removed; /* Those of `from` that `to` lacks. */
    cJSON *patches;    /* Of both, where there are both. */
    cJSON *was;        /* For each added commit that stands for a removed one, the id of that. */
} RefChange;

static void ref_change_clear(RefChange *change)
{
    commit_log_clear(&change->added);
    commit_log_clear(&change->own);
    commit_log_clear(&change->removed);
    cJSON_Delete(change->patches);
    cJSON_Delete(change->was);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RefChange, ref_change_clear)

static gboolean is_paired(const RefChange *change, const char *id)
{
    const cJSON *was;

    cJSON_ArrayForEach (was, change->was)
        if (g_str_equal(was->valuestring, id))
            return TRUE;
    return FALSE;
}

typedef gboolean Likeness(const RefChange *change, const LoggedCommit *old,
                          const LoggedCommit *new);

static gboolean is_same_commit(const RefChange *change, const LoggedCommit *old,
                               const LoggedCommit *new)
{
    return cJSON_Compare(json_get(change->patches, old->id), json_get(change->patches, new->id),
                         TRUE);
}

static gboolean has_same_subject(const RefChange *change G_GNUC_UNUSED, const LoggedCommit *old,
                                 const LoggedCommit *new)
{
    gsize length = strcspn(old->message, "\n");

    return length == strcspn(new->message, "\n") &&
           strncmp(old->message, new->message, length) == 0;
}

/* The first part of each is its message. */
static gboolean has_same_patch(const RefChange *change, const LoggedCommit *old,
                               const LoggedCommit *new)
{
    const cJSON *a = cJSON_GetArrayItem(json_get(change->patches, old->id), 1);
    const cJSON *b = cJSON_GetArrayItem(json_get(change->patches, new->id), 1);
    gboolean has_any = a != NULL;

    while (a && b && g_str_equal(a->string, b->string) && cJSON_Compare(a, b, TRUE)) {
        a = a->next;
        b = b->next;
    }
    return has_any && !a && !b;
}

static void pair_by(RefChange *change, Likeness *is_like)
{
    for (guint n = first_listed(&change->added); n < change->added.commits->len; n++) {
        const LoggedCommit *new = commit_at(&change->added, n);
        for (guint o = first_listed(&change->removed);
             o < change->removed.commits->len && !json_get(change->was, new->id); o++) {
            const LoggedCommit *old = commit_at(&change->removed, o);
            if (is_like(change, old, new) && !is_paired(change, old->id))
                json_set_string(change->was, new->id, old->id);
        }
    }
}

/* Pairs the commits before and after a rebase, the surest pairs first. */
static gboolean pair_commits(RefChange *change, GError **error)
{
    const CommitLog *const logs[] = { &change->added, &change->removed };
    g_autoptr(GString) ids = g_string_new(NULL);

    change->was = cJSON_CreateObject();
    if (!change->added.commits->len || !change->removed.commits->len)
        return TRUE;
    for (gsize side = 0; side < G_N_ELEMENTS(logs); side++)
        for (guint i = first_listed(logs[side]); i < logs[side]->commits->len; i++)
            g_string_append_printf(ids, "%s\n", commit_at(logs[side], i)->id);
    if (!(change->patches = commits_patches(change->commits, ids, error)))
        return FALSE;
    pair_by(change, is_same_commit);
    pair_by(change, has_same_patch);
    pair_by(change, has_same_subject);
    return TRUE;
}

static cJSON *add_row(cJSON *rows, const char *kind, const char *name, const char *from,
                      const char *to)
{
    cJSON *row = json_append_object(rows);

    json_set_string(row, "kind", kind);
    json_set_string(row, "name", name);
    json_set_string(row, "from", from);
    json_set_string(row, "to", to);
    return row;
}

static char *first_parent(const LoggedCommit *commit)
{
    return *commit->parents ? g_strndup(commit->parents, strcspn(commit->parents, " ")) : NULL;
}

static cJSON *add_commit_row(cJSON *rows, const LoggedCommit *commit, const char *state)
{
    g_autofree char *name = g_strdup_printf(SHORT_ID, commit->id);
    g_autofree char *parent = first_parent(commit);
    g_autofree char *line = g_strndup(commit->message, strcspn(commit->message, "\n"));
    g_autofree char *subject = text_headline(line, SUBJECT_CHARACTERS);
    cJSON *row = add_row(rows, "commit", name, parent, commit->id);

    json_set_string(row, "state", state);
    json_set_string(row, "text", subject);
    json_set_string(row, "message", commit->message);
    json_set_printf(row, "author", "%s <%s>", commit->author, commit->author_email);
    return row;
}

static gboolean has_row(const cJSON *rows, const char *kind, const char *to)
{
    const cJSON *row;

    cJSON_ArrayForEach (row, rows)
        if (json_is(row, "kind", kind) && json_is(row, "to", to))
            return TRUE;
    return FALSE;
}

static const char *state_of(const RefChange *change, const LoggedCommit *commit)
{
    const char *was = json_string(change->was, commit->id, NULL);

    if (was)
        return cJSON_Compare(json_get(change->patches, was), json_get(change->patches, commit->id),
                             TRUE)
                   ? "same"
                   : "changed";
    for (guint i = 0; i < change->own.commits->len; i++)
        if (g_str_equal(commit_at(&change->own, i)->id, commit->id))
            return strchr(commit->parents, ' ') ? "merge" : "new";
    return "fetched";
}

gboolean commits_have_same_files(const Quarantine *quarantine, const char *a, const char *b)
{
    g_autofree char *one = quarantine_tree(quarantine, a), *other = quarantine_tree(quarantine, b);

    return one && g_strcmp0(one, other) == 0;
}

/* A split or a squash leaves old commits without a pair, and yet loses none of their work. */
static const char *state_of_unpaired(const RefChange *change)
{
    for (guint i = first_listed(&change->added); i < change->added.commits->len; i++)
        if (!g_str_equal(state_of(change, commit_at(&change->added, i)), "same"))
            return commits_have_same_files(change->commits->quarantine, change->from, change->to)
                       ? "replaced"
                       : "dropped";
    return "dropped";
}

/* The name of a ref of the user's that is at this commit, or else its short id. Of several, a
 * trunk is the likeliest to be meant. */
static char *name_commit(const Commits *commits, const char *id)
{
    static const char *const trunks[] = { "refs/heads/main", "refs/heads/master" };
    const cJSON *ref;

    for (gsize i = 0; i < G_N_ELEMENTS(trunks); i++)
        if (json_is(json_get(commits->refs, trunks[i]), "id", id))
            return g_strdup(commits_ref_name(trunks[i]));
    cJSON_ArrayForEach (ref, commits->refs)
        if (json_is(ref, "id", id))
            return g_strdup(commits_ref_name(ref->string));
    return g_strdup_printf(SHORT_ID, id);
}

static char *describe_ref(const RefChange *change, const char *base)
{
    guint added = change->added.commits->len, removed = change->removed.commits->len;
    g_autofree char *start = base ? name_commit(change->commits, base) : NULL;
    GString *text = g_string_new(change->from ? NULL : "new, ");

    if (!change->to)
        g_string_printf(text, "deleted; it is at " SHORT_ID, change->from);
    else if (added && g_str_has_prefix(change->ref, "refs/tags/"))
        g_string_append_printf(text, "%sat " SHORT_ID, change->from ? "moved, now " : "",
                               commit_at(&change->added, added - 1)->id);
    else if (!added)
        g_string_append_printf(text, "%s %s", change->from ? "moved to" : "at", start);
    else if (removed)
        g_string_append_printf(text, "%u commit%s rewritten as %u", removed, plural(removed),
                               added);
    else
        g_string_append_printf(text, "%u commit%s", added, plural(added));
    if (added && start && g_strcmp0(base, change->from) != 0 &&
        !g_str_has_prefix(change->ref, "refs/tags/"))
        g_string_append_printf(text, " on top of %s", start);
    if (removed && change->to && !added)
        g_string_append_printf(text, ", which drops %u commit%s", removed, plural(removed));
    if (removed && change->to &&
        commits_have_same_files(change->commits->quarantine, change->from, change->to))
        g_string_append(text, ", with the same files in the end");
    if (MAX(added, removed) > MAX_ROWS_OF_REF)
        g_string_append_printf(text, " (the newest %d are listed)", MAX_ROWS_OF_REF);
    return g_string_free(text, FALSE);
}

static void add_submodule_rows(const Commits *commits, const char *from, const char *to,
                               cJSON *rows)
{
    g_autoptr(GPtrArray) changes = ref_moves_changes(commits->quarantine, from, to, NULL);

    for (guint i = 0; changes && i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        const char *old = change->old_mode == MODE_SUBMODULE ? change->old_id : NULL;
        const char *new = change->new_mode == MODE_SUBMODULE ? change->new_id : NULL;
        if ((!old && !new) || (new &&has_row(rows, "submodule", new)))
            continue;
        g_autoptr(Quarantine) module = quarantine_open(commits->ws, change->path);
        g_autofree char *tree = module && new ? quarantine_tree(module, new) : NULL;
        const char *lack =
            !new || tree ? "" : "; your repository lacks that commit, so no diff shows";
        cJSON *row = add_row(rows, "submodule", change->path, old, new);
        if (old && new)
            json_set_printf(row, "text", "moved from " SHORT_ID " to " SHORT_ID "%s", old, new,
                            lack);
        else
            json_set_printf(row, "text", "%s at " SHORT_ID "%s", new ? "added" : "removed",
                            new ? new : old, lack);
    }
}

static gboolean add_ref_rows(const Commits *commits, const cJSON *move, cJSON *rows, GError **error)
{
    const char *from = json_string(move, "from", NULL), *to = json_string(move, "to", NULL);
    g_auto(RefChange) change = {
        .commits = commits, .ref = json_string(move, "ref", ""), .from = from, .to = to
    };

    if (!log_range(commits, to, from, LOG_NEW, &change.added, error) ||
        !log_range(commits, to, from, LOG_OWN, &change.own, error) ||
        !log_range(commits, to ? from : NULL, to, LOG_ALL, &change.removed, error) ||
        !pair_commits(&change, error))
        return FALSE;
    g_autofree char *base =
        change.added.commits->len ? first_parent(commit_at(&change.added, 0)) : g_strdup(to);
    g_autofree char *text = describe_ref(&change, base);
    const char *start = from ? from : base;
    cJSON *row = add_row(rows, g_str_has_prefix(change.ref, "refs/tags/") ? "tag" : "branch",
                         commits_ref_name(change.ref), start, to ? to : from);
    json_set_string(row, "text", text);
    for (guint i = first_listed(&change.added); i < change.added.commits->len; i++) {
        const LoggedCommit *commit = commit_at(&change.added, i);
        if (!has_row(rows, "commit", commit->id))
            json_set_copy(add_commit_row(rows, commit, state_of(&change, commit)), "was",
                          json_get(change.was, commit->id));
    }
    const char *unpaired = change.removed.commits->len ? state_of_unpaired(&change) : NULL;
    for (guint i = first_listed(&change.removed); i < change.removed.commits->len; i++)
        if (!is_paired(&change, commit_at(&change.removed, i)->id))
            add_commit_row(rows, commit_at(&change.removed, i), unpaired);
    if (to)
        add_submodule_rows(commits, start, to, rows);
    return TRUE;
}

/* All of them */

static char *summarise(const Commits *commits, GError **error)
{
    g_autoptr(GString) tips = ref_moves_tips(commits->moves);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_auto(CommitLog) log = { 0 };
    const cJSON *move;

    if (!commits_log(commits, tips, LOG_NEW, &log, error))
        return NULL;
    cJSON_ArrayForEach (move, commits->moves)
        g_ptr_array_add(names, (char *)commits_ref_name(json_string(move, "ref", "")));
    g_autofree char *all = text_join(names, ", ");
    g_autofree char *list = text_headline(all, 80);
    guint count = log.commits->len;
    return count ? g_strdup_printf("%u commit%s on %s", count, plural(count), list)
                 : g_strdup_printf("an update of %s", list);
}

const cJSON *commits_rows(const Commits *commits, const char *id, GError **error)
{
    Workspace *ws = commits->ws;
    g_autofree char *refs = json_print(commits->refs);
    g_autofree char *both = g_strconcat(id, refs, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
    g_autoptr(cJSON) made = cJSON_CreateObject();
    cJSON *rows = cJSON_AddArrayToObject(made, "rows");
    const cJSON *move;

    if (json_is(ws->commit_rows, "key", key))
        return ws->commit_rows;
    cJSON_ArrayForEach (move, commits->moves)
        if (!add_ref_rows(commits, move, rows, error))
            return NULL;
    g_autofree char *summary = summarise(commits, error);
    g_autofree char *remade = summary ? commits_why_remade(commits) : NULL;
    if (!summary)
        return NULL;
    json_set_string(made, "key", key);
    json_set_string(made, "summary", summary);
    json_set_string(made, "remade", remade);
    cJSON_Delete(ws->commit_rows);
    return ws->commit_rows = g_steal_pointer(&made);
}
