#include "tui/screen/app/sentence-starts.h"

/* Without its first letter, none of these is a likely comment, file filter or message. That is why
 * "can " is missing: "an " begins many a comment. */
static const char *const starts[] = {
    "call it ", "can i ",   "can I ",     "can we ",  "can you ",  "change ",    "check ",
    "clean up", "commit ",  "commit\n",   "compare ", "continue ", "continue\n", "convert ",
    "copy ",    "could ",   "create ",    "find ",    "finish ",   "first ",     "fix ",
    "for ",     "format ",  "i am ",      "i need ",  "i think ",  "i want ",    "i'",
    "if ",      "ignore ",  "implement ", "import ",  "improve ",  "in ",        "include ",
    "install ", "instead ", "is ",        "it ",      "it'",       "Make ",      "Maybe ",
    "Merge ",   "Move ",
};

SentenceStart sentence_start_of(const char *typed)
{
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(starts[i], typed))
            return g_str_equal(starts[i], typed) ? START_WHOLE : START_PARTIAL;
    return START_NONE;
}
