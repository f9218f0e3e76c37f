#include "core/workspace/ignore.h"

#include "core/base/glob.h"
#include "core/workspace/tree.h"

typedef struct {
    char **parts; /* One pattern for each level of a path. */
    gboolean anchored, negated, folders_only;
} IgnoreRule;

typedef struct IgnoreFolder IgnoreFolder;

struct IgnoreFolder {
    const IgnoreFolder *parent;
    guint depth;
    gboolean ignored;
    GArray *rules;
};

struct Ignore {
    IgnoreRead read;
    gpointer data;
    GHashTable *folders;
};

static void rule_clear(gpointer rule)
{
    g_strfreev(((IgnoreRule *)rule)->parts);
}

static void folder_free(gpointer folder)
{
    g_array_unref(((IgnoreFolder *)folder)->rules);
    g_free(folder);
}

Ignore *ignore_new(IgnoreRead read, gpointer data)
{
    Ignore *ignore = g_new(Ignore, 1);

    *ignore =
        (Ignore){ read, data, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, folder_free) };
    return ignore;
}

void ignore_free(Ignore *ignore)
{
    g_hash_table_unref(ignore->folders);
    g_free(ignore);
}

void ignore_forget(Ignore *ignore)
{
    g_hash_table_remove_all(ignore->folders);
}

static void add_rule(GArray *rules, char *line)
{
    IgnoreRule rule = { 0 };

    line += g_str_has_prefix(line, "\xEF\xBB\xBF") ? 3 : 0;
    if (*line == '#')
        return;
    rule.negated = *line == '!';
    line += rule.negated;
    gsize length = strlen(line);
    while (length && line[length - 1] == ' ' && (length < 2 || line[length - 2] != '\\'))
        length--;
    rule.folders_only = length && line[length - 1] == '/';
    line[length - rule.folders_only] = '\0';
    rule.anchored = strchr(line, '/') != NULL;
    line += *line == '/';
    if (!*line)
        return;
    rule.parts = g_strsplit(line, "/", -1);
    g_array_append_val(rules, rule);
}

static gboolean rules_match(const IgnoreFolder *folder, const char *path, gboolean is_folder)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    guint last = folder->depth;

    for (; folder; folder = folder->parent) {
        for (guint i = folder->rules->len; i-- > 0;) {
            const IgnoreRule *rule = &g_array_index(folder->rules, IgnoreRule, i);
            if ((is_folder || !rule->folders_only) &&
                glob_matches_names(rule->parts, names + (rule->anchored ? folder->depth : last)))
                return !rule->negated;
        }
    }
    return FALSE;
}

static const IgnoreFolder *folder_at(Ignore *ignore, const char *path)
{
    IgnoreFolder *folder = g_hash_table_lookup(ignore->folders, path);

    if (folder)
        return folder;
    folder = g_new0(IgnoreFolder, 1);
    folder->rules = g_array_new(FALSE, FALSE, sizeof(IgnoreRule));
    g_array_set_clear_func(folder->rules, rule_clear);
    if (*path) {
        g_autofree char *above = path_parent(path);
        folder->parent = folder_at(ignore, above);
        folder->depth = folder->parent->depth + 1;
        folder->ignored = ignore_matches(ignore, path, TRUE);
    }
    g_autofree char *text = folder->ignored ? NULL : ignore->read(path, ignore->data);
    g_auto(GStrv) lines = g_strsplit_set(text ? text : "", "\r\n", -1);
    for (char **line = lines; *line; line++)
        add_rule(folder->rules, *line);
    g_hash_table_insert(ignore->folders, g_strdup(path), folder);
    return folder;
}

gboolean ignore_matches(Ignore *ignore, const char *path, gboolean is_folder)
{
    g_autofree char *above = path_parent(path);
    const IgnoreFolder *folder = folder_at(ignore, above);

    return folder->ignored || rules_match(folder, path, is_folder);
}
