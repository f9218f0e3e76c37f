#include "core/policy/makefile.h"

#include "core/policy/choice.h"

enum {
    MAX_DEPTH = 16,     /* Of variables within variables, and of includes. */
    MAX_WORK = 4 << 20, /* Bytes read and expanded in all. */
};

struct Makefile {
    ScriptFiles *files;
    char *folder;
    GHashTable *variables, *overrides;
    GPtrArray *rules;
    guint depth;
    gsize work;
    gboolean is_cut_short;
};

static void rule_free(gpointer data)
{
    MakeRule *rule = data;

    g_strfreev(rule->targets);
    g_strfreev(rule->prerequisites);
    g_ptr_array_unref(rule->recipe);
    g_free(rule->file);
    g_free(rule);
}

Makefile *makefile_new(ScriptFiles *files, const char *folder)
{
    static const char *const built_in[][2] = {
        { "MAKE", "make" }, { "CC", "cc" },     { "CXX", "g++" },      { "AR", "ar" },
        { "RM", "rm -f" },  { "SHELL", "sh" },  { "COMPILE.c", "cc" }, { "COMPILE.cc", "g++" },
        { "LINK.c", "cc" }, { "LINK.o", "cc" },
    };
    Makefile *makefile = g_new(Makefile, 1);

    *makefile = (Makefile){
        .files = files,
        .folder = g_strdup(folder),
        .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .overrides = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .rules = g_ptr_array_new_with_free_func(rule_free),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(built_in); i++)
        makefile_set(makefile, built_in[i][0], built_in[i][1]);
    makefile_set(makefile, "CURDIR", folder);
    makefile_set(makefile, "PWD", folder);
    return makefile;
}

void makefile_free(Makefile *makefile)
{
    g_free(makefile->folder);
    g_hash_table_unref(makefile->variables);
    g_hash_table_unref(makefile->overrides);
    g_ptr_array_unref(makefile->rules);
    g_free(makefile);
}

const GPtrArray *makefile_rules(const Makefile *makefile)
{
    return makefile->rules;
}

gboolean makefile_is_cut_short(const Makefile *makefile)
{
    return makefile->is_cut_short;
}

/* Counts `text` against the limits, which also end a variable that refers to itself. */
static gboolean has_room(Makefile *makefile, const char *text)
{
    makefile->work += strlen(text) + 1;
    gboolean within = makefile->work <= MAX_WORK && makefile->depth < MAX_DEPTH;

    makefile->is_cut_short |= !within;
    return within;
}

/* Variables */

void makefile_set(Makefile *makefile, const char *name, const char *value)
{
    g_hash_table_insert(makefile->variables, g_strdup(name), g_strdup(value));
}

void makefile_override(Makefile *makefile, const char *assignment)
{
    gsize length = strcspn(assignment, "=");

    g_hash_table_insert(makefile->overrides, g_strndup(assignment, length),
                        g_strdup(assignment + length + 1));
}

static const char *value_of(const Makefile *makefile, const char *name)
{
    const char *value = g_hash_table_lookup(makefile->overrides, name);

    return value ? value : g_hash_table_lookup(makefile->variables, name);
}

/* The first of the characters `wanted` that is outside any brackets; or the end. */
static const char *find_outside(const char *at, const char *wanted)
{
    for (guint depth = 0; *at && (depth || !strchr(wanted, *at)); at++) {
        if (*at == '(' || *at == '{')
            depth++;
        else if (depth && (*at == ')' || *at == '}'))
            depth--;
    }
    return at;
}

static char **split_arguments(const char *text)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();

    for (const char *end;; text = end + 1) {
        end = find_outside(text, ",");
        g_autofree char *argument = g_strndup(text, end - text);
        g_strv_builder_add(arguments, g_strstrip(argument));
        if (!*end)
            return g_strv_builder_end(arguments);
    }
}

