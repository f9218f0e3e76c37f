/* Taking the agent's commits, and rejecting them. commits-take-back.c reverses either.
 *
 * Each answer is a batch of the ledger, like any accept or reject. Its edits are the real files
 * that followed the branch, the files of refs that left the view, and, with no `temporary`, what
 * the pending change was a change to before the session went to another branch. A fact holds the
 * rest:
 *
 *     moves     As ref-moves.h had them.
 *     loose     Words for what else a reject took away: see commits_name_loose().
 *     steps     See take-steps.h. A reject has none.
 *     follows   The ref that the user's files followed.
 *     session   { ref, tip, left_ref, left_tip }, if the session went to the agent's branch.
 *     accepted  The ids of the earlier accepts that the commits hold. */
#include "core/base/child.h"
#include "core/protocol/commit-rows.h"
#include "core/workspace/commits-private.h"
#include "core/workspace/take-steps.h"

/* The path of an edit that changes nothing, so that no answer's batch is empty. */
#define MARK_PATH ".git"

typedef struct {
    Commits *commits;
    cJSON *fact;
    GPtrArray *edits;    /* Of the real files. */
    GPtrArray *bases;    /* See commits_plan_bases(). */
    GHashTable *settled; /* See commits_plan_files(). */
    cJSON *steps;        /* What is to run. */
    GString *said;
} Answer;

