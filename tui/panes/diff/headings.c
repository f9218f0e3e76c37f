#include "tui/panes/diff/headings.h"

#include <sys/stat.h>

#include "core/base/path-text.h"

enum {
    EXAMPLE_LINES = 4
};

static const struct {
    const char *letter, *word;
    Role role;
} statuses[] = {
    [FILE_ADDED] = { "A", "new", ROLE_ADDED },
    [FILE_MODIFIED] = { "M", NULL, ROLE_WARNING },
    [FILE_DELETED] = { "D", "deleted", ROLE_REMOVED },
    [FILE_RENAMED] = { "R", NULL, ROLE_ACCENT },
};

/* A path loses its start, not its name, when it does not fit. */
static void add_path(Styled *styled, const char *path, Role role, int width)
{
    if (glyphs_width(path, -1) > width) {
        styled_add(styled, ROLE_MUTED, "…");
        path = glyphs_tail(path, width - 1);
    }
    const char *name = path_name(path);
    styled_add_bytes(styled, ROLE_MUTED, path, name - path);
    styled_add(styled, role, name);
}

static void add_warning(Styled *styled, const ChangeFile *file)
{
    if (file->conflict)
        styled_add(styled, ROLE_FAILED, "conflict ");
    else if (file->reverts_user)
        styled_add(styled, ROLE_FAILED, "reverts ");
    else if (file->touches_tests)
        styled_add(styled, ROLE_WARNING, "tests ");
}

static void add_status(Styled *styled, const ChangeFile *file, Tick tick)
{
    styled_add(styled, tick == TICK_SEEN ? ROLE_OK : ROLE_WAITING,
               tick == TICK_SEEN      ? "✓"
               : tick == TICK_CHANGED ? "~"
                                      : " ");
    styled_addf(styled, statuses[file->status].role, "%s ", statuses[file->status].letter);
}

Styled *heading_summary_new(const ChangeFile *file, Tick tick, int width)
{
    g_autoptr(Styled) right = styled_new();
    Styled *row = styled_new();

    add_warning(right, file);
    styled_add(right, ROLE_MUTED, file->binary ? "binary" : NULL);
    styled_add_counts(right, file->added, file->removed);
    add_status(row, file, tick);
    int room = width - styled_width(right) - 2;
    add_path(row, file->path, ROLE_TEXT, room - styled_width(row));
    styled_addf(row, ROLE_TEXT, "%*s", MAX(room - styled_width(row), 0) + 1, "");
    styled_add_styled(row, right);
    return row;
}

static gboolean has_crlf(GBytes *content)
{
    gsize size = 0;
    const char *text = content ? g_bytes_get_data(content, &size) : NULL;
    const char *newline = text ? memchr(text, '\n', size) : NULL;

    return newline && newline > text && newline[-1] == '\r';
}

static const char *kind_of_file(guint mode)
{
    if (S_ISLNK(mode))
        return "link";
    return mode & S_IXUSR ? "executable" : "plain file";
}

/* What the lines do not show. */
static void add_traits(Styled *styled, const ChangeFile *file)
{
    gboolean both = file->old_mode && file->new_mode;
    guint mode = file->new_mode ? file->new_mode : file->old_mode;

    if (statuses[file->status].word)
        styled_addf(styled, statuses[file->status].role, "  %s", statuses[file->status].word);
    if (file->status == FILE_RENAMED)
        styled_addf(styled, ROLE_ACCENT, "  renamed from %s", file->old_path);
    if (both && file->old_mode != file->new_mode)
        styled_addf(styled, ROLE_WARNING, "  %s → %s", kind_of_file(file->old_mode),
                    kind_of_file(mode));
    else if (S_ISLNK(mode) || (!both && (mode & S_IXUSR)))
        styled_addf(styled, ROLE_ACCENT, "  %s", kind_of_file(mode));
    if (!file->binary && file->added && has_crlf(file->before) != has_crlf(file->after))
        styled_addf(styled, ROLE_WARNING, "  %s",
                    !both ? "CRLF" : (has_crlf(file->after) ? "LF → CRLF" : "CRLF → LF"));
}

static void lay_out_fold(const DiffListing *listing, guint index, const char *unfold_key,
                         Layout *layout)
{
    static const char *const words[] = { [FILE_KIND_SNAPSHOT] = "snapshot",
                                         [FILE_KIND_GENERATED] = "generated file",
                                         [FILE_KIND_LOCK] = "lock file" };
    const Section *section = listing_section(listing, index);
    g_autoptr(Styled) first = styled_of(ROLE_ACCENT, " ▸ "), rest = styled_of(ROLE_TEXT, "   ");
    g_autoptr(Styled) text = styled_of(ROLE_MUTED, words[section->kind]);

    if (section->kind == FILE_KIND_LOCK)
        styled_addf(text, ROLE_TEXT, ": %s", listing_packages(listing, index));
    if (section->file->touches_tests)
        styled_add(text, ROLE_WARNING, "  ! changes tests");
    styled_add_hint(text, unfold_key, "unfolds");
    styled_wrap(text, layout->width, first, rest, layout->rows);
}

