/* A text file as the model sees it, with what it takes to store it again as it was stored. */
#pragma once
#include <glib.h>

#define DOCUMENT_LIMIT ((gsize)64 << 20)

typedef struct {
    GBytes *stored;
    const char *bom;  /* "" for none. */
    char *charset;    /* NULL when `text` is the stored bytes themselves. */
    char *text;       /* Without the BOM, and with the file's own line ends. */
    gboolean damaged; /* `text` has bytes that are not UTF-8, which no model can be shown. */
} Document;

/* Fails with BELAY_ERROR_ARGUMENT for a binary file. `path` is for the message. */
Document *document_new(GBytes *stored, const char *path, GError **error);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* `text` in the document's encoding, after its BOM. Fails for a character that the encoding lacks,
 * and where the encoding is unknown, for any new character beyond ASCII. */
GBytes *document_encode(const Document *document, const char *text, GError **error);

/* A copy with \n for each \r\n. */
char *line_ends_strip(const char *text);
/* Appends `fresh`, whose lines end in \n, as the replacement of `length` bytes of `text` from
 * `start`. A line that stays keeps its line end, and a new one takes its neighbour's. */
void line_ends_restore(GString *out, const char *fresh, const char *text, gsize start,
                       gsize length);
