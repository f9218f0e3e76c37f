#include "core/workspace/select.h"

typedef struct {
    Workspace *ws;
    const Selection *selection;
    gboolean accepting;
    Outcome *outcome;
    GPtrArray *edits;
    GString *patch;
} SelectChoice;

gboolean select_covers(const Selection *selection, const char *path)
{
    if (!selection->paths || !*selection->paths)
        return TRUE;
    for (char *const *wanted = selection->paths; *wanted; wanted++)
        if (g_str_equal(*wanted, ".") || path_within(path, *wanted))
            return TRUE;
    return FALSE;
}

gboolean select_by_hunk(const Selection *selection)
{
    return selection->hunk || selection->hunks;
}

static gboolean names_hunk(const Selection *selection, guint number)
{
    for (guint i = 0; selection->hunks && i < selection->hunks->len; i++)
        if (g_array_index(selection->hunks, guint, i) == number)
            return TRUE;
    return selection->hunk == number;
}

static guint last_hunk(const Selection *selection)
{
    guint last = selection->hunk;

    for (guint i = 0; selection->hunks && i < selection->hunks->len; i++)
        last = MAX(last, g_array_index(selection->hunks, guint, i));
    return last;
}

gboolean select_is_whole(const Selection *selection)
{
    return !select_by_hunk(selection) && !selection->file_id;
}

static const LedgerEntry *entry_at(const SelectChoice *choice, const char *path)
{
    return g_hash_table_lookup(choice->ws->entries, path);
}

static void add_edit(SelectChoice *choice, const char *path, const Version *version)
{
    LedgerEdit *edit = edit_new(path);

    if (version_is_file(version) || !choice->accepting)
        edit->after.work = *version;
    g_ptr_array_add(choice->edits, edit);
}

static void add_whole(SelectChoice *choice, const char *path)
{
    const LedgerEntry *entry = entry_at(choice, path);

    add_edit(choice, path, choice->accepting ? &entry->shown : &entry->real);
}

/* Parts of a file */

static gboolean is_chosen(const Selection *selection, const ChangeHunk *hunk, guint line)
{
    if ((select_by_hunk(selection) && !names_hunk(selection, hunk->number)) ||
        (selection->skip_reverts && hunk->reverts_user))
        return FALSE;
    return !selection->hunk || !selection->line_count ||
           (line >= selection->first_line && line - selection->first_line < selection->line_count);
}

static guint count_chosen(const Selection *selection, const ChangeFile *file)
{
    guint chosen = 0;

    for (guint h = 0; h < file->hunks->len; h++) {
        const ChangeHunk *hunk = file->hunks->pdata[h];
        for (guint i = 0; i < hunk->lines->len; i++)
            chosen += g_array_index(hunk->lines, ChangeLine, i).origin != ' ' &&
                      is_chosen(selection, hunk, i);
    }
    return chosen;
}

