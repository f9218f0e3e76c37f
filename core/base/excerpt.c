#include "core/base/excerpt.h"

#include "core/base/text.h"

#define FAILURE                                                                                    \
    "\\b(?:FAIL(?:ED|URE)?|FATAL|ERROR|[Ff]ailed|[Ff]atal|panic(?:ked)?|Traceback|not ok|"         \
    "[Aa]ssertion|Segmentation fault|undefined reference)\\b|\\b[Ee]rror(?::|\\[| [A-Z]+\\d)|"     \
    "^(?![\\s}]*(?:except|catch|rescue)\\b).*[a-z](?:Error|Exception)\\b|^E  |✗|✕|✖"
#define SUCCESS "\\bPASS(?:ED)?\\b|^\\s*ok\\b|\\bok\\s*$|\\b0 fail|✓|✔"

enum {
    FOLLOWING_LINES = 3,
    LINE_CHARACTERS = 300,
    LINE_BYTES = 2000,
    MAX_ALIKE = 3, /* So that one message with a thousand numbers leaves room for the others. */
};

static gboolean is_failure(GRegex *failure, GRegex *success, const char *line)
{
    return g_regex_match(failure, line, 0, NULL) && !g_regex_match(success, line, 0, NULL);
}

static gboolean is_fresh_failure(GRegex *failure, GRegex *success, GHashTable *seen,
                                 const char *line)
{
    if (!is_failure(failure, success, line))
        return FALSE;
    GString *shape = g_string_new(NULL);
    for (; *line; line++)
        if (!g_ascii_isdigit(*line))
            g_string_append_c(shape, *line);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(seen, shape->str)) + 1;
    g_hash_table_insert(seen, g_string_free(shape, FALSE), GUINT_TO_POINTER(count));
    return count <= MAX_ALIKE;
}

/* Those in the lines that touch the bytes from `start` to `end`. */
static char *find_failures(const char *text, gsize start, gsize end, gsize max_bytes)
{
    g_autoptr(GRegex) failure = g_regex_new(FAILURE, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GRegex) success = g_regex_new(SUCCESS, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *found = g_string_new(NULL);
    guint number = 1, following = 0;

    for (const char *at = text, *stop; at < text + end; at = stop + 1, number++) {
        stop = strchrnul(at, '\n');
        if (stop < text + start)
            continue;
        g_autofree char *line = g_strndup(at, MIN(stop - at, LINE_BYTES));
        if (is_fresh_failure(failure, success, seen, line))
            following = FOLLOWING_LINES;
        else if (following && !g_regex_match(success, line, 0, NULL))
            following--;
        else {
            following = 0;
            continue;
        }
        g_autofree char *shown = text_headline(line, LINE_CHARACTERS);
        gsize before = found->len;
        g_string_append_printf(found, "\n%u: %s", number, shown);
        if (found->len > max_bytes) {
            g_string_truncate(found, before);
            break;
        }
    }
    return g_string_free(found, FALSE);
}

gsize excerpt_find_failure(const char *text, gsize start, gsize end)
{
    g_autoptr(GRegex) failure = g_regex_new(FAILURE, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    g_autoptr(GRegex) success = g_regex_new(SUCCESS, G_REGEX_RAW, 0, NULL);

    for (const char *at = text + start, *stop; at < text + end; at = stop + 1) {
        stop = strchrnul(at, '\n');
        g_autofree char *line = g_strndup(at, MIN(stop - at, LINE_BYTES));
        if (is_failure(failure, success, line))
            return at - text;
    }
    return end;
}

char *excerpt_output(const char *text, gsize max_bytes, const char *remedy)
{
    gsize length = strlen(text), third = max_bytes / 3;

    if (length <= max_bytes)
        return g_strdup(text);
    g_autofree char *failures = find_failures(text, third, length - third, third);
    if (!*failures)
        return text_clip(text, max_bytes, remedy);
    g_autofree char *note = g_strdup_printf("%s These may be failures:%s\n", remedy, failures);
    return text_clip(text, 2 * third, note);
}
