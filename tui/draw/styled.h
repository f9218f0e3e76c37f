/* Text with a role for each byte, and how wide text is on the screen.
 *
 * Any bytes are safe here and on a canvas: a tab goes to the next multiple of four, and control
 * characters, hidden characters and bad UTF-8 are spelled out (^[, <U+202E>, \xff). */
#pragma once
#include "tui/draw/roles.h"

typedef struct {
    GString *text;
    GByteArray *roles; /* As long as `text`. */
} Styled;

Styled *styled_new(void);
Styled *styled_of(Role role, const char *text);
void styled_free(Styled *styled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Styled, styled_free)

void styled_add(Styled *styled, Role role, const char *text); /* NULL adds nothing. */
void styled_add_bytes(Styled *styled, Role role, const char *text, gsize length);
void styled_addf(Styled *styled, Role role, const char *format, ...) G_GNUC_PRINTF(3, 4);
void styled_add_styled(Styled *styled, const Styled *other);
/* "+14 −3", leaving out a zero. */
void styled_add_counts(Styled *styled, guint added, guint removed);
/* A key and what it does, after a gap. Nothing for a key that is "". */
void styled_add_hint(Styled *styled, const char *key, const char *text);
int styled_width(const Styled *styled);

/* An array that owns Styled rows. */
GPtrArray *styled_rows_new(void);
/* Appends at least one row, each at most `width` wide, breaking at line ends (LF or CRLF), else at
 * spaces, else anywhere. The first row starts with `first` and the others with `rest`; both may be
 * NULL. A final line end adds no empty row. */
void styled_wrap(const Styled *styled, int width, const Styled *first, const Styled *rest,
                 GPtrArray *rows);

/* One character as a person sees it, with its accents and joiners. */
typedef struct {
    gsize length; /* Bytes taken from the text; at least 1. */
    int width;
    char spelled[12]; /* ASCII that is drawn in its place; empty when it is drawn as itself. */
} Glyph;

/* Reads the first glyph of `length` (above 0) bytes. `column` places a tab. */
Glyph glyph_read(const char *text, gsize length, int column);
int glyphs_width(const char *text, gssize length); /* -1: to the NUL. */
/* How many bytes fit in `width` columns. */
gsize glyphs_fit(const char *text, gsize length, int width);

/* The longest end of `text` that fits in `width` columns. */
const char *glyphs_tail(const char *text, int width);
