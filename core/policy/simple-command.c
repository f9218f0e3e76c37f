#include "core/policy/simple-command.h"

#include "core/policy/choice.h"

void simple_free(gpointer data)
{
    SimpleCommand *simple = data;

    g_ptr_array_unref(simple->words);
    g_array_unref(simple->programs);
    g_free(simple->folder);
    g_free(simple->input);
    word_free(simple->input_file);
    word_free(simple->output_file);
    g_free(simple);
}

guint simple_program(const SimpleCommand *simple)
{
    return g_array_index(simple->programs, guint, simple->programs->len - 1);
}

const char *simple_name(const SimpleCommand *simple, guint index)
{
    const char *path = words_text(simple->words, index), *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

gboolean simple_is(const SimpleCommand *simple, const char *names)
{
    return choice_matches(names, simple_name(simple, simple_program(simple)));
}

char *shell_resolve(const char *folder, const char *path)
{
    if (!path || (!folder && *path != '/'))
        return NULL;
    return g_canonicalize_filename(path, folder ? folder : "/");
}

char *simple_output(const SimpleCommand *simple)
{
    guint first = simple_program(simple) + 1;

    if (simple_is(simple, "cat|tee"))
        return g_strdup(simple->input);
    if (!simple_is(simple, "echo|printf"))
        return NULL;
    while (choice_matches("-[neE]|-[ne][ne]|%s*", words_text(simple->words, first)))
        first++;
    g_autofree char *joined = words_join(simple->words, first);
    g_auto(GStrv) lines = g_strsplit(joined, "\\n", -1);
    return g_strjoinv("\n", lines);
}
