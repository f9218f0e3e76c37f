#include "tui/screen/board/roster.h"

#include "core/base/text.h"

struct BoardRoster {
    GHashTable *rows; /* BoardRow, by key. */
    GArray *entries;
    char *selected_key;
    int selected;
    GHashTable *sharing[SHARES_LINES + 1]; /* GPtrArray by BoardRow, as far as was asked. */
};

BoardRoster *board_roster_new(void)
{
    BoardRoster *roster = g_new0(BoardRoster, 1);

    roster->rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)board_row_unref);
    roster->entries = g_array_new(FALSE, FALSE, sizeof(BoardEntry));
    for (gsize i = 0; i < G_N_ELEMENTS(roster->sharing); i++)
        roster->sharing[i] =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    return roster;
}

void board_roster_free(BoardRoster *roster)
{
    for (gsize i = 0; i < G_N_ELEMENTS(roster->sharing); i++)
        g_hash_table_unref(roster->sharing[i]);
    g_array_unref(roster->entries);
    g_hash_table_unref(roster->rows);
    g_free(roster->selected_key);
    g_free(roster);
}

/* The session `id` of the project that `row` is in; or NULL. A key ends with the session's id. */
static BoardRow *find_in_project(const BoardRoster *roster, const BoardRow *row, const char *id)
{
    g_autofree char *key =
        g_strdup_printf("%.*s%s", (int)(strlen(row->key) - strlen(row->id)), row->key, id);

    return g_hash_table_lookup(roster->rows, key);
}

static const BoardRow *find_parent(const BoardRoster *roster, const BoardRow *row)
{
    const BoardRow *parent = row->parent ? find_in_project(roster, row, row->parent) : NULL;

    /* A parent is older than its child, so a damaged journal cannot lead round in a circle. */
    return parent && parent->began_ms < row->began_ms ? parent : NULL;
}

static const BoardRow *find_head(const BoardRoster *roster, const BoardRow *row)
{
    for (const BoardRow *parent; (parent = find_parent(roster, row));)
        row = parent;
    return row;
}

static BoardEntry entry_for(const BoardRoster *roster, BoardRow *row)
{
    const BoardRow *parent = find_parent(roster, row);
    BoardEntry entry = { row, .is_best = parent && parent->ranking &&
                                         g_strcmp0(parent->ranking[0], row->id) == 0 };

    for (; parent; parent = find_parent(roster, parent))
        entry.depth++;
    return entry;
}

static const BoardRow *ancestor_at(const BoardRoster *roster, const BoardEntry *entry, guint depth)
{
    const BoardRow *row = entry->row;

    for (guint at = entry->depth; at > depth; at--)
        row = find_parent(roster, row);
    return row;
}

/* By when they began, and not by their last event, so that rows stay where they are. The newest
 * session comes first, and below each its children from the oldest on. */
static int compare_entries(gconstpointer first, gconstpointer second, gpointer roster)
{
    const BoardEntry *a = first, *b = second;

    if (a->section != b->section)
        return (int)a->section - (int)b->section;
    for (guint depth = 0; depth <= MIN(a->depth, b->depth); depth++) {
        const BoardRow *x = ancestor_at(roster, a, depth), *y = ancestor_at(roster, b, depth);

        if (x->began_ms != y->began_ms)
            return (x->began_ms > y->began_ms) == (depth == 0) ? -1 : 1;
        if (x != y)
            return strcmp(x->key, y->key);
    }
    return (int)a->depth - (int)b->depth;
}

/* While a parent works it answers for its children: their gates are its own, and it takes their
 * results. Dropping it answers for them too, until one is used again. */
static Urgency urgency_in_family(const BoardRow *row, const BoardRow *head)
{
    gboolean went_with_it =
        g_str_equal(head->state, "dropped") && !row->in_turn && row->updated_ms <= head->updated_ms;

    return head->in_turn || went_with_it ? head->urgency : row->urgency;
}

static void arrange(BoardRoster *roster)
{
    g_autoptr(GHashTable) sections = g_hash_table_new(NULL, NULL);
    GHashTableIter iter;

    g_array_set_size(roster->entries, 0);
    g_hash_table_iter_init(&iter, roster->rows);
    for (BoardRow *row; g_hash_table_iter_next(&iter, NULL, (gpointer *)&row);) {
        const BoardRow *head = find_head(roster, row);
        Urgency so_far = g_hash_table_contains(sections, head)
                             ? GPOINTER_TO_UINT(g_hash_table_lookup(sections, head))
                             : head->urgency;

        g_hash_table_insert(sections, (gpointer)head,
                            GUINT_TO_POINTER(MIN(so_far, urgency_in_family(row, head))));
        BoardEntry entry = entry_for(roster, row);
        g_array_append_val(roster->entries, entry);
    }
    for (guint i = 0; i < roster->entries->len; i++) {
        BoardEntry *entry = &g_array_index(roster->entries, BoardEntry, i);

        entry->section =
            GPOINTER_TO_UINT(g_hash_table_lookup(sections, find_head(roster, entry->row)));
    }
    g_array_sort_with_data(roster->entries, compare_entries, roster);
}

