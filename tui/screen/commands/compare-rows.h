/* Two changes as rows that stand side by side, with each file beginning level in both. */
#pragma once
#include "core/protocol/change.h"
#include "tui/draw/styled.h"

typedef struct {
    Styled *text; /* NULL where this side is blank. */
    Role ground;
} CompareCell;

typedef struct {
    CompareCell sides[2];
    gboolean begins_file;
} CompareRow;

/* Returns an array of CompareRow. Long lines wrap at `width`. */
GArray *compare_rows_new(const Change *left, const Change *right, int width);
