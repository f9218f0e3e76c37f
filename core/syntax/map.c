/* The project map. A definition ranks by how many files use its name, shared among the files that
 * define that name. What each file defines and uses is cached in SQLite and streamed from there,
 * so memory does not grow with the project. */
#include <malloc.h>
#include <sys/stat.h>

#include "core/base/paths.h"
#include "core/base/sql.h"
#include "core/syntax/sources.h"
#include "core/syntax/tree.h"

#define CACHE_NAME "map-1.db" /* The number is the format's version. */
#define MAX_FILE_BYTES (256 << 10)
#define FILE_LIMIT_MS 1000
#define WARM_BUDGET_MS 4000
#define NAME_SLOTS (1 << 18)
#define FILE_DEFINITIONS 6
#define MIN_LINE_BYTES 8

typedef struct {
    guint16 users, definers; /* Counts of files. */
} NameCounts;

typedef struct {
    const Project *project;
    gint64 deadline;
    Cancel *cancel;
    Sql *cache;
    GHashTable *grammars; /* Language to Grammar. */
    GPtrArray *paths;
    NameCounts *slots; /* By the hash of a name. */
} Mapper;

typedef struct {
    guint file, order, slot;
    double score;
    char *signature;
} MapLine;

static guint32 slot_of(const char *name, gsize length)
{
    guint32 hash = 2166136261U;

    for (gsize i = 0; i < length; i++)
        hash = (hash ^ (guchar)name[i]) * 16777619U;
    return (hash ^ hash >> 18) % NAME_SLOTS;
}

/* The slots of the names in the code, each once. */
static GArray *find_uses(const SyntaxTree *tree)
{
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_auto(TSTreeCursor) cursor = ts_tree_cursor_new(ts_tree_root_node(tree->parsed));

    do {
        TSNode node = ts_tree_cursor_current_node(&cursor);
        guint start = ts_node_start_byte(node);

        if (!g_str_has_suffix(ts_node_type(node), "identifier") && !node_is(node, "command_name"))
            continue;
        guint32 slot = slot_of(tree->text + start, ts_node_end_byte(node) - start);
        if (g_hash_table_add(seen, GUINT_TO_POINTER(slot)))
            g_array_append_val(uses, slot);
    } while (cursor_advance(&cursor, TRUE));
    return uses;
}

/* A line for each name: the name, a tab and the signature. */
static char *list_definitions(SyntaxTree *tree)
{
    g_autoptr(GPtrArray) definitions = syntax_definitions(tree);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GString *lines = g_string_new(NULL);
    guint function_end = 0;

    for (guint i = 0; i < definitions->len; i++) {
        const Definition *definition = definitions->pdata[i];
        const char *name = definition->name, *signature = definition->signature;

        if (definition->first_line <= function_end || strpbrk(name, "\t\n") ||
            g_str_equal(definition->kind, "impl") || !g_hash_table_add(seen, definition->name))
            continue;
        if (g_str_equal(definition->kind, "function") || g_str_equal(definition->kind, "method"))
            function_end = definition->last_line;
        /* A constant's value may be long, or a secret. */
        if (g_str_equal(definition->kind, "constant"))
            signature = name;
        if (strrchr(name, ':')) /* Cart::total is used as total. */
            name = strrchr(name, ':') + 1;
        int length = (int)strlen(signature);
        while (length > 0 && strchr(" {:;", signature[length - 1]))
            length--;
        g_string_append_printf(lines, "%s\t%.*s\n", name, length, signature);
    }
    return g_string_free(lines, FALSE);
}

static SyntaxTree *parse_file(Mapper *mapper, const char *path)
{
    const Language *language = language_find(path);
    Grammar *grammar = g_hash_table_lookup(mapper->grammars, language);
    char *text;
    gsize length;

    if (!grammar && (grammar = grammar_open(language, NULL)))
        g_hash_table_insert(mapper->grammars, (gpointer)language, grammar);
    if (!grammar || !g_file_get_contents(path, &text, &length, NULL))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, length);
    return syntax_tree_new(grammar, bytes, FILE_LIMIT_MS);
}

/* A file that cannot be parsed is stored as empty, so that it is not tried at every start. */
static void store(Mapper *mapper, const char *path, const char *whole_path, gint64 stamp)
{
    g_autoptr(SyntaxTree) tree = parse_file(mapper, whole_path);
    g_autofree char *definitions = tree ? list_definitions(tree) : g_strdup("");
    g_autoptr(GArray) uses = tree ? find_uses(tree) : NULL;
    g_autoptr(GBytes) bytes =
        uses ? g_bytes_new_static(uses->data, uses->len * sizeof(guint32)) : NULL;

    sql_run(mapper->cache, NULL, "REPLACE INTO files VALUES (?, ?, ?, ?)", "sisb", path, stamp,
            definitions, bytes);
}