static char *expand_variable(Makefile *makefile, const char *reference)
{
    g_autofree char *name = makefile_expand(makefile, reference);

    name[strcspn(name, ":")] = '\0'; /* The substitution in $(NAME:a=b) is left out. */
    g_autofree char *value = g_strdup(value_of(makefile, name));
    return makefile_expand(makefile, value ? value : "");
}

static char *expand_call(Makefile *makefile, char **arguments)
{
    for (guint i = 1; arguments[i]; i++) {
        g_autofree char *number = g_strdup_printf("%u", i);
        g_hash_table_insert(makefile->variables, g_steal_pointer(&number),
                            makefile_expand(makefile, arguments[i]));
    }
    return expand_variable(makefile, arguments[0]);
}

/* Expands what stands between the brackets of $(...). */
static char *expand_reference(Makefile *makefile, const char *inside)
{
    const char *blank = find_outside(inside, " \t");

    if (!*blank)
        return expand_variable(makefile, inside);
    g_autofree char *function = g_strndup(inside, blank - inside);
    g_auto(GStrv) arguments = split_arguments(blank + 1);

    if (g_str_equal(function, "call"))
        return expand_call(makefile, arguments);
    if (g_str_equal(function, "shell")) {
        g_autofree char *command = makefile_expand(makefile, blank + 1);
        return g_strdup_printf("$(%s)", command);
    }
    if (g_str_equal(function, "if") && arguments[1]) {
        g_autofree char *both = g_strjoinv(" ", arguments + 1);
        return makefile_expand(makefile, both);
    }
    if (g_str_equal(function, "foreach") && g_strv_length(arguments) >= 3) {
        makefile_set(makefile, arguments[0], "$${item}");
        return makefile_expand(makefile, arguments[2]);
    }
    if (choice_matches("strip|sort|abspath|realpath|or|firstword", function))
        return makefile_expand(makefile, arguments[0]);
    return g_strdup(choice_matches("info|warning|error|eval", function) ? "" : "${unknown}");
}

char *makefile_expand(Makefile *makefile, const char *text)
{
    GString *out = g_string_new(NULL);

    if (!has_room(makefile, text))
        return g_string_free(out, FALSE);
    makefile->depth++;
    for (const char *at = text; *at; at++) {
        if (at[0] != '$' || !at[1] || *++at == '$') {
            g_string_append_c(out, *at);
            continue;
        }
        gboolean has_brackets = *at == '(' || *at == '{';
        const char *end = has_brackets ? find_outside(at + 1, ")}") : at + 1;
        g_autofree char *inside = g_strndup(at + has_brackets, end - at - has_brackets);
        g_autofree char *value = expand_reference(makefile, inside);

        g_string_append(out, value);
        at = has_brackets && *end ? end : end - 1;
    }
    makefile->depth--;
    return g_string_free(out, FALSE);
}

/* Lines */

