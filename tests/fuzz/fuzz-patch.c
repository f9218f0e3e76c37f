/* Input: a file's text and a model's patch, separated by "|". */
#include "core/base/text.h"
#include "tools/patch.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static guint count_lines(const char *text)
{
    return text_count_newlines(text, strlen(text));
}

static guint count_marked(const char *hunks, char mark)
{
    guint count = 0;

    for (const char *at = hunks; *at; at = strchr(at, '\n') + 1)
        count += *at == mark;
    return count;
}

static void try_update(const char *text, const char *hunks)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *patched = patch_apply(text, hunks, &error);
    guint added = count_marked(hunks, '+'), removed = count_marked(hunks, '-');

    g_assert_true(patched ? !error : error != NULL);
    if (patched && !added && !removed)
        g_assert_cmpstr(patched, ==, text);
    /* No line comes or goes but those that are marked. */
    if (patched && g_str_has_suffix(text, "\n"))
        g_assert_cmpuint(count_lines(patched), ==, count_lines(text) + added - removed);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    g_autofree char *input = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = g_strsplit(input, "|", 2);
    g_autoptr(GError) error = NULL;

    if (g_strv_length(parts) < 2)
        return 0;
    g_autoptr(GPtrArray) files = patch_parse(parts[1], &error);
    g_assert_true(files ? !error && files->len : error != NULL);
    for (guint i = 0; files && i < files->len; i++) {
        const PatchFile *file = files->pdata[i];

        g_assert_cmpstr(file->path, !=, "");
        if (file->action == PATCH_UPDATE)
            try_update(parts[0], file->body->str);
    }
    return 0;
}
