#include "tui/panes/diff/colours.h"

#include "core/base/text.h"
#include "core/syntax/syntax.h"

/* Parsing this much takes about a frame. */
#define SLICE_BYTES ((gsize)48 << 10)
#define KEPT_SLICES 4

typedef struct {
    char *file_id, *path;
    gboolean is_after;
    gsize start, end;
    SyntaxTree *tree; /* NULL in an unknown language. */
} Slice;

struct Colours {
    GQueue slices; /* The last used first. */
};

static void slice_free(gpointer data)
{
    Slice *slice = data;

    g_clear_pointer(&slice->tree, syntax_tree_free);
    g_free(slice->file_id);
    g_free(slice->path);
    g_free(slice);
}

Colours *colours_new(void)
{
    return g_new0(Colours, 1);
}

void colours_free(Colours *colours)
{
    g_queue_clear_full(&colours->slices, slice_free);
    g_free(colours);
}

/* Where slice `number` starts: at the least indented line that follows a blank one, since a
 * definition most likely starts there. */
static gsize slice_start(const char *text, gsize size, gsize number)
{
    gsize from = number * SLICE_BYTES, limit = from + SLICE_BYTES / 2;
    gsize best = from, least = G_MAXSIZE;

    if (number == 0 || limit >= size)
        return number == 0 ? 0 : size;
    for (gsize at = from; at < limit && least > 0; at++) {
        if (text[at - 1] != '\n')
            continue;
        gboolean follows_blank = text[at - 2] == '\n' || memcmp(text + at - 3, "\n\r", 2) == 0;
        gsize indent = 0;
        while (at + indent < limit && g_ascii_isspace(text[at + indent]))
            indent++;
        gsize cost = indent + (follows_blank ? 0 : SLICE_BYTES);
        if (cost < least) {
            least = cost;
            best = at;
        }
        at += indent;
    }
    return best;
}

static Slice *slice_new(const ChangeFile *file, gboolean is_after, gsize offset)
{
    gsize size = 0, number = offset / SLICE_BYTES;
    const char *text = g_bytes_get_data(is_after ? file->after : file->before, &size);
    Slice *slice = g_new0(Slice, 1);

    if (offset < slice_start(text, size, number))
        number--;
    slice->file_id = g_strdup(file->id);
    slice->path = g_strdup(file->path);
    slice->is_after = is_after;
    slice->start = slice_start(text, size, number);
    slice->end = slice_start(text, size, number + 1);
    g_autoptr(GBytes) bytes = g_bytes_new(text + slice->start, slice->end - slice->start);
    slice->tree = syntax_parse(is_after ? file->path : file->old_path, bytes);
    return slice;
}

/* The slice that holds the line, and the line's offset in it. */
static const Slice *slice_of(Colours *colours, const ChangeFile *file, const ChangeLine *line,
                             gsize *offset)
{
    /* An unchanged line may point into either side. */
    gsize size = 0;
    const char *text = file->after ? g_bytes_get_data(file->after, &size) : NULL;
    gboolean is_after = (guintptr)line->text - (guintptr)text < size;
    gsize at = line->text - (is_after ? text : (const char *)g_bytes_get_data(file->before, NULL));
    Slice *found = NULL;

    for (GList *link = colours->slices.head; link && !found; link = link->next) {
        Slice *slice = link->data;

        if (slice->is_after == is_after && at >= slice->start && at < slice->end &&
            g_str_equal(slice->file_id, file->id) && g_str_equal(slice->path, file->path))
            found = slice;
    }
    if (!g_queue_remove(&colours->slices, found) || !found)
        found = slice_new(file, is_after, at);
    g_queue_push_head(&colours->slices, found);
    if (colours->slices.length > KEPT_SLICES)
        slice_free(g_queue_pop_tail(&colours->slices));
    *offset = at - found->start;
    return found;
}

guint8 *colours_classify(Colours *colours, const ChangeFile *file, const ChangeLine *line,
                         gsize length)
{
    guint8 *classes = g_malloc0(length + 1);
    gsize offset = 0;
    const Slice *slice = slice_of(colours, file, line, &offset);

    if (slice->tree)
        syntax_highlight(slice->tree, offset, MIN(length, slice->end - slice->start - offset),
                         classes);
    return classes;
}

char *colours_enclosing(Colours *colours, const ChangeFile *file, const ChangeLine *line)
{
    gsize offset = 0;
    const Slice *slice = slice_of(colours, file, line, &offset);

    if (!slice->tree)
        return NULL;
    return syntax_enclosing(slice->tree, text_count_newlines(line->text - offset, offset) + 1);
}
