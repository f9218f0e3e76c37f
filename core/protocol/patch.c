/* A Change in git's patch format. */
#include <sys/stat.h>

#include "core/base/libgit.h"
#include "core/protocol/change.h"

static gboolean needs_quotes(const char *path)
{
    for (const char *c = path; *c; c++)
        if (g_ascii_iscntrl(*c) || *c == '"' || *c == '\\')
            return TRUE;
    return !g_utf8_validate(path, -1, NULL);
}

static void print_path(GString *out, const char *before, const char *prefix, const char *path)
{
    g_autofree char *escaped = needs_quotes(path) ? g_strescape(path, NULL) : NULL;

    g_string_append_printf(out, escaped ? "%s\"%s%s\"" : "%s%s%s", before, prefix,
                           escaped ? escaped : path);
}

static void print_side(GString *out, const char *mark, const char *prefix, const char *path,
                       guint mode)
{
    print_path(out, mark, mode ? prefix : "", mode ? path : "/dev/null");
    /* The tab tells patch(1) where a name with spaces ends. */
    g_string_append(out, mode && strchr(path, ' ') ? "\t\n" : "\n");
}

static void print_header(GString *out, const ChangeFile *file)
{
    print_path(out, "diff --git ", "a/", file->old_path);
    print_path(out, " ", "b/", file->path);
    g_string_append_c(out, '\n');
    if (!file->old_mode)
        g_string_append_printf(out, "new file mode %o\n", file->new_mode);
    else if (!file->new_mode)
        g_string_append_printf(out, "deleted file mode %o\n", file->old_mode);
    else if (file->old_mode != file->new_mode)
        g_string_append_printf(out, "old mode %o\nnew mode %o\n", file->old_mode, file->new_mode);
    if (file->status == FILE_RENAMED) {
        print_path(out, "rename from ", "", file->old_path);
        print_path(out, "\nrename to ", "", file->path);
        g_string_append_c(out, '\n');
    }
}

static void print_range(GString *out, const char *sign, int start, int count)
{
    g_string_append_printf(out, "%s%d", sign, start);
    if (count != 1)
        g_string_append_printf(out, ",%d", count);
}

static void print_hunk(GString *out, const ChangeHunk *hunk)
{
    print_range(out, "@@ -", hunk->old_start, hunk->old_count);
    print_range(out, " +", hunk->new_start, hunk->new_count);
    g_string_append(out, " @@\n");
    for (guint i = 0; i < hunk->lines->len; i++) {
        const ChangeLine *line = &g_array_index(hunk->lines, ChangeLine, i);
        g_string_append_c(out, line->origin);
        g_string_append_len(out, line->text, (gssize)line->length);
        if (line->text[line->length - 1] != '\n')
            g_string_append(out, "\n\\ No newline at end of file\n");
    }
}

static void print_blob_id(GString *out, const char *before, GBytes *content)
{
    git_oid id = { 0 };

    if (content)
        git_odb_hash(&id, g_bytes_get_size(content) ? g_bytes_get_data(content, NULL) : "",
                     g_bytes_get_size(content), GIT_OBJECT_BLOB);
    g_string_append_printf(out, "%s%s", before, git_oid_tostr_s(&id));
}

static void print_binary(GString *out, const ChangeFile *file)
{
    g_auto(git_buf) text = { 0 };

    if (change_is_too_large(file)) {
        print_path(out, "Binary files ", "a/", file->old_path);
        print_path(out, " and ", "b/", file->path);
        g_string_append(out, " differ\n");
        return;
    }
    g_autoptr(git_patch) patch =
        libgit_diff(file->before, file->after, 0, GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY);
    git_patch_to_buf(&text, patch);
    const char *body = text.ptr ? strstr(text.ptr, "GIT binary patch\n") : NULL;
    if (!body)
        return; /* Only the name or the mode changed. */
    print_blob_id(out, "index ", file->before);
    print_blob_id(out, "..", file->after);
    g_string_append_printf(out, "\n%s", body);
}

static void print_file(GString *out, const ChangeFile *file, const ChangeHunk *only)
{
    print_header(out, file);
    if (file->binary)
        print_binary(out, file);
    if (!file->hunks->len)
        return;
    print_side(out, "--- ", "a/", file->old_path, file->old_mode);
    print_side(out, "+++ ", "b/", file->path, file->new_mode);
    for (guint i = 0; i < file->hunks->len; i++)
        if (!only || only == file->hunks->pdata[i])
            print_hunk(out, file->hunks->pdata[i]);
}

void change_print_file(GString *patch, const ChangeFile *file, const ChangeHunk *only)
{
    if (file->status != FILE_MODIFIED || S_ISLNK(file->old_mode) == S_ISLNK(file->new_mode)) {
        print_file(patch, file, only);
        return;
    }
    /* git spells a file that became a link, or the reverse, as a deletion and an addition. */
    g_autoptr(Change) halves = change_new();
    change_add(halves, file->path, file->before, file->old_mode, NULL, 0);
    change_add(halves, file->path, NULL, 0, file->after, file->new_mode);
    for (guint i = 0; i < halves->files->len; i++) {
        ChangeFile *half = halves->files->pdata[i];
        /* A binary file has no hunks, so printing one would shift the numbers of all later ones. */
        if (file->binary) {
            half->binary = TRUE;
            g_ptr_array_set_size(half->hunks, 0);
        }
        print_file(patch, half, NULL);
    }
}

GBytes *change_patch(const Change *change)
{
    GString *patch = g_string_new(NULL);

    for (guint i = 0; i < change->files->len; i++)
        if (!change_is_too_large(change->files->pdata[i]))
            change_print_file(patch, change->files->pdata[i], NULL);
    return g_string_free_to_bytes(patch);
}
