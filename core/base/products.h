/* What builds and installs leave in a project, known by name. This is the one list of such names.
 * Paths are from the project's root. Any thread. */
#pragma once
#include <glib.h>

typedef enum {
    PRODUCT_NONE,
    PRODUCT_BUILD,      /* Build output and caches, which a build makes again. */
    PRODUCT_DEPENDENCY, /* What an install fetched. */
} ProductKind;

typedef struct {
    ProductKind kind;
    gboolean large; /* Such a folder tends to hold too many files to store one by one. */
} Product;

typedef gboolean (*ProductExists)(const char *path, gpointer data);

/* Judges a folder by its name, by the files beside it and by the marker files in it, about which
 * it asks `exists`. A name that source folders also have, such as "build", counts only at the root
 * or beside a manifest. */
Product product_of_folder(const char *path, ProductExists exists, gpointer data);
/* Whether a file has the name of compiler output, such as "main.o". */
gboolean product_is_file(const char *path);
/* Whether the path, or a folder above it, has a product's name. It looks at no file, and so leaves
 * out the names that need one manifest in particular, such as "vendor". */
gboolean product_has_name(const char *path);
/* The names of the folders that are dependencies wherever they are. Free the array alone. */
const char **product_dependency_names(void);
