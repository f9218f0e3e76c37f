#include "core/syntax/map-lines.h"

#include "core/syntax/sources.h"

enum {
    FOLDER_DATA_FILES = 3, /* So that a folder of fixtures with like names leaves room for code. */
};

typedef struct {
    const GPtrArray *paths;
    GPtrArray *chosen;
    GHashTable *slots;
    GHashTable *data_files; /* A folder to how many of its files that are not code were met. */
    gboolean *named;        /* For each file. */
    gsize bytes;
} MapChoice;

static void line_clear(gpointer line)
{
    g_free(((MapLine *)line)->signature);
}

GArray *map_lines_new(void)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(MapLine));

    g_array_set_clear_func(lines, line_clear);
    return lines;
}

static int by_score(gconstpointer first, gconstpointer second)
{
    const MapLine *a = first, *b = second;

    /* On equal scores the later file comes first, so that x.h is shown in place of x.c. */
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (int)b->file - (int)a->file;
}

void map_lines_keep_best(GArray *lines, guint count)
{
    g_array_sort(lines, by_score);
    g_array_set_size(lines, MIN(lines->len, count));
}

static gboolean is_one_too_many(MapChoice *choice, const char *path)
{
    if (sources_is_code(path) || sources_is_guide(path))
        return FALSE;
    char *folder = g_path_get_dirname(path);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(choice->data_files, folder)) + 1;

    g_hash_table_insert(choice->data_files, folder, GUINT_TO_POINTER(count));
    return count > FOLDER_DATA_FILES;
}

/* A name is shown once, since a header and its source define the same ones. */
static void choose(MapChoice *choice, const GArray *lines, gsize max_bytes)
{
    for (guint i = 0; i < lines->len; i++) {
        MapLine *line = &g_array_index(lines, MapLine, i);
        g_autofree char *path = g_utf8_make_valid(choice->paths->pdata[line->file], -1);
        gsize bytes = (line->signature ? strlen(line->signature) + 2 : 0) +
                      (choice->named[line->file] ? 0 : strlen(path) + 1);

        if (line->signature && g_hash_table_contains(choice->slots, GUINT_TO_POINTER(line->slot)))
            continue;
        if (is_one_too_many(choice, path))
            continue;
        if (choice->bytes + bytes > max_bytes)
            return;
        if (line->signature)
            g_hash_table_add(choice->slots, GUINT_TO_POINTER(line->slot));
        choice->bytes += bytes;
        choice->named[line->file] = TRUE;
        g_ptr_array_add(choice->chosen, line);
    }
}

static int by_place(gconstpointer first, gconstpointer second, gpointer data)
{
    const MapLine *a = *(MapLine *const *)first, *b = *(MapLine *const *)second;
    const GPtrArray *paths = data;
    int order = strcmp(paths->pdata[a->file], paths->pdata[b->file]);

    return order ? order : (int)a->order - (int)b->order;
}

char *map_lines_render(const GPtrArray *paths, const GArray *for_task, const GArray *general,
                       gsize max_bytes)
{
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) data_files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree gboolean *named = g_new0(gboolean, paths->len);
    g_autoptr(GString) map = g_string_new(NULL);
    MapChoice choice = { paths, chosen, slots, data_files, named, 0 };

    choose(&choice, for_task, max_bytes / 2);
    choose(&choice, general, max_bytes);
    g_ptr_array_sort_with_data(chosen, by_place, (gpointer)paths);
    for (guint i = 0; i < chosen->len; i++) {
        const MapLine *line = chosen->pdata[i];

        if (i == 0 || ((const MapLine *)chosen->pdata[i - 1])->file != line->file)
            g_string_append_printf(map, "%s\n", (const char *)paths->pdata[line->file]);
        if (line->signature)
            g_string_append_printf(map, " %s\n", line->signature);
    }
    return g_utf8_make_valid(map->str, -1);
}
