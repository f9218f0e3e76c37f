/* A change as a flat list of items to scroll, and as the pieces that the person decides on. */
#pragma once
#include "core/protocol/groups.h"
#include "core/protocol/moves.h"
#include "core/protocol/reading-order.h"
#include "tui/panes/diff/pairing.h"

typedef enum {
    ITEM_PREFACE, /* The first item. It holds the comments that are on no file of the change. */
    ITEM_GROUP,
    ITEM_SUMMARY, /* A row of the list of files. */
    ITEM_FILE,
    ITEM_HUNK,
    ITEM_LINE,
    ITEM_IGNORED,
} ItemKind;

typedef struct {
    ItemKind kind;
    guint index; /* Of its piece, its file's first piece, its ignored folder or its group. */
    int old_line, new_line; /* Where it is on each side, even a side that lacks it. */
    const ChangeLine *line;
    gboolean was_drawn;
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
    const HunkGroup *group; /* Its hunk's, unless it is only a part of that; or NULL. */
    gboolean is_hidden;     /* In a folded group or file. */
    guint drawn_lines;      /* From its start, without a gap. */
} Piece;

/* A file's share of the listing. */
typedef struct {
    const ChangeFile *file;
    FileKind kind;
    guint first_item, last_item;
    guint first_piece, piece_count;
    gboolean is_folded; /* Only its heading shows. */
    gboolean is_hidden; /* All its pieces are in folded groups. */
    char *packages;     /* See listing_packages(). */
} Section;

/* A group that is large enough for a row of its own. */
typedef struct {
    const HunkGroup *group;
    guint example;    /* A piece. */
    guint exceptions; /* Hunks that are nearly like it. */
    guint in_tests;
    gboolean is_folded;
} GroupRow;

typedef struct {
    guint first, last;
} ItemRun;

typedef struct {
    Change *change;
    GArray *folded; /* ItemRun: what folds_apply() has hidden, in order. */
    HunkGroups *groups;
    MovedBlocks *moves;
    GArray *items, *pieces, *sections, *group_rows;
    GArray *listed;         /* guint: the sections that are not hidden. */
    GHashTable *section_of; /* A path to its section, plus one. */
} DiffListing;

/* Names an item so that it can be found in a later change. An accept shifts the old line numbers
 * and a reject or an edit the new ones, so either number identifies it. */
typedef struct {
    char *path; /* Or a group's signature. */
    guint section;
    ItemKind kind;
    guint64 hash;
    int old_line, new_line;
} Bookmark;

void bookmark_free(Bookmark *mark);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bookmark, bookmark_free)

/* Holds a reference. Each of `cuts` (may be NULL) marks a line at which a hunk is split; they are
 * moved along, and dropped once their line is gone. `earlier` (may be NULL) saves work. */
DiffListing *listing_build(Change *change, GPtrArray *cuts, const DiffListing *earlier);
void listing_destroy(DiffListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiffListing, listing_destroy)

const Item *listing_item(const DiffListing *listing, guint index);
const Piece *listing_piece(const DiffListing *listing, guint index);
const Section *listing_section(const DiffListing *listing, guint index);
GroupRow *listing_group_row(const DiffListing *listing, guint index);
/* What changed in a lock file, worked out when it is first asked for. */
const char *listing_packages(const DiffListing *listing, guint section);
/* The piece of an item, or the first of its file; NULL for an item of no file. */
const Piece *listing_piece_at(const DiffListing *listing, guint item);
/* The section of `path`; or -1. */
int listing_find_file(const DiffListing *listing, const char *path);

/* The file that has the path and the new content of `file`, which is of another change; or NULL. */
const ChangeFile *listing_same_content(const DiffListing *listing, const ChangeFile *file);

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
