#include "tools/patch.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "tools/document.h"
#include "tools/splice.h"

#define END_OF_FILE "*** End of File"

static const char *const headings[] = {
    [PATCH_ADD] = "*** Add File:",
    [PATCH_UPDATE] = "*** Update File:",
    [PATCH_DELETE] = "*** Delete File:",
};

/* Reading */

static void file_free(gpointer data)
{
    PatchFile *file = data;

    g_free(file->path);
    g_free(file->moved_to);
    g_string_free(file->body, TRUE);
    g_free(file);
}

static char *after_heading(const char *line, const char *heading)
{
    return g_str_has_prefix(line, heading) ? g_strstrip(g_strdup(line + strlen(heading))) : NULL;
}

/* Deleting a file and adding it again is how these models rewrite one. */
static gboolean begin_file(GPtrArray *files, PatchAction action, const char *path, GError **error)
{
    for (guint i = files->len; i-- > 0;) {
        const PatchFile *earlier = files->pdata[i];

        if (!g_str_equal(earlier->path, path))
            continue;
        if (earlier->action != PATCH_DELETE || action != PATCH_ADD)
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "The patch has two sections for %s. Join them.", path);
        g_ptr_array_remove_index(files, i);
    }
    PatchFile *file = g_new(PatchFile, 1);
    *file = (PatchFile){ action, g_strdup(path), NULL, g_string_new(NULL) };
    g_ptr_array_add(files, file);
    return *path || error_set(error, BELAY_ERROR_ARGUMENT, "A section of the patch has no path.");
}

static gboolean read_line(GPtrArray *files, const char *line, GError **error)
{
    PatchFile *file = files->len ? files->pdata[files->len - 1] : NULL;
    gboolean adds = file && file->action == PATCH_ADD;
    gboolean updates = file && file->action == PATCH_UPDATE;

    for (PatchAction action = 0; action < G_N_ELEMENTS(headings); action++) {
        g_autofree char *path = after_heading(line, headings[action]);
        if (path)
            return begin_file(files, action, path, error);
    }
    if (updates && !file->moved_to && (file->moved_to = after_heading(line, "*** Move to:")))
        return TRUE;
    if (adds && (*line == '+' || !*line))
        g_string_append_printf(file->body, "%s\n", line + (*line == '+'));
    else if (updates && (!*line || strchr(" +-", *line) || g_str_has_prefix(line, "@@") ||
                         g_str_has_prefix(line, END_OF_FILE)))
        g_string_append_printf(file->body, "%s\n", line);
    else if (*line && !g_str_has_prefix(line, END_OF_FILE))
        return error_set(error, BELAY_ERROR_ARGUMENT,
                         "This line of the patch is no heading, and does not start with +, - or a "
                         "space as its section needs: %s",
                         line);
    return TRUE;
}

GPtrArray *patch_parse(const char *text, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    g_autofree char *plain = g_strstrip(line_ends_strip(text));
    g_auto(GStrv) lines = g_strsplit(plain, "\n", -1);
    guint count = g_strv_length(lines);

    if (count < 3 || !g_str_has_prefix(lines[0], "*** Begin Patch") ||
        !g_str_equal(lines[count - 1], "*** End Patch")) {
        error_set(error, BELAY_ERROR_ARGUMENT,
                  "A patch goes from \"*** Begin Patch\" to \"*** End Patch\". Use edit_file or "
                  "write_file, or git apply for a diff with modes, renames or no context.");
        return NULL;
    }
    for (guint i = 1; i < count - 1; i++) {
        guint next = i;

        /* Empty lines before a heading only set the sections apart. */
        while (!*lines[next])
            next++;
        if (g_str_has_prefix(lines[next], "*** ") || g_str_has_prefix(lines[next], "@@"))
            i = next;
        if (i < count - 1 && !read_line(files, lines[i], error))
            return NULL;
    }
    if (files->len == 0) {
        error_set(error, BELAY_ERROR_ARGUMENT, "The patch names no file.");
        return NULL;
    }
    return g_steal_pointer(&files);
}

/* Applying */

typedef struct {
    const char *text;
    const char *at; /* The start of the first line that no hunk has passed. */
    GString *out;   /* What stands in place of the text before `at`. */
    gboolean anchored;
} Patcher;

static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return at + (*at == '\n');
}

static gsize trimmed_length(const char *line)
{
    gsize length = strcspn(line, "\n");

    while (length > 0 && g_ascii_isspace(line[length - 1]))
        length--;
    return length;
}

static gboolean same_line(const char *a, const char *b)
{
    return trimmed_length(a) == trimmed_length(b) && strncmp(a, b, trimmed_length(a)) == 0;
}

/* Where the lines of `old` end if they stand at `at`; else NULL. */
static const char *match_end(const char *at, const char *old)
{
    for (; *old; at = next_line(at), old = next_line(old))
        if (!*at || !same_line(at, old))
            return NULL;
    return at;
}