static void follow_selection(BoardRoster *roster)
{
    roster->selected = MAX(MIN(roster->selected, (int)roster->entries->len - 1), 0);
    for (guint i = 0; roster->selected_key && i < roster->entries->len; i++)
        if (g_str_equal(g_array_index(roster->entries, BoardEntry, i).row->key,
                        roster->selected_key))
            roster->selected = (int)i;
}

gboolean board_roster_update(BoardRoster *roster, const GPtrArray *rows)
{
    gboolean calls = FALSE;

    for (gsize i = 0; i < G_N_ELEMENTS(roster->sharing); i++)
        g_hash_table_remove_all(roster->sharing[i]);
    for (guint i = 0; i < rows->len; i++) {
        BoardRow *row = rows->pdata[i];
        const BoardRow *old = g_hash_table_lookup(roster->rows, row->key);

        calls |= old && old->in_turn && old->urgency == URGENCY_WORKING &&
                 row->urgency < URGENCY_WORKING && !row->parent;
        if (row->urgency == URGENCY_GONE)
            g_hash_table_remove(roster->rows, row->key);
        else
            g_hash_table_replace(roster->rows, row->key, board_row_ref(row));
    }
    arrange(roster);
    follow_selection(roster);
    return calls;
}

const GArray *board_roster_entries(const BoardRoster *roster)
{
    return roster->entries;
}

guint board_roster_count(const BoardRoster *roster, Urgency section)
{
    guint count = 0;

    for (guint i = 0; i < roster->entries->len; i++) {
        const BoardEntry *entry = &g_array_index(roster->entries, BoardEntry, i);

        count += entry->section == section && !entry->depth;
    }
    return count;
}

void board_roster_select(BoardRoster *roster, const char *key)
{
    text_assign(&roster->selected_key, key);
    follow_selection(roster);
}

void board_roster_select_at(BoardRoster *roster, int index)
{
    if (!roster->entries->len)
        return;
    index = CLAMP(index, 0, (int)roster->entries->len - 1);
    board_roster_select(roster, g_array_index(roster->entries, BoardEntry, index).row->key);
}

void board_roster_unselect(BoardRoster *roster)
{
    roster->selected = 0;
    board_roster_select(roster, NULL);
}

int board_roster_selected_index(const BoardRoster *roster)
{
    return roster->selected;
}

BoardRow *board_roster_selected(const BoardRoster *roster)
{
    return roster->entries->len ? g_array_index(roster->entries, BoardEntry, roster->selected).row
                                : NULL;
}

const GPtrArray *board_roster_sharing(BoardRoster *roster, const BoardRow *row, Overlap overlap)
{
    GPtrArray *others = g_hash_table_lookup(roster->sharing[overlap], row);

    if (others)
        return others;
    others = g_ptr_array_new();
    for (guint i = 0; i < roster->entries->len; i++) {
        BoardRow *other = g_array_index(roster->entries, BoardEntry, i).row;

        if (board_rows_compete(row, other) &&
            footprint_overlap(row->footprint, other->footprint, NULL) == overlap)
            g_ptr_array_add(others, other);
    }
    g_hash_table_insert(roster->sharing[overlap], (gpointer)row, others);
    return others;
}

BoardRow *board_roster_best_try(const BoardRoster *roster, const BoardRow *row)
{
    for (char **id = row->ranking; id && *id; id++) {
        BoardRow *try = find_in_project(roster, row, *id);

        if (try && !g_str_equal(try->state, "dropped"))
            return try;
    }
    return NULL;
}

BoardRow *board_roster_try_to_keep(const BoardRoster *roster, const BoardRow *row)
{
    const BoardRow *parent = row->ranking ? row : find_parent(roster, row);
    const BoardRow *wanted = row->ranking ? board_roster_best_try(roster, row) : row;
    BoardRow *kept = NULL;
    gboolean has_rest = FALSE;

    for (guint i = 0; parent && parent->ranking && i < roster->entries->len; i++) {
        BoardRow *try = g_array_index(roster->entries, BoardEntry, i).row;

        if (try->is_task || g_strcmp0(try->parent, parent->id) != 0 ||
            g_str_equal(try->state, "dropped"))
            continue;
        if (try == wanted)
            kept = try;
        else
            has_rest = TRUE;
    }
    return has_rest ? kept : NULL;
}
