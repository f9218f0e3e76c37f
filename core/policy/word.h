/* Shell words, expanded as far as the text alone allows. */
#pragma once
#include "core/base/glob.h"
#include "core/syntax/grammar.h"

typedef struct {
    char *text;     /* Without quotes. An expansion of unknown value stays as it was typed. */
    char *glob;     /* `text` with its quoted wildcards escaped; NULL where a value is unknown. */
    gboolean plain; /* It holds no expansion, known or not. */
} Word;

Word *word_new_unknown(const char *text);
Word *word_copy(const Word *word);                                       /* NULL for NULL. */
void word_free(gpointer data);                                           /* Takes NULL. */
GPtrArray *words_new(void);                                              /* Frees its Words. */
void words_extend(GPtrArray *words, const GPtrArray *more, guint first); /* With copies. */
const char *words_text(const GPtrArray *words, guint index);             /* "" past the end. */
char *words_join(const GPtrArray *words, guint first);

/* The variable that holds the folder of the script file being read. No script can name it. */
#define WORD_SCRIPT_FOLDER "script folder"

/* Appends to `spelling` what `node` of `text` stands for. Only this module reads a spelling.
 * `variables` maps a name to the `glob` of its value. It has "@" only in a script file. */
void word_spell(GString *spelling, TSNode node, const char *text, GHashTable *variables);
/* The value of the variable "@": a spelling that gives each of `words` back whole. */
char *words_spell_all(const GPtrArray *words);
/* Adds the words that a spelling gives after splitting and brace expansion. */
void words_add_spelled(GPtrArray *words, const char *spelling);
/* The one word that it gives in an assignment. */
Word *word_from_spelling(const char *spelling);
