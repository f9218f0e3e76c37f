/* The project map. A definition ranks by how many files use its name, shared among the files that
 * define that name; up to half of the map goes to those that share words with the task. What each
 * file defines and uses is cached in SQLite and streamed from there, so memory does not grow with
 * the project. */
#include <malloc.h>
#include <sys/stat.h>

#include "core/base/clock.h"
#include "core/base/paths.h"
#include "core/base/sql.h"
#include "core/syntax/keywords.h"
#include "core/syntax/map-lines.h"
#include "core/syntax/sources.h"
#include "core/syntax/tree.h"

#define CACHE_NAME "map-1.db" /* The number is the format's version. */
#define MAX_FILE_BYTES (256 << 10)
#define FILE_LIMIT_MS 1000
#define WARM_BUDGET_MS 4000
#define NAME_SLOTS (1 << 18)
#define FILE_DEFINITIONS 6
#define MIN_LINE_BYTES 8
#define SECONDARY_WEIGHT 0.02
#define BARE_FILE_SCORE 1e-4 /* Below every definition in a file of the same kind. */
#define GUIDE_SCORE 1        /* That of a definition which one file uses. */
#define MIN_RELEVANCE 0.3

typedef struct {
    guint16 users, definers; /* Counts of files. */
} NameCounts;

typedef struct {
    const Project *project;
    gint64 deadline_ms;
    Cancel *cancel;
    Sql *cache;
    GHashTable *grammars; /* Language to Grammar. */
    GPtrArray *paths;
    TaskWords *task;
    GArray *for_task, *general; /* MapLine */
    NameCounts *slots;          /* By the hash of a name. */
} Mapper;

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

/* The same without a grammar: every word counts. */
static GArray *find_words(const char *text)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (gsize length; *(text += strcspn(text, letters)); text += length) {
        length = strspn(text, letters);
        guint32 slot = slot_of(text, length);
        if (g_hash_table_add(seen, GUINT_TO_POINTER(slot)))
            g_array_append_val(uses, slot);
    }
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
    g_autofree char *definitions = NULL, *text = NULL;
    g_autoptr(GArray) uses = NULL;
    g_autoptr(SyntaxTree) tree = language_find(path) ? parse_file(mapper, whole_path) : NULL;

    if (tree) {
        definitions = list_definitions(tree);
        uses = find_uses(tree);
    } else if (!language_find(path) && g_file_get_contents(whole_path, &text, NULL, NULL)) {
        definitions = keywords_list_definitions(text);
        uses = find_words(text);
    }
    g_autoptr(GBytes) bytes =
        uses ? g_bytes_new_static(uses->data, uses->len * sizeof(guint32)) : NULL;

    sql_run(mapper->cache, NULL, "REPLACE INTO files VALUES (?, ?, ?, ?)", "sisb", path, stamp,
            definitions ? definitions : "", bytes);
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

    if (!sources_is_code(path) || lstat(whole_path, &info) != 0 || !S_ISREG(info.st_mode) ||
        info.st_size > MAX_FILE_BYTES)
        return NULL;
    gint64 stamp = info.st_ctim.tv_sec * 1000000000 + info.st_ctim.tv_nsec + info.st_size;
    SqlRow *row = find_row(mapper, path);
    if (row && sqlite3_column_int64(row, 0) == stamp)
        return row;
    if (clock_steady_ms() >= mapper->deadline_ms)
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
    for (char *rest = definitions, *name, *signature;
         (name = next_definition(&rest, &signature));) {
        mapper->slots[slot_of(name, strlen(name))].definers++;
        task_words_count(mapper->task, name);
    }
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

/* Each further line of a file counts for less, so that the map covers many files. */
static void add_best(GArray *lines, GArray *own)
{
    map_lines_keep_best(own, FILE_DEFINITIONS);
    for (guint i = 0; i < own->len; i++) {
        MapLine line = g_array_index(own, MapLine, i);

        line.score /= 1 + i / 2.0;
        line.signature = g_strdup(line.signature);
        g_array_append_val(lines, line);
    }
}

