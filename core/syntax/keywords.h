/* Definitions in a language that has no grammar here, found by the keywords that most languages
 * share, such as "def", "fun" and "class". Any thread. */
#pragma once
#include <glib.h>

/* A line for each: its name, a tab, and its line up to the end of that name. */
char *keywords_list_definitions(const char *text);
