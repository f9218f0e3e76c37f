#include "tui/panes/diff/decisions.h"

#include "core/base/text.h"

struct Decision {
    const char *verb;
    DecisionScope scope;
    Bookmark *mark;   /* NULL when it takes back. */
    GHashTable *seen; /* The hashes of the pieces that it was about. */
    guint count;      /* Of those pieces, some of which may be equal. */
    char *comment;
    gboolean is_held, is_sent;
};

struct Decisions {
    const Host *host;
    const DiffListing *listing;
    GQueue waiting;  /* Only the first can have been sent. */
    GQueue answered; /* Bookmark: where those that were carried out had been given. */
    guint in_a_row;  /* The answers carried out since nothing was on its way. */
    OnTakenBack on_taken_back;
    gpointer self;
};

static gboolean in_scope(const Decision *decision, const Piece *piece)
{
    return decision->scope == SCOPE_ALL || g_str_equal(piece->file->path, decision->mark->path);
}

Decision *decision_new(const char *verb, DecisionScope scope, const DiffListing *listing,
                       guint item)
{
    const Piece *chosen = listing_piece_at(listing, item);
    Decision *decision = g_new0(Decision, 1);

    decision->verb = verb;
    decision->scope = scope;
    decision->mark = listing_mark(listing, chosen ? chosen->first_item : item);
    decision->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    const HunkGroup *group =
        scope == SCOPE_GROUP ? listing_group_row(listing, listing_item(listing, item)->index)->group
                             : NULL;
    for (guint i = 0; scope != SCOPE_ITEM && i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);

        if (group ? piece->group != group : !in_scope(decision, piece))
            continue;
        g_hash_table_add(decision->seen, g_memdup2(&piece->hash, sizeof piece->hash));
        decision->count++;
    }
    return decision;
}

Decision *decision_new_take_back(void)
{
    Decision *decision = g_new0(Decision, 1);

    decision->verb = "take_back";
    return decision;
}

gboolean decision_takes_back(const Decision *decision)
{
    return !decision->mark;
}

void decision_set_comment(Decision *decision, const char *comment)
{
    text_assign(&decision->comment, comment);
}

void decision_free(Decision *decision)
{
    g_clear_pointer(&decision->seen, g_hash_table_unref);
    bookmark_free(decision->mark);
    g_free(decision->comment);
    g_free(decision);
}

Decisions *decisions_new(const Host *host, OnTakenBack on_taken_back, gpointer self)
{
    Decisions *decisions = g_new0(Decisions, 1);

    decisions->host = host;
    decisions->on_taken_back = on_taken_back;
    decisions->self = self;
    return decisions;
}

static void drop_all(Decisions *decisions)
{
    g_queue_clear_full(&decisions->waiting, (GDestroyNotify)decision_free);
    decisions->in_a_row = 0;
}

void decisions_free(Decisions *decisions)
{
    drop_all(decisions);
    g_queue_clear_full(&decisions->answered, (GDestroyNotify)bookmark_free);
    g_free(decisions);
}

void decisions_set_listing(Decisions *decisions, const DiffListing *listing)
{
    decisions->listing = listing;
    for (GList *link = decisions->waiting.head; link; link = link->next) {
        Decision *decision = link->data;
        int item = decision->mark ? listing_find(listing, decision->mark) : -1;

        if (item >= 0) {
            bookmark_free(decision->mark);
            decision->mark = listing_mark(listing, item);
        }
    }
}

