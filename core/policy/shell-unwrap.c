#include "core/policy/shell-unwrap.h"

#include "core/policy/choice.h"
#include "core/policy/wrapper.h"

#define MAX_WRAPPERS 16

static void change_folder(ShellReader *reader, const SimpleCommand *simple)
{
    guint index = simple_program(simple) + 1;

    while (choice_matches("-[LP-]", words_text(simple->words, index)))
        index++;
    const Word *word = index < simple->words->len ? simple->words->pdata[index] : NULL;
    const char *path = word ? word->glob : reader_get(reader, "HOME");
    if (simple_is(simple, "popd") || g_strcmp0(path, "-") == 0)
        path = reader_get(reader, "OLDPWD");
    g_autofree char *folder = shell_resolve(simple->folder, path);
    reader_set(reader, "OLDPWD", simple->folder);
    reader_set(reader, "PWD", folder);
}

/* Reads the script that `simple` runs. A `cd` in it lasts afterwards only under eval. */
static void read_inner(ShellReader *reader, const SimpleCommand *simple, const char *text)
{
    g_autofree char *folder = g_strdup(reader_get(reader, "PWD"));
    Redirection redirection = { .input = simple->input,
                                .input_file = simple->input_file,
                                .for_all = TRUE };
    ShellReader outer = *reader;

    reader_set(reader, "PWD", simple->folder);
    reader->redirection = text == simple->input ? NULL : &redirection;
    reader->remote = simple->remote;
    reader->read(reader, text);
    reader->redirection = outer.redirection;
    reader->remote = outer.remote;
    if (!simple_is(simple, "eval"))
        reader_set(reader, "PWD", folder);
}

static void add_simple(ShellReader *reader, GPtrArray *words, const Redirection *redirection,
                       const SimpleCommand *parent, const SimpleCommand *feeder);

/* Adds the command in words `first` to `end` of `parent`, whose operands `feeder` names. */
static void add_fed(ShellReader *reader, const SimpleCommand *parent, guint first, guint end,
                    const char *placeholder, const SimpleCommand *feeder)
{
    g_autoptr(GPtrArray) words = words_new();
    gboolean replaced = FALSE;

    for (guint i = first; i < end; i++) {
        const Word *word = parent->words->pdata[i];
        gboolean is_fed = placeholder && *placeholder && strstr(word->text, placeholder);

        g_ptr_array_add(words, is_fed ? word_new_unknown(word->text) : word_copy(word));
        replaced |= is_fed;
        /* In a word such as {}.bak, the operand is no longer a name that the feeder gave. */
        if (is_fed && !g_str_equal(word->text, placeholder))
            feeder = NULL;
    }
    if (!replaced)
        g_ptr_array_add(words, word_new_unknown("…"));
    add_simple(reader, words, &(Redirection){ 0 }, parent, feeder);
}

static void read_find(ShellReader *reader, const SimpleCommand *find)
{
    for (guint i = simple_program(find); i < find->words->len; i++) {
        if (!choice_matches("-exec|-execdir|-ok|-okdir", words_text(find->words, i)))
            continue;
        guint first = i + 1;
        while (i < find->words->len && !choice_matches(";|+", words_text(find->words, i)))
            i++;
        add_fed(reader, find, first, i, "{}", find);
    }
}

/* Steps past wrappers to the program, and returns what that runs in its turn. */
static Wrapped unwrap(ShellReader *reader, SimpleCommand *simple)
{
    Wrapped wrapped = { .runs = RUNS_PROGRAM };

    /* A command always has a program, so the last word is that even if it looks like the others. */
    while (wrapped.index + 1 < simple->words->len &&
           is_assignment(words_text(simple->words, wrapped.index)))
        wrapped.index++;
    while (wrapped.runs == RUNS_PROGRAM && simple->programs->len < MAX_WRAPPERS) {
        g_array_append_val(simple->programs, wrapped.index);
        wrapped = wrapper_read(simple, wrapped.index);
        simple->remote |= wrapped.remote;
        if (wrapped.folder) {
            g_autofree char *old = simple->folder;
            simple->folder = shell_resolve(old, wrapped.folder->glob);
        }
    }
    reader->script->unreadable |= wrapped.runs == RUNS_PROGRAM;
    return wrapped;
}

