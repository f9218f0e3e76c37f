/* What waits for an answer, and what stands in the way of taking it. */
#include "core/workspace/commits-private.h"

const char *commits_ref_name(const char *ref)
{
    const char *kind_end =
        g_str_has_prefix(ref, "refs/") ? strchr(ref + strlen("refs/"), '/') : NULL;

    return kind_end ? kind_end + 1 : ref;
}

static gboolean folder_has(const char *name, gconstpointer folder)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

char *commits_find_obstacle(const Commits *commits, const char *ref, const char *expected)
{
    const Checkout *checkout = commits->quarantine->checkout;
    const char *operation = ref_moves_operation(folder_has, checkout->git_dir);
    const char *name = commits_ref_name(ref), *now = ref_moves_id(commits->refs, ref);
    const char *worktree = json_string(json_get(commits->refs, ref), "worktree", NULL);

    if (operation)
        return g_strdup_printf("Your git is in the middle of %s. Finish or abort that first.",
                               operation);
    if (g_strcmp0(now, expected) != 0 && now && expected)
        return g_strdup_printf("Your %s has moved meanwhile, from " SHORT_ID " to " SHORT_ID ".",
                               name, expected, now);
    if (g_strcmp0(now, expected) != 0)
        return g_strdup_printf("You have %s %s meanwhile.",
                               now ? "made your own" : "left or deleted", name);
    if (worktree && g_strcmp0(ref, commits->head) != 0)
        return g_strdup_printf("%s is checked out in another worktree, %s. Switch that one to "
                               "another branch first.",
                               name, worktree);
    if (branch_is_being_rebased(commits->ws, ref))
        return g_strdup_printf("A rebase of %s is in progress in another worktree.", name);
    return NULL;
}

static char *find_obstacle(const Commits *commits)
{
    const cJSON *move;

    if (json_get(commits->record, "problem"))
        return g_strdup_printf("git refuses what the agent left in the view's repository: %s",
                               json_string(commits->record, "problem", ""));
    if (json_get(commits->record, "busy"))
        return g_strdup_printf("The agent is in the middle of %s, and must finish that first.",
                               json_string(commits->record, "busy", ""));
    cJSON_ArrayForEach (move, commits->moves) {
        const char *ref = json_string(move, "ref", ""), *from = json_string(move, "from", NULL);
        g_autofree char *obstacle = commits_find_obstacle(commits, ref, from);
        gboolean has_moved = g_strcmp0(ref_moves_id(commits->refs, ref), from) != 0;
        if (obstacle)
            return g_strconcat(obstacle,
                               has_moved ? " Ask the agent to make its commits again on top of "
                                           "yours, or reject them."
                                         : "",
                               NULL);
        if (commits->ws->branch->away && g_strcmp0(ref, commits->head) == 0)
            return g_strdup_printf(
                "The agent has moved %s, to which you have switched away. Switch "
                "back to %s first.",
                commits_ref_name(ref), commits_ref_name(commits->own));
        if (!json_get(move, "to") && g_strcmp0(ref, commits->head) == 0)
            return g_strdup_printf("The agent has deleted or renamed %s, which you have checked "
                                   "out. Switch to another branch first.",
                                   commits_ref_name(ref));
    }
    return NULL;
}

static void describe_head(const Commits *commits, cJSON *listing)
{
    const char *head = json_string(commits->record, "head", commits->own);
    gboolean on_branch = g_str_has_prefix(head, "refs/");
    guint unnamed = json_int(commits->record, "unnamed", 0);

    if (on_branch && g_strcmp0(head, commits->head) != 0)
        json_set_printf(listing, "elsewhere", "The agent is on %s. Your files and HEAD stay on %s.",
                        commits_ref_name(head),
                        g_strcmp0(commits->head, "HEAD") == 0 ? "no branch"
                                                              : commits_ref_name(commits->head));
    else if (unnamed && !json_get(commits->record, "busy"))
        json_set_printf(listing, "elsewhere",
                        "The agent has %u commit%s on no branch. To take those, ask it to put them "
                        "on one.",
                        unnamed, unnamed == 1 ? "" : "s");
    if (unnamed && !json_get(commits->record, "busy"))
        json_set_number(listing, "unnamed", unnamed);
}

/* A digest of all that an answer would take out of the view; NULL if that is nothing. */
static char *identify(const Commits *commits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const cJSON *move;

    cJSON_ArrayForEach (move, commits->moves)
        g_string_append_printf(text, "%s %s %s\n", json_string(move, "ref", ""),
                               json_string(move, "from", ""), json_string(move, "to", ""));
    /* The record's digest covers the view's HEAD, and how far the operation has come. */
    if (json_get(commits->record, "busy") || json_int(commits->record, "unnamed", 0))
        g_string_append_printf(text, "loose %s\n", json_string(commits->record, "digest", ""));
    return text->len ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1) : NULL;
}

