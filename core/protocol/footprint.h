/* What a change does to each file, apart from the lines around it: to tell that an edit is still
 * the same after a merge, and that two changes touch the same lines. */
#pragma once
#include "core/base/json.h"
#include "core/protocol/change.h"

/* An id of the lines that it removes and adds. A merge that only moves them leaves it as it is. */
char *footprint_edit_id(const ChangeFile *file);
cJSON *footprint_edit_ids(const Change *change); /* A list, with one for each file. */

typedef struct Footprint Footprint;

/* The lines that `change` touches, numbered as the files under `root` are now. */
Footprint *footprint_new(const Change *change, const char *root);
Footprint *footprint_ref(Footprint *footprint);
void footprint_unref(Footprint *footprint);

typedef enum {
    SHARES_NOTHING,
    SHARES_FILES, /* They change one file, in different places. */
    SHARES_LINES, /* The same lines or neighbouring ones, which no merge can join. */
} Overlap;

/* `places`, unless NULL, gets those of the kind that is returned, sorted: "a.c:12", or "a.c". */
Overlap footprint_overlap(const Footprint *a, const Footprint *b, GPtrArray *places);
