#include "tui/screen/app/sentence-starts.h"

/* Without its first letter, none of these is a likely start of a comment, file filter or message.
 * That is why "can " and "Many " are missing: "an " and "any " begin many a comment. Most are
 * stems, so "comp" stands for "compare", "compile" and "complete". Few begin with f, since a filter
 * shows by itself that it is a sentence: it matches no file. */
static const char *const starts[] = {
    "cache",     "caching",  "calc",       "call it ",   "can i ",     "can I ",   "can we ",
    "can you ",  "can't",    "cancel",     "cannot ",    "captur",     "careful",  "cargo",
    "carry",     "catch",    "cause ",     "caution",    "center the", "centrali", "certain",
    "chain",     "change ",  "changes ",   "changel",    "check",      "cherry",   "choose",
    "clamp",     "clarif",   "clean up",   "clean this", "clean the",  "cleanup",  "clear the",
    "clearer",   "click",    "clone ",     "code ",      "collaps",    "collect",  "colo",
    "column",    "combin",   "come ",      "comm",       "comp",       "concat",   "cond",
    "conf",      "conn",     "cons",       "conta",      "conte",      "conti",    "contr",
    "conv",      "cool",     "copy",       "core ",      "correct",    "could",    "count",
    "cover the", "coverage", "crash",      "creat",      "crop",       "current",  "custom",
    "cut ",      "find ",    "finish",     "first",      "fix ",       "for ",     "format ",
    "i am ",     "i can",    "i did",      "i do",       "i get ",     "i got ",   "i had ",
    "i have ",   "i just ",  "i like ",    "i mean",     "i need ",    "i said ",  "i see",
    "i still ",  "i think ", "i thought ", "i want",     "i was ",     "i will ",  "i would ",
    "i'",        "idea ",    "ideally",    "identif",    "if ",        "ignor",    "image",
    "imagin",    "immed",    "imp",        "in ",        "in-",        "inc",      "ind",
    "inf",       "inh",      "init ",      "initi",      "inj",        "inl",      "input",
    "ins",       "int",      "inv",        "is ",        "isn'",       "isolat",   "issu",
    "it ",       "it'",      "its ",       "iterat",     "Leave",      "Let ",     "Let'",
    "Lets ",     "Limit",    "List",       "Load",       "Log ",       "Look",     "Main",
    "Make",      "Making",   "Map ",       "Mark ",      "Match",      "Max",      "May ",
    "Maybe",     "Mean",     "Measur",     "Memo",       "Mention",    "Merg",     "Message",
    "Method",    "Might",    "Migrat",     "Mind ",      "Minim",      "Minor",    "Mirror",
    "Missed",    "Missing",  "Mock",       "Mode",       "Modi",       "Modu",     "More ",
    "Most",      "Move ",    "Moved",      "Moving",     "Much",       "Multi",    "Must",
    "My ",
};

SentenceStart sentence_start_of(const char *typed)
{
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(starts[i], typed))
            return g_str_equal(starts[i], typed) ? START_WHOLE : START_PARTIAL;
    return START_NONE;
}
