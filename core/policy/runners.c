#include "core/policy/runners.h"

#include "core/policy/choice.h"
#include "core/policy/shell.h"

/* A script whose output is piped on or captured is the thing under test. */
static gboolean is_read(const char *check, const char *word)
{
    g_autofree char *name = g_regex_escape_string(word, -1);
    g_autofree char *pattern =
        g_strdup_printf("%s([^|;&]|>&)*\\|[^|]|(\\$\\(|`)[^)`]*%s", name, name);

    return g_regex_match_simple(pattern, check, 0, 0);
}

/* What is given the word at `index` to run. Most interpreters are read as wrappers. */
static const char *interpreter_of(const SimpleCommand *simple, guint index)
{
    const GArray *programs = simple->programs;

    if (index != simple_program(simple))
        return simple_name(simple, simple_program(simple));
    return programs->len > 1
               ? simple_name(simple, g_array_index(programs, guint, programs->len - 2))
               : "";
}

/* A program in a language other than the shell's is often under test, unless its path says not. */
static gboolean is_runner(const SimpleCommand *simple, guint index, const char *path)
{
    const char *interpreter = interpreter_of(simple, index);

    if (choice_matches("sh|bash|dash|zsh|source|.", interpreter))
        return TRUE;
    if (choice_matches("python*|node|tsx|ts-node|deno|go|ruby|perl|php", interpreter))
        return g_regex_match_simple("(^|[/_.-])(ci|checks?|tests?|verify|lint)[/_.-]", path, 0, 0);
    return index == simple_program(simple) && strchr(words_text(simple->words, index), '/');
}

static void add_runners(const Project *project, const char *check, const SimpleCommand *simple,
                        GPtrArray *paths)
{
    g_autofree char *root = g_strconcat(project->root, "/", NULL);

    for (guint i = simple_program(simple); i < simple->words->len; i++) {
        const Word *word = simple->words->pdata[i];
        g_autofree char *glob = shell_resolve(simple->folder, word->glob);
        g_autofree char *path = glob ? glob_unescape(glob) : NULL;

        if (!path || !g_str_has_prefix(path, root) || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
            !is_runner(simple, i, path + strlen(root)))
            continue;
        if (!is_read(check, word->text))
            g_ptr_array_add(paths, g_strdup(path + strlen(root)));
        return; /* The rest are its arguments. */
    }
}

void runners_find(const Project *project, const char *folder, const char *check, GPtrArray *paths)
{
    g_autoptr(ShellScript) script = shell_read(check, folder, g_get_home_dir(), NULL);

    for (guint i = 0; script && i < script->commands->len; i++)
        add_runners(project, check, script->commands->pdata[i], paths);
}
