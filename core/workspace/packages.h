/* Reads which packages a node_modules or a virtual environment holds. Paths are from the project's
 * root. */
#pragma once
#include "core/workspace/layer.h"
#include "core/workspace/manifest.h"

/* One side of a layer: the view, or the real tree under it. */
typedef struct {
    ViewLayer *layer;
    gboolean real;
} LayerSide;

gboolean side_stat(LayerSide side, const char *path, struct stat *st);
char *side_text(LayerSide side, const char *path); /* NULL if it is no file that can be read. */
/* Sorted names, those of folders without a slash. */
GPtrArray *side_list(LayerSide side, const char *folder);

typedef struct {
    char *name;
    char *version; /* "" where it is not known. */
    char *home;    /* Its folder; for Python, the .dist-info. */
    char *receipt; /* The file that only an install writes: package.json, or RECORD. */
    /* A link, or an editable install: its files are elsewhere. */
    gboolean is_elsewhere;
    GPtrArray *requirements;
} Package;

typedef struct {
    PackageFormat format;
    char *root;          /* Where the packages are: the folder itself, or its site-packages. */
    GHashTable *by_name; /* Package */
    GHashTable *owners;  /* Package, by the paths that it installed. */
} Packages;

/* Where the packages in `folder` are; `folder` itself if that is not known. */
char *packages_root(LayerSide side, const char *folder);
Packages *packages_read(LayerSide side, const char *folder, PackageFormat format);
void packages_free(Packages *packages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Packages, packages_free)

/* The package that a file or folder is part of; or NULL. */
const Package *packages_owner(const Packages *packages, const char *path);
/* The set of the names that `requirements` lead to, through any number of packages. It borrows
 * them. */
GHashTable *packages_reach(const Packages *packages, const GPtrArray *requirements);
/* Whether tools write this name in a dependency folder merely by running. */
gboolean packages_is_cache(const char *name);