static void append_lines(GString *text, const char *lines, gsize length)
{
    /* What was the last line of one side may be followed by lines of the other. */
    if (length && text->len && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
    g_string_append_len(text, lines, (gssize)length);
}

/* The old side with the chosen lines applied; or, for a reject, with all the others applied. */
static GBytes *splice_lines(const SelectChoice *choice, const ChangeFile *file)
{
    GString *text = g_string_new(NULL);
    gsize size = 0;
    const char *old = file->before ? g_bytes_get_data(file->before, &size) : "";
    const char *done = old;

    for (guint h = 0; h < file->hunks->len; h++) {
        const ChangeHunk *hunk = file->hunks->pdata[h];
        for (guint i = 0; i < hunk->lines->len; i++) {
            const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
            gboolean applied = is_chosen(choice->selection, hunk, i) == choice->accepting;
            if (line->origin != '+') {
                append_lines(text, done, line->text - done);
                done = line->text + line->length;
            }
            if (line->origin == ' ' || applied == (line->origin == '+'))
                append_lines(text, line->text, line->length);
        }
    }
    append_lines(text, done, old + size - done);
    return g_string_free_to_bytes(text);
}

/* Part of a file leaves its mode pending. Accepting part of a renamed file renames it. */
static gboolean add_part(SelectChoice *choice, const ChangeFile *file, GError **error)
{
    const Version *real = &entry_at(choice, file->old_path)->real;
    const Version *shown = &entry_at(choice, file->path)->shown;
    gboolean real_mode = choice->accepting ? file->old_mode != 0 : !file->new_mode;
    g_autoptr(GBytes) content = splice_lines(choice, file);
    Version version;

    if (!store_add(&choice->ws->store, content, real_mode ? real->mode : shown->mode, &version,
                   error))
        return FALSE;
    add_edit(choice, file->path, &version);
    if (choice->accepting && file->status == FILE_RENAMED)
        add_whole(choice, file->old_path);
    return TRUE;
}

static void quote_hunks(SelectChoice *choice, const ChangeFile *file)
{
    for (guint i = 0; i < file->hunks->len; i++)
        if (names_hunk(choice->selection, ((ChangeHunk *)file->hunks->pdata[i])->number))
            change_print_file(choice->patch, file, file->hunks->pdata[i]);
}

static void quote(SelectChoice *choice, const ChangeFile *file)
{
    const Selection *selection = choice->selection;
    const ChangeHunk *only = NULL;

    for (guint i = 0; i < file->hunks->len; i++)
        if (((ChangeHunk *)file->hunks->pdata[i])->number == selection->hunk)
            only = file->hunks->pdata[i];
    if (file->binary) {
        g_string_append_printf(choice->patch, "Binary file %s\n", file->path);
    } else if (selection->hunks) {
        quote_hunks(choice, file);
    } else if (only && selection->line_count) {
        g_string_append_printf(choice->patch, "%s, near line %d:\n", file->path, only->new_start);
        for (guint i = 0; i < only->lines->len; i++) {
            const ChangeLine *line = &g_array_index(only->lines, ChangeLine, i);
            if (is_chosen(selection, only, i)) {
                append_lines(choice->patch, &line->origin, 1);
                g_string_append_len(choice->patch, line->text, (gssize)line->length);
            }
        }
    } else {
        change_print_file(choice->patch, file, only);
    }
}

/* Whether to take the file as a whole, given that `chosen` of its changed lines are. */
static gboolean takes_whole(const SelectChoice *choice, const ChangeFile *file, guint chosen)
{
    gboolean has_both_sides = file->old_mode && file->new_mode;

    if (S_ISLNK(file->old_mode) || S_ISLNK(file->new_mode))
        return TRUE;
    if (chosen < file->added + file->removed)
        return FALSE;
    if (choice->accepting)
        return !(choice->selection->skip_reverts && file->reverts_user);
    return !select_by_hunk(choice->selection) || !has_both_sides ||
           (file->status == FILE_MODIFIED && file->old_mode == file->new_mode);
}

static gboolean add_file(SelectChoice *choice, const ChangeFile *file, GError **error)
{
    const Selection *selection = choice->selection;
    guint chosen = count_chosen(selection, file);
    gboolean skips = selection->skip_reverts && file->reverts_user;

    if (selection->hunk && !chosen && !skips)
        return error_set(error, BELAY_ERROR_USAGE, "None of those lines is changed.");
    if (choice->accepting && file->conflict) {
        g_ptr_array_add(choice->outcome->conflicts, g_strdup(file->path));
        return TRUE;
    }
    if (skips)
        g_ptr_array_add(choice->outcome->skipped, g_strdup(file->path));
    if (skips && !chosen)
        return TRUE;
    quote(choice, file);
    g_ptr_array_add(choice->outcome->paths, g_strdup(file->path));
    if (!takes_whole(choice, file, chosen))
        return add_part(choice, file, error);
    add_whole(choice, file->path);
    if (file->status == FILE_RENAMED)
        add_whole(choice, file->old_path);
    return TRUE;
}

/* Files */

static gboolean has_hunk(const ChangeFile *file, guint number)
{
    const ChangeHunk *first = file->hunks->len ? file->hunks->pdata[0] : NULL;

    return first && number >= first->number && number - first->number < file->hunks->len;
}

static gboolean has_named_hunk(const Selection *selection, const ChangeFile *file)
{
    for (guint i = 0; i < file->hunks->len; i++)
        if (names_hunk(selection, ((ChangeHunk *)file->hunks->pdata[i])->number))
            return TRUE;
    return FALSE;
}

static gboolean is_meant(const Selection *selection, const ChangeFile *file)
{
    return (select_covers(selection, file->path) || select_covers(selection, file->old_path)) &&
           (!select_by_hunk(selection) || has_named_hunk(selection, file)) &&
           (!selection->file_id || g_str_equal(selection->file_id, file->id));
}

static gboolean was_shown(const Selection *selection, const char *path)
{
    return !selection->shown || g_hash_table_contains(selection->shown, path);
}

static gboolean is_as_shown(const Selection *selection, const ChangeFile *file)
{
    return !selection->shown ||
           g_strcmp0(g_hash_table_lookup(selection->shown, file->path), file->id) == 0;
}

static gboolean changed_since_shown(const char *path, GError **error)
{
    return error_set(error, BELAY_ERROR_CONFLICT,
                     "Nothing was done: %s changed since it was shown. Look at it again.", path);
}

/* Hunks are counted through the whole change, so a bare number means what it meant only while the
 * files before it are the same. */
static gboolean check_numbering(const Selection *selection, const Change *change, GError **error)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(g_str_hash, g_str_equal);
    const ChangeFile *meant = NULL;
    GHashTableIter iter;
    gpointer path;

    if (!selection->shown || !select_by_hunk(selection) || selection->file_id || selection->paths)
        return TRUE;
    for (guint i = 0; i < change->files->len && !meant; i++) {
        const ChangeFile *file = change->files->pdata[i];
        if (!is_as_shown(selection, file))
            return changed_since_shown(file->path, error);
        g_hash_table_add(passed, file->path);
        meant = has_hunk(file, last_hunk(selection)) ? file : NULL;
    }
    g_hash_table_iter_init(&iter, selection->shown);
    while (meant && g_hash_table_iter_next(&iter, &path, NULL))
        if (strcmp(path, meant->path) < 0 && !g_hash_table_contains(passed, path))
            return changed_since_shown(path, error);
    return TRUE;
}

