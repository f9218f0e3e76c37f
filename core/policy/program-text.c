#include "core/policy/program-text.h"

#include "core/policy/choice.h"

#define SHELLS "sh|bash|dash|zsh|ksh|ash"
#define SOURCE_FILES "*.py|*.js|*.[cm]js|*.ts|*.[cm]ts|*.rb|*.php|*.pl|*.go|*.exs"
#define TEST_FILES "test_*|*_test.*|*.test.*|*.spec.*|*_spec.*"
/* Long scripts that a tool generates, which only start that tool. */
#define GENERATED "gradlew|mvnw|configure|config.status|libtool|activate"

/* The wrapper that starts the program; "" where there is none. */
static const char *started_by(const SimpleCommand *simple)
{
    const GArray *programs = simple->programs;

    return programs->len > 1
               ? simple_name(simple, g_array_index(programs, guint, programs->len - 2))
               : "";
}

static gboolean is_shell_text(const char *text)
{
    return g_regex_match_simple("^#!.*\\b(" SHELLS ")\\b", text, G_REGEX_RAW, 0);
}

static void add_shell_script(ScriptFiles *files, const SimpleCommand *simple, const char *path,
                             GPtrArray *tasks)
{
    guint program = simple_program(simple);
    const char *name = simple_name(simple, program);
    gboolean is_sourced = choice_matches("source|.", started_by(simple));
    gboolean is_shell = is_sourced || choice_matches(SHELLS, started_by(simple)) ||
                        choice_matches("*.sh|*.bash", name);
    g_autofree char *text = script_files_read(files, path);
    /* What is installed outside the project is judged as any other program is. */
    gboolean is_installed = path && !script_files_name(files, path) &&
                            !g_str_has_prefix(path, "/tmp/") &&
                            !script_files_is_written(files, path);

    if (is_installed || (!is_shell && !(text && is_shell_text(text))))
        return;
    g_autofree char *arguments = words_join(simple->words, program + 1);
    g_autofree char *title = g_strjoin(" ", name, arguments, NULL);
    ProjectTask *task = tasks_add(tasks, g_strchomp(title));

    task->is_unread = !text;
    if (!text)
        return;
    g_autofree char *folder = script_files_locate(simple->folder, ".");
    TaskScript *script = task_add_script(task, text, folder, path);
    /* A sourced file's functions may be called from outside it, so it is read as a command is. */
    if (!is_sourced) {
        script->arguments = words_new();
        words_extend(script->arguments, simple->words, program + 1);
    }
}

void tasks_read_script_file(ScriptFiles *files, const SimpleCommand *simple, GPtrArray *tasks)
{
    const Word *word = simple->words->pdata[simple_program(simple)];
    g_autofree char *path = script_files_locate(simple->folder, word->glob);

    if (simple_is(simple, GENERATED) ||
        (!strchr(word->text, '/') && !choice_matches(SHELLS "|source|.", started_by(simple)) &&
         !simple_is(simple, SOURCE_FILES)))
        return;
    if (!simple_is(simple, SOURCE_FILES)) {
        add_shell_script(files, simple, path, tasks);
        return;
    }
    /* The sandbox's /tmp cannot be read from outside it. */
    if (simple->remote ||
        (path && !g_str_has_prefix(path, "/tmp/") && !script_files_is_written(files, path)))
        return;
    g_autofree char *text = script_files_read(files, path);
    if (!text && (!script_files_name(files, path) || script_files_is_written(files, path)))
        tasks_add_unread(tasks, simple_name(simple, simple_program(simple)));
}

gboolean program_text_is_source(const SimpleCommand *simple)
{
    return simple_is(simple, SOURCE_FILES);
}

char *program_text_source(ScriptFiles *files, const SimpleCommand *simple)
{
    guint program = simple_program(simple);
    const Word *word = simple->words->pdata[program];
    gboolean is_source = simple_is(simple, SOURCE_FILES);
    g_autofree char *name = g_strdup(word->glob);

    if (!name || simple_is(simple, TEST_FILES))
        return NULL;
    if (g_str_equal(words_text(simple->words, program - 1), "-m") && !is_source) {
        g_autofree char *module = g_strdelimit(g_steal_pointer(&name), ".", '/');
        name = g_strconcat(module, ".py", NULL);
        is_source = TRUE;
    }
    g_autofree char *path =
        is_source || strchr(name, '/') ? script_files_locate(simple->folder, name) : NULL;
    g_autofree char *text = script_files_read(files, path);
    if (!text || (!is_source && (!g_str_has_prefix(text, "#!") || is_shell_text(text))))
        return NULL;
    return g_steal_pointer(&text);
}

