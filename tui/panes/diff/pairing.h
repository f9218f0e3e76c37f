/* Which added line replaced which removed one. A run of changed lines is worked out only when one
 * of its lines is asked about. */
#pragma once
#include "core/protocol/change.h"

typedef struct {
    const ChangeLine *old, *new; /* Either may be NULL. */
} Pair;

typedef struct Pairing Pairing;

/* `lines` are borrowed. */
Pairing *pairing_new(const ChangeLine *lines, guint count);
void pairing_free(Pairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

/* The line that stands beside a changed line; or NULL. */
const ChangeLine *pairing_partner(Pairing *pairing, const ChangeLine *line);
/* What a side-by-side row shows in the place of `line`. A run has fewer rows than lines, so its
 * last lines give two NULLs. */
Pair pairing_row(Pairing *pairing, const ChangeLine *line);
