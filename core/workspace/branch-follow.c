/* Decides, at each refresh, whether the view follows the user's HEAD or stays on its branch. */
#include "core/base/birth.h"
#include "core/base/child.h"
#include "core/base/text.h"
#include "core/workspace/branch-private.h"

#define FACT "branch-1" /* "SINCE AWAY TIP REF" */
#define REMOTE_PREFIX "refs/remotes/"
#define CREATED_FROM "branch: Created from "

enum {
    MAX_BRANCHINGS = 8 /* Of branches that were each made from the one before. */
};

static const char *name_of(const char *ref)
{
    return g_str_has_prefix(ref, BRANCH_PREFIX) ? ref + strlen(BRANCH_PREFIX) : ref;
}

static char *head_text(const CheckoutHead *head)
{
    return g_strdup_printf("%s %s", head->ref ? head->ref : "", head->commit ? head->commit : "");
}

static CheckoutHead users_head(const Workspace *ws)
{
    return checkout_head(repository_checkout(ws->repository));
}

static char *find_tip(const Workspace *ws)
{
    return checkout_commit_of(repository_checkout(ws->repository), ws->branch->ref);
}

/* Storing */

static void tell_repository(Workspace *ws)
{
    const SessionBranch *branch = ws->branch;

    repository_stand_at(ws->repository, branch->ref, branch->away ? branch->tip : NULL);
}

void branch_load(Workspace *ws)
{
    g_autofree char *fact = ledger_get(ws->ledger, FACT);
    g_auto(GStrv) fields = g_strsplit(fact ? fact : "", " ", 4);
    gboolean is_kept = g_strv_length(fields) == 4;

    if (!ws->branch) {
        ws->branch = g_new0(SessionBranch, 1);
        ws->branch->originals = -1;
    }
    SessionBranch *branch = ws->branch;
    branch->since_ns = is_kept ? g_ascii_strtoll(fields[0], NULL, 10) : 0;
    branch->away = is_kept && g_str_equal(fields[1], "away");
    text_assign(&branch->tip, is_kept ? fields[2] : NULL);
    text_assign(&branch->ref, is_kept ? fields[3] : NULL);
    g_clear_pointer(&branch->judged, g_free);
    tell_repository(ws);
}

void branch_free(SessionBranch *branch)
{
    g_auto(Fd) originals = branch->originals;

    g_free(branch->ref);
    g_free(branch->tip);
    g_free(branch->judged);
    g_free(branch);
}

void branch_set(Workspace *ws, const char *ref, const char *tip, gboolean away)
{
    SessionBranch *branch = ws->branch;
    gboolean same_branch = g_strcmp0(ref, branch->ref) == 0;

    if (same_branch && g_str_equal(tip, branch->tip) && away == branch->away)
        return;
    /* By the clock of the files, with which it is compared. */
    if (!same_branch)
        branch->since_ns = tree_fence(ws->home, "branch-clock");
    text_assign(&branch->ref, ref);
    text_assign(&branch->tip, tip);
    branch->away = away;
    branch->epoch = 0;
    g_autofree char *fact = g_strdup_printf("%" G_GINT64_FORMAT " %s %s %s", branch->since_ns,
                                            away ? "away" : "here", branch->tip, branch->ref);
    ledger_set(ws->ledger, FACT, fact);
    tell_repository(ws);
}

static void join(Workspace *ws, const CheckoutHead *head)
{
    if (ws->branch->away)
        pins_release(ws);
    branch_set(ws, head->ref ? head->ref : "", head->commit ? head->commit : "", FALSE);
}

gboolean workspace_keep_to_branch(Workspace *ws, GError **error)
{
    if (ws->branch->ref || !repository_git_dir(ws->repository))
        return TRUE;
    g_auto(CheckoutHead) head = users_head(ws);
    g_autofree char *shown = ledger_get(ws->ledger, "head"); /* See repository_head(). */
    g_auto(GStrv) fields = g_strsplit(shown ? shown : "", " ", 3);

    if (g_strv_length(fields) == 3 && g_hash_table_size(ws->entries))
        branch_set(ws, fields[1], fields[2], FALSE);
    else
        join(ws, &head);
    return ledger_commit(ws->ledger, error) || sync_abort(ws);
}

/* Where the user is */