static void note_grouped(const DiffListing *listing, const Section *section, Layout *layout)
{
    guint hidden = 0;

    for (guint i = 0; i < section->piece_count; i++)
        hidden += listing_piece(listing, section->first_piece + i)->is_hidden;
    if (hidden)
        styled_addf(layout_add_row(layout), ROLE_MUTED,
                    " ≈ %u of its hunks %s in a group at the top", hidden,
                    hidden == 1 ? "is" : "are");
}

void heading_lay_out_file(const DiffListing *listing, guint index, Tick tick,
                          const char *unfold_key, Layout *layout)
{
    const Section *section = listing_section(listing, index);
    const ChangeFile *file = section->file;
    g_autoptr(Styled) left = styled_new();
    g_autoptr(Styled) right = styled_new();
    g_autoptr(Styled) traits = styled_new();
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, " ");

    styled_add_counts(right, file->added, file->removed);
    styled_add(right, ROLE_TEXT, " ");
    int room = layout->width - styled_width(right) - 1;
    add_status(left, file, tick);
    add_path(left, file->path, ROLE_STRONG, room - styled_width(left));
    add_traits(traits, file);
    gboolean traits_fit = styled_width(left) + styled_width(traits) <= room;
    styled_add_styled(left, traits_fit ? traits : NULL);
    layout_tint(layout, layout->rows->len, 0, layout->width, ROLE_BAR);
    layout_add_line(layout, left, right);
    if (!traits_fit && traits->text->len > 0)
        styled_wrap(traits, layout->width, margin, margin, layout->rows);
    if (file->conflict)
        layout_add_text(layout, margin, ROLE_FAILED,
                        "✗ Conflict: you and the agent changed the same lines. Your file is as you "
                        "left it. Edit this version to settle it, or reject it to keep yours.");
    if (section->is_folded)
        lay_out_fold(listing, index, unfold_key, layout);
    else
        note_grouped(listing, section, layout);
}

static char *size_text(GBytes *content)
{
    return content ? g_format_size_full(g_bytes_get_size(content), G_FORMAT_SIZE_IEC_UNITS)
                   : g_strdup("none");
}

/* Why a file has no lines to show. */
static void add_whole_file(Styled *styled, const ChangeFile *file)
{
    g_autofree char *before = size_text(file->before);
    g_autofree char *after = size_text(file->after);

    if ((file->old_mode && !file->before) || (file->new_mode && !file->after))
        styled_add(styled, ROLE_WARNING, "too large to show");
    else if (file->before && file->after && g_bytes_equal(file->before, file->after))
        styled_add(styled, ROLE_MUTED, "the content is the same");
    else if (file->binary)
        styled_addf(styled, ROLE_MUTED, "binary: %s → %s", before, after);
    else
        styled_add(styled, ROLE_MUTED, "empty");
}

static void add_place(Styled *styled, const DiffListing *listing, const Piece *piece,
                      Colours *colours)
{
    const ChangeLine *line = listing_item(listing, piece->first_item + 1)->line;
    const Item *heading = listing_item(listing, piece->first_item);
    const ChangeLine *last = line + piece->line_count - 1;

    /* A blank line between two definitions is in neither. */
    while (line < last && (line->origin == ' ' || line->length <= 2))
        line++;
    gboolean has_both = piece->file->old_mode && piece->file->new_mode;
    g_autofree char *enclosing = has_both ? colours_enclosing(colours, piece->file, line) : NULL;
    styled_addf(styled, ROLE_HUNK, "@@ %d", heading->new_line ? heading->new_line : 1);
    if (enclosing)
        styled_addf(styled, ROLE_FUNCTION, "  %s", g_strstrip(enclosing));
}

static void lay_out_difference(const HunkGroup *group, Layout *layout)
{
    g_autoptr(Styled) first = styled_of(ROLE_WARNING, " ! "), rest = styled_of(ROLE_TEXT, "   ");
    g_autoptr(Styled) text = styled_new();

    styled_addf(text, ROLE_WARNING, "like %s, %s", group->like->summary, group->difference);
    styled_wrap(text, layout->width, first, rest, layout->rows);
}

