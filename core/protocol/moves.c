#include "core/protocol/moves.h"

enum {
    MIN_LINES = 3,
    MIN_LETTERS = 20, /* A few closing braces are everywhere. */
    MAX_CHANGED_LINES = 200000,
    MAX_CANDIDATES = 8,
};

struct MovedBlocks {
    GPtrArray *all;
    GHashTable *by_line;
};

/* A line, with the end of the run of removed or added lines that it is in. */
typedef struct {
    const ChangeFile *file;
    const ChangeLine *line, *end;
} RunPlace;

typedef struct {
    MovedBlocks *blocks;
    GHashTable *removed; /* The hash of MIN_LINES lines, to a GArray of RunPlace. */
} MoveSearch;

static gsize indent_of(const ChangeLine *line)
{
    gsize indent = 0;

    while (indent < line->length && (line->text[indent] == ' ' || line->text[indent] == '\t'))
        indent++;
    return indent;
}

/* The line without its indentation and its line feed, which a file's last line may lack. */
static GString words_of(const ChangeLine *line)
{
    gsize indent = indent_of(line), length = line->length - indent;

    return (GString){ .str = (char *)line->text + indent,
                      .len = length - (length && line->text[line->length - 1] == '\n') };
}

static gpointer hash_lines(const ChangeLine *line)
{
    guint hash = 0;

    for (int i = 0; i < MIN_LINES; i++) {
        GString words = words_of(&line[i]);
        hash = hash * 33 + g_string_hash(&words);
    }
    return GUINT_TO_POINTER(hash);
}

static MovedBlock match(const MovedBlocks *blocks, RunPlace from, RunPlace to)
{
    MovedBlock block = { from.file, to.file, from.line, to.line, 0, FALSE };
    gssize shift = 0;
    guint letters = 0;

    for (; from.line < from.end && to.line < to.end; from.line++, to.line++, block.count++) {
        GString old = words_of(from.line), new = words_of(to.line);
        gssize own_shift = (gssize)indent_of(to.line) - (gssize)indent_of(from.line);
        gboolean is_blank = new.len == 0 || *new.str == '\r';

        if (!g_string_equal(&old, &new) || moved_blocks_at(blocks, from.line) ||
            (letters && !is_blank && own_shift != shift))
            break;
        shift = is_blank ? shift : own_shift;
        block.is_shifted |=
            !is_blank && (shift || memcmp(from.line->text, to.line->text, indent_of(to.line)) != 0);
        for (gsize i = 0; i < new.len; i++)
            letters += g_ascii_isalnum(new.str[i]) || (guchar) new.str[i] >= 0x80;
    }
    block.count = letters >= MIN_LETTERS ? block.count : 0;
    return block;
}

static void index_run(MoveSearch *search, RunPlace place)
{
    for (; place.end - place.line >= MIN_LINES; place.line++) {
        gpointer hash = hash_lines(place.line);
        GArray *places = g_hash_table_lookup(search->removed, hash);

        if (!places)
            g_hash_table_insert(search->removed, hash,
                                places = g_array_new(FALSE, FALSE, sizeof(RunPlace)));
        if (places->len < MAX_CANDIDATES)
            g_array_append_val(places, place);
    }
}

static void search_run(MoveSearch *search, RunPlace place)
{
    const ChangeLine *first = place.line;

    while (place.end - place.line >= MIN_LINES) {
        const GArray *places = g_hash_table_lookup(search->removed, hash_lines(place.line));
        MovedBlock best = { 0 };

        for (guint i = 0; places && i < places->len; i++) {
            RunPlace from = g_array_index(places, RunPlace, i);
            MovedBlock block = match(search->blocks, from, place);

            /* Lines that are only indented anew, where they stand, have not moved. */
            if (block.count > best.count && from.end != first)
                best = block;
        }
        if (best.count < MIN_LINES) {
            place.line++;
            continue;
        }
        MovedBlock *kept = g_memdup2(&best, sizeof best);
        g_ptr_array_add(search->blocks->all, kept);
        for (guint i = 0; i < best.count; i++) {
            g_hash_table_insert(search->blocks->by_line, (gpointer)&best.from[i], kept);
            g_hash_table_insert(search->blocks->by_line, (gpointer)&best.to[i], kept);
        }
        place.line += best.count;
    }
}

static void each_run(MoveSearch *search, const Change *change, char origin,
                     void (*visit)(MoveSearch *search, RunPlace place))
{
    for (guint f = 0; f < change->files->len; f++) {
        const ChangeFile *file = change->files->pdata[f];

        for (guint h = 0; h < file->hunks->len; h++) {
            const GArray *lines = ((const ChangeHunk *)file->hunks->pdata[h])->lines;
            const ChangeLine *line = (gconstpointer)lines->data, *end = line + lines->len;

            while (line < end) {
                const ChangeLine *first = line;

                while (line < end && line->origin == first->origin)
                    line++;
                if (first->origin == origin)
                    visit(search, (RunPlace){ file, first, line });
            }
        }
    }
}

MovedBlocks *moved_blocks_new(const Change *change)
{
    MovedBlocks *blocks = g_new(MovedBlocks, 1);
    g_autoptr(GHashTable) removed =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    MoveSearch search = { blocks, removed };

    *blocks = (MovedBlocks){ g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL) };
    if (change->added + change->removed <= MAX_CHANGED_LINES)
        each_run(&search, change, '-', index_run);
    if (g_hash_table_size(removed) > 0)
        each_run(&search, change, '+', search_run);
    return blocks;
}

void moved_blocks_free(MovedBlocks *blocks)
{
    g_ptr_array_unref(blocks->all);
    g_hash_table_unref(blocks->by_line);
    g_free(blocks);
}

const MovedBlock *moved_blocks_at(const MovedBlocks *blocks, const ChangeLine *line)
{
    return g_hash_table_lookup(blocks->by_line, line);
}
