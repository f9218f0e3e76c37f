#include "core/policy/catalog.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/policy/pattern.h"

typedef struct {
    Danger danger;
    GPtrArray *patterns;
    char *unless, *text;
    GRegex *regex; /* `text`, compiled once a pattern has matched. */
} CatalogGroup;

struct Catalog {
    GPtrArray *entries;
    char *unless;
    GHashTable *switches, *values; /* A choice of programs, to a choice of options. */
};

static const char *const files_names[] = {
    [REMOVES_NO_FILES] = "", [REMOVES_OPERANDS] = "operands",   [REMOVES_TREES] = "trees",
    [REMOVES_FIND] = "find", [REMOVES_UNTRACKED] = "untracked", [REMOVES_UNKNOWN] = "unknown",
};

static void entry_free(gpointer data)
{
    CatalogGroup *entry = data;

    g_free(entry->danger.does);
    g_ptr_array_unref(entry->patterns);
    g_free(entry->unless);
    g_free(entry->text);
    g_clear_pointer(&entry->regex, g_regex_unref);
    g_free(entry);
}

/* FALSE for a group that is not in the form that the file describes. */
static gboolean add_entry(Catalog *catalog, GKeyFile *file, const char *group)
{
    g_auto(GStrv) title = g_strsplit(group, ": ", 2);
    g_autofree char *match = g_key_file_get_value(file, group, "match", NULL);
    g_autofree char *files = g_key_file_get_value(file, group, "files", NULL);
    Danger danger = { .kind = GATE_DELETE };

    while (danger.kind < GATE_NETWORK && !g_str_equal(title[0], gate_kind_name(danger.kind)))
        danger.kind++;
    while (files && danger.files < REMOVES_UNKNOWN &&
           !g_str_equal(files, files_names[danger.files]))
        danger.files++;
    if (!match || !title[1] || danger.kind == GATE_NETWORK ||
        (files && !g_str_equal(files, files_names[danger.files])))
        return FALSE;
    danger.does = g_strdup(title[1]);

    CatalogGroup *entry = g_new(CatalogGroup, 1);
    *entry = (CatalogGroup){
        .danger = danger,
        .patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev),
        .unless = g_key_file_get_value(file, group, "unless", NULL),
        .text = g_key_file_get_value(file, group, "text", NULL),
    };
    g_auto(GStrv) patterns = g_strsplit(match, "; ", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        g_ptr_array_add(entry->patterns, g_strsplit(*pattern, " ", PATTERN_MAX_WORDS));
    g_ptr_array_add(catalog->entries, entry);
    return TRUE;
}

static GHashTable *read_options(GKeyFile *file, const char *group)
{
    GHashTable *options = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) programs = g_key_file_get_keys(file, group, NULL, NULL);

    for (char **program = programs; program && *program; program++)
        g_hash_table_insert(options, g_strdup(*program),
                            g_key_file_get_value(file, group, *program, NULL));
    return options;
}

Catalog *catalog_load(GError **error)
{
    g_autofree char *path = paths_data("core/policy/commands.rules");
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) cause = NULL;

    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, &cause)) {
        error_set(error, BELAY_ERROR_FAILED, "Cannot read %s: %s. Install belay again.", path,
                  cause->message);
        return NULL;
    }
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .entries = g_ptr_array_new_with_free_func(entry_free),
        .unless = g_key_file_get_value(file, "all", "unless", NULL),
        .switches = read_options(file, "switches"),
        .values = read_options(file, "values"),
    };
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        if (choice_matches("all|switches|values", *group) || add_entry(catalog, file, *group))
            continue;
        error_set(error, BELAY_ERROR_FAILED, "%s: [%s] is no rule. Install belay again.", path,
                  *group);
        catalog_free(catalog);
        return NULL;
    }
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    g_ptr_array_unref(catalog->entries);
    g_free(catalog->unless);
    g_hash_table_unref(catalog->switches);
    g_hash_table_unref(catalog->values);
    g_free(catalog);
}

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

/* The value of an option, as in --name list, is no subcommand. */
static gboolean is_excused(const char *unless, const SimpleCommand *simple, guint index)
{
    for (guint i = index + 1; unless && i < simple->words->len; i++)
        if (*words_text(simple->words, i) != '-' &&
            !choice_matches("--name|--*-name|--id", words_text(simple->words, i - 1)) &&
            choice_matches(unless, words_text(simple->words, i)))
            return TRUE;
    return simple_has_option(simple, index, unless);
}

static gboolean has_text(CatalogGroup *entry, const SimpleCommand *simple, guint index)
{
    if (!entry->regex)
        entry->regex =
            g_regex_new(entry->text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    for (guint i = index + 1; i < simple->words->len; i++)
        if (g_regex_match(entry->regex, words_text(simple->words, i), 0, NULL))
            return TRUE;
    return simple->input && g_regex_match(entry->regex, simple->input, 0, NULL);
}

static gboolean entry_matches(CatalogGroup *entry, const SimpleCommand *simple, guint index,
                              const OptionNames *options)
{
    for (guint i = 0; i < entry->patterns->len; i++)
        if (pattern_finds(entry->patterns->pdata[i], simple, index, options))
            return !is_excused(entry->unless, simple, index) &&
                   (!entry->text || has_text(entry, simple, index));
    return FALSE;
}

const Danger *catalog_find(Catalog *catalog, const SimpleCommand *simple)
{
    guint index = simple_program(simple);
    OptionNames options = options_of(catalog, simple, index);

    if (is_excused(catalog->unless, simple, index))
        return NULL;
    for (guint i = 0; i < catalog->entries->len; i++) {
        CatalogGroup *entry = catalog->entries->pdata[i];

        if (entry_matches(entry, simple, index, &options))
            return &entry->danger;
    }
    return NULL;
}
