/* Lays out all of the Diff pane that is not code: the list of files, and the headings. */
#pragma once
#include "tui/panes/diff/colours.h"
#include "tui/panes/diff/listing.h"
#include "tui/widgets/scroller.h"

/* A file's letter, path, warning signs and counts in exactly `width` columns. */
Styled *heading_summary_new(const ChangeFile *file, int width);

void heading_lay_out_file(const ChangeFile *file, gboolean after_gap, Layout *layout);
void heading_lay_out_piece(const DiffListing *listing, const Piece *piece, Colours *colours,
                           Layout *layout);
void heading_lay_out_ignored(const DiffListing *listing, guint index, Layout *layout);
