#include "core/policy/shell-reader.h"

const char *reader_get(const ShellReader *reader, const char *name)
{
    return g_hash_table_lookup(reader->variables, name);
}

void reader_set(ShellReader *reader, const char *name, const char *value)
{
    g_hash_table_insert(reader->variables, g_strdup(name), g_strdup(value));
}

gboolean reader_has_room(ShellReader *reader, gsize bytes)
{
    reader->bytes += bytes;
    gboolean within = reader->bytes <= SHELL_MAX_BYTES && reader->depth < SHELL_MAX_DEPTH &&
                      reader->script->commands->len < SHELL_MAX_COMMANDS;

    reader->script->too_large |= !within;
    return !reader->script->too_large;
}

void reader_bind_arguments(ShellReader *reader)
{
    g_autoptr(GPtrArray) left = words_new();

    words_extend(left, reader->arguments, reader->shifted);
    for (guint i = 0; i < 9; i++)
        reader_set(reader, (char[]){ (char)('1' + i), '\0' },
                   i < left->len ? ((const Word *)left->pdata[i])->glob : "");
    g_hash_table_insert(reader->variables, g_strdup("@"), words_spell_all(left));
}
