#include "core/policy/catalog.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/policy/pattern.h"
#include "core/policy/program-text.h"

/* Where a group looks for its `text`. */
typedef enum {
    TEXT_IN_COMMAND,
    TEXT_IN_FED_FILES, /* In the command too. */
    TEXT_IN_SOURCE,
    TEXT_UNREADABLE, /* The group is for a command whose fed text cannot be read. */
} TextPlace;

/* What else must hold for a group. */
typedef enum {
    ONLY_ANYWHERE,
    ONLY_REMOTE,
    ONLY_ADDRESS
} Condition;

typedef struct {
    Danger danger;
    char *title;
    GPtrArray *patterns, *exceptions;
    char *unless, *text;
    TextPlace place;
    Condition condition;
    GRegex *regex; /* `text`, compiled once a pattern has matched. */
} CatalogGroup;

struct Catalog {
    GPtrArray *groups;
    char *unless;
    GHashTable *switches, *values;               /* A choice of programs, to a choice of options. */
    GPtrArray *programs[PROGRAM_ONLY_READS + 1]; /* Patterns, by ProgramKind. */
    GHashTable *opaque; /* A choice of interpreters and file names, to a regular expression. */
    GPtrArray *lookups;
    NameWords names;
};

static const char *const file_names[] = { "core/policy/commands.rules", "core/policy/reach.rules" };

gboolean danger_needs_host(const Danger *danger)
{
    return danger->kind == GATE_DEPLOY && !danger->reach;
}

/* Loading */

static void group_free(gpointer data)
{
    CatalogGroup *group = data;

    g_free(group->title);
    g_ptr_array_unref(group->patterns);
    g_ptr_array_unref(group->exceptions);
    g_free(group->unless);
    g_free(group->text);
    g_clear_pointer(&group->regex, g_regex_unref);
    g_free(group);
}

static GPtrArray *patterns_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

/* Adds the patterns of the key `name`, and of each key that is `name` and a label. */
static GPtrArray *read_patterns(GKeyFile *file, const char *title, const char *name,
                                GPtrArray *patterns)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, title, NULL, NULL);

    for (char **key = keys; key && *key; key++) {
        if (!g_str_has_prefix(*key, name))
            continue;
        g_autofree char *value = g_key_file_get_value(file, title, *key, NULL);
        g_auto(GStrv) texts = g_strsplit(value, "; ", -1);
        for (char **text = texts; *text; text++)
            g_ptr_array_add(patterns, g_strsplit(*text, " ", PATTERN_MAX_WORDS));
    }
    return patterns;
}

/* The place of the key's value among `words`, counted from 1; 0 for a missing key. */
static guint read_word(GKeyFile *file, const char *title, const char *key, const char *words,
                       gboolean *ok)
{
    g_autofree char *value = g_key_file_get_value(file, title, key, NULL);
    g_auto(GStrv) list = g_strsplit(words, " ", -1);

    for (guint i = 0; value && list[i]; i++)
        if (g_str_equal(list[i], value))
            return i + 1;
    *ok &= !value;
    return 0;
}

/* FALSE for a group that is not in the form that commands.rules describes. */
static gboolean add_group(Catalog *catalog, GKeyFile *file, const char *title)
{
    CatalogGroup *group = g_new(CatalogGroup, 1);
    g_autofree char *kind = g_strndup(title, strcspn(title, ":"));
    gboolean ok = g_str_has_prefix(title + strlen(kind), ": ");

    *group = (CatalogGroup){
        .title = g_strdup(title),
        .patterns = read_patterns(file, title, "match", patterns_new()),
        .exceptions = read_patterns(file, title, "except", patterns_new()),
        .unless = g_key_file_get_value(file, title, "unless", NULL),
        .text = g_key_file_get_value(file, title, "text", NULL),
    };
    g_ptr_array_add(catalog->groups, group);
    group->place = read_word(file, title, "input", "files source unreadable", &ok);
    group->condition = read_word(file, title, "only", "remote address", &ok);
    group->danger.files =
        read_word(file, title, "files", "operands trees find untracked unknown", &ok);
    group->danger.reach = read_word(file, title, "reach", "services internet any", &ok);
    group->danger.does = ok ? group->title + strlen(kind) + 2 : NULL;
    return ok && group->patterns->len && gate_kind_from_name(kind, &group->danger.kind);
}

static void read_options(GKeyFile *file, const char *title, GHashTable *options)
{
    g_auto(GStrv) programs = g_key_file_get_keys(file, title, NULL, NULL);

    for (char **program = programs; program && *program; program++)
        g_hash_table_insert(options, g_strdup(*program),
                            g_key_file_get_value(file, title, *program, NULL));
}

static void read_text(GKeyFile *file, const char *title, const char *key, char **text)
{
    if (!*text)
        *text = g_key_file_get_value(file, title, key, NULL);
}

