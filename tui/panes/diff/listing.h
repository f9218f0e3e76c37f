/* A change as a flat list of items to scroll, and as the pieces that the person decides on. */
#pragma once
#include "tui/panes/diff/pairing.h"

typedef enum {
    ITEM_SUMMARY, /* A row of the list of files. */
    ITEM_FILE,
    ITEM_HUNK,
    ITEM_LINE,
    ITEM_IGNORED,
} ItemKind;

typedef struct {
    ItemKind kind;
    guint index;            /* Of its piece, its file's first piece, or its ignored folder. */
    int old_line, new_line; /* Where it is on each side, even a side that lacks it. */
    const ChangeLine *line;
} Item;

/* A hunk, a part of a split hunk, or the whole of a file that has no hunks. */
typedef struct {
    const ChangeFile *file;
    const ChangeHunk *hunk; /* May be NULL. */
    guint section;
    guint first_line, line_count; /* In the hunk. */
    guint first_item, last_item;
    guint64 hash;        /* Of what it changes, wherever in the file that is. */
    gboolean mixes_ends; /* Its hunk has both LF and CRLF, so that a CR is worth showing. */
    Pairing *pairing;
} Piece;

/* A file's share of the listing. */
typedef struct {
    guint first_item, last_item;
    guint first_piece, piece_count;
} Section;

typedef struct {
    Change *change;
    GArray *items, *pieces, *sections;
} DiffListing;

/* Names an item so that it can be found in a later change. An accept shifts the old line numbers
 * and a reject or an edit the new ones, so either number identifies it. */
typedef struct {
    char *path;
    ItemKind kind;
    guint64 hash;
    int old_line, new_line;
} Bookmark;

void bookmark_free(Bookmark *mark);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bookmark, bookmark_free)

/* Holds a reference. Each of `cuts` (may be NULL) marks a line at which a hunk is split; they are
 * moved along, and dropped once their line is gone. */
DiffListing *listing_build(Change *change, GPtrArray *cuts);
void listing_destroy(DiffListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffListing, listing_destroy)

const Item *listing_item(const DiffListing *listing, guint index);
const Piece *listing_piece(const DiffListing *listing, guint index);
const Section *listing_section(const DiffListing *listing, guint index);
/* The piece of an item, or the first of its file; NULL for an ignored folder. */
const Piece *listing_piece_at(const DiffListing *listing, guint item);
/* The section of `path`; or -1. */
int listing_find_file(const DiffListing *listing, const char *path);

Bookmark *listing_mark(const DiffListing *listing, guint item);
/* The same item, unchanged; or -1. */
int listing_find(const DiffListing *listing, const Bookmark *mark);
/* That, or else what is now closest to where it was. */
guint listing_find_near(const DiffListing *listing, const Bookmark *mark);

/* Adds the cuts that split a piece at its unchanged lines or, if it has none inside, at `item`.
 * FALSE if that would not split it. */
gboolean listing_cut(const DiffListing *listing, guint item, GPtrArray *cuts);

/* Whether a piece takes back work that the user has not committed. */
gboolean piece_reverts_user(const Piece *piece);
/* Its lines as a patch has them, in valid UTF-8. */
char *piece_text(const Piece *piece);