static char **expand_words(Makefile *makefile, const char *text, gsize length)
{
    g_autofree char *part = g_strndup(text, length);
    g_autofree char *expanded = makefile_expand(makefile, part);
    g_auto(GStrv) pieces = g_strsplit_set(expanded, " \t\n|", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    for (char **piece = pieces; *piece; piece++)
        if (**piece)
            g_strv_builder_add(words, *piece);
    return g_strv_builder_end(words);
}

/* `equals` is the = of NAME = VALUE, or of :=, ?=, += or !=. */
static void read_assignment(Makefile *makefile, const char *line, const char *equals)
{
    char kind = equals > line ? equals[-1] : ' ';
    g_auto(GStrv) words =
        expand_words(makefile, line, MIN((gsize)(equals - line), strcspn(line, ":?+!")));
    const char *value = equals + 1 + strspn(equals + 1, " \t");

    if (!*words)
        return;
    const char *name = words[g_strv_length(words) - 1]; /* Past `export` and `override`. */
    const char *old = value_of(makefile, name);
    g_autofree char *text = kind == '+' && old ? g_strjoin(" ", old, value, NULL)
                            : kind == '!'      ? g_strdup_printf("$(shell %s)", value)
                                               : g_strdup(value);
    if (kind == ':') {
        /* It is expanded now, and must come through its later expansion unchanged. */
        g_autofree char *expanded = makefile_expand(makefile, text);
        g_auto(GStrv) parts = g_strsplit(expanded, "$", -1);
        g_free(text);
        text = g_strjoinv("$$", parts);
    }
    if ((kind != '?' || !old) && has_room(makefile, text))
        makefile_set(makefile, name, g_strchomp(text));
}

/* NULL for a line that gives a target a variable. That counts for every target. */
static MakeRule *read_rule(Makefile *makefile, const char *line, const char *colon,
                           const char *path)
{
    const char *rest = colon + strspn(colon, ":"), *end = find_outside(rest, ";=");

    if (*end == '=') {
        read_assignment(makefile, rest, end);
        return NULL;
    }
    MakeRule *rule = g_new(MakeRule, 1);
    *rule = (MakeRule){ expand_words(makefile, line, colon - line),
                        expand_words(makefile, rest, end - rest),
                        g_ptr_array_new_with_free_func(g_free), g_strdup(path) };
    if (*end)
        g_ptr_array_add(rule->recipe, g_strdup(end + 1));
    g_ptr_array_add(makefile->rules, rule);
    return rule;
}

static void read_includes(Makefile *makefile, const char *names)
{
    g_auto(GStrv) words = expand_words(makefile, names, strlen(names));

    for (char **name = words; *name; name++) {
        g_autofree char *path = g_canonicalize_filename(*name, makefile->folder);
        g_autofree char *text = script_files_read(makefile->files, path);

        if (text)
            makefile_read(makefile, text, path);
    }
}

/* Reads from `define NAME` to `endef`, and returns the last line that it took. */
static char **read_definition(Makefile *makefile, char **line)
{
    const char *start = strstr(*line, "define") + strlen("define");
    g_autofree char *name = g_strstrip(g_strndup(start, strcspn(start, ":?+=")));
    g_autoptr(GString) body = g_string_new(NULL);

    while (line[1] && !g_str_has_prefix(*++line, "endef"))
        g_string_append_printf(body, "%s\n", *line);
    makefile_set(makefile, name, g_strchomp(body->str));
    return line;
}

void makefile_read(Makefile *makefile, const char *text, const char *path)
{
    g_auto(GStrv) pieces = g_strsplit(has_room(makefile, text) ? text : "", "\\\n", -1);
    g_autofree char *joined = g_strjoinv(" ", pieces);
    g_auto(GStrv) lines = g_strsplit(joined, "\n", -1);
    MakeRule *rule = NULL;

    makefile->depth++;
    for (char **line = lines; *line; line++) {
        if (**line == '\t' && rule) {
            g_ptr_array_add(rule->recipe, g_strdup(*line + 1));
            continue;
        }
        (*line)[find_outside(*line, "#") - *line] = '\0';
        const char *mark = find_outside(g_strstrip(g_strdelimit(*line, "\t", ' ')), ":=");

        if (!**line || choice_matches("ifeq*|ifneq*|ifdef *|ifndef *|else|else *|endif", *line))
            continue;
        rule = NULL;
        if (choice_matches("define *|export define *|override define *", *line))
            line = read_definition(makefile, line);
        else if (choice_matches("include *|-include *|sinclude *", *line))
            read_includes(makefile, strchr(*line, ' '));
        else if (mark[strspn(mark, ":")] == '=')
            read_assignment(makefile, *line, mark + strspn(mark, ":"));
        else if (*mark)
            rule = read_rule(makefile, *line, mark, path);
    }
    makefile->depth--;
}

char *makefile_default_goal(Makefile *makefile)
{
    if (value_of(makefile, ".DEFAULT_GOAL"))
        return expand_variable(makefile, ".DEFAULT_GOAL");
    for (guint i = 0; i < makefile->rules->len; i++) {
        const char *target = ((const MakeRule *)makefile->rules->pdata[i])->targets[0];

        if (target && *target != '.' && !strchr(target, '%'))
            return g_strdup(target);
    }
    return NULL;
}
