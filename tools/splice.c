#include "tools/splice.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "tools/document.h"

enum {
    LISTED_MATCHES = 10,
    QUOTED_MATCHES = 4,
    LINES_BEFORE_MATCH = 2,
    MAX_CHOICE_BYTES = 600,
    NEAREST_LINES = 40,
    NEAREST_LINE_BYTES = 400,
    USUAL_TAB_WIDTH = 4,
};

typedef struct {
    const char *start;
    int length; /* Without the \n. */
    int indent;
    int body; /* The length of what stands between the indentation and any trailing space. */
} SpliceLine;

/* Offsets are into the text without \r. */
typedef struct {
    gsize start, end;
    char *fresh; /* NULL: the new text as it was given. */
} SpliceMatch;

static void match_clear(gpointer match)
{
    g_free(((SpliceMatch *)match)->fresh);
}

static GArray *lines_new(const char *text)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(SpliceLine));

    while (*text) {
        SpliceLine line = { text, (int)strcspn(text, "\n"), (int)strspn(text, " \t"), 0 };

        line.body = line.length - line.indent;
        while (line.body > 0 && strchr(" \t\r", text[line.indent + line.body - 1]))
            line.body--;
        g_array_append_val(lines, line);
        text += line.length + (text[line.length] == '\n');
    }
    return lines;
}

static const SpliceLine *line_at(const GArray *lines, guint index)
{
    return &g_array_index(lines, SpliceLine, index);
}

static gboolean same_body(const SpliceLine *a, const SpliceLine *b)
{
    return a->body == b->body && memcmp(a->start + a->indent, b->start + b->indent, a->body) == 0;
}

static gboolean same_indent(const SpliceLine *a, const SpliceLine *b)
{
    return a->indent == b->indent && memcmp(a->start, b->start, a->indent) == 0;
}

/* Loose matches */

/* Lines at one depth for the model must be at one depth in the file: otherwise nothing says where
 * its new lines belong. */
static gboolean fits_loosely(const SpliceLine *real, const GArray *old)
{
    for (guint i = 0; i < old->len; i++)
        if (!same_body(&real[i], line_at(old, i)))
            return FALSE;
    for (guint i = 0; i < old->len; i++)
        for (guint j = 0; real[i].body && j < i; j++)
            if (real[j].body && same_indent(line_at(old, i), line_at(old, j)) &&
                !same_indent(&real[i], &real[j]))
                return FALSE;
    return TRUE;
}

/* Appends the file's own indentation for `line`: that of the old line closest to it in depth,
 * with the difference scaled as the old lines' depths are scaled in the file. */
static void append_indent(GString *out, const SpliceLine *line, const SpliceLine *real,
                          const GArray *old)
{
    guint base = G_MAXUINT;
    char fill = line->indent ? line->start[0] : ' ';
    double scale = 1;

    for (guint i = 0; i < old->len; i++) {
        int distance = ABS(line_at(old, i)->indent - line->indent);
        if (real[i].body &&
            (base == G_MAXUINT || distance < ABS(line_at(old, base)->indent - line->indent)))
            base = i;
        if (real[i].body && real[i].indent)
            fill = real[i].start[real[i].indent - 1];
    }
    const SpliceLine *typed = line_at(old, base);
    if (line->indent && fill != line->start[0])
        scale = fill == '\t' ? 1.0 / USUAL_TAB_WIDTH : USUAL_TAB_WIDTH;
    if (typed->indent && real[base].indent && fill != typed->start[0])
        scale = (double)real[base].indent / typed->indent;
    for (guint i = 0; typed->indent && i < old->len; i++) {
        int step = line_at(old, i)->indent - typed->indent;
        /* An indented line that was typed flush may only have been copied from its first word. */
        if (real[i].body && step && (line_at(old, i)->indent || !real[i].indent))
            scale = ABS((double)(real[i].indent - real[base].indent) / step);
    }
    int depth = (int)(real[base].indent + (line->indent - typed->indent) * scale + 0.5);
    g_string_append_len(out, real[base].start, CLAMP(depth, 0, real[base].indent));
    for (int i = real[base].indent; i < depth; i++)
        g_string_append_c(out, fill);
}

/* The new lines in the file's own spacing, each with its \n. One that the model did not change
 * is the file's line, byte for byte. */
static GString *respace(const SpliceLine *real, const GArray *old, const GArray *fresh)
{
    GString *out = g_string_new(NULL);
    g_autofree gboolean *used = g_new0(gboolean, old->len);

    for (guint n = 0; n < fresh->len; n++) {
        const SpliceLine *line = line_at(fresh, n);
        guint i = 0;

        while (i < old->len && (used[i] || !same_body(line, line_at(old, i)) ||
                                (line->body && !same_indent(line, line_at(old, i)))))
            i++;
        if (i < old->len) {
            used[i] = TRUE;
            g_string_append_len(out, real[i].start, real[i].length);
        } else if (line->body) {
            append_indent(out, line, real, old);
            g_string_append_len(out, line->start + line->indent, line->length - line->indent);
        }
        g_string_append_c(out, '\n');
    }
    return out;
}

