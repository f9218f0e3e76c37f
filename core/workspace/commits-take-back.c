/* Takes back the last answer about the agent's commits, by the batch and the fact that
 * commits-answer.c describes. */
#include "core/workspace/commits-private.h"
#include "core/workspace/take-steps.h"

typedef struct {
    Commits *commits;
    GPtrArray *batch; /* All edits of the answer. */
    cJSON *fact;
    GPtrArray *edits;     /* Those of the real files. */
    cJSON *steps;         /* What is to run. */
    gboolean is_outdated; /* The view's git files of the batch cannot go back. */
} TakeBack;

static void take_back_clear(TakeBack *back)
{
    g_clear_pointer(&back->commits, commits_free);
    g_clear_pointer(&back->edits, g_ptr_array_unref);
    g_clear_pointer(&back->batch, g_ptr_array_unref);
    cJSON_Delete(back->fact);
    cJSON_Delete(back->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TakeBack, take_back_clear)

static cJSON *load_fact(Workspace *ws, const GPtrArray *batch)
{
    g_autofree char *name =
        batch->len ? commits_fact_name(((LedgerEdit *)batch->pdata[0])->batch) : NULL;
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

/* A reftable holds all refs in one, so the agent's can go back only if neither side has changed a
 * ref since. Any change rewrites the list of tables. */
static gboolean check_tables(Workspace *ws, TakeBack *back, GError **error)
{
    gboolean changed;

    for (guint i = 0; i < back->batch->len; i++) {
        const LedgerEdit *edit = back->batch->pdata[i];
        if (!gitlayer_within(edit->path) || !g_str_has_suffix(edit->path, "/reftable/tables.list"))
            continue;
        LedgerEntry *entry = sync_entry(ws, edit->path, error);
        if (!entry || !absorb_real(ws, entry, &changed, error))
            return FALSE;
        back->is_outdated |=
            entry_is_pending(entry) || !version_alike(&entry->real, &edit->before.base);
    }
    return TRUE;
}

/* What the agent has done to its refs since then stands. If that is nothing, the index goes back
 * with HEAD, since even `git status` rewrites it. */
static gboolean restore_view_refs(Workspace *ws, TakeBack *back, GError **error)
{
    const GPtrArray *batch = back->batch;
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    gboolean changed, has_moved = FALSE;

    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (!commits_answer_covers(entry, TRUE))
            continue;
        has_moved |= !is_index(entry);
        if (!absorb_real(ws, entry, &changed, error))
            return FALSE;
        entry->base = entry->real;
        if (!sync_settle(ws, entry, error))
            return FALSE;
    }
    if (!check_tables(ws, back, error))
        return FALSE;
    for (guint i = 0; !back->is_outdated && i < batch->len; i++) {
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

static void restore_moves(Workspace *ws, const TakeBack *back)
{
    cJSON *record = back->commits->record, *moves = json_get(record, "moves");
    const cJSON *answered = json_get(back->fact, "moves"), *move;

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

static gboolean move_session_back(Workspace *ws, const TakeBack *back, GError **error)
{
    const cJSON *session = json_get(back->fact, "session");

    if (!session || !json_is(session, "ref", ws->branch->ref))
        return TRUE;
    for (guint i = 0; i < back->batch->len; i++) {
        const LedgerEdit *edit = back->batch->pdata[i];
        if (is_base_move(edit) && (!sync_entry(ws, edit->path, error) ||
                                   !branch_move_base(ws, edit->path, &edit->before.work, error)))
            return FALSE;
    }
    gboolean away = !json_is(session, "left_ref", back->commits->head);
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
    TakeBack *back = data;

    if (!take_steps_run(ws, back->commits->quarantine->checkout, back->steps, error) ||
        !move_session_back(ws, back, error) || !restore_view_refs(ws, back, error))
        return FALSE;
    gitlayer_expect_head(ws);
    restore_moves(ws, back);
    mark_accepted(ws, json_get(back->fact, "accepted"));
    ledger_delete_edits(ws->ledger, back->batch);
    return TRUE;
}

static gboolean can_move_back(const TakeBack *back, const cJSON *step, GError **error)
{
    const char *ref = json_string(step, "ref", "");
    gboolean was_followed = json_is(back->fact, "follows", ref);

    if (!ref_moves_find(json_get(back->fact, "moves"), ref))
        return TRUE; /* A backup goes if it is still there. */
    g_autofree char *obstacle =
        commits_find_obstacle(back->commits, ref, json_string(step, "after", NULL));
    if (obstacle)
        return error_set(error, BELAY_ERROR_CONFLICT, "%s", obstacle);
    return was_followed == g_str_equal(ref, back->commits->head) ||
           error_set(error, BELAY_ERROR_CONFLICT, "Switch %s %s first.",
                     was_followed ? "back to" : "away from", commits_ref_name(ref));
}

static gboolean plan_back(TakeBack *back, GError **error)
{
    const cJSON *steps = json_get(back->fact, "steps");
    const cJSON *refs = json_get(steps, "refs"), *step;

    cJSON_ArrayForEach (step, refs)
        if (!can_move_back(back, step, error))
            return FALSE;
    back->steps = steps ? take_steps_reverse(back->commits->quarantine->checkout, steps, error)
                        : take_steps_new();
    if (!back->steps)
        return FALSE;
    if (cJSON_GetArraySize(json_get(back->steps, "index")) !=
        cJSON_GetArraySize(json_get(steps, "index")))
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "You have staged edits of files that the commits changed. Unstage them "
                         "first.");
    back->edits = g_ptr_array_new();
    for (guint i = 0; i < back->batch->len; i++)
        if (*((LedgerEdit *)back->batch->pdata[i])->temporary)
            g_ptr_array_add(back->edits, back->batch->pdata[i]);
    return TRUE;
}

static gboolean take_back(Workspace *ws, TakeBack *back, GError **error)
{
    if (!sync_begin(ws, error) || !(back->commits = commits_open(ws, error)))
        return FALSE;
    back->batch = ledger_edits(ws->ledger, EDITS_LAST_REVIEW, 0);
    if (!(back->fact = load_fact(ws, back->batch)))
        return error_set(error, BELAY_ERROR_NOT_FOUND, "Your last answer was about none.");
    if (!commits_read_refs(back->commits, error) || !plan_back(back, error))
        return FALSE;
    take_steps_journal(ws, back->steps);
    return review_reverse(ws, back->edits, decide_back, back, error);
}

char *workspace_take_back_commits(Workspace *ws, GError **error)
{
    g_auto(TakeBack) back = { 0 };

    if (!take_back(ws, &back, error)) {
        g_prefix_error(error, "The commits stay as they are. ");
        return NULL;
    }
    commits_refresh_index(back.commits, back.steps);
    if (back.is_outdated && json_get(back.fact, "loose"))
        return g_strdup_printf(
            "Took back the rejection, but could not bring back %s: this repository keeps its refs "
            "in a reftable, which has changed since.%s",
            json_string(back.fact, "loose", ""),
            json_get(back.fact, "moves")->child ? " The agent's other commits wait again." : "");
    return g_strdup(
        json_get(back.fact, "steps")
            ? "Your branches are back where they were, and the agent's commits wait again."
            : "Took back the rejection, so the agent's commits wait again.");
}
