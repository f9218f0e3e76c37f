/* What a copy remembers of each path: how both sides looked when it was copied, which tells the
 * user's changes from those of commands. It is a tree whose marks lead from the root to the few
 * paths that need a look. */
#pragma once
#include "core/workspace/tree.h"

typedef enum {
    /* This path, or one below it, may have changed on that side since it was last looked at. */
    COPY_OWN_TOUCHED = 1 << 0,
    COPY_REAL_TOUCHED = 1 << 1,
    /* Any path below may have, unknown ones too. */
    COPY_OWN_RELIST = 1 << 2,
    COPY_REAL_RELIST = 1 << 3,
    /* This path of the copy, or one below it, is no longer as it was copied. */
    COPY_DIFFERS = 1 << 4,
} CopyMark;

typedef struct CopyNode CopyNode;

struct CopyNode {
    FileStamp real, own; /* Zero for a path that was not copied. */
    CopyNode *parent;
    GHashTable *children; /* By name; or NULL. */
    guint marks;
    char name[];
};

typedef struct CopyTable CopyTable;

/* A missing file gives an empty table. Everything starts out marked for a look on both sides. */
CopyTable *copy_table_load(const char *file);
void copy_table_free(CopyTable *table);
/* Appends the rows that changed, and writes the file anew only now and then. */
gboolean copy_table_save(CopyTable *table, GError **error);

CopyNode *copy_table_find(const CopyTable *table, const char *path); /* Or NULL. */
CopyNode *copy_table_make(CopyTable *table, const char *path);
void copy_table_set(CopyTable *table, CopyNode *node, FileStamp real, FileStamp own);
/* Forgets the paths below a node, and frees their nodes. */
void copy_table_clear(CopyTable *table, CopyNode *node);

char *copy_node_path(const CopyNode *node);
/* Sets marks, and the TOUCHED ones among them on each node above. */
void copy_node_mark(CopyNode *node, guint marks);
/* Gives each name in an open folder a node, and sets `marks` on every child. */
void copy_node_list(CopyNode *node, int folder, guint marks);
/* The children with any of `marks`, or all of them for 0, sorted by name. */
GPtrArray *copy_node_children(const CopyNode *node, guint marks);
/* Frees the children that hold nothing to remember. Returns the marks of the others. */
guint copy_node_gather(CopyNode *node);