static gboolean select_item(cJSON *request, const DiffListing *listing, const Bookmark *mark)
{
    int item = listing_find(listing, mark);

    if (item < 0)
        return FALSE;
    const Piece *piece = listing_piece_at(listing, item);
    json_set_strv(request, "paths", (char *[]){ mark->path, NULL });
    if (!piece) {
        g_autofree char *id = change_id(listing->change);

        json_set_string(request, "change", id);
        json_set_bool(request, "ignored", TRUE);
        return TRUE;
    }

    json_set_strv(request, "file_ids", (char *[]){ piece->file->id, NULL });
    if (!piece->hunk)
        return TRUE;
    const ChangeHunk *first = piece->file->hunks->pdata[0];

    json_set_number(request, "file_hunk", piece->hunk->number - first->number + 1);
    if (piece->line_count < piece->hunk->lines->len) {
        json_set_number(request, "first_line", piece->first_line);
        json_set_number(request, "line_count", piece->line_count);
    }
    return TRUE;
}

static gboolean select_files(cJSON *request, const DiffListing *listing, const Decision *decision)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();

    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);

        if (!in_scope(decision, piece))
            continue;
        if (!g_hash_table_contains(decision->seen, &piece->hash))
            return FALSE;
        if (listing_section(listing, piece->section)->first_piece == i) {
            g_ptr_array_add(paths, piece->file->path);
            g_ptr_array_add(ids, piece->file->id);
        }
    }
    json_set_strings(request, "paths", paths);

    json_set_strings(request, "file_ids", ids);
    return paths->len > 0;
}

/* Hunks that have joined the group since it was shown stay pending. */
static gboolean select_group(cJSON *request, const DiffListing *listing, const Decision *decision)
{
    cJSON *paths = cJSON_AddArrayToObject(request, "paths"),
          *ids = cJSON_AddArrayToObject(request, "file_ids");
    cJSON *hunks = cJSON_AddArrayToObject(request, "file_hunks"), *numbers = NULL;
    const ChangeFile *file = NULL;
    guint count = 0;

    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);

        if (!piece->group || !g_hash_table_contains(decision->seen, &piece->hash) ||
            !g_str_equal(piece->group->signature, decision->mark->path))
            continue;
        if (!file || piece->file != file) {
            file = piece->file;
            json_append_string(paths, file->path);
            json_append_string(ids, file->id);
            cJSON_AddItemToArray(hunks, numbers = cJSON_CreateArray());
        }
        cJSON_AddItemToArray(numbers,
                             cJSON_CreateNumber(piece->hunk->number -
                                                ((ChangeHunk *)file->hunks->pdata[0])->number + 1));
        count++;
    }
    return count > 0 && count <= decision->count;
}

static gboolean select_scope(cJSON *request, const DiffListing *listing, const Decision *decision)
{
    if (decision->scope == SCOPE_ITEM)
        return select_item(request, listing, decision->mark);
    return (decision->scope == SCOPE_GROUP ? select_group : select_files)(request, listing,
                                                                          decision);
}

static void on_done(gpointer self, const Event *done);

static void send_first(Decisions *decisions)
{
    Decision *decision = g_queue_peek_head(&decisions->waiting);

    if (!decision || decision->is_held || decision->is_sent)
        return;
    decision->is_sent = TRUE;
    g_autoptr(cJSON) request =
        decision->mark ? json_typed(decision->verb)
                       : requests_about_shown(decisions->host->requests, decision->verb);
    if (decision->mark && !select_scope(request, decisions->listing, decision)) {
        ui_flash(decisions->host->ui, ROLE_WARNING,
                 "Not %sed: the change has moved on since you chose. Look again.", decision->verb);
        drop_all(decisions);
        return;
    }
    json_set_string(request, "comment", decision->comment);
    requests_send_take(decisions->host->requests, g_steal_pointer(&request), on_done, decisions);
}

/* Each notice replaces the one before it at once, so the last of several counts them. */
static void say_done(Decisions *decisions, const Event *done)
{
    Ui *ui = decisions->host->ui;
    const char *text = json_string(done->json, "text", NULL);
    gboolean is_last = decisions_count_released(decisions) == 0;
    g_autofree char *count =
        is_last && decisions->in_a_row > 1
            ? g_strdup_printf("%u answers are done. The last: ", decisions->in_a_row)
            : g_strdup("");

    if (text && json_true(done->json, "can_take_back"))
        ui_flash(ui, ROLE_OK, "%s%s  %s takes it back.", count, text, ui_key(ui, "diff.take-back"));
    else if (text)
        ui_flash(ui, ROLE_OK, "%s%s", count, text);
    if (is_last)
        decisions->in_a_row = 0;
}