static gboolean add_files(SelectChoice *choice, const Change *change, GError **error)
{
    const Selection *selection = choice->selection;
    gboolean any = FALSE, has_last = FALSE;

    for (guint i = 0; i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        if (!is_meant(selection, file))
            continue;
        if (!was_shown(selection, file->path))
            g_ptr_array_add(choice->outcome->unseen, g_strdup(file->path));
        else if (!is_as_shown(selection, file))
            return changed_since_shown(file->path, error);
        else if (!add_file(choice, file, error))
            return FALSE;
        any = TRUE;
        has_last |= has_hunk(file, last_hunk(selection));
        if (!select_is_whole(selection) && !selection->hunks)
            break;
    }
    if (!any && selection->file_id)
        return error_set(error, BELAY_ERROR_CONFLICT,
                         "The change is no longer as it was shown. Look again, and repeat.");
    if (!has_last && last_hunk(selection))
        return error_set(error, BELAY_ERROR_USAGE,
                         "There is no hunk %u. Hunks count from 1, in the order of the diff.",
                         last_hunk(selection));
    return TRUE;
}

/* It may hold code that is gone, and a build tool would take it for up to date. */
static gboolean is_outdated_build(const SelectChoice *choice, const char *path)
{
    return choice->accepting && classify(choice->ws, path, FALSE) == PATH_BUILD &&
           sync_predates_revert(choice->ws, path);
}

static void add_ignored(SelectChoice *choice, const GPtrArray *entries)
{
    guint outdated = 0;

    for (guint i = 0; i < entries->len; i++) {
        const LedgerEntry *entry = entries->pdata[i];
        if (!entry_is_pending(entry) || !select_covers(choice->selection, entry->path) ||
            !kind_is_ignored(classify(choice->ws, entry->path, FALSE)))
            continue;
        if (!is_outdated_build(choice, entry->path)) {
            add_whole(choice, entry->path);
            g_ptr_array_add(choice->outcome->paths, g_strdup(entry->path));
        } else if (!outdated++) {
            ws_notice(choice->ws, TELL_USER,
                      "Build output made before a reject or an undo, such as %s, was not applied. "
                      "Build again.",
                      entry->path);
        }
    }
}

/* Where a file and a folder change places */