/* Fed text */

typedef struct {
    ScriptFiles *files;
    GString *text;
    gboolean is_complete;
} FedText;

/* `glob` is NULL for a name that is not known. */
static void add_file(FedText *fed, const char *folder, const char *glob)
{
    g_autofree char *path = script_files_locate(folder, glob);
    g_autofree char *text =
        g_strcmp0(path, "/dev/null") == 0 ? g_strdup("") : script_files_read(fed->files, path);

    fed->is_complete &= text != NULL;
    if (text)
        g_string_append_printf(fed->text, "%s\n", text);
}

static void add_stdin(FedText *fed, const SimpleCommand *simple)
{
    const SimpleCommand *upstream = simple->upstream;

    if (simple->input_file) {
        add_file(fed, simple->folder, simple->input_file->glob);
    } else if (simple->input) {
        /* The command holds the text itself, unless that is only a variable. */
        fed->is_complete &= !choice_matches("[$`]*", simple->input);
    } else if (upstream && simple_is(upstream, "cat")) {
        add_stdin(fed, upstream);
        for (guint i = simple_program(upstream) + 1; i < upstream->words->len; i++)
            add_file(fed, upstream->folder, ((const Word *)upstream->words->pdata[i])->glob);
    } else if (upstream) {
        fed->is_complete = FALSE;
    }
}

static void add_argument(FedText *fed, const SimpleCommand *simple, guint index)
{
    const Word *word = simple->words->pdata[index];
    const char *equals = g_str_has_prefix(word->text, "--") ? strchr(word->text, '=') : NULL;
    g_autofree char *option = equals ? g_strndup(word->text, equals - word->text)
                                     : g_strdup(words_text(simple->words, index - 1));
    const char *value = equals ? equals + 1 : word->text;
    gsize skipped = value - word->text + (*value == '@');

    if (choice_matches("-[ceQ]|-[A-Za-z]*[ce]|--command|--execute|--eval|--query|--sql", option) &&
        choice_matches("[$`]*", value))
        fed->is_complete = FALSE;
    if (choice_matches("-[oL]|--output|--log-file", option))
        return;
    if (choice_matches("-f?*", word->text))
        add_file(fed, simple->folder, word->glob ? word->glob + 2 : NULL);
    else if (*value != '-' &&
             (choice_matches("-[fi]|--file|--*-file|--filename", option)
                  ? !choice_matches("--defaults-*|--*[Cc]onfig*|--password*", option)
                  : !strchr(value, ' ') && choice_matches("*.sql|*.cql|*.js|*.lua|@*", value)))
        add_file(fed, simple->folder, word->glob ? word->glob + skipped : NULL);
}

char *program_text_fed(ScriptFiles *files, const SimpleCommand *simple, gboolean *is_complete)
{
    FedText fed = { files, g_string_new(NULL), TRUE };

    add_stdin(&fed, simple);
    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++)
        add_argument(&fed, simple, i);
    *is_complete = fed.is_complete;
    return g_string_free(fed.text, FALSE);
}

char *program_text_code(ScriptFiles *files, const SimpleCommand *simple)
{
    gboolean is_complete;

    if (simple_is(simple, SOURCE_FILES))
        return program_text_source(files, simple);
    g_autofree char *fed = program_text_fed(files, simple, &is_complete);
    g_autoptr(GString) code = g_string_new(fed);
    gboolean is_inline = FALSE;

    for (guint i = simple_program(simple) + 1; i < simple->words->len; i++) {
        const char *word = words_text(simple->words, i);

        g_string_append_printf(code, "%s\n", word);
        /* With its code on the command line, what it is fed is data. */
        is_inline |= choice_matches("-[cpr]|-*[eE]|--eval|--print", word) &&
                     !choice_matches("[$`]*", words_text(simple->words, i + 1));
    }
    g_string_append(code, simple->input ? simple->input : "");
    return is_complete || is_inline ? g_strdup(code->str) : NULL;
}
