/* Finds the model's old text in a file's text, and puts the new text there. Pure. */
#pragma once
#include <glib.h>

typedef struct {
    char *text;
    guint count;    /* Places that were replaced. */
    guint line;     /* Of the first, from 1. */
    gboolean loose; /* The old text matched only with other space around its lines. */
} Splice;

/* \n matches \r\n, and every byte outside a match stays. A miss fails with the nearest lines,
 * and several matches without `all` fail with their line numbers. */
Splice *splice_new(const char *text, const char *old, const char *fresh, gboolean all,
                   GError **error);
/* For a message on a miss: sentences that quote the lines of `text` most like `old`. */
char *splice_nearest(const char *text, const char *old);
void splice_free(Splice *splice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splice, splice_free)
