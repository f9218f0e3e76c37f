#include "core/agent/reply-wording.h"

#define EDIT_VERB                                                                                  \
    "(?:add|change|convert|correct|create|delete|edit|fix|implement|modify|move|refactor|remove"   \
    "|rename|repair|replace|rewrite|set|update|write)"

/* "Make sure", "make a plan" and "make test fails" order no change. */
#define MAKE_IT_DO                                                                                 \
    "make(?= (?!sure|certain|an? )\\S+( \\S+){0,3} "                                               \
    "(accept|allow|handle|ignore|print|raise|reject|return|skip|support|throw|use)\\b)"

#define EDITED                                                                                     \
    "(?:added|changed|converted|corrected|created|deleted|edited|fixed|implemented|modified|moved" \
    "|refactored|removed|renamed|repaired|replaced|rewritten|updated|written)"

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW,
                                0);
}

const char *reply_wording_written_call(const char *reply, const ToolSpec *tools, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (!strstr(reply, tools[i].name))
            continue;
        g_autofree char *name = g_regex_escape_string(tools[i].name, -1);
        g_autofree char *as_data =
            g_strdup_printf("(\"(name|tool|tool_name|action)\" *: *|<invoke name=)\"%s\"", name);
        /* A name that is a common word, such as "plan", may well be the project's own. */
        g_autofree char *as_code = g_strdup_printf(
            "(?<![\\w.])(?<!def )%s`? ?(\\(\\s*(\\w+ ?[=:]|[\"'{])|:? ?\\{\\s*\")|<%s>", name,
            name);
        if (matches(as_data, reply) || (strchr(name, '_') && matches(as_code, reply)))
            return tools[i].name;
    }
    return NULL;
}

gboolean reply_wording_describes_edit(const char *reply)
{
    static const char *const patterns[] = {
        "^ *```",
        "\\b(ha(s|ve) (now )?been|I have|I've) (\\w+ly |now )?" EDITED "\\b",
        "\\bI( am|'m)? (cannot|can't|can not|unable to|not able to|(do not|don't) have \\w+( "
        "\\w+)? to) (directly )?(access|" EDIT_VERB ")\\b",
        "\\byou (can|could|should|need to|will need to|must) (\\w+ly )?" EDIT_VERB "\\b",
        "\\b(I will|I'll|let me(?! know)|I am going to|I'm going to) (now |first "
        ")?(read|open|run|" EDIT_VERB ")\\b[^\\n]*\\s*\\z",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (matches(patterns[i], reply))
            return TRUE;
    return FALSE;
}

gboolean reply_wording_change_was_asked(const char *request)
{
    return matches("((^|[.!:;] +)(in \\S+( \\S+){0,2}, +)?"
                   "|\\b(please|(?<!how |what |where |why )(can|could|would) you) +)"
                   "(" EDIT_VERB "|" MAKE_IT_DO ") (?!me\\b|us\\b)",
                   request) &&
           !matches(
               "\\b(do not|don't|without) (chang|edit|modify|touch)\\w* any(thing(?! else)| file)",
               request);
}

gboolean reply_wording_removal_was_asked(const char *request)
{
    return matches("\\b(delete|drop|inline|merge|move|remove|rename|replace)\\b", request);
}

gboolean reply_wording_trial_is_named(const char *request)
{
    return matches("\\btests?\\b|`[\\w./-]+ [^`\\n]+`", request) &&
           !matches("\\b(do not|don't|never|without) (run|test|execut)", request);
}

gboolean reply_wording_tests_are_said_to_fail(const char *request)
{
    return reply_wording_trial_is_named(request) &&
           matches("\\btests?\\b[^\\n]{0,80}\\b(fail|broke|pass\\b)|\\b(failing|broken) tests?\\b",
                   request);
}

gboolean reply_wording_file_is_ordered(const char *request, const char *name)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern =
        g_strdup_printf("\\b(create|generate|save|write)\\b((?![.!?]\\s).)*%s", escaped);

    return matches(pattern, request);
}
