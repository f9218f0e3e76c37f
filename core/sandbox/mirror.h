/* A writable stand-in for a folder that commands may only read, for where no overlay can be
 * mounted. It has folders of its own, and links to the original's files. So commands can add and
 * replace files there, and cannot write into the original's. One thread at a time. */
#pragma once
#include <glib.h>

/* Patterns are as for glob_matches_path(), and may be NULL. */
typedef struct {
    const char *linked; /* Folders that never change once they are there: one link each. */
    const char *copied; /* Small files that the tool rewrites in place. */
    /* Past the limit of entries, a mirror normally links its deeper folders whole, which leaves
     * them read-only. With this it stays empty. */
    gboolean all_or_nothing;
} MirrorRules;

typedef struct Mirror Mirror;

/* Adds to `target` what it lacks of `source`, which commands know as `seen_as`. It leaves out lock
 * files, and the paths in `hidden`. `rules` and `hidden` must outlive it. */
Mirror *mirror_new(const char *source, const char *seen_as, const char *target,
                   const MirrorRules *rules, const GPtrArray *hidden, guint max_entries);
void mirror_free(Mirror *mirror);
/* Adds what is new, if a folder in the source's top levels has changed. */
void mirror_update(Mirror *mirror);
/* Removes from `target` the links that a mirror made, and the folders that this leaves empty. No
 * command may be running. */
void mirror_remove_links(const char *target, const char *seen_as);
