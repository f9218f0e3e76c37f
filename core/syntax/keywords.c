#include "core/syntax/keywords.h"

#define MODIFIERS                                                                                  \
    "(?:public|private|protected|internal|static|abstract|final|sealed|partial|open|override|"     \
    "virtual|async|suspend|inline|data|case|export|pub|local|readonly)"
#define KEYWORDS                                                                                   \
    "(?:def|defp|defn|defun|defmodule|defmacro|fn|fun|func|function|sub|proc|procedure|"           \
    "subroutine|class|module|interface|trait|protocol|struct|record|enum|object|contract|message|" \
    "service|(?i:create[ ](?:or[ ]replace[ ])?(?:table|view|function)(?:[ ]if[ ]not[ ]exists)?))"
#define NAME "(?:\\w+(?:\\.|::?))*(\\w[\\w-]{0,79})"

char *keywords_list_definitions(const char *text)
{
    /* The second form is a method as C# writes it: modifiers, a type, a name and a bracket. */
    g_autoptr(GRegex) definition =
        g_regex_new("^[ \\t(]{0,16}\\K(?|(?:" MODIFIERS "[ ]){0,4}" KEYWORDS "[ ]" NAME
                    "|(?:" MODIFIERS "[ ]){1,4}[\\w<>\\[\\]?,.]{1,60}[ ]" NAME "(?=\\())",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *lines = g_string_new(NULL);

    for (g_regex_match(definition, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 0);
        char *name = g_match_info_fetch(match, 1);

        if (g_hash_table_add(seen, name))
            g_string_append_printf(lines, "%s\t%s\n", name, line);
    }
    return g_string_free(lines, FALSE);
}
