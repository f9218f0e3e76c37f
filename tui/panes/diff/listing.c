#include "tui/panes/diff/listing.h"

#include "core/base/hash.h"
#include "core/protocol/lock-files.h"

static guint64 hash_line(guint64 hash, const ChangeLine *line)
{
    return hash_bytes(hash_bytes(hash, &line->origin, 1), line->text, line->length);
}

void bookmark_free(Bookmark *mark)
{
    if (mark)
        g_free(mark->path);
    g_free(mark);
}

const Item *listing_item(const DiffListing *listing, guint index)
{
    return &g_array_index(listing->items, Item, index);
}

const Piece *listing_piece(const DiffListing *listing, guint index)
{
    return &g_array_index(listing->pieces, Piece, index);
}

const Section *listing_section(const DiffListing *listing, guint index)
{
    return &g_array_index(listing->sections, Section, index);
}

const Piece *listing_piece_at(const DiffListing *listing, guint item)
{
    const Item *found = listing_item(listing, item);

    if (found->kind == ITEM_PREFACE || found->kind == ITEM_GROUP || found->kind == ITEM_IGNORED)
        return NULL;
    return listing_piece(listing, found->index);
}

GroupRow *listing_group_row(const DiffListing *listing, guint index)
{
    return &g_array_index(listing->group_rows, GroupRow, index);
}

const char *listing_packages(const DiffListing *listing, guint section)
{
    Section *lock = &g_array_index(listing->sections, Section, section);

    if (!lock->packages)
        lock->packages = lock_file_summary(lock->file);
    return lock->packages;
}

static int distance(const Bookmark *mark, const Item *item)
{
    return MIN(ABS(mark->old_line - item->old_line), ABS(mark->new_line - item->new_line));
}

static void advance(Item *item, const ChangeLine *line)
{
    item->old_line += line->origin != '+';
    item->new_line += line->origin != '-';
}

static gboolean mixes_line_ends(const ChangeHunk *hunk)
{
    gboolean seen[2] = { FALSE, FALSE };

    for (guint i = 0; i < hunk->lines->len; i++) {
        const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);

        if (line->length > 0 && line->text[line->length - 1] == '\n')
            seen[line->length > 1 && line->text[line->length - 2] == '\r'] = TRUE;
    }
    return seen[0] && seen[1];
}

/* A piece is its file's too: the same lines under another name or mode are another decision. */
static guint64 hash_file(const ChangeFile *file)
{
    return hash_bytes(HASH_START + file->new_mode, file->path, strlen(file->path));
}

/* Adds the piece and its items. `at` is where its first line is, and moves past its last. */
static void add_piece(DiffListing *listing, Piece piece, Item *at)
{
    const ChangeLine *lines = &g_array_index(piece.hunk->lines, ChangeLine, piece.first_line);
    gboolean placed = FALSE;

    piece.first_item = listing->items->len;
    piece.last_item = piece.first_item + piece.line_count;
    piece.hash = hash_file(piece.file);
    piece.pairing = pairing_new(lines, piece.line_count);
    if (piece.line_count == piece.hunk->lines->len)
        piece.group = hunk_groups_of(listing->groups, piece.hunk);
    at->index = listing->pieces->len;
    g_array_set_size(listing->items, piece.last_item + 1);

    Item *heading = &g_array_index(listing->items, Item, piece.first_item);
    for (guint i = 0; i < piece.line_count; i++) {
        at->line = &lines[i];
        heading[i + 1] = *at;
        /* A piece is where its first change is, whatever unchanged lines lead up to it. */
        if (!placed)
            *heading = (Item){ ITEM_HUNK, at->index, at->old_line, at->new_line, NULL, FALSE };
        if (lines[i].origin != ' ') {
            piece.hash = hash_line(piece.hash, &lines[i]);
            placed = TRUE;
        }
        advance(at, &lines[i]);
    }
    g_array_append_val(listing->pieces, piece);
}

