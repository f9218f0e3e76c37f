/* Taking the agent's commits, rejecting them, and taking either back.
 *
 * Each answer is a batch of the ledger, like any accept or reject. Its edits are the real files
 * that followed the branch, the files of refs that left the view, and, with no `temporary`, what
 * the pending change was a change to before the session went to another branch. A fact holds the
 * rest:
 *
 *     moves     As ref-moves.h had them.
 *     steps     See take-steps.h. A reject has none.
 *     follows   The ref that the user's files followed.
 *     session   { ref, tip, left_ref, left_tip }, if the session went to the agent's branch.
 *     accepted  The ids of the earlier accepts that the commits hold. */
#include "core/base/child.h"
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
    GPtrArray *batch;    /* All edits of an answer that is being taken back. */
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
    g_clear_pointer(&answer->batch, g_ptr_array_unref);
    cJSON_Delete(answer->steps);
    g_string_free(answer->said, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Answer, answer_clear)

static char *fact_name(gint64 batch)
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
    if (g_strcmp0(json_string(listing, "id", ""), id) != 0)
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
    const char *inner = gitlayer_within(path);

    return inner && is_packed(inner) && entry_is_pending(entry);
}

static gboolean has_table(gpointer path, gpointer entry, gpointer unused)
{
    return has_packed_refs(path, entry, unused) && !g_str_has_suffix(path, "/packed-refs");
}

/* The stash and what was fetched are no part of an answer, unless they went into packed-refs. */
static gboolean is_answered(const LedgerEntry *entry, gboolean with_head)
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

/* Lets the user's branches and tags show in the view. A packed file of refs would be out of date by
 * the time that it was put back, so then none is kept for that. */
static void drop_view_refs(Workspace *ws, gboolean with_head, EditKind kind, gint64 batch)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean keeps = !g_hash_table_find(ws->entries, has_packed_refs, NULL);

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (!is_answered(entry, with_head))
            continue;
        LedgerEdit edit = { .kind = kind, .batch = batch, .path = entry->path };
        edit.before.work = entry->work;
        if (keeps)
            ledger_save_edit(ws->ledger, &edit);
        sync_drop(ws, entry);
    }
    ledger_forget_steps(ws->ledger, ".git");
    ledger_forget_steps(ws->ledger, OUTER_GIT);
}

static void save_answer(Workspace *ws, const Answer *answer, EditKind kind, gint64 batch)
{
    g_autofree char *name = fact_name(batch), *text = json_print(answer->fact);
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
    drop_view_refs(ws, with_head, EDIT_COMMITTED, batch);
    if (answer->bases && !move_session(ws, answer, batch, error))
        return FALSE;
    gitlayer_expect_head(ws);
    save_answer(ws, answer, EDIT_COMMITTED, batch);
    return TRUE;
}

/* New entries have no size or time, and some of git's commands would call those files changed. */
static char *finish(Answer *answer)
{
    g_autoptr(GString) said =
        json_get(answer->steps, "index")->child
            ? checkout_run(answer->commits->quarantine->checkout, &(CheckoutRun){ 0 },
                           CHILD_ARGV("update-index", "-q", "--refresh"), NULL)
            : NULL;

    return g_utf8_make_valid(answer->said->str, -1);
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

    if (take(ws, &answer, id, error))
        return finish(&answer);
    g_prefix_error(error, "No commit was taken. ");
    return NULL;
}

/* Rejecting */

char *workspace_reject_commits(Workspace *ws, const char *id, GError **error)
{
    g_auto(Answer) answer = { .said = g_string_new(NULL) };

    if (!begin_answer(ws, &answer, id, EDIT_REJECT, error))
        return NULL;
    g_autofree char *all = commits_name_all(answer.commits);
    gint64 batch = ledger_new_batch(ws->ledger);
    drop_view_refs(ws, TRUE, EDIT_REJECT, batch);
    save_answer(ws, &answer, EDIT_REJECT, batch);
    return sync_end(ws, TRUE, error)
               ? g_strdup_printf("Rejected %s. What is pending in files stays pending.", all)
               : NULL;
}

