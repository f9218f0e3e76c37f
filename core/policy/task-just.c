#include "core/policy/task-just.h"

#include "core/policy/pattern.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define MAX_RECIPES 200

typedef struct {
    char **lines;
    char *path, *folder;
    GHashTable *values; /* Of variables, aliases and the parameters that were given. */
    GHashTable *seen;   /* Recipes. */
    GPtrArray *tasks;
} Justfile;

static void justfile_clear(Justfile *just)
{
    g_strfreev(just->lines);
    g_free(just->path);
    g_free(just->folder);
    g_hash_table_unref(just->values);
    g_hash_table_unref(just->seen);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Justfile, justfile_clear)

/* Reads `NAME := "TEXT"` and `alias NAME := RECIPE`. A value that is computed stays unknown. */
static void read_values(Justfile *just)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(?|(?:export +)?([\\w-]+) *:= *(?|\"([^\"]*)\"|'([^']*)') *(?:#.*)?$|(alias "
                    "[\\w-]+) *:= *([\\w-]+))",
                    G_REGEX_RAW, 0, NULL);

    for (char **line = just->lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(regex, *line, 0, &match))
            g_hash_table_insert(just->values, g_match_info_fetch(match, 1),
                                g_match_info_fetch(match, 2));
    }
}

/* The line that opens the recipe `name`, or the first recipe for NULL. */
static char **find_recipe(const Justfile *just, const char *name)
{
    for (char **line = just->lines; *line; line++) {
        const char *start = *line + (**line == '@'), *colon = strchr(start, ':');
        gsize length = strspn(start, NAME_CHARACTERS);

        if (length && colon && colon[1] != '=' &&
            (!name || (strlen(name) == length && strncmp(start, name, length) == 0)))
            return line;
    }
    return NULL;
}

static void append_interpolated(const Justfile *just, GString *out, const char *line)
{
    for (const char *open, *close; (open = strstr(line, "{{")) && (close = strstr(open, "}}"));
         line = close + 2) {
        g_autofree char *name = g_strstrip(g_strndup(open + 2, close - open - 2));
        const char *value = g_hash_table_lookup(just->values, name);

        g_string_append_printf(out, "%.*s%s", (int)(open - line), line,
                               value ? value : "${unknown}");
    }
    g_string_append_printf(out, "%s\n", line);
}

/* Gives the recipe's parameters the words from `*next` on, and moves `*next` past those. */
static void bind_parameters(Justfile *just, const char *header, const GPtrArray *words, guint *next)
{
    g_autofree char *before_colon = g_strndup(header, strcspn(header, ":"));
    g_auto(GStrv) parameters = NULL;

    if (!g_shell_parse_argv(before_colon, NULL, &parameters, NULL))
        return;
    for (char **parameter = parameters + 1; *parameter; parameter++) {
        const char *name = *parameter + strspn(*parameter, "*+$"), *equals = strchr(name, '=');
        gboolean takes_all = strpbrk(*parameter, "*+") == *parameter;
        char *value = NULL;

        if (!*name)
            continue;
        if (words && (takes_all || *next < words->len)) {
            value = takes_all ? words_join(words, *next) : g_strdup(words_text(words, *next));
            *next = takes_all ? words->len : *next + 1;
        } else if (words && equals) {
            value = g_strdup(equals + 1);
        }
        g_hash_table_insert(just->values, g_strndup(name, strcspn(name, "=")), value);
    }
}

static void add_recipe(Justfile *just, char **header, const GPtrArray *words, guint *next)
{
    const char *start = *header + (**header == '@');
    g_autofree char *name = g_strndup(start, strspn(start, NAME_CHARACTERS));
    g_autoptr(GString) body = g_string_new(NULL);

    bind_parameters(just, start, words, next);
    if (!g_hash_table_add(just->seen, g_strdup(name)) && !words)
        return;
    ProjectTask *task = tasks_add(just->tasks, name);
    for (char **line = header + 1; *line && (!**line || g_ascii_isspace(**line)); line++) {
        const char *text = *line + strspn(*line, " \t");
        append_interpolated(just, body,
                            g_str_has_suffix(line[-1], "\\") ? text : text + strspn(text, "@-"));
    }
    task->is_unread = g_hash_table_size(just->seen) > MAX_RECIPES ||
                      g_regex_match_simple("^#!(?!.*sh\\b)", body->str, G_REGEX_RAW, 0);
    if (task->is_unread)
        return;
    task_add_script(task, body->str, just->folder, just->path);
    g_auto(GStrv) dependencies = g_strsplit_set(strchr(start, ':') + 1, " ()", -1);
    for (char **other = dependencies; *other && **other != '#'; other++)
        if (find_recipe(just, *other))
            add_recipe(just, find_recipe(just, *other), NULL, NULL);
}

void tasks_read_just(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(Justfile) just = { .values =
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .tasks = tasks };
    g_autofree char *folder = script_files_locate(simple->folder, ".");
    const GPtrArray *words = simple->words;
    guint next = simple_program(simple) + 1;
    const char *file = NULL;

    for (; choice_matches("-*|*=*", words_text(words, next)); next++) {
        if (choice_matches("-[lns]|--list|--summary|--show|--dump|--fmt|--version",
                           words_text(words, next)))
            return;
        if (choice_matches("-f|--justfile", words_text(words, next)))
            file = words_text(words, ++next);
    }
    g_autofree char *text = script_files_find(
        files, folder, file ? file : "justfile Justfile .justfile", !file, &just.path);
    just.lines = g_strsplit(text ? text : "", "\n", -1);
    just.folder = text ? g_path_get_dirname(just.path) : NULL;
    read_values(&just);
    if (next >= words->len && find_recipe(&just, NULL))
        add_recipe(&just, find_recipe(&just, NULL), words, &next);
    while (next < words->len) {
        const char *name = words_text(words, next++);
        g_autofree char *key = g_strconcat("alias ", name, NULL);
        const char *aliased = g_hash_table_lookup(just.values, key);
        char **header = find_recipe(&just, aliased ? aliased : name);

        if (header)
            add_recipe(&just, header, words, &next);
        else
            tasks_add_unread(tasks, name);
    }
}
