/* What of a listing is folded away: the hunks of large groups, and files that a program wrote. */
#pragma once
#include "tui/panes/diff/listing.h"

enum {
    FOLD_MIN_HUNKS = 6 /* A smaller group's hunks stay in their files. */
};

/* What the user has unfolded. It outlasts a listing. */
typedef struct Folds Folds;

Folds *folds_new(void);
void folds_free(Folds *folds);

/* Sets what is hidden. The files and lines in the set `pinned` show whatever they are part of. */
void folds_apply(const Folds *folds, DiffListing *listing, GHashTable *pinned);
/* Whether the item is a group or a file's heading that folds. */
gboolean folds_can_toggle(const DiffListing *listing, guint item);
/* After these two, apply the folds again. */
void folds_toggle(Folds *folds, const DiffListing *listing, guint item);
void folds_open_file(Folds *folds, const ChangeFile *file);

gboolean folds_hide(const DiffListing *listing, guint item);
guint folds_skip(const DiffListing *listing, guint item, int direction); /* As ScrollerOps.skip. */
/* The first item from `item` on in `direction` that waits for an answer as a whole: a folded group,
 * a folded file or a piece. -1 if there is none. */
int folds_find_stop(const DiffListing *listing, int item, int direction);
