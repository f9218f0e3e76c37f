#include "tui/screen/app/sentence-starts.h"

/* Without its first letter, none of these is a likely start of a comment, file filter or message.
 * That is why "can " and "Many " are missing: "an " and "any " begin many a comment. Most are
 * stems, so "comp" stands for "compare", "compile" and "complete". Few begin with f, since a filter
 * shows by itself that it is a sentence: it matches no file. */
static const char *const starts[] = {
    "cache",      "caching",   "calc",       "call it ",   "call the", "callb",    "called",
    "caller",     "calling",   "calls ",     "can I ",     "can i ",   "can we ",  "can you ",
    "can't",      "cancel",    "cannot ",    "capit",      "captur",   "careful",  "cargo",
    "carry",      "case ",     "cast the",   "casting",    "catch",    "categor",  "cause ",
    "caution",    "ceil",      "center the", "centrali",   "certain",  "chain",    "change ",
    "changed",    "changel",   "changes ",   "changing",   "charac",   "check",    "cherry",
    "choice",     "choose",    "chunk",      "circ",       "clamp",    "clarif",   "class ",
    "classes",    "classif",   "clean the",  "clean this", "clean up", "cleaned",  "cleani",
    "cleanup",    "clear the", "cleare",     "clearl",     "click",    "client",   "clone ",
    "close it",   "close the", "closes",     "closing",    "closure",  "code ",    "coerc",
    "collaps",    "collect",   "colo",       "column",     "combin",   "come ",    "comm",
    "comp",       "concat",    "cond",       "conf",       "conn",     "cons",     "conta",
    "conte",      "conti",     "contr",      "conv",       "cool",     "coord",    "copi",
    "copy",       "core ",     "correct",    "cosmet",     "could",    "count",    "cover the",
    "coverage",   "covere",    "covers",     "crash",      "creat",    "critic",   "crop",
    "cross",      "current",   "cursor",     "custom",     "cut ",     "cycl",     "find ",
    "finish",     "first",     "fix ",       "for ",       "format ",  "i am ",    "i can",
    "i did",      "i do",      "i get ",     "i got ",     "i had ",   "i have ",  "i just ",
    "i like ",    "i mean",    "i need ",    "i said ",    "i see",    "i still ", "i think ",
    "i thought ", "i want",    "i was ",     "i will ",    "i would ", "i'",       "icon ",
    "id ",        "idea ",     "ideally",    "identi",     "if ",      "ignor",    "illeg",
    "illus",      "image",     "imagin",     "immed",      "imp",      "in ",      "in-",
    "inacc",      "inadv",     "inapp",      "inc",        "ind",      "ineff",    "inf",
    "inh",        "init ",     "initi",      "inj",        "inl",      "input",    "ins",
    "int",        "inv",       "irreg",      "irrel",      "is ",      "isn'",     "isolat",
    "issu",       "it ",       "it'",        "item ",      "items",    "iterat",   "its ",
    "Leave",      "Let ",      "Let'",       "Lets ",      "Limit",    "List",     "Load",
    "Log ",       "Look",      "Made",       "Magic",      "Main",     "Major",    "Make",
    "Making",     "Manag",     "Manif",      "Manual",     "Map ",     "Mappi",    "Margin",
    "Mark ",      "Markd",     "Marked",     "Marker",     "Mask the", "Match",    "Max",
    "May ",       "Maybe",     "Mean",       "Measur",     "Member",   "Memo",     "Mention",
    "Merg",       "Message",   "Meta",       "Method",     "Metric",   "Midd",     "Might",
    "Migrat",     "Mind ",     "Minim",      "Minor",      "Mirror",   "Misc",     "Misl",
    "Mism",       "Misp",      "Missed",     "Missing",    "Mist",     "Mitig",    "Mix",
    "Mock",       "Mode",      "Modi",       "Modu",       "Monit",    "More ",    "Most",
    "Mount",      "Move ",     "Moved",      "Moves",      "Moving",   "Much",     "Multi",
    "Must",       "Muta",      "My ",
};

SentenceStart sentence_start_of(const char *typed)
{
    for (gsize i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(starts[i], typed))
            return g_str_equal(starts[i], typed) ? START_WHOLE : START_PARTIAL;
    return START_NONE;
}
