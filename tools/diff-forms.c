#include "tools/diff-forms.h"

#include "core/base/text.h"
#include "tools/document.h"

#define NO_FILE "/dev/null"

static GStrv split_lines(const char *text)
{
    g_autofree char *plain = line_ends_strip(text);

    return g_strsplit(plain, "\n", -1);
}

static gboolean matches(const char *pattern, const char *line)
{
    return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

/* A removed line can begin with "--- " too, but no hunk then follows. */
static gboolean is_file_header(char *const *line)
{
    return g_str_has_prefix(line[0], "--- ") && line[1] && g_str_has_prefix(line[1], "+++ ") &&
           line[2] && g_str_has_prefix(line[2], "@@");
}

static char *header_path(const char *line)
{
    return g_strstrip(g_strndup(line + 4, strcspn(line + 4, "\t")));
}

/* Returns the marks of the lines that the section takes over from the hunks; NULL for a path that
 * is quoted. */
static const char *append_heading(GString *patch, char *const *header)
{
    g_autofree char *old = header_path(header[0]), *fresh = header_path(header[1]);
    gboolean adds = g_str_equal(old, NO_FILE), deletes = g_str_equal(fresh, NO_FILE);
    gboolean is_gits =
        (adds || g_str_has_prefix(old, "a/")) && (deletes || g_str_has_prefix(fresh, "b/"));
    const char *path = deletes ? old : fresh;

    if (*path == '"' || (adds && deletes))
        return NULL;
    g_string_append_printf(patch, "*** %s File: %s\n",
                           adds      ? "Add"
                           : deletes ? "Delete"
                                     : "Update",
                           path + (is_gits ? 2 : 0));
    return adds ? "+" : deletes ? "" : "@ +-";
}

char *diff_forms_unified_as_patch(const char *diff)
{
    g_auto(GStrv) lines = split_lines(diff);
    g_autoptr(GString) patch = g_string_new("*** Begin Patch\n");
    const char *kept = NULL;
    int line_ends_lost = 0;

    for (char **line = lines; *line; line++) {
        char mark = **line;

        if (is_file_header(line)) {
            if (line_ends_lost || !(kept = append_heading(patch, line++)))
                return NULL;
        } else if (!mark) {
            g_string_append(patch, kept && *kept == '@' ? "\n" : "");
        } else if (matches("^(diff |index |new file mode 100644|deleted file mode )", *line)) {
            if (mark != 'i' && !g_str_has_prefix(*line, "diff ") &&
                !(line[1] && line[2] && (is_file_header(line + 1) || is_file_header(line + 2))))
                return NULL; /* An empty file, which has no hunk. */
        } else if (!kept || !strchr("@ +-\\", mark) ||
                   (*kept == '@' && matches("^@@ -\\d+,0 ", *line))) {
            return NULL;
        } else if (mark == '\\') {
            line_ends_lost += *kept ? (*line[-1] == '+') - (*line[-1] == '-') : 0;
        } else if (strchr(kept, mark)) {
            g_string_append_printf(patch, "%s\n", mark == '@' ? "@@" : *line);
        }
    }
    return kept && !line_ends_lost ? g_strconcat(patch->str, "*** End Patch", NULL) : NULL;
}

/* The lines up to one that matches, which `*line` is then at; NULL if none does. */
static GString *read_until(char ***line, const char *pattern)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (++*line; **line; ++*line) {
        if (matches(pattern, **line))
            return g_steal_pointer(&text);
        g_string_append_printf(text, "%s\n", **line);
    }
    return NULL;
}

cJSON *diff_forms_blocks_as_edits(const char *blocks)
{
    g_auto(GStrv) lines = split_lines(blocks);
    g_autoptr(cJSON) edits = cJSON_CreateArray();

    for (char **line = lines; *line; line++) {
        if (text_is_blank(*line))
            continue;
        g_autoptr(GString) old =
            matches("^[-<]{3,} SEARCH *$", *line) ? read_until(&line, "^={7} *$") : NULL;
        g_autoptr(GString) fresh = old ? read_until(&line, "^[+>]{3,} REPLACE *$") : NULL;
        if (!fresh)
            return NULL;
        /* Lines that are only removed take their last line end along. */
        if (old->len && fresh->len) {
            g_string_truncate(old, old->len - 1);
            g_string_truncate(fresh, fresh->len - 1);
        }
        cJSON *edit = json_append_object(edits);
        json_set_string(edit, "old_string", old->str);
        json_set_string(edit, "new_string", fresh->str);
    }
    return edits->child ? g_steal_pointer(&edits) : NULL;
}