static void answer_clear(Answer *answer)
{
    g_clear_pointer(&answer->commits, commits_free);
    cJSON_Delete(answer->fact);
    g_clear_pointer(&answer->edits, g_ptr_array_unref);
    g_clear_pointer(&answer->bases, g_ptr_array_unref);
    g_clear_pointer(&answer->settled, g_hash_table_unref);
    cJSON_Delete(answer->steps);
    g_string_free(answer->said, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

char *commits_fact_name(gint64 batch)
{
    return g_strdup_printf("commits %" G_GINT64_FORMAT, batch);
}

static gboolean begin_answer(Workspace *ws, Answer *answer, const char *id, EditKind kind,
                             GError **error)
{
    if (!sync_begin(ws, error) || !(answer->commits = commits_open(ws, error)))
        return FALSE;
    const cJSON *listing = answer->commits->listing;
    g_autofree char *rejectable = commits_name_all(answer->commits);
    if (kind == EDIT_REJECT ? !rejectable : !commits_are_waiting(answer->commits))
        return error_set(error, BELAY_ERROR_CONFLICT, "%s",
                         json_string(listing, "obstacle", "No commits are waiting."));
    if (g_strcmp0(commits_listing_id(listing), id) != 0)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The commits have moved on since they were shown. Look at them again.");
    answer->fact = cJSON_CreateObject();
    json_set_number(answer->fact, "format", 1);
    json_set_copy(answer->fact, "moves", answer->commits->moves);
    return TRUE;
}

/* The view's refs */

static gboolean is_packed(const char *inner)
{
    return g_str_equal(inner, "packed-refs") || strstr(inner, "reftable/");
}

static gboolean has_packed_refs(gpointer path, gpointer entry, gpointer unused G_GNUC_UNUSED)
{
    return g_strcmp0(gitlayer_within(path), "packed-refs") == 0 && entry_is_pending(entry);
}

static gboolean has_table(gpointer path, gpointer entry, gpointer unused G_GNUC_UNUSED)
{
    const char *inner = gitlayer_within(path);

    return inner && strstr(inner, "reftable/") && entry_is_pending(entry);
}

/* The stash and what was fetched are no part of an answer, unless they went into packed-refs. */
gboolean commits_answer_covers(const LedgerEntry *entry, gboolean with_head)
{
    const char *inner = gitlayer_within(entry->path);

    /* A folder is never pending, but to git an empty one is still a rebase. */
    if (inner && with_head && gitlayer_is_of_operation(inner))
        return entry_is_pending(entry) || entry->shown.mode != entry->real.mode;
    if (!inner || !entry_is_pending(entry) || g_str_has_prefix(inner, "modules/"))
        return FALSE;
    if (g_str_has_prefix(inner, "refs/") || g_str_has_prefix(inner, "logs/refs/"))
        return !entry->shown.mode || strstr(inner, "refs/heads/") || strstr(inner, "refs/tags/");
    return is_packed(inner) || (with_head && (g_str_equal(path_name(inner), "HEAD") ||
                                              g_str_equal(path_name(inner), "index")));
}

/* Whether the file is packed-refs, or a ref that may only have gone into that. */
static gboolean goes_with_packing(const LedgerEntry *entry)
{
    const char *inner = gitlayer_within(entry->path);

    return g_str_equal(inner, "packed-refs") ||
           (g_str_has_prefix(inner, "refs/") && !gitlayer_is_of_operation(inner));
}

/* Keeps each ref that the agent has moved as the file that it would be without packed-refs. */
static gboolean keep_unpacked(const Commits *commits, EditKind kind, gint64 batch, GError **error)
{
    Workspace *ws = commits->ws;
    g_autofree char *common = quarantine_entry_path(ws, repository_common_dir(ws->repository));
    const cJSON *move;

    cJSON_ArrayForEach (move, commits->moves) {
        if (!json_get(move, "to") || json_true(move, "aside") || json_is(move, "ref", "HEAD"))
            continue;
        g_autofree char *path = path_join(common, json_string(move, "ref", ""));
        g_autofree char *line = g_strconcat(json_string(move, "to", ""), "\n", NULL);
        g_autoptr(GBytes) content = g_bytes_new(line, strlen(line));
        LedgerEdit edit = { .kind = kind, .batch = batch, .path = path };
        if (!store_add(&ws->store, content, S_IFREG | 0644, &edit.before.work, error))
            return FALSE;
        ledger_save_edit(ws->ledger, &edit);
    }
    return TRUE;
}

/* Lets the user's branches and tags show in the view, and keeps what a take-back needs. That is
 * never packed-refs, which holds the user's refs too, and would be out of date by then. */
static gboolean drop_view_refs(const Commits *commits, gboolean with_head, EditKind kind,
                               gint64 batch, GError **error)
{
    Workspace *ws = commits->ws;
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean unpacks = g_hash_table_find(ws->entries, has_packed_refs, NULL) != NULL;

    if (unpacks && !keep_unpacked(commits, kind, batch, error))
        return FALSE;
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (!commits_answer_covers(entry, with_head))
            continue;
        LedgerEdit edit = { .kind = kind, .batch = batch, .path = entry->path };
        edit.before = (EditSide){ entry->real, entry->work };
        if (!unpacks || !goes_with_packing(entry))
            ledger_save_edit(ws->ledger, &edit);
        sync_drop(ws, entry);
    }
    ledger_forget_steps(ws->ledger, ".git");
    ledger_forget_steps(ws->ledger, OUTER_GIT);
    return TRUE;
}

static void save_answer(Workspace *ws, const Answer *answer, EditKind kind, gint64 batch)
{
    g_autofree char *name = commits_fact_name(batch), *text = json_print(answer->fact);
    cJSON *record = answer->commits->record;

    ledger_save_edit(ws->ledger, &(LedgerEdit){ .kind = kind, .batch = batch, .path = MARK_PATH });
    ledger_set(ws->ledger, name, text);
    json_set_take(record, "moves", cJSON_CreateArray());
    ref_moves_save(ws, record);
}

/* Taking */

static gboolean release_submodules(Workspace *ws, Answer *answer, const GString *tips,
                                   GError **error)
{
    g_autoptr(cJSON) modules = ref_moves_submodules(answer->commits->quarantine, tips);
    const cJSON *ids, *id;

    cJSON_ArrayForEach (ids, modules) {
        g_autoptr(Quarantine) module = quarantine_open(ws, ids->string);
        for (id = module ? ids->child : NULL; id; id = id->next) {
            const char *commit = id->valuestring;
            g_autofree char *tree = quarantine_tree(module, commit);
            g_autofree char *ref = g_strdup_printf("refs/belay/taken/%.12s", commit);
            g_autoptr(GString) tip = g_string_append_c(g_string_new(commit), '\n');
            g_autoptr(GString) known =
                checkout_ask(module->checkout, CHILD_ARGV("cat-file", "-e", commit), NULL);
            if (!tree || known)
                continue;
            /* The ref keeps git from collecting the commit before the user checks it out. */
            g_autoptr(GString) said =
                quarantine_release(ws, module, tip, error)
                    ? checkout_run(module->checkout, &(CheckoutRun){ 0 },
                                   CHILD_ARGV("update-ref", ref, commit), error)
                    : NULL;
            if (!said)
                return FALSE;
        }
    }
    return TRUE;
}

static void plan_ref(Answer *answer, const cJSON *move, const cJSON *new_ids)
{
    const char *ref = json_string(move, "ref", ""), *name = commits_ref_name(ref);
    const char *from = json_string(move, "from", NULL), *to = json_string(move, "to", NULL);
    const char *tip = to ? json_string(new_ids, to, to) : NULL;

    take_steps_add_ref(answer->steps, ref, from, tip);
    if (tip)
        g_string_append_printf(answer->said, " %s is at " SHORT_ID, name, tip);
    else
        g_string_append_printf(answer->said, " %s is deleted", name);
    if (from) {
        g_autofree char *backup = g_strdup_printf("refs/belay/backup/%s-" SHORT_ID, name, from);
        g_autofree char *there = quarantine_line(answer->commits->quarantine,
                                                 CHILD_ARGV("rev-parse", "--verify", "-q", backup));
        if (g_strcmp0(there, from) != 0)
            take_steps_add_ref(answer->steps, backup, there, from);
        g_string_append_printf(answer->said, ", and %s is where it was", backup);
    }
    g_string_append_c(answer->said, '.');
}

static void say_submodules(Answer *answer, const GPtrArray *changes)
{
    for (guint i = 0; i < changes->len; i++) {
        const TreeChange *change = changes->pdata[i];
        g_autofree char *path = g_shell_quote(change->path);
        if (change->new_mode == MODE_SUBMODULE)
            g_string_append_printf(answer->said,
                                   " The submodule's own files follow once you run: git submodule "
                                   "update --init -- %s",
                                   path);
    }
}

/* Commits on a branch that the user is not on would stay pending as files, unless the session goes
 * there, as it does after `accept --branch`. */
static gboolean plan_session(Workspace *ws, Answer *answer, const cJSON *new_ids, GError **error)
{
    const Commits *commits = answer->commits;
    const SessionBranch *branch = ws->branch;
    const char *ref = json_string(commits->record, "head", commits->own);
    const char *to = json_string(ref_moves_find(commits->moves, ref), "to", NULL);

    if (!to || !branch->ref || !*branch->ref || ref_moves_find(commits->moves, commits->head) ||
        !g_str_has_prefix(ref, BRANCH_PREFIX))
        return TRUE;
    cJSON *session = cJSON_AddObjectToObject(answer->fact, "session");
    cJSON_AddStringToObject(session, "ref", ref);
    json_set_string(session, "tip", json_string(new_ids, to, to));
    cJSON_AddStringToObject(session, "left_ref", branch->ref);
    json_set_string(session, "left_tip", branch->tip);
    answer->bases =
        commits_plan_bases(ws, commits->quarantine, *branch->tip ? branch->tip : NULL, to, error);
    return answer->bases != NULL;
}

static gboolean move_session(Workspace *ws, const Answer *answer, gint64 batch, GError **error)
{
    const cJSON *session = json_get(answer->fact, "session");

    for (guint i = 0; i < answer->bases->len; i++) {
        LedgerEdit *edit = answer->bases->pdata[i];
        const LedgerEntry *entry = sync_entry(ws, edit->path, error);
        if (!entry)
            return FALSE;
        edit->before.work = entry->real;
        edit->kind = EDIT_COMMITTED;
        edit->batch = batch;
        ledger_save_edit(ws->ledger, edit);
        if (!branch_move_base(ws, edit->path, &edit->after.work, error))
            return FALSE;
    }
    branch_set(ws, json_string(session, "ref", ""), json_string(session, "tip", ""), TRUE);
    pins_renew_git_state(ws);
    return TRUE;
}

/* The files are planned before any signing, which may ask for a passphrase, and the index after. */
static gboolean plan_take(Workspace *ws, Answer *answer, GError **error)
{
    const Commits *commits = answer->commits;
    const Checkout *checkout = commits->quarantine->checkout;
    const cJSON *followed = ref_moves_find(commits->moves, commits->head), *move;
    const char *from = json_string(followed, "from", NULL), *to = json_string(followed, "to", NULL);
    g_autoptr(GString) tips = ref_moves_tips(commits->moves);
    g_autoptr(GPtrArray) changes = ref_moves_changes(commits->quarantine, from, to, error);
    g_autoptr(GHashTable) index = changes ? take_steps_read_index(checkout, error) : NULL;

    if (!index || !quarantine_release(ws, commits->quarantine, tips, error) ||
        !(answer->edits = commits_plan_files(ws, from, to, changes, index, answer->settled, error)))
        return FALSE;
    g_autoptr(cJSON) new_ids = commits_remake(commits, error);
    g_autoptr(GHashTable) now = new_ids ? take_steps_read_index(checkout, error) : NULL;
    if (!now || !commits_plan_index(ws, checkout, changes, now, answer->steps, error) ||
        !plan_session(ws, answer, new_ids, error) || !release_submodules(ws, answer, tips, error))
        return FALSE;
    g_string_printf(answer->said, "Took %s.", json_string(commits->listing, "summary", ""));
    cJSON_ArrayForEach (move, commits->moves)
        plan_ref(answer, move, new_ids);
    if (json_get(commits->listing, "elsewhere"))
        g_string_append_printf(answer->said, " %s", json_string(commits->listing, "elsewhere", ""));
    say_submodules(answer, changes);
    json_set_copy(answer->fact, "steps", answer->steps);
    json_set_copy(answer->fact, "follows", json_get(followed, "ref"));
    return TRUE;
}

/* What was accepted earlier, and is in the commits, no longer waits for a commit of the user's. */
static void mark_committed(Workspace *ws, Answer *answer)
{
    g_autoptr(GPtrArray) accepted = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_ACCEPT);
    cJSON *ids = cJSON_AddArrayToObject(answer->fact, "accepted");

    for (guint i = 0; i < accepted->len; i++) {
        LedgerEdit *edit = accepted->pdata[i];
        if (!g_hash_table_contains(answer->settled, edit->path))
            continue;
        edit->kind = EDIT_COMMITTED;
        ledger_save_edit(ws->ledger, edit);
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)edit->id));
    }
}