static gboolean list(Commits *commits, GError **error)
{
    g_autoptr(cJSON) listing = cJSON_CreateObject();
    g_autofree char *obstacle = find_obstacle(commits), *id = identify(commits);
    const cJSON *found = commits_are_waiting(commits) ? commits_rows(commits, id, error) : NULL;

    if (commits_are_waiting(commits) && !found)
        return FALSE;
    if (id)
        json_set_printf(listing, found ? "id" : "loose_id", "%.32s", id);
    if (found) {
        json_set_copy(listing, "summary", json_get(found, "summary"));
        json_set_copy(listing, "remade", json_get(found, "remade"));
        json_set_copy(listing, "rows", json_get(found, "rows"));
    }
    json_set_string(listing, "obstacle", obstacle);
    describe_head(commits, listing);
    commits->listing = listing->child ? g_steal_pointer(&listing) : NULL;
    return TRUE;
}

/* The user may have accepted the files, and committed them in their own way. */
static gboolean is_superseded(const Commits *commits, const cJSON *move)
{
    const char *now = ref_moves_id(commits->refs, json_string(move, "ref", ""));
    const char *to = json_string(move, "to", NULL);

    return g_strcmp0(now, to) == 0 || (now && to && !json_is(move, "from", now) &&
                                       commits_have_same_files(commits->quarantine, now, to));
}

gboolean commits_read_refs(Commits *commits, GError **error)
{
    if (!commits->quarantine && !(commits->quarantine = quarantine_open(commits->ws, ""))) {
        error_set(error, BELAY_ERROR_USAGE, "This project is not a git repository.");
        return FALSE;
    }
    if (!commits->refs)
        commits->refs = ref_moves_read_refs(commits->quarantine, error);
    return commits->refs != NULL;
}

static gboolean has_news(const cJSON *record)
{
    return json_get(record, "moves")->child || *json_string(record, "digest", "");
}

Commits *commits_open(Workspace *ws, GError **error)
{
    g_autoptr(Commits) commits = g_new0(Commits, 1);
    const cJSON *move;

    commits->ws = ws;
    commits->record = ref_moves_load(ws);
    commits->moves = cJSON_CreateArray();
    const cJSON *recorded = json_get(commits->record, "moves");
    g_auto(CheckoutHead) head = checkout_head(repository_checkout(ws->repository));
    commits->head = g_strdup(head.ref ? head.ref : "HEAD");
    commits->own = g_strdup(ws->branch->away ? ws->branch->ref : commits->head);
    if (!repository_git_dir(ws->repository))
        return g_steal_pointer(&commits);
    if (recorded->child && !commits_read_refs(commits, error))
        return NULL;
    cJSON_ArrayForEach (move, recorded)
        if (!is_superseded(commits, move))
            cJSON_AddItemToArray(commits->moves, cJSON_Duplicate(move, TRUE));
    return list(commits, error) ? g_steal_pointer(&commits) : NULL;
}

Commits *workspace_commits(Workspace *ws, GError **error)
{
    g_autoptr(cJSON) record = ref_moves_load(ws);

    if ((!ws->fresh || has_news(record)) && !sync_refresh(ws, error))
        return NULL;
    ref_moves_follow_view(ws);
    return ledger_commit(ws->ledger, error) || sync_abort(ws) ? commits_open(ws, error) : NULL;
}

Commits *workspace_peek_commits(const Project *project, const char *folder,
                                const Settings *settings)
{
    g_autoptr(Workspace) ws = ws_open_to_peek(project, folder, settings);
    Commits *commits = ws ? commits_open(ws, NULL) : NULL;

    if (commits)
        commits->owns_ws = g_steal_pointer(&ws) != NULL;
    return commits;
}

void commits_free(Commits *commits)
{
    if (commits->owns_ws)
        workspace_free(commits->ws);
    g_clear_pointer(&commits->quarantine, quarantine_free);
    cJSON_Delete(commits->record);
    cJSON_Delete(commits->refs);
    cJSON_Delete(commits->moves);
    cJSON_Delete(commits->listing);
    g_free(commits->head);
    g_free(commits->own);
    g_free(commits);
}

gboolean commits_are_waiting(const Commits *commits)
{
    return commits->moves->child != NULL;
}

gboolean commits_are_unfinished(const Commits *commits)
{
    return json_get(commits->record, "busy") != NULL;
}

char *commits_name_loose(const Commits *commits)
{
    const char *busy = json_string(commits->record, "busy", NULL);
    guint unnamed = json_int(commits->listing, "unnamed", 0);

    if (busy)
        return g_strconcat(busy, " that was not finished", NULL);
    return unnamed ? g_strdup_printf("%u commit%s on no branch", unnamed, unnamed == 1 ? "" : "s")
                   : NULL;
}

char *commits_name_all(const Commits *commits)
{
    const char *summary = json_string(commits->listing, "summary", NULL);
    g_autofree char *loose = commits_name_loose(commits);

    return summary && loose ? g_strconcat(summary, ", and ", loose, NULL)
                            : g_strdup(summary ? summary : loose);
}

const cJSON *commits_listing(const Commits *commits)
{
    return commits->listing;
}

gboolean workspace_has_commits(Workspace *ws)
{
    g_autoptr(Commits) commits = workspace_commits(ws, NULL);

    return !commits || commits_are_waiting(commits);
}