static gboolean is_cut(GPtrArray *cuts, const ChangeFile *file, const Item *item)
{
    for (guint i = 0; cuts && i < cuts->len; i++) {
        const Bookmark *cut = cuts->pdata[i];

        if (distance(cut, item) == 0 && g_str_equal(cut->path, file->path) &&
            cut->hash == hash_line(HASH_START, item->line))
            return TRUE;
    }
    return FALSE;
}

static void add_hunk(DiffListing *listing, const ChangeFile *file, const ChangeHunk *hunk,
                     GPtrArray *cuts)
{
    Item at = { ITEM_LINE, .old_line = hunk->old_start, .new_line = hunk->new_start }, probe = at;
    Piece piece = { file, hunk, listing->sections->len, .mixes_ends = mixes_line_ends(hunk) };
    guint after_change = 0;

    for (guint i = 0; i < hunk->lines->len; i++) {
        probe.line = &g_array_index(hunk->lines, ChangeLine, i);
        if (probe.line->origin != ' ') {
            if (after_change > 0 && is_cut(cuts, file, &probe)) {
                /* The two parts share the unchanged lines between them. */
                piece.line_count = (after_change + i) / 2 - piece.first_line;
                add_piece(listing, piece, &at);
                piece.first_line += piece.line_count;
            }
            after_change = i + 1;
        }
        advance(&probe, probe.line);
    }
    piece.line_count = hunk->lines->len - piece.first_line;
    add_piece(listing, piece, &at);
}

static void add_file(DiffListing *listing, const ChangeFile *file, guint summary, GPtrArray *cuts)
{
    Section section = { .file = file,
                        .kind = change_file_kind(file),
                        .first_item = listing->items->len,
                        .first_piece = listing->pieces->len };
    Item heading = { .kind = ITEM_FILE, .index = section.first_piece };

    g_array_index(listing->items, Item, summary) =
        (Item){ .kind = ITEM_SUMMARY, .index = section.first_piece };
    g_array_append_val(listing->items, heading);
    for (guint i = 0; i < file->hunks->len; i++)
        add_hunk(listing, file, file->hunks->pdata[i], cuts);
    if (file->hunks->len == 0) {
        Piece whole = {
            .file = file,
            .section = listing->sections->len,
            .first_item = listing->items->len,
            .last_item = listing->items->len,
            .hash = hash_bytes(hash_file(file), file->id, strlen(file->id)),
        };

        heading.kind = ITEM_HUNK;
        g_array_append_val(listing->items, heading);
        g_array_append_val(listing->pieces, whole);
    }
    section.last_item = listing->items->len - 1;
    section.piece_count = listing->pieces->len - section.first_piece;
    g_array_append_val(listing->sections, section);
    g_hash_table_insert(listing->section_of, file->path, GUINT_TO_POINTER(listing->sections->len));
}

static void follow_cuts(const DiffListing *listing, GPtrArray *cuts)
{
    for (guint i = cuts ? cuts->len : 0; i-- > 0;) {
        int item = listing_find(listing, cuts->pdata[i]);

        g_ptr_array_remove_index_fast(cuts, i);
        if (item >= 0)
            g_ptr_array_add(cuts, listing_mark(listing, item));
    }
}

/* A group that is all in files that a program wrote is folded with those. */
static gboolean deserves_row(const HunkGroup *group)
{
    for (guint i = 0; group->members->len >= GROUP_MIN_HUNKS && i < group->members->len; i++)
        if (change_file_kind(g_array_index(group->members, GroupMember, i).file) <= FILE_KIND_TEST)
            return TRUE;
    return FALSE;
}

static void add_groups(DiffListing *listing)
{
    for (guint i = 0; i < listing->groups->all->len; i++) {
        GroupRow row = { .group = listing->groups->all->pdata[i], .example = G_MAXUINT };

        if (!deserves_row(row.group))
            continue;
        g_array_append_vals(listing->items,
                            &(Item){ .kind = ITEM_GROUP, .index = listing->group_rows->len }, 1);
        g_array_append_val(listing->group_rows, row);
    }
}