/* A file without a `row`, or without definitions, can still be named. */
static void add_file(const Mapper *mapper, SqlRow *row, guint file)
{
    const char *path = mapper->paths->pdata[file];
    g_autofree char *definitions = g_strdup(row ? row_text(row, 1) : "");
    g_autoptr(GArray) general = g_array_new(FALSE, FALSE, sizeof(MapLine));
    g_autoptr(GArray) for_task = g_array_new(FALSE, FALSE, sizeof(MapLine));
    gboolean is_secondary = sources_is_secondary(path);
    double weight = is_secondary ? SECONDARY_WEIGHT : 1, task_weight = is_secondary ? 0.5 : 1;
    double path_relevance = task_words_relevance(mapper->task, path);

    for (char *rest = definitions, *name, *signature;
         (name = next_definition(&rest, &signature));) {
        MapLine line = { file, general->len, slot_of(name, strlen(name)),
                         weight * score(mapper, name, signature), signature };
        double relevance = task_words_relevance(mapper->task, name) + path_relevance / 2;

        g_array_append_val(general, line);
        /* How much it is used only breaks ties here. */
        line.score = task_weight * relevance + line.score / (line.score + 1) / 10;
        if (relevance >= MIN_RELEVANCE)
            g_array_append_val(for_task, line);
    }
    add_best(mapper->general, general);
    add_best(mapper->for_task, for_task);

    MapLine bare = { .file = file, .score = weight * BARE_FILE_SCORE / (file + 1) };
    if (sources_is_guide(path))
        bare.score = GUIDE_SCORE;
    if (sources_is_code(path) || sources_is_guide(path))
        g_array_append_val(mapper->general, bare);
    bare.score = task_weight * path_relevance;
    if (path_relevance >= MIN_RELEVANCE)
        g_array_append_val(mapper->for_task, bare);
}

static void rank(Mapper *mapper, guint wanted)
{
    g_autofree gboolean *current = g_new0(gboolean, mapper->paths->len);

    for (guint i = 0; i < mapper->paths->len && !cancel_is_raised(mapper->cancel); i++) {
        SqlRow *row = refresh(mapper, mapper->paths->pdata[i]);

        current[i] = row != NULL;
        task_words_count(mapper->task, mapper->paths->pdata[i]);
        if (row)
            count_names(mapper, row);
    }
    for (guint i = 0; i < mapper->paths->len && !cancel_is_raised(mapper->cancel); i++) {
        add_file(mapper, current[i] ? find_row(mapper, mapper->paths->pdata[i]) : NULL, i);
        if (mapper->general->len > 2 * wanted)
            map_lines_keep_best(mapper->general, wanted);
        if (mapper->for_task->len > 2 * wanted)
            map_lines_keep_best(mapper->for_task, wanted);
    }
    map_lines_keep_best(mapper->general, wanted);
    map_lines_keep_best(mapper->for_task, wanted);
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
    mapper->deadline_ms = clock_steady_ms() + budget_ms;
    mapper->slots = g_new0(NameCounts, NAME_SLOTS);
    mapper->grammars = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)grammar_free);
    g_autoptr(GArray) for_task = mapper->for_task = map_lines_new();
    g_autoptr(GArray) general = mapper->general = map_lines_new();
    rank(mapper, max_bytes / MIN_LINE_BYTES);
    sql_end(mapper->cache, TRUE, NULL);
    sql_free(mapper->cache);
    g_hash_table_unref(mapper->grammars);
    g_free(mapper->slots);
    return map_lines_render(mapper->paths, for_task, general, max_bytes);
}

char *syntax_project_map(const Project *project, const char *task, gsize max_bytes,
                         gint64 budget_ms, Cancel *cancel)
{
    g_autoptr(TaskWords) words = task_words_new(task);
    Mapper mapper = { .project = project,
                      .cancel = cancel,
                      .task = words,
                      .paths = sources_list(project, words, cancel) };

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

    g_free(syntax_project_map(warmer->project, NULL, 0, WARM_BUDGET_MS, warmer->cancel));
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