static void read_lists(Catalog *catalog, GKeyFile *file)
{
    read_text(file, "all", "unless", &catalog->unless);
    read_options(file, "switches", catalog->switches);
    read_options(file, "values", catalog->values);
    read_options(file, "opaque", catalog->opaque);
    read_patterns(file, "programs", "unknown", catalog->programs[PROGRAM_UNKNOWN]);
    read_patterns(file, "programs", "tasks", catalog->programs[PROGRAM_RUNS_TASKS]);
    read_patterns(file, "programs", "known", catalog->programs[PROGRAM_KNOWN]);
    read_patterns(file, "programs", "reads", catalog->programs[PROGRAM_ONLY_READS]);
    read_patterns(file, "lookups", "match", catalog->lookups);
    read_text(file, "names", "deleting", &catalog->names.deleting);
    read_text(file, "names", "changing", &catalog->names.changing);
    read_text(file, "names", "deploying", &catalog->names.deploying);
    read_text(file, "names", "reading", &catalog->names.reading);
    read_text(file, "names", "testing", &catalog->names.testing);
    read_text(file, "names", "ordinary", &catalog->names.ordinary);
    read_text(file, "names", "plain", &catalog->names.plain);
}

static gboolean read_file(Catalog *catalog, const char *name, GError **error)
{
    g_autofree char *path = paths_data(name);
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;

    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &cause))
        return error_set(error, BELAY_ERROR_FAILED, "Cannot read %s: %s. Install belay again.",
                         path, cause->message);
    read_lists(catalog, file);
    g_auto(GStrv) titles = g_key_file_get_groups(file, NULL);
    for (char **title = titles; *title; title++)
        if (!choice_matches("all|switches|values|programs|lookups|names|opaque", *title) &&
            !add_group(catalog, file, *title))
            return error_set(error, BELAY_ERROR_FAILED, "%s: [%s] is no rule. Install belay again.",
                             path, *title);
    return TRUE;
}

Catalog *catalog_load(GError **error)
{
    Catalog *catalog = g_new(Catalog, 1);

    *catalog = (Catalog){
        .groups = g_ptr_array_new_with_free_func(group_free),
        .switches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .opaque = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .lookups = patterns_new(),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(catalog->programs); i++)
        catalog->programs[i] = patterns_new();
    for (gsize i = 0; catalog && i < G_N_ELEMENTS(file_names); i++)
        if (!read_file(catalog, file_names[i], error))
            g_clear_pointer(&catalog, catalog_free);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    g_ptr_array_unref(catalog->groups);
    g_free(catalog->unless);
    g_hash_table_unref(catalog->switches);
    g_hash_table_unref(catalog->values);
    g_hash_table_unref(catalog->opaque);
    for (gsize i = 0; i < G_N_ELEMENTS(catalog->programs); i++)
        g_ptr_array_unref(catalog->programs[i]);
    g_ptr_array_unref(catalog->lookups);
    g_free(catalog->names.deleting);
    g_free(catalog->names.changing);
    g_free(catalog->names.deploying);
    g_free(catalog->names.reading);
    g_free(catalog->names.testing);
    g_free(catalog->names.ordinary);
    g_free(catalog->names.plain);
    g_free(catalog);
}

static GRegex *regex_of(CatalogGroup *group, GError **error)
{
    if (!group->regex)
        group->regex =
            g_regex_new(group->text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, error);
    return group->regex;
}

gboolean catalog_verify(Catalog *catalog, GError **error)
{
    for (guint i = 0; i < catalog->groups->len; i++) {
        CatalogGroup *group = catalog->groups->pdata[i];

        if (group->text && !regex_of(group, error))
            return FALSE;
    }
    return TRUE;
}

/* Matching */

static gboolean names_program(gpointer programs, gpointer options G_GNUC_UNUSED, gpointer name)
{
    return choice_matches(programs, name);
}

static OptionNames options_of(const Catalog *catalog, const SimpleCommand *simple, guint index)
{
    char *name = (char *)simple_name(simple, index);

    return (OptionNames){ g_hash_table_find(catalog->switches, names_program, name),
                          g_hash_table_find(catalog->values, names_program, name) };
}

gboolean catalog_matches(const Catalog *catalog, char *const *pattern, const SimpleCommand *simple)
{
    for (guint i = 0; i < simple->programs->len; i++) {
        guint index = g_array_index(simple->programs, guint, i);
        OptionNames options = options_of(catalog, simple, index);

        if (pattern_finds(pattern, simple, index, &options))
            return TRUE;
    }
    return FALSE;
}

static gboolean finds_any(const GPtrArray *patterns, const SimpleCommand *simple,
                          const OptionNames *options)
{
    for (guint i = 0; i < patterns->len; i++)
        if (pattern_finds(patterns->pdata[i], simple, simple_program(simple), options))
            return TRUE;
    return FALSE;
}

