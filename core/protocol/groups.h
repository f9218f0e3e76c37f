/* The hunks of a change, sorted into groups that make the same edits (see edits.h). */
#pragma once
#include "core/protocol/change.h"

enum {
    GROUP_MIN_HUNKS =
        3 /* Fewer are no pattern: the screen does not list them, and none is like them. */
};

typedef struct {
    const ChangeFile *file;
    const ChangeHunk *hunk;
} GroupMember;

typedef struct HunkGroup HunkGroup;

struct HunkGroup {
    guint number;    /* From 1, in the order of HunkGroups.all. */
    GArray *members; /* GroupMember, in the order of the patch. */
    guint files;
    char *signature; /* Stands for it in any change. Not for a person. */
    char *summary; /* "runner → driver", or "BadData → InvalidData, BadSign → InvalidSign" */
    GPtrArray *names;  /* The whole names in which it replaces a part, or the first few. */
    gboolean is_space; /* It changes only white space. */
    /* A much larger group that it is nearly like, and how it differs: "also 17 → 71". Or NULL. */
    const HunkGroup *like;
    char *difference;
    GPtrArray *edits; /* HunkEdit, borrowed: one for each key. */
    GPtrArray
        *spellings; /* The same for each way in which its members spell them, up to a limit. */
};

typedef struct {
    GPtrArray *all;     /* HunkGroup, the largest first. A hunk that is like no other is one too. */
    GPtrArray *by_hunk; /* At ChangeHunk.number - 1. */
    GHashTable *edits;  /* By file, for the next hunk_groups_new(). */
} HunkGroups;

/* Borrows the change. Takes time in proportion to the changed lines of those files that are
 * not as they were in `earlier`, which may be NULL. */
HunkGroups *hunk_groups_new(const Change *change, const HunkGroups *earlier);
void hunk_groups_free(HunkGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HunkGroups, hunk_groups_free)

const HunkGroup *hunk_groups_of(const HunkGroups *groups, const ChangeHunk *hunk);