/* The cached row of `path`, until the next call; or NULL. */
static SqlRow *find_row(const Mapper *mapper, const char *path)
{
    SqlRow *row =
        sql_prepare(mapper->cache, NULL,
                    "SELECT stamp, definitions, uses FROM files WHERE path = ?", "s", path);

    return sql_next(mapper->cache, row, NULL) ? row : NULL;
}

/* Brings the file's row up to date if there is time. NULL where it has no current row. */
static SqlRow *refresh(Mapper *mapper, const char *path)
{
    g_autofree char *whole_path = g_build_filename(mapper->project->root, path, NULL);
    struct stat info;

    if (lstat(whole_path, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size > MAX_FILE_BYTES)
        return NULL;
    gint64 stamp = info.st_ctim.tv_sec * 1000000000 + info.st_ctim.tv_nsec + info.st_size;
    SqlRow *row = find_row(mapper, path);
    if (row && sqlite3_column_int64(row, 0) == stamp)
        return row;
    if (g_get_monotonic_time() >= mapper->deadline)
        return NULL;
    store(mapper, path, whole_path, stamp);
    return find_row(mapper, path);
}

/* Splits the next line of list_definitions() in place. Returns the name, or NULL at the end. */
static char *next_definition(char **lines, char **signature)
{
    *signature = strsep(lines, "\n");
    char *name = strsep(signature, "\t");

    return *signature ? name : NULL;
}

static void count_names(Mapper *mapper, SqlRow *row)
{
    g_autofree char *definitions = g_strdup(row_text(row, 1));
    const guint8 *uses = sqlite3_column_blob(row, 2);
    guint32 slot;

    for (gsize at = 0; at + sizeof slot <= (gsize)sqlite3_column_bytes(row, 2); at += sizeof slot) {
        memcpy(&slot, uses + at, sizeof slot);
        mapper->slots[slot % NAME_SLOTS].users++;
    }
    for (char *rest = definitions, *name, *signature; (name = next_definition(&rest, &signature));)
        mapper->slots[slot_of(name, strlen(name))].definers++;
}

static double score(const Mapper *mapper, const char *name, const char *signature)
{
    gsize length = strlen(name);
    const NameCounts *slot = &mapper->slots[slot_of(name, length)];
    double value = (double)MAX(slot->users, 1) / MAX(slot->definers, 1);

    /* Most uses of a short plain word such as `get` refer to a library's definition, not to this
     * one. */
    if (length < 8 && strspn(name, G_CSET_a_2_z) == length)
        value /= 10;
    if (*name == '_' || g_str_has_prefix(signature, "static ") ||
        g_str_has_prefix(signature, "private ") || g_str_equal(name, signature))
        value /= 10;
    return value;
}

static void map_line_clear(gpointer entry)
{
    g_free(((MapLine *)entry)->signature);
}

static int by_score(gconstpointer first, gconstpointer second)
{
    const MapLine *a = first, *b = second;

    /* On equal scores the later file comes first, so that x.h is shown in place of x.c. */
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (int)b->file - (int)a->file;
}

static void keep_best(GArray *entries, guint count)
{
    g_array_sort(entries, by_score);
    g_array_set_size(entries, MIN(entries->len, count));
}

/* Each further definition of a file counts for less, so that the map covers many files. */
static void add_entries(const Mapper *mapper, SqlRow *row, guint file, GArray *entries)
{
    g_autofree char *definitions = g_strdup(row_text(row, 1));
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(MapLine));
    double weight = sources_is_secondary(mapper->paths->pdata[file]) ? 0.02 : 1;

    for (char *rest = definitions, *name, *line; (name = next_definition(&rest, &line));) {
        MapLine entry = { file, own->len, slot_of(name, strlen(name)),
                          weight * score(mapper, name, line), line };
        g_array_append_val(own, entry);
    }
    keep_best(own, FILE_DEFINITIONS);
    for (guint i = 0; i < own->len; i++) {
        MapLine entry = g_array_index(own, MapLine, i);

        entry.score /= 1 + i / 2.0;
        entry.signature = g_strdup(entry.signature);
        g_array_append_val(entries, entry);
    }
}

static GArray *rank(Mapper *mapper, guint wanted)
{
    g_autofree gboolean *current = g_new0(gboolean, mapper->paths->len);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(MapLine));

    g_array_set_clear_func(entries, map_line_clear);
    for (guint i = 0; i < mapper->paths->len && !cancel_is_raised(mapper->cancel); i++) {
        SqlRow *row = refresh(mapper, mapper->paths->pdata[i]);

        current[i] = row != NULL;
        if (row)
            count_names(mapper, row);
    }
    for (guint i = 0; i < mapper->paths->len && !cancel_is_raised(mapper->cancel); i++) {
        SqlRow *row = current[i] ? find_row(mapper, mapper->paths->pdata[i]) : NULL;

        if (row)
            add_entries(mapper, row, i, entries);
        if (entries->len > 2 * wanted)
            keep_best(entries, wanted);
    }
    keep_best(entries, wanted);
    return entries;
}

