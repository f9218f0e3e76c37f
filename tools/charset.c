#include "tools/charset.h"

enum {
    DECLARATION_BYTES = 1024,
    CHARACTERS_PER_STRAY_BYTE = 4,
    /* In Shift JIS, GBK and Big5, the second byte of a character may be ASCII from here up. */
    FIRST_TRAIL_BYTE = 0x40,
};

static gboolean is_high(char byte)
{
    return (guchar)byte >= 0x80;
}

static gboolean round_trips(const char *bytes, const char *charset)
{
    gsize length = 0;
    g_autofree char *text = g_convert(bytes, -1, "UTF-8", charset, NULL, NULL, NULL);
    g_autofree char *again =
        text ? g_convert(text, -1, charset, "UTF-8", NULL, &length, NULL) : NULL;

    return again && length == strlen(bytes) && memcmp(again, bytes, length) == 0;
}

/* The declarations of Python, Ruby and Emacs (a comment in the first two lines), XML, CSS and
 * HTML. */
static char *declared_charset(const char *bytes)
{
    g_autoptr(GRegex) declaration =
        g_regex_new("(?:\\A(?:.*\\n)?[ \\t]*(?:#|.*-\\*-).*?coding[:=][ \\t]*"
                    "|\\A<\\?xml[^>]*encoding=[\"']|\\A@charset \""
                    "|\\A\\s*<[\\s\\S]*?(?<=<)meta[^>]*charset=[\"']?)([\\w.-]+)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *start = g_strndup(bytes, DECLARATION_BYTES);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(declaration, start, 0, &match))
        return NULL;
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (g_ascii_strncasecmp(name, "utf", 3) == 0)
        return NULL;
    /* Python spells some names otherwise than iconv does: latin-1, euc_kr. */
    if (g_ascii_strncasecmp(name, "latin", 5) == 0 && name[5] && strchr("-_", name[5]))
        return g_strconcat("latin", name + 6, NULL);
    return g_strdelimit(g_steal_pointer(&name), "_", '-');
}

/* Western text has its accented letters singly or in pairs, inside words of ASCII letters. Other
 * scripts have long runs of high bytes, or use the bytes that Latin-1 leaves to control codes. */
static gboolean looks_like_latin1(const char *bytes)
{
    for (const char *at = bytes; *at; at++) {
        if (!is_high(*at))
            continue;
        gboolean pair = is_high(at[1]), is_letter = (guchar)*at >= 0xc0;
        if ((guchar)*at < 0xa0 || (!is_letter && !pair && at[1] >= FIRST_TRAIL_BYTE))
            return FALSE;
        if (pair && (is_high(at[2]) || !is_letter || (guchar)at[1] < 0xc0 || at == bytes ||
                     !g_ascii_isalpha(at[-1]) || !g_ascii_isalpha(at[2])))
            return FALSE;
    }
    return TRUE;
}

char *charset_detect(const char *bytes)
{
    gboolean is_ascii = g_str_is_ascii(bytes);

    if (!is_ascii && g_utf8_validate(bytes, -1, NULL))
        return NULL;
    g_autofree char *declared = declared_charset(bytes);
    if (declared && round_trips(bytes, declared))
        return g_steal_pointer(&declared);
    if (is_ascii)
        return strstr(bytes, "\x1b$B") && round_trips(bytes, "ISO-2022-JP")
                   ? g_strdup("ISO-2022-JP")
                   : NULL;
    return !declared && looks_like_latin1(bytes) ? g_strdup("ISO-8859-1") : NULL;
}

gboolean charset_is_mostly_utf8(const char *bytes)
{
    gsize characters = 0, strays = 0;

    while (*bytes) {
        gboolean valid = g_utf8_get_char_validated(bytes, -1) <= 0x10ffff;

        characters += valid && is_high(*bytes);
        strays += !valid;
        bytes = valid ? g_utf8_next_char(bytes) : bytes + 1;
    }
    return characters >= strays * CHARACTERS_PER_STRAY_BYTE;
}

/* A high byte, with the ASCII byte after it if that could be the rest of its character. */
static guint unit_at(const char *at)
{
    return (guint)(guchar)at[0] << 8 | (!is_high(at[1]) && at[1] >= FIRST_TRAIL_BYTE ? at[1] : 0);
}

gboolean charset_adds_only_ascii(const char *before, const char *after)
{
    for (; *after; after++) {
        if (!is_high(*after))
            continue;
        while (*before && unit_at(before) != unit_at(after))
            before++;
        if (!*before++)
            return FALSE;
    }
    return TRUE;
}
