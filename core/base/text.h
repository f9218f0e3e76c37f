/* Small text helpers. A result that is not const is the caller's to g_free(). */
#pragma once
#include <glib.h>

#define TEXT_FILE_LIMIT ((gsize)256 << 20)

/* A UTF-8 file that a person wrote, without its BOM. Errors name the file. */
char *text_load(const char *path, GError **error);

/* The same text, from after its BOM if it starts with one. */
const char *text_skip_bom(const char *text);

/* Frees the string in `field`, and puts a copy of `text` (may be NULL) there. */
void text_assign(char **field, const char *text);

guint text_count_newlines(const char *text, gsize length);

/* At most `max_characters` of valid UTF-8 on one line, ending in "…" when there was more. */
char *text_headline(const char *text, guint max_characters);

/* Valid UTF-8 whole if it fits `max_bytes`; else its start and end, around a line that says how
 * much is missing and then `remedy`, a sentence on how to read the rest. */
char *text_clip(const char *text, gsize max_bytes, const char *remedy);

/* For a line-oriented terminal: control characters but tab and newline, and characters that hide
 * or reorder text, are spelled out as \x1b or \u202e. */
char *text_printable(const char *text);

/* Without the escape sequences that set a colour or clear the line. */
char *text_without_colour(const char *text);

/* A word for a shell, quoted only where it needs that. */
char *text_shell_word(const char *word);

char *text_join(const GPtrArray *strings, const char *separator);
int text_compare(gconstpointer a, gconstpointer b); /* For sorting an array of strings. */
gboolean text_is_blank(const char *text);           /* NULL counts. */