/* Taking back */

static cJSON *load_fact(Workspace *ws, const GPtrArray *batch)
{
    g_autofree char *name = batch->len ? fact_name(((LedgerEdit *)batch->pdata[0])->batch) : NULL;
    g_autofree char *text = name ? ledger_get(ws->ledger, name) : NULL;

    return text ? cJSON_Parse(text) : NULL;
}

gboolean workspace_last_answered_commits(Workspace *ws)
{
    g_autoptr(GPtrArray) batch = ledger_edits(ws->ledger, EDITS_LAST_REVIEW, 0);
    g_autoptr(cJSON) fact = load_fact(ws, batch);

    return fact != NULL;
}

static gboolean is_index(const LedgerEntry *entry)
{
    return g_str_equal(path_name(entry->path), "index") && !strstr(entry->path, "/refs/");
}

/* What the agent has done to its refs since then stands. If that is nothing, the index goes back
 * with HEAD, since even `git status` rewrites it. */
static gboolean restore_view_refs(Workspace *ws, const GPtrArray *batch, GError **error)
{
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean changed, has_moved = FALSE;

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (!is_answered(entry, TRUE))
            continue;
        has_moved |= !is_index(entry);
        if (!absorb_real(ws, entry, &changed, error))
            return FALSE;
        entry->base = entry->real;
        if (!sync_settle(ws, entry, error))
            return FALSE;
    }
    for (guint i = 0; i < batch->len; i++) {
        const LedgerEdit *edit = batch->pdata[i];
        if (!gitlayer_within(edit->path))
            continue;
        LedgerEntry *entry = sync_entry(ws, edit->path, error);
        gboolean is_the_users =
            entry && (!entry_is_pending(entry) || (is_index(entry) && !has_moved));
        if (!entry || !absorb_real(ws, entry, &changed, error) ||
            (is_the_users &&
             !sync_set_work(ws, entry, &(EditSide){ entry->real, edit->before.work }, error)))
            return FALSE;
    }
    return TRUE;
}

static void restore_moves(Workspace *ws, const Answer *answer)
{
    cJSON *record = answer->commits->record, *moves = json_get(record, "moves");
    const cJSON *answered = json_get(answer->fact, "moves"), *move;

    cJSON_ArrayForEach (move, answered) {
        cJSON *later = ref_moves_find(moves, json_string(move, "ref", ""));
        if (later) {
            cJSON_DeleteItemFromObjectCaseSensitive(later, "from");
            json_set_copy(later, "from", json_get(move, "from"));
        } else {
            cJSON_AddItemToArray(moves, later = cJSON_Duplicate(move, TRUE));
            json_set_bool(later, "aside", TRUE); /* Until it is found in the view again. */
        }
    }
    json_set_string(record, "digest", "?");
    ref_moves_save(ws, record);
}

static void mark_accepted(Workspace *ws, const cJSON *ids)
{
    g_autoptr(GPtrArray) committed = ledger_edits(ws->ledger, EDITS_OF_KIND, EDIT_COMMITTED);
    const cJSON *id = ids ? ids->child : NULL; /* In the order of the edits. */

    for (guint i = 0; id && i < committed->len; i++) {
        LedgerEdit *edit = committed->pdata[i];
        if (edit->id != (gint64)id->valuedouble)
            continue;
        edit->kind = EDIT_ACCEPT;
        ledger_save_edit(ws->ledger, edit);
        id = id->next;
    }
}

static gboolean is_base_move(const LedgerEdit *edit)
{
    return !*edit->temporary && !classify_is_git(edit->path);
}

