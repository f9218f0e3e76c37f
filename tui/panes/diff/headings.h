/* Lays out all of the Diff pane that is not code: the list of files, and the headings. */
#pragma once
#include "tui/panes/diff/code.h"
#include "tui/panes/diff/listing.h"
#include "tui/panes/diff/ticks.h"
#include "tui/widgets/scroller.h"

/* A file's tick, letter, path, warning signs and counts in exactly `width` columns. */
Styled *heading_summary_new(const ChangeFile *file, Tick tick, int width);

/* `unfold_key` is named where the group or the file is folded. */
void heading_lay_out_group(const DiffListing *listing, const GroupRow *row, const CodeStyle *style,
                           const char *unfold_key, Layout *layout);
void heading_lay_out_file(const DiffListing *listing, guint index, Tick tick,
                          const char *unfold_key, Layout *layout);
void heading_lay_out_piece(const DiffListing *listing, const Piece *piece, Colours *colours,
                           Layout *layout);
void heading_lay_out_ignored(const DiffListing *listing, guint index, Layout *layout);
