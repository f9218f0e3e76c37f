#include "core/sandbox/home.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"

#define PIP_KEYS "index-url|index_url|extra-index-url|trusted-host|cert|timeout"

/* `keys` is a regular expression; NULL takes the whole file. */
static const struct {
    const char *path, *keys;
} carried_over[] = {
    { "/.npmrc", "(@[^:]+:)?registry|proxy|https-proxy|noproxy|cafile|strict-ssl" },
    { "/.config/pip/pip.conf", PIP_KEYS },
    { "/.pip/pip.conf", PIP_KEYS },
    { "/.tool-versions", NULL },
};

void home_remove_links(const char *folder, const char *rest)
{
    g_auto(GStrv) names = g_strsplit(rest, "/", -1);
    g_autoptr(GString) path = g_string_new(folder);
    struct stat status;

    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        g_string_append_printf(path, "/%s", *name);
        if (lstat(path->str, &status) != 0)
            return;
        if (S_ISLNK(status.st_mode) || (name[1] && !S_ISDIR(status.st_mode)))
            unlink(path->str);
    }
}

/* The path at which to make something, with its parents made. */
static char *make_parents(const char *folder, const char *rest)
{
    char *path = g_strconcat(folder, rest, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    home_remove_links(folder, rest);
    g_mkdir_with_parents(parent, 0700);
    return path;
}

/* Plain [section] lines and the keys named, unless an address in them has a user's name. */
static char *keep_keys(const char *text, const char *keys)
{
    g_autofree char *pattern =
        g_strdup_printf("^\\s*(\\[[a-z]+\\]\\s*$|(%s)\\s*[=:](?!.*://[^/]*@))", keys);
    g_autoptr(GRegex) wanted = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *kept = g_string_new(NULL);
    gboolean in_plain_section = TRUE;

    for (char **line = lines; *line; line++) {
        gboolean matches = g_regex_match(wanted, *line, 0, NULL);
        if (*g_strstrip(*line) == '[')
            in_plain_section = matches;
        if (matches && in_plain_section)
            g_string_append_printf(kept, "%s\n", *line);
    }
    return g_string_free(kept, FALSE);
}

GHashTable *home_read_settings(const Allowlist *allowlist)
{
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(carried_over); i++) {
        const char *keys = carried_over[i].keys;
        g_autofree char *source = g_strconcat(allowlist->home, carried_over[i].path, NULL);
        g_autofree char *text = text_load(source, NULL);
        if (text)
            g_hash_table_insert(files, g_strdup(carried_over[i].path),
                                keys ? keep_keys(text, keys) : g_strdup(text));
    }
    return files;
}

/* Whatever a command has left at the path goes first, be it a link or a pipe. */
static void replace_file(const char *folder, const char *rest, const char *text)
{
    g_autofree char *path = make_parents(folder, rest);

    unlink(path);
    /* GLib's writer would take a block at once, and a check would wait for the disk to free it. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    dprintf(file, "%s", text);
    close(file);
}

void home_write_settings(const char *folder, GHashTable *files, const char *record)
{
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, files);
    for (gpointer rest, text; g_hash_table_iter_next(&iterator, &rest, &text);) {
        g_autofree char *path = g_strconcat(folder, rest, NULL);
        g_autofree char *recorded = record ? g_strconcat(record, rest, NULL) : NULL;
        g_autofree char *last = recorded ? text_load(recorded, NULL) : NULL;
        if (g_strcmp0(last, text) == 0 && g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        replace_file(folder, rest, text);
        if (record)
            replace_file(record, rest, text);
    }
}

void home_allow_certificates(Allowlist *allowlist)
{
    for (gsize i = 0; i < G_N_ELEMENTS(carried_over); i++) {
        g_autofree char *source = g_strconcat(allowlist->home, carried_over[i].path, NULL);
        g_autofree char *text = text_load(source, NULL);
        if (!text)
            continue;
        /* The second part is what the group matched. */
        g_auto(GStrv) parts = g_regex_split_simple("^\\s*(?:cafile|cert)\\s*=\\s*(/.*\\S)", text,
                                                   G_REGEX_MULTILINE, 0);
        if (parts[0] && parts[1])
            allowlist_add(allowlist, ALLOWED_FOLDER, parts[1]);
    }
}

void home_link(const char *folder, const char *rest, const char *target)
{
    g_autofree char *path = make_parents(folder, rest);

    if (symlink(target, path) != 0)
        g_debug("A command has put its own %s in the way.", path);
}
