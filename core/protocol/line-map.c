#include "core/protocol/line-map.h"

#include "core/base/libgit.h"
#include "core/base/text.h"

enum {
    MIN_MOVED_BYTES = 12 /* A shorter text elsewhere is likelier another than the same one moved. */
};

static const char *data_of(GBytes *content, gsize *size)
{
    *size = content ? g_bytes_get_size(content) : 0;
    return *size ? g_bytes_get_data(content, NULL) : "";
}

static const char *skip_lines(const char *at, const char *end, int count)
{
    for (; count > 0 && at < end; count--) {
        const char *newline = memchr(at, '\n', end - at);
        at = newline ? newline + 1 : end;
    }
    return at;
}

GBytes *lines_slice(GBytes *content, int first, int last)
{
    gsize size;
    const char *text = data_of(content, &size), *start = skip_lines(text, text + size, first - 1);

    return g_bytes_new(start, skip_lines(start, text + size, last - first + 1) - start);
}

int lines_count(GBytes *content)
{
    gsize size;
    const char *text = data_of(content, &size);

    return (int)text_count_newlines(text, size) + (size && text[size - 1] != '\n');
}

int lines_find(GBytes *content, GBytes *lines)
{
    gsize size, length;
    const char *text = data_of(content, &size), *wanted = data_of(lines, &length), *found = NULL;

    for (const char *at = text;
         length && at < text + size && (at = memmem(at, text + size - at, wanted, length)); at++) {
        if (at > text && at[-1] != '\n')
            continue;
        if (found)
            return 0;
        found = at;
    }
    return found ? (int)text_count_newlines(text, found - text) + 1 : 0;
}

/* A run of changed lines, each side from its first line to before its end. */
typedef struct {
    int old_first, old_end, new_first, new_end;
} ChangedRun;

static ChangedRun run_at(git_patch *patch, gsize index)
{
    const git_diff_hunk *hunk;

    git_patch_get_hunk(&hunk, NULL, patch, index);
    /* git names an empty side by the line before it. */
    int old_first = hunk->old_start + !hunk->old_lines,
        new_first = hunk->new_start + !hunk->new_lines;
    return (ChangedRun){ old_first, old_first + hunk->old_lines, new_first,
                         new_first + hunk->new_lines };
}

/* A line in a run that keeps its length stays itself. In any other, it stands for the whole run. */
static int map_line(ChangedRun run, int line, gboolean is_last)
{
    if (line >= run.old_end || run.old_end - run.old_first == run.new_end - run.new_first)
        return line + run.new_end - run.old_end;
    return is_last ? run.new_end - 1 : run.new_first;
}

LinePlace lines_follow(GBytes *before, GBytes *after, int first, int last)
{
    g_autoptr(git_patch) patch = libgit_diff(before, after, 0, GIT_DIFF_FORCE_TEXT);
    LinePlace place = { first, last, LINES_UNCHANGED };

    for (gsize i = 0; i < git_patch_num_hunks(patch); i++) {
        ChangedRun run = run_at(patch, i);

        if (run.old_first > last)
            break;
        if (run.old_first <= first)
            place.first = map_line(run, first, FALSE);
        place.last = map_line(run, last, TRUE);
        if (run.old_end > first)
            place.fate = LINES_CHANGED;
    }
    if (place.fate == LINES_UNCHANGED)
        return place;
    g_autoptr(GBytes) lines = lines_slice(before, first, last);
    int moved = g_bytes_get_size(lines) >= MIN_MOVED_BYTES && lines_find(before, lines)
                    ? lines_find(after, lines)
                    : 0;
    if (moved)
        return (LinePlace){ moved, moved + last - first, LINES_UNCHANGED };
    if (place.last < place.first)
        return (LinePlace){ MAX(place.last, 1), MAX(place.last, 1), LINES_REMOVED };
    return place;
}