static void call_function(ShellReader *reader, const SimpleCommand *simple, const char *name)
{
    g_autofree char *body = g_strdup(g_hash_table_lookup(reader->functions, name));
    g_autoptr(GPtrArray) arguments = words_new();
    const ShellReader outer = *reader;
    Redirection redirection = { .input = simple->input,
                                .input_file = simple->input_file,
                                .for_all = TRUE };

    if (!body)
        return;
    g_hash_table_insert(reader->functions, g_strdup(name), NULL);
    words_extend(arguments, simple->words, simple_program(simple) + 1);
    reader->arguments = arguments;
    reader->shifted = 0;
    reader->redirection = &redirection;
    reader_bind_arguments(reader);
    reader->read(reader, body);
    reader->arguments = outer.arguments;
    reader->shifted = outer.shifted;
    reader->redirection = outer.redirection;
    reader_bind_arguments(reader);
    g_hash_table_insert(reader->functions, g_strdup(name), g_steal_pointer(&body));
}

/* Follows `shift`, and calls of a script file's functions. A program whose name is not known may be
 * any function whose name starts as it does, as with cmd_$1. */
static void follow_in_file(ShellReader *reader, const SimpleCommand *simple)
{
    const Word *program = simple->words->pdata[simple_program(simple)];

    if (simple_is(simple, "shift")) {
        reader->shifted++;
        reader_bind_arguments(reader);
    } else if (program->glob) {
        call_function(reader, simple, program->text);
    } else {
        g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(reader->functions, NULL);
        g_auto(GStrv) names = g_strdupv(keys);

        for (char **name = names; *name; name++)
            if (strncmp(*name, program->text, strcspn(program->text, "$`")) == 0 &&
                !strchr(program->text, '/'))
                call_function(reader, simple, *name);
    }
}

static void follow(ShellReader *reader, const SimpleCommand *simple, const Wrapped *wrapped)
{
    g_autofree char *joined = NULL;

    switch (wrapped->runs) {
    case RUNS_NOTHING:
    case RUNS_PROGRAM:
        break;
    case RUNS_FED:
        add_fed(reader, simple, wrapped->index, simple->words->len, wrapped->placeholder,
                reader->upstream);
        break;
    case RUNS_WORD:
        read_inner(reader, simple, words_text(simple->words, wrapped->index));
        break;
    case RUNS_WORDS:
        joined = words_join(simple->words, wrapped->index);
        read_inner(reader, simple, joined);
        break;
    case RUNS_INPUT:
        if (simple->input)
            read_inner(reader, simple, simple->input);
        else
            reader->script->unreadable = TRUE;
        break;
    }
}

static void add_simple(ShellReader *reader, GPtrArray *words, const Redirection *redirection,
                       const SimpleCommand *parent, const SimpleCommand *feeder)
{
    if (!words->len || !reader_has_room(reader, words->len))
        return;
    SimpleCommand *simple = g_new(SimpleCommand, 1);
    *simple = (SimpleCommand){
        .words = g_ptr_array_ref(words),
        .programs = g_array_new(FALSE, FALSE, sizeof(guint)),
        .folder = g_strdup(parent ? parent->folder : reader_get(reader, "PWD")),
        .input = g_strdup(redirection->input),
        .input_file = word_copy(redirection->input_file),
        .output_file = word_copy(redirection->output_file),
        .output_is_remote = reader->remote,
        .appends = redirection->appends,
        .upstream = parent ? NULL : reader->upstream,
        .feeder = feeder,
        .remote = parent ? parent->remote : reader->remote,
    };
    g_ptr_array_add(reader->script->commands, simple);
    Wrapped wrapped = unwrap(reader, simple);

    reader->depth++;
    follow(reader, simple, &wrapped);
    if (simple_is(simple, "find"))
        read_find(reader, simple);
    if (reader->functions)
        follow_in_file(reader, simple);
    reader->depth--;
    if (simple_is(simple, "cd|pushd|popd"))
        change_folder(reader, simple);
    for (guint i = 1; i < words->len && simple_is(simple, "read|mapfile|readarray|getopts"); i++)
        reader_set(reader, words_text(words, i), NULL);
}

void reader_add_command(ShellReader *reader, GPtrArray *words, const Redirection *redirection)
{
    add_simple(reader, words, redirection, NULL, NULL);
}
