/* The lines that compete for a place in the project map, and the text that the winners make. */
#pragma once
#include <glib.h>

typedef struct {
    guint file;  /* An index into the paths. */
    guint order; /* Within the file. */
    guint slot;  /* The hash of its name. */
    double score;
    char *signature; /* NULL for a line that only names its file. */
} MapLine;

GArray *map_lines_new(void); /* It owns the signatures. */
void map_lines_keep_best(GArray *lines, guint count);
/* Both are sorted, best first. `for_task` gets up to half of `max_bytes`, and `general` the rest.
 */
char *map_lines_render(const GPtrArray *paths, const GArray *for_task, const GArray *general,
                       gsize max_bytes);
