/* A site is a folder with manifests of one ecosystem, together with the dependency folder that its
 * install fills. This works out which of the agent's writes in that folder an install would make
 * again in the real tree. */
#pragma once
#include "core/workspace/packages.h"

typedef struct {
    const Ecosystem *ecosystem; /* NULL where no manifest speaks for `target`. */
    char *folder;
    char *target;          /* The dependency folder; NULL where the view has none. */
    GPtrArray *files;      /* The paths of the manifests and lock files in the view. */
    GHashTable *originals; /* For each that the session changed, its text before; by path. */
    GHashTable *written;   /* A struct stat for each path in `target` that the agent changed. */
    gboolean is_member;    /* Of a workspace, whose install runs further up. */

    /* What site_judge() finds: */
    GHashTable *given;   /* The paths in `written` that the install would make too. */
    GPtrArray *removed;  /* The paths of packages that the manifests no longer ask for. */
    GPtrArray *withheld; /* WithheldThing: the rest, for a person. */
    GPtrArray *needs;    /* The Requirements that the user's folder may lack. */
    char *doubt;         /* Why the folder is not as the install would leave it; or NULL. */
} Site;

/* Something in the view that a check does not get. */
typedef struct {
    char *path;
    const char *why; /* A few words, which fit in brackets after the path. */
} WithheldThing;

GPtrArray *withheld_new(void);
void withheld_add(GPtrArray *withheld, const char *path, const char *why);

Site *site_new(const Ecosystem *ecosystem, const char *folder);
void site_free(gpointer data);
void site_judge(Site *site, ViewLayer *view);
/* Whether a file in the user's dependency folder was written since then. It looks at them all. */
gboolean site_installed_since(const ViewLayer *view, const char *target, gint64 since_ns);