static int by_place(gconstpointer first, gconstpointer second, gpointer data)
{
    const MapLine *a = first, *b = second;
    const GPtrArray *paths = data;
    int order = strcmp(paths->pdata[a->file], paths->pdata[b->file]);

    return order ? order : (int)a->order - (int)b->order;
}

/* A header and its source define the same names. */
static void drop_repeats(GArray *entries)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < entries->len;)
        if (g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(entries, MapLine, i).slot)))
            i++;
        else
            g_array_remove_index(entries, i);
}

static char *render(GPtrArray *paths, GArray *entries, gsize max_bytes)
{
    g_autofree gboolean *named = g_new0(gboolean, paths->len);
    g_autoptr(GString) map = g_string_new(NULL);
    gsize bytes = 0;

    for (guint i = 0; i < entries->len; i++) {
        const MapLine *entry = &g_array_index(entries, MapLine, i);
        g_autofree char *path = g_utf8_make_valid(paths->pdata[entry->file], -1);

        bytes += strlen(entry->signature) + 2 + (named[entry->file] ? 0 : strlen(path) + 1);
        named[entry->file] = TRUE;
        if (bytes > max_bytes)
            g_array_set_size(entries, i);
    }
    g_array_sort_with_data(entries, by_place, paths);
    for (guint i = 0; i < entries->len; i++) {
        const MapLine *entry = &g_array_index(entries, MapLine, i);

        if (i == 0 || entry[-1].file != entry->file)
            g_string_append_printf(map, "%s\n", (const char *)paths->pdata[entry->file]);
        g_string_append_printf(map, " %s\n", entry->signature);
    }
    return g_utf8_make_valid(map->str, -1);
}

/* Holds the cache's write lock until the commit. */
static gboolean open_cache(Mapper *mapper, const char *path)
{
    static const char setup[] =
        "BEGIN IMMEDIATE;"
        "CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, stamp, definitions, uses);"
        /* The row of a deleted file stays, so a cache with twice the rows that it needs is emptied.
         */
        "DELETE FROM files WHERE (SELECT count(*) FROM files) > 2 * " G_STRINGIFY(SOURCES_MAX);

    mapper->cache = sql_open(path, &(SqlSpec){ .name = "project map", .mode = SQL_CACHE }, NULL);
    if (mapper->cache && !sql_script(mapper->cache, setup, NULL))
        g_clear_pointer(&mapper->cache, sql_free);
    return mapper->cache != NULL;
}

static char *build_map(Mapper *mapper, gsize max_bytes, gint64 budget_ms)
{
    g_autofree char *cache = g_build_filename(mapper->project->state_dir, CACHE_NAME, NULL);

    /* Where another belay holds the cache, or it is damaged, a temporary one does. */
    paths_make_folder(mapper->project->state_dir, NULL);
    if (!open_cache(mapper, cache) && !open_cache(mapper, ""))
        return g_strdup("");
    mapper->deadline = g_get_monotonic_time() + budget_ms * 1000;
    mapper->slots = g_new0(NameCounts, NAME_SLOTS);
    mapper->grammars = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)grammar_free);
    g_autoptr(GArray) entries = rank(mapper, max_bytes / MIN_LINE_BYTES);
    sql_end(mapper->cache, TRUE, NULL);
    sql_free(mapper->cache);
    g_hash_table_unref(mapper->grammars);
    g_free(mapper->slots);
    drop_repeats(entries);
    return render(mapper->paths, entries, max_bytes);
}

char *syntax_project_map(const Project *project, gsize max_bytes, gint64 budget_ms, Cancel *cancel)
{
    Mapper mapper = { .project = project,
                      .cancel = cancel,
                      .paths = sources_list(project, cancel) };

    char *map = mapper.paths->len ? build_map(&mapper, max_bytes, budget_ms) : g_strdup("");
    g_ptr_array_unref(mapper.paths);
    malloc_trim(0);
    return map;
}

struct MapWarmer {
    const Project *project;
    Cancel *cancel;
    GThread *thread;
};

static gpointer warm(gpointer data)
{
    const MapWarmer *warmer = data;

    g_free(syntax_project_map(warmer->project, 0, WARM_BUDGET_MS, warmer->cancel));
    return NULL;
}

MapWarmer *map_warmer_start(const Project *project)
{
    MapWarmer *warmer = g_new(MapWarmer, 1);

    *warmer = (MapWarmer){ .project = project, .cancel = cancel_new() };
    warmer->thread = g_thread_new("map", warm, warmer);
    return warmer;
}

void map_warmer_free(MapWarmer *warmer)
{
    cancel_raise(warmer->cancel);
    g_thread_join(warmer->thread);
    cancel_free(warmer->cancel);
    g_free(warmer);
}
