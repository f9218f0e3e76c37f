/* What tree-sitter knows of a file; the language comes from its name. A file in no known language
 * gives an empty result. Text is raw bytes. Any thread, but one at a time for one tree. */
#pragma once
#include "core/base/cancel.h"
#include "core/base/project.h"

typedef enum {
    SYNTAX_PLAIN,
    SYNTAX_KEYWORD,
    SYNTAX_STRING,
    SYNTAX_NUMBER,
    SYNTAX_COMMENT,
    SYNTAX_FUNCTION,
    SYNTAX_TYPE,
    SYNTAX_CONSTANT,
} SyntaxClass;

typedef struct SyntaxTree SyntaxTree;

/* `name` is a path, or a code fence's word ("python"). NULL for an unknown language, and for a
 * text too large or too slow to parse. */
SyntaxTree *syntax_parse(const char *name, GBytes *text);
void syntax_tree_free(SyntaxTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SyntaxTree, syntax_tree_free)

/* Writes a SyntaxClass for each of `length` bytes from `start`. Costs only that range,
 * but the first call for a language also compiles its query. */
void syntax_highlight(SyntaxTree *tree, gsize start, gsize length, guint8 *classes);
/* The first line of the innermost definition around `line` (from 1); or NULL. */
char *syntax_enclosing(SyntaxTree *tree, guint line);

typedef struct {
    char *name, *kind;
    char *signature; /* Its first line. */
    guint first_line, last_line;
} Definition;

/* In the order of the text. The tree keeps the array too: unref it, and leave it as it is. */
GPtrArray *syntax_definitions(SyntaxTree *tree);

/* Sentences on the syntax errors that `after` has and `before` (may be NULL) had not; or NULL. */
char *syntax_new_errors(const char *path, GBytes *before, GBytes *after);

/* The real tree's definitions, file by file, in at most `max_bytes`: those that share words with
 * `task` (which may be NULL), and the most used. Keeps a cache in the state folder, and stops
 * parsing new files after `budget_ms`. Empty, never NULL, where there are none. */
char *syntax_project_map(const Project *project, const char *task, gsize max_bytes,
                         gint64 budget_ms, Cancel *cancel);

/* Fills that cache on a thread of its own for a few seconds, as while the user types. Free it
 * before asking for the map: that stops it, and keeps what it has read. */
typedef struct MapWarmer MapWarmer;

MapWarmer *map_warmer_start(const Project *project);
void map_warmer_free(MapWarmer *warmer);
