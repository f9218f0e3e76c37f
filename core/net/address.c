#include "core/net/address.h"

#include <arpa/inet.h>

typedef struct {
    guint8 prefix[16];
    int bits;
} AddressRange;

/* From IANA's registries of special-purpose addresses. */
static const AddressRange private_v4[] = {
    { { 0 }, 8 },         { { 10 }, 8 },       { { 100, 64 }, 10 },      { { 127 }, 8 },
    { { 169, 254 }, 16 }, { { 172, 16 }, 12 }, { { 192, 0, 0 }, 24 },    { { 192, 0, 2 }, 24 },
    { { 192, 168 }, 16 }, { { 198, 18 }, 15 }, { { 198, 51, 100 }, 24 }, { { 203, 0, 113 }, 24 },
    { { 224 }, 3 },
};
static const AddressRange global_v6 = { { 0x20 }, 3 };
static const AddressRange teredo = { { 0x20, 0x01, 0, 0 }, 32 };
/* An IPv4 address follows each of these prefixes: mapped, NAT64 and 6to4. */
static const AddressRange wrapping_v4[] = {
    { { [10] = 0xff, [11] = 0xff }, 96 },
    { { 0, 0x64, 0xff, 0x9b }, 96 },
    { { 0x20, 0x02 }, 16 },
};

static gboolean is_in(const AddressRange *range, const guint8 *bytes)
{
    int whole = range->bits / 8, rest = range->bits % 8;

    return memcmp(bytes, range->prefix, whole) == 0 &&
           (rest == 0 || (bytes[whole] ^ range->prefix[whole]) >> (8 - rest) == 0);
}

static gboolean is_private_v4(const guint8 *bytes)
{
    for (gsize i = 0; i < G_N_ELEMENTS(private_v4); i++)
        if (is_in(&private_v4[i], bytes))
            return TRUE;
    return FALSE;
}

static gboolean is_private_v6(const guint8 *bytes)
{
    for (gsize i = 0; i < G_N_ELEMENTS(wrapping_v4); i++)
        if (is_in(&wrapping_v4[i], bytes))
            return is_private_v4(bytes + wrapping_v4[i].bits / 8);
    return !is_in(&global_v6, bytes) || is_in(&teredo, bytes);
}

gboolean address_is_private(const struct sockaddr *address)
{
    const void *any = address;

    if (address->sa_family == AF_INET)
        return is_private_v4((const guint8 *)&((const struct sockaddr_in *)any)->sin_addr);
    return address->sa_family != AF_INET6 ||
           is_private_v6(((const struct sockaddr_in6 *)any)->sin6_addr.s6_addr);
}

gboolean address_name_is_private(const char *host)
{
    g_autofree char *bare = g_strndup(host + (*host == '['), strcspn(host + (*host == '['), "]"));
    struct in6_addr v6;
    struct in_addr v4;

    if (inet_pton(AF_INET6, bare, &v6) == 1)
        return is_private_v6(v6.s6_addr);
    if (inet_aton(bare, &v4))
        return is_private_v4((const guint8 *)&v4);
    return g_regex_match_simple("(^|\\.)localhost\\.?$", bare, G_REGEX_CASELESS, 0);
}

gboolean address_is_named(const char *text, const char *place)
{
    g_autofree char *literal = g_regex_escape_string(place, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.-])%s(?![\\w-]|[.:]\\w)", literal);

    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gboolean address_is_in_range(const char *address, const char *range)
{
    g_auto(GStrv) parts = g_strsplit(range, "/", 2);
    int family = strchr(address, ':') ? AF_INET6 : AF_INET;
    AddressRange parsed = { { 0 }, 0 };
    guint8 bytes[16];
    guint64 bits;

    if (!parts[0] || !parts[1] || inet_pton(family, address, bytes) != 1 ||
        inet_pton(family, parts[0], parsed.prefix) != 1 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, family == AF_INET ? 32 : 128, &bits, NULL))
        return FALSE;
    parsed.bits = (int)bits;
    return is_in(&parsed, bytes);
}