static void count_groups(DiffListing *listing)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < listing->group_rows->len; i++)
        g_hash_table_insert(rows, (gpointer)listing_group_row(listing, i)->group,
                            listing_group_row(listing, i));
    for (guint i = 0; i < listing->pieces->len; i++) {
        const Piece *piece = listing_piece(listing, i);
        GroupRow *own = g_hash_table_lookup(rows, piece->group);
        GroupRow *like = piece->group ? g_hash_table_lookup(rows, piece->group->like) : NULL;

        if (own) {
            own->example = MIN(own->example, i);
            own->in_tests += piece->hunk->touches_tests;
        }
        if (like)
            like->exceptions++;
    }
}

DiffListing *listing_build(Change *change, GPtrArray *cuts, const DiffListing *earlier)
{
    DiffListing *listing = g_new(DiffListing, 1);
    g_autoptr(GPtrArray) files = change_reading_order(change);

    *listing = (DiffListing){
        .change = change_ref(change),
        .groups = hunk_groups_new(change, earlier ? earlier->groups : NULL),
        .moves = moved_blocks_new(change),
        .items = g_array_new(FALSE, TRUE, sizeof(Item)),
        .pieces = g_array_new(FALSE, FALSE, sizeof(Piece)),
        .sections = g_array_new(FALSE, FALSE, sizeof(Section)),
        .group_rows = g_array_new(FALSE, FALSE, sizeof(GroupRow)),
        .listed = g_array_new(FALSE, FALSE, sizeof(guint)),
        .folded = g_array_new(FALSE, FALSE, sizeof(ItemRun)),
        .section_of = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_array_append_vals(listing->items, &(Item){ .kind = ITEM_PREFACE }, 1);
    add_groups(listing);
    guint first_summary = listing->items->len;
    g_array_set_size(listing->items, first_summary + files->len);
    for (guint i = 0; i < files->len; i++)
        add_file(listing, files->pdata[i], first_summary + i, cuts);
    for (guint i = 0; i < change->ignored->len; i++)
        g_array_append_vals(listing->items, &(Item){ .kind = ITEM_IGNORED, .index = i }, 1);
    count_groups(listing);
    follow_cuts(listing, cuts);
    return listing;
}

void listing_destroy(DiffListing *listing)
{
    if (!listing)
        return;
    for (guint i = 0; i < listing->pieces->len; i++)
        g_clear_pointer(&g_array_index(listing->pieces, Piece, i).pairing, pairing_free);
    for (guint i = 0; i < listing->sections->len; i++)
        g_free(listing_section(listing, i)->packages);
    hunk_groups_free(listing->groups);
    moved_blocks_free(listing->moves);
    g_hash_table_unref(listing->section_of);
    g_array_unref(listing->listed);
    g_array_unref(listing->folded);
    g_array_unref(listing->group_rows);
    g_array_unref(listing->items);
    g_array_unref(listing->pieces);
    g_array_unref(listing->sections);
    change_unref(listing->change);
    g_free(listing);
}

static guint64 hash_item(const DiffListing *listing, const Item *item)
{
    if (item->kind == ITEM_HUNK)
        return listing_piece(listing, item->index)->hash;
    return item->line ? hash_line(HASH_START, item->line) : 0;
}

static const char *path_of(const DiffListing *listing, const Item *item)
{
    if (item->kind == ITEM_PREFACE)
        return "";
    if (item->kind == ITEM_GROUP)
        return listing_group_row(listing, item->index)->group->signature;
    if (item->kind == ITEM_IGNORED)
        return ((IgnoredFolder *)listing->change->ignored->pdata[item->index])->folder;
    return listing_piece(listing, item->index)->file->path;
}

Bookmark *listing_mark(const DiffListing *listing, guint item)
{
    const Item *found = listing_item(listing, item);
    const Piece *piece = listing_piece_at(listing, item);
    Bookmark *mark = g_new(Bookmark, 1);

    *mark = (Bookmark){ g_strdup(path_of(listing, found)),
                        piece ? piece->section : 0,
                        found->kind,
                        hash_item(listing, found),
                        found->old_line,
                        found->new_line };
    return mark;
}

int listing_find_file(const DiffListing *listing, const char *path)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(listing->section_of, path)) - 1;
}

