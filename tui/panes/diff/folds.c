#include "tui/panes/diff/folds.h"

struct Folds {
    GHashTable *open_groups; /* Their signatures. */
    GHashTable *open_files;  /* Their paths. */
};

Folds *folds_new(void)
{
    Folds *folds = g_new(Folds, 1);

    folds->open_groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    folds->open_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return folds;
}

void folds_free(Folds *folds)
{
    g_hash_table_unref(folds->open_groups);
    g_hash_table_unref(folds->open_files);
    g_free(folds);
}

/* Whatever needs a second look stays in sight. */
static gboolean file_folds(const Section *section)
{
    const ChangeFile *file = section->file;

    return section->kind > FILE_KIND_TEST && file->hunks->len > 0 && !file->conflict &&
           !file->reverts_user;
}

static gboolean group_folds(const GroupRow *row)
{
    const GroupMember *first = &g_array_index(row->group->members, GroupMember, 0);

    return row->group->members->len >= FOLD_MIN_HUNKS && row->example != G_MAXUINT &&
           !first->hunk->reverts_user && !first->file->conflict;
}

static gboolean is_pinned(const DiffListing *listing, const Piece *piece, GHashTable *pinned)
{
    for (guint i = piece->first_item + 1; g_hash_table_size(pinned) && i <= piece->last_item; i++)
        if (g_hash_table_contains(pinned, listing_item(listing, i)->line))
            return TRUE;
    return FALSE;
}

static void note_runs(DiffListing *listing)
{
    g_array_set_size(listing->folded, 0);
    for (guint i = 0; i < listing->items->len; i++) {
        if (!folds_hide(listing, i))
            continue;
        ItemRun run = { i, i };

        while (i + 1 < listing->items->len && folds_hide(listing, i + 1))
            run.last = ++i;
        g_array_append_val(listing->folded, run);
    }
}

static int compare_with_run(const void *item, const void *run)
{
    guint index = *(const guint *)item;

    return (index > ((const ItemRun *)run)->last) - (index < ((const ItemRun *)run)->first);
}

guint folds_skip(const DiffListing *listing, guint item, int direction)
{
    const GArray *runs = listing->folded;
    const ItemRun *run =
        runs->len ? bsearch(&item, runs->data, runs->len, sizeof(ItemRun), compare_with_run) : NULL;

    return !run ? item : direction > 0 ? run->last : run->first;
}

void folds_apply(const Folds *folds, DiffListing *listing, GHashTable *pinned)
{
    g_autoptr(GHashTable) folded = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < listing->group_rows->len; i++) {
        GroupRow *row = listing_group_row(listing, i);

        row->is_folded =
            group_folds(row) && !g_hash_table_contains(folds->open_groups, row->group->signature);
        if (row->is_folded)
            g_hash_table_add(folded, (gpointer)row->group);
    }
    g_array_set_size(listing->listed, 0);
    for (guint s = 0; s < listing->sections->len; s++) {
        Section *section = &g_array_index(listing->sections, Section, s);
        gboolean is_open = g_hash_table_contains(folds->open_files, section->file->path);

        section->is_folded = !is_open && file_folds(section);
        section->is_hidden = !section->is_folded && !g_hash_table_contains(pinned, section->file);
        for (guint p = 0; p < section->piece_count; p++) {
            Piece *piece = &g_array_index(listing->pieces, Piece, section->first_piece + p);

            piece->is_hidden =
                !is_open && (section->is_folded || g_hash_table_contains(folded, piece->group)) &&
                !is_pinned(listing, piece, pinned);
            section->is_hidden &= piece->is_hidden;
        }
        if (!section->is_hidden)
            g_array_append_val(listing->listed, s);
    }
    note_runs(listing);
}

gboolean folds_can_toggle(const DiffListing *listing, guint item)
{
    const Item *found = listing_item(listing, item);

    if (found->kind == ITEM_GROUP)
        return group_folds(listing_group_row(listing, found->index));
    return found->kind == ITEM_FILE &&
           file_folds(listing_section(listing, listing_piece_at(listing, item)->section));
}

void folds_toggle(Folds *folds, const DiffListing *listing, guint item)
{
    const Piece *piece = listing_piece_at(listing, item);
    GHashTable *open = piece ? folds->open_files : folds->open_groups;
    const char *key =
        piece ? piece->file->path
              : listing_group_row(listing, listing_item(listing, item)->index)->group->signature;

    if (!g_hash_table_remove(open, key))
        g_hash_table_add(open, g_strdup(key));
}

void folds_open_file(Folds *folds, const ChangeFile *file)
{
    g_hash_table_add(folds->open_files, g_strdup(file->path));
}

gboolean folds_hide(const DiffListing *listing, guint item)
{
    const Item *found = listing_item(listing, item);

    if (found->kind == ITEM_HUNK || found->kind == ITEM_LINE)
        return listing_piece(listing, found->index)->is_hidden;
    return (found->kind == ITEM_FILE || found->kind == ITEM_SUMMARY) &&
           listing_section(listing, listing_piece(listing, found->index)->section)->is_hidden;
}

static gboolean is_stop(const DiffListing *listing, const Item *item)
{
    if (item->kind == ITEM_GROUP)
        return listing_group_row(listing, item->index)->is_folded;
    if (item->kind == ITEM_FILE)
        return listing_section(listing, listing_piece(listing, item->index)->section)->is_folded;
    return item->kind == ITEM_HUNK && !listing_piece(listing, item->index)->is_hidden;
}

int folds_find_stop(const DiffListing *listing, int item, int direction)
{
    for (; item >= 0 && item < (int)listing->items->len; item += direction) {
        if (is_stop(listing, listing_item(listing, item)))
            return item;
        item = (int)folds_skip(listing, item, direction);
    }
    return -1;
}
