#include "core/policy/task-make.h"

#include "core/policy/makefile.h"
#include "core/policy/pattern.h"
#include "core/policy/wrapper.h"

#define MAX_TARGETS 500

typedef struct {
    char *folder;     /* Absolute; NULL where it is unknown. */
    const char *file; /* What -f names; or NULL. */
    GPtrArray *goals, *assignments;
} MakeArguments;

typedef struct {
    Makefile *makefile;
    const char *folder;
    GHashTable *seen; /* Targets. */
    GPtrArray *tasks;
} TargetWalk;

static void make_arguments_clear(MakeArguments *arguments)
{
    g_free(arguments->folder);
    g_ptr_array_unref(arguments->goals);
    g_ptr_array_unref(arguments->assignments);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MakeArguments, make_arguments_clear)

/* The value of the option at `*index`, in the same word or in the next. */
static const char *option_value(const GPtrArray *words, guint *index)
{
    const char *word = words_text(words, *index);

    if (word[1] == '-' ? !strchr(word, '=') : !word[2])
        return words_text(words, ++*index);
    return word[1] == '-' ? strchr(word, '=') + 1 : word + 2;
}

static MakeArguments read_arguments(const SimpleCommand *simple)
{
    MakeArguments arguments = { script_files_locate(simple->folder, "."), NULL, g_ptr_array_new(),
                                g_ptr_array_new() };

    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++) {
        const char *word = words_text(simple->words, i);

        if (choice_matches("-C*|--directory*", word)) {
            g_autofree char *old = arguments.folder;
            const char *name = option_value(simple->words, &i);
            arguments.folder = old ? g_canonicalize_filename(name, old) : NULL;
        } else if (choice_matches("-f*|--file*|--makefile*", word)) {
            arguments.file = option_value(simple->words, &i);
        } else if (choice_matches("-[IoW]", word) ||
                   (choice_matches("-[jl]|--jobs", word) &&
                    choice_matches("[0-9$`]*", words_text(simple->words, i + 1)))) {
            i++;
        } else if (*word != '-') {
            g_ptr_array_add(is_assignment(word) ? arguments.assignments : arguments.goals,
                            (gpointer)word);
        }
    }
    return arguments;
}

/* What the % of one of the rule's targets stands for in `target`: "" for a target that the rule
 * names outright, and NULL where the rule is not for it. */
static char *stem_of(const MakeRule *rule, const char *target, gboolean with_patterns)
{
    for (char **name = rule->targets; *name; name++) {
        const char *percent = with_patterns ? strchr(*name, '%') : NULL;
        gsize before = percent ? (gsize)(percent - *name) : 0, length = strlen(*name);

        if (g_str_equal(*name, target))
            return g_strdup("");
        if (percent && strlen(target) >= length && strncmp(target, *name, before) == 0 &&
            g_str_has_suffix(target, percent + 1))
            return g_strndup(target + before, strlen(target) - length + 1);
    }
    return NULL;
}

/* Each line has a shell of its own. One line can expand to several, each with its own @ or -. */
static void add_recipe(const TargetWalk *walk, ProjectTask *task, const MakeRule *rule,
                       const char *target, const char *stem)
{
    g_autofree char *prerequisites = g_strjoinv(" ", rule->prerequisites);

    makefile_set(walk->makefile, "@", target);
    makefile_set(walk->makefile, "*", stem);
    makefile_set(walk->makefile, "^", prerequisites);
    makefile_set(walk->makefile, "<", rule->prerequisites[0] ? rule->prerequisites[0] : "");
    for (guint i = 0; i < rule->recipe->len; i++) {
        g_autofree char *expanded = makefile_expand(walk->makefile, rule->recipe->pdata[i]);
        g_auto(GStrv) lines = g_strsplit(expanded, "\n", -1);

        for (char **line = lines; *line; line++)
            task_add_script(task, *line + strspn(*line, "@-+ \t"), walk->folder, rule->file);
    }
}

static gboolean add_target(const TargetWalk *walk, const char *target, gboolean is_goal);

static void add_prerequisites(const TargetWalk *walk, const MakeRule *rule, const char *stem)
{
    for (char **name = rule->prerequisites; *name; name++) {
        g_autoptr(GString) prerequisite = g_string_new(*name);

        g_string_replace(prerequisite, "%", stem, 1);
        add_target(walk, prerequisite->str, FALSE);
    }
}

/* Returns whether any rule is for it. As in make, pattern rules apply where no other has a recipe.
 */
static gboolean add_target(const TargetWalk *walk, const char *target, gboolean is_goal)
{
    const GPtrArray *rules = makefile_rules(walk->makefile);
    ProjectTask *task = NULL;

    if (g_hash_table_size(walk->seen) >= MAX_TARGETS ||
        !g_hash_table_add(walk->seen, g_strdup(target)))
        return TRUE;
    for (int pass = 0; pass < 2 && !(task && task->scripts->len); pass++) {
        for (guint i = 0; i < rules->len; i++) {
            g_autofree char *stem = stem_of(rules->pdata[i], target, pass == 1);

            if (!stem || (pass == 1 && !*stem))
                continue;
            /* The name of a file, such as reset.o, says nothing of what its recipe does. */
            if (!task)
                task = tasks_add(walk->tasks, is_goal || !strpbrk(target, "./") ? target : "");
            add_recipe(walk, task, rules->pdata[i], target, stem);
            add_prerequisites(walk, rules->pdata[i], stem);
        }
    }
    return task != NULL;
}

static void add_goals(ScriptFiles *files, const MakeArguments *arguments, const char *text,
                      const char *path, GPtrArray *tasks)
{
    g_autoptr(Makefile) makefile = makefile_new(files, arguments->folder);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) goals = g_ptr_array_copy(arguments->goals, NULL, NULL);
    TargetWalk walk = { makefile, arguments->folder, seen, tasks };

    for (guint i = 0; i < arguments->assignments->len; i++)
        makefile_override(makefile, arguments->assignments->pdata[i]);
    makefile_read(makefile, text, path);
    g_autofree char *first = makefile_default_goal(makefile);
    if (!goals->len && first)
        g_ptr_array_add(goals, first);
    for (guint i = 0; i < goals->len; i++)
        if (!add_target(&walk, goals->pdata[i], TRUE) || makefile_is_cut_short(makefile) ||
            g_hash_table_size(seen) >= MAX_TARGETS)
            tasks_add_unread(tasks, goals->pdata[i]);
}

void tasks_read_make(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    g_auto(MakeArguments) arguments = read_arguments(simple);
    g_autofree char *path = NULL;

    if (simple_has_option(simple, simple_program(simple),
                          "-n|--just-print|--recon|--question|--version"))
        return;
    g_autofree char *text = script_files_find(
        files, arguments.folder, arguments.file ? arguments.file : "GNUmakefile makefile Makefile",
        FALSE, &path);
    if (text) {
        add_goals(files, &arguments, text, path, tasks);
        return;
    }
    for (guint i = 0; i < arguments.goals->len; i++)
        tasks_add_unread(tasks, arguments.goals->pdata[i]);
}
