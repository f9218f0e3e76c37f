/* Syntax for the lines of a change. A large file is parsed a slice at a time, and only the last few
 * trees are kept, so that neither time nor memory grows with the change. */
#pragma once
#include "core/protocol/change.h"

typedef struct Colours Colours;

Colours *colours_new(void);
void colours_free(Colours *colours);

/* A SyntaxClass for each of the line's first `length` bytes. */
guint8 *colours_classify(Colours *colours, const ChangeFile *file, const ChangeLine *line,
                         gsize length);
/* The first line of the definition around it; or NULL. */
char *colours_enclosing(Colours *colours, const ChangeFile *file, const ChangeLine *line);