/* Whether `entry` holds a file where `edit` needs a folder, or is inside where it needs a file. */
static gboolean stands_in_way(const SelectChoice *choice, const LedgerEntry *entry,
                              const LedgerEdit *edit)
{
    return !g_str_equal(entry->path, edit->path) &&
           version_is_file(choice->accepting ? &entry->real : &entry->shown) &&
           (path_within(entry->path, edit->path) || path_within(edit->path, entry->path));
}

static gboolean is_swapped(const SelectChoice *choice, const char *path, gboolean at_top)
{
    const LedgerEntry *entry = entry_at(choice, path);
    const Version *now = !entry              ? &(Version){ 0 }
                         : choice->accepting ? &entry->real
                                             : &entry->shown;
    g_autofree char *above = path_parent(path);

    if (at_top ? S_ISDIR(now->mode) : version_is_file(now))
        return TRUE;
    return *above && is_swapped(choice, above, FALSE);
}

typedef struct {
    const SelectChoice *choice;
    gboolean found;
} ObstacleSearch;

static gboolean find_obstacle(TreeNode *node, gpointer data)
{
    ObstacleSearch *search = data;

    search->found |= !S_ISDIR(node->st.st_mode) && !entry_at(search->choice, node->path);
    return TRUE;
}

/* Whether the file that stands in the way changed, or became pending, since it was shown. */
static gboolean is_unseen(const SelectChoice *choice, const char *path)
{
    g_autoptr(Change) change = choice->selection->shown ? pending_change(choice->ws) : NULL;

    for (guint i = 0; change && i < change->files->len; i++) {
        const ChangeFile *file = change->files->pdata[i];
        if (g_str_equal(file->path, path) || g_str_equal(file->old_path, path))
            return !is_as_shown(choice->selection, file);
    }
    return FALSE;
}

/* Adds the removals that `edit` depends on. FALSE if the user's files stand in its way. */
static gboolean clear_way(SelectChoice *choice, const GPtrArray *entries, const LedgerEdit *edit,
                          GHashTable *planned)
{
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    ObstacleSearch search = { .choice = choice };

    if (choice->accepting)
        tree_walk(choice->ws->layers[0]->real, edit->path, find_obstacle, &search);
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = entries->pdata[i];
        if (!stands_in_way(choice, entry, edit) || g_hash_table_contains(planned, entry->path))
            continue;
        search.found |=
            choice->accepting && (entry_in_conflict(entry) || choice->selection->skip_reverts ||
                                  classify(choice->ws, entry->path, FALSE) != PATH_SOURCE);
        search.found |= is_unseen(choice, entry->path);
        g_ptr_array_add(needed, entry->path);
    }
    for (guint i = 0; !search.found && i < needed->len; i++) {
        add_whole(choice, needed->pdata[i]);
        g_hash_table_add(planned, g_strdup(needed->pdata[i]));
        g_ptr_array_add(choice->outcome->paths, g_strdup(needed->pdata[i]));
    }
    return !search.found;
}

static void clear_ways(SelectChoice *choice, const GPtrArray *entries)
{
    g_autoptr(GHashTable) planned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < choice->edits->len; i++)
        g_hash_table_add(planned, g_strdup(((LedgerEdit *)choice->edits->pdata[i])->path));
    for (guint i = choice->edits->len; i-- > 0;) {
        const LedgerEdit *edit = choice->edits->pdata[i];
        if (!version_is_file(&edit->after.work) || !is_swapped(choice, edit->path, TRUE) ||
            clear_way(choice, entries, edit, planned))
            continue;
        outcome_add_conflict(choice->outcome, edit->path);
        g_ptr_array_remove_index(choice->edits, i);
    }
}

GPtrArray *select_edits(Workspace *ws, const Selection *selection, gboolean accepting,
                        Outcome *outcome, GError **error)
{
    g_autoptr(Change) change = pending_change(ws);
    g_autoptr(GPtrArray) entries = ws_sorted_entries(ws);
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(edit_free);
    g_autoptr(GString) patch = g_string_new(NULL);
    SelectChoice choice = { ws, selection, accepting, outcome, edits, patch };

    if (!check_numbering(selection, change, error) || !add_files(&choice, change, error))
        return NULL;
    if (selection->ignored && select_is_whole(selection))
        add_ignored(&choice, entries);
    clear_ways(&choice, entries);
    outcome->patch = g_utf8_make_valid(patch->str, (gssize)patch->len);
    return g_steal_pointer(&edits);
}