static gboolean decide_take(Workspace *ws, gpointer data, GError **error)
{
    Answer *answer = data;
    const Commits *commits = answer->commits;
    const char *head = json_string(commits->record, "head", commits->own);
    gint64 batch = ledger_new_batch(ws->ledger);
    /* On a branch that it has not moved, the agent stays. With reftable, HEAD is among the refs. */
    gboolean with_head = answer->bases || g_str_equal(head, commits->own) ||
                         ref_moves_find(commits->moves, "HEAD") ||
                         g_hash_table_find(ws->entries, has_table, NULL);

    if (!take_steps_run(ws, commits->quarantine->checkout, answer->steps, error))
        return FALSE;
    mark_committed(ws, answer);
    for (guint i = 0; i < answer->edits->len; i++) {
        LedgerEdit taken = *(LedgerEdit *)answer->edits->pdata[i];
        taken.id = 0;
        taken.kind = EDIT_COMMITTED;
        taken.batch = batch;
        ledger_save_edit(ws->ledger, &taken);
    }
    if (!drop_view_refs(commits, with_head, EDIT_COMMITTED, batch, error) ||
        (answer->bases && !move_session(ws, answer, batch, error)))
        return FALSE;
    gitlayer_expect_head(ws);
    save_answer(ws, answer, EDIT_COMMITTED, batch);
    return TRUE;
}

