#include "core/policy/rule-slips.h"

#include "core/policy/choice.h"

static const char one_each[] = "Put semicolons between rules, with no brackets or commas.";

static const struct {
    const char *pattern; /* A regular expression for the text outside quotes. */
    const char *remedy;
} slips[] = {
    { "^\\w+\\(.*\\)$", "Write the command alone, as in: git push" },
    { "^\\[(_|\\s|[^\\]]*\\]$)|,(\\s|$)|^[^\\s]*,|^-\\s", one_each },
    { "“|”|‘|’|`", "Use plain quotes, and only around a word that has spaces." },
    { "(^|\\s)(#|//\\s)", "Give the comment a line of its own." },
    { "(^|\\s)(\\|\\|?|&&?|>>?|<)(\\s|$)",
      "A rule is about one simple command. Use a|b, with no spaces, for either word." },
    { "^\\^|\\$$|\\\\[sbwd]|\\.\\+", "Words are globs, not regular expressions." },
    { "\\{[^}]*,", "Write a|b for either word." },
};

static const char *find_slip(const char *text)
{
    g_autoptr(GRegex) quoted = g_regex_new("'[^']*'|\"[^\"]*\"", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(quoted, text, -1, 0, "_", 0, NULL);

    for (gsize i = 0; bare && i < G_N_ELEMENTS(slips); i++)
        if (g_regex_match_simple(slips[i].pattern, bare, G_REGEX_RAW, 0))
            return slips[i].remedy;
    return NULL;
}

const char *rule_slip_in_command(const char *text, char *const *words)
{
    const char *slip = find_slip(text);

    if (slip)
        return slip;
    if (strchr(words[0], ' ') && !strchr(words[0], '/'))
        return "Leave out the quotes around the whole command.";
    if (strchr(words[0], '='))
        return "Start it with the program, not with a variable.";
    if (choice_matches("*__*|read_file|write_file|edit_file|run_command|fetch_url|web_search",
                       words[0]))
        return "Write tool: before the name of a tool.";
    if (g_regex_match_simple("^\\w+:(/|~|\\.|\\*)", words[0], G_REGEX_RAW, 0))
        return "Start it with a command, or with host:, network:, web:, tool:, read: or edit:.";
    return NULL;
}

const char *rule_slip_in_name(const char *text, gboolean is_web_host)
{
    if (is_web_host && strchr(text, '/'))
        return "Give the host alone, as in: web: example.org";
    return find_slip(text);
}
