#include "core/base/settings-file.h"

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"

static void file_line_clear(gpointer data)
{
    SettingsLine *line = data;

    g_free(line->text);
    g_free(line->group);
    g_free(line->key);
    g_free(line->value);
}

/* A name with single spaces between its words. */
static char *tidy_name(const char *start, const char *end)
{
    GString *name = g_string_new(NULL);

    for (const char *at = start; at < end; at++)
        if (!g_ascii_isspace(*at) || (name->len && name->str[name->len - 1] != ' '))
            g_string_append_c(name, g_ascii_isspace(*at) ? ' ' : *at);
    return g_strchomp(g_string_free(name, FALSE));
}

/* Fills in `line`, which comes with its text and the group before it. FALSE for one in no form. */
static gboolean parse_line(SettingsLine *line)
{
    const char *text = line->text + strspn(line->text, " \t");
    const char *close = *text == '[' ? strchr(text, ']') : NULL, *equals = strchr(text, '=');

    if (!*text || *text == '#' || *text == ';')
        return TRUE;
    if (close) {
        g_free(line->group);
        line->group = tidy_name(text + 1, close);
        return *line->group && strchr("#;", close[1 + strspn(close + 1, " \t")]);
    }
    if (!equals || equals == text || !line->group)
        return FALSE;
    line->key = tidy_name(text, equals);
    line->value = g_strstrip(g_strdup(equals + 1));
    return TRUE;
}

GArray *settings_file_read(const char *path, GError **error)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(SettingsLine));
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_EXISTS) ? text_load(path, error) : g_strdup("");
    const char *group = NULL;

    if (!text)
        return NULL;
    g_array_set_clear_func(lines, file_line_clear);
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\r\n", "\n", 0);
    g_string_replace(plain, "\r", "\n", 0);
    g_string_replace(plain, "\u00a0", " ", 0); /* As copied from a web page. */
    g_auto(GStrv) texts = g_strsplit(g_strchomp(plain->str), "\n", -1);
    for (guint i = 0; texts[i]; i++) {
        SettingsLine line = { .text = g_strdup(texts[i]), .group = g_strdup(group) };
        gboolean is_read = parse_line(&line);

        g_array_append_val(lines, line);
        group = line.group;
        if (!is_read) {
            g_autofree char *shown = text_headline(line.text, 60);
            error_set(error, BELAY_ERROR_USAGE,
                      "%s, line %u: cannot read \"%s\". Write [group] and key = value lines.", path,
                      i + 1, shown);
            return NULL;
        }
    }
    return g_steal_pointer(&lines);
}

/* The file with `key` set once: in place of its first line, or else at the end of its group. */
static char *with_setting(const GArray *lines, const char *group, const char *key,
                          const char *value)
{
    g_autofree char *setting = g_strdup_printf("%s = %s\n", key, value);
    GString *text = g_string_new(NULL);
    gssize place = -1;
    gboolean is_replaced = FALSE;

    for (guint i = 0; i < lines->len; i++) {
        const SettingsLine *line = &g_array_index(lines, SettingsLine, i);
        gboolean is_in_group = line->group && !g_ascii_strcasecmp(line->group, group);
        gboolean is_old = is_in_group && line->key && !g_ascii_strcasecmp(line->key, key);

        if (!is_old)
            g_string_append_printf(text, "%s\n", line->text);
        if (is_in_group && !is_replaced && (line->key || place < 0))
            place = (gssize)text->len;
        is_replaced |= is_old;
    }
    if (place < 0)
        g_string_append_printf(text, "%s[%s]\n", text->len ? "\n" : "", group);
    return g_string_free(g_string_insert(text, place, setting), FALSE);
}

gboolean settings_file_write(const char *path, const char *group, const char *key,
                             const char *value, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GArray) lines = settings_file_read(path, error);

    if (!lines || !paths_make_folder(folder, error))
        return FALSE;
    if (strpbrk(value, "\r\n") || strpbrk(key, "=\r\n") || strpbrk(group, "]\r\n"))
        return error_set(error, BELAY_ERROR_USAGE, "A setting takes one line.");

    /* A file that is a link, as from a dotfiles repository, stays one. */
    char target[PATH_MAX];
    g_autofree char *text = with_setting(lines, group, key, value);
    return g_file_set_contents_full(realpath(path, target) ? target : path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}