static void find_loose(GArray *matches, const char *plain, const GArray *lines, const GArray *old,
                       const char *fresh_text, gboolean all)
{
    g_autoptr(GArray) fresh = lines_new(fresh_text);

    for (guint n = 0; n + old->len <= lines->len; n++) {
        const SpliceLine *real = line_at(lines, n), *last = &real[old->len - 1];

        if (!fits_loosely(real, old))
            continue;
        GString *text = respace(real, old, fresh);
        gboolean ends_line = last->start[last->length] == '\n';
        if (!ends_line && text->len)
            g_string_truncate(text, text->len - 1);
        SpliceMatch match = { real->start - plain, last->start + last->length + ends_line - plain,
                              g_string_free(text, FALSE) };
        g_array_append_val(matches, match);
        n += all ? old->len - 1 : 0;
    }
}

/* Misses */

/* From 0 to 1: how much of the two lines is a shared start or a shared end. */
static double likeness(const SpliceLine *a, const SpliceLine *b)
{
    const char *x = a->start + a->indent, *y = b->start + b->indent;
    int shorter = MIN(a->body, b->body), head = 0, tail = 0;

    while (head < shorter && x[head] == y[head])
        head++;
    while (head + tail < shorter && x[a->body - 1 - tail] == y[b->body - 1 - tail])
        tail++;
    return shorter ? (double)(head + tail) / MAX(a->body, b->body) : 0;
}

/* The share of `typed`'s groups of four bytes that occur anywhere in `real`, for an old text
 * that is only a part of a line. */
static double containment(const SpliceLine *real, const SpliceLine *typed)
{
    const int group = 4, length = MIN(typed->body, NEAREST_LINE_BYTES);
    int found = 0;

    for (int i = 0; i + group <= length; i += group)
        found += memmem(real->start, MIN(real->length, NEAREST_LINE_BYTES),
                        typed->start + typed->indent + i, group) != NULL;
    return found ? (double)found * group / length : 0;
}

static void append_nearest(GString *out, const GArray *lines, const GArray *old)
{
    guint span = MIN(old->len, NEAREST_LINES), best = 0;
    double best_score = 0;

    for (guint n = 0; n < lines->len; n++) {
        double score = old->len == 1 ? containment(line_at(lines, n), line_at(old, 0)) : 0;
        for (guint i = 0; i < span && n + i < lines->len; i++)
            score += likeness(line_at(lines, n + i), line_at(old, i));
        if (score > best_score) {
            best_score = score;
            best = n;
        }
    }
    if (best_score == 0) {
        g_string_append(out, " Nothing in it comes close: read it again with read_file.");
        return;
    }
    guint first = best > 2 ? best - 2 : 0, end = MIN(best + span + 2, lines->len);
    g_string_append_printf(out, " Copy it exactly from the nearest lines, %u to %u:", first + 1,
                           end);
    for (guint n = first; n < end; n++) {
        const SpliceLine *line = line_at(lines, n);
        g_string_append_printf(out, "\n%.*s%s", MIN(line->length, NEAREST_LINE_BYTES), line->start,
                               line->length > NEAREST_LINE_BYTES ? " [the line goes on]" : "");
    }
}

char *splice_nearest(const char *text, const char *old)
{
    g_autofree char *plain = line_ends_strip(text);
    g_autoptr(GArray) lines = lines_new(plain), old_lines = lines_new(old);
    g_autoptr(GString) out = g_string_new(NULL);

    append_nearest(out, lines, old_lines);
    return g_utf8_make_valid(out->str, -1);
}

static void set_miss(GError **error, const char *plain, const GArray *lines, const GArray *old,
                     const char *fresh)
{
    g_autoptr(GString) message = g_string_new("old_string is not in the file.");

    if (!text_is_blank(fresh) && strstr(plain, fresh))
        g_string_append(message, " new_string is, so the edit may be made already.");
    append_nearest(message, lines, old);
    g_autofree char *valid = g_utf8_make_valid(message->str, -1);
    error_set(error, BELAY_ERROR_ARGUMENT, "%s", valid);
}

/* The arguments that pick one match: both strings, led by the lines before it. A weak model can
 * copy these, where it cannot follow advice. Nothing is added if they are long, or still ambiguous.
 */
static void append_choice(GString *out, const char *plain, const SpliceMatch *match,
                          const char *fresh)
{
    gsize start = match->start;

    for (int ends = 0; start > 0 && (plain[start - 1] != '\n' || ends++ < LINES_BEFORE_MATCH);)
        start--;
    g_autofree char *old = g_strndup(plain + start, match->end - start);
    g_autofree char *led = g_strdup_printf("%.*s%s", (int)(match->start - start), plain + start,
                                           match->fresh ? match->fresh : fresh);
    if (strlen(old) + strlen(led) > MAX_CHOICE_BYTES || strstr(strstr(plain, old) + 1, old))
        return;
    g_autoptr(cJSON) arguments = cJSON_CreateObject();
    json_set_string(arguments, "old_string", old);
    json_set_string(arguments, "new_string", led);
    g_autofree char *printed = json_print(arguments);
    g_string_append_printf(out, "\nLine %u: %s", text_count_newlines(plain, match->start) + 1,
                           printed);
}