static void keep_until(Patcher *patcher, const char *end)
{
    g_string_append_len(patcher->out, patcher->at, end - patcher->at);
    patcher->at = end;
}

/* "@@ def total():" says that the hunk comes after that line. Line numbers say nothing here. */
static gboolean pass_anchor(Patcher *patcher, const char *line, const char *hunk, GError **error)
{
    g_autofree char *anchor = g_strstrip(g_strndup(line + 2, strcspn(line + 2, "\n")));
    const char *found = NULL;

    if (!*anchor || (*anchor == '-' && g_ascii_isdigit(anchor[1])))
        return TRUE;
    for (const char *at = patcher->at; *at; at = next_line(at)) {
        const char *words = at + strspn(at, " \t");

        if (same_line(words, anchor)) {
            found = at;
            break;
        }
        if (!found && g_str_has_prefix(words, anchor))
            found = at;
    }
    /* A second hunk in one function names a line that the first has passed. */
    if (!found)
        return strstr(patcher->text, anchor) ||
               error_set(error, BELAY_ERROR_ARGUMENT, "The line after @@ is not in the file: %s",
                         anchor);
    gboolean repeated = (*hunk == ' ' || *hunk == '-') && same_line(hunk + 1, found);
    keep_until(patcher, repeated ? found : next_line(found));
    patcher->anchored = TRUE;
    return TRUE;
}

/* The lines of a hunk without their marks, leaving out those with the mark `skipped`. */
static char *side_of(const char *hunk, const char *end, char skipped)
{
    GString *side = g_string_new(NULL);

    for (; hunk < end; hunk = next_line(hunk))
        if (*hunk != skipped)
            g_string_append_printf(side, "%.*s\n", (int)strcspn(hunk + (*hunk != '\n'), "\n"),
                                   hunk + 1);
    return g_string_free(side, FALSE);
}

/* Lines of context stay as the file has them, with any space at their ends. */
static void replace_lines(Patcher *patcher, const char *hunk, const char *end)
{
    for (; hunk < end; hunk = next_line(hunk)) {
        if (*hunk == '-') {
            patcher->at = next_line(patcher->at);
        } else if (*hunk == '+') {
            g_autofree char *line = g_strndup(hunk + 1, next_line(hunk) - hunk - 1);
            line_ends_restore(patcher->out, line, patcher->text, patcher->at - patcher->text, 0);
        } else {
            keep_until(patcher, next_line(patcher->at));
        }
    }
}

static gboolean apply_hunk(Patcher *patcher, const char *hunk, const char *end, GError **error)
{
    g_autofree char *old = side_of(hunk, end, '+');
    gboolean at_end = g_str_has_prefix(end, END_OF_FILE);
    const char *found = NULL, *after;

    if (!*old)
        found = patcher->anchored && !at_end ? patcher->at : strchr(patcher->at, '\0');
    for (const char *at = patcher->at; *old && *at && !(found && patcher->anchored);
         at = next_line(at)) {
        if (!(after = match_end(at, old)) || (at_end && !text_is_blank(after)))
            continue;
        if (found)
            return error_set(error, BELAY_ERROR_ARGUMENT,
                             "A hunk fits at lines %u and %u. Give it more lines of context.",
                             text_count_newlines(patcher->text, found - patcher->text) + 1,
                             text_count_newlines(patcher->text, at - patcher->text) + 1);
        found = at;
    }
    if (!found) {
        g_autofree char *nearest = splice_nearest(patcher->text, old);
        return error_set(
            error, BELAY_ERROR_ARGUMENT,
            "The old lines of a hunk are not in the file, after the hunks before it.%s", nearest);
    }
    keep_until(patcher, found);
    replace_lines(patcher, hunk, end);
    patcher->anchored = FALSE;
    return TRUE;
}

char *patch_apply(const char *text, const char *hunks, GError **error)
{
    /* A last line without its end is given one for the work, and loses it again afterwards. */
    gboolean unended = *text && !g_str_has_suffix(text, "\n");
    /* A carriage return that ends the file must not pass for half of that end. */
    gboolean wants_crlf = strstr(text, "\r\n") || g_str_has_suffix(text, "\r");
    const char *added = !unended ? "" : wants_crlf ? "\r\n" : "\n";
    g_autofree char *ended = g_strconcat(text, added, NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    Patcher patcher = { .text = ended, .at = ended, .out = out };

    for (const char *end; *hunks; hunks = end) {
        end = next_line(hunks);
        if (*hunks == '*')
            continue;
        while (*hunks != '@' && *end && !strchr("@*", *end))
            end = next_line(end);
        if (!(*hunks == '@' ? pass_anchor(&patcher, hunks, end, error)
                            : apply_hunk(&patcher, hunks, end, error)))
            return NULL;
    }
    g_string_append(out, patcher.at);
    if (unended && g_str_has_suffix(out->str, "\n"))
        g_string_truncate(out, out->len - (g_str_has_suffix(out->str, "\r\n") ? 2 : 1));
    return g_string_free(g_steal_pointer(&out), FALSE);
}