/* New entries have no size or time, and some of git's commands would call those files changed. */
void commits_refresh_index(const Commits *commits, const cJSON *steps)
{
    g_autoptr(GString) said =
        json_get(steps, "index")->child
            ? checkout_run(commits->quarantine->checkout, &(CheckoutRun){ 0 },
                           CHILD_ARGV("update-index", "-q", "--refresh"), NULL)
            : NULL;
}

static gboolean take(Workspace *ws, Answer *answer, const char *id, GError **error)
{
    if (!begin_answer(ws, answer, id, EDIT_ACCEPT, error))
        return FALSE;
    if (json_get(answer->commits->listing, "obstacle"))
        return error_set(error, BELAY_ERROR_CONFLICT, "%s",
                         json_string(answer->commits->listing, "obstacle", ""));
    answer->settled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    answer->steps = take_steps_new();
    if (!plan_take(ws, answer, error))
        return sync_abort(ws);
    take_steps_journal(ws, answer->steps);
    return apply_edits(ws, answer->edits, decide_take, answer, error);
}

char *workspace_take_commits(Workspace *ws, const char *id, GError **error)
{
    g_auto(Answer) answer = { .said = g_string_new(NULL) };

    if (!take(ws, &answer, id, error)) {
        g_prefix_error(error, "No commit was taken. ");
        return NULL;
    }
    commits_refresh_index(answer.commits, answer.steps);
    return g_utf8_make_valid(answer.said->str, -1);
}

/* Rejecting */

char *workspace_reject_commits(Workspace *ws, const char *id, GError **error)
{
    g_auto(Answer) answer = { .said = g_string_new(NULL) };

    if (!begin_answer(ws, &answer, id, EDIT_REJECT, error))
        return NULL;
    g_autofree char *all = commits_name_all(answer.commits);
    g_autofree char *loose = commits_name_loose(answer.commits);
    gint64 batch = ledger_new_batch(ws->ledger);
    gboolean ok = drop_view_refs(answer.commits, TRUE, EDIT_REJECT, batch, error);
    json_set_string(answer.fact, "loose", loose);
    save_answer(ws, &answer, EDIT_REJECT, batch);
    const char *caution = commits_are_unfinished(answer.commits)
                              ? " It is as git left it half-way, so it may hold conflict markers "
                                "or lack later commits."
                              : "";
    return sync_end(ws, ok, error)
               ? g_strdup_printf("Rejected %s. What is pending in files stays pending.%s", all,
                                 caution)
               : NULL;
}
