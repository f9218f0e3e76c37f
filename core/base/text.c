#include "core/base/text.h"

#include <sys/stat.h>

#include "core/base/error.h"

char *text_load(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    struct stat info;

    if (stat(path, &info) != 0) {
        error_set_errno(error, BELAY_ERROR_NOT_FOUND, "Cannot read %s", path);
        return NULL;
    }
    if ((gsize)info.st_size > TEXT_FILE_LIMIT) {
        error_set(error, BELAY_ERROR_USAGE, "%s is larger than the limit of %zu MiB.", path,
                  TEXT_FILE_LIMIT >> 20);
        return NULL;
    }
    if (!g_file_get_contents(path, &text, &length, error))
        return NULL;
    if (!g_utf8_validate_len(text, length, NULL)) {
        error_set(error, BELAY_ERROR_USAGE, "%s is not UTF-8 text. Save it as UTF-8.", path);
        return NULL;
    }
    return text_skip_bom(text) == text ? g_steal_pointer(&text) : g_strdup(text_skip_bom(text));
}

const char *text_skip_bom(const char *text)
{
    return g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text;
}

void text_assign(char **field, const char *text)
{
    g_autofree char *old = *field; /* `text` may point into it. */

    *field = g_strdup(text);
}

guint text_count_newlines(const char *text, gsize length)
{
    guint count = 0;

    for (gsize i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

char *text_headline(const char *text, guint max_characters)
{
    g_autofree char *start = g_utf8_make_valid(text, (gssize)strnlen(text, max_characters * 8));
    char *line = g_strstrip(g_strdelimit(start, "\r\n\t", ' '));

    if (g_utf8_strlen(line, -1) <= max_characters)
        return g_strdup(line);
    *g_utf8_offset_to_pointer(line, max_characters - 1) = '\0';
    return g_strconcat(line, "…", NULL);
}

char *text_clip(const char *text, gsize max_bytes, const char *remedy)
{
    gsize length = strlen(text);

    if (length <= max_bytes)
        return g_strdup(text);
    const char *head_end = g_utf8_find_prev_char(text, text + max_bytes / 2 + 1);
    const char *tail = g_utf8_find_next_char(text + length - max_bytes / 2 - 1, NULL);
    const char *newline = memrchr(text, '\n', head_end - text);

    /* Cut between lines where that costs less than half of either end. */
    if (newline && (gsize)(newline - text) > max_bytes / 4)
        head_end = newline;
    newline = strchr(tail, '\n');
    if (newline && (gsize)(newline - tail) < max_bytes / 4)
        tail = newline + 1;
    guint first = text_count_newlines(text, head_end - text + 1) + 1;
    guint last = text_count_newlines(text, tail - text - 1) + 1;
    return g_strdup_printf("%.*s\n[%zu bytes left out, in lines %u to %u. %s]\n%s",
                           (int)(head_end - text), text, (gsize)(tail - head_end), first,
                           MAX(first, last), remedy, tail);
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_sized_new(strlen(valid));
    const gunichar emoji_joiner = 0x200d;

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        if (g_unichar_iscntrl(c) && c != '\n' && c != '\t')
            g_string_append_printf(out, "\\x%02x", c);
        else if (g_unichar_type(c) == G_UNICODE_FORMAT && c != emoji_joiner)
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
    }
    return g_string_free(out, FALSE);
}

char *text_shell_word(const char *word)
{
    static const char bare[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:,+@";

    return *word && !word[strspn(word, bare)] ? g_strdup(word) : g_shell_quote(word);
}

char *text_join(const GPtrArray *strings, const char *separator)
{
    GString *out = g_string_new(NULL);

    for (guint i = 0; i < strings->len; i++)
        g_string_append_printf(out, "%s%s", i ? separator : "", (const char *)strings->pdata[i]);
    return g_string_free(out, FALSE);
}

int text_compare(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

gboolean text_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

/* The length of a sequence that sets a colour or clears the line; 0 if `text` starts with none. */
static gsize styling_length(const char *text)
{
    if (text[0] != '\x1b' || text[1] != '[')
        return 0;
    gsize end = 2 + strspn(text + 2, "0123456789;:");
    return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

char *text_without_colour(const char *text)
{
    char *plain = g_strdup(text), *end = plain;

    while (*text) {
        gsize skipped = styling_length(text);

        if (!skipped)
            *end++ = *text;
        text += MAX(skipped, 1);
    }
    *end = '\0';
    return plain;
}