static gboolean move_session_back(Workspace *ws, const Answer *answer, GError **error)
{
    const cJSON *session = json_get(answer->fact, "session");

    if (!session || !json_is(session, "ref", ws->branch->ref))
        return TRUE;
    for (guint i = 0; i < answer->batch->len; i++) {
        const LedgerEdit *edit = answer->batch->pdata[i];
        if (is_base_move(edit) && (!sync_entry(ws, edit->path, error) ||
                                   !branch_move_base(ws, edit->path, &edit->before.work, error)))
            return FALSE;
    }
    gboolean away = !json_is(session, "left_ref", answer->commits->head);
    if (away)
        pins_renew_git_state(ws);
    else
        pins_release(ws);
    branch_set(ws, json_string(session, "left_ref", ""), json_string(session, "left_tip", ""),
               away);
    return TRUE;
}

static gboolean decide_back(Workspace *ws, gpointer data, GError **error)
{
    const Answer *answer = data;

    if (!take_steps_run(ws, answer->commits->quarantine->checkout, answer->steps, error) ||
        !move_session_back(ws, answer, error) || !restore_view_refs(ws, answer->batch, error))
        return FALSE;
    gitlayer_expect_head(ws);
    restore_moves(ws, answer);
    mark_accepted(ws, json_get(answer->fact, "accepted"));
    ledger_delete_edits(ws->ledger, answer->batch);
    return TRUE;
}

static gboolean can_move_back(const Answer *answer, const cJSON *step, GError **error)
{
    const char *ref = json_string(step, "ref", "");
    gboolean was_followed = json_is(answer->fact, "follows", ref);

    if (!ref_moves_find(json_get(answer->fact, "moves"), ref))
        return TRUE; /* A backup goes if it is still there. */
    g_autofree char *obstacle =
        commits_find_obstacle(answer->commits, ref, json_string(step, "after", NULL));
    if (obstacle)
        return error_set(error, BELAY_ERROR_CONFLICT, "%s", obstacle);
    return was_followed == g_str_equal(ref, answer->commits->head) ||
           error_set(error, BELAY_ERROR_CONFLICT, "Switch %s %s first.",
                     was_followed ? "back to" : "away from", commits_ref_name(ref));
}

static gboolean plan_back(Answer *answer, GError **error)
{
    const cJSON *steps = json_get(answer->fact, "steps");
    const cJSON *refs = json_get(steps, "refs"), *step;

    cJSON_ArrayForEach (step, refs)
        if (!can_move_back(answer, step, error))
            return FALSE;
    answer->steps = steps ? take_steps_reverse(answer->commits->quarantine->checkout, steps, error)
                          : take_steps_new();
    if (!answer->steps)
        return FALSE;
    if (cJSON_GetArraySize(json_get(answer->steps, "index")) !=
        cJSON_GetArraySize(json_get(steps, "index")))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "You have staged edits of files that the commits changed. Unstage them "
                         "first.");
    answer->edits = g_ptr_array_new();
    for (guint i = 0; i < answer->batch->len; i++)
        if (*((LedgerEdit *)answer->batch->pdata[i])->temporary)
            g_ptr_array_add(answer->edits, answer->batch->pdata[i]);
    g_string_assign(answer->said,
                    steps ? "Your branches are back where they were, and the agent's "
                            "commits wait again."
                          : "Took back the rejection, so the agent's commits wait again.");
    return TRUE;
}

static gboolean take_back(Workspace *ws, Answer *answer, GError **error)
{
    if (!sync_begin(ws, error) || !(answer->commits = commits_open(ws, error)))
        return FALSE;
    answer->batch = ledger_edits(ws->ledger, EDITS_LAST_REVIEW, 0);
    if (!(answer->fact = load_fact(ws, answer->batch)))
        return error_set(error, BELAY_ERROR_NOT_FOUND, "Your last answer was about none.");
    if (!commits_read_refs(answer->commits, error) || !plan_back(answer, error))
        return FALSE;
    take_steps_journal(ws, answer->steps);
    return review_reverse(ws, answer->edits, decide_back, answer, error);
}

char *workspace_take_back_commits(Workspace *ws, GError **error)
{
    g_auto(Answer) answer = { .said = g_string_new(NULL) };

    if (take_back(ws, &answer, error))
        return finish(&answer);
    g_prefix_error(error, "The commits stay as they are. ");
    return NULL;
}
