#include "core/workspace/copy-table.h"

#include "core/base/error.h"
#include "core/base/fault.h"

/* A row of the file. A later one replaces an earlier one, and zeros stand for no row. */
typedef struct {
    FileStamp real, own;
    gint64 unused;
} CopyRow;

enum {
    TOUCHED = COPY_OWN_TOUCHED | COPY_REAL_TOUCHED,
    MIN_APPENDS = 1000,
};

struct CopyTable {
    char *file;
    CopyNode *root;
    GHashTable *unsaved; /* CopyRow, by path. */
    gint64 appends_left; /* Rows, before the file is written anew. */
};

static GHashTable *rows_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* Nodes */

static void node_free(gpointer data)
{
    CopyNode *node = data;

    g_clear_pointer(&node->children, g_hash_table_unref);
    g_free(node);
}

static CopyNode *child_of(CopyNode *parent, const char *name, gboolean make)
{
    CopyNode *child = parent->children ? g_hash_table_lookup(parent->children, name) : NULL;

    if (child || !make)
        return child;
    gsize size = strlen(name) + 1;
    child = g_malloc0(sizeof *child + size);
    child->parent = parent;
    memcpy(child->name, name, size);
    if (!parent->children)
        parent->children = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free);
    g_hash_table_insert(parent->children, child->name, child);
    return child;
}

static CopyNode *descend(CopyNode *node, const char *path, gboolean make)
{
    g_autofree char *names = g_strdup(path);

    for (char *rest = *path ? names : NULL, *name; node && (name = strsep(&rest, "/"));)
        node = child_of(node, name, make);
    return node;
}

char *copy_node_path(const CopyNode *node)
{
    g_autofree char *above = node->parent ? copy_node_path(node->parent) : g_strdup("");

    return path_join(above, node->name);
}

void copy_node_mark(CopyNode *node, guint marks)
{
    node->marks |= marks;
    while ((node = node->parent))
        node->marks |= marks & TOUCHED;
}

static void add_marks(gpointer name G_GNUC_UNUSED, gpointer node, gpointer marks)
{
    ((CopyNode *)node)->marks |= GPOINTER_TO_UINT(marks);
}

void copy_node_list(CopyNode *node, int folder, guint marks)
{
    g_autoptr(GPtrArray) names = tree_list(folder, -1);

    for (guint i = 0; i < names->len; i++)
        child_of(node, names->pdata[i], TRUE);
    if (node->children)
        g_hash_table_foreach(node->children, add_marks, GUINT_TO_POINTER(marks));
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp((*(CopyNode *const *)a)->name, (*(CopyNode *const *)b)->name);
}

GPtrArray *copy_node_children(const CopyNode *node, guint marks)
{
    GPtrArray *children = g_ptr_array_new();
    GHashTableIter iter;
    CopyNode *child;

    if (!node->children)
        return children;
    g_hash_table_iter_init(&iter, node->children);
    while (g_hash_table_iter_next(&iter, NULL, (gpointer *)&child))
        if (!marks || (child->marks & marks))
            g_ptr_array_add(children, child);
    g_ptr_array_sort(children, compare_names);
    return children;
}

static gboolean gather_marks(gpointer name G_GNUC_UNUSED, gpointer data, gpointer marks)
{
    const CopyNode *node = data;

    *(guint *)marks |= node->marks;
    return !node->marks && !node->own.mode &&
           !(node->children && g_hash_table_size(node->children));
}

guint copy_node_gather(CopyNode *node)
{
    guint marks = 0;

    if (node->children)
        g_hash_table_foreach_remove(node->children, gather_marks, &marks);
    return marks;
}

/* The table */

static void load_row(gpointer path, gpointer data, gpointer table)
{
    const CopyRow *row = data;
    CopyNode *node = row->own.mode ? copy_table_make(table, path) : NULL;

    if (node) {
        node->real = row->real;
        node->own = row->own;
    }
}

CopyTable *copy_table_load(const char *file)
{
    g_autoptr(GHashTable) rows = tree_table_load(file, sizeof(CopyRow));
    CopyTable *table = g_new(CopyTable, 1);

    /* A kill may have left half a row at the end, so the first save appends nothing. */
    *table = (CopyTable){ .file = g_strdup(file),
                          .root = g_malloc0(sizeof(CopyNode) + 1),
                          .unsaved = rows_new(),
                          .appends_left = 0 };
    table->root->marks = TOUCHED | COPY_OWN_RELIST | COPY_REAL_RELIST;
    g_hash_table_foreach(rows, load_row, table);
    return table;
}

void copy_table_free(CopyTable *table)
{
    node_free(table->root);
    g_hash_table_unref(table->unsaved);
    g_free(table->file);
    g_free(table);
}

CopyNode *copy_table_find(const CopyTable *table, const char *path)
{
    return descend(table->root, path, FALSE);
}

CopyNode *copy_table_make(CopyTable *table, const char *path)
{
    return descend(table->root, path, TRUE);
}

static void add_row(GHashTable *rows, const CopyNode *node)
{
    CopyRow row = { .real = node->real, .own = node->own };

    g_hash_table_insert(rows, copy_node_path(node), g_memdup2(&row, sizeof row));
}

void copy_table_set(CopyTable *table, CopyNode *node, FileStamp real, FileStamp own)
{
    if (!node->own.mode && !own.mode)
        return;
    node->real = real;
    node->own = own;
    /* Once there are too many to append, one row is enough to say that a save is due. */
    if (table->appends_left-- > 0 || !g_hash_table_size(table->unsaved))
        add_row(table->unsaved, node);
}

static gboolean forget(gpointer name G_GNUC_UNUSED, gpointer node, gpointer table)
{
    copy_table_clear(table, node);
    copy_table_set(table, node, (FileStamp){ 0 }, (FileStamp){ 0 });
    return TRUE;
}

void copy_table_clear(CopyTable *table, CopyNode *node)
{
    if (node->children)
        g_hash_table_foreach_remove(node->children, forget, table);
}

static void add_rows(gpointer name G_GNUC_UNUSED, gpointer data, gpointer rows)
{
    const CopyNode *node = data;

    if (node->own.mode)
        add_row(rows, node);
    if (node->children)
        g_hash_table_foreach(node->children, add_rows, rows);
}

static gboolean save_whole(CopyTable *table, GError **error)
{
    g_autoptr(GHashTable) rows = rows_new();

    add_rows(NULL, table->root, rows);
    if (!tree_table_save(rows, table->file, sizeof(CopyRow), error))
        return FALSE;
    table->appends_left = MAX(g_hash_table_size(rows), MIN_APPENDS);
    return TRUE;
}

static void append_row(gpointer path, gpointer row, gpointer text)
{
    g_string_append_len(text, path, (gssize)strlen(path) + 1);
    g_string_append_len(text, row, sizeof(CopyRow));
}

static gboolean save_changes(CopyTable *table, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!fault_allows("a list of files", error))
        return FALSE;
    g_hash_table_foreach(table->unsaved, append_row, text);
    g_auto(Fd) file = open(table->file, O_WRONLY | O_APPEND | O_CLOEXEC);
    return (file >= 0 && tree_write(file, text->str, text->len)) ||
           error_set_errno(error, BELAY_ERROR_STORAGE, "Cannot write %s", table->file);
}

gboolean copy_table_save(CopyTable *table, GError **error)
{
    if (!g_hash_table_size(table->unsaved))
        return TRUE;
    if (!(table->appends_left < 0 ? save_whole(table, error) : save_changes(table, error))) {
        table->appends_left = -1;
        return FALSE;
    }
    g_hash_table_remove_all(table->unsaved);
    return TRUE;
}