static void set_ambiguous(GError **error, const char *plain, const GArray *matches,
                          const char *fresh)
{
    g_autoptr(GString) numbers = g_string_new(NULL), places = g_string_new(NULL);

    for (guint i = 0; i < MIN(matches->len, LISTED_MATCHES); i++) {
        const SpliceMatch *match = &g_array_index(matches, SpliceMatch, i);

        g_string_append_printf(numbers, "%s%u", i ? ", " : "",
                               text_count_newlines(plain, match->start) + 1);
        if (i < QUOTED_MATCHES)
            append_choice(places, plain, match, fresh);
    }
    g_autofree char *valid = g_utf8_make_valid(places->str, -1);
    error_set(error, BELAY_ERROR_ARGUMENT,
              "old_string matches %u times, at lines %s%s. If the task is about one of them, "
              "add its neighbouring lines%s%s\nOnly if all must change, set replace_all.",
              matches->len, numbers->str, matches->len > LISTED_MATCHES ? " and later" : "",
              *valid ? ", by copying one of these:" : ".", valid);
}

/* Splicing */

/* Moves `*at` in `text` on by `count` bytes of the text without \r. */
static gsize advance(const char *text, gsize *at, gsize count)
{
    for (; count > 0; count--)
        *at += text[*at] == '\r' && text[*at + 1] == '\n' ? 2 : 1;
    return *at;
}

static char *apply(const char *text, const GArray *matches, const char *fresh)
{
    GString *out = g_string_new(NULL);
    gsize at = 0, plain_at = 0;

    for (guint i = 0; i < matches->len; i++) {
        const SpliceMatch *match = &g_array_index(matches, SpliceMatch, i);
        gsize kept = at, start = advance(text, &at, match->start - plain_at);
        gsize end = advance(text, &at, match->end - match->start);

        g_string_append_len(out, text + kept, (gssize)(start - kept));
        line_ends_restore(out, match->fresh ? match->fresh : fresh, text, start, end - start);
        plain_at = match->end;
    }
    return g_string_free(g_string_append(out, text + at), FALSE);
}

/* An exact match that starts inside a line's indentation would leave the new lines too shallow. */
static gboolean prefer_whole_lines(GArray *matches, const char *plain, const char *wanted,
                                   const char *given)
{
    SpliceMatch exact = g_array_index(matches, SpliceMatch, 0);
    gsize line = exact.start;

    while (line > 0 && (plain[line - 1] == ' ' || plain[line - 1] == '\t'))
        line--;
    if (line == exact.start || (line > 0 && plain[line - 1] != '\n') || text_is_blank(wanted))
        return FALSE;
    g_autoptr(GArray) lines = lines_new(plain), old_lines = lines_new(wanted);
    g_array_set_size(matches, 0);
    find_loose(matches, plain, lines, old_lines, given, FALSE);
    if (matches->len == 1)
        return TRUE;
    g_array_set_size(matches, 0);
    g_array_append_val(matches, exact);
    return FALSE;
}

Splice *splice_new(const char *text, const char *old, const char *fresh, gboolean all,
                   GError **error)
{
    g_autofree char *plain = line_ends_strip(text);
    g_autofree char *wanted = line_ends_strip(old);
    g_autofree char *given = line_ends_strip(fresh);
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(SpliceMatch));
    gsize length = strlen(wanted);
    const char *end = plain + strlen(plain);

    g_assert(length > 0);
    g_array_set_clear_func(matches, match_clear);
    /* Matches that overlap are just as ambiguous as those that do not. */
    for (const char *at = plain; (at = memmem(at, end - at, wanted, length));
         at += all ? length : 1) {
        SpliceMatch match = { at - plain, at - plain + length, NULL };
        g_array_append_val(matches, match);
    }
    gboolean loose = matches->len == 0;
    if (matches->len == 1 && strchr(given, '\n') && g_ascii_isspace(*wanted) && *wanted != '\n')
        loose = prefer_whole_lines(matches, plain, wanted, given);
    if (matches->len == 0) {
        g_autoptr(GArray) lines = lines_new(plain);
        g_autoptr(GArray) old_lines = lines_new(wanted);

        if (!text_is_blank(wanted))
            find_loose(matches, plain, lines, old_lines, given, all);
        if (matches->len == 0) {
            set_miss(error, plain, lines, old_lines, given);
            return NULL;
        }
    }
    if (matches->len > 1 && !all) {
        set_ambiguous(error, plain, matches, given);
        return NULL;
    }
    Splice *splice = g_new(Splice, 1);
    splice->text = apply(text, matches, given);
    splice->count = matches->len;
    splice->line = text_count_newlines(plain, g_array_index(matches, SpliceMatch, 0).start) + 1;
    splice->loose = loose;
    return splice;
}

void splice_free(Splice *splice)
{
    g_free(splice->text);
    g_free(splice);
}
