#include "core/protocol/manifests.h"

#include "core/base/json.h"
#include "core/base/text.h"

/* Each of these returns all of a manifest that could bear on its tests; NULL if it cannot tell. */

static char *rest_of_json(const GString *text)
{
    static const char *const harmless[] = {
        "dependencies",
        "devDependencies",
        "peerDependencies",
        "peerDependenciesMeta",
        "optionalDependencies",
        "version",
        "description",
        "keywords",
        "author",
        "license",
        "homepage",
        "repository",
        "engines",
        NULL,
    };
    gsize mark = text_skip_bom(text->str) - text->str;
    g_autoptr(cJSON) json = json_parse(text->str + mark, (gssize)(text->len - mark), NULL);

    for (const char *const *key = harmless; cJSON_IsObject(json) && *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(json, *key);
    return cJSON_IsObject(json) ? json_print(json) : NULL;
}

static char *rest_of_sections(const GString *text)
{
    g_autoptr(GRegex) harmless = g_regex_new(
        "^\\[(project(\\.(optional-dependencies|urls))?|dependency-groups|tool\\.uv\\.sources|"
        "tool\\.poetry(\\.(group\\.[\\w-]+\\.|dev-)?dependencies)?|metadata|options(\\.extras_"
        "require)?)\\]$",
        G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    GString *rest = g_string_new(NULL);
    gboolean skips = FALSE, in_string = FALSE;

    for (char **line = lines; *line; line++) {
        if (**line == '[' && !in_string)
            skips = g_regex_match(harmless, g_strchomp(*line), 0, NULL);
        else if ((*line)[strspn(*line, " \t")] == '[' && !in_string)
            skips = FALSE;
        for (const char *at = *line; *at; at++) {
            if (g_str_has_prefix(at, "\"\"\"") || g_str_has_prefix(at, "\'\'\'")) {
                in_string = !in_string;
                at += 2;
            }
        }
        /* An entry point can be a plugin of the test runner's. */
        if (*g_strchomp(*line) && (!skips || strstr(*line, "pytest11")))
            g_string_append_printf(rest, "%s\n", *line);
    }
    return g_string_free(rest, FALSE);
}

static const struct {
    const char *name;
    char *(*rest_of)(const GString *text);
} manifests[] = {
    { "package.json", rest_of_json },
    { "pyproject.toml", rest_of_sections },
    { "setup.cfg", rest_of_sections },
};

static GString *text_of(GBytes *content)
{
    return g_string_new_len(g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content));
}

/* The old side with only this hunk applied. */
static GString *text_with(const ChangeFile *file, const ChangeHunk *hunk)
{
    gsize size;
    const char *old = g_bytes_get_data(file->before, &size), *done = old;
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < hunk->lines->len; i++) {
        const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);

        if (line->origin != '+') {
            g_string_append_len(text, done, line->text - done);
            done = line->text + line->length;
        }
        if (line->origin != '-')
            g_string_append_len(text, line->text, (gssize)line->length);
    }
    return g_string_append_len(text, done, old + size - done);
}

gboolean manifest_changes_only_dependencies(const ChangeFile *file, const ChangeHunk *hunk)
{
    g_autofree char *name = g_path_get_basename(file->path);

    if (file->status != FILE_MODIFIED || file->binary || file->old_mode != file->new_mode ||
        !g_bytes_get_size(file->before))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(manifests); i++) {
        if (!g_str_equal(name, manifests[i].name))
            continue;
        g_autoptr(GString) old = text_of(file->before),
                           new = hunk ? text_with(file, hunk) : text_of(file->after);
        g_autofree char *before = manifests[i].rest_of(old), *after = manifests[i].rest_of(new);

        return before && after && g_str_equal(before, after);
    }
    return FALSE;
}
