#include "core/model/error-wording.h"

#include <math.h>

enum {
    SMALLEST_WINDOW = 256,
};

/* The parts of an overflow's sentence: what was sent, that it is too much, and the limit. */
#define SENT "(prompt|input|request|messages?|conversation|context|token count)"
#define EXCEEDS "(exceed\\w*|(longer|greater|larger|more) than|too (long|large) for)"
#define LIMIT "(context|prompt|input|sequence|model|token)[ _](length|len|window|size|limit)"
#define NUMBER "(\\d+(?:,\\d{3})*)"

gboolean wording_matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

double wording_number(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, text, 0, &match))
        return -1;
    g_autofree char *found = g_match_info_fetch(match, 1);
    g_autoptr(GString) digits = g_string_new(found);
    g_string_replace(digits, ",", "", 0);
    return MIN(g_ascii_strtod(digits->str, NULL), G_MAXINT32);
}

gboolean wording_says_too_many_tokens(const char *text)
{
    static const char *const patterns[] = {
        EXCEEDS ".{0,40}" LIMIT,
        LIMIT ".{0,30}exceed",
        SENT "( is)? too long",
        SENT ".{0,40}exceeds (the )?max(imum)? (length|number of tokens)",
        "token count.{0,40}exceeds",
        "maximum (context|prompt) length",
        "context ?window ?exceeded",
        "configured context size",
        "reduce the length of the (messages|prompt)",
        "range of input length",
        "too many (input )?tokens",
        "inputs.{0,40}must be <= \\d+",
    };

    /* A limit on tokens a minute is worded much like one on tokens a request. */
    if (wording_matches("rate.?limit|throttl|per min|please wait|quota", text))
        return FALSE;
    /* So are the limits on a reply and on one image. */
    if (wording_matches("max_\\w*tokens", text)
            ? !wording_matches("context|input|prompt|messages", text)
            : wording_matches("image", text) && !wording_matches("tokens", text))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (wording_matches(patterns[i], text))
            return TRUE;
    return FALSE;
}

gboolean wording_says_too_many_bytes(const char *text)
{
    return wording_matches("\\brequest_too_large|(entity|payload|body) (is )?too large"
                           "|(body|payload|request size).{0,30}exceeds.{0,30}\\d+ ?(bytes|MB)",
                           text);
}

gint64 wording_window(const char *text)
{
    double window = wording_number(
        "(?|\"n_ctx\": ?(\\d+)|n_ctx: (\\d+)|> (\\d+) maximum|model with (\\d+) maximum"
        "|context limit: \\d+ \\+ \\d+ > (\\d+)|should be \\[1, ?(\\d+)|must be <= (\\d+)"
        "|(?:tokens allowed|context (?:length|size)) \\(" NUMBER
        "|(?:maximum (?:context|prompt|model) length|configured context size) is " NUMBER
        "|(?:context length|allowed input length|model length|exceeds the limit) of (?:only "
        ")?" NUMBER "|model token limit: " NUMBER ")",
        text);

    return window < SMALLEST_WINDOW ? 0 : (gint64)window;
}

/* A duration is "20 seconds", "820ms" or "1m3.5s". */
static double duration_ms(const char *text)
{
    double total_ms = 0;

    while (g_ascii_isdigit(*text)) {
        char *unit;
        double number = g_ascii_strtod(text, &unit);
        unit += *unit == ' ';
        g_autofree char *name = g_strndup(unit, strspn(unit, G_CSET_a_2_z));
        if (g_str_has_prefix(unit, "ms") || g_str_has_prefix(unit, "milli"))
            total_ms += number;
        else if (wording_matches("^([smh]|(sec|second|min|minute|hour)s?)$", name))
            total_ms += number * (*unit == 's' ? 1e3 : *unit == 'm' ? 60e3 : 3600e3);
        else
            break;
        text = unit + strlen(name);
    }
    return total_ms;
}

gint64 wording_wait_ms(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(?:\"retryDelay\":\"|(?:try again|retry) (?:in|after) (?:about )?)(\\d.{0,30})",
        G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(regex, text, 0, &match))
        return 0;
    g_autofree char *duration = g_match_info_fetch(match, 1);
    return (gint64)ceil(MIN(duration_ms(duration), G_MAXINT32));
}
