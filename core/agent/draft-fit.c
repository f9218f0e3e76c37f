#include "core/agent/draft-fit.h"

#include "core/base/text.h"

enum {
    MAX_LINES = 600,
    /* What it costs to add or to remove a line. To change one costs up to twice as much. */
    LINE_COST = 100,
    BLANK_LINE_COST = 10,
    COMPARED_BYTES = 200,
};

/* Without their ends, and without a BOM. edit_file puts both back. */
static GStrv split_lines(const char *text)
{
    GStrv lines = g_regex_split_simple("\\r?\\n", text_skip_bom(text), G_REGEX_RAW, 0);
    guint count = g_strv_length(lines);

    if (count && !*lines[count - 1])
        g_clear_pointer(&lines[count - 1], g_free);
    return lines;
}

static void append_lines(GString *out, char *const *lines, guint from, guint to)
{
    for (guint i = from; i < to; i++)
        g_string_append_printf(out, "%s\n", lines[i]);
}

static char *between_line_ends(const char *text)
{
    g_auto(GStrv) lines = split_lines(text);
    GString *out = g_string_new("\n");

    append_lines(out, lines, 0, g_strv_length(lines));
    return g_string_free(out, FALSE);
}

gboolean draft_fit_is_quotation(const char *file, const char *block)
{
    g_autofree char *whole = between_line_ends(file), *part = between_line_ends(block);

    return strstr(whole, part) != NULL;
}

static gsize indent_of(const char *line)
{
    return strspn(line, " \t");
}

static int line_cost(const char *line)
{
    return text_is_blank(line) ? BLANK_LINE_COST : LINE_COST;
}

/* The pairs of neighbouring bytes of `a` that `b` has too. */
static gsize shared_pairs(const char *a, gsize a_length, const char *b, gsize b_length)
{
    gsize shared = 0;

    for (gsize i = 0; i + 1 < a_length; i++)
        shared += memmem(b, b_length, a + i, 2) != NULL;
    return shared;
}

static int change_cost(const char *old, const char *fresh)
{
    gsize indent = indent_of(old);

    if (g_str_equal(old, fresh))
        return 0;
    if (indent != indent_of(fresh) || !old[indent] || !fresh[indent])
        return line_cost(old) + line_cost(fresh);
    const char *a = old + indent, *b = fresh + indent;
    gsize a_length = strnlen(a, COMPARED_BYTES), b_length = strnlen(b, COMPARED_BYTES);
    gsize shared = shared_pairs(a, a_length, b, b_length) + shared_pairs(b, b_length, a, a_length);
    return 2 * LINE_COST - (int)(shared * 2 * LINE_COST / (a_length + b_length));
}

/* The cheapest way to turn the file's lines from `start` to some end into the block's so far. */
typedef struct {
    int cost;
    guint start;
    gboolean ends_by_adding; /* The last line of the block stands for none of the file's. */
} Fit;

static Fit cheaper(Fit best, Fit from, int cost, gboolean adds)
{
    return from.cost + cost < best.cost ? (Fit){ from.cost + cost, from.start, adds } : best;
}

/* The edit distance by lines, for each end in the file, from whichever start is best. */
static Fit *fit_to_each_end(char *const *old, guint count, char *const *fresh)
{
    Fit *fits = g_new(Fit, count + 1);

    for (guint end = 0; end <= count; end++)
        fits[end] = (Fit){ 0, end, FALSE };
    for (; *fresh; fresh++) {
        Fit diagonal = fits[0];

        fits[0] = (Fit){ diagonal.cost + line_cost(*fresh), 0, TRUE };
        for (guint end = 1; end <= count; end++) {
            Fit best = { diagonal.cost + change_cost(old[end - 1], *fresh), diagonal.start, FALSE };

            best = cheaper(best, fits[end], line_cost(*fresh), TRUE);
            best = cheaper(best, fits[end - 1], line_cost(old[end - 1]), FALSE);
            diagonal = fits[end];
            fits[end] = best;
        }
    }
    return fits;
}

/* 0 if another place, apart from the best, is nearly as good. */
static guint find_best_end(const Fit *fits, guint count)
{
    guint best = 0;

    for (guint end = 1; end <= count; end++)
        if (fits[end].cost < fits[best].cost)
            best = end;
    for (guint end = 1; end <= count; end++)
        if ((end <= fits[best].start || fits[end].start >= best) &&
            fits[end].cost < fits[best].cost + LINE_COST / 4)
            return 0;
    return best;
}

char *draft_fit(const char *file, const char *block)
{
    g_auto(GStrv) old = split_lines(file), fresh = split_lines(block);
    guint count = g_strv_length(old), fresh_count = g_strv_length(fresh);

    if (!fresh_count || MAX(count, fresh_count) > MAX_LINES ||
        g_regex_match_simple("^\\W*(\\.\\.\\.|…|rest of\\b)", block,
                             G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
        return NULL;
    g_autofree Fit *fits = fit_to_each_end(old, count, fresh);
    guint end = find_best_end(fits, count);
    /* The first cost is that of adding every line, as for a block that is like nothing there. */
    if (!end || fits[end].cost * 5 > fits[0].cost * 3)
        return NULL;
    /* The block may end with new lines in the middle of a body, or with a new end for that body. */
    if (fits[end].ends_by_adding && old[end] && indent_of(old[end]) > indent_of(fresh[0]))
        return NULL;
    GString *out = g_string_new(NULL);
    append_lines(out, old, 0, fits[end].start);
    append_lines(out, fresh, 0, fresh_count);
    append_lines(out, old, end, count);
    return g_string_free(out, FALSE);
}

static char *join_lines(char *const *lines, guint from, guint to)
{
    GString *out = g_string_new(NULL);

    append_lines(out, lines, from, to);
    return g_string_free(g_string_truncate(out, out->len ? out->len - 1 : 0), FALSE);
}

cJSON *draft_fit_as_edit(const char *path, const char *before, const char *after)
{
    g_auto(GStrv) old = split_lines(before), fresh = split_lines(after);
    guint old_count = g_strv_length(old), fresh_count = g_strv_length(fresh), head = 0, tail = 0;
    guint shorter = MIN(old_count, fresh_count);
    g_autofree char *whole = join_lines(old, 0, old_count);

    if (g_strv_equal((const char *const *)old, (const char *const *)fresh))
        return NULL;
    while (head < shorter && g_str_equal(old[head], fresh[head]))
        head++;
    while (head + tail < shorter &&
           g_str_equal(old[old_count - 1 - tail], fresh[fresh_count - 1 - tail]))
        tail++;
    /* Both strings take in more lines around the change, until the old one stands only once. */
    for (;;) {
        head -= head > 0;
        tail -= tail > 0;
        g_autofree char *piece = join_lines(old, head, old_count - tail);
        if ((head || tail) && (text_is_blank(piece) || strstr(strstr(whole, piece) + 1, piece)))
            continue;
        g_autofree char *replacement = join_lines(fresh, head, fresh_count - tail);
        cJSON *arguments = cJSON_CreateObject();
        json_set_string(arguments, "path", path);
        json_set_string(arguments, "old_string", piece);
        json_set_string(arguments, "new_string", replacement);
        return arguments;
    }
}