static gint64 birth_ns(const Checkout *checkout, const char *folder, const char *ref)
{
    g_autofree char *file = g_build_filename(checkout->common_dir, folder, ref, NULL);

    return birth_time_ns(AT_FDCWD, file);
}

/* The entries of a ref's log, the newest first, one a line. NULL if git cannot give them. */
static GString *read_log(const Workspace *ws, const char *ref, const char *format)
{
    return checkout_ask(repository_checkout(ws->repository),
                        CHILD_ARGV("log", "--walk-reflogs", "--no-show-signature", "--date=unix",
                                   format, ref, "--"),
                        NULL);
}

/* The name that git noted as the start of the branch `name`, whose log begins with `subject`; or
 * NULL. For HEAD or an id it is where the user stood at their first checkout of `name` since
 * `seconds`. */
static char *find_start(const Workspace *ws, const char *name, const char *subject, gint64 seconds)
{
    if (!g_str_has_prefix(subject, CREATED_FROM))
        return NULL;
    const char *noted = subject + strlen(CREATED_FROM);
    g_autofree char *base = g_strndup(noted, strcspn(noted, "^~"));
    if (!g_regex_match_simple("^(HEAD|@|[0-9a-f]{7,})$", base, G_REGEX_RAW, 0))
        return g_steal_pointer(&base);
    g_autoptr(GString) log = read_log(ws, "HEAD", "--format=%gd %gs");
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("^HEAD@\\{(\\d+)\\} checkout: moving from (\\S+) to %s$", escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *start = NULL;

    for (g_regex_match(regex, log ? log->str : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *time = g_match_info_fetch(match, 1);

        if (g_ascii_strtoll(time, NULL, 10) < seconds)
            break;
        g_free(start);
        start = g_match_info_fetch(match, 2);
    }
    return start;
}

/* The local branch that `start` names. The session's own is also named by its copy on a remote.
 * NULL for another remote branch, a tag, an id, or what is gone. */
static char *find_branch(const Workspace *ws, const char *start)
{
    const Checkout *checkout = repository_checkout(ws->repository);
    g_autofree char *local = g_strconcat(BRANCH_PREFIX, name_of(start), NULL);
    g_autofree char *commit = checkout_commit_of(checkout, local);

    if (commit)
        return g_steal_pointer(&local);
    g_autoptr(GString) full = checkout_ask(
        checkout, CHILD_ARGV("rev-parse", "-q", "--verify", "--symbolic-full-name", start), NULL);
    const char *ref = full ? g_strchomp(full->str) : "";
    const char *remote_end =
        g_str_has_prefix(ref, REMOTE_PREFIX) ? strchr(ref + strlen(REMOTE_PREFIX), '/') : NULL;

    if (remote_end && g_str_equal(remote_end + 1, name_of(ws->branch->ref)))
        return g_strdup(ws->branch->ref);
    return g_str_has_prefix(ref, BRANCH_PREFIX) ? g_strdup(ref) : NULL;
}

/* Whether the branch `ref` was made at `tip` since the session came to its own. An older branch at
 * the same commit does not count: that is how main looks from a branch that has no commits yet. Nor
 * does one that was made from anything but the session's branch or one that counts, as a hotfix is.
 */
static gboolean was_made_at(const Workspace *ws, const char *ref, const char *tip, int depth)
{
    const Checkout *checkout = repository_checkout(ws->repository);
    const gint64 since_ns = ws->branch->since_ns, second_ns = 1000000000;
    gint64 log_ns = birth_ns(checkout, "logs", ref);

    if (depth > MAX_BRANCHINGS || (log_ns && log_ns < since_ns))
        return FALSE;
    g_autoptr(GString) log = read_log(ws, ref, "--format=%H %gd %gs");
    const char *last = log ? strrchr(g_strchomp(log->str), '\n') : NULL;
    /* The oldest entry is "COMMIT NAME@{SECONDS} SUBJECT". */
    g_auto(GStrv) oldest = g_strsplit(last ? last + 1 : log ? log->str : "", " ", 3);
    const char *time = oldest[0] && oldest[1] ? strrchr(oldest[1], '{') : NULL;

    if (!time) { /* The repository keeps no logs. */
        g_autofree char *commit = checkout_commit_of(checkout, ref);
        return g_strcmp0(commit, tip) == 0 && birth_ns(checkout, "", ref) >= since_ns;
    }
    gint64 seconds = g_ascii_strtoll(time + 1, NULL, 10);
    if (!g_str_equal(oldest[0], tip) || seconds < since_ns / second_ns)
        return FALSE;
    g_autofree char *start = oldest[2] ? find_start(ws, name_of(ref), oldest[2], seconds) : NULL;
    if (!start)
        return TRUE;
    g_autofree char *parent = find_branch(ws, start);

    return parent &&
           (g_str_equal(parent, ws->branch->ref) || was_made_at(ws, parent, tip, depth + 1));
}

/* The commit at which the view stays; NULL if it follows the user. */
static char *tip_to_stay_at(const Workspace *ws, const CheckoutHead *head)
{
    const SessionBranch *branch = ws->branch;

    if (!branch->ref || !*branch->ref || g_strcmp0(head->ref, branch->ref) == 0)
        return NULL;
    g_autofree char *tip = find_tip(ws), *text = head_text(head);
    gboolean is_known = branch->away && g_strcmp0(text, branch->judged) == 0;
    return tip && (is_known || !head->ref || !was_made_at(ws, head->ref, tip, 0))
               ? g_steal_pointer(&tip)
               : NULL;
}

char *branch_tip_if_away(Workspace *ws)
{
    g_auto(CheckoutHead) head = ws->branch->ref ? users_head(ws) : (CheckoutHead){ 0 };

    return tip_to_stay_at(ws, &head);
}

gboolean branch_is_as_pinned(Workspace *ws)
{
    g_autofree char *tip = ws->branch->away ? branch_tip_if_away(ws) : NULL;

    return tip && g_str_equal(tip, ws->branch->tip);
}

const char *workspace_branch(Workspace *ws)
{
    const char *ref = ws->branch->ref;

    return !ref ? NULL : *ref ? name_of(ref) : "detached";
}

gboolean workspace_take_displacement(Workspace *ws)
{
    gboolean displaced = ws->branch->displaced;

    ws->branch->displaced = FALSE;
    return displaced;
}

const char *workspace_branch_left(Workspace *ws)
{
    return ws->branch->away ? name_of(ws->branch->ref) : NULL;
}

gboolean workspace_branch_has_moved(Workspace *ws)
{
    const SessionBranch *branch = ws->branch;

    if (!branch->ref)
        return FALSE;
    g_auto(CheckoutHead) head = users_head(ws);
    if (!branch->away)
        return !g_str_equal(head.ref ? head.ref : "", branch->ref);
    g_autofree char *text = head_text(&head), *tip = find_tip(ws);
    return g_strcmp0(text, branch->judged) != 0 || g_strcmp0(tip, branch->tip) != 0;
}

/* Following */

static void tell_of_leaving(Workspace *ws, const CheckoutHead *head)
{
    const char *own = name_of(ws->branch->ref);
    const char *other = head->ref ? name_of(head->ref) : "a detached HEAD";

    ws_notice(ws, TELL_USER,
              "You have switched to %s. This session stays on %s, and the agent sees that branch.",
              other, own);
    ws_notice(ws, TELL_MODEL,
              "The user has switched to %s for other work. Your view stays on %s, so go on. Only a "
              "command that ran during the switch, or runs on the host, sees their files.",
              other, own);
}

static void tell_if_back(Workspace *ws, const CheckoutHead *head)
{
    if (ws->branch->away && g_strcmp0(head->ref, ws->branch->ref) == 0)
        ws_notice(ws, TELL_MODEL, "The user is back on %s, so your view shows their files again.",
                  name_of(head->ref));
}

/* A renamed branch is gone too, but then nothing else changes. */
static void tell_if_gone(Workspace *ws, const CheckoutHead *head)
{
    SessionBranch *branch = ws->branch;

    if (g_str_equal(head->ref ? head->ref : "", branch->ref) || !*branch->tip ||
        g_strcmp0(head->commit, branch->tip) == 0)
        return;
    g_autofree char *tip = *branch->ref ? find_tip(ws) : NULL;
    branch->displaced |= !tip;
    if (!tip && *branch->ref)
        ws_notice(ws, TELL_BOTH,
                  "The branch %s is gone, so the view now follows the real files, and what is "
                  "pending is merged with them.",
                  name_of(branch->ref));
}

static gboolean stay(Workspace *ws, const CheckoutHead *head, const char *tip, DormantNews *news,
                     GError **error)
{
    g_autoptr(GError) failure = NULL;
    gboolean was_away = ws->branch->away;

    if (pins_update(ws, tip, head->commit, news, &failure)) {
        if (!was_away)
            tell_of_leaving(ws, head);
        branch_set(ws, ws->branch->ref, tip, TRUE);
        return TRUE;
    }
    if (!error_is(failure, BELAY_ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    /* Failing instead would leave the user no way to review what is pending. */
    ws_notice(ws, TELL_BOTH,
              "git cannot give the files of %s, so the view now follows the real files, and what "
              "is pending is merged with them. %s",
              name_of(ws->branch->ref), failure->message);
    ws->branch->displaced = TRUE;
    pins_release(ws);
    join(ws, head);
    return TRUE;
}

gboolean branch_follow(Workspace *ws, DormantNews *news, GError **error)
{
    SessionBranch *branch = ws->branch;

    if (!branch->ref) {
        branch->seen_ns = ws->fence_ns;
        return TRUE;
    }
    /* The epoch is read first, so that a change from here on is seen by the next refresh. */
    guint epoch = branch->away ? watch_epoch(ws_watch(ws)) : 0;
    g_auto(CheckoutHead) head = users_head(ws);
    g_autofree char *tip = tip_to_stay_at(ws, &head), *text = head_text(&head);

    if (tip && epoch && epoch == branch->epoch && g_strcmp0(text, branch->judged) == 0 &&
        g_str_equal(tip, branch->tip))
        return TRUE;
    if (tip && !stay(ws, &head, tip, news, error))
        return FALSE;
    if (!tip) {
        tell_if_back(ws, &head);
        tell_if_gone(ws, &head);
        join(ws, &head);
    }
    text_assign(&branch->judged, text);
    branch->seen_ns = ws->fence_ns;
    branch->epoch = epoch;
    return TRUE;
}

/* Bringing the session here */

/* Call it after sync_begin(); it ends with another. */
static gboolean bring(Workspace *ws, GError **error)
{
    g_auto(CheckoutHead) head = users_head(ws);

    if (!ws->branch->away)
        return TRUE;
    ws_notice(
        ws, TELL_MODEL,
        "The user brought your change from %s to %s, so the view now has that branch's files. "
        "Read a file again before you change it.",
        name_of(ws->branch->ref), head.ref ? name_of(head.ref) : "their detached HEAD");
    join(ws, &head);
    return sync_begin(ws, error) || sync_abort(ws);
}

gboolean workspace_bring_here(Workspace *ws, GError **error)
{
    return sync_begin(ws, error) && bring(ws, error);
}

gboolean branch_bring_edits(Workspace *ws, const Selection *selection, GPtrArray *edits,
                            Outcome *outcome, GError **error)
{
    if (!selection->brings_here)
        return error_set(error, BELAY_ERROR_WAITING,
                         "Nothing was applied: the change is for %s, and you have switched away.",
                         name_of(ws->branch->ref));
    outcome->brought_from = g_strdup(name_of(ws->branch->ref));
    for (guint i = 0; i < edits->len; i++) {
        LedgerEdit *edit = edits->pdata[i];
        const LedgerEntry *entry = g_hash_table_lookup(ws->entries, edit->path);
        edit->before.work = version_if_file(&entry->real);
    }
    if (!bring(ws, error))
        return FALSE;
    for (guint i = edits->len; i-- > 0;) {
        LedgerEdit *edit = edits->pdata[i];
        const LedgerEntry *entry = sync_entry(ws, edit->path, error);
        MergeResult merged;
        if (!entry)
            return FALSE;
        Version here = version_if_file(&entry->real);
        if (!merge_versions(&ws->store, &edit->before.work, &edit->after.work, &here, OVERLAP_MARK,
                            &merged, error))
            return FALSE;
        gboolean collides = !merged.clean || entry_in_conflict(entry);
        edit->after.work = merged.version;
        if (collides)
            outcome_add_conflict(outcome, edit->path);
        if (collides || version_alike(&merged.version, &here))
            g_ptr_array_remove_index(edits, i);
    }
    return TRUE;
}
