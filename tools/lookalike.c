#include "tools/lookalike.h"

/* The character that `c` is mistaken for: itself for most, and 0 for one that cannot be seen. */
static gunichar plain_character(gunichar c)
{
    if (g_unichar_type(c) == G_UNICODE_SPACE_SEPARATOR)
        return ' ';
    if (g_unichar_type(c) == G_UNICODE_FORMAT)
        return 0;
    if (c == 0x2018 || c == 0x2019)
        return '\'';
    if (c == 0x201c || c == 0x201d)
        return '"';
    return c >= 0x2010 && c <= 0x2013 ? '-' : c;
}

static char *appearance(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);
    GString *plain = g_string_new(NULL);

    for (const char *at = composed; *at; at = g_utf8_next_char(at))
        if (plain_character(g_utf8_get_char(at)))
            g_string_append_unichar(plain, plain_character(g_utf8_get_char(at)));
    return g_strstrip(g_string_free(plain, FALSE));
}

/* NULL when `name` itself is there, or when none or several look like it. */
static char *find_in_folder(Workspace *ws, const char *folder, const char *name)
{
    g_autoptr(GPtrArray) names = workspace_list(ws, folder, NULL);
    g_autofree char *wanted = appearance(name);
    const char *found = NULL;

    for (guint i = 0; names && i < names->len; i++) {
        char *listed = names->pdata[i];

        *strchrnul(listed, '/') = '\0';
        g_autofree char *look = appearance(listed);
        if (!g_str_equal(look, wanted))
            continue;
        if (found || g_str_equal(listed, name))
            return NULL;
        found = listed;
    }
    return g_strdup(found);
}

char *lookalike_find(Workspace *ws, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autoptr(GString) found = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        g_autofree char *real =
            **name ? find_in_folder(ws, found->len ? found->str : ".", *name) : NULL;

        g_string_append_printf(found, "%s%s", real ? real : *name, name[1] ? "/" : "");
    }
    return g_str_equal(found->str, path) ? NULL : g_strdup(found->str);
}

char *lookalike_spell(const char *name)
{
    GString *spelled = g_string_new(NULL);

    while (*name) {
        gunichar c = g_utf8_get_char_validated(name, -1);

        if (c > 0x10ffff) {
            g_string_append_printf(spelled, "\\x%02x", (guchar)*name++);
            continue;
        }
        if (plain_character(c) != c || g_unichar_ismark(c))
            g_string_append_printf(spelled, c > 0xffff ? "\\U%08x" : "\\u%04x", c);
        else
            g_string_append_printf(spelled, "%s%.*s", c == '\'' || c == '\\' ? "\\" : "",
                                   (int)(g_utf8_next_char(name) - name), name);
        name = g_utf8_next_char(name);
    }
    return g_string_free(spelled, FALSE);
}