const ChangeFile *listing_same_content(const DiffListing *listing, const ChangeFile *file)
{
    int section = listing_find_file(listing, file->path);
    const ChangeFile *own = section < 0 ? NULL : listing_section(listing, section)->file;

    return own && g_str_equal(file_id_new_side(own->id), file_id_new_side(file->id)) ? own : NULL;
}

int listing_find(const DiffListing *listing, const Bookmark *mark)
{
    for (guint i = 0; i < listing->items->len; i++) {
        const Item *item = listing_item(listing, i);

        if (item->kind == mark->kind && distance(mark, item) == 0 &&
            g_str_equal(path_of(listing, item), mark->path) &&
            hash_item(listing, item) == mark->hash)
            return (int)i;
    }
    return -1;
}

/* An equal item this few lines further off wins over one that differs. */
#define DRIFT_LINES 40

static guint nearest_in(const DiffListing *listing, const Section *section, const Bookmark *mark)
{
    guint best = section->first_item;
    int least = G_MAXINT;

    for (guint i = section->first_item + 1; i <= section->last_item; i++) {
        const Item *item = listing_item(listing, i);
        int cost = distance(mark, item);

        if (cost < least && hash_item(listing, item) != mark->hash)
            cost += DRIFT_LINES;
        if (cost < least && (item->kind == mark->kind || !item->line)) {
            least = cost;
            best = i;
        }
    }
    return best;
}

guint listing_find_near(const DiffListing *listing, const Bookmark *mark)
{
    int same = listing_find(listing, mark), file = listing_find_file(listing, mark->path);

    if (same >= 0)
        return same;
    if (file >= 0)
        return nearest_in(listing, listing_section(listing, file), mark);
    if (listing->sections->len == 0 || mark->kind == ITEM_GROUP)
        return 0;
    guint next = MIN(mark->section, listing->sections->len - 1);
    return listing_section(listing, next)->first_item + 1;
}

gboolean listing_cut(const DiffListing *listing, guint item, GPtrArray *cuts)
{
    const Piece *piece = listing_piece_at(listing, item);
    guint before = cuts->len, first_change = 0;

    for (guint i = piece->first_item + 1; i <= piece->last_item; i++) {
        const ChangeLine *line = listing_item(listing, i)->line;

        if (line->origin == ' ')
            continue;
        if (!first_change)
            first_change = i;
        else if (line[-1].origin == ' ')
            g_ptr_array_add(cuts, listing_mark(listing, i));
    }
    const ChangeLine *chosen = listing_item(listing, item)->line;
    if (cuts->len == before && chosen && chosen->origin != ' ' && item > first_change)
        g_ptr_array_add(cuts, listing_mark(listing, item));
    return cuts->len > before;
}

gboolean piece_reverts_user(const Piece *piece)
{
    return piece->hunk ? piece->hunk->reverts_user : piece->file->reverts_user;
}

char *piece_text(const Piece *piece)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < piece->line_count; i++) {
        const ChangeLine *line =
            &g_array_index(piece->hunk->lines, ChangeLine, piece->first_line + i);

        g_string_append_c(text, line->origin);
        g_string_append_len(text, line->text, (gssize)line->length);
        if (text->str[text->len - 1] != '\n')
            g_string_append_c(text, '\n');
    }
    return g_utf8_make_valid(text->str, (gssize)text->len);
}
