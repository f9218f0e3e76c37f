#include "core/model/raw-text.h"

enum {
    ESCAPE_LENGTH = 6,
    HALF_LENGTH = 3,
    HIGH_HALVES = 0xd800,
    LOW_HALVES = 0xdc00,
    HALVES_IN_KIND = 0x400,
};

static const char raw_nul[] = "\xc0\x80";

static gboolean is_half(int unit, int kind)
{
    return unit >= kind && unit < kind + HALVES_IN_KIND;
}

/* The unit that a \u escape at `at` names, or -1. */
static int escaped_unit(const char *at, const char *end)
{
    int unit = 0;

    if (end - at < ESCAPE_LENGTH || at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < ESCAPE_LENGTH; i++) {
        if (!g_ascii_isxdigit(at[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(at[i]);
    }
    return unit;
}

/* Copies the character or escape at `at`, and returns its length. */
static gsize copy_character(GString *out, const char *at, const char *end)
{
    int unit = escaped_unit(at, end);
    gsize length = *at == '\\' && end - at > 1 ? 2 : 1;

    if (unit == 0 || !*at) {
        g_string_append(out, raw_nul);
        return *at ? ESCAPE_LENGTH : 1;
    }
    if (is_half(unit, HIGH_HALVES) && is_half(escaped_unit(at + ESCAPE_LENGTH, end), LOW_HALVES)) {
        length = 2 * ESCAPE_LENGTH;
    } else if (is_half(unit, HIGH_HALVES) || is_half(unit, LOW_HALVES)) {
        g_string_append_unichar(out, unit);
        return ESCAPE_LENGTH;
    }
    g_string_append_len(out, at, (gssize)length);
    return length;
}

cJSON *raw_text_parse_json(const char *text, gsize length)
{
    if (!memmem(text, length, "\\u", 2) && !memchr(text, '\0', length))
        return json_parse(text, (gssize)length, NULL);
    g_autoptr(GString) raw = g_string_sized_new(length);

    for (const char *at = text, *end = text + length; at < end;)
        at += copy_character(raw, at, end);
    return json_parse(raw->str, (gssize)raw->len, NULL);
}

/* The surrogate whose three bytes are at `at`, or -1. */
static int raw_unit(const char *at, const char *end)
{
    const guchar *byte = (const guchar *)at;

    if (end - at < HALF_LENGTH || byte[0] != 0xed || byte[1] >> 6 != 2 || byte[2] >> 6 != 2)
        return -1;
    return 0xd000 | (byte[1] & 0x3f) << 6 | (byte[2] & 0x3f);
}

gsize raw_text_settled_length(const char *text, gsize length)
{
    for (gsize back = 1; back <= MIN(length, 3); back++) {
        guchar byte = text[length - back];
        if (byte >> 6 == 2)
            continue;
        if ((gsize)g_utf8_skip[byte] > back)
            length -= back;
        break;
    }
    const char *end = text + length;
    if (length >= HALF_LENGTH && is_half(raw_unit(end - HALF_LENGTH, end), HIGH_HALVES))
        length -= HALF_LENGTH;
    return length;
}

char *raw_text_to_utf8(const char *text, gsize length, gboolean *lossy)
{
    GString *valid = g_string_sized_new(length);
    const char *end = text + length;
    gboolean lost = FALSE;

    for (const char *bad; text < end; text = bad) {
        gboolean is_valid = g_utf8_validate_len(text, end - text, &bad);
        g_string_append_len(valid, text, bad - text);
        if (is_valid)
            break;
        int high = raw_unit(bad, end);
        int low = high < 0 ? -1 : raw_unit(bad + HALF_LENGTH, end);
        if (is_half(high, HIGH_HALVES) && is_half(low, LOW_HALVES)) {
            g_string_append_unichar(valid, 0x10000 + (high - HIGH_HALVES) * HALVES_IN_KIND +
                                               (low - LOW_HALVES));
            bad += 2 * HALF_LENGTH;
            continue;
        }
        lost = TRUE;
        g_string_append_unichar(valid, 0xfffd);
        for (bad++; bad < end && (guchar)*bad >> 6 == 2;)
            bad++;
    }
    if (lossy)
        *lossy = lost;
    return g_string_free(valid, FALSE);
}
