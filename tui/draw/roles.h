/* Which role draws a piece of code, or a status. */
#pragma once
#include "core/syntax/syntax.h"
#include "tui/terminal/theme.h"

Role role_for_syntax(SyntaxClass class);
/* For the word of a turn's, a task's, a fact's or the evidence's status. */
Role role_for_status(const char *status);
const char *glyph_for_status(const char *status);
const char *label_for_status(const char *status); /* As a person reads it. */