/* The value of an option, as in --name list, is no subcommand. */
static gboolean is_excused(const char *unless, const SimpleCommand *simple)
{
    guint index = simple_program(simple);

    for (guint i = index + 1; unless && i < simple->words->len; i++)
        if (*words_text(simple->words, i) != '-' &&
            !choice_matches("--name|--*-name|--id", words_text(simple->words, i - 1)) &&
            choice_matches(unless, words_text(simple->words, i)))
            return TRUE;
    return simple_has_option(simple, index, unless);
}

/* A text on which the regular expression gives up counts as a match. */
static gboolean text_matches(CatalogGroup *group, const char *text)
{
    g_autoptr(GError) error = NULL;

    return text &&
           (g_regex_match_full(regex_of(group, NULL), text, -1, 0, 0, NULL, &error) || error);
}

static gboolean has_text(CatalogGroup *group, const SimpleCommand *simple, ScriptFiles *files)
{
    gboolean is_complete = TRUE;
    g_autofree char *read = !files || group->place == TEXT_IN_COMMAND ? NULL
                            : group->place == TEXT_IN_SOURCE
                                ? program_text_source(files, simple)
                                : program_text_fed(files, simple, &is_complete);

    if (group->place == TEXT_UNREADABLE)
        return !is_complete;
    if (!group->text || text_matches(group, read))
        return TRUE;
    if (group->place == TEXT_IN_SOURCE)
        return FALSE;
    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++)
        if (text_matches(group, words_text(simple->words, i)))
            return TRUE;
    return text_matches(group, simple->input);
}

const Danger *catalog_find(Catalog *catalog, const SimpleCommand *simple, const Reach *reach,
                           ScriptFiles *files)
{
    OptionNames options = options_of(catalog, simple, simple_program(simple));
    /* A command that runs elsewhere has whatever can be reached from there. */
    guint kinds = !reach || !reach->kinds ? 0 : simple->remote ? REACH_ANY : reach->kinds;

    if (is_excused(catalog->unless, simple))
        return NULL;
    for (guint i = 0; i < catalog->groups->len; i++) {
        CatalogGroup *group = catalog->groups->pdata[i];

        if ((group->danger.reach && !(group->danger.reach & kinds)) ||
            (group->condition == ONLY_REMOTE && !simple->remote) ||
            !finds_any(group->patterns, simple, &options) ||
            finds_any(group->exceptions, simple, &options) || is_excused(group->unless, simple))
            continue;
        if ((group->condition != ONLY_ADDRESS || (reach && reach_has_address(reach, simple))) &&
            has_text(group, simple, kinds ? files : NULL))
            return &group->danger;
    }
    return NULL;
}

ProgramKind catalog_program_kind(const Catalog *catalog, const SimpleCommand *simple)
{
    OptionNames options = options_of(catalog, simple, simple_program(simple));

    for (ProgramKind kind = PROGRAM_UNKNOWN; kind <= PROGRAM_ONLY_READS; kind++) {
        if (finds_any(catalog->programs[kind], simple, &options))
            return kind <= PROGRAM_RUNS_TASKS && is_excused(catalog->unless, simple) ? PROGRAM_KNOWN
                                                                                     : kind;
    }
    return is_excused(catalog->unless, simple) ? PROGRAM_KNOWN : PROGRAM_UNKNOWN;
}

CodeKind catalog_code_kind(const Catalog *catalog, const SimpleCommand *simple, ScriptFiles *files)
{
    guint program = simple_program(simple);
    const char *name = simple_name(simple, program);
    const char *signs = g_hash_table_find(catalog->opaque, names_program, (char *)name);
    g_autofree char *code = signs ? program_text_code(files, simple) : NULL;
    g_autoptr(GRegex) regex =
        code ? g_regex_new(signs, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL) : NULL;
    g_autoptr(GError) error = NULL;

    if (!signs)
        return CODE_NONE;
    return !regex || g_regex_match_full(regex, code, -1, 0, 0, NULL, &error) || error
               ? CODE_OPAQUE
               : CODE_SELF_CONTAINED;
}

gboolean catalog_knows_program(const Catalog *catalog, const char *name)
{
    const GPtrArray *known = catalog->programs[PROGRAM_KNOWN];

    for (guint i = 0; i < known->len; i++)
        if (choice_matches(((char **)known->pdata[i])[0], name))
            return TRUE;
    return FALSE;
}

const NameWords *catalog_name_words(const Catalog *catalog)
{
    return &catalog->names;
}

guint catalog_lookup_words(const Catalog *catalog, const SimpleCommand *simple)
{
    for (guint i = 0; i < catalog->lookups->len; i++) {
        char **pattern = catalog->lookups->pdata[i];
        guint count = 0;

        while (pattern[count] && choice_matches(pattern[count], words_text(simple->words, count)))
            count++;
        if (!pattern[count])
            return count;
    }
    return 0;
}