/* What was taken back may have been answered elsewhere, as by /accept. Then nothing is found. */
static void find_taken_back(Decisions *decisions)
{
    const Bookmark *mark = g_queue_peek_tail(&decisions->answered);
    int item = mark ? listing_find(decisions->listing, mark) : -1;

    if (item < 0)
        return;
    bookmark_free(g_queue_pop_tail(&decisions->answered));
    if (g_queue_is_empty(&decisions->waiting))
        decisions->on_taken_back(decisions->self, item);
}

/* The "change" event that a request causes comes before its "done". */
static void on_done(gpointer self, const Event *done)
{
    Decisions *decisions = self;

    if (!json_true(done->json, "ok")) {
        drop_all(decisions);
        return;
    }
    Decision *decision = g_queue_pop_head(&decisions->waiting);

    decisions->in_a_row = decision->mark ? decisions->in_a_row + 1 : 0;
    say_done(decisions, done);
    if (!decision->mark)
        find_taken_back(decisions);
    else if (listing_find(decisions->listing, decision->mark) < 0)
        g_queue_push_tail(&decisions->answered, g_steal_pointer(&decision->mark));
    decision_free(decision);
    send_first(decisions);
}

void decisions_add_take(Decisions *decisions, Decision *decision)
{
    decision->is_held = decisions->host->ui->holds_keys;
    g_queue_push_tail(&decisions->waiting, decision);
    send_first(decisions);
}

void decisions_release(Decisions *decisions)
{
    for (GList *link = decisions->waiting.head; link; link = link->next)
        ((Decision *)link->data)->is_held = FALSE;
    send_first(decisions);
}

guint decisions_count_released(const Decisions *decisions)
{
    guint count = 0;

    for (GList *link = decisions->waiting.head; link && !((Decision *)link->data)->is_held;
         link = link->next)
        count++;
    return count;
}

const Decision *decisions_last_held(const Decisions *decisions)
{
    const Decision *last = decisions->waiting.tail ? decisions->waiting.tail->data : NULL;

    return last && last->is_held ? last : NULL;
}

Bookmark *decisions_drop_last_held(Decisions *decisions)
{
    Decision *last = g_queue_pop_tail(&decisions->waiting);
    Bookmark *mark = g_steal_pointer(&last->mark);

    decision_free(last);
    return mark;
}

/* The verb of a waiting decision that covers the piece; or NULL. */
static const char *decisions_about(const Decisions *decisions, const Piece *piece)
{
    const Item *heading = listing_item(decisions->listing, piece->first_item);

    for (GList *link = decisions->waiting.head; link; link = link->next) {
        const Decision *decision = link->data;
        const Bookmark *mark = decision->mark;

        if (mark && (decision->scope == SCOPE_ITEM
                         ? mark->hash == piece->hash && mark->old_line == heading->old_line
                         : g_hash_table_contains(decision->seen, &piece->hash)))
            return decision->verb;
    }
    return NULL;
}

const char *decisions_about_item(const Decisions *decisions, guint item)
{
    const DiffListing *listing = decisions->listing;
    const Item *found = listing_item(listing, item);
    const Piece *piece = listing_piece_at(listing, item);

    for (GList *link = decisions->waiting.head; link && found->kind == ITEM_GROUP;
         link = link->next) {
        const Decision *decision = link->data;

        if (decision->scope == SCOPE_ALL ||
            (decision->scope == SCOPE_GROUP &&
             g_str_equal(decision->mark->path,
                         listing_group_row(listing, found->index)->group->signature)))
            return decision->verb;
    }
    return piece ? decisions_about(decisions, piece) : NULL;
}