void heading_lay_out_piece(const DiffListing *listing, const Piece *piece, Colours *colours,
                           Layout *layout)
{
    const Section *section = listing_section(listing, piece->section);
    guint number = listing_item(listing, piece->first_item)->index - section->first_piece + 1;
    g_autoptr(Styled) left = styled_of(ROLE_TEXT, " ");
    g_autoptr(Styled) right = styled_new();

    if (piece->hunk)
        add_place(left, listing, piece, colours);
    else
        add_whole_file(left, piece->file);
    if (piece_reverts_user(piece))
        styled_add(right, ROLE_FAILED, "! reverts your work  ");
    if (piece->hunk ? piece->hunk->touches_tests : piece->file->touches_tests)
        styled_add(right, ROLE_WARNING, "! changes tests  ");
    if (piece->group && piece->group->is_space)
        styled_addf(right, ROLE_ACCENT, "only %s  ", piece->group->summary);
    else if (piece->group && piece->group->members->len >= GROUP_MIN_HUNKS)
        styled_addf(right, ROLE_MUTED, "≈ one of %u  ", piece->group->members->len);
    if (piece->hunk)
        styled_addf(right, ROLE_MUTED, "hunk %u of %u ", number, section->piece_count);
    layout_add_line(layout, left, right);
    if (piece->group && piece->group->like)
        lay_out_difference(piece->group, layout);
}

static void add_names(Styled *text, const HunkGroup *group)
{
    const GPtrArray *names = group->names;
    gboolean says_more = FALSE;

    for (guint i = 0; i < names->len; i++)
        says_more |= !strstr(group->summary, names->pdata[i]);
    for (guint i = 0; says_more && i < names->len; i++)
        styled_addf(text, ROLE_MUTED, "%s%s", i ? ", " : "in ", (char *)names->pdata[i]);
}

static void lay_out_example(const DiffListing *listing, const Piece *piece, const CodeStyle *style,
                            Layout *layout)
{
    CodeStyle unified = *style;
    guint shown = 0;

    unified.side_by_side = FALSE;
    for (guint i = piece->first_item + 1; i <= piece->last_item && shown < EXAMPLE_LINES; i++) {
        const ChangeLine *line = listing_item(listing, i)->line;

        if (line->origin != ' ' && ++shown)
            code_lay_out(&unified, piece, line, layout);
    }
}

void heading_lay_out_group(const DiffListing *listing, const GroupRow *row, const CodeStyle *style,
                           const char *unfold_key, Layout *layout)
{
    const HunkGroup *group = row->group;
    g_autoptr(Styled) sign = styled_of(ROLE_ACCENT, " ≈ "), right = styled_new();
    g_autoptr(Styled) names = styled_new(), notes = styled_new(),
                      margin = styled_of(ROLE_TEXT, "   ");

    styled_addf(right, ROLE_MUTED, "%u hunks in %u file%s ", group->members->len, group->files,
                group->files == 1 ? "" : "s");
    /* One key answers all that the label names, so none of it is cut off. */
    g_autoptr(GPtrArray) label_rows = styled_rows_new();
    g_autoptr(Styled) label = styled_of(ROLE_STRONG, group->summary), none = styled_new();

    styled_wrap(label, MAX(layout->width - styled_width(right) - 1, layout->width / 2), sign,
                margin, label_rows);
    for (guint i = 0; i < label_rows->len; i++) {
        layout_tint(layout, layout->rows->len, 0, layout->width, ROLE_BAR);
        layout_add_line(layout, label_rows->pdata[i], i ? none : right);
    }
    if (group->like)
        lay_out_difference(group, layout);
    if (!row->is_folded)
        return;
    add_names(names, group);
    if (names->text->len)
        styled_wrap(names, layout->width, margin, margin, layout->rows);
    const Piece *example = listing_piece(listing, row->example);
    if (row->exceptions)
        styled_addf(notes, ROLE_WARNING, "! %u more nearly alike, below  ", row->exceptions);
    if (row->in_tests)
        styled_addf(notes, ROLE_WARNING, "! %u in tests  ", row->in_tests);
    styled_addf(notes, ROLE_MUTED, "example: %s", example->file->path);
    styled_add_hint(notes, unfold_key, "shows all");
    styled_wrap(notes, layout->width, margin, margin, layout->rows);
    lay_out_example(listing, example, style, layout);
}

void heading_lay_out_ignored(const DiffListing *listing, guint index, Layout *layout)
{
    const IgnoredFolder *folder = listing->change->ignored->pdata[index];
    g_autoptr(Styled) left = styled_of(ROLE_MUTED, " I ");
    g_autoptr(Styled) right = styled_new();

    if (index == 0 && listing->sections->len > 0)
        layout_add_row(layout);
    styled_add(left, ROLE_TEXT, folder->folder);
    styled_add(left, ROLE_MUTED,
               folder->holds_packages ? "  packages: not copied, but installed anew"
                                      : "  ignored: applied only if you confirm it");
    if (folder->overwritten)
        styled_addf(right, ROLE_WARNING, "overwrites %u of yours, ", folder->overwritten);
    if (folder->deleted)
        styled_addf(right, ROLE_WARNING, "%u deleted, of ", folder->deleted);
    styled_addf(right, ROLE_MUTED, "%u file%s ", folder->files, folder->files == 1 ? "" : "s");
    layout_add_line(layout, left, right);
}
