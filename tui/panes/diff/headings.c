#include "tui/panes/diff/headings.h"

#include <sys/stat.h>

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
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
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

Styled *heading_summary_new(const ChangeFile *file, int width)
{
    g_autoptr(Styled) right = styled_new();
    Styled *row = styled_new();

    add_warning(right, file);
    styled_add(right, ROLE_MUTED, file->binary ? "binary" : NULL);
    styled_add_counts(right, file->added, file->removed);
    styled_addf(row, statuses[file->status].role, " %s ", statuses[file->status].letter);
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

void heading_lay_out_file(const ChangeFile *file, gboolean after_gap, Layout *layout)
{
    g_autoptr(Styled) left = styled_new();
    g_autoptr(Styled) right = styled_new();
    g_autoptr(Styled) traits = styled_new();
    g_autoptr(Styled) margin = styled_of(ROLE_TEXT, " ");

    if (after_gap)
        layout_add_row(layout);
    styled_add_counts(right, file->added, file->removed);
    styled_add(right, ROLE_TEXT, " ");
    int room = layout->width - styled_width(right) - 1;
    styled_addf(left, statuses[file->status].role, " %s ", statuses[file->status].letter);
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
    if (piece->file->touches_tests)
        styled_add(right, ROLE_WARNING, "! changes tests  ");
    if (piece->hunk)
        styled_addf(right, ROLE_MUTED, "hunk %u of %u ", number, section->piece_count);
    layout_add_line(layout, left, right);
}

void heading_lay_out_ignored(const DiffListing *listing, guint index, Layout *layout)
{
    const IgnoredFolder *folder = listing->change->ignored->pdata[index];
    g_autoptr(Styled) left = styled_of(ROLE_MUTED, " I ");
    g_autoptr(Styled) right = styled_new();

    if (index == 0 && listing->sections->len > 0)
        layout_add_row(layout);
    styled_add(left, ROLE_TEXT, folder->folder);
    styled_add(left, ROLE_MUTED, "  ignored: applied only if you confirm it");
    if (folder->deleted)
        styled_addf(right, ROLE_WARNING, "%u deleted, of ", folder->deleted);
    styled_addf(right, ROLE_MUTED, "%u file%s ", folder->files, folder->files == 1 ? "" : "s");
    layout_add_line(layout, left, right);
}
